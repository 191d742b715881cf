# What a user sees while waiting. A wait of one step has a spinner and a clock, and one of several
# steps a bar too.

new_wait <- function(label, steps, frame) {
  fields <- list(label = label, steps = steps, frame = frame, start = proc.time()[[3]], done = 0)
  list2env(fields, parent = emptyenv())
}

# One wait for all of the engine's jobs until the calling function returns, since many short jobs
# would each end before its bar appeared. It gives way to any that is already under way.
local_wait <- function(label, steps = 1, frame = parent.frame()) {
  if (!is.null(the$wait)) {
    return(NULL)
  }
  withr::defer(rm("wait", envir = the), frame)
  the$wait <- new_wait(label, steps, frame)
}

# How far one job of a longer wait has come.
part_done <- function(wait, done) {
  if (wait$steps > 1) sprintf(" | %s %d%%", wait$label, floor(100 * done / wait$steps)) else ""
}

# Keeps the display moving, and sets the steps that are `done`.
show_wait <- function(wait, done = wait$done, part = "") {
  # In a knitted document the updates would become part of the text.
  if (is.null(wait) || isTRUE(getOption("knitr.in.progress"))) {
    return(invisible())
  }
  wait$done <- done
  # Most waits are too short to need a bar.
  if (is.null(wait$bar) && proc.time()[[3]] - wait$start > 0.09) wait$bar <- wait_bar(wait)
  if (!is.null(wait$bar)) cli::cli_progress_update(set = done, status = part, id = wait$bar)
}

wait_bar <- function(wait) {
  is_counted <- wait$steps > 1
  cli::cli_progress_bar(
    wait$label,
    total = if (is_counted) wait$steps else NA,
    format = paste0(
      "{cli::pb_spin} {cli::pb_name}",
      if (is_counted) "{cli::pb_bar} {cli::pb_percent} | ETA: {cli::pb_eta} | ",
      "{cli::pb_elapsed}{cli::pb_status}"
    ),
    current = FALSE, auto_terminate = FALSE, .envir = wait$frame
  )
}

# lapply(), with a step of a wait for each element. Within a longer wait, it keeps that one moving.
map_waiting <- function(x, f, label, ...) {
  own <- if (length(x) > 1) local_wait(label, length(x))
  found <- lapply(seq_along(x), function(i) {
    if (is.null(own)) show_wait(the$wait) else show_wait(own, i - 1)
    f(x[[i]], ...)
  })
  stats::setNames(found, names(x))
}

# The numbers 1 to `count` in runs of `size`, which is rounded up. There is always one run.
in_blocks <- function(count, size) {
  size <- ceiling(min(size, max(count, 1)))
  before <- seq(0, max(count - 1, 0), by = size)
  lapply(before, function(done) as.integer(done) + seq_len(min(size, count - done)))
}
