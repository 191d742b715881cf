# The correlations of Table 1.

# The continuous traits that vary, standardised and free of the covariates.
correlated_values <- function(sample) {
  y <- sample$y[, !colnames(sample$y) %in% names(sample$levels), drop = FALSE]
  z <- regress_out(z_scores(y[, columns_vary(y), drop = FALSE]), sample$x)
  z[, column_sds(z) > 1e-7, drop = FALSE]
}

cell_correlations <- function(cell, sample, enough, settings) {
  traits <- colnames(sample$y)
  found <- matrix(NA_real_, length(traits), 3, dimnames = list(traits, NULL))
  numbers <- intersect(traits[enough], colnames(sample$z))
  if (length(numbers) > 0) {
    found[numbers, ] <- as.matrix(score_correlations(cell, sample, numbers, settings))
  }
  for (trait in intersect(traits[enough], names(sample$levels))) {
    found[trait, ] <- liability_correlation(cell, sample, trait, settings)
  }
  stats::setNames(data.frame(found), c("correlation", "lower", "upper"))
}

score_correlations <- function(cell, sample, traits, settings) {
  z <- sample$z[, traits, drop = FALSE]
  family <- sample$people$family
  rows <- sort(unique(c(cell$pairs)))
  set <- group_index(family[rows])
  are_sets <- !cell$across && sum(choose(tabulate(set), 2)) == nrow(cell$pairs)
  pairs <- if (cell$across) cell$pairs else rbind(cell$pairs, cell$pairs[, 2:1])
  found <- by_column_blocks(z, label = "Correlating", function(z) {
    if (are_sets && !is_of_siblings(cell)) {
      intraclass_in_sets(z[rows, , drop = FALSE], set, 1)
    } else {
      pearson_of_pairs(z, pairs, family[pairs[, 1]])
    }
  })
  found$normal <- sample$is_normal[match(traits, colnames(sample$z))]
  usable <- is.finite(found$r) & found$pairs >= min_correlated_pairs
  table <- correlation_interval(found[usable, ], settings$level, settings$robust)
  vctrs::vec_slice(table, match(seq_along(traits), which(usable)))
}

# The estimate and its limits, from a model of the cell's pairs as if each were a family.
liability_correlation <- function(cell, sample, trait, settings) {
  y <- sample$y[, trait]
  pairs <- cell$pairs[!is.na(y[cell$pairs[, 1]] + y[cell$pairs[, 2]]), , drop = FALSE]
  if (!has_liability_correlation(y[pairs[, 1]], y[pairs[, 2]])) {
    return(NA)
  }
  x <- cbind(sample$x[c(pairs), , drop = FALSE], if (cell$across) c(col(pairs)))
  x <- centred_design(x, rep(1L, nrow(x)))$x
  colnames(x) <- sprintf("x%d", seq_len(ncol(x)))
  people <- data.frame(pair = c(row(pairs)), zyg = "MZ", y = ordered(y[c(pairs)]), x)
  # At worst, a family's pairs say no more than one of them.
  per_family <- tabulate(sample$people$family[pairs[, 1]])
  overlap <- sum(per_family^2) / sum(per_family)
  level <- min(stats::pchisq(overlap * stats::qchisq(settings$level, 1), 1), 1 - 1e-9)
  formula <- stats::reformulate(c("1", colnames(x)), "y", env = baseenv())
  tryCatch(
    {
      fit <- twin_sem(
        formula, people, "pair", "zyg",
        type = "u", na_codes = FALSE, robust = settings$robust
      )
      shares <- heritability(fit, level, cores = 1)
      unlist(shares[shares$component == "rMZ", c("estimate", "lower", "upper")])
    },
    heritwin_error = function(error) NA, heritwin_warning = function(warning) NA
  )
}
