test_that("heritable traits are detected and get the largest weights", {
  data <- withr::with_seed(1, trait_twins(200, 150, c(0.9, 0.9, 0, 0, 0, 0)))
  fit <- quick_classify(data, permutations = 19, tuning = 2)
  expect_equal(glance(fit)$method, c("ridge", "forest"))
  expect_equal(glance(fit)$p.value, c(0.05, 0.05))
  expect_true(all(glance(fit)$auc > 0.7))
  weights <- tidy(fit, haufe = TRUE)
  expect_equal(unique(tidy(fit)$method), c("univariate", "ridge", "forest"))
  for (method in split(weights, weights$method)) {
    expect_setequal(method$trait[order(-abs(method$weight))][1:2], c("X1", "X2"))
  }
  expect_true(all(weights$weight[weights$trait == "X1" & weights$method != "forest"] < 0))
  expect_true(all(fit$tuning$accuracy > 0.6))
  expect_output(print(summary(fit)), "^Analysed: 700 people")
  for (type in c("weights", "accuracy", "roc", "tuning")) expect_draws(plot(fit, type))
})

test_that("on null data the default is at chance and the paper's protocol is not", {
  results <- withr::with_seed(2, lapply(1:30, function(i) {
    data <- trait_twins(149, 90, numeric(37))
    lapply(c("holdout", "han2020"), function(protocol) {
      fit <- quick_classify(data, iterations = 10, protocol = protocol, tuning = 1, seed = i)
      c(glance(fit)$accuracy, glance(fit)$auc, mean(fit$tuning$accuracy))
    })
  }))
  expect_within(rowMeans(sapply(results, `[[`, 1)), 0.5, 0.03)
  leaky <- rowMeans(sapply(results, `[[`, 2))
  expect_within(leaky[1:4], c(0.58, 0.76, 0.6, 0.84), 0.04)
  expect_gt(leaky[5], 0.65)
})

test_that("the paper's protocol says that it leaks", {
  fit <- quick_classify(hcp_synthetic, hcp_measures$trait, protocol = "han2020")
  expect_output(print(fit), "leaks")
  expect_match(plot(fit, "roc")$labels$caption, "leaks")
  expect_equal(glance(fit)$p.value, c(NA_real_, NA_real_))
})

test_that("order, ids, units and threads change nothing", {
  withr::local_seed(3)
  traits <- hcp_measures$trait[c(1, 4, 13:20)]
  data <- hcp_synthetic
  data$NEOFAC_O[1:30] <- NA
  run <- function(data, cores) {
    fit <- quick_classify(data, traits, permutations = 5, tuning = 2, cores = cores)
    fit[c("splits", "weights", "permuted", "tuning", "roc")]
  }
  stream <- .Random.seed
  expected <- run(data, 1)
  expect_identical(.Random.seed, stream)
  expect_identical(run(data, 2), expected)
  expect_equal(run(disguise(data, traits), 2), expected, tolerance = 1e-7)
})

test_that("everyone who is not in a same-sex pair is counted", {
  data <- withr::with_seed(4, trait_twins(20, 20, c(0.5, 0.5)))
  data$Sex <- replace(rep("F", 80), c(21, 3), c("M", "female"))
  data$zyg[data$fam == 22] <- "DZOS"
  data[1, c("X1", "X2")] <- NA
  data <- rbind(data, transform(data[c(2, 4), ], zyg = c("sib", "MZ"), X1 = 0, X2 = 1))
  fit <- quick_classify(data)
  expect_equal(left_out_rows(fit), c(
    "missing every trait" = 1, "not a twin" = 1, "no co-twin" = 1, "opposite-sex pair" = 4
  ))
  expect_equal(fit$pairs, c(MZ = 21, DZ = 18))
  expect_equal(quick_classify(data, sex = FALSE)$pairs, c(MZ = 21, DZ = 19))
})

test_that("a family's pairs stay on one side of a split", {
  # Quadruplets who are two copies of a pair would be recognised across a leaky split.
  pairs <- withr::with_seed(5, trait_twins(60, 60, numeric(20)))
  singles <- transform(pairs[1:120, ], fam = fam + 1000)
  copies <- transform(pairs[1:120, ], X1 = X1 + 0.01)
  fit <- quick_classify(rbind(pairs, copies, singles), depth = Inf)
  expect_equal(sum(fit$pairs), 360)
  expect_lt(glance(fit)$auc[2], 0.65)
})

test_that("gaps and covariates cannot pass for heritability", {
  data <- withr::with_seed(6, trait_twins(150, 150, numeric(6)))
  gappy <- data
  gappy[151:300, c("X1", "X2", "X3")] <- NA
  gappy$X7 <- 1
  fit <- quick_classify(gappy)
  expect_lt(max(glance(fit)$auc), 0.62)
  expect_match(fit$census$notes, "no variation: X7", all = FALSE)
  expect_match(fit$census$notes, "450 of 1,800", all = FALSE)

  data$dose <- c(rep(0:1, each = 150), numeric(300))
  data$X1 <- data$X1 + 10 * data$dose
  expect_gt(min(glance(quick_classify(data))$auc), 0.95)
  expect_lt(max(glance(quick_classify(data, covariates = ~dose))$auc), 0.62)
})

test_that("bad requests are refused by name", {
  data <- withr::with_seed(7, trait_twins(10, 10, c(0, 0)))
  expect_refusal(quick_classify(data[data$fam < 14, ]), "10 MZ and 3 DZ")
  expect_refusal(quick_classify(data, "height"), "height")
  expect_refusal(quick_classify(transform(data, X1 = "1,73")), "X1.*1,73")
  expect_refusal(quick_classify(transform(data, X1 = 1, X2 = 2)), "no variation")
  expect_refusal(quick_classify(data, alpha = 0), "alpha")
  expect_refusal(quick_classify(data, mtry = 3), "mtry")
  expect_refusal(quick_classify(data, covariates = "age"), "one-sided")
  expect_refusal(quick_classify(data[rep(1:40, 5), ]), "twin_aggregate")
  expect_refusal(plot(quick_classify(data), "tuning"), "tuning")
  expect_refusal(check_classifier_size(3000, 3000, 1), "cannot both number more than 2,000")
})

test_that("gaps in one zygosity leave the forest at chance, on fine and coarse scales", {
  for (digits in c(8, 0)) {
    auc <- vapply(1:30, function(seed) {
      withr::local_seed(seed)
      data <- trait_twins(150, 150, numeric(6))
      for (name in x_columns(data)) {
        data[[name]] <- replace(round(2 * data[[name]], digits), sample(151:300, 120), NA)
      }
      glance(quick_classify(data, iterations = 10, seed = seed))$auc[2]
    }, 0)
    # Three standard errors. Filling with copies gives 0.45 on the fine scale.
    expect_within(mean(auc), 0.5, 0.024)
  }
})

test_that("zygosity is permuted only within blocks, and the summary says so", {
  data <- withr::with_seed(1, trait_twins(40, 40, c(0.95, 0.95)))
  data$site <- data$zyg
  free <- quick_classify(data, permutations = 19)
  expect_equal(glance(free)$p.value, c(0.05, 0.05))
  # No label can move between sites, so the permuted accuracies are the true one.
  blocked <- quick_classify(data, permutations = 19, blocks = "site")
  expect_within(colMeans(blocked$permuted), glance(free)$accuracy, 0.03)
  expect_identical(blocked$splits, free$splits)
  expect_output(print(blocked), "confounded with site.*within strata of site")
  expect_refusal(quick_classify(data, blocks = "scanner"), "scanner")
})
