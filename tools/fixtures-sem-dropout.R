# OpenMx's full-information fits of synthetic categorical waves with dropout.
#
#   Rscript tools/fixtures-sem-dropout.R

source("inst/bench/openmx.R")
source("inst/bench/openmx-mixed.R")
source("tests/testthat/helper-sem.R")
source("tests/testthat/helper-sem-estimators.R")

studies <- list(
  binary = list(pairs = 2000),
  cotwin = list(pairs = 1000, shares = 0.7, leave = c(0.1, 0.6), by_cotwin = TRUE, seed = 2)
)
saveRDS(version = 2, file = "tests/testthat/fixtures/sem-dropout.rds", lapply(studies, function(x) {
  model <- openmx_mixed_model(do.call(dropout_twins, x), c("w1", "w2", "w3"), type = "ae")
  seconds <- system.time(fit <- openmx_run(model))[["user.self"]]
  message("Status ", fit$output$status$code, " after ", round(seconds), " s")
  parts <- list(A = mxEval(A, fit), E = mxEval(E, fit))
  sds <- sqrt(diag(parts$A + parts$E))
  list(
    study = x, components = lapply(parts, `/`, tcrossprod(sds)),
    thresholds = as.vector(fit$cuts$values[, 1:3]) / sds
  )
}))
