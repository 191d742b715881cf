test_that("nothing of a fit's data outlives the fit", {
  held <- function() {
    invisible(c(gc(), gc()))
    kept <- Filter(rlang::is_weakref, as.list(the))
    c(Filter(length, lapply(kept, rlang::wref_value)), Filter(is.list, as.list(the)))
  }
  families <- twin_simulate(30, 30, pedigree = list(generations = 3), seed = 1)
  fit <- twin_sem(y ~ sex, families, person = "subj", mother = "mother", father = "father")
  heritability(fit)
  expect_gt(length(held()), 0)
  rm(fit)
  expect_length(held(), 0)
})
