model_of <- function(formula, data, ...) {
  arguments <- utils::modifyList(list(zyg = "zyg", structure = "ae", robust = TRUE), list(...))
  build_hlm_model(parse_hlm_formula(formula), data, arguments)
}

undoing <- function(...) model_of(...)$census$choices$undo

test_that("each decision of a default is in the record, until its argument is given", {
  data <- small_study("lognormal", families = 20, trials = 6)
  plain <- y ~ (1 | fam / subj)
  expect_equal(undoing(plain, data), c("family =", "list(formula, sigma ~ 1)"))
  expect_null(undoing(list(plain, sigma ~ 1), data, family = "gaussian"))
  expect_match(
    undoing(plain, transform(data, y = ifelse(y > 1.5, "yes", "no"))), 'y == "no"', all = FALSE
  )
  expect_length(undoing(y ~ (cond | fam / subj), data), 3)
  expect_length(undoing(y ~ age + I(2 * age) + (1 | fam / subj), data), 3)
  data$y[1] <- 1e-9
  expect_match(undoing(plain, data, family = "shifted_lognormal"), "trunc", all = FALSE)
})

test_that("the diffusion model keeps its anticipations on request", {
  data <- small_study("wiener", families = 20)
  data$y[1] <- 1e-4
  expect_equal(nobs(quick_hlm(y | dec(dec) ~ (1 | fam / subj), data)), nrow(data) - 1)
  kept <- quick_hlm(y | dec(dec) + trunc(lb = 0) ~ (1 | fam / subj), data)
  expect_equal(nobs(kept), nrow(data))
  expect_true(any(posterior_predict(kept, data, ndraws = 2, negative_rt = TRUE, seed = 1) < 0))
})

test_that("summary() and the report give the record", {
  fit <- quick_hlm(y ~ time + (time | fam / subj), withr::with_seed(1, growth_study(20)))
  expect_output(print(summary(fit)), "Choices made by default:.*gaussian.*waves.*sigma ~ 1")
  text <- report_markdown(list(report_content(fit)), function(figure) "figure.png")
  expect_match(paste(text, collapse = " "), "is numeric.*marks waves.*own trial SD")
})

test_that("a column's name never changes the waves", {
  for (count in c(2, 3, 8, 20, 25)) {
    data <- withr::with_seed(1, transform(twin_grid(6, time = 1:count, k = 1:3), y = rnorm(time)))
    data$load <- data$time
    named <- model_of(y ~ (time | fam / subj), data)
    expect_equal(model_of(y ~ (load | fam / subj), data)$families, named$families)
    expect_equal(!is.null(named$occasions$name), count %in% 3:24)
  }
})

test_that("of two slopes the finer marks the waves, and two that disagree are asked about", {
  data <- withr::with_seed(1, transform(growth_study(30),
    rating = sample(4, length(y), TRUE), dose = ave(time, fam, subj, FUN = sample), age = time + fam
  ))
  expect_equal(model_of(y ~ (rating + time | fam / subj), data)$occasions$name, "time")
  expect_equal(model_of(y ~ (age + time | fam / subj), data)$occasions$name, "age")
  expect_refusal(model_of(y ~ (dose + time | fam / subj), data), "dose or time.*/ wave")
  expect_equal(model_of(y ~ (dose + time | fam / subj / time), data)$occasions$name, "time")
})
