# From the parameter table of a structure to parameters that can have priors. Variances and
# covariances, and the Cholesky paths that moderation makes of them, become SDs and correlations.

# `traits` and any other `basis` come from describe_effects(), and `components` are the model's
# stable ones. Returns, for each of the table's parameters, its node (`ties`) and any input that it
# follows in sign (`inputs`); and the `pooled` inputs.
table_parameters <- function(book, built, traits, basis, components) {
  table <- built$structure$table
  variables <- describe_variables(built$structure, traits)
  cells <- covariance_cells(built, components$name)
  cells$is_in_basis <- !is.null(basis) & spans_all_traits(cells, table, variables, nrow(traits))
  spreads <- spread_parameters(book, cells, table, variables, basis, components)
  assigned <- vctrs::vec_rbind(spreads$assigned, !!!lapply(correlated_sets(cells), function(set) {
    set_parameters(book, set, table, spreads$diagonal, traits, components)
  }))
  first <- parameter_row(table)
  is_path <- table$op[first] != "~~" & !first %in% assigned$row
  assigned <- vctrs::vec_rbind(
    assigned, path_parameters(book, first[is_path], built, variables, spreads$diagonal, traits)
  )
  # The last word on a row stands. With one value per person, E has none.
  own <- nrow(assigned) + 1L - match(first, rev(assigned$row))
  list(
    ties = replace(assigned$node[own], is.na(own), zero_node), inputs = assigned$input[own],
    pooled = spreads$pooled
  )
}

assignments <- function(row, node, input = NA_integer_) {
  vctrs::data_frame(row = row, node = as.vector(node), input = input)
}

# A factor is like the trait that gives it a scale. Without one it has no units.
describe_variables <- function(structure, traits) {
  table <- structure$table
  variables <- structure$variables
  is_scaled <- table$from == table$to & (!is.na(table$total) | table$value > 0) %in% TRUE
  markers <- which(table$op == "=~" & table$value != 0 & !table$from %in% table$from[is_scaled])
  home <- variables$trait
  for (step in seq_along(markers)) {
    ready <- markers[is.na(home[table$from[markers]]) & !is.na(home[table$to[markers]])]
    home[table$from[ready]] <- home[table$to[ready]]
  }
  unitless <- vctrs::data_frame(response = 0L, dpar = "mu", spread = 1, variance = 1, sampling = 1)
  described <- vctrs::vec_rbind(traits[names(unitless)], unitless)
  label <- ifelse(is.na(variables$trait), variables$name, traits$label[variables$trait])
  vctrs::vec_cbind(
    vctrs::vec_slice(described, replace(home, is.na(home), nrow(described))),
    label = label, size = variables$unit, trait = variables$trait,
    coef = ifelse(is.na(variables$trait), label, traits$coef[variables$trait])
  )
}

# The table's rows that are paths from the sources that moderation makes of variances.
from_sources <- function(built) {
  table <- built$structure$table
  form <- built$model
  if (!structure_of(form)$is_moderated) {
    return(logical(nrow(table)))
  }
  base <- structure_of(form, form$base)$rows(colnames(built$data$y), form$components)
  table$op == "=~" & !table$lhs %in% base$lhs
}

# A row per entry of the components: the table's `row`, its variables `i` and `j`, its `component`,
# whether it `is_root` of a covariance, and the `set` of variables that covary with those.
covariance_cells <- function(built, names) {
  table <- built$structure$table
  is_root <- from_sources(built) & table$by == ""
  is_used <- !table$value %in% 0 | !is.na(table$total)
  rows <- which((is_root | table$op == "~~" & is_used & !is_repeated_across(table)) &
    table$component %in% names)
  # A source's first path is the one on the diagonal.
  first <- table$to[is_root][match(table$from[rows], table$from[is_root])]
  cells <- vctrs::data_frame(
    row = rows, i = table$to[rows], j = ifelse(is_root[rows], first, table$from[rows]),
    component = table$component[rows], is_root = is_root[rows], set = 0L
  )
  size <- nrow(built$structure$variables)
  for (own in split(seq_along(rows), factor(cells$component, names))) {
    adjacent <- diag(FALSE, size)
    adjacent[cbind(c(cells$i[own], cells$j[own]), c(cells$j[own], cells$i[own]))] <- TRUE
    sets <- connected_sets(adjacent)
    cells$set[own] <- max(cells$set) + rep(seq_along(sets), lengths(sets))[
      match(cells$i[own], unlist(sets))
    ]
  }
  check_free_cells(vctrs::vec_slice(cells, order(cells$set)), built)
}

check_free_cells <- function(cells, built) {
  table <- built$structure$table
  rows <- cells$row[cells$i != cells$j]
  key <- group_index(table$tie, table$group, table$other)
  has_variances <- function(end) {
    vctrs::vec_in(cells[c(end, "set")], stats::setNames(
      cells[cells$i == cells$j, c("i", "set")], c(end, "set")
    ))
  }
  is_held <- is.na(table$tie[rows]) | key[rows] %in% key[duplicated(key)] |
    !is.na(table$total[rows]) & table$op[rows] == "~~" |
    !(has_variances("i") & has_variances("j"))[cells$i != cells$j]
  for (row in rows[is_held]) {
    line <- structure_of(built$model)$written$marks$line[table$mark[row]]
    abort_constraint(if (is_string(line)) line else row_text(table[row, ]))
  }
  cells
}

# Whether a cell's set is the free covariance matrix of one group's traits.
spans_all_traits <- function(cells, table, variables, count) {
  is_scaled <- cells$component %in% table$component[table$op == "~*~"]
  is_plain <- !cells$is_root & !is_scaled & is.na(table$total[cells$row]) &
    !is.na(table$tie[cells$row] + variables$trait[cells$i]) & table$label[cells$row] == "" &
    table$group[cells$row] == table$other[cells$row]
  all_cells <- tabulate(cells$set)
  (all_cells == choose(count + 1, 2) & tabulate(cells$set[is_plain], length(all_cells)) ==
    all_cells)[cells$set]
}

# The `diagonal` cells, each with its `sd`, the `root` that its row holds, and its `label`. Where
# groups scale a variance that they share, that variance is 1 and the scale is the SD.
spread_parameters <- function(book, cells, table, variables, basis, components) {
  diagonal <- keep_rows(cells, cells$i == cells$j)
  scales <- which(table$op == "~*~" & nzchar(table$component))
  scale <- scales[match(
    paste(diagonal$i, diagonal$component), paste(table$to, table$component)[scales]
  )]
  carrier <- ifelse(is.na(scale), diagonal$row, scale)
  tie <- table$tie[carrier]
  first <- ifelse(is.na(tie), seq_along(tie), match(tie, tie))
  described <- describe_diagonal(diagonal, table, variables, basis)
  diagonal$label <- described$label
  diagonal$group <- own_group(table, carrier)
  described$label <- join_names(diagonal$group, described$label)
  owners <- components[match(diagonal$component, components$name), ]
  value <- (table$value / table$unit)[diagonal$row]
  sd <- constant_nodes(replace(abs(value), !is.na(tie), 0)^ifelse(diagonal$is_root, 1, 0.5),
    book$tape
  )
  is_first <- !is.na(tie) & first == seq_along(tie)
  is_part <- !is.na(table$total[diagonal$row])
  free <- which(is_first & !is_part)
  groups <- ifelse(nzchar(diagonal$group), length(unique(table$group)), 1)
  sd[free] <- add_sds(book, vctrs::vec_slice(described, free), owners[free, ], groups[free])
  input <- replace(rep(NA_integer_, length(tie)), free, input_of(sd[free], book))
  for (parts in split(which(is_first & is_part), diagonal$i[is_first & is_part])) {
    is_fixed <- diagonal$i == diagonal$i[parts[1]] & is.na(tie)
    total <- table$total[diagonal$row[parts[1]]] / described$size[parts[1]]^2 - sum(value[is_fixed])
    found <- add_ratios(book, max(total, 0), described$label[parts[1]], owners[parts, ])
    sd[parts] <- found$sds
    input[utils::head(parts, -1)] <- input_of(found$ratios, book)
  }
  stretch <- constant_nodes(described$size[first] / described$size, book$tape)
  diagonal$sd <- as.vector(sd[first] * stretch)
  diagonal$root <- ifelse(is.na(scale), diagonal$sd, as.vector(stretch))
  root <- as_nodes(diagonal$root, book$tape)
  list(
    diagonal = diagonal, pooled = pooled_inputs(diagonal[free, ], input[free], components$name),
    assigned = vctrs::vec_rbind(
      assignments(diagonal$row, ifelse(diagonal$is_root, root, root * root), input),
      assignments(scale, sd[first], input)
    )
  )
}

# The group of each of these `rows`, or "" if the groups share its parameter.
own_group <- function(table, rows) {
  shared <- table$tie[table$group != table$group[match(table$tie, table$tie)]]
  ifelse(table$tie[rows] %in% shared, "", table$group[rows])
}

describe_diagonal <- function(diagonal, table, variables, basis) {
  described <- vctrs::vec_slice(variables, diagonal$i)
  for (field in if (any(diagonal$is_in_basis)) intersect(names(described), names(basis))) {
    own <- diagonal$is_in_basis
    described[[field]][own] <- basis[[field]][described$trait[own]]
  }
  has_causes <- diagonal$i %in% table$to[setdiff(which(is_path(table)), diagonal$row)] &
    !diagonal$is_root
  described$variance <- described$variance / ifelse(has_causes, 3, 1)
  described
}

# By component, the SDs of those variables that have one in every component.
pooled_inputs <- function(diagonal, inputs, names) {
  variable <- group_index(diagonal$i, diagonal$is_in_basis)
  complete <- which(tabulate(variable) == length(names))
  lapply(names, function(name) {
    own <- diagonal$component == name
    inputs[own][match(complete, variable[own])]
  })
}

correlated_sets <- function(cells) {
  sets <- unique(cells$set[cells$i != cells$j])
  lapply(sets, function(set) keep_rows(cells, cells$set == set))
}

# Groups nearly always share most of their genes, so a matrix that spans groups has a prior that
# leaves room for correlations near 1, as that of an SD does for 0.
set_parameters <- function(book, set, table, diagonal, traits, components) {
  is_between <- set$i != set$j
  if (!any(set$row[is_between] %in% parameter_row(table))) {
    return(NULL)
  }
  members <- keep_rows(diagonal, diagonal$set == set$set[1])
  at <- cbind(match(set$i, members$i), match(set$j, members$i))
  at <- cbind(pmax(at[, 1], at[, 2]), pmin(at[, 1], at[, 2]))
  free <- replace(diag(FALSE, nrow(members)), at, TRUE)
  is_shared <- all(own_group(table, set$row[is_between]) == "")
  labels <- join_names(if (is_shared) "" else table$group[members$row], members$label)
  component <- components[components$name == set$component[1], ]
  own <- zero_nodes(nrow(free), ncol(free), book$tape)
  if (nrow(set) == choose(nrow(members) + 1, 2)) {
    spans <- any(table$group[set$row] != table$other[set$row])
    own <- correlations <- add_correlations(book, labels, component, if (spans) 0.5 else 1)
  } else {
    links <- add_links(book, labels, component, free)
    correlations <- links$nodes
    own[links$at] <- links$own
  }
  roots <- as_nodes(members$root, book$tape)
  if (set$is_root[1]) {
    return(assignments(set$row, node_cholesky(correlations)[at] * roots[at[, 1]]))
  }
  covariance <- rescale_covariance(roots, correlations)
  if (set$is_in_basis[1]) {
    covariance <- transform_covariance(constant_nodes(traits$weights, book$tape), covariance)
    return(assignments(set$row, covariance[at]))
  }
  between <- at[is_between, , drop = FALSE]
  assignments(set$row[is_between], covariance[between], input_of(own[between], book))
}

# The table's `rows` that are loadings, regressions, their slopes on moderators, and traits' scales.
path_parameters <- function(book, rows, built, variables, diagonal, traits) {
  if (length(rows) == 0) {
    return(NULL)
  }
  table <- built$structure$table
  whole <- whole_variables(built$structure$variables)
  own <- vctrs::vec_slice(table, rows)
  to <- vctrs::vec_slice(variables, whole[own$to])
  from <- vctrs::vec_slice(variables, own$from)
  group <- own_group(table, rows)
  name <- function(class, first, second) {
    paste0(
      join_parts(class, own$component), "__", join_names(group, first), "__", second,
      ifelse(nzchar(own$by), "__", ""), own$by
    )
  }
  is_scale <- own$op == "~*~"
  is_slope <- from_sources(built)[rows]
  is_path <- !is_scale & !is_slope
  nodes <- integer(length(rows))
  scales <- paste0("scale__", join_names(group, to$label))
  nodes[is_scale] <- add_scales(book, scales[is_scale], is_steady = TRUE)
  target <- paste(whole[own$to], own$component)
  sd <- diagonal$sd[match(target, paste(diagonal$i, diagonal$component))]
  nodes[is_slope] <- as_nodes(sd[is_slope], book$tape) * add_slopes(
    book, name("moderation", from$label, to$label)[is_slope], (own$unit / to$size)[is_slope],
    own$component[is_slope]
  )
  class <- ifelse(own$op == "=~", "loading", "path")
  paths <- parameter_rows(
    name(class, from$label, to$label), class, to$coef, own$component, own$unit, "path",
    to$response * (from$response == 0), to$dpar, 1L,
    width = ifelse(nzchar(own$by), 0.5, 2.5) * to$spread / from$spread
  )
  starts <- rough_paths(table, variables, traits$scores)[rows] * sqrt(to$variance / from$variance)
  nodes[is_path] <- add_parameters(
    book, keep_rows(paths, is_path), cbind(starts, 0, 0)[is_path, , drop = FALSE],
    own$by[is_path] == ""
  )
  assignments(rows, nodes, ifelse(is_path, input_of(nodes, book), NA))
}
