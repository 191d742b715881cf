# Intervals must span every valley of the deviance, and not only the one that holds the estimate.

# The lowest rise in deviance that R's own optimiser finds, from random starts, with the `k`th of a
# fit's shares held at `value`.
lowest_rise <- function(fit, k, value, starts = 6) {
  built <- rebuild_model(fit)
  share <- as_nodes(share_quantities(built)$node[k], built$structure$tape)
  spec <- sem_spec(built)
  is_variance <- built$structure$table$op[parameter_row(built$structure$table)] == "~~"
  miss <- function(x) node_values(share, x) - value
  penalised <- function(x) min(sem_evaluate_cpp(spec, x)$deviance + 1e5 * miss(x)^2, 1e9)
  gradient <- function(x) {
    sem_evaluate_cpp(spec, x)$gradient + 2e5 * miss(x) * drop(node_jacobian(share, x))
  }
  lowest <- replicate(starts, {
    start <- ifelse(is_variance, 0.2, stats::rnorm(length(is_variance), 0.25, 0.3))
    stats::nlminb(start, penalised, gradient, lower = ifelse(is_variance, 1e-9, -Inf))$objective
  })
  min(lowest) - sem_evaluate_cpp(spec, built$estimates)$deviance
}

test_that("no other shape of a weak factor lies beyond an independent pathway's limits", {
  withr::local_seed(1)
  for (seed in 1:2) {
    people <- sem_families(
      200, 200, exchangeable(0.4, 0.75, 4), exchangeable(0.1, 0.7, 4),
      e = exchangeable(0.5, 0.3, 4), seed = seed
    )
    fit <- fit_sem(
      cbind(y1, y2, y3, y4) ~ age, people, type = "ace", model = "independent", robust = FALSE
    )
    shares <- heritability(fit)
    for (k in which(shares$component == "c2")) {
      expect_gt(lowest_rise(fit, k, shares$upper[k]), stats::qchisq(0.95, 1) - 0.1)
    }
  }
})

by_sex_study <- function(seed) {
  sem_families(
    400, 600, exchangeable(0.4, 0.6), exchangeable(0.1, 0.7),
    e = exchangeable(0.5, 0.3), seed = seed
  )
}

test_that("a sex whose C is estimated at 0 keeps an interval as wide as each trait has alone", {
  # A search from the estimate alone gives these studies an interval of no width.
  for (seed in c(10, 13, 22, 27)) {
    people <- by_sex_study(seed)
    upper <- function(formula) {
      share_of(heritability(fit_sem(formula, people, group = "sex")), "c2", "upper")
    }
    expect_gt(min(upper(cbind(y1, y2) ~ age) / c(upper(y1 ~ age), upper(y2 ~ age))), 0.5)
  }
})

test_that("a covariance that the sexes scale does not run away", {
  fits <- lapply(lapply(1:12, by_sex_study), fit_sem, formula = cbind(y1, y2) ~ age, group = "sex")
  expect_lt(max(vapply(fits, function(fit) max(abs(fit$parameters$estimate)), 0)), 3)
  has_choice <- vapply(fits, function(fit) any(grepl("no maximum", fit$census$choices$seen)), NA)
  expect_true(any(has_choice) && !all(has_choice))
})
