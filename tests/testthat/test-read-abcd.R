read_study <- function(trials = abcd_trials(5), tables = abcd_tables(5), save = list(), ...) {
  here <- environment()
  write <- function(table) do.call(local_table_file, c(list(table, env = here), save))
  if (is.data.frame(trials)) trials <- list(trials)
  suppressMessages(read_abcd_stroop(sapply(trials, write), sapply(tables, write), ...))
}
counts <- function(table) with(attr(table, "left_out"), stats::setNames(rows, reason))
clean <- read_study()

test_that("twins' usable trials are kept, and every other trial is counted", {
  expect_named(clean, names(stroop_synthetic), ignore.order = TRUE)
  people <- clean[!duplicated(clean$subj), ]
  expect_equal(people$subj, sprintf("NDAR_INVSYNTH%03d", c(1, 2, 4:8)))
  expect_equal(people$zyg, c("MZ", "MZ", "DZ", "DZ", "MZ", "MZ", "DZ"))
  expect_equal(people$age, rep(c(6, 12, 9), c(2, 2, 3)))
  expect_equal(paste(people$site, people$race, people$sex)[3:5], c(
    "site14 Hispanic M", "site14 Hispanic F", "site19 Other M"
  ))
  expect_equal(paste(clean$cond, clean$RT)[1:3], c("con 900.5", "inc 1000", "inc 1100"))
  expect_equal(counts(clean), c(
    practice = 11, "another block" = 11, "not a twin of known zygosity" = 28, "no response" = 7,
    "wrong answer" = 7, "faster than the window" = 7, "slower than the window" = 7
  ))
  expect_equal(nrow(clean) + sum(counts(clean)), 99)
  wide <- read_study(blocks = c("equal", "MC"), correct_only = FALSE, window = c(0, Inf))
  expect_equal(c(nrow(wide), sum(wide$correct)), c(49, 42))
})

test_that("every release, and every way of saving it, gives the same table", {
  expect_equal(read_study(abcd_trials(4), abcd_tables(4), list(sep = "\t")), clean)
  expect_equal(read_study(abcd_trials(6), abcd_tables(6), list(sep = "\t"))[-1], clean[-1])
  expect_equal(read_study(tables = rev(abcd_tables(6))), clean)
  spreadsheet <- list(
    sep = ";", dec = ",", eol = "\r\n", before = c("Stroop;;", ";;"), after = ";;"
  )
  expect_equal(read_study(tables = abcd_tables(6), save = spreadsheet), clean)
  expect_equal(read_study(abcd_trials(5)[99:1, ]), clean)

  folder <- withr::local_tempdir()
  for (one in split(abcd_trials(5), ~subject)) {
    write.csv(one, file.path(folder, paste0(one$subject[1], ".csv")), row.names = FALSE)
  }
  tables <- sapply(abcd_tables(5), local_table_file, env = environment())
  expect_message(from_folder <- read_abcd_stroop(folder, tables), "Kept 21 trials of 4 MZ and 3 DZ")
  expect_equal(from_folder, clean)
})

test_that("other visits, copies and second runs never enter the sample", {
  trials <- abcd_trials(5)
  later <- transform(trials, eventname = "3_year_follow_up_y_arm_1")
  rerun <- transform(trials[1:9, ], latency = latency + 1)
  stranger <- transform(trials[1:9, ], subject = "NDAR_INVSYNTH999")
  read <- read_study(list(trials, later, trials[10:18, ], rerun, stranger))
  expect_equal(read$RT, clean$RT[-(1:3)])
  reasons <- c(
    "another visit", "copy of another row", "person with two runs of a block",
    "person not in the tables"
  )
  expect_equal(unname(counts(read)[reasons]), c(99, 7, 14, 7))
  expect_refusal(read_study(later, visit = 3), "age at this visit")
  expect_refusal(read_study(later), 'visit.*only "3"')
  undated <- abcd_tables(5)
  undated[[2]]$eventname <- NULL
  expect_refusal(read_study(tables = undated), "several ages.*eventname")
})

test_that("labels describe the people who have trials", {
  trials <- abcd_trials(5)
  read <- read_study(trials[trials$subject != "NDAR_INVSYNTH007", ])
  expect_equal(unique(read$zyg[read$fam == 3]), "DZ")
  people <- transform(abcd_people(), fam = replace(fam, 4:5, 1))
  expect_equal(unique(read_study(tables = abcd_tables(5, people))$fam), c("1", "1-2", "3"))
})

test_that("faults in the files are named", {
  with_people <- function(...) read_study(tables = abcd_tables(5, transform(abcd_people(), ...)))
  expect_refusal(with_people(zyg1 = replace(zyg1, 2, 2)), "contradictory.*SYNTH001")
  expect_refusal(with_people(zyg1 = replace(zyg1, c(6, 8), 1)), "contradictory.*SYNTH007")
  expect_refusal(with_people(fam = replace(fam, 5, 9)), "SYNTH004.*more than one family")
  expect_refusal(with_people(race = 8), "race_ethnicity")
  expect_refusal(with_people(id = 1:11), "look like.*NDAR_INV1.*SYNTH001")
  expect_refusal(read_study(tables = abcd_tables(5)[1]), "interview_age")
  trials <- abcd_trials(5)
  names(trials)[names(trials) == "latency"] <- "ms"
  expect_refusal(read_study(trials), "latency")
  expect_equal(read_study(trials, columns = c(latency = "ms")), clean)
  expect_refusal(read_study(window = 2000), "window")
})

test_that("an unknown sex or race code stops the reader only for a twin", {
  with_code <- function(person) {
    tables <- abcd_tables(6)
    tables[[1]][person, c("ab_g_stc__cohort_sex", "ab_g_stc__cohort_ethnrace__leg")] <- 9
    read_study(tables = tables)
  }
  expect_equal(with_code(c(3, 11)), read_study(tables = abcd_tables(6)))
  expect_refusal(with_code(2), "cohort_sex.*9")
})

test_that("sex may be that of the 5.x demographics", {
  tables <- abcd_tables(5)
  tables[[2]]$sex <- NULL
  tables[[1]]$demo_sex_v2 <- abcd_people()$sex
  expect_equal(read_study(tables = tables), clean)
  tables[[1]]$demo_sex_v2[c(1, 4, 5)] <- c(3, 777, 999)
  read <- read_study(tables = tables)
  expect_equal(as.character(read$sex[c(1, 4, 7, 10)]), c("intersex", "F", NA, NA))
})

test_that("trials without numbers are numbered, and their copies are still found", {
  trials <- abcd_trials(5)
  trials$trialnum <- NULL
  expect_equal(read_study(trials), clean)
  for (twice in list(list(trials, trials), rbind(trials, trials), trials[rep(1:99, each = 2), ])) {
    expect_equal(read_study(twice), clean, ignore_attr = "left_out")
  }
})

test_that("a rawdata folder may hold other tasks, and Parquet is named", {
  folder <- withr::local_tempdir()
  tables <- sapply(abcd_tables(6), local_table_file, env = environment())
  file.create(file.path(folder, "trials.parquet"))
  expect_refusal(read_abcd_stroop(folder, tables), "parquet.*TSV")
  for (one in split(abcd_trials(6), ~subject)) {
    place <- file.path(folder, one$subject[1], "ses-01A", "beh")
    dir.create(place, recursive = TRUE)
    save <- function(table, task) {
      name <- sprintf("%s_ses-01A_task-%s_beh.tsv", one$subject[1], task)
      data.table::fwrite(table, file.path(place, name), sep = "\t")
    }
    save(one[-(1:2)], "stroop")
    save(transform(one, latency = 500), "flanker")
    save(data.frame(onset = 1, duration = 2), "nback")
  }
  file.copy(tables[1], file.path(folder, "participants.tsv"))
  expect_message(read <- read_abcd_stroop(folder, tables), "23 files in the folder skipped")
  expect_equal(read[-1], clean[-1])
})

test_that("a space after each separator changes nothing", {
  trials <- local_table_file(abcd_trials(5))
  writeLines(gsub(",", ", ", readLines(trials)), trials)
  tables <- sapply(abcd_tables(5), local_table_file, env = environment())
  expect_equal(suppressMessages(read_abcd_stroop(trials, tables)), clean)
})

test_that("a table's rows of units and totals, and its number formats, change nothing", {
  tables <- abcd_tables(5)
  units <- c(NA, NA, NA, "-", "-", "-", NA, NA)
  tables[[1]] <- rbind(units, tables[[1]], c("Total", NA, 30, 32, 12, 12, NA, NA))
  expect_equal(read_study(tables = tables), clean)
  tables <- abcd_tables(5)
  tables[[1]]$race_ethnicity <- sprintf("%.2E", tables[[1]]$race_ethnicity)
  expect_equal(read_study(tables = tables), clean)
})

test_that("an empty table, an empty visit and a spreadsheet's error in an id are named", {
  tables <- abcd_tables(5)
  expect_refusal(read_study(tables = list(tables[[1]][0, ], tables[[2]])), "no row with")
  expect_refusal(read_study(transform(abcd_trials(5), eventname = NA)), "eventname.*is empty")
  tables[[1]]$rel_family_id[1:5] <- "#REF!"
  expect_refusal(read_study(tables = tables), "rel_family_id.*#REF!")
})
