# Rows in groups that are numbered 1, 2, ...

# Integers 1, 2, ... in order of first appearance, equal where all the vectors given are equal.
group_index <- function(...) {
  codes <- list()
  for (x in rlang::list2(...)) {
    if (is.null(x)) next
    is_coded <- typeof(x) == "integer" && !is.array(x)
    codes[[length(codes) + 1]] <- if (is_coded) x else vctrs::vec_group_id(x)
  }
  group_index_cpp(codes)
}

# The first row of each of the groups 1, 2, ..., each of which must occur.
first_rows <- function(group) group_first_cpp(group)

# Sums of `x` for those of the groups 1, 2, ... that occur.
group_sums <- function(x, group) group_sums_cpp(as.double(x), group)

# The residuals of a matrix's columns from the means of all `groups` at once. A column that the
# groups explain becomes exactly zero.
centre_within_each <- function(x, groups) group_centre_cpp(x, groups)

centre_within <- function(x, group) centre_within_each(x, list(group))

# Numbers the families by the sequence of their members' `codes`.
family_sequences <- function(codes, family) group_index(group_spell_cpp(codes, family))

# Every pair of rows within a set, as the columns of a two-column matrix.
pairs_in_sets <- function(set) {
  later <- tabulate(set)[set] - sequence(tabulate(set))
  first <- rep(seq_along(set), later)
  cbind(first, first + sequence(later), deparse.level = 0)
}

# Ranks groups by the mean of their rows' ranks, with ties broken by their size, by a hash, and last
# by their numbers. The sums are exact, so the order of the rows plays no part.
rank_groups <- function(rank, group) group_rank_cpp(rank, group)

# Every `first` and `second` place at which `a` and `b` agree.
matching_pairs <- function(a, b) {
  found <- vctrs::vec_locate_matches(a, b, incomplete = "drop", no_match = "drop")
  vctrs::data_frame(first = found$needles, second = found$haystack)
}

# Numbers the sets of 1 to `count` that the links join.
linked_groups <- function(from, to, count) {
  root <- seq_len(count)
  repeat {
    apart <- which(root[from] != root[to])
    if (length(apart) == 0) {
      return(group_index(root))
    }
    from <- root[from[apart]]
    to <- root[to[apart]]
    # The last assignment wins, and hanging each root on its lowest neighbour takes few rounds.
    falling <- order(pmin(from, to), decreasing = TRUE)
    root[pmax(from, to)[falling]] <- pmin(from, to)[falling]
    while (any(root != root[root])) root <- root[root]
  }
}
