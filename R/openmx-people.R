# The part of an OpenMx script that prepares the data, in base R. It leaves
#   members  who is analysed, with each one's `row` of the data and number as a `person`
#   values   their traits, covariates and so on
#   pairs    every two members of a family, with their row of the table `shared` as their `kind`

# Returns the `lines`, and the names that the user must define, which it `needs`. `columns` are
# those of script_means().
script_people <- function(fit, built, words, columns) {
  data <- built$data
  given <- columns_as_given(data$frame)
  constants <- script_constants(data)
  traits <- script_traits(fit, given, words)
  others <- script_columns(fit, built, words, columns)
  lines <- c(
    constants$lines, "rows <- as.data.frame(people)", sex_from_labels_code(fit),
    unlist(lapply(names(given), cleaning_code, given, data$frame)), "",
    members_code(fit, built, given, words), "", traits, "",
    "members <- members[kept, ]", "rows <- rows[kept, , drop = FALSE]",
    "values <- values[kept, , drop = FALSE]", "", relations_code(fit, built, words), others$lines,
    "", "members <- members[order(members$family, members$place), ]"
  )
  env <- list2env(list(people = given), parent = constants$env)
  rethrow_as_heritwin(
    for (step in str2expression(lines)) {
      show_wait(the$wait)
      suppressWarnings(eval(step, env))
    },
    "The script could not prepare this fit's data. Compute its traits and covariates as columns of
     the data, and fit again."
  )
  check_script_people(env, built, words, others$expected)
  list(lines = lines, needs = constants$needs)
}

# A script that read the data otherwise than the fit did would silently fit another model.
check_script_people <- function(env, built, words, expected) {
  data <- built$data
  members <- env$members[match(data$rows, env$members$row), ]
  traits <- stats::setNames(asplit(data$y, 2), words$variables(colnames(data$y)))
  is_same <- function(x, name) {
    own <- as.double(env$values[[name]][members$person])
    is_known <- !is.na(x) | name %in% names(traits)
    isTRUE(all.equal(own[is_known], as.double(x[is_known])))
  }
  expected <- c(traits, expected)
  is_right <- nrow(env$members) == length(data$rows) && !anyNA(members$row) && all(
    mapply(is_same, expected, names(expected)), members$group == words$groups(data$people$group),
    members$stratum == sem_strata(data, built$model$means),
    has_same_kernels(env, built, match(seq_along(members$person), members$person))
  )
  if (!isTRUE(is_right)) {
    abort_unwritable(
      "these data, which it would not read as the fit did",
      "Compute the traits and covariates as plain columns, with one spelling of each label, and fit
       again."
    )
  }
}

# `rows` are our own, for each of the script's persons.
has_same_kernels <- function(env, built, rows) {
  family <- built$data$people$family
  kernels <- built$kernels
  first <- rows[env$pairs$person1]
  second <- rows[env$pairs$person2]
  own <- family[first]
  before <- first_rows(family)[own]
  entry <- match(kernels$families$pattern[own], kernels$pairs$pattern) + first - before +
    tabulate(family)[own] * (second - before)
  length(first) == sum(tabulate(family)^2) && all(own == family[second]) && isTRUE(all.equal(
    as.matrix(env$shared[env$components])[env$pairs$kind, , drop = FALSE],
    kernels$shared[entry, , drop = FALSE],
    check.attributes = FALSE
  ))
}

# What the formulas take from outside the data. Single numbers and other packages' functions are
# written, but a longer constant may be a list of people's ids.
script_constants <- function(data) {
  formulas <- c(c(data$formula), lapply(data$designs, `[[`, "terms"), data$moderators$formula)
  env <- new.env(parent = globalenv())
  for (formula in formulas) list2env(as.list(environment(formula)), env)
  used <- as.expression(lapply(formulas, function(formula) as.call(as.list(formula))))
  called <- setdiff(all.names(used), all.vars(used))
  names <- c(setdiff(all.vars(used), names(data$frame)), Filter(function(name) {
    home <- environment(get0(name, env, mode = "function"))
    !is.null(home) && !environmentName(home) %in% c("base", "stats")
  }, called))
  code <- vapply(names, function(name) {
    value <- get0(name, env)
    home <- if (is.function(value) && isNamespace(environment(value))) environment(value)
    if (!is.null(home) && name %in% getNamespaceExports(home)) {
      return(deparse1(call("::", as.name(environmentName(home)), as.name(name))))
    }
    if (is_plain_numbers(value) && length(value) == 1) values_code(value) else ""
  }, "")
  list(
    env = env, needs = names[!nzchar(code)],
    lines = sprintf("%s <- %s", syntax_names(names), code)[nzchar(code)]
  )
}

sex_from_labels_code <- function(fit) {
  columns <- fit$arguments
  seen <- sprintf("The data have no column %s.", columns$group)
  sprintf(
    '%s <- toupper(substr(gsub("[^A-Za-z]", "", %s), 3, 3))',
    column_code(columns$group[seen %in% fit$census$choices$seen]), column_code(columns$zyg)
  )
}

# From a column as it was `given` to the same as it was `used`.
cleaning_code <- function(name, given, used) {
  x <- given[[name]]
  used <- plain_column(used[[name]], name)
  column <- column_code(name)
  steps <- c(
    if (inherits(x, "haven_labelled")) "%1$s <- as.vector(unclass(%1$s))",
    if (inherits(x, "integer64")) "%1$s <- as.numeric(as.character(%1$s))"
  )
  if (inherits(x, "haven_labelled")) x <- as.vector(unclass(x))
  trimmed <- function(text) trimws(text, whitespace = "[\\h\\v]")
  text <- if (is.factor(x)) levels(x) else if (is.character(x)) unique(x)
  if (!identical(trimmed(text), as.character(text))) {
    target <- if (is.factor(x)) "levels(%1$s)" else "%1$s"
    steps <- c(steps, paste0(target, " <- trimws(", target, ', whitespace = "[\\\\h\\\\v]")'))
  }
  codes <- unique(as.vector(x[!is.na(x) & is.na(used)]))
  if (is.character(codes)) codes <- unique(trimmed(codes))
  categories <- attr(used, "codes")
  c(
    sprintf(as.character(steps), column),
    if (length(codes) > 0) sprintf("%1$s[%1$s %%in%% %2$s] <- NA", column, values_code(codes)),
    if (!is.null(categories)) {
      labels <- values_code(make.unique(names(categories)))
      sprintf("%1$s <- factor(%1$s, %2$s, %3$s)", column, values_code(categories), labels)
    }
  )
}

# The traits as `values`, in which categories are numbered, and which rows are `kept`.
script_traits <- function(fit, given, words) {
  data <- fit$data
  columns <- fit$arguments
  names <- words$variables(colnames(data$y))
  code <- unlist(lapply(c(data$formula), trait_code, plain_columns(data$frame, names(given))))
  levels <- lapply(data$traits, `[[`, "levels")
  code <- ifelse(
    lengths(levels) > 0, sprintf("match(%s, %s)", code, vapply(levels, values_code, "")),
    sprintf("as.numeric(%s)", code)
  )
  own <- lapply(seq_along(names), function(k) {
    design <- data$designs[[design_number(data, colnames(data$y)[k])]]
    times <- if (is.character(columns$times)) columns$times[k]
    unique(c(intersect(all.vars(design$terms), names(given)), columns$se[k], times))
  })
  shared <- unique(c(
    columns$person, Reduce(intersect, own), columns$weights, colnames(data$exogenous$values),
    intersect(all.vars(data$moderators$formula), names(given))
  ))
  own <- lapply(own, setdiff, shared)
  complete <- function(names) sprintf("complete.cases(rows[%s])", values_code(names))
  conditions <- c(
    'complete.cases(members[c("family", "zygosity", "group")])', "rowSums(!is.na(values)) > 0",
    if (length(shared) > 0) complete(shared),
    if (!is.null(columns$weights)) paste(column_code(columns$weights), "> 0")
  )
  c(
    "values <- with(rows, data.frame(",
    listed_code(as.list(paste(text_code(names), "=", code))), "))",
    sprintf("values$%s[!%s] <- NA", names, vapply(own, complete, ""))[lengths(own) > 0],
    paste0(c("kept <- ", rep("  ", length(conditions) - 1)), conditions, c(
      rep(" &", length(conditions) - 1), ""
    ))
  )
}

# The code of each trait on a formula's left.
trait_code <- function(formula, frame) {
  side <- formula[[2]]
  calls <- if (rlang::is_call(side, "cbind")) as.list(side)[-1] else list(side)
  unlist(lapply(unname(calls), function(call) {
    count <- length(evaluate_trait(call, expression_name(call), frame, environment(formula)))
    parts <- lapply(seq_len(count), function(k) bquote(.(call)[, .(as.double(k))]))
    vapply(if (count == 1) list(call) else parts, formula_code, "")
  }))
}

# Line breaks stay, since a call may hold several statements.
formula_code <- function(call) deparse1(call, collapse = "\n", backtick = TRUE)

design_function <- r"--(
# A formula's design matrix. A row that lacks a covariate has lost its trait, and is filled with 0.
design <- function(formula) {
  known <- rowSums(is.na(rows[intersect(all.vars(formula), names(rows))])) == 0
  frame <- model.frame(formula, rows[known, , drop = FALSE], drop.unused.levels = TRUE)
  for (k in seq_along(frame)) {
    if (!is.numeric(frame[[k]]) && NROW(unique(frame[[k]])) < 2) frame[[k]] <- 1
  }
  x <- cbind(model.matrix(formula, frame), "(offset)" = model.offset(frame))
  rbind(x, 0)[ifelse(known, cumsum(known), nrow(x) + 1), , drop = FALSE]
}
)--"

# The `lines` that add the other columns to `values`, and what each is `expected` to hold.
script_columns <- function(fit, built, words, columns) {
  data <- built$data
  parts <- c(
    personal_columns(data, words), given_script_columns(data, words),
    script_covariates(data, columns, words), weight_columns(fit, words)
  )
  designs <- unique(columns$design[!is_relatives_column(data, columns)])
  sides <- vapply(data$designs[designs], function(design) formula_code(design$terms[[2]]), "")
  moderator <- data$moderators$formula
  setup <- c(
    sprintf("x%d <- design(~ %s)", designs, sides),
    if (!is.null(moderator)) sprintf("moderators <- design(~ %s + 1)", formula_code(moderator[[2]]))
  )
  list(
    lines = c(
      if (length(setup) > 0) c("", code_lines(design_function), setup),
      sprintf("values$%s <- %s", names(parts), vapply(parts, `[[`, "", "code"))
    ),
    expected = lapply(parts, `[[`, "values")
  )
}

# Each column's `code` and `values`, under its name.
script_column_list <- function(names, code, values) {
  stats::setNames(lapply(seq_along(names), function(k) {
    list(code = code[k], values = values[, k])
  }), names)
}

less_code <- function(code, number) {
  sprintf("%s %s %.15g", code, ifelse(number < 0, "+", "-"), abs(number))
}

personal_columns <- function(data, words) {
  if (!is.null(data$moderators)) {
    names <- colnames(data$moderators$values)
    code <- less_code(sprintf("moderators[, %s]", text_code(names)), data$moderators$centre)
    return(script_column_list(words$personal(names), code, data$moderators$values))
  }
  names <- colnames(data$times)
  code <- sprintf("replace(%1$s, is.na(%1$s), mean(%1$s, na.rm = TRUE))", column_code(names))
  origin <- attr(data$times, "origin")
  if (!is.null(origin)) code <- less_code(code, origin)
  script_column_list(words$personal(names), code, data$times)
}

# The covariates that have paths in the model. One with two levels counts the second.
given_script_columns <- function(data, words) {
  names <- colnames(data$exogenous$values)
  level <- substring(data$exogenous$labels, nchar(names) + 1)
  code <- paste0(column_code(names), ifelse(nzchar(level), paste(" ==", text_code(level)), ""))
  script_column_list(words$variables(names), sprintf("as.numeric(%s)", code), data$exogenous$values)
}

# Whether each is one of relatives_moderators(), which no design has.
is_relatives_column <- function(data, columns) {
  own <- unlist(lapply(data$designs, `[[`, "columns"))
  columns$term %in% colnames(data$x)[!seq_len(ncol(data$x)) %in% own]
}

script_covariates <- function(data, columns, words) {
  code <- sprintf("x%d[, %s]", columns$design, text_code(columns$term))
  grid <- expand.grid(
    name = as.character(data$moderators$mean_columns), whose = c("of", "with"),
    relation = c(rownames(relation_weights), "unrelated"), stringsAsFactors = FALSE
  )
  is_relatives <- is_relatives_column(data, columns)
  own <- grid[match(columns$term[is_relatives], paste(do.call(paste, grid), "relative")), ]
  either_sex <- c(DZ = 'c("DZ", "OS")', sibling = 'c("sibling", "OS sibling")')[own$relation]
  code[is_relatives] <- sprintf(
    "c(rowsum(values$%s[pairs$person%d] * (pairs$relation %%in%% %s), pairs$person1))",
    words$personal(own$name), 1L + (own$whose == "of"),
    ifelse(is.na(either_sex), text_code(own$relation), either_sex)
  )
  designs <- design_rows(data)
  values <- Map(designs[columns$design], columns$term, f = function(design, term) {
    cbind(design$x, "(offset)" = design$offset)[, term] + 0 * design$offset
  })
  script_column_list(columns$name, code, do.call(cbind, values))
}

# The known error variances, and the families' weights.
weight_columns <- function(fit, words) {
  data <- fit$data
  errors <- sprintf("replace(%1$s, is.na(%1$s), 0)^2", column_code(fit$arguments$se))
  weight <- column_code(fit$arguments$weights)
  if (data$is_sampled) {
    # They sum to Kish's effective number of families.
    by_family <- paste0(weight, "[members$place == 1]")
    weight <- sprintf("%1$s * sum(%2$s) / sum(%2$s^2)", weight, by_family)
  }
  c(
    script_column_list(error_names(data, words)[seq_along(errors)], errors, data$errors),
    script_column_list(
      "family__weight"[any(data$weight != 1)], weight, cbind(data$weight[data$people$family])
    )
  )
}
