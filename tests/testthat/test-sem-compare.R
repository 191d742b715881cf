people <- sem_families(200, 200, siblings = 1)
fit <- twin_sem(y1 ~ age, people, "fam", "zyg", twinnum = "member", type = "ace", robust = FALSE)

test_that("a variance is tested with the boundary mixture, and a coefficient without", {
  tests <- anova(fit)
  statistic <- 2 * (fit$loglik - update(fit, type = "ce")$loglik)
  expect_equal(tests$chisq[2], statistic)
  expect_equal(log(tests$p.value[2]), log(pchisq(statistic, 1, lower.tail = FALSE) / 2))
  direct <- anova(update(fit, bounded = FALSE))
  expect_equal(direct$p.value[3], pchisq(direct$chisq[3], 1, lower.tail = FALSE))
  sexed <- anova(fit, update(fit, . ~ . + sex))
  expect_equal(sexed$p.value, c(pchisq(sexed$chisq[1], 1, lower.tail = FALSE), NA))
  expect_equal(anova(update(fit, type = "ae"), fit)$p.value[1], tests$p.value[3])
})

test_that("models that are not nested get no test, and other samples are refused", {
  expect_true(all(is.na(anova(update(fit, type = "de"), fit)$p.value)))
  expect_true(all(is.na(anova(update(fit, . ~ sex, type = "ae"), fit)$p.value)))
  expect_refusal(anova(fit, update(fit, data = people[-1, ])), "same traits, people")
  expect_refusal(anova(fit, test = "Chisq"), "test")
})

test_that("twin_compare() lists the nested sequence", {
  table <- twin_compare(fit)
  expect_identical(table$model[c(1, 6:10)], c("Saturated", "ACE", "ADE", "AE", "CE", "E"))
  expect_true(all(diff(table$logLik[1:5]) < 0))
  expect_identical(table$df[2:5], c(4L, 2L, 4L, 2L))
  expect_equal(table$AIC[8], AIC(update(fit, type = "ae")))
  expect_equal(table$h2[6], share_of(heritability(fit), "h2"))
  expect_identical(
    twin_compare(update(fit, type = "ade"))$against[8:11], c("ADE", "ACE", "ADE", "ADE")
  )
  expect_output(print(table), "Equal variances by order")
  skip_if_not_installed("knitr")
  expect_match(knitr::knit_print(table), "|Saturated", fixed = TRUE)
})

test_that("the saturated row holds the observed correlations, and a shifted twin is caught", {
  pairs <- transform(sem_families(), y1 = y1 + 0.5 * (member == 2))
  table <- twin_compare(fit_classic(y1 ~ 1, pairs))
  values <- matrix(pairs$y1, ncol = 2, byrow = TRUE)
  expect_within(
    c(table$rMZ[1], table$rDZ[1]), c(cor(values[1:150, ])[2], cor(values[-(1:150), ])[2]), 1e-5
  )
  expect_lt(table$p.value[2], 1e-6)
})

test_that("twin_compare() takes several traits, groups, categories and one zygosity", {
  three <- fit_classic(cbind(y1, y2) ~ 1, sem_peer_samples()$three)
  expect_true("rDZ y2" %in% names(twin_compare(three)))
  expect_true("rDZ F-M" %in% names(twin_compare(update(fit, group = "sex"))))
  expect_identical(nrow(twin_compare(update(fit, y1 > 0 ~ 1))), 8L)
  only_mz <- twin_compare(fit_classic(y1 ~ 1, people[people$zyg == "MZ", ], type = "ae"))
  expect_identical(only_mz$model[is.na(only_mz$logLik)], c("ACE", "ADE"))
})

test_that("the saturated model contains ACE when some twins live apart", {
  data <- withr::with_seed(1, {
    rbind(trait_twins(300, 300, 0.3, 0.5), transform(trait_twins(100, 100, 0.3), fam = fam + 600))
  })
  names(data)[3] <- "y"
  data$home <- ifelse(data$fam > 600, seq_len(nrow(data)), 0)
  for (formula in c(y ~ 1, y > 0 ~ 1)) {
    table <- twin_compare(twin_sem(formula, data, "fam", "zyg", household = "home"))
    ignoring <- twin_compare(twin_sem(formula, data, "fam", "zyg"))
    expect_identical(table$parameters[1], ignoring$parameters[1] + 1L)
    expect_gt(table$chisq[table$model == "ACE"], 0)
    expect_within(table$rMZ[1], 0.8, 0.1)
  }
})

test_that("a level that one kind of twin lacks still counts its threshold", {
  pairs <- transform(sem_families(), grade = cut(y1, quantile(y1, 0:4 / 4), ordered_result = TRUE))
  full <- twin_compare(fit_classic(grade ~ 1, pairs))
  emptied <- with(pairs, which(zyg == "MZ" & member == 1 & as.integer(grade) == 2))
  pairs$grade[emptied] <- levels(pairs$grade)[1]
  sparse <- twin_compare(fit_classic(grade ~ 1, pairs))
  expect_identical(sparse$parameters[1], 4L * 3L + 2L)
  expect_identical(sparse$df, full$df)
})

test_that("Falconer's shares are refused where living apart passes for zygosity", {
  pairs <- transform(sem_families(), home = ifelse(zyg == "MZ", member, 0))
  fit <- twin_sem(y1 ~ 1, pairs, "fam", "zyg", household = "home")
  expect_refusal(update(fit, type = "u"), "twins live apart")
  expect_equal(twin_compare(fit)$rMZ[1], twin_compare(fit_classic(y1 ~ 1, pairs))$rMZ[1])
})
