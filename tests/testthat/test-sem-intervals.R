samples <- sem_peer_samples()
openmx <- read_fixture("sem-openmx")

test_that("profile limits agree with OpenMx's", {
  shares <- heritability(fit_classic(y1 ~ age, samples$one))
  expect_within(unlist(shares[1, c("lower", "estimate", "upper")]), openmx$h2_limits, 1e-3)
  correlations <- genetic_cor(fit_classic(cbind(y1, y2) ~ age, samples$three, type = "ae"))
  expect_identical(correlations$component, c("rG", "rE", "rP"))
  expect_within(unlist(correlations[1, c("lower", "estimate", "upper")]), openmx$rg_limits, 1e-3)
})

test_that("with C at zero, its interval starts there and the profile of h2 lets it leave", {
  people <- sem_families(100, 100, a = 0, c = 0, d = 0.8, e = 0.2)
  fit <- fit_classic(y1 ~ age, people)
  shares <- heritability(fit, level = 0.9)
  expect_identical(unlist(shares[2, c("estimate", "lower")], use.names = FALSE), c(0, 0))
  expect_gt(shares$upper[2], 0.01)
  h2 <- shares$lower[1]
  best <- optim(c(1, 0.1), function(p) -direct_loglik(people, p[1] * c(h2, p[2], 1 - h2 - p[2])),
    method = "L-BFGS-B", lower = c(0.1, 0), upper = c(5, 0.99 - h2)
  )
  expect_within(2 * (fit$loglik + best$value), qchisq(0.9, 1), 2e-3)
})

test_that("ADE adds H2, and the correlation models give Falconer's shares", {
  shares <- heritability(fit_classic(y1 ~ age, samples$dominant, type = "ade"))
  expect_equal(share_of(shares, "H2"), sum(share_of(shares, c("h2", "d2"))))
  free <- heritability(fit_classic(y1 ~ age, samples$dominant, type = "u"))
  direct <- heritability(fit_classic(y1 ~ age, samples$dominant, bounded = FALSE))
  expect_equal(free, direct, tolerance = 1e-4)
})

test_that("a correlation whose variance may be zero has the whole range", {
  people <- sem_families(a = diag(c(0.5, 1e-9)), c = 0, e = diag(0.5, 2))
  people$y2 <- people$y2 - 0.5 * ave(people$y2, people$fam)
  result <- genetic_cor(data = fit_classic(cbind(y1, y2) ~ age, people))
  expect_identical(result$component, c("rG", "rC", "rE", "rP"))
  expect_identical(c(result$lower[1:2], result$upper[1:2]), c(-1, -1, 1, 1))
})

test_that("shares are unknown where known errors may explain all of the variance", {
  people <- transform(sem_families(50, 50), small = 0.97, large = 3)
  people$y1 <- withr::with_seed(1, drop(scale(rnorm(nrow(people)))))
  shares <- heritability(fit_classic(y1 ~ age, people, se = "small"))
  expect_identical(c(shares$lower[1:3], shares$upper[1:3]), rep(c(0, 1), each = 3))
  expect_output(
    print(fit_classic(y1 ~ age, people, se = "large")), "explain all of the variance of y1"
  )
})

test_that("the approximate adjustment is Chen's formula, and near the exact fit", {
  people <- sem_families(3000, 3000)
  people$se <- withr::with_seed(2, runif(nrow(people), 0.6, 0.9))
  people$y1 <- people$y1 + withr::with_seed(3, rnorm(nrow(people), sd = people$se))
  fit <- twin_sem(y1 ~ age, people, "fam", "zyg")
  adjusted <- heritability(fit, adjust = "se")
  parts <- unlist(fit$components) - c(0, 0, mean(people$se^2))
  expect_equal(adjusted$estimate[1:3], unname(parts / sum(parts)))
  expect_identical(heritability(fit, adjust = people$se), adjusted)
  expect_within(
    as.matrix(adjusted[3:5]), as.matrix(heritability(update(fit, se = "se"))[3:5]), 0.02
  )
  expect_refusal(heritability(fit, adjust = 10 * people$se), "exceeds")
  expect_refusal(heritability(fit, adjust = 1), "12,000 rows")
})

test_that("arguments are checked", {
  fit <- fit_classic(y1 ~ 1, samples$one)
  expect_refusal(heritability(fit, level = 95), "level")
  expect_refusal(heritability(fit, point = "mode"), "point")
  expect_refusal(genetic_cor(fit), "two or more traits")
  expect_refusal(genetic_cor(1), "data frame or a model")
})
