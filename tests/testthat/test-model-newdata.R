people <- transform(moderated_twins(200, slopes = c(0.25, 0, 0)), age = 50 + 10 * m)
moderated <- function(moderator) fit_sem(y1 ~ 1, people, type = "ae", moderator = moderator)
h2_at <- function(fit, ...) share_of(heritability(fit, at = list(...)), "h2")

test_that("a moderator's term keeps the values that it had in the fit", {
  plain <- h2_at(moderated(~age), age = c(35, 60))
  centred <- c(~ I(age - mean(age)), ~ I((age - median(age)) / sd(age)), ~ I(2 * scale(age)))
  for (moderator in centred) {
    expect_within(h2_at(moderated(moderator), age = c(35, 60)), plain, 1e-4)
  }
  people$old <- people$age > stats::median(people$age)
  split <- h2_at(fit_sem(y1 ~ 1, people, type = "ae", moderator = ~old), old = TRUE)
  expect_within(h2_at(moderated(~ I(age > median(age))), age = c(70, 80)), split, 1e-4)
})

dependent_terms <- c(
  "I(age - mean(age))", "cut(age, quantile(age, 0:3 / 3), include.lowest = TRUE)", "cut(age, 3)",
  "rank(age)", "as.numeric(factor(sex))", "poly(age - min(age), 2)", "I(scale(age)^2)",
  "ave(m, fam)", "offset(age / max(age))"
)

test_that("a few rows are predicted as they were among all", {
  for (term in dependent_terms) {
    fit <- fit_sem(stats::reformulate(term, "y1"), people, type = "ae")
    for (rows in list(7, c(1, 300))) {
      expect_equal(unname(predict(fit, people[rows, ])), unname(fitted(fit)[rows]), label = term)
    }
  }
  ranked <- fit_sem(y1 ~ rank(age), people, type = "ae")
  expect_refusal(predict(ranked, data.frame(age = 50.123)), "age depends on all the rows")
  banded <- fit_sem(y1 ~ cut(age, 3), people, type = "ae")
  expect_equal(
    predict(banded, data.frame(age = c(people$age[1] + 1e-6, NA))), c(fitted(banded)[1], `2` = NA)
  )
})

test_that("the Bayesian model's terms keep theirs too", {
  formula <- y1 ~ I(age - mean(age)) + I(m > median(m)) + s(I(age / max(age)), k = 4) + (1 | fam)
  fit <- suppressWarnings(twin_hlm(formula, people, "zyg", chains = 1, iter = 100, seed = 1))
  expected <- function(...) as.vector(as.matrix(fitted(fit, ..., re_formula = NA))[, 1])
  expect_equal(expected(newdata = people[c(1, 300), ]), expected()[c(1, 300)])
})

test_that("a term made of postcodes or ids shows its own levels, and none of theirs", {
  people$postcode <- sprintf("PC%03dZ", people$fam %% 120)
  people$number <- 731000 + people$fam %% 120
  people$fam <- sprintf("FAM%03dX", people$fam)
  urban <- unique(people$postcode)[1:60]
  wealth <- stats::setNames(sin(1:120), unique(people$postcode))
  private <- "PC[0-9]{3}Z|FAM[0-9]{3}X|(^|[^.0-9])731,?[0-9]{3}"
  moderators <- c(
    ~ I(postcode %in% urban), ~ I(number %% 2 == 0), ~ wealth[postcode],
    ~ poly(wealth[postcode], 2), ~ I(substr(fam, 6, 6) > "4") + m
  )
  for (moderator in moderators) {
    fit <- fit_sem(y1 ~ 1, people, type = "ae", moderator = moderator)
    expect_no_match(c(utils::capture.output(summary(fit)), format(unlist(plot(fit)$data))), private)
  }
  fit <- fit_sem(y1 ~ 1, people, type = "ae", moderator = moderators[[1]])
  shares <- subset(heritability(fit), component == "h2")
  expect_identical(shares[["I(postcode %in% urban)"]], c(FALSE, TRUE))
  expect_equal(h2_at(fit, postcode = urban[1]), shares$estimate[2])
  expect_equal(h2_at(fit, `I(postcode %in% urban)` = TRUE), shares$estimate[2])
  expect_equal(predict(fit, people[1:2, ]), fitted(fit)[1:2])
  path <- withr::local_tempfile(fileext = ".html")
  skip_without_pandoc()
  twin_report(fit, path)
  expect_no_match(gsub("base64,[^\"]*", "", readLines(path)), "PC[0-9]{3}Z|FAM[0-9]{3}X")
})

test_that("a saved fit gives its tables where the moderator's function is gone", {
  assign("per_decade", function(x) x / 10, globalenv())
  fit <- moderated(~ per_decade(age) + sex)
  shares <- heritability(fit)
  rm("per_decade", envir = globalenv())
  expect_equal(heritability(fit), shares)
  expect_output(print(summary(fit)), "per_decade")
  expect_s3_class(plot(fit), "ggplot")
  expect_refusal(heritability(fit, at = list(age = 50.123)), "per_decade")
})
