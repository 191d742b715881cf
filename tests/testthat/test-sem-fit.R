samples <- sem_peer_samples()
openmx <- read_fixture("sem-openmx")

test_that("the BMI model gives twinlm's log-likelihood and heritability", {
  twinbmi <- peer_data("twinbmi", "mets")
  skip_if_not_installed("splines")
  fit <- twin_sem(bmi ~ zyg + splines::ns(age, 3) * gender, twinbmi, "tvparnr", "zyg", DZ = "DZ")
  expect_within(logLik(fit), -28990.6, 0.05)
  expect_within(share_of(heritability(fit), "h2"), 0.641, 5e-4)
  expect_identical(nobs(fit), 11188L)
  pairs <- update(fit, data = twinbmi[ave(twinbmi$bmi, twinbmi$tvparnr, FUN = length) == 2, ])
  expect_within(logLik(pairs), -21995.3, 0.05)
  expect_within(share_of(heritability(pairs), "h2"), 0.640, 5e-4)
})

test_that("the types u, flex and sat give the log-likelihoods of twinlm(missing = TRUE)", {
  twinbmi <- peer_data("twinbmi", "mets")[1:3000, ]
  peer <- list(u = c(-7689.241, 5), flex = c(-7684.444, 8), sat = c(-7677.892, 14))
  for (type in names(peer)) {
    fit <- twin_sem(bmi ~ age, twinbmi, "tvparnr", "zyg", type = type)
    expect_within(c(fit$loglik, fit$df), peer[[type]], 1e-3)
  }
  expect_within(share_of(heritability(fit), c("rMZ", "rDZ")), tanh(c(0.75549, 0.27483)), 1e-3)
})

test_that("fits agree with OpenMx", {
  expect_openmx(fit_classic(y1 ~ age, samples$one), openmx$ace)
  expect_openmx(fit_classic(y1 ~ age, samples$one, type = "CE"), openmx$ce)
  expect_openmx(fit_classic(y1 ~ age, samples$dominant, type = "ade"), openmx$ade)
  expect_openmx(fit_classic(y1 ~ age, samples$dominant, bounded = FALSE), openmx$direct)
  expect_lt(openmx$direct$shares["C", ], 0)
  expect_openmx(fit_classic(noisy ~ age, samples$one, se = "se"), openmx$se)
  three <- fit_classic(cbind(y1, y2, y3) ~ age, samples$three)
  expect_openmx(three, openmx$three)
  expect_within(three$components$A, openmx$three$components$A, 1e-3)
  expect_openmx(update(three, bounded = FALSE), openmx$three_direct)
  expect_openmx(fit_classic(cbind(ht, wt) ~ age, australian_twins()), openmx$australian)
})

test_that("the E model is lm()", {
  people <- transform(samples$one, twice = 2 * age, site = factor(fam %% 3, 0:5))
  formula <- y1 ~ age + twice + sex * site + offset(se)
  fit <- fit_classic(formula, people, type = "e")
  peer <- lm(formula, people)
  expect_equal(as.double(logLik(fit)), as.double(logLik(peer)))
  expect_equal(AIC(fit), AIC(peer))
  expect_equal(coef(fit), coef(peer, complete = FALSE))
  expect_equal(
    vcov(fit), vcov(peer, complete = FALSE) * peer$df.residual / nobs(peer), tolerance = 1e-5
  )
  expect_equal(residuals(fit), residuals(peer))
  expect_equal(predict(fit, people[5:1, ]), fitted(peer)[5:1])
  expect_match(fit$census$notes, "aliased.*twice")
})

test_that("a factor of many levels gives lm()'s fit, and GLS under ACE", {
  people <- transform(
    sem_families(600, 600), site = factor((fam + member %/% 2 * (fam > 1100)) %% 150)
  )
  people$country <- as.integer(people$site) %% 2
  formula <- y1 ~ age + site + country + sex
  expect_equal(coef(fit_classic(formula, people, type = "e")), coef(lm(formula, people), FALSE))
  fit <- fit_sem(formula, people, type = "ace", reml = FALSE)
  people$y1 <- people$y1 - fitted(fit) + coef(fit)[["age"]] * people$age
  expect_equal(fit$loglik, direct_loglik(people, unlist(fit$components)))
  expect_true_derivatives(fit)
})

test_that("nearly collinear covariates keep their precision", {
  people <- transform(samples$one, year = 2000 + age)
  raw <- fit_classic(y1 ~ year + I(year^2) + I(year^3), people)
  expect_within(raw$loglik, fit_classic(y1 ~ poly(age, 3), people)$loglik, 1e-5)
})

test_that("triplets, single twins and half siblings have their exact likelihood", {
  people <- sem_families(40, 40, siblings = 2)
  people$zyg[people$member == 3 & people$fam %in% 1:10] <- "MZ"
  people <- people[-which(people$member == 1)[c(15:20, 50:55)], ]
  people$father <- ifelse(people$member == 4 & people$fam %% 2 == 0, 2, 1)
  fit <- fit_classic(y1 ~ age, people, father = "father")
  halves <- function(rows) twin_relatedness(rows) / (1 + outer(rows$father, rows$father, `!=`))
  expect_equal(fit$loglik, direct_loglik(people, unlist(fit$components), halves))
})

test_that("the engine's derivatives match finite differences", {
  fits <- list(
    fit_classic(cbind(y1, y2, y3) ~ 0, samples$three),
    fit_classic(noisy ~ age, samples$one, se = "se"),
    fit_classic(grade ~ age, samples$one[samples$one$fam %% 5 == 0, ])
  )
  for (fit in fits) expect_true_derivatives(fit)
})

test_that("row order, trait order, units and threads change nothing", {
  fit <- fit_classic(cbind(y1, y2) ~ age, samples$three)
  changed <- withr::with_seed(1, samples$three[sample(nrow(samples$three)), ])
  changed <- transform(
    changed,
    y1 = 1e9 + 100 * y1, y2 = y2 / 1e6, fam = paste0("f", fam), zyg = tolower(zyg),
    age = as.POSIXct("2020-01-01", tz = "UTC") + 1e5 * age
  )
  other <- heritability(fit_classic(cbind(y2, y1) ~ age, changed), cores = 1)
  expect_within(as.matrix(other[c(6:10, 1:5), 3:5]), as.matrix(heritability(fit)[3:5]), 1e-4)
  expect_identical(heritability(fit, cores = 1), heritability(fit, cores = 2))
})

test_that("a missing value costs only that row, or with several traits only that value", {
  people <- sem_families(a = diag(0.5, 2), c = 0, e = diag(0.5, 2))
  people$age[1] <- people$y1[3:4] <- people$y2[4] <- people$zyg[5] <- NA
  fit <- fit_classic(cbind(y1, y2) ~ age, people)
  expect_identical(nobs(fit), 597L)
  expect_setequal(
    fit$census$left_out$reason, c("missing age", "missing every trait", "no zygosity")
  )
})

test_that("frequency weights are copies of families, and sampling weights have no units", {
  people <- transform(samples$one, w = fam %% 3)
  copies <- rbind(people[people$w > 0, ], transform(people[people$w == 2, ], fam = -fam))
  for (formula in c(y1 ~ age, y1 > 0 ~ sex)) {
    counted <- fit_classic(formula, people, weights = "w", weight_type = "frequency")
    copied <- fit_classic(formula, copies)
    expect_equal(counted$loglik, copied$loglik)
    expect_equal(heritability(counted), heritability(copied), tolerance = 1e-4)
  }
  sampled <- heritability(fit_classic(y1 ~ age, people, weights = "w"))
  expect_equal(
    heritability(fit_classic(y1 ~ age, transform(people, w = 700 * w), weights = "w")), sampled
  )
  expect_refusal(fit_classic(y1 ~ 1, people, weights = "se"), "different weights")
  expect_refusal(fit_classic(y1 ~ 1, people, weights = "age"), "age must be 0 or more")
})

test_that("equal sampling weights change no estimate of a model without a mean", {
  people <- transform(samples$one, w = 3)
  weighted <- fit_classic(y1 ~ 0, people, weights = "w")
  expect_equal(weighted$components, fit_classic(y1 ~ 0, people)$components, tolerance = 1e-6)
})

test_that("a fit that has not converged says so wherever it shows", {
  people <- sem_families()
  people$y1[people$zyg == "MZ"] <- rep(people$y1[seq(1, 299, 2)], each = 2)
  expect_warning(fit <- fit_classic(y1 ~ 1, people), "did not converge", class = "heritwin_warning")
  expect_false(glance(fit)$converged)
  expect_output(print(fit), "NOT CONVERGED")
  expect_output(print(summary(fit)), "NOT CONVERGED")
  expect_warning(shares <- heritability(fit), "did not converge")
  expect_true(all(is.na(shares$lower)))
})

test_that("bad input is refused by name", {
  people <- transform(sem_families(20, 20), text = sub(".", ",", y1, fixed = TRUE), one = 1)
  expect_refusal(fit_classic(text ~ 1, people), "text holds text")
  expect_refusal(fit_classic(factor(text) ~ 1, people), "holds text")
  expect_refusal(fit_classic(cbind(y1, text) ~ 1, people), "text holds text")
  expect_refusal(fit_classic(cbind(y1, y1) ~ 1, people), "only once")
  expect_refusal(fit_classic(one ~ 1, people), "one is constant")
  expect_refusal(fit_classic(age ~ I(2 * age), people), "explain age completely")
  expect_refusal(fit_classic(sex ~ I(sex == "F"), people), "explain sex completely")
  expect_refusal(fit_classic(I(y1 / 0) ~ 1, people), "infinite")
  expect_refusal(suppressWarnings(fit_classic(log(y1) ~ 1, people)), "undefined in")
  expect_refusal(fit_classic(y1 ~ height, people), "height")
  expect_refusal(fit_classic(~age, people), "trait on its left")
  expect_refusal(fit_classic(y1 ~ (1 | fam), people), "twin_hlm")
  expect_refusal(fit_classic(y1 ~ 1, people[people$zyg == "MZ", ]), "too few kinds of relatives")
  expect_refusal(fit_classic(y1 ~ 1, people, group = "zyg"), "too few kinds.*in group")
  expect_refusal(fit_classic(y1 ~ 1, people[rep(1:80, 10), ]), "twin_aggregate")
  expect_refusal(fit_classic(y1 ~ 1, people, type = "acde"), "type")
  expect_refusal(fit_classic(y1 ~ 1, people, missing = TRUE), "missing. is not an argument")
  expect_refusal(fit_classic(y1 ~ 1, people, se = c("one", "age")), "one column per trait")
  expect_refusal(fit_classic(sex ~ 1, people, se = "one"), "continuous")
  expect_refusal(fit_classic(y1 ~ 1, people, group = "y1"), "2 to 30 values")
})
