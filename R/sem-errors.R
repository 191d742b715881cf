# What a fit reports, with standard errors by the delta method.

# By name, tables of the quantities that heritability(), genetic_cor() and twin_paths() give. An
# unrestricted model's paths only say again what its shares and correlations do.
reported_quantities <- function(fit, built, standardized = FALSE) {
  at_points <- at_moderators(built, fit)
  has_paths <- !structure_of(fit$model)$is_unrestricted
  Filter(NROW, list(
    shares = share_quantities(at_points),
    correlations = if (has_related_traits(fit$data)) correlation_quantities(at_points),
    paths = if (has_paths) path_quantities(built, FALSE),
    standardized = if (has_paths && standardized) path_quantities(built, TRUE)
  ))
}

# A bound is ignored, so the error of a share at 0 is that of a share which could pass it. `built`
# comes from with_sandwich().
quantity_errors <- function(built, quantities) {
  force(quantities)
  directions <- model_directions(built, !is.null(built$location$start))
  slopes <- parameter_slopes(built, quantities$node)[, seq_len(ncol(directions)), drop = FALSE]
  estimate <- estimate_quantities(built, quantities)$estimate / quantities$unit
  is_defined <- is.finite(rowSums(slopes)) & !is.na(estimate)
  slopes[!is_defined, ] <- 0
  root <- whiten(directions, built$information, slopes)
  variance <- 2 * rowSums(attr(root, "carried")^2)
  if (length(built$variability) > 0) {
    used <- seq_len(nrow(root))
    middle <- quadratic_form(root, built$variability[used, used, drop = FALSE])
    sandwich <- rowSums(product(attr(root, "carried"), middle) * attr(root, "carried"))
    variance <- pmax(sandwich, estimator_of(built$data)$floor * variance)
  }
  errors <- replace(sqrt(variance) * quantities$unit, !is_defined, NA)
  is_at_bound <- pmin(estimate - quantities$minimum, quantities$maximum - estimate) < 1e-6
  is_flat <- is_at_bound & variance < 1e-8 & !is_constant_node(quantities$node, built)
  if (!any(is_flat, na.rm = TRUE)) {
    return(errors)
  }
  # A product of parameters that are all 0 has no slope, which hides it from the delta method.
  limits <- profile_quantities(built, quantities, 0.95, getOption("mc.cores", 2))
  reach <- pmax(limits$upper - limits$estimate, limits$estimate - limits$lower)
  pmax(errors, ifelse(is.finite(reach), reach / stats::qnorm(0.975), 0))
}

is_constant_node <- function(nodes, built) {
  built$structure$tape$operation[nodes] == match("constant", algebra_operations)
}

# Those of the rows of heritability().
share_errors <- function(fit) {
  if (!fit$converged) {
    return(NA_real_)
  }
  built <- with_sandwich(at_moderators(rebuild_model(fit), fit))
  quantity_errors(built, share_quantities(built))
}

# Turns and orders the factors in `estimates` to resemble those in `reference`.
aligned_with <- function(structure, estimates, reference) {
  factors <- free_factors(structure, unique(structure$variables$group))
  theirs <- lapply(factors, function(factor) list(loadings = factor$loadings + length(estimates)))
  aligned_factors(c(estimates, reference), factors, theirs, TRUE)[seq_along(estimates)]
}

# The fit, with its factors like those of the `reference` fit of the same model.
aligned_fit <- function(fit, reference) {
  has_same_rows <- identical(fit$parameters$tie, reference$parameters$tie)
  if (!has_same_rows || !"=~" %in% fit$parameters$op) {
    return(fit)
  }
  aim <- rebuild_model(reference)$estimates
  built <- rebuild_model(fit)
  estimates <- aligned_with(built$structure, built$estimates, aim)
  fit$parameters <- estimated_table(built$structure, estimates[seq_len(built$structure$size)])
  fit
}
