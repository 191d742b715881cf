# Prints the methods page's error rates of twin_sem() for many covariates, dropout and registries.
#
#   Rscript tools/error-rates-estimators.R

library(heritwin)
options(mc.cores = 1, cli.progress_show_after = Inf)
helpers <- new.env(parent = asNamespace("heritwin"))
invisible(testthat::source_test_helpers("tests/testthat", helpers))

rows <- alist(
  "Many covariates" = covariate_studies(400, 150, 20, 20, type = "ace", tests = TRUE),
  "Dropout" = dropout_studies(200, 2000),
  "A registry" = registry_studies(200, 2000)
)
for (name in names(rows)) {
  errors <- eval(rows[[name]], helpers)
  cat(name, "in", nrow(errors), "studies\n")
  print(round(colMeans(errors), 3))
}
