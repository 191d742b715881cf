study <- small_study(families = 40)
fit <- twin_hlm(two_conditions, study, zyg = "zyg", seed = 1)

test_that("the table, the draws and the coefficients agree", {
  draws <- posterior::as_draws_df(fit)
  h2 <- share(heritability(fit, level = 0.8), "h2", "inc - con")
  expect_equal(
    c(h2$lower, h2$estimate, h2$upper), unname(quantile(draws$`h2[inc - con]`, c(0.1, 0.5, 0.9)))
  )
  expect_equal(draws$`h2[con]`, 2 * (draws$`rMZ[con]` - draws$`rDZ[con]`))
  expect_equal(draws$`h2[con]` + draws$`c2[con]` + draws$`e2[con]`, rep(1, 4000))
  expect_equal(coef(fit)[["age"]], median(draws$b_age))
  expect_equal(vcov(fit)["age", "age"], var(draws$b_age))
  expect_equal(unname(confint(fit, "age")[1, ]), unname(quantile(draws$b_age, c(0.025, 0.975))))
  expect_equal(subset(tidy(fit), startsWith(term, "b_"))$estimate, unname(coef(fit)))
  expect_equal(dim(posterior::as_draws_array(fit))[1:2], c(1000, 4))
  expect_equal(posterior::ndraws(posterior::as_draws_matrix(fit)), 4000)
  expect_equal(posterior::ndraws(posterior::as_draws_rvars(fit)), 4000)
  expect_equal(nobs(fit), nrow(study))
})

test_that("the mode and the highest-density interval are right for known distributions", {
  skewed <- summarise_intervals(
    list(qgamma(ppoints(1e4), 5), qexp(ppoints(1e4))), 0.9, "mode", "hdi"
  )
  expect_within(skewed$estimate, c(4, 0), 0.1)
  expect_within(dgamma(skewed$lower[1], 5), dgamma(skewed$upper[1], 5), 0.002)
  expect_within(c(skewed$lower[2], skewed$upper[2]), qexp(c(0, 0.9)), 0.01)
})

test_that("latent effects, coefficients and logLik() agree with lme4's", {
  skip_if_not_installed("lme4")
  data <- twin_simulate(150, 150, trials = 4, Rv = 1.5, seed = 1)
  data <- transform(
    data, MZ = +(zyg == "MZ"), DZ = +(zyg == "DZ"), y = 100 * y, x = sin(seq_along(y))
  )
  ours <- twin_hlm(list(y ~ x + (1 | fam / subj), sigma ~ 1), data, zyg = "zyg", seed = 1)
  theirs <- lme4::lmer(
    y ~ x + (0 + MZ | fam) + (0 + DZ | fam) + (0 + MZ | subj) + (0 + DZ | subj), data, REML = FALSE
  )
  effects <- ranef(ours)
  expected <- lme4::ranef(theirs, condVar = FALSE)
  expect_within(effects$fam$estimate, rowSums(expected$fam), 6)
  expect_within(effects$`fam:subj`$estimate, rowSums(expected$subj), 6)
  expect_within(coef(ours), lme4::fixef(theirs), 0.5)
  expect_within(fitted(ours), fitted(theirs), 6)
  expect_within(AIC(ours), AIC(theirs), 0.3)
})

test_that("the parts of the latent effects add up to the predictions", {
  effects <- ranef(fit, summary = FALSE, ndraws = 50)
  row <- study[1, ]
  mean_of <- function(table) {
    mean(table$draws[which(table$fam == row$fam & table$effect == row$cond)[1], ])
  }
  expect_equal(
    mean_of(effects$fam) + mean_of(effects$`fam:subj`),
    unname(predict(fit, row, ndraws = 50) - predict(fit, row, re_formula = NA, ndraws = 50))
  )
  expect_identical(ranef(fit, ndraws = 50, cores = 1), ranef(fit, ndraws = 50, cores = 2))
})

test_that("predictions follow the data's rows, and new data may have gaps", {
  expect_equal(residuals(fit), study$y - fitted(fit), ignore_attr = TRUE)
  expect_gt(cor(fitted(fit), study$y), 0.6)
  new <- data.frame(cond = c("inc", "con", "con"), age = c(10, NA, 10))
  expect_equal(
    unname(predict(fit, new)),
    c(1, NA, 0) * mean(class_draws(fit, "b")[, 2]) + mean(class_draws(fit, "b") %*% c(1, 0, 10))
  )
  expect_refusal(predict(fit, data.frame(cond = "new", age = 1)), "did not see")
  expect_equal(dim(simulate(fit, 3, seed = 1)), c(nrow(study), 3))
})

test_that("update() changes the formula and the arguments", {
  short <- suppressWarnings(
    update(fit, . ~ . - age, iter = 40, chains = 2), classes = "heritwin_warning"
  )
  expect_identical(short$draws, quick_hlm(y ~ cond + (0 + cond | fam / subj), study)$draws)
  expect_refusal(anova(fit, short), "loo")
})

test_that("the plot has a panel per component and effect, shaded over its interval", {
  built <- ggplot2::ggplot_build(plot(fit))
  expect_equal(nrow(built$layout$layout), 9)
  shading <- built$data[[1]]
  h2 <- share(heritability(fit), "h2")
  expect_equal(range(shading$x[shading$PANEL == 1]), c(h2$lower, h2$upper))
  expect_refusal(plot(fit, components = "a2"), "must be among")
})

test_that("init and thin are honoured", {
  one_step <- function(...) {
    suppressWarnings(classes = "heritwin_warning", twin_hlm(two_conditions, study,
      zyg = "zyg", chains = 1, warmup = 0, seed = 1, ...
    ))
  }
  far <- one_step(
    iter = 1, init = list(list(b_age = 30, sigma = 50)), control = list(max_treedepth = 1)
  )
  expect_gt(far$draws[1, 1, "sigma_MZ"], 10)
  expect_equal(one_step(iter = 20, thin = 2)$draws[, 1, ], one_step(iter = 20)$draws[1:10 * 2, 1, ])
})

test_that("new data are read as the fitted data were", {
  people <- transform(vctrs::vec_slice(study, !duplicated(study$subj)), sex = "F")
  smooth <- quick_hlm(y ~ s(scale(age), by = sex, k = 4) + (1 | fam), people)
  expect_equal(predict(smooth, people[1:3, ]), predict(smooth)[1:3])
  expect_equal(unname(predict(smooth, data.frame(age = NA))), NA_real_)
  expect_refusal(predict(smooth, data.frame(age = "8")), "age must hold numbers")
  square <- function(x) x^2
  expect_refusal(predict(quick_hlm(y ~ square(age) + (1 | fam), people), people), "only where")
  varying <- quick_hlm(list(two_conditions, sigma ~ cond), study)
  expect_equal(posterior_predict(varying, study, seed = 1), posterior_predict(varying, seed = 1))
  expect_refusal(posterior_predict(varying, transform(study, fam = 0)), "re_formula = NA")
})

test_that("update() finds a new covariate in the data frame that was fitted", {
  first <- suppressWarnings(twin_hlm(two_conditions, study, "zyg", iter = 10, seed = 1))
  expect_named(coef(suppressWarnings(update(first, ~ . + time))), c(names(coef(first)), "time"))
})
