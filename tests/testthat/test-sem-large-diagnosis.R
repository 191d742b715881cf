test_that("a diagnosis in large families is fitted whole, and in pairs of close relatives", {
  people <- clans(35)
  whole <- fit_clans(ill ~ 1, people)
  pairs <- update(whole, pairwise = TRUE)
  expect_identical(c(whole$likelihood, pairs$likelihood), c("approximate", "pairwise"))
  expect_match(choice_sentences(whole$census), "largest family has 47 people", all = FALSE)
  for (fit in list(whole, pairs)) expect_false(covers_share(fit, 0.5)[["miss"]] > 0)
  expect_within(whole$components$A, fit_clans(y ~ 1, people)$components$A, 0.12)
  # Without resemblance, every value counts exactly once in either likelihood.
  independent <- sum(dbinom(people$ill, 1, mean(people$ill), log = TRUE))
  for (fit in list(whole, pairs)) expect_within(update(fit, type = "e")$loglik, independent, 1e-3)
  reversed <- people[rev(seq_len(nrow(people))), ]
  expect_equal(update(pairs, data = reversed)$loglik, pairs$loglik)
})

test_that("several traits with gaps count each value once among close relatives", {
  people <- transform(clans(12), grade = ordered(replace(id %% 3, id %% 5 == 0, NA)))
  data <- fit_clans(cbind(ill, grade) ~ 1, people, type = "e", pairwise = TRUE)$data
  pairs <- pairwise_division(data)
  counted <- tapply(rep(pairs$weight, 2), c(pairs$first, pairs$second), sum)[-1]
  expect_identical(as.integer(names(counted)), which(t(!is.na(data$y))))
  expect_within(counted, 1, 1e-8)
})

test_that("one family has errors only when it enters whole, and a larger one is refused", {
  people <- clans(1, 8, 12)
  fit <- fit_clans(ill ~ 1, people)
  expect_match(choice_sentences(fit$census), "large and few", all = FALSE)
  expect_true(fit$converged && all(is.finite(confint(fit))))
  expect_refusal(update(fit, pairwise = TRUE), "count as fewer than 10")
  expect_refusal(fit_clans(ill ~ 1, clans(1, 20, 25)), "fewer than 10.*up to 500")
})

test_that("its intervals cover, and its test of genes keeps its level", {
  studies <- if (is_slow_run()) 100 else 6
  expect_rate_at_most(clan_studies(studies, 12, 4, 9, a = 0.4)[, "miss"], 0.06)
  skip_unless_slow()
  expect_rate_at_most(clan_studies(studies, 12, 4, 9, a = 0)[, "genes"], 0.06)
})
