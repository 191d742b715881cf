trials <- transform(small_study(families = 10), fam = 770000 + fam, code = paste0("SECRET", fam))

test_that("no print, summary, plot or report of a Bayesian fit shows an id", {
  trials$score <- rep_len(1:3, nrow(trials))
  trials$copy <- trials$code
  urban <- c("SECRET1", "SECRET2", "SECRET11")
  formulas <- list(
    y ~ I(substr(code, 1, 7)) + I(substr(copy, 1, 7)) + (1 | fam / subj),
    y ~ I(code == "SECRET3") + I(code %in% urban) + (1 | fam / subj),
    y ~ (1 + I(time * (fam != 770003)) | fam / subj),
    list(y ~ (1 | fam / subj), sigma ~ code),
    list(y ~ (1 | fam / subj), sigma ~ I(code %in% urban)),
    score | thres(gr = substr(code, 1, 7)) ~ (1 | fam / subj)
  )
  for (formula in formulas) {
    fit <- quick_hlm(formula, trials)
    content <- report_content(fit)
    shown <- c(
      utils::capture.output(print(fit), print(summary(fit))), unlist(summary(fit)),
      levels(plot(fit)$data$effect), unlist(content[!grepl("figures", names(content))])
    )
    expect_false(any(grepl("SECRET|7700[0-9][0-9]", shown)), label = deparse1(formula))
  }
  expect_output(print(summary(fit)), "not shown")
  expect_match(tidy(fit)$term, "SECRET", all = FALSE)
})

test_that("a predictive check by family numbers the families", {
  fit <- quick_hlm(y ~ cond + (1 | fam / subj), trials)
  panels <- function(group) {
    ggplot2::ggplot_build(pp_check(fit, "stat_grouped", 5, group, binwidth = 1))$layout$layout$group
  }
  expect_setequal(as.character(panels("fam")), as.character(1:20))
  expect_setequal(as.character(panels("cond")), c("con", "inc"))
})

test_that("a saved fit whose formula calls the user's function gives its tables in a new process", {
  skip_on_cran()
  assign("in_decades", function(x) x / 10, globalenv())
  withr::defer(rm("in_decades", envir = globalenv()))
  twice <- function(x) 2 * x
  main <- twice(y) ~ s(in_decades(age), k = 4) + (in_decades(time) | fam / subj)
  fit <- quick_hlm(list(main, sigma ~ twice(age)), trials, structure = "ae")
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(fit, path)
  tables <- bquote({
    x <- readRDS(.(path))
    library(heritwin)
    list(
      utils::capture.output(print(x), print(summary(x))), heritability(x), genetic_cor(x), tidy(x),
      format(x), coef(x), ranef(x), fitted(x), plot(x)$data, log_lik(x, 2),
      heritwin:::report_content(x)$tables
    )
  })
  reloaded <- in_new_process(tables)
  expect_equal(reloaded, eval(tables))
})
