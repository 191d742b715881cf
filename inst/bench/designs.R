# The bootstrap, MR-DoC2 and the children of twins, beside OpenMx. The data are synthetic.
#
#   Rscript inst/bench/designs.R [replicates]
#
# OpenMx draws that many replicates, 1,000 by default, and its time is scaled to 1,000.

library(heritwin)
source("inst/bench/timing.R")
source("inst/bench/openmx.R")
source("inst/bench/openmx-designs.R")
source("tests/testthat/helper-designs.R")
options(mc.cores = 1)
peer_replicates <- as.numeric(c(commandArgs(TRUE), 1000)[1])

beside <- function(what, peer, own) {
  report(what, own, "s")
  report("  OpenMx", peer, "s")
  report("  times faster", peer / own)
}

people <- twin_simulate(500, 500, seed = 1)
people$age <- withr::with_seed(1, stats::runif(1000, 20, 40))[people$fam]
people$member <- 1:2
for (covariates in list(character(), "age")) {
  peer <- openmx_run(openmx_model(people, "y", covariates))
  fit <- fit_twins(stats::reformulate(c("1", covariates), "y"), people)
  beside(
    paste("1,000 replicates of 1,000 pairs,", deparse1(formula(fit))),
    timed(suppressMessages(mxBootstrap(peer, peer_replicates)))$seconds * 1000 / peer_replicates,
    median_seconds(function() twin_bootstrap(fit, seed = 1))
  )
}
h2 <- function(fit) heritability(fit)$estimate[1]
report("The same with a statistic of one's own", timed(twin_bootstrap(fit, h2))$seconds, "s")

designs <- list(
  "MR-DoC2" = list(
    study = function(size) twin_simulate(size / 2, size / 2, instruments = TRUE, seed = 1),
    fit = function(people, side) {
      fit_twins(stats::update(cbind(pgs_x, pgs_y, x, y) ~ 1, side), people, model = mr_doc2)
    },
    peer = function(people) openmx_mr_doc(people, c("pgs_x", "pgs_y", "x", "y"))
  ),
  "Children of twins" = list(
    study = function(size) {
      twin_simulate(size / 2, size / 2, relatives = list(parent = 0.2, rG = 0.4), seed = 1)
    },
    fit = function(people, side) {
      fit_children(people, formula = stats::update(cbind(x, y) ~ 1, side), assortment = FALSE)
    },
    peer = openmx_children_of_twins
  )
)
with_age <- function(people) {
  replace(people, "age", withr::with_seed(1, list(stats::rnorm(max(people$fam))[people$fam])))
}

# Without a covariate, OpenMx reduces complete data to their means and covariances.
for (name in names(designs)) {
  design <- designs[[name]]
  people <- design$study(5000)
  for (side in c(. ~ 1, . ~ age)) {
    if ("age" %in% all.vars(side)) people <- with_age(people)
    model <- design$peer(people)
    own <- median_seconds(function() design$fit(people, side), 3)
    beside(paste(name, "in 5,000 families,", deparse1(side)), timed(openmx_run(model))$seconds, own)
  }
  people <- with_age(design$study(1e5))
  report("  20 times the families: times as long", timed(design$fit(people, side))$seconds / own)
}
