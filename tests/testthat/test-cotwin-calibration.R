slow <- is_slow_run()

test_that("intervals of slopes and of their differences cover the truth, for awkward errors too", {
  withr::local_seed(1)
  sizes <- if (slow) list(c(25, 75), c(300, 300), c(1500, 500)) else list(c(50, 50))
  for (size in sizes) {
    for (kind in names(cotwin_kinds)) {
      missed <- cotwin_misses(if (slow) 400 else 100, kind, size[1], size[2])
      for (row in seq_len(nrow(missed))) expect_rate_at_most(missed[row, ], 0.06)
    }
  }
})

test_that("with uneven errors, the classical intervals fail that test", {
  withr::local_seed(1)
  missed <- cotwin_misses(100, "uneven", 50, 50, robust = FALSE)
  expect_rate_above(missed[which.max(rowSums(missed)), ], 0.06)
})

test_that("confounding by genes is seldom taken for an effect on odds or hazards in MZ pairs", {
  withr::local_seed(2)
  for (formula in c(y > 0.8 ~ x, Surv(exp(-y), y > 0) ~ x)) {
    p <- replicate(if (slow) 500 else 75, {
      people <- twin_simulate(300, 300, exposure = list(rG = 0.8, prevalence = 0.3))
      tidy(suppressWarnings(twin_cotwin(formula, people, "fam", "zyg"), "heritwin_warning"))$p.value
    })
    expect_gt(mean(p[1, ] < 0.05), 0.9)
    expect_rate_at_most(p[3, ] < 0.05 & !is.na(p[3, ]), 0.05)
  }
})
