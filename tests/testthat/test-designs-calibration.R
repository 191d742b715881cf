# The columns that show a remedy switched off.
unremedied <- c("uncorrected", "ae")

for (name in names(design_error_rates)) {
  test_that(paste("errors keep their rates:", name), {
    skip_unless_slow()
    skip_if_not_installed("mice")
    errors <- eval(design_error_rates[[name]], list(studies = 200))
    for (column in setdiff(colnames(errors), unremedied)) {
      expect_rate_at_most(errors[, column], 0.06)
    }
    for (column in intersect(colnames(errors), unremedied)) {
      expect_rate_above(errors[, column], 0.06)
    }
  })
}
