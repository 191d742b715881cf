# Prints the error rates of the study designs, from which the methods page takes its rows.
#
#   Rscript tools/error-rates-designs.R [studies] [pattern]

library(heritwin)
options(mc.cores = 1, cli.progress_show_after = Inf)
helpers <- new.env(parent = asNamespace("heritwin"))
invisible(testthat::source_test_helpers("tests/testthat", helpers))
given <- commandArgs(TRUE)
studies <- as.integer(c(given, 400)[1])

for (name in grep(c(given[-1], "")[1], names(helpers$design_error_rates), value = TRUE)) {
  call <- helpers$design_error_rates[[name]]
  seconds <- system.time(errors <- eval(call, list(studies = studies), helpers))[["user.self"]]
  rates <- sprintf("%s %.1f%%", colnames(errors), 100 * colMeans(errors))
  cat(paste(c(name, nrow(errors), rates, sprintf("%.1f s\n", seconds)), collapse = " | "))
}
