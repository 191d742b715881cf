# Robust errors: the sandwich of a fit's information and the variance of its scores.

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
  c(built, remembered(sample_owner(built$data), "sandwich", optimum_key(built), {
    run_engine(function(job) {
      sem_inform_cpp(sem_spec(built), built$estimates, job)
    }, "Estimating errors", 1, getOption("mc.cores", 2))
  }))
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
  slots <- location$slots[seq_len(with_location * length(location$slots))]
  block_diagonal(slopes, outer(slots, effects, `==`) + 0)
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
  sandwich <- quadratic_form(found$influence, built$variability)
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
