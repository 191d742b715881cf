# The methods of a fit each rebuild its model, so the last result of each `kind` is kept. It is kept
# only for as long as its `owner`, an environment that the fit holds, and so never outlives the fit.
remembered <- function(owner, kind, key, value) {
  if (is.null(owner)) {
    return(value)
  }
  kept <- if (!is.null(the[[kind]])) rlang::wref_value(the[[kind]])
  is_hit <- identical(kept$key, key)
  if (!is_hit) {
    force(value)
    # R keeps every weak reference while its owner lives, so the one that is replaced is emptied.
    if (!is.null(kept)) kept$key <- kept$value <- NULL
    kept <- list2env(list(key = key, value = value), parent = emptyenv())
  }
  if (!is_hit || !identical(rlang::wref_key(the[[kind]]), owner)) {
    the[[kind]] <- rlang::new_weakref(owner, kept)
  }
  kept$value
}
