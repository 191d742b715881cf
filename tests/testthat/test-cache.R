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

test_that("a fit searches for each limit, and fits each smaller model, only once", {
  fit <- fit_sem(cbind(y1, y2) ~ age, sem_peer_samples()$three, type = "ace")
  other <- update(fit, type = "ae")
  analyse <- function() list(summary(fit), heritability(fit), genetic_cor(fit), twin_compare(fit))
  first <- analyse()
  summary(other)
  searches <- c("sem_profile_cpp", "sem_fit_cpp")
  engine <- asNamespace("heritwin")
  suppressMessages(trace(searches, quote(stop("worked out again")), print = FALSE, where = engine))
  withr::defer(suppressMessages(for (name in searches) untrace(name, where = engine)))
  expect_identical(analyse(), first)
  expect_error(heritability(fit, level = 0.9), "worked out again")
  expect_error(heritability(fit, adjust = matrix(0.1, nrow(fit$data$frame), 2)), "worked out again")
})

test_that("a fit's limits and smaller models go with it", {
  count <- function() {
    invisible(c(gc(), gc()))
    length(shelves)
  }
  before <- count()
  fit <- fit_sem(y1 ~ age, sem_families())
  summary(fit)
  expect_identical(count(), before + 1L)
  rm(fit)
  expect_identical(count(), before)
})
