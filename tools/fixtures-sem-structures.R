# Records OpenMx's fits of structured, sex-limited and moderated models. It takes a few minutes.
#
#   Rscript tools/fixtures-sem-structures.R

library(OpenMx)
source("inst/bench/openmx.R")
source("inst/bench/openmx-structures.R")
source("tests/testthat/helper-sem.R")
source("tests/testthat/helper-sem-models.R")

samples <- structure_peer_samples()
traits <- paste0("y", 1:4)
spread <- rep(1, 4)
run <- function(model) openmx_run(openmx_run(model))
loglik <- function(model) -run(model)$output$minimum / 2

parts <- list(
  common = openmx_common(spread), independent = openmx_independent(spread),
  simplex = openmx_simplex(spread), growth = openmx_growth(spread),
  mediation = openmx_regressions(spread, mediation_labels)
)
fits <- Map(parts, samples[names(parts)], f = function(own, people) {
  run(openmx_model(people, traits, "age", parts = own))
})

limits <- function(model, algebra) {
  model <- mxModel(model, mxAlgebraFromString(algebra, name = "target"), mxCI("target"))
  mxRun(model, intervals = TRUE, silent = TRUE)$output$confidenceIntervals[1, ]
}

# These models have local optima, at which one sex or the other lacks a component.
best_loglik <- function(model) {
  start <- omxGetParameters(model)
  set.seed(1)
  max(replicate(4, {
    values <- start * runif(length(start), 0.1, 1.9)
    loglik(omxSetParameters(model, names(start), values = values))
  }))
}

sexes <- function(traits) {
  sapply(c("none", "genes", "shares", "variances"), function(equal) {
    best_loglik(openmx_sexes(samples$sexes, traits, c("age", "male"), equal))
  })
}

shared <- transform(samples$shared, square = m^2)
apart <- transform(samples$genes, square = m^2, mz = zyg == "MZ", other = ave(m, fam, FUN = rev))
apart <- transform(apart, own_mz = (m - mean(m)) * mz, other_mz = (other - mean(m)) * mz)
relatives <- c("m", "square", "other", "own_mz", "other_mz")

results <- c(lapply(fits, openmx_result), list(
  path_limits = limits(fits$mediation, "R[2, 1]"),
  defined_limits = limits(fits$mediation, "R[2, 1] * R[3, 2]"),
  factor_limits = limits(fits$common, "fA^2 / (fA^2 + fC^2 + 1)"),
  share_limits = limits(fits$independent, "A[1, 2] / (A[1, 2] + C[1, 2] + E[1, 2])"),
  sexes = sexes("y1"), two_sexes = sexes(c("y1", "y2")),
  across_limits = limits(
    run(openmx_sexes(samples$sexes, "y1", c("age", "male"), "none", "ae")),
    "A[1, 2] / sqrt(A[1, 1] * A[2, 2])"
  ),
  moderated = c(
    shared = loglik(openmx_moderated(shared, "y1", "m", c("m", "square"))),
    apart = loglik(openmx_moderated(apart, "y1", "m", relatives)),
    bivariate = loglik(openmx_moderated(samples$genes, c("m", "y1"), "m", character()))
  )
))
saveRDS(results, "tests/testthat/fixtures/sem-structures.rds", version = 2)
