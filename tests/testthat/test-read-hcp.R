people <- hcp_synthetic[1:40, ]
attributes(people)[c("retest", "truth")] <- NULL
traits <- hcp_measures$trait
open <- data.frame(
  Subject = people$subj, Gender = people$sex, Age = "22-25", `3T_Full_MR_Compl` = "true",
  people[traits],
  check.names = FALSE
)
restricted <- with(people, data.frame(
  Subject = subj, Age_in_Yrs = age, HasGT = "true", Family_ID = fam, Mother_ID = mother,
  Father_ID = father, ZygositySR = ifelse(zyg == "sib", "NotTwin", "MZ"),
  ZygosityGT = ifelse(zyg == "sib", " ", zyg)
))

read_tables <- function(open, restricted, retest = NULL, columns = NULL, ...) {
  tables <- Filter(Negate(is.null), list(open, restricted, retest))
  paths <- lapply(tables, local_table_file, ..., env = environment()) # nolint: object_usage_linter.
  suppressMessages(do.call(read_hcp, c(paths, list(columns = columns))))
}

test_that("the files join into one row per person, however they were saved", {
  expect_equal(read_tables(open, restricted[40:1, ]), people)
  expect_equal(read_tables(open, restricted, sep = ";", dec = ",", eol = "\r\n"), people)
  expect_equal(read_tables(open, restricted, sep = "\t", before = c("Subject list", "")), people)
  expect_equal(
    read_tables(open, restricted, before = "\ufeffExport,,", after = c(",,,", "")), people
  )
  expect_equal(read_tables(setNames(open, toupper(names(open))), restricted), people)
  again <- attr(read_tables(open, restricted, open[3:5, ]), "retest")
  expect_equal(again, people[3:5, c("subj", traits)], ignore_attr = TRUE)
})

test_that("a twin without a genotype is of unknown zygosity, and no one is dropped", {
  restricted$ZygosityGT[1:2] <- " "
  read <- read_tables(open[-40, ], restricted[-3, ])
  expect_equal(read$subj, people$subj)
  expect_equal(which(is.na(read$zyg)), 1:3)
  paths <- c(local_table_file(open[-40, ]), local_table_file(restricted))
  expect_message(read_hcp(paths[1], paths[2]), "1 in only one of the two files")
})

test_that("totals, notes and repeated headers are no people", {
  total <- paste(c("Total", 40, "", "", colSums(open[traits])), collapse = ",")
  extra <- c(total, "N = 40", "Exported 2020-01-02", paste(names(open), collapse = ","))
  paths <- c(local_table_file(open, after = extra), local_table_file(restricted, after = "40"))
  expect_message(read <- read_hcp(paths[1], paths[2]), '4 lines left out.*"Total"')
  expect_equal(read, people)
  open$Subject[40] <- restricted$Subject[40] <- people$subj[40] <- "z-1"
  expect_equal(read_tables(open, restricted), people)
})

test_that("a stray separator names its line, and empty cells at the end are harmless", {
  row <- paste(restricted[40, ], collapse = ",")
  read <- function(last) {
    path <- local_table_file(restricted[-40, ], before = "Title", after = c("", last))
    suppressMessages(read_hcp(local_table_file(open), path))
  }
  expect_equal(read(paste0(row, ",,")), people)
  expect_refusal(read(paste0(sub(",", ",2,", row), "x")), "Line 43 of")
})

test_that("agreeableness is recomputed from its items", {
  open[sprintf("NEORAW_%02d", 1:60)] <- "SD"
  open$NEORAW_59[1] <- "SA"
  open$NEORAW_04[2] <- "a"
  open$NEORAW_09[3] <- NA
  expect_equal(read_tables(open, restricted)$NEOFAC_A[1:4], c(28, 35, NA, 32))
})

test_that("faults in the files are named", {
  expect_refusal(read_tables(open[names(open) != "ER40_CR"], restricted), "ER40_CR")
  renamed <- setNames(restricted, sub("Age_in_Yrs", "years", names(restricted)))
  expect_refusal(read_tables(open, renamed), "Age_in_Yrs")
  expect_equal(read_tables(open, renamed, columns = c(Age_in_Yrs = "years")), people)
  expect_refusal(read_tables(open[c(1:40, 7), ], restricted), "syn0007")
  expect_refusal(read_tables(open[-1], restricted), "no column Subject")
  expect_refusal(read_tables(transform(open, Subject = 1:40), restricted), "no subject in common")
  expect_refusal(read_tables(transform(open, ER40_CR = "high"), restricted), "ER40_CR.*high")
  expect_refusal(read_tables(transform(open, ER40_CR = "1,234"), restricted), "thousands")
  expect_refusal(read_tables(open, transform(restricted, ZygosityGT = "UZ")), "UZ")
  expect_refusal(read_tables(open, transform(restricted, Family_ID = "5.22E+09")), "rounded")
  expect_refusal(read_hcp("absent.csv", "absent.csv"), "no file")
})

test_that("a byte order mark before the header is ignored in any locale", {
  local_c_locale()
  path <- local_table_file(open)
  writeBin(c(as.raw(c(0xef, 0xbb, 0xbf)), readBin(path, "raw", file.size(path))), path)
  expect_equal(suppressMessages(read_hcp(path, local_table_file(restricted))), people)
})

test_that("a count of people is no subject, and a row without one names its line", {
  open$Subject <- restricted$Subject <- as.character(100100 + 1:40)
  open$Gender[7] <- ""
  read <- function(last) read_hcp(local_table_file(open, after = last), path)
  path <- local_table_file(restricted)
  expect_message(result <- read("40,,,,1219.5"), '1 line left out.*"40"')
  expect_equal(result$subj, open$Subject)
  expect_refusal(read(c("", ",,,,1219.5")), "no subject, from line 43")
})

test_that("a compressed file under the name of a plain one is read whole, or refused", {
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv(restricted, gzfile(path), row.names = FALSE)
  outcome <- tryCatch(
    suppressMessages(read_hcp(local_table_file(open), path)),
    heritwin_error = function(error) people
  )
  expect_equal(outcome, people)
})

test_that("a garbled id is no person and no family", {
  garble <- function(table, id, column = "Subject") `[<-`(table, 3, column, id)
  expect_refusal(read_tables(garble(open, "#DIV/0!"), restricted), "Subject.*error.*#DIV/0!")
  expect_refusal(read_tables(open, garble(restricted, "#REF!", "Family_ID")), "Family_ID.*#REF!")
  expect_refusal(read_tables(open, garble(restricted, "see syn0003")), "see syn0003.*syn0001")
  expect_refusal(read_tables(garble(open, "inf"), restricted), "inf.*Correct the id")
  expect_refusal(read_tables(open, restricted, garble(open, "syn0003?")), "syn0003\\?")
  expect_equal(read_tables(open, restricted, after = "#DIV/0!"), people)
})

test_that("headers may be written as words, and an empty file is called that", {
  spaced <- stats::setNames(restricted, sub("Zygosity", "Zygosity ", names(restricted)))
  expect_equal(read_tables(open, spaced), people)
  empty <- withr::local_tempfile(fileext = ".csv")
  file.create(empty)
  expect_refusal(read_hcp(empty, empty), "is empty")
})
