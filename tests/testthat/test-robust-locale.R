# What a call prints, with its summary and its table. Any warning but ours fails the test.
shown_by <- function(call, inputs) {
  suppressMessages(suppressWarnings(classes = "heritwin_warning", utils::capture.output({
    result <- eval(call, inputs)
    print(result)
    print(summary(result))
    writeLines(unlist(Filter(is.character, tidy(result))) %||% character(), useBytes = TRUE)
  })))
}

report_of <- function(result) {
  skip_without_pandoc()
  file <- twin_report(result, withr::local_tempfile(fileext = ".html"))
  grep("base64", readLines(file, encoding = "UTF-8"), value = TRUE, invert = TRUE)
}

test_that("every export and every method of a result sets the session's conventions aside", {
  methods <- getNamespaceInfo("heritwin", "S3methods")
  names <- c(getNamespaceExports("heritwin"), methods[grepl("twin", methods[, 2]), 3])
  functions <- mget(setdiff(names, "refuse_generic"), asNamespace("heritwin"), ifnotfound = NA)
  first <- vapply(Filter(is.function, functions), function(f) deparse1(body(f)[[2]]), "")
  expect_gt(length(first), 100)
  expect_equal(unique(first), "local_text_conventions()")
})

test_that("a decimal comma in the session changes nothing that is fitted or printed", {
  inputs <- small_inputs()
  calls <- c(
    small_calls[c("sem_moderated", "comparison", "hlm_marginal", "scan", "describe", "plan")],
    quote(twin_sem(Surv(exp(y3), fam %% 4 > 0) ~ 1, people, "fam", "zyg", times = c(0.5, 1.5))),
    quote(twin_sem(cbind(y2, y3, y4) ~ 1, people, "fam", "zyg", model = "growth", times = 1:3 / 2)),
    quote(twin_sem(y ~ factor(w / 2), people, "fam", "zyg"))
  )
  expected <- lapply(calls, shown_by, inputs)
  withr::local_options(OutDec = ",")
  expect_identical(lapply(calls, shown_by, inputs), expected)
  expect_equal(getOption("OutDec"), ",")
  expect_no_warning(ggplot2::ggplot_build(plot(twin_plan(c(500, 5000), trials = 20, Rv = 2))))
  expect_refusal(twin_plan(h2 = 2), "from 0 to 1")
  expect_equal(getOption("OutDec"), ",")
})

test_that("accents survive the C locale, whether or not their encoding is marked", {
  skip_if_not(l10n_info()[["UTF-8"]])
  skip_on_os("windows")
  inputs <- small_inputs()
  calls <- alist(
    twin_sem(y ~ place, people, "fam", "zyg"),
    twin_sem(y ~ 1, people, "fam", "zyg", group = "place"),
    twin_describe(people, "y", "fam", "zyg", group = "place"),
    twin_falconer(people, names(people)[1], "fam", "zyg")
  )
  with_text <- function(text) {
    people <- inputs$people
    people$place <- text[1 + people$fam %% 2]
    people <- stats::setNames(cbind(people$y2, people), c(text[1], names(people)))
    rlang::env(inputs, people = people)
  }
  marked <- c("f\u00e9m", "m\u00e2le")
  expected <- lapply(calls, shown_by, with_text(marked))
  for (lines in expected) expect_match(lines, "f\u00e9m|m\u00e2le", all = FALSE)
  report <- report_of(eval(calls[[2]], with_text(marked)))
  as_bytes <- function(lines) lapply(unlist(lines), charToRaw)

  local_c_locale()
  for (text in list(marked, `Encoding<-`(marked, "unknown"))) {
    expect_identical(as_bytes(lapply(calls, shown_by, with_text(text))), as_bytes(expected))
    expect_identical(report_of(eval(calls[[2]], with_text(text))), report)
  }
  expect_equal(Sys.getlocale("LC_CTYPE"), "C")
})

test_that("a report is the same under a decimal comma", {
  fit <- run_small_call("sem_moderated")
  expect_identical(withr::with_options(list(OutDec = ","), report_of(fit)), report_of(fit))
})
