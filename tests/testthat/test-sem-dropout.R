with_exact_cells <- function(fit, cells) {
  with_data(fit, with_estimator(fit$data, exact_cells = cells, is_approximate = TRUE))
}

test_that("the approximation is close to quadrature, and its gradient is exact", {
  people <- dropout_twins(200, 2, c(0.5, 0.8))
  exact <- fit_waves(people, type = "ae")
  close <- with_exact_cells(exact, 2)
  expect_identical(c(exact$likelihood, close$likelihood), c("exact", "approximate"))
  expect_within(unlist(close$components), unlist(exact$components), 0.005)
  expect_within(coef(close), coef(exact), 0.005)
  expect_within(sqrt(diag(vcov(close)) / diag(vcov(exact))), 1, 0.02)

  people <- transform(dropout_twins(150, 3, c(0.5, 0.8)), side = -(y2 < -0.3))
  expect_exact_derivatives(fit_waves(people, "age", type = "e"), curvature = FALSE)
  mixed <- cbind(w1, w3, y2 | cens(side), y3) ~ 1
  fit <- fit_sem(mixed, people, type = "ae", bounded = "matrices", pairwise = FALSE)
  expect_exact_derivatives(fit, curvature = FALSE)
})

test_that("it gives the likelihood of six liabilities that share one factor", {
  people <- sem_families(60, 60, 0, 0.5, e = 0.5, siblings = 4, with_siblings = 1)
  fit <- fit_sem(y1 > 0.5 ~ 1, people, type = "ce", pairwise = FALSE)
  direct <- vapply(split(people$y1 > 0.5, people$fam), function(ill) {
    cut <- -coef(fit)[[1]]
    loadings <- rep(sqrt(fit$components$C[1]), 6)
    log(one_factor_probability(ifelse(ill, cut, -Inf), ifelse(ill, Inf, cut), loadings))
  }, 0)
  expect_within(logLik(fit) / 120, mean(direct), 0.003)
})

test_that("waves with dropout have OpenMx's full-information estimates", {
  peers <- read_fixture("sem-dropout")
  for (name in names(peers)) {
    fit <- fit_waves(do.call(dropout_twins, peers[[name]]$study), type = "ae")
    expect_within(unlist(fit$components), unlist(peers[[name]]$components), 0.015)
    expect_within(abs(coef(fit)), abs(peers[[name]]$thresholds), 0.01)
  }
})

test_that("the default leaves the pairwise likelihood only where gaps could bias it", {
  complete <- dropout_twins(1000, leave = c(0, 0))
  likelihood <- function(gone, ...) {
    complete$w3[gone] <- NA
    fit_waves(complete, type = "e", ...)
  }
  row <- seq_len(nrow(complete))
  expect_identical(likelihood(row %% 31 == 0)$likelihood, "pairwise")
  cotwin_ill <- complete$w1[row + 3 - 2 * complete$member] == 1
  for (gone in list(complete$w1 == 1, cotwin_ill)) {
    fit <- likelihood(gone & row %% 7 == 0)
    expect_match(choice_sentences(fit$census), "predict which other values", all = FALSE)
  }
  expect_match(model_title(fit), "by expectation propagation", all = FALSE)
  expect_identical(update(fit, pairwise = TRUE)$likelihood, "pairwise")
})

test_that("order, counts and threads change no approximate fit, and anova() has one likelihood", {
  people <- transform(dropout_twins(1000), n = 1 + fam %% 2)
  fit <- fit_waves(people, type = "ae", weights = "n", weight_type = "frequency")
  expanded <- rbind(people, transform(people[people$n == 2, ], fam = fam + 5000))
  other <- fit_sem(cbind(w3, w2, w1) ~ 1, expanded[rev(seq_len(nrow(expanded))), ], type = "ae")
  expect_equal(other$loglik, fit$loglik)
  limits <- function(x, cores) {
    table <- heritability(x, cores = cores)
    as.matrix(table[table$component == "h2", c("estimate", "lower", "upper")])
  }
  expect_within(limits(other, 2)[3:1, ], limits(fit, 1), 1e-3)
  pairs <- update(fit, type = "e", pairwise = TRUE)
  expect_equal(anova(fit, pairs)$logLik, c(update(fit, pairwise = TRUE)$loglik, pairs$loglik))
})

test_that("intervals cover when earlier answers predict who leaves", {
  found <- dropout_studies(if (is_slow_run()) 60 else 8, 1200, leave = c(0.1, 0.6))
  for (error in c("threshold", "h2", "rP")) expect_rate_at_most(found[, error], 0.06)
  expect_rate_above(found[, "pairwise.threshold"], 0.06)
})

test_that("so they do for ordered waves, and when the co-twin's answers predict it", {
  skip_unless_slow()
  for (found in list(
    dropout_studies(40, 600, shares = c(0.4, 0.7), leave = c(0.1, 0.6)),
    dropout_studies(40, 1000, 4, 0.7, leave = c(0.05, 0.6), by_cotwin = TRUE)
  )) {
    for (error in c("threshold", "h2", "rP")) expect_rate_at_most(found[, error], 0.06)
    expect_rate_above(found[, "pairwise.threshold"], 0.06)
  }
})

test_that("where people leave for no reason, the default keeps its level and its power", {
  skip_unless_slow()
  expect_rate_at_most(dropout_findings(40, 800, 0)[, "default"], 0.06)
  power <- colMeans(dropout_findings(150, 800, 0.4))
  expect_gt(power[["default"]], power[["old"]] - 0.03)
})
