# What two people of a pedigree share, and what they are to each other.

# Twice the kinship of each `first` and `second` (`shared`), and everyone's `segregation` variance.
additive_relatedness <- function(pedigree, first = integer(), second = integer()) {
  genotype <- c(0L, pedigree$genotype)
  lines <- list(
    mother = genotype[pedigree$mother + 1L], father = genotype[pedigree$father + 1L],
    family = pedigree$family
  )
  run_engine(function(job) {
    pedigree_relatedness_cpp(lines, genotype[first + 1L], genotype[second + 1L], job)
  }, "Tracing relatives", 1, 1)
}

pedigree_shares <- function(pedigree, first, second, components) {
  same <- function(tie) (pedigree[[tie]][first] == pedigree[[tie]][second]) + 0
  lapply(stats::setNames(nm = components), function(name) {
    switch(EXPR = name,
      A = additive_relatedness(pedigree, first, second)$shared, C = same("home"),
      D = pmax(fraternity(pedigree, first, second), same("genotype")), T = same("birth"),
      E = (first == second) + 0
    )
  })
}

# The chance that two people have both genes of a locus in common by descent, if neither is inbred.
fraternity <- function(pedigree, first, second) {
  at <- which(pedigree$mother[first] > 0 & pedigree$mother[second] > 0)
  mother <- pedigree$mother
  father <- pedigree$father
  i <- first[at]
  j <- second[at]
  parents <- matrix(ncol = 4, additive_relatedness(
    pedigree, c(mother[i], father[i], mother[i], father[i]),
    c(mother[j], father[j], father[j], mother[j])
  )$shared)
  chance <- (parents[, 1] * parents[, 2] + parents[, 3] * parents[, 4]) / 4
  replace(numeric(length(first)), at, pmin(chance, 1))
}

# The pairs among `nodes`, by their places there. Where two names apply, the first is taken.
pedigree_pairs <- function(pedigree, nodes) {
  kinds <- pedigree_links(pedigree, nodes)
  place <- match(seq_len(nrow(pedigree)), nodes)
  first <- place[unlist(lapply(kinds, `[[`, 1), use.names = FALSE)]
  second <- place[unlist(lapply(kinds, `[[`, 2), use.names = FALSE)]
  kept <- which(first != second)
  pairs <- vctrs::data_frame(first = pmin(first, second)[kept], second = pmax(first, second)[kept])
  distinct <- vctrs::vec_unique_loc(pairs)
  pairs$relation <- rep(names(kinds), vapply(kinds, nrow, 0L))[kept]
  pairs <- vctrs::vec_slice(pairs, distinct)
  housed <- which(pairs$relation == "adoptive or step")
  shared <- additive_relatedness(pedigree, nodes[pairs$first[housed]], nodes[pairs$second[housed]])
  vctrs::vec_slice(pairs, !seq_len(nrow(pairs)) %in% housed[shared$shared > 0])
}

# By kind, pairs of places in the pedigree.
pedigree_links <- function(pedigree, nodes) {
  link <- function(first, second) vctrs::data_frame(first = first, second = second)
  child <- which(pedigree$mother > 0)
  couples <- link(pedigree$mother[child], pedigree$father[child])
  descent <- link(c(couples$first, couples$second), c(child, child))
  then_child <- function(links) {
    found <- matching_pairs(links$second, descent$first)
    link(links$first[found$first], descent$second[found$second])
  }
  among <- function(people, key) {
    found <- matching_pairs(key, key)
    found <- vctrs::vec_slice(found, people[found$first] != people[found$second])
    link(people[found$first], people[found$second])
  }
  full <- among(child, couples)
  same <- function(tie) pedigree[[tie]][full$first] == pedigree[[tie]][full$second]
  clones <- vctrs::vec_slice(full, same("genotype"))
  uncles <- lapply(list(clones, vctrs::vec_slice(full, !same("genotype"))), then_child)
  cousins <- lapply(uncles, function(links) then_child(link(links$second, links$first)))
  list(
    MZ = clones, DZ = vctrs::vec_slice(full, same("birth")), sibling = full,
    "parent-child" = descent, "avuncular via MZ" = uncles[[1]],
    "half sibling" = among(descent$second, descent$first), grandparent = then_child(descent),
    avuncular = uncles[[2]], "cousins via MZ" = cousins[[1]], cousins = cousins[[2]],
    spouses = vctrs::vec_unique(couples), "adoptive or step" = among(nodes, pedigree$home[nodes])
  )
}
