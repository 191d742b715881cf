for (package in c("bit64", "haven", "tibble")) skip_if_not_installed(package)

test_that("every export is among the calls that are fuzzed", {
  exports <- getNamespaceExports("heritwin")
  is_ours <- function(name) identical(topenv(environment(get(name))), asNamespace("heritwin"))
  called <- vapply(small_calls, function(call) as.character(call[[1]]), "")
  expect_setequal(Filter(is_ours, exports), called)
})

test_that("every call that is fuzzed gives a result until it is damaged", {
  inputs <- small_inputs()
  outcomes <- vapply(small_calls, function(call) attempt(call, inputs)$row$outcome, "")
  expect_equal(names(which(outcomes != "result")), character())
})

test_that("awkward data and arguments end in a finite result or a heritwin_error", {
  rows <- fuzz_cases(seq_len(4 * length(small_calls)))
  expect_no_faults(rows)
  expect_gt(min(table(factor(rows$outcome, c("result", "refusal")))), 50)
})

test_that("the fuzzer knows a fault when it meets one", {
  outcome <- function(call) attempt(call, environment())$row$outcome
  faults <- alist(log("a"), sqrt(-1), data.frame(estimate = NaN), Inf)
  expect_equal(vapply(faults, outcome, ""), rep("fault", 4))
  expect_equal(outcome(quote(twin_sem())), "refusal")
})

test_that("a formula for groups, a symbol for a type and identical spouses are refused", {
  env <- small_inputs()
  outcome <- function(name, argument, value) {
    attempt(with_argument(small_calls[[name]], argument, value), env)$row$outcome
  }
  expect_equal(outcome("sem", "group", quote(~sex)), "refusal")
  expect_equal(outcome("sem_wide", "type", quote(quote(y))), "refusal")
  expect_refusal(plot(run_small_call("sem", env), type = ~1), "must be one of")
  expect_equal(outcome("sem_pedigree", "assortment", 1 - 1e-16), "refusal")
})

test_that("an odd alpha, sex or prior, an enormous contrast and a blank title are refused", {
  expect_refusal(summary(run_small_call("scan_with"), alpha = NA), "alpha")
  expect_refusal(eval(with_argument(small_calls$scan, "sex", .Date(1)), small_inputs()), "`sex`")
  fit <- run_small_call("hlm_prior")
  expect_refusal(update(fit, prior = rlang::env(b = "normal(0, 1)")), "`prior` must")
  expect_refusal(heritability(fit, contrast = 1e300), "too large or too small")
  expect_refusal(twin_report(fit, tempfile(fileext = ".html"), " "), "blank")
})

test_that("the sweep reaches a call and its methods, and leaves messages as they were", {
  rows <- sweep_arguments("plan_pilot", alist(NA, 0.5))
  expect_no_faults(rows)
  outcome <- stats::setNames(rows$outcome, sub(".*[|] ", "", rows$call))
  expect_equal(outcome[["twin_plan(h2 = 0.5)"]], "result")
  expect_equal(outcome[["twin_plan(h2 = NA)"]], "refusal")
  expect_equal(outcome[["print(digits = NA)"]], "refusal")
  expect_refusal(twin_plan(h2 = NA), "`h2` must be numbers from 0 to 1")
})
