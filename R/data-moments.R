# The spread and shape of a matrix's columns, which may have gaps.

# Of each column's finite values. The `squares`, `cubes` and `fourths` are sums about the mean.
column_moments <- function(y) {
  moments <- learn_moments_cpp(y)
  moments <- matrix_columns(moments, c("count", "mean", "squares", "cubes", "fourths"))
  c(moments, list(sd = sqrt(moments$squares / pmax(moments$count - 1, 1))))
}

matrix_columns <- function(x, names) {
  stats::setNames(lapply(seq_along(names), function(k) x[, k]), names)
}

column_sds <- function(y) stats::setNames(column_moments(y)$sd, colnames(y))

columns_vary <- function(y) vapply(seq_len(ncol(y)), function(j) varies(y[, j]), TRUE)

# Each of the `values` all the way down its column of `y`. sweep() takes several times as long.
down_columns <- function(values, y) rep.int(values, rep.int(nrow(y), length(values)))

z_scores <- function(y, reference = y) {
  moments <- column_moments(reference)
  (y - down_columns(moments$mean, y)) / down_columns(moments$sd, y)
}

# Per column, whether Jarque and Bera's test of skew and kurtosis passes at this `level`.
looks_normal <- function(z, level = 0.01) {
  moments <- column_moments(z)
  skew <- moments$cubes / moments$count / moments$sd^3
  kurtosis <- moments$fourths / moments$count / moments$sd^4
  moments$count * (skew^2 / 6 + (kurtosis - 3)^2 / 24) < stats::qchisq(1 - level, 2)
}
