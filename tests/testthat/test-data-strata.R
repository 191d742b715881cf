strata_of <- function(families, covariates = NULL, blocks = NULL) {
  family <- rep(seq_len(nrow(families)), each = 2)
  twins <- families[family, , drop = FALSE]
  columns <- strata_columns(twins, seq_along(family), covariates, sex_of_rows(twins, NULL), blocks)
  zygosity_strata(columns, family, families$is_mz)
}

test_that("a few categories, sex and blocks make exact cells", {
  withr::local_seed(1)
  families <- data.frame(
    site = sample(3, 300, TRUE), sex = sample(c("F", "M"), 300, TRUE), wave = c("a", NA)
  )
  families$is_mz <- runif(300) < c(0.3, 0.5, 0.7)[families$site]
  strata <- strata_of(families, ~ factor(site), "wave")
  expect_identical(strata$stratum, group_index(families[c("site", "sex", "wave")]))
  expect_identical(strata_phrase(strata), "within strata of wave, sex and factor(site)")
  expect_true(strata$confounded)

  plain <- strata_of(families["is_mz"])
  expect_identical(plain$stratum, rep(1L, 300))
  expect_false(plain$confounded)
  expect_null(strata_phrase(plain))
  expect_error(strata_of(families, blocks = "absent"), "absent", class = "heritwin_error")
})

test_that("slices of the probability of being MZ balance a continuous covariate, in any units", {
  withr::local_seed(2)
  families <- data.frame(age = rnorm(1000), site = factor(sample(30, 1000, TRUE)))
  families$is_mz <- runif(1000) < plogis(families$age)
  strata <- strata_of(families, ~ age + site)
  gap <- function(...) coef(lm(families$age ~ families$is_mz + factor(c(...))))[[2]]
  expect_gt(gap(rep(1:2, 500)), 0.6)
  expect_lt(abs(gap(strata$stratum)), 0.05)
  expect_identical(strata_of(families, ~ I(1e6 + 365 * age) + site)$stratum, strata$stratum)
})

test_that("unrelated covariates are called confounded at about the stated level", {
  withr::local_seed(3)
  called <- replicate(200, {
    families <- data.frame(age = rexp(100), sex = sample(2, 100, TRUE), is_mz = runif(100) < 0.4)
    strata_of(families, ~age)$confounded
  })
  expect_lt(mean(called), 0.1)
})
