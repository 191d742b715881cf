fit_family <- function(data, ...) {
  twin_sem(y ~ 1, data, "fam", "zyg", person = "subj", mother = "mother", father = "father", ...)
}
simulated <- function(n, ..., siblings = 0, seed = 1) {
  twin_simulate(n, n, 0.4, 0.1, siblings = siblings, pedigree = list(...), seed = seed)
}
estimates <- function(fit, names) {
  built <- rebuild_model(fit)
  shares <- estimate_quantities(built, share_quantities(built))
  shares$estimate[match(names, shares$component)]
}
people <- simulated(200, assortment = 0.4, cultural = 0.1)

# Keller's equations, solved by iteration. The order is mother, father, twin, twin.
nuclear_covariance <- function(a, c, d, e, m, r, is_mz) {
  q <- v <- 1
  w <- x <- 0
  for (step in 1:500) {
    delta <- q * a + w
    q <- 1 + r * delta^2 / v
    w <- m * delta * (1 + r)
    x <- 2 * m^2 * v * (1 + r)
    v <- a^2 * q + 2 * a * w + x + d^2 + c^2 + e^2
  }
  twins <- if (is_mz) v - e^2 else a^2 * (q - 0.5) + 2 * a * w + x + d^2 / 4 + c^2
  parent <- matrix((a * delta / 2 + m * v) * (1 + r), 2, 2)
  rbind(cbind(v * toeplitz(c(1, r)), parent), cbind(parent, toeplitz(c(v, twins))))
}

test_that("the closed form is the equilibrium that iteration finds", {
  z <- withr::with_seed(1, qr.Q(qr(scale(matrix(rnorm(800), 200)))) * sqrt(200))
  cases <- list(
    acde = list(c = 0.3, d = 0.4, m = 0), acfe = list(c = 0.3, d = 0, m = 0.15),
    adfe = list(c = 0, d = 0.4, m = -0.1)
  )
  for (type in names(cases)) {
    sigma <- lapply(c(TRUE, FALSE), function(is_mz) {
      rlang::exec(nuclear_covariance, a = 0.6, e = 0.5, r = 0.3, is_mz = is_mz, !!!cases[[type]])
    })
    people$y <- c(t(rbind(z %*% chol(sigma[[1]]), z %*% chol(sigma[[2]]))))
    fit <- fit_family(people, type = type)
    expect_within(fit$loglik, -100 * sum(log(sapply(sigma, det)) + 4 * log(2 * pi) + 4), 1e-6)
    expect_within(estimates(fit, "rspouses"), 0.3, 1e-5)
    expect_within(estimates(fit, "rDZ"), sigma[[2]][3, 4] / sigma[[2]][1], 1e-5)
    if (type != "acde") expect_within(estimates(fit, "m"), cases[[type]]$m, 1e-5)
  }
})

test_that("OpenMx's nuclear twin families give their known likelihoods", {
  skip_if_not_installed("OpenMx")
  wide <- get(data("nuclear_twin_design_data", package = "OpenMx", envir = environment()))
  long <- data.frame(
    fam = seq_len(nrow(wide)), subj = rep(1:4, each = nrow(wide)),
    y = unlist(wide[c("Mother", "Father", "Twin1", "Twin2")])
  )
  long <- transform(
    long, mother = (subj > 2) * 1, father = (subj > 2) * 2,
    zyg = ifelse(subj > 2, as.character(wide$zyg), NA)
  )
  fits <- lapply(c("acde", "acfe", "adfe"), function(type) fit_family(long, type = type))
  expect_within(sapply(fits, logLik), c(-6610.008, -6610.008, -6616.094), 0.001)
  expect_within(estimates(fits[[1]], "rspouses"), 0.209, 0.001)
})

test_that("simulated truth comes back, with siblings, gaps and any units", {
  data <- simulated(6000, assortment = 0.4, cultural = 0.1, siblings = 0:1)
  truth <- attr(data, "truth")
  data$y <- 1e4 * replace(data$y, seq(1, nrow(data), 7), NA)
  shares <- merge(truth, heritability(fit_family(data, type = "acfe"), level = 0.999))
  expect_equal(nrow(shares), nrow(truth))
  expect_true(with(shares, all(lower < value & value < upper & upper - lower < 0.3)))
})

test_that("half siblings and step-parents covary through the chain of marriages", {
  chain <- data.frame(fam = 1, subj = 1:5, mother = c(0, 0, 0, 1, 1), father = c(0, 0, 0, 2, 3))
  sample <- twin_sample(chain, "fam", NULL, person = "subj", mother = "mother", father = "father")
  shares <- function(i, j) {
    unlist(Filter(isTRUE, lapply(mating_shares(sample$people$kin, i, j), `>`, 0)))
  }
  expect_named(shares(2, 3), "mating 0 2")
  expect_named(shares(2, 5), c("mating 1 1", "mating 1 2"))
  expect_equal(unlist(mating_shares(sample$people$kin, 4, 5))[-1], c(1, 2, 1), ignore_attr = TRUE)
})

test_that("the spouses' correlation is estimated by default, tested, and can be fixed", {
  fit <- fit_family(people, type = "ace")
  random <- update(fit, assortment = FALSE)
  expect_equal(fit$df, random$df + 1)
  tests <- anova(fit)
  expect_equal(tests$logLik[tests$model == "Random mating"], random$loglik)
  expect_equal(anova(fit, random)$chisq[2], tests$chisq[tests$model == "Random mating"])
  expect_equal(update(fit, assortment = estimates(fit, "rspouses"))$loglik, fit$loglik)
  expect_output(print(summary(fit)), "takes\\s+D\\s+and\\s+cultural")
  cultural <- update(fit, type = "acfe")
  expect_equal(with(anova(cultural), reference[model == "ACE (no F)"]), "chi-square")
  compared <- twin_compare(cultural)
  expect_false(anyNA(compared$logLik))
  expect_within(compared$logLik[compared$model == "ACFE"], compared$logLik[5], 1e-5)
  paths <- twin_paths(cultural, TRUE)
  expect_equal(paths$estimate[paths$component == "F"], estimates(cultural, "f2"))
  expect_s3_class(plot(fit, "paths"), "ggplot")
  expect_refusal(update(fit, type = "acdfe"), "cannot tell C, D and F apart")
  expect_refusal(update(fit, assortment = TRUE, group = "sex", data = people), "without groups")
  expect_refusal(fit_family(simulated(20, generations = 3), assortment = TRUE), "two generations")
  liability <- update(fit, y > 0 ~ 1)
  expect_within(estimates(liability, "rspouses"), 0.4, 0.15)
  expect_within(
    observed_correlations(liability)$observed[4], estimates(liability, "rspouses"), 0.05
  )
})

test_that("a given correlation of spouses corrects a study of twins alone", {
  twins <- simulated(400, generations = 1, assortment = 0.3)
  plain <- twin_sem(y ~ 1, twins, "fam", "zyg")
  fit <- update(plain, assortment = 0.3)
  expect_equal(fit$loglik, plain$loglik)
  h2 <- estimates(fit, "h2")
  expect_equal(h2 * (1 - 0.3 * h2), estimates(plain, "h2"), tolerance = 1e-5)
  expect_refusal(update(plain, assortment = TRUE), "as a number")
})

test_that("h2 is unbiased, and covered, after ten generations of assortment", {
  withr::local_seed(1)
  is_full <- is_slow_run()
  runs <- replicate(if (is_full) 400 else 12, {
    people <- assorted_population(1000)
    c(
      unlist(heritability(fit_pedigree(y ~ 1, people, type = "ace"), cores = 1)[1, 3:5]),
      attr(people, "variances")
    )
  })
  truth <- mean(runs[4, ]) / mean(runs[5, ])
  covered <- mean(runs[2, ] < truth & runs[3, ] > truth)
  if (is_full) {
    cat(sprintf("\ntruth %.3f, mean %.3f, covered %.3f\n", truth, mean(runs[1, ]), covered))
  }
  expect_within(mean(runs[1, ]), truth, 0.02)
  expect_within(covered, 0.95, if (is_full) 0.03 else 0.2)
})
