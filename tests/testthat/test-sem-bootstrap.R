people <- withr::with_seed(1, {
  people <- twin_simulate(200, 200, 0.4, 0.35, siblings = c(0, 0, 0, 1))
  people[c("a", "b", "c")] <- people$y + rnorm(3 * nrow(people), sd = 0.7)
  transform(people, age = runif(400, 20, 40)[fam], w = 1 + fam %% 3)
})
# Without `robust`, no default reacts to the copies of a family in the drawn data.
fit <- fit_twins(y ~ age, people, type = "ace", robust = FALSE)
bootstrap <- function(x, ...) twin_bootstrap(x, ..., seed = 1, cores = 1)

# The data of one replicate, with a new id for each copy of a family.
drawn_people <- function(fit, number) {
  counts <- sem_resample_cpp(bootstrap_plan(fit, NULL, 1L), number)
  rows <- split(fit$data$rows, fit$data$people$family)[rep(seq_along(counts), counts)]
  transform(people[unlist(rows), ], fam = rep(seq_along(rows), lengths(rows)), subj = NULL)
}

test_that("a replicate is the fit to families that were drawn within their kinds", {
  fits <- list(fit, update(fit, y > 0 ~ .), update(fit, cbind(a, b) ~ ., model = "b ~ k * a"))
  for (own in fits) {
    drawn <- drawn_people(own, 3)
    expect_identical(c(table(drawn$zyg)[c("DZ", "MZ")]), c(DZ = 400L, MZ = 400L))
    expected <- usual_statistic(update(own, data = drawn))
    expect_equal(bootstrap(own, replicates = 3)$draws[3, ], expected, tolerance = 1e-4)
  }
})

test_that("any function of a fit gives what it does on the drawn data", {
  statistics <- list(
    function(x) c(h2 = heritability(x)$estimate[1], coef(x), logLik(x)),
    function(x) c(heritability(x)$lower[1], vcov(x)[2, 2], anova(x)$chisq[2]),
    function(x) heritability(update(x, type = "ae"))$estimate[1],
    function(x) c(sd(residuals(x)), nobs(x))
  )
  drawn <- update(fit, data = drawn_people(fit, 2))
  for (statistic in statistics) {
    found <- bootstrap(fit, statistic, 2)$draws[2, ]
    expect_equal(found, statistic(drawn), tolerance = 1e-4, ignore_attr = TRUE)
  }
  expect_true(bootstrap_plan(fit, statistics[[1]], 1L)$is_reweighted)
})

test_that("its errors are the sandwich's, with weights too", {
  for (type in c("sampling", "frequency")) {
    weighted <- update(fit, weights = "w", weight_type = type, robust = TRUE)
    errors <- tidy(weighted)$std.error
    expect_within(tidy(bootstrap(weighted))$std.error / errors, 1, 0.15)
  }
})

test_that("the seed alone fixes the result, on threads and under a plan", {
  expected <- bootstrap(fit, replicates = 30)
  expect_identical(twin_bootstrap(fit, replicates = 30, seed = 1, cores = 2), expected)
  expect_false(identical(twin_bootstrap(fit, replicates = 30, seed = 2)$draws, expected$draws))
  withr::local_seed(1)
  before <- .Random.seed
  offset <- 10
  noisy <- function(x) coef(x) + offset + runif(1)
  own <- bootstrap(fit, noisy, 6)
  expect_identical(.Random.seed, before)
  skip_on_cran()
  old <- future::plan("multisession", workers = I(1))
  withr::defer(future::plan(old))
  expect_identical(bootstrap(fit, replicates = 30)$draws, expected$draws)
  expect_identical(bootstrap(fit, noisy, 6)$draws, own$draws)
})

test_that("factors keep their signs and their order", {
  withr::local_seed(2)
  other <- twin_simulate(200, 200, 0.1, 0.1, siblings = c(0, 0, 0, 1))$y
  people[c("c", "d")] <- other + rnorm(2 * nrow(people), sd = 0.7)
  people$b <- -people$b
  two <- fit_twins(cbind(a, b, c, d) ~ 1, people, type = "ae", model = "common", factors = 2)
  built <- rebuild_model(two)
  factors <- free_factors(built$structure, "")
  turned <- reorder_factors(built$estimates, factors, 2:1)
  turned[factors[[1]]$signed] <- -turned[factors[[1]]$signed]
  expect_identical(aligned_with(built$structure, turned, built$estimates), built$estimates)
  # Each factor's loadings sum to about 0 or tie in strength, so a fresh fit would often turn them.
  loadings <- function(x) c(x$parameters$estimate[1:8], length(residuals(x)))
  found <- bootstrap(two, loadings, 6)
  expect_within(t(found$draws[, 1:8]), loadings(two)[1:8], 0.5)
})

test_that("bounds and failures are reported", {
  none <- fit_twins(y ~ 1, twin_simulate(200, 200, 0.6, 0, seed = 1))
  expect_match(bootstrap(none, replicates = 100)$notes, "bound of zero in .* for C.*profile")
  expect_null(bootstrap(update(none, type = "ae"), replicates = 100)$notes)
  picky <- function(x) if (coef(x)[2] > coef(fit)[2] + 1e-9) stop("Too steep.") else coef(x)
  expect_warning(
    found <- bootstrap(fit, picky, 20), "failed.*Too steep", class = "heritwin_warning"
  )
  expect_identical(found$failed + tidy(found)$replicates, c(20L, 20L))
  expect_equal(
    confint(found, "age"), as.matrix(tidy(found)[2, c("lower", "upper")]), ignore_attr = TRUE
  )
  expect_draws(plot(found))
  expect_refusal(bootstrap(fit, heritability), "must return numbers")
  expect_refusal(bootstrap(fit, function(x) stop("No.")), "fails on `fit` itself")
  expect_refusal(bootstrap(fit, function(x) NA), "only `NA`")
  expect_refusal(bootstrap(fit, "h2"), "must be a function")
  expect_refusal(bootstrap(update(fit, data = people[people$fam %% 30 == 0, ])), "20 or more")
})
