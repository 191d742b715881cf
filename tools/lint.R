# Lints R code: the files given, or all of it. The package must be installed.
#
#   Rscript tools/lint.R [file ...]

files <- commandArgs(trailingOnly = TRUE)
if (length(files) == 0) {
  folders <- c("R", "tests", "tools", "inst", "vignettes")
  files <- list.files(folders, "\\.(R|Rmd)$", recursive = TRUE, full.names = TRUE)
}

# Tests and scripts use what testthat, the test helpers and the scripts that they source define.
library(testthat)
for (file in Sys.glob(c("tests/testthat/helper-*.R", "inst/bench/*.R"))) {
  for (line in Filter(function(x) rlang::is_call(x, "<-") && is.name(x[[2]]), parse(file))) {
    assign(as.character(line[[2]]), function(...) NULL)
  }
}

# A worker that dies leaves NULL, which must not pass for a clean file.
cores <- if (.Platform$OS.type == "unix") 2 else 1
lints <- parallel::mclapply(setdiff(files, "R/RcppExports.R"), lintr::lint, mc.cores = cores)
stopifnot(vapply(lints, inherits, NA, "lints"))
for (found in lints[lengths(lints) > 0]) print(found)

# R lets a later file's definition silently replace an earlier one's.
sources <- Sys.glob(c("R/*.R", "tests/testthat/helper-*.R"))
assignments <- Filter(function(x) rlang::is_call(x, "<-"), unlist(lapply(sources, parse)))
defined <- vapply(assignments, function(x) deparse1(x[[2]]), "")
cat(sprintf("%s is defined twice.\n", defined[duplicated(defined)]), sep = "")
quit(status = as.integer(sum(lengths(lints)) > 0 || anyDuplicated(defined) > 0))
