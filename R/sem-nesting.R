# Whether one model lies within another, and where.

check_same_sample <- function(first, second) {
  values <- function(data) {
    table <- cbind(
      data$y, data$errors, finite_limits(data), data$weight[data$people$family],
      data$people$zygosity, tabulate(data$people$family)[data$people$family]
    )
    vctrs::vec_sort(unname(table))
  }
  describe <- function(data) list(values(data), trait_levels(data))
  if (!identical(describe(first), describe(second))) {
    abort_heritwin(c(
      "The fits must be of the same traits, people, families, weights and standard errors.",
      i = "A fit leaves out people who lack one of its covariates. If that is the cause, remove
           those rows from the data, and fit every model again."
    ))
  }
}

is_nested <- function(small, large) {
  small$df < large$df && has_groups_of(large, small) &&
    has_components_of(large$model, small$model) && spans_covariates(large$data, small$data) &&
    reproduces(large, small)
}

# The first two equalities each free a different correlation.
has_groups_of <- function(large, small) {
  steps <- vapply(list(large, small), function(fit) {
    match(if (is.null(fit$arguments$group)) "variances" else fit$model$equal, equalities, 0L)
  }, 0L)
  all(small$arguments$group %in% large$arguments$group) && diff(steps) >= 0 &&
    !identical(steps, 1:2) && !(steps[1] %in% 2:3 && !is.null(small$model$own_links))
}

has_components_of <- function(large, small) {
  if (is.null(large$components)) {
    return(match(small$means, correlation_types) <= match(large$means, correlation_types))
  }
  !is.null(small$components) && all(small$components %in% large$components) &&
    small$bounded >= large$bounded
}

spans_covariates <- function(large, small) {
  all(vapply(colnames(large$y), FUN.VALUE = NA, function(trait) {
    sides <- lapply(list(large, small), function(data) {
      own <- design_rows(data)[[design_number(data, trait)]]
      seen <- intersect(order(data$rows), which(!is.na(data$y[, match(trait, colnames(large$y))])))
      list(x = condition_design(own$x[seen, , drop = FALSE])$x, offset = own$offset[seen])
    })
    shift <- sides[[2]]$offset - sides[[1]]$offset
    wanted <- cbind(sides[[2]]$x, shift / max(abs(shift), 1e-300))
    all(abs(qr.resid(qr(sides[[1]]$x), wanted)) < 1e-6)
  }))
}

# Whether the larger structure can imply what the smaller does. An unrestricted one always can,
# unless people's own values enter the covariances.
reproduces <- function(large, small) {
  structure_of(large$model)$is_unrestricted && !any(nzchar(small$parameters$by)) ||
    !is.null(reproducing_parameters(rebuild_model(large), rebuild_model(small)))
}

# The larger model's parameters that imply what the smaller does at an arbitrary point (Bentler and
# Satorra 2010), or NULL if none do.
reproducing_parameters <- function(large, small) {
  map <- moment_map(large, small, identical(unname(large$data$y), unname(small$data$y)))
  if (!isTRUE(attr(map, "is_exact"))) {
    return(NULL)
  }
  nodes <- as_nodes(list_moments(small$structure)$nodes, small$structure$tape)
  point <- feasible_point(small$structure)
  means <- if (!is.null(large$location$nodes)) mean_targets(large, small, point)
  spec <- structure_spec(large$structure, 1, c(list_moments(large$structure)$nodes, means$nodes))
  starts <- sem_starts(large$structure, trait_correlation(small$location$y))
  nearest <- match_moments(spec, starts, c(map %*% node_values(nodes, point), means$target))
  if (nearest$distance < 1e-7) nearest$parameters
}

# Whether the smaller fit lies on a bound of the larger. The tables show where it drops a component,
# or fixes a correlation across groups at 1. Lines can reach a bound in any number of ways.
is_on_bound <- function(small, large) {
  free <- function(fit) fit$parameters$component[!is.na(fit$parameters$tie)]
  dropped <- setdiff(intersect(free(large), large$model$components), c(free(small), "F"))
  is_joined <- joins_genes(small, large) &&
    !(has_free_covariances(large$model) && has_related_traits(large$data))
  has_lines <- !is.null(c(structure_of(small$model)$written, structure_of(large$model)$written))
  large$model$bounded && (length(dropped) > 0 || is_joined) ||
    has_lines && reaches_bound(rebuild_model(small), rebuild_model(large))
}

reaches_bound <- function(small, large) {
  is_kept <- vctrs::vec_in(bounded_variances(large), bounded_variances(small))
  if (!all(is_kept)) {
    return(TRUE)
  }
  has_bounds <- large$model$bounded || !all(large$structure$constraints$is_equality)
  point <- if (has_bounds) reproducing_parameters(large, small)
  if (is.null(point)) {
    return(FALSE)
  }
  least <- vapply(bounded_sets(large$structure$table, large$structure$components), function(set) {
    min(eigen(array(point[set], dim(set)), symmetric = TRUE, only.values = TRUE)$values)
  }, 0)
  constraints <- large$structure$constraints
  own <- !as.logical(constraints$is_equality) & !constraints$line %in% open_lines(small$structure)
  slack <- node_values(as_nodes(as.integer(constraints$node[own]), large$structure$tape), point)
  any(c(least, slack) < 1e-3)
}

# The traits that have any variance in each bounded component.
bounded_variances <- function(built) {
  moments <- list_moments(built$structure)
  components <- built$structure$components
  is_bounded <- moments$component %in% components$name[components$bounded]
  own <- moments$first == moments$second & is_bounded
  trait <- built$structure$variables$trait[moments$first[own]]
  vctrs::data_frame(component = moments$component[own], trait = trait)
}

# The inequalities that no equality holds at their edge.
open_lines <- function(structure) {
  constraints <- structure$constraints
  point <- feasible_point(structure)
  rank <- function(line) {
    ncol(held_directions(structure, point, constraints$is_equality | constraints$line == line))
  }
  Filter(function(line) rank(line) > rank(""), unique(constraints$line))
}
