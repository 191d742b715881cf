people <- withr::with_seed(1, {
  people <- twin_simulate(
    150, 150,
    twins = c(rep(2, 17), 1, 3, 4), siblings = c(0, 0, 1), exposure = list(effect = 0.3, rG = 0.6)
  )
  size <- nrow(people)
  transform(
    people,
    age = runif(300, 20, 60)[fam], z = rnorm(size) + x / 2, ill = y + rlogis(size) > 0.5,
    entry = runif(size, 0, 0.3), time = 0.3 + round(rexp(size, exp(y / 2)), 1),
    event = runif(size) < 0.7
  )
})
cotwin <- function(formula, data = people, ...) twin_cotwin(formula, data, "fam", "zyg", ...)
numbers <- c("estimate", "std.error")
Surv <- survival::Surv # nolint: object_name_linter.
strata <- survival::strata
coxph <- survival::coxph

expect_within_pairs <- function(table, peer) {
  for (zygosity in c("DZ", "MZ")) {
    fit <- peer(people[people$zyg == zygosity, ])
    ours <- table[table$comparison == paste("within", zygosity), numbers]
    theirs <- c(coef(fit)[["x"]], sqrt(vcov(fit)["x", "x"]))
    testthat::expect_equal(unlist(ours, use.names = FALSE), theirs, tolerance = 1e-6)
  }
}

test_that("slopes are those of lm(), on everyone and on co-twins' differences", {
  table <- tidy(cotwin(y ~ x + age + z, robust = FALSE))
  expect_identical(table$comparison, c("population", "within DZ", "within MZ"))
  expect_within_pairs(table, function(twins) lm(y ~ x + z + factor(fam), twins))
  peer <- survival::survreg(Surv(y) ~ x + age + z, people, dist = "gaussian", cluster = fam)
  expect_equal(table$estimate[1], coef(peer)[["x"]], tolerance = 1e-6)
  expect_equal(table$std.error[1]^2, vcov(peer)[2, 2] * 300 / 299, tolerance = 1e-6)

  pairs <- twin_simulate(30, 30, exposure = TRUE, seed = 1)
  gaps <- data.frame(lapply(pairs[pairs$zyg == "MZ", c("x", "y")], \(x) diff(matrix(x, 2))[1, ]))
  peer <- lm(y ~ 0 + x, gaps)
  ours <- tidy(cotwin(y ~ x, pairs, robust = FALSE, level = 0.9))[3, ]
  expect_equal(c(ours$lower, ours$upper), c(confint(peer, level = 0.9)))
  expect_equal(ours$p.value, coef(summary(peer))[[4]])
})

test_that("odds ratios are those of glm() and clogit(), triplets and quadruplets included", {
  fit <- cotwin(ill ~ x + age + z, robust = FALSE)
  expect_within_pairs(tidy(fit), function(twins) survival::clogit(ill ~ x + z + strata(fam), twins))
  peer <- glm(ill ~ x + age + z, binomial, people)
  expect_equal(tidy(fit, exponentiate = TRUE)$estimate[1], exp(coef(peer)[["x"]]), tolerance = 1e-6)
  coded <- transform(people, a = 1 + ill, b = factor(ill, labels = c("no", "yes")))
  for (formula in c(a ~ x + age + z, b ~ x + age + z)) {
    expect_equal(tidy(cotwin(formula, coded, robust = FALSE)), tidy(fit))
  }
  expect_identical(cotwin(as.numeric(ill) ~ x)$kind, "continuous")
})

test_that("hazard ratios are those of coxph(), with ties and late entry", {
  for (outcome in expression(Surv(time, event), Surv(entry, time, event))) {
    formula <- eval(bquote(.(outcome) ~ x + z))
    table <- tidy(cotwin(formula, robust = FALSE))
    expect_within_pairs(table, function(twins) coxph(update(formula, ~ . + strata(fam)), twins))
    peer <- coxph(formula, people, cluster = fam)
    expect_equal(table$estimate[1], coef(peer)[["x"]], tolerance = 1e-6)
    expect_equal(table$std.error[1]^2, vcov(peer)[1] * 300 / 299, tolerance = 1e-6)
  }
})

test_that("discordant pairs are counted, and give McNemar's ratio", {
  pairs <- twin_simulate(400, 400, exposure = list(effect = 0.5, prevalence = 0.4), seed = 2)
  mz <- pairs[pairs$zyg == "MZ", ]
  exposed <- diff(matrix(mz$x, 2))
  agree <- exposed * diff(matrix(mz$y > 0, 2))
  ours <- tidy(cotwin(y > 0 ~ x, pairs), exponentiate = TRUE)[3, ]
  expect_equal(c(ours$discordant, ours$informative), c(sum(exposed != 0), sum(agree != 0)))
  expect_equal(ours$estimate, sum(agree > 0) / sum(agree < 0), tolerance = 1e-6)
})

test_that("a difference has the variance that leaving out each family gives", {
  pairs <- twin_simulate(40, 40, exposure = TRUE, seed = 3)
  without <- vapply(1:80, function(i) {
    twins <- pairs[pairs$fam != i, ]
    mz <- twins[twins$zyg == "MZ", ]
    coef(lm(y ~ x, twins))[["x"]] - coef(lm(y ~ x + factor(fam), mz))[["x"]]
  }, 0)
  ours <- anova(cotwin(y ~ x, pairs))
  expect_identical(ours$comparison[2], "population - within MZ")
  expect_equal(ours$std.error[2], 79 / sqrt(80) * sd(without), tolerance = 0.15)
})

test_that("row order, units and the way of naming the exposure change nothing", {
  for (outcome in expression(y, ill, Surv(time, event))) {
    formula <- eval(bquote(.(outcome) ~ x + age + z))
    fit <- cotwin(formula)
    moved <- transform(people, x = 1e6 + 1000 * x, age = age * 1e-6, fam = paste("f", fam))
    other <- cotwin(
      update(formula, ~ z + age + x), withr::with_seed(1, moved[sample(nrow(moved)), ]),
      exposure = "x"
    )
    expect_equal(tidy(other)[numbers] * 1000, tidy(fit)[numbers], tolerance = 1e-6)
    expect_equal(anova(other)$p.value, anova(fit)$p.value, tolerance = 1e-6)
  }
})

test_that("every term of the exposure is reported, for whichever zygosities there are", {
  people$dose <- cut(people$x, c(-Inf, -0.5, 0.5, Inf), c("low", "mid", "high"))
  mz <- people[people$zyg == "MZ", ]
  table <- tidy(cotwin(y ~ dose + z, mz))
  expect_identical(table$term, rep(c("dosemid", "dosehigh"), each = 2))
  expect_equal(table$estimate[c(2, 4)], unname(coef(lm(y ~ dose + z + factor(fam), mz))[2:3]))
  expect_identical(unique(tidy(cotwin(y ~ x * z + I(x^2)))$term), c("x", "I(x^2)", "x:z"))
})

test_that("missing values are counted, and impossible studies are refused by their cause", {
  people$x[1:2] <- NA
  people$time[5] <- NA
  fit <- cotwin(Surv(time, event) ~ x, people)
  expect_equal(fit$census$left_out$rows, c(1, 2))
  people$outcome <- Surv(people$time, people$event)
  expect_equal(tidy(cotwin(outcome ~ x, people)), tidy(fit))
  expect_refusal(cotwin(y ~ age), "No DZ pair is discordant for age")
  expect_refusal(cotwin(fam > 99 ~ x), "No DZ pair that is discordant for x also differs")
  expect_refusal(cotwin(y ~ x + w, transform(people, w = x + age)), "covariates determine x")
  expect_refusal(cotwin(y ~ x, people[!duplicated(people$fam), ]), "No pair of twins")
  expect_refusal(cotwin(y ~ 1), "needs an exposure")
  expect_refusal(cotwin(y ~ x, exposure = "age"), "`exposure` must be one of")
  expect_refusal(cotwin(ordered(round(y)) ~ x), "more than two categories")
  expect_refusal(cotwin(cbind(y, z) ~ x), "one value per row")
  expect_refusal(cotwin(Surv(time, factor(fam %% 3)) ~ x), "one kind of event")
  expect_refusal(cotwin(Surv(time, fam %% 3) ~ x), "undefined in some rows.*name one")
  expect_refusal(cotwin(Surv(time, time < 0) ~ x), "no event")
  expect_refusal(tidy(cotwin(y ~ x), exponentiate = TRUE), "odds and hazards")
})

test_that("an infinite ratio is not reported, and opposite-sex pairs are pointed out", {
  people$ill <- ifelse(people$zyg == "MZ", people$x > 0, people$ill)
  expect_warning(fit <- cotwin(ill ~ x, people), "within MZ", class = "heritwin_warning")
  expect_identical(is.na(tidy(fit)$p.value), c(FALSE, FALSE, TRUE))
  expect_draws(plot(fit))
  people$sex <- ifelse(people$zyg == "DZ" & people$subj %% 2 == 0, "M", "F")
  expect_match(cotwin(y ~ x, people)$census$notes, "opposite sex", all = FALSE)
  expect_length(cotwin(y ~ x + sex, people)$census$notes, 0)
})

test_that("bars run from no effect to each estimate", {
  fit <- cotwin(ill ~ x)
  ratios <- tidy(fit, exponentiate = TRUE)
  expect_equal(10^drawn(plot(fit), "GeomCol")$y, ratios$estimate)
  expect_equal(pmin(drawn(plot(fit), "GeomCol")$ymin, 0), pmin(log10(ratios$estimate), 0))
  expect_equal(10^drawn(plot(fit), "GeomErrorbar")$ymax, ratios$upper)
  expect_output(print(fit), "odds_ratio")
})
