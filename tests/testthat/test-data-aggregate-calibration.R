test_that("with three trials, pooled errors keep the intervals that people's own errors lose", {
  withr::local_seed(1)
  for (kind in c("unequal", "binary")) {
    expect_rate_at_most(aggregate_misses(60, kind, 3, 150, 150)[2, ], 0.1)
    expect_rate_above(aggregate_misses(25, kind, 3, 150, 150, pooled = FALSE)[2, ], 0.1)
  }
})

test_that("intervals from pooled errors cover at least 90%, for every kind of trial", {
  skip_unless_slow()
  withr::local_seed(2)
  for (kind in names(trial_kinds)) {
    for (design in list(c(3, 300, 300), c(10, 300, 300), c(3, 25, 75), c(3, 1500, 500))) {
      missed <- aggregate_misses(200, kind, design[1], design[2], design[3])
      expect_rate_at_most(missed[1, ], 0.1)
      expect_rate_at_most(missed[2, ], 0.1)
    }
  }
})
