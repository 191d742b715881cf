skip_without_pandoc()

people <- twin_simulate(60, 60, seed = 1)
people$fam <- paste0("SECRET", people$fam)
sem <- twin_sem(y ~ 1, people, "fam", "zyg")

# What a reader of the file sees.
text_of <- function(path) {
  plain <- withr::local_tempfile()
  rmarkdown::pandoc_convert(path, "plain", output = plain, options = "--wrap=none")
  gsub("\\s+", " ", paste(readLines(plain, encoding = "UTF-8"), collapse = " "))
}

test_that("a report is one file with the sample, the results and no id", {
  folder <- withr::local_tempdir()
  for (name in c("a b.html", "a b.docx")) {
    text <- text_of(twin_report(sem, file.path(folder, name)))
    expect_match(text, "Sample.*240 people in 120 families.*Method.*ACE.*Results.*Diagnostics")
    expect_match(text, format(sem)$h2, fixed = TRUE)
    expect_no_match(text, "SECRET")
  }
  expect_setequal(dir(folder), c("a b.html", "a b.docx"))
  html <- paste(readLines(file.path(folder, "a b.html")), collapse = "")
  expect_match(html, 'src="data:image/png')
  expect_no_match(html, '(src|href)="https?:')
})

test_that("users' names and labels stay text", {
  label <- "<b>x</b> *y* `r 1 + 1` $a$ \\(b\\) [c](d) | 'e' www.f.org @g & h"
  people$group <- rep_len(c("plain", label), 240)
  fit <- twin_sem(
    y ~ group, transform(people, group = factor(group, c("plain", label))), "fam", "zyg"
  )
  for (extension in c(".html", ".docx")) {
    path <- twin_report(fit, withr::local_tempfile(fileext = extension), title = label)
    expect_match(text_of(path), paste0("group", label), fixed = TRUE)
  }
  html <- readLines(twin_report(sem, withr::local_tempfile(fileext = ".html"), title = label))
  expect_match(html, "&lt;b&gt;x&lt;/b&gt; *y* `r 1 + 1`", fixed = TRUE, all = FALSE)
  expect_no_match(html, "<b>x")
})

test_that("a file is replaced only on request", {
  path <- withr::local_tempfile(fileext = ".html", lines = "mine")
  expect_refusal(twin_report(sem, path), "overwrite")
  expect_refusal(twin_report(people, path, overwrite = TRUE), "data.frame")
  expect_equal(readLines(path), "mine")
  expect_match(text_of(twin_report(sem, path, overwrite = TRUE)), "Sample")
  expect_refusal(twin_report(sem), "html")
  expect_refusal(twin_report(sem, file.path(path, "absent", "a.html")), "no folder")
})

test_that("a copy that is cut short leaves the old report, and nothing beside it", {
  folder <- withr::local_tempdir()
  path <- file.path(folder, "report.html")
  writeLines("mine", path)
  Sys.chmod(path, "600")
  source <- withr::local_tempfile(lines = c("a new", "report"))
  full_disk <- list(file.append = function(file, source) is.null(writeLines("a new", file)))
  put_on_full_disk <- rlang::set_env(
    put_in_place, list2env(full_disk, parent = topenv(environment(put_in_place)))
  )
  expect_refusal(put_on_full_disk(source, path), "unchanged")
  expect_equal(readLines(path), "mine")
  put_in_place(source, path)
  expect_equal(readLines(path), readLines(source))
  expect_equal(dir(folder, all.files = TRUE, no.. = TRUE), "report.html")
  skip_on_os("windows")
  expect_equal(format(file.mode(path)), "600")
})

test_that("a list of results gives an overview and a chapter for each", {
  ae <- update(sem, type = "ae")
  path <- twin_report(
    list(Full = sem, ae, Plan = twin_plan(100)), withr::local_tempfile(fileext = ".docx")
  )
  text <- text_of(path)
  expect_match(text, "Overview.*1. Full.*ACE.*2. Heritability of y.*AE.*3. Plan.*Precision")
  expect_match(sub("Sample.*", "", text), format(ae)$h2, fixed = TRUE)
  expect_refusal(twin_report(list(sem, 1), path, overwrite = TRUE), "list of them.*numeric")
  expect_refusal(twin_report(list(), path, overwrite = TRUE), "list of them")
})

test_that("a kind of result that no report knows gets one from its summary", {
  result <- new_result_table(
    data.frame(term = "a", estimate = 1 / 3, lower = 0.1, upper = 0.5, p.value = 1e-9), "twin_new",
    settings = list(depth = 3)
  )
  expect_match(
    text_of(twin_report(result, withr::local_tempfile(fileext = ".html"))),
    "Settings.*depth +3.*0.33 \\[0.10, 0.50\\] +<0.001"
  )
})

test_that("a maximum-likelihood report states its model, what was observed, and its tests", {
  twins <- sem_families(
    a = exchangeable(0.5, 0.6), c = exchangeable(0.2, 0.3), e = exchangeable(0.3, 0.2)
  )
  fit <- fit_sem(cbind(y1, y2) ~ age, twins, type = "ae", group = "sex")
  content <- report_content(fit)
  expect_match(toString(content$method), "AE model.*y2\\) ~ age.*Groups by sex.*profile.*sandwich")
  described <- subset(content$description$table, trait != "age")
  expect_equal(described, tidy(twin_describe(fit))[names(described)], ignore_attr = TRUE)
  observed <- content$tables[[grep("observed", names(content$tables))]]
  wanted <- format_fixed(summary(fit)$correlations$observed, 2)
  expect_equal(sub(" .*", "", observed$observed), wanted)
  tests <- vctrs::vec_rbind(!!!unname(content$checks[1:2]))
  expect_equal(sum(tests$model == "Same genes?"), 1)
  compared <- as.data.frame(twin_compare(fit))
  expect_equal(
    tests$chisq[tests$model == "ACE"], sprintf("%.2f", compared$chisq[compared$model == "ACE"])
  )
  expect_true("Equal variances by zygosity" %in% tests$model)

  content <- report_content(fit_sem(y1 ~ 1, twins, moderator = ~age, robust = FALSE))
  expect_match(toString(content$method), "Moderators: age.*Purcell")
  expect_no_match(content$method, "sandwich")
  expect_named(content$tables[[1]], c("effect", "age", "h2", "c2", "e2"))
  expect_named(content$figures, c("Variances and shares against age", "Path diagram"))
})

test_that("a report on other relatives does not describe them as twins", {
  families <- twin_simulate(100, 100, pedigree = list(assortment = 0.3), seed = 1)
  fit <- fit_sem(
    y ~ 1, families, person = "subj", mother = "mother", father = "father", type = "afe"
  )
  content <- report_content(fit)
  expect_match(
    toString(content$method), "assortative.*pedigree.*cultural transmission.*equilibrium"
  )
  expect_no_match(content$method, "siblings half")
  expect_true("m" %in% names(content$tables[["Other quantities"]]))
  expect_true("Path diagram" %in% names(content$figures))
})

test_that("a report on a time to an event has nothing that ignores the censoring", {
  twins <- twin_simulate(400, 400, follow_up = list(risk = 0.4), seed = 1)
  fit <- fit_sem(Surv(time, status) ~ 1, twins, type = "ae", cause = "disease", times = c(75, 85))
  content <- report_content(fit)
  expect_match(toString(content$method), "censored.*weighted.*Satterthwaite")
  expect_null(content$description)
  expect_named(content$figures, c("Shares", "Cumulative risk", "Concordance"))
  expect_refusal(plot(fit, "twins"), "risk")
})

test_that("a scan's report states its model, and shows only that model's shares", {
  scan <- twin_scan(
    as.matrix(hcp_synthetic[hcp_measures$trait[1:3]]), hcp_synthetic, "fam", "zyg", ~ age + sex,
    permutations = 19, seed = 1, type = "ae", inverse_normal = TRUE
  )
  method <- paste(report_content(scan)$method, collapse = " ")
  expect_match(method, "AE model.*inverse-normal.*age \\+ sex.*one-sided.*19 permutations")
  expect_named(format(scan), c("trait", "n", "h2", "e2", "p", "p_fdr", "p_fwe"))
})

test_that("a scan with a behaviour is reported as a test of genetic covariance", {
  scan <- twin_scan(
    as.matrix(hcp_synthetic[hcp_measures$trait[1:3]]), hcp_synthetic, "fam", "zyg",
    permutations = 19, seed = 1, type = "ae", with = "ReadEng_Unadj", cluster = "mass",
    neighbours = cbind(1:2, 2:3)
  )
  content <- report_content(scan)
  expect_equal(content$title, "Genetic correlations of 3 traits with ReadEng_Unadj")
  expect_match(toString(content$method), "jointly.*two-sided.*signs.*sum of the squared z")
  expect_match(toString(content$method), "neighbours with \\|z\\| > [0-9]")
  expect_true(all(c("rG", "p_cluster") %in% names(format(scan))))
})

test_that("a Bayesian report is reassuring only if nothing is wrong", {
  twins <- twin_simulate(400, 400, seed = 1)
  verdict <- function(formula, data, ...) {
    content <- report_content(
      twin_hlm(formula, data, "zyg", ..., chains = 2, iter = 1800, seed = 1)
    )
    expect_length(content$problems, 0)
    paste(content$diagnostics, collapse = " ")
  }
  expect_match(verdict(exp(y / 2) ~ 1 + (1 | fam), twins, "lognormal"), "show no problem")
  skewed <- verdict(exp(y / 2) ~ 1 + (1 | fam), twins)
  expect_match(skewed, "gaussian family plainly misfits.*skewness")
  few <- verdict(
    y ~ 1 + (1 | fam), twin_simulate(20, 20, seed = 1), control = list(adapt_delta = 0.99)
  )
  expect_match(few, "Unresolved: y")
  expect_no_match(c(skewed, few), "no problem")
})

test_that("each response has a predictive check, whose replicates are censored like the data", {
  trials <- twin_simulate(60, 60, trials = 8, seed = 1)
  trials <- transform(trials, late = y > 1, capped = pmin(y, 1), other = rev(y) > 0)
  formulas <- list(capped | cens(late) ~ 1 + (1 | fam / subj), other ~ 1 + (1 | fam / subj))
  fit <- suppressWarnings(twin_hlm(
    formulas, trials, "zyg", list("gaussian", "bernoulli"),
    structure = "ae", chains = 1, iter = 100, seed = 1
  ))
  content <- report_content(fit)
  expect_match(names(content$checks), "check of (capped|other)")
  expect_equal(content$checks[[1]]$predicted[7], "1.00 [1.00, 1.00]")
  expect_no_match(content$diagnostics, "plainly misfits")
  expect_equal(content$tables[["Correlations between effects"]], genetic_cor(fit))
})

test_that("the R Markdown template knits, with the report in place", {
  path <- file.path(withr::local_tempdir(), "draft.Rmd")
  rmarkdown::draft(path, "twin-report", "heritwin", edit = FALSE)
  html <- rmarkdown::render(path, quiet = TRUE, envir = new.env())
  expect_match(text_of(html), "49,524 rows.*No-U-Turn.*inc - con unresolved.*Predictive check")
  expect_match(readLines(html), 'src="data:image/png', all = FALSE)
})
