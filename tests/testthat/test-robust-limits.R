test_that("every limit is tried", {
  expect_setequal(names(past_limits), ls(asNamespace("heritwin"), pattern = "^max_"))
})

test_that("input past each limit is refused at once, within 1.5 GB of memory", {
  skip_on_cran()
  skip_if_not(Sys.info()[["sysname"]] == "Linux", "ulimit -v is enforced only on Linux")
  skip_if(grepl("san", Sys.getenv("LD_PRELOAD")), "A sanitizer reserves terabytes")
  tried <- in_new_process(megabytes = 1500, quote({
    library(heritwin)
    try_past_limits()
  }))
  report_seconds("Time to refuse:", stats::setNames(tried$seconds, tried$limit))
  expect_equal(paste(tried$limit, tried$message)[!tried$refused], character())
  # A message states its limit, unless that leaves the argument a smaller one of its own.
  stated <- vapply(mget(tried$limit, asNamespace("heritwin")), format_count, "")
  says_so <- mapply(grepl, paste0(stated, "|`nsim`|`iterations` can"), tried$message)
  expect_equal(paste(tried$limit, tried$message)[!says_so], character())
  expect_lt(max(tried$seconds), 20)
})
