# Runs the tests against the installed package, and ends with a count.
#
#   Rscript tools/test.R [pattern]
#
# A test that compares with another package is skipped where that package is not installed.
# HERITWIN_SLOW=true adds the calibration runs, and HERITWIN_TIMINGS=true each file's CPU seconds.

if (!requireNamespace("testthat", quietly = TRUE)) install.packages("testthat")
Sys.setenv(NOT_CRAN = "true")
options(cli.progress_show_after = Inf)
pattern <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir("tests/testthat",
  filter = if (length(pattern) > 0) pattern, package = "heritwin", load_package = "installed",
  reporter = "summary", stop_on_failure = FALSE
))
if (Sys.getenv("HERITWIN_TIMINGS") == "true") {
  print(round(sort(rowsum(results$user + results$system, results$file)[, 1]), 1))
}
failed <- results$failed > 0 | results$error | results$warning > 0
cat(sprintf("%d passed, %d failed\n", sum(!failed & !results$skipped), sum(failed)))
quit(status = as.integer(any(failed)))
