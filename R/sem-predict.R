# What a fit expects of each person: predictions, residuals and simulated samples.

# The people analysed, or those of `newdata`, as what the regression needs of them.
sem_rows <- function(fit, newdata = NULL) {
  data <- fit$data
  if (is.null(newdata)) {
    return(list(
      designs = design_rows(data), stratum = sem_strata(data, fit$model$means),
      group = data$people$group, spread = liability_spreads(fit, data$people$group)
    ))
  }
  if (fit$model$means != "none") {
    abort_heritwin(c(
      "The {.val {fit$model$type}} model predicts only the people analysed, since each kind of twin
       has its own mean.",
      i = "Leave out {.arg newdata}, or fit a type such as {.val ace}."
    ))
  }
  check_data(newdata)
  fitted <- model_columns(data$frame, covariate_names(data), fit$arguments$zyg)
  fitted <- vctrs::vec_slice(fitted, data$rows)
  columns <- columns_as_fitted(newdata, fitted)
  group <- if (is.null(fit$arguments$group)) "" else group_labels(columns, fit$arguments$group)
  group <- rep_len(as.character(group), nrow(newdata))
  list(
    designs = design_rows(data, columns, fitted), stratum = rep("", nrow(newdata)), group = group,
    spread = liability_spreads(fit, group, new_personal_values(fit, columns, newdata))
  )
}

# The moderators or times of `newdata`, in their own units.
new_personal_values <- function(fit, columns, newdata) {
  moderators <- fit$data$moderators
  if (is.null(moderators)) {
    times <- as.matrix(columns_as_fitted(newdata, fit$data$frame[colnames(fit$data$times)]))
    return(times - (attr(fit$data$times, "origin") %||% 0))
  }
  moderator_design(fit, newdata, shown_moderators(fit, all.vars(moderators$formula)))
}

# People x traits: the SD of each liability, or NULL if that is 1 for everyone. It follows a
# person's moderators or times, which by default are those of the people analysed.
liability_spreads <- function(fit, group, personal = NULL) {
  if (!any(is_liability(fit$data)) || !any(nzchar(fit$parameters$by))) {
    return(NULL)
  }
  built <- rebuild_model(fit)
  structure <- built$structure
  variables <- structure$variables
  if (!is.null(personal)) personal <- personal_points(structure, personal)
  weights <- personal_weights(structure, group, personal %||% structure$personal)
  total <- node_values(total_covariances(structure, structure$covariances), built$estimates)
  by_trait(fit, function(trait) {
    own <- variables$name == trait
    sqrt(rowSums((weights[, own, drop = FALSE] %*% total[own, own]) * weights[, own]))
  })
}

# People x variables: the weight of each variable in the traits and factors of people in this
# `group`, with these `personal` values.
personal_weights <- function(structure, group, personal = structure$personal) {
  column <- match(structure$variables$by, c("", colnames(structure$personal)))
  cbind(1, personal)[, column, drop = FALSE] *
    outer(as.character(group), structure$variables$group, `==`)
}

trait_thresholds <- function(fit, trait) fit$thresholds[fit$thresholds$trait == trait, ]

# A people x thresholds matrix that says whose each threshold is.
threshold_owners <- function(table, rows) {
  same <- function(name) outer(as.character(rows[[name]]), as.character(table[[name]]), `==`)
  same("stratum") & same("group")
}

# A people x effects matrix that turns one trait's effects into its linear predictors.
linear_weights <- function(fit, trait, rows = sem_rows(fit)) {
  effects <- fit$effects[fit$effects$trait == trait, ]
  table <- trait_thresholds(fit, trait)
  slopes <- effects[seq_len(nrow(effects)) > NROW(table), ]
  x <- rows$designs[[design_number(fit$data, trait)]]$x
  cbind(
    if (NROW(table) > 0) threshold_owners(table, rows) * (trait %in% binary_traits(fit$data)),
    x[, slopes$term, drop = FALSE] * outer(as.character(rows$stratum), slopes$stratum, `==`)
  )
}

trait_means <- function(fit, trait, rows = sem_rows(fit)) {
  estimates <- fit$effects$estimate[fit$effects$trait == trait]
  offset <- rows$designs[[design_number(fit$data, trait)]]$offset
  drop(linear_weights(fit, trait, rows) %*% estimates) + offset
}

# Binds the columns that `f` gives for each trait.
by_trait <- function(fit, f) {
  do.call(cbind, lapply(colnames(fit$data$y), function(trait) {
    values <- f(trait)
    if (is.matrix(values)) values else matrix(values, dimnames = list(names(values), trait))
  }))
}

# Values of the people analysed, in the order of the data and named by their row numbers.
in_data_order <- function(fit, values) {
  rownames(values) <- fit$data$rows
  as_trait_values(values[data_order(fit), , drop = FALSE])
}

# A replicate of twin_bootstrap() has each row as often as it was `drawn`.
data_order <- function(fit) {
  sorted <- order(fit$data$rows)
  if (is.null(fit[["drawn"]])) sorted else rep(sorted, fit$drawn[fit$data$rows[sorted]])
}

as_trait_values <- function(values) if (ncol(values) == 1) values[, 1] else values

#' @rdname twin_sem_methods
#' @export
predict.twin_sem <- function(object, newdata = NULL, type = "response",
                             se.fit = FALSE, relatives = FALSE, ...) { # nolint: object_name_linter.
  object <- check_has_people(check_method(object, ...))
  type <- check_choice(type, c("response", "link", "factors"))
  has_options <- any(check_flag(se.fit), check_flag(relatives))
  if (type == "factors") {
    if (!is.null(newdata)) {
      abort_heritwin("Factor scores are for the people analysed, not {.arg newdata}.")
    }
    scores <- predicted_factors(object, relatives)
    return(if (se.fit) scores else scores$fit)
  }
  if (has_options) {
    abort_heritwin('{.arg se.fit} and {.arg relatives} apply to {.code type = "factors"}.')
  }
  rows <- sem_rows(object, newdata)
  values <- by_trait(object, function(trait) {
    predict <- if (type == "link") trait_means else kind_of(object$data, trait)$expected
    predict(object, trait, rows)
  })
  if (is.null(newdata)) {
    return(in_data_order(object, values))
  }
  rownames(values) <- rownames(newdata)
  as_trait_values(values)
}

#' @rdname twin_sem_methods
#' @export
fitted.twin_sem <- function(object, ...) {
  object <- check_has_people(check_method(object, ...))
  stats::predict(object)
}

#' @rdname twin_sem_methods
#' @export
residuals.twin_sem <- function(object, ...) {
  object <- check_has_people(check_method(object, ...))
  in_data_order(object, sem_residuals(object))
}

sem_residuals <- function(fit) {
  rows <- sem_rows(fit)
  expected <- function(trait) kind_of(fit$data, trait)$expected_score(fit, trait, rows)
  fit$data$y - by_trait(fit, expected)
}

#' @rdname twin_sem_methods
#' @export
simulate.twin_sem <- function(object, nsim = 1, seed = NULL, ...) {
  object <- check_has_people(check_method(object, ...))
  data <- object$data
  check_traits_covary(data, "Simulation needs")
  if (is_recruited(data)) {
    abort_heritwin(c(
      "This fit cannot be simulated. Its families were recruited through a proband, and new random
       values would leave many of them without one.",
      i = "{.fn twin_simulate} can make such a study, with its argument {.arg probands}."
    ))
  }
  check_count(nsim, max = max(1, floor(max_entries / length(data$y))))
  draw_deviations <- deviation_sampler(rebuild_model(object))
  simulators <- lapply(stats::setNames(nm = colnames(data$y)), function(trait) {
    kind_of(data, trait)$simulator(object, trait)
  })
  draws <- with_optional_seed(seed, lapply(seq_len(nsim), function(i) {
    simulate_traits(data, simulators, draw_deviations())
  }))
  structure(
    stats::setNames(draws, paste0("sim_", seq_len(nsim))),
    class = "data.frame", row.names = sort(data$rows)
  )
}

# A function that draws everyone's deviations from their means. It draws the sources that each
# pattern's members use, and weighs them as each person does.
deviation_sampler <- function(built) {
  if (!is.null(built$kernels$route)) {
    return(large_family_sampler(built))
  }
  structure <- built$structure
  family <- built$data$people$family
  moments <- list_moments(structure)
  design <- engine_design(built, moments, built$kernels$families, seq_along(family))
  values <- c(0, node_values(as_nodes(moments$nodes, structure$tape), built$estimates))
  covariances <- lapply(design$numbers, function(x) sign(x) * values[abs(x) + 1])
  weights <- design$basis[, design$entries[, 3], drop = FALSE]
  units <- diag(built$location$scale, ncol(built$data$y))
  to_traits <- indicators(factor(design$entries[, 1])) %*% units
  rows <- split(seq_along(family), design$families$pattern[family])
  roots <- Map(rows, design$families$kernels, f = function(people, kernels) {
    member <- rep_len(seq_len(nrow(kernels[[1]])), length(people))
    is_used <- as.vector(rowsum(abs(weights[people, , drop = FALSE]), member) > 0)
    covariance_root(Reduce(`+`, Map(kronecker, covariances, kernels)) * outer(is_used, is_used))
  })
  function() (draw_sources(roots, rows, dim(weights)) * weights) %*% to_traits
}

# `roots` and `rows` are by pattern. A root's rows run over members within sources.
draw_sources <- function(roots, rows, size) {
  sources <- matrix(0, size[1], size[2])
  for (k in seq_along(roots)) {
    draws <- roots[[k]] %*% matrix(stats::rnorm(length(rows[[k]]) * size[2]), nrow(roots[[k]]))
    by_member <- array(draws, c(nrow(draws) / size[2], size[2], ncol(draws)))
    sources[rows[[k]], ] <- aperm(by_member, c(1, 3, 2))
  }
  sources
}

# A vector for one trait, a matrix for several numbers, and otherwise a data frame.
simulate_traits <- function(data, simulators, deviations) {
  if (!is.null(data$errors)) {
    deviations <- deviations + sqrt(data$errors) * stats::rnorm(length(deviations))
  }
  deviations[is.na(data$y)] <- NA
  traits <- Map(simulators, seq_along(simulators), f = function(simulator, k) {
    unname(simulator(deviations[, k])[order(data$rows)])
  })
  if (length(traits) == 1) {
    return(traits[[1]])
  }
  if (all(vapply(traits, is.numeric, TRUE))) bind_columns(traits) else vctrs::new_data_frame(traits)
}
