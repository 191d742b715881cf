# cli wraps messages to the console's width, so a pattern is matched against the unwrapped text.
expect_refusal <- function(code, pattern) {
  error <- testthat::expect_error(code, class = "heritwin_error")
  testthat::expect_match(gsub("\\s+", " ", conditionMessage(error)), pattern)
}

# An absolute tolerance, which suits shares and correlations.
expect_within <- function(actual, expected, margin) {
  testthat::expect_gt(length(actual), 0)
  testthat::expect_lt(max(abs(actual - expected)), margin)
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
