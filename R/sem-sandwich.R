# Robust errors and tests: the sandwich of a fit's information and the variance of its scores.

# How much a sandwich widens the model's own variance, which it never narrows.
variance_inflation <- function(sandwich, model = 1) pmax(sandwich / model, 1, na.rm = TRUE)

# Sandwich in the engine.
sandwich_spec <- function(built) {
  data <- built$data
  copies <- if (uses_sandwich(built)) family_copies(data) / few_families_factor(data)
  list(copies = as.double(copies), floor = estimator_of(data)$floor)
}

# Adds to rebuild_model() the `information` and `variability` by the engine's moments, and the
# `covariance` of profiled coefficients.
with_sandwich <- function(built) {
  c(built, run_engine(function(job) {
    sem_inform_cpp(sem_spec(built), built$estimates, job)
  }, "Estimating errors", 1, getOption("mc.cores", 2)))
}

# Columns that span `directions`, and whose products through `information` are the identity. The
# same combinations of the columns of `carried` are an attribute.
whiten <- function(directions, information, carried = directions[0, , drop = FALSE]) {
  inner <- crossprod(directions, information %*% directions)
  scale <- 1 / sqrt(pmax(diag(inner), 1e-14 * max(diag(inner)), 1e-300))
  factor <- suppressWarnings(chol(inner * outer(scale, scale), pivot = TRUE, tol = 1e-9))
  kept <- seq_len(attr(factor, "rank"))
  chosen <- attr(factor, "pivot")[kept]
  combine <- function(x) {
    # A model can have nothing left to estimate, as where a prevalence sets its only threshold.
    if (length(kept) == 0) {
      return(x[, 0, drop = FALSE])
    }
    scaled <- t(x)[chosen, , drop = FALSE] * scale[chosen]
    t(backsolve(factor[kept, kept, drop = FALSE], scaled, transpose = TRUE))
  }
  structure(combine(directions), carried = combine(carried))
}

# The derivatives of some `nodes` by the parameters, along the constraints.
parameter_slopes <- function(built, nodes) {
  structure <- built$structure
  own <- seq_len(structure$size)
  slopes <- node_jacobian(as_nodes(as.vector(nodes), structure$tape), built$estimates)
  slopes[, own] <- along_constraints(slopes[, own, drop = FALSE], structure, built$estimates[own])
  slopes
}

# The derivatives of the moments, and then of thresholds and coefficients, by the parameters.
model_directions <- function(built, with_location) {
  location <- built$location
  moments <- list_moments(built$structure)$nodes
  if (with_location && !is.null(location$nodes)) {
    return(parameter_slopes(built, c(moments, c(zero_node, location$nodes)[location$slots + 1])))
  }
  slopes <- parameter_slopes(built, moments)[, seq_len(built$structure$size), drop = FALSE]
  effects <- seq_len(with_location * ncol(location$to_user))
  block_diagonal(slopes, outer(location$slots[with_location], effects, `==`) + 0)
}

block_diagonal <- function(a, b) {
  rbind(cbind(a, matrix(0, nrow(a), ncol(b))), cbind(matrix(0, nrow(b), ncol(a)), b))
}

# Of the coefficients that coef() lists.
effect_covariance <- function(fit) {
  built <- with_sandwich(rebuild_model(fit))
  location <- built$location
  to_user <- keep_rows(location$to_user, !(location$is_implied %||% FALSE))
  found <- if (is.null(location$start)) profiled_influence else parameter_influence
  found <- found(built, to_user)
  if (length(built$variability) == 0 || length(found$covariance) == 0) {
    return(found$covariance)
  }
  sandwich <- crossprod(found$influence, built$variability %*% found$influence)
  estimator_of(fit$data)$covariance(found$covariance, sandwich)
}

# The coefficients' `covariance` under the model, and the `influence` on them of each score.
profiled_influence <- function(built, to_user) {
  slots <- value_slots(built$location)
  own <- tcrossprod(built$covariance[, slots, drop = FALSE], to_user)
  list(
    covariance = to_user %*% own[slots, , drop = FALSE],
    influence = rbind(matrix(0, nrow(built$information), ncol(own)), own / 2)
  )
}

parameter_influence <- function(built, to_user) {
  directions <- model_directions(built, TRUE)
  values <- nrow(directions) - length(built$location$slots) + value_slots(built$location)
  reported <- rbind(
    to_user %*% directions[values, , drop = FALSE],
    if (!is.null(built$location$nodes)) parameter_slopes(built, direct_nodes(built))
  )
  root <- whiten(directions, built$information, reported)
  own <- attr(root, "carried")
  list(covariance = 2 * tcrossprod(own), influence = tcrossprod(root, own))
}

# The `variability` of the scores in directions whose information is the identity, and the matrix
# that gives the `coordinates` of other directions in those. `built` comes from with_sandwich().
whitened_sandwich <- function(built, with_location) {
  information <- block_diagonal(built$information, 2 * invert_estimable(built$covariance))
  directions <- model_directions(built, with_location)
  used <- seq_len(nrow(directions))
  basis <- whiten(directions, information[used, used, drop = FALSE])
  list(
    coordinates = crossprod(basis, information[used, used, drop = FALSE]),
    variability = crossprod(basis, built$variability[used, used, drop = FALSE] %*% basis) / 2
  )
}

# A function of a smaller fit, which gives what to divide its likelihood ratio against `large` by:
# the mean eigenvalue of the sandwich over the model's variance, in the directions that it lacks.
test_scaler <- function(large) {
  if (!uses_sandwich(large)) {
    return(function(small) 1)
  }
  loglik <- large$loglik
  large <- with_sandwich(rebuild_model(large))
  is_profiled <- is.null(large$location$start)
  delayedAssign("whole", whitened_sandwich(large, TRUE))
  delayedAssign("covariances", whitened_sandwich(large, FALSE))
  function(small) {
    ratio <- 2 * (loglik - small$loglik)
    small <- rebuild_model(small)
    # Profiled coefficients that both models have are independent of all that is tested.
    with_location <- !is_profiled || small$location$df != large$location$df ||
      !is.null(small$location$nodes)
    space <- if (with_location) whole else covariances
    kept <- shared_directions(large, small, with_location)
    tested <- space$variability
    if (!is.null(kept)) tested <- in_complement(tested, space$coordinates %*% kept)
    scaling_for(ratio, tested, large, hidden_inflation(small, space, tested, with_location))
  }
}

# `tested` is the sandwich in the directions tested. `hidden` is worked out only where it is used.
scaling_for <- function(ratio, tested, large, hidden) {
  if (length(tested) == 0) {
    return(1)
  }
  estimator <- estimator_of(large$data)
  is_floored <- estimator$floor > 0 || is_balanced_sample(large$data)
  if (is_floored && structure_of(large$model)$is_moderated) {
    return(variance_inflation(hidden * satterthwaite_scaling(ratio / hidden, tested)))
  }
  is_stratified <- large$model$variances != "none" && isTRUE(large$data$estimator$corrects_tests)
  estimator$scaling(ratio, if (is_stratified && is_floored) hidden * tested else tested)
}

# A variance that is moderated, or that each kind of twin has to itself, bends towards outliers and
# so hides them from its own sandwich. This is how much larger the sandwich is at the smaller fit,
# in the directions that both have.
hidden_inflation <- function(small, space, tested, with_location) {
  if (!uses_sandwich(small) || !small$converged) {
    return(1)
  }
  at_small <- mean(diag(whitened_sandwich(with_sandwich(small), with_location)$variability))
  whole <- space$variability
  at_large <- (sum(diag(whole)) - sum(diag(tested))) / (nrow(whole) - nrow(tested))
  if (is.finite(at_small / at_large)) variance_inflation(at_small, at_large) else 1
}

# Under moderation or a pairwise likelihood the eigenvalues differ widely, and their mean alone
# would reject too often. The ratio is referred to the chi-square that matches its variance too, and
# the scaling takes it to the chi-square with the usual degrees of freedom and the same p-value.
satterthwaite_scaling <- function(ratio, tested) {
  total <- sum(diag(tested))
  ratio <- max(ratio, 1e-3 * total)
  scale <- sum(tested^2) / total
  tail <- stats::pchisq(ratio / scale, total / scale, lower.tail = FALSE, log.p = TRUE)
  ratio / stats::qchisq(tail, nrow(tested), lower.tail = FALSE, log.p = TRUE)
}

invert_estimable <- function(covariance) {
  kept <- diag(covariance) > 0
  if (any(kept)) covariance[kept, kept] <- chol2inv(chol(covariance[kept, kept]))
  covariance
}

# A symmetric matrix, in an orthonormal basis of what `directions` do not span.
in_complement <- function(x, directions) {
  sizes <- sqrt(colSums(directions^2))
  decomposition <- qr(directions[, sizes > 1e-5 * max(sizes), drop = FALSE], tol = 1e-5)
  rest <- -seq_len(decomposition$rank)
  qr.qty(decomposition, t(qr.qty(decomposition, x)[rest, , drop = FALSE]))[rest, , drop = FALSE]
}

# The smaller model's directions among the larger's moments. NULL if that takes matching people
# across the fits, and their rows are in different orders.
shared_directions <- function(large, small, with_location) {
  in_step <- identical(unname(large$data$y), unname(small$data$y))
  moments <- moment_map(large, small, in_step)
  location <- if (with_location) location_map(large, small, in_step) else matrix(0, 0, 0)
  if (!is.null(moments) && !is.null(location)) {
    block_diagonal(moments, location) %*% model_directions(small, with_location)
  }
}

# The same for their thresholds and coefficients.
location_map <- function(large, small, in_step) {
  from <- small$location
  to <- large$location
  keys <- c("term", "stratum")
  if (identical(to$effects[keys], from$effects[keys]) && identical(to$slots, from$slots)) {
    return(diag(1, length(to$slots)))
  }
  if (!in_step) {
    return(NULL)
  }
  maps <- lapply(seq_len(ncol(to$y)), function(trait) {
    wide <- location_design(to, trait)
    narrow <- location_design(from, trait)
    map <- qr.coef(qr(wide$x), narrow$x) * from$scale[trait] / to$scale[trait]
    list(rows = wide$slots, columns = narrow$slots, map = replace(map, is.na(map), 0))
  })
  map <- matrix(0, length(to$slots), length(from$slots))
  for (part in maps) map[part$rows, part$columns] <- part$map
  map
}

# How the finite limits of one trait's cells move with the free ones of its `slots`.
location_design <- function(location, trait) {
  seen <- which(!is.na(location$y[, trait]))
  slots <- NROW(location$thresholds) + (trait - 1) * ncol(location$x) + seq_len(ncol(location$x))
  is_free <- location$slots[slots] > 0
  limits <- c(location$lower[seen, trait], location$upper[seen, trait])
  thresholds <- factor(limits[limits > 0])
  rows <- if (length(thresholds) > 0) c(seen, seen)[limits > 0] else seen
  list(
    x = cbind(
      if (length(thresholds) > 0) indicators(thresholds), -location$x[rows, is_free, drop = FALSE]
    ),
    slots = c(as.integer(levels(thresholds)), slots[is_free])
  )
}
