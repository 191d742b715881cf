# The rows of Table 1: which people and pairs each describes.

# A list with, for each row of a trait's table, its `zygosity`, `group`, the `rows` of its people,
# and its `pairs`. Where those are `across` groups, the first column has the earlier group.
zygosity_groups <- function(people) {
  group <- as.integer(people$group)
  pairs <- pairs_in_sets(people$family)
  swap <- group[pairs[, 1]] > group[pairs[, 2]]
  pairs[swap, ] <- pairs[swap, 2:1]
  # MZ twins and their DZ triplet are as alike as DZ twins.
  zygosity <- as.integer(people$zygosity)
  relation <- levels(people$zygosity)[pmax(zygosity[pairs[, 1]], zygosity[pairs[, 2]])]
  everyone <- seq_along(group)
  kinds <- unique(c("MZ", "DZ", "OS", levels(people$zygosity), "OS sibling"))
  kind <- function(...) match(relations_by_sex(...), kinds)
  of_pairs <- data.frame(
    zygosity = kind(relation, people, pairs[, 1], pairs[, 2]), low = group[pairs[, 1]],
    high = group[pairs[, 2]]
  )
  of_people <- data.frame(
    zygosity = kind(as.character(people$zygosity), people, everyone, everyone), group_span(people)
  )
  keys <- vctrs::vec_unique(vctrs::vec_rbind(of_people, of_pairs))
  keys <- keys[order(keys$zygosity, keys$low != keys$high, keys$low, keys$high), ]
  members <- function(table) {
    split(seq_len(nrow(table)), factor(vctrs::vec_match(table, keys), seq_len(nrow(keys))))
  }
  Map(vctrs::vec_chop(keys), members(of_people), members(of_pairs), f = function(key, rows, own) {
    list(
      zygosity = kinds[key$zygosity], across = key$low != key$high,
      group = paste(levels(people$group)[unique(c(key$low, key$high))], collapse = "-"),
      rows = rows, pairs = pairs[own, , drop = FALSE]
    )
  })
}

# The `low` and `high` group in each person's set of twins. A sibling is a set of one.
group_span <- function(people) {
  group <- as.integer(people$group)
  is_sibling <- people$zygosity == "sibling"
  set <- group_index(people$family, people$zygosity, is_sibling * seq_along(group))
  sorted <- group[order(set, group)]
  last <- cumsum(tabulate(set))
  span <- data.frame(low = sorted[last - tabulate(set) + 1][set], high = sorted[last][set])
  # Where the groups are the sexes, the label of a single twin says that the other is missing.
  labelled <- people$opposite_sex %||% FALSE
  differs <- (span$low != span$high)[labelled & tabulate(set)[set] > 1]
  if (nlevels(people$group) == 2 && length(differs) > 0 && mean(differs) > 0.9) {
    span[labelled, ] <- list(1L, 2L)
  }
  span
}

is_of_siblings <- function(cell) endsWith(cell$zygosity, "sibling")
