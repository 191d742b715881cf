sessions <- y ~ 1 + (1 | fam / subj / session)

# h2 is 0.6 and c2 is 0. Everyone gains `practice` from the first session to the later ones.
practised_study <- function(families, practice, count = 2) {
  data <- twin_grid(families, trial = 1:3, session = seq_len(count))
  day <- 0.5 * twin_normal(data, 0, 0, data$session)
  cbind(data, y = twin_normal(data, 0.6, 0.3) + day + practice * (data$session > 1) +
    rnorm(nrow(data), 0, 0.5))
}

test_that("a practice effect is not taken from the shared environment", {
  expect_remedied("Practice", 8, function() practised_study(800, 1.2), sessions, "c2[y]", 0)
})

test_that("intervals cover c2 with a practice effect", {
  skip_unless_slow()
  for (design in list(c(600, 1, 2), c(1000, 1.2, 3))) {
    simulate <- function() practised_study(design[1], design[2], design[3])
    expect_remedied(toString(design), 200, simulate, sessions, "c2[y]", 0)
  }
})

data <- withr::with_seed(1, practised_study(40, 1, count = 3))

test_that("sessions' means give the model with a factor for the session", {
  fit <- short_hlm(sessions, data, seed = 1)
  written <- short_hlm(y ~ factor(session) + (1 | fam / subj / session), data, seed = 1)
  expect_named(coef(fit), c("(Intercept)", "session2", "session3"))
  expect_within(coef(fit)[-1], coef(written)[-1], 0.02)
  expect_within(logLik(fit), logLik(written), 0.3)
  expect_output(print(summary(fit)), "Each\\s+session\\s+was\\s+given\\s+its\\s+own\\s+mean")
  expect_equal(predict(fit, data), predict(fit))
  by_session <- predict(fit, data.frame(session = c(1:3, 9)))
  expect_equal(by_session[[4]], mean(by_session[1:3]))
  expect_equal(predict(fit, data.frame(x = 1))[[1]], by_session[[4]])
})

test_that("dated sessions count from each person's first", {
  dated <- transform(data, session = as.Date("2020-01-01") + 7 * fam + 100 * session)
  fit <- quick_hlm(sessions, dated)
  expect_equal(coef(fit), coef(quick_hlm(sessions, data)))
  expect_equal(predict(fit, dated), predict(fit))
})

test_that("each condition has sessions' means, and a covariate that follows them is left alone", {
  data$cond <- c("a", "b", "b")
  terms <- function(formula) names(coef(quick_hlm(formula, data)))[-1]
  expect_equal(
    terms(y ~ cond + (0 + cond | fam / subj / session)),
    c("condb", "session2", "session3", "session2:b - a", "session3:b - a")
  )
  expect_equal(terms(y ~ I(session + fam / 50) + (1 | fam / subj / session)), "I(session + fam/50)")
  expect_length(terms(y ~ cond * factor(session) + (0 + cond | fam / subj / session)), 5)
})
