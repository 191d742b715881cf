test_that("the engine's spectrum of a large matrix is LAPACK's", {
  local_package_bindings(is_quickly_decomposed = function(x) FALSE)
  x <- withr::with_seed(1, tcrossprod(matrix(rnorm(201 * 150), 201))) / 150 - diag(0.1, 201)
  found <- matrix_spectrum(x)
  expect_within(found$values, eigen(x)$values, 1e-11)
  expect_equal(matrix_eigenvalues(x), found$values)
  expect_within(found$vectors %*% (found$values * t(found$vectors)), x, 1e-11)
  expect_within(crossprod(found$vectors), diag(201), 1e-12)
  expect_true(has_eigenvalues_above(x, -0.11))
  expect_false(has_eigenvalues_above(x, -0.09))
})

test_that("a matrix that joins too many people is refused before its entries are checked", {
  local_package_bindings(max_rotated_family = 30L)
  people <- data.frame(id = paste0("p", 1:40), y = sin(1:40))
  related <- `dimnames<-`(diag(40) + 0.01, list(people$id, people$id))
  fit <- function(x, data = people) twin_sem(y ~ 1, data, person = "id", relatedness = x)
  broken <- `[<-`(related, 5, 9, NA)
  for (x in list(broken, as.data.frame(broken), Matrix::Matrix(broken))) {
    expect_refusal(fit(x), "40 people whom")
  }
  expect_refusal(fit(broken, people[1:30, ]), "asymmetric")
})

test_that("columns with gaps have R's own moments", {
  y <- withr::with_seed(1, cbind(a = 1e9 + rnorm(50), b = rexp(50), c = 0.1, d = NA))
  y[c(1, 7, 60)] <- NA
  expect_equal(column_sds(y)[1:2], apply(y[, 1:2], 2, sd, na.rm = TRUE))
  expect_identical(column_sds(y)[3:4], c(c = 0, d = 0))
  expect_equal(z_scores(y[, 1:2]), scale(y[, 1:2]), ignore_attr = TRUE, tolerance = 1e-6)
  expect_identical(looks_normal(y), c(TRUE, FALSE, NA, NA))
})
