series <- function(length, chains, carried) {
  replicate(chains, as.vector(stats::filter(rnorm(length), carried, "recursive")))
}

test_that("R-hat and the effective sizes are the posterior package's", {
  withr::local_seed(1)
  for (shape in list(c(500, 4), c(1001, 2), c(41, 1))) {
    plain <- function(carried) series(shape[1], shape[2], carried)
    draws <- list(
      plain(0), plain(-0.4), plain(0.9), exp(3 * plain(0.5)), round(plain(0.5)), 0 * plain(0),
      replace(plain(0), 3, NA), sweep(plain(0.5), 2, 2 * seq_len(shape[2]), `+`)
    )
    found <- summarise_mixing(draws)
    for (measure in names(found)) {
      theirs <- suppressWarnings(vapply(draws, getExportedValue("posterior", measure), 0))
      expect_equal(found[[measure]], theirs, tolerance = 1e-5)
    }
  }
})

test_that("quantiles are R's, whatever the draws are like", {
  withr::local_seed(1)
  at <- c(0, 0.025, 0.5, 0.9, 1)
  for (count in c(1, 2, 7, 1000)) {
    x <- rnorm(count)
    draws <- rbind(
      x, x^9, round(x), 0 * x, 1e-310 * x, 1e308 * sign(x), replace(x, 1, Inf), replace(x, 1, NA),
      NA * x
    )
    theirs <- unname(t(apply(draws, 1, quantile, at, na.rm = TRUE)))
    expect_equal(summarise_rows(draws, at)[, -(1:2)], theirs)
  }
  many <- matrix(rnorm(1e4), 100)
  expect_equal(summarise_rows(many, 0.5)[, 1:2], cbind(rowMeans(many), apply(many, 1, sd)))
  expect_identical(summarise_rows(many, at, 1), summarise_rows(many, at, 2))
})

# As loo::relative_eff() has it now. Its early versions did not split the chains.
efficiency_of <- function(densities, chains) {
  sizes <- apply(exp(densities), 2, function(x) posterior::ess_mean(matrix(x, ncol = chains)))
  sizes / nrow(densities)
}

test_that("leaving out is the loo package's, for light tails and for heavy ones", {
  withr::local_seed(1)
  densities <- sapply(c(0.01, 0.2, 0.5, 1, 5, 100), function(size) {
    -3 - size * c(series(500, 2, 0.5))^2
  })
  efficiency <- efficiency_of(densities, 2)
  theirs <- suppressWarnings(loo::loo(densities, r_eff = efficiency, cores = 1))
  found <- summarise_in_engine(mcmc_leave_out_cpp, t(densities), 2)
  expect_equal(found[, 6], efficiency)
  expect_equal(found[, c(1, 3)], unname(theirs$pointwise[, c("elpd_loo", "p_loo")]))
  expect_equal(found[, 4], theirs$diagnostics$pareto_k)
  expect_equal(found[, 5], theirs$diagnostics$n_eff)
  # Its versions approximate the error in two ways, which agree where that is small.
  expect_within(found[1:2, 2] / theirs$pointwise[1:2, "mcse_elpd_loo"], 1, 0.02)
})

test_that("loo() is loo's own result for log_lik(), and works with its functions", {
  fit <- twin_hlm(y ~ (1 | fam), twin_simulate(30, 30, seed = 1), "zyg", chains = 2, seed = 1)
  densities <- log_lik(fit)
  efficiency <- efficiency_of(densities, 2)
  theirs <- suppressWarnings(loo::loo(densities, r_eff = efficiency, cores = 1))
  ours <- loo(fit)
  expect_equal(ours$estimates, theirs$estimates)
  expect_equal(ours$pointwise[, -2], theirs$pointwise[, -2])
  expect_equal(loo::pareto_k_table(ours), loo::pareto_k_table(theirs))
  expect_output(print(ours), "2000 by 60 log-likelihood")
})

test_that("rows in several blocks get the predictions that they get alone", {
  data <- small_study()
  fit <- quick_hlm(two_conditions, data, structure = "ace", moderator = ~age)
  alone <- predict(fit, data, interval = "credible")
  expect_equal(alone$upper, unname(apply(posterior_epred(fit, data), 2, quantile, 0.975)))
  copies <- ceiling(1.2 * numbers_per_block / draw_count(fit) / nrow(data))
  many <- vctrs::vec_rep(data, copies)
  many$age[2] <- NA
  found <- predict(fit, many, interval = "credible")
  expect_true(all(is.na(found[2, ])))
  expect_equal(found$upper[-2], rep(alone$upper, copies)[-2])
})
