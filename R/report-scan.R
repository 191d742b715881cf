# What a report says about a scan; see report_content().
# nolint start: object_name_linter.

#' @export
main_table.twin_scan <- function(x) {
  estimates <- paste0(rep(scan_estimates(x), each = 3), c("", "_lower", "_upper"))
  columns <- c("trait", "n", estimates, grep("^(p$|p_)", names(x$table), value = TRUE))
  Filter(function(column) !all(is.na(column)), x$table[intersect(columns, names(x$table))])
}

#' @export
report_parts.twin_scan <- function(x) {
  x$settings$covariates <- without_constants_of(x$settings$covariates)
  content <- report_parts.default(x)
  table <- main_table(x)
  traits <- count_of(nrow(table), "trait")
  content$title <- if (is.null(x$settings$with)) {
    paste("Heritability of", traits)
  } else {
    paste("Genetic correlations of", traits, "with", x$settings$with)
  }
  content$settings <- scan_arguments_used(x$settings)
  content$method <- c(content$method, glossary(names(table)))
  content$tables <- c(
    if (nrow(table) <= most_report_rows) {
      list(Traits = table)
    } else {
      list("The 100 traits with the smallest p-values" = table[strongest_first(x$table, 100), ])
    },
    content$tables["Shares across traits"],
    list("Leading clusters" = utils::head(x$clusters, 30), Regions = x$regions)
  )
  outcomes <- as.data.frame(table(status = x$table$status), responseName = "traits")
  content$checks <- list("Outcome of the fits" = outcomes)
  content
}

#' @export
describe_method.twin_scan <- function(x) {
  paragraphs <- list(describe_scan_model(x), describe_scan_tests(x), describe_scan_maps(x))
  vapply(Filter(length, paragraphs), paste, "", collapse = " ")
}

#' @export
report_figures.twin_scan <- function(x) {
  drawing <- unless_refused(plot(x))
  is_listed <- nrow(x$table) <= most_named_traits && length(map_views(x$geometry)) == 0
  if (!is.null(drawing)) list(
    Estimates = report_figure(drawing, if (is_listed) nrow(x$table) else 22)
  )
}
# nolint end

# A scan keeps no columns, so any constant in its formula could be an id.
without_constants_of <- function(formula) {
  if (!is.null(formula)) paste0("~", deparse1(mask_constants(str2lang(formula)[[2]], NULL)))
}

# A scan's settings also record what it found out for itself, and defaults that had no effect.
scan_arguments_used <- function(settings) {
  is_off <- vapply(settings, function(value) isTRUE(value == 0), TRUE)
  settings[!names(settings) %in% c(
    "stratified", "rescans", "signs", setdiff(names(settings)[is_off], c("robust", "na_codes")),
    if (!identical(settings[["cluster"]], "mass")) "cluster_threshold"
  )]
}

describe_scan_model <- function(x) {
  settings <- x$settings
  c(
    sprintf("An %s model was fitted to each trait by maximum likelihood.", toupper(x$type)),
    if_given("Each was fitted jointly with %s, and the shares are that model's.", settings$with),
    if (isTRUE(settings$inverse_normal)) normal_scores_sentence,
    if_given("Residuals were first brought to one SD in each group of %s.", settings$variance_by),
    if (isTRUE(settings$se)) "Known error variances were kept out of the total.",
    if ("reliability" %in% names(x$table)) {
      "Rescans give each trait's reliability. The shares count the error as unique environment, the
       corrected heritability leaves it out, and n counts scans."
    },
    describe_covariates(settings, "were fitted with each model"),
    if (!is.null(x$level)) sprintf("Intervals are %s%% profile-likelihood ones.", 100 * x$level)
  )
}

describe_scan_tests <- function(x) {
  settings <- x$settings
  c(
    if (is.null(settings$with)) {
      "p is from a one-sided test of additive genetic variance."
    } else {
      "p is from a two-sided test of the genetic covariance."
    },
    if (isTRUE(settings$stratified)) {
      "It is the saddlepoint p-value of the score statistic, within strata."
    } else {
      c("It is a likelihood-ratio test.", if (isTRUE(settings$robust)) exact_estimator$inference)
    },
    "p (FDR) is adjusted by the method of Benjamini and Hochberg.",
    if (length(x$maxima) > 0) {
      sprintf(
        "p (FWE) controls the family-wise error, by the largest statistic in each of %s of %s.",
        count_of(length(x$maxima), "permutation"),
        if (isTRUE(settings$signs)) "the signs of the families' scores" else "zygosity"
      )
    }
  )
}

describe_scan_maps <- function(x) {
  c(
    if (identical(x$settings[["cluster"]], "tfce")) {
      "p (cluster) is family-wise, after threshold-free cluster enhancement (Smith and Nichols,
       2009) with H = 2, and E = 0.5 in a volume or 1 elsewhere."
    },
    if (identical(x$settings[["cluster"]], "mass")) {
      sprintf(
        "p (cluster) is family-wise, for the mass of neighbouring traits whose squared statistic
         exceeds %s.", x$settings$cluster_threshold
      )
    },
    if (!is.null(x$regions)) {
      "A region has the plain mean of its traits' heritabilities, and an estimate of that mean
       without bounds, with a sandwich interval."
    }
  )
}
