test_that("thousands of awkward cases end in a finite result or a heritwin_error", {
  skip_unless_slow()
  expect_no_faults(fuzz_cases(1000 + 1:4000))
})

test_that("so does every odd value in every argument", {
  skip_unless_slow()
  seen <- new.env()
  for (name in names(small_calls)) expect_no_faults(sweep_arguments(name, seen = seen))
})

test_that("SIGINT stops each long job in its later stages too", {
  skip_unless_slow()
  expect_jobs_stop(waits = c(0.1, 0.6, 1))
})
