test_that("expected widths and power match 2,000 simulated studies", {
  skip_unless_slow()
  designs <- list(
    list(mz = 250, h2 = 0.3, c2 = 0.2),
    list(mz = 250, trials = 50, Rv = 3, h2 = 0.5, c2 = 0.35, contrast = TRUE),
    list(mz = 400, dz = 600, trials = 50, Rv = 10, h2 = 0.5, c2 = 0.35, contrast = TRUE)
  )
  simulation <- list(
    method = "simulation", estimators = "known_errors", replicates = 2000, seed = 1
  )
  for (design in designs) {
    design$bounded <- FALSE
    expected <- do.call(twin_plan, design)
    found <- do.call(twin_plan, c(design, simulation))
    expect_within(
      unlist(found[c("width_h2", "width_c2")] / expected[c("width_h2", "width_c2")]), 1, 0.1
    )
    expect_within(
      unlist(found[c("power_a", "power_c")] - expected[c("power_a", "power_c")]), 0, 0.03
    )
  }
})

test_that("a study of the planned size has the planned power under the default fit", {
  slow <- is_slow_run()
  withr::local_seed(1)
  designs <- list(
    list(h2 = 0.5, c2 = 0.2), list(mz = 1, dz = 3, h2 = 0.5, c2 = 0),
    list(mz = 3, dz = 1, h2 = 0.3, c2 = 0.3)
  )
  for (design in designs[seq_len(if (slow) 3 else 1)]) {
    plan <- do.call(twin_plan, c(design, list(target = c(power_a = 0.8))))
    detected <- replicate(if (slow) 1000 else 250, {
      people <- trait_twins(plan$mz, plan$dz, plan$h2, plan$c2)
      anova(twin_sem(X1 ~ 1, people, "fam", "zyg"))$p.value[2] < 0.05
    })
    expect_rate_at_most(!detected, 0.22)
    expect_rate_at_most(detected, 0.82)
  }
})
