# Trials that resemble the one before, where the formula has no ar(). The means of blocked
# conditions are then noisier than independent trials would make them, and that noise would pass for
# unique environment. The order of the rows stands for that of the trials.

# The evidence of so many trials is enough.
most_trials_judged <- 2e5

# The correlation of successive residuals if it is real and would move a share. Otherwise NULL.
harmful_autocorrelation <- function(response, model) {
  repeats <- length(response$cell) / length(unique(response$unit))
  if (repeats < 4 || !is.null(response$previous) || !"sigma" %in% names(response$predictors)) {
    return(NULL)
  }
  moments <- pilot_moments(response, model)
  series <- trial_series(response, moments$residual, model$rows[response$rows])
  found <- successive_correlation(series)
  # How far each effect's noise is from that of independent trials, in about two SEs of its shares.
  carried <- found$correlation * found$design
  excess <- 2 * carried / (1 - carried) * moments$sampling / (moments$sampling + moments$latent)
  matters <- max(abs(excess)) * sqrt(max(model$people$family)) > 0.2
  if (isTRUE(abs(found$z) > 3.3 && matters && !is_sorted(series, found))) fitted_correlation(series)
}

# The trials in the order of the rows, with their residuals from everything but people's effects.
trial_series <- function(response, residual, position) {
  mean <- response$predictors$mu
  for (term in mean$crossed) {
    residual <- centred_within(matrix(residual), group_index(term$index[response$cell]))[, 1]
  }
  unit <- response$unit[response$cell]
  sorted <- utils::head(order(unit, position), most_trials_judged)
  list(
    unit = group_index(unit[sorted]), residual = residual[sorted], y = response$values$y[sorted],
    z = mean$latent$z[response$cell[sorted], , drop = FALSE]
  )
}

# Returns the `correlation` of a residual with the next, its `z` statistic, and the same correlation
# in each column of the latent `design`: near 1 for blocks, and near 0 for mixed conditions.
successive_correlation <- function(series) {
  unit <- series$unit
  first <- which(diff(unit) == 0)
  with_next <- function(x) replace(0 * x, first, x[first] * x[first + 1])
  fitted <- fit_within_units(series$z, series$residual, unit)
  basis <- fitted$basis
  residual <- fitted$residual
  # Fitting a unit's effects leaves a known negative correlation.
  freedom <- group_sums(1 - Reduce(`+`, lapply(basis, `^`, 2)), unit)
  variance <- group_sums(residual^2, unit) / pmax(freedom, 1e-8) * (freedom > 0.5)
  expected <- -variance * group_sums(Reduce(`+`, lapply(basis, with_next)), unit)
  products <- group_sums(with_next(residual), unit) - expected
  list(
    correlation = sum(products) / sum(variance * pmax(freedom - 1, 0)),
    z = sum(products) / sqrt(sum(products^2)),
    design = vapply(basis, function(x) sum(with_next(x)) / sum(x^2), 0)
  )
}

# Least squares in every unit at once, by Gram-Schmidt. `volume` is half the log determinant of the
# cross-products.
fit_within_units <- function(z, y, unit) {
  without <- function(x, column) x - column * group_sums(x * column, unit)[unit]
  basis <- list()
  volume <- 0
  for (j in seq_len(ncol(z))) {
    column <- Reduce(without, basis, z[, j])
    size <- sqrt(group_sums(column^2, unit))
    volume <- volume + sum(log(size[size > 1e-8]))
    basis[[j]] <- column * ifelse(size > 1e-8, 1 / size, 0)[unit]
  }
  list(basis = basis, residual = Reduce(without, basis, y), volume = volume)
}

# By restricted maximum likelihood. So many trials fix it well enough that the model can take it as
# known, which lets the latent effects be integrated out as before.
fitted_correlation <- function(series) {
  follows <- duplicated(series$unit)
  both <- cbind(series$residual, series$z)
  before <- both[seq_along(follows) - follows, ] * follows
  deviance <- function(carried) {
    stationary <- ifelse(follows, 1, sqrt(1 - carried^2))
    new <- (both - carried * before) * stationary
    fitted <- fit_within_units(new[, -1, drop = FALSE], new[, 1], series$unit)
    freedom <- length(follows) - sum(unlist(fitted$basis)^2)
    freedom * log(sum(fitted$residual^2)) / 2 + fitted$volume - sum(log(stationary))
  }
  round(stats::optimize(deviance, c(-0.9, 0.9), tol = 2e-3)$minimum, 3)
}

# Trials in their own order rise as often as they fall, and are never nearly copies of the last.
is_sorted <- function(series, found) {
  step <- sign(diff(series$y))[diff(series$unit) == 0]
  abs(sum(step)) > 0.2 * sum(abs(step)) || found$correlation > 0.7
}

# Gives a response that needs it a known autocorrelation, where its family can have one. `rebuild`
# makes response number r from its part of the formula.
with_autocorrelation <- function(model, parts, rebuild) {
  for (r in seq_along(model$responses)) {
    part <- parts$responses[[r]]
    correlation <- harmful_autocorrelation(model$responses[[r]], model)
    if (is.null(correlation)) next
    seen <- sprintf(
      "In the order of the rows, each trial of %s correlates %.2f with the last.", model$trait[r],
      correlation
    )
    family <- family_of(model$responses[[r]])
    if ("ar" %in% family$additions && all(names(additions_for(part, family)) == "subset")) {
      model$responses[[r]] <- rebuild(r, replace(part, "ar", list(list(carried = correlation))))
      model$census <- with_choices(model$census, new_choice(
        seen, "The model allows for that correlation between successive trials.",
        "robust = FALSE, or ar(trial) if the rows are in another order"
      ))
    } else {
      warn_heritwin(c(
        "{seen} This model cannot allow for that, so its e2 may be off.",
        i = "The gaussian and log-normal families can allow for it, unless the response has
             {.fn trunc} or {.fn cens}.",
        i = "To accept the model as it is, set {.code robust = FALSE}."
      ))
    }
  }
  replace(model, "conjugate", is_conjugate(model$responses))
}
