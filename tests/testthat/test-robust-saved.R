inputs <- small_inputs()
fresh <- sapply(saved_kinds(), run_small_call, inputs, simplify = FALSE)

test_that("every class of result has a fixture", {
  classes <- getNamespaceInfo("heritwin", "S3methods")[, 2]
  classes <- setdiff(grep("^twin_", classes, value = TRUE), c("twin_census", "twin_summary"))
  expect_setequal(unlist(lapply(fresh, function(x) setdiff(class(x), "data.frame"))), classes)
  current <- test_path("fixtures", paste0("format-", fit_format))
  expect_setequal(list.files(current), paste0(saved_kinds(), ".rds"))
})

test_that("results saved in every format give the numbers that they gave then", {
  for (path in list.files(test_path("fixtures"), "^format-", full.names = TRUE)) {
    for (file in list.files(path, full.names = TRUE)) {
      saved <- readRDS(file)
      numbers <- as_then(method_numbers(saved$result, inputs), saved$numbers)
      # Format 1's one test of equal groups has become several, after the tests of components.
      if (endsWith(file, "format-1/sem_groups.rds")) {
        numbers$anova <- lapply(numbers$anova, head, 3)
        saved$numbers$anova <- lapply(saved$numbers$anova, head, 3)
      }
      # Profile limits are found by a search, which another compiler ends a little elsewhere.
      expect_equal(numbers, saved$numbers, tolerance = 1e-3, label = file)
      outcomes <- method_outcomes(saved$result)[names(saved$outcomes)]
      expect_equal(outcomes, saved$outcomes, label = file)
    }
  }
})

test_that("a new process prints a saved result before library(), and gets the same numbers", {
  skip_on_cran()
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(fresh, path)
  reloaded <- in_new_process(bquote({
    was_loaded <- isNamespaceLoaded("heritwin")
    results <- readRDS(.(path))
    printed <- lapply(results, function(x) utils::capture.output(print(x)))
    library(heritwin)
    list(
      was_loaded = was_loaded, printed = printed,
      printed_after = lapply(results, function(x) utils::capture.output(print(x))),
      numbers = lapply(results, method_numbers, small_inputs())
    )
  }))
  expect_false(reloaded$was_loaded)
  expect_equal(reloaded$printed, reloaded$printed_after)
  expect_match(reloaded$printed$sem[1], "model by maximum likelihood")
  expect_equal(reloaded$numbers, lapply(fresh, method_numbers, inputs))
})

test_that("a result of a later format is refused before any of it is read", {
  later <- function(x) {
    emptied <- structure(list(format = 99L), class = class(x))
    if (is.data.frame(x)) structure(x, format = 99L) else emptied
  }
  for (x in lapply(fresh[!duplicated(lapply(fresh, class))], later)) {
    for (generic in names(methods_for(x))) {
      expect_refusal(do.call(generic, list(x)), "has format 99.*Update heritwin")
    }
    expect_refusal(twin_report(x, withr::local_tempfile(fileext = ".html")), "has format 99")
  }
  x <- later(fresh$sem)
  expect_refusal(twin_compare(x), "has format 99")
  expect_refusal(anova(fresh$sem, x), "has format 99")
  expect_refusal(twin_side_by_side(a = x), "has format 99")
  expect_refusal(twin_plan(pilot = x), "has format 99")
  expect_refusal(twin_agreement(later(fresh$falconer), fresh$classify), "has format 99")
})
