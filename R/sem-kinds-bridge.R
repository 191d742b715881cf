# What the structures still ask of the traits by other names.

has_levels <- function(data) any(is_liability(data))

is_categorical <- function(data) is_liability(data)

has_intervals <- function(data) !all(is_exact(data))

is_timed <- function(data) !traits_covary(data)

abort_timed_plot <- function() abort_heritwin("A time to an event has no path diagram.")

without_unseen_rows <- function(table, data) {
  keep_rows(table, traits_covary(data) | table$op != "~~" | table$lhs == table$rhs)
}
