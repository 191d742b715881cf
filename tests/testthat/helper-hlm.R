# Too short to converge. It serves tests of structure, and of results that must be identical.
quick_hlm <- function(formula, data, ..., seed = 1) {
  suppressWarnings(
    twin_hlm(formula, data, zyg = "zyg", chains = 2, iter = 40, seed = seed, ...),
    classes = "heritwin_warning"
  )
}

two_conditions <- y ~ cond + age + (0 + cond | fam / subj)

# An unbalanced study with single twins and triplets, in which some people lack a condition.
small_study <- function(family = "gaussian", families = 15, trials = 4, seed = 1, ...) {
  data <- twin_simulate(
    mz = families, dz = families, trials = trials, conditions = c("con", "inc"),
    twins = c(2, 2, 3, 2, 1), mean = c(0.5, 0.2), sd = c(0.4, 0.3), Rv = 1, family = family,
    parameters = if (family == "shifted_lognormal") list(ndt = 1), seed = seed, ...
  )
  withr::with_seed(seed, {
    data$age <- round(runif(max(data$subj), 8, 16), 1)[data$subj]
    data$time <- round(runif(nrow(data), 0, 3), 1)
    vctrs::vec_slice(data, runif(nrow(data)) > 0.15 & !(data$subj %% 9 == 0 & data$cond == "con"))
  })
}

formula_for <- function(family, formula = two_conditions) {
  if (family == "binomial") formula[[2]] <- quote(y | trials(n))
  if (family == "wiener") formula[[2]] <- quote(y | dec(dec))
  formula
}

has_window <- function(family) "trunc" %in% hlm_families[[family]]$additions

expect_right_gradient <- function(fit, spread = 0.3) {
  size <- coordinate_count(fit$model)
  checked <- unique(
    c(seq_len(nrow(fit$model$parameters) + 4), round(seq(1, size, length.out = 30)))
  )
  checked <- checked[checked <= size]
  at <- withr::with_seed(2, rnorm(size, 0, spread))
  step <- 1e-5 * diag(size)[, checked]
  probe <- probe_posterior(fit$model, cbind(at, at + step, at - step))
  sides <- matrix(probe$log_density[-1], ncol = 2)
  numeric <- (sides[, 1] - sides[, 2]) / 2e-5
  expect_lt(max(abs(probe$gradient[checked, 1] - numeric) / (1 + abs(numeric))), 2e-5)
}

share <- function(table, component, effect = table$effect[1]) {
  table[table$component == component & table$effect == effect, ]
}

# Gives each family's last sibling another father.
with_half_siblings <- function(data) {
  last <- data$subj == ave(data$subj, data$fam, FUN = max) & data$zyg == "sib"
  cbind(data, mother = data$fam, father = ifelse(last, -data$fam, data$fam))
}

class_draws <- function(fit, class) {
  position_draws(fit, which(fit$model$parameters$class %in% class))
}
