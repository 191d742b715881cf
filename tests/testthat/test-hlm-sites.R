test_that("a noisier site that saw fewer MZ pairs must be modelled", {
  people <- sem_families(300, 300, 0, 0.5, e = 0.5)
  withr::local_seed(1)
  people$noisy <- (runif(600) < rep(c(0.3, 0.7), each = 300))[people$fam]
  people <- people[sample(1200), ]
  fit <- function(...) {
    twin_hlm(y1 ~ age + noisy + (1 | fam), people, "zyg", chains = 2, seed = 1, ...)
  }
  lowest <- function(x) share_of(heritability(x), "h2", "lower")
  expect_lt(lowest(fit()), 0)
  people$y1 <- people$y1 + people$noisy * rnorm(1200, 0, 2)
  expect_refusal(fit(), "age and noisy predict both zygosity.*group")
  expect_gt(lowest(fit(robust = FALSE)), 0)
  expect_lt(max(lowest(fit(group = "noisy"))), 0.02)
})
