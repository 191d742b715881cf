#' What every result has in common
#'
#' Every analysis returns plain R data, which you can save with [saveRDS()]. [readRDS()] loads the
#' package, so a saved result prints even before you call `library(heritwin)`.
#'
#' A result has the class `twin_result` and a format number. The number is its element `format`, or
#' its attribute `format` if the result is a data frame. Later versions of heritwin read saved
#' results. Earlier versions refuse a format that they do not know.
#'
#' * `print()` gives the main table. `summary()` opens with who was analysed and with every row
#'   left out. It then lists the choices that the defaults made: what the data showed, what was
#'   done, and the argument that changes it.
#' * `tidy()` and `as.data.frame()` give the result as a plain data frame. For [twin_hlm()],
#'   `as.data.frame()` gives the draws, as in brms.
#' * A result that is a data frame stays a result when rows are picked. It becomes a plain data
#'   frame when columns are picked or renamed, or when it is bound to others.
#' * `nobs()` counts the rows of data that were analysed.
#' * A function that does not apply to a result, such as `coef()` on a classifier, gives a
#'   `heritwin_error` that names the functions that do.
#'
#' An interval has the probability `level` and the columns `lower` and `upper`. The one exception is
#' `tidy()` on the coefficients of [twin_sem()] and [twin_hlm()], which has broom's names.
#'
#' @section What a result holds:
#' A fit from [twin_sem()] or [twin_hlm()] holds the columns that its model uses, for every row of
#' the data: ids, traits and covariates. That lets it predict and refit, so **treat a saved fit as
#' you treat the data**. Factor scores and other results about single people are data too. No result
#' holds another column or any other object of your session.
#'
#' A plot holds only what it draws. It holds single people's values if it shows them, and it never
#' holds an id. A [twin_report()] and the table of [format()][format.twin_result] hold only
#' summaries.
#'
#' @param x,object The result of any analysis.
#' @param row.names,optional As in [as.data.frame()].
#' @param ... Must be empty, except that `as.data.frame()` takes what R passes to it.
#' @return A data frame, or from `nobs()` a count.
#' @examples
#' fit <- twin_falconer(hcp_synthetic, hcp_measures$trait[1:3], id = "fam", zyg = "zyg")
#' as.data.frame(fit)
#' nobs(fit)
#' try(coef(fit))
#' @name twin_result
NULL

# A namespace is saved as its name, and loaded by readRDS(). So a result that refers to ours finds
# its methods in a session that has not called library().
new_result <- function(fields, class) {
  structure(c(list(format = fit_format), fields), class = c(class, "twin_result"), home = topenv())
}

# A result that is a data frame holds its other fields, `...`, as attributes.
new_result_table <- function(table, class, ...) {
  class <- c(class, "twin_table", "twin_result", "data.frame")
  structure(table, class = class, format = fit_format, home = topenv(), ...)
}

check_result <- function(x, class, maker = class, arg = rlang::caller_arg(x)) {
  if (missing(x) || !inherits(x, class)) {
    abort_heritwin("{.arg {arg}} must be a result of {.or {.fn {maker}}}.")
  }
  check_format(x)
}

# How a method on a result starts. It returns the result in the present format. Its argument's name
# keeps clear of those in `...`.
check_method <- function(.result, ...) {
  .result <- check_format(.result)
  check_no_dots(...)
  invisible(.result)
}

check_row_names <- function(names, table) {
  valid <- (is_text(names) || is.integer(names) && !anyNA(names)) && !anyDuplicated(names)
  if (!is.null(names) && !(valid && length(names) == nrow(table))) {
    abort_heritwin("{.arg row.names} must be {count_of(nrow(table), 'different name')}.")
  }
  table
}

census_of <- function(x) if (is.data.frame(x)) attr(x, "census") else x[["census"]]

# nolint start: object_name_linter.
#' @rdname twin_result
#' @export
as.data.frame.twin_result <- function(x, row.names = NULL, optional = FALSE, ...) {
  as.data.frame(check_row_names(row.names, tidy(x)), row.names, optional, ...)
}
# nolint end

#' @rdname twin_result
#' @export
nobs.twin_result <- function(object, ...) {
  # R's own functions pass `use.fallback`.
  if (!identical(...names(), "use.fallback")) check_no_dots(...)
  census_of(check_format(object))$rows %||% abort_no_method("nobs", object)
}

# Unless its class knows better, a result is its own table or holds it as `table`.
#' @rdname twin_result
#' @export
tidy.twin_result <- function(x, ...) {
  check_method(x, ...)
  if (is.data.frame(x)) plain_table(x) else x$table
}
