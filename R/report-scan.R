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
  content <- NextMethod()
  table <- main_table(x)
  traits <- count_of(nrow(table), if (is_connectome(x$geometry)) "edge" else "trait")
  if (isTRUE(x$settings$baseline)) traits <- paste("the change in", traits)
  content$title <- if (is.null(x$settings$with)) {
    paste("Heritability of", traits)
  } else {
    paste("Genetic correlations of", traits, "with", x$settings$with)
  }
  content$settings <- scan_arguments_used(x$settings)
  content$method <- c(content$method, glossary(names(table)))
  content$tables <- c(
    list(Clusters = cluster_cells(utils::head(leading_clusters(x, 0.05), 30)), Regions = x$regions),
    trait_tables(x, table), content$tables["Shares across traits"]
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
  figure <- function(drawing, rows) {
    if (!is.null(drawing)) report_figure(drawing, rows, height = attr(drawing, "inches"))
  }
  is_listed <- nrow(x$table) <= most_named_traits
  regions <- if (NROW(x$regions) > 1) unless_refused(plot(x, "regions"))
  Filter(length, list(
    Estimates = figure(unless_refused(plot(x)), if (is_listed) nrow(x$table) else 22),
    Regions = figure(regions, NROW(x$regions))
  ))
}
# nolint end

# A peak's place is one cell, so that the table fits the page.
cluster_cells <- function(clusters) {
  places <- intersect(c("structure", "vertex", "x_mm", "y_mm", "z_mm"), names(clusters))
  if (length(places) == 0 || nrow(clusters) == 0) {
    return(clusters)
  }
  part <- function(form, ...) {
    values <- unname(as.list(clusters[intersect(c(...), places)]))
    if (length(values) > 0) ifelse(is.na(values[[1]]), "", do.call(sprintf, c(form, values)))
  }
  clusters[[places[1]]] <- trimws(paste(
    part("%s", "structure"), part("vertex %d", "vertex"),
    part("(%d, %d, %d mm)", "x_mm", "y_mm", "z_mm")
  ))
  names(clusters)[names(clusters) == places[1]] <- "peak"
  clusters[!names(clusters) %in% places]
}

trait_tables <- function(x, table) {
  if (has_places(x)) {
    rows <- strongest_first(x$table, 10)
    shown <- with_places(x, table[rows, ], rows)
    if (!is.null(shown[["vertex"]])) shown$vertex <- as.character(shown$vertex)
    return(list("The places with the smallest p-values" = shown))
  }
  if (nrow(table) <= most_report_rows) {
    return(list(Traits = table))
  }
  list("The 100 traits with the smallest p-values" = table[strongest_first(x$table, 100), ])
}

# A scan's settings also record what it found out for itself, and defaults that had no effect.
scan_arguments_used <- function(settings) {
  is_off <- vapply(settings, function(value) isTRUE(value == 0), TRUE)
  settings[!names(settings) %in% c(
    "stratified", "balanced", "rescans", "signs", "restricted",
    if (isTRUE(settings$bounded)) "bounded",
    setdiff(names(settings)[is_off], c("robust", "na_codes", "reml", "opposite_sex", "visit")),
    if (!identical(settings[["cluster"]], "mass")) "cluster_threshold"
  )]
}

describe_scan_model <- function(x) {
  settings <- x$settings
  c(
    sprintf(
      "An %s model was fitted to each trait by %smaximum likelihood.", toupper(x$type),
      if (isTRUE(settings$restricted)) "restricted " else ""
    ),
    if (isTRUE(settings$baseline)) "Each trait is the later value minus the baseline value.",
    if (length(hemisphere_files(x$geometry)) > 0) "Both hemispheres were corrected together.",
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
  method <- x$settings[["cluster"]]
  c(
    if (identical(method, "tfce")) {
      "p (cluster) is family-wise, after threshold-free cluster enhancement (Smith and Nichols,
       2009) with H = 2, and E = 0.5 in a volume, a grid or a connectome, or 1 elsewhere."
    },
    if (identical(method, "mass")) {
      "p (cluster) is family-wise, for the sum of the squared z over each cluster."
    },
    if (!is.null(method) && is_connectome(x$geometry) && !isTRUE(x$settings$neighbours)) {
      "Edges that share a node are neighbours, as in the network-based statistic (Zalesky et al.,
       2010)."
    },
    if (!is.null(x$clusters[["vertex"]])) "Vertices are counted from 0.",
    if (!is.null(x$regions)) {
      "A region has the plain mean of its traits' heritabilities, and an estimate of that mean
       that lets each trait's variances pass their bounds, with a sandwich interval. Both are then
       held within 0 to 1."
    },
    if (!is.null(x$regions$h2_pattern)) {
      "The heritability of its pattern is the sum of its traits' additive genetic variances over the
       sum of their total variances (Ge et al., 2016), found in the same way."
    }
  )
}
