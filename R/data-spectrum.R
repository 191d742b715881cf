# Eigenvalues and eigenvectors of symmetric matrices. LAPACK can neither show its progress nor be
# interrupted, so large matrices go to the engine.

# LAPACK takes under a second for these, even with the reference BLAS.
is_quickly_decomposed <- function(x) nrow(x) <= 700

# From the largest down.
matrix_eigenvalues <- function(x) {
  if (is_quickly_decomposed(x)) {
    return(eigen(x, symmetric = TRUE, only.values = TRUE)$values)
  }
  found <- rotate_values(reduce_views(list(whole_view(x))), list(matrix(0, nrow(x), 1)))
  sort(found[[1]]$eigenvalues, decreasing = TRUE)
}

has_eigenvalues_above <- function(x, least) {
  if (!is_quickly_decomposed(x)) {
    return(min(matrix_eigenvalues(x)) > least)
  }
  !is.null(tryCatch(chol(x - diag(least, nrow(x))), error = function(error) NULL))
}

# The `values` and `vectors`, as eigen() gives them.
matrix_spectrum <- function(x) {
  if (is_quickly_decomposed(x)) {
    return(unclass(eigen(x, symmetric = TRUE)))
  }
  decompose <- function(job) matrix_spectrum_cpp(whole_view(x), job)
  found <- run_engine(decompose, "Finding eigenvectors", nrow(x), 1)
  falling <- order(-found$values)
  list(values = found$values[falling], vectors = found$vectors[, falling, drop = FALSE])
}
