studies <- design_studies()
peers <- read_fixture("designs")
people <- studies$one_way

test_that("MR-DoC and MR-DoC2 are OpenMx's", {
  one_way <- fit_twins(cbind(pgs_x, x, y) ~ 1, people, model = mr_doc)
  two_way <- fit_twins(cbind(pgs_x, pgs_y, x, y) ~ 1, studies$two_way, model = mr_doc2)
  for (pair in list(list(one_way, peers$mr_doc), list(two_way, peers$mr_doc2))) {
    paths <- pair[[1]]$parameters[nzchar(pair[[1]]$parameters$label), ]
    expect_within(paths$estimate, pair[[2]][paths$label], 0.002)
    expect_within(pair[[1]]$loglik, pair[[2]][["loglik"]], 0.002)
    expect_identical(as.integer(pair[[1]]$df), length(pair[[2]]) - 1L)
  }
  expect_equal(logLik(update(one_way, model = twin_syntax(one_way))), logLik(one_way))
})

test_that("a score has a genetic correlation, and no other", {
  large <- twin_simulate(3000, 3000, score = list(effect = 0.4), seed = 1)
  fit <- fit_twins(cbind(pgs, y) ~ 1, large)
  found <- genetic_cor(fit)
  expect_within(found$estimate[found$component == "rG"], 0.4 / sqrt(0.5 + 0.4^2), 0.04)
  expect_identical(found$status, c("ok", "no variance", "no variance", "ok"))
  expect_equal(heritability(fit)$estimate[1:3], c(1, 0, 0))
  expect_match(fit$census$choices$undo, "as.numeric\\(pgs\\)", all = FALSE)
  expect_equal(genetic_cor(large, c("pgs", "y"), "fam", "zyg")$estimate, found$estimate)
  comparison <- twin_compare(fit)
  expect_gt(comparison$p.value[comparison$model == "ACE"], 0.001)
})

test_that("which MZ twin has the score, and the order of the rows, change nothing", {
  people$age <- withr::with_seed(1, runif(nrow(people)))
  fit <- function(data, formula = cbind(pgs_x, x) ~ 1) fit_twins(formula, data)$loglik
  for (is_second in list(duplicated(people$fam), !duplicated(people$fam))) {
    one_each <- transform(people, pgs_x = replace(pgs_x, zyg == "MZ" & is_second, NA))
    expect_equal(fit(one_each), fit(people))
  }
  reversed <- people[rev(seq_len(nrow(people))), ]
  expect_equal(fit(reversed, cbind(pgs_x, x) ~ age), fit(people, cbind(pgs_x, x) ~ age))
})

test_that("a score goes with a diagnosis, and with errors of genotyping", {
  people$read <- people$pgs_x + withr::with_seed(1, rnorm(nrow(people), 0, 0.05))
  genes <- function(formula) genetic_cor(fit_twins(formula, people, type = "ae"))$estimate[1]
  expect_within(genes(cbind(read, x)  ~ 1), genes(cbind(pgs_x, x) ~ 1), 0.01)
  expect_within(genes(cbind(pgs_x, x > 0) ~ 1), genes(cbind(pgs_x, x) ~ 1), 0.06)
})

test_that("a score that siblings share too much, or that stands alone, is pointed out", {
  people$pgs_x <- people$pgs_x + people$fam %% 2 * 1.5
  fit <- fit_twins(cbind(pgs_x, x) ~ 1, people)
  expect_match(model_cautions(fit, observed_correlations(fit)), "Ancestry", all = FALSE)
  expect_warning(fit_twins(pgs_x ~ 1, people), "polygenic", class = "heritwin_warning")
})

test_that("what a score cannot be is refused", {
  expect_refusal(fit_twins(cbind(pgs_x, x) ~ 1, people, model = "pgs_x ~ x"), "x cannot cause it")
  expect_refusal(fit_twins(cbind(pgs_x, x) ~ 1, people, type = "ce"), "must have A")
  expect_refusal(fit_twins(cbind(pgs_x, x) ~ 1, people, moderator = ~y), "beside a `moderator`")
})
