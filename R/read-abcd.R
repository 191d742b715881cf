#' Read the Stroop trials of ABCD's twins
#'
#' Joins the trials of the Emotional Stroop task of the Adolescent Brain Cognitive Development study
#' to its family, zygosity and demographic tables, keeps the usable trials of twins, and counts what
#' each filter removes.
#'
#' The layouts come from public data dictionaries, and have not been checked against a real
#' download. The reader names any column that it misses, and `columns` says where to find it. Files
#' can be separated by commas, semicolons or tabs, with decimal points or commas, title rows, empty
#' rows and headers in any letter case.
#'
#' @section Columns:
#' Trial files need `blockcode`, `values.congruence`, `response`, `correct` and `latency`. The
#' person and the visit come from `subject` and `eventname`, or else from `sub-` and `ses-` in the
#' file's path. Without `trialnum`, a block's trials are numbered in the order of the file.
#'
#' Each of the `tables` needs a column for the person. Each of the other columns below can be in any
#' of the tables.
#'
#' | | Releases 4.0 and 5.x | Release 6.0 |
#' |---|---|---|
#' | Person | `subjectkey`, `src_subject_id` | `participant_id` |
#' | Visit | `eventname` | `session_id` |
#' | Family | `rel_family_id` | `ab_g_stc__design_id__fam`, `gn_y_genrel_id__fam` |
#' | Zygosity | `genetic_zygosity_status_1` to `_4` | `gn_y_genrel_zyg__01` to `__04` |
#' | Partner | `genetic_paired_subjectid_1` to `_4` | `gn_y_genrel_id__paired__01` to `__04` |
#' | Site | `site_id_l`, or `site` in the trials | `ab_g_dyn__design_site` |
#' | Age | `interview_age` | `ab_g_dyn__visit_age` |
#' | Sex | `sex`, `demo_sex_v2` | `ab_g_stc__cohort_sex` |
#' | Race | `race_ethnicity` | `ab_g_stc__cohort_ethnrace__leg` |
#'
#' Ids match on the characters after `NDAR_INV` or `sub-`. Age and site are those of the visit.
#' Family, sex and race come from the earliest visit that gives them. Sex is `F`, `M` or
#' `intersex`. Parquet files are not read: use the TSV version of a table.
#'
#' @section Zygosity:
#' ABCD has four zygosity columns, each for one relative. All four are read, since the first need
#' not be about the co-twin. Two records of one pair that disagree are an error.
#'
#' In a set of triplets, the two who are identical are MZ and the third is DZ. If only one of the
#' identical two has trials, the remaining pair is DZ. A family with two separate sets of twins is
#' split into two families, by adding a suffix to `fam`.
#'
#' @param trials Character vector: the paths of one or more trial files, or of a folder, such as
#'   `rawdata`. The `.csv`, `.tsv` and `.txt` files of a folder and of all its subfolders are read.
#'   Files of other tasks are known by the `task-` in their names or by their columns, and are
#'   skipped and counted.
#' @param tables Character vector: the paths of the family, zygosity and demographic tables, in any
#'   order.
#' @param visit Number or string: the visit to read, in years since baseline or by its name in the
#'   files. Chen et al. used year 1.
#' @param blocks Character vector: `"equal"`, the block with as many congruent as incongruent
#'   trials, and `"mc"`, the mostly congruent one.
#' @param correct_only Logical: whether to leave out wrong answers. With `FALSE` the result has a
#'   column `correct`, as the diffusion model of [twin_hlm()] needs: `RT | dec(correct)`.
#' @param window Two numbers: the shortest and the longest latency to keep, in milliseconds.
#' @param columns Character vector of headers in your files, named by the standard headers that
#'   they replace, as in `c(latency = "rt_ms")`.
#' @param ... Must be empty.
#' @return A data frame with a row per trial and the columns of [stroop_synthetic]: `subj`, `site`,
#'   `age` (months minus 120), `sex`, `race`, `fam`, `zyg`, `cond`, `trl` (the file's trial number),
#'   `MZ`, `DZ` and `RT`. A missing covariate stays `NA`. The attribute `"left_out"`, and a message,
#'   count the trials that each filter removed.
#' @seealso [twin_hlm()], `vignette("abcd-stroop")`
#' @examples
#' # Synthetic files for one pair
#' trials <- tempfile(fileext = ".csv")
#' table <- tempfile(fileext = ".csv")
#' ids <- c("NDAR_INVSYNTH001", "NDAR_INVSYNTH002")
#' visit <- "1_year_follow_up_y_arm_1"
#' write.csv(data.frame(
#'   subject = rep(ids, each = 2), eventname = visit, blockcode = "test equal", trialnum = 1:2,
#'   values.congruence = 1:2, response = 30, correct = c(1, 1, 1, 0), latency = 901:904
#' ), trials, row.names = FALSE)
#' write.csv(data.frame(
#'   src_subject_id = ids, eventname = visit, rel_family_id = 7, genetic_zygosity_status_1 = 1,
#'   genetic_paired_subjectid_1 = rev(ids), site_id_l = "site02", interview_age = 131, sex = "F",
#'   race_ethnicity = 3
#' ), table, row.names = FALSE)
#' read_abcd_stroop(trials, table)
#' @export
read_abcd_stroop <- function(trials, tables, visit = 1, blocks = "equal", correct_only = TRUE,
                             window = c(200, 2000), columns = NULL, ...) {
  check_no_dots(...)
  filters <- stroop_filters(visit, blocks, correct_only, window)
  wanted <- rename_wanted(c(abcd_trial_headers, abcd_table_headers), columns)
  paths <- trial_paths(check_given(trials), wanted$cond)
  files <- map_waiting(paths, read_stroop_file, "Reading trials", wanted[names(abcd_trial_headers)])
  rows <- vctrs::vec_rbind(!!!files)
  if (nrow(rows) == 0) abort_heritwin("{.arg trials} holds no trials.")
  check_visit_found(visit, rows$visit, wanted$event)
  records <- read_abcd_tables(check_given(tables), wanted[names(abcd_table_headers)], rows)
  links <- twin_links(records)
  people <- abcd_twins(records, links, filters$visit)

  reasons <- stroop_reasons(rows, records, people, filters)
  left_out <- count_left_out(reasons)
  rows <- vctrs::vec_slice(rows, !Reduce(`|`, reasons))
  if (nrow(rows) == 0) abort_no_rows(left_out)
  people <- label_twins(people[people$key %in% rows$key, ], links)
  result <- stroop_table(rows, people, filters)
  announce_stroop(result, left_out, attr(paths, "skipped") %||% 0)
  structure(result, left_out = left_out)
}

check_visit_found <- function(visit, visits, headers) {
  if (all(is.na(visits))) {
    abort_heritwin("No trial names its visit: the column {.or {.field {headers}}} is empty.")
  }
  if (!visit_key(visit) %in% visits) {
    abort_heritwin("No trial is of {.arg visit} {.val {visit}}, only {.val {unique(visits)}}.")
  }
}

stroop_filters <- function(visit, blocks, correct_only, window) {
  if (!is_number(visit) && !is_string(visit)) {
    abort_heritwin("{.arg visit} must be one number of years, or one visit's name.")
  }
  if (!is.numeric(window) || length(window) != 2 || anyNA(window) || window[1] >= window[2]) {
    abort_heritwin("{.arg window} must be two rising numbers of milliseconds.")
  }
  if (length(blocks) == 0) blocks <- NA
  list(
    visit = visit_key(visit), blocks = vapply(blocks, check_choice, "", c("equal", "mc"), "blocks"),
    correct_only = check_flag(correct_only), window = window
  )
}

stroop_reasons <- function(rows, records, people, filters) {
  twin <- match(rows$key, people$key)
  reasons <- list(
    "no person id" = is.na(rows$key),
    "another visit" = !rows$visit %in% filters$visit,
    "practice" = rows$block %in% "practice",
    "another block" = !rows$block %in% filters$blocks,
    "person not in the tables" = !rows$key %in% records$key,
    "not a twin of known zygosity" = is.na(twin),
    "no family id" = is.na(people$fam[twin])
  )
  c(reasons, repeated_trials(rows, !Reduce(`|`, reasons)), list(
    "no condition" = is.na(rows$cond),
    "no response" = !rows$answered | is.na(rows$RT),
    "wrong answer" = filters$correct_only & !rows$correct %in% 1,
    "faster than the window" = !is.na(rows$RT) & rows$RT < filters$window[1],
    "slower than the window" = !is.na(rows$RT) & rows$RT > filters$window[2]
  ))
}

# A file that was given twice repeats rows exactly. Two runs of the task do not, and nothing says
# which of them to believe.
repeated_trials <- function(rows, candidates) {
  numbered <- which(candidates & !is.na(rows$trl))
  trial <- vctrs::vec_slice(rows[c("key", "block", "trl", "cond")], numbered)
  copy <- duplicated(group_index(trial, RT = rows$RT[numbered], correct = rows$correct[numbered]))
  clash <- duplicated(group_index(trial)) & !copy
  list(
    "copy of another row" = seq_len(nrow(rows)) %in% numbered[copy],
    "person with two runs of a block" = rows$key %in% trial$key[clash]
  )
}

stroop_table <- function(rows, people, filters) {
  rows <- vctrs::vec_slice(rows, order(rows$key, rows$block, rows$trl, rows$cond, method = "radix"))
  people <- vctrs::vec_slice(people, match(rows$key, people$key))
  if (all(is.na(people$age))) {
    abort_heritwin(c(
      "{.arg tables} give no twin's age at this visit.",
      i = "Add the table that has {.field interview_age} or {.field ab_g_dyn__visit_age} by visit."
    ))
  }
  site <- vctrs::vec_assign(people$site, is.na(people$site), rows$site[is.na(people$site)])
  table <- data.frame(
    subj = rows$subj[match(rows$key, rows$key)],
    site = factor(ifelse(is.na(site), people$earliest_site, site)), age = people$age - 120,
    sex = factor(people$sex), race = droplevels(factor(people$race, abcd_races)), fam = people$fam,
    zyg = people$zyg, cond = factor(rows$cond, c("con", "inc")), trl = rows$trl,
    MZ = as.integer(people$zyg == "MZ"), DZ = as.integer(people$zyg == "DZ"), RT = rows$RT
  )
  if (!filters$correct_only) table$correct <- rows$correct
  table
}

announce_stroop <- function(table, left_out, skipped) {
  people <- table[!duplicated(table$subj), ]
  gaps <- colSums(is.na(people[c("site", "age", "sex", "race")]))
  inform_heritwin(c(
    sprintf(
      "Kept %s of %s MZ and %s DZ twins in %s.", count_of(nrow(table), "trial"),
      format_count(sum(people$MZ)), format_count(sum(people$DZ)),
      count_of(length(unique(people$fam)), "family", "families")
    ),
    sprintf("%s left out: %s", count_of(left_out$rows, "trial"), left_out$reason),
    sprintf("%s kept with no %s", count_of(gaps, "twin"), names(gaps))[gaps > 0],
    if (skipped > 0) paste(count_of(skipped, "file"), "in the folder skipped: not Stroop trials")
  ))
}
