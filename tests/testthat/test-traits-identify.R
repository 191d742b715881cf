traits <- hcp_measures$trait
retest <- attr(hcp_synthetic, "retest")

test_that("co-twins' ranks match dist(), with and without gaps", {
  withr::local_seed(1)
  gappy <- hcp_synthetic
  gappy[traits][matrix(runif(1189 * 37) < 0.05, 1189)] <- NA
  for (data in list(hcp_synthetic, gappy)) {
    distance <- as.matrix(dist(scale(data[traits])))
    diag(distance) <- Inf
    mz <- which(data$zyg == "MZ")
    twin <- mz + c(1, -1)
    rank <- unname(rowSums(distance[mz, ] <= distance[cbind(mz, twin)]))
    fit <- twin_identify(data, traits, "fam", "zyg", permutations = 200, seed = 1)
    expect_equal(tidy(fit), data.frame(row = mz, rank))
    expect_equal(glance(fit)$p.value, 1 / 201)
    expect_within(glance(fit)$chance, 1 / 1188, 6e-4)
  }
  again <- twin_identify(
    disguise(gappy, traits), traits, "fam", "zyg", permutations = 200, seed = 1, cores = 1
  )
  expect_equal(glance(again), glance(fit))
  expect_draws(plot(fit))
})

test_that("retests are ranked on the first visit's scale, through constant columns", {
  first <- scale(hcp_synthetic[traits])
  second <- scale(retest[traits], attr(first, "scaled:center"), attr(first, "scaled:scale"))
  own <- match(retest$subj, hcp_synthetic$subj)
  rank <- sapply(1:46, function(i) rank(colSums((t(first) - second[i, ])^2))[own[i]])
  extra <- rbind(retest, transform(retest[1, ], subj = "stranger"))
  fit <- twin_identify(
    cbind(hcp_synthetic, flat = 0), c(traits, "flat"),
    retest = cbind(extra, flat = 1), person = "subj", seed = 1, robust = FALSE
  )
  expect_equal(tidy(fit)$rank, unname(rank))
  expect_equal(left_out_rows(fit), c("retest with no first visit" = 1))
  expect_output(print(fit), "no variation: flat")
})

test_that("ties and near-empty profiles identify no one", {
  data <- data.frame(fam = rep(1:4, each = 2), zyg = "MZ", X1 = rep(0:1, each = 4))
  expect_equal(tidy(twin_identify(data, "X1", "fam", "zyg"))$rank, rep(3, 8))
  data <- withr::with_seed(2, trait_twins(20, 0, rep(0.9999, 6)))
  data[41, ] <- list(99, NA, data$X1[1], NA, NA, NA, NA, NA)
  data[2, 4:8] <- NA
  fit <- twin_identify(data, x_columns(data), "fam", "zyg")
  expect_equal(tidy(fit)$rank[1], 1)
  expect_match(fit$census$notes, "Not ranked: 1 person", all = FALSE)
})

test_that("p-values are valid when twins are no more alike than strangers", {
  p <- withr::with_seed(3, replicate(100, {
    data <- trait_twins(10, 0, numeric(3))
    glance(twin_identify(data, x_columns(data), "fam", "zyg", permutations = 49))$p.value
  }))
  expect_lt(mean(p <= 0.2), 0.3)
})

test_that("reliability is Pearson's r, and recovers the truth", {
  fit <- twin_reliability(hcp_synthetic, traits, retest[46:1, ], "subj")
  test <- cor.test(retest$NEOFAC_O, hcp_synthetic$NEOFAC_O[match(retest$subj, hcp_synthetic$subj)])
  expect_within(unlist(tidy(fit)[17, 3:5]), c(test$estimate, test$conf.int), 1e-10)
  expect_within(mean(tidy(fit)$estimate), mean(attr(hcp_synthetic, "truth")$reliability), 0.05)
  expect_draws(plot(fit, hcp_measures))
  expect_refusal(plot(fit, correlations = 1), "genetic_cor")
})

test_that("unclear requests are refused", {
  expect_refusal(twin_identify(hcp_synthetic, traits), "one of two ways")
  expect_refusal(twin_identify(hcp_synthetic, traits, retest = retest), "person")
  expect_refusal(
    twin_reliability(hcp_synthetic, traits, retest[c(1, 1:46), ], "subj"), retest$subj[1]
  )
  expect_refusal(
    twin_reliability(hcp_synthetic, traits, transform(retest, subj = 1:46), "subj"), "look like"
  )
  expect_refusal(twin_reliability(hcp_synthetic, traits, retest[-2], "subj"), "retest.*PicSeq")
})
