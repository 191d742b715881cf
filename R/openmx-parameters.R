# The free parameters of an OpenMx script, in the traits' own units.

# Returns
#   structure  the model's, on a tape of its own whose parameters are the script's
#   cells      for each row of the table, its new_cells()
#   names, values   by parameter
#   roots      the entries that keep matrices positive semi-definite
#   misses     from fixed_covariance_misses()
#   scales     the nodes that are held at 1
#   variances  the `node` of each liability's, by `group` and `trait`, and whether it `is_held` at 1
#   is_standardised   whether those are not all 1 by constraint, and must be divided out
script_parameters <- function(built, words) {
  structure <- built$structure
  table <- structure$table
  sets <- bounded_sets(table, structure$components)
  liabilities <- which(is_liability(built$data))
  value <- start_values(built)
  rest <- rest_rows(table)
  table$tie[rest] <- structure$size + seq_along(rest)
  table$value[rest] <- NA
  table$unit <- 1
  names <- parameter_labels(table, words)
  values <- value[parameter_row(table)]
  roots <- definite_roots(sets[lengths(sets) > 1], table, values, words)
  names[roots$ties] <- roots$names
  cells <- new_cells(
    words$variables(structure$variables$name[table$to]),
    words$variables(structure$variables$name[table$from]), names[table$tie], value,
    free = !table$tie %in% c(NA, roots$ties),
    is_bounded = table$tie %in% unlist(sets[lengths(sets) == 1])
  )
  # OpenMx cannot integrate over twins' liabilities if nothing at all sets them apart.
  is_unique <- table$component %in% c("E", "var")
  least <- 1e-7 * (is_unique & table$lhs %in% colnames(built$data$y)[liabilities])
  cells$value[cells$is_bounded] <- pmax(value, least)[cells$is_bounded]
  c(
    list(cells = cells, names = names, values = values, roots = roots$entries),
    in_own_units(structure, table, values, rest, liabilities)
  )
}

# What the other parts leave of a fixed covariance. In the script it is free, with a constraint.
rest_rows <- function(table) which(!is.na(table$total) & table$op == "~~" & table$value %in% 0)

# Each row's own value, before any scale of its group or trait.
start_values <- function(built) {
  structure <- built$structure
  table <- structure$table
  nodes <- row_nodes(table, structure$tape)
  nodes <- with_centred_intercepts(nodes, table, structure$variables, built$data)
  rest <- rest_rows(table)
  nodes[rest] <- with_fixed_totals(nodes, table, structure$components)$nodes[rest]
  as.vector(node_values(nodes, built$estimates)) * table$unit
}

# The same structure without the engine's units, and without dividing by the scales that it holds
# at 1.
in_own_units <- function(structure, table, values, rest, liabilities) {
  structure$tape <- new_tape()
  structure$size <- length(values)
  spread <- attr(structure$personal, "spread")
  structure$personal <- sweep(structure$personal, 2, spread, `*`)
  scaled <- with_group_scales(row_nodes(table, structure$tape), table)
  table$node <- as.vector(scaled$nodes)
  structure$table <- table
  # A group's scale of a trait multiplies the fixed totals too.
  misses <- fixed_covariance_misses(structure, rest)
  structure$covariances <- implied_covariances(structure)
  structure <- with_trait_scales(structure)
  variances <- vctrs::vec_rbind(!!!lapply(unique(structure$variables$group), function(group) {
    if (length(liabilities) > 0) {
      view <- view_covariances(structure, group, at = colMeans(structure$personal))
      vctrs::data_frame(
        group = group, trait = unname(liabilities),
        node = as.vector(total_variances(structure, view)[liabilities]),
        is_held = !has_unit_residual(structure, group, liabilities)
      )
    }
  }))
  sizes <- node_values(as_nodes(as.integer(variances$node), structure$tape), values)
  list(
    structure = structure, variances = variances, is_standardised = any(abs(sizes - 1) > 1e-3),
    misses = misses,
    scales = c(scaled$scales, with_fixed_totals(scaled$nodes, table, structure$components)$scales)
  )
}

# As in var_A_y, cov_E_x_y or path_x_y, with the group where a parameter has only one.
parameter_labels <- function(table, words) {
  first <- vctrs::vec_slice(table, parameter_row(table))
  ends <- lapply(path_ends(first), words$variables)
  kind <- ifelse(is_path(first), "path", ifelse(ends$from == ends$to, "var", "cov"))
  kind[first$op == "~*~"] <- "scale"
  kind[first$group != first$other & kind == "var"] <- "cov"
  pair <- joined_name(ends$from, ifelse(ends$from == ends$to, "", ends$to))
  is_named <- is_path(first) & nzchar(first$label)
  pair[is_named] <- vapply(first$label[is_named], plain_names, "")
  places <- script_places(table$group, table$other, words)
  is_own <- lengths(lapply(split(places, table$tie), unique)) == 1
  make.unique(sep = "_", joined_name(
    kind, words$components(first$component), pair, words$personal(first$by),
    ifelse(is_own, places[parameter_row(table)], "")
  ))
}

# A group's name, or the names of two.
script_places <- function(group, other, words) {
  joined_name(words$groups(group), ifelse(group == other, "", words$groups(other)))
}

# Each of the `sets` of parameters becomes the cells of a lower triangle times its transpose.
# Returns those `ties`, their new `names`, and the script's `entries`.
definite_roots <- function(sets, table, values, words) {
  first <- vctrs::vec_slice(table, parameter_row(table))
  components <- vapply(sets, function(set) first$component[set[1]], "")
  stems <- make.unique(words$components(components), sep = "")
  parts <- Map(sets, stems, f = function(set, stem) {
    at <- true_cells(row(set) >= col(set))
    own <- vctrs::vec_slice(first, diag(set))
    variables <- make.unique(joined_name(words$variables(own$lhs), words$groups(own$group)), "_")
    labels <- joined_name("root", stem, at[, 1], at[, 2])
    root <- lower_root(array(values[set], dim(set)))
    cells <- new_cells(variables[at[, 1]], variables[at[, 2]], labels, root[at])
    list(
      ties = set[at], names = sprintf("Definite%s[%d,%d]", stem, at[, 1], at[, 2]),
      entries = list(
        matrix_code(paste0("Root", stem), "Lower", variables, variables, cells),
        algebra_code(paste0("Definite", stem), sprintf("Root%1$s %%*%% t(Root%1$s)", stem))
      )
    )
  })
  field <- function(name) do.call(c, lapply(unname(parts), `[[`, name))
  list(ties = field("ties"), names = field("names"), entries = field("entries"))
}

# Cholesky's factor of a matrix that may be singular.
lower_root <- function(x) {
  upper <- qr.R(qr(covariance_root(x), tol = 0))
  t(upper * ifelse(diag(upper) < 0, -1, 1))
}
