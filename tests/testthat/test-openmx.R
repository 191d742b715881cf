skip_if_not_installed("OpenMx")
withr::local_options(mc.cores = 1)
people <- withr::with_seed(1, openmx_people())
twins <- withr::with_seed(2, openmx_people(siblings = FALSE))

# OpenMx has our likelihood at our estimates, finds no better one, and has as many parameters.
expect_openmx_agrees <- function(fit, people, label = "The script", shift = 0) {
  differences <- openmx_differences(fit, people, shift)
  expect_lt(max(abs(differences)), 0.01, label = paste(label, toString(signif(differences, 2))))
}

# The likelihood at the start alone shows whether the script read the data as we did.
expect_same_start <- function(fit, people) {
  start <- OpenMx::mxRun(openmx_model(fit, people), useOptimizer = FALSE, silent = TRUE)
  expect_lt(abs(start$output$fit + 2 * fit$loglik), 0.01)
}

test_that("the script, sourced from its file, leaves the default model in `fit`", {
  ours <- twin_sem(a ~ sex, people, "fam", "zyg")
  expect_identical(ours$model$type, "acte")
  expect_identical(ours$data$offsets, c("OS", "OS sibling"))
  file <- withr::local_tempfile(fileext = ".R")
  expect_identical(twin_openmx(ours, file), file)
  env <- list2env(list(people = people), parent = globalenv())
  suppressMessages(source(file, local = env))
  expect_identical(env$people, people)
  expect_equal(as.numeric(logLik(env$fit)), ours$loglik, tolerance = 1e-6)
  shares <- heritability(ours)
  expect_equal(
    as.vector(env$fit$top$Shares$result),
    shares$estimate[match(c("h2", "c2", "t2", "e2"), shares$component)],
    tolerance = 1e-3
  )
})

test_that("random models agree with OpenMx within 0.01", {
  for (seed in if (is_slow_run()) 0:71 else c(1, 4, 6, 7, 12, 17)) {
    case <- random_openmx_case(seed, is_quick = !is_slow_run())
    withr::with_seed(seed, expect_openmx_agrees(case$fit, case$people, case$name, shift = 0.02))
  }
})

test_that("a fixed covariance holds in groups that differ in scale", {
  fit <- openmx_fit(
    twins,
    formula = cbind(a, b) ~ 1, type = "ae", model = "a ~~ 8 * a + 3 * b", group = "sex",
    equal = "shares"
  )
  expect_openmx_agrees(fit, twins)
})

test_that("inequalities on one parameter become bounds, and the tightest holds", {
  for (lines in c("k > 0.9", "k < 0.1", "k > 0.9; k > 0.7; 2 * k < 3", "k > 0.7; k > 0.9")) {
    fit <- openmx_fit(twins, formula = cbind(a, b) ~ 1, type = "ae", model = c("b ~ k * a", lines))
    expect_match(twin_openmx(fit), "omxSetParameters", fixed = TRUE)
    expect_openmx_agrees(fit, twins, lines)
  }
})

test_that("the comparison notices another model, and other data", {
  fit <- openmx_fit(twins, formula = a ~ 1, type = "ace")
  fit$loglik <- update(fit, type = "ae")$loglik
  expect_gt(abs(openmx_differences(fit, twins)[["optimum"]]), 1)
  fit$data$frame$a[fit$data$rows[1]] <- 0
  expect_error(twin_openmx(fit), "would not read as the fit did", class = "heritwin_error")
})

test_that("liabilities on a common scale, and levels that a group lacks, are written", {
  twins$grade[twins$cohort == 2 & as.integer(twins$grade) == 2] <- NA
  expect_same_start(openmx_fit(twins, formula = grade ~ age, group = "cohort"), twins)
  growth <- openmx_fit(
    twins,
    formula = cbind(a, b, ill) ~ 1, type = "ae", model = c("growth", "level ~ age")
  )
  expect_same_start(growth, twins)
})

test_that("half siblings, homes, triplets and twins' numbers are read as we read them", {
  is_sibling <- people$zyg == "sib"
  number <- as.integer(factor(people$fam))
  people$dad <- ifelse(is_sibling & number %% 2 == 0, -number, replace(number, number < 9, NA))
  people$home <- number + 0.5 * (is_sibling & number %% 3 == 0)
  expect_same_start(openmx_fit(people, formula = a ~ 1, father = "dad", household = "home"), people)
  labelled <- people
  labelled$zyg <- as.character(labelled$zyg)
  labelled$zyg[is_sibling] <- c("half sibling", "adopted", "DZ")[1 + number[is_sibling] %% 3]
  expect_same_start(openmx_fit(labelled, formula = a ~ sex), labelled)
  twins$born <- 1 + duplicated(twins$fam, fromLast = TRUE)
  saturated <- openmx_fit(twins, formula = cbind(a, b) ~ 1, type = "sat", twinnum = "born")
  expect_same_start(saturated, twins)
})

test_that("codes, spaces, value labels and sexes from labels are read as we read them", {
  skip_if_not_installed("haven")
  twins$a[1:5] <- -99
  twins$site <- haven::labelled(replace(twins$cohort, 6:9, 9), c(north = 1, south = 2, missing = 9))
  twins$kind <- paste0(twins$zyg, c("M", "F")[twins$cohort], c("", " "))
  twins$kind[10:11] <- ""
  twins$sex <- NULL
  limit <- 30
  fit <- twin_sem(
    a ~ site + I(age > limit) + splines::ns(ses, 2), twins, "fam", "kind",
    na_codes = list(a = -99), reml = FALSE, robust = FALSE
  )
  expect_same_start(fit, twins)
  expect_same_start(twin_sem(b ~ 1, twins, "fam", "kind", group = "sex"), twins)
})

test_that("names from the data stay text, and the script holds no one's data", {
  odd <- c('x"); stop("ran"); ("', "two\nlines` # \\", "\u00e9 {i} %s")
  names(twins)[match(c("a", "ses", "fam"), names(twins))] <- odd
  twins$cohort <- c('top\n")', "T")[twins$cohort]
  formula <- eval(call("~", call("cbind", as.name(odd[1]), V = quote(b)), as.name(odd[2])))
  fit <- twin_sem(formula, twins, odd[3], "zyg", type = "ae", group = "cohort", robust = FALSE)
  expect_same_start(fit, twins)
  script <- twin_openmx(fit)
  expect_false("stop" %in% all.names(str2expression(script)))
  values <- sprintf("%.4f", trunc(1e4 * stats::na.omit(twins$b)) / 1e4)
  expect_false(any(vapply(c("secret", values), grepl, NA, script, fixed = TRUE)))

  urban <- unique(people$fam)[1:50]
  script <- twin_openmx(openmx_fit(people, formula = a ~ I(fam %in% urban)))
  expect_no_match(script, "secret")
  expect_match(script, 'also need "urban"')
  spelled <- openmx_fit(people, formula = a ~ I(fam == "secret3"))
  expect_error(twin_openmx(spelled), "could be people's ids", class = "heritwin_error")
})

test_that("what cannot be written gets an error that says what to do", {
  expect_unwritable <- function(fit, remedy) {
    expect_error(twin_openmx(fit), remedy, class = "heritwin_error")
  }
  fit <- function(...) twin_sem(data = twins, id = "fam", zyg = "zyg", ...)
  expect_unwritable(fit(a ~ age, reml = TRUE), "reml = FALSE")
  expect_unwritable(fit(cbind(ill, grade) ~ 1, type = "ae", pairwise = TRUE), "pairwise = FALSE")
  expect_unwritable(fit(pmax(c, 9) | cens(-(c < 9)) ~ 1), "censored")
  expect_unwritable(fit(Surv(exp(c / 9), age > 27) ~ 1, times = 4), "time to an event")
  expect_unwritable(fit(c ~ 1, type = "ae", model = "c ~ sibling.c"), "relatives' effects")
  patients <- twins[twins$fam %in% twins$fam[twins$ill], ]
  expect_unwritable(twin_sem(ill ~ 1, patients, "fam", "zyg", prevalence = 0.4), "recruited")
  inputs <- small_inputs()
  expect_unwritable(run_small_call("sem_pedigree", inputs), "pedigrees")
  expect_unwritable(run_small_call("sem_wide", inputs), "twin_long")
})

test_that("a file is replaced only on request, and only if it is a script", {
  fit <- openmx_fit(twins, formula = c ~ 1)
  file <- withr::local_tempfile(fileext = ".R", lines = "edited")
  expect_error(twin_openmx(fit, file), "overwrite", class = "heritwin_error")
  expect_identical(readLines(file), "edited")
  twin_openmx(fit, file, overwrite = TRUE)
  expect_identical(paste(readLines(file), collapse = "\n"), as.vector(twin_openmx(fit)))
  expect_error(twin_openmx(fit, "people.csv", TRUE), "ends in", class = "heritwin_error")
})
