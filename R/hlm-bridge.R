# A model's marginal likelihood, by bridge sampling (Meng and Wong 1996) in the sampler's own
# coordinates, where the posterior is close to normal.

# Where the latent effects are not integrated out exactly, each point costs about as much as ten
# draws. So there are fewer points, on a rough integral that a few precise ones then correct.
most_integrated_points <- 500
rough_samples <- 8
precise_samples <- 256
precise_points <- 30

# Samples the `model`. Returns its `log_evidence` with the Monte Carlo `error`, and the `draws`.
marginal_likelihood <- function(model, settings, cores) {
  size <- nrow(model$parameters) + crossed_count(model)
  check_size(size, max_bridged_values, "parameters and crossed effects to integrate over")
  sampled <- run_sampler(model, c(settings, keeps_offsets = TRUE), "random", cores)
  # The first half of each chain shapes the proposal, and the second half is compared with it.
  is_early <- rep(seq_len(settings$draws) <= settings$draws / 2, settings$chains)
  proposal <- normal_proposal(sampled$offsets[, is_early, drop = FALSE])
  count <- min(sum(!is_early), if (!model$conjugate) most_integrated_points)
  later <- which(!is_early)[round(seq(1, sum(!is_early), length.out = count))]
  points <- cbind(sampled$offsets[, later, drop = FALSE], proposal$draw(count))
  joint <- joint_density(model, points, settings$seed, cores)
  ratios <- joint$density + folded_density(model, joint$values, sampled$references) -
    proposal$density(points)
  found <- bridge(ratios[seq_len(count)], ratios[-seq_len(count)])
  pooling <- pooled_shares_constant(model)
  list(
    log_evidence = found$estimate + pooling$estimate, draws = sampled$draws,
    error = sqrt(found$error^2 + joint$error^2 + pooling$error^2)
  )
}

# Correlations are shrunk by as much as so many draws leave them in doubt.
normal_proposal <- function(points) {
  centre <- rowMeans(points)
  covariance <- stats::cov(t(points))
  correlations <- stats::cov2cor(covariance)[upper.tri(covariance)]
  kept <- max(1 - 2 / ncol(points) / mean(correlations^2), 0, na.rm = TRUE)
  root <- chol(kept * covariance + diag((1 - kept) * diag(covariance), length(centre)))
  list(
    draw = function(count) {
      centre + crossprod(root, matrix(stats::rnorm(count * length(centre)), ncol = count))
    },
    density = function(x) {
      scores <- backsolve(root, x - centre, transpose = TRUE)
      colSums(stats::dnorm(scores, log = TRUE)) - sum(log(diag(root)))
    }
  )
}

# The log `density` of the data and the coordinates at each of the `points`, of which the first half
# are draws from the posterior, with the `error` that is common to them, and their `values`. The
# engine leaves out constants, which one point supplies.
joint_density <- function(model, points, seed, cores) {
  own <- seq_len(ncol(points))
  step <- 1e-4 * diag(nrow(points))
  probe <- probe_posterior(model, cbind(points, points[, 1] + step, points[, 1] - step))
  sides <- array(probe$values[, -own], c(dim(step), 2))
  constant <- log_prior_density(model, probe$values[, 1, drop = FALSE]) + log_user_volume(model) +
    c(determinant((sides[, , 1] - sides[, , 2]) / 2e-4)$modulus) - probe$log_prior[1]
  integrate <- function(at, samples, ids) {
    draws <- list(values = probe$values[, at, drop = FALSE], ids = ids, seed = seed)
    colSums(family_log_lik(model, draws, samples, cores))
  }
  if (model$conjugate) {
    likelihood <- probe$log_likelihood[own]
    gaps <- integrate(1, 2, 1L) / model$tempering - likelihood[1]
  } else {
    # With the same random numbers at every point, the rough integral's error changes smoothly.
    likelihood <- integrate(own, rough_samples, rep(1L, length(own)))
    checked <- round(seq(1, length(own) / 2, length.out = precise_points))
    gaps <- integrate(checked, precise_samples, 1L + seq_along(checked)) - likelihood[checked]
  }
  gap <- log_mean_exp(gaps)
  density <- probe$log_prior[own] + constant + likelihood + gap$estimate
  list(
    density = replace(density, is.na(density), -Inf), error = gap$error,
    values = probe$values[, own, drop = FALSE]
  )
}

# The log Jacobian of to_user_values().
log_user_volume <- function(model) {
  maps <- lapply(seq_along(model$responses), function(r) linear_map(model, r)$map)
  sum(log(abs(model$parameters$multiplier)), vapply(maps, function(x) determinant(x)$modulus, 0))
}

# Of independent values, with its standard error.
log_mean_exp <- function(x) {
  terms <- exp(x - max(x))
  error <- if (length(x) > 1) stats::sd(terms) / mean(terms) / sqrt(length(x)) else 0
  list(estimate = max(x) + log(mean(terms)), error = error)
}

# From the log ratios of the joint density to the proposal's, at as many draws from the `posterior`
# as were `proposed`. The optimal bridge makes two logistic means equal.
bridge <- function(posterior, proposed) {
  sides <- function(estimate) {
    list(stats::plogis(estimate - posterior), stats::plogis(proposed - estimate))
  }
  gap <- function(estimate) diff(vapply(sides(estimate), mean, 0))
  estimate <- stats::uniroot(gap, stats::median(posterior) + c(-1, 1), extendInt = "downX")$root
  terms <- sides(estimate)
  counts <- c(min(suppressWarnings(posterior::ess_basic(terms[[1]])), length(posterior),
    na.rm = TRUE
  ), length(proposed))
  variances <- vapply(terms, function(x) stats::var(x) / mean(x)^2, 0)
  list(estimate = estimate, error = sqrt(sum(variances / counts)))
}
