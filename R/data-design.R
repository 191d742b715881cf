# From formulas and columns to well-conditioned design matrices.

# The columns of `data` that `expression` uses. Any other name must be a constant in `env`, such as
# a spline's knots: a variable from outside the data would not follow its rows.
used_columns <- function(expression, data, env, arg = "formula") {
  names <- all.vars(expression)
  is_constant <- function(name) {
    value <- get0(name, env)
    is.atomic(value) && length(value) > 0 && NROW(value) < nrow(data)
  }
  outside <- setdiff(names, names(data))
  check_columns(setdiff(names, Filter(is_constant, outside)), data, arg)
}

# What a saved fit keeps in place of a formula's environment: its constants, and nothing else.
formula_constants <- function(expression, data, env) {
  names <- setdiff(all.vars(expression), names(data))
  kept <- mget(names, as.environment(env), inherits = TRUE)
  for (name in setdiff(all.names(expression), all.vars(expression))) {
    called <- get0(name, env, mode = "function")
    if (is.null(called) || identical(called, get0(name, globalenv(), mode = "function"))) next
    kept[[name]] <- if (isNamespace(environment(called))) called else unkept_function
  }
  list2env(kept, parent = globalenv())
}

# Stands in for a local function, which would bring its caller's objects into the fit.
unkept_function <- function(...) {
  abort_heritwin(c(
    "The formula calls a function that existed only where the model was fitted.",
    i = "Compute that term as a column of the data, and fit again."
  ))
}

# plain_columns(), with one spelling for zygosity labels that differ only in letter case.
model_columns <- function(data, columns, zyg) {
  frame <- plain_columns(data, columns)
  labels <- frame[[zyg %||% ""]]
  if (is.character(labels) || is.factor(labels)) {
    spellings <- distinct_text(labels)
    if (anyDuplicated(tolower(spellings))) {
      spellings <- sort(spellings, method = "radix")
      merged <- spellings[match(tolower(spellings), tolower(spellings))]
      frame[[zyg]] <- merged[match(labels, spellings)]
    }
  }
  frame
}

# twin_sample()'s `leave_out` for rows that lack a value in any column of `frame`.
missing_values <- function(frame) {
  absent <- lapply(frame, function(x) !stats::complete.cases(x))
  stats::setNames(absent, sprintf("missing %s", names(frame)))
}

# A bar inside a call such as I() is R's `or`.
has_group_term <- function(side) {
  rlang::is_call(side, c("|", "||")) ||
    rlang::is_call(side, c("+", "-", "(")) && any(vapply(as.list(side)[-1], has_group_term, TRUE))
}

all_missing <- function(y) if (anyNA(y)) rowSums(!is.na(y)) == 0 else rep(ncol(y) == 0, nrow(y))

# twin_sample()'s `leave_out` for rows that have none of the traits `y`, or lack a covariate.
unusable_rows <- function(y, columns = NULL) {
  reason <- paste("missing", if (ncol(y) == 1) colnames(y) else "every trait")
  c(stats::setNames(list(all_missing(y)), reason), missing_values(columns))
}

# The model frame of a one-sided formula, on rows that have no missing value.
covariate_frame <- function(formula, data) {
  if (has_group_term(formula[[2]])) {
    abort_heritwin("Covariates cannot hold a random effect. For sites, use {.code factor(site)}.")
  }
  uses <- variable_uses(formula)
  for (name in intersect(names(uses), names(data))) {
    check <- if (all(uses[names(uses) == name] == "factor")) check_finite else check_covariate
    check(data[[name]], name)
  }
  frame <- rethrow_as_heritwin(
    stats::model.frame(formula, data, na.action = NULL),
    "Cannot evaluate {.code {deparse1(formula)}} on the data."
  )
  `attributes<-`(Map(usable_term, unclass(frame), names(frame)), attributes(frame))
}

check_defined <- function(x, name) {
  if (anyNA(x)) {
    abort_heritwin(c(
      "{.code {name}} is undefined in {count_of(sum(!stats::complete.cases(x)), 'row')}.",
      i = "Compute it as a column of the data. Rows where that is NA are left out and counted."
    ))
  }
  x
}

usable_term <- function(x, name) {
  check_defined(x, name)
  if (startsWith(name, "offset(")) x <- check_numeric(x, name)
  if (is.character(x)) x <- factor(x)
  if (is.factor(x)) x <- without_unused_levels(x, name)
  # A factor with one level has no contrasts. As a constant, it is dropped as aliased.
  if (is.factor(x) && nlevels(x) < 2) rep(1, length(x)) else check_finite(x, name)
}

# As model.frame() does on request, but it would search each factor's text.
without_unused_levels <- function(x, name) {
  if (all(tabulate(x, nlevels(x)) > 0)) {
    return(x)
  }
  if (!is.null(attr(x, "contrasts"))) {
    warn_heritwin("{.field {name}} has unused levels, so its own contrasts were dropped.")
  }
  x[, drop = TRUE]
}

design_matrix <- function(frame, terms = attr(frame, "terms")) {
  check_design_size(frame, terms)
  attr(frame, "terms") <- terms
  x <- rethrow_as_heritwin(stats::model.matrix(terms, frame), "Cannot build the design matrix.")
  rownames(x) <- NULL
  x
}

check_design_size <- function(frame, terms) {
  uses <- attr(terms, "factors")
  if (length(uses) == 0) {
    return(invisible())
  }
  widths <- vapply(.subset(frame, seq_len(nrow(uses))), function(x) max(nlevels(x), NCOL(x)), 0)
  columns <- vapply(colnames(uses), function(term) prod(widths[uses[, term] > 0]), 0)
  if (sum(columns) > max_design_columns || sum(columns) * nrow(frame) > max_entries) {
    abort_heritwin(c(
      "The covariates need about {count_of(sum(columns), 'column')} for
       {count_of(nrow(frame), 'row')}, most of them for {.code {names(which.max(columns))}}.",
      i = "The limits are {format_count(max_design_columns)} columns and
           {format_count(max_entries)} entries. Is an id being used as a factor?"
    ))
  }
}

# Drops aliased columns, as lm() does, and rescales the rest so that units cannot cost precision.
# Only a column that is nearly a combination of earlier ones is orthogonalised: indicators keep
# their zeros.
#
# Returns
#   x         the new design, which equals the kept columns of the old one times `to_user`
#   to_user   maps coefficients of the new design to those of the old, and has their names
#   aliased   the names of the columns dropped
#   constant  the coefficients that give a column of ones, or NULL if there are none
condition_design <- function(x) {
  found <- call_engine(design_condition_cpp(x))
  extreme <- colnames(x)[found$extreme]
  if (length(extreme) > 0) {
    abort_heritwin("{.field {extreme}} {?is/are} too large or too small to compute with. Rescale.")
  }
  kept <- found$kept
  to_user <- found$to_user[kept, kept, drop = FALSE]
  design <- list(
    x = if (length(kept) == ncol(x)) found$x else found$x[, kept, drop = FALSE],
    to_user = `rownames<-`(to_user, colnames(x)[kept]),
    aliased = colnames(x)[!seq_len(ncol(x)) %in% kept]
  )
  if (found$has_constant) design$constant <- backsolve(to_user, found$constant[kept])
  design
}

aliased_note <- function(aliased) {
  if (length(aliased) > 0) {
    paste0("Dropped as aliased with other covariates: ", toString(aliased), ".")
  }
}
