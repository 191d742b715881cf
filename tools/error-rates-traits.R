# Measures the error rates of twin_falconer(), twin_classify(), twin_cotwin() and their kin, most
# of which the methods page lists, with the simulators of their calibrations.
#
#   Rscript tools/error-rates-traits.R [pattern]

env <- new.env(parent = asNamespace("heritwin"))
for (helper in c("helper-traits.R", "helper-traits-calibration.R")) {
  sys.source(file.path("tests", "testthat", helper), env)
}

evalq(envir = env, {
  # `rate` takes the arguments that give the `classical` analysis. Both see the same seed.
  compare <- function(what, rate, ...) {
    if (!grepl(c(commandArgs(TRUE), "")[1], what)) {
      return(invisible())
    }
    both <- lapply(list(list(), list(...)), function(x) withr::with_seed(1, do.call(rate, x)))
    shown <- vapply(both, function(x) toString(sprintf("%.1f%%", 100 * x)), "")
    cat(sprintf("%-56s default %-14s classical %s\n", what, shown[1], shown[2]))
  }

  compare("Falconer, no genes: interval above 0", function(...) {
    mean(falconer_studies(4000, 134, 78, 0, 0.2, ...)$lower > 0)
  }, rule = "han2020", robust = FALSE)
  compare("Falconer, no genes, log-normal: interval misses", function(...) {
    mean(misses(falconer_studies(4000, 300, 300, 0, 0.2, exp, ...), 0))
  }, robust = FALSE)
  compare("Falconer, h2 0.6, log-normal: interval misses", function(...) {
    truth <- observed_shares(0.6, 0.1, exp)[["h2"]]
    mean(misses(falconer_studies(4000, 300, 300, 0.6, 0.1, exp, ...), truth))
  }, robust = FALSE)
  compare("Falconer, normal: power", function(...) {
    mean(falconer_studies(4000, 300, 300, 0.25, 0.3, ...)$lower > 0)
  }, robust = FALSE)
  compare("Falconer, noisier scanner: interval misses", function(...) {
    mean(misses(scanner_studies(4000, 300, 300, ...), 0))
  }, robust = FALSE)
  compare("Falconer, opposite sexes less alike: interval above 0", function(...) {
    mean(opposite_sex_studies(4000, 300, 600, ...)$lower > 0)
  }, same_sex = FALSE)
  compare("Falconer, opposite sexes as alike: power", function(...) {
    mean(opposite_sex_studies(4000, 300, 600, h2 = 0.25, lower = 0, ...)$lower > 0)
  }, same_sex = FALSE)
  compare("Domains after the correction: four sets of estimates", function(null = "default") {
    rowMeans(corrected_domain_p(400)[, null, ] <= 0.05)
  }, null = "paper")
  for (cause in c("age", "sex")) {
    compare(paste("Ridge and forest, variance by", cause), function(...) {
      rowMeans(confounded_classifier_p(400, cause, 150, 150, 1.5, ...) <= 0.05)
    }, blocks = FALSE)
  }
  compare("Co-twin control, uneven errors: three slopes miss", function(...) {
    rowMeans(cotwin_misses(1000, "uneven", 300, 300, ...))[1:3]
  }, robust = FALSE)
  for (kind in c("equal", "unequal", "binary")) {
    compare(paste("3 trials,", kind, "SDs: intervals of h2, e2 miss"), function(...) {
      rowMeans(aggregate_misses(200, kind, 3, 300, 300, ...))
    }, pooled = FALSE, robust = FALSE)
  }
})
