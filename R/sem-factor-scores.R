# People's factor scores: the mean and the SD of each factor, given their values.

# People x factors matrices `fit` and `se.fit`, in the order of the data. With `relatives`, a score
# is given the values of the whole family.
predicted_factors <- function(fit, relatives) {
  check_traits_covary(fit$data, "Factor scores need")
  built <- rebuild_model(fit)
  structure <- built$structure
  factors <- scored_factors(structure$table)
  outputs <- c(colnames(fit$data$y), factors)
  weights <- variable_weights(built)
  cells <- cell_limits(built, fit, length(factors))
  found <- list(mean = array(0, dim(cells$lower)), variance = array(0, dim(cells$lower)))
  for (set in score_sets(built, relatives, length(outputs))) {
    by_unit <- function(x) matrix(x[set$rows, ], nrow(set$rows))
    prior <- output_covariances(set, weights, match(structure$variables$name, outputs))
    moments <- conditional_moments(prior, lapply(cells, by_unit))
    for (name in names(found)) found[[name]][set$rows, ] <- moments[[name]]
  }
  in_units <- function(x) {
    unit <- structure$variables$unit[match(factors, structure$variables$name)]
    dimnames(x) <- list(fit$data$rows, factors)
    sweep(x, 2, unit, `*`)[data_order(fit), , drop = FALSE]
  }
  own <- match(factors, outputs)
  list(
    fit = in_units(found$mean[, own, drop = FALSE] + factor_means(built, weights, factors)),
    se.fit = in_units(sqrt(pmax(found$variance[, own, drop = FALSE], 0)))
  )
}

# Those that the components share, or else each component's own.
scored_factors <- function(table) {
  factors <- shared_factors(table)
  if (length(factors) == 0) factors <- unique(table$lhs[table$op == "=~"])
  if (length(factors) == 0) {
    abort_heritwin(c(
      "This model has no factors to score.",
      i = 'Fit one such as {.code model = "common"}, or write a factor with {.code =~}.'
    ))
  }
  factors
}

# personal_weights(), with each generation's own scale.
variable_weights <- function(built) {
  variables <- built$structure$variables
  weights <- personal_weights(built$structure, built$data$people$group)
  spreads <- built$data[["spreads"]]
  own <- which(!is.na(variables$trait))
  if (!is.null(spreads)) weights[, own] <- weights[, own] * spreads[, variables$trait[own]]
  weights
}

# People x factors: what the intercepts and covariates in `model` give them.
factor_means <- function(built, weights, factors) {
  structure <- built$structure
  given <- given_columns(structure$variables, built$data)
  from <- which(!is.na(given))
  effects <- node_values(component_effects(structure, ""), built$estimates)[, from, drop = FALSE]
  values <- sweep(given_values(built$data), 2, given_units(built$data), `/`)
  means <- tcrossprod(values[, given[from], drop = FALSE], effects) * weights
  means %*% outer(structure$variables$name, factors, `==`)
}

# People x the traits and then `unseen` further columns: the `lower` and `upper` limits of each
# value less its mean, which are equal if it is exact and NA if it is missing, and its known
# `error`.
cell_limits <- function(built, fit, unseen) {
  location <- built$location
  values <- c(0, location_parameters(location, fit$effects$estimate))[location$slots + 1]
  is_threshold <- seq_along(values) <= NROW(location$thresholds)
  means <- location$x %*% matrix(values[!is_threshold], ncol(location$x), ncol(location$y))
  limit <- function(side, open) {
    at <- location$y
    codes <- location[[side]] %||% limit_at_value
    is_other <- codes != limit_at_value & !is.na(at)
    at[is_other] <- c(open, values[is_threshold])[codes[is_other] + 1]
    at - means
  }
  cells <- list(
    lower = limit("lower", -Inf), upper = limit("upper", Inf),
    error = location$errors %||% (0 * means)
  )
  lapply(cells, cbind, matrix(NA_real_, nrow(means), unseen))
}

# Sets of people, or of families, who have one `covariance` matrix over members within variables.
# Their `rows` are a units x members matrix, small enough for all the units' matrices to be held.
score_sets <- function(built, relatives, outputs) {
  family <- built$data$people$family
  if (relatives) {
    check_size(largest_family(built$data), max_family_size, "people in one family")
    families <- built$kernels$families
  } else {
    own <- lapply(built$structure$components$own, as.matrix)
    families <- engine_families(seq_along(family), rep(1L, length(family)), list(own))
  }
  covariances <- Map(built$structure$covariances, built$structure$components$kind,
    f = function(x, kind) node_values(x, built$estimates) * asymmetry_signs(nrow(x), kind)
  )
  starts <- split(families$first_row, families$pattern)
  unlist(recursive = FALSE, Map(starts, families$kernels, f = function(first, kernels) {
    covariance <- Reduce(`+`, Map(kronecker, covariances, kernels))
    members <- nrow(kernels[[1]])
    chunks <- split(first, (seq_along(first) * (members * outputs)^2) %/% 2e6)
    lapply(chunks, function(chunk) {
      list(covariance = covariance, rows = outer(chunk, seq_len(members) - 1L, `+`))
    })
  }))
}

# An asymmetry's matrix is stored as its lower triangle, mirrored.
asymmetry_signs <- function(size, kind) {
  if (kind == "asymmetry") sign(outer(seq_len(size), seq_len(size), `-`)) else 1
}

# A row per unit, which holds its covariance matrix over members within outputs. Each variable is a
# part of one `output`, or of none.
output_covariances <- function(set, weights, output) {
  members <- ncol(set$rows)
  weights <- matrix(weights[set$rows, ], nrow(set$rows))
  place <- rep(seq_len(members), length(output)) + members * (rep(output, each = members) - 1L)
  size <- max(place, na.rm = TRUE)
  used <- which(!is.na(place))
  to_outputs <- outer(place[used], seq_len(size), `==`) * 1
  result <- matrix(0, nrow(weights), size^2)
  for (j in used) {
    column <- (place[j] - 1L) * size + seq_len(size)
    result[, column] <- result[, column] +
      weights[, j] * weights[, used, drop = FALSE] %*% (set$covariance[used, j] * to_outputs)
  }
  result
}

# The `mean` and `variance` of normal variables, given their `cells`. Each row of `covariance` is
# one unit's matrix. Intervals are taken in by expectation propagation (Minka 2001): each stands as
# a normal `site`, which is revised in turn until the sites agree.
conditional_moments <- function(covariance, cells) {
  size <- ncol(cells$lower)
  state <- list(mean = array(0, dim(cells$lower)), covariance = covariance)
  diagonal <- seq_len(size) + size * (seq_len(size) - 1L)
  is_exact <- !is.na(cells$lower) & cells$lower == cells$upper
  for (j in which(colSums(is_exact) > 0)) {
    variance <- state$covariance[, diagonal[j]]
    gain <- variance / (variance + cells$error[, j])
    mean <- state$mean[, j] + gain * (cells$lower[, j] - state$mean[, j])
    state <- with_margin(state, j, is_exact[, j], mean, variance * (1 - gain))
  }
  is_interval <- !is.na(cells$lower) & !is_exact
  site <- list(precision = 0 * state$mean, shift = 0 * state$mean)
  for (sweep in seq_len(50)) {
    before <- state$mean
    for (j in which(colSums(is_interval) > 0)) {
      variance <- pmax(state$covariance[, diagonal[j]], 1e-12)
      rest <- pmax(1 / variance - site$precision[, j], 1e-12)
      rest_shift <- state$mean[, j] / variance - site$shift[, j]
      cut <- truncated_moments(rest_shift / rest, rest^-0.5, cells$lower[, j], cells$upper[, j])
      site$precision[, j] <- 1 / cut$variance - rest
      site$shift[, j] <- cut$mean / cut$variance - rest_shift
      state <- with_margin(state, j, is_interval[, j], cut$mean, cut$variance)
    }
    if (max(abs(state$mean - before)) < 1e-6) break
  }
  list(mean = state$mean, variance = state$covariance[, diagonal, drop = FALSE])
}

# Gives variable `j` this mean and variance in the `chosen` units. The others follow by regression.
with_margin <- function(state, j, chosen, mean, variance) {
  size <- ncol(state$mean)
  column <- state$covariance[, (j - 1L) * size + seq_len(size), drop = FALSE]
  chosen <- chosen & column[, j] > 1e-12
  slopes <- column * ifelse(chosen, 1 / column[, j], 0)
  products <- slopes[, rep(seq_len(size), size)] * slopes[, rep(seq_len(size), each = size)]
  list(
    mean = state$mean + slopes * ifelse(chosen, mean - state$mean[, j], 0),
    covariance = state$covariance + products * ifelse(chosen, variance - column[, j], 0)
  )
}

# Of a normal variable that lies between two limits. Logarithms keep the far tails precise.
truncated_moments <- function(mean, sd, lower, upper) {
  side <- ifelse(lower + upper > 2 * mean, -1, 1)
  ends <- cbind(lower - mean, upper - mean) * side / sd
  low <- pmin(ends[, 1], ends[, 2])
  high <- pmax(ends[, 1], ends[, 2])
  below <- stats::pnorm(high, log.p = TRUE)
  mass <- below + log1p(-exp(stats::pnorm(low, log.p = TRUE) - below))
  density <- function(z) exp(stats::dnorm(z, log = TRUE) - mass)
  shift <- density(low) - density(high)
  change <- ifelse(is.finite(low), low * density(low), 0) - high * density(high) - shift^2
  list(mean = mean + side * sd * shift, variance = sd^2 * pmax(1 + change, 1e-12))
}
