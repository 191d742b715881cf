# Labels: how they tie a table's rows across groups, and the arithmetic that is written on them.

# Sorts the `statements` of parse_model() into the `defined` quantities, the lines that equate two
# of the terms' labels, and the other `constraints`. `others` are a named model's own labels.
read_statements <- function(statements, terms, others) {
  if (anyDuplicated(gsub(" ", "", statements$line))) {
    abort_idle(statements$line[duplicated(gsub(" ", "", statements$line))][1], "It stands twice.")
  }
  check_references(terms)
  known <- setdiff(c(terms$label, others), "")
  definitions <- statements[statements$op == ":=", ]
  for (line in vctrs::vec_chop(definitions)) {
    if (line$lhs %in% known) abort_line(line$line, "defines {.code {line$lhs}} a second time.")
    if (make.names(line$lhs) != line$lhs) abort_unreadable(line$line)
    check_arithmetic(line$rhs, line$line, known)
    known <- c(known, line$lhs)
  }
  constraints <- statements[statements$op != ":=", ]
  for (line in vctrs::vec_chop(constraints)) {
    check_arithmetic(c(line$lhs, line$rhs), line$line, known)
  }
  equates <- constraints$op == "==" & constraints$lhs %in% terms$label &
    constraints$rhs %in% terms$label
  list(
    defined = stats::setNames(definitions$rhs, definitions$lhs), equated = constraints[equates, ],
    constraints = constraints[!equates, ]
  )
}

check_arithmetic <- function(texts, line, known) {
  sides <- as.expression(lapply(texts, read_side, line))
  labels <- all.vars(sides)
  unknown <- c(setdiff(labels, known), setdiff(all.names(sides), c(labels, syntax_arithmetic)))
  if (length(unknown) > 0 || length(labels) == 0) {
    abort_line(
      line, "must be arithmetic on labels.",
      if (length(unknown) > 0) "{.code {unknown}} {?is not a label/are not labels}."
    )
  }
  evaluates <- function(side, trial) {
    known <- stats::setNames(rep(list(trial), length(labels)), labels)
    value <- try(suppressWarnings(eval(side, known, baseenv())), silent = TRUE)
    is.numeric(value) && length(value) == 1
  }
  for (trial in list(1, parameter_nodes(1, new_tape()))) {
    if (!all(vapply(sides, evaluates, NA, trial))) abort_unreadable(line)
  }
}

# lavaan's equal("f=~a") is a label that must be some term's own text.
check_references <- function(terms) {
  text <- paste0(terms$lhs, terms$op, terms$rhs)
  found <- terms$label[terms$label == text]
  is_lost <- grepl("~", terms$label, fixed = TRUE) & !terms$label %in% found
  if (any(is_lost)) {
    abort_line(
      terms$line[row(terms$label)[is_lost][1]],
      "refers to {.code {terms$label[is_lost][1]}}, which no line has without a label.",
      "Give both terms the same label."
    )
  }
}

# Gives each group its own labels. Equal paths are then one parameter, and a path that is fixed in
# one group has its value there, unless the groups share all their rows. The rest is left to
# label_constraints(), since a variance can be the product of several parameters.
with_group_labels <- function(table, marks, groups) {
  rows <- which(!is.na(table$mark))
  if (length(rows) == 0) {
    return(table)
  }
  own <- vctrs::vec_slice(table, rows)
  cell <- cbind(own$mark, match(own$group, groups))
  own$label <- ifelse(own$group == own$other & own$op != "~*~", marks$label[cell], "")
  is_direct <- marks$op[own$mark] != "~~" & nzchar(own$place)
  is_fixed <- is_direct & !is.na(marks$value[cell])
  own$value[is_fixed] <- (marks$value[cell] * !nzchar(own$by))[is_fixed]
  is_tied <- is_direct & nzchar(marks$same[cell])
  own$tie[is_tied] <- paste(marks$same[cell], own$by)[is_tied]
  own$place[is_tied] <- ""
  vctrs::vec_assign(table, rows, own)
}

# The rows of a structure's table that were written or have a label, with the nodes of their own
# `part`, and of the `whole` that a label stands for: for a split row, the total. `values` are those
# of all rows, in the units wanted.
labelled_rows <- function(structure, marks, values) {
  table <- structure$table
  index <- which(
    (nzchar(table$label) | !is.na(table$mark)) & table$group == table$other & table$op != "~*~" &
      !nzchar(table$by)
  )
  rows <- table[index, ]
  part <- values[index]
  # Under moderation, a variance has become a path from a source of variance 1.
  is_root <- rows$op != "~~" & marks$op[rows$mark] %in% "~~"
  part[is_root] <- part[is_root] * part[is_root]
  rows$op[is_root] <- "~~"
  rows$lhs[is_root] <- rows$rhs[is_root]
  entry <- row_keys(rows, rows$group, replace(rows$label, !is.na(rows$mark), ""))
  rows$is_split <- rows$op == "~~" & ifelse(
    is.na(rows$mark), entry %in% entry[duplicated(entry)], marks$component[rows$mark] == ""
  )
  own <- structure$components$own[match(rows$component, structure$components$name)]
  rows$part <- rows$whole <- as.vector(part)
  for (k in unique(entry[rows$is_split])) {
    parts <- which(entry == k)
    total <- weighted_sum(lapply(parts, function(i) part[i]), own[parts])
    rows$whole[entry == k & rows$is_split] <- as.vector(total)
  }
  rows
}

# The nodes of each label and definition: a list for each group, and then one for "all" of them. A
# label that has gone with its component is zero.
label_scopes <- function(structure, written, values) {
  rows <- labelled_rows(structure, written$marks, values)
  rows <- rows[nzchar(rows$label), ]
  defined <- lapply(written$defined, str2lang)
  sides <- str2expression(as.character(c(written$constraints$lhs, written$constraints$rhs)))
  gone <- setdiff(all.vars(c(as.expression(defined), sides)), c(rows$label, names(defined)))
  groups <- unique(structure$variables$group)
  scopes <- c(split(rows, factor(rows$group, groups)), list(all = rows))
  lapply(scopes, function(own) {
    own <- own[!duplicated(own$label), ]
    known <- lapply(c(own$whole, rep(zero_node, length(gone))), as_nodes, structure$tape)
    names(known) <- c(own$label, gone)
    for (name in names(defined)) {
      if (all(all.vars(defined[[name]]) %in% names(known))) {
        known[[name]] <- eval(defined[[name]], known, baseenv())
      }
    }
    known
  })
}

# A statement holds in each group that has all of its `labels`, and otherwise across the groups.
scopes_with <- function(scopes, labels) {
  has_all <- vapply(scopes, function(known) all(labels %in% names(known)), NA)
  within <- which(utils::head(has_all, -1))
  scopes[if (length(within) > 0) within else length(scopes)]
}

# The quantities that `:=` defines. `values` are the table's rows in the units wanted.
defined_quantities <- function(built, values) {
  written <- structure_of(built$model)$written
  if (length(written$defined) == 0) {
    return(NULL)
  }
  scopes <- label_scopes(built$structure, written, values)
  quantities <- bind_quantities(lapply(names(written$defined), function(name) {
    own <- scopes_with(scopes, name)
    nodes <- do.call(c, unname(lapply(own, `[[`, name)))
    unit <- typical_size(nodes, built$estimates)
    new_quantities(
      nodes / unit,
      unit = unit, group = names(own), component = "all", lhs = name, op = ":=",
      rhs = written$defined[[name]], label = name
    )
  }))
  quantities[order(match(quantities$group, names(scopes))), ]
}

# The search for a limit expects standardised units, which a user's expression does not declare.
typical_size <- function(nodes, estimates) {
  nearby <- estimates + 0.1 * pseudo_uniform(length(estimates))
  size <- sqrt(node_values(nodes, nearby)^2 + rowSums(node_jacobian(nodes, nearby)^2))
  replace(size, !is.finite(size) | size == 0, 1)
}
