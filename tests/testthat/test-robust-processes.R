# HERITWIN_TIMINGS=true prints the times measured.

test_that("SIGINT stops each long job, and the package works afterwards", {
  skip_on_cran()
  expect_jobs_stop(waits = 0.3)
})

# Every job of the engine that can use several threads.
threaded_jobs <- quote({
  inputs <- small_inputs()
  kinds <- c("hlm_marginal", "hlm_sampled", "shares", "cor_fit", "cor_table", "scan", "classify")
  results <- sapply(c(kinds, "identify"), run_small_call, inputs, simplify = FALSE)
  fits <- results[1:2]
  c(results, lapply(fits, log_lik), lapply(fits, ranef), lapply(fits, stats::predict))
})

test_that("forked children repeat the parent's results, whatever it had loaded or run", {
  skip_on_cran()
  skip_on_os("windows")
  runs <- in_new_process(seconds = 180, bquote({
    run <- function(child) {
      library(heritwin)
      .(threaded_jobs)
    }
    fork <- function() parallel::mclapply(1:2, run, mc.cores = 2)
    runs <- list(first_loaded_in_child = fork(), parent = run(), after_threads = fork())
    # Once it is unloaded, the package is like any other that has left a pool of threads behind.
    unloadNamespace("heritwin")
    c(runs, list(after_other_threads = fork()))
  }))
  expect_s3_class(runs$parent$classify, "twin_classify")
  for (name in setdiff(names(runs), "parent")) {
    expect_identical(runs[[name]], list(runs$parent, runs$parent), label = name)
  }
})

test_that("RcppParallel's settings cap the threads, and a forked child has one", {
  withr::local_envvar(RCPP_PARALLEL_NUM_THREADS = NA)
  available <- RcppParallel::defaultNumThreads()
  expect_equal(usable_cores(max_cores), min(available, max_cores))
  RcppParallel::setThreadOptions(numThreads = 1)
  expect_equal(usable_cores(2), 1)
  for (setting in c("8", "-1", "auto")) {
    Sys.setenv(RCPP_PARALLEL_NUM_THREADS = setting)
    expect_equal(usable_cores(2), min(available, 2))
  }
  skip_on_os("windows")
  expect_equal(parallel::mclapply(c(2, 2), usable_cores, mc.cores = 2), list(1, 1))
})
