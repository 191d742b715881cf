# Families of any shape. A sample's `people` then have the column `kin`: their places in a pedigree
# or in a source of coefficients, which the column carries with it.

new_kin <- function(nodes, source, kind) {
  vctrs::new_vctr(nodes, source = source, kind = kind, class = "heritwin_kin")
}

# Stripping the attributes would leave a wrapper around them, and match() would copy a whole matrix.
kin_nodes <- function(kin) as.vector(.subset(kin, seq_along(kin)))

births <- function(people) {
  if (is.null(people[["kin"]])) 0L else attr(people$kin, "source")$birth[kin_nodes(people$kin)]
}

is_pedigree <- function(kin) identical(attr(kin, "kind"), "pedigree")

# twin_sample()'s rows, or NULL where the family, the labels and the parents' ids say it all.
# `columns` are its arguments.
kin_rows <- function(data, columns) {
  has_parents <- !is.null(columns$person) && !is.null(c(columns$mother, columns$father))
  if (!has_parents && is.null(columns$relatedness)) {
    return(NULL)
  }
  ids <- rlang::exec(optional_ids, data, !!!columns[c(
    "id", "person", "mother", "father", "household"
  )])
  if (!is.null(columns$relatedness)) {
    return(coefficient_rows(data, ids, columns))
  }
  if (needs_pedigree(data, ids, columns)) pedigree_rows(data, ids, columns)
}

needs_pedigree <- function(data, ids, columns) {
  if (is.null(columns$id) || is.null(columns$zyg) || has_parents_rows(ids)) {
    return(TRUE)
  }
  values <- id_column(data, check_column(columns$zyg, data, "zyg"))
  values[values %in% 0] <- NA
  parents <- c(format_id(ids[["mother"]]), format_id(ids[["father"]]))
  isTRUE(columns$shares_ids) && any(setdiff(format_id(ids$person), c(0, NA, "NA")) %in% parents) ||
    all(is.na(values)) || numbers_mz_sets(values, data, group_index(ids$id, ids$person), columns)
}

# A list, by component, of how much of it the `first` and `second` of `kin` share.
kin_shares <- function(kin, first, second, components = c("A", "C", "D", "T", "E")) {
  nodes <- kin_nodes(kin)
  shares <- if (is_pedigree(kin)) pedigree_shares else coefficient_shares
  shares(attr(kin, "source"), nodes[first], nodes[second], components)
}

# Each two people of `kin` whose `relation` has a name, the closest kinds first.
kin_pairs <- function(kin) {
  find <- if (is_pedigree(kin)) pedigree_pairs else coefficient_pairs
  find(attr(kin, "source"), kin_nodes(kin))
}

# family_relatedness() of such people. With `mating`, the kernels include those of mating_shares().
# What takes long to work out is remembered under the `key`, while something holds the `owner`.
kin_relatedness <- function(kin, family, mating = FALSE, pairs = kin_pairs(kin)) {
  pattern <- -seq_len(max(family))
  related <- new_relatedness(family, pattern, kin = kin, pairs = pairs, mating = mating)
  small <- which(tabulate(family) <= largest_pooled_family)
  # One family stands for all whose pedigrees are like its own.
  shape <- if (is_pedigree(kin)) pedigree_shapes(attr(kin, "source"), kin_nodes(kin), family)
  shape <- group_index(shape[small] %||% small)
  entries <- family_entries(related, small[first_rows(shape)])
  related$pattern[small] <- vctrs::vec_group_id(
    unname(split(group_index(entries[-1]), entries$family))
  )[shape]
  related$pattern <- group_index(related$pattern)
  related$key <- rlang::hash(related)
  related$owner <- new.env(parent = emptyenv())
  related
}

# Larger families seldom have the same shape as another.
largest_pooled_family <- 12L

# The rows `first` and `second` of each entry of these families' matrices, column by column.
entry_rows <- function(family, families) {
  size <- tabulate(family)[families]
  start <- rep(match(families, family), size)
  list(
    family = rep(families, size^2), first = sequence(rep(size, size), start),
    second = rep(start + sequence(size) - 1L, rep(size, size))
  )
}

# Those entries' `family`, `relation` and shares.
family_entries <- function(related, families) {
  at <- entry_rows(related$family, families)
  shares <- kin_shares(related$kin, at$first, at$second)
  pairs <- related$pairs
  named <- vctrs::vec_match(
    vctrs::data_frame(first = pmin(at$first, at$second), second = pmax(at$first, at$second)),
    pairs[c("first", "second")]
  )
  relation <- ifelse(shares$A != 0, "other", "unrelated")
  relation[!is.na(named)] <- pairs$relation[named[!is.na(named)]]
  relation[at$first == at$second] <- "self"
  mating <- if (related$mating) mating_shares(related$kin, at$first, at$second)
  vctrs::new_data_frame(c(list(family = at$family, relation = relation), shares, mating))
}

kin_matrices <- function(related) {
  remembered(related$owner, "kin_matrices", related$key, dense_kin(related))
}

# By pattern, the kernel of A alone, which is far quicker for a pedigree than all of them.
additive_kernels <- function(related) {
  at <- entry_rows(related$family, first_rows(related$pattern))
  additive <- split(kin_shares(related$kin, at$first, at$second, "A")$A, at$family)
  unname(lapply(additive, square_matrix))
}

square_matrix <- function(x) `dim<-`(x, rep(sqrt(length(x)), 2))

has_dense_kernels <- function(related) {
  size <- tabulate(related$family)
  max(size) <= max_dense_family && sum(size[!duplicated(related$pattern)]^2) <= max_dense_entries
}

dense_kin <- function(related) {
  if (!has_dense_kernels(related)) {
    size <- tabulate(related$family) # nolint: object_usage_linter.
    abort_heritwin(c(
      "This model takes families of up to {format_count(max_dense_family)} people, and
       {format_count(max_dense_entries)} for the sum of their squared sizes. The data have
       {format_count(max(size))} and {format_count(sum(size[!duplicated(related$pattern)]^2))}.",
      i = "Larger ones need {.code type = \"ae\"}, one group and complete continuous traits. See
           {.code ?twin_pedigrees}."
    ), unfittable = TRUE)
  }
  entries <- family_entries(related, which(!duplicated(related$pattern)))
  places <- unname(split(seq_len(nrow(entries)), entries$family))
  shares <- as.list(entries)[-(1:2)]
  list(
    kernels = lapply(places, function(at) lapply(shares, function(x) square_matrix(x[at]))),
    relations = lapply(places, function(at) square_matrix(entries$relation[at]))
  )
}
