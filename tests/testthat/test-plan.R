test_that("without error, power is OpenMx's", {
  peer <- read_fixture("plan-openmx")
  for (i in seq_len(nrow(peer))) {
    plan <- do.call(twin_plan, c(peer[i, c("mz", "dz", "h2", "c2")], bounded = FALSE))
    expect_within(c(plan$power_a, plan$power_c), c(peer$power_a[i], peer$power_c[i]), 1e-4)
  }
})

test_that("widths and power are those of a fit to the expected data", {
  withr::local_seed(1)
  exact <- function(zyg, n, r, error) {
    white <- qr.Q(qr(scale(matrix(rnorm(2 * n), n)))) * sqrt(n)
    y <- white %*% chol(matrix(c(1 + error, r, r, 1 + error), 2))
    data.frame(fam = paste(zyg, seq_len(n)), zyg, y = as.vector(y), se = sqrt(error))
  }
  people <- rbind(exact("MZ", 2000, 0.6, 0.5), exact("DZ", 3000, 0.4, 0.5))
  fit <- twin_sem(y ~ 1, people, "fam", "zyg", se = "se", bounded = FALSE, robust = FALSE)
  plan <- twin_plan(2000, 3000, 100, Rv = 5, h2 = 0.4, c2 = 0.2, contrast = TRUE, bounded = FALSE)
  shares <- heritability(fit)[1:2, ]
  expect_equal(c(plan$width_h2, plan$width_c2), shares$upper - shares$lower, tolerance = 0.01)
  power <- pchisq(qchisq(0.95, 1), 1, anova(fit)$chisq[2:3], lower.tail = FALSE)
  expect_within(c(plan$power_a, plan$power_c), power, 1e-5)
  on_means <- heritability(update(fit, se = NULL))$estimate[1:2]
  expect_within(c(plan$bias_h2, plan$bias_c2), on_means - c(0.4, 0.2), 1e-5)
})

test_that("extreme designs give usable numbers, and absent effects have power alpha", {
  plan <- twin_plan(
    c(1, 50, 1e7), c(1, 1e7), c(2, 1e4), c(0, 1000),
    h2 = c(0, 0.98), c2 = c(0, 0.0199), alpha = 0.01
  )
  expect_equal(nrow(plan), 96)
  expect_false(anyNA(plan))
  expect_within(c(plan$power_a[plan$h2 == 0], plan$power_c[plan$c2 == 0]), 0.01, 1e-6)
  expect_equal(twin_plan(h2 = 0, bounded = TRUE)$power_a, 0.05)
  expect_equal(twin_plan(10, trials = 2, Rv = 10)$width_h2, Inf)
})

test_that("a target is reached by the design found, and not by a smaller one", {
  found <- twin_plan(100, 300, trials = 50, Rv = 3, target = c(power_a = 0.8))
  expect_equal(found$dz / found$mz, 3, tolerance = 0.03)
  expect_gte(found$power_a, 0.8)
  expect_lt(twin_plan(found$mz - 1, found$dz - 1, 50, 3)$power_a, 0.8)

  found <- twin_plan(c(50, 1000), Rv = 3, target = c(width_h2 = 0.25), solve = "trials")
  expect_equal(found$reached, c(FALSE, TRUE))
  expect_equal(found$trials[1], Inf)
  widths <- twin_plan(1000, trials = found$trials[2] - 0:1, Rv = 3)$width_h2
  expect_equal(widths <= 0.25, c(TRUE, FALSE))
  expect_draws(plot(found))
  expect_output(print(found), "1,000")
})

test_that("a plan is for the default fit's test, and names it", {
  needed <- function(...) twin_plan(target = c(power_a = 0.8), ...)
  # The sizes are in the ratio of the squared shifts that a one- and a two-sided test need.
  shifts <- qnorm(0.8) + qnorm(c(0.95, 0.975))
  expect_within(needed()$mz / needed(bounded = FALSE)$mz, (shifts[1] / shifts[2])^2, 0.015)
  expect_output(print(needed()), "one-sided likelihood-ratio test of A = 0.*alpha = 0.05")
  expect_output(print(summary(needed(bounded = FALSE, alpha = 0.01))), "two-sided.*alpha = 0.01")
  plan <- twin_plan(c(100, 200))
  expect_match(plot(plan, "power_c")$labels$subtitle, "one-sided.*C = 0")
  points <- drawn(plot(plan, "power_a"), "GeomPoint")
  expect_equal(10^points$x, c(200, 400))
  expect_equal(points$y, plan$power_a)
})

test_that("a pilot supplies whatever is not given", {
  trials <- twin_simulate(
    150, 200, h2 = 0.5, trials = 30, Rv = 1, conditions = c("a", "b"), seed = 1
  )
  pilot <- suppressWarnings(
    twin_hlm(
      y ~ cond + (0 + cond | fam / subj), trials, "zyg", structure = "ace", chains = 1, seed = 1
    )
  )
  shares <- heritability(pilot)
  shares <- shares$estimate[shares$effect == "b - a" & shares$component %in% c("h2", "c2", "Rv")]
  plan <- twin_plan(pilot = pilot, effect = "b - a")
  expect_within(unlist(plan[1:7]), c(150, 200, 30, shares[c(3, 1, 2)], 1), 1e-5)
  plan <- twin_plan(500, c2 = 0, pilot = pilot, effect = "a")
  expect_equal(unlist(plan[c("dz", "c2", "contrast")]), c(dz = 500, c2 = 0, contrast = 0))
  expect_refusal(twin_plan(pilot = pilot), "effect.*b - a")

  people <- transform(twin_simulate(100, 120, seed = 1), se = 0.1)
  sem <- twin_sem(y ~ 1, people, "fam", "zyg")
  expect_equal(unlist(twin_plan(pilot = sem)[1:4]), c(mz = 100, dz = 120, trials = Inf, Rv = 0))
  expect_refusal(twin_plan(pilot = update(sem, se = "se")), "Give `Rv`")
  estimates <- list(h2 = 0.9, c2 = -0.2)
  expect_message(moved <- pilot_shares(estimates, c("h2", "c2"), "c2"), "out of range")
  expect_equal(moved, list(h2 = 0.7, c2 = 0))
})

test_that("plans are drawn, and bad ones are refused by name", {
  plan <- twin_plan(c(100, 500), trials = c(10, 100), Rv = c(1, 10), contrast = c(FALSE, TRUE))
  expect_draws(plot(plan))
  expect_draws(plot(twin_plan(), "power_a"))
  expect_refusal(plot(plan, "cost"), "measure")
  expect_refusal(twin_plan(trials = 20), "both")
  expect_refusal(twin_plan(h2 = c(0.5, 0.9)), "add up")
  expect_refusal(twin_plan(mz = 10.5), "mz.*whole")
  expect_refusal(twin_plan(target = 0.8), "power_a")
  expect_refusal(twin_plan(replicates = 10), "simulation")
  expect_refusal(twin_plan(1:2000, 1:2000), "limit")
  expect_refusal(twin_plan(method = "simulation", sampler = list(chain = 1)), "sampler")
})
