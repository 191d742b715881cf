# Shared by the benchmarks of scans.

source("inst/bench/timing.R")

# From the scan to a PNG file of 7 x 5 inches, at 150 pixels to the inch.
report_figure_time <- function(what, scan, ...) {
  draw <- function() {
    withr::local_png(withr::local_tempfile(), width = 7, height = 5, units = "in", res = 150)
    print(plot(scan, ...))
  }
  report(paste("  figure", what), median_seconds(draw, 3), "s")
}
