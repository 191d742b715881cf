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

# The `values` and `vectors`, as eigen() gives them. Rotating the identity gives the vectors, and a
# block of its columns stays in the cache.
matrix_spectrum <- function(x) {
  if (is_quickly_decomposed(x)) {
    return(unclass(eigen(x, symmetric = TRUE)))
  }
  reduction <- reduce_views(list(whole_view(x)))
  parts <- map_waiting(in_blocks(nrow(x), 96), label = "Finding eigenvectors", function(columns) {
    rotate_values(reduction, list(1 * outer(seq_len(nrow(x)), columns, `==`)))[[1]]
  })
  falling <- order(-parts[[1]]$eigenvalues)
  list(
    values = parts[[1]]$eigenvalues[falling],
    vectors = do.call(rbind, lapply(parts, function(part) t(part$values[falling, , drop = FALSE])))
  )
}
