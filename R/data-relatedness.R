# Who is related to whom, and how closely. Every engine takes its families from here.

# What two people who grow up in one home share of each component. T is the twin environment.
relation_weights <- rbind(
  "adoptive or step" = c(A = 0, C = 1, D = 0, T = 0, E = 0),
  "half sibling" = c(0.25, 1, 0, 0, 0),
  sibling = c(0.5, 1, 0.25, 0, 0),
  DZ = c(0.5, 1, 0.25, 1, 0),
  MZ = c(1, 1, 1, 1, 0),
  self = c(1, 1, 1, 1, 1)
)

# The correlation of two such people, from a list of `shares` that are named h2, c2 and so on.
implied_correlation <- function(shares, relation) {
  weights <- stats::setNames(relation_weights[relation, ], share_names[colnames(relation_weights)])
  present <- intersect(names(weights), names(shares))
  Reduce(`+`, Map(`*`, shares[present], weights[present]))
}

# The relatedness of twin_sample()'s `people`.
family_relatedness <- function(people) {
  if (is.null(people[["kin"]])) {
    sibship_relatedness(people)
  } else {
    kin_relatedness(people$kin, people$family)
  }
}

# `family` is by person. Families of one `pattern` have the same relationships in the same order.
# Twins and siblings hold their patterns' `kernels` and `relations`. Those of other families can
# fill gigabytes, so they hold the fields of kin_relatedness() instead. Use the accessors below.
new_relatedness <- function(family, pattern, ...) {
  structure(list(family = family, pattern = pattern, ...), class = "heritwin_relatedness")
}

# Whether the families are twins and their siblings, and so neither pedigrees nor coefficients.
are_sibships <- function(related) is.null(related[["kin"]])

# By pattern, a list of matrices: how much each two members share of A, C, D, T and E.
related_kernels <- function(related) related$kernels %||% kin_matrices(related)$kernels

# By pattern, a matrix of what its members are to each other: "self", "MZ", "half sibling", ...
related_relations <- function(related) related$relations %||% kin_matrices(related)$relations

# Every two relatives whose `relation` has a name, once, by their rows `first` and `second`.
related_pairs <- function(related) {
  if (!are_sibships(related)) {
    return(related$pairs)
  }
  first_row <- first_rows(related$family)
  families <- split(seq_along(first_row), related$pattern)
  pairs <- Map(families, related_relations(related), f = function(own, kinds) {
    at <- true_cells(upper.tri(kinds))
    before <- rep(first_row[own] - 1L, each = nrow(at))
    vctrs::new_data_frame(list(
      first = before + at[, 1], second = before + at[, 2],
      relation = rep_len(kinds[at], length(before))
    ))
  })
  vctrs::vec_rbind(!!!unname(pairs))
}

# The pairs of each relation, named by it. `weight` is by family.
count_relations <- function(related, weight = rep(1, length(related$pattern)),
                            kinds = c("MZ", "DZ", "sibling")) {
  if (!are_sibships(related)) {
    weight <- weight[related$family[related$pairs$first]]
    return(vapply(kinds, function(kind) sum(weight[related$pairs$relation == kind]), 0))
  }
  count <- function(x) tabulate(match(x, kinds), length(kinds)) / 2
  pairs <- vapply(related_relations(related), count, numeric(length(kinds)))
  stats::setNames(drop(pairs %*% group_sums(weight, related$pattern)), kinds)
}

# Fewer pairs than this cannot support a covariance of their own.
min_free_pairs <- 20L

# Whether a twin environment can be told from genes and from the family's environment.
has_enough_siblings <- function(related, ...) {
  pairs <- count_relations(related, ...)
  pairs[["sibling"]] >= min_free_pairs && min(pairs[c("MZ", "DZ")]) >= 2
}

# What every engine takes. `family` is by person and `kernels` by pattern. The rest are by family.
engine_families <- function(family, pattern, kernels, weight = rep(1, length(pattern)),
                            cluster = seq_along(pattern)) {
  list(
    first_row = first_rows(group_index(family)), pattern = pattern, weight = weight,
    cluster = cluster, kernels = unname(kernels)
  )
}

# For drawing relatives. The covariance may be singular, as that of MZ twins' genes is.
covariance_root <- function(covariance) {
  spectrum <- eigen(covariance, symmetric = TRUE)
  spectrum$vectors %*% (sqrt(pmax(spectrum$values, 0)) * t(spectrum$vectors))
}
