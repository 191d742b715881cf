people <- sem_families(80, 80, siblings = 1, with_siblings = 0.3)
y <- scan_traits(people, 9, a = c(0.5, 0.3, 0), c = c(0.2, 0, 0.4), r = 0.4)
people$iq <- 100 + 15 * y[, 1]
y <- y[, -1]
y[, 5:6][withr::with_seed(2, runif(2 * nrow(y)) < 0.1)] <- NA
y[, 7] <- 1e6 - exp(y[, 7])

test_that("with a behaviour, every column equals twin_sem() on the two", {
  people$iq[c(3, 10, 11, 50)] <- NA
  for (type in c("ace", "acte", "ae")) {
    scan <- scan_of(y, people, with = "iq", type = type, intervals = TRUE)
    for (j in seq_len(if (type == "ace") 8 else 3)) {
      fit <- fit_sem(cbind(trait, iq) ~ age, transform(people, trait = y[, j]), type = type)
      expect_within(scan$loglik[j], fit$loglik, 1e-4)
      h2 <- heritability(fit)[1, c("estimate", "lower", "upper")]
      expect_within(unlist(scan[j, c("h2", "h2_lower", "h2_upper")]), unlist(h2), 1e-4)
      correlations <- genetic_cor(fit)
      expect_equal(
        unname(unlist(scan[j, c("rG", "rG_lower", "rG_upper", "rP")])),
        c(unlist(correlations[1, names(h2)], use.names = FALSE), share_of(correlations, "rP")),
        tolerance = 1e-4
      )
      share <- genetic_cor(fit, share = TRUE)$estimate[1]
      expect_within(scan$genetic_share[j], share, 1e-4 * max(1, abs(share)))
    }
  }
})

test_that("the test of the genetic covariance is the one that its interval inverts", {
  classical <- function(...) scan_of(y[, 3], people, with = "iq", type = "ae", robust = FALSE, ...)
  at_p <- classical(intervals = TRUE, level = 1 - classical()$p)
  expect_within(at_p$rG_lower, 0, 1e-3)
  flipped <- function(sign) scan_of(sign * y, people, with = "iq", permutations = 99, seed = 1)
  expect_equal(flipped(-1)[c("p", "p_fwe")], flipped(1)[c("p", "p_fwe")], tolerance = 1e-4)
  expect_equal(flipped(-1)[c("rG", "z")], -flipped(1)[c("rG", "z")], tolerance = 1e-4)
})

test_that("a behaviour must have variance of its own, and within pairs", {
  expect_refusal(quick_scan(y, people, ~ log(iq), with = "iq"), "both .with. and a covariate")
  people$copy <- people$iq / 15
  expect_refusal(quick_scan(y, people, ~copy, with = "iq"), "covariates explain all of iq")
  people$income <- replace(ave(people$iq, people$fam), 1, NA)
  expect_refusal(quick_scan(y, people, with = "income"), "income is the same within families")
  people$polygenic <- ifelse(people$zyg == "MZ", people$income, people$iq)
  expect_refusal(quick_scan(y, people, with = "polygenic"), "the same within MZ pairs")
})

test_that("a behaviour goes with known errors, clusters, prints and plots", {
  se <- matrix(seq(0.1, 0.5, length.out = nrow(y)))
  fit <- fit_sem(
    cbind(trait, iq) ~ age, transform(people, trait = y[, 3], error = se, none = 0),
    se = c("error", "none")
  )
  expect_within(scan_of(y[, 3], people, with = "iq", se = se, sex = FALSE)$loglik, fit$loglik, 1e-4)
  scan <- quick_scan(
    cbind(y[, 3], -y[, 3], y[, 3]), people, ~age, 99, with = "iq", type = "ae",
    cluster = "mass", neighbours = cbind(1:2, 2:3)
  )
  expect_identical(tidy(scan, "clusters")$size, rep(1L, 3))
  expect_output(print(scan), "Genetically correlated with iq")
  expect_equal(sort(ggplot2::layer_data(plot(scan))$y), sort(scan$table$rG))
  expect_refusal(quick_scan(y, transform(people, iq = iq > 100), with = "iq"), "only two values")
  expect_refusal(quick_scan(y, people, with = "sex"), "sex")
})

test_that("shared and unique environments are not taken for a genetic correlation", {
  studies <- if (is_slow_run()) 200 else 10
  # Unequal groups and correlated E skew the scores, which shows most in the tails of many traits.
  for (design in list(list(200, 200, re = 0, traits = 20), list(60, 180, re = 0.6, traits = 300))) {
    people <- flat_families(design[[1]], design[[2]])
    count <- 1 + if (is_slow_run()) design$traits else 20
    rates <- vapply(seq_len(studies), function(seed) {
      part <- function(k, ...) scan_traits(people, count, ..., seed = seed + k * 1e6)
      y <- sqrt(0.3) * part(0, 0, 1, r = 0.8) + sqrt(0.4) * part(5, 1, 0) +
        sqrt(0.3) * part(6, 0, 0, r = design$re)
      if (design$re == 0) y <- exp(y / 2)
      scan <- quick_scan(y[, -1], cbind(people, iq = y[, 1]), NULL, 99, seed, with = "iq")$table
      c(p = mean(scan$p < 0.05), p_fwe = any(scan$p_fwe <= 0.05))
    }, numeric(2))
    show_rates(rowMeans(rates))
    expect_lte(mean(rates["p", ]), if (is_slow_run()) 0.07 else 0.15)
    expect_lte(sum(rates["p_fwe", ]), qbinom(0.995, studies, 0.05))
  }
})

test_that("absorbed factors give the fit that their columns give", {
  withr::local_seed(3)
  people$site <- factor(people$fam %% 15)
  people$batch <- sample(letters[1:14], nrow(people), replace = TRUE)
  people$sex <- NULL
  people$altitude <- as.integer(people$site)^2 / 7
  y <- y[, c(3, 5, 7)] + 50 * as.integer(people$site)
  y[people$site == 3, 2] <- NA
  designs <- c(~site, ~ age + site + altitude, ~ batch + age, ~ batch + age + site + altitude)
  for (covariates in designs) {
    scan <- quick_scan(y, people, covariates, intervals = TRUE, reml = FALSE)
    people$columns <- model.matrix(covariates, people)[, -1]
    dense <- quick_scan(y, people, ~columns, intervals = TRUE, blocks = FALSE, reml = FALSE)
    same <- c("h2", "c2", "h2_lower", "h2_upper", "loglik", "statistic")
    expect_equal(scan$table[same], dense$table[same], tolerance = 1e-5)
  }
  expect_identical(colnames(coef(scan)), "age")
  expect_equal(coef(scan, "z")[1, "age"], coef(dense, "z")[1, "columnsage"], tolerance = 1e-5)
  expect_match(scan$census$notes, "aliased.*altitude", all = FALSE)
  expect_match(scan$census$notes, "batch .14 levels., site .15 levels", all = FALSE)
  for (extra in list(list(with = "iq"), list(se = 0 * y + 0.3), list(variance_by = "site"))) {
    both <- lapply(c(~ batch + age + site, ~ columns + as.integer(site)), function(covariates) {
      scan <- rlang::exec(quick_scan, y, people, covariates, !!!extra, reml = FALSE)
      scan$table[c("h2", "loglik", "statistic")]
    })
    expect_equal(both[[1]], both[[2]], tolerance = 1e-4)
  }
  expect_refusal(quick_scan(y, people, ~ factor(fam)), "No two families share a level")
})

test_that("a group's own variance is taken out before the fit", {
  people <- with_scanners(flat_families(300, 300))
  y <- scan_traits(people, 200, a = 0.5, c = 0.2)
  stretched <- y * ifelse(people$scanner == "old", 3, 1) + 5 * (people$scanner == "old")
  scan <- quick_scan(stretched, people, variance_by = "scanner")$table
  plain <- quick_scan(y, people, variance_by = "scanner")$table
  expect_equal(scan$h2, plain$h2, tolerance = 1e-5)
  expect_equal(scan$loglik, plain$loglik - log(3) * sum(people$scanner == "old"))
  expect_within(mean(scan$h2), 0.5, 0.03)
  expect_gt(mean(quick_scan(stretched, people, ~scanner, robust = FALSE)$table$h2), 0.6)
  expect_refusal(quick_scan(y, people, variance_by = "fam"), "share a level|needs 10 people")
})

test_that("rescans divide E into what is stable and what is error", {
  people <- transform(sem_families(40, 40), subject = paste0("s", 1:160), sex = NULL)
  rows <- c(1:160, 1:30, 101:130, 1:3)
  y <- add_noise(scan_traits(people, 6)[rows, ], 0.5)
  y[-(1:160), 2] <- NA
  visits <- people[rows, ]
  scan <- scan_of(y, visits, person = "subject", intervals = TRUE)
  same <- function(x) outer(x, x, `==`)
  additive <- same(visits$fam) * pmax(twin_relatedness(visits), same(rows))
  kernels <- list(additive, same(visits$fam), same(rows), diag(length(rows)))
  # The three third scans are too few for a mean of their own.
  x <- cbind(1, visits$age, duplicated(rows))
  best <- nlminb(rep(0.3, 4), lower = c(0, 0, 0, 1e-3), function(variances) {
    -dense_loglik(y[, 1], x, Reduce(`+`, Map(`*`, variances, kernels)))
  })
  v <- best$par
  expect_within(scan$loglik[1], -best$objective, 1e-4)
  expect_within(
    unlist(scan[1, c("h2", "e2", "reliability", "h2_corrected")]),
    c(c(v[1], v[3] + v[4], sum(v[1:3])) / sum(v), v[1] / sum(v[1:3])), 1e-3
  )
  expect_equal(scan$h2[2], scan_of(y[1:160, 2], people)$h2, tolerance = 1e-5)
  expect_identical(c(scan$reliability[2], scan$reliability_lower[2]), c(NA, 0))

  rownames(y) <- visits$subject
  expect_equal(scan_of(y, people, person = "subject", intervals = TRUE), scan, tolerance = 1e-6)
  expect_output(print(quick_scan(y, people, person = "subject")), "223 rows from 160 people")
  expect_refusal(scan_of(y, people), "twice in `y`.*rescans")
  expect_refusal(scan_of(y[c(1:160, 7), ], people, person = "subject"), "repeated exactly")
  expect_refusal(scan_of(y, people, person = "subject", with = "y1"), "one row per person")
})

test_that("rescans recover the reliability, and keep the family-wise error", {
  people <- transform(flat_families(150, 150), subject = 1:600)
  # As in many studies, it is the MZ twins who came back.
  rows <- c(1:600, 1:120)
  y <- add_noise(scan_traits(people, 300, a = 0.6, c = 0.2)[rows, ], 0.5)
  scan <- quick_scan(y, people[rows, ], person = "subject", intervals = TRUE)$table
  expect_within(colMeans(scan[c("h2", "reliability", "h2_corrected")]), c(0.48, 0.8, 0.6), 0.03)
  expect_gt(mean(scan$reliability_lower < 0.8 & 0.8 < scan$reliability_upper), 0.91)
  expect_gt(mean(scan$h2_corrected_lower < 0.6 & 0.6 < scan$h2_corrected_upper), 0.91)
  studies <- if (is_slow_run()) 400 else 20
  errors <- vapply(seq_len(studies), function(seed) {
    y <- add_noise(scan_traits(people, 10, a = 0, c = 0.6, seed = seed)[rows, ], 0.7, seed)
    any(quick_scan(y, people[rows, ], NULL, 99, seed, person = "subject")$table$p_fwe <= 0.05)
  }, TRUE)
  show_rates(mean(errors))
  expect_lte(sum(errors), qbinom(0.995, studies, 0.05))
})
