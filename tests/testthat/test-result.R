traits <- hcp_measures$trait[c(1:3, 20:22)]
retest <- attr(hcp_synthetic, "retest")
results <- list(
  sem = twin_sem(PMAT24_A_CR ~ age, hcp_synthetic, "fam", "zyg"),
  hlm = twin_hlm(y ~ 1 + (1 | fam), twin_simulate(100, 100, seed = 1), "zyg", seed = 1),
  falconer = twin_falconer(hcp_synthetic, traits, "fam", "zyg"),
  classify = quick_classify(hcp_synthetic, traits),
  identify = twin_identify(hcp_synthetic, traits, "fam", "zyg", permutations = 9, seed = 1),
  reliability = twin_reliability(hcp_synthetic, traits, retest, "subj"),
  factors = twin_factors(hcp_synthetic, hcp_measures$trait),
  scan = twin_scan(hcp_synthetic[traits], hcp_synthetic, "fam", "zyg"),
  cor = genetic_cor(hcp_synthetic, traits[1:3], "fam", "zyg"), plan = twin_plan()
)
results$agreement <- twin_agreement(results$falconer, results$classify)
results$domains <- twin_domains(results$agreement, hcp_measures, 99, seed = 1)
results$comparison <- twin_compare(results$sem)
results$side_by_side <- twin_side_by_side(SEM = results$sem, HLM = results$hlm)

test_that("every result has a format number, prints, summarises and becomes a plain table", {
  for (result in results) {
    expect_identical(attr(result, "format") %||% result[["format"]], fit_format)
    expect_output(print(result, digits = 2))
    expect_refusal(print(result, dijits = 2), "dijits")
    expect_identical(class(tidy(result)), "data.frame")
    expect_identical(class(as.data.frame(result)), "data.frame")
    has_sample <- !inherits(result, "twin_plan")
    expect_output(print(summary(result)), if (has_sample) "^\\s*Analysed:" else "Designs")
  }
  expect_identical(nobs(results$falconer), 478L)
  expect_identical(nobs(results$reliability), 46L)
  expect_identical(nobs(results$cor[1:2, ]), 1189L)
})

test_that("a generic gives a value, or says what to use instead", {
  generics <- list(
    coef, confint, vcov, logLik, AIC, anova, fitted, residuals, predict, simulate, glance, nobs,
    fixef, ranef, prior_summary, heritability, deviance, df.residual
  )
  for (result in results) {
    for (generic in generics) {
      expect_false(is.null(tryCatch(generic(result), heritwin_error = identity)))
    }
  }
  expect_refusal(coef(results$classify), "coef.*twin_classify.*glance.*tidy")
  expect_refusal(update(results$scan), "Run the analysis again")
  expect_refusal(loo(results$sem), "heritability")
})

test_that("the two models answer alike", {
  for (fit in results[c("sem", "hlm")]) {
    table <- tidy(fit, conf.level = 0.8)
    shares <- heritability(fit, 0.8)
    expect_equal(
      table[seq_len(nrow(shares)), c("effect", "term", "estimate", "conf.low", "conf.high")],
      shares[c("effect", "component", "estimate", "lower", "upper")], ignore_attr = TRUE
    )
    expect_false("conf.low" %in% names(tidy(fit, conf.int = FALSE)))
    expect_refusal(confint(fit, "h2"), "heritability")
    expect_refusal(update(fit, formula = . ~ . + height), "hold height")
    expect_refusal(update(fit, mother = mum), "in quotes")
  }
  effects <- fixef(results$hlm)
  expect_equal(effects$estimate, unname(coef(results$hlm)))
  expect_equal(as.matrix(effects[c("lower", "upper")]), confint(results$hlm), ignore_attr = TRUE)
  expect_refusal(predict(results$sem, data.frame(age = "old")), "must hold numbers")
  expect_identical(unname(predict(results$sem, data.frame(age = NA))), NA_real_)
})

test_that("a column's name without quotes is refused by name", {
  data <- hcp_synthetic
  expect_refusal(twin_identify(data, traits, id = fam, zyg = "zyg"), "`id`.*in quotes")
  expect_refusal(twin_identify(data, traits, retest = retest, person = subj), "`person`.*in quotes")
  expect_refusal(twin_scan(data[traits], data, "fam", "zyg", mother = mum), "`mother`.*in quotes")
  expect_refusal(genetic_cor(data, traits, "fam", "zyg", father = dad), "`father`.*in quotes")
  expect_refusal(twin_hlm(age ~ (1 | fam), data, "zyg", household = home), "`household`.*in quotes")
  expect_refusal(quick_classify(data, traits, sex = gender), "`sex`.*in quotes")
})

test_that("reports on several fits say who was analysed, and at what level", {
  withr::local_dir(withr::local_tempdir())
  text <- function(result) {
    paste(report_markdown(list(report_content(result)), \(figure) "a.png"), collapse = " ")
  }
  expect_match(text(results$comparison), "## Sample.*189 people")
  expect_match(text(results$side_by_side), "## Sample.*189 people.*400 people.*95&#37; intervals")
})

test_that("a table that is combined or reshaped no longer speaks for one analysis", {
  for (table in Filter(is.data.frame, results)) {
    plain <- as.data.frame(table)
    expect_setequal(names(attributes(plain)), c("names", "class", "row.names"))
    expect_identical(rbind(table, table), rbind(plain, plain))
    expect_identical(setNames(table, seq_along(table)), setNames(plain, seq_along(table)))
    expect_s3_class(table[1, ], class(table)[1])
  }
  skip_if_not_installed("dplyr")
  for (table in Filter(is.data.frame, results)) {
    bind <- function(x) dplyr::bind_rows(men = x, women = x, .id = "sex")
    expect_identical(bind(table), bind(as.data.frame(table)))
    expect_identical(dplyr::count(table), data.frame(n = nrow(table)))
    expect_identical(dplyr::slice(table, 1), table[1, ])
  }
})

test_that("the summary of several fits says which did not converge", {
  short <- suppressWarnings(update(results$hlm, iter = 20), classes = "heritwin_warning")
  expect_output(print(summary(twin_side_by_side(short = short))), "Not converged: short")
})

test_that("both models name predictions by the rows of newdata, as lm() does", {
  expect_named(predict(results$sem, hcp_synthetic[c(7, 9), ]), c("7", "9"))
  expect_named(predict(results$hlm, results$hlm$data[c(7, 9), ]), c("7", "9"))
})
