# Relatives whose likeness a scan must not take for genes. Each such kind gets a shift: a component
# of either sign that changes their covariance alone.

# By shift, a function of a pattern's relations and of who in it is a twin of opposite sex.
shift_kernels <- list(
  O = function(relations, apart) (relations == "DZ") * outer(apart, apart),
  P = function(relations, apart) (relations == "parent-child") + 0,
  M = function(relations, apart) (relations == "spouses") + 0
)

# The `names` of the shifts, who is set `apart`, and the `choice`. `opposite_sex` is the argument,
# and `is_default` says that the type was not given. `sexes` is by row of the data, or NULL.
scan_shifts <- function(sample, is_default, opposite_sex, sexes) {
  apart <- if (opposite_sex %||% is_default) scan_twins_apart(sample, sexes, opposite_sex)
  has_parents <- is_default && has_twins_with_parents(sample)
  has_spouses <- has_parents && count_relations(sample$related, kinds = "spouses") >= min_free_pairs
  list(
    names = c(if (any(apart)) "O", if (has_parents) "P", if (has_spouses) "M"),
    apart = apart %||% logical(nrow(sample$people)),
    choice = bind_choices(
      if (any(apart) && is.null(opposite_sex)) own_covariance_choice(sample$people$family[apart]),
      if (has_parents) {
        new_choice(
          "Twins come with parents, who may resemble them for reasons that are not genes.",
          "Parents have their own covariances, with their children and with each other.",
          "type = \"ace\""
        )
      }
    )
  )
}

# By person, or NULL if such pairs, or the other DZ pairs, are too few.
scan_twins_apart <- function(sample, sexes, is_asked) {
  people <- sample$people
  set <- group_index(people$family, people$zygosity, rep_len(births(people), nrow(people)))
  is_twin <- !has_zygosity(people$zygosity, "sibling") & tabulate(set)[set] > 1
  if (!any(is_twin)) {
    return(NULL)
  }
  rows <- first_rows(sample$person)[is_twin]
  twins <- list(
    set = group_index(set[is_twin]), is_mz = has_zygosity(people$zygosity, "MZ")[is_twin],
    opposite_sex = people$opposite_sex[is_twin], rows = sample$rows[rows],
    columns = vctrs::vec_slice(sample$columns, rows)
  )
  find <- if (isTRUE(is_asked)) is_opposite_sex else set_apart_by_sex
  replace(is_twin, is_twin, find(twins, sexes))
}

own_covariance_choice <- function(family) {
  new_choice(
    paste(count_of(vctrs::vec_unique_count(family), "pair"), "are of opposite sex."),
    "They have their own covariance, so genes are judged by pairs of one sex.",
    "opposite_sex = FALSE"
  )
}

# Twins of both kinds can tell genes from what else a parent passes on.
has_twins_with_parents <- function(sample) {
  is_pedigree(sample$related$kin) && !has_large_families(sample) &&
    min(count_relations(sample$related, kinds = c("MZ", "DZ", "parent-child"))) >= min_free_pairs
}

# The `pattern` by family and the `kernels` by pattern, with the `shifts` before the last kernel.
with_shifts <- function(kernels, sample, shifts) {
  pattern <- sample$related$pattern
  if (length(shifts$names) == 0) {
    return(list(pattern = pattern, kernels = kernels))
  }
  family <- sample$people$family
  refined <- group_index(pattern, family_sequences(shifts$apart + 1L, family))
  relations <- related_relations(sample$related)
  list(pattern = refined, kernels = lapply(first_rows(refined), function(example) {
    own <- kernels[[pattern[example]]]
    added <- lapply(shift_kernels[shifts$names], function(kernel) {
      kernel(as.matrix(relations[[pattern[example]]]), shifts$apart[family == example])
    })
    append(own, added, length(own) - 1)
  }))
}

# By row, whether the person has a child among those analysed. NULL if that makes no generation.
parent_rows <- function(sample) {
  if (has_twins_with_parents(sample)) {
    nodes <- kin_nodes(sample$related$kin)
    parents <- attr(sample$related$kin, "source")[nodes, c("mother", "father")]
    is_parent <- (nodes %in% unlist(parents))[sample$person]
    if (min(sum(is_parent), sum(!is_parent)) >= min_variance_group) is_parent
  }
}

generation_choice <- function(sample) {
  if (!is.null(sample$is_parent)) {
    new_choice(
      "Parents may differ from their children in mean and spread.",
      "Each generation has its own mean, and is brought to one SD.", "type = \"ace\""
    )
  }
}
