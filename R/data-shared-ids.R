# Ids that occur in several families. They may restart in each, or be one person's.

# `ids` come from pedigree_ids(). A parent's row that is copied into each of their families would
# make several people of them, and strangers of their children.
check_one_family_each <- function(ids) {
  if (!any(ids$scope > 0)) {
    return(invisible())
  }
  people <- vctrs::vec_unique(ids[!is.na(ids$person) & !is.na(ids$family_id), c("scope", "person")])
  parents <- vctrs::data_frame(scope = rep(ids$scope, 2), person = c(ids$mother, ids$father))
  childless <- people$person[!vctrs::vec_in(people, parents)]
  repeats <- duplicated(people$person)
  # People without children have no cause to be listed twice.
  do_restart <- sum(duplicated(childless)) > sum(repeats) / 10 ||
    is_in_most_families(people$person, people$scope)
  if (!do_restart) {
    abort_for_people(
      people$person[repeats], "a row in each of several families",
      "Keep one row per person, in any one of their families: those are then joined. If the rows
       are different people, give them different ids."
    )
  }
}

# Each id is given once per family. An id that most families have is a role, such as 1 or "father".
is_in_most_families <- function(ids, family) {
  max(tabulate(group_index(ids)), 0) > max(vctrs::vec_unique_count(family) / 2, 2)
}

# A parent without a row may be one person or a code for an unknown one, so joins no families.
# `parents` is a list of columns of ids, which are NA for those who have a row.
shared_parents_choice <- function(parents, family) {
  shared <- vapply(parents, function(ids) {
    named <- vctrs::vec_unique(vctrs::data_frame(ids = ids, family = family)[!ids %in% c(0, NA), ])
    if (is_in_most_families(named$ids, named$family)) {
      return(0L)
    }
    length(unique(named$ids[duplicated(named$ids)]))
  }, 0L)
  if (sum(shared) > 0) {
    new_choice(
      paste("Several families name the same parent, for", count_of(sum(shared), "id"), "in all."),
      "Those parents have no rows, so the families were taken as unrelated.",
      "id = NULL, with person ="
    )
  }
}
