# Parameters that are held at one value.

diffusion <- y | dec(dec) ~ (1 | fam / subj)

# Accuracy from a walk that starts midway, with a mean drift of 1.8 that varies from trial to trial.
# That makes errors slow, which a free starting point imitates.
accuracy_study <- function(families, trials) {
  data <- twin_grid(families, trial = seq_len(trials))
  drift <- 1.8 + 0.4 * twin_normal(data) + rnorm(nrow(data), 0, 1.2)
  signed <- draw_wiener(drift, list(bs = 1.6, bias = 0.5, ndt = 0.3))
  cbind(data, y = abs(signed), dec = signed > 0)
}

# The share of the studies' intervals of the starting point that exclude the true 0.5.
misplaced_starts <- function(studies, families, trials) {
  withr::with_seed(1, replicate(studies, {
    fit <- suppressWarnings(classes = "heritwin_warning", twin_hlm(
      list(diffusion, bias ~ 1), accuracy_study(families, trials), "zyg", chains = 1, iter = 200
    ))
    misses(summarise_intervals(list(class_draws(fit, "bias")), 0.95), 0.5)
  }))
}

test_that("the starting point is midway unless it is freed, when slow errors move it", {
  fit <- quick_hlm(diffusion, withr::with_seed(1, accuracy_study(10, 10)))
  bias <- fit$model$responses[[1]]$predictors$bias
  expect_equal(plogis(linked_levels(fit, 1, "bias", bias)[1]), 0.5)
  expect_output(print(summary(fit)), "held\\s+midway.*bias\\s+~\\s+1")
  freed <- quick_hlm(diffusion, fit$data, prior = c(bias = "beta(2, 2)"))
  expect_gt(sd(class_draws(freed, "bias")), 0)
  expect_rate_above(misplaced_starts(4, 20, 60), 0.06)
})

test_that("a free starting point misses in studies of accuracy", {
  skip_unless_slow()
  missed <- misplaced_starts(50, 30, 40)
  cat("A free starting point misses 0.5 in", mean(missed), "\n")
  expect_rate_above(missed, 0.06)
})

test_that("a held parameter gives the likelihood and the replicates of a free one at that value", {
  cases <- list(
    wiener = c(bias = 0.4), wiener = c(bs = 1.2), wiener = c(ndt = 0.1), student = c(nu = 4),
    exgaussian = c(beta = 0.2), inverse.gaussian = c(shape = 3), negbinomial = c(shape = 2)
  )
  for (i in seq_along(cases)) {
    family <- names(cases)[i]
    dpar <- names(cases[[i]])
    data <- small_study(family, families = 6)
    main <- formula_for(family, y ~ (1 | fam / subj))
    held <- quick_hlm(c(list(main), as.list(cases[[i]])), data, family = family)
    expect_right_gradient(held)
    free <- quick_hlm(list(main, stats::reformulate("1", dpar)), data, family = family)
    free$draws[, , dimnames(held$draws)[[3]]] <- held$draws
    free$draws[, , dpar] <- cases[[i]]
    free$effects <- held$effects
    expect_equal(log_lik(held, 2), log_lik(free, 2), label = dpar)
    expect_equal(simulate(held, seed = 1), simulate(free, seed = 1), label = dpar)
    expect_equal(heritability(held), heritability(free), label = dpar)
  }
})

test_that("bf() holds a parameter too, update() keeps it, and impossible values are refused", {
  data <- small_study("wiener", families = 6)
  fit <- quick_hlm(bf_stand_in(diffusion, bias = 0.4), data)
  expect_identical(fit$draws, quick_hlm(list(diffusion, bias = 0.4), data)$draws)
  expect_identical(suppressWarnings(update(fit))$draws, fit$draws)
  expect_refusal(quick_hlm(list(diffusion, bias = 1), data), "between 0 and 1")
  expect_refusal(quick_hlm(list(diffusion, ndt = 9), data), "cannot be held at 9")
  expect_refusal(quick_hlm(list(y ~ (1 | fam / subj), sigma = 1), data), "se\\(s\\)")
  skip_if_not_installed("brms")
  expect_equal(formula_list(brms::bf(diffusion, bias = 0.4))[[2]][[3]], quote(constant(0.4)))
})
