# The p-values of many genetic correlations. A scan with a behaviour tests the same model, and takes
# a small part of the time that the intervals do.

# A matrix of the traits of `y`, whose upper triangle is NA wherever the scan gives no test.
# `type` is the one fitted, and `options` are the arguments that were given.
genetic_p_values <- function(y, sample, data, covariates, type, options, cores) {
  p <- matrix(NA_real_, ncol(y), ncol(y), dimnames = rep(list(colnames(y)), 2))
  spec <- if (ncol(y) > 1) unless_refused(pair_test_spec(sample, data, covariates, type, options))
  if (is.null(spec)) {
    return(p)
  }
  block <- as_block(list(y = y), NULL)
  no_codes <- declared_codes(block, NULL, NULL)
  wait <- local_wait("Testing pairs of traits", choose(ncol(y), 2))
  for (k in seq_len(ncol(y))[-1]) {
    show_wait(wait, choose(k - 1, 2))
    spec$behaviour <- as.double(y[, k])
    earlier <- slice_block(block, seq_len(k - 1))
    fits <- unless_refused(fit_block(spec, earlier, seq_len(nrow(y)), no_codes, cores))$fits
    if (!is.null(fits)) p[seq_len(k - 1), k] <- scan_p(fits[, "statistic"], NA, sides = 2)
  }
  p
}

pair_test_spec <- function(sample, data, covariates, type, options) {
  sample$is_parent <- if (options$robust && is.null(options$type)) parent_rows(sample)
  sample <- as_scan_sample(sample, covariates, sample$columns, cbind(.parent = sample$is_parent))
  model <- choose_scan_model(options$type, sample, FALSE, options$opposite_sex)
  settings <- c(options[c("robust", "bounded", "reml")], list(
    type = type, inverse_normal = FALSE, permutations = 0, seed = NULL, na_codes = NULL, se = FALSE
  ))
  spec <- scan_spec(sample, model, scan_estimator(sample, settings), settings, data)
  if (!is_any_kin(sample)) {
    strata <- scan_strata(sample, data, covariates, sex_of_rows(data, FALSE), NULL)
    spec$weights <- as.double(zygosity_guard(sample, strata, settings)$weights)
  }
  c(spec, list(customary_codes = numeric(), wants_influence = FALSE))
}

with_genetic_tests <- function(table, p) {
  tests <- p[cbind(match(table$trait1, colnames(p)), match(table$trait2, colnames(p)))]
  tests[table$component != "rG" | !table$status %in% c("ok", "no variance")] <- NA
  data.frame(
    table[names(table) != "status"], p = tests, p_fdr = stats::p.adjust(tests, "BH"),
    table["status"]
  )
}

# `cells` has a row for each pair of traits of the result `x`.
with_genetic_p <- function(cells, x) {
  tested <- plain_table(x)[!is.na(x[["p"]]), ]
  if (nrow(tested) == 0) {
    return(cells)
  }
  pairs <- c("trait1", "trait2")
  cbind(
    cells, vctrs::vec_slice(tested[c("p", "p_fdr")], vctrs::vec_match(cells[pairs], tested[pairs]))
  )
}

genetic_p_sentence <- "p is from a two-sided likelihood-ratio test of the genetic covariance, and
                       p (FDR) is adjusted over the pairs by the method of Benjamini and Hochberg."
