# A synthetic study shaped like the ABCD Stroop sample of Chen et al. (2025). At its default size it
# has 555 families, 461 MZ and 641 DZ people and 49,524 correct trials.
simulate_stroop_study <- function(times = 1, trials = 24) {
  twins <- c(rep(c(2, 3, 1), c(228, 1, 2) * times), rep(c(2, 3, 1), c(311, 3, 10) * times))
  shift <- 350
  data <- heritwin::twin_simulate(
    mz = 231 * times, dz = 324 * times, twins = twins, h2 = 0.4, c2 = 0.1, Rv = 1.9,
    trials = trials, conditions = c("con", "inc"), mean = c(6.58, 0.1), sd = c(0.185, 0.04),
    family = "shifted_lognormal", parameters = list(ndt = shift)
  )
  families <- max(data$fam)
  per_family <- function(...) sample(..., size = families, replace = TRUE)[data$fam]
  site <- per_family(20, prob = rep(c(12, 1), c(4, 16)))
  race <- per_family(c("Asian", "Black", "Hispanic", "Other", "White"), prob = c(2, 14, 11, 9, 64))
  age <- per_family(-2:24)
  is_mz <- data$zyg == "MZ"
  sex <- ifelse(
    is_mz, per_family(c("F", "M")), sample(c("F", "M"), max(data$subj), TRUE)[data$subj]
  )
  effect <- rnorm(20, 0, 0.03)[site] - 0.004 * (age - 11) + 0.02 * ((sex == "F") - 0.5)
  study <- data.frame(
    subj = data$subj, site = factor(sprintf("site%02d", site)), age = age, sex = factor(sex),
    race = factor(race), fam = data$fam, zyg = data$zyg, cond = data$cond, trl = data$trial,
    MZ = as.integer(is_mz), DZ = as.integer(!is_mz),
    RT = round(shift + (data$y - shift) * exp(effect))
  )
  correct <- sort(sample(nrow(study), round(nrow(study) * 49524 / 52896)))
  structure(`rownames<-`(study[correct, ], NULL), truth = attr(data, "truth"))
}

stroop_formula <- RT ~ site + sex + race + cond * age + zyg + (0 + cond | fam / subj)

stroop_mixed_formula <- log(RT) ~ site + sex + race + cond * age + zyg + (0 + MZ:cond | fam) +
  (0 + DZ:cond | fam) + (0 + MZ:cond | fam:subj) + (0 + DZ:cond | fam:subj)

fit_stroop_lme4 <- function(study) {
  control <- lme4::lmerControl(calc.derivs = FALSE)
  lme4::lmer(stroop_mixed_formula, study, REML = FALSE, control = control)
}
