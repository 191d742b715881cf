# Calls that look right, and that would give a wrong answer without a word.

test_that("twins recruited by a cut-off on a continuous trait are refused, on either side", {
  people <- sem_families(1500, 1500)
  probands <- people[ave(people$y1, people$fam, FUN = max) > 1.5, ]
  expect_refusal(fit_sem(y1 ~ age, probands), "recruited through an affected member")
  expect_refusal(fit_sem(I(-y1) ~ age, probands), "recruited through an affected member")
  fit <- fit_sem(y1 ~ age, probands, prevalence = mean(people$y1 > 1.5))
  expect_within(share_of(heritability(fit), "h2"), 0.5, 0.2)
})

test_that("twins who are not alike at all, or have few values, are not taken for recruited", {
  withr::local_seed(1)
  refused <- replicate(500, {
    pairs <- sample(c(10, 30, 100, 400), 1)
    twins <- list(first = seq_len(pairs), second = pairs + seq_len(pairs), relation = "DZ")
    y <- round(stats::rexp(2 * pairs), sample(0:3, 1))
    inherits(try(check_no_cut_off(y, twins, "y"), silent = TRUE), "try-error")
  })
  expect_false(any(refused))
})

test_that("one wave's age, as a covariate of all waves, does not drop those who dropped out", {
  people <- sem_families(e = exchangeable(0.3, 0.2), a = exchangeable(0.5, 0.5), c = 0)
  people$age2 <- people$age + withr::with_seed(1, stats::runif(nrow(people), 1, 3))
  people[people$y1 > 0.5, c("y2", "age2")] <- NA
  expect_refusal(fit_sem(cbind(y1, y2) ~ age + age2, people), "age2 is missing where y2 is")
  expect_equal(nobs(fit_sem(list(y1 ~ age, y2 ~ age2), people)), nrow(people))
  people$age[1:60] <- NA
  expect_equal(nobs(fit_sem(cbind(y1, y2) ~ age, people)), nrow(people) - 60)
})

test_that("a middle wave whose residuals were left uncorrelated is in the record of choices", {
  people <- sem_families(e = exchangeable(0.3, 0.2, 4), a = exchangeable(0.5, 0.5, 4), c = 0)
  undo <- function(...) {
    model <- c("y2 + y3 ~ y1", "y4 ~ y2 + y3", ...)
    fit_sem(cbind(y1, y2, y3, y4) ~ 1, people, type = "ae", model = model)$census$choices$undo
  }
  expect_true("add y2 ~~ y3 to the model" %in% undo())
  expect_false(any(grepl("~~", undo("y2 ~~ y3"))))
})

test_that("zygosity among the covariates neither hides a confounded site nor passes for one", {
  people <- sem_families(600, 600)
  withr::local_seed(1)
  people$site <- (stats::runif(1200) < rep(c(0.2, 0.8), each = 600))[people$fam]
  people$noisy <- people$y1 + people$site * stats::rnorm(nrow(people), sd = 1.5)
  weights <- function(formula) fit_sem(formula, people)$data$weight
  expect_gt(diff(range(weights(noisy ~ site))), 1)
  expect_equal(weights(noisy ~ site + zyg), weights(noisy ~ site))
  people$by_age <- people$y1 * exp(people$age / 3)
  people$years <- 40 + 5 * people$age
  expect_equal(range(weights(by_age ~ zyg * years)), c(1, 1))
})
