#' Methods for scans of many traits
#'
#' `print()` counts the traits by status and by significance, and lists the strongest. `summary()`
#' first says who was analysed. `as.data.frame()` and `tidy()` give the table described in
#' [twin_scan()], and `heritability()` gives its shares in the layout of the other fits, with NA
#' limits unless the scan computed intervals. `coef()` gives the covariates' effects, as a matrix
#' with a row per trait, which [write_maps()] takes. With `with`, they are those of the trait's own
#' model. They are NA where a trait's gaps leave a covariate without variation.
#'
#' @param x,object A result of [twin_scan()].
#' @param table String: the table of `"traits"`, or of `"clusters"` or `"regions"`; see
#'   [twin_scan_images].
#' @param type String. `"traits"` plots each trait's `h2` or `rG` in the order of the columns, with
#'   its name and any interval if there are at most 100 named traits. `"shares"` plots the
#'   distribution of each share, and `"qq"` the p-values against those expected by chance. Images
#'   can be drawn on their `"surface"` or as `"slices"`. The default is the first of those two that
#'   applies, and otherwise `"traits"`.
#' @param map String: the column to draw on a surface or in slices. The default is `h2`. After
#'   `with` it is `rP_genetic`, the genetic part of the phenotypic correlation: `rP` times
#'   `genetic_share`. That also stands in for `rG` in a plot of more than 100 traits, because `rG`
#'   is often -1 or 1 by chance where a trait is hardly heritable.
#' @param statistic String: each effect's `"estimate"`, its standard error `"se"` under the model,
#'   or their ratio `"z"`.
#' @param alpha Number between 0 and 1: the level at which traits count as significant.
#' @param level Number: the probability of the intervals, which must be that of the scan.
#' @param digits Whole number: the decimals to print.
#' @param ... Must be empty.
#' @return A data frame, a matrix, a summary or a ggplot.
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

# The shares, and what rescans or a behaviour add to them.
scan_estimates <- function(scan) {
  c(scan_shares(scan), intersect(c(rescan_shares, "rG", "rP"), names(scan$table)))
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
  fitted <- object$table[object$table$status == "ok", scan_estimates(object)]
  quartiles <- c(min = 0, q25 = 0, median = 0, q75 = 0, max = 0)
  quantiles <- t(vapply(fitted, stats::quantile, quartiles, na.rm = TRUE))
  top_ten <- function(table) utils::head(table %||% data.frame(), 10)
  new_summary(
    object, "Strongest evidence" = strongest_traits(object),
    "Shares across traits" = named_rows(quantiles, "component"),
    "Leading clusters" = top_ten(object$clusters),
    "Mean heritability, of the first regions" = top_ten(object$regions),
    notes = scan_counts(object, alpha)
  )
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
      toupper(scan$type), " scan of ", count_of(nrow(scan$table), "trait"), ": ",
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
      if (isTRUE(scan$settings$stratified)) ". Zygosity is confounded, so p is found within strata."
    )
  )
}

strongest_traits <- function(scan) {
  columns <- c(
    "trait", scan_estimates(scan), "p", "p_fdr", if (length(scan$maxima) > 0) "p_fwe",
    if (!is.null(scan$clusters)) "p_cluster"
  )
  scan$table[strongest_first(scan$table, 5), columns]
}

strongest_first <- function(table, count) {
  utils::head(order(table$p, -table$statistic, na.last = NA), count)
}
