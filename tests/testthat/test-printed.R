# What users see printed. Other tests check the numbers, which are masked here because their last
# digits differ between platforms.
inputs <- small_inputs()

without_numbers <- function(lines) {
  trimws(gsub(" +", " ", gsub("[-<]? ?\\b[0-9][0-9.,]*(e[-+][0-9]+)?", " #", lines)))
}

for (kind in grep("^(sem|comparison|cor_fit|describe|cotwin)", saved_kinds(), value = TRUE)) {
  test_that(paste("the print and the summary of", kind, "read as they did"), {
    withr::local_options(width = 200)
    result <- run_small_call(kind, inputs)
    show <- function(x) capture.output(suppressWarnings(print(x), "heritwin_warning"))
    expect_snapshot_output(writeLines(without_numbers(c(show(result), show(summary(result))))))
  })
}
