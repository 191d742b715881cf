#' Read the behavioural files of the Human Connectome Project
#'
#' Joins the open and the restricted table of HCP Young Adult into one row per person, ready for
#' [twin_falconer()], [twin_classify()] and the other analyses of many traits.
#'
#' The layout comes from HCP's public data dictionary, and has not been checked against a real
#' download. The reader names any column that it misses, and `columns` says where to find it. Files
#' can be separated by commas, semicolons or tabs, with decimal points or commas, title rows, empty
#' rows and headers in any letter case.
#'
#' Zygosity comes from genotyping, in `ZygosityGT`. Where that is missing, someone whose self-report
#' (`ZygositySR`) is `NotTwin` is a sibling. A self-reported twin without a genotype has unknown
#' zygosity (`NA`), so the analyses leave them out and count them.
#'
#' The reader itself drops nobody: a person who is in only one file has `NA` for the other file's
#' columns. A row of totals or a line of notes is not read as a person, and the message names it. A
#' subject id that is written differently from all those of the other file is an error.
#'
#' `NEOFAC_A` was scored wrongly in downloads before April 2018. Where a file has its twelve
#' `NEORAW` items, the score is computed from them.
#'
#' @param open,restricted Strings: the paths of the two files.
#' @param retest String: the path of the retest file, or `NULL`.
#' @param measures Character vector: the numeric columns to read, from either file.
#' @param columns Character vector of headers in your files, named by the standard headers that
#'   they replace, as in `c(Age_in_Yrs = "age")`.
#' @param ... Must be empty.
#' @return A data frame with the columns `subj`, `fam`, `mother`, `father`, `zyg` (`MZ`, `DZ`, `sib`
#'   or `NA`), `sex` (`F`, `M`), `age` (years) and the measures. With `retest`, its attribute
#'   `"retest"` is a data frame of `subj` and the measures at the second visit. A message says what
#'   was read.
#' @seealso [hcp_synthetic], `vignette("hcp")`
#' @examples
#' # Two synthetic people in HCP's layout
#' open <- tempfile(fileext = ".csv")
#' restricted <- tempfile(fileext = ".csv")
#' writeLines(c("Subject,Gender,PMAT24_A_CR", "1,F,17", "2,F,20"), open)
#' writeLines(c(
#'   "Subject,Age_in_Yrs,Family_ID,Mother_ID,Father_ID,ZygositySR,ZygosityGT",
#'   "1,27,5_8,5,8,MZ,MZ", "2,27,5_8,5,8,MZ,MZ"
#' ), restricted)
#' read_hcp(open, restricted, measures = "PMAT24_A_CR")
#' @export
read_hcp <- function(open, restricted, retest = NULL, measures = heritwin::hcp_measures$trait,
                     columns = NULL, ...) {
  check_no_dots(...)
  reserved <- c(hcp_person_headers, "subj", "fam", "mother", "father", "zyg", "sex", "age")
  if (!is_text(measures) || anyDuplicated(c(reserved, measures))) {
    abort_heritwin("{.arg measures} must name distinct columns other than {.field {reserved}}.")
  }
  wanted <- as.list(rlang::set_names(unique(c(hcp_person_headers, measures, agreeableness_items))))
  wanted <- rename_wanted(wanted, columns)
  files <- list(
    read_hcp_file(check_given(restricted), wanted, measures, "restricted"),
    read_hcp_file(check_given(open), wanted, measures, "open")
  )
  joined <- join_hcp_files(files[[1]], files[[2]])
  check_subjects_intact(files[[1]]$Subject, files[[2]]$Subject, restricted)
  check_subjects_intact(files[[2]]$Subject, files[[1]]$Subject, open)
  require_columns(names(joined), wanted[c(hcp_person_headers, measures)], c(open, restricted))
  people <- vctrs::data_frame(
    subj = joined$Subject, fam = joined$Family_ID, mother = joined$Mother_ID,
    father = joined$Father_ID,
    zyg = ifelse(is.na(joined$ZygosityGT), joined$ZygositySR, joined$ZygosityGT),
    sex = joined$Gender, age = joined$Age_in_Yrs, joined[measures]
  )
  if (!is.null(retest)) {
    again <- read_hcp_file(retest, wanted, measures, "retest")
    require_columns(names(again), wanted[measures], retest)
    if (attr(again, "rescored") != any(vapply(files, attr, TRUE, "rescored"))) {
      warn_heritwin(c(
        "Only one visit has the NEO items, so only its {.field NEOFAC_A} was computed from them.",
        i = "Downloads before April 2018 mis-score it. Include the items for both visits."
      ))
    }
    check_subjects_intact(again$Subject, people$subj, retest)
    files[[3]] <- again
    attr(people, "retest") <- vctrs::data_frame(subj = again$Subject, again[measures])
  }
  announce_hcp(people, files, measures)
  people
}

hcp_person_headers <- c(
  "Subject", "Gender", "Age_in_Yrs", "Family_ID", "Mother_ID", "Father_ID", "ZygositySR",
  "ZygosityGT"
)

# The first four count as they are, and the rest in reverse.
agreeableness_items <- sprintf("NEORAW_%02d", c(4, 19, 34, 49, 9, 14, 24, 29, 39, 44, 54, 59))

read_hcp_file <- function(path, wanted, measures, arg) {
  text <- read_delimited(path, wanted, arg)
  check_subjects_given(text)
  is_stray <- is_stray_row(text)
  strays <- text$Subject[is_stray]
  text <- vctrs::vec_slice(text, !is_stray)
  parse <- function(name) {
    switch(name,
      Subject = ,
      Family_ID = ,
      Mother_ID = ,
      Father_ID = parse_ids(text, name),
      Gender = parse_codes(text, name, c(f = "F", m = "M", female = "F", male = "M")),
      ZygosityGT = parse_codes(text, name, c(mz = "MZ", dz = "DZ")),
      ZygositySR = parse_codes(text, name, c(nottwin = "sib", mz = NA, notmz = NA)),
      parse_numbers(text, name)
    )
  }
  present <- intersect(c(hcp_person_headers, measures), names(text))
  table <- vctrs::new_data_frame(lapply(rlang::set_names(present), parse))
  if (nrow(table) == 0) abort_heritwin("{.file {path}} has no rows.")
  repeated <- unique(table$Subject[duplicated(table$Subject)])
  if (length(repeated) > 0) {
    abort_heritwin(
      "{.file {path}} lists {cli::qty(repeated)}subject{?s} {.val {repeated}} more than once."
    )
  }
  rescored <- "NEOFAC_A" %in% measures && all(agreeableness_items %in% names(text))
  if (rescored) table$NEOFAC_A <- score_agreeableness(text)
  structure(
    vctrs::vec_slice(table, order(table$Subject, method = "radix")),
    rescored = rescored, strays = strays
  )
}

check_subjects_given <- function(text) {
  source <- attr(text, "source")
  lines <- source$lines[is.na(text$Subject)]
  if (length(lines) > 0) {
    abort_heritwin(c(
      "{.file {source$path}} has {count_of(length(lines), 'row')} with no subject, from line
       {lines[1]}.",
      i = "Fill in the subject, or delete a row of totals or of units."
    ))
  }
}

# A row of totals or a line of notes has no sex or zygosity, and a subject that is written unlike
# those of the people.
is_stray_row <- function(text) {
  described <- lapply(text[intersect(c("Gender", "ZygositySR"), names(text))], function(x) {
    grepl("^(f|m|(fe)?male|(not)?mz|nottwin)$", tolower(x))
  })
  is_described <- Reduce(`|`, described, logical(nrow(text)))
  shape <- id_shape(text$Subject)
  is_usual <- shape %in% c(shape[is_described], names(which.max(table(shape))))
  !is_usual | !is_described & is_head_count(replace(text$Subject, !is_usual, NA))
}

id_shape <- function(id) gsub("[0-9]+", "0", gsub("[[:alpha:]]+", "a", id))

# A garbled subject would split one person in two. It matches none of the `others`, and is written
# unlike all of them.
check_subjects_intact <- function(subjects, others, path) {
  garbled <- subjects[!id_shape(subjects) %in% id_shape(others)]
  if (length(garbled) > 0) {
    abort_heritwin(c(
      "{.file {path}} has the {cli::qty(garbled)}subject{?s} {.val {garbled}}, where those of the
       other file look like {.val {others[1]}}.",
      i = "Correct the id, or delete its row."
    ))
  }
}

# HCP's ids have six digits, so one much shorter number among ids of one length counts the people.
is_head_count <- function(subject) {
  width <- nchar(subject, keepNA = TRUE)
  longest <- max(width, 0, na.rm = TRUE)
  is_alone <- longest >= 5 && sum(width < longest, na.rm = TRUE) == 1
  is_alone & grepl("^[0-9]+$", subject) & width <= longest - 2
}

score_agreeableness <- function(text) {
  points <- lapply(agreeableness_items, function(item) {
    parse_codes(text, item, c(sd = 0, d = 1, n = 2, a = 3, sa = 4))
  })
  Reduce(`+`, points[1:4]) + 4 * 8 - Reduce(`+`, points[5:12])
}

# A column that both files have is taken from the first, unless the second has a rescored one.
join_hcp_files <- function(first, second) {
  if (!any(first$Subject %in% second$Subject)) {
    abort_heritwin(c(
      "The open and the restricted file have no subject in common.",
      i = "Their subjects look like {.val {second$Subject[1]}} and {.val {first$Subject[1]}}."
    ))
  }
  if (attr(second, "rescored")) first$NEOFAC_A <- NULL
  subjects <- sort(union(first$Subject, second$Subject), method = "radix")
  second <- second[c("Subject", setdiff(names(second), names(first)))]
  aligned <- lapply(list(first, second), function(file) {
    vctrs::vec_slice(file[-1], match(subjects, file$Subject))
  })
  vctrs::data_frame(Subject = subjects, !!!aligned)
}

announce_hcp <- function(people, files, measures) {
  counts <- c(
    "in only one of the two files" = 2 * nrow(people) - sum(vapply(files[1:2], nrow, 0L)),
    "of unknown zygosity" = sum(is.na(people$zyg)),
    "with a missing measure" = sum(rowSums(is.na(people[measures])) > 0),
    retested = NROW(attr(people, "retest"))
  )
  rescored <- any(vapply(files[1:2], attr, TRUE, "rescored"))
  strays <- unlist(lapply(files, attr, "strays"))
  inform_heritwin(c(
    paste0("Read ", count_of(nrow(people), "person", "people"), "."),
    paste(format_count(counts), names(counts))[counts > 0],
    if (length(strays) > 0) {
      paste0(
        count_of(length(strays), "line"), " left out as not describing a person: ",
        toString(encodeString(unique(strays), quote = '"'), width = 80)
      )
    },
    if (rescored) {
      "NEOFAC_A was computed from its items."
    } else if ("NEOFAC_A" %in% measures) {
      "NEOFAC_A is as given, without its items. It is wrong in downloads before April 2018."
    }
  ))
}
