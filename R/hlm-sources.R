# The components of people's latent effects, as nodes of a tape whose inputs are parameters.
#
# An effect is a sum of sources, one for each term: a constant, and then the moderators and any of
# their products. A component's rows run by group, effect and term, and then likewise for the
# factors that have shares of their own. A model's `sources` are
#   parameters   the tape's inputs, as parameter_rows() with their `pilot` values
#   tape         as a plain list
#   entries      of the components' lower triangles: `component`, `row`, `column`, the `node`, and
#                the node of the latent effects themselves (`drawn`), which lack an item's residual
#   factors      their sizes in the user's units, by name
#   personal     people x terms, without the constant
#   pooled       by component, the inputs that are SDs of the same variables
#   symmetries   from factor_symmetries()
#   links        from group_links(), with the component whose correlation is `free` there
#   notes        what the summary says of them
# and, for twin_paths(), the `traits`, the `form` and the `table`, with the nodes of its `ties`.

# `rough` is from rough_effects(). Returns the `sources`, and the `choices` made for them.
latent_sources <- function(model, rough, arguments = list(), is_variant = FALSE) {
  book <- new_book(max(model$people$family))
  basis <- describe_effects(basis_traits(model$latent), rough, model)
  components <- model$components
  is_structured <- components$stable & model$structure != "zygosity"
  found <- if (model$structure != "zygosity") {
    structured_sources(book, model, basis, arguments, is_variant)
  }
  sources <- found$sources %||% list(personal = matrix(0, nrow(model$people), 0))
  covariances <- c(
    unname(found$covariances[components$name[is_structured]]),
    free_covariances(book, model, basis, which(!is_structured), sources$personal)
  )
  sources$entries <- covariance_entries(covariances, found$residual, components$name)
  sources$parameters <- vctrs::vec_rbind(!!!book$parameters)
  sources$tape <- as.list(book$tape, sorted = TRUE)
  if (!is.null(found)) {
    if (!is_variant && !found$is_plain) check_sources_identified(sources, found$built, model)
    sources$symmetries <- factor_symmetries(found$built, found$inputs, sources, model)
  }
  list(sources = sources, choices = found$choices)
}

# The stable components of a structure, from its parameter table and its tape.
structured_sources <- function(book, model, basis, arguments, is_variant) {
  parsed <- parse_latent_model(arguments$model)
  traits <- latent_traits(model, parsed, arguments$equal %||% "none")
  check_enough_effects(traits, parsed, model)
  items <- if (!is.null(parsed)) answered_once(traits, model)
  sample <- latent_sample(model$people, model$variation, traits$name)
  form <- latent_form(sample, model, arguments, items, is_variant)
  built <- build_latent_structure(sample, form, traits)
  check_items(items, built, model$latent)
  is_basis <- identical(traits$label, basis$label)
  described <- if (is_basis) basis else describe_effects(traits, rough_traits(model, traits), model)
  stable <- model$components[model$components$stable, ]
  found <- table_parameters(book, built, described, if (!is_basis) basis, stable)
  place <- graft_tape(book$tape, built$structure$tape, found$ties)
  variables <- built$structure$variables
  factors <- shared_factors(built$table)
  weights <- source_weights(built$structure, traits, factors)
  on_sources <- constant_nodes(weights, book$tape)
  # The engine's covariance stays a little short of singular.
  residual <- (variables$name %in% items & variables$by == "") * (logistic_variance - 1e-4)
  list(
    built = built, inputs = found$inputs, is_plain = is.null(c(parsed, model$variation)),
    covariances = lapply(built$structure$covariances[stable$name], function(x) {
      transform_covariance(on_sources, as_nodes(array(place[x], dim(x)), book$tape))
    }),
    residual = if (length(items) > 0) weights %*% (residual * t(weights)),
    sources = list(
      factors = stats::setNames(variables$unit[match(factors, variables$name)], factors),
      personal = built$structure$personal, pooled = found$pooled, links = source_links(built),
      traits = traits, form = form, table = built$table, ties = found$ties,
      notes = structure_notes(built, arguments, model$variation)
    ),
    choices = item_choice(items)
  )
}

# Records the arithmetic of an `other` tape, with the nodes `inputs` as its parameters. Returns the
# place of each of its nodes.
graft_tape <- function(tape, other, inputs) {
  place <- seq_along(other$value)
  is_input <- other$operation == match("parameter", algebra_operations)
  is_new <- !is_input & place > one_node
  place[is_input] <- inputs[other$value[is_input] + 1]
  place[is_new] <- length(tape$value) + seq_len(sum(is_new))
  for (field in c("operation", "value")) tape[[field]] <- c(tape[[field]], other[[field]][is_new])
  for (field in c("node", "left", "right")) tape[[field]] <- c(tape[[field]], place[other[[field]]])
  place
}

# Sources x the structure's variables.
source_weights <- function(structure, traits, factors) {
  variables <- structure$variables
  terms <- c("", colnames(structure$personal))
  rows_for <- function(weights, names) {
    grid <- vctrs::vec_expand_grid(
      group = unique(variables$group), effect = seq_along(names), term = terms
    )
    padded <- cbind(weights, numeric(length(names)))
    padded[grid$effect, match(variables$name, names, length(names) + 1), drop = FALSE] *
      outer(grid$group, variables$group, `==`) * outer(grid$term, variables$by, `==`)
  }
  to_basis <- solve(traits$weights)
  to_basis[abs(to_basis) < 1e-13] <- 0
  rbind(rows_for(to_basis, traits$name), rows_for(diag(length(factors)), factors))
}

source_links <- function(built) {
  lapply(vctrs::vec_chop(built$kernels$links), function(link) {
    c(link, list(free = free_between(built$table, link), twins = linked_twins(built, link)))
  })
}

# The components `chosen`, whose covariances are all free: those of a zygosity, or of an occasion.
free_covariances <- function(book, model, basis, chosen, personal) {
  components <- model$components
  stretch <- if (length(chosen) > 0) occasion_stretch(book, model, personal)
  lapply(chosen, function(k) {
    effects <- components$effects[[k]]
    covariance <- zero_nodes(nrow(basis), nrow(basis), book$tape)
    if (length(effects) == 0) {
      return(covariance)
    }
    own <- vctrs::vec_slice(basis, effects)
    if (!components$stable[k]) {
      own$variance <- own$variance / 4
      own$sampling <- own$sampling * nrow(model$units) / nrow(model$people)
    }
    sds <- add_sds(book, own, components[k, ])
    correlations <- add_correlations(book, own$label, components[k, ])
    covariance[effects, effects] <- rescale_covariance(sds, correlations)
    if (is.null(stretch)) covariance else transform_covariance(stretch, covariance)
  })
}

# Occasions are noise too, so their effects have one scale for each group, and slopes on the
# moderators. Returns sources x effects, or NULL where nothing varies.
occasion_stretch <- function(book, model, personal) {
  groups <- levels(groups_of(model))
  moderators <- grep(product_mark, colnames(personal), value = TRUE, invert = TRUE)
  if (length(groups) + length(moderators) == 1) {
    return(NULL)
  }
  name <- model$occasions$name
  scales <- add_scales(book, sprintf("scale_%s__%s", name, groups[-1]))
  slopes <- add_slopes(
    book, sprintf("moderation_%s__%s", name, moderators), 1 / attr(personal, "spread")[moderators]
  )
  slopes <- c(one_node, slopes, rep(zero_node, ncol(personal) - length(moderators)))
  size <- length(model$latent$names)
  grid <- vctrs::vec_expand_grid(
    scale = c(one_node, scales), effect = seq_len(size), slope = slopes
  )
  stretch <- zero_nodes(nrow(grid), size, book$tape)
  stretch[cbind(seq_len(nrow(grid)), grid$effect)] <-
    as_nodes(grid$scale, book$tape) * as_nodes(grid$slope, book$tape)
  stretch
}

# `residual` is the part of E that the latent effects lack.
covariance_entries <- function(covariances, residual, names) {
  vctrs::vec_rbind(!!!Map(covariances, seq_along(covariances), f = function(x, k) {
    drawn <- if (names[k] == "E" && !is.null(residual)) x - residual else x
    at <- true_cells(!is_zero(x) & row(x) >= col(x))
    vctrs::new_data_frame(list(
      component = rep(k, nrow(at)), row = at[, 1], column = at[, 2], node = unclass(x)[at],
      drawn = unclass(drawn)[at]
    ))
  }))
}

# The positions of the tape's inputs among the model's parameters, which are sorted by their role.
source_positions <- function(model) {
  rank <- match(model$sources$parameters$role, parameter_ranks)
  which(model$parameters$owner > 0)[order(order(rank))]
}

# Draws x nodes.
source_draws <- function(fit, nodes) {
  positions <- source_positions(fit$model)
  inputs <- t(position_draws(fit, positions)) / fit$model$parameters$multiplier[positions]
  hlm_nodes_cpp(fit$model$sources$tape, nodes, inputs)
}

# The entries that are of people's effects, and not of factors.
effect_entries <- function(sources, model) {
  rows <- length(model$latent$names) * (1 + ncol(sources$personal)) * nlevels(groups_of(model))
  keep_rows(sources$entries, sources$entries$row <= rows)
}

# Sources in the engine.
engine_sources <- function(model) {
  sources <- model$sources
  tape <- sources$tape
  is_input <- tape$operation == match("parameter", algebra_operations)
  tape$value[is_input] <- source_positions(model)[tape$value[is_input] + 1] - 1
  weights <- t(cbind(1, sources$personal)[model$units$person, , drop = FALSE])
  group <- groups_of(model)
  response <- model$latent$response * (model$latent$dpar == "mu")
  response <- rep(rep(response, each = nrow(weights)), nlevels(group))
  entries <- effect_entries(sources, model)
  owners <- model$parameters$owner[model$parameters$role == "cor"]
  c(entries[c("component", "row", "column")], list(
    node = entries$drawn, tape = tape, response = response, weights = weights,
    group = as.integer(group)[model$units$person],
    correlated = lapply(unique(owners[owners > 0]), engine_covariance, model = model)
  ))
}

# Inputs with nothing special about them.
generic_inputs <- function(parameters) {
  (0.3 + 0.6 * pseudo_uniform(nrow(parameters))) / ifelse(parameters$role == "cor", 30, 1)
}

# The prior would make any structure look estimated, so one is refused unless the covariances that
# relatives show, at the moderators' means, tell all of its parameters apart.
check_sources_identified <- function(sources, built, model) {
  entries <- effect_entries(sources, model)
  terms <- 1 + ncol(sources$personal)
  width <- length(model$latent$names) * terms
  entries <- keep_rows(entries, model$components$stable[entries$component] &
    (entries$row - 1) %% terms == 0 & (entries$column - 1) %% terms == 0)
  nodes <- as_nodes(entries$node, list2env(sources$tape))
  jacobian <- node_jacobian(nodes, generic_inputs(sources$parameters))
  pairs <- built$kernels$pairs
  kinds <- vctrs::vec_unique(pairs[c("group1", "group2", built$model$components)])
  seen <- do.call(rbind, lapply(vctrs::vec_chop(kinds), function(kind) {
    is_own <- (entries$column - 1) %/% width + 1 == as.integer(kind$group1) &
      (entries$row - 1) %/% width + 1 == as.integer(kind$group2)
    weight <- unlist(kind[-(1:2)])[model$components$name[entries$component]]
    rowsum(jacobian * weight * is_own, group_index(entries$row, entries$column))
  }))
  judged <- which(sources$parameters$is_steady)
  spectrum <- eigen(crossprod(seen[, judged, drop = FALSE]), symmetric = TRUE)
  flat <- spectrum$vectors[, spectrum$values < 1e-13 * spectrum$values[1], drop = FALSE]
  lost <- sources$parameters$name[judged[rowSums(flat^2) > 1e-6]]
  if (length(lost) > 0) abort_unidentified_sources(lost, built)
}

abort_unidentified_sources <- function(names, built) {
  group <- deficient_group(built$kernels$pairs)
  if (nzchar(group) && length(built$model$components) > 2) {
    abort_heritwin(c(
      "There are too few kinds of relatives in group {.val {group}} to tell its components apart.",
      i = "Each {.arg group} needs MZ pairs, and DZ pairs or siblings."
    ))
  }
  abort_heritwin(c(
    "The effects {.field {colnames(built$data$y)}} do not identify the model: {.code {names}} can
     change without changing its fit.",
    i = "Fix one of them, make two equal, or use fewer factors or more effects."
  ))
}
