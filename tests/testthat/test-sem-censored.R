people <- transform(sem_families(), side = (y1 > 1.2) - (y1 < -0.3), y = pmin(pmax(y1, -0.3), 1.2))

test_that("a censored trait has the maximum of the likelihood written out directly", {
  fit <- fit_sem(y | cens(side) ~ age, people)
  direct <- function(values) {
    total <- sum(values[1:3])
    z <- matrix(people$y - values[4] - values[5] * people$age, 2) / sqrt(total)
    side <- matrix(people$side, 2)
    r <- (values[1] * ifelse(people$zyg[people$member == 1] == "MZ", 1, 0.5) + values[2]) / total
    sum(vapply(seq_along(r), function(k) censored_pair_loglik(z[, k], side[, k], r[k]), 0)) -
      sum(side == 0) * log(total) / 2
  }
  estimates <- unname(c(unlist(fit$components), coef(fit)))
  expect_within(fit$loglik, direct(estimates), 1e-3)
  for (step in c(-0.005, 0.005)) {
    moved <- vapply(1:5, function(j) direct(replace(estimates, j, estimates[j] + step)), 0)
    expect_lt(max(moved), direct(estimates))
  }
})

test_that("the E model is the tobit regression of survival::survreg()", {
  skip_if_not_installed("survival")
  fit <- fit_sem(y | cens(side) ~ age + sex, people, type = "e", robust = FALSE)
  limits <- with(people, survival::Surv(y, y, c(2, 1, 0)[side + 2], type = "interval"))
  peer <- survival::survreg(limits ~ age + sex, people, dist = "gaussian")
  expect_equal(coef(fit), coef(peer), tolerance = 1e-5)
  expect_equal(vcov(fit), vcov(peer)[1:3, 1:3], tolerance = 1e-4)
  expect_within(AIC(fit), AIC(peer), 1e-3)
})

test_that("every spelling of brms gives one fit, which update() keeps", {
  fit <- fit_sem(y | cens(side) ~ age, people)
  people$word <- c("left", "None", "right")[people$side + 2]
  expect_equal(fit_sem(y | cens(factor(word)) ~ age, people)$loglik, fit$loglik)
  expect_equal(update(update(fit, . ~ . + I(age^2)), . ~ age)$loglik, fit$loglik)
  expect_equal(fit_sem(-y | cens(-side) ~ age, people)$loglik, fit$loglik)
  expect_equal(fit_sem(y1 | cens(y1 > 99) ~ age, people)$loglik, fit_sem(y1 ~ age, people)$loglik)
  people$side[1:2] <- NA
  expect_identical(nobs(update(fit, data = people)), nrow(people) - 2L)
})

test_that("floors in large families, beside another trait, leave the shares as they are", {
  large <- clinical_families(700, 700, siblings = 4, with_siblings = 0.3)
  large <- transform(large, floored = pmax(y1, 0), side = -(y1 < 0))
  fit <- fit_sem(cbind(floored | cens(side), y2) ~ age, large, type = "ace")
  expect_identical(fit$likelihood, "pairwise")
  whole <- fit_sem(cbind(y1, y2) ~ age, large, type = "ace")
  expect_within(unlist(fit$components), unlist(whole$components), 0.08)
})

test_that("censoring that cannot be meant is refused", {
  expect_refusal(fit_sem(pmax(y1, 0) | cens(y1 < 0) ~ 1, people), "all lie at the bottom.*left")
  expect_refusal(fit_sem(y | cens(side + 1) ~ 1, people), "holds .2.")
  expect_refusal(fit_sem(y | cens(side, y1) ~ 1, people), "one argument")
  expect_refusal(fit_sem(y > 0 | cens(side) ~ 1, people), "applies to continuous")
  expect_refusal(fit_sem(y | cens(sign(y)) ~ 1, people), "fewer than two different values")
})
