# Leave-one-out by fitting again, for the families on which importance sampling fails.

# `result` is from loo(), with a row per family in the order of families_by_id().
with_refitted_families <- function(result, fit, refits, samples, cores) {
  k <- result$diagnostics$pareto_k
  worst <- utils::head(order(-k)[seq_len(sum(k > 0.7))], refits)
  for (i in worst) {
    densities <- held_out_log_lik(fit, families_by_id(fit$model)[[i]], samples, cores)
    weights <- exp(densities - max(densities))
    elpd <- max(densities) + log(mean(weights))
    within <- sum(result$pointwise[i, c("elpd_loo", "p_loo")])
    result$pointwise[i, c("elpd_loo", "mcse_elpd_loo", "p_loo", "looic")] <- c(
      elpd, stats::sd(weights) / mean(weights) / sqrt(length(weights)), within - elpd, -2 * elpd
    )
    result$diagnostics$pareto_k[i] <- 0
    result$diagnostics$n_eff[i] <- length(weights)
  }
  sums <- result$pointwise[, rownames(result$estimates), drop = FALSE]
  result$estimates[] <- c(colSums(sums), sqrt(nrow(sums) * apply(sums, 2, stats::var)))
  # loo also keeps each of those numbers under a name of its own.
  result[c(rownames(result$estimates), paste0("se_", rownames(result$estimates)))] <-
    as.list(c(result$estimates))
  left <- sum(result$diagnostics$pareto_k > 0.7)
  if (left > 0) {
    warn_heritwin("Pareto k is above 0.7 in {count_of(left, 'family', 'families')}, so the estimate
                   is unreliable. Raise {.arg refits}.")
  }
  structure(result, refits = length(worst))
}

# Draws of one family's log-likelihood, from the posterior of the others.
held_out_log_lik <- function(fit, family, samples, cores) {
  others <- only_families(fit$model, setdiff(seq_along(fit$model$families$pattern), family))
  fit[c("draws", "sampler", "effects", "crossed")] <-
    run_sampler(others, fit$settings, "random", cores)
  draws <- engine_draws(fit, seq_len(draw_count(fit)))
  family_log_lik(only_families(fit$model, family), draws, samples, cores)[1, ]
}
