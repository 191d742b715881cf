# Large inputs are worked on in blocks, under a progress bar.

test_that("blocks hold each number once, and a mapped wait keeps names and ends", {
  expect_identical(in_blocks(5, 1.2), list(1:2, 3:4, 5L))
  expect_identical(in_blocks(3, Inf), list(1:3))
  expect_identical(in_blocks(0, 4), list(integer()))
  done <- map_waiting(c(a = 1, b = 2), function(x, more) the$wait$done + more, "Adding", 10)
  expect_identical(done, list(a = 10, b = 11))
  expect_null(the$wait)
})

test_that("the size of the blocks changes no result", {
  traits <- hcp_measures$trait[1:6]
  people <- hcp_synthetic[1:600, ]
  people[traits] <- withr::with_seed(1, lapply(people[traits], function(x) {
    replace(x, sample(600, 20), NA)
  }))
  classifier <- twin_classify(people, traits, "fam", "zyg", 5, 0, seed = 1, tuning = 0)
  results <- function() {
    falconer <- twin_falconer(people, traits, "fam", "zyg", ~age)
    domains <- stats::setNames(rep(c("a", "b"), 3), traits)
    lapply(FUN = tidy, list(
      falconer, twin_describe(people, traits, "fam", "zyg", ~age, "sex"),
      twin_factors(people, traits, 1),
      twin_identify(people, traits, "fam", "zyg", permutations = 5, seed = 1),
      twin_domains(twin_agreement(falconer, classifier), domains, 21, seed = 1),
      twin_plan(h2 = 1:5 / 10, target = c(power_a = 0.8))
    ))
  }
  whole <- results()
  divide <- in_blocks
  local_package_bindings(in_blocks = function(count, size) divide(count, 2))
  expect_equal(results(), whole)
})

test_that("scores with gaps are those of the traits that are seen", {
  traits <- hcp_measures$trait
  fit <- twin_factors(hcp_synthetic, traits)
  data <- hcp_synthetic[1:2, traits]
  data[c(1, 5, 20)] <- NA_real_
  seen <- -c(1, 5, 20)
  z <- scale(data, fit$centre, fit$scale)[, seen]
  weights <- solve(fit$correlations[seen, seen], fit$loadings[seen, ] %*% fit$phi)
  expect_within(as.matrix(predict(fit, data)), z %*% weights, 1e-10)
})

test_that("the span of the pairs is orthonormal, also where some pairs repeat others", {
  x <- withr::with_seed(1, matrix(abs(rnorm(600)), 12))[c(1:12, 3, 3), ]
  span <- span_of_pairs(x)
  expect_within(crossprod(span$basis), diag(12), 1e-10)
  expect_within(tcrossprod(span$reduced, span$basis), x, 1e-10)
})
