expect_covers_truth <- function(fit, data) {
  table <- merge(heritability(fit, level = 0.999), attr(data, "truth"))
  expect_gte(nrow(table), 4)
  expect_true(all(table$lower <= table$value & table$value <= table$upper))
}

test_that("each structure recovers its shares from families with siblings", {
  truths <- list(ace = c(0.4, 0.3, 0), ade = c(0.4, 0, 0.3), ae = c(0.6, 0, 0))
  rows <- list(ace = "c2", ade = c("d2", "H2"), ae = NULL)
  for (structure in names(truths)) {
    truth <- truths[[structure]]
    data <- twin_simulate(
      1500, 1500, truth[1], truth[2], truth[3], trials = 4, Rv = 1, siblings = 0:2, seed = 1
    )
    formula <- list(y ~ (1 | fam / subj), sigma ~ 1)
    fit <- twin_hlm(formula, data, "zyg", structure = structure, seed = 1)
    expect_setequal(
      heritability(fit)$component, c("h2", "e2", "rMZ", "rDZ", "Rv", rows[[structure]])
    )
    if (structure == "ae") attr(data, "truth") <- subset(attr(data, "truth"), component != "c2")
    expect_covers_truth(fit, data)
  }
})

test_that("half siblings share a quarter of A", {
  data <- with_half_siblings(twin_simulate(20, 20, siblings = 2, seed = 1))
  fit <- quick_hlm(y ~ (1 | fam), data, structure = "ace", mother = "mother", father = "father")
  p <- fit$draws[1, 1, ]
  a <- matrix(c(4, 4, 2, 1, 4, 4, 2, 1, 2, 2, 4, 1, 1, 1, 1, 4), 4) / 4
  covariance <- a * p[["sd_A__Intercept"]]^2 + p[["sd_C__Intercept"]]^2 + diag(4) * p[["sigma"]]^2
  residual <- data$y[1:4] - p[["b_Intercept"]]
  expected <- -(log(det(2 * pi * covariance)) + sum(residual * solve(covariance, residual))) / 2
  expect_equal(unname(log_lik(fit)[1, "1"]), expected)
  effects <- ranef(fit)
  expect_named(effects, c("A", "C"))
  expect_equal(effects$A$estimate[1], effects$A$estimate[2], tolerance = 1e-6)
})

test_that("known standard errors undo the dilution of averaging", {
  trials <- twin_simulate(1000, 1000, trials = 4, Rv = 2, seed = 1)
  means <- transform(aggregate(y ~ fam + subj + zyg, trials, mean), s = 1)
  attr(means, "truth") <- attr(trials, "truth")
  expect_covers_truth(
    twin_hlm(y | se(s) ~ (1 | fam), means, "zyg", structure = "ace", seed = 1), means
  )
  expect_lt(share(heritability(twin_hlm(y ~ (1 | fam), means, "zyg", seed = 1)), "rMZ")$upper, 0.5)
})

test_that("one value per person works for the families with other residuals or none", {
  people <- twin_simulate(300, 300, h2 = 0, c2 = 1, seed = 1)
  noise <- withr::with_seed(2, rnorm(1200, 0, 0.6) + rexp(1200, 1 / 0.8))
  fit <- twin_hlm(y ~ (1 | fam), transform(people, y = y + noise), "zyg", "exgaussian", seed = 1)
  expect_within(share(heritability(fit), "rDZ")$estimate, 0.5, 0.12)
  counts <- twin_simulate(300, 300, trials = 1, mean = 2, sd = 0.5, family = "poisson", seed = 1)
  expect_covers_truth(
    twin_hlm(y ~ (1 | fam), counts, "zyg", "poisson", chains = 2, seed = 1), counts
  )
})

test_that("people with all-correct or all-zero trials fit", {
  accuracy <- twin_simulate(60, 60, trials = 10, mean = 3, sd = 1.5, family = "bernoulli", seed = 1)
  expect_gt(mean(tapply(accuracy$y, accuracy$subj, min)), 0.4)
  expect_covers_truth(
    twin_hlm(y ~ (1 | fam / subj), accuracy, "zyg", "bernoulli", seed = 1), accuracy
  )
  errors <- twin_simulate(60, 60, trials = 10, mean = -2.5, family = "poisson", seed = 1)
  expect_covers_truth(twin_hlm(y ~ (1 | fam / subj), errors, "zyg", poisson, seed = 1), errors)
})

test_that("sigma can vary, and each effect's Rv follows its own trials", {
  data <- twin_simulate(
    200, 200, trials = 10, conditions = c("con", "inc"), sd = c(1, 1), Rv = 0, seed = 1
  )
  sigma <- ifelse(data$cond == "con", 1, 2) * ifelse(data$zyg == "MZ", 1, 1.5)
  data$y <- data$y + withr::with_seed(2, rnorm(nrow(data), 0, sigma))
  formula <- y ~ cond + (0 + cond | fam / subj)
  separate <- twin_hlm(list(formula, sigma ~ cond * zyg), data, "zyg", chains = 2, seed = 1)
  found <- colMeans(class_draws(separate, "sigma"))
  expect_within(
    found[paste0("sigma_", c("con_MZ", "con_DZ", "inc_MZ", "inc_DZ"))] / c(1, 1.5, 2, 3), 1, 0.04
  )
  additive <- twin_hlm(list(formula, sigma ~ cond + zyg), data, "zyg", chains = 2, seed = 1)
  expect_within(colMeans(class_draws(additive, "b_sigma")), log(c(2, 1 / 1.5)), 0.04)
  ratios <- subset(heritability(additive), component == "Rv")$estimate
  expect_within(ratios / (1.25 * sqrt(c(1 / 1.25, 4 / 1.25, 2.5))), 1, 0.1)
})

test_that("genetic_cor() recovers the correlations between conditions", {
  data <- twin_simulate(1000, 1000,
    h2 = c(0.8, 0.2), c2 = 0, sd = c(1, 2), trials = 6, Rv = 1, conditions = c("con", "inc"),
    seed = 1
  )
  formula <- y ~ cond + (0 + cond | fam / subj)
  table <- genetic_cor(twin_hlm(formula, data, "zyg", structure = "ae", seed = 1), level = 0.999)
  expect_equal(table$component, c("rG", "rE", "rP"))
  expect_equal(c(table$trait1[1], table$trait2[1]), c("con", "inc"))
  expect_true(all(table$lower < c(0.6, -0.6, 0) & c(0.6, -0.6, 0) < table$upper))
  expect_refusal(genetic_cor(quick_hlm(formula, data)), 'structure = "ace"')
})
