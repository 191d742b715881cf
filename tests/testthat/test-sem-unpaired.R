# Free twin correlations of a trait or a group that has no such twins.

people <- twin_simulate(100, 100, siblings = 1, traits = list(), seed = 1)
people$sex <- c("F", "M")[1 + people$fam %% 2]
# The women have 18 pairs of siblings, few enough to be pooled with the DZ twins.
people <- people[people$zyg != "sib" | people$fam %in% c(1:12, 101:112), ]
is_second_dz <- people$zyg == "DZ" & duplicated(people[c("fam", "zyg")])
single_women <- people[!(is_second_dz & people$sex == "F"), ]

blank_rows <- function(fit, by) {
  shares <- heritability(fit)
  paste(shares[[by]], shares$component)[is.na(shares$estimate)]
}

test_that("a group without DZ pairs has no rDZ, and no shares that need it", {
  fit <- fit_sem(y ~ 1, single_women, type = "u", group = "sex")
  expect_equal(blank_rows(fit, "group"), c("F h2", "F c2", "F rDZ"))
  expect_output(print(summary(fit)), "F +h2 +NA")
  equal <- fit_sem(y ~ 1, single_women, type = "u", group = "sex", equal = "variances")
  expect_length(blank_rows(equal, "group"), 0)
  expect_length(blank_rows(fit_sem(y ~ 1, people, type = "u", group = "sex"), "group"), 0)
})

test_that("nor has a trait without them", {
  people$y[is_second_dz] <- NA
  few_siblings <- people[people$zyg != "sib" | people$fam <= 8, ]
  fit <- fit_sem(cbind(y, y2) ~ 1, few_siblings, type = "u")
  expect_equal(blank_rows(fit, "effect"), c("y h2", "y c2", "y rDZ"))
  expect_equal(genetic_cor(fit)$component, c("rMZ", "rDZ", "rP"))
})

test_that("correlations across traits are given only where there are such twins", {
  table <- genetic_cor(fit_sem(cbind(y, y2) ~ 1, single_women, type = "u", group = "sex"))
  expect_equal(table$group[table$component == "rDZ"], "M")
})

test_that("and so are concordances", {
  table <- summary(fit_sem(y > 0 ~ 1, single_women, type = "u", group = "sex"))$concordance
  expect_equal(unique(paste(table$group, table$zygosity)), c("F MZ", "M MZ", "M DZ"))
})
