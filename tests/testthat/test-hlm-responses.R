# Parameters beside the mean, the families that need them, and several responses.
variability <- list(y ~ (1 | fam / subj), sigma ~ (1 | fam / subj))

test_that("a person's variability has a heritability, and a genetic correlation with their mean", {
  data <- withr::with_seed(1, variability_study(600))
  fit <- short_hlm(variability, data, structure = "ae", seed = 1)
  table <- heritability(fit, level = 0.999)
  expect_equal(unique(table$effect), c("y", "sigma"))
  h2 <- table[table$component == "h2", ]
  expect_true(all(h2$lower < 0.5 & 0.5 < h2$upper & h2$upper - h2$lower < 0.4))
  expect_within(share(table, "Rv")$estimate, exp(0.09), 0.08)
  expect_within(genetic_cor(fit)$estimate, 0.6, 0.15)
  spread <- function(y) sd(log(tapply(y, data[c("fam", "subj")], sd)))
  expect_within(spread(simulate(fit, seed = 1)$sim_1), spread(data$y), 0.02)
})

test_that("someone whose response never varies is left out of a model of variability", {
  data <- withr::with_seed(1, variability_study(20, trials = 6))
  stuck <- data$fam == 2 & data$subj == 1
  data$y[stuck] <- 0
  fit <- quick_hlm(variability, data)
  expect_identical(fit$draws, quick_hlm(variability, data[!stuck, ])$draws)
  expect_output(print(summary(fit)), "6  constant responder.*1 person whose y")
  expect_equal(nobs(quick_hlm(variability[[1]], data)), nrow(data))
  at_floor <- list(y | cens(-stuck) ~ (1 | fam / subj), variability[[2]])
  expect_equal(nobs(quick_hlm(at_floor, cbind(data, stuck))), nrow(data))
  expect_match(levels(posterior_layers(fit, NULL, 0.95, "median", "eti")$curves$effect)[2],
    "^sigma(\nunresolved)?$"
  )
})

test_that("the gradient is right with a predictor for every parameter", {
  others <- list(
    student = c("sigma", "nu"), exgaussian = c("sigma", "beta"), negbinomial = "shape",
    Gamma = "shape", cumulative = "disc", wiener = c("bs", "bias"), shifted_lognormal = "sigma"
  )
  for (family in names(others)) {
    formulas <- lapply(paste(others[[family]], "~ cond + age + (1 | fam / subj)"), as.formula)
    expect_right_gradient(quick_hlm(
      c(formula_for(family), formulas), small_study(family, trials = 8),
      family = family, prior = c(sd = "gamma(4, 20)")
    ))
  }
  formula <- list(y | dec(dec) ~ (1 | fam / subj), ndt ~ cond + (1 | fam / subj))
  expect_right_gradient(
    quick_hlm(formula, small_study("wiener", trials = 8), prior = c(sd = "gamma(4, 40)")), 0.02
  )
})

test_that("people's non-decision times are found, though each ends at their own fastest trial", {
  data <- withr::with_seed(1, {
    data <- transform(twin_grid(20, trial = 1:60), ndt = 0.3 * exp(0.3 * normal_per(fam, subj)))
    times <- draw_wiener(rep(1, nrow(data)), list(bs = 1.5, ndt = data$ndt, bias = 0.5))
    cbind(data, rt = abs(times), correct = times > 0)
  })
  fit <- short_hlm(
    list(rt | dec(correct) ~ (1 | fam / subj), ndt ~ (1 | fam / subj)), data, seed = 1
  )
  effects <- lapply(ranef(fit), function(table) table$estimate[table$effect == "ndt"])
  found <- rep(effects$fam, each = 2) + effects$`fam:subj`
  expect_gt(cor(found, log(data$ndt[data$trial == 1])), 0.95)
})

test_that("a formula for a parameter that cannot have one is refused", {
  data <- small_study("shifted_lognormal")
  trials <- y ~ (1 | fam / subj)
  expect_refusal(
    quick_hlm(list(trials, ndt ~ cond), data, family = "shifted_lognormal"), "one number"
  )
  expect_refusal(quick_hlm(list(trials, sigma ~ cond, sigma ~ age), data), "two formulas")
  expect_refusal(quick_hlm(list(trials, sigma ~ s(age)), data), "cannot have smooths")
  people <- data[!duplicated(data$subj), ]
  expect_refusal(quick_hlm(list(y ~ (1 | fam), sigma ~ (1 | fam)), people), "sigma cannot differ")
})

test_that("censoring restores what a deadline hides, in every continuous family", {
  data <- twin_simulate(60, 60, trials = 20, Rv = 1, seed = 1)
  data <- transform(data, late = y > 0.5, y = pmin(y, 0.5))
  fit <- quick_hlm(y | cens(late) ~ (1 | fam / subj), data)
  expect_within(colMeans(class_draws(fit, "sigma")), 1, 0.08)
  expect_equal(max(pp_check(fit, "intervals", ndraws = 20)$data$hh), 0.5)
  expect_refusal(
    quick_hlm(y | cens(late) ~ (1 | fam / subj), transform(data, y = ifelse(late, NA, y))),
    "missing in [0-9,]+ censored rows.*Enter the limit"
  )
  for (family in Filter(has_window, names(hlm_families))) {
    data <- small_study(family)
    data$kind <- rep_len(c("none", "left", "none", "right", "interval"), nrow(data))
    data$end <- ifelse(data$kind == "interval", data$y + 0.3, NA)
    expect_right_gradient(quick_hlm(y | cens(kind, end) ~ (1 | fam / subj), data, family = family))
  }
  expect_refusal(quick_hlm(y | cens(age) ~ (1 | fam / subj), data), "left \\(-1\\)")
  expect_refusal(quick_hlm(y | cens(kind) ~ (1 | fam / subj), data), "below y2")
})

test_that("on a skewed questionnaire, cumulative finds the h2 that the sum score misses", {
  data <- withr::with_seed(1, questionnaire_study(800, dz = 0.35))
  fit <- short_hlm(y | thres(gr = item) ~ (1 | fam / subj), data, structure = "ae", seed = 1)
  expect_within(h2_limits(fit, "y")[["estimate"]], 0.7, 0.1)
  scores <- aggregate(y ~ fam + subj + zyg, data, sum)
  sums <- short_hlm(y ~ (1 | fam), scores, structure = "ae", seed = 1)
  expect_lt(h2_limits(sums, "y")[["upper"]], 0.7)
})

test_that("cumulative finds that questionnaire's rMZ and thresholds", {
  data <- withr::with_seed(1, questionnaire_study(800))
  fit <- short_hlm(y | thres(gr = item) ~ (1 | fam / subj), data, seed = 1)
  expect_within(share(heritability(fit), "rMZ")$estimate, 0.7, 0.1)
  expect_within(coef(fit)[c("Intercept[a,1]", "Intercept[j,2]")], c(1.7, 5), 0.4)
  sums <- short_hlm(y ~ (1 | fam), aggregate(y ~ fam + subj + zyg, data, sum), seed = 1)
  expect_lt(share(heritability(sums), "rMZ")$estimate, 0.6)
  expect_within(
    tapply(predict(fit, ndraws = 50), data$item, mean), tapply(data$y, data$item, mean), 0.02
  )
})

test_that("categories may be an ordered factor or any numbers, and some may not occur", {
  data <- small_study("cumulative")
  formula <- y ~ age + (1 | fam / subj)
  reference <- quick_hlm(formula, data, family = "cumulative")
  words <- transform(data, y = ordered(y, 0:4, c("not asked", "never", "some", "often", "always")))
  expect_identical(quick_hlm(formula, words)$draws, reference$draws)
  spaced <- quick_hlm(formula, transform(data, y = y^2), family = "cumulative")
  expect_equal(simulate(spaced, seed = 1), simulate(reference, seed = 1)^2)
  expect_refusal(
    quick_hlm(formula, transform(data, y = letters[y]), family = "cumulative"), "no order"
  )
  once <- data[!duplicated(data$subj), ]
  expect_refusal(quick_hlm(y ~ (1 | fam), once, family = "cumulative"), "liability.*twin_sem")
  prior <- quick_hlm(
    formula, data, family = "cumulative", sample_prior = "only", prior = c(b = "normal(0, 1)")
  )
  expect_true(all(apply(class_draws(prior, "Intercept"), 1, diff) > 0))
})

test_that("diffusion trials have the model's choices and times", {
  p <- list(bs = 1.7, ndt = 0.2, bias = 0.3)
  for (drift in c(-2, 0, 1.5)) {
    times <- withr::with_seed(1, draw_wiener(rep(drift, 4e4), p))
    upper <- if (drift == 0) 0.3 else expm1(-2 * drift * 1.7 * 0.3) / expm1(-2 * drift * 1.7)
    expect_within(c(mean(times > 0), mean(abs(times))), c(upper, mean_wiener_time(drift, p)), 0.01)
  }
})

test_that("the diffusion model recovers its parameters, in any unit of time", {
  data <- twin_simulate(30, 30, trials = 40, mean = 1, sd = 0.5, family = "wiener", seed = 1)
  formula <- list(y | dec(dec) ~ (1 | fam / subj), bias ~ 1)
  seconds <- colMeans(class_draws(quick_hlm(formula, data), c("b", "bs", "ndt", "bias")))
  expect_within(seconds[1], 1, 0.25)
  expect_within(seconds[-1] / c(1.5, 0.3, 0.5), 1, 0.05)
  in_ms <- quick_hlm(formula, transform(data, y = 1000 * y, dec = c("lower", "upper")[dec + 1]))
  in_ms <- colMeans(class_draws(in_ms, c("b", "bs", "ndt", "bias")))
  expect_within(in_ms / seconds / 1000^c(-0.5, 0.5, 1, 0), 1, 0.06)
  expect_refusal(quick_hlm(y ~ (1 | fam / subj), data, family = "wiener"), "dec\\(correct\\)")
})

test_that("the upper boundary follows the meaning of the labels, or has to be named", {
  data <- small_study("wiener")
  labelled <- function(labels) {
    data$dec <- labels[data$dec + 1]
    quick_hlm(y | dec(dec) ~ (1 | fam / subj), data)
  }
  reference <- labelled(0:1)$model$responses[[1]]$values$dec
  for (labels in list(c("error", "correct"), factor(c("Incorrect", "Correct")), c(-1, 1))) {
    expect_equal(sum(labelled(labels)$model$responses[[1]]$values$dec), sum(reference))
  }
  expect_output(print(summary(labelled(c("miss", "hit")))), "upper boundary is dec = hit")
  expect_refusal(labelled(c("left", "right")), "dec\\(dec == ")
  expect_refusal(labelled(1:2), "upper boundary")
})

test_that("a covariate that is a property of the item cannot be told from its thresholds", {
  data <- transform(withr::with_seed(1, questionnaire_study(60)), word = toupper(item))
  expect_refusal(quick_hlm(y | thres(gr = item) ~ word + (1 | fam / subj), data), "effect of word")
  fit <- quick_hlm(y | thres(gr = item) ~ subj + (1 | fam / subj), data)
  expect_true("subj" %in% names(coef(fit)))
})

two_tasks <- withr::with_seed(1, {
  data <- twin_grid(400, trial = 1:8)
  speed <- twin_normal(data, 0.6, 0.3)
  skill <- 0.6 * speed + 0.8 * twin_normal(data, 0.6, 0.3)
  data$correct <- rbinom(nrow(data), 1, plogis(1 + 1.5 * skill))
  data$rt <- ifelse(data$correct == 1, 300 + exp(6 + 0.2 * speed + rnorm(nrow(data), 0, 0.2)), NA)
  cbind(data, iq = ifelse(data$trial == 1, 100 + 15 * skill, NA))
})
both <- list(rt ~ (1 | fam / subj), correct ~ (1 | fam / subj))
families <- c("shifted_lognormal", "bernoulli")

test_that("responses of different families and scales have a genetic correlation", {
  fit <- short_hlm(both, two_tasks, family = families, structure = "ae", seed = 1)
  table <- genetic_cor(fit)
  expect_equal(c(table$trait1[1], table$trait2[1]), c("rt", "correct"))
  expect_within(table$estimate, 0.6, 0.2)
  expect_output(print(summary(fit)), "rt has [0-9,]+ rows.*missing rt")
  expect_length(predict(fit, ndraws = 5), sum(two_tasks$correct))
  expect_within(mean(predict(fit, resp = "correct", ndraws = 50)), mean(two_tasks$correct), 0.01)
  expect_refusal(predict(fit, resp = "speed"), "resp")
  with_score <- short_hlm(list(both[[1]], iq ~ (1 | fam / subj)), two_tasks,
    family = list("shifted_lognormal", NULL), structure = "ae", seed = 1
  )
  expect_within(genetic_cor(with_score)$estimate, 0.6, 0.15)
  expect_within(share(heritability(with_score), "h2", "iq")$estimate, 0.6, 0.1)
})

test_that("a score that is copied to each of a person's trials counts once", {
  data <- two_tasks[two_tasks$fam <= 30, ]
  data$iq <- ave(data$iq, data$fam, data$subj, FUN = function(x) x[1])
  fit <- quick_hlm(list(both[[2]], iq ~ (1 | fam / subj)), data)
  expect_equal(fit$model$responses[[2]]$values$se, numeric(60))
  expect_output(print(summary(fit)), "iq has 60 rows.*copy of")
  expect_refusal(
    quick_hlm(list(both[[2]], iq ~ trial + (1 | fam / subj)), data), "iq never varies.*put NA"
  )
})

test_that("brms's spellings of several responses give the same draws", {
  data <- two_tasks[two_tasks$fam <= 30, ]
  reference <- quick_hlm(both, data, family = families)
  expect_right_gradient(reference)
  expect_identical(suppressWarnings(update(reference))$draws, reference$draws)
  expect_refusal(quick_hlm(both, data, family = rep("gaussian", 3)), "one for each response")
  skip_if(!nzchar(system.file(package = "brms")))
  theirs <- brms::bf(rt ~ (1 | p | fam / subj), family = brms::shifted_lognormal()) +
    brms::bf(correct ~ (1 | p | fam / subj), family = brms::bernoulli())
  expect_identical(quick_hlm(theirs, data)$draws, reference$draws)
  priors <- prior_summary(quick_hlm(theirs, data, prior = brms::prior(normal(0, 1), sd, resp = rt)))
  expect_equal(priors$source == "user", grepl("^sd_.*rt_", priors$parameter))
})

test_that("a contrast may be any weighted sum of the conditions", {
  data <- withr::with_seed(1, {
    data <- twin_grid(400, trial = 1:3, cond = c("con", "inc"), session = c("s1", "s2"))
    interaction <- (data$cond == "inc") * (data$session == "s2")
    cbind(data, y = twin_normal(data, 0, 0) + 2 * twin_normal(data, 0.9, 0.5) * interaction + rnorm(
      nrow(data), 0, 0.5
    ))
  })
  fit <- quick_hlm(y ~ (cond * session | fam / subj), data)
  same <- heritability(fit, contrast = c("con:s1" = -1, "inc:s2" = 1))
  expect_equal(same, subset(heritability(fit), effect == "inc:s2 - con:s1"), ignore_attr = TRUE)
  table <- heritability(fit, contrast = list(interaction = c(1, -1, -1, 1), c("con:s1" = 2)))
  expect_equal(unique(table$effect), c("interaction", "2 con:s1"))
  expect_within(table$estimate[table$component == "rMZ"], c(0.9, 0), 0.2)
  expect_refusal(heritability(fit, contrast = c(con = 1)), "con:s1")
  cancelling <- c("con:s1" = 1, "inc:s2" = -1, "inc:s2 - con:s1" = 1)
  expect_refusal(heritability(fit, contrast = cancelling), "cancel")
})

test_that("intervals cover the h2 of log sigma", {
  skip_unless_slow()
  limits <- withr::with_seed(1, replicate(200, {
    h2_limits(short_hlm(variability, variability_study(400)), "sigma")
  }))
  cat("Coverage of the h2 of log sigma", mean(covers(limits, 0.5)), "\n")
  expect_within(mean(covers(limits, 0.5)), 0.95, 0.0401)
})
