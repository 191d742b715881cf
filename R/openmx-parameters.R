# The free parameters of an OpenMx script, in the traits' own units, and their constraints.

# Returns
#   structure  the model's, on a tape of its own whose parameters are the script's
#   cells      for each row of the table, its new_cells()
#   names, values   by parameter
#   roots      the entries that keep matrices positive semi-definite
#   rest       from rest_rows()
#   scales     the nodes that are held at 1
#   variances  the `node` of each liability's, by `group` and `trait`, and whether it `is_held` at 1
#   is_standardised   whether those are not all 1 by constraint, and must be divided out
script_parameters <- function(built, words) {
  structure <- built$structure
  table <- structure$table
  sets <- bounded_sets(table, structure$components)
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
  cells$value[cells$is_bounded] <- pmax(value[cells$is_bounded], 0)
  c(
    list(cells = cells, names = names, values = values, roots = roots$entries, rest = rest),
    in_own_units(structure, table, values, which(is_liability(built$data)))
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
in_own_units <- function(structure, table, values, liabilities) {
  structure$tape <- new_tape()
  structure$size <- length(values)
  spread <- attr(structure$personal, "spread")
  structure$personal <- sweep(structure$personal, 2, spread, `*`)
  scaled <- with_group_scales(row_nodes(table, structure$tape), table)
  table$node <- as.vector(scaled$nodes)
  structure$table <- table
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

# The script's mxConstraint() entries. One that the others imply is left out.
script_constraints <- function(built, model, words) {
  structure <- model$structure
  written <- structure_of(built$model)$written
  lines <- label_constraints(structure, written$marks)
  liabilities <- which(is_liability(built$data))
  acting <- if (model$is_standardised) with_unit_liabilities(structure, liabilities) else structure
  lines <- vctrs::vec_rbind(lines, if (!is.null(written)) stated_constraints(acting, written))
  variances <- model$variances[model$variances$is_held, ]
  code <- function(nodes) vapply(nodes, node_code, "", structure$tape, model$names)
  part <- function(node, text, reason, is_equality = TRUE) {
    if (length(node) > 0) {
      vctrs::data_frame(node = node, text = text, reason = reason, is_equality = is_equality)
    }
  }
  rests <- fixed_covariance_misses(structure, model$rest)
  all <- vctrs::vec_rbind(
    part(model$scales, paste(code(model$scales), "== 1"), "This sets a scale."),
    part(rests, paste(code(rests), "== 0"), "The parts of a fixed covariance add up to it."),
    part(variances$node, sprintf(
      "%1$s[%2$d, %2$d] == 1", joined_name("V", words$groups(variances$group)), variances$trait
    ), "A liability has variance 1."),
    part(
      lines$node, paste(code(without_units(lines$node, structure$tape)), ifelse(
        lines$is_equality, "== 0", "> 0"
      )), paste("From the line", text_code(lines$line)), lines$is_equality
    )
  )
  if (nrow(all) == 0) {
    return(NULL)
  }
  structure$scales <- all$node[all$is_equality]
  is_needed <- !duplicated(all$node) & (all$node %in% distinct_scales(structure) | !all$is_equality)
  lapply(seq_len(sum(is_needed)), function(k) {
    own <- all[which(is_needed)[k], ]
    c(
      if (k == 1) "", paste("#", own$reason),
      sprintf('mxConstraint(%s, name = "Constraint%d")', own$text, k)
    )
  })
}

# For each of these `rows`, its covariance's parts less their fixed total.
fixed_covariance_misses <- function(structure, rows) {
  table <- structure$table
  entry <- row_keys(table, table$group, table$other)
  weight <- structure$components$own[match(table$component, structure$components$name)]
  vapply(rows, function(row) {
    parts <- which(entry == entry[row])
    total <- weighted_sum(lapply(table$node[parts], as_nodes, structure$tape), weight[parts])
    as.vector(total - table$total[row])
  }, 0L)
}

# new_constraints() divides each by a positive number, which changes nothing that it says.
without_units <- function(nodes, tape) {
  vapply(nodes, function(node) {
    own <- which(tape$node == node)
    right <- tape$right[own]
    is_scaled <- algebra_operations[tape$operation[node]] == "product" && length(own) == 1 &&
      algebra_operations[tape$operation[right]] == "constant" && tape$value[right] > 0
    if (is_scaled) tape$left[own] else node
  }, 0L)
}

# A node as arithmetic on the parameters' `names`.
node_code <- function(node, tape, names) {
  expand <- function(node) {
    own <- which(tape$node == node)
    operation <- algebra_operations[tape$operation[node]]
    left <- lapply(tape$left[own], expand)
    right <- lapply(tape$right[own], expand)
    switch(operation,
      constant = tape$value[node],
      parameter = str2lang(names[tape$value[node] + 1]),
      product = Reduce(plus_call, Map(times_call, left, right)),
      power = call("^", left[[1]], right[[1]]),
      call(operation, left[[1]])
    )
  }
  deparse1(expand(node), collapse = "")
}

times_call <- function(a, b) {
  if (is.numeric(b) && !is.numeric(a)) {
    return(times_call(b, a))
  }
  if (identical(a, 1)) b else if (identical(a, -1)) call("-", b) else call("*", a, b)
}

plus_call <- function(a, b) {
  if (rlang::is_call(b, "-", n = 1)) call("-", a, b[[2]]) else call("+", a, b)
}
