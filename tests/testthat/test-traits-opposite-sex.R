data <- withr::with_seed(1, opposite_sex_twins(2, 100, 200, h2 = 0.3))
data$X2 <- data$X2 > 0.5
is_opposite <- data$fam > 300
falconer <- function(data, ...) twin_falconer(data, c("X1", "X2"), "fam", "zyg", ...)

test_that("pairs of opposite sex get their own correlation, however they are known", {
  skip_if_not_installed("psych")
  labelled <- transform(data, zyg = replace(zyg, is_opposite, "DZOS"))
  fit <- falconer(labelled)
  table <- tidy(fit)
  expect_equal(heritability(fit), heritability(falconer(labelled, same_sex = TRUE)))
  expect_equal(table$nOS, c(100, 100))
  pairs <- lapply(data[is_opposite, c("X1", "X2")], matrix, ncol = 2)
  expect_equal(table$rOS[1], psych::ICC(pairs$X1, lmer = FALSE)$results$ICC[1])
  tetrachoric <- psych::tetrachoric(table(c(pairs$X2), c(pairs$X2[, 2:1])), correct = 0)$rho
  expect_within(table$rOS[2], tetrachoric, 0.01)
  expect_equal(fit$census$choices$undo, "same_sex = FALSE")
  expect_equal(nobs(fit), nrow(data))

  expect_equal(tidy(falconer(transform(data, Gender = male))), table)
  expect_equal(tidy(falconer(data, sex = "male")), table)
  expect_equal(tidy(falconer(data, covariates = ~male))$nOS, c(100, 100))
  expect_equal(tidy(falconer(withr::with_seed(1, disguise(labelled, "X1")))), table)
})

test_that("they count as DZ on request, when few, or when no other DZ pairs are there", {
  expect_pooled <- function(data, pairs, ...) {
    fit <- falconer(data, covariates = ~male, ...)
    expect_equal(tidy(fit)$nDZ[1], pairs)
    expect_null(fit$census$choices)
  }
  expect_pooled(data, 200, same_sex = FALSE)
  expect_pooled(data[data$fam < 320, ], 119, sex = "male")
  expect_pooled(data[data$fam <= 103 | is_opposite, ], 103)
  expect_equal(tidy(falconer(data[data$fam <= 320, ], sex = "male"))$nOS, c(20, 20))
  expect_refusal(falconer(data, same_sex = FALSE, sex = "male"), "not used with")
})

test_that("a covariate on which MZ twins differ too is not taken for sex", {
  data$smokes <- withr::with_seed(2, runif(nrow(data)) < 0.3)
  expect_equal(tidy(falconer(data, covariates = ~smokes))$nDZ, c(200, 200))
})
