peers <- read_fixture("clinical")

test_that("two binary traits, and a binary trait with a score, agree with OpenMx", {
  people <- clinical_peer_sample()
  fits <- list(
    two_binary = fit_sem(cbind(b1, b2) ~ 1, people, type = "ae"),
    binary_and_score = fit_sem(cbind(b1, y2) ~ age, people, bounded = "matrices")
  )
  for (name in names(fits)) {
    fit <- fits[[name]]
    expect_identical(fit$likelihood, "exact")
    expect_within(fit$loglik, peers[[name]]$loglik, 0.01)
    expect_within(share_of(heritability(fit), "h2"), peers[[name]]$shares["A", ], 0.005)
    expect_within(genetic_cor(fit)$estimate[1], cov2cor(peers[[name]]$components$A)[2], 0.005)
  }
})

test_that("the pairwise likelihood gives lavaan's loadings, with intervals of its width", {
  items <- subset(clinical_families(traits = 5, seed = 22), member == 1)
  fit <- fit_sem(cbind(o1, o2, o3, o4, o5) ~ 1, items, type = "e", model = "common")
  expect_identical(fit$likelihood, "pairwise")
  loadings <- subset(twin_paths(fit), op == "=~")
  expect_within(loadings$estimate, peers$pairwise$estimate, 1e-3)
  expect_within((loadings$upper - loadings$lower) / 3.92 / peers$pairwise$error, 1, 0.1)
})

test_that("the pairwise likelihood is that of the pairs, each weighted by 1 / (n - 1)", {
  people <- clinical_families(20, 20, traits = 1, siblings = 3)
  fit <- fit_sem(o1 ~ 1, people, type = "ae", pairwise = TRUE)
  limits <- c(-Inf, coef(fit), Inf)
  direct <- vapply(split(people, people$fam), function(family) {
    sum(combn(nrow(family), 2, function(two) {
      level <- as.integer(family$o1[two])
      r <- c(fit$components$A) * twin_relatedness(family)[two[1], two[2]]
      log(one_factor_probability(limits[level], limits[level + 1], rep(sqrt(r), 2)))
    })) / (nrow(family) - 1)
  }, 0)
  expect_within(fit$loglik, sum(direct), 1e-3)
})

test_that("gradients and curvatures are exact for every kind of cell", {
  people <- clinical_families(20, 20, siblings = 1)
  people$o1[c(3, 20)] <- NA
  people$side <- (people$y1 > 1) - (people$y1 < -0.5)
  for (pairwise in c(FALSE, TRUE)) {
    expect_exact_derivatives(fit_sem(cbind(y2, o1) ~ age, people, type = "ae", pairwise = pairwise))
    expect_exact_derivatives(fit_sem(y1 | cens(side) ~ age, people, pairwise = pairwise))
  }
  expect_exact_derivatives(fit_sem(o1 ~ 1, people, type = "ae", moderator = ~age, reml = FALSE))
})

test_that("the order of rows and traits, units and threads change nothing", {
  people <- clinical_families(150, 150, traits = 3)
  people$o2[seq(1, 600, 7)] <- NA
  withr::local_options(mc.cores = 1)
  fit <- fit_sem(cbind(b1, o2, y3) ~ age, people, type = "ae", pairwise = TRUE)
  shuffled <- withr::with_seed(1, people[sample(nrow(people)), ])
  other <- update(fit, cbind(y3, o2, b1) ~ ., data = transform(shuffled, y3 = 50 + 10 * y3))
  expect_equal(other$loglik + 600 * log(10), fit$loglik)
  shares <- function(fit, rows) as.matrix(heritability(fit)[rows, 3:5])
  expect_within(shares(other, c(9, 5, 1)), shares(fit, c(1, 5, 9)), 1e-3)
  errors <- transform(sem_families(1500, 1500), se = abs(sin(fam)))
  results <- function(threads) {
    withr::local_options(mc.cores = threads)
    fits <- list(update(fit), fit_sem(y1 ~ age, errors, se = "se"))
    lapply(fits, function(x) c(x$loglik, vcov(x)))
  }
  expect_identical(results(2), results(1))
})

test_that("each structure recovers the shares of ordered items", {
  people <- clinical_families(1000, 1000, traits = 4)
  for (model in c("cholesky", "common", "independent", "simplex", "growth")) {
    fit <- fit_sem(cbind(o1, o2, o3, b4) ~ 1, people, model = model, type = "ae")
    expect_true(fit$converged)
    expect_within(diag(fit$components$A + fit$components$E), 1, 1e-6)
    # AE takes C, and the age that twins share, for genes.
    expect_within(diag(fit$components$A), 0.79 / 1.09, 0.07)
  }
  by_sex <- fit_sem(cbind(b1, y2) ~ 1, people, type = "ae", group = "sex", equal = "shares")
  expect_within(genetic_cor(by_sex)$estimate[1], 0.49 / 0.79, 0.07)
})

test_that("a mixed fit predicts, simulates and prints each trait in its own way", {
  people <- clinical_families(traits = 3)
  people$b1[people$sex == "F"] <- NA
  fit <- fit_sem(cbind(o2, y3, b1) ~ age + sex, people, type = "e", pairwise = FALSE)
  expect_identical(names(which(is.na(coef(fit)))), "b1:sexM")
  predicted <- predict(fit)
  expect_identical(colnames(predicted), c(paste0("o2:", 0:3), "y3", "b1"))
  expect_within(colMeans(residuals(fit), na.rm = TRUE), 0, 0.01)
  drawn <- simulate(fit, seed = 1)$sim_1
  expect_identical(lengths(lapply(drawn, levels)), c(o2 = 4L, y3 = 0L, b1 = 2L))
  expect_identical(is.na(drawn$b1), is.na(people$b1))
  expect_output(print(summary(fit)), "Levels of b1, from low to high liability: FALSE < TRUE")
})

test_that("a pairwise or weighted fit has sandwich errors and criteria, whatever robust says", {
  people <- clinical_families(traits = 3)
  fit <- fit_sem(cbind(o1, o2, o3) ~ 1, people, type = "ae", robust = FALSE)
  expect_output(print(fit), "Pairwise log-likelihood .* on 18 parameters, in effect")
  expect_equal(heritability(fit), heritability(update(fit, robust = TRUE)))
  expect_equal(AIC(fit), 2 * fit$effective_df - 2 * fit$loglik)

  # A family of weight 2 stands for one family, and not for two.
  people$w <- 1 + 4 * (people$fam %% 3 == 0)
  weighted <- fit_sem(y1 ~ age, people, type = "e", weights = "w", robust = FALSE)
  peer <- lm(y1 ~ age, people, weights = w)
  bread <- summary(peer)$cov.unscaled
  meat <- crossprod(rowsum(model.matrix(peer) * people$w * residuals(peer), people$fam))
  expect_equal(vcov(weighted), bread %*% meat %*% bread, tolerance = 1e-6)
})

test_that("anova() puts fits on one likelihood", {
  people <- clinical_families(300, 300)
  small <- fit_sem(cbind(o1, o2) ~ 1, people, type = "ae")
  large <- update(small, . ~ age, data = people)
  expect_identical(c(small$likelihood, large$likelihood), c("exact", "pairwise"))
  expect_equal(anova(small, large)$logLik, c(update(small, pairwise = TRUE)$loglik, large$loglik))
  expect_refusal(fit_sem(y1 ~ 1, people, pairwise = TRUE), "pairwise. applies to binary")
})

test_that("a categorical trait that copies a covariate or another trait is refused", {
  people <- clinical_families(50, 50)
  expect_refusal(fit_sem(cbind(y2, b1) ~ I(y1 > 0.6), people), "explain b1 completely")
  expect_refusal(fit_sem(cbind(b1, y2, well = !b1) ~ 1, people), "b1 and well have the same")
})
