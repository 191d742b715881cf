# Categorical waves with dropout, beside OpenMx's full-information fit.
#
#   Rscript inst/bench/dropout.R [seconds]
#
# OpenMx is stopped after that many seconds, 120 by default. Its status is then NA, and the
# ratio a lower bound.

library(heritwin)
source("inst/bench/timing.R")
source("inst/bench/openmx.R")
source("inst/bench/openmx-mixed.R")
source("tests/testthat/helper-sem.R")
source("tests/testthat/helper-sem-estimators.R")
options(mc.cores = 1)
patience <- as.numeric(c(commandArgs(TRUE), 120)[1])

studies <- list(
  "Three binary waves" = list(shares = 0.8, covariates = character()),
  "Three binary waves and a covariate" = list(shares = 0.8, covariates = "age"),
  "Three waves of four levels" = list(shares = c(0.4, 0.7, 0.9), covariates = character())
)
for (name in names(studies)) {
  study <- studies[[name]]
  people <- dropout_twins(2000, shares = study$shares)
  own <- median_seconds(function() fit_waves(people, c("1", study$covariates)), 3)
  model <- openmx_mixed_model(people, c("w1", "w2", "w3"), study$covariates)
  peer <- timed(try(openmx_run(mxOption(model, "Max minutes", patience / 60)), silent = TRUE))
  report(paste(name, "in 2,000 pairs"), own, "s")
  status <- if (inherits(peer$value, "try-error")) "none" else peer$value$output$status$code
  report(paste("  OpenMx, with status", status), peer$seconds, "s")
  report("  times faster", peer$seconds / own)
}
