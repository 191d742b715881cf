# The methods of a fit each rebuild its model, so the last result of each `kind` is kept. It is kept
# only for as long as its `owner`, an environment that the fit holds, and so never outlives the fit.
remembered <- function(owner, kind, key, value) {
  if (is.null(owner)) {
    return(value)
  }
  kept <- if (!is.null(the[[kind]])) rlang::wref_value(the[[kind]])
  is_hit <- identical(kept$key, key)
  if (!is_hit) {
    value <- recalled(kind, key, value)
    # R keeps every weak reference while its owner lives, so the one that is replaced is emptied.
    if (!is.null(kept)) kept$key <- kept$value <- NULL
    kept <- list2env(list(key = key, value = value), parent = emptyenv())
  }
  if (!is_hit || !identical(rlang::wref_key(the[[kind]]), owner)) {
    the[[kind]] <- rlang::new_weakref(owner, kept)
  }
  kept$value
}

# Comparing models goes back and forth between them. So until the calling function returns, every
# result that is remembered() is kept, unless those of this `fit` would take too much room.
local_memory <- function(fit, frame = parent.frame()) {
  data <- fit$data
  is_small <- nrow(data$y) * (ncol(data$y) + ncol(data$x)) < 2e6 && fit$df < 400
  if (is_small && is.null(the$memory)) {
    withr::defer(rm("memory", envir = the), frame)
    the$memory <- new.env(parent = emptyenv())
  }
}

# The `value` that `memory`, an environment, holds for this `key`. It is worked out only if new.
recalled <- function(kind, key, value, memory = the$memory) {
  if (is.null(memory)) {
    return(value)
  }
  entry <- Find(function(entry) identical(entry$key, key), memory[[kind]])
  if (is.null(entry)) {
    entry <- list(key = key, value = value)
    memory[[kind]] <- c(list(entry), memory[[kind]])
  }
  entry$value
}

# A fit's confidence limits and the smaller models that test it are small and slow to find. So every
# living owner has a shelf of them, which a weak reference finds by the owner's address.
shelves <- new.env(parent = emptyenv())

# A fit's resampled copies share its owner, and must not pile up.
most_shelved <- 96

# An environment for what is known of `key`, which is empty at first.
shelved <- function(owner, key) {
  if (is.null(owner)) {
    return(new.env(parent = emptyenv()))
  }
  shelf <- shelf_of(owner)
  entry <- Find(function(entry) identical(entry$key, key), shelf$entries)
  if (is.null(entry)) {
    entry <- list2env(list(key = key), parent = emptyenv())
    shelf$entries <- c(entry, shelf$entries[seq_along(shelf$entries) < most_shelved])
  }
  entry
}

shelf_of <- function(owner) {
  address <- rlang::obj_address(owner)
  shelf <- if (!is.null(shelves[[address]])) rlang::wref_value(shelves[[address]])
  if (is.null(shelf)) {
    shelf <- new.env(parent = emptyenv())
    shelves[[address]] <- rlang::new_weakref(owner, shelf, finalizer = forget_shelf)
  }
  shelf
}

forget_shelf <- function(owner) rm(list = rlang::obj_address(owner), envir = shelves)
