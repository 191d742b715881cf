test_that("simulated traits have the correlations and prevalences asked for", {
  people <- twin_simulate(
    5000, 5000, traits = list(count = 3, rG = 0.7), prevalence = list(y = 0.1, y2 = c(0.6, 0.2)),
    mean = 5, sd = 2, seed = 1
  )
  expect_within(c(mean(people$y), proportions(table(people$y2))), c(0.1, 0.4, 0.4, 0.2), 0.015)
  found <- genetic_cor(fit_sem(cbind(y2, y3) ~ 1, people))
  truth <- subset(attr(people, "truth"), effect == "between traits")$value
  expect_equal(truth, c(0.7, 0.5, 0.2, 0.51))
  expect_true(all(found$lower - 0.01 < truth & truth < found$upper + 0.01))
})

test_that("simulated floors and follow-up leave the true shares to be found", {
  people <- twin_simulate(3000, 3000, limits = c(0, 1.5), seed = 1)
  expect_identical(range(people$y), c(0, 1.5))
  fit <- fit_sem(y | cens(censored) ~ 1, people)
  expect_within(heritability(fit)$estimate[4:5], c(0.7, 0.45), 0.04)
  registry <- list(risk = 0.3, censored = 0.4, entry = 50)
  people <- twin_simulate(1e4, 1e4, follow_up = registry, seed = 1)
  expect_gt(max(people$entry), 45)
  fit <- fit_sem(Surv(entry, time, status) ~ 1, people, cause = "disease", times = 80)
  expect_within(heritability(fit)$estimate[4:5], c(0.7, 0.45), 0.05)
  expect_within(pnorm(coef(fit)), 0.3 * pweibull(80, 6, 80), 0.01)
})

test_that("clinical data that cannot be simulated are refused", {
  expect_refusal(twin_simulate(prevalence = 1), "between 0 and 1")
  expect_refusal(twin_simulate(prevalence = list(z = 0.1)), "must be among")
  expect_refusal(twin_simulate(limits = c(1, 0)), "a floor and a higher ceiling")
  expect_refusal(twin_simulate(prevalence = 0.1, follow_up = list()), "simulated together")
  expect_refusal(twin_simulate(limits = 0:1, trials = 2), "one value per person")
})
