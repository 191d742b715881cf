# What a report on several models has for a journal, and what it keeps from a registry's readers.

people <- withr::with_seed(1, {
  people <- twin_simulate(152, 201, sex = list(mean = 0.5, rG = 0.6))
  people$age <- round(stats::runif(353, 20, 60))[people$fam]
  people$y2 <- 0.6 * people$y + stats::rnorm(706)
  people$ill <- people$y > 0.6
  people$rare <- people$y > 2
  people[-c(1, 5), ]
})
both <- fit_sem(cbind(y, y2) ~ age + sex, people)
ill <- fit_sem(ill ~ sex, people)
by_sex <- fit_sem(ill ~ 1, people, group = "sex", type = "ae")
wide <- merge(people, people, by = c("fam", "zyg"))
wide <- wide[wide$subj.x < wide$subj.y, ]
wide$kind <- ifelse(wide$sex.x == wide$sex.y, as.character(wide$zyg), "OS")

report_lines <- function(results, min_count = 1) {
  lines <- report_markdown(lapply(results, report_content, min_count), function(figure) "a.png")
  marks <- gregexpr("&#[0-9]+;", lines)
  regmatches(lines, marks) <- lapply(regmatches(lines, marks), function(found) {
    intToUtf8(as.integer(gsub("\\D", "", found)), multiple = TRUE)
  })
  lines
}
table_named <- function(content, pattern) content$tables[[grep(pattern, names(content$tables))]]
first_number <- function(text) as.double(sub(" .*", "", text))

test_that("several models share one Table 1, with ages and opposite-sex pairs", {
  fits <- list(both, ill, by_sex, fit_sem(y ~ 1, people[people$age > 30, ]))
  expect_length(grep("^#+ The sample, by zygosity", report_lines(fits[1:2])), 1)
  table <- merge_descriptions(lapply(fits, table_one))$table
  expect_equal(unique(table$trait), c("age", "y (result 1)", "y (result 4)", "y2", "ill"))
  ages <- table[table$trait == "age", ]
  expect_equal(ages$zygosity, c("MZ", "DZ", "OS"))
  expect_equal(ages$pairs, as.vector(table(wide$kind)[ages$zygosity]))
  expect_equal(ages$mean[3], mean(wide$age.x[wide$kind == "OS"]))
  mixed <- table[table$trait == "ill" & table$group == "F-M", ]
  expect_equal(mixed$concordant, with(wide, sum(kind == "OS" & ill.x & ill.y)))
})

test_that("a tetrachoric correlation appears once, as in the summary, with its interval", {
  content <- report_content(ill)
  expect_null(content$description$table[["correlation"]])
  free <- heritability(update(ill, type = "u", opposite_sex = TRUE))
  free <- free[match(c("rMZ", "rDZ", "rOS"), free$component), ]
  observed <- table_named(content, "Tetrachoric")$observed
  expect_equal(observed, format_estimates(free, 2))
  expect_equal(first_number(observed), round(summary(ill)$correlations$observed, 2))
})

test_that("several traits have their Cholesky paths, cross-twin correlations and covariances", {
  content <- report_content(both)
  paths <- twin_paths(update(both, bounded = "matrices"), TRUE)
  cells <- table_named(content, "Cholesky paths, from the fit with bounded = \"matrices\"")
  expect_equal(cells$A, format_estimates(paths[paths$component == "A", ], 2))
  expect_equal(table_named(content, "each covariance"), genetic_cor(both, share = TRUE))
  rest <- stats::residuals(stats::lm(cbind(y, y2) ~ age + sex, people))
  rows <- lapply(wide[c("subj.x", "subj.y")], match, people$subj)
  by_hand <- vapply(c("MZ", "DZ", "OS"), function(kind) {
    own <- lapply(rows, `[`, wide$kind == kind)
    mean(rest[c(own[[1]], own[[2]]), 1] * rest[c(own[[2]], own[[1]]), 2])
  }, 0) / prod(apply(rest, 2, stats::sd))
  across <- table_named(content, "Cross-twin")
  expect_within(first_number(unlist(across[c("rMZ", "rDZ", "rOS")])), by_hand, 0.05)
  twins <- table_named(report_content(fit_sem(y ~ 1, people, robust = FALSE)), "observed")
  mz <- wide[wide$zyg == "MZ", ]
  r <- stats::cor(c(mz$y.x, mz$y.y), c(mz$y.y, mz$y.x))
  limits <- tanh(atanh(r) + c(0, -1, 1) * stats::qnorm(0.975) / sqrt(nrow(mz) - 3))
  expect_equal(twins$observed[1], do.call(sprintf, c("%.2f [%.2f, %.2f]", as.list(limits))))
})

test_that("pairs that span two groups have concordances, from each group's own risk", {
  table <- subset(summary(by_sex)$concordance, group == "F-M")
  mixed <- wide[wide$kind == "OS", ]
  counted <- with(mixed, concordances(mean(ill.x + ill.y) / 2, mean(ill.x & ill.y)))
  expect_equal(table$observed, counted)
  r <- with(heritability(by_sex), estimate[group == "F-M" & component == "rDZ"])
  means <- unname(coef(by_sex)[1:2])
  joint <- stats::integrate(function(z) {
    stats::dnorm(z) * stats::pnorm((means[2] - r * z) / sqrt(1 - r^2))
  }, -Inf, means[1], rel.tol = 1e-10)$value
  expect_equal(table$estimate, concordances(mean(stats::pnorm(means)), joint), tolerance = 1e-6)
  expect_true(all(table$lower < table$estimate & table$estimate < table$upper))
  expect_true("OS" %in% table_named(report_content(ill), "Concordance")$zygosity)
})

test_that("an interval without an end says so in words", {
  expect_equal(
    format_interval(0.5, c(0, -Inf), Inf, 2), c("0.50 [0.00, no limit]", "0.50 [no limits]")
  )
})

test_that("min_count hides small counts, and rounds the others", {
  people$age[9] <- NA
  fit <- fit_sem(rare ~ age, people, type = "ae")
  exact <- table_one(fit)$table
  exact <- exact[exact$trait == "rare", ]
  expect_true(all(exact$concordant < 5) && all(exact$singles < 5))
  lines <- report_lines(list(fit), 5)
  affected <- 5 * round(exact$people[1] * exact$prevalence[1] / 5)
  percent <- 100 * affected / (5 * round(exact$people[1] / 5))
  row <- sprintf("| rare | MZ | 150 | <5 | %.1f | <5 | ", percent)
  expect_match(lines, row, fixed = TRUE, all = FALSE)
  expect_match(lines, "705 people in 355 families; fewer than 5 rows left out", all = FALSE)
  expect_match(lines, "| other | <5 |", fixed = TRUE, all = FALSE)
  expect_no_match(lines, "single twin|BIC|^#+ (Concordance|Tetrachoric)")
  expect_match(lines, "left out of these tables.*Tetrachoric.*Concordance", all = FALSE)
  expect_match(lines, format(fit)$h2, fixed = TRUE, all = FALSE)
  described <- report_lines(list(twin_describe(people, "rare", "fam", "zyg")), 5)
  expect_no_match(described, "\\[|empty cell")
  expect_refusal(twin_report(fit, tempfile(fileext = ".html"), min_count = 0), "min_count")
})

test_that("the coefficients of rare levels, and estimates that are small counts, stay out", {
  people$site <- ifelse(people$fam < 4, "a", "b")
  third <- sort(people$y[people$sex == "F"], decreasing = TRUE)[3]
  people$uneven <- ifelse(people$sex == "F", people$y >= third, people$ill)
  has_coefficients <- function(formula) {
    any(grepl("^Coef", names(report_content(fit_sem(formula, people, type = "ae"), 5)$tables)))
  }
  expect_true(has_coefficients(ill ~ sex))
  expect_false(has_coefficients(y ~ site))
  expect_false(has_coefficients(uneven ~ sex))
  cotwin <- twin_cotwin(ill ~ high, transform(people, high = y2 > 2), "fam", "zyg")
  expect_refusal(report_content(cotwin, 5), "give away a count below 5")
})

test_that("counts in sentences are hidden, and other numbers are left alone", {
  hidden <- function(text) {
    hide_written_counts(list(method = text, analysed = list(text = text)), 5)
  }
  counted <- c(
    "1 family with half siblings." = "Fewer than 5 families with half siblings.",
    "For 1 MZ pair, and 1 person." = "For fewer than 5 MZ pairs, and fewer than 5 people.",
    "Pairs: MZ (1,203), cousin (2)." = "Pairs: MZ (1,205), cousin (fewer than 5).",
    "Single values left out for a missing age: 3." =
      "Single values left out for a missing age: fewer than 5.",
    "149 MZ and 91 DZ pairs, 37 traits" = "150 MZ and 90 DZ pairs, 37 traits"
  )
  expect_equal(hidden(names(counted))$analysed$text, unname(counted))
  kept <- c("Times: 0, 1, 2", "(Purcell, 2002)", "4 chains of 1,000 draws", "6 rows of the table")
  expect_equal(hidden(kept)$method, kept)
  people$capped <- pmin(people$y, sort(people$y, TRUE)[4])
  floored <- fit_sem(capped | cens(y > capped) ~ 1, people, type = "ae")
  expect_match(report_lines(list(floored)), "0 at a floor, 3 at a ceiling", all = FALSE)
  expect_no_match(report_lines(list(floored), 5), "[0-4] at a ")
})
