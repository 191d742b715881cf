# What a wait that has lasted a second shows. cli would draw it at its own pace.
drawn_wait <- function(steps, done) {
  withr::local_options(cli.progress_show_after = 0, cli.dynamic = FALSE)
  wait <- new_wait("Fitting", steps, environment())
  wait$start <- wait$start - 1
  suppressMessages(show_wait(wait, done))
  draw <- function() cli::cli_progress_update(inc = 0, id = wait$bar, force = TRUE)
  conditionMessage(rlang::catch_cnd(draw(), "cliMessage"))
}

test_that("a wait of one step shows a clock, and one of several steps a share", {
  expect_match(suppressMessages(drawn_wait(1, 0)), "Fitting[^%]*[0-9]m?s")
  expect_match(suppressMessages(drawn_wait(4, 1)), "Fitting.*25%")
})

test_that("short jobs share their caller's wait, which ends with it", {
  compare <- function(fails) {
    wait <- local_wait("Comparing")
    for (k in 1:3) run_engine(function(job) Sys.sleep(0.06), "Fitting", 1, 1)
    if (fails) stop("failed")
    !is.null(wait$bar)
  }
  expect_true(compare(FALSE))
  expect_error(compare(TRUE), "failed")
  expect_null(the$wait)
  skip_if_not_installed("knitr")
  withr::local_options(knitr.in.progress = TRUE)
  expect_false(compare(FALSE))
})
