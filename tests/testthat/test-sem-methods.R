people <- sem_peer_samples()$three

test_that("a fit answers the generics", {
  fit <- fit_sem(cbind(y1, second = y2) ~ age, people, type = "ae")
  expect_named(coef(fit), c("y1:(Intercept)", "y1:age", "second:(Intercept)", "second:age"))
  expect_equal(rowMeans(confint(fit)), coef(fit))
  expect_equal(BIC(fit), -2 * fit$loglik + 10 * log(nobs(fit)))
  expect_identical(tidy(fit)$term[c(1, 9)], c("h2", "y1:(Intercept)"))
  expect_identical(
    glance(fit)$families, length(unique(people$fam[!is.na(people$y1) | !is.na(people$y2)]))
  )
  rows <- as.integer(rownames(fitted(fit)))
  expect_equal(unname(fitted(fit) + residuals(fit))[, 2], people$y2[rows])
  expect_match(capture.output(summary(fit))[1], "^Analysed")
  expect_output(print(fit), "AE model")
  expect_refusal(confint(fit, "h2"), "heritability")
  expect_refusal(predict(fit, people["fam"]), "age")
})

test_that("a formula may use a dot, a matrix, constants and awkward names", {
  named <- setNames(
    people[c("fam", "zyg", "age", "y1")], c("fam", "zyg", "\u00e2ge in years", "my y")
  )
  expect_equal(fit_sem(`my y` ~ ., named)$loglik, fit_sem(y1 ~ age, people)$loglik)
  people$both <- cbind(people$y1, people$y2)
  degree <- 2
  fit <- fit_sem(both ~ poly(age, degree), people)
  expect_equal(fit$loglik, fit_sem(cbind(y1, y2) ~ age + I(age^2), people)$loglik)
  expect_equal(predict(fit, people[fit$data$rows[1:2], ]), fitted(fit)[1:2, ], ignore_attr = TRUE)
})

test_that("a fit holds nothing of its caller, and works once saved", {
  fit <- local({
    ballast <- runif(1e6)
    do.call(twin_sem, list(y1 ~ age, cbind(people, secret = "hidden text"), "fam", "zyg"))
  })
  bytes <- serialize(fit, NULL)
  expect_lt(length(bytes), 2e5)
  expect_refusal(update(fit, . ~ sex), "hold sex.*give .data")
  expect_length(grepRaw("hidden text", bytes), 0)
  expect_identical(heritability(unserialize(bytes)), heritability(fit))
  expect_equal(update(unserialize(bytes), type = "ace")$loglik, anova(fit)$logLik[4])
})

test_that("simulated samples come from the fitted model", {
  large <- sem_families(2000, 2000, exchangeable(0.5, 0.7), 0, e = diag(c(0.5, 2)), siblings = 1)
  large <- large[withr::with_seed(1, sample(nrow(large))), ]
  fit <- fit_sem(cbind(y1, y2) ~ age, large, type = "ae")
  expect_identical(simulate(fit, 2, seed = 1), simulate(fit, 2, seed = 1))
  large[c("y1", "y2")] <- simulate(fit, seed = 1)$sim_1
  again <- update(fit, data = large)
  expect_within(unlist(again$components), unlist(fit$components), 0.15)
  expect_within(coef(again), coef(fit), 0.06)

  large$grade <- cut(large$y1, c(-Inf, 0, 1, Inf), ordered_result = TRUE)
  ordinal <- fit_sem(grade ~ sex, large, type = "ae")
  large$grade <- simulate(ordinal, seed = 1)$sim_1
  again <- update(ordinal, data = large)
  expect_within(c(coef(again), again$components$A), c(coef(ordinal), ordinal$components$A), 0.08)
})

test_that("every plot draws", {
  withr::local_pdf(NULL)
  fits <- list(
    fit_sem(cbind(y1, y2) ~ age, people), fit_sem(y1 > 0 ~ 1, people, type = "ade", group = "sex"),
    fit_sem(y1 ~ 1, people, type = "e")
  )
  for (fit in fits) {
    for (type in c("shares", "twins", "paths")) expect_silent(print(plot(fit, type)))
  }
  expect_equal(plot(fits[[1]])$data$estimate, share_of(heritability(fits[[1]]), share_names))
  expect_silent(print(plot(genetic_cor(fits[[1]]), c("rG", "rE"), cluster = TRUE)))
  expect_refusal(plot(genetic_cor(fits[[1]]), "rD"), "component")
})

test_that("pairs are counted as seen under sampling weights, and as repeated by frequencies", {
  people <- transform(twin_simulate(100, 120, seed = 1), w = 1 + 4 * fam %% 2)
  pairs <- function(...) summary(fit_sem(y ~ 1, people, weights = "w", ...))$correlations$pairs
  expect_identical(pairs(), c(100L, 120L))
  expect_identical(pairs(weight_type = "frequency"), c(300L, 360L))
})
