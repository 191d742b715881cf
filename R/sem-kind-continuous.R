# Continuous traits: to the engine's standardised arrays, and back to the user's units.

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

# The engine's values are corrections to the least-squares coefficients.
continuous_location <- function(data, traits, model) {
  stratum <- sem_strata(data, model$means)
  check_coefficient_count(ncol(data$x) * nlevels(stratum) * length(traits))
  design <- stratified_design(data$x, stratum)
  y <- data$y[, traits, drop = FALSE]
  standard <- standardise_traits(y - (data$designs[[1]]$offset %||% 0), design)
  scale <- drop(standard$scale)
  list(
    traits = traits, y = standard$y, x = design$x, scale = scale,
    effects = vctrs::new_data_frame(list(
      trait = rep(traits, each = ncol(design$x)), stratum = rep(design$stratum, length(traits)),
      term = rep(design$term, length(traits)),
      estimate = as.vector(design$to_user %*% standard$coefficients),
      aliased = as.vector(standard$aliased)
    )),
    to_user = Reduce(block_diagonal, lapply(scale, `*`, design$to_user)),
    start = numeric(length(standard$aliased)), df = sum(standard$rank), aliased = design$aliased,
    log_jacobian = log_jacobian(data, !is.na(y), scale)
  )
}

log_jacobian <- function(data, is_exact, scale) {
  -sum(colSums(data$weight[data$people$family] * is_exact) * log(scale))
}

# Functions of `data` and `traits` are called once, with the names of all traits of the kind.
continuous_kind <- list(
  # Whether the trait lacks a scale of its own, and whether each value is known exactly.
  is_liability = FALSE,
  is_exact = TRUE,
  # Whether it is read from the genotype, and so has no other variance.
  is_genotype = FALSE,
  # NULL, or the name of a kind whose traits have no covariances, and why it has no Table 1.
  unrelated = NULL,
  undescribed = NULL,
  # A number that a user has not declared continuous may be of this kind, by its values. If so, this
  # returns its `trait` and its new `values`, and `choice` records that. It is asked only in a
  # model of at least `fewest_traits`.
  fewest_traits = 1,
  recognise = function(values, people) NULL,
  choice = function(traits) NULL,
  # The trait as it is in the rows analysed, and then the whole sample.
  settle = function(trait, values, name) trait,
  prepare = function(data, traits, columns, options) {
    pairs <- related_pairs(data$related)
    for (name in traits[!is_recruited(data)]) check_no_cut_off(data$y[, name], pairs, name)
    data
  },
  # Its part of sem_location(), and a check of the engine's `values` for that.
  locate = continuous_location,
  check_optimum = function(data, traits, location, values) NULL,
  finite_limits = function(trait, values) numeric(length(values)),
  # Predictions for sem_rows(), the same as a number, and a function from deviations to values.
  expected = function(fit, trait, rows) trait_means(fit, trait, rows),
  expected_score = function(fit, trait, rows) trait_means(fit, trait, rows),
  simulator = function(fit, trait) {
    means <- trait_means(fit, trait)
    function(deviations) means + deviations
  },
  # Amends the trait's rows of observed_correlations(). Their error is `noise` times a score's.
  observe = function(fit, trait, table) table,
  noise = function(data, trait) 1,
  # Columns that a table has beside the trait's name.
  columns = function(data, effects) NULL,
  # The first plot is the default. Each names the function of plot.twin_sem() that draws it.
  plots = c(shares = "shares", twins = "scatter", paths = "paths"),
  # The words of a print, and of a report's methods.
  adjective = NULL,
  correlations = function(data) if (has_kin(data)) "Relatives'" else "Twin",
  notes = NULL,
  table_notes = NULL,
  sentence = NULL,
  advice = function(data, traits) lone_score_advice(data, traits)
)
