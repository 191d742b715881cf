people <- structure_peer_samples()$sexes
openmx <- read_fixture("sem-structures")
by_sex <- function(formula = y1 ~ age, data = people, ...) {
  fit_classic(formula, data, group = "sex", ...)
}

test_that("the four models of sex limitation agree with OpenMx, for one trait and for two", {
  for (equal in names(openmx$sexes)) {
    expect_within(by_sex(equal = equal)$loglik, openmx$sexes[[equal]], 0.01)
    two <- by_sex(cbind(y1, y2) ~ age, equal = equal)
    expect_within(two$loglik, openmx$two_sexes[[equal]], 0.01)
    expect_equal(by_sex(cbind(y2, I(100 * y1) / 100) ~ age, equal = equal)$loglik, two$loglik)
  }
  across <- subset(heritability(by_sex(type = "ae")), component == "rG")
  expect_identical(across$group, "F-M")
  expect_within(unlist(across[c("lower", "estimate", "upper")]), openmx$across_limits, 2e-3)
})

test_that("twinData's sexes differ in their genes and their scale, and not in their shares", {
  wide <- subset(peer_data("twinData", "OpenMx"), !is.na(bmi1 + bmi2 + age))
  twins <- data.frame(
    fam = seq_len(nrow(wide)), zyg = wide$zygosity, age = wide$age, bmi = c(wide$bmi1, wide$bmi2),
    # In these data the woman of an opposite-sex pair comes first.
    sex = c(ifelse(wide$zygosity %in% c("MZMM", "DZMM"), "M", "F"),
            ifelse(wide$zygosity %in% c("MZFF", "DZFF"), "F", "M"))
  )
  fit <- by_sex(bmi ~ age, twins)
  expect_within(share_of(heritability(fit), "rG"), 0.675, 1e-3)
  for (table in list(summary(fit)$tests, twin_compare(fit))) {
    steps <- tail(as.data.frame(table), 4)
    expect_identical(steps$model[-1], c("Same genes?", "Same shares?", "Same variance?"))
    expect_within(steps$logLik, c(-8489.714, -8496.730, -8498.804, -8529.915), 0.01)
    expect_identical(steps$reference[-1], c("mixture", "chi-square", "chi-square"))
    expect_identical(steps$p.value[-1] < 0.05, c(TRUE, FALSE, TRUE))
  }
  women <- fit_classic(bmi ~ 1, twins[grepl("FF", twins$zyg), ], moderator = ~age)
  expect_within(women$loglik, -4533.101, 0.01)
  shares <- heritability(women, at = list(age = c(20, 40, 60)))
  expect_within(share_of(shares, "h2"), c(0.775, 0.699, 0.631), 1e-3)
})

test_that("equal variances are the model without groups, and equal shares ignore a scale", {
  expect_equal(logLik(by_sex(equal = "variances")), logLik(fit_classic(y1 ~ age + sex, people)))
  shares <- function(data) heritability(by_sex(y1 ~ age * sex, data, equal = "shares"))
  expect_equal(
    shares(transform(people, y1 = y1 * (1 + 9 * male))), shares(people), tolerance = 1e-4
  )
})

test_that("the correlation across groups stays within its bounds", {
  alike <- people
  is_opposite <- ave(people$male, people$fam) == 0.5
  alike$y1[is_opposite] <- (0.2 * people$y1 + ave(people$y1, people$fam))[is_opposite]
  fit <- by_sex(data = alike)
  expect_equal(share_of(heritability(fit), "rG"), 1, tolerance = 1e-6)
  expect_equal(fit$loglik, by_sex(data = alike, equal = "genes")$loglik)
})

test_that("the correlation of C is free where genes are equal or absent", {
  expect_true("rC" %in% heritability(by_sex(equal = "only genes"))$component)
  expect_true("rC" %in% heritability(by_sex(type = "ce"))$component)
  expect_true("Same shared environment?" %in% anova(by_sex(equal = "only genes"))$model)
  expect_true(all(is.na(anova(by_sex(), by_sex(equal = "only genes"))$p.value)))
})

test_that("categorical traits and structures take groups", {
  large <- sexed_twins(2000, 4000, r = 0.3, women = c(0.7, 0, 0.3), men = c(0.5, 0, 0.5))
  fit <- by_sex(y1 - 0.3 * age > 0.5 ~ 1, large, type = "ae")
  expect_within(share_of(heritability(fit), c("h2", "rG")), c(0.7, 0.5, 0.3), 0.2)
  expect_identical(tail(anova(fit)$model, 2), c("Same genes?", "Same shares?"))
  for (name in c("common", "independent", "simplex", "growth")) {
    twins <- structured_twins(name)
    steps <- tail(anova(fit_structure(name, twins, group = "sex", type = "ae")), 4)
    expect_true(all(diff(steps$logLik) < 1e-6 & diff(steps$parameters) < 0))
    pooled <- fit_structure(name, twins, update(four_traits, ~ . + sex), type = "ae")
    expect_equal(steps$logLik[4], pooled$loglik)
  }
})

test_that("groups that split no family are separate fits, in one column or several", {
  people$cohort <- people$fam %% 2
  apart <- lapply(split(people, people$cohort), by_sex, formula = y1 ~ 1)
  fit <- fit_classic(y1 ~ 1, people, group = c("sex", "cohort"))
  expect_equal(fit$loglik, apart[[1]]$loglik + apart[[2]]$loglik)
  shares <- heritability(fit)
  expect_within(shares$lower[shares$group == "M 1"], heritability(apart[[2]])$lower[6:10], 1e-3)
  expect_equal(predict(fit, people[1:4, ]), fitted(fit)[1:4])
  expect_false("Same genes?" %in% anova(fit_classic(y1 ~ 1, people, group = "cohort"))$model)
})

test_that("sex comes from labels that give it, and from no others", {
  pair <- ave(people$sex, people$fam, FUN = function(sex) paste(sex, collapse = ""))
  labelled <- transform(people, zyg = paste0(zyg, pair), sex = NULL)
  alike <- pair %in% c("FF", "MM")
  expect_equal(by_sex(data = labelled[alike, ])$loglik, by_sex(data = people[alike, ])$loglik)
  expect_refusal(by_sex(data = labelled), "DZFM.*not say who is female")
  expect_refusal(by_sex(data = labelled, twinnum = "member"), "each person's sex")
  unordered <- transform(labelled, zyg = sub("FM|MF", "OS", zyg))
  expect_refusal(by_sex(data = unordered), "DZOS.*not say who is female")
})

test_that("bad groups are refused by name", {
  no_mz_men <- people[people$zyg == "DZ" | people$sex == "F", ]
  expect_refusal(by_sex(data = no_mz_men), 'too few kinds.*in group "M"')
  expect_refusal(fit_sem(y1 ~ 1, people, equal = "shares"), "needs .group")
  expect_refusal(by_sex(equal = "genes", bounded = FALSE), "bounds")
  expect_refusal(by_sex(equal = "all"), "equal")
})

test_that("a share has its upper limit when only one sex lacks the component", {
  twins <- twin_simulate(
    1500, 3000, h2 = 0.5, c2 = 0.2, sex = list(h2 = 0.2, c2 = 0.5, rG = 0.5), siblings = 1, seed = 1
  )
  shares <- expect_no_warning(heritability(twin_sem(y ~ 1, twins, "fam", "zyg", group = "sex")))
  lacking <- shares[shares$component == "t2" & shares$group == "M", ]
  expect_equal(lacking$estimate, 0)
  expect_true(lacking$upper > 0.001 && lacking$upper < 0.1)
})

test_that("sexes that only siblings link have their correlation, and no twins'", {
  people <- transform(hcp_synthetic, y = hcp_synthetic[[hcp_measures$trait[1]]])
  fit <- twin_sem(y ~ age, people, "fam", "zyg", group = "sex", equal = "shares")
  expect_output(print(fit), "equal shares")
  table <- heritability(update(fit, equal = "none"))
  expect_equal(table$component[table$group == "F-M"], "rG")
})
