# Keeps the shares' intervals honest where people's values are far from normal.
#
# The posterior of a share is as wide as normal data would make it. The infinitesimal jackknife
# gives its sandwich variance instead: a family's influence on a posterior mean is the posterior
# covariance of the quantity with that family's log-likelihood. Where that variance is the larger,
# the effect's log variances are stretched about their medians, so bounded shares stay bounded.

# A factor of at least 1 per effect, or NULL where the posterior stands as it is.
share_widening <- function(fit, cores) {
  if (!isTRUE(fit$arguments$robust) || !fit$model$conjugate || draw_count(fit) < 200 ||
    all(looks_normal(person_scores(fit$model), 0.001), na.rm = TRUE)) {
    return(NULL)
  }
  sandwich_factors(fit, reported_effects(fit$model), cores)
}

sandwich_factors <- function(fit, latent, cores) {
  ids <- chosen_draws(fit, min(draw_count(fit), 1000, max(2e7 %/% nrow(fit$model$people), 200)))
  densities <- family_log_lik(fit$model, engine_draws(fit, ids), 2, cores)
  densities <- densities - rowMeans(densities)
  shares <- share_draws(fit, latent, NULL)
  # A small group often lacks the outliers that it would need to show its own inflation, so both
  # zygosities are judged.
  judged <- shares$table$component %in% c("h2", "e2", "rDZ")
  factors <- vapply(shares$draws[judged], function(x) sandwich_factor(x[ids], densities), 0)
  c(tapply(factors, in_given_order(shares$table$effect[judged]), max))
}

# `densities` are the centred log-likelihoods, as families x draws.
sandwich_factor <- function(draws, densities) {
  count <- length(draws)
  influence <- densities %*% scale(draws) / (count - 1)
  squares <- (influence - mean(influence))^2
  ratio <- sum(squares) - sum(densities^2) / count^2
  if (!isTRUE(ratio > 0)) {
    return(1)
  }
  # A few families can make up most of the sum, which is then uncertain as a small sample's is.
  freedom <- max(2 * sum(squares)^2 / sum((squares - mean(squares))^2), 4)
  max(sqrt(ratio) * stats::qt(0.975, freedom) / stats::qnorm(0.975), 1)
}

stretch_variances <- function(variances, factor) {
  if (factor == 1) {
    return(variances)
  }
  lapply(variances, function(x) {
    centre <- stats::median(x)
    if (centre > 0) centre * (pmax(x, 0) / centre)^factor else x
  })
}

widening_choice <- function(widening) {
  widened <- widening[widening >= 1.05]
  factors <- toString(sprintf("%.2f for %s", widened, names(widened)))
  if (length(widened) > 0) {
    new_choice(
      "People's values are not normally distributed.",
      sprintf("So the shares' intervals were widened, by a sandwich factor of %s.", factors),
      "robust = FALSE"
    )
  }
}
