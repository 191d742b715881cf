# The restricted log-likelihood of a linear model with the covariance `v`, written out directly.
direct_reml <- function(y, x, v) {
  root <- chol(v)
  fit <- lm.fit(backsolve(root, x, transpose = TRUE), backsolve(root, y, transpose = TRUE))
  sum(dnorm(fit$residuals, log = TRUE)) + ncol(x) * log(2 * pi) / 2 - sum(log(diag(root))) -
    sum(log(abs(diag(qr.R(fit$qr)))))
}

twin_kernels <- function(people) {
  family <- outer(people$fam, people$fam, `==`) + 0
  list(A = family * twin_relatedness(people), C = family, E = diag(nrow(people)))
}

test_that("REML gives lme4's variances, coefficients, errors and likelihood", {
  skip_if_not_installed("lme4")
  people <- covariate_twins(120, 15, 5, a = 0.4, c = 0.3, siblings = 1, seed = 3)[-c(1, 9), ]
  people$genotype <- paste(people$fam, people$member * (people$zyg != "MZ"))
  peer <- lme4::lmer(y1 ~ age + site + pc + (1 | fam) + (1 | genotype), people)
  parts <- as.data.frame(lme4::VarCorr(peer))$vcov
  fit <- fit_sem(y1 ~ age + site + pc, people, type = "ace", robust = FALSE)
  expect_within(unlist(fit$components), c(2 * parts[1], parts[2] - parts[1], parts[3]), 1e-4)
  expect_within(coef(fit), lme4::fixef(peer), 1e-4)
  expect_within(vcov(fit), as.matrix(vcov(peer)), 1e-5)
  expect_within(logLik(fit, REML = TRUE), logLik(peer), 1e-6)
  expect_within(logLik(fit), logLik(lme4::refitML(peer)), 1e-5)
})

test_that("a share's limits and test are those of the restricted likelihood", {
  people <- covariate_twins(60, 10, 2)
  fit <- fit_sem(y1 ~ site + pc, people, type = "ae", robust = FALSE)
  kernels <- twin_kernels(people)
  x <- model.matrix(~ site + pc, people)
  profile <- function(h2) {
    shape <- h2 * kernels$A + (1 - h2) * kernels$E
    optimize(function(v) direct_reml(people$y1, x, v * shape), c(0.2, 4), maximum = TRUE)$objective
  }
  shares <- unlist(heritability(fit)[1, c("estimate", "lower", "upper")])
  rise <- 2 * (logLik(fit, REML = TRUE)[1] - vapply(c(shares, 0), profile, 0))
  expect_within(rise, c(0, qchisq(0.95, 1), qchisq(0.95, 1), anova(fit)$chisq[2]), 2e-3)
})

test_that("traits with their own covariates and gaps have the direct restricted likelihood", {
  people <- covariate_twins(40, 6, 3, a = exchangeable(0.5, 0.5), c = 0)
  people$y2[seq(1, 80, 7)] <- NA
  fit <- fit_sem(list(y1 ~ site + age, y2 ~ pc), people, type = "ae")
  v <- Reduce(`+`, Map(kronecker, fit$components, twin_kernels(people)[c("A", "E")]))
  x <- block_diagonal(model.matrix(~ site + age, people), model.matrix(~pc, people))
  y <- c(people$y1, people$y2)
  seen <- !is.na(y)
  expect_within(logLik(fit, REML = TRUE), direct_reml(y[seen], x[seen, ], v[seen, seen]), 1e-6)
  expect_exact_derivatives(fit, curvature = FALSE)
})

test_that("the restricted gradient is exact with every feature", {
  people <- covariate_twins(60, 5, 2, a = exchangeable(0.5, 0.5, 3), c = 0, siblings = 1)
  people <- transform(people, w = 1 + fam %% 3, se = 0.1 + fam %% 4 / 10)
  fits <- alist(
    fit_sem(y1 ~ site + pc, people, group = "sex", type = "ae"),
    fit_sem(y1 ~ site + pc, people, moderator = ~age, type = "ae"),
    fit_sem(y1 ~ site + pc, people, weights = "w", se = "se"),
    fit_sem(y1 ~ pc + age + sex, people, type = "flex"),
    fit_sem(cbind(y1 > 0, y2) ~ site, people, type = "ae"),
    fit_sem(cbind(y1, y2, y3) ~ site, people, type = "ae", model = c("growth", "slope ~ 1 + age"))
  )
  for (call in fits) {
    fit <- eval(call)
    expect_true(fit$converged && is_restricted(fit$data))
    expect_exact_derivatives(fit, curvature = FALSE)
  }
})

test_that("sparse pedigrees and rotated matrices have the direct restricted likelihood", {
  people <- transform(clans(3), id = id + 100 * fam, site = factor(id %% 6))
  for (role in c("mother", "father")) {
    people[[role]] <- people[[role]] + 100 * people$fam * (people[[role]] > 0)
  }
  sparse <- fit_clans(y ~ site, people)
  a <- as.matrix(Matrix::bdiag(additive_kernels(sparse$data$related)))
  v <- sparse$components$A[1] * a + diag(sparse$components$E[1], nrow(a))
  expect_within(logLik(sparse, REML = TRUE), direct_reml(sparse$data$y, sparse$data$x, v), 1e-6)
  expect_exact_derivatives(sparse, curvature = FALSE)
  dimnames(a) <- rep(list(people$id[sparse$data$rows]), 2)
  rotated <- twin_sem(y ~ site, people, person = "id", relatedness = a, type = "ae")
  routes <- vapply(list(sparse, rotated), function(x) rebuild_model(x)$kernels$route, "")
  expect_identical(routes, c("sparse", "rotated"))
  expect_within(unlist(rotated$components), unlist(sparse$components), 1e-4)
})

test_that("REML is the default only for many coefficients, and is recorded", {
  expect_identical(needs_reml(c(4, 6, 7, 12, 13), c(9, 150, 150, 600, 600)), 1:5 %in% c(3, 5))
  people <- covariate_twins(150, 12, 1)
  few <- fit_sem(y1 ~ age * sex, people)
  expect_equal(few$components, update(few, reml = FALSE)$components)
  expect_refusal(logLik(few, REML = TRUE), "not by REML")
  forced <- update(few, reml = TRUE)
  expect_gt(sum(unlist(forced$components)), sum(unlist(few$components)))
  expect_false("reml = FALSE" %in% forced$census$choices$undo)
  many <- fit_sem(y1 ~ site, people)
  expect_output(print(summary(many)), "12 coefficients for 150.*restricted maximum likelihood")
  expect_refusal(update(many, reml = "yes"), "reml")
})

test_that("different means are compared by maximum likelihood, however each was fitted", {
  people <- covariate_twins(150, 12, 1)
  test <- function(...) {
    large <- fit_sem(y1 ~ age + site, people, ...)
    small <- update(large, . ~ age)
    table <- as.data.frame(anova(large, small))
    expect_equal(table$AIC, AIC(large, small)$AIC)
    table
  }
  expect_equal(test(), test(reml = FALSE), ignore_attr = TRUE)
  expect_equal(test(reml = TRUE), test(), ignore_attr = TRUE)
  plain <- test(robust = FALSE)
  expect_equal(plain$chisq[2], -2 * diff(plain$logLik))
  # Covariates in other units change a restricted likelihood, and must not change a test.
  ace <- fit_sem(y1 ~ age + site, people, type = "ace", robust = FALSE)
  ce <- update(ace, type = "ce", data = transform(people, age = 12 * age))
  expect_equal(anova(ace, ce)$chisq[2], 2 * (logLik(ace)[1] - logLik(ce)[1]))
  compared <- as.data.frame(twin_compare(ace))
  by_ml <- as.data.frame(twin_compare(update(ace, reml = FALSE)))
  expect_equal(compared$chisq[c(2, 4)], by_ml$chisq[c(2, 4)])
  expect_equal(compared$chisq[compared$model == "CE"], anova(ace)$chisq[2])
})

test_that("row order, units, counts and threads change no restricted fit", {
  people <- transform(covariate_twins(100, 10, 2), n = 1 + fam %% 2)
  fit <- fit_sem(y1 ~ site + pc, people, weights = "n", weight_type = "frequency")
  expanded <- rbind(people, transform(people[people$n == 2, ], fam = fam + 1000))
  expanded <- transform(expanded[rev(seq_len(nrow(expanded))), ], y1 = 5 + 30 * y1)
  other <- fit_sem(y1 ~ site + pc, expanded)
  expect_equal(heritability(other, cores = 2), heritability(fit, cores = 1), tolerance = 1e-4)
  expect_equal(vcov(other), 900 * vcov(fit), tolerance = 1e-4)
})

test_that("many covariates leave h2 unbiased and covered, and a null covariate null", {
  found <- covariate_studies(if (is_slow_run()) 400 else 25, 100, 25, 5, tests = is_slow_run())
  expect_within(mean(found[, "estimate"]), 0.6, if (is_slow_run()) 0.02 else 0.05)
  for (error in intersect(c("miss", "wald", "ratio", "sites"), colnames(found))) {
    expect_rate_at_most(found[, error], 0.06)
  }
  expect_rate_above(found[, "ml.miss"], 0.06)
})

test_that("so they do in larger studies, with siblings, and for a diagnosis", {
  skip_unless_slow()
  large <- covariate_studies(200, 500, 80, 10, type = "ace", a = 0.4, c = 0.3, siblings = 1)
  expect_rate_at_most(large[, "miss"], 0.06)
  expect_rate_at_most(large[, "wald"], 0.06)
  binary <- covariate_studies(1000, 800, 50, 10, trait = function(y) y > 0.5)
  expect_within(mean(binary[, "estimate"]), 0.6, 0.025)
  expect_rate_at_most(binary[, "miss"], 0.06)
  expect_rate_above(binary[, "ml.miss"], 0.06)
})

test_that("so they do for several traits, groups, moderators, weights and pedigrees", {
  skip_unless_slow()
  found <- by_study(150, function(seed) {
    people <- covariate_twins(240, 40, 8, a = exchangeable(0.6, 0.5), seed = seed)
    people <- transform(people, cohort = fam %% 2, w = 1 + fam %% 3)
    fit <- function(formula, ...) fit_sem(formula, people, type = "ae", ...)
    moderated <- fit(y1 ~ site + pc, moderator = ~age)
    clan <- transform(clans(8, seed = seed), site = factor(mother + 20 * (fam %% 4)))
    c(
      traits = covers_share(fit(cbind(y1, y2) ~ age + site + pc), 0.6)[["miss2"]],
      groups = covers_share(fit(y1 ~ age + site + pc, group = "cohort"), 0.6)[["miss1"]],
      weights = covers_share(fit(y1 ~ age + site + pc, weights = "w"), 0.6)[["miss"]],
      moderation = rejections(moderated, moderation_models(moderated$model, "y1")[[1]])[[1]],
      pedigree = covers_share(fit_clans(y ~ site, clan), 0.5)[["miss"]]
    )
  })
  for (error in colnames(found)) expect_rate_at_most(found[, error], 0.06)
})

test_that("restricted tests keep their level under skew, and lose no power without it", {
  skip_unless_slow()
  expect_rate_at_most(covariate_findings(300, 200, 30, 10, 0, 0.4)[, "default"], 0.06)
  expect_rate_at_most(covariate_findings(300, 200, 30, 10, 0, 0.4, exp)[, "default"], 0.06)
  power <- colMeans(covariate_findings(300, 300, 12, 5, 0.4, 0.2))
  expect_gt(power[["default"]], power[["old"]] - 0.03)
})
