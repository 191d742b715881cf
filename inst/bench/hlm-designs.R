# twin_hlm() on richer experiments of the ABCD Stroop sample's size, beside one lme4 fit of the
# plain model, on synthetic data.
#
#   Rscript inst/bench/hlm-designs.R [design ...]

library(heritwin)
source("inst/bench/timing.R")
source("inst/bench/stroop-study.R")

set.seed(1)
study <- stroop_synthetic
per <- function(...) {
  group <- as.integer(interaction(..., drop = TRUE))
  rnorm(max(group))[group]
}
with_log_effect <- function(effect) transform(study, RT = 350 + (RT - 350) * exp(effect))
study$item <- paste(study$cond, study$trl)
study$word <- sample(2000, nrow(study), TRUE)
study$session <- study$trl %% 2
person_mean <- ave(log(study$RT - 350), study$subj)

diffusion <- function() {
  data <- twin_simulate(231, 324,
    trials = 22, conditions = c("con", "inc"), mean = c(2, -0.5), sd = c(0.6, 0.2),
    family = "wiener"
  )
  cbind(data, study[match(data$subj %% 1100, study$subj, 1), c("site", "sex", "race", "age")])
}
conditions <- function(count) {
  data <- twin_simulate(231, 324,
    trials = 48 / count, conditions = letters[seq_len(count)], mean = c(6.58, 0.05),
    sd = c(0.185, 0.11), Rv = 1, family = "shifted_lognormal", parameters = list(ndt = 350)
  )
  data <- data[sort(sample(nrow(data), nrow(study))), ]
  cbind(data, RT = data$y, study[match(data$fam, study$fam), c("site", "sex", "race", "age")])
}

covariates <- "RT ~ site + sex + race + cond * age + zyg + "
stroop <- function(terms, data, ...) {
  list(list(as.formula(paste(covariates, terms)), ...), data, family = "shifted_lognormal")
}
designs <- alist(
  plain = stroop("(0 + cond | fam / subj)", study),
  items = stroop("(0 + cond | fam / subj) + (1 | item)", with_log_effect(0.05 * per(study$item))),
  "2,000 items" = stroop(
    "(0 + cond | fam / subj) + (1 | word)", with_log_effect(0.05 * per(study$word))
  ),
  sessions = stroop(
    "(0 + cond | fam / subj / session)", with_log_effect(0.08 * per(study$subj, study$session))
  ),
  "latent sigma" = stroop(
    "(0 + cond | fam / subj)",
    with_log_effect((log(study$RT - 350) - person_mean) * expm1(0.25 * per(study$subj))),
    sigma ~ (1 | fam / subj)
  ),
  exgaussian = list(stroop_formula, study, family = "exgaussian"),
  diffusion = list(
    y | dec(dec) ~ site + sex + race + cond * age + zyg + (0 + cond | fam / subj), diffusion()
  ),
  "two conditions" = stroop("(0 + cond | fam / subj)", conditions(2)),
  "eight conditions" = stroop("(0 + cond | fam / subj)", conditions(8)),
  "two conditions, gaussian" = list(log(y - 350) ~ cond + (0 + cond | fam / subj), conditions(2)),
  "eight conditions, gaussian" = list(log(y - 350) ~ cond + (0 + cond | fam / subj), conditions(8))
)

peer <- timed(fit_stroop_lme4(study))$seconds
report("lme4::lmer(), plain model", peer, "s")
invisible(suppressWarnings(twin_hlm(RT ~ (1 | fam / subj), study, "zyg", iter = 20)))
wanted <- commandArgs(trailingOnly = TRUE)
for (name in if (length(wanted)) wanted else names(designs)) {
  arguments <- c(eval(designs[[name]]), zyg = "zyg", seed = 1)
  added <- added_megabytes(fit <- timed(do.call(twin_hlm, arguments)))
  shares <- heritability(fit$value)
  effective <- min(shares$ess_bulk[shares$component == "h2" & !grepl(" - ", shares$effect)])
  report(paste0(name, ": the default call"), fit$seconds, "s")
  report(paste0(name, ": in lme4 fits"), fit$seconds / peer)
  report(paste0(name, ": per 1,000 effective draws of h2"), 1000 * fit$seconds / effective, "s")
  report(paste0(name, ": gradients per draw"), mean(fit$value$sampler[, , "n_leapfrog__"]))
  report(paste0(name, ": memory added"), added, "MB")
  report(paste0(name, ": largest R-hat, less 1"), glance(fit$value)$rhat - 1)
}
