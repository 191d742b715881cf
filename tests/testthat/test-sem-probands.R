studies <- design_studies()
peers <- read_fixture("designs")
register <- studies$register
clinic <- studies$clinic
prevalence <- attr(register, "prevalence")

test_that("recruited families have the direct likelihood, with a covariate and siblings", {
  fits <- list(
    register = fit_twins(ill ~ male, register, type = "ace", prevalence = prevalence),
    ordered = fit_twins(grade ~ male, register, type = "ace", prevalence = prevalence),
    clinic = fit_twins(
      ill ~ male, clinic, type = "ace", prevalence = prevalence, proband = "proband"
    )
  )
  for (name in names(fits)) {
    fit <- fits[[name]]
    found <- c(share_estimates(fit), coef(fit)[["male"]], fit$loglik)
    expect_within(found, peers[[name]][c("a", "c", "slope", "loglik")], 0.003)
    expect_identical(as.integer(fit$df), length(peers[[name]]) - 1L)
  }
  fit <- fit_twins(y ~ 1, clinic, type = "ace", proband = "proband")
  expect_within(c(unlist(fit$components), coef(fit), fit$loglik), peers$continuous, 0.002)
  drawn <- tidy(twin_bootstrap(fit, replicates = 300, seed = 1, cores = 1))
  expect_within(tidy(fit)$std.error / drawn$std.error, 1, 0.25)
})

test_that("the gradient and the curvature are those of the deviance", {
  built <- rebuild_model(fit_twins(grade ~ male, register, type = "ace", prevalence = prevalence))
  spec <- sem_spec(built)
  at <- built$estimates + 0.02
  moved <- lapply(seq_along(at), function(k) {
    ends <- lapply(
      c(1, -1) * 1e-5, function(step) sem_evaluate_cpp(spec, at + step * (seq_along(at) == k))
    )
    lapply(Map(`-`, ends[[1]], ends[[2]]), `/`, 2e-5)
  })
  found <- sem_evaluate_cpp(spec, at)
  expect_equal(found$gradient, vapply(moved, `[[`, 0, "deviance"), tolerance = 1e-5)
  expect_equal(found$curvature, sapply(moved, `[[`, "gradient"), tolerance = 1e-3)
})

test_that("a table of counts gives the concordances that were counted", {
  counts <- data.frame(
    fam = rep(1:4, each = 2), zyg = rep(c("MZ", "DZ"), each = 4), ill = c(1, 1, 1, 0),
    pairs = rep(c(40, 120, 20, 200), each = 2)
  )
  fit <- fit_twins(ill ~ 1, counts, weights = "pairs", weight_type = "frequency", prevalence = 0.02)
  expect_equal(coef(fit)[["(Intercept)"]], qnorm(0.02))
  summary <- summary(fit)
  casewise <- summary$concordance[summary$concordance$measure == "casewise concordance", ]
  expect_equal(casewise$observed, c(80 / 200, 40 / 240))
  expect_equal(casewise$estimate, casewise$observed, tolerance = 1e-4)
  expect_identical(is.na(summary$concordance$observed), rep(c(TRUE, TRUE, FALSE, FALSE), 2))
  expect_equal(summary$correlations$observed, summary$correlations$implied, tolerance = 1e-4)
})

test_that("a prevalence can differ by group", {
  by_sex <- stats::setNames(pnorm(c(0, 0.4) - 1.8), 0:1)
  fit <- fit_twins(
    ill ~ 1, register, type = "ace", group = "male", equal = "shares", prevalence = rev(by_sex)
  )
  expect_equal(predict(fit, data.frame(male = 0:1)), by_sex, ignore_attr = TRUE)
  expect_within(share_estimates(fit)[1:2], peers$register[c("a", "c")], 0.03)
  expect_refusal(update(fit, prevalence = c(F = 0.1, M = 0.2)), "must name each group once")
  expect_refusal(update(fit, group = NULL, equal = "none"), "need a `group`")
})

test_that("large families, a second trait and a cut-off on a continuous trait find the truth", {
  withr::local_seed(1)
  large <- recruited_study(6000, siblings = 3)
  fit <- fit_twins(ill ~ 1, large, type = "ace", prevalence = attr(large, "prevalence"))
  expect_within(share_estimates(fit), c(0.5, 0.2), 0.08)
  twins <- recruited_study(20000)
  cut_off <- fit_twins(y ~ 1, twins, prevalence = attr(twins, "prevalence"))
  expect_within(c(share_estimates(cut_off), coef(cut_off)), c(0.5, 0.2, 0), 0.07)
  both <- twin_simulate(6000, 6000, traits = TRUE, prevalence = list(y = 0.05), probands = TRUE)
  fit <- fit_twins(cbind(y2, y) ~ 1, both, prevalence = 0.05)
  expect_within(c(coef(fit)[[1]], sum(sapply(fit$components, `[`, 1, 1))), c(0, 1), 0.1)
})

test_that("bad input is refused by its cause", {
  refusal <- function(pattern, formula = ill ~ 1, data = clinic, ...) {
    expect_refusal(fit_twins(formula, data, ...), pattern)
  }
  for (bad in list(2, 0, 1, -0.1, NA, "2%")) refusal("above 0 and below 1", prevalence = bad)
  refusal("recruited through an affected member.*`prevalence`")
  refusal("Give `prevalence`", proband = "proband")
  first <- clinic$fam[1]
  refusal(
    paste0("In 1 family, no proband is marked.*\"", first),
    data = transform(clinic, proband = proband & fam != first), prevalence = 0.05,
    proband = "proband"
  )
  refusal(
    "In 1 family, nobody is affected", data = transform(clinic, ill = ill & fam != first),
    prevalence = 0.05
  )
  refusal("reorder the levels", !ill ~ 1, prevalence = 0.05, proband = "proband")
  refusal("must be `TRUE` or 1", prevalence = 0.05, proband = "y")
  refusal("no cut-off", y ~ 1, twin_simulate(seed = 1), prevalence = 0.05)
  refusal("no cut-off", -y ~ 1, register, prevalence = 0.05)
  refusal("cannot be combined with a moderator", prevalence = 0.05, moderator = ~male)
  fit <- fit_twins(ill ~ 1, register, prevalence = 0.05)
  expect_refusal(anova(fit, update(fit, prevalence = 0.1, type = "ae")), "same `prevalence`")
  expect_refusal(simulate(fit), "recruited")
  marked <- fit_twins(ill ~ 1, clinic, type = "ace", prevalence = 0.05, proband = "proband")
  expect_equal(twin_compare(marked)$logLik[4], marked$loglik)
})
