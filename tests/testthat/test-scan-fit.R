people <- sem_families(60, 60, siblings = 3, with_siblings = 0.4)
people <- people[-which(people$member == 2)[c(1:4, 70:73)], ]
people$father <- 1 + (people$member == 5 & people$fam %% 2 == 0)
y <- scan_traits(people, 12, a = c(0, 0.3, 0.7), c = c(0.25, 0, 0.1))
y[, 4:9][withr::with_seed(2, runif(6 * nrow(y)) < 0.1)] <- NA
y[, 10] <- 1e9 + exp(2 * y[, 10])

expect_columns_match <- function(scan, y, type = NULL, se = NULL, ...) {
  for (j in seq_len(ncol(y))) {
    people$trait <- y[, j]
    people$error <- se[, j]
    fit <- fit_sem(
      trait ~ age, people, type = type, father = "father", se = if (!is.null(se)) "error", ...
    )
    # The scan guards small samples in another way.
    fit$data$estimator$corrects_tests <- FALSE
    shares <- heritability(fit)[seq_len(nchar(fit$model$type)), ]
    found <- scan[j, outer(shares$component, c("", "_lower", "_upper"), paste0)]
    expect_within(unlist(found), unlist(shares[3:5]), 1e-4)
    expect_within(c(scan$loglik[j], scan$p[j]), c(fit$loglik, anova(fit)$p.value[2]), 1e-4)
    expect_equal(
      c(scan$n[j], scan$variance[j]), c(nobs(fit), sum(unlist(fit$components))), tolerance = 1e-4
    )
  }
}

test_that("every column equals twin_sem() on that column", {
  for (type in c("ace", "ade", "ae")) {
    scan <- scan_of(y, people, type = type, father = "father", intervals = TRUE)
    expect_columns_match(scan, y, type)
  }
  expect_identical(scan$p_fdr, p.adjust(scan$p, "BH"))
  scan <- scan_of(
    y[, 1:4], people, father = "father", intervals = TRUE, robust = FALSE, sex = FALSE
  )
  expect_columns_match(scan, y[, 1:4], robust = FALSE)
})

test_that("siblings bring a twin environment, which a trait without them leaves out", {
  twins_only <- replace(y[, 3], people$zyg == "sib", NA)
  scan <- scan_of(cbind(y[, 3], twins_only), people, sex = FALSE)
  expect_equal(scan$h2 + scan$c2 + scan$t2 + scan$e2, c(1, 1))
  expect_equal(scan$h2[2], scan_of(twins_only, people, type = "ace")$h2)
  expect_identical(scan_of(twins_only, people, type = "acte")$status, "not identified")
  expect_null(scan_of(y[people$zyg != "sib", ], people[people$zyg != "sib", ])$t2)
})

test_that("coef() gives the covariates' effects as twin_sem() does", {
  people$trait <- y[, 5]
  fit <- fit_sem(trait ~ age + sex, people, robust = FALSE, type = "acte")
  scan <- quick_scan(y, people, ~ age + sex, robust = FALSE, type = "acte")
  expect_equal(coef(scan)[5, ], coef(fit)[1:3], tolerance = 1e-4)
  expect_equal(coef(scan, "se")[5, ], sqrt(diag(vcov(fit)))[1:3], tolerance = 1e-4)
})

test_that("with outliers, the scan and twin_sem() both find the higher of two peaks", {
  few <- sem_families(5, 5, siblings = 1)
  spiky <- scan_traits(few, 60)[, 1:20]^3
  scan <- scan_of(spiky, few)
  starts <- expand.grid(c(0.05, 2), c(0.02, 0.6), c(0.003, 0.1, 1))
  x <- cbind(1, few$age)
  same_family <- outer(few$fam, few$fam, `==`)
  kernels <- cbind(c(same_family * twin_relatedness(few)), c(same_family), c(diag(nrow(few))))
  deviance <- function(roots, y) {
    root <- chol(matrix(kernels %*% roots^2, nrow(few)) + diag(1e-9, nrow(few)))
    whitened <- backsolve(root, cbind(y, x), transpose = TRUE)
    residuals <- .lm.fit(whitened[, -1], whitened[, 1])$residuals
    -2 * sum(dnorm(residuals, log = TRUE) - log(diag(root)))
  }
  gaps <- vapply(seq_len(ncol(spiky)), function(j) {
    fit <- fit_sem(y1 ~ age, transform(few, y1 = spiky[, j]))
    direct <- apply(sqrt(starts) * sd(spiky[, j]), 1, function(start) {
      nlminb(start, deviance, y = spiky[, j])$objective
    })
    c(min(direct) / -2 - scan$loglik[j], fit$loglik - scan$loglik[j])
  }, numeric(2))
  expect_within(gaps, 0, 1e-4)
})

test_that("known standard errors are fitted as twin_sem() fits them", {
  se <- withr::with_seed(3, matrix(runif(6 * nrow(y), 0, 0.8), ncol = 6))
  se[1:5, 2] <- NA
  se[, 3] <- 1.1 * se[, 3] + 0.2
  scan <- scan_of(y[, 1:6], people, se = se, father = "father", intervals = TRUE, sex = FALSE)
  expect_columns_match(scan, y[, 1:6], se = se)
  expect_identical(scan_of(y[, 1:2], people, se = cbind(-1, se[, 1]))$status, c("invalid se", "ok"))
  expect_refusal(scan_of(y, people, se = se), "people and traits of")
})

test_that("the inverse normal transform ranks the people analysed, with ties", {
  people$age[1:3] <- NA
  rounded <- round(y, 1)
  scores <- apply(rounded + 0 * people$age, 2, normal_scores)
  expect_equal(scan_of(rounded, people, inverse_normal = TRUE), scan_of(scores, people))
})

test_that("a column that cannot be fitted gets a status, and the scan goes on", {
  awkward <- cbind(
    y[, 1], NA, 7, 2 * people$age, replace(y[, 1], 9, Inf), ifelse(people$member == 1, y[, 1], NA),
    ifelse(people$zyg == "MZ", people$fam, y[, 1]), replace(y[, 2] * NA, 1, 3)
  )
  scan <- scan_of(awkward, people, permutations = 9, intervals = TRUE)
  expect_identical(scan$status, c(
    "ok", "empty", "constant", "constant", "infinite", "not identified", "not converged", "constant"
  ))
  expect_true(all(is.na(scan[-1, c("h2", "h2_lower", "loglik", "p", "p_fdr", "p_fwe")])))
  expect_identical(scan$h2[1], scan_of(y, people)$h2[1])
})

test_that("missing-value codes are taken out where declared, and otherwise get a status", {
  coded <- cbind(a = y[, 1], b = replace(y[, 2], 1:3, -99), c = replace(y[, 3], 7, 999))
  clean <- replace(coded, coded %in% c(-99, 999), NA)
  expect_warning(scan <- scan_of(coded, people), "b and c seem", class = "heritwin_warning")
  expect_identical(scan$status, c("ok", "missing code", "missing code"))
  expect_identical(scan[1, c("h2", "p_fdr")], scan_of(clean[, 1], people)[c("h2", "p_fdr")])
  scan <- quick_scan(coded, people, ~age, na_codes = c(-99, 999))
  expect_identical(tidy(scan), scan_of(clean, people))
  expect_match(scan$census$notes, "took out 4 values of 2 traits", all = FALSE)
  by_trait <- scan_of(coded, people, na_codes = list(b = -99, c = FALSE))
  expect_identical(by_trait$n, nrow(people) - c(0L, 3L, 0L))
  skip_if_not_installed("haven")
  labelled <- data.frame(b = haven::labelled(coded[, "b"], c(Refused = -99)))
  expect_identical(scan_of(labelled, people)$h2, tidy(scan)$h2[2])
})

test_that("the permutations are those of the score test on relabelled families", {
  few <- transform(sem_families(3, 3), sex = "F")
  traits <- scan_traits(few, 6, a = 0.2, c = 0.7)
  # Without genes or covariates, the sums and differences of pairs have closed-form variances.
  scores <- apply(scale(traits), 2, function(trait) {
    pairs <- matrix(trait, 2)
    squares <- cbind(colSums(pairs)^2, (pairs[1, ] - pairs[2, ])^2)
    variances <- colMeans(squares)
    if (variances[1] < variances[2]) variances[] <- mean(variances)
    scale(squares %*% (c(1, -1) / variances^2))
  })
  statistics <- apply(combn(6, 3), 2, function(mz) colSums(scores[mz, ]) / sqrt(1.5))
  maxima <- pmax(apply(statistics, 2, max), 0)
  scan <- quick_scan(traits, few, permutations = 2000, seed = 1)
  expect_within(scan$table$z, statistics[, 1], 1e-4)
  expect_within(apply(abs(outer(scan$maxima, maxima^2, `-`)), 1, min), 0, 1e-4)
  exact <- vapply(statistics[, 1], function(z) mean(maxima >= z - 1e-6), 0)
  expect_within(scan$table$p_fwe, exact, 0.04)
})

test_that("only same-sex pairs of one make-up trade labels", {
  people$zyg[people$fam == 100 & people$zyg == "DZ"] <- "DZOS"
  people$sex[people$fam == 100] <- "F"
  sample <- scan_sample(people, NULL, list(id = "fam", zyg = "zyg", father = "father"))
  sorted <- split(people[sample$rows, ], sample$people$family)
  make_up <- vapply(sorted, function(family) {
    twins <- family[family$member <= 2, ]
    paste(nrow(family), sum(family$father), toString(twins$sex), any(twins$zyg == "DZOS"))
  }, "")
  strata <- scan_strata(sample, people, NULL, sex_of_rows(people, NULL), NULL)
  strata <- split(strata$families, rep(seq_along(strata$sizes), strata$sizes))
  expect_gt(length(strata), 3)
  for (families in strata) expect_length(unique(make_up[families]), 1)
  expect_match(make_up[unlist(strata)], "(F, F|M, M) FALSE")
  people$zyg[people$zyg == "DZ"] <- "OS"
  expect_refusal(scan_of(y, people, permutations = 9), "cannot be permuted")
})

test_that("a seed fixes the result, whatever the threads and the order of the rows", {
  scan <- scan_of(y, people, permutations = 49, seed = 1, father = "father")
  withr::local_seed(5)
  before <- .Random.seed
  expect_identical(
    scan_of(y, people, permutations = 49, seed = 1, father = "father", cores = 1), scan
  )
  expect_identical(.Random.seed, before)
  order <- sample(nrow(y))
  expect_equal(
    scan_of(y[order, ], people[order, ], permutations = 49, seed = 1, father = "father"), scan,
    tolerance = 1e-6
  )
  expect_false(identical(scan_of(y, people, permutations = 49, seed = 2)$p_fwe, scan$p_fwe))
})

test_that("a scan prints, summarises and plots", {
  scan <- twin_scan(cbind(y, 0), people, "fam", "zyg", permutations = 19, intervals = TRUE)
  expect_output(print(scan), "13 traits: 12 ok, 1 constant")
  expect_output(print(summary(scan)), "^Analysed.*permuted among.*Shares across")
  expect_identical(share_of(heritability(scan), "c2", "upper"), tidy(scan)$c2_upper)
  table <- tidy(scan)[1:12, ]
  drawn <- function(type, layer = 1) ggplot2::layer_data(plot(scan, type), layer)
  expect_equal(drawn("traits")$y[order(drawn("traits")$x)], table$h2)
  expect_equal(as.vector(tapply(drawn("shares")$count, drawn("shares")$PANEL, sum)), rep(12, 4))
  expect_within(max(drawn("qq", 2)$y), -log10(min(table$p)), 0.01)
})

test_that("a plot of named regions shows their names and intervals, and holds nothing else", {
  colnames(y) <- month.name
  people$fam <- paste0("family-", people$fam)
  scan <- quick_scan(y, people, intervals = TRUE)
  plot <- plot(scan)
  ranges <- ggplot2::layer_data(plot, 1)
  expect_equal(c(ranges$xmin, ranges$xmax), c(scan$table$h2_lower, scan$table$h2_upper))
  expect_identical(ggplot2::layer_scales(plot)$y$get_limits()[ranges$y], month.name)
  expect_length(grepRaw("family-", serialize(plot, NULL)), 0)
})

test_that("a 0/1 trait is flagged, and changes no other trait's tests", {
  data <- withr::with_seed(1, trait_twins(60, 60, c(0.6, 0, 0.3)))
  y <- cbind(as.matrix(data[x_columns(data)]), ill = c(NA, data$X1[-1] > 1.5))
  scan <- function(y) tidy(twin_scan(y, data, "fam", "zyg", permutations = 49, seed = 1))
  expect_warning(flagged <- scan(y), "ill takes only two values", class = "heritwin_warning")
  expect_identical(flagged$status, c("ok", "ok", "ok", "binary"))
  expect_identical(c(flagged$h2[4], flagged$p[4], flagged$n[4]), c(NA, NA, 239))
  expect_identical(flagged[1:3, ], scan(y[, 1:3]))
  expect_identical(suppressWarnings(scan(as.data.frame(y))), flagged)
})
