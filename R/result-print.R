# The look that all printed results share.

is_p_value <- function(name) grepl("^p([._]|$)", name)

format_p <- function(p) {
  text <- ifelse(p < 0.001, sprintf("%.1e", p), sprintf("%.3f", p))
  replace(replace(text, is.na(p), ""), which(p < 1e-300), "<1e-300")
}

# Numbers get a fixed count of decimals. Effective sample sizes and a plan's counts get none.
format_numbers <- function(x, name, digits) {
  if (is_p_value(name)) {
    return(format_p(x))
  }
  if (name %in% c("mz", "dz", "trials") && all(x == round(x), na.rm = TRUE)) {
    return(for_distinct(x, format_count))
  }
  decimals <- if (startsWith(name, "ess_")) 0 else digits
  format(round(x, decimals), nsmall = decimals)
}

print_table <- function(table, digits = 3) {
  check_count(digits, 0, 15)
  table <- as.data.frame(table)
  decimal <- vapply(table, function(x) is.double(x) && is.numeric(x), TRUE)
  table[decimal] <- Map(format_numbers, table[decimal], names(table)[decimal], digits)
  print(table, row.names = FALSE)
}

# What print() shows: a title, who was analysed and any notes, then the main table.
print_result <- function(x, title, table, digits, notes = NULL) {
  check_count(digits, 0, 15)
  census <- census_of(x)
  analysed <- if (!is.null(census)) paste("Analysed:", format(census))
  lines <- c(title, analysed, census$notes, choice_sentences(census), notes)
  writeLines(c(strwrap(lines, getOption("width"), exdent = 2), ""))
  if (NROW(table) > 0) print_table(table, digits)
  invisible(x)
}

# Unless its class knows better, a result prints the first table of its summary.
#' @export
print.twin_result <- function(x, digits = 3, ...) {
  check_method(x, ...)
  summary <- summary(x)
  title <- names(summary$tables)[1]
  print_result(summary["census"], title, summary$tables[[1]], digits, summary$notes)
  invisible(x)
}

# What summary() returns for all but the two models: a census, the titled tables `...`, and notes.
new_summary <- function(x, ..., notes = NULL) {
  census <- masked(x, census = census_of(x))$census
  summary <- list(census = census, tables = rlang::list2(...), notes = notes)
  structure(summary, class = "twin_summary")
}

#' @export
print.twin_summary <- function(x, digits = 3, ...) {
  check_no_dots(...)
  if (!is.null(x$census)) print(x$census)
  for (title in names(Filter(nrow, x$tables))) {
    writeLines(c("", paste0(title, ":")))
    print_table(x$tables[[title]], digits)
  }
  if (length(x$notes) > 0) writeLines(c("", strwrap(x$notes, exdent = 2)))
  invisible(x)
}

unconverged_banner <- "NOT CONVERGED: do not rely on these results."

# A matrix as a table whose first column, `name`, holds its row names.
named_rows <- function(x, name) {
  data.frame(stats::setNames(list(rownames(x)), name), x, row.names = NULL)
}
