# cli wraps messages to the console's width, so a pattern is matched against the unwrapped text.
expect_refusal <- function(code, pattern) {
  error <- testthat::expect_error(code, class = "heritwin_error")
  testthat::expect_match(gsub("\\s+", " ", conditionMessage(error)), pattern)
}

# An absolute tolerance, which suits shares and correlations. `expected` may be recycled.
expect_within <- function(actual, expected, margin) {
  sizes <- c(length(unlist(actual)), length(unlist(expected)))
  if (min(sizes) == 0 || sizes[1] %% sizes[2] != 0) {
    return(testthat::fail(sprintf("%d values cannot be compared with %d.", sizes[1], sizes[2])))
  }
  testthat::expect_lt(max(abs(actual - expected)), margin)
}

# The most hits that chance explains: there are more one time in 500, where `rate` is true.
chance_limit <- function(hits, rate) {
  limit <- stats::qbinom(0.998, length(hits), rate)
  if (limit >= length(hits)) stop(length(hits), " studies cannot show a rate above ", rate, ".")
  limit
}

expect_rate_at_most <- function(hits, rate) {
  testthat::expect_lte(sum(hits), chance_limit(hits, rate))
}

# Its opposite, for the same studies with a remedy switched off. It shows that a calibration's data
# need the remedy, and that there are enough of them to tell.
expect_rate_above <- function(hits, rate) testthat::expect_gt(sum(hits), chance_limit(hits, rate))

skip_without_pandoc <- function() {
  testthat::skip_if_not_installed("rmarkdown")
  testthat::skip_if_not(rmarkdown::pandoc_available(), "pandoc is not installed")
}

skip_unless_slow <- function() {
  testthat::skip_if_not(is_slow_run(), "HERITWIN_SLOW is not true")
}

read_fixture <- function(name) readRDS(testthat::test_path("fixtures", paste0(name, ".rds")))

peer_data <- function(name, package) {
  testthat::skip_if_not(nzchar(system.file(package = package)), paste(package, "is not installed"))
  get(utils::data(list = name, package = package, envir = environment()))
}

is_slow_run <- function() Sys.getenv("HERITWIN_SLOW") == "true"

# Once R has changed to the C locale, it cannot load code from a library whose path has an accent.
local_c_locale <- function(frame = parent.frame()) {
  testthat::skip_if(anyNA(iconv(.libPaths(), to = "ASCII")), "a library's path is not ASCII")
  withr::local_locale(c(LC_CTYPE = "C"), .local_envir = frame)
}
