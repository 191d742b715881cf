# What a user of brms reaches for.

for (family in names(hlm_families)) {
  test_that(paste("posterior_epred() is the mean of the replicates:", family), {
    data <- small_study(family, families = 8)
    fit <- quick_hlm(formula_for(family, y ~ cond + (1 | fam / subj)), data, family = family)
    rows <- data[rep(1, 3000), ]
    replicates <- posterior_predict(fit, rows, ndraws = 3, seed = 1)
    errors <- apply(replicates, 1, sd) / sqrt(3000)
    expected <- posterior_epred(fit, rows[1, ], ndraws = 3)
    expect_within((rowMeans(replicates) - expected) / errors, 0, 4)
    expect_equal(colMeans(posterior_linpred(fit)), predict(fit, type = "link"))
  })
}

data <- small_study("lognormal", families = 30)
fit <- short_hlm(y ~ cond * age + (1 | fam / subj), data, family = "lognormal", seed = 1)

test_that("predict() gives intervals of the prediction and of a new trial", {
  new <- data.frame(cond = "con", age = c(0, NA))
  found <- predict(fit, new, type = "link", interval = "credible", level = 0.8)
  expect_equal(unlist(found[1, -1]), confint(fit, 1, 0.8)[1, ], ignore_attr = TRUE)
  expect_equal(found$estimate, unname(predict(fit, new, type = "link")))
  trials <- predict(fit, interval = "prediction", level = 0.8, seed = 1)
  expect_within(mean(trials$lower < data$y & data$y < trials$upper), 0.83, 0.06)
})

test_that("conditional effects are the predictions over a grid", {
  drawn <- plot(fit, type = "effects")$data
  expect_equal(levels(drawn$effect2__), c("con", "inc"))
  b <- fixef(fit, summary = FALSE)
  expect_equal(drawn$estimate__[1], median(exp(b[, 1] + b[, "age"] * drawn$age[1])))
  expect_equal(nrow(ggplot2::layer_data(plot(fit, type = "effects", effects = "cond"))), 2)
  expect_refusal(plot(fit, type = "effects", effects = "fam"), "It has cond and age")
  smooth <- quick_hlm(y ~ factor(trial) + s(age, by = cond, k = 4) + (1 | fam / subj), data)
  expect_named(effect_tables(smooth, NULL, NULL, 0.9), c("trial", "age", "cond", "age:cond"))
  skip_if_not_installed("brms")
  plots <- plot(brms::conditional_effects(fit), plot = FALSE)
  expect_named(plots, c("cond", "age", "age:cond"))
  expect_equal(ggplot2::layer_data(plots[[3]])$y, drawn$estimate__[order(drawn$cond)])
})

test_that("emmeans gives the posterior of marginal means", {
  skip_if_not_installed("emmeans")
  skip_if_not_installed("coda")
  means <- emmeans::emmeans(fit, ~ cond | age, at = list(age = 12))
  b <- fixef(fit, summary = FALSE)
  difference <- -(b[, "condinc"] + 12 * b[, "condinc:age"])
  expect_equal(summary(pairs(means))$estimate, median(difference))
  expect_within(summary(means, type = "response")$response, exp(summary(means)$emmean), 1e-4)
})

test_that("sample_prior = 'yes' adds the priors' draws and leaves the posterior alone", {
  formula <- y ~ cond + age + (1 | fam / subj)
  arguments <- list(formula, data, structure = "ace", prior = c(b_age = "normal(1, 2)"), seed = 1)
  both <- do.call(short_hlm, c(arguments, sample_prior = "yes"))
  expect_identical(both$draws, do.call(short_hlm, arguments)$draws)
  draws <- as.data.frame(both)
  expect_false("prior_b_condinc" %in% names(draws))
  expect_gt(ks.test(draws$prior_b_age, pnorm, 1, 2)$p.value, 0.001)
  expect_within(mean(draws$`prior_h2[y]`), 1 / 3, 0.05)
})

test_that("loo() fits again without a family that importance sampling cannot leave out", {
  people <- twin_simulate(25, 25, seed = 1)
  people$x <- ifelse(people$fam == 7, 9, sin(people$fam))
  people$y <- people$y + 6 * (people$fam == 7)
  formula <- y ~ x + (1 | fam)
  prior <- c(Intercept = "normal(0, 5)", sd = "normal(0, 3)", sigma = "normal(0, 3)")
  fit <- function(data) twin_hlm(formula, data, "zyg", structure = "ae", prior = prior, seed = 1)
  whole <- fit(people)
  expect_warning(rough <- loo(whole, refits = 0), "1 family had too much influence")
  exact <- loo(whole)
  p <- as.data.frame(fit(people[people$fam != 7, ]))
  residuals <- outer(-p$b_Intercept - 9 * p$b_x, people$y[people$fam == 7], `+`)
  shared <- p$sd_A__Intercept^2
  densities <- dnorm(rowMeans(residuals), 0, sqrt(shared + p$sigma^2 / 2)) *
    dnorm(residuals[, 1] - residuals[, 2], 0, sqrt(2) * p$sigma)
  expect_within(exact$pointwise[7, "elpd_loo"], log(mean(densities)), 0.5)
  expect_equal(exact$pointwise[-7, ], rough$pointwise[-7, ])
  expect_equal(exact$estimates[1, 1], sum(exact$pointwise[, "elpd_loo"]))
})

test_that("pp_check() names its axes, keeps to the data, and shows decisions", {
  heavy <- quick_hlm(list(y ~ (1 | fam / subj), nu = 2.01), data, family = "student")
  plot <- pp_check(heavy, seed = 1)
  expect_equal(plot$labels[c("x", "y")], list(x = "y", y = "Density"))
  expect_equal(
    ggplot2::ggplot_build(plot)$layout$panel_params[[1]]$x.range, extendrange(data$y, f = 0.05)
  )
  times <- small_study("wiener")
  drawn <- pp_check(quick_hlm(y | dec(dec) ~ (1 | fam / subj), times), "stat", stat = function(y) {
    mean(y > 0)
  }, binwidth = 0.01)
  expect_equal(ggplot2::layer_data(drawn, 2)$xintercept, mean(times$dec))
})
