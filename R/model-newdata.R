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

# `recipe` has the `terms`, `levels` and `contrasts` that were fitted. Any offset is an attribute.
rebuild_linear_design <- function(recipe, data) {
  frame <- stats::model.frame(recipe$terms, data, na.action = stats::na.pass, xlev = recipe$levels)
  # What is left as categories had one level when fitted.
  single <- vapply(frame, function(x) is.character(x) || is.factor(x), TRUE)
  frame[single & !names(frame) %in% names(recipe$levels)] <- 1
  check_design_size(frame, recipe$terms)
  x <- stats::model.matrix(recipe$terms, frame, contrasts.arg = recipe$contrasts)
  structure(x, offset = stats::model.offset(frame))
}
