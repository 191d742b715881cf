# What a paper asks of a fit beside its shares.

conditions <- y ~ cond + (0 + cond | fam / subj)

test_that("a score beside trials may be written with (1 | fam)", {
  data <- transform(small_study(), iq = age + sin(subj))
  fit <- function(score) quick_hlm(list(y ~ (1 | fam / subj), score), data, structure = "ae")
  expect_identical(fit(iq ~ (1 | fam))$draws, fit(iq ~ (1 | fam / subj))$draws)
  expect_refusal(fit(time ~ (1 | fam)), "needs group terms")
})

test_that("the default ADE fit does not diverge", {
  diverged <- withr::with_seed(1, replicate(if (is_slow_run()) 200 else 12, {
    people <- twin_simulate(300, 300, h2 = 0.4, c2 = 0, d2 = 0.2)
    vapply(list(list(), list(adapt_delta = 0.9)), FUN.VALUE = TRUE, function(control) {
      fit <- suppressWarnings(classes = "heritwin_warning", {
        twin_hlm(y ~ (1 | fam), people, "zyg", structure = "ade", control = control)
      })
      glance(fit)$divergent > 0
    })
  }))
  if (is_slow_run()) cat("ADE diverged by default and at 0.9:", rowMeans(diverged), "\n")
  expect_rate_at_most(diverged[1, ], 0.03)
  expect_rate_above(diverged[2, ], 0.03)
})

test_that("change over two waves has the shares of the difference", {
  data <- withr::with_seed(1, {
    data <- twin_grid(1500, wave = 0:1)
    cbind(data, y = twin_normal(data) + data$wave * twin_normal(data, 0.6, 0.3))
  })
  change <- transform(data[data$wave == 1, ], y = y - data$y[data$wave == 0])
  expected <- h2_limits(short_hlm(y ~ (1 | fam), change, seed = 1), "y")
  slope <- short_hlm(y ~ wave + (wave | fam / subj), data, seed = 1)
  expect_within(h2_limits(slope, "wave"), expected, 0.04)
  levels <- short_hlm(y ~ (0 + factor(wave) | fam / subj), data[-(1:3 * 7), ], seed = 1)
  expect_within(h2_limits(levels, "1 - 0"), expected, 0.04)
  expect_output(print(slope), "unique\\s+environment")
  expect_refusal(quick_hlm(y ~ (I(wave + fam / 9) | fam / subj), data), "0 \\+ wave")
})

test_that("a reliability is the attenuation U, at the study's trials or at others", {
  data <- twin_simulate(60, 60, trials = 10, conditions = c("con", "inc"), seed = 1)
  fit <- quick_hlm(conditions, data)
  ratios <- share_draws(fit)$draws[c("Rv[con]", "Rv[inc]", "Rv[inc - con]")]
  u <- function(trials) {
    unname(mapply(function(r, k) median(1 / (1 + k * r^2 / trials)), ratios, c(1, 1, 2)))
  }
  expect_named(twin_reliability(fit), c("effect", "estimate", "lower", "upper"))
  expect_equal(twin_reliability(fit)$estimate, u(10))
  expect_equal(twin_reliability(fit, trials = 75)$estimate, u(75))
  expect_equal(twin_reliability(fit, contrast = c(con = 3, inc = -3))$estimate, u(10)[3])
  expect_refusal(twin_reliability(quick_hlm(y > 0 ~ (1 | fam / subj), data)), "residual SD")
})

test_that("a reliability is the squared correlation of plain estimates with the truth", {
  withr::local_seed(1)
  data <- twin_grid(1200, trial = 1:8, session = 1:2)
  person <- group_index(data$fam, data$subj)
  data$x <- rnorm(nrow(data))
  level <- twin_normal(data)
  slope <- 0.5 * twin_normal(data)
  noise <- 2 * c(stats::filter(matrix(rnorm(nrow(data)), 8), 0.3, "recursive"))
  data$y <- 10 * (level + slope * data$x + 0.8 * normal_per(person, data$session) + noise)
  kept <- runif(nrow(data)) > 0.1 | data$trial > 1
  fit <- short_hlm(y ~ x + (x | fam / subj / session), data[kept, ], structure = "ae", seed = 1)
  plain <- sapply(split(data[kept, ], person[kept]), function(d) .lm.fit(cbind(1, d$x), d$y)$coef)
  true <- rbind(level, slope)[, !duplicated(person)]
  expect_within(twin_reliability(fit)$estimate, diag(cor(t(plain), t(true)))^2, 0.05)
  people <- transform(data[!duplicated(person), ], s = runif(2400, 0.5, 1.5))
  people$y <- true[1, ] + rnorm(2400, 0, people$s)
  known <- short_hlm(y | se(s) ~ (1 | fam), people, seed = 1)
  expect_within(twin_reliability(known)$estimate, cor(people$y, true[1, ])^2, 0.04)
})

test_that("a contrast is correlated with a score, and their covariance is shared out", {
  data <- withr::with_seed(1, {
    data <- twin_grid(500, trial = 1:4, cond = c("con", "inc"))
    genes <- twin_normal(data, 1, 0.5)
    own <- function() twin_normal(data, 0, 0)
    cbind(data, iq = genes + own(), y = twin_normal(data) + rnorm(nrow(data), 0, 0.5) +
      ((data$cond == "inc") - 0.5) * (0.8 * genes + 0.6 * twin_normal(data, 1, 0.5) + own()))
  })
  fit <- short_hlm(list(conditions, iq ~ (1 | fam)), data, structure = "ae", seed = 1)
  stroop <- list(stroop = c(y_con = -1, y_inc = 1))
  found <- genetic_cor(fit, contrast = stroop)
  expect_equal(unique(found$trait1), "stroop")
  expect_equal(unique(found$trait2), c("y_con", "y_inc", "iq"))
  expect_within(found$estimate[found$trait2 == "iq"], c(0.8, 0, 0.4), 0.15)
  shares <- genetic_cor(fit, contrast = c(stroop, list(iq = c(iq = 1))), share = TRUE)[1:2, ]
  expect_equal(shares$component, c("h2", "e2"))
  expect_equal(sum(shares$estimate), 1)
  expect_within(shares$estimate[1], 1, 0.2)
})
