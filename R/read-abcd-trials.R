# ABCD's files of Stroop trials: which they are, and what each row says.

abcd_trial_headers <- list(
  cond = "values.congruence",
  subject = c("subject", "subjectkey", "src_subject_id", "participant_id"),
  event = c("eventname", "session_id"), block = "blockcode", trl = "trialnum",
  response = "response", correct = "correct", RT = "latency", trial_site = "site"
)

# For a folder, the attribute `skipped` counts its other files. `keys` are the headers that mark a
# file of Stroop trials.
trial_paths <- function(trials, keys) {
  if (rlang::is_string(trials) && dir.exists(trials)) {
    return(stroop_files_in(trials, keys))
  }
  if (!is.character(trials) || length(trials) == 0) {
    abort_heritwin("{.arg trials} must be the paths of trial files, or a folder that has some.")
  }
  unique(trials)
}

stroop_files_in <- function(folder, keys) {
  find <- function(pattern) {
    list.files(folder, pattern, full.names = TRUE, recursive = TRUE, ignore.case = TRUE)
  }
  paths <- find("\\.(csv|tsv|txt)$")
  # The flanker task has a congruence too, so names decide where they can. A file that is named for
  # the Stroop task is never skipped: what it lacks is an error.
  task <- tolower(path_entity(basename(paths), "task"))
  is_stroop <- grepl("stroop|^est$", task)
  open <- if (any(is_stroop)) is.na(task) else !grepl("flank", task)
  is_stroop[open] <- lengths(map_waiting(paths[open], find_header, "Finding trial files", keys)) > 0
  if (!any(is_stroop)) {
    for (path in find("\\.parquet$")) check_text_file(path, "trials")
    abort_heritwin(c(
      "No text file in the folder {.file {folder}} has a column {.or {.field {keys}}}.",
      i = "If the column has another name, give that in {.arg columns}."
    ))
  }
  structure(paths[is_stroop], skipped = sum(!is_stroop))
}

# The last value of a BIDS entity, such as 01A for "ses" in sub-X/ses-01A/trials.tsv, or NA.
path_entity <- function(paths, entity) {
  pattern <- paste0("^(.*[/_\\\\])?", entity, "-([[:alnum:]]+).*$")
  ifelse(grepl(pattern, paths), sub(pattern, "\\2", paths), NA)
}

read_stroop_file <- function(path, wanted) {
  text <- read_abcd_file(path, wanted, "trials")
  entities <- c(subject = "sub", event = "ses")
  for (role in setdiff(names(entities), names(text))) {
    value <- path_entity(path, entities[[role]])
    if (!is.na(value)) text[[role]] <- rep(paste0(entities[[role]], "-", value), nrow(text))
  }
  require_columns(names(text), wanted[!names(wanted) %in% c("trial_site", "trl")], path)
  block <- for_distinct(text$block, function(code) {
    code <- gsub("[^a-z]", "", tolower(code))
    kind <- ifelse(grepl("equal", code), "equal", ifelse(grepl("mc", code), "mc", NA))
    replace(kind, grepl("prac", code), "practice")
  })
  # Rows outside the test blocks can hold anything.
  measured <- intersect(c("trl", "cond", "response", "correct", "RT"), names(text))
  text[!block %in% c("equal", "mc"), measured] <- NA
  conditions <- c("1" = "con", "2" = "inc", congruent = "con", incongruent = "inc")
  rows <- vctrs::data_frame(
    subj = text$subject, key = person_key(text$subject), visit = visit_key(text$event),
    block = block, cond = parse_codes(text, "cond", conditions),
    answered = !grepl("^0([.,]0+)?$", text$response) & !is.na(text$response),
    correct = parse_codes(text, "correct", c("0" = 0L, "1" = 1L, false = 0L, true = 1L)),
    RT = parse_numbers(text, "RT"), site = site_name(text$trial_site %||% NA_character_)
  )
  rows$trl <- if (is.null(text[["trl"]])) number_trials(rows) else parse_numbers(text, "trl")
  rows
}

# Each trial's place in its block. Two trials can be alike by chance, but where every trial of a
# block is there twice, the copies share a number.
number_trials <- function(rows) {
  block <- group_index(rows[c("key", "visit", "block")])
  trial <- group_index(block, rows[c("cond", "correct", "RT")])
  is_doubled <- !block %in% block[tabulate(trial)[trial] == 1]
  first <- ifelse(is_doubled, match(trial, trial), seq_along(trial))
  stats::ave(as.double(first == seq_along(first)), block, FUN = cumsum)[first]
}
