# Shares that the data leave open, and whose point estimates are therefore not shown.

# The prior alone gives a share an interval that covers 0.95 of its range.
unresolved_width <- 0.8

# A status per row of share_draws(). It follows the 95% interval, whichever interval is reported.
# Falconer's shares are unbounded, so an h2 that stays above 0 does show something.
share_status <- function(shares, fit) {
  ends <- summarise_intervals(shares$draws, 0.95)
  component <- shares$table$component
  is_unbounded <- fit$model$structure == "zygosity" & component %in% c("h2", "c2")
  shows_genes <- is_unbounded & component == "h2" & ends$lower > 0
  range <- ifelse(component %in% correlation_names, 2, 1)
  open <- ends$upper - ends$lower > ifelse(is_unbounded, 1, range * unresolved_width) & !shows_genes
  ifelse(open %in% TRUE & component != "Rv" & !is.null(fit$sampler), "unresolved", "ok")
}

is_hidden <- function(table) (table[["status"]] %||% character(nrow(table))) %in% "unresolved"

without_unresolved <- function(table) {
  table <- as.data.frame(table)
  if (all(c("estimate", "component") %in% names(table))) table$estimate[is_hidden(table)] <- NA
  table
}

unresolved_note <- function(table) {
  hidden <- is_hidden(table)
  if (!any(hidden) || is.null(table[["effect"]]) || is.null(table[["component"]])) {
    return(NULL)
  }
  open <- tapply(table$component[hidden], in_given_order(view_labels(table)[hidden]), unique,
    simplify = FALSE
  )
  sprintf(
    "Unresolved: %s. Those intervals are too wide for an estimate, so none is shown. More families
     or more trials would narrow them.",
    paste0(names(open), " (", vapply(open, toString, ""), ")", collapse = "; ")
  )
}

# An interval of h2 that is wide, and yet rules something out.
wide_interval_note <- function(table) {
  if (!all(c("effect", "component", "lower", "upper") %in% names(table))) {
    return(NULL)
  }
  wide <- table$component == "h2" & table$upper - table$lower > 1
  shown <- ifelse(
    table$lower > 0, sprintf("above %.2f", table$lower), sprintf("below %.2f", table$upper)
  )
  wide <- which(wide & (table$lower > 0 | table$upper < unresolved_width))
  effects <- view_labels(table)
  sprintf("The interval of h2 for %s is wide, but shows that it is %s.", effects, shown)[wide]
}

# The user may have moved the table's columns.
view_labels <- function(table) {
  whose <- if (names(table)[1] == "effect") as.character(whose_labels(plain_table(table))) else ""
  paste0(table$effect, ifelse(nzchar(whose), " in ", ""), whose)
}

unresolved_choice <- function(table) {
  count <- sum(is_hidden(table))
  if (count > 0) {
    new_choice(
      sprintf("The intervals are very wide in %s of the table.", count_of(count, "row")),
      "Such rows show their interval, and no estimate.", "heritability(fit)$estimate"
    )
  }
}

# The table keeps its numbers, and hides them when it is printed.
mark_unresolved <- function(table) {
  if (any(is_hidden(table))) class(table) <- c("heritwin_unresolved", class(table))
  table
}

#' @export
print.heritwin_unresolved <- function(x, ...) {
  print(without_unresolved(x), ...)
  print_unresolved_note(x)
  invisible(x)
}

print_unresolved_note <- function(table) {
  note <- c(unresolved_note(table), wide_interval_note(table))
  if (length(note) > 0) writeLines(c("", strwrap(note, exdent = 2)))
}

# The status column is left to the note, so that the table fits the console.
shares_to_print <- function(table) without_unresolved(table)[names(table) != "status"]
