# Plots and reports get shared, so they must hold none of the ids or responses that a fit holds.

inputs <- small_inputs()
for (name in c("people", "trials", "again", "wide")) {
  ids <- intersect(c("fam", "subj", "mother"), names(inputs[[name]]))
  inputs[[name]][ids] <- lapply(inputs[[name]][ids], `+`, 7700000)
}
results <- sapply(saved_kinds(), run_small_call, inputs, simplify = FALSE)

# A density's grid starts and ends at an extreme response, so the middle ones are looked for.
middle <- function(y) y[order(abs(y - stats::median(y)))[3:7]]
responses <- c(middle(inputs$people$y), middle(inputs$people$y2), middle(inputs$trials$y))

holds <- function(x) {
  bytes <- serialize(x, NULL, xdr = FALSE)
  found <- function(pattern) length(grepRaw(pattern, bytes, fixed = TRUE)) > 0
  any_of <- function(values) any(vapply(lapply(values, writeBin, raw()), found, TRUE))
  ids <- found("770000") || any_of(7700000 + 1:5) || any_of(7700000L + 1:5)
  c(ids = ids, responses = any_of(responses))
}

# The refusal of an unknown type lists the known ones.
plots_of <- function(result) {
  if (!"type" %in% methods_for(result)$plot) {
    return(list(plot(result)))
  }
  refusal <- conditionMessage(expect_error(plot(result, type = "?"), class = "heritwin_error"))
  types <- regmatches(refusal, gregexpr('(?<=")[a-z_]+(?=")', refusal, perl = TRUE))[[1]]
  expect_gt(length(types), 1)
  plots <- lapply(types, function(type) {
    # So few families leave some paths without limits.
    suppressWarnings(unless_refused(plot(result, type = type)), "heritwin_warning")
  })
  Filter(Negate(is.null), plots)
}

test_that("the search finds what a fit holds", {
  expect_true(all(holds(results$sem)) && all(holds(results$hlm_marginal)))
})

test_that("no saved plot holds an id or a response, and each can still be built", {
  for (name in names(Filter(function(result) "plot" %in% names(methods_for(result)), results))) {
    # The caller's frame holds the data too.
    plots <- (function(result, data = force(inputs$people)) plots_of(result))(results[[name]])
    for (plot in plots) expect_equal(holds(plot), c(ids = FALSE, responses = FALSE), label = name)
    expect_s3_class(ggplot2::ggplot_build(plots[[1]])$data[[1]], "data.frame")
  }
})

test_that("a predictive check holds responses only if it draws each of them", {
  fit <- results$hlm_marginal
  for (type in c("dens_overlay", "hist", "boxplot", "stat")) {
    expect_false(any(holds(suppressMessages(pp_check(fit, type, 3)))), label = type)
  }
  expect_false(any(holds(pp_check(fit, "violin_grouped", 3, "cond"))))
  expect_equal(holds(pp_check(fit, "intervals", 3)), c(ids = FALSE, responses = TRUE))
})

test_that("a plot without its raw values draws the same", {
  y <- inputs$trials$y
  for (check in c(bayesplot::ppc_dens_overlay_grouped, bayesplot::ppc_freqpoly_grouped)) {
    plot <- check(y, rbind(rev(y), y / 2), inputs$trials$cond)
    drawn <- function(plot) {
      suppressMessages(ggplot2::layer_data(plot))[c("x", "y", "PANEL", "colour")]
    }
    expect_equal(drawn(standalone_plot(without_raw_values(plot))), drawn(plot))
  }
})

report_text <- function(result) {
  lines <- report_markdown(list(report_content(result)), function(figure) "figure.png")
  text <- paste(lines, collapse = "\n")
  marks <- gregexpr("&#[0-9]+;", text)
  regmatches(text, marks) <- lapply(regmatches(text, marks), function(found) {
    intToUtf8(as.integer(gsub("\\D", "", found)), multiple = TRUE)
  })
  text
}

test_that("every kind of result has a journal table, and a report without ids", {
  for (name in names(results)) {
    text <- suppressWarnings(report_text(results[[name]]), "heritwin_warning")
    expect_match(text, "## Method\n\n[A-Za-z].*## Results\n\n### ", label = name)
    expect_no_match(text, "7,?700,?[0-9]{3}|[0-9]e-[0-9][0-9] *\\||\\| NA ", label = name)
    table <- suppressWarnings(format(results[[name]]), "heritwin_warning")
    expect_true(is.data.frame(table) && all(vapply(table, is.character, TRUE)), label = name)
  }
})

test_that("only the results that the manual names hold ids, responses or a row per person", {
  has_rows <- function(x) {
    if (is.list(x)) any(vapply(unclass(x), has_rows, NA)) else NROW(x) == nrow(inputs$people)
  }
  kinds <- vapply(results, function(x) class(x)[1], "")
  personal <- vapply(results, function(x) any(holds(x)) || has_rows(unclass(x)), NA)
  expect_setequal(kinds[personal], c("twin_sem", "twin_hlm", "twin_factors", "twin_identify"))
})

test_that("under min_count, each whole number in any kind's tables is rounded or counts no one", {
  others <- "^(traits|factors|cluster|size|chosen|df|ess_.*|._mm|mz|dz|replicates|failed|warned)$"
  for (result in results[!duplicated(lapply(results, class))]) {
    content <- suppressWarnings(unless_refused(report_content(result, 5)), "heritwin_warning")
    for (table in c(content$tables, content$checks)) {
      expect_match(c("df", names(Filter(is.integer, as.list(table)))), others)
      counts <- unlist(as.list(table)[grep(count_columns, names(table))])
      expect_match(c("", counts), "^(<5|[0-9,]*[05]|)$")
    }
  }
})

people <- twin_simulate(60, 60, seed = 1)
people <- transform(people,
  mum = 770000 + fam, code = paste0("SECRET", fam), age = 30 + sin(fam),
  site = letters[fam %% 3 + 1]
)

test_that("no spelling of a formula puts an id in a report", {
  local_factor <- function(x) factor(pmin(x, 770005))
  formulas <- c(
    y ~ factor(pmin(mum, 770020)), y ~ age:as.character(pmin(mum, 770003) + 0),
    y ~ local_factor(mum),
    y ~ I(substr(code, 1, 7)), y ~ interaction(site, substr(code, 1, 7)),
    y ~ model.matrix(~ factor(mum))[, 2:4], y ~ I(mum == 770003), y ~ I(mum %in% c(770003, 770004)),
    y ~ grepl("SECRET1", code), ifelse(code == "SECRET1", 0, y) ~ age
  )
  for (formula in formulas) {
    fit <- suppressWarnings(twin_sem(formula, people, "fam", "zyg"), "heritwin_warning")
    expect_no_match(report_text(fit), "SECRET|7700[0-9][0-9]", label = deparse1(formula))
  }
  for (result in list(twin_compare(fit), twin_side_by_side(fit))) {
    expect_no_match(report_text(result), "SECRET")
  }
  expect_no_match(
    report_text(twin_falconer(people, "y", "fam", "zyg", ~ I(code == "SECRET1"))), "SECRET"
  )
})

test_that("a Bayesian report hides the coefficients of ids in its priors too", {
  trials <- transform(people[rep(1:40, 3), ], y = y + sin(1:120), zyg = c("MZ", "DZ")[1 + fam %% 2])
  fit <- suppressWarnings(twin_hlm(
    y ~ age + I(substr(code, 1, 7)) + (1 | fam / subj), trials, "zyg",
    prior = c(b = "normal(0, 1)", "b_I(substr(code, 1, 7))SECRET2" = "normal(0, 2)"),
    chains = 1, iter = 60, seed = 1
  ))
  expect_match(report_text(fit), "coefficients of I.* are not shown.*b_age")
  expect_no_match(report_text(fit), "SECRET")
})

test_that("harmless terms keep their coefficients and constants", {
  fit <- twin_sem(
    y ~ poly(age, 2) + cut(age, 2) + I(age > 30.5) + I(site == "a"), people, "fam", "zyg"
  )
  text <- report_text(fit)
  for (name in names(coef(fit))) expect_match(text, name, fixed = TRUE)
  expect_no_match(text, "not shown")
})

test_that("no other parameter's formula puts an id in a report", {
  trials <- transform(people[rep(1:24, 4), ], y = y + sin(1:96), zyg = c("MZ", "DZ")[1 + fam %% 2])
  report <- function(formula, ...) {
    report_text(suppressWarnings(twin_hlm(
      list(y ~ 1 + (1 | fam / subj), formula), trials, "zyg", ..., chains = 1, iter = 60, seed = 1
    )))
  }
  texts <- c(
    report(sigma ~ code, prior = c(sigma_SECRET2 = "normal(0, 2)")),
    report(sigma ~ zyg + factor(mum)), report(sigma ~ 0 + site:code),
    report(nu ~ factor(mum), family = "student")
  )
  expect_no_match(texts, "SECRET|7700[0-9][0-9]")
  expect_match(texts, "not shown, because their names could be ids")
  expect_match(report(sigma ~ site), "sigma_a, sigma_b, sigma_c")
})

test_that("a scan's report lists only the arguments that shaped it", {
  scan <- twin_scan(people["y"], people, "fam", "zyg", covariates = ~age)
  listed <- settings_table(report_content(scan)$settings)$argument
  expect_setequal(listed, c("covariates", "robust", "type"))
})
