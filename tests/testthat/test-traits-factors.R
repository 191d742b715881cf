traits <- hcp_measures$trait
fit <- twin_factors(hcp_synthetic, traits)

test_that("the nine simulated factors are recovered", {
  skip_if_not_installed("psych")
  expect_equal(glance(fit)$factors, 9)
  congruence <- psych::factor.congruence(fit$loadings, attr(hcp_synthetic, "truth")$loadings)
  expect_true(all(apply(abs(congruence), 2, max) > 0.9))
  for (type in c("loadings", "scree", "scores")) expect_draws(plot(fit, type))
  expect_output(print(summary(fit)), "^Analysed: 1,189 people")
})

test_that("loadings and scores match psych's", {
  skip_if_not_installed("psych")
  skip_if_not_installed("GPArotation")
  y <- as.matrix(hcp_synthetic[traits])
  axes <- psych::fa(y, 9, fm = "pa", rotate = "none", min.err = 1e-6, max.iter = 1000)
  rotated <- unclass(psych::kaiser(axes, rotate = "Promax")$loadings)
  same <- apply(abs(cor(rotated, fit$loadings)), 2, which.max)
  expect_within(abs(fit$loadings), abs(rotated[, same]), 1e-6)
  expect_within(fit$loadings %*% fit$phi %*% t(fit$loadings), tcrossprod(axes$loadings), 1e-8)
  regression <- psych::factor.scores(y, fit$loadings, fit$phi, method = "Thurstone")$scores
  expect_within(as.matrix(predict(fit)), regression, 1e-8)
  weighted <- apply(
    scale(y)[1:5, ], 1, function(z) coef(lm(z ~ 0 + fit$loadings, weights = 1 / axes$uniquenesses))
  )
  expect_within(as.matrix(predict(fit, method = "bartlett"))[1:5, ], t(weighted), 1e-8)
})

test_that("scores follow their rows, through gaps and into new data", {
  data <- hcp_synthetic[1:3, ]
  data[2, traits[c(1, 20)]] <- NA
  data[3, traits[1:30]] <- NA
  scores <- as.matrix(predict(fit, data))
  expect_within(scores[1, ], unlist(predict(fit)[1, ]), 1e-12)
  expect_within(scores[2, ], unlist(predict(fit)[2, ]), 0.5)
  expect_true(all(is.na(scores[3, ])))
  expect_named(predict(twin_factors(hcp_synthetic, traits, 1)), "F1")
})

test_that("impossible factor analyses are refused", {
  data <- transform(hcp_synthetic, total = NEOFAC_A + NEOFAC_O)
  expect_refusal(twin_factors(data, c(traits, "total")), "total is an exact combination")
  expect_refusal(twin_factors(data, traits, 37), "factors")
  expect_refusal(twin_factors(data, traits[1:2]), "three or more")
})

test_that("a second factor that one-factor data do not have is refused in our words", {
  withr::local_seed(1)
  outcomes <- replicate(10, {
    data <- data.frame(rnorm(300) + matrix(rnorm(1800), 300))
    tryCatch(
      ncol(suppressWarnings(twin_factors(data, names(data), 2), "heritwin_warning")$loadings),
      heritwin_error = function(error) gsub("\\s+", " ", conditionMessage(error))
    )
  })
  expect_match(outcomes, "^2$|^The traits do not support 2 factors.*at most 1\\.$")
  expect_match(outcomes, "do not support", all = FALSE)
})

test_that("negative degrees of freedom are refused, and the default avoids them", {
  expect_refusal(twin_factors(hcp_synthetic, traits[1:5], 3), "degrees of freedom.*at most 2")
  noise <- withr::with_seed(1, matrix(rnorm(4000), ncol = 4))
  two_pairs <- data.frame(noise + noise[, c(2, 1, 4, 3)] / 4)
  capped <- suppressWarnings(twin_factors(two_pairs, names(two_pairs)))
  expect_identical(ncol(capped$loadings), 1L)
  expect_match(capped$census$notes[1], "2 eigenvalues exceed 1")
})

test_that("loadings that have not converged say so", {
  # These correlations are those of one factor only in the limit of an infinite loading.
  r <- matrix(c(1, 0.2, 0.2, 0.2, 1, 0, 0.2, 0, 1), 3)
  white <- qr.Q(qr(scale(withr::with_seed(1, matrix(rnorm(300), ncol = 3)))))
  data <- data.frame(white %*% chol(r))
  warnings <- capture_warnings(unsettled <- twin_factors(data, names(data), 1))
  expect_match(warnings, "not converged", all = FALSE)
  expect_output(print(unsettled), "not converged")
})
