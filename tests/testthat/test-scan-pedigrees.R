people <- random_pedigrees(24, generations = 3)
y <- as.matrix(people[c("y", "y2", "y")])
y[withr::with_seed(1, runif(nrow(y)) < 0.1), 3] <- NA
dimnames(y) <- NULL
scan_pedigree <- function(y, data = people, ...) {
  quick_scan(y, data, ~age, ..., person = "id", mother = "ma", father = "pa")
}

test_that("a scan of pedigrees equals twin_sem(), and the dense likelihood", {
  for (type in c("ae", "ace", "acte")) {
    scan <- scan_pedigree(y, type = type, intervals = TRUE)$table
    for (j in 2:3) {
      people$trait <- y[, j]
      fit <- fit_pedigree(trait ~ age, people, type = type, assortment = FALSE)
      expect_within(c(fit$loglik, direct_pedigree_loglik(fit, people)), scan$loglik[j], 1e-4)
      h2 <- unlist(heritability(fit)[1, c("estimate", "lower", "upper")])
      expect_within(unlist(scan[j, c("h2", "h2_lower", "h2_upper")]), h2, 1e-4)
      fit$data$estimator$corrects_tests <- FALSE
      expect_within(scan$statistic[j], anova(fit)$chisq[2], 1e-3)
    }
  }
})

test_that("a behaviour and a large factor go with pedigrees", {
  people$site <- factor(seq_len(nrow(people)) %% 15)
  scan <- twin_scan(
    y[, c(1, 3)], people, "fam", "zyg", ~site,
    type = "ae", with = "y2", person = "id", mother = "ma", father = "pa"
  )$table
  for (j in 1:2) {
    people$trait <- y[, 2 * j - 1]
    fit <- fit_pedigree(cbind(trait, y2) ~ site, people, type = "ae", assortment = FALSE)
    expect_within(c(scan$loglik[j], scan$rG[j]), c(fit$loglik, genetic_cor(fit)$estimate[1]), 1e-4)
  }
})

test_that("a matrix of relatedness gives the scan of its pedigree", {
  few <- transform(people[people$fam <= 6, ], name = paste(fam, id))
  additive <- Reduce(block_diagonal, lapply(split(few, few$fam), \(x) direct_kernels(x)$A))
  dimnames(additive) <- list(few$name, few$name)
  y <- y[people$fam <= 6, ]
  scan <- twin_scan(y, few, covariates = ~age, type = "ae", person = "name", relatedness = additive)
  expect_equal(scan$table, scan_pedigree(y, few, type = "ae")$table, tolerance = 1e-6)
})

test_that("a family too large for other models gets AE, and says so", {
  large <- random_pedigrees(1, generations = 6, couples = 30)
  expect_gt(nrow(large), max_dense_family)
  scan <- scan_pedigree(large["y"], large)
  expect_match(scan$census$choices$seen, "too large for any model but AE", all = FALSE)
  fit <- fit_pedigree(y ~ age, large, type = "ae", assortment = FALSE)
  expect_within(scan$table$loglik, fit$loglik, 1e-4)
  expect_refusal(scan_pedigree(large["y"], large, type = "ace"), "families of up to 500 people")
  expect_refusal(scan_pedigree(large["y"], large, permutations = 9), "need 20 independent families")
  large$y2[nrow(large)] <- NA
  expect_refusal(scan_pedigree(large["y"], large, with = "y2"), "both the trait and the behaviour")
})

test_that("random signs keep the family-wise error of pedigrees under AE, and find genes", {
  expect_refusal(scan_pedigree(y, permutations = 9), "need .type = .ae")
  people <- random_pedigrees(60, generations = 2)
  studies <- if (is_slow_run()) 400 else 10
  found <- vapply(seq_len(studies), function(seed) {
    noise <- withr::with_seed(seed + 1e6, matrix(rnorm(100 * nrow(people)), ncol = 100))
    # The variance differs between families, and half of the traits are skewed.
    noise <- cbind(noise[, 1:50], exp(noise[, 51:100]) - exp(0.5)) * (1 + people$fam %% 2)
    scan <- scan_pedigree(cbind(people$y, noise), people, 99, seed, "ae")$table
    is_found <- scan$p_fwe <= 0.05
    c(power = is_found[1], p = mean(scan$p[-1] < 0.05), p_fwe = any(is_found[-1]))
  }, numeric(3))
  show_rates(rowMeans(found))
  expect_gt(mean(found["power", ]), 0.8)
  expect_lte(mean(found["p", ]), 0.07)
  expect_lte(sum(found["p_fwe", ]), qbinom(0.995, studies, 0.05))
})
