fit_split <- function(pairs, train, test = as.integer(train == 0), iterations = 1, ...) {
  settings <- list(
    protocol = "holdout", test_share = 0.3, alpha = c(200, 100, 10, 1, 0.1, 0.01, 0.001),
    trees = 100, depth = 5, mtry = floor(sqrt(ncol(pairs$x))),
    seed = sum(train * seq_along(train)) %% 1e6
  )
  pairs$family <- seq_along(train)
  study <- classifier_study(pairs, utils::modifyList(settings, list(...)))
  split <- list(train = train, test = test)
  raw <- run_engine(function(job) learn_resample_cpp(study, iterations, split, job), "Test", 1, 1)
  c(raw, alpha = study$alpha[raw$choice[1]])
}

test_that("ridge and the forest agree with scikit-learn and ranger on the same rows", {
  peers <- read_fixture("learn-peers")
  pairs <- hcp_pairs()
  fits <- apply(peers$train, 1, fit_split, pairs = pairs)
  take <- function(...) sapply(fits, `[[`, c(...))
  expect_equal(take("alpha"), peers$alpha_by_pair)
  expect_within(t(take("ridge", "weights")), peers$ridge_weights, 1e-8)
  expect_within(take("ridge", "auc"), peers$ridge_auc, 1e-10)
  leaky <- apply(peers$train, 1, fit_split, pairs = pairs, protocol = "han2020", trees = 1)
  expect_equal(sapply(leaky, `[[`, "alpha"), peers$alpha_by_copy)
  for (peer in peers$forests) {
    expect_within(mean(take("forest", "auc")), peer$auc, 0.02)
    expect_gt(cor(rowMeans(take("forest", "weights")), peer$importance), 0.95)
  }
})

test_that("linear models match their definitions, also with more traits than pairs", {
  withr::local_seed(1)
  for (traits in c(1, 6, 70)) {
    pairs <- list(x = matrix(abs(rnorm(40 * traits)), 40), is_mz = rep(c(TRUE, FALSE), 20))
    train <- c(rep(1:3, 10), integer(10))
    rows <- rep(seq_along(train), train)
    x <- scale(pairs$x[rows, , drop = FALSE], scale = FALSE)
    y <- 2 * pairs$is_mz[rows] - 1
    ridge <- function(keep, alpha) {
      design <- cbind(1, x)[keep, ]
      solve(crossprod(design) + diag(c(0, rep(alpha, traits))), crossprod(design, y[keep]))
    }
    alphas <- 10^seq(-1, 3, by = 0.25)
    errors <- sapply(alphas, function(alpha) {
      unseen <- function(i) c(1, x[i, ]) %*% ridge(rows != rows[i], alpha)
      sum((y - sapply(seq_along(rows), unseen))^2)
    })
    fit <- fit_split(pairs, train, alpha = alphas, trees = 1)
    expect_equal(fit$alpha, alphas[which.min(errors)])
    weights <- ridge(TRUE, fit$alpha)[-1]
    expect_within(fit$ridge$weights, weights, 1e-10)
    expect_within(fit$univariate, apply(x, 2, function(column) coef(lm(y ~ column))[2]), 1e-10)
    score <- x %*% weights
    expect_within(fit$haufe, crossprod(x, score) / sqrt(sum(score^2) * length(y)), 1e-10)
    held_out <- sweep(pairs$x[31:40, , drop = FALSE], 2, attr(x, "scaled:center")) %*% weights
    expect_equal(fit$ridge$accuracy, mean((held_out + mean(y) > 0) == pairs$is_mz[31:40]))
  }
})

test_that("ridge chooses the same penalty where its products come in blocks", {
  withr::local_seed(1)
  is_mz <- rep(c(TRUE, FALSE), 600)
  pairs <- list(x = matrix(abs(rnorm(1200 * 150, sd = 1.1 - 0.1 * is_mz)), 1200), is_mz = is_mz)
  train <- rep(1:0, c(1100, 100))
  y <- 2 * is_mz[train > 0] - 1
  parts <- svd(scale(pairs$x[train > 0, ], scale = FALSE))
  alphas <- 10^seq(1, 4, by = 0.05)
  errors <- sapply(alphas, function(alpha) {
    kept <- parts$d^2 / (parts$d^2 + alpha)
    residuals <- y - parts$u %*% (kept * crossprod(parts$u, y))
    sum((residuals / (1 - 1 / 1100 - parts$u^2 %*% kept))^2)
  })
  fit <- fit_split(pairs, train, alpha = alphas, trees = 1)
  expect_equal(fit$alpha, alphas[which.min(errors)])
  weights <- parts$v %*% (parts$d / (parts$d^2 + fit$alpha) * crossprod(parts$u, y))
  expect_within(fit$ridge$weights, weights, 1e-10)
})

test_that("trees find an exact rule in small and large samples, with or without ties", {
  withr::local_seed(2)
  for (n in c(600, 90000)) {
    x <- cbind(runif(n), sample(0:4, n, TRUE), matrix(runif(n * 9), n))
    pairs <- list(x = x, is_mz = x[, 1] < 0.7 & x[, 2] >= 2)
    fit <- fit_split(pairs, rep(c(1L, 1L, 1L, 0L), n / 4), trees = 2, depth = 2, mtry = 11)
    expect_gt(fit$forest$accuracy, 0.98)
    expect_equal(sum(fit$forest$weights[1:2]), 1)
  }
})

test_that("deep trees remember every training pair", {
  withr::local_seed(3)
  pairs <- list(x = matrix(runif(9000), 3000), is_mz = runif(3000) < 0.5)
  everyone <- rep(1L, 3000)
  expect_equal(
    fit_split(pairs, everyone, everyone, trees = 99, depth = 1000)$forest$auc, 1, tolerance = 1e-4
  )
})

test_that("shallow trees, which grow together, agree with trees that grow one at a time", {
  withr::local_seed(4)
  for (digits in c(0, 1, 9)) {
    x <- round(matrix(rnorm(41 * 5), 41), digits)
    pairs <- list(x = x, is_mz = x[, 1] + x[, 2]^2 + rnorm(41) > 1)
    train <- rep_len(c(1L, 2L, 0L, 0L), 41)
    # So few pairs are parted within six levels, where the limit of depth changes only the method.
    forest <- function(depth) {
      fit_split(pairs, train, trees = 20000, depth = depth, mtry = 2)$forest
    }
    expect_within(forest(6)$weights, forest(7)$weights, 0.01)
    expect_within(forest(6)$auc, forest(7)$auc, 0.03)
  }
})

test_that("a tree looks past candidates that cannot be cut", {
  pairs <- list(x = cbind(matrix(1, 40, 9), 1:40), is_mz = 1:40 > 20)
  forest <- fit_split(pairs, rep(1:0, 20), depth = 1, mtry = 1)$forest
  expect_equal(c(forest$weights), rep(0:1, c(9, 1)))
  expect_gt(forest$auc, 0.99)
})

test_that("every set of vector instructions gives the same results", {
  run <- function(kernels) {
    withr::local_envvar(HERITWIN_KERNELS = kernels)
    data <- hcp_synthetic
    data$PMAT24_A_CR[1:50] <- NA
    lapply(list(hcp_synthetic, data), function(data) {
      list(
        quick_classify(data, hcp_measures$trait, 3)[c("splits", "weights")],
        twin_identify(data, hcp_measures$trait, "fam", "zyg", permutations = 9, seed = 1)
      )
    })
  }
  portable <- run("portable")
  expect_equal(run("avx2"), portable, tolerance = 1e-10)
  expect_equal(run("avx512"), portable, tolerance = 1e-10)
})

test_that("tied scores give an AUC of a half and a diagonal ROC curve", {
  pairs <- list(x = matrix(1, 20, 2), is_mz = rep(c(TRUE, FALSE), 10))
  fit <- fit_split(pairs, rep(1:0, each = 10))
  expect_equal(c(fit$forest$auc, fit$forest$accuracy, fit$ridge$auc), rep(0.5, 3))
  expect_equal(fit$forest$roc[, 1], seq(0, 1, by = 0.02))
})
