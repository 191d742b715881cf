# The record of choices: each thing that a default decided. It is part of a result's census.

# `seen` and `done` are whole sentences: what the data showed, and what was done about it. `undo` is
# the argument that decides otherwise, as the user would type it.
new_choice <- function(seen, done, undo) {
  entries <- vctrs::vec_recycle_common(seen = seen, done = done, undo = undo)
  if (length(entries$seen) > 0) vctrs::new_data_frame(entries)
}

# `...` holds entries, or NULL where nothing was decided.
bind_choices <- function(...) {
  entries <- list(...)
  entries <- entries[vapply(entries, function(entry) length(entry$seen) > 0, NA)]
  if (length(entries) > 1) vctrs::vec_unique(vctrs::vec_rbind(!!!entries)) else entries[1][[1]]
}

with_choices <- function(census, ...) {
  replace(census, "choices", list(bind_choices(census[["choices"]], ...)))
}

choice_sentences <- function(census) paste(census[["choices"]]$seen, census[["choices"]]$done)

# The record as summary() prints it.
format_choices <- function(census) {
  if (NROW(census[["choices"]]) > 0) {
    entries <- paste0("- ", choice_sentences(census), " To change that: ", census$choices$undo)
    c("Choices made by default:", strwrap(entries, indent = 2, exdent = 4))
  }
}

# The record as a report lists it.
choice_cells <- function(census) {
  if (NROW(census[["choices"]]) > 0) {
    stats::setNames(census$choices, c("what was seen", "what was done", "to change that"))
  }
}
