# What keeps variances from being negative. By default only they are bounded. Keeping a whole matrix
# positive semi-definite gives an absent component some variance, and the more so with each further
# trait (Verhulst et al. 2019).

check_bounds <- function(bounded) {
  if (!rlang::is_bool(bounded) && !identical(bounded, "matrices")) {
    abort_heritwin('{.arg bounded} must be `TRUE`, `FALSE` or "matrices".')
  }
  bounded
}

has_free_covariances <- function(model) model$bounded && isFALSE(model$definite)

# MZ twins' differences have the matrix of E, which therefore is never indefinite. Liabilities can
# take it to that edge, and the search must know of it.
are_definite <- function(components, model, has_liabilities) {
  !has_free_covariances(model) |
    components == "E" & has_liabilities & structure_of(model)$is_unrestricted
}

# Free covariances let the likelihood rise all the way to a singular matrix, as where a category is
# rare. Returns the fit with definite matrices in the place of one that did not converge.
or_with_definite_matrices <- function(fit, has_maximum = fit$converged) {
  if (has_maximum || !estimates_free_covariances(fit)) {
    return(fit)
  }
  definite <- maximise_model(fit$data, replace(fit$model, "definite", TRUE))
  if (!definite$converged) {
    return(fit)
  }
  definite$census <- with_choices(definite$census, new_choice(
    "With free covariances, the search found no maximum.",
    "Each component's matrix is kept positive semi-definite.", "fewer traits or categories"
  ))
  definite
}

# Where groups scale a component, its free covariance can grow without end while the scales shrink.
# The search then stops on a ridge, from which no interval can be traced. A covariance that is
# larger than the traits' whole variances shows that.
has_runaway_covariance <- function(fit) {
  table <- fit$parameters
  scaled <- setdiff(table$component[table$op == "~*~"], "")
  rows <- which(table$op == "~~" & table$lhs != table$rhs & table$component %in% scaled)
  ties <- stats::na.omit(table$tie[rows])
  length(ties) > 0 && any(abs(rebuild_model(fit)$estimates[ties]) > 1)
}

# The two kinds of bound differ only in a model in which two variables covary.
estimates_free_covariances <- function(fit) {
  table <- fit$parameters
  covaries <- table$op == "~~" & (table$lhs != table$rhs | !is_repeated_across(table) &
    table$group != table$other) & table$component %in% fit$model$components
  has_free_covariances(fit$model) && any(covaries & !is.na(table$tie))
}

bounds_choice <- function(fit) if (estimates_free_covariances(fit)) free_covariances_choice()

free_covariances_choice <- function() {
  new_choice(
    "The model has genetic or environmental correlations, between traits or between groups.",
    paste(
      "No variance can be negative, but unlike in a Cholesky model the correlations are left",
      "free. One that comes out beyond 1 is shown as 1."
    ),
    'bounded = "matrices"'
  )
}

# The sets of parameters that must stay positive semi-definite, as symmetric matrices. In a
# `definite` component, variables whose covariances are all free form one set. Of any others, only
# the variances are bounded.
bounded_sets <- function(table, components) {
  table <- unclass(table)
  is_used <- !is.na(table$tie) | table$value != 0
  is_held <- table$from == table$to | table$component %in% components$name[components$definite]
  covariances <- table$op == "~~" & is_used & is_held & !is_repeated_across(table)
  size <- max(table$from, table$to)
  cell <- cbind(c(table$from, table$to), c(table$to, table$from))
  sets <- list()
  for (name in components$name[components$bounded]) {
    own <- which(covariances & table$component == name)
    ties <- matrix(0L, size, size)
    ties[cell[c(own, own + length(covariances)), , drop = FALSE]] <- table$tie[own]
    for (members in connected_sets(ties != 0 | is.na(ties))) {
      sets <- c(sets, whole_or_diagonal(ties[members, members, drop = FALSE]))
    }
  }
  sets <- unique(c(sets, lapply(table$tie[table$positive & !is.na(table$tie)], as.matrix)))
  if (is.unsorted(-lengths(sets))) sets <- sets[order(-lengths(sets))]
  without_shared_parameters(sets)
}

whole_or_diagonal <- function(ties) {
  lower <- ties[row(ties) >= col(ties)]
  if (!any(lower %in% c(0, NA)) && !anyDuplicated(lower)) {
    return(list(ties))
  }
  lapply(setdiff(diag(ties), c(0, NA)), as.matrix)
}

# A parameter can have only one root. A set that overlaps an earlier one keeps its other variances.
without_shared_parameters <- function(sets) {
  kept <- list()
  for (set in sets) {
    taken <- unlist(kept)
    own <- if (any(set %in% taken)) lapply(setdiff(diag(set), taken), as.matrix) else list(set)
    kept <- c(kept, own)
  }
  kept
}

# The same model, with matrices that are positive semi-definite.
with_definite_matrices <- function(fit) {
  if (!has_free_covariances(fit$model)) {
    return(fit)
  }
  is_plain <- structure_of(fit$model)$is_unrestricted && nrow(fit_links(fit)) == 0
  fit$model$definite <- TRUE
  if (is_plain && length(indefinite_components(fit)) == 0) {
    return(fit)
  }
  with_data(fit, fit$data)
}

indefinite_components <- function(fit) {
  parts <- fit$components[sub(".*:", "", names(fit$components)) %in% fit$model$components]
  names(Filter(x = parts, function(x) {
    spread <- sqrt(pmax(abs(diag(x)), 1e-300))
    nrow(x) > 1 && min(eigen(x / outer(spread, spread), TRUE, TRUE)$values) < -1e-4
  }))
}

# With free covariances between its causes, a trait's variance in a component can come out below 0.
# It is then reported as 0, at the cost of the other shared components, which keeps E and the MZ
# twins' resemblance as fitted. `variances` are nodes by component. Returns effects x components,
# or NULL if none is below 0.
mended_variances <- function(built, variances) {
  if (!has_free_covariances(built$model) || !any(is_path(built$structure$table))) {
    return(NULL)
  }
  values <- bind_columns(lapply(variances, function(x) c(node_values(x, built$estimates))))
  if (all(values > -1e-8) || "F" %in% colnames(values)) {
    return(NULL)
  }
  is_shared <- colnames(values) != "E"
  shared <- values[, is_shared, drop = FALSE]
  kept <- pmax(shared, 0)
  total <- rowSums(values)
  together <- pmin(pmax(rowSums(shared), 0), total)
  values[, is_shared] <- kept * together / pmax(rowSums(kept), 1e-300)
  values[, "E"] <- total - together
  values
}
