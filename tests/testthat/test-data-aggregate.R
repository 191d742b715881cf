trials <- expand.grid(trial = 1:6, cond = c("con", "inc"), subj = 1:2, fam = c("a", "b"))
trials$zyg <- ifelse(trials$fam == "a", "MZ", "DZ")
trials$rt <- withr::with_seed(1, rnorm(nrow(trials), 1e9))

test_that("means, contrasts and standard errors are those of t.test()", {
  people <- twin_aggregate(trials, "rt", "fam", "subj", "cond", pooled = FALSE)
  expect_identical(names(people)[1:6], c("subj", "fam", "zyg", "mean_rt", "se_rt", "n_rt"))
  own <- trials[trials$fam == "b" & trials$subj == 1, ]
  expect_equal(people$se_rt[3], sd(own$rt) / sqrt(12), tolerance = 1e-6)
  test <- t.test(rt ~ cond, own)
  expect_equal(people$mean_rt_inc_minus_con[3], unname(diff(test$estimate)), tolerance = 1e-5)
  expect_equal(people$se_rt_inc_minus_con[3], test$stderr, tolerance = 1e-6)
  pooled <- twin_aggregate(trials, "rt", "fam", "subj", pooled = TRUE)
  expect_equal(pooled$se_rt, rep(sqrt(mean(people$se_rt^2)), 4))
})

test_that("a single trial or an empty condition keeps the person, and lost trials are counted", {
  trials$rt[2:12] <- NA
  trials$zyg[1] <- ""
  expect_message(
    people <- twin_aggregate(trials, "rt", "fam", "subj", "cond", pooled = FALSE),
    "missing rt \\(11\\)"
  )
  expect_identical(people$zyg, c("MZ", "MZ", "DZ", "DZ"))
  expect_identical(people$n_rt_con[1], 1L)
  expect_equal(people$se_rt_con[1], sqrt(6 * mean(people$se_rt_con[-1]^2)))
  expect_identical(people$mean_rt_inc_minus_con[1], NA_real_)
  expect_refusal(twin_aggregate(trials, "zyg", "fam", "subj"), "holds text")
  expect_refusal(twin_aggregate(trials, "rt", "fam"), "person")
})

test_that("by default, variances are pooled for each zygosity and condition, as lm() does", {
  trials <- twin_simulate(20, 20, trials = 4, conditions = c("a", "b"), seed = 1)
  trials$y <- trials$y * ifelse(trials$zyg == "DZ", 2, 1) + 10 * (trials$cond == "b")
  people <- twin_aggregate(trials, "y", "fam", "subj", "cond")
  for (zygosity in c("MZ", "DZ")) {
    own <- trials[trials$zyg == zygosity, ]
    errors <- people[people$zyg == zygosity, ]
    expect_within(errors$se_y_a, sigma(lm(y ~ factor(subj), own[own$cond == "a", ])) / 2, 1e-10)
    expect_within(errors$se_y, sigma(lm(y ~ factor(subj) * cond, own)) / sqrt(8), 1e-10)
  }
  errors <- function(data, ...) twin_aggregate(data, "y", "fam", "subj", "cond", ...)$se_y
  coded <- transform(trials, zyg = match(zyg, c("MZ", "DZ")))
  spelt <- transform(trials, twins = paste0(zyg, c("M", "F")[fam %% 2 + 1]), zyg = NULL)
  expect_equal(errors(coded), people$se_y)
  expect_equal(errors(spelt), people$se_y)
  expect_equal(errors(transform(coded, site = zyg, zyg = NULL), pooled = "site"), people$se_y)
  expect_length(unique(errors(trials, pooled = character())), 1)
  expect_refusal(errors(trials, pooled = "trial"), "one value per person")
  expect_refusal(errors(trials, pooled = 1), "pooled")
})

test_that("a person's odd mix of conditions is part of the error of their overall mean", {
  trials <- twin_simulate(20, 20, trials = 4, conditions = c("a", "b"), seed = 1)
  trials$y <- trials$y + 100 * (trials$cond == "b")
  trials <- trials[trials$subj != 1 | trials$cond == "a", ]
  people <- twin_aggregate(trials, "y", "fam", "subj", "cond")
  expect_within(people$se_y[1], 50, 1)
  expect_lt(max(people$se_y[-1]), 2)
})

test_that("people's SDs are their own", {
  people <- twin_aggregate(trials[-(2:6), ], "rt", "fam", "subj", "cond", sd = TRUE)
  own <- trials[trials$fam == "b" & trials$subj == 1, ]
  expect_equal(people$sd_rt[3], sd(own$rt), tolerance = 1e-6)
  expect_equal(people$sd_rt_inc[3], sd(own$rt[own$cond == "inc"]), tolerance = 1e-6)
  expect_identical(people$sd_rt_con[1], NA_real_)
  expect_null(twin_aggregate(trials, "rt", "fam", "subj")$sd_rt)
})
