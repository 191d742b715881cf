#' Methods for scans of many traits
#'
#' * `print()` counts the traits by status and by significance, and lists the strongest. `summary()`
#'   first says who was analysed.
#' * `as.data.frame()` and `tidy()` give the table described in [twin_scan()].
#' * `heritability()` gives the shares in the layout of the other fits. Their limits are NA unless
#'   the scan computed intervals.
#' * `coef()` gives the covariates' effects as a matrix with a row per trait, which [write_maps()]
#'   takes. In a scan that uses `with`, they come from the model of each trait alone. An effect is
#'   NA if its covariate does not vary among the people who have that trait.
#'
#' After a scan of connectomes or of a grid, `as.matrix()` and `as.array()` put one column back in
#' the shape of a person's values. [plot()][plot.twin_scan] draws the results.
#'
#' @param x,object A result of [twin_scan()].
#' @param table String: the table of `"traits"`, or of `"clusters"` or `"regions"`; see
#'   [twin_scan_images].
#' @param map String: the column of the table to arrange as a matrix or an array.
#' @param statistic String: each effect's `"estimate"`, its standard error `"se"` under the model,
#'   or their ratio `"z"`.
#' @param alpha Number between 0 and 1: the level at which traits count as significant.
#' @param level Number: the probability of the intervals, which must be that of the scan.
#' @param digits Whole number: the decimals to print.
#' @param ... Must be empty.
#' @return A data frame, a matrix, an array or a summary.
#' @examples
#' # Synthetic data with a family effect and no heritability.
#' people <- data.frame(fam = rep(1:200, each = 2), zyg = rep(c("MZ", "DZ"), each = 200))
#' y <- matrix(rnorm(200 * 300), 200)[people$fam, ] + rnorm(400 * 300)
#' scan <- twin_scan(y, people, id = "fam", zyg = "zyg")
#' summary(scan)
#' plot(scan, type = "qq")
#' @name twin_scan_methods
NULL

scan_shares <- function(scan) names(scan_model(scan$type)$shares)

# The shares, and what rescans, pairs of opposite sex or a behaviour add to them.
scan_estimates <- function(scan) {
  c(scan_shares(scan), intersect(c(rescan_shares, "rOS", "rG", "rP"), names(scan$table)))
}

#' @rdname twin_scan_methods
#' @export
tidy.twin_scan <- function(x, table = "traits", ...) {
  x <- check_method(x, ...)
  switch(check_choice(table, c("traits", "clusters", "regions")),
    traits = x$table,
    clusters = x$clusters %||% abort_heritwin("Scan again with {.arg cluster} to get clusters."),
    regions = x$regions %||% abort_heritwin("Scan again with {.arg regions} to get their means.")
  )
}

#' @rdname twin_scan_methods
#' @export
heritability.twin_scan <- function(x, level = x$level, ...) { # nolint: object_name_linter.
  x <- check_method(x, ...)
  if (!identical(level, x$level)) {
    abort_heritwin(
      "Scan again with {.code intervals = TRUE} to get intervals at this {.arg level}."
    )
  }
  shares <- scan_shares(x)
  stacked <- function(suffix) {
    columns <- intersect(paste0(shares, suffix), names(x$table))
    if (length(columns) > 0) as.vector(t(x$table[columns])) else NA_real_
  }
  data.frame(
    effect = rep(x$table$trait, each = length(shares)), component = shares, estimate = stacked(""),
    lower = stacked("_lower"), upper = stacked("_upper")
  )
}

#' @rdname twin_scan_methods
#' @export
coef.twin_scan <- function(object, statistic = "estimate", ...) {
  object <- check_method(object, ...)
  found <- object$coefficients %||%
    abort_heritwin("This scan was saved without its coefficients. Run it again.")
  values <- switch(check_choice(statistic, c("estimate", "se", "z")),
    estimate = found$estimate, se = found$se, z = found$estimate / found$se
  )
  `rownames<-`(values, object$table$trait)
}

# Format 1 kept no other settings, and its tests were the classical ones.
#' @export
from_format_1.twin_scan <- function(x) { # nolint: object_name_linter.
  x$settings <- list(type = x$type, robust = FALSE, permutations = length(x$maxima))
  x
}

#' @rdname twin_scan_methods
#' @export
print.twin_scan <- function(x, alpha = 0.05, digits = 3, ...) {
  x <- check_method(x, ...)
  counts <- scan_counts(x, alpha)
  print_result(x, counts[1], strongest_traits(x), digits, c(counts[2], "Strongest evidence:"))
}

#' @rdname twin_scan_methods
#' @export
summary.twin_scan <- function(object, alpha = 0.05, ...) {
  object <- check_method(object, ...)
  check_probability(alpha)
  fitted <- object$table[object$table$status == "ok", scan_estimates(object)]
  quartiles <- c(min = 0, q25 = 0, median = 0, q75 = 0, max = 0)
  quantiles <- t(vapply(fitted, stats::quantile, quartiles, na.rm = TRUE))
  top_ten <- function(table) utils::head(table %||% data.frame(), 10)
  new_summary(
    object, "Leading clusters" = top_ten(leading_clusters(object, alpha)),
    "Heritability of the first regions" = top_ten(object$regions),
    "Strongest evidence" = strongest_traits(object),
    "Shares across traits" = named_rows(quantiles, "component"),
    notes = c(scan_counts(object, alpha), cluster_threshold_note(object$settings))
  )
}

# The significant ones, or else the first three.
leading_clusters <- function(scan, alpha) {
  if (!is.null(scan$clusters)) {
    clusters <- utils::head(scan$clusters, max(sum(scan$clusters$p_cluster <= alpha), 3))
    with_places_shown(clusters[names(clusters) != "peak" | !has_places(scan)])
  }
}

# Whole millimetres, and no column that is empty.
with_places_shown <- function(table) {
  places <- intersect(c("x_mm", "y_mm", "z_mm"), names(table))
  table[places] <- lapply(table[places], function(x) as.integer(round(x)))
  if (!is.null(table[["structure"]])) table$structure <- structure_words(table$structure)
  Filter(function(column) nrow(table) == 0 || !all(is.na(column)), table)
}

# Other programs state their threshold as z, and 3.1 would be a far lower one here.
cluster_threshold_note <- function(settings) {
  if (identical(settings[["cluster"]], "mass")) {
    sprintf(
      "Clusters join neighbours with %s > %.2f, the square root of cluster_threshold = %s.",
      if (is.null(settings$with)) "z" else "|z|", sqrt(settings$cluster_threshold),
      settings$cluster_threshold
    )
  }
}

# The traits by status, and by significance.
scan_counts <- function(scan, alpha) {
  check_probability(alpha)
  statuses <- table(droplevels(factor(scan$table$status, scan_statuses)))
  below <- function(p) format_count(sum(scan$table[[p]] <= alpha, na.rm = TRUE))
  permutations <- length(scan$maxima)
  with <- scan$settings$with
  c(
    paste0(
      toupper(scan$type), " scan of ", if (isTRUE(scan$settings$baseline)) "the change in ",
      count_of(nrow(scan$table), "trait"), ": ",
      toString(paste(format_count(as.vector(statuses)), names(statuses)))
    ),
    paste0(
      if (is.null(with)) "Heritable" else paste("Genetically correlated with", with),
      " at ", alpha, ": ", below("p"), " uncorrected, ", below("p_fdr"), " by FDR",
      if (permutations > 0) {
        paste0(
          ", ", below("p_fwe"), " family-wise",
          if (!is.null(scan$clusters)) paste0(", ", below("p_cluster"), " in clusters"),
          " (", count_of(permutations, "permutation"), ")"
        )
      },
      if (isTRUE(scan$settings$stratified)) stratified_sentence
    )
  )
}

stratified_sentence <- paste(
  ". Zygosity is confounded with the covariates, so p compares MZ and DZ families only within",
  "strata that are alike in them."
)

strongest_traits <- function(scan) {
  columns <- c(
    "trait", scan_estimates(scan), "p", "p_fdr", if (length(scan$maxima) > 0) "p_fwe",
    if (!is.null(scan$clusters)) "p_cluster"
  )
  rows <- strongest_first(scan$table, 5)
  with_places(scan, scan$table[rows, columns], rows)
}

# The number of a voxel or a vertex tells a reader nothing, so its place stands in for it.
with_places <- function(scan, table, rows) {
  if (!has_places(scan)) {
    return(table)
  }
  places <- c(
    if (nlevels(scan$atlas) > 0) list(region = as.character(scan$atlas[rows])),
    trait_locations(scan$geometry, rows)
  )
  with_places_shown(data.frame(places, table[names(table) != "trait"]))
}

has_places <- function(scan) length(scan$geometry[["parts"]]) > 0

strongest_first <- function(table, count) {
  utils::head(order(table$p, -table$statistic, na.last = NA), count)
}
