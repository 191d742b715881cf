# Traits that are seen only as intervals, alone or beside continuous ones. `data$levels` names the
# binary and ordered traits, and is NULL if there are none. `data$censoring` has a column for each
# censored trait, with -1 where a value is an upper limit and 1 where it is a lower one.

# A limit is the number of a threshold, or one of these.
open_limit <- 0L
limit_at_value <- -1L

is_categorical <- function(data) colnames(data$y) %in% names(data$levels)

is_coarse <- function(data) colnames(data$y) %in% c(names(data$levels), colnames(data$censoring))

has_intervals <- function(data) has_levels(data) || !is.null(data$censoring) && any(is_coarse(data))

binary_traits <- function(data) names(which(lengths(data$levels) == 2))

# The same people, with some of the traits.
with_traits <- function(data, traits) {
  columns <- function(x) {
    is_kept <- colnames(x) %in% traits
    if (!all(is_kept)) x <- x[, is_kept, drop = FALSE]
    if (any(is_kept)) x
  }
  data$errors <- data$errors[, colnames(data$y) %in% traits, drop = FALSE]
  data$y <- columns(data$y)
  data$censoring <- columns(data$censoring)
  data$levels <- if (has_levels(data)) data$levels[names(data$levels) %in% traits]
  data
}

has_levels <- function(data) !is.null(data$levels) && any(is_categorical(data))

# A free correlation with such a level can have its maximum where the matrix is singular.
rare_levels <- function(data) {
  unlist(lapply(colnames(data$y)[is_categorical(data)], function(trait) {
    levels <- data$levels[[trait]]
    sprintf("%s = %s", trait, levels[tabulate(data$y[, trait], length(levels)) < 10])
  }))
}

# As continuous_location(), but the engine cannot profile the coefficients out. So this adds
#   lower, upper  each cell's limits, and the table of `thresholds`
#   start         that of each effect that is not aliased, and so is a parameter
#   slots         for each threshold, and then each covariate within each trait, the number of its
#                 parameter, or 0 if it is zero
interval_location <- function(data, model) {
  traits <- colnames(data$y)
  is_cut <- is_categorical(data)
  parts <- c(
    if (any(is_cut)) list(liability_location(with_traits(data, traits[is_cut]), model)),
    if (!all(is_cut)) list(censored_location(with_traits(data, traits[!is_cut]), model))
  )
  field <- function(name) lapply(parts, `[[`, name)
  given <- order(order(!is_cut))
  cells <- function(name) {
    if (length(parts) == 1) parts[[1]][[name]] else do.call(cbind, field(name))[, given]
  }
  effects <- vctrs::vec_rbind(!!!field("effects"))
  sorted <- order(match(effects$trait, traits))
  free <- sorted[!effects$aliased[sorted]]
  list(
    y = cells("y"), lower = cells("lower"), upper = cells("upper"), x = do.call(cbind, field("x")),
    scale = unlist(field("scale"))[given], errors = parts[[1]]$errors,
    effects = vctrs::vec_slice(effects, sorted), thresholds = parts[[1]]$thresholds,
    to_user = Reduce(block_diagonal, field("to_user"))[sorted, free, drop = FALSE],
    start = unlist(field("start"))[free], slots = match(effect_slots(parts, traits), free, 0L),
    df = sum(unlist(field("df"))), aliased = unique(unlist(field("aliased"))),
    log_jacobian = sum(unlist(field("log_jacobian")))
  )
}

# The row of the parts' effects that fills each slot. Each part has its own columns of covariates.
effect_slots <- function(parts, traits) {
  before <- 0
  coefficients <- NULL
  for (part in parts) {
    slots <- matrix(0, ncol(part$x), length(traits))
    own <- traits %in% part$traits
    slots[, own] <- before + NROW(part$thresholds) + seq_len(ncol(part$x) * sum(own))
    coefficients <- rbind(coefficients, slots)
    before <- before + nrow(part$effects)
  }
  c(seq_len(NROW(parts[[1]]$thresholds)), coefficients)
}

# Continuous traits, of which a censored value is only a limit.
censored_location <- function(data, model) {
  location <- continuous_location(data, model)
  side <- array(0, dim(data$y), dimnames(data$y))
  if (!is.null(data$censoring)) side[, colnames(data$censoring)] <- data$censoring
  exact <- colSums(data$weight[data$people$family] * (!is.na(data$y) & side == 0))
  location$log_jacobian <- -sum(exact * log(location$scale))
  c(location, list(
    lower = ifelse(side < 0, open_limit, limit_at_value),
    upper = ifelse(side > 0, open_limit, limit_at_value),
    start = numeric(nrow(location$effects)), traits = colnames(data$y)
  ))
}

# The parameters that give these `estimates` of the effects.
location_parameters <- function(location, estimates) {
  free <- !location$effects$aliased
  shift <- (estimates - location$effects$estimate)[free]
  if (any(free)) solve(location$to_user[free, , drop = FALSE], shift, tol = 0)
}

# A liability has no scale of its own, so its variance is set to 1, at the mean of any moderator.
# `traits` are their numbers. One whose residual variance is 1 is only standardised.
with_unit_liabilities <- function(structure, traits) {
  variables <- structure$variables
  factors <- constant_nodes(rep(1, nrow(variables)), structure$tape)
  for (group in unique(variables$group)) {
    view <- view_covariances(structure, group, at = colMeans(structure$personal))
    totals <- total_variances(structure, view)[traits]
    own <- which(variables$group == group & variables$trait %in% traits)
    factors[own] <- (totals^-0.5)[match(variables$trait[own], traits)]
    firmness <- scale_firmness(structure, group, traits)
    scales <- as.vector(1 + (totals - 1) * firmness)
    structure$scales <- c(structure$scales, scales[!has_unit_residual(structure, group, traits)])
  }
  rescale_variables(structure, factors)
}

has_unit_residual <- function(structure, group, traits) {
  table <- vctrs::vec_slice(structure$table, structure$table$group == group)
  trait <- structure$variables$trait[table$from]
  is_unit <- table$from == table$to & table$total %in% 1
  traits %in% setdiff(trait[is_unit], trait[table$op == "~*~" & !is.na(table$tie)])
}

# Where a trait has a fixed or shared parameter, its unit variance may be a real constraint that the
# data pull against. Its penalty must then be firmer.
scale_firmness <- function(structure, group, traits) {
  table <- structure$table
  table <- vctrs::vec_slice(table, table$group == group & !table$value %in% 0)
  is_held <- is.na(table$tie) | table$tie %in% table$tie[duplicated(table$tie)]
  held <- structure$variables$trait[c(table$from[is_held], table$to[is_held])]
  ifelse(traits %in% held, 10, 1)
}
