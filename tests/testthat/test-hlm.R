study <- small_study()
reference <- quick_hlm(two_conditions, study)

expect_same_draws <- function(fit, other = reference) expect_identical(fit$draws, other$draws)

test_that("the shares of the synthetic Stroop study are recovered, in the documented table", {
  fit <- twin_hlm(RT ~ site + sex + race + cond * age + zyg + (0 + cond | fam / subj),
    stroop_synthetic,
    zyg = "zyg", family = "shifted_lognormal", seed = 1
  )
  table <- heritability(fit)
  expect_equal(which(table$component == "rOS"), c(6, 13, 20))
  table <- table[table$component != "rOS", ]
  expect_named(
    table,
    c("effect", "component", "estimate", "lower", "upper", "rhat", "ess_bulk", "ess_tail", "status")
  )
  expect_equal(table$status, rep(c("ok", "unresolved", "ok"), c(12, 5, 1)))
  expect_equal(table$effect, rep(c("con", "inc", "inc - con"), each = 6))
  expect_equal(table$component, rep(c("h2", "c2", "e2", "rMZ", "rDZ", "Rv"), 3))
  conditions <- merge(table[1:12, ], attr(stroop_synthetic, "truth"))
  expect_true(all(conditions$lower < conditions$value & conditions$value < conditions$upper))
  expect_true(all(conditions$ess_bulk > 1000))
  expect_within(median(class_draws(fit, "ndt")), 350, 20)
  expect_true(glance(fit)$converged)
})

test_that("row order, twin order, the type of ids and threads change no draw", {
  shuffled <- study[withr::with_seed(1, sample(nrow(study))), ]
  expect_same_draws(quick_hlm(two_conditions, shuffled))
  restarting <- ave(study$subj, study$fam, FUN = function(id) max(id) - id)
  expect_same_draws(
    quick_hlm(two_conditions, transform(study, subj = restarting, fam = paste0("f", -fam)))
  )
  expect_same_draws(quick_hlm(two_conditions, study, cores = 1))
})

test_that("other kinds of data frame, label and column name change no draw", {
  skip_if_not_installed("tibble")
  skip_if_not_installed("haven")
  data <- tibble::as_tibble(study)
  data$zyg <- ifelse(data$zyg == "MZ", c(" mz", "Identical")[data$fam %% 2 + 1], "DZOS")
  data$age <- haven::labelled(data$age, c(unknown = 99))
  expect_same_draws(quick_hlm(two_conditions, data))
  expect_same_draws(quick_hlm(two_conditions, data.table::as.data.table(study)))
  names(data)[match(c("y", "age", "fam"), names(data))] <- c("réaction time", "my age", "the {fam}")
  formula <- as.formula("`réaction time` ~ cond + `my age` + (0 + cond | `the {fam}` / subj)")
  expect_equal(unname(quick_hlm(formula, data)$draws), unname(reference$draws))
})

test_that("every spelling of the group terms gives the same draws", {
  data <- transform(study, MZ = +(zyg == "MZ"), DZ = +(zyg == "DZ"))
  spellings <- c(
    "(0 + MZ:cond | fam) + (0 + DZ:cond | fam) +
     (0 + MZ:cond | fam:subj) + (0 + DZ:cond | fam:subj)",
    "(0 + cond | subj) + (0 + cond | fam)", "(cond | fam / subj)",
    "(0 + cond | gr(fam, by = zyg)) + (0 + cond | gr(fam:subj, by = zyg))"
  )
  for (bars in spellings) {
    fit <- quick_hlm(as.formula(paste("y ~ cond + age +", bars)), data)
    expect_equal(heritability(fit), heritability(reference))
  }
  people <- data[!duplicated(data$subj), ]
  expect_same_draws(
    quick_hlm(list(y ~ age + (0 + DZ | fam) + (0 + MZ | fam), sigma ~ 0 + zyg), people),
    quick_hlm(y ~ age + (1 | fam), people)
  )
})

test_that("units change no share", {
  # The posterior is compared directly: rounding is enough to send two chains different ways.
  mode_of <- function(data, family) {
    formula <- y ~ cond * age + (1 + time | fam / subj)
    # A smooth's basis has arbitrary signs, and only a Gaussian's coordinates are blind to them.
    if (family == "gaussian") formula <- y ~ cond * age + s(time, k = 4) + (1 + time | fam / subj)
    fit <- quick_hlm(formula, data, family = family)
    offsets <- cbind(0, withr::with_seed(1, rnorm(coordinate_count(fit$model), 0, 0.2)))
    offsets[fit$model$parameters$class %in% c("b", "s"), ] <- 0
    probe <- probe_posterior(fit$model, offsets)
    fit$draws <- by_chain(
      to_user_values(probe$values, fit$model), dimnames(fit$draws)[[3]], list(draws = 2, chains = 1)
    )
    shares <- share_draws(fit)
    c(diff(probe$log_density), unlist(shares$draws[shares$table$component != "Rv"]))
  }
  for (family in c("gaussian", "shifted_lognormal", "exgaussian", "inverse.gaussian")) {
    data <- small_study(family, trials = 6)
    moved <- transform(data,
      y = 1000 * y + if (family == "gaussian") 1e9 else 0, time = 1e-4 * time,
      age = as.Date("2010-01-01") + 365 * age
    )
    expect_within(mode_of(moved, family), mode_of(data, family), 1e-3)
  }
})

test_that("a seed fixes the result and leaves the caller's stream alone", {
  withr::local_seed(5)
  before <- .Random.seed
  expect_false(identical(quick_hlm(two_conditions, study, seed = 2)$draws, reference$draws))
  expect_identical(.Random.seed, before)
  unseeded <- function() withr::with_seed(3, quick_hlm(two_conditions, study, seed = NULL))
  expect_same_draws(unseeded(), unseeded())
})

test_that("a missing value costs only its own row, and is counted", {
  gaps <- rbind(study, transform(study[1:3, ], y = NA), transform(study[4:5, ], age = NA), NA)
  fit <- quick_hlm(two_conditions, gaps)
  expect_same_draws(fit)
  expect_output(print(summary(fit)), "1  empty row.*2  missing age.*3  missing y")
})

test_that("mixed families are split, aliased columns are named, and the summary says so", {
  study$zyg[study$subj == 7] <- "DZ"
  fit <- quick_hlm(y ~ age + I(2 * age) + (1 | fam / subj), study)
  expect_output(print(summary(fit)), "1 family with MZ and DZ members.*aliased.*I\\(2 \\* age\\)")
  expect_named(coef(fit), c("(Intercept)", "age"))
})

test_that("three conditions give each level, then each contrast with the first", {
  data <- twin_simulate(
    200, 200, trials = 8, conditions = c("b", "a", "c"), sd = c(1, 1), Rv = 1, seed = 1
  )
  fit <- twin_hlm(y ~ cond + (0 + cond | fam / subj), data, zyg = "zyg", chains = 2, seed = 1)
  table <- merge(heritability(fit, level = 0.999), attr(data, "truth"))
  expect_equal(unique(heritability(fit)$effect), c("b", "a", "c", "a - b", "c - b"))
  expect_true(all(table$lower < table$value & table$value < table$upper))
})

test_that("cell summaries give the posterior of their trials", {
  cells <- do.call(data.frame, aggregate(y ~ fam + subj + zyg + cond + age, study, function(y) {
    c(mean = mean(y), n = length(y), ss = sum((y - mean(y))^2))
  }))
  priors <- c(Intercept = "normal(0, 5)")
  summarised <- hlm_from_summaries(y.mean ~ cond + age + (0 + cond | fam / subj),
    cells, "zyg", "y.n", "y.ss",
    prior = priors, seed = 1
  )
  whole <- twin_hlm(two_conditions, study, zyg = "zyg", prior = priors, seed = 1)
  whole$draws <- summarised$draws
  expect_equal(log_lik(whole, ndraws = 3) - log_lik(whole, ndraws = 3)[rep(1, 3), ],
    log_lik(summarised, ndraws = 3) - log_lik(summarised, ndraws = 3)[rep(1, 3), ]
  )
})

test_that("a fit that has not converged warns once, and says so when printed", {
  warnings <- capture_warnings(
    fit <- twin_hlm(two_conditions, study, zyg = "zyg", iter = 20, seed = 1)
  )
  expect_length(warnings, 1)
  expect_match(warnings, "Raise `iter`")
  expect_output(print(fit), "NOT CONVERGED")
  # A person's non-decision time meets a wall at their fastest trial, which long steps run into.
  walled <- list(y | dec(dec) ~ (1 | fam / subj), ndt ~ (1 | fam / subj))
  rough <- quick_hlm(walled, small_study("wiener"), control = list(adapt_delta = 0.01))
  expect_match(rough$convergence$problems, "diverged.*adapt_delta", all = FALSE)
  shallow <- quick_hlm(two_conditions, study, control = list(max_treedepth = 1))
  expect_match(shallow$convergence$problems, "max_treedepth", all = FALSE)
})

test_that("a fit holds nothing of its caller, and works after saving", {
  fit <- local({
    secret <- "a restricted record"
    degree <- 2
    formula <- y ~ poly(age, degree) + s(time, k = 4) + (1 | fam / subj)
    do.call(quick_hlm, list(formula, cbind(study, note = secret)))
  })
  saved <- serialize(fit, NULL)
  expect_length(grepRaw("a restricted record", saved), 0)
  expect_equal(predict(unserialize(saved), study), predict(fit))
  expect_identical(fit$format, fit_format)
})

test_that("an effect that only the group term has gets a fixed mean", {
  fit <- quick_hlm(y ~ age + (0 + cond | fam / subj), study)
  expect_same_draws(fit, quick_hlm(y ~ age + cond + (0 + cond | fam / subj), study))
  expect_output(print(summary(fit)), "Added to the fixed effects.*cond")
})

test_that("a term that is not nested in the family is never the person", {
  study$subj <- ave(study$subj, study$fam, FUN = function(id) id - min(id))
  expect_refusal(quick_hlm(y ~ (1 | subj) + (1 | fam), study), "family / person")
  expect_refusal(quick_hlm(y ~ (1 | fam) + (1 | trial), study), "family / person")
})

test_that("lapply() can pass the formula, and zygosity as a covariate ignores letter case", {
  formula <- y ~ zyg + (1 | fam / subj)
  mixed <- transform(study, zyg = ifelse(fam %% 3 == 0, tolower(zyg), zyg))
  fits <- suppressWarnings(
    lapply(list(formula), twin_hlm, mixed, "zyg", iter = 40, chains = 2, seed = 1)
  )
  expect_same_draws(fits[[1]], quick_hlm(formula, study))
})

test_that("a coefficient that the data do not bound is named", {
  data <- transform(small_study("bernoulli"), site = ifelse(fam %% 5 == 0, "b", "a"))
  data$y[data$site == "b"] <- 1
  expect_warning(
    twin_hlm(y ~ site + (1 | fam / subj), data, "zyg", "bernoulli", seed = 1), "b_siteb"
  )
})
