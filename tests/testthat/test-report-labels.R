# What a reader needs to tell the rows of a report, and the parts of a figure, apart.

people <- withr::with_seed(2, {
  people <- twin_simulate(200, 300, sex = list(mean = 0.5))
  people$cohort <- c("1960-69", "1970-79")[1 + people$fam %% 2]
  people$site <- ifelse(people$fam < 4, "a", "b")
  people$ill <- people$y > 0.6
  people$y2 <- 0.6 * people$y + stats::rnorm(1000)
  people
})

test_that("a table that is split repeats its groups, even if they look like numbers", {
  table <- data.frame(result = "1. Cohorts", effect = "y", group = c("1960-69", "1970-79"))
  table[c("h2", "c2", "d2", "t2", "e2")] <- "0.25 [0.10, 0.40]"
  headings <- grep("^[|] Result", markdown_table(table, "Overview", 2), value = TRUE)
  expect_gt(length(headings), 1)
  expect_match(headings, "Effect | Group", fixed = TRUE)
})

test_that("rounded counts do not split one sample's Table 1, nor give a concordance away", {
  fits <- list(fit_sem(ill ~ 1, people, type = "ae"), fit_sem(ill ~ 1, people, group = "cohort"))
  described <- lapply(lapply(fits, report_content, 5), `[[`, "description")
  expect_equal(unique(merge_descriptions(described)$table$trait), "ill")
  exact <- table_one(fits[[1]])$table
  both <- 5 * round(exact$concordant / 5)
  one <- 5 * round(exact$discordant / 5)
  expect_equal(described[[1]]$table$concordance, 2 * both / (2 * both + one))
})

test_that("the reports of a bootstrap and of pooled fits keep rare levels out, and only those", {
  rare <- fit_sem(y ~ site, people, type = "ae")
  usual <- fit_sem(y ~ sex, people, type = "ae")
  terms <- function(fit, ..., min_count = 5) {
    found <- twin_bootstrap(fit, ..., replicates = 10, seed = 1, cores = 1)
    unlist(lapply(report_content(found, min_count)$tables, `[[`, "term"), use.names = FALSE)
  }
  expect_equal(setdiff(terms(rare, min_count = 1), terms(rare)), c("(Intercept)", "siteb"))
  expect_true("h2" %in% terms(rare))
  expect_null(terms(rare, coef))
  expect_equal(terms(usual, coef), names(coef(usual)))
  titles <- function(fit) names(report_content(twin_pool(list(fit, fit)), 5)$tables)
  expect_equal(setdiff(titles(usual), titles(rare)), "Coefficients")
})

test_that("three constructs have each wave's correlations listed below it", {
  names <- paste0(c("dep", "anx", "con"), "_w", rep(1:2, each = 3))
  people[names] <- withr::with_seed(1, people$y + stats::rnorm(6000))
  formula <- stats::reformulate("1", sprintf("cbind(%s)", toString(names)))
  model <- "dep_w2 + anx_w2 + con_w2 ~ dep_w1 + anx_w1 + con_w1"
  fit <- fit_sem(formula, people, type = "ae", model = model)
  plot <- plot(fit, "paths", labels = "estimates")
  notes <- layers_of(plot, "GeomScaledText")[[3]]
  first <- subset(genetic_cor(fit), trait1 == "dep_w1" & trait2 == "con_w1")$estimate
  expect_match(notes$text[1], sprintf("dep_w1 with con_w1: rG %.2f, rE %.2f", first[1], first[2]))
  expect_equal(lengths(strsplit(notes$text, "\n")), c(4, 4))
  expect_equal(overlapping_texts(plot), 0)
  expect_no_match(plot$labels$caption, "Two-headed")
  expect_equal(levels(plot(fit, "waves")$data$panel), c("dep", "anx", "con"))
})

test_that("a diagram of the sexes says why it has no Cholesky paths", {
  fit <- fit_sem(cbind(y, y2) ~ 1, people, type = "ae", group = "sex")
  caption <- plot(fit, "paths", labels = "estimates")$labels$caption
  expect_match(caption, "rG of y \\(F-M\\) is [01].*correlated factors")
})

test_that("a factor without variance has no bar, and the caption says so", {
  people[c("a", "b", "c")] <- withr::with_seed(1, people$y + stats::rnorm(3000))
  model <- c("growth", "slope ~~ 0 * slope")
  fit <- fit_sem(cbind(a, b, c) ~ 1, people, type = "ae", model = model)
  expect_draws(plot(fit, "bars"))
  expect_match(plot(fit, "bars")$labels$caption, "No bar is drawn for slope")
  expect_draws(plot(fit, "waves"))
  expect_draws(plot(fit, "shares"))
})
