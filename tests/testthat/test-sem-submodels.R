openmx <- read_fixture("sem-submodels")
people <- submodel_sample("changed")
mediated <- submodel_sample("equality")
with_lines <- function(..., data = mediated) {
  fit_classic(four_traits, data, model = c(mediation_syntax, ...))
}
labelled <- function(fit, label) {
  paths <- twin_paths(fit)
  paths[paths$label %in% label, ]
}

test_that("changed, constrained and moderated structures agree with OpenMx", {
  for (name in names(submodel_cases)) {
    fit <- submodel_fit(name)
    expect_true(fit$converged)
    expect_within(fit$loglik, openmx[[name]]$loglik, 0.01)
    expect_equal(fit$df, openmx[[name]]$df - (name == "equality"))
  }
  expect_within(with_lines("a + b < 0.7")$loglik, openmx$binding$loglik, 0.01)
  limits <- labelled(submodel_fit("equality"), "b")[c("lower", "estimate", "upper")]
  expect_within(unlist(limits), openmx$equality_limits, 1e-3)
})

test_that("their derivatives match finite differences", {
  for (name in c("groups", "equality", "moderated")) expect_true_derivatives(submodel_fit(name))
  expect_true_derivatives(with_lines("a > 0.9"))
})

test_that("twin_syntax() refits every named model, with groups and moderators too", {
  expect_refits <- function(fit) {
    expect_equal(logLik(update(fit, model = twin_syntax(fit))), logLik(fit), tolerance = 1e-7)
  }
  for (name in named_structures) {
    twins <- structured_twins(sub("cholesky", "common", name), 150)
    expect_refits(fit_classic(four_traits, twins, model = name))
    expect_refits(fit_classic(four_traits, twins, model = name, type = "ae", bounded = FALSE))
    for (equal in c("none", "genes", "shares", "variances")) {
      expect_refits(
        fit_classic(four_traits, twins, model = name, type = "ae", group = "sex", equal = equal)
      )
    }
  }
  for (name in names(submodel_cases)) expect_refits(submodel_fit(name))
  expect_refits(fit_sem(four_traits, people, model = "growth", times = c(0, 0.1, 1 / 3, 4)))
  people[paste0("t", 1:4)] <- outer(people$m, 0:3, `+`)
  expect_refits(fit_sem(four_traits, people, model = "growth", times = paste0("t", 1:4)))
  expect_refits(fit_sem(cbind(y1, `my trait` = y2, exp(y3 / 9)) ~ 1, people, model = "common"))
  expect_refits(fit_sem(cbind(y1, y2) ~ 1, people, moderator = ~m))
  expect_refits(fit_sem(cbind(y1, y2) ~ 1, people, type = "u"))
  expect_output(
    print(twin_syntax(submodel_fit("changed"))),
    "F1 =~ NA \\* y1 \\+ y2.*block: C\n  F1 ~~ 0 \\* F1"
  )
})

test_that("lines drop, free and equate the paths of a named model", {
  changed <- function(...) fit_classic(four_traits, people, model = c(...), type = "ae")
  lost <- function(name, ...) changed(name)$df - changed(name, ...)$df
  expect_equal(lost("common", "F1 =~ k * y1 + k * y2"), 1)
  expect_equal(lost("independent", "E1 =~ 0 * y4"), 1)
  expect_equal(lost("growth", "slope =~ y4"), -1)
  expect_equal(lost("growth", "block: A", "slope ~~ 0 * slope"), 2)
  expect_equal(lost("simplex", "latent_y2 ~ latent_y1"), 1)
  expect_equal(lost("cholesky", "block: E", "y1 ~~ 0 * y2"), 1)
  expect_equal(lost("cholesky", "A1 =~ 0 * y4"), 1)
  expect_equal(changed("cholesky", "A1 =~ 0 * y4")$components$A[1, 4], 0)
  expect_equal(changed("common \n F1 =~ k * y1")$loglik, changed("common")$loglik)
  expect_equal(lost("simplex", "specific == 0.2"), 1)
  fixed <- changed("common", "block: A", "F1 ~~ 0.3 * F1")
  expect_equal(share_of(subset(heritability(fixed), effect == "F1"), "h2"), 0.3, tolerance = 1e-5)
})

test_that("anova() finds a bound, however it was written", {
  reference <- function(small, large) anova(small, large)$reference[1]
  ace <- fit_sem(y1 ~ 1, people)
  by_lines <- update(ace, model = "block: C \n y1 ~~ 0 * y1")
  expect_equal(anova(by_lines, ace)$p.value[1], anova(update(ace, type = "ae"), ace)$p.value[1])
  common <- fit_sem(four_traits, people, model = "common")
  change <- function(...) update(common, model = c("common", ...))
  expect_identical(reference(change("block: C", "F1 ~~ 0 * F1"), common), "mixture")
  expect_identical(reference(change("block: C", "F1 ~~ v * F1", "v == 0"), common), "mixture")
  expect_identical(reference(change("F1 =~ k * y1 + k * y2"), common), "chi-square")
  expect_identical(reference(change("F1 =~ 0 * y4"), common), "chi-square")
  positive <- with_lines("direct > 0")
  expect_identical(reference(with_lines("direct > 0", "direct == 0"), positive), "mixture")
  expect_identical(reference(with_lines("direct > 0", "a == b"), positive), "chi-square")
  expect_identical(reference(with_lines("direct == 0"), with_lines()), "chi-square")
  expect_identical(anova(with_lines("a * b == direct"), with_lines())$df[1], 1L)
})

test_that("a constraint is the model that has it written in, with its intervals and tests", {
  robust <- function(...) update(with_lines(...), robust = TRUE)
  tied <- robust("a == b")
  constrained <- robust("2 * a - b == b")
  expect_equal(logLik(constrained), logLik(tied))
  limits <- function(fit) as.matrix(twin_paths(fit)[c("estimate", "lower", "upper")])
  expect_within(limits(constrained), limits(tied), 1e-3)
  expect_equal(anova(constrained)$chisq, anova(tied)$chisq, tolerance = 1e-4)
  expect_equal(anova(constrained, robust())$chisq, anova(tied, robust())$chisq, tolerance = 1e-4)
  pinned <- labelled(with_lines("indirect == 0.25"), "indirect")
  expect_within(unlist(pinned[c("estimate", "lower", "upper")]), 0.25, 1e-5)
  rescaled <- with_lines("a * b == direct", data = transform(mediated, y2 = 1e4 * y2, y3 = y3 / 50))
  expect_equal(rescaled$loglik + nrow(mediated) * log(200), submodel_fit("equality")$loglik)
})

test_that("an inequality binds only where the data break it, and ends an interval", {
  free <- labelled(with_lines(), "a")
  expect_equal(logLik(with_lines("a > 0")), logLik(with_lines()))
  edge <- round((free$lower + free$estimate) / 2, 3)
  cut <- labelled(with_lines(paste("a >", edge)), "a")
  expect_within(c(cut$lower, cut$estimate, cut$upper), c(edge, free$estimate, free$upper), 1e-4)
  bound <- with_lines("a < 0.3")
  expect_equal(bound$loglik, with_lines("a == 0.3")$loglik)
  own <- labelled(bound, "a")
  expect_within(c(own$estimate, own$upper), 0.3, 1e-5)
  expect_true(own$lower > 0.25 && own$lower < 0.2999)
})

test_that("c() gives each group its label or value", {
  twins <- submodel_sample("groups")
  by_sex <- function(...) fit_classic(cbind(y1, y2) ~ 1, twins, model = c(...), group = "sex")
  free <- by_sex("y2 ~ c(f, m) * y1", "gap := f - m")
  expect_equal(logLik(free), logLik(by_sex("y2 ~ y1")))
  paths <- labelled(free, c("f", "m", "gap"))
  expect_identical(paths$group, c("F", "M", "all"))
  expect_equal(paths$estimate[3], -diff(paths$estimate[1:2]))
  expect_equal(logLik(by_sex("y2 ~ c(f, m) * y1", "f == m")), logLik(by_sex("y2 ~ b * y1")))
  expect_equal(logLik(by_sex("y2 ~ c(f, m) * y1", "f - m == 0")), logLik(by_sex("y2 ~ b * y1")))
  expect_equal(logLik(by_sex("y2 ~ c(0, NA) * y1")), logLik(update(free, model = c(
    "y2 ~ c(f, m) * y1", "f == 0"
  ))))
  invariant <- function(variance) {
    model <- c("f =~ NA * y1 + a * y1 + b * y2 + c * y3", variance)
    fit_classic(cbind(y1, y2, y3) ~ 1, people, model = model, group = "sex", type = "ae")
  }
  expect_equal(logLik(invariant("f ~~ c(1, NA) * f")), logLik(invariant("a == 1")))
  steps <- tail(anova(by_sex("y2 ~ b * y1")), 4)
  expect_true(all(diff(steps$logLik) < 1e-6 & diff(steps$parameters) < 0))
})

test_that("every structure can be moderated, and lies within its moderation", {
  for (model in list("independent", "simplex", "growth", "y2 ~ b * y1 \n y3 ~ y2 \n k := 2 * b")) {
    fit <- fit_sem(
      cbind(y1, y2, y3) ~ 1, people[1:600, ], type = "ae", model = model, moderator = ~m
    )
    plain <- update(fit, . ~ m + I(m^2), moderator = NULL)
    tests <- anova(plain, fit)
    expect_true(fit$converged && tests$df[1] > 0 && tests$p.value[1] > 0.001)
  }
  growth <- update(fit, model = "growth")
  expect_true("slope" %in% correlated_pairs(rebuild_model(growth))[, 2])
  fit <- submodel_fit("moderated")
  expect_identical(
    anova(fit)$model[2:5],
    c("No moderation", paste("No moderation of", c("A", "E", "the common paths")))
  )
  expect_s3_class(plot(fit, "paths"), "ggplot")
  expect_identical(dim(simulate(fit, seed = 1)$sim_1), c(1200L, 3L))
})

test_that("lines that change nothing, name what is not there or contradict are quoted", {
  refuses <- function(pattern, ..., group = NULL, equal = "none") {
    expect_refusal(
      fit_sem(four_traits, people, model = c(...), group = group, equal = equal), pattern
    )
  }
  refuses("F1 =~ y2. of .model. changes nothing", "common", "F1 =~ y2")
  refuses("y1 ~~ 0 . y2. of .model. changes nothing", "common", "y1 ~~ 0 * y2")
  refuses("F1 ~~ F1. of .model. changes nothing", "common", "block: A", "F1 ~~ F1")
  refuses("block: C. of .model. changes nothing", "common", "block: C")
  refuses("F2 =~ 0 . y1.*F2, which is neither", "common", "F2 =~ 0 * y1")
  refuses("D1 =~ 0 . y2.*is for D", "independent", "D1 =~ 0 * y2")
  refuses("only A has", "independent", "block: C", "A1 =~ 0 * y2")
  refuses("a > 0.*a. is not a label", "common", "a > 0")
  refuses("a > 1.*a < 0.*cannot all hold", mediation_syntax, "a > 1", "a < 0")
  refuses("a == 1.*a == 2.*cannot all hold", mediation_syntax, "a == 1", "a == 2")
  refuses("v < -1.*cannot hold", "y1 ~~ v * y1", "v < -1")
  refuses("2 . a == 2. of .model. changes nothing", mediation_syntax, "a == 1", "2 * a == 2")
  refuses("b == a. of .model. changes nothing", mediation_syntax, "a == b", "b == a")
  refuses("one label or value per group.*F.*M", "y2 ~ c(a, b, c) * y1", group = "sex")
  refuses("tells groups apart", "y2 ~ c(a, b) * y1", group = "sex", equal = "variances")
  refuses("needs that column in .times", "y2 ~ data.age * y1")
  with_factors <- function(factors, model = "independent", ...) {
    fit_sem(four_traits, people, model = model, factors = factors, ...)
  }
  expect_refusal(with_factors(c(A = 1, D = 1)), "names D")
  expect_refusal(with_factors(c(A = 1, B = 1)), "each component once")
  expect_refusal(with_factors(c(A = 1), "common"), "only in the .independent")
  expect_equal(with_factors(c(C = 0))$df, with_factors(1)$df - 4)
  expect_refusal(with_factors(1, "y1 ~ y2; y2 ~ y1", moderator = ~m), "loop of paths")
  expect_refusal(with_factors(1, "y1 ~~ 0 * y2", moderator = ~m), "all free")
})

test_that("the intervals of changed, constrained and moderated structures cover", {
  skip_unless_slow()
  for (name in names(submodel_cases)) {
    rates <- colMeans(submodel_studies(200, name))
    expect_gte(rates[["converged"]], 0.99)
    expect_true(rates[["covers"]] >= 0.92 && rates[["covers"]] <= 0.98, label = name)
  }
})
