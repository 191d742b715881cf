# tools/fixtures-hlm-brms.R made the fixtures.

# The 10%, 50% and 90% quantiles of every variable that the two fits share must differ by less than
# 4 Monte Carlo standard errors, which allows for there being several hundred comparisons.
expect_matches_brms <- function(fit, fixture) {
  draws <- posterior::as_draws_array(fit)
  # Beside se(), brms lists a sigma that is fixed at 0.
  theirs <- fixture$posterior[!is.na(fixture$posterior$rhat), ]
  theirs$variable <- sub("^sds_sage_1$", "sds_s(age)_1", theirs$variable)
  expect_true(all(theirs$variable %in% posterior::variables(draws)))
  z_score <- function(name, p, q, error) {
    ours <- posterior::extract_variable_matrix(draws, name)
    (quantile(ours, p) - q) / sqrt(error^2 + posterior::mcse_quantile(ours, p)^2)
  }
  z <- mapply(z_score, theirs$variable, theirs$prob, theirs$quantile, theirs$mcse)
  expect_lt(max(abs(z)), 4, label = paste("The z of", names(which.max(abs(z)))))
}

brms_cases <- list(
  conditions = list(y ~ cond * age + (0 + cond | fam / subj), "shifted_lognormal"),
  slopes = list(y ~ time + age + (1 + time | fam / subj), "gaussian"),
  smooth = list(y ~ cond + s(age) + (1 | fam / subj), "lognormal"),
  errors = list(y | se(s) ~ age + (1 | fam), "gaussian")
)
for (family in c(
  "student", "exgaussian", "bernoulli", "binomial", "poisson", "Gamma", "inverse.gaussian"
)) {
  brms_cases[paste0(family, c("-6", "-100"))] <- list(list(formula_for(family), family))
}

for (name in names(brms_cases)) {
  test_that(paste("the posterior is brms's:", name), {
    fixture <- read_fixture(paste0("brms-", name))
    case <- brms_cases[[name]]
    fit <- twin_hlm(list(case[[1]], sigma ~ 1), fixture$data, "zyg", case[[2]], seed = 1)
    expect_matches_brms(fit, fixture)
  })
}

test_that("the authors' BMI model has the posterior that brms gives", {
  bmi <- transform(peer_data("twinbmi", "mets"), MZ = +(zyg == "MZ"), DZ = +(zyg == "DZ"))
  fit <- twin_hlm(
    bf(bmi ~ MZ + gender + s(age, by = gender) + (0 + DZ | id) + (0 + MZ | id), sigma ~ 0 + zyg),
    data = bmi, zyg = "zyg", family = lognormal(), robust = FALSE, seed = 1
  )
  table <- heritability(fit)
  # brms's figures, with a fixed cubic spline for age.
  expect_within(
    c(share(table, "rMZ")$estimate, share(table, "rDZ")$estimate), c(0.642, 0.305), 0.003
  )
  expect_within(
    unlist(share(table, "h2")[c("estimate", "lower", "upper")]), c(0.674, 0.59, 0.77), 0.015
  )
  expect_true(glance(fit)$converged)
})

# tools/fixtures-hlm-designs.R made these, with the same priors.
design_priors <- c(sd = "gamma(2, 4)", Intercept = "normal(0, 3)")
design_cases <- list(
  sessions = list(
    list(y ~ cond + (1 | fam / subj / session) + (cond | item), sigma ~ 1),
    prior = c(sigma = "lognormal(0, 1)")
  ),
  variability = list(
    list(y ~ cond + ar(trial) + (1 | fam / subj), sigma ~ (1 | fam / subj)),
    prior = c(sigma = "lognormal(0, 1)")
  ),
  responses = list(
    list(
      score | thres(gr = item) ~ age + (1 | fam / subj), disc ~ (1 | item),
      count ~ age + (1 | fam / subj)
    ),
    family = c("cumulative", "negbinomial"), prior = c(shape = "gamma(2, 0.5)")
  ),
  diffusion = list(
    list(rt | dec(correct) ~ cond + (1 | fam / subj), bs ~ (1 | fam / subj), bias ~ 1),
    prior = c(bs = "lognormal(0, 1)")
  ),
  waves = list(
    y | cens(limit) ~ time + (time | fam / subj), prior = c(sigma = "lognormal(-0.5, 0.3)")
  )
)

for (name in names(design_cases)) {
  test_that(paste("the posterior is brms's:", name), {
    fixture <- read_fixture(paste0("brms-design-", name))
    case <- design_cases[[name]]
    fit <- suppressWarnings(classes = "heritwin_warning", twin_hlm(
      case[[1]], fixture$data, "zyg", case$family,
      prior = c(design_priors, case$prior), robust = FALSE, chains = 2, seed = 1
    ))
    expect_matches_brms(fit, fixture)
  })
}
