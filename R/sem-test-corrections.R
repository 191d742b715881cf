# Two reasons besides the traits' shape for a likelihood ratio to be too large: a small sample, and
# variances that have come to rest on their bound.

# What to divide the `statistic` of `small` against `large` by.
test_correction <- function(small, large, statistic) {
  df <- large$df - small$df
  if (!isTRUE(large$data$estimator$corrects_tests) || df <= 0) {
    return(1)
  }
  factor <- max(1 + (small_sample_overfit(large) - small_sample_overfit(small)) / df, 1)
  held <- further_bounds(small, large)
  tail <- stats::pchisq(statistic / factor, df + held, lower.tail = FALSE, log.p = TRUE)
  corrected <- stats::qchisq(tail, df, lower.tail = FALSE, log.p = TRUE)
  if (held > 0 && corrected > 0) statistic / corrected else factor
}

# By how much more than its number of parameters a model is expected to lower the deviance. This is
# Bartlett's term for a set of unrestricted covariance matrices, which depends only on the numbers
# of covariances, coefficients and values. REML has no term for the coefficients, and where they are
# many, comparable_ratios() has measured theirs.
small_sample_overfit <- function(fit) {
  data <- fit$data
  measured <- fit[["coefficient_overfit"]]
  if (!all(is_exact(data))) {
    return(measured %||% 0)
  }
  means <- min(sum(!fit$effects$aliased), fit$df)
  covariances <- fit$df - means
  if (is_restricted(data)) means <- 0
  values <- max(effective_values(data) - 0.55 * fit$df, fit$df)
  (2 / 3 * covariances^2 + covariances * means) / values + (measured %||% (means^2 / 2 / values))
}

# The rarer of the MZ twins and their other relatives limits what the data can show.
effective_values <- function(data) {
  values <- rowSums(!is.na(data$y)) * data$weight[data$people$family]
  mz <- sum(values[has_zygosity(data$people$zygosity, "MZ")])
  if (has_kin(data) || mz %in% c(0, sum(values))) sum(values) else 4 * mz * (1 - mz / sum(values))
}

# A variance at 0 is one more restriction, and so adds a degree of freedom. A test that drops a
# component or joins groups has its own reference.
further_bounds <- function(small, large) {
  has_all <- all(large$model$components %in% small$model$components)
  is_plain <- is.null(large$model$components) || has_all && large$model$equal == small$model$equal
  if (is_plain) max(count_bounds(small) - count_bounds(large), 0) else 0
}

count_bounds <- function(fit) {
  table <- fit$parameters
  table <- keep_rows(table, table$op == "~~" & table$lhs == table$rhs & table$group == table$other)
  largest <- stats::ave(abs(table$estimate), table$lhs, FUN = max)
  is_bounded <- fit$model$bounded & table$component %in% setdiff(fit$model$components, "F")
  length(setdiff(table$tie[is_bounded & table$estimate <= 1e-8 * largest], NA))
}
