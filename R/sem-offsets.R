# Relatives whose covariance is their own: twins of opposite sex ("OS"), and parents with their
# children. Either can be more or less alike for reasons that would otherwise pass for genes. A
# sample names such relations among its `offsets`, and each adds a free matrix to what the
# components imply for it.

offset_choices <- list(
  OS = function(pairs) {
    new_choice(
      paste(count_of(pairs, "pair"), "are of opposite sex."),
      "They have their own correlation, rOS, so the shares come from pairs of one sex.",
      'type = "ace", or opposite_sex = FALSE'
    )
  },
  "parent-child" = function(pairs) {
    new_choice(
      paste("There are", count_of(pairs, "pair"), "of a parent and a child."),
      "They have their own correlation, since a shared home would otherwise pass for genes.",
      'type = "ace"'
    )
  }
)

# The sample with the offsets that these `options` of twin_sem() ask for, or NULL if it gains none.
with_offsets <- function(data, options, model, type) {
  if (largest_family(data) > max_family_size) {
    return(NULL)
  }
  by_sex <- if (options$opposite_sex %||% is.null(options$type)) apart_by_sex(data)
  has_parents <- is.null(options$type) && !is_cultural(type) && has_twins_and_parents(data, model)
  if (is.null(by_sex) && !has_parents) {
    return(NULL)
  }
  data$people$is_apart <- by_sex
  pairs <- relative_pairs(data)
  counts <- vapply(c("OS"[!is.null(by_sex)], "parent-child"[has_parents]), function(relation) {
    sum(family_copies(data)[data$people$family[pairs$first[pairs$relation == relation]]])
  }, 0)
  choices <- Map(function(choice, count) choice(count), offset_choices[names(counts)], counts)
  do.call(with_sample_choices, c(list(revise_sample(data, offsets = names(counts))), choices))
}

# Whether each person is a twin of opposite sex within one group, or NULL if those or the other DZ
# pairs are too few. Pairs that span two groups have their covariance from the groups' model.
apart_by_sex <- function(data) {
  people <- data$people
  columns <- lapply(.subset(data$frame, covariate_names(data)), vctrs::vec_slice, data$rows)
  is_dz <- has_zygosity(people$zygosity, "DZ")
  may_be_sex <- function(x) NCOL(x) == 1 && changes_within(x[is_dz], people$family[is_dz])
  columns <- Filter(may_be_sex, columns)
  if (length(columns) == 0 && !any(people$opposite_sex)) {
    return(NULL)
  }
  pairs <- relative_pairs(data)
  pairs <- vctrs::vec_slice(pairs, pairs$relation %in% c("MZ", "DZ"))
  rows <- c(pairs$first, pairs$second)
  twins <- list(
    set = rep(seq_len(nrow(pairs)), 2), is_mz = rep(pairs$relation == "MZ", 2),
    opposite_sex = people$opposite_sex[rows], columns = lapply(columns, known_values, rows)
  )
  is_opposite <- is_opposite_sex(twins, NULL)[seq_len(nrow(pairs))]
  is_within <- pairs$group %in% levels(people$group)
  copies <- family_copies(data)[people$family[pairs$first]] * is_within * (pairs$relation == "DZ")
  counts <- c(sum(copies[is_opposite]), sum(copies[!is_opposite]))
  if (all(counts >= c(min_free_pairs, min_correlated_pairs))) {
    seq_len(nrow(people)) %in% rows[is_opposite & is_within]
  }
}

# A missing value is no third sex.
known_values <- function(x, rows) replace(x[rows], is.na(x[rows]), x[!is.na(x)][1])

# Whether the twins can show genes without the parents. Lines of syntax may model what parents do.
has_twins_and_parents <- function(data, model) {
  kinds <- c("MZ", "DZ", "parent-child")
  has_kin(data) && is.null(model$syntax) &&
    min(count_relations(data$related, pmax(data$weight, 1), kinds)) >= min_free_pairs
}

# The `relation` of the people in the rows `first` and `second`, with "OS" for those set apart.
relations_by_sex <- function(relation, people, first, second) {
  is_apart <- people[["is_apart"]]
  if (is.null(is_apart)) {
    return(relation)
  }
  is_together <- .subset(people$group, first) == .subset(people$group, second)
  replace(relation, relation == "DZ" & is_apart[first] & is_apart[second] & is_together, "OS")
}

# Without components every relation has its own covariance already, and in E nobody has any.
offset_kernels <- function(pairs, data, model) {
  relations <- if (length(model$components) > 1) data[["offsets"]]
  if (length(relations) > 0) `colnames<-`(outer(pairs$relation, relations, `==`) + 0, relations)
}

# An offset's rows stay where enough pairs have both traits, and more pairs than there are traits.
without_scarce_offsets <- function(table, data) {
  rows <- which(table$component %in% data[["offsets"]])
  if (length(rows) == 0) {
    return(table)
  }
  pairs <- relative_pairs(data)
  seen <- !is.na(data$y)
  copies <- family_copies(data)[data$people$family[pairs$first]]
  counts <- numeric(nrow(table))
  for (set in split(rows, group_index(table$component, row_groups(table))[rows])) {
    own <- pairs$relation == table$component[set[1]] & pairs$group == row_groups(table)[set[1]]
    sides <- lapply(pairs[c("first", "second")], function(x) seen[x[own], , drop = FALSE])
    both <- crossprod(sides$first * copies[own], sides$second)
    counts[set] <- ((both + t(both)) / 2)[cbind(table$lhs[set], table$rhs[set])]
  }
  keep_rows(table, !seq_along(counts) %in% rows[counts[rows] < max(min_free_pairs, 2 * ncol(seen))])
}

# A test of a component or a covariate must not also test an offset that one fit lacks.
with_same_offsets <- function(fits) {
  largest <- fits[[which.max(vapply(fits, `[[`, 0, "df"))]]
  offsets <- largest$data[["offsets"]]
  lapply(fits, function(fit) {
    differs <- !identical(fit$model, largest$model) || ncol(fit$data$x) != ncol(largest$data$x)
    lacks <- !all(offsets %in% fit$data[["offsets"]])
    if (!lacks || !differs || !are_in_step(fit$data, largest$data)) {
      return(fit)
    }
    fit$data$people$is_apart <- largest$data$people[["is_apart"]]
    with_data(fit, revise_sample(fit$data, offsets = offsets))
  })
}
