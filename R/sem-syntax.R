# Models in lavaan's syntax: whole ones, with the defaults of lavaan::sem(), and named ones that are
# followed by lines that change them.

# Adds to a `model`, which may be a named one, what parse_model() found:
#   rows       of model_rows(): those that were written, and in a whole model the defaults too
#   relatives  from named_relatives()
#   written    `marks`, a row per term with its labels and values by group, which rows refer to by
#              their `mark`; the `defined` quantities, as text named by their labels; the
#              `constraints`; and the lines that `equate` two labels
read_syntax <- function(parsed, model, data) {
  traits <- colnames(data$y)
  groups <- levels(data$people$group)
  if (nrow(parsed$terms) == 0 && is.null(model$named)) {
    abort_line(
      parsed$statements$line[1], "has no path or covariance to apply to.",
      "Write those with {.code =~}, {.code ~} and {.code ~~}, or start with a model's name."
    )
  }
  base <- if (!is.null(model$named)) {
    structure_of(model, model$named)$rows(traits, names(correlation_names))
  }
  terms <- with_modifiers(parsed$terms, groups, model$times)
  model$relatives <- named_relatives(terms, data)
  check_variables(terms, data, base, model$relatives$name)
  terms <- merge_terms(if (is.null(base)) terms else at_home(terms, base))
  if (is.null(base)) terms <- with_markers(terms)
  statements <- read_statements(parsed$statements, terms, if (length(groups) == 1) base$label)
  terms <- with_equal_labels(terms, statements$equated)
  rows <- written_rows(terms)
  means <- default_mean_rows(rows, vctrs::vec_rbind(base, rows), traits, data$exogenous$adjusted)
  if (!is.null(base)) check_changes(rows, terms, base, changes_means(rows, data))
  if (is.null(base)) rows <- with_default_rows(rows, traits)
  model$rows <- vctrs::vec_rbind(rows, means)
  terms$value[!varies_by_group(terms$value), ] <- NA
  marks <- terms[c("line", "op", "component", "label", "same", "value")]
  replace(model, "written", list(c(list(marks = marks), statements)))
}

# Lines for a component that the model lacks go with it, as when anova() drops one.
structure_syntax <- function(model) {
  own_rows <- function(components) model$rows[model$rows$component %in% c("", components), ]
  written <- function(title, rows, ...) {
    new_structure(
      title, rows, ..., written = model$written, relatives = model[["relatives"]],
      submodels = function(traits) relatives_submodels(model)
    )
  }
  if (is.null(model$named)) {
    return(written("structural", function(traits, components) own_rows(components)))
  }
  named <- structure_of(model, model$named)
  written(
    paste("modified", named$title %||% "Cholesky"),
    function(traits, components) changed_rows(named$rows(traits, components), own_rows(components)),
    derived = named$derived
  )
}

# Turns the terms' `modifiers` into matrices with a column per group: `value`, `freed` and `label`.
# A label such as data.age is each person's own value of that column of `times`.
with_modifiers <- function(terms, groups, times) {
  miscounted <- !lengths(terms$modifiers) %in% c(1, length(groups))
  if (any(miscounted)) {
    abort_line(
      terms$line[miscounted][1], "must have one label or value per group in {.fn c}.",
      if (length(groups) > 1) "The groups are {.val {groups}}." else "There is no {.arg group}."
    )
  }
  cells <- unlist(lapply(terms$modifiers, rep_len, length(groups)), recursive = FALSE)
  by_group <- function(f, type) matrix(vapply(cells, f, type), ncol = length(groups), byrow = TRUE)
  terms <- vctrs::data_frame(
    line = as.character(terms$line), lhs = as.character(terms$lhs), op = as.character(terms$op),
    rhs = as.character(terms$rhs), component = as.character(terms$component),
    value = by_group(function(x) if (is.numeric(x)) x else NA_real_, 0),
    freed = by_group(is.na, NA), label = by_group(function(x) if (is.character(x)) x else "", "")
  )
  is_personal <- rowSums(array(startsWith(terms$label, "data."), dim(terms$label))) > 0
  terms$by <- replace(substring(terms$label[, 1], 6), !is_personal, "")
  is_valid <- terms$by %in% times[is.character(times)] & is_path(terms) &
    !varies_by_group(terms$label)
  if (any(is_personal & !is_valid)) {
    abort_line(
      terms$line[is_personal & !is_valid][1], "takes a value from the data, and cannot.",
      "A path such as {.code data.age1 * y1} needs that column in {.arg times}."
    )
  }
  terms$value[is_personal, ] <- 1
  terms$label[is_personal, ] <- ""
  terms
}

varies_by_group <- function(x) {
  is_same <- is.na(x) == is.na(x[, 1]) & (is.na(x) | x == x[, 1])
  rowSums(!is_same) > 0
}

# A named model's `base` rows bring its factors, and lines can add no others.
check_variables <- function(terms, data, base, relatives) {
  traits <- colnames(data$y)
  is_mean <- is_mean_row(terms, data)
  for (line in terms$line[is_mean & nzchar(paste0(terms$component, terms$by))]) {
    abort_line(line, "is about the means, and so belongs to no component and no time.")
  }
  is_given <- is_mean | terms$op == "~" & terms$rhs %in% relatives
  factors <- unique(if (is.null(base)) terms$lhs[terms$op == "=~"] else base$lhs[base$op == "=~"])
  for (k in seq_len(nrow(terms))) {
    unknown <- setdiff(c(terms$lhs[k], terms$rhs[k][!is_given[k]]), c(traits, factors))
    if (length(unknown) > 0) abort_unknown(terms$line[k], unknown[1], c(traits, factors))
    if (terms$op[k] == "=~" && terms$lhs[k] %in% traits) {
      abort_line(terms$line[k], "makes a factor of {.field {terms$lhs[k]}}, which is a trait.")
    }
    if (is_path(terms)[k] && terms$lhs[k] == terms$rhs[k]) {
      abort_unsupported(terms$line[k], "A variable cannot be its own cause.")
    }
  }
}

abort_unknown <- function(line, name, variables) {
  abort_line(
    line, "names {.field {name}}, which is neither a trait nor a factor.",
    "The traits, on the left of {.arg formula}, and the factors are {.field {variables}}. Any other
     column of the data can only be a predictor, on the right of {.code ~}."
  )
}

# A term may be written again to give it both a value and a label, as in NA*a + k*a.
merge_terms <- function(terms) {
  key <- row_keys(replace(terms, "by", list(character(nrow(terms)))), terms$component)
  for (k in which(duplicated(key))) {
    first <- match(key[k], key)
    old <- terms[first, ]
    new <- terms[k, ]
    merged <- old
    merged$value[] <- ifelse(is.na(old$value), new$value, old$value)
    merged$freed[] <- old$freed | new$freed
    merged$label[] <- ifelse(nzchar(old$label), old$label, new$label)
    differs <- merged$value != new$value | nzchar(new$label) & merged$label != new$label |
      merged$freed & !is.na(merged$value) | old$by != new$by
    if (any(differs, na.rm = TRUE)) abort_line(new$line, "contradicts {.code {old$line}}.")
    is_repeat <- identical(merged, old) && (new$line != old$line || sum(key == key[k]) > 1 &&
      identical(new, old))
    if (is_repeat) abort_idle(new$line, "An earlier term says the same.")
    terms[first, ] <- merged
  }
  terms[!duplicated(key), ]
}

# Adds the matrix `same`, which is equal for labels that are. A label passes a fixed value on.
with_equal_labels <- function(terms, equated) {
  same <- terms$label
  check_one_value(terms, same)
  for (k in seq_len(nrow(equated))) {
    sides <- same[match(c(equated$lhs[k], equated$rhs[k]), terms$label)]
    if (sides[1] == sides[2]) abort_idle(equated$line[k], "Those labels are equal already.")
    same[same == sides[2]] <- sides[1]
    check_one_value(terms, same, equated$line[k])
  }
  fixed <- which(nzchar(same) & !is.na(terms$value))
  open <- is.na(terms$value)
  terms$value[open] <- terms$value[fixed][match(same[open], same[fixed])]
  terms$same <- same
  terms
}

check_one_value <- function(terms, same, line = NULL) {
  fixed <- which(nzchar(same) & !is.na(terms$value))
  first <- fixed[match(same[fixed], same[fixed])]
  clash <- match(TRUE, terms$value[fixed] != terms$value[first])
  if (!is.na(clash)) {
    cells <- c(first[clash], fixed[clash])
    abort_line(
      line %||% terms$line[row(same)[cells[2]]],
      "makes two values equal that are fixed at {terms$value[cells]}.",
      "A factor's first loading is fixed at 1, unless {.code NA *} frees it."
    )
  }
}

# What holds in every group. A fixed value of a split row is its total.
written_rows <- function(terms) {
  is_negative <- terms$op == "~~" & terms$lhs == terms$rhs & rowSums(terms$value < 0, TRUE) > 0
  if (any(is_negative)) abort_line(terms$line[is_negative][1], "fixes a variance below zero.")
  value <- replace(terms$value[, 1], varies_by_group(terms$value), NA)
  is_total <- terms$op == "~~" & terms$component == "" & !value %in% 0
  labels <- do.call(paste, c(list(is_path(terms)), asplit(terms$same, 2), recycle0 = TRUE))
  model_rows(
    terms$lhs, terms$op, terms$rhs, terms$component, replace(value, is_total, NA),
    replace(value, !is_total, NA), terms$label[, 1], terms$by,
    tie = replace(labels, rowSums(terms$same == "") > 0, ""), mark = seq_along(value)
  )
}

# A line about a factor that only one component of a named model has belongs to that component.
at_home <- function(terms, base) {
  loadings <- base[base$op == "=~" & nzchar(base$component), ]
  for (side in c("lhs", "rhs")) {
    home <- loadings$component[match(terms[[side]], loadings$lhs)]
    is_abroad <- !is.na(home) & nzchar(terms$component) & terms$component != home
    if (any(is_abroad)) {
      abort_line(terms$line[is_abroad][1], "names a factor that only {home[is_abroad][1]} has.")
    }
    terms$component[!is.na(home)] <- home[!is.na(home)]
  }
  terms
}

# Each written row takes the place of the named model's, and outside a block, of each component's.
changed_rows <- function(base, rows) {
  kept <- base[!has_rows(base, rows[rows$component == "", ]), ]
  rows <- distinct_rows(rows, implied_zeros(rows, kept), kept)
  both <- row_keys(vctrs::vec_rbind(base, rows))
  rows[order(both[-seq_len(nrow(base))]), ]
}

# `changes_means` is NA for the rows whose effect the named model alone shows.
check_changes <- function(rows, terms, base, changes_means) {
  parts <- split_variances(base, list(name = names(correlation_names), own = 1))
  before <- vctrs::vec_rbind(base, replace(parts, "total", NA_real_))
  old <- before[match_rows(rows, before, "component"), ]
  fields <- c("value", "total", "tie")
  is_same <- ifelse(
    is.na(old$lhs), rows$value %in% 0 & !has_rows(rows, base),
    vctrs::vec_equal(rows[fields], old[fields], na_equal = TRUE)
  )
  has_effect <- ifelse(is.na(changes_means), !is_same, changes_means) |
    rowSums(terms$label != "") > 0 | varies_by_group(terms$value)
  idle <- setdiff(terms$line, terms$line[has_effect])
  if (length(idle) > 0) {
    abort_idle(idle[1], "The named model has that already. {.fn twin_syntax} prints a fit's lines.")
  }
}

# What can only be checked once the type is known.
check_structure <- function(data, model) {
  if (!is.null(c(model$syntax, model$growth_means))) check_means_allowed(data, model)
  written <- structure_of(model)$written
  absent <- match(FALSE, written$marks$component %in% c("", model$components))
  if (!is.na(absent)) {
    abort_line(
      written$marks$line[absent],
      "is for {written$marks$component[absent]}, which the {.val {model$type}} model lacks.",
      "Take it out, or change {.arg type}."
    )
  }
  if (!is.null(written$marks) && model$bounded) check_fixed_parts(data, model, written$marks)
  absent <- setdiff(names(model$factors), model$components)
  if (length(absent) > 0) {
    abort_heritwin("{.arg factors} names {absent}, which the {.val {model$type}} model lacks.")
  }
  if (NROW(written$constraints) > 0) {
    check_constraints(build_model(data, model)$structure, written$constraints$line)
  }
}

check_fixed_parts <- function(data, model, marks) {
  rows <- structure_of(with_liabilities(model, data))$rows(colnames(data$y), model$components)
  rows <- rows[rows$op == "~~" & rows$lhs == rows$rhs, ]
  for (k in which(!is.na(rows$total))) {
    parts <- rows[rows$lhs == rows$lhs[k] & !is.na(rows$value) & !is.na(rows$mark), ]
    if (sum(parts$value) > rows$total[k] * (1 + 1e-9)) {
      abort_line(
        marks$line[max(parts$mark)],
        "takes the parts of the variance of {.field {rows$lhs[k]}} past its total, {rows$total[k]}."
      )
    }
  }
}

# Fixed values can leave no parameters at which the data have a likelihood.
abort_singular_syntax <- function() {
  abort_heritwin(c(
    "{.arg model} leaves a trait, or a combination of traits, no variance of a person's own.",
    i = "Look for a variance that is fixed at 0, in all components or in E, and for a fixed
         covariance that is too large."
  ), unfittable = TRUE)
}
