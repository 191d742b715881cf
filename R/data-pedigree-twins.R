# Who in a pedigree is a twin of whom.

# Per row, the `label` ("MZ", "DZ", "sibling" for any other, NA for a blank), `opposite_sex`, and
# the number of the MZ `set`, if the column has those.
pedigree_labels <- function(data, ids, columns) {
  labels <- vctrs::data_frame(
    label = rep(NA_character_, nrow(data)), opposite_sex = FALSE, set = NA_integer_
  )
  if (is.null(columns$zyg)) {
    return(labels)
  }
  values <- id_column(data, check_column(columns$zyg, data, "zyg"))
  is_other <- for_distinct(values, function(distinct) {
    grepl(other_relative_words, value_captions(data[[columns$zyg]], distinct), ignore.case = TRUE)
  })
  is_blank <- is.na(values) | is_other |
    values %in% setdiff(0, c(columns$MZ, columns$DZ, value_labels(data[[columns$zyg]])))
  numbers <- replace(values, is_blank, NA)
  if (numbers_mz_sets(numbers, data, group_index(ids$family_id, ids$person), columns)) {
    return(mz_set_labels(labels, numbers, ids, columns$zyg))
  }
  given <- stats::setNames(list(vctrs::vec_slice(data[[columns$zyg]], !is_blank)), columns$zyg)
  if (!all(is_blank)) {
    read <- read_zygosity(given, columns$zyg, columns$MZ, columns$DZ)
    labels$label[!is_blank] <- as.character(read$zygosity)
    labels$opposite_sex[!is_blank] <- read$opposite_sex
  }
  names_non_twins <- "sibling" %in% labels$label
  labels$label[is_other | is_blank & !is.na(values)] <- "sibling"
  structure(labels, names_non_twins = names_non_twins)
}

# A code for a zygosity is held by many people, and the number of a set by its members alone.
# `values` and `person` are by row.
numbers_mz_sets <- function(values, data, person, columns) {
  values <- values[!is.na(values) & !duplicated(group_index(person, values))]
  length(values) > 0 && is.null(c(columns$MZ, columns$DZ)) && !is.logical(values) &&
    max(tabulate(group_index(values))) <= 4 &&
    all(is.na(recognise_zygosity(value_captions(data[[columns$zyg]], unique(values)))))
}

mz_set_labels <- function(labels, values, ids, zyg) {
  known <- !is.na(values)
  labels$set[known] <- group_index(ids$family_id[known], values[known])
  labels$label[known] <- "MZ"
  sets <- count_of(max(labels$set, na.rm = TRUE), "set")
  structure(labels, choice = new_choice(
    paste("No value of", zyg, "is held by more than four people."),
    paste0("It was read as numbering ", sets, " of MZ twins."), "MZ ="
  ))
}

# Adds `birth` and `genotype`. Twins who are only labelled are those with one mother, or else with
# one father, or else in one family.
with_twins <- function(pedigree, people) {
  pedigree$genotype <- seq_len(nrow(pedigree))
  pedigree$birth <- -pedigree$genotype
  twins <- which(people$label %in% c("MZ", "DZ"))
  if (length(twins) == 0) {
    return(pedigree)
  }
  parent <- ifelse(pedigree$mother > 0, pedigree$mother, pedigree$father)[twins]
  is_mz <- people$label[twins] == "MZ"
  sibship <- group_index(people$set[twins])
  if (anyNA(people$set[twins])) sibship <- group_index(people$family_id[twins], parent)
  set <- group_index(sibship, is_mz)
  check_twin_sets(pedigree, twins, set, is_mz, is_labelled = is.na(people$set[twins]))
  for (role in c("mother", "father")) {
    given <- pedigree[[role]][twins]
    first <- given[given > 0][match(set, set[given > 0])]
    abort_unlike_mz(pedigree, twins[is_mz & set %in% set[which(given > 0 & given != first)]])
    pedigree[[role]][twins] <- ifelse(given > 0 | is.na(first), given, first)
  }
  # A sibship's twins are one birth, unless they make both an MZ and a DZ pair.
  size <- tabulate(set)[set]
  two_pairs <- !sibship %in% sibship[size == 1] | parent == 0
  pedigree$birth[twins] <- group_index(sibship, is_mz & two_pairs)
  abort_in_pedigree(
    pedigree, twins[size == 1 & tabulate(sibship)[sibship] == 2 & parent > 0],
    "one mother, but one is MZ and the other DZ", "Correct the label, or set it to NA."
  )
  pedigree$genotype[twins[is_mz]] <- twins[match(set, set)][is_mz]
  pedigree
}

abort_unlike_mz <- function(pedigree, at) {
  abort_in_pedigree(
    pedigree, at, "different parents, but are MZ twins", "Correct the parents' ids or the zygosity."
  )
}

check_twin_sets <- function(pedigree, twins, set, is_mz, is_labelled) {
  size <- tabulate(set)[set]
  is_founder <- pedigree$mother[twins] + pedigree$father[twins] == 0
  abort_in_pedigree(
    pedigree, twins[is_labelled & is_founder & size > 3],
    "the label of a twin, and no parents to tell their pairs apart",
    "Give each pair its parents' ids, even if those have no row, or its own family in {.arg id}."
  )
  in_both <- intersect(set[twins %in% pedigree$mother], set[twins %in% pedigree$father])
  abort_in_pedigree(
    pedigree, twins[is_mz & set %in% in_both],
    "children as a mother and as a father, but are MZ twins", "Correct the zygosity."
  )
  # Two MZ twins without co-twins are meant as a pair if they share a parent, or are a family's only
  # two and of one generation.
  lone <- vctrs::vec_slice(pedigree, twins[is_mz & size == 1 & is_labelled])
  families <- pedigree$family_id[twins[is_mz]]
  in_family <- tabulate(group_index(families))[group_index(families)]
  is_pair <- lone$family_id %in% families[in_family == 2] &
    vctrs::vec_duplicate_detect(lone[c("family_id", "depth")])
  abort_unlike_mz(lone, is_pair | lone$father > 0 & vctrs::vec_duplicate_detect(lone$father))
}

# A blank means "no twin", unless the column has a label for that. Then a child with a blank may be
# a twin of either kind, and is left out.
pedigree_zygosity <- function(pedigree, people, names_non_twins) {
  label <- c(NA, people$label)[pedigree$given + 1L]
  is_unknown <- isTRUE(names_non_twins) & pedigree$mother > 0
  factor(replace(label, is.na(label) & !is_unknown, "sibling"), zygosity_levels)
}
