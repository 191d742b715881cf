# The default call on data that break the model's assumptions. Each fault has its own simulator.

# Twins' values of variance 1, which correlate `mz` and `dz`. MZ families come first.
twin_values <- function(people, mz, dz) {
  r <- ifelse(people$zyg == "MZ", mz, dz)
  sqrt(r) * rnorm(max(people$fam))[people$fam] + sqrt(1 - r) * rnorm(nrow(people))
}

twin_pairs <- function(mz, dz) {
  zyg <- rep(c("MZ", "DZ"), 2 * c(mz, dz))
  data.frame(fam = rep(seq_len(mz + dz), each = 2), subj = seq_along(zyg), zyg = zyg)
}

# h2 is 0.5 for the level and 0.4 for the contrast. DZ twins' trials are `ratio` times as noisy.
noisier_dz <- function(mz, dz, ratio, trials = 12) {
  people <- twin_pairs(mz, dz)
  level <- twin_values(people, 0.7, 0.45)
  contrast <- twin_values(people, 0.7, 0.5)
  data <- vctrs::vec_rep_each(people, 2 * trials)
  data$cond <- c("con", "inc")
  noise <- rnorm(nrow(data), 0, ifelse(data$zyg == "DZ", 2 * ratio, 2))
  cbind(data, y = level[data$subj] + contrast[data$subj] * ((data$cond == "inc") - 0.5) + noise)
}

# No genes. Twins correlate 0.4, and siblings 0.3.
closer_twins <- function(families) {
  people <- data.frame(fam = rep(seq_len(families), each = 4), twin = c(TRUE, TRUE, FALSE, FALSE))
  people$zyg <- ifelse(people$twin, c("MZ", "DZ")[people$fam %% 2 + 1], "sib")
  birth <- ifelse(people$twin, rnorm(families)[people$fam], rnorm(nrow(people)))
  people$y <- sqrt(0.3) * rnorm(families)[people$fam] + sqrt(0.1) * birth +
    sqrt(0.6) * rnorm(nrow(people))
  people
}

skewed_shapes <- list(
  normal = identity, lognormal = exp, counts = function(x) rpois(length(x), exp(x)),
  floored = function(x) pmax(x, 0), outliers = function(x) x + 8 * (runif(length(x)) < 0.005)
)

contrast_model <- y ~ cond + (0 + cond | fam / subj)

test_that("noisier DZ trials do not pass for genes, unless sigma ~ 1 pools them", {
  data <- withr::with_seed(1, noisier_dz(2500, 2500, 1.2))
  fit <- short_hlm(contrast_model, data, seed = 1)
  expect_within(colMeans(class_draws(fit, "sigma")), c(2, 2.4), 0.03)
  expect_within(h2_limits(fit, "inc - con")[["estimate"]], 0.4, 0.2)
  pooled <- short_hlm(list(contrast_model, sigma ~ 1), data, seed = 1)
  expect_gt(h2_limits(pooled, "inc - con")[["lower"]], 0.6)
  new <- data.frame(cond = "con", zyg = rep(c("MZ", "DZ"), each = 50))
  replicates <- posterior_predict(fit, new, re_formula = NA, seed = 1)
  expect_within(c(sd(replicates[, 1:50]), sd(replicates[, 51:100])), c(2, 2.4), 0.05)
  expect_within(sd(posterior_predict(fit, new["cond"], re_formula = NA, seed = 1)), 2.2, 0.1)
})

test_that("intervals cover h2 when one zygosity's trials are noisier", {
  skip_unless_slow()
  designs <- list(c(300, 300, 1.1), c(100, 300, 1.2), c(450, 150, 0.9))
  for (design in designs) {
    limits <- withr::with_seed(1, replicate(200, {
      data <- noisier_dz(design[1], design[2], design[3])
      formulas <- list(contrast_model, list(contrast_model, sigma ~ 1))
      vapply(formulas, function(f) h2_limits(short_hlm(f, data), "inc - con"), numeric(3))
    }))
    coverage <- apply(limits, 2, function(x) mean(covers(x, 0.4)))
    cat("MZ, DZ and SD ratio", design, "coverage by default and pooled", coverage, "\n")
    expect_gte(coverage[1], 0.91)
  }
})

test_that("acte keeps a twin environment out of h2, and is recommended for siblings", {
  people <- withr::with_seed(1, closer_twins(10000))
  table <- heritability(short_hlm(y ~ (1 | fam), people, structure = "acte", seed = 1))
  expect_equal(table$component, c("h2", "c2", "t2", "e2", "rMZ", "rDZ"))
  expect_within(table$estimate, c(0, 0.3, 0.1, 0.6, 0.4, 0.4), 0.05)
  plain <- short_hlm(y ~ (1 | fam), people, structure = "ace", seed = 1)
  expect_gt(h2_limits(plain, "y")[["lower"]], 0.08)
  expect_output(print(plain), "acte")
  twins <- people[people$twin, ]
  expect_refusal(short_hlm(y ~ (1 | fam), twins, structure = "acte"), "DZ pairs and siblings")
})

# A bounded share is never exactly 0, so its interval is taken to exclude 0 from 0.01.
test_that("twins who are merely closer than siblings are rarely called heritable", {
  skip_unless_slow()
  for (families in c(150, 600, 2000)) {
    lower <- withr::with_seed(families, replicate(200, {
      people <- closer_twins(families)
      vapply(c("acte", "ace"), FUN.VALUE = 0, function(structure) {
        h2_limits(short_hlm(y ~ (1 | fam), people, structure = structure), "y")[["lower"]]
      })
    }))
    cat(families, "families: false positives under acte and ace", rowMeans(lower > 0.01), "\n")
    expect_lte(mean(lower[1, ] > 0.01), 0.07)
  }
})

test_that("the intervals of a skewed trait are widened, and those of a normal one are not", {
  people <- twin_pairs(300, 300)
  people$y <- withr::with_seed(1, twin_values(people, 0.5, 0.5))
  expect_null(short_hlm(y ~ (1 | fam), people, seed = 1)$widening)
  robust <- short_hlm(exp(y) ~ (1 | fam), people, seed = 1)
  plain <- short_hlm(exp(y) ~ (1 | fam), people, seed = 1, robust = FALSE)
  expect_identical(robust$draws, plain$draws)
  ours <- heritability(robust)
  theirs <- heritability(plain)
  expect_within(ours$estimate, theirs$estimate, 0.02)
  expect_true(all(ours$upper - ours$lower > 1.3 * (theirs$upper - theirs$lower)))
  expect_output(print(robust), "not normal.*sandwich")
})

test_that("skewed traits keep their false positives and their coverage", {
  skip_unless_slow()
  study <- function(design, shape, mz, dz) {
    withr::with_seed(sum(design), replicate(200, {
      people <- twin_pairs(design[1], design[2])
      people$y <- skewed_shapes[[shape]](twin_values(people, mz, dz))
      fit <- short_hlm(y ~ (1 | fam), people)
      cbind(h2_limits(fit, "y"), h2_limits(replace(fit, "widening", list(NULL)), "y"))
    }))
  }
  for (design in list(c(300, 300), c(100, 300))) {
    for (shape in names(skewed_shapes)) {
      false <- rowMeans(study(design, shape, 0.4, 0.4)["lower", , ] > 0)
      cat(design, shape, "false positives, robust and plain", false, "\n")
      expect_lte(false[1], 0.07)
    }
    truth <- 2 * (expm1(0.7) - expm1(0.45)) / expm1(1)
    coverage <- apply(study(design, "lognormal", 0.7, 0.45), 2, function(x) mean(covers(x, truth)))
    cat(design, "log-normal coverage, robust and plain", coverage, "\n")
    expect_gte(coverage[1], 0.93)
  }
})

test_that("an unresolved effect has no estimate in any print or plot", {
  data <- twin_simulate(
    150, 150, trials = 8, conditions = c("con", "inc"), sd = c(1, 0.1), Rv = 1, seed = 1
  )
  fit <- short_hlm(contrast_model, data, seed = 1)
  table <- heritability(fit)
  expect_equal(which(table$status == "unresolved"), c(13, 14, 17))
  expect_equal(heritability(fit, level = 0.1)$status, table$status)
  expect_equal(tidy(fit)$status[1:18], table$status)
  for (shown in list(fit, summary(fit), table, table[13:18, ])) {
    expect_output(print(shown), "inc - con +h2 +NA.*Unresolved: inc - con")
  }
  built <- ggplot2::ggplot_build(plot(fit))
  drawn <- table[table$status == "ok" & table$component %in% share_names, ]
  expect_setequal(built$data[[3]]$x, drawn$estimate)
  expect_match(levels(built$layout$layout$effect)[3], "^inc - con \\(Rv .*unresolved")
})

test_that("a response with two values is a liability, however it is coded", {
  data <- small_study("bernoulli", trials = 8)
  formula <- y ~ (1 | fam / subj)
  expected <- quick_hlm(formula, data, family = "bernoulli")$draws
  for (coded in list(data$y, data$y == 1, data$y + 1, c("no", "yes")[data$y + 1])) {
    expect_identical(quick_hlm(formula, transform(data, y = coded))$draws, expected)
  }
  expect_equal(glance(quick_hlm(formula, data, family = "gaussian"))$family, "gaussian")
  expect_refusal(quick_hlm(y ~ (1 | fam), data[!duplicated(data$subj), ]), "liability.*twin_sem")
})

test_that("an anticipation is left out and counted, and a fast person is not", {
  data <- twin_simulate(40, 40,
    trials = 30, mean = -0.7, sd = 0.15, family = "shifted_lognormal", parameters = list(ndt = 0.3),
    seed = 1
  )
  fit <- function(data, formula = y ~ (1 | fam / subj)) {
    quick_hlm(formula, data, family = "shifted_lognormal")
  }
  spoilt <- rbind(data, transform(data[1, ], y = 0.001))
  expect_identical(fit(spoilt)$draws, fit(data)$draws)
  expect_output(print(fit(spoilt)), "1 row left out.*y has 1 anticipation")
  expect_lt(max(class_draws(fit(spoilt, y | trunc(lb = 0) ~ (1 | fam / subj)), "ndt")), 0.001)
  data$y[data$subj == 1] <- data$y[data$subj == 1] / 10
  expect_equal(nobs(fit(data)), nrow(data))
  wide <- withr::with_seed(1, rlnorm(1e5, 0, 2))
  expect_false(any(is_anticipation(wide, rep(1:100, 1000))))
})

test_that("a missing-value code is shown until na_codes names it", {
  data <- small_study(families = 30)
  coded <- rbind(data, transform(data[1:3, ], y = -99))
  expect_refusal(quick_hlm(two_conditions, coded), "-99")
  fit <- quick_hlm(two_conditions, coded, na_codes = -99)
  expect_identical(fit$draws, quick_hlm(two_conditions, data)$draws)
  expect_output(print(fit), "3 rows left out")
})
