# Families with the members who are not analysed. A sibling or a parent has an effect whether or not
# they have a value, or even a row.

# From twin_sample(). Families of one `pattern` have the same pedigree. Each pattern has one example
# in the `pedigree`, as the family of that number, and the `places` there of those analysed.
whole_families <- function(sample) {
  people <- sample$people
  kin <- people[["kin"]] %||% kin_of_everyone(sample)
  if (!is_pedigree(kin)) {
    return(NULL)
  }
  is_twin <- !has_zygosity(people$zygosity, "sibling")
  whole <- with_unlisted(attr(kin, "source"), kin_nodes(kin), people$zygosity, is_twin)
  pedigree <- whole$pedigree
  pattern <- pedigree_shapes(pedigree, whole$nodes, people$family)
  family <- group_index(pedigree$family)
  member <- replace(integer(length(family)), whole$nodes, sequence(tabulate(people$family)))
  kept <- members_of(family[whole$nodes[first_rows(people$family)]][first_rows(pattern)], family)
  examples <- vctrs::vec_slice(pedigree, kept)
  ties <- c("mother", "father", "genotype")
  examples[ties] <- lapply(examples[ties], match, kept, 0L)
  examples$family <- group_index(examples$family)
  places <- lapply(split(member[kept], examples$family), function(x) match(seq_len(max(x)), x))
  list(pattern = pattern, pedigree = examples, places = unname(places))
}

# Numbers the families, equally where they are the same `nodes` of like pedigrees. Whatever two
# people share is then the same in each.
pedigree_shapes <- function(pedigree, nodes, family) {
  whole <- group_index(pedigree$family)
  start <- first_rows(whole)[whole] - 1L
  relative <- function(at) pmax.int(at - start, 0L)
  first_with <- function(tie) {
    set <- group_index(whole, tie)
    first_rows(set)[set] - start
  }
  member <- replace(integer(length(whole)), nodes, sequence(tabulate(family)))
  shape <- family_sequences(family = whole, group_index(
    relative(pedigree$mother), relative(pedigree$father), relative(pedigree$genotype),
    first_with(pedigree$birth), first_with(pedigree$home), member
  ))
  group_index(shape[whole[nodes[first_rows(family)]]])
}

# The people analysed, in a pedigree that also has the rows of their families that were left out.
kin_of_everyone <- function(sample) {
  people <- sample$people
  given <- sample$given
  family <- people$family[match(given$family_id, people$family_id)]
  absent <- setdiff(which(!is.na(family) & !is.na(given$zygosity)), sample$rows)
  everyone <- vctrs::vec_rbind(
    people, vctrs::data_frame(family = family[absent], zygosity = given$zygosity[absent])
  )
  if (!is.null(everyone[["unshared"]])) everyone$unshared[is.na(everyone$unshared)] <- 0
  sorted <- order(everyone$family)
  kin_of_children(vctrs::vec_slice(everyone, sorted))[order(sorted)[seq_len(nrow(people))]]
}

# The `pedigree` with parents for each of the `nodes`, and a co-twin for each twin who has none, and
# those `nodes` in it.
with_unlisted <- function(pedigree, nodes, zygosity, is_twin) {
  pedigree <- pedigree[pedigree_columns]
  count <- nrow(pedigree)
  founders <- nodes[pedigree$mother[nodes] == 0]
  added <- count + seq_len(2 * length(founders))
  pedigree$mother[founders] <- count + seq_along(founders)
  pedigree$father[founders] <- count + length(founders) + seq_along(founders)
  apart <- function(tie) max(tie) + seq_along(added)
  parents <- vctrs::data_frame(
    family = rep(pedigree$family[founders], 2), mother = 0L, father = 0L, genotype = added,
    birth = apart(pedigree$birth), home = apart(pedigree$home)
  )
  is_lone <- is_twin & !vctrs::vec_duplicate_detect(pedigree[c("family", "birth")])[nodes]
  cotwins <- vctrs::vec_slice(pedigree, nodes[is_lone])
  is_dz <- has_zygosity(zygosity[is_lone], "DZ")
  cotwins$genotype[is_dz] <- count + length(added) + which(is_dz)
  pedigree <- vctrs::vec_rbind(pedigree, parents, cotwins)
  sorted <- order(pedigree$family, !seq_len(nrow(pedigree)) %in% added)
  list(pedigree = reorder_pedigree(pedigree, sorted), nodes = order(sorted)[nodes])
}

# By pattern of whole_families(), matrices among all its members: what they share of each of the
# `components`, and who is whose `mother`, `father`, `spouse` and, by birth, `sibling`. Each member
# also has a `home` of children who grow up together, and `is_founder` or not.
whole_family_matrices <- function(whole, components) {
  pedigree <- whole$pedigree
  at <- entry_rows(pedigree$family, seq_along(whole$places))
  shares <- pedigree_shares(pedigree, at$first, at$second, components)
  is_child <- pedigree$mother > 0
  same <- function(tie) pedigree[[tie]][at$first] == pedigree[[tie]][at$second]
  shares$mother <- pedigree$mother[at$first] == at$second
  shares$father <- pedigree$father[at$first] == at$second
  shares$sibling <- (same("mother") | same("father")) & is_child[at$first] & at$first != at$second
  parents <- c(pedigree$mother[is_child], pedigree$father[is_child])
  housed <- parents[pedigree$home[parents] == pedigree$home[is_child]]
  home <- replace(group_index(pedigree$home), c(housed, which(!is_child)), NA)
  Map(split(seq_along(at$family), at$family), split(seq_along(home), pedigree$family),
    f = function(entries, members) {
      own <- lapply(shares, function(x) square_matrix(x[entries] + 0))
      couples <- crossprod(own$mother, own$father) > 0
      c(
        own,
        list(spouse = couples + t(couples), home = home[members], is_founder = !is_child[members])
      )
    }
  )
}
