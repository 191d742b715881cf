test_that("each row is judged on its own, and an interval above 0 keeps its estimate", {
  status <- function(component, lower, upper, structure = "zygosity") {
    shares <- list(table = data.frame(component), draws = list(seq(lower, upper, length.out = 201)))
    share_status(shares, list(sampler = 1, model = list(structure = structure)))
  }
  expect_equal(status("h2", -0.3, 1.1), "unresolved")
  expect_equal(status("h2", 0.02, 1.4), "ok")
  expect_equal(status("h2", -0.4, 0.5), "ok")
  expect_equal(status("h2", 0, 0.95, "ace"), "unresolved")
  expect_equal(status("rMZ", 0.4, 0.8), "ok")
  expect_equal(status("rDZ", 0, 1), "unresolved")
  table <- data.frame(effect = 1:2, component = "h2", lower = c(0.1, -1), upper = c(1.3, 0.4))
  expect_equal(sub(".*it is ", "", wide_interval_note(table)), c("above 0.10.", "below 0.40."))
})

# Per study, whether h2 is hidden though its interval excludes 0, by the rule and by width alone.
hidden_findings <- function(studies, families) {
  withr::with_seed(1, replicate(studies, {
    data <- twin_grid(families, trial = 1:4)
    data$y <- twin_normal(data, 0.7, 0.35) + rnorm(nrow(data), 0, 1.4)
    table <- heritability(short_hlm(y ~ (1 | fam / subj), data))
    h2 <- share(table, "h2")
    mz <- share(table, "rMZ")
    c(
      now = h2$lower > 0 && h2$status != "ok", by_width = h2$lower > 0 && h2$upper - h2$lower > 1,
      rMZ = mz$status != "ok" && mz$upper - mz$lower < 0.8
    )
  }))
}

test_that("small studies show what they have found", {
  for (families in if (is_slow_run()) c(200, 140) else 200) {
    hidden <- hidden_findings(if (is_slow_run()) 200 else 12, families)
    if (is_slow_run()) cat(families, "families: hidden", rowMeans(hidden), "\n")
    expect_false(any(hidden[c("now", "rMZ"), ]))
    expect_rate_above(hidden["by_width", ], 0.02)
  }
})

# Which of two models the report flags, where people differ in variability and a deadline has cut
# off the slowest trials.
flagged_models <- function(studies, families, trials) {
  withr::with_seed(1, replicate(studies, {
    data <- twin_grid(families, trial = seq_len(trials))
    spread <- 0.3 * exp(0.45 * twin_normal(data, 0.5, 0.25))
    data$y <- rlnorm(nrow(data), 0.15 * twin_normal(data), spread)
    main <- y ~ (1 | fam / subj)
    vapply(list(pooled = main, own = list(main, sigma ~ (1 | fam / subj))), function(formula) {
      fit <- quick_hlm(formula, data[data$y < 4, ], family = "lognormal", seed = NULL)
      length(predictive_checks(fit)$misfit) > 0
    }, TRUE)
  }))
}

test_that("the predictive check flags one SD for all, and not each person's own", {
  flagged <- if (is_slow_run()) flagged_models(100, 60, 50) else flagged_models(4, 40, 40)
  if (is_slow_run()) cat("Flagged with one SD and with people's own:", rowMeans(flagged), "\n")
  expect_rate_at_most(flagged["own", ], 0.05)
  expect_rate_above(flagged["pooled", ], 0.05)
  expect_false(any(flagged["own", ] & !flagged["pooled", ]))
})
