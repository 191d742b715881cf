traits <- if (is_slow_run()) 10000 else 2000

test_that("traits without genes are rarely called heritable, whatever their shape", {
  designs <- list(c(300, 300), c(50, 50), c(100, 300), c(300, 100), c(1000, 1000))
  for (pairs in designs[if (is_slow_run()) 1:5 else 1]) {
    people <- flat_families(pairs[1], pairs[2])
    rates <- vapply(names(scan_shapes), function(shape) {
      y <- shaped_traits(people, traits, shape, a = 0, c = 0.4)
      c(robust = rejection_rate(y, people), classical = rejection_rate(y, people, robust = FALSE))
    }, numeric(2))
    show_rates(cbind(mz = pairs[1], dz = pairs[2], rates))
    expect_lte(max(rates["robust", ]), 0.07)
    expect_gt(rates["classical", "log-normal"], 0.1)
  }
})

test_that("intervals cover the heritability of a log-normal trait", {
  people <- flat_families(300, 300)
  y <- shaped_traits(people, traits / 4, "log-normal", a = 0.5, c = 0.2)
  # Log-normal values whose logarithms correlate by r.
  correlation <- function(r) expm1(r) / expm1(1)
  truth <- 2 * (correlation(0.7) - correlation(0.45))
  coverage <- vapply(c(robust = TRUE, classical = FALSE), function(robust) {
    scan <- quick_scan(y, people, intervals = TRUE, robust = robust)$table
    mean(scan$h2_lower <= truth & truth <= scan$h2_upper)
  }, 0)
  show_rates(coverage)
  expect_gte(coverage[["robust"]], 0.93)
  expect_lt(coverage[["classical"]], 0.8)
})

test_that("robust tests cost normal traits little power", {
  people <- flat_families(300, 300)
  y <- scan_traits(people, traits, a = 0.3, c = 0.2)
  power <- c(rejection_rate(y, people), rejection_rate(y, people, robust = FALSE))
  show_rates(power)
  expect_within(power[1], power[2], 0.02)
})

test_that("twins who are merely closer than siblings are not called heritable", {
  people <- flat_families(300, 300, siblings = 2, with_siblings = 0.8)
  birth <- seq_len(nrow(people)) - (people$member == 2)
  twin_environment <- withr::with_seed(2, matrix(rnorm(nrow(people) * traits), ncol = traits))
  y <- sqrt(0.9) * scan_traits(people, traits, a = 0, c = 1 / 3) +
    sqrt(0.1) * twin_environment[birth, ]
  rates <- c(rejection_rate(y, people), rejection_rate(y, people, type = "ace", robust = FALSE))
  show_rates(rates)
  expect_lte(rates[1], 0.07)
  expect_gt(rates[2], 0.2)
})

test_that("a variance that follows a confounded covariate does not pass for genes", {
  people <- with_scanners(flat_families(300, 300))
  y <- scan_traits(people, traits, a = 0, c = 0.4)
  people$years <- withr::with_seed(2, rnorm(600))[people$fam] + 0.7 * (people$zyg == "DZ")
  noisy <- list(scanner = add_noise(y, people$scanner == "old"))
  noisy$years <- add_noise(y, exp(0.4 * people$years) / 2)
  rates <- vapply(names(noisy), function(name) {
    rate <- function(...) rejection_rate(noisy[[name]], people, reformulate(name), ...)
    c(robust = rate(), classical = rate(robust = FALSE))
  }, numeric(2))
  show_rates(rates)
  expect_lte(max(rates["robust", ]), 0.07)
  expect_gt(min(rates["classical", ]), 0.2)
  expect_lte(rejection_rate(noisy$scanner, people, blocks = "scanner"), 0.07)
  expect_output(
    print(summary(quick_scan(noisy$scanner, people, ~scanner))), "confounded with.*scanner"
  )
})

test_that("the family-wise error holds with siblings, skew and a confounded scanner", {
  studies <- if (is_slow_run()) 1000 else 40
  families <- flat_families(200, 200, siblings = 1, with_siblings = 0.3)
  errors <- vapply(seq_len(studies), function(seed) {
    people <- with_scanners(families, seed = seed)
    y <- shaped_traits(people, 20, "log-normal", a = 0, c = 0.4, r = 0.4, seed = seed)
    y <- add_noise(y, 3 * (people$scanner == "old"), seed)
    errs <- function(...) any(quick_scan(y, people, ..., seed = seed)$table$p_fwe <= 0.05)
    c(within_strata = errs(~scanner, 99), without = errs(NULL, 99))
  }, logical(2))
  show_rates(rowMeans(errors))
  expect_lte(sum(errors["within_strata", ]), qbinom(0.995, studies, 0.05))
  expect_gt(sum(errors["without", ]), qbinom(0.995, studies, 0.05))
})
