test_that("a noisier site that saw fewer MZ pairs must be modelled", {
  people <- sem_families(300, 300, 0, 0.5, e = 0.5)
  withr::local_seed(1)
  people$noisy <- (runif(600) < rep(c(0.3, 0.7), each = 300))[people$fam]
  people <- people[sample(1200), ]
  fit <- function(...) {
    twin_hlm(y1 ~ age + noisy + (1 | fam), people, "zyg", chains = 2, seed = 1, ...)
  }
  lowest <- function(x) share_of(heritability(x), "h2", "lower")
  expect_lt(lowest(fit()), 0)
  people$y1 <- people$y1 + people$noisy * rnorm(1200, 0, 2)
  expect_refusal(fit(), "age and noisy predict both zygosity.*group")
  expect_gt(lowest(fit(robust = FALSE)), 0)
  expect_lt(max(lowest(fit(group = "noisy"))), 0.02)
})

# No genes, and 30% of MZ and 70% of DZ pairs at a site that adds to `people` or to `trials`.
site_study <- function(families, people = 0, trials = 0) {
  data <- twin_grid(families, trial = 1:6)
  data$site <- as.integer(runif(families)[data$fam] < ifelse(data$zyg == "MZ", 0.3, 0.7))
  added <- people * normal_per(data$fam, data$subj) + trials * rnorm(nrow(data))
  cbind(data, y = twin_normal(data, 0.8, 0.8) + rnorm(nrow(data)) + data$site * added)
}

is_refused <- function(data, formula = y ~ site + (1 | fam / subj)) {
  parts <- parse_hlm_formula(formula)
  model <- build_hlm_model(parts, data, list(zyg = "zyg", structure = "zygosity"))
  is.null(unless_refused(list(check_sites(model, parts, data))))
}

test_that("with trials, a site at which people differ more must be modelled", {
  data <- withr::with_seed(1, site_study(2000, people = 1.5)[sample(24000), ])
  expect_refusal(quick_hlm(y ~ site + (1 | fam / subj), data), "site predicts both zygosity")
  expect_true(is_refused(data, y ~ zyg + trial + (1 | site) + (1 | fam / subj)))
  lowest <- function(...) {
    fit <- short_hlm(y ~ site + (1 | fam / subj), data, seed = 1, ...)
    share_of(heritability(fit), "h2", "lower")
  }
  expect_gt(lowest(robust = FALSE), 0)
  expect_lt(max(lowest(group = "site")), 0.02)
})

test_that("a site whose trials alone are noisier is seldom refused", {
  refused <- function(people, trials) {
    studies <- if (is_slow_run()) 200 else 12
    withr::with_seed(1, replicate(studies, is_refused(site_study(600, people, trials))))
  }
  expect_rate_at_most(refused(0, 2), 0.15)
  expect_rate_above(refused(1, 0), 0.5)
})
