people <- sem_families(70, 70, siblings = 4, with_siblings = 0.4)
people$site <- factor(people$fam %% 14)
y <- scan_traits(people, 8)
se <- withr::with_seed(1, array(stats::runif(length(y), 0.1, 0.6), dim(y)))
share_missing <- rep(c(0.02, 0.5, 0, 0.2, 0.2, 0.05, 0, 0.7), each = nrow(y))
gaps <- withr::with_seed(2, array(stats::runif(length(y)) < share_missing, dim(y)))
gaps[, 5] <- gaps[, 4]

test_that("a trait with gaps is that of the people who have it, whatever came before it", {
  for (covariates in c(~age, ~ age + site)) {
    for (errors in list(NULL, se)) {
      columns <- c("h2", "h2_lower", "c2_upper", "n", "loglik", "statistic")
      fit <- function(y, se, data) {
        quick_scan(y, data, covariates, se = se, type = "ace", intervals = TRUE)$table[columns]
      }
      together <- fit(replace(y, gaps, NA), errors, people)
      alone <- lapply(
        1:8, function(j) fit(y[!gaps[, j], j], errors[!gaps[, j], j], people[!gaps[, j], ])
      )
      expect_within(as.matrix(together), as.matrix(do.call(rbind, alone)), 1e-4)
    }
  }
})

test_that("known errors give the dense likelihood in families of any size, at many sites", {
  scan <- quick_scan(y[, 1], people, ~ age + site, se = se[, 1], type = "ace", reml = FALSE)$table
  same <- outer(people$fam, people$fam, `==`)
  kernels <- list(same * twin_relatedness(people), same, diag(nrow(people)))
  shares <- unlist(scan[c("h2", "c2", "e2")])
  covariance <- Reduce(`+`, Map(`*`, scan$variance * shares, kernels)) + diag(se[, 1]^2)
  expect_within(
    scan$loglik, dense_loglik(y[, 1], model.matrix(~ age + site, people), covariance), 1e-6
  )
})

test_that("the quick limits are those of the general profile, which errors of zero call for", {
  people <- flat_families(60, 60)
  shares <- expand.grid(a = c(0, 0.3, 0.75), c = c(0, 0.2), trial = 1:10)
  y <- scan_traits(people, nrow(shares), shares$a, shares$c)
  for (type in c("ace", "ade", "ae")) {
    limits <- function(...) {
      table <- quick_scan(y, people, type = type, intervals = TRUE, ...)$table
      as.matrix(table[grep("_(lower|upper)$", names(table))])
    }
    expect_within(limits(), limits(se = 0 * y), 2e-4)
  }
})
