# The "location" of a model is all that concerns its means and thresholds. Within a design, each
# kind of trait works out its own part, with its own columns of covariates. They are joined here.

# A limit is the number of a threshold, or one of these.
open_limit <- 0L
limit_at_value <- -1L

# Returns
#   y, x, errors   standardised, with each trait's `scale`
#   lower, upper   each cell's limits, unless all are exact, and the table of `thresholds`
#   effects        the thresholds and coefficients, by trait. Their `estimate` gains `to_user` times
#                  the engine's values, of which there is one for each effect that is not aliased
#   slots          for each threshold, and then each covariate within each trait, the number of its
#                  value, or 0 if it is zero
#   start          where those values start, or NULL if the engine profiles them out
#   df, aliased    the number of parameters, and the names of the columns dropped
#   log_jacobian   what standardising takes from the log-likelihood
# A part has the same for its `traits`, with its thresholds first and no `slots`.
sem_location <- function(data, model) {
  traits <- colnames(data$y)
  parts <- do.call(c, lapply(design_samples(data), from_kinds, "locate", model, join = list))
  field <- function(name) lapply(parts, `[[`, name)
  given <- match(traits, unlist(field("traits")))
  by_trait <- function(x) if (length(x) == 1) x[[1]] else do.call(cbind, x)[, given]
  limits <- function(side) if (!all(is_exact(data))) by_trait(renumbered_limits(parts, side))
  effects <- bind_quantities(field("effects"))
  sorted <- order(match(effects$trait, traits))
  free <- sorted[!effects$aliased[sorted]]
  scale <- unlist(field("scale"))[given]
  check_coefficient_count(sum(vapply(field("x"), ncol, 0L)) * length(traits))
  list(
    y = by_trait(field("y")), x = Reduce(cbind, field("x")), scale = scale,
    errors = if (!is.null(data$errors)) sweep(data$errors, 2, scale^2, `/`),
    lower = limits("lower"), upper = limits("upper"),
    thresholds = bind_quantities(field("thresholds")), effects = vctrs::vec_slice(effects, sorted),
    to_user = Reduce(block_diagonal, field("to_user"))[sorted, free, drop = FALSE],
    slots = match(effect_slots(parts, traits), free, 0L),
    start = if (!all(is_exact(data))) unlist(field("start"))[free],
    df = sum(unlist(field("df"))), aliased = unique(unlist(field("aliased"))),
    log_jacobian = sum(unlist(field("log_jacobian")))
  )
}

# Each part's limits, with its thresholds numbered after those of the parts before it.
renumbered_limits <- function(parts, side) {
  counts <- vapply(parts, function(part) NROW(part$thresholds), 0L)
  Map(parts, cumsum(counts) - counts, f = function(part, before) {
    limits <- part[[side]] %||% array(limit_at_value, dim(part$y))
    if (before > 0) limits + before * (limits > 0) else limits
  })
}

# The row of the parts' effects that fills each slot.
effect_slots <- function(parts, traits) {
  before <- 0
  thresholds <- coefficients <- NULL
  for (part in parts) {
    cuts <- NROW(part$thresholds)
    slots <- matrix(0, ncol(part$x), length(traits))
    slots[, traits %in% part$traits] <- before + cuts + seq_len(nrow(part$effects) - cuts)
    thresholds <- c(thresholds, before + seq_len(cuts))
    coefficients <- rbind(coefficients, slots)
    before <- before + nrow(part$effects)
  }
  c(thresholds, coefficients)
}

# The place of each of the engine's values among the slots.
value_slots <- function(location) match(seq_len(ncol(location$to_user)), location$slots)

# The engine's values that give these `estimates` of the effects.
location_parameters <- function(location, estimates) {
  free <- !location$effects$aliased
  shift <- (estimates - location$effects$estimate)[free]
  if (any(free)) solve(location$to_user[free, , drop = FALSE], shift, tol = 0)
}

check_coefficient_count <- function(count) {
  check_size(
    count, max_sem_coefficients, "coefficients", "Fit fewer traits or covariates at a time."
  )
}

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
