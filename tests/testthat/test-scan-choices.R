people <- with_scanners(flat_families(100, 100, siblings = 1, with_siblings = 0.8), c(0.2, 0.8))
people$subject <- paste0("PRIVATE", seq_len(nrow(people)))
y <- scan_traits(people, 4)

test_that("each default's decision is in the record, and its argument takes it out", {
  people$sex <- c("F", "M")[1 + people$fam %% 2]
  rownames(y) <- people$subject
  undos <- function(...) quick_scan(y, people, ~scanner, 19, 1, ...)$census$choices$undo
  all <- c(
    person = 'person = "<column>"', type = 'type = "ace"', sex = "sex = FALSE",
    blocks = "blocks = FALSE", robust = "robust = FALSE"
  )
  expect_identical(undos(), unname(all))
  expect_identical(undos(person = "subject", type = "ace", sex = FALSE), unname(all[4:5]))
  expect_identical(undos(robust = FALSE), unname(all[1:4]))
  expect_identical(undos(blocks = FALSE), unname(all[1:3]))
})

test_that("the summary and the report are written from the record", {
  skip_without_pandoc()
  scan <- quick_scan(y, people, ~scanner)
  expect_output(print(summary(scan)), "Choices made by default.*twin environment.*robust = FALSE")
  page <- readLines(twin_report(scan, withr::local_tempfile(fileext = ".html")))
  expect_true(grepl("<td[^<]*confounded with sex or scanner", paste(page, collapse = " ")))
})

test_that("no id in a covariate reaches a scan's summary, plot or report", {
  people$home <- paste0("PRIVATE", people$fam %/% 25)
  people$street <- paste0("PRIVATE", people$fam %/% 10)
  people$block <- people$home
  covariates <- eval(bquote(
    ~ I(subject %in% .(people$subject[1:80])) + home + block +
      factor(sub("PRIVATE1", "", street))
  ))
  scan <- quick_scan(`rownames<-`(y, people$subject), people, covariates, 19, 1)
  printed <- utils::capture.output(print(scan), print(summary(scan)))
  expect_match(printed, "aliased", all = FALSE)
  expect_no_match(printed, "PRIVATE")
  expect_length(grepRaw("PRIVATE", serialize(plot(scan), NULL)), 0)
  expect_length(grepRaw("PRIVATE", serialize(report_content(scan), NULL)), 0)
})

test_that("relatives who share no home get AE, as in twin_sem()", {
  people <- flat_families(60, 60)
  people$subject <- paste0("s", seq_len(nrow(people)))
  related <- outer(people$fam, people$fam, `==`) * twin_relatedness(people)
  related[related == 1 & row(related) != col(related)] <- 0.25
  dimnames(related) <- list(people$subject, people$subject)
  y <- scan_traits(people, 2)
  scan <- twin_scan(y, people["subject"], person = "subject", relatedness = related, cores = 1)
  expect_identical(scan$type, "ae")
  expect_match(scan$census$choices$seen, "share a home", all = FALSE)
})
