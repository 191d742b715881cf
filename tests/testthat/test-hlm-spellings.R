# Settings written for brms are honoured or refused, never ignored.
study <- small_study("Gamma")
trials <- y ~ age + (1 | fam / subj)

test_that("a link that is not fitted is refused", {
  expect_refusal(quick_hlm(trials, study, family = Gamma(link = "inverse")), "only the log link")
  expect_refusal(quick_hlm(trials, study, family = Gamma(inverse)), "only the log link")
  expect_refusal(quick_hlm(trials, study, family = student(link_sigma = "identity")), "link_sigma")
  expected <- quick_hlm(trials, study, family = "Gamma")$draws
  expect_identical(quick_hlm(trials, study, family = Gamma())$draws, expected)
  made_earlier <- Gamma()
  expect_warning(resolve_family(made_earlier), "fitted with the log link")
  skip_if(!nzchar(system.file(package = "brms")))
  theirs <- brms::brmsfamily("gaussian", link_sigma = "softplus")
  expect_refusal(quick_hlm(trials, study, family = theirs), 'link_sigma` can only be "log"')
  expect_refusal(quick_hlm(brms::bf(trials, decomp = "QR"), study), "decomp")
})

test_that("an uncentred intercept takes the prior of the coefficients", {
  firm <- c(b = "normal(3, 0.001)")
  written <- quick_hlm(y ~ 0 + Intercept + age + (1 | fam / subj), study, prior = firm)
  expect_within(coef(written), c(3, 3), 0.01)
  expect_false("Intercept" %in% prior_summary(written)$class)
  without_brms <- with_brms_names(rlang::quo(bf(trials, center = FALSE)))
  expect_identical(quick_hlm(without_brms, study, prior = firm)$draws, written$draws)
  expect_within(coef(quick_hlm(trials, study, prior = c(b_Intercept = firm[[1]])))[1], 3, 0.01)
  skip_if(!nzchar(system.file(package = "brms")))
  theirs <- quick_hlm(brms::bf(trials, center = FALSE), study, prior = firm)
  expect_identical(theirs$draws, written$draws)
  by_coef <- brms::prior(normal(3, 0.001), coef = Intercept) +
    brms::prior(normal(0, 1), class = sd, coef = Intercept, group = fam)
  priors <- prior_summary(
    quick_hlm(y ~ 0 + Intercept + time + (time | fam / subj), study, prior = by_coef)
  )
  expect_equal(
    priors$parameter[priors$source == "user"],
    c("b_Intercept", "sd_family_MZ__level", "sd_family_DZ__level")
  )
})

test_that("a table from get_prior() is taken as it is", {
  skip_if(!nzchar(system.file(package = "brms")))
  formula <- brms::bf(y ~ cond + s(age, k = 4) + (cond | fam / subj), sigma ~ cond)
  for (family in c("student", "shifted_lognormal", "exgaussian")) {
    table <- brms::get_prior(formula, study, family)
    priors <- prior_summary(quick_hlm(formula, study, family = family, prior = table))
    expect_equal(unique(priors$prior[priors$class == "sd"]), "student_t(3, 0, 2.5)")
    expect_equal(unique(priors$prior[priors$class == "sigma"]), "log ~ student_t(3, 0, 2.5)")
  }
  on_logs <- brms::prior(normal(-1, 0.2), class = Intercept, dpar = sigma)
  slope <- function(prior) {
    model <- quick_hlm(list(trials, sigma ~ 1), study, prior = prior)$model
    probe_posterior(model, matrix(0.3, coordinate_count(model)))$gradient
  }
  expect_equal(slope(on_logs), slope(c(sigma = "lognormal(-1, 0.2)")), tolerance = 1e-5)
})

test_that("one chain is not said to disagree with others", {
  expect_warning(
    twin_hlm(trials, study, "zyg", chains = 1, iter = 12, seed = 1), "The chain has not settled"
  )
})
