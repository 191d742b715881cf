# From `newdata` to a design matrix, for both models.

# The columns of `data` that `fitted` has, which must be of the same kinds.
columns_as_fitted <- function(data, fitted) {
  frame <- plain_columns(data, check_columns(names(fitted), data, "formula"))
  for (name in names(frame)) {
    if (all(is.na(frame[[name]]))) frame[[name]] <- vctrs::vec_init(fitted[[name]], nrow(frame))
    frame[[name]] <- categories_as_fitted(frame[[name]], fitted[[name]])
    check_as_fitted(frame[[name]], fitted[[name]], name)
  }
  frame
}

# Where a labelled column was fitted as a factor, new rows may give its codes or its labels.
categories_as_fitted <- function(x, fitted) {
  codes <- attr(fitted, "codes")
  if (is.null(codes) || !any(x %in% codes) || is.factor(x)) {
    return(x)
  }
  ifelse(x %in% codes, make.unique(names(codes))[match(x, codes)], as.character(x))
}

check_as_fitted <- function(x, fitted, name) {
  kind <- function(x) {
    if (is.numeric(x)) "numbers" else if (is.factor(x) || is.character(x)) "text" else class(x)
  }
  if (!identical(kind(x), kind(fitted))) {
    abort_heritwin("In {.arg newdata}, {.field {name}} must hold {kind(fitted)[1]}, as fitted.")
  }
  if (NCOL(x) != NCOL(fitted)) {
    abort_heritwin("In {.arg newdata}, {.field {name}} must have {NCOL(fitted)} column{?s}.")
  }
  unseen <- if (kind(x)[1] == "text") setdiff(as.character(x[!is.na(x)]), fitted)
  if (length(unseen) > 0) {
    abort_heritwin(
      "In {.arg newdata}, {.field {name}} has {.val {unseen}}, which the fit did not see."
    )
  }
}

# `recipe` has the `terms`, `levels` and `contrasts` that were fitted, on the rows `fitted`. Any
# offset is an attribute.
rebuild_linear_design <- function(recipe, data, fitted) {
  terms <- recipe$terms
  attr(terms, "predvars")[-1] <- lapply(
    as.list(attr(terms, "predvars"))[-1], term_as_fitted, fitted, environment(terms)
  )
  frame <- stats::model.frame(terms, data, na.action = stats::na.pass, xlev = recipe$levels)
  # What is left as categories had one level when fitted.
  single <- vapply(frame, function(x) is.character(x) || is.factor(x), TRUE)
  frame[single & !names(frame) %in% names(recipe$levels)] <- 1
  check_design_size(frame, recipe$terms)
  x <- stats::model.matrix(recipe$terms, frame, contrasts.arg = recipe$contrasts)
  structure(x, offset = stats::model.offset(frame))
}

# The `call` of a term, rewritten so that a new row gets the value that it would have had among the
# rows `fitted`, whatever other rows come with it.
term_as_fitted <- function(call, fitted, env) {
  columns <- fitted[intersect(all.vars(call), names(fitted))]
  if (!is.call(call) || length(columns) == 0) {
    return(call)
  }
  call <- with_fitted_summaries(call, columns, env)
  value <- eval(call, columns, env)
  is_own_value <- function(row) {
    alone <- try(suppressWarnings(eval(call, vctrs::vec_slice(columns, row), env)), silent = TRUE)
    isTRUE(all.equal(as.vector(alone), as.vector(vctrs::vec_slice(value, row))))
  }
  examples <- vctrs::vec_unique_loc(value)
  examples <- examples[unique(round(seq(1, length(examples), length.out = 5)))]
  # A term that differs between equal rows, such as duplicated(fam), can only be worked out afresh.
  is_function <- function() max(group_index(columns, value)) == max(group_index(columns))
  if (all(vapply(examples, is_own_value, NA)) || !is_function()) {
    return(call)
  }
  fitted_lookup(call, columns, value, env)
}

# Writes into a call what its parts learn from all rows, as mean(age) and scale(age) do.
with_fitted_summaries <- function(call, columns, env) {
  for (k in seq_along(call)[-1]) {
    if (!is.call(call[[k]]) || !any(all.vars(call[[k]]) %in% names(columns))) next
    value <- tryCatch(eval(call[[k]], columns, env), error = function(error) NULL)
    if (!is.atomic(value) || is.null(value)) next
    call[[k]] <- if (NROW(value) == nrow(columns)) {
      stats::makepredictcall(value, with_fitted_summaries(call[[k]], columns, env))
    } else {
      value
    }
  }
  call
}

# A call for a term that depends on other rows in other ways, as rank() and cut(x, 3) do. A row
# that was fitted keeps its `value`. Others may join those rows if that changes none of theirs.
fitted_lookup <- function(call, columns, value, env) {
  force(call)
  look_up <- function(...) {
    new <- vctrs::data_frame(...)
    row <- vctrs::vec_match(new, columns)
    unseen <- which(is.na(row) & stats::complete.cases(new))
    if (length(unseen) == 0) {
      return(vctrs::vec_slice(value, row))
    }
    joined <- eval(call, rbind(columns, new[unseen, , drop = FALSE]), env)
    kept <- vctrs::vec_slice(joined, seq_len(nrow(columns)))
    if (!isTRUE(all.equal(as.vector(kept), as.vector(value)))) {
      abort_heritwin(c(
        "A term of {.field {names(columns)}} depends on all the rows that were fitted, and has no
         value for these new ones.",
        i = "Compute that term as a column of the data, and fit again."
      ))
    }
    vctrs::vec_slice(joined, replace(row, unseen, nrow(columns) + seq_along(unseen)))
  }
  as.call(c(look_up, rlang::syms(rlang::set_names(names(columns)))))
}
