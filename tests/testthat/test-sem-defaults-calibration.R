# Each test has a quick form, and a full one behind HERITWIN_SLOW, which prints its rates.
is_slow <- is_slow_run()

# `errors` has `rows` rows per study. Where the data `mislead`, the classical call must fail.
expect_default_level <- function(errors, rows = 1, rate = 0.07, misleads = TRUE) {
  what <- deparse1(substitute(errors))
  for (row in seq_len(rows)) {
    own <- errors[seq(row, nrow(errors), rows), , drop = FALSE]
    if (is_slow) cat("\n", what, "row", row, ":", round(100 * colMeans(own), 1), "\n")
    expect_rate_at_most(own[, "default"], if (is_slow) rate else 0.05)
    if (rep_len(misleads, rows)[row]) expect_rate_above(own[, "classical"], 0.05)
  }
}

expect_power_cost <- function(found, most) {
  if (is_slow) cat("\n", deparse1(substitute(found)), ":", round(100 * colMeans(found), 1), "\n")
  expect_lte(diff(colMeans(found)), most)
}

test_that("further traits neither lower a trait's h2 nor give it one", {
  expect_default_level(geneless_trait_studies(if (is_slow) 400 else 40, 7, 200, 250))
  skip_unless_slow()
  expect_default_level(many_trait_studies(400, 7, 400, 400), rate = 0.08)
  expect_default_level(many_trait_studies(400, 3, 120, 200, 0.7), rate = 0.08, misleads = FALSE)
})

test_that("the intervals of a growth model's factors cover", {
  skip_unless_slow()
  expect_default_level(growth_studies(400, 400, 500, c(8, 9, 11, 14)), 2, 0.08, misleads = FALSE)
  # Over a short time, the slope is a small part of the variance.
  expect_default_level(growth_studies(400, 400, 500, c(8, 8.5, 9, 10)), 2, 0.08, c(FALSE, TRUE))
})

test_that("a true model of several traits is not rejected, also in a small sample", {
  expect_default_level(true_model_studies(if (is_slow) 400 else 25, 5, 50, 70))
  skip_unless_slow()
  expect_default_level(true_model_studies(400, 4, 400, 250))
  expect_default_level(true_model_studies(400, 3, 30, 90))
  expect_default_level(true_model_studies(400, 3, 150, 150, trait_shapes$mildly_skewed))
  expect_default_level(true_model_studies(400, 1, 200, 200, exp))
})

test_that("twins of opposite sex who are less alike are not taken for genes", {
  expect_default_level(unlike_twin_studies(if (is_slow) 600 else 40, 250, 700, 0.2))
  expect_default_level(sex_group_studies(if (is_slow) 300 else 12, 400, 700, 0.15), 2)
  skip_unless_slow()
  expect_default_level(unlike_twin_studies(400, 150, 200, 0.1, shape = trait_shapes$mildly_skewed))
  # Where they are as alike as other DZ twins, half of the DZ pairs are spent.
  expect_power_cost(unlike_twin_studies(1000, 300, 600, 0.2, a = 0.25, c = 0.2), 0.2)
})

test_that("correlations that differ between groups are not taken for shares that do", {
  expect_default_level(unlike_correlation_studies(if (is_slow) 300 else 10, 200, 250, 0.6))
})

test_that("a noisier site that saw fewer MZ pairs gives no interval above 0", {
  expect_default_level(site_studies(if (is_slow) 600 else 40, 400, 400, 1.5))
  skip_unless_slow()
  expect_default_level(site_studies(600, 150, 250, 0.7, c(0.3, 0.6)), misleads = FALSE)
  expect_default_level(site_studies(600, 1000, 1000, 1, c(0.45, 0.55)), misleads = FALSE)
})

test_that("neither parents' scale nor a shared home is taken for a component", {
  studies <- if (is_slow) 300 else 12
  expect_default_level(parent_studies(studies, 250, 350, 0, home = 0.2), 2, 0.08)
  expect_default_level(parent_studies(studies, 250, 350, 0.5, ratio = 0.7), 2, 0.08)
  skip_unless_slow()
  typed <- parent_studies(300, 150, 150, 0.5, ratio = 1.25, type = "ace")
  expect_default_level(typed, 2, 0.08, FALSE)
  expect_default_level(parent_studies(200, 250, 250, 0, 0.2, 1.2, cbind(y, z) ~ 1), 2, 0.08)
})

test_that("a floor does not turn a moderator's main effect into moderation", {
  expect_default_level(floor_studies(if (is_slow) 300 else 10, 250, 350, 0.3))
  skip_unless_slow()
  expect_default_level(floor_studies(300, 400, 400, 0.05))
})

test_that("an item that is stored as a number has the h2 of its liability", {
  expect_default_level(item_studies(if (is_slow) 400 else 15, 500, 500, c(0.5, 1.3)), rate = 0.08)
})

test_that("25 MZ and 75 DZ pairs keep the level of the test of A", {
  skip_unless_slow()
  for (shape in trait_shapes[c("normal", "mildly_skewed", "floored")]) {
    expect_default_level(gene_studies(1500, 25, 75, shape), misleads = FALSE)
  }
})

test_that("where no assumption is broken, the remedies cost at most three points of power", {
  skip_unless_slow()
  power <- function(studies, fit, ..., finds = function(x) finds_genes(x)[[1]]) {
    by_study(studies, function(seed) both_ways(fit(seed), finds, ...))
  }
  several <- function(seed) {
    shared <- exchangeable(0.2, 0.4, 3)
    fit_sem(all_traits(3), sem_families(300, 300, shared, shared, e = 3 * shared, seed = seed))
  }
  expect_power_cost(power(300, several, bounded = "matrices"), 0.03)
  small <- by_study(600, function(seed) {
    fit <- fit_sem(y1 ~ 1, shaped_twins(25, 75, 0.6, 0.1, identity, seed))
    uncorrected <- with_data(fit, with_estimator(fit$data, corrects_tests = FALSE))
    c(default = finds_genes(fit)[[1]], classical = finds_genes(uncorrected)[[1]])
  })
  expect_power_cost(small, 0.03)
  sites <- function(seed) {
    people <- sem_families(300, 300, 0.3, 0.2, e = 0.5, seed = seed)
    people$site <- (stats::runif(600) < rep(c(0.35, 0.65), each = 300))[people$fam]
    fit_sem(y1 ~ age + site, people)
  }
  expect_power_cost(power(600, sites, robust = FALSE), 0.03)
  # Parents add power only if their likeness to their children is taken for genes. So the default
  # has the power of the twins alone.
  parents <- function(seed) fit_with_parents(y ~ 1, homely_families(300, 300, 0.2, 0, 1, seed))
  found <- power(150, parents, type = "ace")
  expect_gt(mean(found[, "default"]), twin_plan(300, h2 = 0.2, c2 = 0)$power_a - 0.1)
  cat("\nWith parents:", round(100 * colMeans(found), 1), "\n")
})
