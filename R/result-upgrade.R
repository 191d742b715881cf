# Saved results. One of an earlier format is taken through each later format in turn.

# The layout of saved fits. Raise it, with a migration, when an older fit would no longer work.
fit_format <- 3L

check_format <- function(x) {
  format <- if (is.data.frame(x)) attr(x, "format", exact = TRUE) else if (is.list(x)) x[["format"]]
  if (is_number(format) && format > fit_format) {
    abort_heritwin(c(
      "This result has format {format}, and this version of heritwin reads up to {fit_format}.",
      i = "A later version saved it. Update heritwin, or run the analysis again."
    ))
  }
  if (is_number(format) && format < fit_format) upgrade_result(x, format) else x
}

upgrade_result <- function(x, format) {
  steps <- list(from_format_1, from_format_2)
  for (step in steps[seq_along(steps) >= format]) x <- step(x)
  if (is.data.frame(x)) attr(x, "format") <- fit_format else x[["format"]] <- fit_format
  complete_upgrade(x, format)
}

# Each step only moves fields to where the next format has them. It calls none of today's model
# code, which knows only today's layout. A class whose layout did not change needs no method.
from_format_1 <- function(x) UseMethod("from_format_1")

from_format_2 <- function(x) UseMethod("from_format_2")

# After the last step, today's code works out whatever a result of that `format` did not hold.
complete_upgrade <- function(x, format) UseMethod("complete_upgrade")

#' @export
from_format_1.default <- function(x) x

#' @export
from_format_2.default <- function(x) x

#' @export
complete_upgrade.default <- function(x, format) x
