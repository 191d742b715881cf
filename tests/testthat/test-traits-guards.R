# Calls that look right and would otherwise give another result.

traits <- hcp_measures$trait[1:5]

test_that("trees of any depth can be tuned", {
  fit <- twin_classify(hcp_synthetic, traits, "fam", "zyg", 2, 0, seed = 1, tuning = 1, depth = Inf)
  expect_within(fit$tuning$accuracy, 0.5, 0.3)
})

test_that("covariates that cannot be regressed out are refused", {
  adjusted <- function(covariates) twin_falconer(hcp_synthetic, traits, "fam", "zyg", covariates)
  expect_refusal(adjusted(~ age + (1 | sex)), "random effect")
  expect_refusal(adjusted(~ offset(age)), "offset")
})

test_that("a third value of sex is not taken for the opposite sex", {
  data <- transform(hcp_synthetic, sex = replace(as.character(sex), 1, "unknown"))
  expect_refusal(twin_classify(data, traits, "fam", "zyg"), '"unknown"')
})

test_that("results built on the paper's protocol say that it leaks", {
  leaky <- twin_classify(hcp_synthetic, traits, "fam", "zyg", 5, 0, "han2020", seed = 1, tuning = 0)
  agreement <- twin_agreement(twin_falconer(hcp_synthetic, traits, "fam", "zyg"), leaky)
  expect_output(print(agreement), "leaks")
  domains <- setNames(c("a", "a", "b", "b", "b"), traits)
  expect_output(print(twin_domains(agreement, domains, 10, seed = 1)), "leaks")
})

test_that("a row with a stray separator is refused, and empty cells past the end are not", {
  read <- function(row) {
    path <- withr::local_tempfile(lines = c("id,a,b", "1,2,3", row))
    read_delimited(path, list(id = "id", b = "b"), "file")$b
  }
  expect_refusal(read("2,17,5,100"), "Line 3")
  expect_equal(read("2,17,5,,"), c("3", "5"))
})

test_that("a plan does not add measurement error twice, and survives subset()", {
  pilot <- twin_sem(y ~ 1, twin_simulate(seed = 1), "fam", "zyg")
  expect_refusal(twin_plan(pilot = pilot, trials = 10, Rv = 3), "count the error twice")
  plan <- twin_plan(mz = c(100, 200))
  expect_identical(attr(subset(plan, mz > 100), "settings"), attr(plan, "settings"))
})

test_that("every function refuses an argument that it does not have", {
  exports <- grep("^(twin|read)_", getNamespaceExports("heritwin"), value = TRUE)
  for (name in setdiff(exports, c("twin_side_by_side", "twin_sem_wide"))) {
    expect_refusal(get(name)(unheard_of = 1), "unheard_of")
  }
})

test_that("a missing-value code stops every analysis, until it is named and then counted", {
  retest <- attr(hcp_synthetic, "retest")
  with_value <- function(data, value) replace(data, traits[1], list(c(value, data[-1, traits[1]])))
  analyses <- list(
    function(data, ...) twin_falconer(data, traits, "fam", "zyg", ...),
    function(data, ...) quick_classify(data, traits, 2, ...),
    function(data, ...) twin_identify(data, traits, "fam", "zyg", permutations = 0, ...),
    function(data, ...) twin_identify(data, traits, retest = retest, person = "subj", ...),
    function(data, ...) twin_reliability(data, traits, retest, "subj", ...),
    function(data, ...) twin_factors(data, traits, 1, ...)
  )
  coded <- with_value(hcp_synthetic, -999)
  for (analyse in analyses) {
    expect_refusal(analyse(coded), "-999")
    fit <- analyse(coded, na_codes = -999)
    expect_equal(tidy(fit), tidy(analyse(with_value(hcp_synthetic, NA))))
    expect_match(fit$census$notes, "1 missing-value code", all = FALSE)
  }
  expect_equal(predict(fit, coded), predict(fit))
  fit <- twin_reliability(hcp_synthetic, traits, with_value(retest, -999), "subj", na_codes = -999)
  expect_match(fit$census$notes, "At retest, 1 missing-value code")
  expect_message(twin_aggregate(coded, traits[1], "fam", "subj", na_codes = -999), "1 missing-v")
})
