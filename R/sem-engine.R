# From data and a model to the engine's input, and from its optimum back to a fit. A fit keeps none
# of that input: its methods build it again, so that the engine can change without a new format.

# The parts of a model as the engine sees it. `table` is that of an earlier fit.
build_model <- function(data, model, table = NULL, location = NULL) {
  owner <- sample_owner(data)
  location <- location %||% location_of(data, model)
  kernels <- remembered(owner, "kernels", list(owner, data, model), {
    large_family_kernels(data, model, location) %||% sem_kernels(data, model)
  })
  table <- table %||% sem_table(data, model, kernels)
  check_model_size(table)
  rows <- vctrs::new_data_frame(.subset(table, names(table) != "estimate"))
  structure <- on_own_tape(remembered(owner, "structure", list(owner, data, model, rows), {
    sem_structure(rows, data, model, kernels, location$scale)
  }))
  structure$table$estimate <- table[["estimate"]]
  location <- with_implied_means(location, structure, data)
  location <- estimator_of(data)$locate(location, structure, data)
  list(data = data, model = model, kernels = kernels, location = location, structure = structure)
}

# Its `y` holds the standardised least-squares residuals.
location_of <- function(data, model = list(means = "none")) {
  owner <- sample_owner(data)
  remembered(owner, "location", list(owner, data, model$means), sem_location(data, model))
}

check_model_size <- function(table) {
  size <- max(table$tie, 0, na.rm = TRUE)
  if (size == 0) {
    abort_heritwin(
      "{.arg model} leaves no variance free, so there is nothing to estimate.", unfittable = TRUE
    )
  }
  if (size > max_sem_parameters) {
    abort_heritwin(
      "The model has {format_count(size)} variances, covariances and paths, and the limit is
       {format_count(max_sem_parameters)}. Fit fewer traits or groups at a time.",
      unfittable = TRUE
    )
  }
}

# build_model() for a fit, with its `estimates` in the engine's units.
rebuild_model <- function(fit) {
  built <- build_model(fit$data, fit$model, fit$parameters)
  location <- built$location
  values <- if (!is.null(location$start)) location_parameters(location, fit$effects$estimate)
  built$estimates <- c(engine_estimates(built$structure), values[location$own %||% TRUE])
  built$converged <- fit$converged
  built
}

engine_estimates <- function(structure) {
  table <- structure$table
  (table$estimate / table$unit)[parameter_row(table)]
}

# The entries of the components among the traits' variables, which the engine calls the sources:
# their `nodes`, `component`, `first` and `second` variable, and by component their `numbers`.
list_moments <- function(structure) {
  variables <- structure$variables
  sources <- which(!is.na(variables$trait))
  nodes <- lapply(structure$covariances, function(x) unclass(x)[sources, sources, drop = FALSE])
  used <- lapply(nodes, function(x) true_cells(x != zero_node & row(x) >= col(x)))
  counts <- vapply(used, nrow, 0L)
  numbers <- Map(used, cumsum(counts) - counts, structure$components$kind == "asymmetry",
    f = function(at, before, antisymmetric) {
      x <- matrix(0L, length(sources), length(sources))
      x[at[, 2:1, drop = FALSE]] <- (before + seq_len(nrow(at))) * if (antisymmetric) -1L else 1L
      replace(x, at, before + seq_len(nrow(at)))
    }
  )
  at <- do.call(rbind, used)
  list(
    nodes = unlist(Map(`[`, nodes, used), use.names = FALSE), numbers = unname(numbers),
    component = rep(names(nodes), counts), first = sources[at[, 1]], second = sources[at[, 2]]
  )
}

# Design in the engine. `rows` are the people of the `families`.
engine_design <- function(built, moments, families, rows) {
  structure <- built$structure
  sources <- keep_rows(structure$variables, !is.na(structure$variables$trait))
  spreads <- built$data[["spreads"]][rows, , drop = FALSE]
  column <- group_index(sources$group, sources$by, sources$trait * !is.null(spreads))
  first <- !duplicated(column)
  group <- built$data$people$group
  in_group <- diag(nlevels(group))[, match(sources$group[first], levels(group)), drop = FALSE]
  basis <- in_group[.subset(group, rows), , drop = FALSE]
  shape <- families$pattern
  if (any(nzchar(sources$by)) || !is.null(spreads)) {
    personal <- structure$personal[rows, , drop = FALSE]
    basis <- basis * cbind(1, personal)[, match(sources$by[first], c("", colnames(personal)))]
    if (!is.null(spreads)) basis <- basis * spreads[, sources$trait[first]]
    family <- findInterval(seq_along(rows), families$first_row)
    shape <- group_index(shape, family_sequences(group_index(cbind(personal, spreads)), family))
  }
  list(
    families = families, shape = if (is.null(built$data$errors)) shape else seq_along(shape),
    basis = basis, entries = cbind(sources$trait, seq_len(nrow(sources)), column),
    numbers = moments$numbers, count = length(moments$nodes)
  )
}

# Structure in the engine. `moments` are nodes.
structure_spec <- function(structure, stiffness, moments) {
  force(moments)
  c(structure_limits(structure), list(
    tape = as.list(structure$tape), moments = as.vector(moments), stiffness = stiffness
  ))
}

# Model in the engine.
sem_spec <- function(built) {
  check_not_stand_in(built$data)
  location <- built$location
  moments <- list_moments(built$structure)
  none <- matrix(0L, 0, 0)
  # Unless they are profiled out, the thresholds and coefficients follow the covariances.
  values <- if (!is.null(location$start)) location_nodes(location, built$structure)
  nodes <- c(moments$nodes, if (!is.null(values)) c(zero_node, values)[location$slots + 1])
  spec <- c(structure_spec(built$structure, sum(built$data$weight), nodes), list(
    design = engine_design(built, moments, built$kernels$families, seq_len(nrow(location$y))),
    y = location$y, x = location$x, errors = location$errors %||% none,
    lower = location$lower %||% none, upper = location$upper %||% none,
    aliased = which(location$slots == 0) - NROW(location$thresholds)
  ), estimator_spec(built), sandwich_spec(built))
  with_large_families(estimator_of(built$data)$terms(spec, built), built)
}

fit_sem_model <- function(data, model) or_with_definite_matrices(maximise_model(data, model))

# NULL where the data cannot support the model.
try_sem_model <- function(data, model) {
  tryCatch(fit_sem_model(data, model), heritwin_error = function(error) {
    if (!isTRUE(error$unfittable)) stop(error)
  })
}

# The same for a model that a fit is compared with, which is fitted once for all of its methods.
related_fit <- function(data, model) {
  entry <- shelved(sample_owner(data), list(model_key(model), data))
  entry$fit <- entry$fit %||% list(try_sem_model(data, model))
  entry$fit[[1]]
}

# The `fit` itself if it is of this `model`, and otherwise the related_fit().
fit_of_model <- function(model, fit) {
  if (identical(model_key(model), model_key(fit$model))) fit else related_fit(fit$data, model)
}

# What tells models apart, however their lists were put together.
model_key <- function(model) {
  if (model$form == "cholesky") model$factors <- NULL
  model <- model[lengths(model) > 0]
  model[order(names(model), method = "radix")]
}

# The fit with the estimates of other `data`, or of another `model`.
with_data <- function(fit, data, model = fit$model) {
  # A model that cannot be fitted is tried again, for the error that says why.
  refitted <- unclass(related_fit(data, model) %||% fit_sem_model(data, model))
  replace(fit, names(refitted), refitted)
}

# What is slow to work out at a model's estimates is remembered() under this. They lose their last
# digits on the way through a fit.
optimum_key <- function(built) {
  list(round(built$estimates, 10), built$converged, built$model, built$data)
}

maximise_model <- function(data, model) {
  built <- build_model(data, model)
  structure <- built$structure
  location <- built$location
  optimum <- search_model(built)
  if (length(optimum$unidentified) > 0) abort_unidentified(built, optimum$unidentified)
  if (!is.null(model$syntax) && !is.finite(optimum$deviance)) abort_singular_syntax()
  own <- seq_len(structure$size)
  estimates <- tidy_factors(structure, optimum$parameters[own])
  built$estimates <- c(estimates, optimum$parameters[-own])
  built$converged <- optimum$converged
  values <- if (is.null(location$start)) {
    optimum$coefficients[value_slots(location)]
  } else {
    as.vector(node_values(location_nodes(location, structure), built$estimates))
  }
  from_kinds(data, "check_optimum", location, values)
  census <- built$data$census
  if (!is.null(built$kernels[["choice"]])) census <- with_choices(census, built$kernels$choice)
  census$notes <- c(census$notes, aliased_note(location$aliased))
  new_result(class = "twin_sem", c(
    list(census = census, data = built$data, model = built$model),
    estimated_parts(built, values, optimum$deviance),
    list(
      df = count_free_parameters(structure) + location$df + count_spreads(data),
      converged = optimum$converged,
      likelihood = estimator_of(data)$label, effective_df = estimator_of(data)$effective_df(built)
    )
  ))
}

# The fields of a fit that hold its estimates. `values` are those of the location.
estimated_parts <- function(built, values, deviance) {
  location <- built$location
  estimates <- built$estimates[seq_len(built$structure$size)]
  effects <- location$effects
  effects$estimate <- effects$estimate + drop(location$to_user %*% values)
  effects$is_implied <- location$is_implied
  list(
    parameters = estimated_table(built$structure, estimates),
    components = component_matrices(built, estimates), effects = effects,
    direct = direct_estimates(built), thresholds = location$thresholds,
    loglik = estimator_of(built$data)$log_jacobian(location) - deviance / 2
  )
}

# The parameter table with its `estimate`s in the traits' units.
estimated_table <- function(structure, estimates) {
  table <- structure$table
  values <- estimates * table$unit[parameter_row(table)]
  table$estimate <- ifelse(is.na(table$tie), table$value, values[table$tie])
  table[!names(table) %in% c("from", "to", "unit", "node")]
}

# The traits' covariances in each group and component, and then the free ones across groups.
component_matrices <- function(built, estimates) {
  structure <- built$structure
  traits <- colnames(built$data$y)
  scale <- built$location$scale
  in_units <- function(x) {
    values <- node_values(x, estimates)
    `dimnames<-`(values * (abs(values) > 1e-10) * tcrossprod(scale), list(traits, traits))
  }
  within <- lapply(levels(built$data$people$group), function(group) {
    view <- view_covariances(structure, group)
    is_within <- !structure$components$kind %in% c("across", "offset")
    view <- view[is_within & !is_effect_kernel(names(view)) &
      !names(view) %in% mating_kernels(names(view))]
    view <- lapply(view, `[`, traits, traits, drop = FALSE)
    stats::setNames(lapply(view, in_units), join_names(group, names(view)))
  })
  across <- lapply(vctrs::vec_chop(built$kernels$links), function(link) {
    view <- link_covariances(built, link)
    names(view) <- sprintf(
      "%s-%s:across %s", link$group, link$other,
      if (nzchar(link$relation)) link$relation else names(view)
    )
    lapply(view, in_units)
  })
  unlist(c(within, across), recursive = FALSE)
}

# By component, the covariances of the traits in one group with those in another.
link_covariances <- function(built, link, ...) {
  traits <- colnames(built$data$y)
  components <- built$structure$components
  names <- if (built$model$equal == "free") link$component else components$name[components$spans]
  view <- view_covariances(built$structure, link$group, ..., other = link$other)
  lapply(view[setdiff(names, "")], `[`, traits, traits, drop = FALSE)
}

# Where even a model of uncorrelated traits is not identified, the fault lies with the data.
abort_unidentified <- function(built, parameters) {
  table <- built$structure$table
  lost <- table[parameter_row(table)[parameters], ]
  check_relatives_identified(lost, built$model)
  if (structure_of(built$model)$is_identified) {
    lost <- lost[order(lost$lhs != lost$rhs)[1], ]
    group <- deficient_group(built$kernels$pairs)
    abort_too_few_relatives(
      built$model, unique(c(lost$lhs, lost$rhs)), if (nzchar(group)) group else lost$group
    )
  }
  fit_sem_model(built$data, replace(built$model, "form", "uncorrelated"))
  # Thresholds are parameters too, but have no row.
  lost <- lost[!is.na(lost$lhs), ]
  abort_heritwin(c(
    "The model is not identified: {.code {unique(row_text(lost))}} can change together without
     changing its fit.",
    i = "The data cannot tell their values apart. Fix one of them at a value, make two equal, or use
         fewer factors or more traits."
  ), unfittable = TRUE)
}

abort_too_few_relatives <- function(model, traits = NULL, group = "") {
  abort_heritwin(c(
    paste0(
      "There are too few kinds of relatives to identify the {toupper(model$type)} model",
      if (length(traits) > 0) " for {.field {traits}}",
      if (nzchar(group)) " in group {.val {group}}", "."
    ),
    i = if (length(traits) > 1) {
      "For every two traits, some people must have both, and some relatives must have one each."
    },
    i = "A model of three components, such as ACE, needs both MZ and DZ pairs (or siblings) with
         values. One of two components needs only one kind of pair. A twin environment (T) needs
         siblings too.",
    i = "Check {.arg id} and {.arg zyg}, or choose a smaller {.arg type}. With MZ pairs only,
         {.code type = \"u\"} gives their correlation."
  ), unfittable = TRUE)
}
