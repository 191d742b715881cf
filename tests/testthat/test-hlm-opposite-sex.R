# No genes. Twins of one sex correlate 0.4, and those of opposite sex `unlike`.
two_sex_study <- function(mz, dz, unlike, trials = 1) {
  family <- rep(seq_len(mz + dz), each = 2)
  zyg <- ifelse(family <= mz, "MZ", "DZ")
  differs <- family > mz + dz / 2
  sex <- c("f", "m")[1 + ifelse(differs, seq_along(family), family) %% 2]
  r <- ifelse(differs, unlike, 0.4)
  true <- sqrt(r) * rnorm(mz + dz)[family] + sqrt(1 - r) * rnorm(length(family)) + (sex == "m") / 2
  data <- data.frame(fam = family, subj = 1:2, zyg, sex, differs, y = true)
  data <- vctrs::vec_rep_each(data, trials)
  transform(data, y = y + rnorm(nrow(data), 0, trials > 1))
}

one_value <- y ~ sex + (1 | fam)

test_that("pairs of opposite sex do not pass for genes", {
  expect_remedied("Sexes", 8, function() two_sex_study(800, 1600, 0.15), one_value, "h2[y]", 0)
})

test_that("intervals cover an h2 of 0 beside pairs of opposite sex", {
  skip_unless_slow()
  expect_remedied("One value", 200, function() two_sex_study(400, 800, 0.2), one_value, "h2[y]", 0)
  trials <- y ~ sex + (1 | fam / subj)
  expect_remedied("Trials", 200, function() two_sex_study(250, 500, 0.1, 6), trials, "h2[y]", 0)
})

test_that("their correlation is reported, and the shares are those of the other pairs", {
  data <- withr::with_seed(1, two_sex_study(500, 1000, 0.1, 4))
  formula <- y ~ sex + (1 | fam / subj)
  fit <- short_hlm(formula, data, seed = 1)
  table <- heritability(fit)
  expect_within(share(table, "rOS")$estimate, 0.1, 0.12)
  others <- heritability(short_hlm(formula, data[!data$differs, ], seed = 1))
  expect_within(table$estimate[table$component != "rOS"], others$estimate, 0.03)
  expect_output(print(fit), "500 pairs are of opposite sex")
  expect_false("rOS" %in% heritability(quick_hlm(formula, data, structure = "ace"))$component)
})

test_that("labels find such pairs too, and every method takes them", {
  data <- withr::with_seed(1, two_sex_study(20, 50, 0.1, 4))
  data <- transform(data, zyg = ifelse(differs, "DZOS", zyg), session = 1:2)
  formulas <- list(
    list(y ~ (1 | fam / subj / session), sigma ~ (1 | fam / subj)), y ~ (1 | fam),
    list(y ~ (1 | fam), sigma ~ I(zyg == "MZ"))
  )
  for (i in seq_along(formulas)) {
    rows <- if (i == 1) data else data[!duplicated(data[c("fam", "subj")]), ]
    fit <- quick_hlm(formulas[[i]], rows)
    expect_true("rOS" %in% tidy(fit)$term)
    expect_right_gradient(fit)
    expect_equal(predict(fit, rows), predict(fit), ignore_attr = TRUE)
    expect_length(ranef(fit)$fam$estimate, 70 * nrow(fit$model$latent$weights))
    expect_match(names(report_content(fit)$tables[[2]]), "rOS", all = FALSE)
  }
  expect_false("rOS" %in% tidy(quick_hlm(y ~ (1 | fam / subj), data[data$fam <= 60, ]))$term)
})
