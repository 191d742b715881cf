peer <- readRDS(test_path("fixtures", "kinship.rds"))
large <- peer$people
small <- random_pedigrees(40, generations = 3, couples = 2)
route_of <- function(fit) rebuild_model(fit)$kernels$route %||% "dense"
ace <- fit_pedigree(y ~ age, small, type = "ace")
ae <- fit_pedigree(y ~ age, large, type = "ae")
kinship <- Matrix::bdiag(peer$kinship)
dimnames(kinship) <- list(large$key, large$key)

test_that("every route gives the direct likelihood", {
  gaps <- transform(large, y = replace(y, seq(1, nrow(large), 5), NA))
  cases <- list(
    dense = list(y ~ age, small, "acte"), sparse = list(y ~ age, gaps, "acte"),
    rotated = list(cbind(y, y2) ~ age, large, "ae"),
    dense = list(cbind(y, y2) ~ age, gaps[gaps$fam < 3, ], "ae")
  )
  for (k in seq_along(cases)) {
    fit <- fit_pedigree(cases[[k]][[1]], cases[[k]][[2]], type = cases[[k]][[3]])
    expect_true(fit$converged)
    expect_equal(route_of(fit), names(cases)[k])
    expect_within(fit$loglik, direct_pedigree_loglik(fit, cases[[k]][[2]]), 1e-6)
  }
})

test_that("a pedigree and its kinship matrix agree with coxme, and with each other", {
  by_matrix <- twin_sem(y ~ age, large, person = "key", relatedness = kinship)
  expect_equal(
    c(route_of(ae), route_of(by_matrix), by_matrix$model$type), c("sparse", "rotated", "ae")
  )
  expect_match(by_matrix$census$choices$done, "read as kinship", all = FALSE)
  for (fit in list(ae, by_matrix)) {
    expect_within(fit$loglik, peer$loglik, 1e-4)
    expect_within(unlist(fit$components), peer$variances, 1e-3)
  }
  classical <- lapply(list(ae, by_matrix), update, robust = FALSE)
  expect_equal(heritability(classical[[1]])[1:2, ], heritability(classical[[2]]), tolerance = 1e-4)
  expect_equal(vcov(classical[[1]]), vcov(classical[[2]]), tolerance = 1e-4)
  # The sandwich depends on the families, which a matrix alone splits into blood relatives.
  clustered <- update(by_matrix, id = "fam", type = "ae")
  expect_equal(vcov(ae), vcov(clustered), tolerance = 1e-4)
  scores <- lapply(list(ae, clustered), function(fit) with_sandwich(rebuild_model(fit))$variability)
  expect_equal(scores[[1]], scores[[2]], tolerance = 1e-4)
})

test_that("the sparse likelihood has the right slopes, and reaches both bounds", {
  built <- rebuild_model(update(ae, type = "acte"))
  at <- c(0.4, 0.2, 0.1, 0.3)
  evaluate <- function(x) sem_evaluate_cpp(sem_spec(built), x)
  slopes <- apply(
    diag(1e-5, 4), 2, function(h) evaluate(at + h)$deviance - evaluate(at - h)$deviance
  )
  expect_equal(evaluate(at)$gradient, slopes / 2e-5, tolerance = 1e-6)
  withr::local_seed(1)
  plain <- transform(large, noise = stats::rnorm(age) * c(-1, 1)[1 + id %% 2], zyg = NA, set = 0)
  a <- Matrix::bdiag(lapply(split(plain, plain$fam), function(x) direct_kernels(x)$A))
  plain$smooth <- as.vector(a %*% plain$noise)
  plain$rough <- as.vector(Matrix::solve(a, plain$noise))
  for (case in list(list(smooth ~ 1, 1), list(rough ~ 1, 0))) {
    shares <- heritability(fit_pedigree(case[[1]], plain, type = "ae"))
    expect_within(shares$estimate[1], case[[2]], 1e-6)
    expect_within(c(shares$lower[1], shares$upper[1]), rep(case[[2]], 2), 0.1)
  }
})

test_that("the summary sets each kind's observed correlation beside the implied one", {
  table <- summary(ace)$correlations
  shares <- heritability(ace)
  rownames(table) <- table$relation
  child <- which(small$ma > 0)
  parent <- match(
    paste(small$fam[child], c(small$ma[child], small$pa[child])), paste(small$fam, small$id)
  )
  both <- cbind(residuals(ace)[c(child, child)], residuals(ace)[parent])
  expect_equal(table["parent-child", "pairs"], nrow(both))
  expect_equal(table["parent-child", "observed"], cor(rbind(both, both[, 2:1]))[2])
  expect_within(table["parent-child", "implied"], share_of(shares, "h2") / 2, 0.03)
  expect_output(print(ace), "Spouses are taken as uncorrelated")
  expect_equal(twin_compare(ace)$logLik[twin_compare(ace)$model == "ACE"], ace$loglik)
  shuffled <- small[rev(seq_len(nrow(small))), ]
  expect_equal(
    heritability(fit_pedigree(y ~ age, shuffled, type = "ace")), shares, tolerance = 1e-5
  )
})

test_that("simulated samples of large families have the fit's covariances", {
  first <- large[large$fam == 1, ]
  for (fit in list(update(ae, type = "ace"), update(ae, bounded = FALSE))) {
    draws <- as.matrix(simulate(fit, 600, seed = 1)) - fitted(fit)
    expected <- Reduce(
      `+`, Map(`*`, unlist(fit$components), direct_kernels(first)[names(fit$components)])
    )
    found <- tcrossprod(draws[large$fam == 1, ]) / 600
    expect_within(coef(lm(c(found) ~ c(expected))), 0:1, 0.06)
  }
})

test_that("genetic_cor() takes a pedigree", {
  table <- genetic_cor(large, c("y", "y2"), "fam", "zyg", ~age,
    person = "id", mother = "ma", father = "pa", type = "ae"
  )
  expect_equal(
    table$lower, genetic_cor(update(ae, cbind(y, y2) ~ ., data = large))$lower, tolerance = 1e-4
  )
})

exact_pairs <- function(r, n = 300) {
  z <- qr.Q(qr(scale(matrix(stats::rnorm(2 * n), n)))) * sqrt(n)
  z %*% chol(matrix(c(1, r, r, 1), 2))
}
coefficients <- c(MZ = 1, DZ = 0.5, "half sibling" = 0.25, adopted = 0)
pairs <- withr::with_seed(1, data.frame(
  R = rep(unname(coefficients), each = 300), zygosity = rep(names(coefficients), each = 300),
  y = do.call(rbind, lapply(0.6 * coefficients + 0.2, exact_pairs))
))

test_that("a column, a table, a matrix and labels all give a pair's relatedness", {
  long <- transform(twin_long(pairs, sep = "."), key = paste0(fam, member, "x"))
  ends <- matrix(long$key, ncol = 2, byrow = TRUE)
  links <- data.frame(ends, R = pairs$R)
  matrix <- Matrix::bdiag(lapply(pairs$R, function(r) matrix(c(1, r, r, 1), 2)))
  dimnames(matrix) <- list(long$key, long$key)
  fits <- list(
    twin_sem_wide("y", data = pairs[-2], relatedness = "R"), twin_sem_wide("y", data = pairs),
    twin_sem(y ~ 1, long, "fam", "zygosity", relatedness = "R"),
    twin_sem(y ~ 1, long, "fam", person = "key", relatedness = links),
    twin_sem(y ~ 1, long[2400:1, ], "fam", person = "key", relatedness = matrix)
  )
  for (fit in fits) {
    expect_within(unlist(fit$components), c(0.6, 0.2, 0.2), 1e-5)
    table <- summary(fit)$correlations
    expect_within(c(table$observed, table$implied), rep(0.6 * coefficients + 0.2, 2), 1e-5)
  }
  expect_equal(update(fits[[4]], relatedness = links[-1, ])$census$left_out$rows, 2)
})

test_that("impossible coefficients name their people", {
  people <- data.frame(id = letters[1:6], fam = rep(1:2, each = 3), y = 1:6)
  fit_with <- function(...) twin_sem(y ~ 1, people, person = "id", relatedness = data.frame(...))
  expect_refusal(
    fit_with(c("a", "a", "d"), c("b", "c", "e"), 1), '"a", "b", and "c" have coefficients'
  )
  expect_refusal(fit_with(c("a", "b"), c("b", "a"), c(1, 0.5)), "two coefficients")
  expect_refusal(fit_with(1, 2, 0.5), "No person")
  expect_refusal(
    twin_sem(y ~ 1, people, person = "id", relatedness = diag(6)), "row and column names"
  )
  expect_refusal(
    twin_sem(y ~ 1, transform(people, R = y / 6), "fam", relatedness = "R"), "two values"
  )
})

test_that("dzAr is the DZ twins' share of A", {
  fit <- twin_sem_wide("y", data = pairs[1:600, ], dzAr = 0.6)
  expect_within(unlist(fit$components), c(0.75, 0.05, 0.2), 1e-5)
  expect_equal(update(fit, bounded = FALSE)$loglik, fit$loglik)
})

test_that("covariance matrices give the fit of their raw data", {
  traits <- lapply(1:2, function(seed) matrix(twin_simulate(150, 150, seed = seed)$y, 2))
  wide <- data.frame(t(traits[[1]]), t(traits[[1]] + traits[[2]]))
  names(wide) <- c("y1_T1", "y1_T2", "y2_T1", "y2_T2")
  raw <- lapply(
    split(wide, rep(c("MZ", "DZ"), each = 150)), function(x) data.frame(scale(x, scale = FALSE))
  )
  triangle <- replace(cov(raw$DZ), upper.tri(diag(4)), NA)
  fit <- twin_sem_wide(c("y1", "y2"),
    mzData = cov(raw$MZ), dzData = data.frame(name = names(wide), triangle), numObsMZ = 150,
    numObsDZ = 150
  )
  expected <- twin_sem_wide(c("y1", "y2"), mzData = raw$MZ, dzData = raw$DZ, robust = FALSE)
  expect_equal(c(fit$loglik, nobs(fit), fit$df), c(expected$loglik, 600, expected$df - 2))
  expect_equal(heritability(update(fit, robust = TRUE)), heritability(expected), tolerance = 1e-4)
  expect_output(print(summary(fit)), "600 people in 300 families")
  expect_refusal(residuals(fit), "covariance matrices")
  expect_refusal(twin_sem_wide("y1", mzData = triangle, dzData = triangle), "numObsMZ")
  expect_refusal(
    twin_sem_wide("y1", mzData = -triangle, dzData = triangle, numObsMZ = 9, numObsDZ = 9),
    "positive definite"
  )
})

test_that("twin_hlm() finds the same shares in a pedigree, with or without trials", {
  fit_with <- function(formula, data, ...) {
    twin_hlm(formula, data, ...,
      structure = "ae", mother = "ma", father = "pa", seed = 1, cores = 1
    )
  }
  expected <- heritability(update(ace, type = "ae"))$estimate[1]
  fit <- fit_with(y ~ age + (1 | fam), small, "zyg", person = "id")
  expect_within(heritability(fit)$estimate[1], expected, 0.02)
  trials <- small[rep(which(small$set == 0), each = 3), ]
  expected <- heritability(
    fit_pedigree(y ~ age, unique(trials), zyg = NULL, type = "ae")
  )$estimate[1]
  trials$y <- trials$y + withr::with_seed(1, stats::rnorm(nrow(trials), 0, 0.1))
  expect_within(
    heritability(fit_with(y ~ age + (1 | fam / id), trials))$estimate[1], expected, 0.03
  )
})

test_that("in pedigrees, a skewed trait keeps the test's level and the interval's coverage", {
  withr::local_seed(1)
  is_full <- is_slow_run()
  people <- random_pedigrees(40, generations = 4, couples = 4, inbreeding = 0)
  skewed <- function(n) (stats::rchisq(n, 2) - 2) / 2
  roots <- lapply(split(people, people$fam), function(x) covariance_root(direct_kernels(x)$A))
  root <- Matrix::bdiag(roots)
  runs <- replicate(if (is_full) 500 else 6, {
    people$y <- as.vector(root %*% stats::rnorm(nrow(people))) + skewed(nrow(people))
    people$noise <- skewed(nrow(people))
    fit <- fit_pedigree(y ~ 1, people, type = "ae")
    null <- fit_pedigree(noise ~ 1, people, type = "ae")
    c(unlist(heritability(fit, cores = 1)[1, 3:5]), anova(null)$p.value[2])
  })
  rates <- c(mean(runs[1, ]), mean(runs[2, ] > 0.5 | runs[3, ] < 0.5), mean(runs[4, ] < 0.05))
  if (is_full) cat("\nmean h2, misses, false positives:", rates, "\n")
  expect_within(rates[1], 0.5, if (is_full) 0.01 else 0.05)
  expect_lt(max(rates[2:3]), if (is_full) 0.08 else 0.4)
})

test_that("PLINK's cases and controls are not taken for a count", {
  people <- twin_simulate(0, 150, h2 = 0.6, c2 = 0, pedigree = list(), seed = 1)
  people$ill <- replace(1 + (people$y > 0.5), seq(1, 600, by = 7), 0)
  fit <- function(formula = ill ~ 1, data = people, ...) {
    twin_sem(
      formula, data, "fam",
      person = "subj", mother = "mother", father = "father", type = "ae", assortment = FALSE, ...
    )
  }
  expect_refusal(fit(), "list\\(ill = c\\(0, -9\\)\\).*list\\(ill = FALSE\\).*as.numeric")
  expect_refusal(fit(na_codes = -9), "only the values 0, 1, and 2")
  often_unknown <- transform(people, ill = replace(ill, ill == 0 | fam %% 3 == 0, -9))
  expect_refusal(fit(data = often_unknown), "-9")
  expect_refusal(
    genetic_cor(people, c("y", "ill"), person = "subj", mother = "mother", father = "father"),
    "controls and cases"
  )
  known <- fit(ill == 2 ~ 1, people[people$ill > 0, ])
  expect_equal(logLik(fit(na_codes = list(ill = c(0, -9)))), logLik(known), tolerance = 1e-6)
  expect_equal(logLik(fit(na_codes = FALSE)), logLik(fit(ordered(ill) ~ 1, na_codes = FALSE)))
  expect_length(trait_levels(fit(as.numeric(ill) ~ 1)$data), 0)
  twins <- transform(twin_simulate(50, 50, seed = 1), score = (y > 0) + (y > 1))
  expect_length(trait_levels(fit_sem(score ~ 1, twins, person = "subj")$data)$score, 3)
})

test_that("nor do scans and the hierarchical model take them for one", {
  people <- twin_simulate(0, 60, h2 = 0.6, c2 = 0, pedigree = list(), seed = 1)
  people$ill <- replace(1 + (people$y > 0.5), seq(1, 240, by = 7), 0)
  in_pedigree <- function(f, ...) f(..., person = "subj", mother = "mother", father = "father")
  status <- function(traits = c("y", "ill"), ...) {
    in_pedigree(twin_scan, people[traits], people, "fam", type = "ae", ...)$table$status
  }
  expect_warning(found <- status(), "ill.*PLINK", class = "heritwin_warning")
  expect_equal(found, c("ok", "missing code"))
  expect_equal(suppressWarnings(status(na_codes = -9, block_size = 1)), found)
  expect_equal(suppressWarnings(status(na_codes = list(ill = 0))), c("ok", "binary"))
  expect_equal(status(na_codes = list(ill = FALSE), robust = FALSE), c("ok", "ok"))
  expect_refusal(status("y", with = "ill"), "controls and cases")
  expect_equal(status("y", with = "ill", na_codes = FALSE, robust = FALSE), "ok")

  family_of <- function(formula = ill ~ (1 | fam), ...) {
    fit <- in_pedigree(
      twin_hlm, formula, people,
      structure = "ae", sample_prior = "only", chains = 1, seed = 1, ...
    )
    fit$model$responses[[1]]$family
  }
  expect_refusal(family_of(), "controls and cases")
  expect_refusal(family_of(na_codes = list(ill = c(0, -9))), "liability model")
  expect_equal(family_of(na_codes = FALSE), "gaussian")
  expect_equal(family_of(as.numeric(ill) ~ (1 | fam)), "gaussian")
  expect_equal(family_of(family = "poisson"), "poisson")
})

test_that("genetic correlations in a pedigree say that spouses are taken as uncorrelated", {
  people <- twin_simulate(40, 40, pedigree = list(assortment = 0.4), seed = 1)
  people$y2 <- people$y + withr::with_seed(2, stats::rnorm(nrow(people)))
  correlate <- function(data) {
    genetic_cor(
      data, c("y", "y2"), "fam", "zyg",
      person = "subj", mother = "mother", father = "father", type = "ae"
    )
  }
  notes <- function(data) toString(choice_sentences(census_of(correlate(data))))
  expect_match(notes(people), "Spouses are taken as uncorrelated")
  expect_no_match(notes(people[!people$subj %in% people$father, ]), "Spouses")
})
