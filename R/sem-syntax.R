# Models in lavaan's syntax. lavaan parses them, and the defaults here follow those of its sem().

syntax_arithmetic <- c("+", "-", "*", "/", "^", "(", "sqrt", "exp", "log", "abs")

# Returns the parameter table's `rows`, and the `defined` quantities as text, named by their labels.
read_syntax <- function(syntax, traits) {
  parsed <- parse_syntax(syntax)
  rows <- written_rows(parsed)
  factors <- unique(rows$lhs[rows$op == "=~"])
  check_variables(rows, traits, factors)
  statements <- attr(parsed, "constraints")
  kinds <- vapply(statements, `[[`, "", "op")
  for (statement in statements[kinds != ":="]) rows$label <- equate_labels(statement, rows$label)
  rows <- with_default_rows(fix_markers(rows), traits, factors)
  defined <- vapply(statements[kinds == ":="], `[[`, "", "rhs")
  names(defined) <- vapply(statements[kinds == ":="], `[[`, "", "lhs")
  check_definitions(defined, unlist(strsplit(rows$label, "==", fixed = TRUE)))
  list(rows = as_model_rows(rows), defined = defined, syntax = paste(syntax, collapse = "\n"))
}

syntax_lines <- function(syntax) {
  check_size(sum(nchar(syntax)), max_syntax_characters, "characters in `model`")
  lines <- trimws(unlist(strsplit(sub("[#!].*", "", unlist(strsplit(syntax, "\n"))), ";")))
  lines[nzchar(lines)]
}

# Thresholds, constraints and definitions are no model's name, and by themselves are no model.
check_has_paths <- function(model) {
  lines <- if (is_text(model)) syntax_lines(model)
  statements <- grep("[:=<>|]", lines, value = TRUE)
  if (length(statements) > 0 && !any(grepl("~", lines, fixed = TRUE))) {
    abort_heritwin(c(
      "{.arg model} has the line {.code {statements[1]}}, but no path or covariance.",
      i = "Write those with {.code =~}, {.code ~} and {.code ~~}. Means and thresholds come from
           {.arg formula}."
    ))
  }
  model
}

parse_syntax <- function(syntax) {
  if (!requireNamespace("lavaan", quietly = TRUE)) {
    abort_heritwin("Install the {.pkg lavaan} package, which reads model syntax.")
  }
  lines <- syntax_lines(syntax)
  check_plain_syntax(lines)
  parse <- function(lines) {
    # lavaan warns of a single block, which is fine here.
    suppressWarnings(lavaan::lavParseModelString(paste(lines, collapse = "\n"), TRUE))
  }
  tryCatch(parse(lines), error = function(error) {
    continues <- !grepl("[~:=<>|]", lines)
    statements <- vapply(split(lines, cumsum(!continues)), paste, "", collapse = " ")
    fails <- function(line) inherits(try(parse(c("a ~ b", line)), silent = TRUE), "try-error")
    line <- Find(fails, statements) # nolint: object_usage_linter.
    message <- if (is.null(line)) "{.arg model}" else "the line {.code {line}} of {.arg model}"
    abort_heritwin(paste0("Cannot read ", message, "."), parent = error)
  })
}

# lavaan would run any function that a line calls, and would join a stray line to the one before.
check_plain_syntax <- function(lines) {
  known_call <- "(^|[^[:alnum:]._:$@])(sqrt|exp|log|abs|start|label|equal)\\s*\\("
  harmless <- gsub(known_call, "\\1(", lines)
  calls <- grepl("[]})[:alnum:]._'\"]\\s*\\(|[`%{[$@]|<-|->|::|\\|>", harmless)
  follows_plus <- c(FALSE, grepl("[-+*/~=]$", utils::head(lines, -1)))
  stray <- !grepl("[~:=<>|]|^[-+*/]", lines) & !follows_plus
  if (any(calls | stray)) {
    abort_heritwin(c(
      "Cannot read the line {.code {lines[calls | stray][1]}} of {.arg model}.",
      i = "A line has an operator, and may have values and labels, as in {.code f =~ 1*a + k*b}."
    ))
  }
}

abort_unsupported <- function(line, reason = NULL) {
  abort_heritwin(c(
    "{.arg model} has the line {.code {line}}, which is not supported.",
    i = reason %||% "Use {.code =~}, {.code ~}, {.code ~~}, {.code :=}, {.code ==} between two
                     labels, and {.code block:}. Means and covariates come from {.arg formula}."
  ))
}

# One row per path or covariance. `value` is NA if it is not fixed, and `freed` marks lavaan's NA*.
written_rows <- function(parsed) {
  lines <- trimws(paste(parsed$lhs, parsed$op, parsed$rhs))
  is_block <- parsed$op == ":"
  modifiers <- c(list(list()), attr(parsed, "modifiers"))[parsed$mod.idx + 1]
  is_plain <- vapply(modifiers, function(x) all(names(x) %in% c("fixed", "label", "start")), TRUE)
  supported <- ifelse(is_block, parsed$lhs == "block", parsed$op %in% c("=~", "~", "~~")) & is_plain
  if (!all(supported)) abort_unsupported(lines[!supported][1])
  blocks <- toupper(parsed$rhs[is_block])
  if (!all(blocks %in% names(correlation_names))) {
    abort_unsupported(
      lines[is_block][!blocks %in% names(correlation_names)][1],
      "A block is a component: {.or {.val {names(correlation_names)}}}."
    )
  }
  modifier <- function(name, default) vapply(modifiers, function(x) x[[name]] %||% default, default)
  rows <- model_rows(
    parsed$lhs, parsed$op, parsed$rhs, c("", blocks)[cumsum(is_block) + 1],
    value = modifier("fixed", NA_real_), label = modifier("label", "")
  )
  rows$freed <- is.na(modifier("fixed", 0))
  # lavaan's equal("f=~a") refers to a row by its text.
  text <- gsub(" ", "", lines)
  rows$label <- ifelse(rows$label == "" & text %in% rows$label, text, rows$label)
  rows[!is_block, ]
}

check_variables <- function(rows, traits, factors) {
  line <- paste(rows$lhs, rows$op, rows$rhs) # nolint: object_usage_linter.
  unknown <- !cbind(rows$lhs, rows$rhs) %in% c(traits, factors)
  if (any(unknown)) {
    abort_heritwin(c(
      "In the line {.code {c(line, line)[unknown][1]}} of {.arg model},
       {.field {c(rows$lhs, rows$rhs)[unknown][1]}} is neither a trait nor a factor.",
      i = "The traits, on the left of {.arg formula}, are {.field {traits}}."
    ))
  }
  if (any(factors %in% traits)) {
    abort_heritwin("{.field {intersect(factors, traits)}} is a trait, and cannot also be a factor.")
  }
  loops <- rows$op != "~~" & rows$lhs == rows$rhs
  if (any(loops)) abort_unsupported(line[loops][1], "A variable cannot be its own cause.")
}

# Rows whose labels are equal share the joined label "a==b", in which either name still works.
equate_labels <- function(statement, labels) {
  names <- strsplit(labels, "==", fixed = TRUE)
  has <- function(name) vapply(names, function(own) name %in% own, TRUE)
  if (statement$op != "==" || !any(has(statement$lhs)) || !any(has(statement$rhs))) {
    abort_unsupported(paste(statement$lhs, statement$op, statement$rhs))
  }
  equal <- has(statement$lhs) | has(statement$rhs)
  replace(labels, equal, paste(unique(unlist(names[equal])), collapse = "=="))
}

# A factor takes its scale from its first indicator, and a label passes a fixed value on.
fix_markers <- function(rows) {
  is_marker <- rows$op == "=~" & !duplicated(rows[c("lhs", "op", "component")])
  rows$value[is_marker & is.na(rows$value) & !rows$freed] <- 1
  fixed <- which(nzchar(rows$label) & !is.na(rows$value))
  open <- is.na(rows$value)
  rows$value[open] <- rows$value[fixed][match(rows$label[open], rows$label[fixed])]
  rows[names(rows) != "freed"]
}

# Everything has a variance. Exogenous traits and factors covary, and so do final outcomes. A factor
# that is written only in blocks exists only in those components.
with_default_rows <- function(rows, traits, factors) {
  effects <- c(rows$rhs[rows$op == "=~"], rows$lhs[rows$op == "~"])
  outcomes <- setdiff(rows$lhs[rows$op == "~"], c(rows$rhs[rows$op != "~~"]))
  homes <- unique(rows[rows$op == "=~", c("lhs", "component")])
  common <- c(traits, homes$lhs[homes$component == ""])
  homes <- homes[!homes$lhs %in% common, ]
  only_child <- rows$op == "=~" & rows$lhs %in% common & rows$rhs %in% traits &
    !rows$lhs %in% rows$lhs[rows$op == "=~"][duplicated(rows$lhs[rows$op == "=~"])]
  defaults <- vctrs::vec_rbind(
    covariance_rows(setdiff(common, effects)), covariance_rows(intersect(outcomes, common)),
    variance_rows(common, value = ifelse(common %in% rows$rhs[only_child], 0, NA)),
    !!!unname(lapply(split(homes, homes$component), function(own) {
      covariance_rows(setdiff(own$lhs, effects), own$component[1])
    })),
    variance_rows(homes$lhs, homes$component)
  )
  vctrs::vec_rbind(rows, defaults)
}

# A fixed value of a split row is its total. Of rows that say the same, the first stands.
as_model_rows <- function(rows) {
  rows <- rows[!duplicated(row_keys(rows, rows$component)), ]
  is_total <- rows$op == "~~" & rows$component == "" & !rows$value %in% c(0, NA)
  if (any(rows$op == "~~" & rows$lhs == rows$rhs & rows$value < 0, na.rm = TRUE)) {
    abort_heritwin("{.arg model} fixes a variance below zero.")
  }
  rows$total[is_total] <- rows$value[is_total]
  rows$value[is_total] <- NA
  rows
}

check_definitions <- function(defined, labels) {
  for (k in seq_along(defined)) {
    line <- paste(names(defined)[k], ":=", defined[[k]]) # nolint: object_usage_linter.
    expression <- rethrow_as_heritwin(str2lang(defined[[k]]), "Cannot read {.code {line}}.")
    known <- c(labels, names(defined)[seq_len(k - 1)])
    unknown <- setdiff(all.names(expression), c(known, syntax_arithmetic))
    if (length(unknown) > 0 || length(all.vars(expression)) == 0) {
      abort_heritwin(c(
        "The line {.code {line}} of {.arg model} must be arithmetic on labels.",
        x = if (length(unknown) > 0) "{.code {unknown}} {?is not a label/are not labels}."
      ))
    }
    trial <- lapply(stats::setNames(nm = known), function(name) 1)
    rethrow_as_heritwin(
      suppressWarnings(eval(expression, trial, baseenv())), "Cannot evaluate {.code {line}}."
    )
  }
}

check_blocks <- function(model) {
  absent <- setdiff(model$rows$component, c("", model$components))
  if (length(absent) > 0) {
    abort_heritwin(c(
      "{.arg model} has lines for {absent}, which the {.val {model$type}} model lacks.",
      i = "Take out that block, or change {.arg type}."
    ))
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
