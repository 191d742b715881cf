# Checks that families make sense.

# `rows` has a family_id and a zygosity in every row.
check_families <- function(rows, data = NULL) {
  if (nrow(rows) == 0) {
    return(invisible())
  }
  family <- group_index(rows$family_id)
  ids <- rows$family_id[first_rows(family)]
  zygosity <- as.integer(rows$zygosity)
  if (!is.null(rows[["person"]])) {
    person <- person_index(rows, family)
    first <- first_rows(person)
    abort_two_zygosities(rows$family_id[zygosity != zygosity[first][person]])
    family <- family[first]
    zygosity <- zygosity[first]
  }
  members <- count_members(family, zygosity)
  size <- tabulate(family, length(ids))
  if (is.null(rows[["person"]])) check_one_row_per_person(members, ids)
  abort_for_families(
    ids[which(size > max_family_size)],
    paste("there are more than", max_family_size, "people, which is the limit"),
    "Check that the column identifies families, and that unknown families are NA. Larger families
     need a pedigree: see {.code ?twin_pedigrees}."
  )
  mixed <- which(members[, "MZ"] * members[, "DZ"] == 1L)
  abort_for_families(
    ids[mixed[size[mixed] == 2L]], "one twin is MZ and the other DZ",
    "Correct the label, or set it to NA to leave those rows out."
  )
  check_no_siblings_as_twins(rows, ids[members[, "MZ"] > 2L], data)
}

# A families x zygosity table of counts.
count_members <- function(family, zygosity) {
  families <- max(family)
  counts <- tabulate(family + families * (as.integer(zygosity) - 1L), 3L * families)
  dim(counts) <- c(families, 3L)
  dimnames(counts) <- list(NULL, zygosity_levels)
  counts
}

# Quadruplets are rare. Many of them are repeated visits, or family ids that collide.
check_one_row_per_person <- function(members, ids) {
  twins <- members[, "MZ"] + members[, "DZ"]
  families <- sum(twins > 0)
  if (max(twins) <= 8 && sum(twins >= 4) <= min(max(5, families / 20), families / 2)) {
    return(invisible())
  }
  id <- format_id(ids[which.max(twins)]) # nolint: object_usage_linter.
  abort_heritwin(c(
    "This model takes one row per person, but family {.val {id}} has {max(twins)} rows of twins.",
    i = "If rows are trials or visits, use {.fn twin_hlm} with {.code (1 | family / person)}, or
         average them with {.fn twin_aggregate}.",
    i = "If rows are people, check the family column, and label siblings {.val sib}."
  ))
}

abort_two_zygosities <- function(ids) {
  abort_for_families(ids, "one person has two zygosities", "Give all of a person's rows one label.")
}

abort_for_families <- function(ids, problem, remedy) {
  if (length(ids) == 0) {
    return(invisible())
  }
  ids <- format_id(unique(ids))
  abort_heritwin(c("In {cli::qty(length(ids))}famil{?y/ies} {.val {ids}}, {problem}.", i = remedy))
}

# In a pedigree file the parents have rows, and a label such as "NotTwin" makes siblings of them.
# Nothing names the column of person ids, so any column may give them away. `roles` are the columns
# that are something else.
check_no_parents <- function(rows, data, roles) {
  is_sibling <- has_zygosity(rows$zygosity, "sibling")
  parents <- if (any(is_sibling)) parent_columns(rows, data)
  # The parents' own parents are unknown.
  founders <- if (length(parents) > 0) Reduce(`&`, lapply(parents, `%in%`, c(0, NA)), is_sibling)
  if (!any(founders)) {
    return(invisible())
  }
  family <- group_index(rows$family_id)
  key <- function(ids, at) paste(family[at], format_id(ids[at]))
  named <- unlist(lapply(parents, function(ids) key(ids, !ids %in% c(0, NA))))
  others <- as.list(data)[!names(data) %in% c(roles, names(parents))]
  for (ids in comparable_columns(others, rows$row)) {
    is_parent <- key(ids, founders) %in% named
    if (mean(is_parent) < 0.25 || anyDuplicated(group_index(family, ids))) next
    abort_for_families(
      rows$family_id[founders][is_parent], "a row labelled as a sibling is a parent of the others",
      "To fit parents, name {.arg person}, {.arg mother} and {.arg father}. To leave them out, set
       their zygosity to NA."
    )
  }
}

# The parents' ids, from the columns given or else from columns of the usual names.
parent_columns <- function(rows, data) {
  given <- rows[intersect(c("mother", "father"), names(rows))]
  usual <- "^(mother|father|mom|mum|dad|mat|pat)(_?id)?$"
  found <- grepl(usual, names(data), ignore.case = TRUE, useBytes = TRUE)
  if (length(given) > 0) given else comparable_columns(as.list(data)[found], rows$row)
}

# A wide table's zygosity is the twins' own, but reshaping copies it to their siblings. A second
# column of labels, in which those are siblings, gives that away in the `larger_sets` of MZ twins.
check_no_siblings_as_twins <- function(rows, larger_sets, data) {
  for (name in if (length(larger_sets) > 0) zygosity_columns(data)) {
    mz <- which(has_zygosity(rows$zygosity, "MZ") & rows$family_id %in% larger_sets)
    said <- for_distinct(zygosity_text(data, name)[rows$row[mz]], recognise_zygosity)
    is_sibling <- zygosity_of_pattern[said] %in% "sibling"
    abort_for_families(
      rows$family_id[mz][is_sibling], paste("an MZ twin by `zyg` is a sibling by", name),
      "Give {.arg zyg} a column that labels the siblings, as {.fn twin_long} does in its own
       {.arg zyg}."
    )
  }
}

# Families that hold two or more of the people given, as when a model asks for MZ pairs.
count_related <- function(family) sum(tabulate(family) >= 2)
