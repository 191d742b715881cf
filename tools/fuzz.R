# Runs the fuzzer of tests/testthat/helper-fuzz.R on the installed package, and lists the faults.
#
#   Rscript tools/fuzz.R 17              one case, with every call that it makes
#   Rscript tools/fuzz.R 1 2000          the cases with these seeds
#   Rscript tools/fuzz.R sweep [names]   every odd value in every argument of those `small_calls`
#
# After a crash, the last line names the case. HERITWIN_FUZZ_SECONDS is the CPU time after which a
# call counts as hung. Raise it under a sanitizer.

library(heritwin)
helpers <- new.env(parent = asNamespace("heritwin"))
invisible(testthat::source_test_helpers("tests/testthat", helpers))
arguments <- commandArgs(trailingOnly = TRUE)
inputs <- helpers$small_inputs()

if (arguments[1] == "sweep") {
  cases <- if (length(arguments) > 1) arguments[-1] else names(helpers$small_calls)
  seen <- new.env()
  run <- function(name) helpers$sweep_arguments(name, env = inputs, seen = seen)
} else {
  cases <- seq(as.integer(arguments[1]), as.integer(utils::tail(arguments, 1)))
  run <- function(seed) helpers$fuzz_cases(seed, inputs = inputs)
}

outcomes <- unlist(lapply(cases, function(case) {
  message("case ", case)
  rows <- run(case)
  shown <- rows[rows$outcome == "fault" | length(cases) == 1 & is.numeric(case), ]
  ending <- encodeString(ifelse(is.na(shown$problem), shown$outcome, shown$problem))
  writeLines(sprintf("%s\t%s\t%s", case, shown$call, ending))
  rows$outcome
}))
print(table(outcomes))
quit(status = as.integer("fault" %in% outcomes))
