# Scattered missing values are summed by way of whole families' precisions, and curvatures block by
# block. The engine gives the value and the slopes of both.

gapped_families <- function() {
  people <- sem_families(
    300, 300, exchangeable(0.4, 0.6, 4), exchangeable(0.2, 0.5, 4),
    e = exchangeable(0.4, 0.3, 4), siblings = 1
  )
  traits <- paste0("y", 1:4)
  people[traits][withr::with_seed(1, matrix(runif(4 * nrow(people)) < 0.15, ncol = 4))] <- NA
  cbind(people, w = 1 + people$fam %% 3)
}

test_that("the sum by way of the gaps is that of the blocks", {
  people <- gapped_families()
  traits <- cbind(y1, y2, y3, y4) ~ age + sex
  fits <- list(
    fit_sem(traits, people), fit_sem(cbind(y1, y2, y3, y4) ~ 1, people, group = "sex"),
    fit_sem(traits, people, weights = "w"), fit_sem(traits, people, type = "flex"),
    fit_sem(list(y1 ~ age, y2 ~ sex, y3 ~ 1, y4 ~ age + sex), people),
    fit_sem(cbind(y1, y2, y3, y4) ~ 1, people, model = c("growth", "slope ~ 1 + age"))
  )
  for (fit in fits) {
    built <- rebuild_model(fit)
    found <- sem_evaluate_cpp(sem_spec(built), built$estimates * 1.05 + 0.01)
    expect_equal(found$gapped_deviance, found$deviance, tolerance = 1e-12)
    expect_equal(found$gapped_gradient, found$gradient, tolerance = 1e-9)
  }
})

test_that("nearly collinear traits, whose gaps would lose digits, are summed by block", {
  built <- rebuild_model(fit_sem(cbind(y1, y2, y3, y4) ~ age + sex, gapped_families(), type = "ae"))
  rows <- built$structure$table[parameter_row(built$structure$table), ]
  found <- sem_evaluate_cpp(sem_spec(built), ifelse(rows$lhs == rows$rhs, 0.5, 0.5 - 1e-6))
  expect_true(is.finite(found$deviance))
  expect_identical(found$gapped_deviance, found$deviance)
})

test_that("every set of instructions gives the same normal integrals", {
  correlation <- stats::toeplitz(c(1, 0.9, -0.3, -0.5))
  correlation <- stats::cov2cor(crossprod(correlation) + diag(0.1, 4))
  found <- vapply(c("portable", "avx2", "avx512"), FUN.VALUE = numeric(3), function(kernels) {
    withr::local_envvar(HERITWIN_KERNELS = kernels)
    vapply(2:4, function(size) {
      own <- seq_len(size)
      sem_integrate_cpp(c(-1, 0.5, -Inf, -2)[own], c(1, Inf, 0.3, 0)[own], correlation[own, own])
    }, 0)
  })
  expect_equal(found[, 2], found[, 1], tolerance = 1e-12)
  expect_equal(found[, 3], found[, 1], tolerance = 1e-12)
})
