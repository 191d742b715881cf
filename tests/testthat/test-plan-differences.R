test_that("the power of AE against E, and its width, are those of a fit to the expected data", {
  pairs <- function(n, r) {
    z <- withr::with_seed(1, qr.Q(qr(cbind(1, matrix(rnorm(2 * n), n))))[, -1]) * sqrt(n)
    c(t(z %*% chol(matrix(c(1, r, r, 1), 2))))
  }
  people <- data.frame(
    fam = rep(1:900, each = 2), zyg = rep(c("MZ", "DZ"), c(600, 1200)),
    y = c(pairs(300, 0.14), pairs(600, 0.07))
  )
  fit <- twin_sem(y ~ 1, people, "fam", "zyg", type = "ae", robust = FALSE)
  plan <- twin_plan(300, 600, h2 = 0.14, type = "ae")
  expect_equal(plan$power_a, pnorm(sqrt(anova(fit)$chisq[2]) - qnorm(0.95)), tolerance = 1e-5)
  shares <- heritability(fit)
  expect_equal(plan$width_h2, shares$upper[1] - shares$lower[1], tolerance = 0.02)
  expect_false(any(c("power_c", "width_c2", "bias_c2") %in% names(plan)))
  expect_output(print(plan), "one-sided likelihood-ratio test of A = 0 in AE")
})

test_that("an AE study of the planned size has the planned power", {
  plan <- twin_plan(
    h2 = 0.25, type = "ae", target = c(power_a = 0.8), method = "simulation", estimators = "means",
    replicates = if (is_slow_run()) 1000 else 40, seed = 1
  )
  expect_within(plan$power_a, 0.8, 3 * sqrt(0.16 / plan$replicates))
  expect_equal(plan$failed, 0)
})

test_that("simulated plans find the difference that is there, and not the others", {
  sexes <- twin_plan(2000, h2 = 0.7, c2 = 0, sex = list(sd = 1.3), replicates = 8, seed = 1)
  expect_equal(sexes$power_variance, 1)
  expect_lt(max(sexes$power_genes, sexes$power_shares), 0.4)
  expect_output(print(sexes), "same genes in both sexes.*sex = list\\(sd = 1.3\\)")

  moderated <- twin_plan(
    c(400, 800), trials = 20, Rv = 1, type = "ae", moderator = list(e = 0.15), replicates = 6,
    seed = 1
  )
  expect_equal(c(moderated$power_moderation, moderated$power_moderation_e), rep(1, 4))
  expect_lt(mean(moderated$power_moderation_a), 0.4)
  expect_equal(drawn(plot(moderated), "GeomPoint")$y, moderated$power_moderation)

  same_sex <- twin_plan(100, sex = list(opposite = 0), replicates = 1, seed = 1)
  expect_named(same_sex[grep("power", names(same_sex))], c("power_shares", "power_variance"))
})

test_that("a plan that contradicts itself is refused before it is simulated", {
  expect_refusal(twin_plan(type = "ae", c2 = 0.1), "Set `c2` to 0")
  expect_refusal(twin_plan(type = "ae", target = c(power_c = 0.8)), "no C")
  expect_refusal(twin_plan(sex = TRUE, target = c(power_a = 0.8)), "several values of `mz`")
  expect_refusal(twin_plan(sex = TRUE, moderator = TRUE), "not both")
  expect_refusal(twin_plan(sex = TRUE, estimators = "hlm"), "`estimators` is not used")
  expect_refusal(twin_plan(c2 = c(0.1, 0.4), sex = list(h2 = 0.7)), "shares in `sex`")
})
