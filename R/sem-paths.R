#' Paths and other parameters of a fit's structure
#'
#' Lists every loading, regression, variance and covariance of a model, and every quantity that its
#' syntax defines with `:=`, each with its profile-likelihood interval.
#'
#' For the default model, these are the Cholesky paths from the factors `A1`, `A2` and so on, in the
#' order of the traits. Cholesky paths exist only if each component's matrix is positive
#' semi-definite. So they and their intervals come from the fit with `bounded = "matrices"`, and a
#' message says so.
#'
#' Covariances are listed instead if the model has unbounded variances, no components, or groups
#' that share families or parameters. A moderated model adds a row for each path's slope on each
#' `moderator`, which is centred at its mean. A model of the time to an event lists the variances at
#' each time, since it does not relate one time to another.
#'
#' The simplex and growth models add the rows `new := wave`: the variance that enters at that wave
#' and is not carried over from an earlier one, or from the level and the slope.
#'
#' A fit from [twin_hlm()] gives posterior medians and equal-tailed intervals. Without a `model` or
#' a moderator, it lists the covariances of people's level and their contrasts or slopes.
#'
#' @param fit A fit from [twin_sem()] or [twin_pool()], or one from [twin_hlm()] with components.
#' @param standardized Logical: whether to give every trait and factor a total variance of 1. A
#'   variance is then a share, a moderated path is per SD of its moderator, and a `:=` quantity is
#'   worked out from the standardised values.
#' @inheritParams heritability
#' @inheritParams twin_hlm
#' @param ... Must be empty.
#' @return A data frame with a row per parameter: `component` (`"A"`, `"C"` and so on, or `"all"`
#'   for one that they share), `lhs`, `op` and `rhs` as in lavaan, `label`, `estimate`, `lower` and
#'   `upper`, and `group` if the fit has groups. A fixed value is its own interval.
#' @examplesIf requireNamespace("OpenMx", quietly = TRUE)
#' data(twinData, package = "OpenMx")
#' people <- twin_long(twinData, c("ht", "wt"), sep = "")
#' fit <- twin_sem(cbind(ht, wt) ~ age, people, id = "fam", zyg = "zygosity", type = "ae")
#' twin_paths(fit, standardized = TRUE)
#' @export
twin_paths <- function(fit, standardized = FALSE, level = 0.95, cores = getOption("mc.cores", 2),
                       ...) {
  check_no_dots(...)
  fit <- check_result(fit, c("twin_sem", "twin_hlm", "twin_pool"))
  if (inherits(fit, "twin_pool")) {
    return(pooled_paths(fit, standardized, level))
  }
  if (inherits(fit, "twin_hlm")) {
    return(latent_paths(rebuild_latent_structure(fit), check_flag(standardized), level))
  }
  as_paths <- structure_of(fit$model)$as_paths(fit)
  note <- cholesky_note(fit, as_paths)
  if (!is.null(note)) inform_heritwin(note)
  built <- rebuild_model(as_paths)
  profile_quantities(built, path_quantities(built, check_flag(standardized)), level, cores)
}

# The same fit, with each bounded and unrestricted component written as its Cholesky factors.
with_cholesky_paths <- function(fit) {
  table <- fit$parameters
  is_own <- table$component %in% fit$model$components
  is_joined <- anyDuplicated(table$tie) > 0 || any(is_own & table$group != table$other)
  if (!has_cholesky_paths(fit) || is_joined) {
    return(fit)
  }
  fit <- with_definite_matrices(fit)
  table <- fit$parameters
  traits <- colnames(fit$data$y)
  sets <- vctrs::vec_split(table[is_own, ], table[is_own, c("group", "component")])$val
  table <- vctrs::vec_rbind(!!!lapply(sets, function(set) {
    rows <- in_groups(triangular_factors(set$component[1], length(traits), traits), set$group[1])
    covariance <- diag(0, length(traits))
    covariance[cbind(match(set$rhs, traits), match(set$lhs, traits))] <- set$estimate
    factor <- semidefinite_cholesky(covariance)
    rows$estimate <- c(factor[lower.tri(factor, diag = TRUE)], rep(1, length(traits)))
    rows$tie <- NA_integer_
    rows$positive <- rows$op == "=~" & !duplicated(rows$lhs)
    rows
  }), table[!is_own, ])
  table$tie <- replace(cumsum(is.na(table$value)), !is.na(table$value), NA)
  replace(fit, "parameters", list(table))
}

cholesky_note <- function(fit, as_paths) {
  is_changed <- has_free_covariances(fit$model) && !has_free_covariances(as_paths$model)
  if (ncol(fit$data$y) > 1 && is_changed) {
    'These Cholesky paths are from the fit with bounded = "matrices", whose shares can differ.'
  }
}

# Factors would run between the times of an event, which the model does not relate, or give a score
# an environment.
has_cholesky_paths <- function(fit) {
  fit$model$bounded && is.null(fit$data$assortment) && traits_covary(fit$data) &&
    length(score_traits(fit$data)) == 0
}

# From the lower triangle. A trait that earlier ones determine gets a column of zeros.
semidefinite_cholesky <- function(covariance) {
  factor <- 0 * covariance
  for (j in seq_len(ncol(covariance))) {
    below <- j:nrow(covariance)
    rest <- covariance[below, j] - factor[below, , drop = FALSE] %*% factor[j, ]
    if (rest[1] > 1e-9 * covariance[j, j] && rest[1] > 0) factor[below, j] <- rest / sqrt(rest[1])
  }
  factor
}

path_quantities <- function(built, standardized) {
  structure <- built$structure
  table <- structure$table
  nodes <- as_nodes(table$node, structure$tape)
  variance <- variable_variances(structure)
  # A covariate's SD is its unit in the engine.
  variance[!is.na(given_columns(structure$variables, built$data))] <- one_node
  divisors <- list()
  if (standardized) {
    spread <- sqrt(variance)
    is_path <- is_path(table)
    nodes <- nodes / spread[table$to]
    nodes[is_path] <- nodes[is_path] * spread[table$from[is_path]]
    nodes[!is_path] <- nodes[!is_path] / spread[table$from[!is_path]]
    divisors <- list(variance[table$to])
    # A moderated path is then per standard deviation of its moderator.
    table$unit <- 1
  }
  is_bounded <- table$component %in% structure$components$name[structure$components$bounded]
  is_variance <- table$from == table$to & is_bounded
  # A standardised path cannot pass 1 where it is one of uncorrelated causes.
  is_within_one <- table$op == "~~" | is_lone_cause(table)
  reach <- ifelse(standardized & built$model$bounded & is_within_one, 1, Inf)
  reach[mean_rows(built)] <- Inf
  reach[is_loop_row(structure) & !is.na(table$tie)] <- largest_loop
  rows <- new_quantities(
    nodes, ifelse(is_variance | table$positive, 0, -reach), reach, divisors,
    unit = table$unit, group = row_groups(table),
    component = ifelse(nzchar(table$component), table$component, "all"), lhs = table$lhs,
    op = table$op, rhs = table$rhs, label = table$label
  )
  if (!is.null(built$data$moderators)) rows <- vctrs::vec_cbind(rows, moderator = table$by)
  # A factor's unit variance and a path fixed at zero go without saying, and the rest imply the
  # scales and what groups share.
  is_unit <- table$value %in% 1 | table$total %in% 1 & !table$lhs %in% shared_factors(table)
  is_implied <- table$op == "~*~" | is_repeated_across(table) |
    is.na(table$total) & table$value %in% 0 | is_unit & table$op == "~~" & table$lhs == table$rhs
  bind_quantities(list(
    rows[setdiff(order(group_index(rows$group), table$component), which(is_implied)), ],
    defined_quantities(built, nodes * table$unit),
    structure_of(built$model)$derived(built, standardized)
  ))
}

# Each variable's total variance. A personally weighted part of a trait has that trait's.
variable_variances <- function(structure) {
  variables <- structure$variables
  result <- constant_nodes(numeric(nrow(variables)), structure$tape)
  for (group in unique(variables$group)) {
    view <- view_covariances(structure, group)
    own <- variables$group == group
    result[own] <- total_variances(structure, view)[match(variables$name[own], rownames(view[[1]]))]
  }
  result[variables$stands_for]
}

# The paths into a variable whose causes are uncorrelated.
is_lone_cause <- function(table) {
  is_path <- is_path(table)
  is_offset <- table$component %in% names(offset_choices)
  covaries <- table$op == "~~" & table$lhs != table$rhs & !is_offset
  is_simple <- !any(covaries | nzchar(table$by)) && !any(table$from[is_path] %in% table$to[is_path])
  causes <- tabulate(table$to[is_path], max(table$from, table$to))
  is_indicator <- table$op == "=~" & table$component == "" & causes[table$to] == 1 &
    !table$to %in% c(table$from[is_path | covaries], table$to[covaries]) & !any(nzchar(table$by))
  is_simple | is_indicator
}

# What enters at a wave is its own variance, and that of its latent state, if it has one.
novelty_quantities <- function(built, standardized, states = NULL) {
  if (is.null(built$model$components)) {
    return(NULL)
  }
  structure <- built$structure
  table <- structure$table
  traits <- colnames(built$data$y)
  wave <- (match(structure$variables$name, c(traits, states)) - 1L) %% length(traits) + 1L
  quantities_by_group(built, function(view, group) {
    new <- lapply(stats::setNames(nm = built$model$components), function(name) {
      rows <- which(table$op == "~~" & table$from == table$to & table$component == name)
      rows <- rows[table$group[rows] == group]
      rows <- rows[!is.na(wave[table$from[rows]])]
      as_nodes(sum_products(
        table$node[rows], rep(one_node, length(rows)), wave[table$from[rows]], length(traits),
        structure$tape
      ), structure$tape)
    })
    new$all <- weighted_sum(new, rep(1, length(new)))
    total <- if (standardized) total_variances(structure, view)[seq_along(traits)] else 1
    bounded <- built$model$bounded
    bind_quantities(Map(new, names(new), f = function(nodes, name) {
      new_quantities(
        nodes / total, if (bounded) 0 else -Inf, if (bounded && standardized) 1 else Inf,
        unit = if (standardized) 1 else built$location$scale^2, component = name, lhs = "new",
        op = ":=", rhs = traits, label = ""
      )
    }))
  })
}
