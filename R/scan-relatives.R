# Relatives whose likeness a scan must not take for genes. Each such kind gets a shift: a component
# of either sign that changes their covariance alone.

# By shift, a function of a pattern's relations and of its members: whether each is a twin who is
# set `apart`, and their `sex` as 1, 2, or 0 if it is unknown or does not matter.
shift_kernels <- list(
  O = function(relations, apart, sex) (relations == "DZ") * outer(apart, apart),
  B = function(relations, apart, sex) (relations == "sibling") * (outer(sex, sex) == 2),
  P = function(relations, apart, sex) (relations == "parent-child") + 0,
  M = function(relations, apart, sex) (relations == "spouses") + 0
)

# The `names` of the shifts, `apart` and `sex` by person, and the `choice`. `opposite_sex` is the
# argument, and `is_default` says that the type was not given. `sexes` is by row of the data.
scan_shifts <- function(sample, is_default, opposite_sex, sexes) {
  by_sex <- opposite_sex %||% is_default
  apart <- if (by_sex) scan_twins_apart(sample, sexes, opposite_sex)
  sex <- if (by_sex) sexes_of_siblings(sample, sexes)
  has_parents <- is_default && has_twins_with_parents(sample)
  has_spouses <- has_parents && count_relations(sample$related, kinds = "spouses") >= min_free_pairs
  list(
    names = names(shift_kernels)[c(any(apart), !is.null(sex), has_parents, has_spouses)],
    apart = apart %||% logical(nrow(sample$people)), sex = sex %||% integer(nrow(sample$people)),
    choice = bind_choices(
      if (is.null(opposite_sex)) own_covariance_choice(sample$people$family[apart], sex),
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

# The twins among the sample's people, as is_opposite_sex() takes them, and who `is_twin`.
sample_twins <- function(sample) {
  people <- sample$people
  set <- group_index(people$family, people$zygosity, rep_len(births(people), nrow(people)))
  is_twin <- !has_zygosity(people$zygosity, "sibling") & tabulate(set)[set] > 1
  rows <- first_rows(sample$person)[is_twin]
  if (any(is_twin)) {
    list(is_twin = is_twin, twins = list(
      set = group_index(set[is_twin]), is_mz = has_zygosity(people$zygosity, "MZ")[is_twin],
      opposite_sex = people$opposite_sex[is_twin], rows = sample$rows[rows],
      columns = vctrs::vec_slice(sample$columns, rows)
    ))
  }
}

# By person. Unless it `is_asked`, nobody is if such pairs, or the other DZ pairs, are too few.
scan_twins_apart <- function(sample, sexes, is_asked) {
  found <- sample_twins(sample)
  find <- if (isTRUE(is_asked)) is_opposite_sex else set_apart_by_sex
  if (!is.null(found)) replace(found$is_twin, found$is_twin, find(found$twins, sexes))
}

# By person, or NULL unless enough other siblings are of opposite sex, and enough are of one sex.
# Less alike brothers and sisters would pass for a twin environment.
sexes_of_siblings <- function(sample, sexes) {
  if (!has_enough_siblings(sample$related) || has_large_families(sample)) {
    return(NULL)
  }
  rows <- first_rows(sample$person)
  sex <- sexes[sample$rows[rows]]
  if (all(is.na(sex))) {
    columns <- sample$columns[covariates_like_sex(sample_twins(sample)$twins)]
    sex <- if (length(columns) > 0) two_main_codes(columns[[1]][rows])$code
  }
  sex <- match(sex, unique(sex[!is.na(sex)]), 0L)
  pairs <- related_pairs(sample$related)
  product <- (sex[pairs$first] * sex[pairs$second])[pairs$relation == "sibling"]
  if (min(sum(product %in% 2), sum(product %in% c(1, 4))) >= min_free_pairs) sex
}

# `family` is that of each twin who is set apart.
own_covariance_choice <- function(family, sex) {
  bind_choices(
    if (length(family) > 0) {
      new_choice(
        paste(count_of(vctrs::vec_unique_count(family), "pair"), "are of opposite sex."),
        "They have their own covariance, so heritability is estimated from the pairs of one sex.",
        "opposite_sex = FALSE"
      )
    },
    if (!is.null(sex)) {
      new_choice(
        sprintf("At least %d pairs of other siblings are of opposite sex.", min_free_pairs),
        "They have their own covariance.", "opposite_sex = FALSE"
      )
    }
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
  members <- family_sequences(group_index(shifts$apart, shifts$sex), family)
  refined <- group_index(pattern, members)
  relations <- related_relations(sample$related)
  list(pattern = refined, kernels = lapply(first_rows(refined), function(example) {
    own <- kernels[[pattern[example]]]
    added <- lapply(shift_kernels[shifts$names], function(kernel) {
      rows <- which(family == example)
      kernel(as.matrix(relations[[pattern[example]]]), shifts$apart[rows], shifts$sex[rows])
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
      "Each generation has its own mean, and both are rescaled to the same SD.", "type = \"ace\""
    )
  }
}
