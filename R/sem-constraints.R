# Constraints that no shared parameter can express. Each is a node that the engine keeps at 0, or at
# 0 or more. A structure lists them with the `line` that asked for each.

# A constraint in standardised units that misses by more than this does not hold.
constraint_tolerance <- 1e-4

# What equal labels, and values that differ by group, ask beyond the table's ties. Split rows are
# equal component by component, and equal to a path by their total.
label_constraints <- function(structure, marks) {
  if (!anyDuplicated(marks$same[nzchar(marks$same)]) && all(is.na(marks$value))) {
    return(NULL)
  }
  rows <- labelled_rows(structure, marks, table_values(structure))
  rows <- rows[!is.na(rows$mark), ]
  cell <- cbind(rows$mark, match(rows$group, unique(structure$variables$group)))
  same <- marks$same[cell]
  in_component <- paste(same, rows$component)
  has_block <- in_component %in% in_component[rows$op == "~~" & !rows$is_split]
  key <- ifelse(rows$is_split & !has_block, in_component, same)
  path <- which(is_path(rows))[match(same, same[is_path(rows)])]
  value <- marks$value[cell]
  equal <- which(nzchar(same))
  total <- which(nzchar(same) & rows$is_split & !is.na(path))
  fixed <- which(!is.na(value))
  left <- c(rows$part[equal], rows$whole[total], ifelse(value == 0, rows$part, rows$whole)[fixed])
  right <- c(
    rows$part[c(match(key, key)[equal], path[total])], constant_nodes(value[fixed], structure$tape)
  )
  new_constraints(structure, left, right, TRUE, marks$line[rows$mark[c(equal, total, fixed)]])
}

# Those of lines with ==, < and >.
stated_constraints <- function(structure, written) {
  if (NROW(written$constraints) == 0) {
    return(NULL)
  }
  scopes <- label_scopes(structure, written, table_values(structure))
  vctrs::vec_rbind(!!!lapply(vctrs::vec_chop(written$constraints), function(line) {
    sides <- str2expression(if (line$op == "<") c(line$rhs, line$lhs) else c(line$lhs, line$rhs))
    nodes <- lapply(sides, function(side) {
      vapply(scopes_with(scopes, all.vars(sides)), function(known) {
        as.vector(constant_nodes(eval(side, known, baseenv()), structure$tape))
      }, 0L, USE.NAMES = FALSE)
    })
    new_constraints(structure, nodes[[1]], nodes[[2]], line$op == "==", line$line)
  }))
}

# The table's rows in the traits' units.
table_values <- function(structure) {
  as_nodes(structure$table$node, structure$tape) * structure$table$unit
}

# `left` less `right`, scaled to a slope of 1. Those that hold whatever the parameters are left out.
new_constraints <- function(structure, left, right, is_equality, line) {
  at <- generic_point(structure)
  sides <- lapply(list(left, right), as_nodes, structure$tape)
  nodes <- sides[[1]] - sides[[2]]
  size <- function(x) sqrt(rowSums(node_jacobian(x, at)^2))
  rounding <- 1e-9 * (size(sides[[1]]) + abs(node_values(sides[[1]], at)))
  miss <- node_values(nodes, at)
  slope <- size(nodes)
  is_flat <- (slope <= rounding) %in% TRUE
  unit <- ifelse(is_flat, abs(miss), slope)
  kept <- !(is_flat & (if (is_equality) abs(miss) else -miss) <= rounding)
  unit[!is.finite(unit)] <- 1
  vctrs::data_frame(
    node = as.vector(nodes[kept] / unit[kept]), is_equality = is_equality,
    line = rep_len(line, length(kept))[kept]
  )
}

# What the engine holds the parameters to.
structure_limits <- function(structure) {
  constraints <- structure$constraints
  list(
    bounded = bounded_sets(structure$table, structure$components),
    scales = as.integer(structure$scales), constraints = as.integer(constraints$node),
    is_equality = as.logical(constraints$is_equality)
  )
}

# By how much each constraint fails.
constraint_misses <- function(structure, parameters) {
  constraints <- structure$constraints
  value <- node_values(as_nodes(as.integer(constraints$node), structure$tape), parameters)
  replace(ifelse(constraints$is_equality, abs(value), pmax(-value, 0)), is.na(value), Inf)
}

# The parameters nearest to `point` at which the constraints and bounds hold.
feasible_point <- function(structure, point = generic_point(structure, inside = TRUE)) {
  if (NROW(structure$constraints) == 0) {
    return(point)
  }
  own <- parameter_nodes(seq_along(point), structure$tape)
  spec <- structure_spec(structure, 1e4, own)
  starts <- list(chosen = cbind(point), scattered = matrix(0, length(point), 0), generic = point)
  nearest <- match_moments(spec, starts, point)$parameters
  lines <- unique(structure$constraints$line[
    constraint_misses(structure, nearest) > constraint_tolerance
  ])
  if (length(lines) > 0) {
    abort_heritwin(c(
      "The line{?s} {.code {lines}} of {.arg model} cannot {?hold/all hold at once}.",
      i = "Look for constraints that contradict each other, a fixed value, or a variance's bound."
    ), unfittable = TRUE)
  }
  nearest
}

# The `parameters` whose moments come nearest to `target`, and that `distance`.
match_moments <- function(spec, starts, target) {
  run_engine(function(job) sem_match_cpp(spec, starts, target, job), "Comparing models", 1, 1)
}

# The directions in which the scales, and the constraints that are `held`, stop parameters moving.
held_directions <- function(structure, parameters, held = structure$constraints$is_equality) {
  nodes <- as_nodes(c(structure$scales, structure$constraints$node[held]), structure$tape)
  slopes <- node_jacobian(nodes, parameters)
  decomposition <- qr(t(slopes / pmax(sqrt(rowSums(slopes^2)), 1e-300)), tol = 1e-4)
  qr.Q(decomposition)[, seq_len(decomposition$rank), drop = FALSE]
}

count_free_parameters <- function(structure) {
  if (NROW(structure$constraints) == 0) {
    return(structure$size - length(structure$scales))
  }
  structure$size - ncol(held_directions(structure, feasible_point(structure)))
}

# Keeps of a `jacobian` by the parameters what the equalities leave free.
along_constraints <- function(jacobian, structure, parameters) {
  if (!any(structure$constraints$is_equality)) {
    return(jacobian)
  }
  held <- held_directions(structure, parameters)
  jacobian - tcrossprod(jacobian %*% held, held)
}

check_constraints <- function(structure, lines) {
  constraints <- structure$constraints
  point <- feasible_point(structure)
  rank <- function(held) ncol(held_directions(structure, point, held))
  for (line in rev(lines)) {
    own <- constraints$line == line
    is_idle <- !any(own) || all(constraints$is_equality[own]) &&
      rank(constraints$is_equality & !own) == rank(constraints$is_equality)
    if (is_idle) abort_idle(line, "The rest of the model implies it.")
  }
}
