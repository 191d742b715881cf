# From a parameter table to the covariances that it implies, as nodes in the engine's units. With
# paths B and variances and covariances S, each component is (I - B)^-1 S (I - B)^-T.

# `scale` is each trait's unit. Returns
#   table        with each row's `from`, `to`, `unit`, and `node` as it acts in the model
#   variables    from list_variables() and with_relative_roles(), with each one's `unit`
#   covariances  by component, among all variables
#   scales       the nodes that must be held at 1, and any further `constraints`
#   echoes       from with_echoes()
#   and the `tape`, the `components`, the `personal` values that rows are weighted `by`, and the
#   number of parameters (`size`).
sem_structure <- function(table, data, model, kernels, scale) {
  structure <- with_echoes(list_variables(table, colnames(data$y), levels(data$people$group)))
  personal <- with_products(personal_values(data), structure$variables$by)
  structure$variables <- with_relative_roles(structure$variables, structure_of(model)$relatives)
  table <- structure$table
  known <- scale[structure$variables$trait[structure$variables$stands_for]]
  given <- given_columns(structure$variables, data)
  known[!is.na(given)] <- given_units(data)[given[!is.na(given)]]
  unit <- variable_units(table, structure$variables, known, attr(personal, "spread"))
  structure$variables$unit <- unit
  table$unit <- row_units(table, unit)
  tape <- new_tape()
  scaled <- with_group_scales(
    with_centred_intercepts(row_nodes(table, tape), table, structure$variables, data), table
  )
  shared_out <- with_fixed_totals(scaled$nodes, table, kernels$components)
  table$node <- as.vector(shared_out$nodes)
  structure[c("table", "tape", "components", "personal", "size", "scales")] <- list(
    table, tape, kernels$components, personal, length(parameter_row(table)),
    c(scaled$scales, shared_out$scales)
  )
  structure$covariances <- implied_covariances(structure)
  structure <- with_mating_covariances(structure, assortment_of(data, model))
  structure <- with_trait_scales(with_effect_covariances(structure, kernels$effects))
  written <- structure_of(model)$written
  equalities <- label_constraints(structure, written$marks)
  liabilities <- which(is_liability(data))
  if (length(liabilities) > 0) structure <- with_unit_liabilities(structure, liabilities)
  structure$scales <- distinct_scales(structure)
  if (!is.null(written)) {
    structure$constraints <- vctrs::vec_rbind(
      equalities, stated_constraints(structure, written), effect_constraints(structure)
    )
  }
  if (model$equal == "free") with_averaged_links(structure, kernels$links) else structure
}

# Equal parameters can make one scale of several.
distinct_scales <- function(structure) {
  scales <- unique(structure$scales)
  if (length(scales) < 2) {
    return(scales)
  }
  generic <- 0.2 + 0.6 * pseudo_uniform(structure$size)
  slopes <- qr(t(node_jacobian(as_nodes(scales, structure$tape), generic)))
  scales[slopes$pivot[seq_len(slopes$rank)]]
}

row_nodes <- function(table, tape) {
  first <- parameter_row(table)
  free <- which(!is.na(table$tie))
  nodes <- constant_nodes(replace(table$value / table$unit, free, 0), tape)
  own_unit <- table$unit[first][table$tie[free]] / table$unit[free]
  nodes[free] <- parameter_nodes(seq_along(first), tape)[table$tie[free]] * own_unit
  nodes
}

# A variance with a fixed total is shared out in proportion to its parameters. Their own sum is then
# a scale of which the data say nothing.
with_fixed_totals <- function(nodes, table, components) {
  is_fixed <- !is.na(table$total)
  if (!any(is_fixed)) {
    return(list(nodes = nodes, scales = integer()))
  }
  weight <- components$own[match(table$component, components$name)]
  entry <- row_keys(table, table$group, table$other)
  total_of <- function(row) {
    parts <- which(entry == entry[row])
    weighted_sum(lapply(parts, function(part) nodes[part]), weight[parts])
  }
  variances <- which(is_fixed & table$from == table$to)
  scales <- source_scales(nodes, table)
  for (row in variances[!duplicated(entry[variances])]) {
    scale <- total_of(row) * (table$unit[row] / table$total[row])
    scales <- c(scales, as.vector(scale))
    factor <- scale^-0.5
    for (end in c("from", "to")) {
      touched <- which(table$op == "~~" & table[[end]] == table$from[row])
      nodes[touched] <- nodes[touched] * factor
    }
  }
  for (row in which(is_fixed & table$op == "~~" & table$value %in% 0)) {
    nodes[row] <- (table$total[row] / table$unit[row] - total_of(row)) / weight[row]
  }
  list(nodes = nodes, scales = scales)
}

# Where a fixed total has become paths from its sources, their squares add up to it.
source_scales <- function(nodes, table) {
  paths <- which(is_path(table) & !is.na(table$total) & !nzchar(table$by))
  vapply(unname(split(paths, table$to[paths])), function(rows) {
    squares <- lapply(rows, function(row) nodes[row] * nodes[row])
    as.vector(weighted_sum(squares, table$unit[rows]^2 / table$total[rows]))
  }, 0L)
}

# Variables x variables: the nodes of these `rows` of the table.
row_matrix <- function(structure, rows, is_symmetric) {
  table <- structure$table
  size <- nrow(structure$variables)
  nodes <- rep(zero_node, size^2)
  echoes <- structure$echoes
  again <- if (!is.null(echoes)) order(match(echoes$row, rows), na.last = NA)
  to <- c(table$to[rows], echoes$to[again])
  from <- c(table$from[rows], echoes$from[again])
  nodes[to + size * (from - 1L)] <- table$node[c(rows, echoes$row[again])]
  if (is_symmetric) nodes[from + size * (to - 1L)] <- table$node[rows]
  as_nodes(`dim<-`(nodes, c(size, size)), structure$tape)
}

# (I - B)^-1 in one component, or with "" of the common paths alone. A component's own path comes
# after a common one, and so takes its place.
component_effects <- function(structure, name) {
  paths <- which(is_path(structure$table))
  rows <- lapply(unique(c("", name)), function(own) paths[structure$table$component[paths] == own])
  total_effects(row_matrix(structure, unlist(rows), is_symmetric = FALSE))
}

implied_covariances <- function(structure) {
  table <- structure$table
  is_path <- is_path(table)
  common <- if (any(is_path)) component_effects(structure, "")
  lapply(stats::setNames(nm = structure$components$name), function(name) {
    rows <- which(table$op == "~~" & table$component == name)
    own <- row_matrix(structure, rows, is_symmetric = TRUE)
    kind <- structure$components$kind[structure$components$name == name]
    # A free covariance across groups is the same whichever relative has which trait.
    if (kind == "across") {
      return(with_mirrored_traits(own, table[rows, ], structure$variables))
    }
    if (!any(is_path) || kind == "offset" || length(rows) == 0) {
      return(own)
    }
    has_paths <- name %in% table$component[is_path]
    transform_covariance(if (has_paths) component_effects(structure, name) else common, own)
  })
}

with_mirrored_traits <- function(covariance, rows, variables) {
  first <- trait_variables(variables, rows$group, variables$trait[rows$to])
  second <- trait_variables(variables, rows$other, variables$trait[rows$from])
  covariance[cbind(c(first, second), c(second, first))] <- rows$node
  covariance
}

# Each group's traits come first among the variables.
trait_variables <- function(variables, group, trait = seq_len(max(variables$trait, na.rm = TRUE))) {
  match(group, variables$group) + trait - 1L
}

# Multiplies each variable by its factor, in the covariances and in the table's rows.
rescale_variables <- function(structure, factors) {
  factors <- factors[structure$variables$stands_for]
  structure$covariances <- lapply(structure$covariances, rescale_covariance, factors = factors)
  table <- structure$table
  nodes <- as_nodes(table$node, structure$tape) * factors[table$to]
  is_path <- table$op != "~~"
  nodes[is_path] <- nodes[is_path] / factors[table$from[is_path]]
  nodes[!is_path] <- nodes[!is_path] * factors[table$from[!is_path]]
  structure$table$node <- as.vector(nodes)
  structure
}

# By component, the covariances of one group's traits and factors, or those with an `other` group's,
# named by them. They hold `at` those personal values, or else on average over people's own.
view_covariances <- function(structure, group, at = NULL, other = group) {
  variables <- structure$variables
  sides <- lapply(c(group, other), function(own) which(variables$group == own & variables$by == ""))
  names <- lapply(sides, function(own) variables$name[own])
  view <- if (any(nzchar(variables$by))) {
    points <- if (is.null(at)) moment_points(structure$personal) else at_point(structure, at)
    weighted_views(structure, points, c(group, other), names)
  } else {
    lapply(structure$covariances, `[`, sides[[1]], sides[[2]], drop = FALSE)
  }
  lapply(view, `dimnames<-`, names)
}

total_covariances <- function(structure, view) weighted_sum(view, structure$components$own)

total_variances <- function(structure, view) {
  weighted_sum(lapply(view, node_diagonal), structure$components$own)
}

# The factors that all components share, and that therefore have shares of their own.
shared_factors <- function(table) unique(table$lhs[table$op == "=~" & table$component == ""])

# A copy of a structure, whose tape can grow without changing the original's.
on_own_tape <- function(structure) {
  tape <- structure$tape <- list2env(as.list(structure$tape), parent = emptyenv())
  structure$covariances <- lapply(structure$covariances, as_nodes, tape)
  if (!is.null(structure$transmission)) attr(structure$transmission, "tape") <- tape
  structure
}
