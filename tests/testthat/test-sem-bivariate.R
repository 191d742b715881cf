people <- sem_peer_samples()$three
traits <- c("y1", "y2", "y3")
all_pairs <- function(data, ..., type = "ae") {
  genetic_cor(data = data, traits, id = "fam", zyg = "zyg", ..., type = type)
}

test_that("every pair's correlations agree with OpenMx", {
  result <- all_pairs(people, covariates = ~age)
  peer <- sapply(read_fixture("sem-openmx")$pairs, function(fit) {
    with(fit$components, c(cov2cor(A)[2], cov2cor(E)[2], cov2cor(A + E)[2]))
  })
  expect_within(result$estimate, as.vector(peer), 0.002)
  expect_identical(paste(result$trait1, result$trait2)[c(1, 4, 7)], c("y1 y2", "y1 y3", "y2 y3"))
  expect_identical(all_pairs(people, covariates = ~age, cores = 1), result)
  expect_match(capture.output(summary(result))[1], "^Analysed")
})

test_that("each pair is twin_sem()'s fit, with half siblings and normal scores", {
  people$father <- 1 + (people$member == 3 & people$fam %% 2 == 0)
  skewed <- replace(people, traits, exp(people[traits]))
  result <- all_pairs(skewed, ~ age * sex, father = "father", inverse_normal = TRUE, level = 0.9)
  people[traits] <- lapply(
    people[traits], function(x) qnorm(rank(x, "keep") / (sum(!is.na(x)) + 1))
  )
  fit <- fit_sem(cbind(y2, y3) ~ age * sex, people, type = "ae", father = "father")
  expect_within(as.matrix(result[7:9, 4:6]), as.matrix(genetic_cor(fit, level = 0.9)[4:6]), 1e-4)
})

test_that("a pair that cannot be fitted is NA, and the others stand", {
  expect_warning(result <- all_pairs(transform(people, y3 = 2 * y1)), "y1 with y3")
  expect_identical(result$status[c(1, 4)], c("ok", "not converged"))
  apart <- transform(
    people, y1 = replace(y1, fam %% 2 == 0, NA), y2 = replace(y2, fam %% 2 == 1, NA)
  )
  expect_warning(result <- all_pairs(apart), "y1 with y2")
  expect_identical(result$status[c(1, 4)], c("not identified", "ok"))
  expect_identical(is.na(result$estimate), result$status != "ok")
})

test_that("bad input is refused by name", {
  expect_refusal(all_pairs(transform(people, y2 = 1)), "y2 is constant")
  expect_refusal(all_pairs(transform(people, y2 = "n/a")), "y2 holds text")
  expect_refusal(all_pairs(people, covariates = "age"), "one-sided formula")
  expect_refusal(all_pairs(people, type = "u"), "type")
  expect_refusal(genetic_cor(people, "y1", "fam", "zyg"), "2 to 1,000")
})

test_that("a two-valued or ordered trait is a liability, as in twin_sem()", {
  people <- people[people$member < 3, ]
  for (y1 in list((people$y1 > 0) + 0, cut(people$y1, c(-Inf, 0, 1, Inf), ordered_result = TRUE))) {
    people$ill <- y1
    pairs_of <- function(traits) {
      genetic_cor(people, traits, "fam", "zyg", ~age, type = "ae", inverse_normal = TRUE)
    }
    result <- pairs_of(c("ill", "y2", "y3"))
    expect_identical(result$status, rep("ok", 9))
    expect_identical(result$trait2, rep(c("y2", "y3"), c(3, 6)))
    fit <- fit_sem(cbind(ill, normal_scores(y2)) ~ age, people, type = "ae", robust = TRUE)
    expect_within(as.matrix(result[1:3, 4:6]), as.matrix(genetic_cor(fit)[4:6]), 1e-4)
    expect_within(result$estimate[7:9], pairs_of(c("y2", "y3"))$estimate, 1e-4)
    expect_match(choice_sentences(census_of(result)), ": ill.*liabilities", all = FALSE)
  }
})

test_that("a pair of liabilities that cannot be fitted is NA", {
  copies <- transform(people, y1 = y1 > 0, y2 = y1 > 0)
  expect_warning(result <- genetic_cor(copies, c("y1", "y2"), "fam", "zyg"), "y1 with y2")
  expect_true(all(is.na(result$estimate) & result$status == "not identified"))
})

test_that("with MZ pairs only, the error names the type that fits them", {
  expect_refusal(fit_sem(y1 ~ 1, people[people$zyg == "MZ", ]), 'type = "u"')
})

test_that("a correlation whose genetic variance vanishes within its interval has the whole range", {
  wide <- withr::with_seed(1, {
    wide <- sem_families(
      149, 250, exchangeable(0.35, 0.3, 37), 0, e = exchangeable(0.65, 0.1, 37), siblings = 2
    )
    wide[paste0("y", 1:37)][matrix(runif(37 * nrow(wide)) < 0.005, ncol = 37)] <- NA
    wide
  })
  expect_silent(result <- genetic_cor(wide, c("y1", "y11"), "fam", "zyg", ~ age + sex))
  expect_equal(c(result$lower[1], result$upper[1]), c(-1, 1))
})
