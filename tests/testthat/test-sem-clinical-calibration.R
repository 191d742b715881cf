# The means of `study(seed)` over simulated studies: `full` of them in a slow run, else `quick`.
study_rates <- function(full, study, quick = 40) {
  count <- if (is_slow_run()) full else quick
  rates <- rowMeans(vapply(seq_len(count), study, study(0)))
  show_rates(rates)
  structure(rates, count = count)
}

# Whether each rate that matches lies in the `range`. A quick run can show only that errors are no
# more frequent than chance allows at 5%.
rates_hold <- function(rates, pattern, range) {
  found <- rates[grep(pattern, names(rates))]
  stopifnot(length(found) > 0)
  if (is_slow_run()) {
    return(found >= range[1] & found <= range[2])
  }
  count <- attr(rates, "count")
  errors <- if (range[1] > 0.5) 1 - found else found
  round(count * errors) <= chance_limit(seq_len(count), 0.05)
}

expect_rates <- function(...) testthat::expect_equal(names(which(!rates_hold(...))), character())

# For an analysis without the remedy, which must fail the same test.
expect_rates_fail <- function(...) testthat::expect_false(any(rates_hold(...)))

# One row that `quantities` gives for a fit, with its interval. The others would take time.
first_quantity <- function(fit, quantities = share_quantities, row = 1) {
  built <- rebuild_model(fit)
  profile_quantities(built, quantities(built)[row, ], 0.95, 1)
}

rejects <- function(large, ...) {
  small <- fit_sem_model(large$data, with_type(large$model, ...))
  comparison_table(list(a = large, b = small), c(NA, 1))$p.value[2] < 0.05
}

test_that("intervals cover for a diagnosis with a skewed score, and for a floor", {
  rates <- study_rates(500, function(seed) {
    people <- clinical_families(1000, 1000, seed = seed)
    # Skewed noise, of variance 0.5, adds to the score's E.
    people$score <- people$y2 + withr::with_seed(-seed, rgamma(4000, 2, 2))
    people$ill <- people$y1 - 0.3 * people$age > 1
    mixed <- fit_sem(cbind(ill, score = score - 0.3 * age) ~ 1, people)
    floored <- fit_sem(pmax(y1, 0) | cens(-(y1 < 0)) ~ age, people)
    # A floor lowers both twin correlations, and so shows in e2 more than in h2.
    as_given <- fit_sem(pmax(y1, 0) ~ age, people)
    c(
      "floored e2 covered" = rows_cover(first_quantity(floored, row = 3), 0.3),
      "e2 without cens()" = rows_cover(first_quantity(as_given, row = 3), 0.3),
      "mixed h2 covered" = rows_cover(first_quantity(mixed), 0.5),
      "mixed rG covered" = rows_cover(first_quantity(mixed, correlation_quantities), 0.6),
      "floored h2 covered" = rows_cover(first_quantity(floored), 0.5)
    )
  })
  expect_rates(rates, "covered", c(0.92, 0.98))
  expect_rates_fail(rates, "without", c(0.92, 0.98))
})

test_that("pairwise intervals cover for three ordered traits", {
  rates <- study_rates(500, quick = 100, function(seed) {
    people <- sem_families(
      500, 500, exchangeable(0.5, 0.6, 3), exchangeable(0.2, 0.5, 3), e = exchangeable(0.3, 0.3, 3),
      seed = seed
    )
    people[c("y1", "y2", "y3")] <- people[c("y1", "y2", "y3")] - 0.3 * people$age
    fit <- fit_sem(cbind(o1, o2, b3) ~ 1, with_cut_traits(people, 3))
    c(
      "h2 covered" = rows_cover(first_quantity(fit), 0.5),
      "rG covered" = rows_cover(first_quantity(fit, correlation_quantities), 0.6)
    )
  })
  expect_rates(rates, "covered", c(0.92, 0.98))
})

test_that("pairwise tests keep their level, with one degree of freedom and with six", {
  rates <- study_rates(500, function(seed) {
    large <- sem_families(200, 200, a = 0, c = 0.4, e = 0.6, siblings = 4, seed = seed)
    several <- sem_families(
      300, 300, exchangeable(0.6, 0.6, 3), 0, e = exchangeable(0.4, 0.3, 3), seed = seed
    )
    several[c("y1", "y2", "y3")] <- several[c("y1", "y2", "y3")] - 0.3 * several$age
    free <- fit_sem(cbind(o1, o2, b3) ~ 1, with_cut_traits(several, 3), bounded = FALSE)
    c(
      "A rejected" = rejects(fit_sem(y1 - 0.3 * age > 0.5 ~ 1, large, type = "ace"), "ce"),
      stats::setNames(rejections(free, with_type(free$model, "ae")), c("C rejected", "unscaled"))
    )
  })
  expect_rates(rates, "rejected", c(0.03, 0.07))
  # Unscaled, the test rejects too seldom, which takes the full run to show.
  if (is_slow_run()) expect_rates_fail(rates, "unscaled", c(0.03, 0.07))
})

for (censoring in c("together", "apart", "registry")) {
  test_that(paste("a timed trait's h2 is unbiased and covered, with censoring", censoring), {
    rates <- study_rates(400, function(seed) {
      people <- timed_families(8000, censoring, seed = seed)
      fit <- fit_sem(Surv(entry, time, status) ~ 1, people, cause = 2, times = 70)
      share <- first_quantity(fit)
      risk <- sem_concordance(fit, 0.95, "prevalence")[1, ]
      seen <- mean(people$status == 2 & people$time <= 70)
      c(
        censored = mean(people$status == 0), h2 = share$estimate,
        "h2 covered" = rows_cover(share, 0.5),
        "risk covered" = rows_cover(risk, timed_risk(70)),
        "risk without weights" = abs(seen - timed_risk(70)) < (risk$upper - risk$lower) / 2
      )
    })
    expect_within(rates[["h2"]], 0.5, if (is_slow_run()) 0.03 else 0.05)
    expect_rates(rates, "h2 covered", c(0.92, 0.98))
    expect_rates(rates, "risk covered", c(0.92, 1))
    expect_rates_fail(rates, "without", c(0.92, 1))
  })
}

test_that("tests of a timed trait and of a weighted sample keep their level", {
  rates <- study_rates(500, function(seed) {
    people <- timed_families(4000, a = 0, seed = seed)
    timed <- fit_sem(Surv(time, status) ~ 1, people, cause = 2, times = 70)
    # Families in which nobody is affected are sampled one time in five.
    people <- transform(sem_families(1500, 1500, seed = seed), ill = y1 - 0.3 * age > 1.3)
    people$w <- ifelse(ave(people$ill, people$fam, FUN = any), 1, 5)
    people <- people[people$w == 1 | people$fam %% 5 == 0, ]
    sampled <- function(formula) first_quantity(fit_sem(formula, people, weights = "w"))
    c(
      "A rejected" = rejects(timed, "ce"), "binary h2 covered" = rows_cover(sampled(ill ~ 1), 0.5),
      "score's h2 covered" = rows_cover(sampled(y1 ~ age), 0.5),
      "binary h2 without weights" = rows_cover(first_quantity(fit_sem(ill ~ 1, people)), 0.5)
    )
  })
  expect_rates(rates, "rejected", c(0.03, 0.07))
  expect_rates(rates, "covered", c(0.92, 0.98))
  expect_rates_fail(rates, "without", c(0.92, 0.98))
})

test_that("at a prevalence of 0.5% concordances have possible limits, which cover", {
  threshold <- qnorm(0.995)
  both <- vapply(c(0.7, 0.45), function(r) {
    one_factor_probability(rep(threshold, 2), Inf, rep(sqrt(r), 2))
  }, 0)
  truth <- c(concordances(0.005, both[1]), concordances(0.005, both[2]))
  rates <- study_rates(500, function(seed) {
    people <- sem_families(1500, 1500, seed = seed)
    fit <- fit_sem(y1 - 0.3 * age > threshold ~ 1, people)
    table <- sem_concordance(fit, 0.95)
    is_possible <- all(table$lower >= 0, table$upper <= 1, table$upper[c(2, 6)] <= table$upper[1])
    covered <- rows_cover(table, truth)
    names(covered) <- paste(table$zygosity, table$measure, "covered")
    c(converged = fit$converged, possible = is_possible, covered)
  })
  expect_identical(unname(rates[1:2]), c(1, 1))
  expect_rates(rates, "covered", c(0.92, 1))
})
