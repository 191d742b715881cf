# Fits saved in format 1, which held the engine's input and its optimum.

#' @export
upgrade_result.twin_sem <- function(x) { # nolint: object_name_linter.
  data <- x$data
  data$related <- upgrade_relatedness(data$related, data$people)
  if (!is.null(data$levels)) {
    data$levels <- stats::setNames(list(data$levels), colnames(data$y))
    x$thresholds$trait <- colnames(data$y)
  }
  model <- sem_model(x$model$type, x$model$bounded, means = x$model$means)
  if (nlevels(data$people$group) > 1) model$equal <- "free"
  table <- sem_table(data, model, sem_kernels(data, model))
  table$estimate <- unlist(Map(
    function(name, u, v) x$components[[name]][u, v], join_names(row_groups(table), table$component),
    table$lhs, table$rhs
  ), use.names = FALSE)
  x[c("spec", "optimum", "scale", "aliased", "vcov", "to_user", "parts", "twins_apart")] <- NULL
  x[c("data", "model", "parameters")] <- list(data, model, table)
  x$arguments$robust <- FALSE
  # Format 1 split large families in another way, whose estimates are no optimum of our likelihood.
  if (is_pairwise(data)) {
    data$census$notes <- c(data$census$notes, "Fitted again, by pairwise likelihood, on opening.")
    x <- with_data(x, data)
  }
  NextMethod()
}

# Format 1 did not record who were twins of one birth, and told relations from the additive kernel.
upgrade_relatedness <- function(related, people) {
  is_twin <- people$zygosity != "sibling"
  pattern <- group_index(related$pattern, family_sequences(is_twin + 1L, people$family))
  examples <- lapply(which(!duplicated(pattern)), function(family) {
    old <- related$matrices[[related$pattern[family]]]
    self <- diag(nrow(old$a))
    twins <- tcrossprod(is_twin[people$family == family]) * (old$a >= 0.5)
    closeness <- 1 + (old$a >= 0.5) + pmax(twins, self) + (old$a == 1) + self
    list(
      kernels = list(A = old$a, C = old$c, D = old$d, T = pmax(twins, self), E = self),
      relations = matrix(c("other", "sibling", "DZ", "MZ", "self")[closeness], nrow(self))
    )
  })
  list(
    pattern = pattern, kernels = lapply(examples, `[[`, "kernels"),
    relations = lapply(examples, `[[`, "relations")
  )
}
