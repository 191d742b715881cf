# Robust tests: what a likelihood ratio is divided by, from the sandwich of the larger fit.

# The `variability` of the scores in directions whose information is the identity, and the matrix
# whose rows give the `coordinates` of other directions in those.
whitened_sandwich <- function(built, with_location) {
  key <- c(optimum_key(built), with_location)
  remembered(sample_owner(built$data), "whitened", key, {
    built <- with_sandwich(built)
    information <- block_diagonal(built$information, 2 * invert_estimable(built$covariance))
    directions <- model_directions(built, with_location)
    used <- seq_len(nrow(directions))
    information <- information[used, used, drop = FALSE]
    basis <- whiten(directions, information)
    list(
      coordinates = t(product(information, basis)),
      variability = quadratic_form(basis, built$variability[used, used, drop = FALSE]) / 2
    )
  })
}

# A function of a smaller fit, which gives what to divide its likelihood ratio against `large` by:
# the mean eigenvalue of the sandwich over the model's variance, in the directions that it lacks.
# Each is worked out once in the life of the fit.
test_scaler <- function(large) {
  if (!uses_sandwich(large)) {
    return(function(small) 1)
  }
  key <- function(fit) unclass(fit)[c("loglik", "model", "data")]
  entry <- shelved(sample_owner(large$data), key(large))
  delayedAssign("scaler", new_scaler(large))
  function(small) recalled("scalings", key(small), scaler(small), entry)
}

new_scaler <- function(large) {
  loglik <- large$loglik
  large <- rebuild_model(large)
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
    if (!is.null(kept)) tested <- in_complement(tested, product(space$coordinates, kept))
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
  at_small <- mean(diag(whitened_sandwich(small, with_location)$variability))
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
