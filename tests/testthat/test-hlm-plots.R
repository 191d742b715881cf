data <- transform(
  twin_simulate(100, 100, trials = 5, conditions = c("con", "inc"), sd = c(1, 1), seed = 1),
  sex = c("F", "M")[fam %% 2 + 1]
)
formula <- y ~ cond + (0 + cond | fam / subj)

test_that("groups share the panels of a posterior plot, each shaded over its own interval", {
  fit <- quick_hlm(formula, data, group = "sex")
  plot <- plot(fit)
  expect_equal(levels(plot$data$effect), c("con", "inc", "inc - con"))
  expect_equal(levels(plot$data$key), c("F", "M"))
  shading <- subset(plot$layers[[1]]$data, effect == "inc" & component == "e2" & key == "M")
  row <- subset(heritability(fit), effect == "inc" & component == "e2" & group == "M")
  expect_equal(range(shading$value), c(row$lower, row$upper))
})

test_that("a path diagram has the intervals of genetic_cor(), and no star for a source", {
  fit <- quick_hlm(formula, data, structure = "ae")
  text <- function(...) plot(fit, type = "paths", ...)$layers[[5]]$data$text
  basis <- list(level = c(con = 0.5, inc = 0.5), d = c(con = -1, inc = 1))
  found <- genetic_cor(fit, contrast = basis)
  found <- found[found$trait1 == "level" & found$trait2 == "d", ][1:2, ]
  labels <- format_interval(found$estimate, found$lower, found$upper, 2)
  expect_true(all(labels %in% on_one_line(text())))
  expect_equal(sum(endsWith(text(labels = "stars"), "*")), sum(found$lower * found$upper > 0))
  expect_false(any(grepl("[[*]", text(labels = "estimates"))))
  expect_refusal(plot(fit, labels = "stars"), "labels.*paths")
})
