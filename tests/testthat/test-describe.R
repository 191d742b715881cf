people <- withr::with_seed(1, {
  people <- twin_simulate(200, 300, sex = list(mean = 1, rG = 0.5))
  people$age <- runif(500, 20, 60)[people$fam]
  people$y <- people$y + people$age / 20
  people$ill <- people$y > 3
  people$grade <- cut(people$y, c(-Inf, 1.5, 2.5, 3.5, Inf), ordered_result = TRUE)
  people$y[sample(1000, 60)] <- NA
  people
})
describe <- function(traits, data = people, ...) {
  tidy(twin_describe(data, traits, "fam", "zyg", ...))
}
limits <- c("correlation", "lower", "upper")
by_pair <- function(trait, chosen) t(matrix(people[[trait]][chosen], 2))

test_that("counts, means and SDs are those of the rows, and correlations twin_falconer()'s", {
  table <- describe("y", covariates = ~ age + sex)
  for (i in 1:2) {
    values <- by_pair("y", people$zyg == table$zygosity[i])
    expect_equal(c(table$singles[i], table$pairs[i]), tabulate(rowSums(!is.na(values))))
    expect_equal(table$mean[i], mean(values, na.rm = TRUE))
    expect_equal(table$sd[i], sd(values, na.rm = TRUE))
  }
  falconer <- heritability(twin_falconer(people, "y", "fam", "zyg", same_sex = FALSE))
  expect_equal(describe("y")[limits], falconer[4:5, 3:5], ignore_attr = TRUE)
  people$y <- residuals(lm(y ~ age + sex, people, na.action = na.exclude))
  expect_equal(table[limits], describe("y", people)[limits])
})

test_that("pairs of opposite sex have their own row, with cor.test()'s correlation", {
  table <- describe("y", group = "sex", robust = FALSE)
  expect_identical(paste(table$zygosity, table$group), c("MZ F", "MZ M", "DZ F", "DZ M", "DZ F-M"))
  expect_output(print(twin_describe(people, "ill", "fam", "zyg")), "150 pairs of opposite sex")
  mixed <- people[ave(people$sex == "M", people$fam) == 0.5, ]
  peer <- cor.test(mixed$y[mixed$sex == "F"], mixed$y[mixed$sex == "M"])
  expect_equal(unlist(table[5, limits]), c(peer$estimate, peer$conf.int), ignore_attr = TRUE)
  # A twin whose co-twin has no value is known to be of such a pair by the label alone.
  people$zyg[people$fam %in% mixed$fam] <- "DZOS"
  labelled <- describe("y", people, group = "sex")
  expect_equal(labelled$people[5], sum(!is.na(mixed$y)))
  expect_equal(sum(2 * labelled$pairs + labelled$singles), 940)
})

test_that("categories have concordances, and the correlations of psych", {
  skip_if_not_installed("psych")
  table <- describe(c("ill", "grade"))
  for (i in 1:2) {
    chosen <- people$zyg == table$zygosity[i]
    ill <- by_pair("ill", chosen)
    counts <- tabulate(1 + rowSums(ill))
    expect_equal(with(table[i, ], c(unaffected, discordant, concordant)), counts)
    expect_equal(table$prevalence[i], mean(ill))
    expect_equal(table$concordance[i], mean(ill[, 2:1][ill]))
    peer <- psych::tetrachoric(table(c(ill), c(ill[, 2:1])), correct = 0)$rho
    expect_within(table$correlation[i], peer, 0.002)
    grade <- t(matrix(as.integer(people$grade[chosen]), 2))
    capture.output(peer <- psych::polychoric(table(c(grade), c(grade[, 2:1])), correct = 0)$rho)
    expect_within(table$correlation[2 + i], peer, 0.005)
  }
  coded <- transform(people, ill = ifelse(ill, "yes", "no"))
  expect_equal(describe("ill", coded), table[1:2, ])
  expect_output(print(twin_describe(coded, "ill", "fam", "zyg")), "ill\\s+=\\s+yes")
})

test_that("siblings and triplets are counted by pair, in any order of the rows", {
  data <- twin_simulate(3000, 3000, twins = c(2, 2, 3), siblings = 0:1, sex = TRUE, seed = 2)
  data$ill <- data$y > 0.5
  table <- describe(c("y", "ill"), data)
  expect_equal(table$pairs[1:3], c(5000, 5000, 7000))
  expect_equal(table$people[1:3], c(7000, 7000, 3000))
  expect_within(table$correlation, c(0.7, 0.45, 0.45), 0.06)
  shuffled <- withr::with_seed(1, data[sample(nrow(data)), ])
  expect_equal(describe("y", shuffled, group = "sex"), describe("y", data, group = "sex"))
})

test_that("intervals of twins' and siblings' correlations cover the truth", {
  withr::local_seed(3)
  data <- twin_simulate(100, 100, siblings = 0:3, sex = TRUE)
  traits <- paste0("X", 1:400)
  data[traits] <- replicate(400, twin_simulate(100, 100, siblings = 0:3)$y)
  table <- describe(traits, data, group = "sex")
  missed <- misses(table, ifelse(table$zygosity == "MZ", 0.7, 0.45))
  for (cell in split(missed, paste(table$zygosity, table$group))) expect_rate_at_most(cell, 0.05)
})

test_that("a fit is described as its data are, with families repeated by their frequencies", {
  fit <- twin_sem(y ~ age + sex, people, "fam", "zyg", group = "sex")
  expect_equal(tidy(twin_describe(fit)), describe("y", covariates = ~ age + sex, group = "sex"))
  expect_refusal(twin_describe(fit, "y"), "own `traits`")
  people$count <- 1 + people$fam %% 2
  fit <- twin_sem(ill ~ 1, people, "fam", "zyg", weights = "count", weight_type = "frequency")
  again <- transform(people[people$count == 2, ], fam = -fam)
  expect_equal(tidy(twin_describe(fit)), describe("ill", rbind(people, again)), tolerance = 1e-4)
})

test_that("what cannot be correlated is still counted", {
  people$flat <- 1
  people$rare <- people$subj == 1
  people$sex[1] <- NA
  table <- describe(c("y", "flat", "rare"), people[people$fam < 204, ])
  expect_identical(is.na(table$correlation[1:4]), c(FALSE, TRUE, TRUE, TRUE))
  expect_equal(table$pairs[3:6], c(200, 3, 200, 3))
  fit <- twin_describe(people, "flat", "fam", "zyg", group = "sex")
  expect_identical(fit$census$left_out$reason, "missing sex")
  expect_refusal(plot(fit), "four pairs")
  expect_refusal(describe("y", group = "age"), "groups, and the limit")
  expect_refusal(describe("y", group = "site"), "site")
})

test_that("the print fits the console, and the plot draws the table", {
  fit <- twin_describe(people, c("y", "ill"), "fam", "zyg", group = "sex")
  lines <- withr::with_options(list(width = 80), capture.output(print(fit)))
  expect_length(grep("^ *(y|ill) +[MD]Z .*\\[.*\\]$", lines), 10)
  expect_equal(drawn(plot(fit), "GeomLinerange")$xmin, tidy(fit)$lower)
})

test_that("a fit to a pedigree is referred to summary(), but not one to twins under assortment", {
  families <- twin_simulate(40, 40, pedigree = list(), seed = 1)
  fit <- fit_sem(y ~ 1, families, person = "subj", mother = "mother", father = "father")
  expect_refusal(twin_describe(fit), "pedigree.*summary")
  expect_equal(tidy(twin_describe(fit_sem(y ~ 1, people, assortment = 0.2))), describe("y"))
})

test_that("twins of opposite sex have each sex's mean, and siblings of opposite sex only pairs", {
  fit <- twin_describe(people, "y", "fam", "zyg", group = "sex")
  mixed <- people[ave(people$sex == "M", people$fam) == 0.5 & !is.na(ave(people$y, people$fam)), ]
  expect_equal(fit$by_group$mean, as.vector(tapply(mixed$y, mixed$sex, mean)))
  expect_equal(fit$by_group$sd, as.vector(tapply(mixed$y, mixed$sex, sd)))
  expect_output(print(fit), "co-twin is in another group")
  data <- twin_simulate(100, 200, siblings = 1, sex = TRUE, seed = 1)
  described <- twin_describe(twin_sem(y ~ sex, data, "fam", "zyg"))
  table <- tidy(described)
  expect_identical(table$zygosity, c("MZ", "DZ", "OS", "sibling", "OS sibling"))
  expect_equal(c(table$people[4:5], sum(table$pairs[4:5])), c(300, NA, 600))
  expect_null(described$census$choices)
})

test_that("a table with a row per pair is referred to twin_long()", {
  wide <- data.frame(zyg = "MZ", bmi1 = 1:9, bmi2 = 2:10)
  expect_refusal(twin_describe(wide, "bmi", zyg = "zyg"), "bmi1.*twin_long")
})
