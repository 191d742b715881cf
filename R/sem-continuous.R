# Continuous traits: to the engine's standardised arrays, and back to the user's units.

# Conditions `x` within each stratum, and gives each stratum its own columns. Adds to the result of
# condition_design() each column's `stratum` and `term`.
stratified_design <- function(x, stratum) {
  check_entries(nrow(x), ncol(x) * nlevels(stratum), "the design matrix", "Use fewer covariates.")
  if (nlevels(stratum) == 1) {
    design <- condition_design(x)
    term <- as.character(rownames(design$to_user))
    return(c(design, list(stratum = rep(levels(stratum), length(term)), term = term)))
  }
  designs <- lapply(split(seq_len(nrow(x)), stratum), function(rows) {
    condition_design(x[rows, , drop = FALSE])
  })
  widths <- vapply(designs, function(design) ncol(design$x), 0L)
  owner <- rep(seq_along(designs), widths)
  result <- list(
    x = matrix(0, nrow(x), sum(widths)), to_user = diag(0, sum(widths)),
    stratum = levels(stratum)[owner],
    term = as.character(unlist(lapply(designs, function(design) rownames(design$to_user)))),
    aliased = Reduce(intersect, lapply(designs, `[[`, "aliased"))
  )
  for (k in seq_along(designs)) {
    result$x[as.integer(stratum) == k, owner == k] <- designs[[k]]$x
    result$to_user[owner == k, owner == k] <- designs[[k]]$to_user
  }
  constants <- lapply(designs, `[[`, "constant")
  if (all(lengths(constants) > 0)) result$constant <- unlist(constants, use.names = FALSE)
  result
}

# Takes out a least-squares fit and scales what is left, so that neither units nor a large mean
# costs precision. The engine then estimates corrections to these coefficients.
standardise_trait <- function(y, design, name) {
  seen <- !is.na(y)
  values <- keep_rows(y, seen)
  centre <- if (is.null(design$constant)) 0 else mean(values)
  spread <- max(max(values) - centre, centre - min(values))
  x <- keep_rows(design$x, seen)
  fit <- call_engine(design_regress_cpp(x, (values - centre) / spread))
  scale <- sqrt(mean(fit$residuals^2))
  if (!isTRUE(scale > 1e-9)) abort_fully_explained(name)
  y[seen] <- fit$residuals / scale
  list(
    y = y, scale = scale * spread, rank = length(fit$kept),
    aliased = !seq_len(ncol(x)) %in% fit$kept,
    coefficients = fit$coefficients * spread + centre * (design$constant %||% 0)
  )
}

abort_fully_explained <- function(name) {
  abort_heritwin(c(
    "The covariates explain {.field {name}} completely, so it has no variance to share out.",
    i = "Use fewer covariates, and check that none is a copy of the trait."
  ), unfittable = TRUE)
}

standardise_traits <- function(y, design) {
  traits <- lapply(colnames(y), function(name) standardise_trait(y[, name], design, name))
  lapply(stats::setNames(nm = names(traits[[1]])), function(field) {
    do.call(cbind, lapply(traits, `[[`, field))
  })
}

# The "location" of a model is all that concerns its means:
#   y, x, errors   standardised, with each trait's `scale`
#   effects        the coefficients and thresholds. Their `estimate` gains `to_user` times the
#                  engine's values
#   df, aliased    their number, and the columns dropped
#   log_jacobian   what standardising takes from the log-likelihood
continuous_location <- function(data, model) {
  stratum <- sem_strata(data, model$means)
  check_size(
    ncol(data$x) * nlevels(stratum) * ncol(data$y), max_sem_coefficients, "coefficients",
    "Fit fewer traits or covariates at a time."
  )
  design <- stratified_design(data$x, stratum)
  standard <- standardise_traits(data$y - (data$offset %||% 0), design)
  scale <- drop(standard$scale)
  traits <- colnames(data$y)
  seen <- colSums(data$weight[data$people$family] * !is.na(data$y))
  list(
    y = standard$y, x = design$x, scale = scale,
    errors = if (!is.null(data$errors)) sweep(data$errors, 2, scale^2, `/`),
    effects = vctrs::new_data_frame(list(
      trait = rep(traits, each = ncol(design$x)), stratum = rep(design$stratum, length(traits)),
      term = rep(design$term, length(traits)),
      estimate = as.vector(design$to_user %*% standard$coefficients),
      aliased = as.vector(standard$aliased)
    )),
    to_user = Reduce(block_diagonal, lapply(scale, `*`, design$to_user)),
    df = sum(standard$rank), aliased = design$aliased, log_jacobian = -sum(seen * log(scale))
  )
}
