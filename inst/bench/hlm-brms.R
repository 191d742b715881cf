# Effective draws of h2 per CPU second, beside brms with the same priors, on synthetic studies of
# 150 families in two conditions.
#
#   Rscript inst/bench/hlm-brms.R [--full] [case ...]
#
# Our time is the whole default call. brms's leaves out compilation. It runs one chain, and is
# charged what its default call would cost at the speed reached after warm-up: as many warm-up
# iterations as kept ones. Its real warm-up is slower than that.
#
# A case with 24 trials takes brms up to an hour. So without --full, those ratios are lower bounds:
# brms runs briefly, with trajectories cut at 127 steps, and every one of its draws is counted as
# effective.

library(heritwin)
source("inst/bench/timing.R")
source("inst/bench/peer-brms.R")

bench_case <- function(family, trials = 24, mean = 0, sd = 0.3, response = "y", ...) {
  list(
    family = family, trials = trials, mean = mean, sd = sd, response = response, others = list(...)
  )
}

cases <- list(
  shifted_lognormal = bench_case("shifted_lognormal", 6, -0.5, 0.2, ndt = 0.35),
  bernoulli = bench_case("bernoulli", mean = 1.5, sd = 0.8),
  binomial = bench_case("binomial", mean = 1.5, sd = 0.8, response = "y | trials(n)", size = 4),
  poisson = bench_case("poisson", sd = 0.5),
  Gamma = bench_case("Gamma"),
  inverse.gaussian = bench_case("inverse.gaussian"),
  student = bench_case("student"),
  exgaussian = bench_case("exgaussian", mean = 1, sd = 0.15),
  wiener = bench_case("wiener", mean = 1.5, sd = 0.5, response = "y | dec(dec)"),
  truncated = bench_case("lognormal", sd = 0.2, response = "y | trunc(ub = 2)")
)

# The smaller of the two conditions' figures.
effective_draws <- function(h2) min(vapply(h2, posterior::ess_bulk, 0))

run_case <- function(name, case, bound) {
  data <- twin_simulate(75, 75,
    trials = case$trials, conditions = c("con", "inc"), mean = case$mean, sd = case$sd,
    family = case$family, parameters = case$others, seed = 1
  )
  if (name == "truncated") data <- data[data$y < 2, ]
  formula <- function(bars) as.formula(paste(case$response, "~ cond +", bars))

  fit <- function() twin_hlm(formula("(0 + cond | fam / subj)"), data, "zyg", case$family, seed = 1)
  draws <- posterior::as_draws_array(fit())
  h2 <- lapply(c("h2[con]", "h2[inc]"), posterior::extract_variable_matrix, x = draws)
  ours <- effective_draws(h2) / timed(fit())$seconds

  data <- with_brms_columns(data)
  sample_from <- brms_sampler(formula(two_effect_terms), data, case$family)
  if (bound) {
    # A long first step can send Stan's Wiener density into a series that fills the memory.
    cautious <- if (name == "wiener") list(stepsize = 0.005, adapt_delta = 0.9, adapt_gamma = 0.5)
    control <- c(list(max_treedepth = 7), cautious)
    peer <- sample_from(data, chains = 1, warmup = 40, iter = 70, seed = 1, control = control)
    effective <- 30
  } else {
    peer <- sample_from(data, chains = 1, warmup = 450, iter = 1050, seed = 1)
    effective <- effective_draws(lapply(condition_weights[1:2], \(w) brms_shares(peer, w)$h2))
  }
  theirs <- effective / (2 * rstan::get_elapsed_time(peer$fit)[, "sample"])

  report(paste0(name, ": twin_hlm()"), ours, "per second")
  report(paste0(name, ": brms"), theirs, "per second")
  report(paste0(name, ": ratio", if (bound) ", at least"), ours / theirs, "times")
}

arguments <- commandArgs(trailingOnly = TRUE)
wanted <- setdiff(arguments, "--full")
for (name in if (length(wanted) > 0) wanted else names(cases)) {
  run_case(name, cases[[name]], bound = cases[[name]]$trials > 6 && !"--full" %in% arguments)
}
