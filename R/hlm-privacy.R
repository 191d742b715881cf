# Keeps ids out of what a Bayesian fit prints and draws, as without_ids() does for its report.

#' @export
id_sources.twin_hlm <- function(x) { # nolint: object_name_linter.
  responses <- x$model$responses
  thresholds <- Map(
    Filter(function(at) at$dpar == "mu", each_predictor(responses)),
    parse_hlm_formula(x$arguments$formula)$responses,
    f = function(at, part) {
      sets <- all.vars(part$additions$gr)
      labels <- if (length(sets) > 0) threshold_labels(responses[[at$response]])
      list(prefix = join_parts("b", at$prefix), labels = labels, columns = sets)
    }
  )
  others <- lapply(each_predictor(responses, "labels"), function(at) {
    c(at["prefix"], at$predictor[c("labels", "columns")])
  })
  list(
    formulas = c(x$arguments$formula, x$arguments$moderator), columns = x$data,
    family = x$data[[x$model$groups$family]],
    declared = unlist(c(
      x$model$groups[c("family", "person")],
      x$arguments[c("mother", "father", "household", "person")]
    )),
    by_level = c(others, thresholds)
  )
}

# `...` are named pieces of text, and `tables` data frames. Any `method` says what was left out.
masked <- function(fit, ..., tables = list()) {
  without_ids(list(..., tables = tables), id_sources(fit))
}

# One of the model's columns, for a plot. Ids give way to running numbers.
column_to_draw <- function(fit, name, arg) {
  if (!is_string(name) || !name %in% names(fit$data)) {
    abort_heritwin("{.arg {arg}} must name one of the model's columns: {.field {names(fit$data)}}.")
  }
  x <- plain_column(fit$data[[name]], name)
  sources <- id_sources(fit)
  is_measure <- arg == "x" && is.numeric(x) && !name %in% sources$declared
  if (!is_measure && name %in% possible_ids(sources)) group_index(x) else x
}
