# Each test has a quick form, and a full one behind HERITWIN_SLOW.
is_slow <- is_slow_run()
designs <- if (is_slow) list(c(300, 300), c(25, 75), c(1500, 500)) else list(c(300, 300))
studies <- function(full) if (is_slow) full else 150

expect_coverage <- function(covered, what) {
  if (is_slow) cat("\n", what, "covers", round(colMeans(cbind(covered)), 3), "\n")
  for (one in asplit(cbind(covered), 2)) {
    expect_rate_at_most(!one, 0.08)
    expect_lte(mean(one), 0.99)
  }
}

# The few studies of a quick run are held to the nominal rate. Where the data `mislead` the
# classical analysis, that must fail the same test.
expect_level <- function(errors, what, misleads = TRUE) {
  rate <- if (is_slow) 0.07 else 0.05
  if (is_slow) cat("\n", what, nrow(errors), "studies:", round(colMeans(errors), 3), "\n")
  expect_rate_at_most(errors[, "default"], rate)
  if (misleads) expect_rate_above(errors[, "classical"], rate)
}

test_that("a trait without genes is not heritable, whatever its shape", {
  shapes <- if (is_slow) names(trait_shapes) else "lognormal"
  for (size in designs) {
    for (name in shapes) {
      found <- gene_studies(studies(400), size[1], size[2], trait_shapes[[name]])
      expect_level(found, paste("A,", name, toString(size)), name == "lognormal")
    }
  }
})

test_that("the interval of h2 covers, also for a log-normal trait", {
  for (size in designs) {
    for (name in c("lognormal", if (is_slow) "normal")) {
      missed <- h2_miss_studies(studies(400), size[1], size[2], trait_shapes[[name]])
      expect_level(missed, paste("h2,", name, toString(size)), name == "lognormal")
    }
  }
})

test_that("robust tests lose at most two points of power on normal data", {
  skip_unless_slow()
  for (a in c(0.25, 0.4)) {
    power <- colMeans(gene_studies(1000, 300, 300, identity, a, 0.2))
    cat("\nPower", power, "\n")
    expect_lte(power[["classical"]] - power[["default"]], 0.02)
  }
})

test_that("twins who are closer than siblings are not taken for genes", {
  for (size in designs) {
    expect_level(closer_twin_studies(studies(400), size[1], size[2]), toString(size))
  }
})

test_that("a noisier scanner that saw fewer MZ pairs is not taken for genes", {
  for (size in designs) {
    for (noise in c(1.5, if (is_slow) 0.5)) {
      found <- noisy_scanner_studies(studies(600), size[1], size[2], noise)
      expect_level(found, paste("Scanner,", noise, toString(size)), noise == 1.5)
    }
  }
})

test_that("balancing weights make all DZ pairs like the MZ pairs, also those of opposite sex", {
  people <- sem_families(2000, 2000, 0, 0.5, e = 0.5)
  withr::local_seed(2)
  people$noisy <- (runif(4000) < rep(c(0.35, 0.65), each = 2000))[people$fam]
  people$y1 <- people$y1 + people$noisy * rnorm(8000)
  data <- fit_sem(y1 ~ age + sex + noisy, people, type = "ace")$data
  noisy <- data$x[, "noisyTRUE"] * data$weight[data$people$family]
  expect_within(diff(tapply(noisy, people$zyg[data$rows], mean)), 0, 0.005)
})

test_that("a shared environment is not taken for a genetic correlation", {
  for (size in designs) {
    for (a in c(0.4, if (is_slow) 0)) {
      # In the smallest studies a limit can be lost, and the end of its range then stands in.
      missed <- suppressWarnings(
        rg_miss_studies(studies(200), size[1], size[2], a), "heritwin_warning"
      )
      expect_level(missed, paste("rG,", a, toString(size)), a > 0)
    }
  }
})

test_that("moderation is not found where there is none", {
  for (name in if (is_slow) names(null_moderators) else "skewed") {
    expect_level(moderation_studies(studies(1000), null_moderators[[name]]), name, name == "skewed")
  }
})

test_that("each structure reaches the best optimum, and its intervals cover", {
  skip_unless_slow()
  for (name in names(structure_truths)) {
    # A fit that does not converge warns, and counts as a miss.
    results <- suppressWarnings(structure_studies(200, name), "heritwin_warning")
    cat("\n", name, "reaches the optimum in", mean(results[, 1]))
    expect_gte(mean(results[, 1]), 0.99)
    expect_coverage(results[, -1], name)
  }
})

test_that("intervals cover at the moderator's quartiles, and across the sexes", {
  skip_unless_slow()
  slopes <- c(0.12, -0.08, 0.05)
  expect_coverage(what = "h2 at the quartiles", by_study(400, function(seed) {
    fit <- fit_sem(y1 ~ 1, moderated_twins(500, slopes = slopes, seed = seed), moderator = ~m)
    shares <- subset(heritability(fit, cores = 1), component == "h2")
    variances <- (outer(slopes, shares$m) + sqrt(c(0.5, 0.2, 0.3)))^2
    rows_cover(shares, variances[1, ] / colSums(variances))
  }))
  expect_coverage(what = "rG across the sexes", by_study(400, function(seed) {
    fit <- fit_sem(y1 ~ age, sexed_twins(1000, 2000, seed = seed), group = "sex")
    rows_cover(subset(heritability(fit, cores = 1), component == "rG"), 0.6)
  }))
})

test_that("intervals cover where a component is zero, and for a binary trait", {
  skip_unless_slow()
  for (truth in list(c(0.6, 0, 0.4), c(0, 0.3, 0.7), c(0, 0, 1))) {
    covered <- by_study(400, function(seed) {
      people <- sem_families(200, 200, truth[1], truth[2], e = truth[3], seed = seed)
      rows_cover(heritability(fit_sem(y1 ~ age, people), cores = 1)[1:3, ], truth)
    })
    for (share in 1:3) expect_rate_at_most(!covered[, share], 0.05)
  }
  expect_coverage(what = "h2 of a 0/1 trait", by_study(400, function(seed) {
    people <- shaped_twins(1000, 1000, 0.6, 0.1, function(x) (x > 1.28) + 0, seed)
    rows_cover(heritability(fit_sem(y1 ~ 1, people), cores = 1)[1, ], 0.6)
  }))
})
