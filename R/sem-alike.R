# Fits that anova() compares must differ only in what the user changed. But a default can decide
# otherwise for each, as when a smaller fit lacks the covariate that told sexes or sites apart. So
# they are given the same decisions, and those that change are fitted again.

alike_fits <- function(fits) {
  by_size <- order(-vapply(fits, `[[`, 0, "df"))
  studies <- lapply(fits, `[`, c("data", "model"))
  for (rule in likeness_rules) studies <- lapply(studies, rule, studies[by_size])
  Map(fits, studies, f = function(fit, study) {
    if (identical(study, fit[names(study)])) fit else with_data(fit, study$data, study$model)
  })
}

# Each of these rules gives one decision to a `study`, which is a fit's `data` and `model`. It takes
# that from `all` of the studies, of which the largest comes first.

# With bounds in the smaller fit, the test would count dominance as evidence for a sibling's path.
same_sibling_bounds <- function(study, all) {
  is_open <- function(other) has_relatives(other$model, "sibling") && !other$model$bounded
  if (study$model$bounded && is.null(study$data$moderators) && any(vapply(all, is_open, NA))) {
    study$model <- with_type(replace(study$model, "bounded", FALSE), study$model$type)
  }
  study
}

same_sample <- function(study, all) {
  large <- all[[1]]$data
  if (identical(study$data$rows, large$rows)) study$data <- with_piles_of(large, study$data)
  if (are_in_step(study$data, large)) {
    study$data <- with_balance_of(large, with_offsets_of(all[[1]], study$model, study$data))
  }
  study
}

same_matrices <- function(study, all) {
  is_definite <- all[[1]]$model$bounded && !has_free_covariances(all[[1]]$model)
  if (is_definite && has_free_covariances(study$model)) study$model$definite <- TRUE
  study
}

same_likelihood <- function(study, all) {
  for (other in all) study$data <- estimator_of(other$data)$impose(other$data, study$data)
  study
}

likeness_rules <- list(same_sibling_bounds, same_sample, same_matrices, same_likelihood)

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
