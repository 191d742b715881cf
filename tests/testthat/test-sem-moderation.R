samples <- structure_peer_samples()
openmx <- read_fixture("sem-structures")$moderated
moderated <- function(data, formula = y1 ~ 1, moderator = ~m, ...) {
  fit_sem(formula, data, moderator = moderator, ...)
}

test_that("shared, unshared and bivariate moderation agree with OpenMx", {
  expect_within(moderated(samples$shared)$loglik, openmx[["shared"]], 0.01)
  expect_within(moderated(samples$genes)$loglik, openmx[["apart"]], 0.01)
  for (formula in c(cbind(m, y1) ~ 1, cbind(y1, m) ~ 1)) {
    expect_within(moderated(samples$genes, formula)$loglik, openmx[["bivariate"]], 0.01)
  }
})

test_that("the moderator's origin and units, and the rows' order, change nothing", {
  fit <- moderated(samples$genes)
  changed <- transform(samples$genes[1200:1, ], m = 2000 - m / 100, y1 = y1 * 1e4)
  other <- moderated(changed)
  expect_equal(anova(other)$chisq, anova(fit)$chisq, tolerance = 1e-4)
  expect_within(
    as.matrix(heritability(other, at = list(m = 2000 + c(1, -1) / 100))[4:6]),
    as.matrix(heritability(fit, at = list(m = c(-1, 1)))[4:6]), 1e-3
  )
  expect_identical(heritability(fit, cores = 1), heritability(fit, cores = 2))
})

test_that("the true shares are recovered for continuous, ordered and binary traits", {
  people <- moderated_twins(4000, paths = c(0.7, 0, 0.7), slopes = c(0.15, 0, 0))
  people$m <- round(people$m, 1)
  truth <- (0.7 + c(-0.15, 0.15))^2 / ((0.7 + c(-0.15, 0.15))^2 + 0.49)
  people$grade <- cut(people$y1, c(-Inf, -0.6, 0, 0.6, Inf), ordered_result = TRUE)
  for (formula in c(y1 ~ 1, grade ~ 1, y1 > 0 ~ 1)) {
    fit <- moderated(people, formula, type = "ae")
    expect_within(share_of(heritability(fit, at = list(m = c(-1, 1))), "h2"), truth, 0.06)
  }
})

test_that("anova() tests all moderation, each component's, and a single scale", {
  tests <- anova(moderated(moderated_twins(2000, slopes = 0.15 * sqrt(c(0.5, 0.2, 0.3)))))
  expect_identical(
    tests$model[2:6], c("No moderation", paste("No moderation of", c("A", "C", "E")), "Scale only")
  )
  expect_identical(tests$df[2:6], c(3L, 1L, 1L, 1L, 2L))
  expect_lt(tests$p.value[2], 1e-10)
  expect_gt(tests$p.value[6], 0.01)
  expect_equal(
    anova(moderated(samples$shared))$logLik[2], fit_sem(y1 ~ m + I(m^2), samples$shared)$loglik
  )
})

test_that("a shared factor is the model of groups, and splines and several moderators fit", {
  people <- transform(samples$shared, high = factor(m > 0))
  fit <- moderated(people, moderator = ~high, type = "ae")
  groups <- fit_sem(y1 ~ 1, people, group = "high", type = "ae")
  expect_equal(logLik(fit), logLik(groups))
  expect_equal(heritability(fit)$upper, heritability(groups)$upper, tolerance = 1e-3)
  skip_if_not_installed("splines")
  knots <- 0
  spline <- moderated(people, moderator = ~ splines::ns(m, knots = knots) + age)
  expect_identical(anova(spline)$df[2], 9L)
  shares <- subset(heritability(spline), component == "h2")
  expect_equal(shares$m[1:3], unname(quantile(people$m, 1:3 / 4, type = 1)))
  expect_equal(predict(spline, people[1:3, ]), fitted(spline)[1:3])
  expect_equal(update(unserialize(serialize(spline, NULL)))$loglik, spline$loglik)
})

test_that("a missing moderator costs only that person, and siblings take part", {
  people <- sem_families(siblings = 1)
  people$age[c(1, 8)] <- NA
  fit <- moderated(people, moderator = ~age)
  expect_identical(nobs(fit), nrow(people) - 2L)
  expect_identical(fit$census$left_out$reason, "missing age")
  expect_true("age of sibling relative" %in% names(coef(fit)))
  expect_output(print(fit), "Moderators: age")
})

test_that("bad moderators are refused by name", {
  people <- transform(samples$shared, one = 1)
  expect_refusal(moderated(people, moderator = ~one), "one is the same for everyone")
  expect_refusal(moderated(people, moderator = "m"), "one-sided formula")
  expect_refusal(moderated(people, moderator = ~ses), "ses")
  expect_refusal(moderated(people, moderator = ~y1), "cannot moderate itself")
  expect_refusal(moderated(people, type = "u"), "paths of components")
  expect_refusal(heritability(moderated(people), at = list(age = 1)), "values of m")
  expect_refusal(heritability(moderated(people), at = list(m = NA_real_)), "missing")
  expect_refusal(heritability(fit_sem(y1 ~ 1, people), at = list(m = 1)), "needs a fit with")
})

test_that("a date moderates as its number does, and prints as a date", {
  people <- transform(samples$shared, days = round(1000 * m))
  people$born <- as.POSIXct("1980-01-01", "UTC") + 86400 * people$days
  fit <- moderated(people, moderator = ~born)
  expect_within(logLik(fit), logLik(moderated(people, moderator = ~days)), 1e-4)
  expect_output(print(fit), "19[78][0-9]-[0-9]{2}-[0-9]{2}")
  lasting <- moderated(transform(people, days = born - min(born)), moderator = ~days)
  expect_equal(heritability(lasting)$estimate, heritability(fit)$estimate, tolerance = 1e-4)
})
