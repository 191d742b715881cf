# The linear algebra of errors and tests. Its matrices have a row for each moment, and so can have
# thousands.

# a %*% b. The engine's is many times quicker than the reference BLAS, and can be interrupted.
product <- function(a, b) {
  multiply <- function(job) sem_product_cpp(a, t(b), job)
  if (as.double(length(a)) * ncol(b) < 1e8) {
    return(multiply(list()))
  }
  run_engine(multiply, "Estimating errors", 1, getOption("mc.cores", 2))
}

# t(x) %*% middle %*% x, for a symmetric `middle`.
quadratic_form <- function(x, middle) product(t(product(middle, x)), x)

block_diagonal <- function(a, b) {
  result <- matrix(0L, nrow(a) + nrow(b), ncol(a) + ncol(b))
  result[seq_len(nrow(a)), seq_len(ncol(a))] <- a
  result[nrow(a) + seq_len(nrow(b)), ncol(a) + seq_len(ncol(b))] <- b
  result
}

invert_estimable <- function(covariance) {
  kept <- diag(covariance) > 0
  if (any(kept)) covariance[kept, kept] <- chol2inv(chol(covariance[kept, kept]))
  covariance
}

# The rows of a semi-definite matrix's Cholesky factor that are not zero, with their `pivot`.
pivoted_root <- function(x, tolerance) {
  root <- suppressWarnings(chol(x, pivot = TRUE, tol = tolerance))
  structure(root[seq_len(attr(root, "rank")), , drop = FALSE], pivot = attr(root, "pivot"))
}

# Weights that combine some vectors into an orthonormal basis of them, from their `inner` products.
orthonormal_weights <- function(inner, tolerance = 1e-9) {
  scale <- 1 / sqrt(pmax(diag(inner), 1e-14 * max(diag(inner)), 1e-300))
  root <- pivoted_root(inner * outer(scale, scale), tolerance)
  kept <- seq_len(nrow(root))
  chosen <- attr(root, "pivot")[kept]
  weights <- matrix(0, nrow(inner), length(kept))
  # A model can have nothing left to estimate, as where a prevalence sets its only threshold.
  if (length(kept) > 0) {
    weights[chosen, ] <- backsolve(root, diag(length(kept)), length(kept)) * scale[chosen]
  }
  weights
}

# Columns that span `directions`, and whose products through `information` are the identity. The
# same combinations of the columns of `carried` are an attribute.
whiten <- function(directions, information, carried = directions[0, , drop = FALSE]) {
  weights <- orthonormal_weights(quadratic_form(directions, information))
  structure(t(product(t(weights), t(directions))), carried = product(carried, weights))
}

# A symmetric matrix, in an orthonormal basis of what `directions` do not span.
in_complement <- function(x, directions) {
  sizes <- sqrt(colSums(directions^2))
  directions <- directions[, sizes > 1e-5 * max(sizes, 0), drop = FALSE]
  if (ncol(directions) == 0) {
    return(x)
  }
  basis <- product(directions, orthonormal_weights(product(t(directions), directions), 1e-10))
  if (ncol(basis) >= nrow(x)) {
    return(x[0, 0])
  }
  # The rows of a projection's Cholesky factor are orthonormal.
  rest <- pivoted_root(diag(nrow(x)) - product(basis, t(basis)), 0.1 / nrow(x))
  quadratic_form(t(rest[, order(attr(rest, "pivot")), drop = FALSE]), x)
}

# Least squares from the `products` of some predictors with themselves, and then with the responses.
# An aliased predictor gets zeros.
regress_products <- function(products, predictors) {
  own <- seq_len(ncol(products)) <= predictors
  if (predictors == 0) {
    return(products)
  }
  weights <- orthonormal_weights(products[, own, drop = FALSE], 1e-11)
  product(weights, product(t(weights), products[, !own, drop = FALSE]))
}
