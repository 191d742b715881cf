# The methods of a fit each rebuild its model, so the last result of each `kind` is kept. It is kept
# only for as long as its `owner`, an environment that the fit holds, and so never outlives the fit.
remembered <- function(owner, kind, key, value) {
  if (is.null(owner)) {
    return(value)
  }
  kept <- if (!is.null(the[[kind]])) rlang::wref_value(the[[kind]])
  if (!identical(kept$key, key)) {
    kept <- list(key = key, value = value)
    the[[kind]] <- rlang::new_weakref(owner, kept)
  }
  kept$value
}
