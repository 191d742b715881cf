# Checks twin_hlm() on real trials: the face-word Stroop task of the QTAB study (Strike et al.,
# OpenNeuro ds004146, CC0). Zygosity is not public, so families get random labels, under which the
# true h2 is zero.
#
#   Rscript tools/check-qtab.R <trials.csv> [null] [families] [designs]
#
# The file has a row per trial, with participant_id, family_id, trial, trial_type, response_time
# (seconds, negative for no response) and correct.

library(heritwin)
options(width = 120, warn = 1, cli.progress_show_after = Inf)
arguments <- commandArgs(trailingOnly = TRUE)
checks <- if (length(arguments) > 1) arguments[-1] else c("null", "families", "designs")

all_trials <- with(read.csv(arguments[1]), data.frame(
  fam = family_id, subj = participant_id, cond = trial_type, rt = response_time, correct = correct,
  trial = trial
))
is_timed <- all_trials$correct == 1 & all_trials$rt > 0.3

with_random_zygosity <- function(trials, seed) {
  families <- sort(unique(all_trials$fam))
  labels <- withr::with_seed(seed, sample(rep_len(c("MZ", "DZ"), length(families))))
  transform(trials, zyg = labels[match(trials$fam, families)])
}

# lme4's REML twin correlations of log RT, for each condition.
lme4_correlations <- function(trials) {
  trials <- transform(trials, MZ = +(trials$zyg == "MZ"), DZ = +(trials$zyg == "DZ"))
  fit <- lme4::lmer(
    log(rt) ~ cond + (0 + MZ:cond | fam) + (0 + DZ:cond | fam) + (0 + MZ:cond | subj) +
      (0 + DZ:cond | subj), trials,
    control = lme4::lmerControl(calc.derivs = FALSE)
  )
  variances <- lapply(lme4::VarCorr(fit), diag)
  part <- function(group, zyg) {
    Find(function(v) all(grepl(zyg, names(v))), variances[startsWith(names(variances), group)])
  }
  r <- function(zyg) part("fam", zyg) / (part("fam", zyg) + part("subj", zyg))
  conditions <- sort(unique(trials$cond))
  data.frame(
    effect = conditions, component = rep(c("rMZ", "rDZ"), each = length(conditions)),
    lme4 = c(r("MZ"), r("DZ"))
  )
}

times <- rt ~ cond + (0 + cond | fam / subj)

if ("null" %in% checks) {
  labellings <- lapply(1:20, function(seed) with_random_zygosity(all_trials[is_timed, ], seed))
  fits <- lapply(labellings, twin_hlm, formula = times, zyg = "zyg", family = "lognormal", seed = 1)
  h2 <- do.call(rbind, lapply(fits, function(fit) subset(heritability(fit), component == "h2")))
  cat("Labellings, of 20, whose h2 interval covers zero:\n")
  print(tapply(h2$lower < 0 & h2$upper > 0, h2$effect, sum))
  print(summary(do.call(rbind, lapply(fits, glance))[c("rhat", "ess_bulk", "divergent")]))
  for (i in 1:2) print(merge(heritability(fits[[i]])[1:5], lme4_correlations(labellings[[i]])))
}

fit <- function(formula, trials, family) {
  seconds <- system.time(
    fit <- twin_hlm(formula, with_random_zygosity(trials, 1), "zyg", family, seed = 1)
  )
  print(cbind(glance(fit), cpu_seconds = seconds[["user.self"]]))
  fit
}

if ("families" %in% checks) {
  fit(correct ~ cond + (0 + cond | fam / subj), all_trials, "bernoulli")
  families <- c("gaussian", "shifted_lognormal", "exgaussian")
  fits <- sapply(families, fit, formula = times, trials = all_trials[is_timed, ], simplify = FALSE)
  print(loo::loo_compare(lapply(fits, loo)))
}

# Everyone saw the same stimuli in the same order, so a trial's number is its item.
if ("designs" %in% checks) {
  trials <- all_trials[is_timed, ]
  items <- fit(rt ~ cond + (0 + cond | fam / subj) + (1 | trial), trials, "lognormal")
  peer <- lme4::lmer(log(rt) ~ cond + (cond | subj) + (1 | fam) + (1 | trial), trials)
  cat("Error of the Stroop effect, ours and lme4's:", sqrt(c(vcov(items)[2, 2], vcov(peer)[2, 2])))

  varying <- fit(list(times, sigma ~ (1 | fam / subj)), trials, "lognormal")
  spread <- function(rt) sd(log(tapply(log(rt), trials$subj, sd)))
  replicated <- apply(posterior_predict(varying, ndraws = 100, seed = 1), 1, spread)
  cat("Spread of people's log SDs:", spread(trials$rt), "replicated:", range(replicated), "\n")

  diffusion <- fit(
    rt | dec(correct) ~ cond + (0 + cond | fam / subj), subset(all_trials, rt > 0.3), NULL
  )
  print(summary(diffusion)$parameters)
}
