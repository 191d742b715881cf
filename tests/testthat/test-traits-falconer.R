falconer <- function(data, traits = x_columns(data), ...) {
  twin_falconer(data, traits, "fam", "zyg", ...)
}

test_that("correlations and their intervals match psych and cor.test", {
  skip_if_not_installed("psych")
  data <- withr::with_seed(1, trait_twins(60, 50, c(0.6, 0.2), 0.1))
  data$X1[c(3, 115)] <- NA
  mz <- stats::na.omit(cbind(data$X1[1:60], data$X1[111:170]))
  pick <- function(fit) unlist(heritability(fit)[4, c("estimate", "lower", "upper")])
  icc <- psych::ICC(mz, lmer = FALSE)$results[1, c("ICC", "lower bound", "upper bound")]
  expect_within(pick(falconer(data, robust = FALSE)), unlist(icc), 1e-10)
  pearson <- cor.test(mz[, 1], mz[, 2])
  expect_within(
    pick(falconer(data, method = "pearson", robust = FALSE)),
    c(pearson$estimate, pearson$conf.int), 1e-10
  )
  expect_equal(tidy(falconer(data))$nMZ, c(58, 60))
})

test_that("estimates recover the truth, are not clipped, and follow the paper's rule on request", {
  data <- withr::with_seed(2, {
    data <- trait_twins(20000, 20000, c(0.5, 0.9, -0.3), 0.05)
    transform(data, X2 = ifelse(zyg == "DZ", rnorm(length(zyg)), X2))
  })
  expect_equal(tidy(falconer(data))$estimate, tidy(falconer(data))$h2)
  expect_match(falconer(data)$census$notes, "above twice rDZ.*in X2", all = FALSE)
  expect_match(falconer(data)$census$notes, "rDZ is clearly above rMZ.*in X3", all = FALSE)
  table <- as.data.frame(falconer(data, rule = "han2020"))
  expect_within(table$h2, c(0.5, 1.9, -0.3), 0.05)
  expect_equal(table$model, c("ACE", "ADE", "ACE"))
  expect_equal(table$estimate, c(table$h2[1], table$rMZ[2], table$h2[3]))
  expect_equal(table$h2 + table$c2 + table$e2, rep(1, 3))
})

test_that("covariates are regressed out as lm does, and order and units change nothing", {
  withr::local_seed(3)
  traits <- hcp_measures$trait[1:4]
  twins <- hcp_synthetic[hcp_synthetic$zyg != "sib", ]
  twins[[traits[1]]][1:5] <- NA
  adjusted <- twins
  adjusted[traits] <- lapply(twins[traits], function(y) {
    residuals(lm(y ~ age * sex, twins, na.action = na.exclude))
  })
  expected <- heritability(falconer(adjusted, traits))
  expect_equal(heritability(falconer(twins, traits, ~ age * sex)), expected)
  expect_equal(heritability(falconer(disguise(twins, traits), traits, ~ age * sex)), expected)
})

test_that("awkward traits are set aside by name, and opposite-sex pairs go on request", {
  data <- withr::with_seed(4, trait_twins(10, 10, c(0.5, 0.5)))
  data <- transform(data, X3 = 7, X4 = NA, X5 = ifelse(zyg == "MZ", X1, NA), X6 = fam)
  data$zyg[data$fam == 20] <- "OS"
  fit <- falconer(data)
  expect_equal(fit$traits, c("X1", "X2", "X6"))
  expect_true(all(is.finite(as.matrix(heritability(fit)[3:5]))))
  expect_output(print(summary(fit)), "X3, X4.*X5")
  expect_equal(tidy(fit)$nDZ[1], 10)
  expect_equal(tidy(falconer(data, same_sex = TRUE))$nDZ[1], 9)
  expect_refusal(falconer(data, "X3"), "X3")
  expect_refusal(falconer(transform(data, X1 = Inf)), "infinite")
  expect_match(fit$census$notes, "1 pair of opposite sex", all = FALSE)
})

test_that("robust intervals are those of a jackknife that refits, triplets included", {
  data <- withr::with_seed(5, trait_twins(40, 4, 0.8, shape = exp))
  data <- rbind(data, transform(data[1:3, ], X1 = X1 + 0.3))
  mz <- data[data$zyg == "MZ", ]
  log_ratio <- function(rows) log(anova(lm(X1 ~ factor(fam), rows))$`F value`[1])
  without <- vapply(1:40, function(i) log_ratio(mz[mz$fam != i, ]), 0)
  group <- falconer(data)$groups$MZ
  expect_equal(log(group$ratio), log_ratio(mz))
  expect_equal(group$variance, 39^2 / 40 * var(without))

  pairs <- matrix(mz$X1[1:80], 40)
  without <- vapply(1:40, function(i) atanh(cor(pairs[-i, ])[2]), 0)
  fit <- falconer(data[1:88, ], method = "pearson")
  margin <- qt(0.975, fit$groups$MZ$df) * sqrt(39^2 / 40 * var(without))
  limits <- unlist(heritability(fit)[4, c("lower", "upper")], use.names = FALSE)
  expect_equal(limits, tanh(atanh(cor(pairs)[2]) + c(-1, 1) * margin))
})

test_that("a trait with two values, however coded, has the correlations of its liability", {
  skip_if_not_installed("psych")
  data <- withr::with_seed(6, trait_twins(1500, 1500, 0.6, shape = function(x) x > 1))
  data <- transform(data, X2 = 1 + X1, X3 = factor(X1, labels = c("no", "yes")))
  table <- tidy(falconer(data))
  expect_within(table$h2, table$h2[1], 1e-8)
  pairs <- matrix(data$X1[data$zyg == "MZ"], ncol = 2)
  peer <- psych::tetrachoric(table(c(pairs), c(pairs[, 2:1])), correct = 0)$rho
  expect_within(table$rMZ, peer, 0.01)
  expect_within(tidy(falconer(data, liability = FALSE))$rMZ, cor(pairs)[2], 0.01)

  data$age <- withr::with_seed(6, runif(3000))
  fit <- twin_sem(X1 ~ age, data, "fam", "zyg", type = "u")
  expect_equal(
    heritability(falconer(data, "X1", ~age), 0.8)[1:5], heritability(fit, 0.8)[1:5],
    tolerance = 1e-4
  )
})

test_that("a study of one zygosity gives its correlation", {
  data <- withr::with_seed(7, trait_twins(50, 50, c(0.7, 0.3)))
  both <- heritability(falconer(data))
  for (zygosity in c("MZ", "DZ")) {
    fit <- falconer(data[data$zyg == zygosity, ])
    known <- list(MZ = c("e2", "rMZ"), DZ = "rDZ")[[zygosity]]
    expect_equal(heritability(fit), both[both$component %in% known, ], ignore_attr = TRUE)
    expect_identical(tidy(fit)$estimate, c(NA_real_, NA_real_))
    expect_output(print(fit), "fewer than four")
    expect_equal(drawn(plot(fit), "GeomPoint")$x, tidy(fit)[[paste0("r", zygosity)]])
  }
  expect_refusal(falconer(data[data$fam < 4, ]), "4 or more pairs")
})

test_that("weights leave pairs of opposite sex alone, and need common ground", {
  data <- withr::with_seed(8, trait_twins(100, 200, 0.5))
  data$sex <- c("F", "M")[1 + (data$fam + (data$fam > 200 & duplicated(data$fam))) %% 2]
  expect_equal(
    tidy(falconer(data, covariates = ~sex))$h2,
    tidy(falconer(data, covariates = ~sex, robust = FALSE))$h2
  )
  expect_refusal(falconer(transform(data, site = zyg), covariates = ~site), "site in common")
})
