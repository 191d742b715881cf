# Other R processes, for what cannot be tried in the one that runs the tests.

# Code that gives a new process `helpers`, which holds the helpers, without loading the package.
helper_loader <- function() {
  files <- normalizePath(list.files(testthat::test_path(), "^helper-.*R$", full.names = TRUE))
  bquote({
    options(cli.progress_show_after = Inf)
    helpers <- new.env()
    for (file in .(files)) sys.source(file, helpers)
  })
}

# Evaluates `code` in a new process, among the helpers. `megabytes` caps its address space.
in_new_process <- function(code, megabytes = NULL, seconds = 300) {
  testthat::skip_if_not_installed("processx")
  script <- withr::local_tempfile(fileext = ".R")
  result <- withr::local_tempfile(fileext = ".rds")
  saving <- bquote(saveRDS(eval(quote(.(code)), helpers), .(result)))
  writeLines(c(deparse(helper_loader()), deparse(saving)), script)
  command <- c(file.path(R.home("bin"), "Rscript"), "--vanilla", script)
  if (!is.null(megabytes)) {
    command <- c("sh", "-c", sprintf('ulimit -v %d && exec "$0" "$@"', 1024L * megabytes), command)
  }
  libraries <- paste(.libPaths(), collapse = .Platform$path.sep)
  # Under a cap, each thread's stack and heap would count, though it uses little of them.
  lean <- if (!is.null(megabytes)) c(OPENBLAS_NUM_THREADS = "1", MALLOC_ARENA_MAX = "1")
  # A pipe would be held open, past any time limit, by the forked workers of a process that died.
  output <- withr::local_tempfile()
  process <- processx::process$new(command[1], command[-1],
    env = c("current", R_LIBS = libraries, R_TESTS = "", lean), stdout = output, stderr = "2>&1",
    cleanup_tree = TRUE
  )
  process$wait(1000 * seconds)
  process$kill_tree()
  process$wait()
  if (process$get_exit_status() != 0) {
    stop("R ended with status ", process$get_exit_status(), paste0("\n", readLines(output)))
  }
  readRDS(result)
}

report_seconds <- function(title, seconds) {
  if (Sys.getenv("HERITWIN_TIMINGS") == "true") {
    cat("\n", title, "\n", sprintf("  %-22s %.2f s\n", names(seconds), seconds), sep = "")
  }
}
