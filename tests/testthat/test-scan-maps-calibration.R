studies <- if (is_slow_run()) 1000 else 30
families <- flat_families(100, 100, siblings = 1, with_siblings = 0.3)

# Traits without genes: normal, or log-normal with a noisier scanner that saw more DZ pairs.
null_study <- function(traits, seed, is_hard, smoother = diag(traits)) {
  people <- with_scanners(families, if (is_hard) c(0.35, 0.65) else c(0.5, 0.5), seed)
  y <- scan_traits(people, traits, a = 0, c = 0.4, r = 0.2, seed = seed) %*% smoother
  if (is_hard) y <- add_noise(exp(y), 3 * (people$scanner == "old"), seed)
  list(people = people, y = y)
}

# `errs(seed, is_hard)` says which family-wise p-values of a null study are significant.
expect_family_wise_error <- function(errs) {
  rates <- vapply(c(normal = FALSE, hard = TRUE), function(is_hard) {
    rowMeans(vapply(seq_len(studies), errs, c(p_fwe = TRUE, p_cluster = TRUE), is_hard))
  }, numeric(2))
  show_rates(rates)
  expect_lte(max(rates), if (is_slow_run()) 0.07 else stats::qbinom(0.999, studies, 0.05) / studies)
  if (is_slow_run()) expect_gte(min(rates), 0.03)
}

any_significant <- function(y, study, seed, ...) {
  scan <- quick_scan(y, study$people, ~scanner, 99, seed, na_codes = FALSE, ...)
  colSums(scan$table[c("p_fwe", "p_cluster")] <= 0.05) > 0
}

test_that("both hemispheres together keep the family-wise error", {
  skip_without_image_readers()
  meshes <- image_fixture(c("left.surf.gii", "right.surf.gii"))
  smoother <- kronecker(diag(2), grid_smoother(10)[1:60, 1:60])
  expect_family_wise_error(function(seed, is_hard) {
    study <- null_study(120, seed + 1e4 * is_hard, is_hard, smoother)
    stacks <- cbind(
      local_surface_stack(study$y[, 1:60], "lh.mgh"),
      local_surface_stack(study$y[, 61:120], "rh.mgh")
    )
    any_significant(stacks, study, seed, surface = meshes, cluster = "tfce")
  })
})

test_that("the network-based statistic keeps the family-wise error", {
  expect_family_wise_error(function(seed, is_hard) {
    study <- null_study(190, seed + 1e4 * (2 + is_hard), is_hard)
    any_significant(as_connectomes(study$y, letters[1:20]), study, seed, cluster = "mass")
  })
})

test_that("the interval of a pattern's heritability covers it, where the mean's is elsewhere", {
  people <- flat_families(150, 150)
  # A tenth of the traits have most of the variance and all of the genes.
  truth <- 0.6 * 10 * 25 / (10 * 25 + 90)
  found <- vapply(seq_len(studies), function(seed) {
    y <- cbind(
      5 * scan_traits(people, 10, a = 0.6, c = 0.1, r = 0.3, seed = seed),
      scan_traits(people, 90, a = 0, c = 0.3, r = 0.3, seed = seed + 1e5)
    )
    regions <- quick_scan(y, people, ~age, regions = rep(1:2, c(10, 90)))$regions[1:2, ]
    covers <- function(x) regions$h2_pattern_lower < x & x < regions$h2_pattern_upper
    c(covers(c(truth, 0.6)), regions$h2_pattern[1], regions$estimate[1])
  }, numeric(4))
  means <- rowMeans(found)
  show_rates(c(means, truth))
  expect_gte(min(means[1:2]), if (is_slow_run()) 0.92 else 0.8)
  if (is_slow_run()) expect_lte(max(means[1:2]), 0.98)
  expect_within(means[3:4], c(truth, 0.06), 0.03)
})
