traits <- hcp_measures$trait[11:18]
falconer <- twin_falconer(hcp_synthetic, traits, "fam", "zyg")
classifier <- quick_classify(hcp_synthetic, rev(traits))
agreement <- twin_agreement(falconer, classifier)

test_that("agreement correlates absolute weights, matched by trait", {
  ridge <- rev(tidy(classifier)$weight[tidy(classifier)$method == "ridge"])
  expected <- cor(tidy(falconer)$estimate, abs(ridge), method = "spearman")
  expect_equal(agreement$correlations["falconer", "ridge"], expected)
  expect_equal(dim(twin_agreement(falconer, classifier, haufe = TRUE)$correlations), c(5, 5))
  expect_draws(plot(agreement, domains = hcp_measures))
  expect_refusal(twin_agreement(classifier, falconer), "twin_falconer")
})

test_that("estimates are divided by reliability, where that is positive", {
  retest <- attr(hcp_synthetic, "retest")
  retest[[traits[8]]] <- -retest[[traits[8]]]
  reliability <- twin_reliability(hcp_synthetic, traits, retest, "subj")
  corrected <- twin_agreement(falconer, classifier, reliability)
  expected <- tidy(falconer)$estimate / tidy(reliability)$estimate
  expect_equal(tidy(corrected)$estimate[1:7], expected[1:7])
  expect_match(corrected$notes, traits[8])
})

test_that("the test between domains approaches the exact permutation test", {
  test <- twin_domains(agreement, hcp_measures, permutations = 20000, seed = 1)
  exact <- apply(estimates_by_method(tidy(agreement)), 2, function(x) {
    differences <- combn(8, 5, function(tasks) abs(mean(x[tasks]) - mean(x[-tasks])))
    mean(differences >= differences[1] - 1e-12)
  })
  expect_within(tidy(test)$p.value, exact, 0.012)
  expect_draws(plot(test))
  expect_refusal(twin_domains(agreement, hcp_measures[1:17, ]), traits[8])
  expect_refusal(twin_domains(agreement, transform(hcp_measures, domain = "a")), "two domains")
})

test_that("after the correction, the test is that of a regression on reliability", {
  all <- hcp_measures$trait
  reliability <- twin_reliability(hcp_synthetic, all, attr(hcp_synthetic, "retest"), "subj")
  corrected <- twin_agreement(
    twin_falconer(hcp_synthetic, all, "fam", "zyg"), quick_classify(hcp_synthetic, all), reliability
  )
  test <- twin_domains(corrected, hcp_measures, 20000, seed = 1)
  r <- tidy(reliability)$estimate
  first <- hcp_measures$domain == names(test$domains)[1]
  weight <- ifelse(first, 1 / sum(first), -1 / sum(!first)) / r
  measured <- estimates_by_method(tidy(corrected)) * r
  p <- function(formula) coef(summary(lm(formula)))["weight", 4]
  expected <- c(p(measured[, 1] ~ 0 + r + weight), p(measured[, "ridge"] ~ r + weight))
  expect_within(tidy(test)$p.value[c(1, 3)], expected, 0.03)
  floor <- coef(lm(measured[, "ridge"] ~ r))[[1]]
  expect_equal(tidy(test)$expected[c(1, 3)], c(0, floor * sum(weight)))
  lines <- drawn(plot(test), "GeomVline")$xintercept
  expect_equal(lines, abs(tidy(test)$difference - tidy(test)$expected))

  corrected$reliability <- NULL
  expect_refusal(twin_domains(corrected, hcp_measures), "older version")
  paper <- twin_domains(corrected, hcp_measures, 99, robust = FALSE)
  expect_equal(tidy(paper)$difference, tidy(test)$difference)
})

test_that("a second visit that is higher for everyone is as reliable", {
  retest <- attr(hcp_synthetic, "retest")
  higher <- replace(retest, traits, lapply(retest[traits], function(x) x + sd(x, TRUE) / 2))
  reliability <- function(retest) tidy(twin_reliability(hcp_synthetic, traits, retest, "subj"))
  expect_equal(reliability(higher), reliability(retest))
})
