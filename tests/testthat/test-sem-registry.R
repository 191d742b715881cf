test_that("a closing date leaves the fit of those born early enough, unweighted", {
  people <- registry_twins(1500)
  fit <- fit_registry(people)
  edge <- ave(replace(people$birth, people$time < 70, -Inf), people$zyg, FUN = max)
  early <- transform(people[people$birth < edge, ], ill = status == 1 & time <= 70)
  direct <- fit_sem(ill ~ birth, early, type = "ae")
  expect_within(coef(fit), coef(direct), 1e-4)
  expect_within(unlist(fit$components), unlist(direct$components), 1e-4)
  expect_match(choice_sentences(fit$census), "Censoring depends on birth", all = FALSE)
  late <- sum(people$birth >= edge & people$zyg == "MZ") / 2
  expect_match(model_title(fit), paste(late, "MZ pairs, at 70"), all = FALSE)
})

test_that("a covariate is found however the formula has it, and only if censoring follows it", {
  people <- transform(registry_twins(1000), year = round(1940 + 10 * birth))
  people$date <- as.Date("1940-01-01") + 3652 * people$birth
  predictors <- function(formula, data = people, ...) {
    fit_registry(data, formula, ...)$data$estimator$follow_up$predictors
  }
  expect_identical(predictors(Surv(time, status) ~ poly(year, 2) + age + sex), "year")
  expect_identical(predictors(Surv(time, status) ~ as.numeric(date)), "date")
  expect_null(predictors(Surv(time, status) ~ year, robust = FALSE))
  # Everyone is followed to one age, and the covariate predicts only who falls ill before it.
  fixed <- registry_twins(1000, closing = 200)
  fixed <- transform(fixed, status = status * (time <= 80), time = pmin(ceiling(time), 80))
  expect_null(predictors(Surv(time, status) ~ birth, fixed))
})

test_that("row order, the covariate's units and counts change nothing", {
  people <- transform(registry_twins(900, 85, loss = 0.005, tilt = 0.5), n = 1 + fam %% 2)
  fit <- fit_registry(people, times = c(60, 70), weights = "n", weight_type = "frequency")
  expanded <- rbind(people, transform(people[people$n == 2, ], fam = fam + 1000))
  expanded <- transform(expanded[rev(seq_len(nrow(expanded))), ], birth = 1950 - 10 * birth)
  other <- fit_registry(expanded, times = c(60, 70))
  expect_within(unlist(other$components), unlist(fit$components), 1e-4)
})

test_that("cohorts that enter after many events are not used, or the fit is refused", {
  people <- registry_twins(6000, closing = 85)
  opened <- function(age) {
    people$entry <- pmax(age - 15 * people$birth, 0)
    fit_registry(people[people$time > people$entry, ], Surv(entry, time, status) ~ birth)
  }
  fit <- opened(40)
  expect_match(model_title(fit), "starts too late or ends too soon", all = FALSE)
  expect_within(coef(fit)[["birth"]], 0.4, 3 * sqrt(vcov(fit)["birth", "birth"]))
  expect_refusal(opened(75), "Follow-up depends on birth")
})

test_that("the slope of the year of birth is covered, under a closing date and under loss", {
  studies <- if (is_slow_run()) 100 else 12
  for (found in list(
    registry_studies(studies, 1500, closing = 78),
    registry_studies(studies, 4000, closing = 200, loss = 0.012, tilt = 1.2)
  )) {
    expect_rate_at_most(found[, "slope_miss"], 0.06)
    expect_rate_at_most(found[, "miss"], 0.06)
    expect_rate_above(found[, "plain.slope_miss"], 0.06)
  }
})

test_that("where censoring ignores the covariate, the default loses no power", {
  skip_unless_slow()
  power <- colMeans(registry_findings(200, 150))
  expect_gt(power[["default"]], power[["old"]] - 0.03)
})
