# Calls that look right and would otherwise fit another model.

people <- withr::with_seed(1, transform(twin_simulate(100, 100),
  z = rnorm(400), age = runif(400), cohort = fam %% 3, sex = c("F", "M")[fam %% 2 + 1], num = 1:2
))
fit_to <- function(formula, data = people, ...) twin_sem(formula, data, "fam", "zyg", ...)

test_that("groups keep their own means when the formula uses their column as a number", {
  shifted <- transform(people, y = y + 3 * (cohort == 1))
  expect_equal(
    heritability(fit_to(y ~ age * cohort, shifted, group = "cohort"))$estimate,
    heritability(fit_to(y ~ age * cohort, group = "cohort"))$estimate,
    tolerance = 1e-5
  )
})

test_that("repeated visits are not fitted as quadruplets", {
  expect_refusal(fit_to(y ~ 1, rbind(people, people[people$fam %% 5 == 0, ])), "trials or visits")
  expect_refusal(fit_to(y ~ 1, transform(people, num = 1), twinnum = "num"), "the same number")
})

test_that("a coefficient that one trait cannot estimate is NA", {
  people$z[people$sex == "M"] <- NA
  table <- tidy(fit_to(cbind(y, z) ~ sex, people, type = "ae"))
  expect_equal(is.na(table$p.value[table$term %in% c("y:sexM", "z:sexM")]), c(FALSE, TRUE))
})

test_that("a binary fit names its higher level, and predicts nothing for an unseen group", {
  people$case <- ifelse(people$y > 0, "case", "control")
  fit <- fit_to(case ~ cohort, people, group = "cohort", type = "ae")
  expect_output(print(fit), "case < control")
  expect_equal(
    is.na(predict(fit, data.frame(cohort = c(1, NA)))), c(FALSE, TRUE), ignore_attr = TRUE
  )
})

test_that("only nested models are tested", {
  fit <- fit_to(y ~ age + sex)
  swapped <- transform(people, zyg = rev(zyg))
  expect_refusal(anova(fit, fit_to(y ~ 1, swapped, type = "ae")), "same traits, people, families")
  expect_true(all(is.na(anova(fit, fit_to(y ~ offset(z), type = "ae"))$p.value)))
})

test_that("wide data take covariates' whole names, and refuse swapped frames and mistyped labels", {
  wide <- reshape(people[c("fam", "zyg", "num", "y", "age")],
    direction = "wide", idvar = c("fam", "zyg"), timevar = "num", sep = "_T"
  )
  whole <- twin_sem_wide(c("y_T1", "y_T2"), c("age_T1", "age_T2"), data = wide, zyg = "zyg")
  expect_equal(logLik(whole), logLik(fit_to(y ~ age)))
  frames <- split(wide, wide$zyg)
  expect_refusal(twin_sem_wide("y", NULL, frames$MZ, frames$DZ, zyg = "zyg"), "who are not MZ")
  expect_refusal(
    twin_sem_wide("y", data = wide, zyg = "zyg", mzData = c("MZ", "MZM"), dzData = "DZ"), '"mzm"'
  )
})

test_that("a scan refuses rows whose alignment is in doubt", {
  traits <- people[400:1, c("subj", "y", "z")]
  expect_refusal(twin_scan(traits, people, "fam", "zyg"), "subj is in both")
  rownames(traits) <- NULL
  expect_refusal(twin_scan(traits[400:1, -1], people, "fam", "zyg"), "already aligned")
  expect_equal(
    as.data.frame(twin_scan(traits, people, "fam", "zyg", person = "subj")),
    as.data.frame(twin_scan(people[c("y", "z")], people, "fam", "zyg"))
  )
})

test_that("twin_aggregate() names a family in which zygosity changes", {
  trials <- twin_simulate(5, 5, trials = 3, seed = 1)
  trials$zyg[1] <- "mz"
  expect_true("zyg" %in% names(twin_aggregate(trials, "y", "fam", "subj")))
  trials$zyg[1] <- "DZ"
  expect_refusal(twin_aggregate(trials, "y", "fam", "subj"), 'family "1", one person has two')
})

test_that("a trait's level of NA is a missing value, and no category", {
  people <- twin_simulate(120, 120, seed = 1)
  people$grade <- cut(people$y, c(-Inf, -1, 1, Inf), ordered_result = TRUE)
  people$grade[seq(1, 480, 5)] <- NA
  fit <- function(data) twin_sem(grade ~ 1, data, "fam", "zyg")
  with_level <- fit(transform(people, grade = addNA(grade)))
  expect_equal(nobs(with_level), nobs(fit(people)))
  expect_equal(logLik(with_level), logLik(fit(people)))
})

test_that("an unquoted group and a matrix of text are refused by name", {
  people <- transform(twin_simulate(40, 40, seed = 1), sex = c("F", "M"))
  expect_refusal(twin_sem(y ~ 1, people, "fam", "zyg", group = sex), "group.*in quotes")
  people$both <- cbind(people$sex, rev(people$sex))
  expect_refusal(twin_sem(y ~ both, people, "fam", "zyg"), "both is a matrix of text")
})
