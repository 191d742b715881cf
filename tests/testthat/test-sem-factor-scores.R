people <- withr::with_seed(1, {
  people <- twin_simulate(300, 300)
  people$age <- runif(600, 20, 40)[people$fam]
  people[c("a", "b", "c")] <- people$y + people$age / 10 + rnorm(3600, sd = 0.8)
  people$b[seq(1, 1200, 7)] <- NA
  people[sample(1200), ]
})
scores <- function(fit, ...) predict(fit, type = "factors", se.fit = TRUE, ...)

test_that("scores and their errors are lavaan's, with means and missing values", {
  skip_if_not_installed("lavaan")
  model <- "f =~ a + b + c \n f ~ age"
  ours <- scores(fit_twins(cbind(a, b, c) ~ 1, people, type = "e", model = model))
  peer <- lavaan::sem(model, people, missing = "ml", conditional.x = FALSE)
  expect_identical(dimnames(ours$fit), list(as.character(1:1200), "f"))
  expect_within(ours$fit, lavaan::lavPredict(peer), 1e-3)
  peer <- lavaan::cfa("f =~ a + b + c", people[!is.na(people$b), ])
  ours <- scores(
    fit_twins(cbind(a, b, c) ~ 1, people[!is.na(people$b), ], type = "e", model = "f =~ a + b + c")
  )
  parts <- lavaan::lavInspect(peer, "est")
  expect_within(
    ours$se.fit, (1 / c(parts$psi) + sum(parts$lambda^2 / diag(parts$theta)))^-0.5, 1e-3
  )
})

test_that("the scores of binary items are those of the integral", {
  items <- transform(people, a = a > 3, b = b > 4, c = c > 2)
  fit <- fit_twins(cbind(a, b, c) ~ 1, items, type = "e", model = "common")
  loadings <- fit$parameters$estimate[1:3]
  grid <- seq(-6, 6, 0.01)
  chances <- pnorm((outer(loadings, grid) + c(coef(fit))) / sqrt(1 - loadings^2))
  exact <- apply(items[1:40, c("a", "b", "c")], 1, function(x) {
    weight <- proportions(dnorm(grid) * apply(abs(1 - x - chances), 2, prod, na.rm = TRUE))
    c(sum(weight * grid), sqrt(sum(weight * grid^2) - sum(weight * grid)^2))
  })
  found <- scores(fit)
  expect_within(found$fit[1:40], exact[1, ], 0.005)
  # Expectation propagation approximates a mean more closely than an SD.
  expect_within(found$se.fit[1:40] / exact[2, ], 1, 0.03)
})

test_that("relatives make scores more accurate, and more alike", {
  fit <- fit_twins(cbind(a, b, c) ~ age, people, type = "ace", model = "common")
  found <- lapply(
    c(own = FALSE, family = TRUE), function(relatives) scores(fit, relatives = relatives)
  )
  misses <- vapply(
    found, function(x) c(sd(x$fit - scale(people$y)), sqrt(mean(x$se.fit^2))), c(0, 0)
  )
  expect_within(misses[1, ], misses[2, ], 0.03)
  expect_lt(misses[1, "family"], misses[1, "own"])
  likeness <- vapply(found, function(x) cor(t(matrix(x$fit[order(people$subj)], 2)))[2], 0)
  expect_gt(likeness[["family"]], likeness[["own"]] + 0.05)
})

test_that("growth factors are scored at each person's own times", {
  # With the seed of the levels, the slopes would be a copy of them.
  withr::local_seed(2)
  people$slope <- 1 + twin_simulate(300, 300, sd = 0.5)$y[people$subj]
  people[c("t1", "t2", "t3")] <- rep(0:2, each = 1200) + runif(3600, -0.4, 0.4)
  people[c("a", "b", "c")] <- people$y + people$slope * people[c("t1", "t2", "t3")] +
    rnorm(3600, sd = 0.4)
  fit <- fit_twins(
    cbind(a, b, c) ~ 1, people, type = "ae", model = "growth", times = c("t1", "t2", "t3")
  )
  found <- scores(fit)
  z <- (found$fit[, "slope"] - people$slope) / found$se.fit[, "slope"]
  expect_within(c(mean(z), sd(z)), c(0, 1), 0.1)
  expect_refusal(predict(fit, people, type = "factors"), "people analysed")
  expect_refusal(predict(fit, se.fit = TRUE), "apply to")
  expect_refusal(scores(fit_twins(a ~ 1, people)), "no factors to score")
})
