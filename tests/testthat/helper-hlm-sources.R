# Synthetic studies of groups, moderators and factors, drawn without the package's simulator.

# Gives each pair an age, and each twin a sex. Half of the DZ pairs are of opposite sex.
with_sex_and_age <- function(data) {
  is_mixed <- data$zyg == "DZ" & data$fam %% 8 > 4
  data$sex <- c("F", "M")[ifelse(is_mixed, data$subj, 1 + (data$fam %/% 2) %% 2)]
  data$age <- round(12 + 2 * normal_per(data$fam), 1)
  data
}

# The sum of A, C and E of variance 1 per person and level of `by`, each times its path.
ace_value <- function(data, a, c, e, by = 1) {
  a * twin_normal(data, 1, 0.5, by) + c * twin_normal(data, 1, 1, by) +
    e * twin_normal(data, 0, 0, by)
}

# Tasks with these `loadings` on a factor whose h2 is 0.5 and whose c2 is 0.2.
factor_study <- function(families, loadings = c(0.8, 0.7, 0.6, 0.5), trials = 4, noise = 1) {
  data <- twin_grid(families, trial = seq_len(trials), task = letters[seq_along(loadings)])
  data <- with_sex_and_age(data)
  factor <- ace_value(data, sqrt(0.5), sqrt(0.2), sqrt(0.3))
  data$true <- loadings[match(data$task, letters)] * factor +
    ace_value(data, 0.35, 0.25, 0.4, data$task)
  data$y <- data$true + rnorm(nrow(data), 0, noise)
  data
}

by_task <- y ~ task + (0 + task | fam / subj)

expect_uniform_ranks <- function(ranks, label, tests) {
  p <- chisq.test(tabulate(ranks %/% 10 + 1, 10))$p.value
  cat(label, "p =", signif(p, 2), "\n")
  expect_gt(p, 0.05 / tests)
}
