# Every benchmark, each beside its peer and in a process of its own. brms comes last, because it
# takes the longest.
#
#   Rscript inst/bench/all.R

cat(R.version.string, "on", utils::osVersion, "with", parallel::detectCores(), "cores\n")
scripts <- c(
  "hlm", "hlm-designs", "hlm-models", "hlm-scale", "analysis", "sem", "sem-lavaan", "sem-models",
  "clinical", "dropout", "pedigree", "matrix", "designs", "scan", "scan-images", "scan-arrays",
  "classify", "traits", "plan", "scaling", "hlm-brms"
)
status <- vapply(scripts, function(name) {
  script <- sprintf("inst/bench/%s.R", name)
  cat("\n", script, "\n", sep = "")
  system2(file.path(R.home("bin"), "Rscript"), script)
}, 0L)
quit(status = as.integer(any(status != 0)))
