study <- small_study()
people <- study[!duplicated(study$subj), ]
trials <- y ~ 1 + (1 | fam / subj)

test_that("formulas that are not twin models are refused", {
  refused <- function(formula, pattern, data = study) {
    expect_refusal(quick_hlm(formula, data), pattern)
  }
  refused("y ~ 1", "must be a formula")
  refused(y ~ age, "needs group terms")
  refused(y ~ cond + (1 | fam / subj) + (1 | cond), "already give each cond its own mean")
  refused(y ~ (1 | fam) + (0 + cond | fam:subj), "same effects")
  refused(y ~ (cond || fam / subj), "not supported")
  refused(y ~ offset(age) + (1 | fam / subj), "offset")
  refused(y ~ 0 + age + (1 | fam / subj), "no intercept")
  refused(y ~ height + (1 | fam / subj), "names height")
  refused(y | weights(age) ~ (1 | fam / subj), "weights\\(age\\)")
  refused(y ~ s(cond) + (1 | fam / subj), "Cannot build `s\\(cond\\)`")
  refused(y ~ (1 | gr(fam, cor = FALSE)), "plain column names")
  refused(y ~ (1 | gr(fam, by = cond)), "only be the zygosity")
  refused(y | se() ~ (1 | fam / subj), "Cannot use `se")
  refused(list(trials, nu ~ cond), "has no nu")
  refused(y ~ (0 + MZ | fam) + (0 + DZ | fam), "MZ must be 1", transform(people, MZ = 1, DZ = 0))
})

test_that("designs that cannot be identified say what to use", {
  expect_refusal(quick_hlm(y ~ (1 | fam), study), "1 \\| family / person")
  expect_refusal(quick_hlm(trials, people), "use `\\(1 \\| fam\\)`")
  expect_refusal(quick_hlm(trials, transform(study, y = age)), "never varies among")
  expect_refusal(quick_hlm(y ~ (age | fam / subj), study), "do not vary within any person")
  expect_refusal(quick_hlm(y > 0 ~ (1 | fam), people, family = "bernoulli"), "twin_sem")
  expect_refusal(quick_hlm(exp(y) ~ (1 | fam), people, family = "Gamma"), "lognormal")
  expect_refusal(quick_hlm(trials, study[study$zyg == "MZ", ]), "two DZ twins")
  expect_refusal(quick_hlm(trials, study[study$zyg == "DZ", ], structure = "ace"), "too few kinds")
  partial <- study[study$zyg == "MZ" | study$cond == "con", ]
  expect_refusal(quick_hlm(two_conditions, partial), "two DZ twins with data on inc")
  expect_refusal(quick_hlm(y ~ (0 + age | fam), people), "do not vary within any person")
  expect_refusal(quick_hlm(y ~ factor(fam) + (1 | fam), people), "as many coefficients")
  expect_refusal(quick_hlm(sqrt(fam) ~ (1 | fam), people), "exactly their co-twin's")
  expect_refusal(quick_hlm(trials, study, mother = "fam"), "Parents and households")
  expect_refusal(quick_hlm(trials, small_study(siblings = 1)), 'siblings.*structure = "acte"')
  expect_refusal(quick_hlm(list(y ~ (1 | fam), sigma ~ age), people), "only by zygosity")
  expect_refusal(quick_hlm(y ~ copy + (1 | fam / subj), transform(study, copy = y)), "exactly")
})

test_that("a bad response is counted and shown", {
  with_y <- function(y, family = "gaussian", formula = trials) {
    study$y <- rep_len(y, nrow(study))
    quick_hlm(formula, study, family = family)
  }
  rest <- rep_len(0:1, nrow(study))
  expect_refusal(with_y(c(-0.099, 0, rest + 1), "lognormal"), "above 0.*2 rows")
  expect_refusal(with_y(c(2, rest), "bernoulli"), "0 or 1.*1 row, as with 2")
  expect_refusal(with_y(c(1.5, rest), "poisson"), "whole number.*1 row, as with 1.5")
  expect_refusal(
    with_y(c(6, rest), "binomial", y | trials(5) ~ (1 | fam / subj)), "1 row, as with 6"
  )
  expect_refusal(
    with_y(c(3, rest), formula = y | trunc(ub = 2) ~ (1 | fam / subj)), "window.*1 row"
  )
  expect_refusal(with_y(c(Inf, rest)), "infinite in 1 row")
  expect_refusal(with_y(c("1", "n/a"), "bernoulli"), 'such as "n/a"')
  expect_refusal(with_y(1), "y is constant")
  expect_refusal(with_y(c("1.5", "1,73", "2")), 'y holds text, such as "1,73"')
  expect_refusal(with_y(c("1", "n/a"), formula = log(y) ~ (1 | fam / subj)), 'such as "n/a"')
  expect_refusal(with_y(rest, "binomial"), "trials\\(n\\)")
  expect_refusal(with_y(rest, "poisson", y | se(age) ~ (1 | fam / subj)), "cannot take `se")
  expect_refusal(with_y(rest, formula = y | se(-age) ~ (1 | fam / subj)), "0 or more")
})

test_that("arguments are checked, and none is swallowed", {
  refused <- function(pattern, ...) expect_refusal(twin_hlm(trials, study, ...), pattern)
  refused("`zyg` is missing")
  refused("in quotes", zyg = zyg)
  refused("`backend` is not an argument", "zyg", backend = "cmdstanr")
  refused("`family` must be one of", "zyg", family = "weibull")
  refused("only the logit link", "zyg", family = binomial("probit"))
  refused("`structure` must be one of", "zyg", structure = "acde")
  refused("`chains` must be", "zyg", chains = 0)
  refused("`cores` must be", "zyg", cores = NA)
  refused("must exceed `warmup`", "zyg", iter = 100, warmup = 100)
  refused("not `stepsize`", "zyg", control = list(stepsize = 1))
  refused("limit is 500,000,000", "zyg", iter = 1e7, chains = 100)
  refused("one list per chain", "zyg", init = list(list(sigma = 1)))
  refused("sigma_DZ out of range", "zyg", init = function() list(sigma = -1))
  expect_refusal(heritability(lm(y ~ age, study)), "fitted by heritwin")
  expect_refusal(heritability(quick_hlm(trials, study), level = 95), "`level`")
})
