# How the members of a family of two generations are linked through spouses. A parent's "gift" is
# all that they pass on to a child, in genes and by example.

# Twins and siblings as the children of a pedigree.
kin_of_children <- function(people) {
  ties <- lapply(family_ties(people), function(tie) group_index(people$family, tie))
  parents <- c(0L, max(ties$mother), max(ties$mother) + max(ties$father))
  founders <- c(people$family[!duplicated(ties$mother)], people$family[!duplicated(ties$father)])
  alone <- -seq_along(founders)
  pedigree <- vctrs::data_frame(
    family = c(founders, people$family), mother = c(0L * alone, ties$mother),
    father = c(0L * alone, ties$father + parents[2]), genotype = c(alone, ties$genotype),
    birth = c(alone, ties$birth), home = c(alone, ties$household)
  )
  sorted <- order(pedigree$family)
  pedigree <- reorder_pedigree(pedigree, sorted)
  new_kin(order(sorted)[parents[3] + seq_len(nrow(people))], pedigree, "pedigree")
}

# The pedigree without the ancestors who link nobody analysed, if that leaves two generations.
two_generations <- function(kin) {
  pedigree <- attr(kin, "source")
  is_analysed <- seq_len(nrow(pedigree)) %in% kin_nodes(kin)
  couples <- vctrs::vec_unique(pedigree[pedigree$mother > 0, c("mother", "father")])
  repeat {
    children <- tabulate(c(pedigree$mother, pedigree$father), nrow(pedigree))
    is_idle <- c(FALSE, !is_analysed & children == 1 & pedigree$mother == 0)
    cut <- pedigree$mother > 0 & (!is_analysed & children == 0 |
      is_idle[pedigree$mother + 1L] & is_idle[pedigree$father + 1L])
    if (!any(cut)) break
    pedigree$mother[cut] <- pedigree$father[cut] <- 0L
  }
  is_known <- is_analysed | children > 0
  couples <- couples[is_known[couples$mother] & is_known[couples$father], ]
  if (all(pedigree$mother[unlist(couples)] == 0)) structure(pedigree, couples = couples)
}

# Two parents are at `distance` 0 if they are one person, 1 if they are spouses, 2 if they have had
# the same spouse, and so on.
marriage_distances <- function(couples, count) {
  spouses <- vctrs::data_frame(first = unlist(couples), second = unlist(rev(couples)))
  newest <- known <- vctrs::data_frame(first = seq_len(count), second = seq_len(count))
  distance <- integer(count)
  while (nrow(newest) > 0) {
    found <- matching_pairs(newest$second, spouses$first)
    newest <- vctrs::vec_unique(vctrs::data_frame(
      first = newest$first[found$first], second = unname(spouses$second[found$second])
    ))
    newest <- vctrs::vec_slice(newest, !vctrs::vec_in(newest, known))
    distance <- c(distance, rep(max(distance) + 1L, nrow(newest)))
    known <- vctrs::vec_c(known, newest)
  }
  list(pairs = known, distance = distance)
}

# The kernel "mating g d" counts the links between two people that run through g gifts and join
# parents at distance d. "mating 0 1" is called "spouses". F is shared by those of one genotype.
mating_shares <- function(kin, first, second) {
  pedigree <- two_generations(kin)
  marriages <- marriage_distances(attr(pedigree, "couples"), nrow(pedigree))
  first <- kin_nodes(kin)[first]
  second <- kin_nodes(kin)[second]
  is_child <- pedigree$mother > 0
  givers <- cbind(ifelse(is_child, pedigree$mother, seq_along(is_child)), pedigree$father)
  distance <- matrix(ncol = 4, marriages$distance[vctrs::vec_match(
    vctrs::data_frame(
      first = c(givers[first, c(1, 1, 2, 2)]), second = rep(c(givers[second, ]), 2)
    ),
    marriages$pairs
  )])
  is_same <- pedigree$genotype[first] == pedigree$genotype[second]
  distance[is_same, ] <- NA
  gifts <- is_child[first] + is_child[second]
  kinds <- vctrs::vec_unique(vctrs::data_frame(gifts = rep(gifts, 4), distance = c(distance)))
  kinds <- vctrs::vec_sort(vctrs::vec_slice(kinds, !is.na(kinds$distance)))
  shares <- Map(kinds$gifts, kinds$distance, f = function(g, d) {
    (gifts == g) * rowSums(distance == d, na.rm = TRUE)
  })
  names(shares) <- sub(
    "^mating 0 1$", "spouses", sprintf("mating %d %d", kinds$gifts, kinds$distance)
  )
  c(list(F = is_same + 0), shares)
}
