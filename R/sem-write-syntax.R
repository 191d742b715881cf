#' A fit's model, as syntax
#'
#' Writes out every path, variance and constraint of a model, so that you can read what a named
#' model is, or edit it. Given as `model`, with the fit's other arguments, the text fits the same
#' model again.
#'
#' The text has the structure among the traits. The `type`, `group`, `equal` and `moderator` stay
#' arguments of [twin_sem()], and so does `times` where it names columns.
#'
#' @param fit A fit from [twin_sem()].
#' @param ... Must be empty.
#' @return A string, which prints line by line.
#' @seealso [twin_sem_models] for the syntax, and for changing a named model without retyping it.
#' @examples
#' # Synthetic data: three noisy measures of one trait
#' people <- twin_simulate(mz = 300, dz = 300, seed = 1)
#' people[c("a", "b", "c")] <- people$y + stats::rnorm(3 * nrow(people))
#' common <- twin_sem(cbind(a, b, c) ~ 1, people, "fam", "zyg", model = "common")
#' twin_syntax(common)
#' logLik(update(common, model = twin_syntax(common)))
#' @export
twin_syntax <- function(fit, ...) {
  check_no_dots(...)
  fit <- check_result(fit, "twin_sem")
  check_traits_covary(fit$data, "Model syntax needs")
  model <- with_liabilities(fit$model, fit$data)
  structure <- structure_of(model, model$base %||% model$form)
  traits <- colnames(fit$data$y)
  rows <- structure$rows(traits, model$components %||% "any")
  if (!all(rows$component %in% c("", names(correlation_names)))) {
    abort_heritwin("This model has syntax only with a {.arg type} such as {.val ace}.")
  }
  rows <- with_absent_defaults(with_absent_defaults(rows, traits, ""), traits, rows$component)
  written <- structure$written
  lines <- c(
    term_lines(rows, row_modifiers(rows, written$marks, fit)), written$equated$line,
    sprintf("%s := %s", names(written$defined), written$defined), written$constraints$line
  )
  structure(paste(lines, collapse = "\n"), class = c("heritwin_syntax", "character"))
}

#' @export
print.heritwin_syntax <- function(x, ...) {
  writeLines(x)
  invisible(x)
}

# Fixes at zero what the defaults of the syntax would add in these `components`.
with_absent_defaults <- function(rows, traits, components) {
  added <- with_default_rows(rows, traits)[-seq_len(nrow(rows)), ]
  vctrs::vec_rbind(rows, at_zero(added)[added$component %in% components, ])
}

# For each row, what goes before its stars: its value, and its label. Each is "" if it has none.
row_modifiers <- function(rows, marks, fit) {
  groups <- nlevels(fit$data$people$group)
  value <- matrix(ifelse(is.na(rows$total), rows$value, rows$total), nrow(rows), groups)
  label <- matrix(rows$label, nrow(rows), groups)
  # A named model's own labels hold within each group, or in the first where the others scale it.
  if (fit$model$equal != "variances") {
    is_later <- col(label) > 1 & nzchar(label)
    numbered <- paste0(label, ".", col(label))[is_later]
    label[is_later] <- if (fit$model$equal == "shares") "" else numbered
  }
  marked <- which(!is.na(rows$mark))
  if (length(marked) > 0) {
    own <- marks[rows$mark[marked], ]
    label[marked, ] <- own$label
    value[marked, ] <- ifelse(is.na(own$value), value[marked, ], own$value)
  }
  is_personal <- nzchar(rows$by)
  label[is_personal, ] <- paste0("data.", rows$by[is_personal])
  value[is_personal, ] <- NA
  is_first <- rows$op == "=~" & !duplicated(rows[c("lhs", "op", "component")]) & !is_personal
  by_group <- function(cells, is_wanted) {
    text <- ifelse(varies_by_group(cells), sprintf("c(%s)", apply(cells, 1, toString)), cells[, 1])
    ifelse(is_wanted, text, "")
  }
  labels <- array(ifelse(nzchar(label), syntax_names(label), '""'), dim(label))
  cbind(
    by_group(array(sprintf("%.15g", value), dim(value)), is_first | rowSums(!is.na(value)) > 0),
    by_group(labels, rowSums(label != "") > 0)
  )
}

syntax_names <- function(names) {
  ifelse(make.names(names) == names, names, encodeString(names, quote = "`"))
}

# A line per variable and operator, with the paths first, in a block per component.
term_lines <- function(rows, modifiers) {
  rhs <- ifelse(rows$op == "~1", "1", syntax_names(rows$rhs))
  terms <- vapply(seq_along(rhs), function(k) {
    own <- modifiers[k, nzchar(modifiers[k, ])]
    if (length(own) == 0) rhs[k] else paste(own, "*", rhs[k], collapse = " + ")
  }, "")
  start <- paste(syntax_names(rows$lhs), sub("~1", "~", rows$op, fixed = TRUE))
  unlist(lapply(intersect(c("", names(correlation_names)), rows$component), function(name) {
    own <- which(rows$component == name)
    own <- own[order(rows$op[own] == "~~")]
    lines <- vapply(split(terms[own], in_given_order(start[own])), paste, "", collapse = " + ")
    lines <- paste(names(lines), lines)
    if (nzchar(name)) c(paste("block:", name), paste0("  ", lines)) else lines
  }))
}
