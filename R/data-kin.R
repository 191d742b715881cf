# Families of any shape. A sample's `people` then have the column `kin`: their places in a pedigree
# or in a source of coefficients, which the column carries with it.

new_kin <- function(nodes, source, kind) {
  vctrs::new_vctr(nodes, source = source, kind = kind, class = "heritwin_kin")
}

kin_nodes <- function(kin) as.vector(vctrs::vec_data(kin))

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
  parents <- c(format_id(ids[["mother"]]), format_id(ids[["father"]]))
  isTRUE(columns$shares_ids) && any(setdiff(format_id(ids$person), c(0, NA, "NA")) %in% parents) ||
    all(values %in% c(0, NA)) || numbers_mz_sets(values[!values %in% c(0, NA)], data, columns)
}

# Every `first` and `second` place at which `a` and `b` agree.
matching_pairs <- function(a, b) {
  found <- vctrs::vec_locate_matches(a, b, incomplete = "drop", no_match = "drop")
  vctrs::data_frame(first = found$needles, second = found$haystack)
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
  remembered(the, "kin_pairs", rlang::hash(kin), find(attr(kin, "source"), kin_nodes(kin)))
}

# family_relatedness() of such people. A pedigree's kernels can fill gigabytes, so this holds only
# `pattern` and the named `pairs`, and `$` works out `kernels` and `relations` when they are wanted.
# With `mating`, the kernels include those of mating_shares().
kin_relatedness <- function(people, mating = FALSE) {
  related <- list(
    kin = people$kin, family = people$family, pairs = kin_pairs(people$kin), mating = mating
  )
  size <- tabulate(people$family)
  small <- which(size <= largest_pooled_family)
  entries <- family_entries(related, small)
  related$pattern <- -seq_along(size)
  related$pattern[small] <- vctrs::vec_group_id(
    unname(split(group_index(entries[-1]), entries$family))
  )
  related$pattern <- group_index(related$pattern)
  structure(c(related, list(key = rlang::hash(related))), class = "kin_relatedness")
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

#' @export
`$.kin_relatedness` <- function(x, name) {
  if (!name %in% c("kernels", "relations")) {
    return(.subset2(x, name))
  }
  remembered(the, "dense_kin", x$key, dense_kin(x))[[name]]
}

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
  square <- function(x) matrix(x, sqrt(length(x)))
  places <- unname(split(seq_len(nrow(entries)), entries$family))
  shares <- as.list(entries)[-(1:2)]
  list(
    kernels = lapply(places, function(at) lapply(shares, function(x) square(x[at]))),
    relations = lapply(places, function(at) square(entries$relation[at]))
  )
}

kin_census <- function(people, rows, left_out, copies) {
  size <- tabulate(people$family)
  weight <- copies[!duplicated(people$family)] %||% rep(1L, length(size))
  ends <- c(1:6, 10, 40, 200, 1000, max_pedigree_size)
  band <- findInterval(size - 1, ends) + 1L
  starts <- c(1, ends + 1)[seq_along(ends)]
  names <- ifelse(starts == ends, "", paste(format_count(starts), "to "))
  families <- data.frame(
    type = paste0("of ", names, count_of(ends, "person", "people"))[sort(unique(band))],
    families = group_sums(weight, band), people = group_sums(weight * size, band)
  )
  total <- sum(families$people)
  new_census(if (is.null(copies)) rows else total, total, left_out, families)
}

# For a census. `copies` is by person.
kin_note <- function(people, copies) {
  pairs <- kin_pairs(people$kin)
  if (nrow(pairs) > 0) {
    counts <- group_sums(copies[pairs$first] %||% pairs$first^0, group_index(pairs$relation))
    paste0(
      "Pairs: ", paste0(unique(pairs$relation), " (", format_count(counts), ")", collapse = ", "),
      "."
    )
  }
}
