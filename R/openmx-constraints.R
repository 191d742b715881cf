# The constraints of an OpenMx script, and the bounds that its model's lines set.

# Returns the mxConstraint() `entries`, and the lines that set `bounds`. OpenMx's search keeps to a
# bound far more reliably than to an inequality.
script_constraints <- function(built, model, words) {
  needed <- needed_constraints(built, model, words)
  bounds <- lapply(needed$text, bound_code, model$cells)
  # A second bound on the same side of a parameter would replace the first.
  is_bound <- lengths(bounds) > 0 & !duplicated(lapply(bounds, names))
  reasons <- paste("#", needed$reason)
  list(
    entries = Map(which(!is_bound), seq_len(sum(!is_bound)), f = function(row, k) {
      entry <- sprintf('mxConstraint(%s, name = "Constraint%d")', needed$text[row], k)
      c(if (k == 1) "", reasons[row], entry)
    }),
    bounds = unlist(Map(c, "", reasons, bounds)[is_bound], use.names = FALSE)
  )
}

# NULL unless the `text` is an inequality that is linear in one free parameter of the `cells`. The
# code is named for the parameter and the side.
bound_code <- function(text, cells) {
  call <- str2lang(text)
  name <- all.names(call)[!all.names(call) %in% c(">", "+", "-", "*")]
  if (length(name) != 1 || !name %in% cells$label[cells$free]) {
    return(NULL)
  }
  cell <- cells[match(name, cells$label), ]
  at <- eval(call[[2]], stats::setNames(list(0:1), name), baseenv())
  is_lower <- at[2] > at[1]
  bound <- max(at[1] / (at[1] - at[2]), if (cell$is_bounded) 0)
  start <- if (is_lower) max(cell$value, bound) else min(cell$value, bound)
  side <- if (is_lower) "lbound" else "ubound"
  code <- sprintf(
    'top <- omxSetParameters(top, "%s", values = %s, %s = %s)',
    name, number_code(start), side, number_code(bound)
  )
  stats::setNames(code, paste(name, side))
}

# Each constraint's `text` and `reason`. One that the others imply is left out.
needed_constraints <- function(built, model, words) {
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
  misses <- model$misses
  all <- vctrs::vec_rbind(
    part(model$scales, paste(code(model$scales), "== 1"), "This sets a scale."),
    part(misses, paste(code(misses), "== 0"), "The parts of a fixed covariance add up to it."),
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
  is_implied <- all$is_equality & !all$node %in% distinct_scales(structure)
  all[!duplicated(all$text) & !is_implied, ]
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
