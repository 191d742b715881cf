# Cross-validation that leaves out one family at a time.

#' @rdname twin_hlm_checks
#' @export
loo.twin_hlm <- function(x, ndraws = NULL, samples = 32, cores = getOption("mc.cores", 2),
                         refits = 10, ...) {
  x <- check_method(x, ...)
  check_count(refits, 0)
  if (inherits(ndraws, "twin_hlm")) {
    abort_heritwin("Give {.fn loo} one fit, and compare the results with {.fn loo::loo_compare}.")
  }
  if (is.null(x$sampler)) {
    abort_heritwin("{.fn loo} needs a posterior, and this fit has only its prior.")
  }
  if (length(chosen_draws(x, ndraws)) < 10 * x$settings$chains) {
    abort_heritwin("{.fn loo} needs at least 10 draws per chain, and should have hundreds.")
  }
  table <- importance_loo(x, ndraws, samples, cores)
  failed <- utils::head(order(-table$k)[seq_len(sum(table$k > worst_pareto_k))], refits)
  table$influence <- table$k
  sorted <- families_by_id(x$model)
  refitted <- map_waiting(failed, label = "Fitting without each influential family", function(i) {
    refitted_row(table[i, ], x, sorted[[i]], samples, cores)
  })
  for (i in seq_along(failed)) table[failed[i], ] <- refitted[[i]]
  left <- sum(table$k > worst_pareto_k)
  if (left > 0) {
    warn_heritwin(c(
      "The estimate is unreliable, because {count_of(left, 'family', 'families')} had too much
       influence on the fit to be left out by approximation (Pareto k is above 0.7).",
      i = "Raise {.arg refits}, so that the model is fitted again without each of them."
    ))
  }
  # loo_compare() warns when the hashes of two responses differ.
  y <- unlist(lapply(x$model$responses, function(response) response$values$y))
  structure(as_loo_result(table),
    dims = c(length(chosen_draws(x, ndraws)), nrow(table)), refits = length(failed),
    yhash = rlang::hash(sort(y))
  )
}

worst_pareto_k <- 0.7

# A row per family, in the order of families_by_id(), with the measures of the engine's leave_out().
# Draws that are spread over the chains count as one chain.
importance_loo <- function(fit, ndraws, samples, cores, size = numbers_per_block) {
  draws <- engine_draws(fit, chosen_draws(fit, ndraws))
  chains <- if (is.null(ndraws)) fit$settings$chains else 1
  families <- order(fit$model$families$pattern)
  blocks <- lapply_blocks(families, length(draws$ids), "Leaving out families", function(block) {
    block <- sort(block)
    densities <- family_log_lik(only_families(fit$model, block), draws, samples, cores)
    cbind(block, summarise_in_engine(mcmc_leave_out_cpp, densities, chains, cores = cores))
  }, size)
  found <- do.call(rbind, blocks)
  sorted <- families_by_id(fit$model)
  table <- data.frame(found[match(sorted, found[, 1]), -1, drop = FALSE], row.names = names(sorted))
  stats::setNames(table, c("elpd", "error", "p", "k", "n_eff", "r_eff"))
}

# Where importance sampling fails, a family's `row` comes from the posterior of the others.
refitted_row <- function(row, fit, family, samples, cores) {
  densities <- held_out_log_lik(fit, family, samples, cores)
  found <- log_mean_exp(densities)
  replace(row, c("elpd", "error", "p", "k", "n_eff"), list(
    found$estimate, found$error, row$elpd + row$p - found$estimate, 0, length(densities)
  ))
}

# Draws of one family's log-likelihood, from the posterior of the others.
held_out_log_lik <- function(fit, family, samples, cores) {
  others <- only_families(fit$model, setdiff(seq_along(fit$model$families$pattern), family))
  fit[c("draws", "sampler", "effects", "crossed")] <-
    run_sampler(others, fit$settings, "random", cores)
  draws <- engine_draws(fit, seq_len(draw_count(fit)))
  family_log_lik(only_families(fit$model, family), draws, samples, cores)[1, ]
}

# In the layout of loo::loo(), which also keeps each estimate under a name of its own.
as_loo_result <- function(table) {
  pointwise <- cbind(
    elpd_loo = table$elpd, mcse_elpd_loo = table$error, p_loo = table$p, looic = -2 * table$elpd,
    influence_pareto_k = table$influence
  )
  rownames(pointwise) <- rownames(table)
  sums <- pointwise[, c("elpd_loo", "p_loo", "looic"), drop = FALSE]
  estimates <- cbind(Estimate = colSums(sums), SE = sqrt(nrow(sums) * apply(sums, 2, stats::var)))
  structure(class = c("psis_loo", "importance_sampling_loo", "loo"), c(
    list(
      estimates = estimates, pointwise = pointwise,
      diagnostics = list(pareto_k = table$k, n_eff = table$n_eff, r_eff = table$r_eff),
      psis_object = NULL
    ),
    stats::setNames(as.list(estimates), c(colnames(sums), paste0("se_", colnames(sums))))
  ))
}
