design_of <- function(formula, data) condition_design(design_matrix(covariate_frame(formula, data)))

covariates <- withr::with_seed(1, data.frame(
  age = runif(50, 8, 16), sex = c("F", "M"), y = rnorm(50),
  site = factor(rep(c("a", "b"), each = 25), c("a", "b", "unused"))
))

test_that("a conditioned design gives lm's coefficients, and drops what lm drops", {
  formula <- ~ age * sex + I(age / 12) + site
  design <- design_of(formula, covariates)
  expected <- coef(lm(update(formula, y ~ .), covariates))
  expect_equal(design$aliased, names(expected)[is.na(expected)])
  expect_equal(
    drop(design$to_user %*% qr.solve(design$x, covariates$y)), na.omit(expected), ignore_attr = TRUE
  )
  expect_equal(drop(design$x %*% design$constant), rep(1, 50))
})

test_that("a mean of 1e9 and dates cost no precision", {
  fitted_with <- function(age) {
    covariates$age <- age
    design <- design_of(~ age * sex, covariates)
    expect_lt(kappa(design$x), 1000)
    qr.fitted(qr(design$x), covariates$y)
  }
  plain <- fitted_with(covariates$age)
  expect_within(fitted_with(covariates$age + 1e9), plain, 1e-5)
  expect_within(fitted_with(as.POSIXct("2020-01-01") + 86400 * covariates$age), plain, 1e-8)
})

test_that("a covariate with one value is dropped and named", {
  expect_equal(design_of(~ age + sex, covariates[covariates$sex == "F", ])$aliased, "sex")
})

test_that("numbers that arrived as text, undefined terms and huge designs are refused", {
  covariates$height <- sub(".", ",", round(covariates$age / 7, 2), fixed = TRUE)
  expect_refusal(design_of(~height, covariates), 'height holds text, such as "1,')
  expect_refusal(design_of(~ I(age / 0), covariates), "infinite in 50 rows")
  expect_refusal(design_of(~ cut(age, c(0, 10)), covariates), "is undefined in")
  expect_refusal(design_of(~id, data.frame(id = factor(1:2000))), "limits are 1,500 columns")
})
