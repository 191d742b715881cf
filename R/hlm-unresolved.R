# Effects whose heritability the data leave open, and whose point estimates are therefore not shown.

# Falconer's h2 is unbounded, and an interval wider than 1 says less than the range of a share does.
# A bounded h2 stays within 0 to 1, where the prior alone gives an interval 0.95 wide.
unresolved_width <- function(structure) if (structure == "zygosity") 1 else 0.8

# A status per row of share_draws(). It follows the 95% interval, whichever interval is reported.
share_status <- function(shares, fit) {
  is_h2 <- shares$table$component == "h2"
  ends <- summarise_intervals(shares$draws[is_h2], 0.95)
  open <- !is.null(fit$sampler) & ends$upper - ends$lower > unresolved_width(fit$model$structure)
  ifelse(shares$table$effect %in% shares$table$effect[is_h2][open], "unresolved", "ok")
}

# Rv stays, because it is what explains the width.
is_hidden <- function(table) {
  (table[["status"]] %||% "ok") == "unresolved" & !table[["component"]] %in% "Rv"
}

without_unresolved <- function(table) {
  table <- as.data.frame(table)
  if (all(c("estimate", "component") %in% names(table))) table$estimate[is_hidden(table)] <- NA
  table
}

unresolved_note <- function(table) {
  effects <- unique(table[["effect"]][table[["status"]] %in% "unresolved"])
  if (length(effects) > 0) {
    sprintf(
      "Unresolved: %s. The 95%% interval of h2 is too wide to say anything, so no estimate is shown.
       It takes more families or more trials.",
      toString(effects)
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
  note <- unresolved_note(table)
  if (!is.null(note)) writeLines(c("", strwrap(note, exdent = 2)))
}

# The status column is left to the note, so that the table fits the console.
shares_to_print <- function(table) without_unresolved(table)[names(table) != "status"]
