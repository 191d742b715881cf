# Printed tables of likelihood-ratio tests.

#' @export
format.twin_comparison <- function(x, digits = 3, ...) {
  check_method(x, ...)
  check_count(digits, 0, 15)
  columns <- Map(function(values, name) {
    is_coarse <- name %in% c("logLik", "AIC", "BIC", "chisq", "scaling", share_names)
    decimals <- if (is_coarse) min(digits, 2) else digits
    text <- if (is.double(values)) sprintf("%.*f", decimals, values) else as.character(values)
    if (name == "p.value") text <- format_p(values)
    replace(text, is.na(values), "")
  }, x, names(x))
  vctrs::new_data_frame(columns)
}

# The columns that a reader needs, as text. AIC and BIC are given above the best model's.
readable_comparison <- function(x, digits) {
  table <- format(x, digits)
  above_best <- function(values) {
    replace(sprintf("%.1f", values - min(values, Inf, na.rm = TRUE)), is.na(values), "")
  }
  is_step <- grepl("^(Equal|Same) ", x$model) & x$against == c(NA, utils::head(x$model, -1))
  is_named <- !x$against %in% c(NA, x$model[1]) & !is_step %in% TRUE
  vctrs::data_frame(
    model = paste0(x$model, ifelse(is_named, paste(" vs", x$against), "")), k = table$parameters,
    logLik = table$logLik, dAIC = above_best(x$AIC), dBIC = above_best(x$BIC), chisq = table$chisq,
    df = table$df, p = paste0(table$p.value, ifelse(x[["reference"]] %in% "mixture", "*", " ")),
    table[intersect(c("CFI", "RMSEA", share_names), names(table))]
  )
}

# As many columns as the console has room for, the most telling first.
fitting_columns <- function(table) {
  sets <- list(
    c("model", "chisq", "df", "p"), "dAIC", share_names, "k", "dBIC", "CFI", "RMSEA", "logLik"
  )
  widths <- vapply(names(table), function(name) 1 + max(nchar(c(name, table[[name]]), "width")), 0)
  shown <- sets[[1]]
  for (set in sets[-1]) {
    more <- intersect(names(table), c(shown, set))
    if (sum(widths[more]) <= getOption("width") + 1) shown <- more
  }
  shown
}

same_legend <- function(x) {
  if (any(grepl("^Same .*\\?$", x$model))) "A small p answers a question about the groups with no."
}

comparison_legend <- function(x) {
  paste(collapse = " ", c(
    if (x$model[1] %in% x$against) "Tests are against the first row unless they name another.",
    if (any(grepl("^(Equal|Same) ", x$model))) "Each equality is tested against the row above.",
    same_legend(x),
    "k counts parameters, and dAIC and dBIC are above the best model's.",
    if (any(x[["scaling"]] > 1, na.rm = TRUE)) "chisq is corrected (see the column scaling).",
    if ("mixture" %in% x[["reference"]]) "* One-sided, from a mixture of chi-squares."
  ))
}

#' @export
print.twin_comparison <- function(x, digits = 3, ...) {
  check_method(x, ...)
  table <- readable_comparison(x, digits)
  print_result(x, "Likelihood-ratio tests of twin models", NULL, digits)
  columns <- lapply(fitting_columns(table), function(name) {
    format(c(name, table[[name]]), justify = if (name == "model") "left" else "right")
  })
  legend <- paste(comparison_legend(x), "as.data.frame() has every column.")
  writeLines(c(trimws(do.call(paste, columns), "right"), "", strwrap(legend, getOption("width"))))
  invisible(x)
}

#' @exportS3Method knitr::knit_print
knit_print.twin_comparison <- function(x, ...) { # nolint: object_name_linter.
  table <- readable_comparison(x, 3)
  # Names of fits are the user's text, and must not act as Markdown or HTML.
  table[c("model", "p")] <- lapply(table[c("model", "p")], markdown_text)
  table$logLik <- NULL
  align <- c("l", rep("r", ncol(table) - 1))
  knitr::asis_output(paste(
    c("", knitr::kable(table, "pipe", align = align), "", markdown_text(comparison_legend(x)), ""),
    collapse = "\n"
  ))
}
