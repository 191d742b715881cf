# Synthetic experiments, drawn without the package's simulator.

# Every combination of `...` for each twin. Odd families are DZ.
twin_grid <- function(families, ...) {
  data <- expand.grid(..., subj = 1:2, fam = seq_len(families), stringsAsFactors = FALSE)
  data$zyg <- c("MZ", "DZ")[data$fam %% 2 + 1]
  data
}

# A standard normal value for each combination of its arguments.
normal_per <- function(...) {
  group <- group_index(...)
  rnorm(max(group))[group]
}

# A value of variance 1 per person and level of `by`, in which twins correlate `mz` and `dz`.
twin_normal <- function(data, mz = 0.7, dz = 0.45, by = 1) {
  r <- ifelse(data$zyg == "MZ", mz, dz)
  sqrt(r) * normal_per(data$fam, by) + sqrt(1 - r) * normal_per(data$fam, data$subj, by)
}

# The level has an h2 of 0.5, and the slope is a person's own. Genes act afresh at the `waves`.
growth_study <- function(families, waves = 0:3, slope = c(0, 0)) {
  data <- twin_grid(families, time = 0:3)
  change <- 0.3 * twin_normal(data, slope[1], slope[2]) * (data$time - 1.5)
  passing <- 0.7 * twin_normal(data, 1, 0.5, data$time) * (data$time %in% waves)
  cbind(data, y = twin_normal(data) + change + passing + rnorm(nrow(data), 0, 0.4))
}

# h2 is 0.6. Twins share the part `shared` of a session's variance.
session_study <- function(families, shared = 0, trials = 4) {
  data <- twin_grid(families, trial = seq_len(trials), session = 1:2)
  cbind(data, y = twin_normal(data, 0.7, 0.4) + twin_normal(data, shared, shared, data$session) +
    rnorm(nrow(data)))
}

# Both the mean and log sigma have an h2 of 0.5, and their every part correlates 0.6.
variability_study <- function(families, trials = 20) {
  data <- twin_grid(families, trial = seq_len(trials))
  level <- twin_normal(data, 0.5, 0.25)
  spread <- 0.6 * level + 0.8 * twin_normal(data, 0.5, 0.25)
  cbind(data, y = rnorm(nrow(data), level, exp(0.3 * spread)))
}

# Ten symptoms that most people lack, from a liability in which MZ twins correlate 0.7.
questionnaire_study <- function(families, dz = 0.4) {
  data <- twin_grid(families, item = letters[1:10])
  latent <- 1.6 * twin_normal(data, 0.7, dz) + rlogis(nrow(data))
  cbind(data, y = findInterval(latent - match(data$item, letters) / 5, c(1.5, 3)))
}

short_hlm <- function(formula, data, ...) {
  suppressWarnings(classes = "heritwin_warning", {
    twin_hlm(formula, data, "zyg", chains = 1, warmup = 120, iter = 620, cores = 1, ...)
  })
}

h2_limits <- function(fit, effect) {
  shares <- share_draws(fit)
  unlist(summarise_intervals(shares$draws[sprintf("h2[%s]", effect)], 0.95))
}

covers <- function(limits, truth) limits["lower", ] <= truth & truth <= limits["upper", ]

# Fits each of `studies` simulated studies in each of the ways `fits`, which are functions of the
# data. Returns per way a data frame with the 95% interval of each of the `shares` in each study.
simulated_shares <- function(studies, simulate, fits, shares) {
  by_study <- withr::with_seed(1, lapply(seq_len(studies), function(study) {
    data <- simulate()
    lapply(fits, function(fit) summarise_intervals(share_draws(fit(data))$draws[shares], 0.95))
  }))
  sapply(names(fits), simplify = FALSE, function(way) {
    vctrs::vec_rbind(!!!lapply(by_study, `[[`, way))
  })
}

# The default must cover the `truth`, on data where the model as it is written does not.
expect_remedied <- function(label, studies, simulate, formula, share, truth,
                            restoring = list(robust = FALSE)) {
  found <- simulated_shares(studies, simulate, shares = share, list(
    default = function(data) short_hlm(formula, data),
    classical = function(data) do.call(short_hlm, c(list(formula, data), restoring))
  ))
  missed <- lapply(found, misses, truth)
  if (is_slow_run()) cat(label, "misses by default and as written:", vapply(missed, mean, 0), "\n")
  expect_rate_at_most(missed$default, 0.06)
  expect_rate_above(missed$classical, 0.06)
}
