# Fits that anova() compares must differ only in what the user changed. But a default can decide
# otherwise for each, as when a smaller fit lacks the covariate that told sexes or sites apart. So
# each takes the decisions of the largest.

as_largest_fit <- function(fits) {
  largest <- fits[[which.max(vapply(fits, `[[`, 0, "df"))]]
  is_definite <- largest$model$bounded && !has_free_covariances(largest$model)
  lapply(fits, function(fit) {
    data <- fit$data
    if (identical(data$rows, largest$data$rows)) data <- with_piles_of(largest$data, data)
    if (are_in_step(data, largest$data)) {
      data <- with_balance_of(largest$data, with_offsets_of(largest, fit$model, data))
    }
    if (!identical(data, fit$data)) fit <- with_data(fit, data)
    if (is_definite) with_definite_matrices(fit) else fit
  })
}

with_piles_of <- function(large, data) {
  piled <- names(Filter(function(trait) isTRUE(trait$is_piled), large$traits))
  piled <- piled[vapply(piled, function(name) identical(data$traits[[name]], new_trait()), NA)]
  if (length(piled) == 0) {
    return(data)
  }
  y <- data$y
  y[, piled] <- vapply(piled, function(name) at_pile_limits(y[, name]), numeric(nrow(y)))
  traits <- replace(data$traits, piled, large$traits[piled])
  with_estimator(
    revise_sample(data, y = y, traits = traits), exact_cells = large$estimator$exact_cells
  )
}

# A fit that differs in nothing else keeps its lack of offsets, and so tests them.
with_offsets_of <- function(largest, model, data) {
  large <- largest$data
  offsets <- setdiff(large[["offsets"]], if ("F" %in% model$components) "parent-child")
  differs <- !identical(model, largest$model) || ncol(data$x) != ncol(large$x)
  if (!differs || all(offsets %in% data[["offsets"]])) {
    return(data)
  }
  people <- data$people
  for (name in intersect(c("is_apart", "sex"), names(large$people))) {
    people[[name]] <- large$people[[name]]
  }
  revise_sample(data, people = people, offsets = union(offsets, data[["offsets"]]))
}

with_balance_of <- function(large, data) {
  given <- function(x) x$estimator[["unbalanced"]] %||% x[c("weight", "is_sampled")]
  if (identical(data$weight, large$weight) || !identical(given(data), given(large))) {
    return(data)
  }
  revise_sample(data, weight = large$weight, is_sampled = large$is_sampled)
}
