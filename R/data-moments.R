# The spread and shape of a matrix's columns, which may have gaps.

column_sds <- function(y) {
  centred <- sweep(y, 2, colMeans(y, na.rm = TRUE))
  sqrt(colSums(centred^2, na.rm = TRUE) / pmax(colSums(!is.na(y)) - 1, 1))
}

columns_vary <- function(y) vapply(seq_len(ncol(y)), function(j) varies(y[, j]), TRUE)

z_scores <- function(y, reference = y) {
  sweep(sweep(y, 2, colMeans(reference, na.rm = TRUE)), 2, column_sds(reference), `/`)
}

# Per column, whether Jarque and Bera's test of skew and kurtosis passes at this `level`.
looks_normal <- function(z, level = 0.01) {
  z <- z_scores(replace(z, is.infinite(z), NA))
  squares <- z * z
  moment <- function(x) colMeans(x, na.rm = TRUE)
  statistic <- colSums(!is.na(z)) * (moment(squares * z)^2 / 6 + (moment(squares^2) - 3)^2 / 24)
  unname(statistic < stats::qchisq(1 - level, 2))
}
