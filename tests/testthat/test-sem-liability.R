test_that("rectangle probabilities match integration over a common factor", {
  withr::local_seed(1)
  for (size in rep(2:4, 10)) {
    loading <- sort(runif(size, 0.2, 0.98), decreasing = TRUE) * sample(c(1, 1, -1), size, TRUE)
    lower <- rnorm(size)
    upper <- lower + sample(c(0.5, 2, Inf), size, replace = TRUE)
    nodes <- seq(-9, 9, by = 0.005)
    given <- vapply(nodes, function(f) {
      z <- (cbind(lower, upper) - loading * f) / sqrt(1 - loading^2)
      prod(ifelse(z[, 1] > 0, pnorm(-z[, 1]) - pnorm(-z[, 2]), pnorm(z[, 2]) - pnorm(z[, 1])))
    }, 0)
    found <- sem_integrate_cpp(lower, upper, tcrossprod(loading) + diag(1 - loading^2))
    expect_within(log(found), log(0.005 * sum(given * dnorm(nodes))), 1e-4)
  }
})

test_that("binary fits agree with mets::bptwin", {
  twinstut <- peer_data("twinstut", "mets")
  fit <- twin_sem(stutter ~ sex + age, twinstut, "tvparnr", "zyg", type = "ace")
  expect_within(fit$loglik, -6733.955, 1e-3)
  expect_within(share_of(heritability(fit), "h2"), 0.74251, 1e-4)
  expect_null(balanced_data(fit))
  free <- update(fit, type = "u")
  expect_within(free$loglik, -6719.579, 1e-3)
  expect_within(coef(free), c(-1.70124, 0.46280, -0.00319), 1e-4)
  expect_within(sqrt(diag(vcov(free))) / c(0.0418, 0.0241, 0.000855), 1, 0.05)
  expect_within(share_of(heritability(free), c("rMZ", "rDZ")), c(0.79812, 0.15209), 1e-4)
  expect_within(update(fit, type = "flex")$loglik, -6718.115, 1e-3)
})

test_that("the concordances of a model that fits exactly are those counted", {
  counts <- data.frame(
    zyg = rep(c("MZ", "DZ"), each = 3), affected = 0:2, n = c(800, 100, 60, 700, 200, 20)
  )
  people <- transform(counts[rep(1:6, each = 2), ], fam = rep(1:6, each = 2), ill = affected >= 1:2)
  fit <- fit_sem(ill ~ 1, people, type = "flex", weights = "n", weight_type = "frequency")
  found <- summary(fit)$concordance
  expect_within(found$estimate[1:4], c(110 / 960, 60 / 960, 120 / 220, 60 / 160), 1e-5)
  expect_within(found$estimate[7], 40 / 240, 1e-5)
  expect_true(all(found$lower < found$estimate & found$estimate < found$upper))
})

test_that("an ordered trait agrees with OpenMx", {
  people <- subset(sem_peer_samples()$one, member <= 2)
  fit <- fit_sem(grade ~ age, people)
  expect_openmx(fit, read_fixture("sem-openmx")$ordinal)
  expect_named(coef(fit), c("a|b", "b|c", "c|d", "age"))
  expect_within(colMeans(predict(fit)), as.vector(prop.table(table(people$grade))), 0.01)
})

test_that("the E model is probit regression", {
  people <- transform(sem_families(), age = 1000 + age)
  fit <- fit_sem(y1 > 0.5 ~ age + sex, people, type = "e")
  peer <- glm(y1 > 0.5 ~ age + sex, binomial("probit"), people, epsilon = 1e-12)
  expect_equal(coef(fit), coef(peer), tolerance = 1e-5)
  expect_equal(AIC(fit), AIC(peer))
  expect_equal(predict(fit), fitted(peer), tolerance = 1e-5)
  expect_equal(predict(fit, people[1:3, ], "link"), predict(peer)[1:3], tolerance = 1e-5)
  by_sex <- update(fit, . ~ age, group = "sex")
  expect_equal(predict(by_sex, people), fitted(peer), tolerance = 1e-5)
})

test_that("3 to 9 levels recover a heritability of 0.9, even with a wildly discordant pair", {
  people <- sem_families(1500, 1500, a = 0.9, c = 0, e = 0.1)
  people$y1[1:2] <- c(-5, 5)
  for (levels in 3:9) {
    people$grade <- cut(people$y1, qnorm(0:levels / levels), ordered_result = TRUE)
    fit <- fit_sem(grade ~ round(age, 1), people, type = "ae")
    expect_true(fit$converged)
    expect_within(fit$components$A, 0.9, 0.025)
  }
})

test_that("large families are pairwise, whatever the order of their rows", {
  people <- sem_families(400, 400, siblings = 5, with_siblings = 0.3)
  fit <- fit_sem(y1 > 0 ~ 1, people, type = "ace")
  large <- sum(table(people$fam) > 4)
  expect_match(model_title(fit), paste("pairwise in", large, "families, and exact"), all = FALSE)
  shares <- heritability(fit)
  truth <- c(0.5, 0.29, 0.3) / 1.09
  expect_true(all(shares$lower[1:3] < truth & truth < shares$upper[1:3]))
  expect_equal(update(fit, data = people[rev(seq_len(nrow(people))), ])$loglik, fit$loglik)
})

test_that("no discordant MZ pair puts the estimate on its bound", {
  people <- sem_families(40, 80, a = 1, c = 0, e = 1e-10)
  for (type in c("ae", "u")) {
    shares <- heritability(fit_sem(y1 > 0 ~ 1, people, type = type))
    expect_within(unlist(shares[shares$component == "rMZ", c("estimate", "upper")]), 1, 1e-6)
    expect_lt(share_of(shares, "rMZ", "lower"), 0.9999)
  }
})

test_that("empty cells and rare levels converge, or name the trait and the level", {
  people <- clinical_families(300, 300, traits = 2)
  people$rare <- people$y1 > 2.6
  people$grade <- ordered(findInterval(people$y2, c(0, 2.9)))
  expect_lte(min(table(people$grade)), 4)
  for (type in c("ace", "ae")) {
    fit <- fit_sem(cbind(rare, grade) ~ 1, people, type = type)
    expect_true(fit$converged)
    expect_gt(with(heritability(fit), upper - lower)[1], 0.9)
  }
  # Free correlations run to a singular matrix, so rounding decides whether the search arrives.
  expect_match(from_kinds(fit$data, "advice"), "have rare = TRUE and grade = 2. Merge")
  warnings <- capture_warnings(free <- fit_sem(cbind(rare, grade) ~ 1, people, type = "u"))
  expect_equal(any(grepl("rare = TRUE and grade = 2", warnings)), !free$converged)
  people$rare <- people$y1 > 1.5 & people$sex == "M"
  expect_refusal(fit_sem(cbind(y2, rare) ~ 1, people, group = "sex"), "rare is .*\"F.*FALSE")
  # A covariate that excludes the disease has no finite coefficient, but does no harm.
  separated <- fit_sem(rare ~ sex, people, type = "ae")
  expect_true(separated$converged)
  men <- fit_sem(replace(rare, sex == "F", NA) ~ 1, people, type = "ae")
  expect_within(separated$loglik, men$loglik, 0.01)
})

test_that("predictions allow for a liability's variance changing with a moderator", {
  people <- twin_simulate(1500, 1500, moderator = list(a = 0.4), prevalence = c(0.7, 0.2), seed = 1)
  fit <- fit_sem(y ~ 1, people, type = "ae", moderator = ~m)
  for (side in split(seq_len(nrow(people)), people$m > 0)) {
    expect_within(colMeans(predict(fit)[side, ]), c(proportions(table(people$y[side]))), 0.02)
  }
  expect_equal(predict(fit, people[1:4, ]), predict(fit)[1:4, ])
})

test_that("a format-1 fit of large families opens on the pairwise likelihood, and says so", {
  old <- read_fixture("clinical-large-families")
  expect_identical(old$format, 1L)
  fit <- check_format(old)
  expect_identical(fit$likelihood, "pairwise")
  expect_match(fit$census$notes, "Fitted again", all = FALSE)
  expect_false(any(grepl("independent sets", fit$census$notes)))
  expect_equal(heritability(old), heritability(update(old)), tolerance = 1e-5)
  expect_within(unlist(fit$components), unlist(old$components), 0.1)
})

test_that("a rare diagnosis has no correlation from an empty cell, and so no false caution", {
  empty <- vapply(1:8, function(seed) {
    people <- twin_simulate(2000, 2000, h2 = 0.6, c2 = 0.1, prevalence = 0.005, seed = seed)
    found <- resemblance(fit_sem(y ~ 1, people), 0.95, FALSE)
    counted <- tidy(twin_describe(people, "y", "fam", "zyg"))
    is_empty <- counted$concordant == 0
    expect_identical(is.na(found$correlations$observed), is_empty)
    expect_identical(is.na(counted$correlation), is_empty)
    expect_identical(!is.null(found[["note"]]), any(is_empty))
    expect_length(found$cautions, 0)
    any(is_empty)
  }, TRUE)
  expect_setequal(empty, c(TRUE, FALSE))
})

test_that("a correlation of liabilities needs pairs that agree and pairs that differ", {
  expect_true(has_liability_correlation(c(1, 1, 2), c(1, 2, 2)))
  expect_false(has_liability_correlation(c(1, 1, 2), c(1, 2, 1)))
  expect_false(has_liability_correlation(c(2, 1, 2), c(2, 2, 1)))
  expect_false(has_liability_correlation(1:3, 1:3))
  # The top level of three needs no concordant pair.
  expect_true(has_liability_correlation(c(1, 2, 1), c(1, 3, 3)))
})

test_that("dominance in a common diagnosis is still pointed out", {
  people <- sem_families(3000, 3000, a = 0, c = 0, d = 0.8, e = 0.2, seed = 1)
  expect_output(print(fit_sem(y1 > 1 ~ age, people)), "far above twice")
})

test_that("pairs that were recruited through an affected twin are refused", {
  people <- twin_simulate(1500, 1500, h2 = 0.7, c2 = 0, seed = 1)
  people$ill <- people$y > 1.5
  people$age <- 60 - 5 * people$y
  recruited <- people[people$fam %in% people$fam[people$ill], ]
  for (formula in c(ill ~ 1, cbind(ill, age) ~ 1, Surv(age, ill) ~ 1)) {
    expect_refusal(fit_sem(formula, recruited), "recruited through an affected member.*prevalence")
  }
})
