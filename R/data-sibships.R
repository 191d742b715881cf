# Families of twins and their siblings, whose labels and parents' ids say how they are related.

# Where the labels say it all, one family can stand for all that have the same.
sibship_relatedness <- function(people) {
  kind <- if (any(c("mother", "father", "household", "unshared") %in% names(people))) {
    seq_len(max(people$family))
  } else {
    family_sequences(as.integer(people$zygosity), people$family)
  }
  examples <- vctrs::vec_slice(people, members_of(first_rows(kind), people$family))
  examples$family <- group_index(examples$family)
  ties <- family_ties(examples)
  pattern <- family_sequences(group_index(ties), examples$family)
  rows <- members_of(first_rows(pattern), examples$family)
  members <- unname(split(rows, pattern[examples$family[rows]]))
  matrices <- lapply(members, sibship_matrices, ties)
  new_relatedness(
    people$family, pattern[kind],
    kernels = lapply(matrices, `[[`, "kernels"), relations = lapply(matrices, `[[`, "relations")
  )
}

# The rows of the `chosen` families, among people who are sorted by `family`.
members_of <- function(chosen, family) {
  sequence(tabulate(family)[chosen], first_rows(family)[chosen])
}

# Per person, the position in the family of the first member with the same mother, and likewise for
# father, household, genotype and birth.
family_ties <- function(people) {
  people <- unclass(people)
  start <- match(people$family, people$family)
  unshared <- people[["unshared"]]
  first_with <- function(key) {
    group <- group_index(people$family, key)
    match(group, group) - start + 1L
  }
  ties <- lapply(c(mother = "mother", father = "father", household = "household"), function(role) {
    if (is.null(people[[role]]) && !any(unshared > 0, na.rm = TRUE)) {
      return(rep(1L, length(start)))
    }
    # The labels "half sibling" and "adopted" stand in for parents' ids that are not given.
    is_own <- (unshared %||% 0) >= c(mother = 2, father = 1, household = Inf)[[role]] &
      is.na(people[[role]] %||% NA)
    first_with(group_index(complete_ids(people[[role]], people), is_own * seq_along(start)))
  })
  is_mz <- has_zygosity(people$zygosity, "MZ")
  ties$genotype <- first_with(
    ifelse(is_mz, -group_index(ties$mother, ties$father), seq_along(is_mz))
  )
  check_mz_parents(people, is_mz, ties$genotype)
  ties$birth <- first_with(group_index(ties$mother, birth_of(people)))
  vctrs::new_data_frame(ties)
}

# A family's twins are one birth, unless they make both an MZ and a DZ pair.
birth_of <- function(people) {
  members <- count_members(people$family, people$zygosity)
  two_pairs <- (members[, "MZ"] > 1 & members[, "DZ"] > 1)[people$family]
  birth <- -as.integer(people$zygosity) * two_pairs
  siblings <- which(has_zygosity(people$zygosity, "sibling"))
  replace(birth, siblings, siblings)
}

# An unknown parent or household is the co-twin's, or else the first one known in the family, so
# that people are full siblings unless the data say otherwise.
complete_ids <- function(ids, people) {
  if (is.null(ids)) {
    return(people$family)
  }
  twin_set <- group_index(people$family, people$zygosity)
  twin_set[has_zygosity(people$zygosity, "sibling")] <- NA
  for (group in list(twin_set, people$family)) {
    known <- which(!is.na(ids))
    known <- known[order(people$zygosity[known], ids[known], method = "radix")]
    unknown <- which(is.na(ids))
    ids[unknown] <- ids[known][match(group[unknown], group[known], incomparables = NA)]
  }
  ids
}

check_mz_parents <- function(people, is_mz, genotype) {
  family <- people$family[is_mz]
  clone <- group_index(family, genotype[is_mz])
  apart <- tabulate(family)[family] == 2 & tabulate(clone)[clone] == 1
  abort_for_families(
    people$family_id[is_mz][apart], "the MZ twins have different parents",
    "Correct the parents' ids or the zygosity."
  )
}

# The `kernels` and `relations` of one family's `members`.
sibship_matrices <- function(members, ties) {
  size <- length(members)
  first <- rep(members, size)
  second <- rep(members, each = size)
  same <- lapply(ties, function(tie) square_matrix(as.double(tie[first] == tie[second])))
  # Each step up the table of weights adds one thing in common.
  closeness <- 1 + same$mother + same$father + same$mother * same$father * same$birth +
    same$genotype + diag(size)
  relations <- square_matrix(rownames(relation_weights)[closeness])
  genes <- function(component) square_matrix(unname(relation_weights[c(closeness), component]))
  list(
    kernels = list(
      A = genes("A"), C = same$household, D = genes("D"), T = same$birth, E = diag(size)
    ),
    relations = replace(relations, closeness == 1 & !same$household, "unrelated")
  )
}
