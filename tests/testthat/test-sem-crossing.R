inputs <- crossing_inputs()

expect_sound_cells <- function(cells) {
  withr::local_options(mc.cores = 1)
  rows <- do.call(rbind, lapply(cells, run_crossed_cell, inputs))
  faults <- rows[!rows$outcome %in% c("result", "refusal"), ]
  expect_identical(paste(faults$cell, faults$call, faults$outcome, sep = ": "), character())
  rows
}

test_that("crossed features give every method's result or our error, and show no id", {
  cells <- crossed_cells(if (is_slow_run()) 400 else 16, seed = 1)
  rows <- expect_sound_cells(if (is_slow_run()) cells else lapply(cells, quick_cell))
  # A crossing of nothing but refusals would show nothing.
  expect_gt(mean(rows$outcome[rows$call == "twin_sem"] == "result"), 0.5)
})

test_that("fits without twin labels or family ids give their results", {
  wanted <- list(
    "report_text(x)" = c("continuous", "default", "none", "none", "bare_pedigree"),
    "report_text(x)" = c("continuous", "default", "none", "none", "bare_matrix"),
    "summary(x)" = c("binary", "ae", "none", "none", "bare_pedigree"),
    "summary(x)" = c("timed", "ae", "none", "none", "bare_pedigree"),
    "plot(x)" = c("binary", "u", "none", "none", "bare_pedigree"),
    "plot(x)" = c("timed", "sat", "none", "none", "bare_pedigree"),
    "twin_compare(x)" = c("censored", "ae", "group", "none", "bare_matrix")
  )
  for (k in seq_along(wanted)) {
    rows <- expect_sound_cells(list(as.list(wanted[[k]])))
    expect_identical(rows$outcome[rows$call == names(wanted)[k]], "result", label = rows$cell[1])
  }
})

test_that("the crossing notices an id and a raw error", {
  env <- new.env(parent = inputs)
  expect_identical(crossed_outcome(quote(children$subj[1]), env), "shows an id")
  expect_identical(crossed_outcome(quote(stop("raw")), env), "raw")
  expect_identical(crossed_outcome(quote(warning("raw")), env), "raw")
})

test_that("a report hides the ids in a term that is longer than a line", {
  listed <- unique(inputs$children$subj)[1:80]
  formula <- eval(bquote(a ~ age + I(subj %in% .(str2lang(deparse1(listed))))))
  env <- list2env(list(x = twin_sem(formula, inputs$children, "fam", "zyg")))
  expect_identical(crossed_outcome(quote(report_text(x)), env), "result")
})
