test_that("with no heritability, accuracy is a half and p-values are uniform", {
  skip_unless_slow()
  results <- withr::with_seed(1, do.call(rbind, lapply(1:200, function(i) {
    data <- trait_twins(149, 90, numeric(37), c2 = 0.3)
    glance(quick_classify(data, iterations = 10, permutations = 19, seed = i))
  })))
  for (method in split(results, results$method)) {
    expect_within(c(mean(method$accuracy), mean(method$auc)), 0.5, 0.02)
    expect_gt(chisq.test(tabulate(ceiling(round(20 * method$p.value) / 2), 10))$p.value, 0.01)
    expect_lte(sum(method$p.value <= 0.05), qbinom(0.995, 200, 0.05))
  }
})

test_that("a variance that follows age or sex is not taken for genes", {
  withr::local_seed(2)
  for (cause in c("age", "sex")) {
    p <- confounded_classifier_p(60, cause, 100, 100, strength = 3)
    unblocked <- confounded_classifier_p(15, cause, 100, 100, strength = 3, blocks = FALSE)
    for (method in 1:2) {
      expect_rate_at_most(p[method, ] <= 0.05, 0.05)
      expect_rate_above(unblocked[method, ] <= 0.05, 0.05)
    }
  }
})

test_that("under such confounding, at most 7% of p-values are significant", {
  skip_unless_slow()
  withr::local_seed(3)
  for (design in list(list("age", 50, 50), list("age", 450, 150), list("sex", 100, 300))) {
    p <- do.call(confounded_classifier_p, c(300, design))
    expect_rate_at_most(p[1, ] <= 0.05, 0.05)
    expect_rate_at_most(p[2, ] <= 0.05, 0.05)
  }
})
