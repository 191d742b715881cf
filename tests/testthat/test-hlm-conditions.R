test_that("tasks that differ in noise get their own, with or without a model", {
  data <- withr::with_seed(1, factor_study(400, c(0.8, 0.7, 0.6), trials = 6, noise = 0))
  noise <- c(a = 0.7, b = 1, c = 2.5)
  data$y <- data$true + withr::with_seed(2, rnorm(nrow(data), 0, noise[data$task]))
  true <- tapply(data$true, data$task, var)
  for (model in list(NULL, "common")) {
    fit <- short_hlm(by_task, data, structure = "ae", model = model, seed = 1)
    expect_within(twin_reliability(fit)$estimate[1:3], true / (true + noise^2 / 6), 0.08)
    expect_output(print(fit), "conditions\\s+of\\s+y\\s+could\\s+differ")
  }
  tables <- report_content(fit)$tables
  expect_equal(sum(vapply(tables[grep("^Standardised", names(tables))], nrow, 0L)), 7)
})

test_that("numeric conditions have their own noise, and count their own trials", {
  data <- withr::with_seed(1, {
    data <- twin_grid(400, trial = 1:5, task = c("a", "b"), x = 0:1)
    true <- twin_normal(data, by = paste(data$task, data$x))
    cbind(data, y = true + rnorm(nrow(data), 0, 1 + (data$task == "b")))
  })
  fit <- short_hlm(y ~ (0 + task + task:x | fam / subj), data, structure = "ae", seed = 1)
  found <- twin_reliability(fit)
  expect_equal(twin_reliability(fit, trials = 5), found)
  expect_within(found$estimate, 1 / (1 + c(1, 4, 1, 4) / 5), 0.08)
})

test_that("missing tasks do not make normal people look otherwise", {
  data <- withr::with_seed(1, factor_study(500, trials = 3, noise = 0.5))
  chance <- withr::with_seed(2, pnorm(normal_per(data$fam, data$subj, data$task)))
  for (missing in c(0.1, 0.3)) {
    model <- hlm_model(
      parse_hlm_formula(by_task), data[chance > missing, ], list(zyg = "zyg", robust = TRUE)
    )
    expect_equal(looks_normal(person_scores(model), 0.001), rep(TRUE, 4))
  }
})

test_that("waves whose text gives no order are refused", {
  data <- withr::with_seed(1, factor_study(20))
  data$task <- c(a = "age9", b = "age11", c = "age13", d = "age15")[data$task]
  expect_refusal(quick_hlm(by_task, data, model = "growth"), "task is text that sorts as")
  data$task <- factor(data$task, unique(data$task))
  expect_output(print(quick_hlm(by_task, data, model = "simplex")), "age9, age11")
})
