# On a processor without the wider instructions, all three settings give the portable kernels.

test_that("every set of instructions gives the same posterior", {
  families <- c("shifted_lognormal", "student", "exgaussian", "bernoulli", "cumulative", "wiener")
  for (family in families) {
    data <- small_study(family, trials = 10)
    for (formula in c(two_conditions, y ~ time + (time | fam / subj) + (1 | trial))) {
      fit <- quick_hlm(formula_for(family, formula), data, family = family)
      offsets <- withr::with_seed(1, matrix(rnorm(coordinate_count(fit$model), 0, 0.3)))
      found <- lapply(c("portable", "avx2", "avx512"), function(kernels) {
        withr::local_envvar(HERITWIN_KERNELS = kernels)
        list(probe_posterior(fit$model, offsets), log_lik(fit, ndraws = 2))
      })
      # The mode and the stand-ins come from difference quotients, which magnify rounding.
      expect_equal(found[[2]], found[[1]], tolerance = 1e-4)
      expect_equal(found[[3]], found[[1]], tolerance = 1e-4)
      expect_equal(found[[3]][[2]], found[[1]][[2]], tolerance = 1e-9)
    }
  }
})

test_that("the portable kernels have the right gradient", {
  withr::local_envvar(HERITWIN_KERNELS = "portable")
  for (family in c("shifted_lognormal", "exgaussian", "wiener")) {
    expect_right_gradient(quick_hlm(formula_for(family), small_study(family), family = family))
  }
})
