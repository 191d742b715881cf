# The validated family table that every model starts from.

# Works out who is analysed.
#
# `id`, `zyg`, `person`, `mother`, `father` and `household` name columns of `data`. Without
# `person`, each row is a person. `leave_out` is a list of logical vectors, named by the reason that
# the summary gives. `content` is a data frame of the values analysed: rows, people and families are
# ordered by it, so that seeded results depend on neither row order nor the spelling of ids.
# `copies` is the number of rows that each row stands for in the census, if not one.
# With `one_row`, a person may have only one row. `shares_ids` says that a parent's id is a person's
# wherever the two are equal, even across families. `sex` is as in sex_of_rows().
#
# Returns
#   rows     the rows used, sorted by family and person
#   person   for each of those rows, its row in `people`
#   people   family (1, 2, ...), zygosity, opposite_sex, family_id and, where they were named,
#            person_id, mother, father, household and kin (see kin_rows())
#   related  from family_relatedness()
#   census   the counts that summary() opens with
#   given    the family_id and zygosity of all rows, whether or not they are used
twin_sample <- function(data, id, zyg, MZ = NULL, DZ = NULL, person = NULL, mother = NULL,
                        father = NULL, household = NULL, leave_out = list(), content = NULL,
                        copies = NULL, relatedness = NULL, one_row = is.null(person),
                        shares_ids = FALSE, sex = NULL) {
  check_data(data)
  columns <- list(
    id = check_optional_column(id, data), zyg = check_optional_column(zyg, data), MZ = MZ, DZ = DZ,
    person = person, mother = mother, father = father, household = household,
    relatedness = check_quoted(relatedness), one_row = one_row, shares_ids = shares_ids,
    leave_out = leave_out
  )
  given <- kin_rows(data, columns) %||% sibship_rows(data, columns)
  unplaced <- unplaced_rows(given)
  blank <- if (is.null(given[["kin"]])) Reduce(`&`, unplaced[1:2]) else any_reason(unplaced)
  reasons <- c(list("empty row" = empty_rows(data, blank)), unplaced, leave_out)
  rows <- keep_rows(given, !any_reason(reasons))
  left_out <- count_left_out(reasons, copies)
  if (nrow(rows) == 0) abort_no_rows(left_out)
  sample <- arrange_sample(rows, content)
  sample$related <- family_relatedness(sample$people)
  census <- take_census(sample, left_out, copies[sample$rows])
  census$notes <- c(
    codes_note(data), check_sexes(sample, data, sex, columns$zyg),
    pairs_note(sample, copies[sample$rows])
  )
  sample$census <- with_choices(census, attr(data, "choices"), attr(given, "choices"))
  sample$given <- list(family_id = given$family_id, zygosity = given$zygosity)
  sample
}

unplaced_rows <- function(rows) {
  rows <- unclass(rows)
  lacking <- list(
    "no family id" = rows$family_id, "no zygosity" = rows$zygosity,
    "no person id" = rows[["person"]], "no relatedness" = rows[["kin"]]
  )
  lapply(lacking, missing_flags)[if (is.null(rows[["kin"]])) 1:3 else c(3, 1, 4, 2)]
}

# As is.na(), but a single FALSE if nothing is missing.
missing_flags <- function(x) if (anyNA(x)) is.na(x) else FALSE

# The rows of families that are twins and their siblings.
sibship_rows <- function(data, columns) {
  for (role in c("id", "zyg")) if (is.null(columns[[role]])) abort_role_missing(role)
  rows <- vctrs::new_data_frame(c(
    list(row = seq_len(nrow(data)), family_id = id_column(data, columns$id)),
    read_zygosity(data, columns$zyg, columns$MZ, columns$DZ),
    rlang::exec(optional_ids, data, !!!columns[c("person", "mother", "father", "household")])
  ))
  if (columns$one_row && !is.null(columns$person)) {
    check_distinct_people(rows$person, group_index(rows$family_id, rows$person), rows$family_id)
    rows$person <- NULL
  }
  # Contradictions are sought before rows go for a missing value, which could hide or fake one.
  is_placed <- !any_reason(unplaced_rows(rows))
  placed <- keep_rows(rows, is_placed)
  check_families(placed, data)
  if (columns$one_row) check_no_repeated_people(placed, data)
  check_no_parents(placed, data, unlist(columns[c("id", "mother", "father")]))
  for (role in intersect(c("mother", "father", "household"), names(rows))) {
    rows[[role]][is_placed] <- known_per_person(placed, role)
  }
  parents <- rows[intersect(c("mother", "father"), names(rows))]
  structure(rows, choices = shared_parents_choice(parents, rows$family_id))
}

abort_role_missing <- function(role) {
  abort_heritwin("{.arg {role}} is missing: give the name of that column.")
}

# A parent or household may be given on only some of a person's rows. As in pedigree files, a parent
# of 0 is unknown.
known_per_person <- function(rows, role) {
  ids <- rows[[role]]
  if (role != "household") ids[ids %in% 0] <- NA
  person <- person_index(rows, group_index(rows$family_id))
  known <- which(!is.na(ids))
  filled <- ids[known][match(person, person[known])]
  abort_for_families(
    rows$family_id[which(ids != filled)], paste("one person has two values of", role),
    "Give all of a person's rows the same one."
  )
  filled
}

optional_ids <- function(data, ...) {
  columns <- list(...)
  columns <- columns[!vapply(columns, is.null, TRUE)]
  for (arg in names(columns)) {
    columns[[arg]] <- id_column(data, check_column(columns[[arg]], data, arg))
  }
  columns
}

empty_rows <- function(data, candidates) {
  if (!any(candidates)) {
    return(FALSE)
  }
  for (column in Filter(function(x) is.atomic(x) && NCOL(x) == 1, as.list(data))) {
    values <- column[candidates]
    candidates[candidates] <- is.na(values) | !grepl("[^[:space:]]", values, useBytes = TRUE)
  }
  candidates
}

person_index <- function(rows, family) {
  if (is.null(rows[["person"]])) seq_along(family) else group_index(family, rows[["person"]])
}

arrange_sample <- function(rows, content) {
  family <- group_index(rows$family_id)
  rank <- content_rank(rows, content)
  family_rank <- rank_groups(rank, family)[family]
  if (is.null(rows[["person"]])) {
    first <- sorted <- order(family_rank, as.integer(rows$zygosity), rank, method = "radix")
    person <- seq_along(sorted)
  } else {
    person <- person_index(rows, family)
    person_rank <- rank_groups(rank, person)[person]
    sorted <- order(family_rank, as.integer(rows$zygosity), person_rank, rank, method = "radix")
    person <- group_index(person[sorted])
    first <- sorted[first_rows(person)]
  }
  people <- vctrs::vec_slice(rows[names(rows) != "row"], first)
  people$family <- group_index(family[first])
  names(people)[names(people) == "person"] <- "person_id"
  list(rows = rows$row[sorted], person = person, people = people)
}

content_rank <- function(rows, content) {
  if (is.null(content)) {
    return(rows$row)
  }
  values <- vctrs::data_frame(values = vctrs::vec_slice(content, rows$row), zyg = rows$zygosity)
  vctrs::vec_rank(values, ties = "dense")
}
