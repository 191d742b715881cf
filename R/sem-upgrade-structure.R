# The structure of a fit that was saved in format 2. Its labels held within each group, as a named
# model's still do, so its rows get ties and no marks.

sem_model_from_format_2 <- function(x) {
  if (!inherits(x, "twin_sem") || is.null(x[["parameters"]])) {
    return(x)
  }
  model <- x$model
  if (!is.null(model[["rows"]])) {
    model$written <- list(defined = with_first_names(model$defined, model$rows$label))
    model$defined <- NULL
    model$rows[c("tie", "mark")] <- list(model$rows$label, NA_integer_)
    model$rows$label <- sub("==.*", "", model$rows$label)
  }
  moderators <- x$data$moderators
  if (!is.null(moderators)) {
    model$base <- "cholesky"
    x$data$moderators$term_values <- as.list(as.data.frame(
      sweep(moderators$values, 2, moderators$centre, `+`)
    ))
  }
  x$parameters$label <- sub("==.*", "", x$parameters$label)
  x$parameters$mark <- NA_integer_
  replace(x, "model", list(model))
}

# Labels that were made equal were joined, as in "a==b", and `defined` could use either name.
with_first_names <- function(defined, labels) {
  for (names in strsplit(unique(grep("==", labels, value = TRUE)), "==")) {
    defined[] <- gsub(
      sprintf("(?<![\\w.])(%s)(?![\\w.])", paste0("\\Q", names, "\\E", collapse = "|")), names[1],
      defined, perl = TRUE
    )
  }
  defined
}
