people <- sem_families(200, 200)
people$iq <- round(100 + 14 * people$y1)
gone <- c(3, 250, 611)
clean <- fit_sem(iq ~ age, transform(people, iq = replace(iq, gone, NA)))
coded <- function(code, rows = gone) transform(people, iq = replace(iq, rows, code))
bare_codes <- function(x) sort(sort_codes(x)$bare)

test_that("a bare code is shown, and na_codes says what it is", {
  expect_refusal(fit_sem(iq ~ age, coded(-99)), "iq is -99 in 3 rows.*list\\(iq = -99\\)")
  expect_refusal(fit_sem(iq ~ age, coded(-1, 1)), "iq is -1 in 1 row")
  expect_refusal(fit_sem(y1 ~ log(iq), coded(999)), "iq is 999")
  expect_refusal(fit_sem(iq ~ age, coded(c(-99, 999, 999)), na_codes = -99), "iq is 999 in 2")
  for (setting in list(-99, list(iq = -99), c(iq = -99), list(age = FALSE, -99))) {
    fit <- fit_sem(iq ~ age, coded(-99), na_codes = setting)
    expect_equal(fit$loglik, clean$loglik)
  }
  expect_equal(fit$census$left_out, data.frame(reason = "missing iq", rows = 3L))
  expect_match(fit$census$notes, "3 missing-value codes taken as NA: iq \\(3\\)", all = FALSE)
  expect_equal(nobs(update(fit, na_codes = list(iq = FALSE))), 800)
  expect_refusal(fit_sem(iq ~ 1, people, na_codes = "-99"), "must be numbers")
})

test_that("codes are found on every kind of scale", {
  withr::local_seed(1)
  expect_equal(bare_codes(c(rnorm(500), -99, 999)), c(-99, 999))
  expect_equal(bare_codes(c(rlnorm(500), -1)), -1)
  expect_equal(bare_codes(c(sample(5, 500, TRUE), 8, 9, 9)), c(8, 9))
  expect_equal(bare_codes(c(rbinom(500, 1, 0.2), -9)), -9)
  expect_equal(bare_codes(c(rnorm(100, 100, 15), rep(-99, 400))), -99)
  expect_equal(bare_codes(c(rnorm(500, 25, 4), 99.90000153)), 99.90000153)
  expect_equal(bare_codes(c(rpois(500, 20), rep(c(777, 999), 4))), c(777, 999))
})

test_that("tails, floors and short codings are data", {
  withr::local_seed(2)
  shapes <- list(
    function(n) round(rlnorm(n, 2)), function(n) rnbinom(n, 0.5, mu = 0.6),
    function(n) pmax(rnorm(n), -1), function(n) rbinom(n, 1, 0.05) * round(rlnorm(n, 2)),
    function(n) round(3 * rt(n, 2)), function(n) 1 + rbinom(n, 8, 0.3),
    function(n) round(50 + 10 * rnorm(n) * ifelse(runif(n) < 0.005, 8, 1))
  )
  for (shape in shapes) expect_lte(mean(replicate(200, length(bare_codes(shape(600))) > 0)), 0.02)
  codings <- list(-1:1, c(-1, 1), c(0, 99), c(-2, -1, 1, 2), c(0, 1, 3, 9), c(2, 3, 4, 9), 0:99)
  for (coding in codings) expect_length(bare_codes(rep(coding, 100)), 0)
})

test_that("labelled codes are left out, and a scale's labelled ends are not", {
  skip_if_not_installed("haven")
  for (label in c("no answer", "ikke oplyst")) {
    data <- coded(-99)
    data$iq <- haven::labelled(data$iq, stats::setNames(-99, label))
    expect_equal(fit_sem(iq ~ age, data)$loglik, clean$loglik)
  }
  scale <- rep(1:6, 20)
  expect_length(unlist(sort_codes(scale, NULL, c(never = 1, "don't know" = 3, always = 6))), 0)
  expect_equal(sort_codes(scale, NULL, c(never = 1, always = 5, refused = 6))$missing, 6)

  wide <- data.frame(zygosity = people$zyg[people$member == 1])
  wide[c("iq1", "iq2")] <- split(data$iq, people$member)
  wide[c("age1", "age2")] <- split(data$age, people$member)
  expect_equal(twin_sem_wide("iq", "age", data = wide)$loglik, clean$loglik)
  long <- twin_long(wide, sep = "")
  expect_equal(twin_sem(iq ~ age, long, "fam", "zygosity")$loglik, clean$loglik)
})

test_that("a labelled category is a factor, in the fit and in new data", {
  skip_if_not_installed("haven")
  sites <- c(north = 1, south = 2, east = 3)
  people$site <- haven::labelled(people$fam %% 3 + 1, sites)
  fit <- twin_sem(y1 ~ site, people, "fam", "zyg")
  expect_named(coef(fit), c("(Intercept)", "sitesouth", "siteeast"))
  expect_equal(fit$loglik, fit_sem(y1 ~ factor(fam %% 3), people)$loglik)
  expect_equal(unname(predict(fit, people[1:6, ])), unname(predict(fit)[1:6]))
  expect_equal(predict(fit, data.frame(site = "east")), predict(fit, data.frame(site = 3)))
  expect_length(coef(update(fit, . ~ as.numeric(site) + age)), 3)
  people$zyg <- haven::labelled(1 + (people$zyg == "DZ"), c(one = 1, two = 2))
  expect_equal(nobs(fit_sem(y1 ~ zyg, people, MZ = 1)), 800)
})

test_that("numbers in a factor are refused only for a stray level", {
  people$years <- factor(c(".", 20:40)[people$fam %% 22 + 1])
  expect_refusal(fit_sem(y1 ~ years, people), 'years holds text, such as "."')
  expect_length(coef(fit_sem(y1 ~ factor(years), people)), 22)
  expect_silent(check_covariate(factor(c(1:9, "10+")), "children"))
  expect_refusal(check_numeric(ordered(1:3), "grade"), "holds categories.*liability")
})

test_that("constants are judged without a mean, whose rounding depends on the processor", {
  expect_false(varies(c(NA, rep(0.1, 1e5), 0.3 - 0.2)))
  expect_true(varies(1e9 + c(0, 0.001)))
  expect_refusal(fit_sem(y ~ 1, transform(people, y = c(0.1, 0.3 - 0.2))), "constant")
  expect_equal(condition_design(cbind(a = 1, b = rep(c(0.1, 0.3 - 0.2), 500)))$aliased, "b")
})

test_that("a digit beside a short scale is a code, however frequent", {
  for (scale in list(0:1, 1:5, 0:4, 1:7)) {
    for (code in c(-9, 9, -8)) expect_equal(bare_codes(c(rep(scale, 100), rep(code, 300))), code)
  }
  expect_equal(bare_codes(c(rep(1:9, 50), rep(-9, 200))), -9)
  expect_equal(bare_codes(c(rep(1:5, 50), rep(-1, 200))), -1)
  expect_equal(sort_codes(rep(c(-9, 1:3), 50), NULL, c(nie = 1, "k. A." = -9))$missing, -9)
  codings <- list(c(-1, 1, 2), c(-3:-1, 1:3), c(-9, 0, 9), -9:9, 1:9, c(0, 1, 2, 4, 8), -1:3)
  for (coding in codings) expect_length(bare_codes(rep(coding, 100)), 0)
})

test_that("-1 beside 0 and 1 is a code if it is sparse or its label shows it", {
  counted <- function(...) rep(-1:1, c(...))
  expect_equal(bare_codes(counted(40, 800, 360)), -1)
  for (x in list(counted(30, 900, 40), counted(200, 300, 700))) expect_length(bare_codes(x), 0)
  frequent <- counted(300, 500, 400)
  for (labels in list(c(uoplyst = -1), c(uoplyst = -1, nej = 0, ja = 1), c("keine Angabe" = -1))) {
    expect_equal(sort_codes(frequent, NULL, labels)$missing, -1)
  }
  change <- c(worse = -1, same = 0, better = 1)
  expect_length(unlist(sort_codes(frequent, NULL, change)), 0)
  expect_length(sort_codes(counted(40, 800, 360), NULL, change)$missing, 0)
})

test_that("text that a formula converts is searched for codes", {
  text <- transform(coded(-99), iq = as.character(iq))
  expect_refusal(fit_sem(as.numeric(iq) ~ age, text), "iq is -99 in 3 rows")
  expect_refusal(
    fit_sem(y1 ~ as.numeric(as.character(iq)), transform(text, iq = factor(iq))), "iq is -99"
  )
  expect_equal(fit_sem(as.numeric(iq) ~ age, text, na_codes = -99)$loglik, clean$loglik)
  expect_equal(nobs(fit_sem(y1 ~ I(iq == "100"), text)), 800)
})

test_that("a label must say that a value is missing, and nothing else", {
  answers <- c(
    "never skips breakfast", "declined a lot", "always refused", "No missing teeth",
    "skipped school", "does not know any letters", "missing 3 or more days"
  )
  codes <- c(
    "Refused", "Decline to answer", "Don't know/Refused", "N/A", "-9: missing", "Valid skip",
    "I don\u2019t know", "Item not applicable", "Prefer not to say", "Missing - lab error",
    "Not asked because of age", "wei\u00df nicht", "Unknown or not reported"
  )
  expect_equal(answers[says_missing(answers)], character())
  expect_equal(codes[!says_missing(codes)], character())
  for (low in c("declined a lot", "Declined")) {
    labels <- stats::setNames(c(0, 4), c(low, "improved"))
    expect_length(unlist(sort_codes(rep(0:4, 20), NULL, labels)), 0)
  }
})
