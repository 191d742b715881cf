# Records the fits of OpenMx, lavaan and mets for the tests of clinical traits. It takes a few
# minutes.
#
#   Rscript tools/fixtures-clinical.R

library(OpenMx)
suppressMessages(library(mets))
source("inst/bench/openmx.R")
source("inst/bench/openmx-mixed.R")
source("tests/testthat/helper-sem.R")
source("tests/testthat/helper-clinical.R")

people <- clinical_peer_sample()
fit <- function(...) {
  model <- mxOption(openmx_mixed_model(people, ...), "mvnRelEps", 1e-5)
  openmx_result(openmx_run(openmx_run(model)))
}

items <- subset(clinical_families(traits = 5, seed = 22), member == 1)
syntax <- "f =~ o1 + o2 + o3 + o4 + o5"
factor <- lavaan::cfa(syntax, items, ordered = TRUE, estimator = "PML", std.lv = TRUE)
loadings <- subset(lavaan::parameterEstimates(factor), op == "=~")

data(prt)
timed <- summary(bptwin.time(
  cancer ~ 1, prt, "id", zyg = "zyg", DZ = "DZ", type = "ace", breaks = 95,
  cens.formula = Surv(time, status == 0) ~ zyg
))

results <- list(
  two_binary = fit(c("b1", "b2"), type = "ae"), binary_and_score = fit(c("b1", "y2"), "age"),
  pairwise = list(estimate = loadings$est, error = loadings$se),
  prt = list(shares = timed$coef, mz = timed$probMZ, dz = timed$probDZ)
)
str(results)
saveRDS(results, "tests/testthat/fixtures/clinical.rds", version = 2)
