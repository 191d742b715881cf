# The search for a model's optimum, and where it starts, in the engine's units.

# The fields of Starts in the engine. `correlation` is that of the traits, and `extra` holds the
# starts of thresholds and coefficients.
sem_starts <- function(structure, correlation, extra = NULL) {
  rows <- vctrs::vec_slice(structure$table, parameter_row(structure$table))
  # Outliers can give the likelihood two peaks: one that fits the small differences within MZ pairs,
  # and one that fits everyone else. So the search also starts from each side.
  has_sides <- !any(is_path(rows)) && is.null(extra) && "E" %in% rows$component &&
    any(!rows$component %in% c("E", ""))
  unique <- c(NA, if (has_sides) c(0.02, 0.95))
  chosen <- do.call(cbind, lapply(
    unique, central_start, structure, rows, correlation, is_unrestricted(structure)
  ))
  count <- if (any(rows$op != "~~")) scattered_count(structure) else 0
  noise <- matrix(pseudo_uniform(nrow(rows) * (count + 1)), nrow(rows))
  is_covariance <- rows$op == "~~" & rows$from != rows$to
  generic <- generic_point(structure)
  gentle <- gentle_parameters(structure)
  chosen[gentle, ] <- 0
  if (NROW(structure$constraints) > 0) chosen <- cbind(chosen, feasible_point(structure))
  noise <- noise[, -1, drop = FALSE]
  scattered <- chosen[, 1] * 2 * noise * !is_covariance
  if (any(nzchar(rows$by))) {
    # Wider slopes would turn a path round between a factor's levels, which only fits noise.
    scattered[nzchar(rows$by), ] <- (noise - 0.5)[nzchar(rows$by), ] / 2
  } else if (count > 0) {
    scattered[is_path(rows), ] <- (chosen[, 1] / 2 + 1.4 * noise - 0.7)[is_path(rows), ]
  }
  # Where groups scale a component, either sign of its covariances can have a peak.
  is_scaled <- is_covariance & rows$component %in% rows$component[rows$op == "~*~"]
  scattered[is_scaled, ] <- (noise - 0.5)[is_scaled, ] / 2
  scattered[gentle, ] <- scattered[gentle, ] / 3
  with_extra <- function(x) rbind(x, array(as.double(extra), c(length(extra), ncol(x))))
  list(chosen = with_extra(chosen), scattered = with_extra(scattered), generic = c(generic, extra))
}

# Parameters with nothing special about them. With small covariances, they lie `inside` all bounds.
generic_point <- function(structure, inside = FALSE) {
  table <- structure$table
  trait <- structure$variables$trait
  shrinkage <- if (inside) 4 * length(trait) else max(trait, na.rm = TRUE)
  is_covariance <- (table$op == "~~" & table$from != table$to)[parameter_row(table)]
  divisor <- replace(ifelse(is_covariance, shrinkage, 1), gentle_parameters(structure), -4)
  (0.2 + 0.6 * pseudo_uniform(length(is_covariance))) / divisor
}

# Paths make local optima, and several factors make many. Large models can afford fewer starts.
scattered_count <- function(structure) {
  table <- structure$table
  factors <- length(unique(table$lhs[table$op == "=~" & !is.na(table$tie)]))
  traits <- sum(!is.na(structure$variables$trait))
  min(8 + 8 * factors, max(4, 1e4 %/% traits^2))
}

# The same numbers on every call, without touching R's generator.
pseudo_uniform <- function(n) (1e4 * sin(seq_len(n))^2) %% 1

# E starts with the share `unique`, if that is given, and the other components with equal shares.
central_start <- function(unique, structure, rows, correlation, unrestricted) {
  components <- structure$components
  share <- as.double(components$own > 0 & components$name != "MZ")
  if ("E" %in% components$name) {
    unique <- if (is.na(unique)) 1 / sum(share) else unique
    share <- ifelse(components$name == "E", unique, share * (1 - unique) / max(sum(share) - 1, 1))
  }
  share <- c(1, share)[match(rows$component, c("", components$name))]
  trait <- structure$variables$trait
  r <- correlation[cbind(trait[rows$from], trait[rows$to])]
  start <- if (unrestricted) share * r else path_start(structure, rows, correlation, share, r)
  replace(start * 0.7^(rows$group != rows$other), rows$op == "~*~", 1)
}

# `share` and `r` are those of each row's component and traits.
path_start <- function(structure, rows, correlation, share, r) {
  table <- structure$table
  leading <- eigen(correlation, symmetric = TRUE)$vectors[, 1]
  direction <- sign(leading * leading[1] + 1e-9)[structure$variables$trait[rows$to]]
  start <- ifelse(rows$op == "=~", 0.7 * sqrt(share) * direction, r / 2)
  start <- replace(start, is.na(start), 0.5) * (1 + pseudo_uniform(nrow(rows)) / 5)
  variance <- (rows$lhs == rows$rhs) * share / (1 + rows$to %in% table$to[is_path(table)])
  ifelse(rows$op == "~~", variance, start / ifelse(nzchar(rows$by), 100, 1))
}

# Whether each component has a free row for every two traits, and there are no paths.
is_unrestricted <- function(structure) {
  traits <- max(structure$variables$trait, na.rm = TRUE)
  table <- structure$table
  own <- table$component %in% structure$components$name[structure$components$own > 0] &
    table$op == "~~" & table$group == table$other
  !any(is_path(table)) && !anyNA(table$tie) &&
    all(tabulate(group_index(table$component[own], table$group[own])) == choose(traits + 1, 2))
}

# Of standardised traits with gaps. Shrinking keeps it positive definite.
trait_correlation <- function(y) {
  if (ncol(y) == 1) {
    return(matrix(1))
  }
  r <- stats::cov2cor(crossprod(replace(y, is.na(y), 0)))
  0.98 * r + diag(0.02, ncol(y))
}

search_model <- function(built) {
  location <- built$location
  spec <- sem_spec(built)
  search <- function(starts) {
    run_engine(function(job) sem_fit_cpp(spec, starts, job), "Fitting", 1, getOption("mc.cores", 2))
  }
  starts <- sem_starts(built$structure, trait_correlation(location$y), location$start)
  optimum <- search(with_fitted_means(structure_of(built$model)$starts(built, starts), built))
  aligned <- if (optimum$converged) aligned_groups(built$structure, optimum$parameters)
  if (is.null(aligned) || identical(aligned, optimum$parameters)) {
    return(optimum)
  }
  starts[c("chosen", "scattered")] <- list(cbind(aligned), starts$scattered[, 0, drop = FALSE])
  again <- search(starts)
  is_aligned <- identical(aligned_groups(built$structure, again$parameters), again$parameters)
  if (again$converged && is_aligned) again else optimum
}
