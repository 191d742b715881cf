# The rows of a parameter table, in which structures and syntax are both written.

# Rows of a parameter table, in the traits' own units.
#   lhs, op, rhs  as in lavaan. "~*~" is a scale, which multiplies a variable in one group
#   component     the one that the row belongs to. With "", a path is common to all components and a
#                 variance or covariance is split among them
#   value         NA if it is free
#   total         for a split row, what its parts must add up to, or NA
#   label         its name in tables and formulas
#   by            for a path, a personal value that multiplies it, such as a time
#   positive      whether a path may not be negative
#   tie           rows of one group that have the same tie share a parameter
#   mark          for a row that the user wrote, its number among the marks of read_syntax()
model_rows <- function(lhs, op, rhs, component = "", value = NA_real_, total = NA_real_,
                       label = "", by = "", positive = FALSE, tie = label, mark = NA_integer_) {
  columns <- mget(names(formals(model_rows)))
  vctrs::new_data_frame(lapply(columns, rep_len, min(length(lhs), 1) * max(lengths(columns))))
}

in_component <- function(rows, name) replace(rows, "component", list(rep(name, nrow(rows))))

is_path <- function(rows) rows$op %in% c("=~", "~", "~1")

# An intercept is a path from a variable that has no name.
is_regression <- function(rows) rows$op %in% c("~", "~1")

# The variables that each row runs `from` and `to`.
path_ends <- function(rows) {
  reversed <- is_regression(rows)
  list(from = ifelse(reversed, rows$rhs, rows$lhs), to = ifelse(reversed, rows$lhs, rows$rhs))
}

at_zero <- function(rows) replace(rows, "value", list(numeric(nrow(rows))))

variance_rows <- function(names, ...) model_rows(names, "~~", names, ...)

covariance_rows <- function(names, ...) {
  lower <- true_cells(lower.tri(diag(length(names)), diag = TRUE))
  model_rows(names[lower[, 2]], "~~", names[lower[, 1]], ...)
}

loading_rows <- function(factors, traits, ...) {
  model_rows(rep(factors, each = length(traits)), "=~", traits, ...)
}

# Equal for rows that describe the same path or covariance, and that agree in `...`.
row_keys <- function(rows, ...) {
  swap <- ifelse(rows$op == "~~", rows$lhs > rows$rhs, is_regression(rows))
  group_index(
    ifelse(swap, rows$rhs, rows$lhs), ifelse(swap, rows$lhs, rows$rhs), rows$op == "~~", rows$by,
    ...
  )
}

# Where among `others` each of the `rows` stands, if they also agree in the `columns`.
match_rows <- function(rows, others, columns = NULL) {
  both <- vctrs::vec_rbind(rows, others)
  keys <- row_keys(both, !!!unname(as.list(both[columns])))
  match(keys[seq_len(nrow(rows))], keys[nrow(rows) + seq_len(nrow(others))])
}

has_rows <- function(rows, others, columns = NULL) !is.na(match_rows(rows, others, columns))

# Binds sets of rows. Of those that say the same, the first stands.
distinct_rows <- function(...) {
  rows <- vctrs::vec_rbind(...)
  keep_rows(rows, !duplicated(row_keys(rows, rows$component)))
}

row_text <- function(table) {
  paste0(
    table$lhs, " ", sub("~1", "~ 1", table$op, fixed = TRUE), ifelse(nzchar(table$rhs), " ", ""),
    table$rhs, ifelse(nzchar(table$by), " by ", ""), table$by,
    ifelse(nzchar(table$component), " in ", ""), table$component
  )
}
