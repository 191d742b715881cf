tasks <- y | se(s) ~ task + (0 + task | fam / subj)

# Tasks that correlate 0.4, each with the same twin correlations.
task_study <- function(families, count, mz, dz) {
  data <- twin_grid(families, task = letters[seq_len(count)])
  true <- sqrt(0.4) * twin_normal(data, mz, dz) + sqrt(0.6) * twin_normal(data, mz, dz, data$task)
  cbind(data, y = true + rnorm(nrow(data), 0, 0.3), s = 0.3)
}

# The first task's intervals of h2 and c2: by default, with independent priors, and fitted alone.
first_task <- function(studies, families, count, mz, dz) {
  fit <- function(formula, data, ...) short_hlm(formula, data, structure = "ace", ...)
  simulated_shares(studies, function() task_study(families, count, mz, dz), c("h2[a]", "c2[a]"),
    fits = list(
      default = function(data) fit(tasks, data),
      classical = function(data) fit(tasks, data, robust = FALSE),
      alone = function(data) fit(a | se(s) ~ (1 | fam), transform(data, a = y)[data$task == "a", ])
    )
  )
}

# A bounded share is never exactly 0, so its interval is taken to exclude 0 from 0.01.
test_that("many tasks do not make an absent source appear", {
  designs <- list(c(6, 200, 6, 0.4, 0.4))
  if (is_slow_run()) designs <- list(c(60, 600, 6, 0.4, 0.4), c(60, 400, 4, 0.5, 0.25))
  for (design in designs) {
    found <- do.call(first_task, as.list(design))
    has_genes <- design[4] > design[5]
    false <- lapply(found, function(x) x$lower[c(!has_genes, has_genes)] > 0.01)
    h2 <- lapply(found, function(x) x[c(TRUE, FALSE), ])
    means <- vapply(h2, function(x) mean(x$estimate), 0)
    if (is_slow_run()) {
      missed <- vapply(h2, function(x) mean(misses(x, 2 * (design[4] - design[5]))), 0)
      cat(design, "false:", vapply(false, mean, 0), "h2:", means, "misses:", missed, "\n")
    }
    expect_rate_at_most(false$default, 0.07)
    expect_rate_above(false$classical, 0.07)
    expect_within(means[["default"]], means[["alone"]], 0.06)
  }
})

test_that("the factor has its gradient, and a user's priors on the SDs have none", {
  data <- withr::with_seed(1, task_study(30, 3, 0.5, 0.3))
  fit <- quick_hlm(tasks, data, structure = "ace")
  expect_right_gradient(fit)
  own <- quick_hlm(tasks, data, structure = "ace", prior = c(sd = "normal(0, 1)"))
  expect_length(pooled_sds(own$model), 0)
  expect_output(print(fit), "3 effects")
})

test_that("the prior's draws are those that the sampler gives without information", {
  data <- transform(withr::with_seed(1, task_study(6, 3, 0.5, 0.3)), s = 1e5)
  arguments <- list(tasks, data, "zyg", structure = "ace", prior = c(b = "normal(0, 1)"), seed = 1)
  mean_h2 <- function(fit) {
    squares <- lapply(pooled_sds(fit$model), function(rows) position_draws(fit, rows)^2)
    quantile(rowMeans(squares[[1]] / Reduce(`+`, squares)), c(0.1, 0.5, 0.9))
  }
  drawn <- mean_h2(do.call(twin_hlm, c(arguments, sample_prior = "only")))
  expect_within(drawn, qbeta(c(0.1, 0.5, 0.9), 0.5, 1), 0.08)
  sampled <- suppressWarnings(do.call(twin_hlm, arguments), "heritwin_warning")
  expect_within(mean_h2(sampled), drawn, 0.04)
})

test_that("many contrasts add nothing to the prior against a source in the level", {
  data <- withr::with_seed(1, {
    grid <- twin_grid(30, task = letters[1:6])
    cbind(grid, y = twin_normal(grid, 0.7, 0.45) + rnorm(nrow(grid), 0, 0.5), s = 0.1)
  })
  fit <- quick_hlm(tasks, data, structure = "ace")
  expect_output(print(fit), "6 effects that covary freely")
  # The factor's fall as C's share of the level doubles, while it has none of the contrasts.
  factor <- function(share) {
    c2 <- matrix(c(share, rep(1e-4, 5)))
    mean_shares_factor(list(0 * c2 + 0.4, c2, 0.6 - c2), share_pools(fit$model))
  }
  expect_within(factor(0.01) - factor(0.02), log(2) / 2, 0.01)
})
