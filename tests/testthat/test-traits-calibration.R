slow <- is_slow_run()
studies <- if (slow) 1000 else 500
sizes <- if (slow) list(c(25, 75), c(75, 25), c(300, 300), c(500, 1500)) else list(c(134, 78))

test_that("on normal traits, every share's interval covers the truth", {
  data <- withr::with_seed(2, trait_twins(149, 90, rep(0.5, 4000), c2 = 0.2))
  truth <- c(h2 = 0.5, c2 = 0.2, e2 = 0.3, rMZ = 0.7, rDZ = 0.45)
  coverage <- function(...) {
    table <- heritability(twin_falconer(data, x_columns(data), "fam", "zyg", ...))
    tapply(!misses(table, truth[table$component]), table$component, mean)
  }
  expect_within(coverage(robust = FALSE), 0.95, 0.012)
  expect_within(coverage(), 0.95, 0.012)
})

test_that("without genes, Falconer's interval seldom excludes zero, whatever the trait's shape", {
  withr::local_seed(1)
  for (size in sizes) {
    for (shape in trait_shapes) {
      table <- falconer_studies(studies, size[1], size[2], 0, 0.2, shape)
      expect_lte(mean(table$lower > 0), 0.04)
      expect_lte(mean(misses(table, 0)), 0.07)
    }
  }
  paper <- falconer_studies(500, 134, 78, 0, 0.2, rule = "han2020", robust = FALSE)
  expect_gt(mean(paper$lower > 0), 0.1)
  expect_gt(mean(misses(falconer_studies(500, 134, 78, 0, 0.2, exp, robust = FALSE), 0)), 0.07)
})

test_that("with genes, it covers the heritability of skewed traits", {
  withr::local_seed(2)
  for (shape in trait_shapes[c("lognormal", "mildly_skewed", "counts", "floored")]) {
    truth <- observed_shares(0.6, 0.1, shape)[["h2"]]
    for (size in sizes) {
      for (method in c("intraclass", "pearson")) {
        table <- falconer_studies(studies, size[1], size[2], 0.6, 0.1, shape, method = method)
        expect_rate_at_most(misses(table, truth), 0.06)
      }
    }
  }
  classical <- falconer_studies(500, 134, 78, 0.6, 0.1, exp, robust = FALSE)
  expect_rate_above(misses(classical, observed_shares(0.6, 0.1, exp)[["h2"]]), 0.06)
})

test_that("on normal traits, robust intervals cost at most two points of power", {
  # Each design has about an even chance, where a wider interval costs most.
  for (design in list(c(300, 300, 0.25), c(25, 75, 0.5))) {
    power <- function(...) {
      withr::local_seed(3)
      mean(falconer_studies(2 * studies, design[1], design[2], design[3], 0.3, ...)$lower > 0)
    }
    expect_lte(power(robust = FALSE) - power(), 0.02)
  }
})

test_that("a noisier scanner with fewer MZ pairs is not taken for genes", {
  withr::local_seed(4)
  for (size in sizes) {
    expect_lte(mean(misses(scanner_studies(studies, size[1], size[2]), 0)), 0.07)
  }
  expect_gt(mean(misses(scanner_studies(200, 300, 300, robust = FALSE), 0)), 0.15)
})

test_that("a rare trait coded 0 and 1 has the heritability of its liability", {
  withr::local_seed(5)
  affected <- function(x) 1 * (x > qnorm(0.9))
  for (size in if (slow) list(c(300, 300), c(500, 1500)) else list(c(300, 300))) {
    table <- falconer_studies(studies / 10, size[1], size[2], 0.6, 0, affected)
    expect_equal(nrow(table), studies / 10)
    expect_within(median(table$rMZ), 0.6, 0.05)
    expect_rate_at_most(misses(table, 0.6), 0.05)
  }
  as_numbers <- falconer_studies(50, 300, 300, 0.6, 0, affected, liability = FALSE)
  expect_lt(median(as_numbers$rMZ), 0.6 - 0.05)
})

test_that("pairs of opposite sex who are less alike are not taken for genes", {
  withr::local_seed(6)
  for (size in if (slow) list(c(50, 100), c(300, 600), c(1500, 1000)) else list(c(200, 400))) {
    for (shape in trait_shapes[c("normal", "mildly_skewed")]) {
      table <- opposite_sex_studies(studies, size[1], size[2], shape = shape)
      expect_lte(mean(table$lower > 0), 0.05)
      expect_lte(mean(misses(table, 0)), 0.07)
    }
  }
  expect_gt(mean(opposite_sex_studies(200, 200, 400, same_sex = FALSE)$lower > 0), 0.15)
})

test_that("domains that differ only in reliability do not differ after the correction for it", {
  withr::local_seed(7)
  p <- corrected_domain_p(if (slow) 1000 else 50)
  for (method in rownames(p)) expect_rate_at_most(p[method, "default", ] <= 0.05, 0.05)
  expect_rate_above(p["forest", "paper", ] <= 0.05, 0.05)
  expect_gt(mean(corrected_domain_p(15, c(0.3, 0.8))["falconer", "default", ] <= 0.05), 0.4)
})

test_that("nor do domains that are equally heritable", {
  skip_unless_slow()
  withr::local_seed(8)
  p <- corrected_domain_p(1000, c(0.7, 0.7))
  for (method in rownames(p)) expect_rate_at_most(p[method, "default", ] <= 0.05, 0.05)
})
