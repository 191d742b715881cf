# Relatives whose covariance is their own: twins of opposite sex ("OS"), brothers with their sisters
# ("OS sibling"), and parents with their children. Each can be more or less alike for reasons that
# would otherwise pass for a component. A sample names such relations among its `offsets`, and each
# adds a free matrix to what the components imply for it.

offset_choices <- list(
  OS = function(pairs, sexes) {
    seen <- if (isFALSE(sexes$is_named)) {
      sprintf("of DZ twins differ in %s, as twins of opposite sex would.", sexes$column)
    }
    new_choice(
      paste(count_of(pairs, "pair"), seen %||% "are of opposite sex."),
      "They have their own correlation, rOS, so the shares come from pairs of one sex.",
      'type = "ace", or opposite_sex = FALSE'
    )
  },
  "OS sibling" = function(pairs, ...) {
    new_choice(
      paste(count_of(pairs, "pair"), "of other siblings are of opposite sex too."),
      "They have their own correlation as well.", 'type = "ace", or opposite_sex = FALSE'
    )
  },
  "parent-child" = function(pairs, ...) {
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
  if (sets_sexes_apart(options)) data <- with_sexes_apart(data, isTRUE(options$opposite_sex))
  has_parents <- is.null(options$type) && !is_cultural(type) && has_twins_and_parents(data, model)
  offsets <- c(data[["offsets"]], "parent-child"[has_parents])
  if (length(offsets) == 0) {
    return(NULL)
  }
  pairs <- relative_pairs(data)
  choices <- lapply(offsets, function(relation) {
    own <- data$people$family[pairs$first[pairs$relation == relation]]
    offset_choices[[relation]](sum(family_copies(data)[own]), data[["sexes"]])
  })
  do.call(with_sample_choices, c(list(revise_sample(data, offsets = offsets)), choices))
}

# Whether the twins can show genes without the parents. Lines of syntax may model what parents do.
has_twins_and_parents <- function(data, model) {
  kinds <- c("MZ", "DZ", "parent-child")
  has_kin(data) && is.null(model$syntax) &&
    min(count_relations(data$related, pmax(data$weight, 1), kinds)) >= min_free_pairs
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
