# twin_sem() beside lavaan, on synthetic data. Neither side's time includes intervals.
#
#   Rscript inst/bench/sem-lavaan.R

library(heritwin)
set.seed(1)
source("inst/bench/timing.R")
source("inst/bench/lavaan.R")
source("tests/testthat/helper-sem.R")
source("tests/testthat/helper-clinical.R")
options(mc.cores = 1)

race <- function(what, peer, own) {
  seconds <- c(median_seconds(function() fitted <<- peer(), 1), median_seconds(own, 3))
  report(paste0(what, ": lavaan"), seconds[1], "s")
  report("  heritwin", seconds[2], "s")
  report("  times faster", seconds[1] / seconds[2])
  if (lavaan::lavInspect(fitted, "options")$estimator == "ML") {
    report("  log-likelihood, ours minus lavaan's", own()$loglik - fitted@loglik$loglik)
  }
}

fitted <- NULL
people <- with_gaps(five_trait_families(3000), five_traits)
race("Five traits of 3,000 pairs", lavaan_five_traits(people), function() {
  fit_sem(cbind(y1, y2, y3, y4, y5) ~ age, people, type = "ace")
})

pathways <- list(common = lavaan_common, independent = lavaan_independent)
for (name in names(pathways)) {
  syntax <- c(pathways[[name]](five_traits), lavaan_means(five_traits, "age"))
  peer <- lavaan_call(syntax, people, five_traits, missing = "ml")
  race(paste("Their", name, "pathway"), peer, function() {
    fit_sem(cbind(y1, y2, y3, y4, y5) ~ age, people, type = "ace", model = name)
  })
}

people <- clinical_families(1000, 1000, traits = 3)
peer <- lavaan_ordered(people, c("o1", "o2", "o3"))
race("Three ordered traits of 2,000 pairs, both pairwise", peer, function() {
  fit_sem(cbind(o1, o2, o3) ~ 1, people, type = "ace", pairwise = TRUE)
})
