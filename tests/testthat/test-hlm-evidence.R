priors <- c(Intercept = "normal(0, 2)", sd = "normal(0, 1)", sigma = "normal(0, 1)")

# The log marginal likelihood by the midpoint rule over the mean and each source's SD, where
# `log_lik` takes a grid of those. `sources` are among A, C and E.
by_quadrature <- function(log_lik, sources, width = 1, steps = 24) {
  axes <- lapply(c(A = "A", C = "C", E = "E"), function(source) {
    if (source %in% sources) (seq_len(steps) - 0.5) * 2.4 / steps else 0
  })
  grid <- expand.grid(c(axes, list(mean = (seq_len(steps) - 0.5) * 2.4 / steps - 1.2)))
  sds <- rowSums(log(2 * dnorm(as.matrix(grid[sources]), 0, width)))
  logs <- log_lik(grid) + sds + dnorm(grid$mean, 0, 2, TRUE)
  max(logs) + log(sum(exp(logs - max(logs)))) + (length(sources) + 1) * log(2.4 / steps)
}

# A pair's sum and difference are independent.
normal_pairs <- function(people) {
  y <- matrix(people$y, 2)
  shared <- ifelse(people$zyg[c(TRUE, FALSE)] == "MZ", 1, 0.5)
  function(p) {
    Reduce(`+`, lapply(seq_along(shared), function(i) {
      within <- (1 - shared[i]) * p$A^2 + p$E^2
      dnorm(mean(y[, i]), p$mean, sqrt(shared[i] * p$A^2 + p$C^2 + within / 2), TRUE) +
        dnorm(diff(y[, i]), 0, sqrt(2 * within), TRUE)
    }))
  }
}

compare <- function(formula, data, ...) {
  twin_compare(suppressWarnings(twin_hlm(formula, data, "zyg", ..., seed = 1), "heritwin_warning"))
}

people <- withr::with_seed(1, {
  people <- twin_grid(30)
  cbind(people, y = twin_normal(people))
})

test_that("marginal likelihoods are the integrals, under each width of the prior", {
  found <- compare(y ~ (1 | fam), people, prior = priors)
  expect_equal(found$model, c("ACE", "AE", "CE", "E"))
  exact <- function(width) {
    vapply(strsplit(found$model, ""), by_quadrature, 0, log_lik = normal_pairs(people), width)
  }
  expected <- lapply(c(1, 0.5, 2), exact)
  expect_within(found$log_evidence, expected[[1]], 0.1)
  expect_within((found$log_evidence - expected[[1]]) / (found$error + 0.005), 0, 4)
  expect_within(found$probability, proportions(exp(expected[[1]])), 0.03)
  for_genes <- vapply(expected, function(x) log(sum(exp(x[1:2])) / sum(exp(x[3:4]))), 0)
  expect_within(log(attr(found, "genes")), for_genes, 0.15)
  expect_output(print(summary(found)), "ACE.*half as wide.*Bayes factor for A is")
})

test_that("they are the integrals where the latent effects are sampled", {
  counts <- withr::with_seed(1, transform(people[people$fam <= 16, ], y = rpois(32, exp(y / 2))))
  found <- compare(y ~ (1 | fam), counts, family = "poisson", prior = priors[1:2])
  nodes <- qnorm((1:40 - 0.5) / 40)
  nodes <- nodes / sqrt(mean(nodes^2))
  log_lik <- function(p) {
    by_person <- function(y, shared) {
      Reduce(`+`, lapply(nodes, function(z) dpois(y, exp(p$mean + p$C * shared + p$E * z)))) / 40
    }
    table <- lapply(nodes, function(z) lapply(0:max(counts$y), by_person, z))
    Reduce(`+`, lapply(split(counts$y + 1, counts$fam), function(y) {
      log(Reduce(`+`, lapply(table, function(own) own[[y[1]]] * own[[y[2]]])) / 40)
    }))
  }
  expected <- vapply(list(c("C", "E"), "E"), by_quadrature, 0, log_lik = log_lik, steps = 12)
  expect_within(found$log_evidence[3:4], expected, 0.1)
})

# With standard errors that swamp everything, the likelihood is a constant and the prior must
# integrate to 1.
test_that("every part of the prior has its constant", {
  data <- withr::with_seed(1, twin_grid(8, item = 1:4, cond = c("a", "b", "c")))
  data <- transform(data, y = sin(seq_along(fam)), age = cos(fam * item), s = 1e6)
  formula <- y | se(s) ~ s(age, k = 4) + (0 + cond | fam / subj) + (cond | item)
  arguments <- list(
    zyg = "zyg", structure = "ae", robust = TRUE,
    prior = c(b = "normal(0, 1)", cor = "lkj(2)", sds = "gamma(3, 2)", Intercept = "normal(0, 1)")
  )
  model <- c(hlm_model(parse_hlm_formula(formula), data, arguments), tempering = 1)
  settings <- sampling_settings(4, 1800, 300, 1, list(), 1, "ae")
  found <- withr::with_seed(1, marginal_likelihood(model, settings, 1))
  expect_length(pooled_sds(model), 2)
  expect_within(found$log_evidence, sum(dnorm(data$y, 0, 1e6, TRUE)), 0.1)
})

test_that("units change the evidence by their Jacobian alone, in every family", {
  for (family in if (is_slow_run()) names(hlm_families) else c("cumulative", "student")) {
    data <- small_study(family, families = 5, trials = 3)
    formula <- formula_for(family, y ~ (1 | fam / subj))
    found <- compare(formula, data, family = family, chains = 1, warmup = 100, iter = 400)
    expect_true(all(is.finite(found$log_evidence) & found$error < 0.5), label = family)
  }
  seconds <- compare(y ~ (1 | fam / subj), small_study("lognormal"), family = "shifted_lognormal")
  data <- transform(small_study("lognormal"), y = 1000 * y)
  in_ms <- compare(y ~ (1 | fam / subj), data, family = "shifted_lognormal")
  expect_within(in_ms$log_evidence + nrow(data) * log(1000), seconds$log_evidence, 0.1)
})

test_that("the structures without genes have every method", {
  for (structure in c("ce", "e")) {
    for (data in list(people, small_study())[c(structure == "e", TRUE)]) {
      formula <- if (is.null(data$trial)) y ~ (1 | fam) else two_conditions
      fit <- quick_hlm(formula, data, structure = structure)
      table <- heritability(fit)
      expect_false("h2" %in% table$component)
      expect_equal(share(table, "rMZ")$estimate, share(table, "rDZ")$estimate)
      expect_true(is.finite(glance(fit)$rhat))
      expect_setequal(method_outcomes(fit), "result")
    }
  }
})

test_that("the report gives the evidence, and a fit without a posterior is refused", {
  fit <- short_hlm(y ~ (1 | fam), people, prior = c(sd_family_MZ__Intercept = "normal(0, 1)"))
  content <- report_content(fit)
  expect_match(content$method, "Bayes factor for A is.*half as wide", all = FALSE)
  expect_equal(content$tables[["Evidence for each structure"]], tidy(twin_compare(fit)))
  expect_refusal(twin_compare(quick_hlm(y ~ (1 | fam), people)), "200 draws")
  expect_equal(compare(y ~ (1 | fam), people, structure = "ade", iter = 400)$model[1], "ADE")
})

# Per study without genes, whether the Bayes factor for A passes 3, by default and untempered.
false_evidence <- function(studies, families, shape) {
  withr::with_seed(1, replicate(studies, {
    data <- twin_grid(families)
    fit <- short_hlm(y ~ (1 | fam), cbind(data, y = shape(twin_normal(data, 0.5, 0.5))))
    passes <- function(fit) attr(twin_compare(fit), "genes")[[1]] > 3
    default <- passes(fit)
    c(default, if (is.null(fit$widening)) default else passes(replace(fit, "widening", list(NULL))))
  }))
}

test_that("a widened fit's evidence is that of its tempered likelihood", {
  fit <- twin_hlm(y ~ (1 | fam), people, "zyg", structure = "ae", prior = priors, seed = 1)
  found <- twin_compare(replace(fit, "widening", list(c(y = 1.5))))
  log_lik <- function(p) normal_pairs(people)(p) / 1.5^2
  expect_within(found$log_evidence[2], by_quadrature(log_lik, c("A", "E")), 0.1)
  expect_output(print(found), "raised\\s+to\\s+the\\s+power")
})

test_that("studies without genes seldom give evidence for them", {
  skip_unless_slow()
  skewed <- false_evidence(100, 600, function(x) exp(1.3 * x))
  cat("Skewed: false evidence by default and untempered", rowMeans(skewed), "\n")
  expect_rate_at_most(skewed[1, ], 0.05)
  expect_rate_above(skewed[2, ], 0.05)
  normal <- false_evidence(100, 400, identity)
  cat("Normal: false evidence", mean(normal[1, ]), "\n")
  expect_rate_at_most(normal[1, ], 0.05)
})
