# Groups, moderators, a common factor and the evidence in twin_hlm(), at the size of the ABCD Stroop
# sample, beside one glmmTMB fit of the plain model, on synthetic data.
#
#   Rscript inst/bench/hlm-models.R [design ...]

library(heritwin)
source("inst/bench/timing.R")
source("inst/bench/stroop-study.R")

set.seed(1)
study <- stroop_synthetic
study$exact_age <- study$age + runif(max(study$fam))[study$fam]

# Six tasks share a factor whose h2 is 0.6, as is that of what is particular to each.
six_tasks <- function() {
  person <- function(sd) twin_simulate(231, 324, h2 = 0.6, c2 = 0.1, sd = sd)
  people <- person(0.15)
  data <- people[rep(seq_len(nrow(people)), 48), ]
  data$cond <- rep(letters[1:6], each = 8 * nrow(people))
  own <- unlist(replicate(6, rep(person(0.11)$y, 8), simplify = FALSE))
  data$RT <- 350 + exp(5.9 + data$y + own + rnorm(nrow(data), 0, 0.3))
  data <- data[sort(sample(nrow(data), nrow(study))), ]
  cbind(data, study[match(data$fam, study$fam), c("site", "sex", "race", "age")])
}

fit <- function(data = study, ...) {
  twin_hlm(stroop_formula, data, "zyg", "shifted_lognormal", seed = 1, ...)
}
designs <- alist(
  plain = fit(), group = fit(group = "sex"), moderator = fit(moderator = ~age),
  "a moderator that differs in every family" = fit(moderator = ~exact_age),
  "four models" = twin_compare(plain), "common factor" = fit(tasks, model = "common")
)

tasks <- six_tasks()
wanted <- commandArgs(trailingOnly = TRUE)
if (length(wanted) == 0) wanted <- names(designs)
if ("four models" %in% wanted) plain <- fit()
seconds <- vapply(wanted, FUN.VALUE = 0, function(name) {
  added <- added_megabytes(found <- timed(eval(designs[[name]])))
  report(paste0(name, ": the default call"), found$seconds, sprintf("s, %.0f MB", added))
  if (inherits(found$value, "twin_hlm")) {
    shares <- heritability(found$value)
    effective <- min(shares$ess_bulk[shares$component == "h2" & !grepl(" - ", shares$effect)])
    report(paste0(name, ": effective draws of h2"), effective)
    report(paste0(name, ": divergent transitions"), glance(found$value)$divergent)
  }
  found$seconds
})

# It comes last, since the memory that it frees would hide ours.
peer <- timed(glmmTMB::glmmTMB(
  log(RT) ~ site + sex + race + cond * age + zyg + (0 + MZ:cond | fam) + (0 + DZ:cond | fam) +
    (0 + MZ:cond | fam:subj) + (0 + DZ:cond | fam:subj), study
))$seconds
report("glmmTMB, plain model", peer, "s")
for (name in wanted) report(paste0(name, ": in glmmTMB fits"), seconds[[name]] / peer)
