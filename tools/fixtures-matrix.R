# Makes tests/testthat/fixtures/matrix-gaston.rds. It needs the package gaston.
#
#   Rscript tools/fixtures-matrix.R

source("tests/testthat/helper-matrix.R")
people <- genomic_study(523, 300)
peer <- gaston::lmm.aireml(
  people$y, cbind(1, people$age), attr(people, "relatedness"), eps = 1e-8, verbose = FALSE
)
saveRDS(
  list(variances = c(peer$tau, peer$sigma2), coefficients = c(peer$BLUP_beta)),
  "tests/testthat/fixtures/matrix-gaston.rds"
)
