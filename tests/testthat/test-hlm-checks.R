# Each trial's density, from R's and brms's own functions.
trial_density <- function(family, y, eta, p) {
  switch(family,
    gaussian = dnorm(y, eta, p$sigma),
    lognormal = dlnorm(y, eta, p$sigma),
    shifted_lognormal = dlnorm(y - p$ndt, eta, p$sigma),
    student = dt((y - eta) / p$sigma, p$nu) / p$sigma,
    exgaussian = brms::dexgaussian(y, eta, p$sigma, p$beta),
    bernoulli = dbinom(y, 1, plogis(eta)),
    binomial = dbinom(y, 10, plogis(eta)),
    poisson = dpois(y, exp(eta)),
    Gamma = dgamma(y, p$shape, p$shape / exp(eta)),
    inverse.gaussian = brms::dinv_gaussian(y, exp(eta), p$shape),
    negbinomial = dnbinom(y, p$shape, mu = exp(eta)),
    cumulative = {
      thresholds <- c(-Inf, unlist(p[startsWith(names(p), "b_Intercept[")]), Inf)
      plogis(thresholds[y + 1] - eta) - plogis(thresholds[y] - eta)
    },
    wiener = diffusion_density(abs(y) - p$ndt, sign(y[1]), eta, p$bs, p$bias %||% 0.5)
  )
}

# Feller's series, with far more terms than it needs.
diffusion_density <- function(time, side, drift, bs, bias) {
  start <- if (side > 0) 1 - bias else bias
  k <- 1:500
  series <- sum(k * exp(-k^2 * pi^2 * time[1] / (2 * bs^2)) * sin(k * pi * start))
  pi / bs^2 * exp(side * drift * bs * start - drift^2 * time / 2) * series
}

# One family's log-likelihood, with its family and person effects summed over a grid.
grid_log_lik <- function(rows, family, p, window) {
  sd <- unlist(p[paste0("sd_", c("family_", "person_"), rows$zyg[1], "__Intercept")])
  mean <- p[["b_Intercept"]] %||% 0
  if (family == "wiener") rows$y <- rows$y * (2 * rows$dec - 1)
  eta <- mean + seq(-6, 6, length.out = 401) * sqrt(sum(sd^2))
  mass <- if (is.null(window)) 1 else vapply(eta, FUN.VALUE = 0, function(at) {
    integrate(trial_density, window[1], window[2], family = family, eta = at, p = p)$value
  })
  kernel <- outer(eta, eta, dnorm, sd[2]) * diff(eta[1:2])
  people <- sapply(split(rows$y, rows$subj), function(y) {
    kernel %*% Reduce(
      `*`,
      lapply(y, function(one) trial_density(family, rep(one, 401), eta, p) / pmax(mass, 1e-300))
    )
  })
  log(sum(apply(people, 1, prod) * dnorm(eta, mean, sd[1])) * diff(eta[1:2]))
}

expect_grid_log_lik <- function(family, truncated) {
  skip_if(!nzchar(system.file(package = "brms")))
  data <- small_study(family, trials = 3)
  formula <- formula_for(family, y ~ (1 | fam / subj))
  if (has_window(family)) data$y <- 10 * data$y
  window <- if (truncated) unname(quantile(data$y, c(0.03, 0.95)))
  if (truncated) {
    data <- data[data$y > window[1] & data$y < window[2], ]
    formula[[2]] <- quote(y | trunc(lb = window[1], ub = window[2]))
  }
  unit <- if (has_window(family) && hlm_families[[family]]$scale == "identity") 10 else 1
  fit <- quick_hlm(
    list(formula, sigma ~ 1), data,
    family = family, prior = c(sd = sprintf("gamma(30, 100 / %s)", unit))
  )
  expected <- vapply(
    split(data, data$fam)[c(1, 3, 20)], grid_log_lik, 0, family, as.list(fit$draws[1, 1, ]), window
  )
  expect_within(log_lik(fit, ndraws = 1, samples = 1e5)[, names(expected)], expected, 0.01)
}

for (family in names(hlm_families)) {
  test_that(paste("log_lik() is the integral on the response's scale:", family), {
    expect_grid_log_lik(family, truncated = FALSE)
    if (has_window(family)) expect_grid_log_lik(family, truncated = TRUE)
  })

  test_that(paste("replicated data resemble the data:", family), {
    data <- small_study(family, families = 30, trials = 8)
    fit <- quick_hlm(formula_for(family), data, family = family)
    replicates <- posterior_predict(fit, seed = 1, negative_rt = TRUE)
    if (family == "wiener") data$y <- data$y * (2 * data$dec - 1)
    expect_within((mean(replicates) - mean(data$y)) / sd(data$y), 0, 0.05)
    expect_within(sd(replicates) / sd(data$y), 1, 0.08)
    expect_gt(cor(colMeans(replicates), data$y), 0.15)
  })
}

test_that("a window restores what it cuts off, and replicates stay inside it", {
  data <- twin_simulate(100, 100,
    trials = 30, mean = 6.5, sd = 0.2, family = "shifted_lognormal", parameters = list(ndt = 300),
    seed = 1
  )
  data <- data[data$y < 1400, ]
  fit <- twin_hlm(
    list(y | trunc(ub = 1400) ~ (1 | fam / subj), sigma ~ 1), data, "zyg", "shifted_lognormal",
    seed = 1
  )
  parameters <- tidy(fit, conf.level = 0.999)
  parameters <- parameters[match(c("b_Intercept", "sigma", "ndt"), parameters$term), ]
  expect_true(all(parameters$conf.low < c(6.5, 0.4, 300) & c(6.5, 0.4, 300) < parameters$conf.high))
  expect_lt(max(posterior_predict(fit, ndraws = 20)), 1400)
})

test_that("loo() leaves out families, and prefers the family that made the data", {
  data <- small_study("lognormal", families = 40, trials = 8)
  fits <- sapply(c("gaussian", "lognormal"), simplify = FALSE, function(family) {
    formula <- list(y ~ cond + (1 | fam / subj), sigma ~ 1)
    twin_hlm(formula, data, "zyg", family, chains = 2, seed = 1)
  })
  results <- suppressWarnings(lapply(fits, loo))
  expect_equal(nrow(results$lognormal$pointwise), 80)
  elpd <- vapply(results, function(result) result$estimates["elpd_loo", "Estimate"], 0)
  expect_equal(loo::loo_compare(results)[2, "elpd_diff"], elpd[["gaussian"]] - elpd[["lognormal"]])
  expect_within(results$lognormal$estimates["p_loo", "Estimate"], 7, 3)
  blocked <- importance_loo(fits$lognormal, NULL, 32, 1, size = 5e4)
  expect_within(blocked$elpd, results$lognormal$pointwise[, "elpd_loo"], 1e-8)
  expect_identical(log_lik(fits[[1]], cores = 1), log_lik(fits[[1]], cores = 2))
})

test_that("pp_check() draws the data beside replicates", {
  fit <- quick_hlm(two_conditions, small_study())
  expect_equal(max(ggplot2::ggplot_build(pp_check(fit, ndraws = 7))$data[[1]]$group), 7)
  grouped <- pp_check(fit, "stat_grouped", group = "cond", stat = "sd", binwidth = 0.01)
  expect_equal(nrow(ggplot2::ggplot_build(grouped)$layout$layout), 2)
  expect_refusal(pp_check(fit, group = "cond"), "_grouped")
  expect_refusal(pp_check(fit, nsamples = 5), "nsamples")
})

test_that("some families alone get the effects and the replicates that they have among all", {
  fit <- quick_hlm(two_conditions, small_study())
  some <- fitted_rows(fit$model, 1, NULL, most = 100)
  expect_match(some$note, "^[0-9]+ of 30 families")
  expect_equal(some$values$y, fit$data$y[some$names])
  means <- parameter_source(fit, 1, some, "mu", 1)(engine_draws(fit, 1:40))$mu
  expect_equal(rowMeans(means)[some$cell], unname(predict(fit)[some$names]))
})
