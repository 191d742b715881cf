# The engine's short cuts, each against the long way round.

each_kernels <- function(f) {
  for (kernels in c("portable", "avx2", "avx512")) {
    withr::with_envvar(c(HERITWIN_KERNELS = kernels), f())
  }
}

test_that("the engine's matrix product is R's, at any size and with any instructions", {
  withr::local_seed(1)
  random <- function(rows, columns) matrix(stats::rnorm(rows * columns), rows, columns)
  each_kernels(function() {
    for (size in list(c(1, 1, 1), c(3, 0, 2), c(0, 4, 2), c(9, 31, 7), c(133, 260, 13))) {
      a <- random(size[1], size[2])
      b <- random(size[2], size[3])
      expect_equal(product(a, b), a %*% b, tolerance = 1e-12)
      expect_equal(product(a, b * (b > 2)), a %*% (b * (b > 2)), tolerance = 1e-12)
    }
  })
  # This one is long enough to be a job.
  a <- random(470, 470)
  expect_equal(product(a, a)[, c(1, 193, 470)], a %*% a[, c(1, 193, 470)], tolerance = 1e-12)
})

test_that("a matrix in the complement of some directions has the eigenvalues that QR gives", {
  withr::local_seed(1)
  x <- crossprod(matrix(stats::rnorm(400), 20))
  directions <- matrix(stats::rnorm(120), 20)
  rest <- qr.Q(qr(directions), complete = TRUE)[, -(1:6)]
  found <- in_complement(x, cbind(directions, directions[, 1] - directions[, 2], 0))
  expect_equal(eigen(found)$values, eigen(crossprod(rest, x %*% rest))$values)
})

test_that("boxes that are integrated eight at a time have the probabilities of single ones", {
  people <- clinical_families(150, 150, traits = 2)
  people$rare <- people$y1 + 3 * people$age > 5
  people$alike <- ifelse(people$zyg == "MZ", stats::ave(people$y1, people$fam), people$y1) +
    people$y2 / 10 > 0
  people$opposed <- -as.integer(people$o2)
  formulas <- c(cbind(o1, opposed) ~ age, cbind(rare, alike) ~ age, cbind(b1, y2) ~ age)
  each_kernels(function() {
    for (formula in formulas) {
      fit <- fit_sem(formula, people, type = "ae", pairwise = TRUE)
      built <- rebuild_model(fit)
      singly <- sem_evaluate_cpp(sem_spec(built), built$estimates)
      expect_within(2 * (built$location$log_jacobian - fit$loglik), singly$deviance, 1e-6)
      # One fit lies on the bound of E, where only its slopes along that bound are 0.
      is_variance <- seq_along(built$estimates) <= built$structure$size
      expect_within(singly$gradient[!is_variance], 0, 1e-3)
      expect_within(sum((singly$gradient * built$estimates)[is_variance]), 0, 1e-3)
    }
  })
})

test_that("a search for a limit that slips into another valley comes back", {
  # In this sample, the first pull on the path empties its factor. The path is then free, at a cost
  # just beyond the critical one.
  shape <- function(variance, correlation) exchangeable(variance, correlation, 5)
  people <- sem_families(
    1250, 1250, shape(0.4, 0.6), shape(0.15, 0.5),
    e = shape(0.45, 0.3), siblings = 1, with_siblings = 0.25
  )
  draws <- withr::with_seed(1, stats::runif(30000 + 5 * nrow(people)))[-(1:30000)]
  people[paste0("y", 1:5)][matrix(draws < 0.1, nrow(people))] <- NA
  fit <- fit_sem(cbind(y1, y2, y3, y4, y5) ~ age + sex, people, bounded = "matrices")
  built <- rebuild_model(with_cholesky_paths(fit))
  paths <- path_quantities(built, FALSE)
  found <- profile_quantities(built, paths[paths$lhs == "A4" & paths$rhs == "y5", ], 0.95, 1)
  held <- update(fit, model = c("cholesky", "block: A", "A4 =~ 0.15 * y5"))
  expect_lt(2 * (fit$loglik - held$loglik), stats::qchisq(0.95, 1))
  expect_gt(found$upper, 0.15)
})

test_that("a print leaves out limits that take too much work, whatever the threads", {
  fit <- fit_sem(cbind(y1, y2) ~ age, sem_peer_samples()$three, type = "ace")
  built <- rebuild_model(fit)
  shares <- share_quantities(built)
  is_found <- function(work, cores) {
    # Each new level is a new search.
    critical <- 3.84 + (log10(work) + cores / 10) * 1e-9
    !is.null(known_intervals(built, shares, critical, cores, work))
  }
  found <- outer(1:2, 10^seq(6, 10, 0.5), Vectorize(function(cores, work) is_found(work, cores)))
  expect_identical(found[1, ], found[2, ])
  expect_identical(rle(found[1, ])$values, c(FALSE, TRUE))
})

test_that("anova() names a fit by what update() changed", {
  fit <- fit_sem(y1 ~ age, sem_families(), type = "ae", group = "sex")
  tests <- anova(fit, update(fit, equal = "variances"))
  expect_identical(tests$model, c("fit", 'AE, equal = "variances"'))
})

test_that("a saturated model by sex gives the correlation of twins of opposite sex", {
  fit <- fit_sem(y1 ~ age, sem_families(600, 1200), type = "sat", group = "sex")
  across <- summary(fit)$correlations
  across <- across[across$group == "F-M", ]
  expect_within(across$implied, across$observed, 0.03)
})

test_that("children of twins, who identify none of the usual models, have their own compared", {
  people <- twin_simulate(100, 100, relatives = list(parent = 0.2, rG = 0.4), seed = 1)
  fit <- fit_children(people, assortment = FALSE)
  table <- twin_compare(fit)
  expect_identical(table$p.value, anova(fit)$p.value)
  expect_gt(sum(!is.na(table$p.value)), 1)
  expect_output(print(table), "cannot identify the usual")
})
