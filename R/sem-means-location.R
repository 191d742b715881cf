# How the means that a structure implies replace some of the location's free effects.

# Adds to sem_location()
#   is_implied, implied   which effects the structure decides, and their nodes in the traits' units
#   nodes                 those of all the engine's values, none of which is then profiled out
#   own                   the values that are still parameters, and that `start` now refers to
with_implied_means <- function(location, structure, data) {
  if (all(is.na(given_columns(structure$variables, data)))) {
    return(location)
  }
  effects <- component_effects(structure, "")
  found <- lapply(colnames(data$y), implied_effects, location, structure, data, effects)
  location$is_implied <- unlist(lapply(found, `[[`, "is_implied"))
  location$implied <- do.call(c, lapply(found, `[[`, "nodes"))
  is_free <- !location$effects$aliased
  is_implied <- location$is_implied[is_free]
  location$own <- which(!is_implied)
  # The implied effects fix as many of the engine's values, given the others.
  to_user <- location$to_user[location$is_implied, , drop = FALSE]
  inverse <- to_user[, is_implied, drop = FALSE]
  if (any(is_implied)) inverse <- solve(inverse, tol = 0)
  nodes <- zero_nodes(length(is_implied), 1, structure$tape)
  nodes[location$own] <- parameter_nodes(structure$size + seq_along(location$own), structure$tape)
  shift <- location$implied - location$effects$estimate[location$is_implied]
  nodes[is_implied] <- linear_nodes(inverse, shift) - linear_nodes(inverse %*% to_user, nodes)
  location$nodes <- nodes
  location$aim <- location$start %||% numeric(length(nodes))
  location$start <- location$aim[location$own]
  location$df <- location$df - sum(is_implied)
  location
}

# A matrix of numbers times a vector of nodes.
linear_nodes <- function(weights, nodes) {
  tape <- tape_of(nodes)
  product <- node_product(constant_nodes(weights, tape), as_nodes(cbind(as.vector(nodes)), tape))
  as_nodes(as.vector(product), tape)
}

# One trait's effects whose columns the structure's paths span, and what the paths make them.
# `effects` holds those of every variable on every other.
implied_effects <- function(trait, location, structure, data, effects) {
  number <- match(trait, colnames(data$y))
  seen <- !is.na(data$y[, trait])
  paths <- mean_paths(structure, data, number)
  paths$x <- paths$x[seen, , drop = FALSE] * location$scale[number]
  x <- mean_columns(location, data, trait)[seen, , drop = FALSE]
  is_kept <- !location$effects$aliased[location$effects$trait == trait]
  groups <- indicators(data$people$group)[seen, , drop = FALSE]
  is_within <- function(others) colSums(qr.resid(qr(others), x)^2) < 1e-20 * colSums(x^2)
  is_implied <- is_kept & is_within(cbind(groups, paths$x)) &
    ("" %in% structure$variables$name | !is_within(groups))
  weights <- qr.coef(qr(x[, is_kept, drop = FALSE], tol = 1e-12), paths$x)
  weights <- weights[is_implied[is_kept], , drop = FALSE]
  size <- outer(sqrt(colSums(x^2))[is_implied], sqrt(colSums(paths$x^2)), `/`)
  weights[!(abs(weights) * size > 1e-9) %in% TRUE] <- 0
  list(is_implied = is_implied, nodes = linear_nodes(weights, effects[cbind(paths$to, paths$from)]))
}

# Each way `from` a given variable `to` a part of one trait, with everyone's value of it as `x`.
mean_paths <- function(structure, data, trait) {
  variables <- structure$variables
  given <- given_columns(variables, data)
  is_together <- outer(variables$group, variables$group, `==`)
  ends <- true_cells(outer(variables$trait %in% trait, !is.na(given), `&`) & is_together)
  to <- ends[, 1]
  from <- ends[, 2]
  values <- sweep(given_values(data), 2, given_units(data), `/`)[, given[from], drop = FALSE]
  personal <- cbind(1, structure$personal)
  by <- personal[, match(variables$by[to], c("", colnames(structure$personal))), drop = FALSE]
  is_member <- outer(as.character(data$people$group), variables$group[to], `==`)
  list(from = from, to = to, x = values * by * is_member)
}

# People x a trait's effects: how each moves its mean. A liability's first threshold stands for its
# intercept, and its others are no part of the mean.
mean_columns <- function(location, data, trait) {
  terms <- location$effects$term[location$effects$trait == trait]
  cuts <- location$thresholds[location$thresholds$trait == trait, ]
  sign <- if (trait %in% binary_traits(data)) 1 else -1
  first <- replace(as.character(cuts$group), duplicated(cuts$group), NA)
  intercepts <- sign * outer(as.character(data$people$group), first, `==`)
  slopes <- terms[seq_along(terms) > NROW(cuts)]
  x <- design_columns(data, design_number(data, trait))
  cbind(replace(intercepts, is.na(intercepts), 0), x[, slopes, drop = FALSE])
}

# The engine's values, as nodes.
location_nodes <- function(location, structure) {
  location$nodes %||%
    parameter_nodes(structure$size + seq_len(ncol(location$to_user)), structure$tape)
}

# The table's rows that leave a given variable.
mean_rows <- function(built) {
  structure <- built$structure
  which(!is.na(given_columns(structure$variables, built$data))[structure$table$from])
}

# The means are linear in their own parameters, which so start at their least-squares values.
with_fitted_means <- function(starts, built) {
  location <- built$location
  if (is.null(location$aim)) {
    return(starts)
  }
  ties <- stats::na.omit(built$structure$table$tie[mean_rows(built)])
  own <- c(unique(ties), built$structure$size + seq_along(location$own))
  for (kind in c("chosen", "scattered")) {
    for (k in seq_len(ncol(starts[[kind]]))) {
      start <- starts[[kind]][, k]
      slopes <- node_jacobian(location$nodes, start)[, own, drop = FALSE]
      miss <- location$aim - node_values(location$nodes, start)
      if (!all(is.finite(slopes), is.finite(miss))) next
      step <- qr.coef(qr(slopes), drop(miss))
      starts[[kind]][own, k] <- start[own] + replace(step, is.na(step), 0)
    }
  }
  starts
}

# The structure's free means and covariates' paths, as nodes in the traits' units.
direct_rows <- function(built) intersect(mean_rows(built), which(!is.na(built$structure$table$tie)))

direct_nodes <- function(built) table_values(built$structure)[direct_rows(built)]

# The same as rows like those of a fit's `effects`, or NULL if there are none.
direct_estimates <- function(built) {
  if (is.null(built$location$nodes)) {
    return(NULL)
  }
  table <- vctrs::vec_slice(built$structure$table, direct_rows(built))
  given <- given_columns(built$structure$variables, built$data)[table$from]
  vctrs::new_data_frame(list(
    trait = table$lhs, stratum = table$group,
    term = unname(c("(Intercept)", built$data$exogenous$labels)[given]),
    estimate = as.vector(node_values(direct_nodes(built), built$estimates))
  ))
}

# For a test of nesting: the `large` model's implied effects as `nodes`, and as their `target` what
# the `small` one makes of them at this `point`. Both are in the engine's units.
mean_targets <- function(large, small, point) {
  location <- large$location
  values <- small$location$effects$estimate + drop(
    small$location$to_user %*% pseudo_uniform(ncol(small$location$to_user))
  )
  if (!is.null(small$location$nodes)) {
    values[small$location$is_implied] <- node_values(small$location$implied, point)
  }
  keys <- c("trait", "term")
  effects <- location$effects[location$is_implied, ]
  row <- vctrs::vec_match(effects[keys], small$location$effects[keys])
  unit <- apply(abs(location$to_user[location$is_implied, , drop = FALSE]), 1, max)
  list(nodes = location$implied / unit, target = replace(values[row], is.na(row), 0) / unit)
}
