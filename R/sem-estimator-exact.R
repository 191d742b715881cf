# The exact likelihood of whole families, and the same with sampling weights.

# Each coefficient's variance is its sandwich's, but never less than the model's own.
floored_covariance <- function(model, sandwich) {
  inflation <- sqrt(variance_inflation(diag(sandwich), diag(model)))
  model * outer(inflation, inflation)
}

exact_estimator <- list(
  label = "exact",
  applies = function(data) TRUE,
  # Which families enter whole, and the weighted pairs of values by which the others do.
  division = function(data) {
    list(whole = logical(), first = integer(), second = integer(), weight = numeric())
  },
  # Whether REML can be added to it, and then what the engine needs for that.
  can_restrict = TRUE,
  restriction = function(built) NULL,
  # What the engine's units take from the log-likelihood.
  log_jacobian = function(location) location$log_jacobian,
  # Its changes to sem_location(), and to the terms of sem_spec().
  locate = function(location, structure, data) location,
  terms = function(spec, built) spec,
  # The pairs from which a trait's resemblance is counted, and the concordances that they can give.
  pairs = function(data, trait) relative_pairs(data),
  counted = concordance_measures,
  # Amends a trait's rows of observed_correlations().
  observe = function(fit, trait, table) table,
  # The `other` sample, with this one's likelihood if that is the coarser.
  impose = function(data, other) other,
  # A categorical trait's distribution is all in the model, which leaves `robust` nothing to do.
  uses_sandwich = function(fit) fit$model$robust && !all(is_liability(fit$data)),
  # The least ratio of a sandwich variance to the model's own, and the same for coefficients.
  floor = 1,
  covariance = floored_covariance,
  # What a likelihood ratio is divided by, from the sandwich in the directions `tested`.
  scaling = function(ratio, tested) variance_inflation(mean(diag(tested))),
  # What AIC and BIC count, if not the parameters.
  effective_df = function(built) NULL,
  # The words of a print, and of a report's methods.
  method = "maximum likelihood",
  statistic = "Log-likelihood",
  notes = function(data) if (!all(is_exact(data))) "Likelihood: exact, over whole families",
  entry = "Everyone with a value entered the likelihood, with or without a co-twin.",
  inference = paste(
    "Tests and intervals are robust: each likelihood ratio is divided by the ratio of the sandwich",
    "variance to the model's variance, where that exceeds 1."
  )
)

# A weighted likelihood is not the probability of the data: its errors, tests and information
# criteria all come from a sandwich.
weighted_estimator <- list(
  label = "weighted",
  # Equal sampling weights are no weights at all.
  applies = function(data) data$is_sampled && diff(range(data$weight)) > 1e-12,
  uses_sandwich = function(fit) TRUE,
  floor = 0,
  covariance = function(model, sandwich) sandwich,
  scaling = function(ratio, tested) satterthwaite_scaling(ratio, tested),
  # It overfits by the trace of the sandwich over the model's variance (Varin and Vidoni 2005).
  effective_df = function(built) {
    if (!built$converged) {
      return(NA_real_)
    }
    sum(diag(whitened_sandwich(built, TRUE)$variability))
  },
  statistic = "Weighted log-likelihood",
  inference = "Both are scaled by the sandwich variance, the tests by Satterthwaite's method."
)
