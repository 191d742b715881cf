# Synthetic studies of many traits, for the calibration of the defaults that suit them.

# Pairs in adjacent rows. The last `opposite` pairs are a brother and a sister.
study_pairs <- function(mz, dz, opposite = 0) {
  fam <- rep(seq_len(mz + dz + opposite), each = 2)
  is_male <- ifelse(fam > mz + dz, seq_along(fam), fam) %% 2 == 0
  data.frame(fam, zyg = ifelse(fam <= mz, "MZ", "DZ"), sex = ifelse(is_male, "M", "F"))
}

# Traits of variance 1 with these correlations of MZ, DZ and opposite-sex twins. Any two traits
# correlate by `overlap`.
study_traits <- function(people, traits, mz, dz, opposite = dz, overlap = 0) {
  first <- seq(1, nrow(people), by = 2)
  r <- ifelse(people$sex[first] == people$sex[first + 1], dz, opposite)
  r[people$zyg[first] == "MZ"] <- mz
  draw <- function(variance) {
    own <- matrix(stats::rnorm(length(r) * traits), ncol = traits)
    values <- sqrt(1 - overlap) * own + sqrt(overlap) * stats::rnorm(length(r))
    (sqrt(variance) * values)[people$fam, , drop = FALSE]
  }
  draw((1 + r) / 2) + c(1, -1) * draw((1 - r) / 2)
}

# Families are dealt to the `sites` in turn. The `components` of ancestry are wholly genetic.
with_sites <- function(people, sites, components = 0) {
  people$site <- factor(people$fam %% sites)
  people$pc <- if (components > 0) study_traits(people, components, 1, 0.5)
  people
}

# Each pair is at one of two scanners. `noisy` is the share at the noisier, for MZ and DZ pairs.
with_noisy_scanner <- function(people, noisy) {
  place <- stats::ave(people$fam, people$zyg, FUN = function(fam) rank(fam) / length(fam))
  transform(people, is_noisy = place < noisy[1 + (zyg == "DZ")])
}

# The analyses that take a data frame.
study_frame <- function(people, y) cbind(people, `colnames<-`(y, paste0("y", seq_len(ncol(y)))))

study_falconer <- function(y, people, ...) {
  traits <- paste0("y", seq_len(ncol(y)))
  twin_falconer(study_frame(people, y), traits, "fam", "zyg", ..., na_codes = FALSE)$table
}

is_missed <- function(table, truth, prefix = "") {
  limits <- table[paste0(prefix, c("lower", "upper"))]
  limits[[1]] > truth + 1e-9 | limits[[2]] < truth - 1e-9
}

# Prints the full runs' rates, which the methods page quotes. `errors` has a column per study, and
# the rows `default` and `classical`.
expect_kept <- function(errors, what, rate = 0.07) {
  if (is_slow_run()) cat("\n", what, ncol(errors), round(100 * rowMeans(errors), 1), "\n")
  expect_rate_at_most(errors["default", ], rate)
  if ("classical" %in% rownames(errors)) expect_rate_above(errors["classical", ], rate)
}

# `found` is as `errors` is.
expect_power_kept <- function(found, what, cost = 0.03) {
  if (is_slow_run()) cat("\n", what, ncol(found), "missed", round(100 * rowMeans(!found), 1), "\n")
  lost <- found["classical", ] - found["default", ]
  testthat::expect_lt(mean(lost), cost + 2.5 * stats::sd(lost) / sqrt(length(lost)))
}
