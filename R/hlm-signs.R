# A factor whose paths are all free fits alike with either sign, and factors of one kind fit alike
# in any order. The sampler may pass between those copies of the posterior, so each draw is taken to
# the one copy in which its factors are most like those of the other draws.

# A list of sets of factors that can change places. Each factor has the inputs that are its
# `loadings`, those that are `signed`, and `all` of its own. `inputs` are by parameter of the table.
factor_symmetries <- function(built, inputs, sources, model) {
  if (!"loading" %in% sources$parameters$class) {
    return(NULL)
  }
  generic <- generic_inputs(sources$parameters)
  nodes <- as_nodes(effect_entries(sources, model)$node, list2env(sources$tape))
  before <- node_values(nodes, generic)
  fits_alike <- function(moved) isTRUE(all.equal(node_values(nodes, moved), before))
  factors <- list()
  for (factor in candidate_factors(built, inputs)) {
    is_new <- !any(factor$loadings %in% unlist(lapply(factors, `[[`, "loadings")))
    if (is_new && fits_alike(replace(generic, factor$signed, -generic[factor$signed]))) {
      factors <- c(factors, list(factor))
    }
  }
  exchangeable_sets(factors, function(one, other) {
    all(length(one$all) > 0, length(one$all) == length(other$all)) &&
      fits_alike(replace(generic, c(one$all, other$all), generic[c(other$all, one$all)]))
  })
}

# Each group's factors alone, and then those of more groups at once.
candidate_factors <- function(built, inputs) {
  groups <- levels(built$data$people$group)
  sets <- unique(c(as.list(groups), joined_groups(groups, built$kernels$links), list(groups)))
  found <- unlist(lapply(sets, free_factors, structure = built$structure), recursive = FALSE)
  factors <- Map(found, names(found), f = function(factor, name) {
    own <- lapply(factor[c("loadings", "signed", "all")], function(ties) setdiff(inputs[ties], NA))
    c(own, name = name, kind = factor$kind)
  })
  unname(Filter(function(factor) length(factor$loadings) > 0, factors))
}

# Turning a factor turns the loadings on it of any higher one, which therefore comes later.
exchangeable_sets <- function(factors, can_swap) {
  signed <- unlist(lapply(factors, function(factor) setdiff(factor$signed, factor$loadings)))
  factors <- factors[order(vapply(factors, function(x) any(x$loadings %in% signed), NA))]
  sets <- list()
  for (factor in factors) {
    is_alike <- function(set) set[[1]]$kind == factor$kind && can_swap(set[[1]], factor)
    k <- Position(is_alike, sets, nomatch = length(sets) + 1)
    sets[[k]] <- c(sets[k][[1]], list(factor))
  }
  sets
}

# Those that the priors have too. A prior that favours one sign or order settles it.
prior_symmetries <- function(model) {
  priors <- model$priors[match(source_positions(model), model$priors$position), ]
  centre <- ifelse(priors$distribution == "student_t", priors$b, priors$a)
  is_even <- centre == 0 | priors$class == "cor"
  law <- group_index(priors[c("distribution", "a", "b", "c")])
  unlist(recursive = FALSE, lapply(model$sources$symmetries, function(set) {
    set <- Filter(function(factor) all(is_even[factor$signed]), set)
    unname(split(set, vapply(set, function(factor) toString(law[factor$all]), "")))
  }))
}

# `values` are the inputs x draws. Returns them settled, with the `moves` that did it: for each, the
# row that it came from, which is negative if its sign changed. The `references`, which are each
# set's loadings x factors, come from the draws unless they are given.
settle_factors <- function(values, symmetries, references = NULL) {
  state <- list(values = values, moves = row(values))
  leaders <- list()
  for (k in seq_along(symmetries)) {
    set <- symmetries[[k]]
    name <- toString(lapply(set, `[[`, "name"))
    references[k] <- list(references[k][[1]] %||% typical_loadings(state, set, leaders[[name]]))
    leaders[[name]] <- leaders[[name]] %||% references[[k]]
    state <- matched_factors(state, set, references[[k]])
  }
  c(state, list(references = references))
}

# The strongest factor comes first, and each loads positively on the whole. In a later group they
# follow those of the `leader` instead.
typical_loadings <- function(state, set, leader) {
  loadings <- function(values) {
    do.call(cbind, lapply(set, function(factor) rowMeans(values[factor$loadings, , drop = FALSE])))
  }
  reference <- loadings(state$values[, ncol(state$values), drop = FALSE])
  for (round in 1:8) reference <- loadings(matched_factors(state, set, reference)$values)
  if (identical(dim(leader), dim(reference))) {
    typical <- matrix(0, nrow(state$values))
    typical[unlist(lapply(set, `[[`, "loadings"))] <- reference
    return(loadings(matched_factors(list(values = typical), set, leader)$values))
  }
  reference <- reference[, order(-colSums(reference^2)), drop = FALSE]
  sweep(reference, 2, ifelse(colSums(reference) < 0, -1, 1), `*`)
}

# Each place in turn takes the remaining factor that is most like its `reference`.
matched_factors <- function(state, set, reference) {
  for (k in seq_along(set)) {
    likeness <- function(factor) c(reference[, k] %*% state$values[factor$loadings, , drop = FALSE])
    best <- k - 1 + max.col(abs(bind_columns(lapply(set[k:length(set)], likeness))), "first")
    for (other in setdiff(best, k)) {
      rows <- c(set[[k]]$all, set[[other]]$all)
      swapped <- c(set[[other]]$all, set[[k]]$all)
      for (part in names(state)) {
        state[[part]][rows, best == other] <- state[[part]][swapped, best == other]
      }
    }
    turned <- likeness(set[[k]]) < 0
    for (part in names(state)) {
      state[[part]][set[[k]]$signed, turned] <- -state[[part]][set[[k]]$signed, turned]
    }
  }
  state
}

# Settles the `values` and any `offsets` of the sampler's `result`, and adds the `references`. The
# coordinates are in this `order`.
with_settled_factors <- function(result, model, order) {
  symmetries <- prior_symmetries(model)
  if (length(symmetries) == 0) {
    return(result)
  }
  positions <- source_positions(model)
  settled <- settle_factors(result$values[positions, , drop = FALSE], symmetries)
  result$values[positions, ] <- settled$values
  if (nrow(result$offsets) > 0) {
    rows <- match(positions, order)
    x <- result$offsets[rows, , drop = FALSE] + result$mode[rows]
    moved <- x[cbind(c(abs(settled$moves)), c(col(x)))] * sign(settled$moves)
    result$offsets[rows, ] <- moved - result$mode[rows]
  }
  c(result, settled["references"])
}

# What the log density gains at the engine's `values` when all copies are folded onto one.
folded_density <- function(model, values, references) {
  symmetries <- prior_symmetries(model)
  if (length(symmetries) == 0) {
    return(0)
  }
  values <- values[source_positions(model), , drop = FALSE]
  moves <- settle_factors(replace(values, is.na(values), 0), symmetries, references)$moves
  counts <- lengths(symmetries)
  ifelse(colSums(moves != row(moves)) == 0, sum(counts * log(2), lfactorial(counts)), -Inf)
}
