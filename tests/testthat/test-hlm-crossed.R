# Each of 24 items belongs to one condition, and each family to one of 8 sites.
study <- withr::with_seed(1, {
  data <- transform(
    twin_grid(120, item = 1:24), cond = c("con", "inc")[item %% 2 + 1], site = fam %% 16 %/% 2
  )
  data$y <- twin_normal(data) + 0.5 * normal_per(data$item) + 0.5 * normal_per(data$site) +
    0.3 * (data$cond == "inc") + rnorm(nrow(data))
  data[runif(nrow(data)) > 0.1, ]
})
items <- y ~ cond + (1 | fam / subj) + (1 | item) + (1 | site)
small <- study[study$fam <= 24, ]

test_that("items and sites give lme4's effects, and its error for a condition", {
  skip_if_not_installed("lme4")
  ours <- twin_hlm(list(items, sigma ~ 1), study, "zyg", seed = 1)
  theirs <- lme4::lmer(y ~ cond + (1 | fam / subj) + (1 | item) + (1 | site), study)
  expect_within(sqrt(vcov(ours)[2, 2] / as.matrix(vcov(theirs))[2, 2]), 1.05, 0.1)
  expect_within(ranef(ours, ndraws = 1000)$item$estimate, lme4::ranef(theirs)$item[[1]], 0.04)
  expect_within(fitted(ours, ndraws = 1000), fitted(theirs), 0.12)
  expect_lt(mean(ours$sampler[, , "n_leapfrog__"]), 32)
})

test_that("the gradient is right with crossed slopes, in each kind of likelihood", {
  small$x <- sin(seq_len(nrow(small)))
  formula <- list(
    exp(y / 4) ~ cond + s(x, k = 4) + (0 + cond | fam / subj) + (x | item) + (cond | site),
    sigma ~ cond
  )
  for (family in c("lognormal", "shifted_lognormal", "exgaussian")) {
    expect_right_gradient(quick_hlm(formula, small, family = family))
  }
  expect_right_gradient(quick_hlm(list(items, sigma ~ (1 | item)), small))
})

test_that("the marginal likelihood with items is that of the sampled effects", {
  fit <- quick_hlm(items, small)
  offsets <- withr::with_seed(1, replicate(3, rnorm(coordinate_count(fit$model), 0, 0.5)))
  probe <- probe_posterior(fit$model, offsets)
  by_family <- family_log_lik(fit$model, list(values = probe$values, ids = 1:3, seed = 1L), 2, 1)
  expect_within(diff(probe$log_likelihood), diff(colSums(by_family)), 1e-6)
})

test_that("the family is found however the terms are written, in any order of rows", {
  reference <- quick_hlm(items, small)
  expect_identical(
    quick_hlm(items, small[withr::with_seed(1, sample(nrow(small))), ])$draws, reference$draws
  )
  small$person <- 2 * small$fam + small$subj
  spellings <- c(
    y ~ cond + (1 | item) + (1 | site / fam / person), y ~ (1 | site) + (1 | person) + (1 | fam)
  )
  for (formula in spellings) {
    expect_equal(
      unlist(quick_hlm(formula, small)$model$groups), c(family = "fam", person = "person")
    )
  }
  people <- small[!duplicated(small$person), ]
  for (formula in c(y ~ (1 | site) + (1 | fam), y ~ (1 | site / fam))) {
    expect_named(ranef(quick_hlm(formula, people)), c("fam", "site"))
  }
})

test_that("a new item has no effect, and a known one has its own", {
  fit <- quick_hlm(items, small)
  predicted <- predict(fit, data.frame(cond = "con", item = c(2, 99)))
  expect_equal(unname(predicted[2]), mean(class_draws(fit, "b")[, 1]))
  expect_equal(unname(predicted[1] - predicted[2]), mean(ranef(fit, FALSE)$item$draws[2, ]))
  prior <- quick_hlm(items, small,
    sample_prior = "only", prior = c(b = "normal(0, 1)", sd_item__Intercept = "gamma(4e4, 1e4)")
  )
  expect_within(sd(ranef(prior, FALSE)$item$draws), 4, 0.3)
})

test_that("a fixed factor may have more levels than there are families", {
  few <- study[study$fam <= 12, ]
  expect_length(coef(quick_hlm(y ~ factor(item) + (1 | fam / subj), few)), 24)
  many <- transform(study, item = item + 24 * (fam %% 4))
  fit <- quick_hlm(y ~ factor(item) + (1 | fam / subj), many)
  expect_right_gradient(fit)
  expect_within(mean(class_draws(fit, "sigma")), 1, 0.05)
})

test_that("terms that cannot be told apart are named", {
  refused <- function(term, pattern, ...) {
    formula <- as.formula(paste("y ~ (1 | fam / subj) +", term))
    expect_refusal(quick_hlm(formula, transform(small, ...)), pattern)
  }
  refused("(1 | word)", "Each word (is seen once|has one trial)", word = seq_along(y))
  refused("(1 | lab)", "lab has one level", lab = "a")
  refused("(1 | item) + (1 | word)", "item and word group the rows alike", word = -item)
  refused("factor(item) + (1 | item)", "already give each item its own mean", y = y)
  refused("(1 | word)", "names word", y = y)
  refused("(1 | rater)", "(fam and rater|rater and fam) group the rows alike", rater = -small$fam)
  refused("(1 | pid)", "pid and fam:subj group the rows alike", pid = paste(small$fam, small$subj))
  refused("(1 | subj)", "subj recur across families.*Leave that term out", y = y)
  refused("(1 | subj:item)", "Group by `fam:item:subj`", y = y)
})

test_that("a point at which the posterior overflows leaves nothing behind", {
  fit <- quick_hlm(items, small[small$item <= 5, ])
  offsets <- outer(rep(1, coordinate_count(fit$model)), c(0.1, 1e200, 0.1))
  found <- probe_posterior(fit$model, offsets)$log_likelihood
  expect_equal(is.finite(found), c(TRUE, FALSE, TRUE))
  expect_identical(found[3], found[1])
})
