people <- twin_simulate(300, 300, exposure = list(effect = 0.4), seed = 1)
fits <- withr::with_seed(1, lapply(1:4, function(i) {
  people$x[seq(1, 1200, 5)] <- people$x[seq(1, 1200, 5)] + rnorm(240)
  people$z <- people$y + people$x + rnorm(1200)
  fit_twins(cbind(y, z) ~ x, people, model = "z ~ k * y")
}))
pool <- twin_pool(fits)

test_that("coefficients and shares are pooled as mice pools them", {
  skip_if_not_installed("mice")
  ours <- tidy(pool)
  tables <- lapply(fits, tidy)
  for (row in which(!startsWith(ours$term, "r"))) {
    column <- function(name) vapply(tables, function(table) table[[name]][row], 0)
    peer <- mice::pool.scalar(column("estimate"), column("std.error")^2)
    expect_equal(ours$estimate[row], peer$qbar)
    expect_equal(ours$std.error[row]^2, peer$t)
    if (peer$r > 1e-3) expect_equal(c(ours$df[row], ours$missing[row]), c(peer$df, peer$fmi))
  }
  expect_equal(diag(vcov(pool)), utils::tail(ours$std.error, 4)^2, ignore_attr = TRUE)
  expect_equal(
    confint(pool)[, 1], stats::setNames(utils::tail(ours$conf.low, 4), names(coef(pool)))
  )
})

test_that("a share's standard error is the delta method's", {
  fit <- fit_twins(y ~ 1, people, type = "u", robust = FALSE)
  table <- tidy(fit)
  r <- table[table$term %in% c("rMZ", "rDZ"), ]
  # One variance for both zygosities makes the errors a little smaller than a single correlation's.
  expect_within(r$std.error / ((1 - r$estimate^2) / sqrt(300)), 0.93, 0.07)
  for (formula in c(y ~ x, y > 0 ~ x)) {
    table <- tidy(fit_twins(formula, twin_simulate(3000, 3000, exposure = TRUE, seed = 1)))[1:5, ]
    expect_within((table$conf.high - table$conf.low) / table$std.error, 2 * 1.96, 0.05)
  }
})

test_that("a share at 0 in one sex keeps its uncertainty", {
  fit <- fit_twins(y ~ 1, twin_simulate(300, 300, 0.6, 0, sex = TRUE, seed = 6), group = "sex")
  expect_true(all(heritability(twin_pool(list(fit, fit)))$upper > heritability(fit)$upper - 0.05))
})

test_that("copies of one fit give that fit's results", {
  same <- twin_pool(fits[c(1, 1)])
  for (method in c(heritability, genetic_cor, twin_paths)) {
    expect_equal(method(same)$estimate, method(fits[[1]])$estimate, tolerance = 1e-6)
  }
  expect_equal(vcov(same), vcov(fits[[1]]))
  expect_equal(sum(heritability(pool)$estimate[1:3]), 1)
  expect_output(print(summary(pool)), "pooled over 4 fits.*Standardised paths.*Coefficients")
})

test_that("fits of different models are refused by what differs", {
  refusal <- function(other, pattern) expect_refusal(twin_pool(list(fits[[1]], other)), pattern)
  refusal(update(fits[[2]], type = "ae"), "Fit 2 differs from the first in its type")
  refusal(update(fits[[2]], . ~ 1), "in its formula")
  refusal(update(fits[[2]], model = "y ~ k * z"), "in its paths and variances")
  refusal(update(fits[[2]], data = fits[[2]]$data$frame[-1, ]), "number of people")
  refusal(people, "list of two or more fits")
  expect_refusal(twin_pool(fits[[1]]), "list of two or more fits")
})
