# The kernels of relatives' effects. With paths between people, a family's traits are a sum over
# "words", each a matrix G among people times a matrix M among variables, applied to everyone's own
# parts. Those covary by a sum over "chains", each a kernel K times a matrix S. So the family's
# covariance is a sum of terms, G K G' by M S M', for each word, chain and second word.
#
# The terms' kernels are numbers, and few of them are independent. Those become kernels of the
# model, and R/sem-effects-moments.R gives them their matrices.

# This kernel is empty. Its matrix is what the others add to the average person's variance.
average_effect_kernel <- "relatives"

is_effect_kernel <- function(names) startsWith(names, average_effect_kernel)

# For sem_kernels(), whose families have this `pattern`, or NULL without relatives' effects. Returns
#   shared         the new kernels, with a row for each row of pattern_pairs()
#   is_symmetric   by kernel. The others are antisymmetric
#   words, chains  their descriptions, and the `terms` that are made of them
#   weights        kernels x terms: how much of each term's matrix a kernel's holds
#   entries        from describe_entries(), and what is `seen`, from seen_entries()
effect_kernels <- function(data, model, pattern) {
  if (is.null(structure_of(model)$relatives)) {
    return(NULL)
  }
  families <- example_families(data, model, pattern)
  has_siblings <- has_relatives(model, "sibling")
  words <- if (has_siblings) sibling_words(families) else parent_words(model)
  chains <- effect_chains(model)
  terms <- expand.grid(
    first = seq_along(words), second = seq_along(words), chain = seq_along(chains),
    KEEP.OUT.ATTRS = FALSE
  )
  columns <- do.call(rbind, lapply(families, term_kernels, words, chains))
  # Parents' paths leave each person's own part as it is, which the components' kernels hold.
  is_used <- colSums(abs(columns)) > 1e-9 & (has_siblings | !is_plain_term(terms, chains))
  entries <- describe_entries(families, data, pattern)
  found <- independent_kernels(columns[, is_used, drop = FALSE], entries$mirror)
  c(found, list(
    words = words, chains = chains, terms = terms[is_used, ], entries = entries,
    seen = if (!has_siblings) seen_entries(families, data, pattern, model$components)
  ))
}

is_plain_term <- function(terms, chains) {
  terms$first == 1 & terms$second == 1 & lengths(chains)[terms$chain] == 1
}

# By pattern, its whole_family_matrices(), with the `places` of those analysed, and each member's
# `group`. Someone who is not analysed is in the group of the first sibling or relative who is.
example_families <- function(data, model, pattern) {
  matrices <- whole_family_matrices(data$everyone, model$components)
  start <- first_rows(data$people$family)
  lapply(first_rows(pattern), function(family) {
    own <- data$everyone$pattern[family]
    found <- c(matrices[[own]], list(places = data$everyone$places[[own]]))
    group <- .subset(data$people$group, start[family] - 1L + seq_along(found$places))
    sibling <- match(found$home, found$home[found$places], 1L, incomparables = NA)
    found$group <- replace(group[sibling], found$places, group)
    # By member: how many of each group grow up in their home. A parent there counts as one alone.
    home <- group_index(ifelse(is.na(found$home), -seq_along(found$home), found$home))
    in_group <- outer(found$group, seq_len(nlevels(data$people$group)), `==`) + 0
    c(found, list(sibship = home, counts = unname(rowsum(in_group, home)[home, , drop = FALSE])))
  })
}

# The first word is always a person's own part. A sibling's word sums the members of one `group`, in
# sibships that have these `counts` of each group.
sibling_words <- function(families) {
  counts <- lapply(families, function(family) family$counts[family$places, , drop = FALSE])
  counts <- vctrs::vec_unique(do.call(rbind, counts))
  at <- true_cells(counts > 0)
  c(list(list(role = "self")), lapply(seq_len(nrow(at)), function(k) {
    list(role = "sibling", counts = counts[at[k, 1], ], group = at[k, 2])
  }))
}

parent_words <- function(model) {
  roles <- intersect(parent_roles, structure_of(model)$relatives$role)
  lapply(c("self", roles), function(role) list(role = role))
}

word_matrix <- function(word, family) {
  switch(word$role,
    self = diag(length(family$group)),
    parent = family$mother + family$father,
    sibling = outer(family$sibship, family$sibship, `==`) *
      outer(colSums(t(family$counts) != word$counts) == 0, family$group == word$group),
    family[[word$role]]
  )
}

# A chain is one component or, where spouses are alike, two or three that are joined by marriages.
effect_chains <- function(model) {
  chains <- longest <- as.list(model$components)
  for (marriage in seq_len(2 * has_relatives(model, "spouse"))) {
    longest <- unlist(lapply(longest, function(x) Map(c, list(x), model$components)), FALSE)
    chains <- c(chains, longest)
  }
  chains
}

# Two marriages are joined by siblings, as those of twins are. Longer chains add little, and are
# left out.
chain_kernel <- function(chain, family) {
  kernels <- family[chain]
  if (length(chain) == 3) kernels[[2]] <- kernels[[2]] * family$sibling
  kernel <- Reduce(function(a, b) a %*% family$spouse %*% b, kernels)
  if (!identical(chain, c("A", "A"))) {
    return(kernel)
  }
  # At equilibrium, alike parents leave a child's genes less to vary by, and the variance stays.
  kernel - family$A + tcrossprod(family$A[, family$is_founder, drop = FALSE])
}

# The entries among those analysed x the terms.
term_kernels <- function(family, words, chains) {
  size <- length(family$places)
  stacked <- do.call(rbind, lapply(words, function(word) {
    word_matrix(word, family)[family$places, , drop = FALSE]
  }))
  do.call(cbind, lapply(chains, function(chain) {
    products <- tcrossprod(stacked %*% chain_kernel(chain, family), stacked)
    matrix(
      aperm(array(products, c(size, length(words), size, length(words))), c(1, 3, 2, 4)), size^2
    )
  }))
}

# For each row of pattern_pairs(): the rows of its `mirror` image and of its `first` and `second`
# member with themselves, those members' groups, and the `weight` of its families.
describe_entries <- function(families, data, pattern) {
  size <- lengths(lapply(families, `[[`, "places"))
  owner <- rep(seq_along(size), size^2)
  entry <- sequence(size^2) - 1L
  i <- entry %% size[owner]
  j <- entry %/% size[owner]
  row <- function(i, j) (cumsum(size^2) - size^2)[owner] + i + size[owner] * j + 1L
  group <- unlist(lapply(families, function(family) family$group[family$places]))
  before <- (cumsum(size) - size)[owner] + 1L
  list(
    mirror = row(j, i), first = row(i, i), second = row(j, j), first_group = group[before + i],
    second_group = group[before + j], weight = group_sums(data$weight, pattern)[owner]
  )
}

# The engine's kernels are symmetric or antisymmetric, so the terms' `columns` are split into those
# parts. Of each part, the independent columns are kept.
independent_kernels <- function(columns, mirror) {
  parts <- lapply(c(1, -1), function(sign) {
    part <- round((columns + sign * columns[mirror, , drop = FALSE]) / 2, 12)
    distinct <- vctrs::vec_unique(part)
    decomposition <- qr(distinct)
    kept <- decomposition$pivot[seq_len(decomposition$rank)]
    weights <- if (length(kept) > 0) qr.coef(decomposition, distinct)[kept, , drop = FALSE]
    list(shared = part[, kept, drop = FALSE], weights = weights)
  })
  shared <- cbind(parts[[1]]$shared, parts[[2]]$shared)
  weights <- rbind(parts[[1]]$weights, parts[[2]]$weights)
  colnames(shared) <- paste(average_effect_kernel, seq_len(ncol(shared)))
  list(
    shared = cbind(shared, matrix(0, nrow(shared), dimnames = list(NULL, average_effect_kernel))),
    weights = weights * (abs(weights) > 1e-10),
    is_symmetric = c(seq_len(ncol(shared)) <= ncol(parts[[1]]$shared), TRUE)
  )
}

# By component other than A, a traits x traits matrix: whether any two people who share it have
# those traits, or for E, any one person.
seen_entries <- function(families, data, pattern, components) {
  has <- !is.na(data$y)
  member <- sequence(tabulate(data$people$family))
  of_person <- pattern[data$people$family]
  by_place <- Map(split(seq_along(member), of_person), f = function(rows) {
    rowsum(has[rows, , drop = FALSE] + 0, member[rows])
  })
  lapply(rlang::set_names(setdiff(components, "A")), function(name) {
    if (name == "E") {
      return(crossprod(has) > 0)
    }
    counts <- Reduce(`+`, Map(families, by_place, f = function(family, own) {
      kernel <- family[[name]][family$places, family$places, drop = FALSE]
      crossprod(own, `diag<-`(kernel, 0) %*% own)
    }))
    counts > 0 & outer(diag(counts) > 0, diag(counts) > 0)
  })
}

# describe_components(), with the kernels of `effects` described. None has parameters of its own.
with_effect_components <- function(components, effects) {
  own <- which(is_effect_kernel(components$name))
  if (length(own) > 0) {
    components$kind[own] <- ifelse(effects$is_symmetric, "relatives", "asymmetry")
    components$own[own] <- components$name[own] == average_effect_kernel
    components$spans[own] <- FALSE
  }
  components
}
