people <- sem_families(40, 50, siblings = 2, with_siblings = 0.3)
people <- withr::with_seed(3, transform(
  people,
  site = factor(fam %% 14), batch = sample(letters[1:13], nrow(people), replace = TRUE),
  motion = rnorm(nrow(people))
))
y <- scan_traits(people, 4, a = 0.4, c = 0.3, r = 0.3)
people$iq <- y[, 4]
y <- y[, 1:3]
y[withr::with_seed(2, runif(nrow(y)) < 0.1) | people$site == 3, 2] <- NA

same <- function(x) outer(x, x, `==`) + 0
kernels <- list(
  A = same(people$fam) * twin_relatedness(people), C = same(people$fam), E = diag(nrow(people))
)

# The log-likelihood from whole matrices. `weight` is by row, and the same within a family.
whole_loglik <- function(y, x, covariance, reml, weight = rep(1, length(y))) {
  seen <- !is.na(y) & weight > 0
  decomposition <- qr(x[seen, , drop = FALSE])
  x <- x[seen, decomposition$pivot[seq_len(decomposition$rank)], drop = FALSE]
  root <- tryCatch(chol(covariance[seen, seen]), error = function(error) NULL)
  if (is.null(root)) {
    return(-Inf)
  }
  whitened <- sqrt(weight[seen]) * backsolve(root, cbind(y[seen], x), transpose = TRUE)
  regression <- qr(whitened[, -1])
  of_means <- sum(log(abs(diag(qr.R(regression))))) - ncol(x) * log(2 * pi) / 2
  -sum(weight[seen] * (log(diag(root)) + log(2 * pi) / 2)) -
    sum(qr.resid(regression, whitened[, 1])^2) / 2 - reml * of_means
}

expect_whole_fit <- function(row, y, x, kernels, reml, errors = 0, ...) {
  is_variance <- !names(kernels) %in% c("O", "B")
  covariance <- function(v) Reduce(`+`, Map(`*`, v, kernels), diag(errors^2, length(y)))
  best <- nlminb(0.3 * is_variance, lower = ifelse(is_variance, 0, -Inf), function(v) {
    -whole_loglik(y, x, covariance(v), reml, ...)
  })
  v <- best$par[is_variance]
  expect_within(c(row$h2, row$variance), c(v[1] / sum(v), sum(v)), 2e-4)
  expect_within(row$loglik, whole_loglik(y, x, covariance(best$par), reml), 1e-3)
  invisible(best$par)
}

test_that("REML equals lme4's fit of a family effect and a genetic one", {
  skip_if_not_installed("lme4")
  people$genotype <- seq_len(nrow(people)) - (people$zyg == "MZ" & people$member == 2)
  people$motion <- 100 * people$motion + 7
  for (covariates in c(~ age + motion, ~ motion + site, ~ motion + site + batch)) {
    scan <- quick_scan(y[, 1], people, covariates, type = "ace", reml = TRUE, robust = FALSE)
    peer <- lme4::lmer(
      update(covariates, trait ~ . + (1 | fam) + (1 | genotype)), transform(people, trait = y[, 1]),
      control = lme4::lmerControl("bobyqa", calc.derivs = FALSE)
    )
    variances <- as.data.frame(lme4::VarCorr(peer))$vcov
    expect_gt(scan$table$c2, 0)
    expect_within(scan$table$h2, 2 * variances[1] / sum(variances), 1e-4)
    expect_within(scan$table$loglik, c(logLik(peer)), 1e-5)
    expect_equal(
      c(coef(scan)[, "motion"], coef(scan, "se")[, "motion"]),
      coef(summary(peer))["motion", 1:2], tolerance = 1e-4, ignore_attr = TRUE
    )
  }
})

test_that("REML is that of whole matrices, with gaps, known errors and absorbed factors", {
  se <- withr::with_seed(4, runif(nrow(y), 0.1, 0.6))
  for (covariates in c(~ age + motion, ~ motion + site, ~ motion + batch)) {
    x <- model.matrix(covariates, people)
    fit <- function(...) {
      quick_scan(y[, 2], people, covariates, type = "ace", reml = TRUE, robust = FALSE, ...)$table
    }
    expect_whole_fit(fit(), y[, 2], x, kernels, TRUE)
    expect_whole_fit(fit(se = se), y[, 2], x, kernels, TRUE, se)
  }
})

test_that("under REML, absorbed factors give the fit that their columns give", {
  people$columns <- model.matrix(~ age + site + batch, people)[, -1]
  for (with in list(NULL, "iq")) {
    both <- lapply(c(~ age + site + batch, ~columns), function(covariates) {
      scan <- quick_scan(
        y, people, covariates, type = "ace", with = with, intervals = TRUE, blocks = FALSE
      )
      expect_match(scan$census$choices$done, "REML", all = FALSE)
      # The second trait lacks a site. Its restricted likelihood depends on which column goes.
      c(scan$table[c("h2", "h2_lower", "h2_upper", "statistic")], scan$table$loglik[-2])
    })
    expect_equal(both[[1]], both[[2]], tolerance = 1e-4)
  }
})

test_that("pairs of opposite sex get a free covariance, unless the type is given", {
  twins <- people$member <= 2
  is_apart <- twins & ave(people$sex == "F", people$fam, twins) == 0.5
  shifted <- c(kernels, list(O = same(people$fam) * outer(is_apart, is_apart) - diag(+is_apart)))
  shifted$B <- same(people$fam) * (1 - same(people$sex)) * (1 - outer(twins, twins))
  scan <- quick_scan(y, people, ~age, type = "ace", opposite_sex = TRUE, robust = FALSE)$table
  for (j in 1:2) {
    v <- expect_whole_fit(scan[j, ], y[, j], cbind(1, people$age), shifted, FALSE)
    expect_within(scan$rOS[j], sum(v * c(0.5, 1, 0, 1, 0)) / sum(v[1:3]), 1e-3)
  }
  has_own <- function(...) "rOS" %in% names(quick_scan(y, ...)$table)
  expect_true(has_own(people))
  expect_false(has_own(people, type = "ace"))
  expect_false(has_own(people, opposite_sex = FALSE))
  expect_false(has_own(people, sex = FALSE))
  renamed <- quick_scan(y, transform(people, kind = sex, sex = NULL), ~kind)
  expect_equal(renamed$table, quick_scan(y, people, ~sex)$table)
  expect_true(has_own(transform(people, zyg = replace(zyg, is_apart, "DZOS"), sex = NULL)))

  scan <- quick_scan(cbind(y[, 1], replace(y[, 1], is_apart, NA)), people, regions = TRUE)
  expect_identical(is.na(scan$table$rOS), c(FALSE, TRUE))
  expect_equal(with(scan$table, h2 + c2 + t2 + e2), c(1, 1))
  expect_output(print(summary(scan)), "pairs are of opposite sex.*rOS")
})

test_that("one person of another sex does not hide everyone's", {
  people$sex[which(people$zyg == "DZ")[1]] <- "other"
  people$trait <- y[, 1]
  for (data in list(people, transform(people, kind = sex, sex = NULL))) {
    covariates <- if (is.null(data$sex)) ~kind
    expect_false(is.null(quick_scan(y, data, covariates)$table$rOS))
    expect_false(is.null(twin_falconer(data, "trait", "fam", "zyg", covariates)$table$rOS))
  }
})

test_that("the limits of a model with a shift are where its profile reaches the critical value", {
  quick <- quick_scan(y, people, ~age, intervals = TRUE, robust = FALSE, reml = TRUE)$table
  # Known errors, however small, take the general search.
  general <- quick_scan(
    y, people, ~age, intervals = TRUE, robust = FALSE, reml = TRUE, se = 0 * y + 1e-6
  )$table
  limits <- grep("_lower|_upper|rOS", names(quick))
  expect_within(as.matrix(quick[limits]), as.matrix(general[limits]), 1e-3)
})

test_that("balanced fits are those of weighted whole matrices, and coefficients stay unweighted", {
  people <- with_scanners(transform(people, sex = NULL), c(0.2, 0.8))
  sample <- scan_sample(people, ~scanner, list(id = "fam", zyg = "zyg"))
  strata <- scan_strata(sample, people, ~scanner, sex_of_rows(people, NULL), NULL)
  weight <- strata$weights[sample$people$family][order(sample$rows)]
  share_old <- function(zyg) weighted.mean(people$scanner == "old", weight * (people$zyg == zyg))
  expect_within(share_old("MZ"), share_old("DZ"), 0.03)
  x <- model.matrix(~scanner, people)
  y <- add_noise(y, 1.5 * (people$scanner == "old"))
  for (reml in c(FALSE, TRUE)) {
    for (se in list(NULL, seq(0.1, 0.5, length.out = nrow(y)))) {
      scan <- quick_scan(y[, 2], people, ~scanner, type = "ace", reml = reml, se = se)
      expect_true(scan$table$weighted)
      v <- expect_whole_fit(scan$table, y[, 2], x, kernels, reml, se %||% 0, weight)
    }
  }
  seen <- !is.na(y[, 2])
  precision <- solve(Reduce(`+`, Map(`*`, v, kernels), diag(se^2))[seen, seen], x[seen, ])
  expected <- solve(crossprod(precision, x[seen, ]), crossprod(precision, y[seen, 2]))
  expect_within(c(coef(scan)), c(expected), 1e-3)
})

test_that("no thread, block or order of the rows changes these fits", {
  people <- with_scanners(people, c(0.2, 0.8))
  fit <- function(rows, ...) {
    scan <- twin_scan(
      y[rows, ], people[rows, ], "fam", "zyg", ~ scanner + site + batch,
      variance_by = "scanner", regions = TRUE, intervals = TRUE, ...
    )
    scan[c("table", "regions")]
  }
  rows <- seq_len(nrow(y))
  expect_equal(fit(rows, cores = 2, block_size = 1), fit(rows, cores = 1), tolerance = 1e-10)
  expect_equal(fit(rev(rows), cores = 1), fit(rows, cores = 1), tolerance = 1e-4)
})

test_that("each visit has its own mean, from a column or from the order of the rows", {
  rows <- c(seq_len(nrow(y)), 1:60)
  visits <- transform(people, subject = seq_len(nrow(y)))[rows, ]
  later <- duplicated(rows)
  measured <- add_noise(y[rows, ], 0.5)
  measured[later, 3] <- NA
  fit <- function(y, data, ...) quick_scan(y, data, ~age, person = "subject", ...)
  plain <- fit(measured, visits)
  shifted <- measured + 5 * later
  expect_equal(fit(shifted, visits)$table, plain$table, tolerance = 1e-6)
  expect_identical(colnames(coef(plain)), c("(Intercept)", "age"))
  expect_false(anyNA(coef(plain)))
  expect_lt(fit(shifted, visits, visit = FALSE, type = "ace")$table$reliability[1], 0.3)

  order <- withr::with_seed(1, sample(length(rows)))
  columns <- list(session = c("a", "b")[1 + later], scan_date = .Date(seq_along(rows)))
  for (name in names(columns)) {
    dated <- replace(visits, name, columns[name])
    scan <- fit(shifted[order, ], dated[order, ])
    expect_equal(scan$table, plain$table, tolerance = 1e-5)
    expect_match(scan$census$choices$done, paste("the column", name), all = FALSE)
  }
  visits$when <- later
  named <- fit(shifted[order, ], visits[order, ], visit = "when")
  expect_equal(named$table, plain$table, tolerance = 1e-5)
  modelled <- quick_scan(shifted, visits, ~ age + when, person = "subject")
  expect_no_match(c(modelled$census$choices$undo, modelled$census$notes), "visit|aliased")
  expect_refusal(fit(shifted, visits, visit = "age"), "must tell a person's rows apart")
  expect_refusal(quick_scan(y, people, visit = "age"), "needs rescans")
})

test_that("an item of a few whole values is set aside, as a binary one is", {
  items <- cbind(y[, 1], item = findInterval(y[, 1], 0:1), fine = findInterval(y[, 1], -2:2))
  expect_warning(scan <- quick_scan(items, people), "item takes only", class = "heritwin_warning")
  expect_identical(scan$table$status, c("ok", "ordinal", "ok"))
  expect_identical(quick_scan(items, people, robust = FALSE)$table$status, rep("ok", 3))
  expect_identical(quick_scan(items / 3, people)$table$status, rep("ok", 3))
  expect_refusal(quick_scan(y, cbind(people, items[, 2:3]), with = "item"), "a few whole values")
})

test_that("genetic_cor() of a data frame gives each pair twin_sem()'s default fit", {
  twins <- with_scanners(sem_families(150, 150), c(0.2, 0.8))
  traits <- scan_traits(twins, 4, a = 0.5, r = 0.4)
  traits[, 1] <- add_noise(traits[, 1], 2 * (twins$scanner == "old"))
  traits[ave(twins$sex == "F", twins$fam) == 0.5, 4] <- NA
  twins[letters[1:4]] <- traits
  twins$site <- factor(twins$fam %% 12)
  result <- genetic_cor(twins, letters[1:4], "fam", "zyg", ~ sex + scanner + site)
  expect_match(toString(summary(result)$census$choices$undo), "opposite_sex.*reml.*robust")
  expect_false(anyNA(result$p[result$component == "rG"]))
  for (pair in list(c("a", "b"), c("b", "c"), c("c", "d"))) {
    formula <- reformulate("sex + scanner + site", sprintf("cbind(%s)", toString(pair)))
    own <- result[result$trait1 == pair[1] & result$trait2 == pair[2], ]
    expected <- genetic_cor(twin_sem(formula, twins, "fam", "zyg"))
    columns <- c("estimate", "lower", "upper")
    expect_equal(unlist(own[columns]), unlist(expected[columns]), tolerance = 1e-3)
  }
})

test_that("the new arguments refuse what they cannot mean", {
  expect_refusal(quick_scan(y, people, reml = "yes"), "reml")
  expect_refusal(quick_scan(y, people, opposite_sex = NA), "opposite_sex")
  expect_refusal(quick_scan(y, people, bounded = FALSE), "bounded")
})
