# twin_hlm() at the size of the ABCD Stroop sample, beside lme4 and glmmTMB, on synthetic data.
# It needs glmmTMB, which the tests do not.
#
#   Rscript inst/bench/hlm.R

library(heritwin)
source("inst/bench/timing.R")
source("inst/bench/stroop-study.R")

fit_stroop <- function(study) {
  twin_hlm(stroop_formula, study, zyg = "zyg", family = "shifted_lognormal", seed = 1)
}

study <- stroop_synthetic
report("Stroop size: memory added by the first fit", added_megabytes(fit_stroop(study)), "MB")

seconds_for <- function(study) median_seconds(function() heritability(fit_stroop(study)), 3)
ours <- seconds_for(study)
shares <- heritability(fit_stroop(study))
effective <- min(with(shares, ess_bulk[component == "h2" & effect != "inc - con"]))
# Neither peer is asked for the derivatives that only its checks and errors need.
peers <- c(
  lme4 = timed(fit_stroop_lme4(study))$seconds,
  glmmTMB = timed(glmmTMB::glmmTMB(stroop_mixed_formula, study, se = FALSE))$seconds
)
report("Stroop size: twin_hlm() and heritability()", ours, "s")
report("Stroop size: bulk-effective draws of each condition's h2", effective)
for (name in names(peers)) report(paste("Stroop size: one ML fit by", name), peers[[name]], "s")
report(
  "Stroop size: the faster over our time per 1,000 effective draws",
  min(peers) * effective / (1000 * ours), "times"
)

set.seed(1)
larger <- list(
  families = simulate_stroop_study(times = 10), trials = simulate_stroop_study(trials = 240)
)
for (name in names(larger)) {
  report(paste("Ten times the", name, "costs"), seconds_for(larger[[name]]) / ours, "times")
}
for (family in c("exgaussian", "bernoulli")) {
  if (family == "bernoulli") study$RT <- study$RT > median(study$RT)
  added <- added_megabytes(
    fit <- timed(twin_hlm(stroop_formula, study, zyg = "zyg", family = family, seed = 1))
  )
  report(paste("Stroop size:", family), fit$seconds, "s")
  report(paste("Stroop size: memory added by", family), added, "MB")
}
