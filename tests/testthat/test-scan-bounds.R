# The test of a genetic covariance where variances lie on their bound.

# Twice the log-likelihood ratio of the genetic covariance, from the sums and differences of pairs.
unbounded_ratio <- function(y, people) {
  first <- seq(1, nrow(y), by = 2)
  is_mz <- people$zyg[first] == "MZ"
  deviance <- function(p) {
    part <- function(k) matrix(p[3 * k - c(2, 1, 1, 0)], 2)
    one <- function(chosen, sign, shared) {
      rows <- first[chosen]
      z <- sweep(y[rows, ] + sign * y[rows + 1, ], 2, (1 + sign) * p[10:11]) / sqrt(2)
      covariance <- (1 + sign * shared) * part(1) + (1 + sign) * part(2) + part(3)
      if (det(covariance) <= 0 || covariance[1] <= 0) {
        return(1e10)
      }
      nrow(z) * log(det(covariance)) + sum(solve(covariance) * crossprod(z))
    }
    one(is_mz, 1, 1) + one(is_mz, -1, 1) + one(!is_mz, 1, 0.5) + one(!is_mz, -1, 0.5)
  }
  start <- c(0.1, 0, 0.1, 0.5, 0.3, 0.5, 0.4, 0.2, 0.4, 0, 0)
  least <- function(free) {
    control <- list(reltol = 1e-13, ndeps = rep(1e-5, length(free)), maxit = 500)
    objective <- function(p) deviance(replace(start, free, p))
    stats::optim(start[free], objective, method = "BFGS", control = control)$value
  }
  least(c(1, 3:11)) - least(1:11)
}

test_that("the robust statistic is no larger than the ratio without bounds", {
  withr::local_seed(1)
  people <- study_pairs(200, 200)
  y <- study_traits(people, 41, 0.5, 0.5, overlap = 0.85)
  people$iq <- y[, 41]
  statistic <- function(...) quick_scan(y[, -41], people, with = "iq", ...)$table$statistic
  robust <- statistic()
  classical <- statistic(robust = FALSE)
  for (j in order(robust - classical)[1:2]) {
    unbounded <- unbounded_ratio(y[, c(j, 41)], people)
    expect_lt(unbounded, classical[j] - 0.1)
    # The sandwich lowers it a little further.
    expect_lte(robust[j], unbounded + 1e-4)
    expect_gt(robust[j], 0.7 * unbounded - 1e-4)
  }
})

test_that("traits that are not heritable seldom have a genetic correlation", {
  withr::local_seed(2)
  people <- study_pairs(200, 200)
  errors <- replicate(if (is_slow_run()) 2000 else 40, {
    y <- study_traits(people, 2, 0.5, 0.5, overlap = 0.85)
    vapply(c(default = TRUE, classical = FALSE), function(robust) {
      quick_scan(y[, 2], cbind(people, iq = y[, 1]), with = "iq", robust = robust)$table$p < 0.05
    }, TRUE)
  })
  expect_kept(if (is_slow_run()) errors else errors["default", , drop = FALSE], "no genes", 0.05)
})
