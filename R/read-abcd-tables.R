# ABCD's family, zygosity and demographic tables, in the layouts of releases 4.0, 5.x and 6.0.

abcd_slots <- 1:4
abcd_sexes <- c(rep(c("M", "F"), 3), "intersex", "intersex")
abcd_races <- c("White", "Black", "Hispanic", "Asian", "Other")

# Where releases differ in units or codes, each has a role of its own.
abcd_table_headers <- c(
  list(
    person = c("subjectkey", "src_subject_id", "participant_id"),
    visit = c("eventname", "session_id"),
    fam = c("rel_family_id", "ab_g_stc__design_id__fam"), genetic_fam = "gn_y_genrel_id__fam",
    site = c("site_id_l", "ab_g_dyn__design_site"),
    months = "interview_age", years = "ab_g_dyn__visit_age",
    sex = c("sex", "demo_sex_v2", "ab_g_stc__cohort_sex"),
    race_before_6 = "race_ethnicity", race_from_6 = "ab_g_stc__cohort_ethnrace__leg"
  ),
  stats::setNames(
    lapply(abcd_slots, sprintf, fmt = c("genetic_zygosity_status_%d", "gn_y_genrel_zyg__%02d")),
    paste0("zygosity", abcd_slots)
  ),
  stats::setNames(
    lapply(
      abcd_slots, sprintf, fmt = c("genetic_paired_subjectid_%d", "gn_y_genrel_id__paired__%02d")
    ),
    paste0("partner", abcd_slots)
  )
)

person_key <- function(id) for_distinct(id, function(x) sub("^(SUB-)?(NDAR_?INV)?", "", toupper(x)))

# Yearly visits become "0", "1", ..., in either spelling. Others keep their names.
visit_key <- function(visit) {
  for_distinct(as.character(visit), function(x) {
    x <- sub("^baseline.*", "0", bare_header(x))
    x <- sub("^([0-9]+)_year_follow.*", "\\1", x)
    sub("^ses_0?([0-9]+)a$", "\\1", x)
  })
}

site_name <- function(site) {
  for_distinct(site, function(x) {
    number <- suppressWarnings(as.integer(sub("^site[ _]?", "", tolower(x))))
    as.character(ifelse(is.na(number), x, sprintf("site%02d", number)))
  })
}

# In release 4.0 the second row describes the columns, in words where an id would be.
read_abcd_file <- function(path, wanted, arg) {
  text <- read_delimited(path, wanted, arg)
  if (nrow(text) > 0 && grepl(" ", text[[1]][1])) vctrs::vec_slice(text, -1) else text
}

# A row of units or of totals is no person, and its values are no codes.
read_abcd_table <- function(path, wanted) {
  text <- read_abcd_file(path, wanted, "tables")
  is_total <- grepl("^(grand )?(totals?|sum|mean|average):?$", text$person, ignore.case = TRUE)
  text <- vctrs::vec_slice(text, !is.na(text$person) & !is_total)
  if (nrow(text) == 0) abort_heritwin("{.file {path}} has no row with a person's id.")
  text
}

# The rows of all tables, under common names, the earliest visit first.
read_abcd_tables <- function(paths, wanted, trials) {
  if (!is.character(paths) || length(paths) == 0) {
    abort_heritwin("{.arg tables} must be the paths of one or more files.")
  }
  texts <- lapply(unique(paths), read_abcd_table, wanted)
  tables <- Map(texts, unique(paths), f = function(text, path) {
    table <- parse_abcd_table(text, twins = NULL)
    check_visits_named(table, path, wanted$visit)
    if (!any(table$key %in% trials$key)) {
      abort_heritwin(c(
        "No person in {.file {path}} is in the trial files.",
        i = "Their ids look like {.val {text$person[1]}} and {.val {trials$subj[1]}}."
      ))
    }
    table
  })
  records <- vctrs::vec_rbind(!!!tables)
  found <- sub("genetic_fam", "fam", names(records))
  require_abcd_columns(c(found, if (!all(is.na(trials$site))) "site"), wanted, paths)
  twins <- intersect(twin_links(records)$key, trials$key)
  records <- vctrs::vec_rbind(!!!lapply(texts, parse_abcd_table, twins))
  # The two kinds of family id number families differently, so they are never mixed.
  records$fam <- records[["fam"]] %||% records[["genetic_fam"]]
  if (is.null(records[["site"]])) records$site <- NA_character_
  records[order(suppressWarnings(as.double(records$visit)), records$visit, records$age), ]
}

# A table without visits is taken to describe the visit read, which several ages cannot all do.
check_visits_named <- function(table, path, headers) {
  if (is.null(table[["age"]])) {
    return(invisible())
  }
  ages <- vctrs::vec_unique(table[is.na(table$visit) & !is.na(table$age), c("key", "age")])
  if (anyDuplicated(ages$key)) {
    abort_heritwin(
      "{.file {path}} gives a person several ages, and no {.or {.field {headers}}} for them."
    )
  }
}

require_abcd_columns <- function(found, wanted, paths) {
  slots <- unique(c(1, sub("^[a-z]+", "", grep("^(zygosity|partner)", found, value = TRUE))))
  needed <- c(
    list(
      fam = c(wanted$fam, wanted$genetic_fam), age = c(wanted$months, wanted$years),
      race = c(wanted$race_before_6, wanted$race_from_6)
    ),
    wanted[c("site", "sex", paste0("zygosity", slots), paste0("partner", slots))]
  )
  require_columns(found, needed, paths)
}

# Sex and race are read only for the keys in `twins`, so that others' codes cannot stop the reader.
parse_abcd_table <- function(text, twins) {
  others <- !person_key(text$person) %in% twins
  for (name in grep("^(sex|race)", names(text), value = TRUE)) text[[name]][others] <- NA
  unknown <- c("-1" = NA, "444" = NA, "555" = NA, "777" = NA, "888" = NA, "999" = NA)
  coded <- function(name, codes, meanings) {
    parse_codes(text, name, c(stats::setNames(meanings, codes), unknown))
  }
  parse <- function(name) {
    switch(sub("^(zygosity|partner).", "\\1", name),
      person = list(id = text$person, key = person_key(text$person)),
      visit = list(visit = visit_key(text$visit)),
      site = list(site = site_name(text$site)),
      months = list(age = parse_numbers(text, name)),
      years = list(age = 12 * parse_numbers(text, name)),
      sex = list(sex = coded(name, c("m", "f", "male", "female", 1:4), abcd_sexes)),
      race_before_6 = list(race = coded(name, 1:5, abcd_races)),
      race_from_6 = list(race = coded(name, c(2, 3, 1, 4, 13), abcd_races)),
      zygosity = stats::setNames(list(coded(name, 1:3, zygosity_levels)), name),
      partner = stats::setNames(list(person_key(text[[name]])), name),
      stats::setNames(list(parse_ids(text, name)), name)
    )
  }
  columns <- c(
    unlist(lapply(names(text), parse), FALSE), list(visit = rep(NA_character_, nrow(text)))
  )
  vctrs::new_data_frame(columns[!duplicated(names(columns))])
}
