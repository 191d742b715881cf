scored <- withr::with_seed(1, {
  people <- twin_simulate(200, 300, siblings = c(0, 0, 1), score = list(parents = 0.3))
  transform(people, age = runif(nrow(people), 20, 40))
})
cotwin <- function(formula, data = scored, ...) twin_cotwin(formula, data, "fam", "zyg", ...)

test_that("a score's effects within and between families are those of lm() and glm()", {
  varied <- scored[scored$fam %in% scored$fam[scored$zyg != "MZ"], ]
  varied$mean <- ave(varied$pgs, varied$fam)
  fit <- cotwin(y ~ pgs + age)
  table <- tidy(fit)
  expect_identical(table$comparison, c("population", "within DZ", "between families"))
  expect_equal(table$estimate, c(
    coef(lm(y ~ pgs + age, scored))[[2]], coef(lm(y ~ pgs + age + factor(fam), varied))[[2]],
    coef(lm(y ~ mean + I(pgs - mean) + age, varied))[[2]]
  ))
  expect_equal(
    tidy(cotwin(y > 0 ~ pgs))$estimate[3],
    coef(glm(y > 0 ~ mean + I(pgs - mean), binomial, varied))[[2]], tolerance = 1e-6
  )
  expect_match(fit$census$choices$undo, "score = FALSE", all = FALSE)
  expect_output(print(fit), "times\\s+the\\s+population")
  expect_draws(plot(fit))
})

test_that("the ratio's interval ends where its test would just reject", {
  fit <- cotwin(y ~ pgs)
  ratio <- anova(fit)[4, ]
  expect_identical(ratio$comparison, "within DZ / population")
  expect_equal(ratio$estimate, tidy(fit)$estimate[2] / tidy(fit)$estimate[1])
  expect_equal(anova(cotwin(y ~ pgs, level = 1 - ratio$p.value))$upper[4], 1)
  noise <- twin_simulate(50, 50, score = list(effect = 0), seed = 1)
  expect_identical(anova(cotwin(y ~ pgs, noise))$upper[4], Inf)
})

test_that("a score is known despite genotyping errors, wrong labels and one genotype a pair", {
  withr::local_seed(1)
  is_found <- function(data, ...) !is.null(cotwin(y ~ pgs, data, ...)$ratio)
  expect_true(is_found(transform(scored, pgs = pgs + rnorm(length(pgs), 0, 0.05))))
  expect_true(is_found(transform(scored, pgs = replace(pgs, zyg == "MZ" & duplicated(fam), NA))))
  wrong <- transform(scored, zyg = replace(zyg, fam %in% 201:208 & zyg == "DZ", "MZ"))
  expect_match(cotwin(y ~ pgs, wrong)$census$notes, "Check their zygosity", all = FALSE)
  expect_false(is_found(scored[scored$fam > 200, ]))
  expect_true(is_found(scored[scored$fam > 200, ], score = TRUE))
  # As heritable as height, and a count that is mostly zero.
  scored$pgs <- twin_simulate(200, 300, 0.93, 0, siblings = c(0, 0, 1))$y
  expect_false(is_found(scored))
  expect_false(is_found(transform(scored, pgs = pmax(pgs, 1.3))))
  # Traits in which the sexes differ as they do in height, and in the pitch of the voice.
  for (gap in c(2, 4.5, 10)) {
    sexes <- twin_simulate(300, 300, 0.9, 0.05, sex = list(mean = gap))
    expect_false(is_found(transform(sexes, pgs = y, y = rnorm(1200))))
  }
  expect_match(cotwin(y ~ I(pgs > 1), twin_simulate(score = TRUE))$census$notes, "cut into classes")
})

test_that("half siblings are not compared within families", {
  halves <- transform(scored, zyg = sub("sib", "half sibling", zyg))
  twins <- scored[scored$zyg != "sib", ]
  slopes <- function(data) tidy(cotwin(y ~ pgs, data))$estimate[-1]
  expect_equal(slopes(halves), slopes(twins))
})

test_that("the correction for reliability is the method of moments, and finds the true effect", {
  people <- twin_simulate(4000, 4000, exposure = list(effect = 0.4, reliability = 0.8), seed = 1)
  plain <- tidy(cotwin(y ~ x, people))
  corrected <- tidy(cotwin(y ~ x, people, reliability = 0.8))
  gaps <- lapply(people[people$zyg == "MZ", c("x", "y")], function(x) diff(matrix(x, 2)))
  moments <- mean(gaps$x * gaps$y) / (mean(gaps$x^2) - 2 * 0.2 * var(people$x))
  expect_equal(corrected$estimate[c(1, 3)], c(plain$estimate[1] / 0.8, moments))
  expect_lt(plain$upper[3], 0.3)
  expect_within(corrected$estimate, 0.4, 0.07)
  expect_equal(corrected$p.value, plain$p.value)
  expect_equal(tidy(cotwin(y ~ x, people, reliability = 1)), plain)
  expect_refusal(cotwin(y ~ x, people, reliability = 0.5), "all the differences in x .within MZ")
  expect_refusal(cotwin(y ~ x, people, reliability = 80), "above 0 and up to 1")
  expect_refusal(cotwin(y ~ I(x > 0), people, reliability = 0.9), "one continuous term")
  expect_refusal(cotwin(y ~ pgs, reliability = 0.9), "MZ twins have the same value of pgs")
})
