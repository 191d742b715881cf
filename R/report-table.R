#' A result's main table, as journals print it
#'
#' `format()` gives the first table of [twin_report()] as a data frame of text, for [knitr::kable()]
#' or any other maker of tables. It has a row per trait, and an estimate stands in one cell with its
#' interval: `"0.71 [0.66, 0.74]"`. P-values below 0.001 are `"<0.001"`. An effect that a Bayesian
#' fit leaves unresolved has its interval alone. An interval that has no end on one side says
#' `no limit` there.
#'
#' @param x The result of any analysis.
#' @param components Character vector: the components of [heritability()] or [genetic_cor()] to
#'   show, each in a column. The default is the shares, or every correlation.
#' @param digits Whole number: the decimals to show.
#' @param ... Must be empty.
#' @return A data frame whose columns are all character.
#' @seealso [twin_side_by_side()] puts several fits in one table.
#' @examples
#' # Synthetic data
#' fit <- twin_sem(cbind(NEOFAC_A, NEOFAC_O) ~ sex, hcp_synthetic, "fam", "zyg", type = "ae")
#' format(fit)
#' format(genetic_cor(fit), digits = 3)
#' @export
format.twin_result <- function(x, components = NULL, digits = 2, ...) {
  x <- check_method(x, ...)
  check_count(digits, 0, 15)
  table <- main_table(x)
  if (!is.null(components) && !has_components(table)) {
    abort_heritwin("This result's table has no components. Leave {.arg components} out.")
  }
  journal_table(table, components, digits)
}

# The numbers that a result is about. Unless its class knows better, they open its summary.
main_table <- function(x) UseMethod("main_table")

#' @export
main_table.default <- function(x) if (is.data.frame(x)) tidy(x) else summary(x)$tables[[1]]

#' @export
main_table.twin_sem <- function(x) heritability(x)

#' @export
main_table.twin_hlm <- function(x) heritability(x)

# Any table as text. One with a row per component gets a column for each of `components`.
journal_table <- function(table, components = NULL, digits = 2) {
  table <- plain_table(as.data.frame(table))
  if (has_components(table)) {
    return(spread_components(table, components, digits))
  }
  table <- fold_intervals(table, digits)
  vctrs::new_data_frame(Map(format_column, table, names(table), digits))
}

has_components <- function(table) {
  all(c("component", "estimate", "lower", "upper") %in% names(table))
}

spread_components <- function(table, components, digits) {
  available <- unique(table$component)
  if (!any(available %in% share_names)) components <- components %||% available
  components <- chosen_components(components, available)
  keys <- table[seq_len(match("component", names(table)) - 1)]
  if ("group" %in% names(table)) keys$group <- table$group
  spread_cells(keys, factor(table$component, components), format_estimates(table, digits))
}

# A row per distinct row of `keys`, and a column per level of `across`.
spread_cells <- function(keys, across, text) {
  rows <- vctrs::vec_unique(vctrs::vec_slice(keys, !is.na(across)))
  cells <- lapply(split(seq_along(text), across), function(own) {
    found <- text[own][vctrs::vec_match(rows, vctrs::vec_slice(keys, own))]
    replace(found, is.na(found), "")
  })
  vctrs::new_data_frame(c(lapply(rows, key_text), cells))
}

key_text <- function(x) as.character(if (is.numeric(x)) signif(x, 6) else x)

# The columns of a long table of shares that say whose they are, as one text: "F:bmi, age = 30".
effect_labels <- function(table) {
  keys <- table[seq_len(match("component", names(table)) - 1)]
  at <- keys[setdiff(names(keys), c("effect", "group"))]
  values <- Map(function(name, x) paste(name, "=", key_text(x)), names(at), at)
  effect <- join_names(table[["group"]] %||% "", as.character(table$effect))
  do.call(paste, c(list(effect), unname(values), sep = ", "))
}

# `table` has an estimate and its limits, and may have a status.
format_estimates <- function(table, digits) {
  text <- format_interval(without_unresolved(table)$estimate, table$lower, table$upper, digits)
  hidden <- is_hidden(table)
  replace(text, hidden, paste("unresolved", text[hidden]))
}

# `lower` and `upper` belong to the estimate, or else to the column before them. `h2_lower` and
# `h2_upper` belong to `h2`.
fold_intervals <- function(table, digits) {
  for (lower in grep("(^|_)lower$", names(table), value = TRUE)) {
    upper <- sub("lower$", "upper", lower)
    before <- names(table)[match(lower, names(table)) - 1]
    point <- intersect(
      c(sub("_lower$", "", setdiff(lower, "lower")), "estimate", before), names(table)
    )[1]
    if (is.numeric(table[[point]]) && upper %in% names(table)) {
      # An effect in small units would round to nothing.
      size <- max(abs(unlist(table[c(point, lower, upper)])), 0, na.rm = TRUE)
      decimals <- if (size > 1e-12) digits + max(-1 - floor(log10(size)), 0) else digits
      table[[point]] <- format_interval(table[[point]], table[[lower]], table[[upper]], decimals)
      table[c(lower, upper)] <- NULL
    }
  }
  table
}

format_interval <- function(estimate, lower, upper, digits) {
  limit <- function(x) replace(format_fixed(x, digits), is.infinite(x), "no limit")
  limits <- sprintf("[%s, %s]", limit(lower), limit(upper))
  limits[is.infinite(lower) & is.infinite(upper)] <- "[no limits]"
  limits[is.na(lower) & is.na(upper)] <- ""
  trimws(paste(replace(format_fixed(estimate, digits), is.na(estimate), ""), limits))
}

# A negative number that rounds to nothing loses its sign.
format_fixed <- function(x, digits) {
  sub("^-([0.]*)$", "\\1", sprintf("%.*f", as.integer(digits), as.double(x)))
}

format_column <- function(x, name, digits) {
  known <- if (is.numeric(x)) x[is.finite(x)]
  text <- if (!is.numeric(x)) {
    as.character(x)
  } else if (is_p_value(name)) {
    ifelse(x < 0.001, "<0.001", format_fixed(x, 3))
  } else if (startsWith(name, "ess_") || is_count_column(known, name)) {
    format_count(round(x))
  } else {
    # Weights are small, and R-hat is judged by its third decimal.
    largest <- max(abs(known), 0)
    format_fixed(x, digits + (name == "rhat" || largest > 0.001 && largest < 0.1))
  }
  replace(text, is.na(x), "")
}

is_count_column <- function(x, name) all(x == round(x)) && !name %in% c(share_names, "chisq")

# Coefficients come in any units, so each gets the decimals that show two digits of its interval's
# width. `table` has the columns estimate, lower and upper.
interval_digits <- function(table) {
  size <- ifelse((table$upper > table$lower) %in% TRUE, table$upper - table$lower, table$estimate)
  replace(pmin(pmax(1 - floor(log10(abs(size))), 0), 12), !is.finite(size) | size == 0, 2)
}

parameter_cells <- function(table) {
  digits <- interval_digits(table)
  table$estimate <- format_interval(table$estimate, table$lower, table$upper, digits)
  table[setdiff(names(table), c("lower", "upper"))]
}
