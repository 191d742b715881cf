# What a report says about the analyses of many traits; see report_content().
# nolint start: object_name_linter.

#' @export
main_table.twin_falconer <- function(x) heritability(x)

#' @export
report_parts.twin_falconer <- function(x) {
  shares <- heritability(x)
  table <- tidy(x)
  tables <- heritability_tables(
    shares, sprintf("Falconer's estimates, with %s%% intervals", 100 * x$level), "Twin correlations"
  )
  pairs <- table[match(tables[["Twin correlations"]]$effect, table$trait), c("nMZ", "nDZ")]
  tables[["Twin correlations"]][c("MZ pairs", "DZ pairs")] <- pairs
  if ("rOS" %in% names(table)) {
    tables[["Pairs of opposite sex"]] <-
      data.frame(trait = table$trait, pairs = table$nOS, correlation = table$rOS)
  }
  if (x$settings$rule == "han2020") {
    tables[["Heritability by the rule of Han and Adolphs"]] <-
      table[c("trait", "model", "estimate", "lower", "upper")]
  }
  list(
    title = "Twin correlations and Falconer's estimates", census = x$census, tables = tables,
    method = c(describe_method(x), glossary(shares$component)), settings = x$settings,
    figures = c(
      if ("h2" %in% shares$component) list(Heritability = report_figure(plot(x), nrow(table))),
      list("Twin correlations" = report_figure(plot(x, "correlations"), nrow(table)))
    )
  )
}

#' @export
describe_method.twin_falconer <- function(x) {
  paste(
    sprintf(
      "Shares follow from %s twin correlations by Falconer's formulas, and are not clipped to 0 to
       1. The correlations have %s intervals%s, and those of the shares are derived from them.",
      sub("pearson", "Pearson", x$method), if (x$method == "pearson") "Fisher's" else "F",
      if (x$settings$robust) ", widened where the data are not normal" else ""
    ),
    if (x$settings$rule == "han2020") {
      "By the rule of Han and Adolphs (2020), rMZ is taken as the heritability where it exceeds
       twice rDZ."
    },
    describe_covariates(x$settings, "were regressed out first")
  )
}

#' @export
report_parts.twin_classify <- function(x) {
  content <- NextMethod()
  content$title <- "Classification of MZ and DZ pairs"
  content$checks <- content$tables["Ridge penalties"]
  content$checks[[1]]$alpha <- format_design(content$checks[[1]]$alpha)
  content$tables[["Ridge penalties"]] <- NULL
  content$problems <- leak_note(x$settings$protocol)
  content
}

#' @export
describe_method.twin_classify <- function(x) {
  settings <- x$settings
  paste(
    sprintf(
      "A ridge classifier and a random forest of %s were trained to tell MZ from DZ pairs by the
       co-twins' absolute differences in standardised traits. Each random split held out %s%% for
       testing. An accuracy's brackets hold the middle 95%% of splits, and are not a confidence
       interval. A p-value comes from permuting zygosity among families.",
      count_of(settings$trees, "tree"), 100 * settings$test_share
    ),
    describe_covariates(settings, "were regressed out first")
  )
}

#' @export
report_figures.twin_classify <- function(x) {
  list(
    "Weights of the traits" = report_figure(plot(x), length(x$traits), 8),
    "Mean ROC curves" = report_figure(plot(x, "roc"))
  )
}

#' @export
report_parts.twin_identify <- function(x) {
  content <- NextMethod()
  content$rests_on <- tabulate(1 + (x$table$rank > 1), 2)
  content
}

#' @export
report_figures.twin_identify <- function(x) {
  list(Results = report_figure(plot(x), has_counts = TRUE))
}

#' @export
describe_method.twin_identify <- function(x) {
  paste(
    sprintf(
      "Everyone was ranked by Euclidean distance from each probe, over %s. A hit is a probe whose
       %s came first. Chance levels and the p-value come from %s of the identities.",
      count_of(length(x$traits), "standardised trait"), x$target,
      count_of(length(x$permuted_hits), "permutation")
    ),
    describe_covariates(x$settings, "were regressed out first")
  )
}

#' @export
describe_method.twin_reliability <- function(x) {
  "Each estimate is Pearson's correlation between two visits, with Fisher's interval."
}

#' @export
report_figures.twin_reliability <- function(x) {
  list(Reliability = report_figure(plot(x), nrow(x$table)))
}

#' @export
describe_method.twin_factors <- function(x) {
  sprintf(
    "The correlations of %s have %s above 1. %s extracted by principal axes, and rotated by promax
     with Kaiser's normalisation.",
    count_of(nrow(x$loadings), "trait"), count_of(sum(x$eigenvalues > 1), "eigenvalue"),
    count_of(ncol(x$loadings), "factor was", "factors were")
  )
}

#' @export
report_figures.twin_factors <- function(x) {
  list(
    Loadings = report_figure(plot(x), nrow(x$loadings) + 5),
    Eigenvalues = report_figure(plot(x, "scree"))
  )
}

#' @export
describe_method.twin_agreement <- function(x) {
  "Falconer's heritabilities and the classifiers' absolute weights were correlated across traits by
   Spearman's method. The weights rank traits, and are not heritabilities."
}

#' @export
report_figures.twin_agreement <- function(x) {
  traits <- length(unique(tidy(x)$trait))
  list("Estimates and their agreement" = report_figure(plot(x), traits, 10))
}

#' @export
report_parts.twin_domains <- function(x) {
  content <- NextMethod()
  content$title <- "Difference between two domains of traits"
  content$problems <- x$notes
  content
}

#' @export
describe_method.twin_domains <- function(x) {
  sprintf(
    "The domains' means were compared in %s of the traits%s. The p-values are two-sided, and not
     corrected for testing several sets of estimates.", count_of(x$permutations, "permutation"),
    if (is.null(expected_note(x))) "" else "' residuals from a regression on reliability"
  )
}

#' @export
describe_method.twin_describe <- function(x) {
  paste(
    "Means, SDs and prevalences are those of everyone with a value, single twins included. Twin
     correlations of numbers are intraclass, and those of pairs that span two groups are
    Pearson's.",
    if (length(x$levels) > 0) {
      "A tetrachoric or polychoric correlation comes from the complete pairs of its own row."
    },
    if (x$robust) "Their intervals allow for traits that are not normal."
  )
}

#' @export
report_figures.twin_describe <- function(x) {
  drawing <- unless_refused(plot(x))
  rows <- nrow(x$table) / ceiling(sqrt(length(unique(x$table$trait))))
  if (!is.null(drawing)) list("Observed correlations" = report_figure(drawing, 1.5 * rows))
}

#' @export
describe_method.twin_cotwin <- function(x) {
  paste(
    if (is.null(x[["ratio"]])) {
      "The exposure's effect was estimated among everyone, between DZ co-twins and between MZ
       co-twins. The last is free of confounding by genes and the shared environment, but not by
       what co-twins do not share, and error in the exposure shrinks it most."
    } else {
      "MZ twins share the exposure. Its effect was estimated among everyone, between DZ twins and
       full siblings, and between the means of their families. The second is free of whatever a
       family shares. Its ratio to the first has Fieller's interval."
    },
    "Discordant pairs differ in the exposure.",
    if (x$robust) "Errors are clustered by family." else "The population's errors are clustered."
  )
}

#' @export
report_figures.twin_cotwin <- function(x) {
  rows <- 14 * length(unique(x$table$term))
  list("The effect by comparison" = report_figure(plot(x), rows, has_counts = TRUE))
}

# An odds ratio within pairs divides the informative pairs in two, so it gives the smaller part.
#' @export
report_parts.twin_cotwin <- function(x) {
  content <- NextMethod()
  table <- x$table[!is.na(x$table$estimate), ]
  smaller <- if (x$kind != "continuous") table$informative * stats::plogis(-abs(table$estimate))
  content$rests_on <- stats::na.omit(round(c(table$discordant, smaller)))
  content
}

#' @export
id_sources.twin_cotwin <- function(x) list(formulas = list(str2lang(x$formula)))
# nolint end
