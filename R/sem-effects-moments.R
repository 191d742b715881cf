# The matrices of the kernels in R/sem-effects-kernels.R, on a structure's tape.

# A structure's `variables`, each with the `role` of the relative whose trait it is, or "", and the
# variable that it `stands_for`: that trait in its group, or else itself.
with_relative_roles <- function(variables, relatives) {
  found <- match(variables$name, relatives$name)
  own <- which(!is.na(found))
  variables$role <- replace(character(length(found)), own, relatives$role[found[own]])
  variables$stands_for <- seq_along(found)
  if (length(own) > 0) {
    traits <- vctrs::data_frame(name = relatives$trait[found[own]], group = variables$group[own])
    variables$stands_for[own] <- vctrs::vec_match(traits, variables[c("name", "group")])
  }
  variables
}

# The parameters that are relatives' paths. Their loops are unstable far from 0, so searches start
# near it.
gentle_parameters <- function(structure) {
  role <- structure$variables[["role"]][structure$table$from[parameter_row(structure$table)]]
  which(nzchar(role))
}

# Fills in the covariances of the kernels of `effects`, from effect_kernels().
with_effect_covariances <- function(structure, effects) {
  if (is.null(effects)) {
    return(structure)
  }
  words <- word_nodes(structure, effects$words)
  chains <- chain_nodes(structure, effects$chains)
  listed <- effects$terms
  terms <- vector("list", nrow(listed))
  for (own in split(seq_along(terms), group_index(listed$first, listed$second))) {
    ends <- words[c(listed$first[own[1]], listed$second[own[1]])]
    terms[own] <- all_products(all_products(ends[1], chains[listed$chain[own]]), list(t(ends[[2]])))
  }
  # The components' own kernels hold a person's own part already.
  plain <- which(is_plain_term(listed, effects$chains))
  terms[plain] <- Map(`-`, terms[plain], chains[listed$chain[plain]])
  size <- nrow(structure$variables)
  sums <- matrix(weighted_sum(terms, effects$weights), size^2)
  names <- colnames(effects$shared)
  for (k in seq_len(ncol(sums))) {
    x <- matrix(sums[, k], size)
    x[upper.tri(x)] <- t(x)[upper.tri(x)]
    if (!effects$is_symmetric[k]) diag(x) <- zero_node
    structure$covariances[[names[k]]] <- as_nodes(x, structure$tape)
  }
  structure$covariances[[average_effect_kernel]] <- average_effect(structure, effects)
  structure
}

# Variables x variables: what the traits of a relative in this `role` do to a person's variables.
role_paths <- function(structure, effects, role) {
  variables <- structure$variables
  paths <- zero_nodes(nrow(variables), nrow(variables), structure$tape)
  own <- which(variables$role == role)
  paths[variables$role == "", variables$stands_for[own]] <- effects[variables$role == "", own]
  paths
}

# Each word's matrix.
word_nodes <- function(structure, words) {
  effects <- component_effects(structure, "")
  if ("sibling" %in% structure$variables$role) {
    return(sibling_nodes(structure, role_paths(structure, effects, "sibling"), words[-1]))
  }
  variables <- structure$variables
  causes <- variables$stands_for[variables$role %in% parent_roles]
  c(list(constant_nodes(diag(nrow(variables)), structure$tape)), lapply(words[-1], function(word) {
    paths <- role_paths(structure, effects, word$role)
    returning <- causes[rowSums(!is_zero(paths[causes, , drop = FALSE])) > 0]
    if (length(returning) > 0) abort_endless_descent(variables$name[returning[1]])
    paths
  }))
}

abort_endless_descent <- function(trait) {
  abort_heritwin(c(
    "{.field {trait}} acts on the children and is itself moved by a parent, so the paths would run
     through every generation.",
    i = "Give the parents' values one column and the children's another, as in
         {.code child_y ~ parent.adult_y}.",
    i = 'For one trait in twins and their parents, {.code type = "afe"} fits cultural transmission.'
  ))
}

# With own parts v, paths P and the sibship's sum s, a person's values are z = v + P (s - z), and so
# U v + U P s for U = (I + P)^-1. Summed over the sibship, that gives s from the own parts.
sibling_nodes <- function(structure, paths, words) {
  variables <- structure$variables
  tape <- structure$tape
  group <- match(variables$group, unique(variables$group))
  is_trait <- t(outer(variables$trait, seq_len(max(variables$trait, na.rm = TRUE)), `==`))
  is_trait[is.na(is_trait)] <- FALSE
  summed <- function(weights) constant_nodes(sweep(is_trait, 2, weights[group], `*`), tape)
  own <- total_effects(-paths)
  of_sum <- node_product(node_product(own, paths), t(summed(rep(1, max(group)))))
  c(list(own), lapply(words, function(word) {
    loop <- total_effects(node_product(summed(word$counts), of_sum))
    given <- node_product(summed(seq_len(max(group)) == word$group), own)
    node_product(node_product(of_sum, loop), given)
  }))
}

# The matrices of effect_chains(), in its order. A marriage joins all that covaries with one
# spouse's trait to all that covaries with the other's, by their correlation over the trait's
# variance. That is the copath of path analysis.
chain_nodes <- function(structure, chains) {
  table <- structure$table
  parts <- unname(structure$covariances[unlist(chains[lengths(chains) == 1])])
  rows <- which(structure$variables$role[table$from] == "spouse")
  if (length(chains) == length(parts)) {
    return(parts)
  }
  marriage <- zero_nodes(nrow(parts[[1]]), nrow(parts[[1]]), structure$tape)
  at <- cbind(table$to[rows], table$to[rows])
  marriage[at] <- as_nodes(table$node[rows], structure$tape) / Reduce(`+`, lapply(parts, `[`, at))
  married <- all_products(list(marriage), parts)
  once <- all_products(parts, married)
  c(parts, once, all_products(once, married))
}

# Each square matrix of nodes in `left` times each in `right`, as one product.
all_products <- function(left, right) {
  size <- nrow(left[[1]])
  bound <- function(bind, x) as_nodes(do.call(bind, lapply(x, unclass)), tape_of(left[[1]]))
  product <- node_product(bound(rbind, left), bound(cbind, right))
  unlist(recursive = FALSE, lapply(seq_along(left) - 1L, function(i) {
    lapply(seq_along(right) - 1L, function(j) {
      product[i * size + seq_len(size), j * size + seq_len(size), drop = FALSE]
    })
  }))
}

# Each group's mean of its people's own entries.
average_effect <- function(structure, effects) {
  entries <- effects$entries
  group <- match(structure$variables$group, unique(structure$variables$group))
  is_self <- entries$first == seq_along(entries$first)
  average <- zero_nodes(length(group), length(group), structure$tape)
  for (own in unique(group)) {
    weights <- entry_means(effects$shared, entries, which(is_self & entries$first_group == own))
    found <- weighted_sum(structure$covariances[colnames(effects$shared)], weights)
    average[group == own, group == own] <- found[group == own, group == own]
  }
  average
}

entry_means <- function(shared, entries, rows, at = rows) {
  colSums(shared[at, , drop = FALSE] * entries$weight[rows]) / sum(entries$weight[rows])
}

# A sibling's path and its reciprocal fit alike, and a correlation cannot pass 1. At 1 itself the
# family's matrix is singular, so a search that ran there would not converge.
largest_loop <- 0.9

# The rows that regress a trait on the same trait of a relative.
is_loop_row <- function(structure) {
  from <- structure$table$from
  nzchar(
    structure$variables$role[from]
  ) & structure$variables$stands_for[from] == structure$table$to
}

effect_constraints <- function(structure) {
  table <- structure$table
  is_loop <- is_loop_row(structure)
  rows <- which(is_loop & !is.na(table$tie) & !duplicated(table$tie))
  fixed <- which(is_loop & abs(table$value) >= 1)
  if (length(fixed) > 0) {
    abort_heritwin("{.code {row_text(table[fixed[1], ])}} must lie between -1 and 1.")
  }
  if (length(rows) > 0) {
    nodes <- as_nodes(table$node[rows], structure$tape)
    limit <- as.vector(constant_nodes(rep(largest_loop, 2 * length(rows)), structure$tape))
    new_constraints(structure, limit, as.vector(c(nodes, -nodes)), FALSE, row_text(table[rows, ]))
  }
}

# Relatives' effects give each kind of relative its own variance, too. This works out again the
# `quantities` that are correlations of relatives. Any `error` is as in share_quantities().
with_effect_correlations <- function(quantities, built, error = NULL) {
  entries <- built$kernels$effects$entries
  if (is.null(entries)) {
    return(quantities)
  }
  groups <- levels(built$data$people$group)
  spans <- `diag<-`(outer(groups, groups, paste, sep = "-"), groups)
  label <- spans[cbind(entries$first_group, entries$second_group)]
  name <- paste0("r", built$kernels$pairs$relation)
  for (k in which(quantities$component %in% name)) {
    rows <- which(name == quantities$component[k] & label == quantities$group[k])
    if (length(rows) == 0) next
    moments <- pair_moments(built, rows, quantities$effect[k], error)
    quantities[k, quantity_fields] <- new_quantities(
      moments$covariance / sqrt(moments$first * moments$second), -1, 1, moments[-1],
      quantities$may_vanish[k]
    )[quantity_fields]
  }
  quantities
}

# The mean `covariance` in one `effect` of the people in these `rows` of the entries, and the
# variances of the `first` and the `second` of them.
pair_moments <- function(built, rows, effect, error) {
  structure <- built$structure
  entries <- built$kernels$effects$entries
  groups <- c(entries$first_group[rows[1]], entries$second_group[rows[1]])
  groups <- levels(built$data$people$group)[groups]
  ends <- vctrs::vec_match(
    vctrs::data_frame(name = effect, group = groups), structure$variables[c("name", "group")]
  )
  mean_of <- function(at, i, j) {
    signs <- ifelse(structure$components$kind == "asymmetry", sign(i - j), 1)
    weights <- entry_means(built$kernels$shared, entries, rows, at) * signs
    weighted_sum(lapply(structure$covariances, `[`, i, j), weights)
  }
  noise <- error[[match(groups[1], names(error))]][structure$variables$trait[ends[1]]] %||% 0
  list(
    covariance = mean_of(rows, ends[1], ends[2]),
    first = mean_of(entries$first[rows], ends[1], ends[1]) - noise,
    second = mean_of(entries$second[rows], ends[2], ends[2]) - noise
  )
}
