# From the text of `model` to its terms and statements. The grammar is lavaan's. R's parser reads
# each side of a line, and nothing that it reads is run but arithmetic.

syntax_arithmetic <- c("+", "-", "*", "/", "^", "(", "sqrt", "exp", "log", "abs")

outside_quotes <- function(pattern) {
  paste0("(?:`[^`\n]*`|\"[^\"\n]*\"|'[^'\n]*')(*SKIP)(*F)|", pattern)
}

syntax_operator <- outside_quotes("=\\s*~|<~|~\\*~|~\\s*~|~|:=|==|[<>]=?|[|:]")

# Returns
#   named        the name on the first line, or NULL
#   terms        a row per loading, regression, covariance or intercept ("~1"), with its `line`, its
#                block as the `component`, and a list of its `modifiers`: one, or one per group
#   statements   a row per definition or constraint
parse_model <- function(model) {
  if (is_string(model) && model %in% named_structures) {
    return(list(named = model, terms = vctrs::data_frame(), statements = vctrs::data_frame()))
  }
  lines <- syntax_lines(model)
  has_operator <- grepl(syntax_operator, lines, perl = TRUE)
  named <- if (!isTRUE(has_operator[1])) check_choice(lines[1], named_structures, "model")
  lines <- split_at_operator(lines[seq_along(lines) > length(named)])
  is_block <- lines$op == ":"
  is_term <- lines$op %in% c("=~", "~", "~~")
  lines$component <- c("", block_names(lines, is_term))[cumsum(is_block) + 1]
  list(
    named = named, statements = lines[!is_term & !is_block, c("line", "lhs", "op", "rhs")],
    terms = vctrs::vec_rbind(!!!lapply(vctrs::vec_chop(lines[is_term, ]), line_terms))
  )
}

# A line goes on where it ends with an operator, or the next one starts with one.
syntax_lines <- function(model) {
  check_size(sum(nchar(model)), max_syntax_characters, "characters in `model`")
  text <- gsub(outside_quotes("[#!][^\n]*"), "", model, perl = TRUE)
  lines <- unlist(strsplit(gsub(outside_quotes(";"), "\n", text, perl = TRUE), "[\r\n]"))
  lines <- trimws(lines, whitespace = "\\h")
  lines <- lines[nzchar(lines)]
  continues <- !grepl(syntax_operator, lines, perl = TRUE) &
    (grepl("^[-+*/]", lines) | grepl("[-+*/~=,(]$", c("", lines)[seq_along(lines)]))
  vapply(split(lines, cumsum(!continues)), paste, "", collapse = " ", USE.NAMES = FALSE)
}

split_at_operator <- function(lines) {
  at <- regexpr(syntax_operator, lines, perl = TRUE)
  if (any(at < 0)) abort_unreadable(lines[at < 0][1])
  end <- at + attr(at, "match.length")
  op <- gsub("\\s|(?<=[<>])=", "", substr(lines, at, end - 1), perl = TRUE)
  is_known <- !op %in% c("<~", "~*~", "|")
  if (!all(is_known)) abort_unsupported(lines[!is_known][1])
  vctrs::new_data_frame(list(
    line = lines, lhs = trimws(substr(lines, 1, at - 1)), op = op,
    rhs = trimws(substring(lines, end))
  ))
}

block_names <- function(lines, is_term) {
  block <- cumsum(lines$op == ":")
  vapply(which(lines$op == ":"), function(k) {
    name <- toupper(lines$rhs[k])
    if (lines$lhs[k] != "block") abort_unsupported(lines$line[k])
    if (!name %in% names(correlation_names)) {
      abort_unsupported(
        lines$line[k], "A block is a component: {.or {.val {names(correlation_names)}}}."
      )
    }
    if (!any(is_term[block == block[k]])) abort_idle(lines$line[k], "No path or variance follows.")
    name
  }, "")
}

line_terms <- function(line) {
  left <- summands(line$lhs, line$line)
  # lavaan writes a starting value as 0.5 ? x. None is needed here.
  right <- summands(gsub("[(]?-?\\b[0-9.]+[)]?\\s*[?]", "", line$rhs), line$line)
  has_modifier <- vapply(right, rlang::is_call, NA, "*", n = 2)
  modifiers <- Map(right, has_modifier, f = function(term, has) {
    read_modifiers(if (has) term[[2]] else "", line$line)
  })
  right[has_modifier] <- lapply(right[has_modifier], `[[`, 3)
  is_intercept <- line$op == "~" & vapply(right, identical, NA, 1)
  if (!all(vapply(c(left, right[!is_intercept]), is.symbol, NA))) abort_unreadable(line$line)
  rhs <- replace(vapply(right, as.character, ""), is_intercept, "")
  each <- rep(seq_along(right), length(left))
  vctrs::data_frame(
    line = line$line, lhs = rep(vapply(left, as.character, ""), each = length(right)),
    op = ifelse(is_intercept, "~1", line$op)[each], rhs = rhs[each], component = line$component,
    modifiers = modifiers[each]
  )
}

read_side <- function(text, line) {
  tryCatch(str2lang(text), error = function(error) abort_unreadable(line))
}

summands <- function(text, line) {
  rest <- read_side(text, line)
  terms <- list()
  while (rlang::is_call(rest, "+", n = 2)) {
    terms[length(terms) + 1] <- list(rest[[3]])
    rest <- rest[[2]]
  }
  rev(c(terms, list(rest)))
}

# What stands before the star: a list of labels ("" for none), numbers, and NA for a freed value.
read_modifiers <- function(x, line) {
  if (rlang::is_call(x, "start")) {
    return(list(""))
  }
  if (rlang::is_call(x, c("label", "equal"), n = 1)) x <- x[[2]]
  each <- if (rlang::is_call(x, "c")) unname(as.list(x)[-1]) else list(x)
  lapply(each, read_modifier, line)
}

read_modifier <- function(x, line) {
  if (identical(x, NA)) {
    return(NA_real_)
  }
  if (is.symbol(x) || is_string(x)) {
    return(gsub(" ", "", as.character(x), fixed = TRUE))
  }
  is_arithmetic <- length(all.vars(x)) == 0 && all(all.names(x) %in% syntax_arithmetic)
  value <- if (is_arithmetic) try(suppressWarnings(eval(x, baseenv())), silent = TRUE)
  if (!is_number(value) || !is.finite(value)) abort_unreadable(line)
  as.double(value)
}

# `problem` and `hint` are templates of our own, which see the caller's variables.
abort_line <- function(line, problem, hint = NULL, ..., env = parent.frame()) {
  env <- list2env(list(.line = line), parent = env)
  abort_heritwin(
    c(paste("The line {.code {(.line)}} of {.arg model}", problem), i = hint), ..., env = env
  )
}

abort_unreadable <- function(line) {
  abort_line(
    line, "cannot be read.",
    "A line has an operator, and each term may have one value or label, as in
     {.code f =~ 1*a + k*b}. For both, write the term twice. Put odd names in backticks."
  )
}

abort_unsupported <- function(line, reason = NULL) {
  abort_line(
    line, "is not supported.",
    reason %||% "Use `=~`, `~`, `~~`, `:=`, `==`, `<`, `>` and `block:`.
                 Thresholds are always free."
  )
}

abort_idle <- function(line, reason) abort_line(line, "changes nothing.", reason)
