test_that("a fit's table has a row per trait, and each share beside its interval", {
  fit <- twin_sem(cbind(NEOFAC_A, NEOFAC_O) ~ sex, hcp_synthetic, "fam", "zyg", type = "ae")
  table <- format(fit)
  expect_named(table, c("effect", "h2", "e2"))
  expect_equal(table$effect, c("NEOFAC_A", "NEOFAC_O"))
  h2 <- subset(heritability(fit), component == "h2")
  expect_equal(table$h2, sprintf("%.2f [%.2f, %.2f]", h2$estimate, h2$lower, h2$upper))
  expect_match(format(fit, "rMZ", digits = 3)$rMZ, "^0\\.\\d{3} \\[")
  expect_named(format(genetic_cor(fit)), c("trait1", "trait2", "rG", "rE", "rP"))
  expect_refusal(format(fit, "c2"), "components")
  expect_refusal(format(twin_plan(100), "h2"), "no components")
})

test_that("numbers are written as journals write them", {
  table <- journal_table(data.frame(
    n = c(1200, 5), chisq = c(2.2e-11, 12.346), p.value = c(1, 1e-20), r = c(-0.0005, NA),
    h2 = c(0.5, NA), h2_lower = c(0, NA), h2_upper = c(1, NA)
  ))
  expect_equal(as.list(table), list(
    n = c("1,200", "5"), chisq = c("0.00", "12.35"), p.value = c("1.000", "<0.001"),
    r = c("0.00", ""), h2 = c("0.50 [0.00, 1.00]", "")
  ))
})

test_that("a column of small effects keeps its digits", {
  table <- data.frame(slope = 0.00123, lower = -0.0004, upper = 0.0029)
  expect_equal(journal_table(table)$slope, "0.0012 [-0.0004, 0.0029]")
})

test_that("a coefficient keeps its digits in any units", {
  unit <- c(1e-5, 1e4)
  table <- data.frame(term = c("a", "b"), estimate = 1.234 * unit, lower = unit, upper = 1.5 * unit)
  expect_equal(
    parameter_cells(table)$estimate, c("0.0000123 [0.0000100, 0.0000150]", "12340 [10000, 15000]")
  )
})

test_that("a table that is wider than the page continues below, with its row names", {
  cells <- matrix("0.71 [0.66, 0.74]", 1, 9, dimnames = list(NULL, paste0("r", 1:9)))
  lines <- markdown_table(data.frame(trait = "height", cells), "Wide", 3)
  rules <- grep("^\\| :-", lines, value = TRUE)
  expect_gt(length(rules), 1)
  expect_lte(max(nchar(gsub("[^-]", "", rules))), page_width)
  expect_length(grep("^\\| height", lines), length(rules))
  expect_equal(unlist(regmatches(lines, gregexpr("r[0-9]", lines))), colnames(cells))
})
