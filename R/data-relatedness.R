# Who is related to whom, and how closely.

# Sorts the families of twin_sample()'s `people` into patterns that have the same relationships in
# the same order. Returns each family's `pattern` and, per pattern,
#   kernels    how much each two members share of A, C, D, T (the twin environment) and E
#   relations  what they are to each other: "self", "MZ", "DZ", "sibling", "half sibling", ...
family_relatedness <- function(people) {
  if (!is.null(people[["kin"]])) {
    return(kin_relatedness(people))
  }
  if (any(c("mother", "father", "household", "unshared") %in% names(people))) {
    return(relatedness_of_ties(people))
  }
  # The labels then say it all, so one family can stand for all that have the same.
  alike <- family_sequences(as.integer(people$zygosity), people$family)
  examples <- vctrs::vec_slice(people, members_of(first_rows(alike), people$family))
  examples$family <- group_index(examples$family)
  related <- relatedness_of_ties(examples)
  related$pattern <- related$pattern[alike]
  related
}

# The rows of the `chosen` families, among people who are sorted by `family`.
members_of <- function(chosen, family) {
  sequence(tabulate(family)[chosen], first_rows(family)[chosen])
}

# Numbers the families by the sequence of their members' `codes`.
family_sequences <- function(codes, family) group_index(group_spell_cpp(codes, family))

relatedness_of_ties <- function(people) {
  ties <- family_ties(people)
  pattern <- family_sequences(group_index(ties), people$family)
  rows <- members_of(first_rows(pattern), people$family)
  examples <- lapply(unname(split(rows, pattern[people$family[rows]])), shared_ties, ties = ties)
  list(
    pattern = pattern, kernels = lapply(examples, kernels_of_ties),
    relations = lapply(examples, relations_of_ties)
  )
}

# What every engine takes. `family` is by person and `kernels` by pattern. The rest are by family.
engine_families <- function(family, pattern, kernels, weight = rep(1, length(pattern)),
                            cluster = seq_along(pattern)) {
  list(
    first_row = first_rows(group_index(family)), pattern = pattern, weight = weight,
    cluster = cluster, kernels = unname(kernels)
  )
}

# The pairs of each relation, named by it.
count_relations <- function(related, weight = rep(1, length(related$pattern)),
                            kinds = c("MZ", "DZ", "sibling")) {
  if (!is.null(related[["pairs"]])) {
    weight <- weight[related$family[related$pairs$first]]
    return(vapply(kinds, function(kind) sum(weight[related$pairs$relation == kind]), 0))
  }
  count <- function(x) tabulate(match(x, kinds), length(kinds)) / 2
  pairs <- vapply(related$relations, count, numeric(length(kinds)))
  stats::setNames(drop(pairs %*% group_sums(weight, related$pattern)), kinds)
}

# Fewer pairs than this cannot support a covariance of their own.
min_free_pairs <- 20L

# Whether a twin environment can be told from genes and from the family's environment.
has_enough_siblings <- function(related, ...) {
  pairs <- count_relations(related, ...)
  pairs[["sibling"]] >= min_free_pairs && min(pairs[c("MZ", "DZ")]) >= 2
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

half_sibling_note <- function(people) {
  ties <- family_ties(people)
  families <- length(unique(people$family[ties$mother > 1 | ties$father > 1]))
  paste(
    count_of(families, "family", "families"), "with half or step siblings, by the parents' ids."
  )
}

# For each of the `ties`, whether each two `members` of a family share it.
shared_ties <- function(members, ties) {
  size <- length(members)
  first <- rep(members, size)
  second <- rep(members, each = size)
  lapply(ties, function(tie) `dim<-`(as.double(tie[first] == tie[second]), c(size, size)))
}

kernels_of_ties <- function(same) {
  unless_clones <- function(share) replace(share, same$genotype == 1, 1)
  list(
    A = unless_clones((same$mother + same$father) / 4), C = same$household,
    D = unless_clones(same$mother * same$father / 4), T = same$birth, E = diag(nrow(same$birth))
  )
}

relations_of_ties <- function(same) {
  size <- nrow(same$birth)
  closeness <- 2 + same$mother + same$father + same$mother * same$father * same$birth +
    same$genotype + diag(size)
  kinds <- c("unrelated", "adoptive or step", "half sibling", "sibling", "DZ", "MZ", "self")
  matrix(kinds[closeness - (closeness == 2 & !same$household)], size)
}

# For drawing relatives. The covariance may be singular, as that of MZ twins' genes is.
covariance_root <- function(covariance) {
  spectrum <- eigen(covariance, symmetric = TRUE)
  spectrum$vectors %*% (sqrt(pmax(spectrum$values, 0)) * t(spectrum$vectors))
}
