undone_by <- function(fit) fit$census$choices$undo

test_that("free covariances have OpenMx's likelihood, with its variances bounded at 0", {
  skip_if_not_installed("OpenMx")
  people <- absent_component_twins(3, 150, 150, 0.5, seed = 3)
  fit <- fit_sem(all_traits(3, "1"), people)
  wide <- stats::reshape(
    people[c("fam", "zyg", "member", "y1", "y2", "y3")],
    direction = "wide", idvar = c("fam", "zyg"), timevar = "member", sep = "_"
  )
  names <- names(wide)[-(1:2)]
  floors <- `diag<-`(matrix(NA_real_, 3, 3), 0)
  parts <- lapply(c("A", "C", "E"), function(name) {
    OpenMx::mxMatrix("Symm", 3, 3, TRUE, diag(0.4, 3), lbound = floors, name = name)
  })
  twins <- Map(c("MZ", "DZ"), c(1, 0.5), f = function(zyg, r) {
    OpenMx::mxModel(
      zyg, OpenMx::mxData(wide[wide$zyg == zyg, names], "raw"),
      OpenMx::mxMatrix("Symm", 2, 2, values = c(1, r, 1), name = "R"),
      OpenMx::mxMatrix("Unit", 2, 2, name = "U"), OpenMx::mxMatrix("Iden", 2, name = "I"),
      OpenMx::mxAlgebraFromString("R %x% top.A + U %x% top.C + I %x% top.E", "S"),
      OpenMx::mxMatrix("Full", 1, 6, TRUE, 0, labels = paste0("m", 1:3), name = "M"),
      OpenMx::mxExpectationNormal("S", "M", names), OpenMx::mxFitFunctionML()
    )
  })
  both <- OpenMx::mxFitFunctionMultigroup(c("MZ", "DZ"))
  peer <- OpenMx::mxRun(OpenMx::mxModel("top", parts, unname(twins), both), silent = TRUE)
  expect_within(fit$loglik, -peer$output$fit / 2, 0.01)
  expect_within(fit$components$C, peer$C$values, 2e-3)
  expect_gt(fit$loglik, update(fit, bounded = "matrices")$loglik + 0.1)
  expect_match(undone_by(fit), "matrices", all = FALSE)
})

test_that("shares lie within 0 and 1 and sum to 1, and correlations within -1 and 1", {
  is_mended <- is_clipped <- FALSE
  for (seed in 1:10) {
    people <- withr::with_seed(seed, growth_twins(80, 80, 0:3, seed))
    fit <- fit_sem(all_traits(4, "1"), people, model = "growth")
    shares <- subset(heritability(fit, cores = 1), component %in% share_names)
    expect_within(rowsum(shares$estimate, shares$effect), 1, 1e-6)
    expect_true(with(shares, all(0 <= lower & lower <= estimate & estimate <= upper & upper <= 1)))
    is_mended <- is_mended || min(diag(fit$components$C)) < -1e-3
    found <- suppressWarnings(genetic_cor(update(fit, model = NULL), cores = 1), "heritwin_warning")
    expect_lte(max(abs(found[c("estimate", "lower", "upper")]), na.rm = TRUE), 1)
    expect_identical(is.na(found$estimate), found$status == "no variance")
    is_clipped <- is_clipped || any(abs(found$estimate) == 1, na.rm = TRUE)
  }
  expect_true(is_mended && is_clipped)
})

test_that("twins of opposite sex have their own covariance, however their sex is known", {
  people <- withr::with_seed(1, sexed_pairs(150, 300, 0.4, 0.1, a = 0.2, seed = 1))
  is_opposite <- ave(people$sex == "F", people$fam) == 0.5
  fit <- fit_sem(y1 ~ age + sex, people)
  shares <- heritability(fit)
  people$y1 <- people$y1 - fitted(fit) + coef(fit)[["age"]] * people$age
  variances <- unlist(fit$components)
  own <- (share_of(shares, "rOS") * sum(variances) - variances[["C"]]) / variances[["A"]]
  by_sex <- function(family) {
    if (family$sex[1] == family$sex[2]) twin_relatedness(family) else own + diag(1 - own, 2)
  }
  expect_equal(fit$loglik, direct_loglik(people, variances, by_sex))
  labelled <- fit_sem(y1 ~ age, transform(people, zyg = replace(zyg, is_opposite, "DZOS")))
  expect_equal(heritability(labelled)$estimate, shares$estimate, tolerance = 1e-4)
  shuffled <- update(labelled, . ~ . + I(sex == "M"), data = people[rev(seq_len(nrow(people))), ])
  expect_equal(heritability(shuffled), shares, tolerance = 1e-3)
  expect_output(print(fit), paste("OS +", sum(is_opposite) / 2))
  expect_true(all(c("MZ", "DZ", "OS") %in% plot(fit, "twins")$data$zygosity))
})

test_that("a given type is fitted as given, and tests between fits ask one question", {
  people <- withr::with_seed(1, sexed_pairs(150, 300, 0.4, 0.1, seed = 1))
  fit <- fit_sem(y1 ~ age + sex, people)
  given <- update(fit, type = "ace")
  expect_equal(c(given$df, update(fit, opposite_sex = FALSE)$df), rep(fit$df - 1, 2))
  expect_equal(update(given, opposite_sex = TRUE)$loglik, fit$loglik)
  expect_equal(anova(fit, update(fit, type = "ce"))$p.value[2], test_p(fit, "no A"))
  expect_identical(anova(fit, update(fit, . ~ . - sex))$df[2], 1L)
  expect_lt(anova(fit, given)$p.value[2], 0.05)
  expect_null(update(fit, data = people[people$fam <= 170, ])$data$offsets)
})

test_that("a trait that one sex lacks costs the others nothing of their offset", {
  people <- sem_families(100, 200, diag(0.4, 2), diag(0.2, 2), e = diag(0.4, 2))
  people$y2[people$sex == "M"] <- NA
  fit <- fit_sem(list(y1 ~ sex, y2 ~ 1), people)
  expect_identical(with(fit$parameters, paste(lhs, rhs)[component == "OS"]), c("y1 y1", "y1 y2"))
})

test_that("the parents' units change no share", {
  people <- withr::with_seed(1, homely_families(100, 100, 0.5, 0, 1, seed = 1))
  people$y <- people$y - ave(people$y, people$generation)
  fit <- fit_with_parents(y ~ 0, people)
  wider <- update(fit, data = transform(people, y = y * ifelse(generation == 1, 3, 1)))
  expect_equal(heritability(wider), heritability(fit), tolerance = 1e-4)
  expect_equal(wider$loglik, fit$loglik - 400 * log(3))
  is_parent <- people$generation == 1
  simulated <- as.matrix(simulate(wider, 20, seed = 1))
  expect_within(sd(simulated[is_parent, ]) / sd(simulated[!is_parent, ]), 3, 0.5)
  expect_identical(fit$model$type, "acfe")
  expect_null(update(fit, type = "ace")$data$spreads)
  expect_identical(update(fit, cbind(y, z) ~ 1, data = people)$data$offsets, "parent-child")
})

test_that("a balanced fit can be compared with one that lacks the covariate", {
  people <- sem_families(300, 300, 0, 0.5, e = 0.5)
  withr::local_seed(1)
  people$noisy <- (runif(600) < rep(c(0.3, 0.7), each = 300))[people$fam]
  people$y1 <- people$y1 + people$noisy * rnorm(1200, 1, 1.5)
  fit <- fit_sem(y1 ~ noisy, people)
  expect_identical(fit$likelihood, "weighted")
  expect_identical(update(fit, robust = FALSE)$likelihood, "exact")
  expect_lt(anova(fit, update(fit, . ~ 1))$p.value[2], 1e-6)
})

test_that("a growth model's level is at the first wave, unless 0 lies among the times", {
  times <- c(5, 7, 10, 12)
  people <- withr::with_seed(1, growth_twins(100, 100, times, 1))
  fit <- fit_sem(all_traits(4, "1"), people, model = "growth", times = times)
  level <- function(x) some_shares(x, "h2", "level")$estimate
  expect_equal(fit$parameters, update(fit, times = times - 5)$parameters)
  expect_identical(update(fit, times = times - 6)$model$times, times - 6)
  expect_identical(update(fit, times = I(times))$model$times, times)
  ages <- paste0("age", 1:4)
  people[ages] <- as.list(times + 2000)
  expect_equal(level(update(fit, times = ages, data = people)), level(fit), tolerance = 1e-4)
  expect_refusal(update(fit, times = I(ages), data = people), "far from the time 0")
})

test_that("under a moderator, a pile at an end is censored", {
  people <- transform(sem_families(100, 100), y1 = pmin(y1, 1))
  fit <- fit_sem(y1 ~ 1, people, moderator = ~age)
  expect_equal(fit$loglik, update(fit, y1 | cens(y1 == 1) ~ .)$loglik)
  expect_true(is_exact(update(fit, as.numeric(y1) ~ .)$data))
  expect_true(is_exact(update(fit, moderator = NULL)$data))
})

test_that("three or four whole values are a liability, and five or fractions are not", {
  people <- sem_families(100, 100)
  fit_of <- function(cuts, unit = 1) {
    fit_sem(y1 ~ 1, transform(people, y1 = unit * findInterval(y1, cuts)))
  }
  item <- fit_of(c(-1, 0, 1))
  expect_equal(item$loglik, update(item, ordered(y1) ~ .)$loglik)
  expect_true(is_exact(fit_of(c(-1, 0, 1), 0.5)$data) && is_exact(fit_of(-2:1)$data))
})

test_that("a plan for dominance has the power and the widths of a fit to the expected data", {
  withr::local_seed(1)
  exact <- function(zyg, n, r) {
    y <- (qr.Q(qr(scale(matrix(rnorm(2 * n), n)))) * sqrt(n)) %*% chol(exchangeable(1, r))
    data.frame(fam = paste(zyg, seq_len(n)), zyg, y = as.vector(y))
  }
  people <- rbind(exact("MZ", 1000, 0.6), exact("DZ", 1500, 0.225))
  fit <- fit_classic(y ~ 1, people, type = "ade", bounded = FALSE)
  plan <- twin_plan(1000, 1500, h2 = 0.3, d2 = 0.3, type = "ade", bounded = FALSE)
  power <- pchisq(qchisq(0.95, 1), 1, anova(fit)$chisq[2:3], lower.tail = FALSE)
  expect_within(c(plan$power_a, plan$power_d), power, 1e-5)
  widths <- with(heritability(fit)[1:2, ], upper - lower)
  expect_equal(c(plan$width_h2, plan$width_d2), widths, tolerance = 0.02)
  expect_gte(twin_plan(d2 = 0.3, type = "ade", target = c(power_d = 0.8))$power_d, 0.8)
  expect_equal(twin_plan(pilot = fit, type = "ade")$d2, 0.3, tolerance = 1e-4)
  simulated <- twin_plan(type = "ade", method = "simulation", replicates = 2, seed = 1)
  expect_true(all(c("power_d", "coverage_d2") %in% names(simulated)))
  expect_refusal(twin_plan(d2 = 0.2), "d2. is used only with")
  expect_refusal(twin_plan(target = c(power_d = 0.8)), "ACE model has no D")
})

# Brothers and sisters share 0.15 of their variance, and siblings of one sex 0.5.
sexed_sibships <- function(pairs) {
  people <- sem_families(pairs, 2 * pairs, 0, 0.15, e = 0.5, siblings = 1, with_siblings = 1)
  set <- 2 * people$fam - (people$sex == "F")
  people$y1 <- people$y1 + withr::with_seed(2, rnorm(max(set), 0, sqrt(0.35)))[set]
  people
}

test_that("brothers and sisters who are less alike are not taken for a twin environment", {
  people <- sexed_sibships(600)
  fit <- fit_sem(y1 ~ age + sex, people)
  expect_true(all(rows_cover(some_shares(fit, c("h2", "c2", "t2")), c(0, 0.5, 0))))
  expect_lt(test_p(update(fit, opposite_sex = FALSE), "no A"), 0.01)
  expect_output(print(fit), "OS sibling")
  by_sex <- update(fit, group = "sex")
  expect_gt(anova(by_sex, fit)$p.value[2], 0.01)
  equal <- update(by_sex, equal = "shares")
  expect_equal(anova(by_sex, equal)$p.value[2], test_p(by_sex, "Same shares"))
  expect_true(rows_cover(some_shares(equal, "h2")[1, ], 0))
})

test_that("sex is found beside a third value, and a genotype does not take its place", {
  people <- withr::with_seed(1, sexed_pairs(100, 200, 0.4, 0.1, seed = 1))
  people$carrier <- people$zyg == "DZ" & people$fam %% 3 == 0 & people$member == 1
  apart <- function(formula, data = people, ...) {
    sum(fit_sem(formula, data, ...)$data$people[["is_apart"]])
  }
  expected <- sum(ave(people$sex == "F", people$fam) == 0.5)
  expect_identical(apart(y1 ~ sex + carrier), expected)
  expect_identical(apart(y1 ~ sex, transform(people, sex = replace(sex, 1, "other"))), expected)
  expect_identical(apart(y1 ~ 1, opposite_sex = TRUE), expected)
  expect_identical(apart(y1 ~ 1), 0L)
  expect_output(print(fit_sem(y1 ~ carrier, people)), "differ in carrier")
  expect_refusal(apart(y1 ~ 1, people[names(people) != "sex"], opposite_sex = TRUE), "column")
})

test_that("sites are balanced under weights, moderators, floors and categories too", {
  people <- sem_families(1500, 1500, 0, 0.5, e = 0.5)
  withr::local_seed(1)
  people$noisy <- (runif(3000) < rep(c(0.3, 0.7), each = 1500))[people$fam]
  people$y1 <- people$y1 - 0.3 * people$age + people$noisy * rnorm(6000, 0, 1.5)
  people$w <- runif(3000, 0.9, 1.1)[people$fam]
  people$m <- people$fam %% 2
  fit <- twin_sem(y1 ~ noisy, people, "fam", "zyg")
  others <- list(
    update(fit, weights = "w"), update(fit, moderator = ~m), update(fit, y1 > 0 ~ .),
    update(fit, pmax(y1, -1) | cens(-(y1 < -1)) ~ .)
  )
  for (other in others) {
    expect_true(is_balanced_sample(other$data))
    expect_true(rows_cover(some_shares(other, "h2"), 0))
  }
  tests <- anova(fit, update(fit, type = "ce"))
  expect_equal(tests$logLik, anova(fit)$logLik[1:2])
})

test_that("a floor of a sum score stands for anything below half a point", {
  people <- sem_families(1500, 1500)
  people$m <- findInterval(people$age, c(-0.5, 0.5))
  people$score <- pmax(round(1.5 * (people$y1 - 0.3 * people$age) + 0.8 * people$m), 0)
  people$score[1] <- -1
  fit <- fit_sem(score ~ 1, people, moderator = ~m)
  expect_identical(min(fit$data$y), 0.5)
  expect_gt(anova(fit, update(fit, . ~ m + I(m^2), moderator = NULL))$p.value[2], 0.01)
})
