# How twin_hlm() and its methods grow with the study, on synthetic data.
#
#   Rscript inst/bench/hlm-scale.R [part ...]

library(heritwin)
source("inst/bench/timing.R")
source("inst/bench/stroop-study.R")

set.seed(1)
measure <- function(what, code) {
  added <- added_megabytes(result <- timed(suppressWarnings(code)))
  report(what, result$seconds, sprintf("s, %.0f MB", added))
  invisible(result$value)
}

parts <- list(
  methods = function() {
    study <- twin_simulate(2310, 3240, trials = 4, conditions = c("con", "inc"), sd = c(1, 0.5))
    fit <- measure("5,550 families: fit", twin_hlm(y ~ (0 + cond | fam / subj), study, "zyg"))
    measure("5,550 families: predict() of five rows", predict(fit, study[1:5, ]))
    measure("5,550 families: ranef()", ranef(fit))
  },
  trials = function() {
    study <- twin_simulate(2310, 3240, trials = 200, conditions = c("con", "inc"), sd = c(1, 0.5))
    fit <- measure("4.4 million trials: fit", twin_hlm(y ~ (0 + cond | fam / subj), study, "zyg"))
    measure("4.4 million trials: pp_check()", pp_check(fit))
  },
  pairs = function() {
    fit <- measure("100,000 pairs: fit", twin_hlm(y ~ (1 | fam), twin_simulate(5e4, 5e4), "zyg"))
    measure("100,000 pairs: ranef()", ranef(fit))
    measure("100,000 pairs: loo()", loo(fit))
  },
  levels = function() {
    study <- twin_simulate(2500, 2500)
    for (levels in c(100, 1000)) {
      study$site <- factor(study$fam %% levels)
      measure(paste(levels, "sites, fixed"), twin_hlm(y ~ site + (1 | fam), study, "zyg"))
      measure(paste(levels, "sites, crossed"), twin_hlm(y ~ (1 | site) + (1 | fam), study, "zyg"))
    }
  },
  bernoulli = function() {
    for (times in c(1, 10)) {
      study <- transform(simulate_stroop_study(times), RT = RT > median(RT))
      measure(
        paste("bernoulli,", times, "times Stroop size"), twin_hlm(stroop_formula, study, "zyg")
      )
    }
  }
)
wanted <- commandArgs(trailingOnly = TRUE)
for (part in parts[if (length(wanted)) wanted else names(parts)]) part()
