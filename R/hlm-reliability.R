#' Reliability of the effects of a Bayesian fit
#'
#' A person's plain estimate, such as their mean or their difference between two means, holds their
#' true value and some noise. Its reliability is the share of its variance that comes from true
#' differences between people. Averaging the trials multiplies `h2` and `c2` by this number. It is
#' the attenuation U of `vignette("methods")`, computed in each posterior draw.
#'
#' The noise is that of the trials, with any autocorrelation, and that of sessions or waves. Where
#' people have different numbers of trials, their average noise is used. Reliability is on the scale
#' of the effects, and needs a `family` with a residual SD, or `se()`.
#'
#' @param data A fit from [twin_hlm()].
#' @param trials Number: the trials that each person would have in each condition, over all
#'   sessions. `NULL` takes the study's own.
#' @inheritParams heritability
#' @return A data frame with the columns `effect`, `estimate`, `lower` and `upper`.
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(100, 100, trials = 20, conditions = c("con", "inc"), seed = 1)
#' fit <- twin_hlm(y ~ cond + (0 + cond | fam / subj), trials, "zyg", seed = 1)
#' twin_reliability(fit)
#' twin_reliability(fit, trials = 200)
#' @export
twin_reliability.twin_hlm <- function(data, trials = NULL, # nolint: object_name_linter.
                                      level = 0.95, contrast = NULL, at = NULL, ...) {
  fit <- check_method(data, ...)
  if (!is.null(trials)) check_number(trials, 1)
  model <- fit$model
  latent <- if (is.null(contrast)) model$latent else contrast_effects(contrast, model$latent)
  has_noise <- vapply(model$responses, FUN.VALUE = TRUE, function(response) {
    any(length(response$predictors$sigma$labels) > 0 & !model$person_level, response$values$se > 0)
  })
  known <- which(latent$effects$dpar == "mu" & has_noise[latent$effects$response])
  if (length(known) == 0) {
    abort_heritwin(c(
      "A reliability needs repeated trials with a residual SD, or {.fn se}.",
      i = "Without those, the fit cannot say how much of a person's value is noise."
    ))
  }
  views <- fit_views(fit, at)
  views <- Map(c, views, index = seq_along(views))
  shares <- share_draws(fit, latent, NULL, views)
  covariance <- component_covariances(fit, seq_len(nrow(model$components)))
  found <- bind_gathered(map_waiting(known, label = "Finding reliabilities", function(i) {
    effect <- rownames(latent$weights)[i]
    ratios <- shares$draws[shares$table$component == "Rv" & shares$table$effect == effect]
    gather_views(views, list(effect = effect), function(view) {
      list(U = reliability_draws(
        fit, latent$effects$response[i], latent$weights[i, ], ratios[view$index][[1]], trials, view,
        covariance
      ))
    })
  }))
  cbind(found$table[names(found$table) != "component"], summarise_intervals(found$draws, level))
}

# Of the sum of the latent vector with these `weights`. Without its `ratio` Rv, errors are known.
# `covariance` is the component_covariances() of all components.
reliability_draws <- function(fit, r, weights, ratio, trials, view, covariance) {
  model <- fit$model
  response <- model$responses[[r]]
  estimates <- plain_estimates(model, r, weights, trials, view_cells(model, response, view))
  total <- mean_over_sides(covariance(weights, weights, view)[model$components$stable], model)
  carried <- response$carried %||% position_draws(fit, parameter_positions(model, "base", r, "ar"))
  noise <- trial_noise(estimates, response, stats::median(c(carried, if (!length(carried)) 0)))
  noise <- if (is.null(ratio)) noise / total else noise * c(ratio)^2
  1 / (1 + noise + occasion_noise(model, r, estimates, view, covariance) / total)
}

mean_over_sides <- function(variances, model) {
  Reduce(`+`, variances) / length(unique(model$components$zygosity))
}

# Each person's least-squares estimate of the effect, as the `weight` that it gives each trial. With
# other numbers of `trials`, each trial stands for that many `copies`. `people` counts those whose
# trials can give it, among those whose cells are `seen`.
plain_estimates <- function(model, r, weights, trials, seen) {
  response <- model$responses[[r]]
  latent <- response$predictors$mu$latent
  wanted <- weights[latent_positions(model, r, "mu")] / response$scale$unit
  person <- model$units$person[response$unit]
  count <- cell_counts(response)
  setting <- group_index(person, design_settings(latent$z))
  copies <- if (is.null(trials)) 1 + 0 * count else trials / group_sums(count, setting)[setting]
  z <- latent$z[seen, , drop = FALSE]
  own <- group_index(person[seen])
  information <- lapply(seq_len(ncol(z)), function(a) {
    rowsum(z * (z[, a] * count[seen] * copies[seen]), own, reorder = FALSE)
  })
  solved <- solve_for_each(information, wanted)
  is_estimable <- !is.na(solved[, 1])
  weight <- numeric(length(person))
  weight[seen] <- rowSums(z * solved[own, , drop = FALSE], na.rm = TRUE)
  list(weight = weight, copies = copies, people = sum(is_estimable))
}

# Solves everyone's equations at once, by Gauss-Jordan elimination. `rows` has each row of their
# semidefinite matrices, as people x columns. Whoever has no solution gets NA.
solve_for_each <- function(rows, wanted) {
  size <- length(rows)
  least <- lapply(seq_len(size), function(k) 1e-9 * rows[[k]][, k])
  rows <- Map(cbind, rows, wanted)
  unmet <- 0
  for (k in seq_len(size)) {
    is_pivot <- rows[[k]][, k] > least[[k]]
    unmet <- unmet + abs(rows[[k]][, size + 1]) * !is_pivot
    rows[[k]] <- rows[[k]] * ifelse(is_pivot, 1 / rows[[k]][, k], 0)
    for (i in seq_len(size)[-k]) rows[[i]] <- rows[[i]] - rows[[i]][, k] * rows[[k]]
  }
  solved <- do.call(cbind, lapply(rows, function(row) row[, size + 1]))
  solved[unmet > 1e-6 * max(abs(wanted)), ] <- NA
  solved
}

# The estimates' mean sampling variance: in units of a trial's variance, unless errors are known.
trial_noise <- function(estimates, response, carried) {
  weight <- estimates$weight[response$cell]
  partners <- weight * (response$values$se %||% 1)^2 * (response$values$count %||% 1)
  earlier <- response$previous
  for (lag in seq_len(if (carried != 0) ceiling(log(1e-4) / log(abs(carried))) else 0)) {
    partners <- partners + 2 * carried^lag * ifelse(is.na(earlier), 0, weight[earlier])
    earlier <- response$previous[earlier]
  }
  sum(weight * partners * estimates$copies[response$cell]) / estimates$people
}

# Draws of the variance that the effects of sessions or waves add to the estimates.
occasion_noise <- function(model, r, estimates, view, covariance) {
  response <- model$responses[[r]]
  weight <- estimates$weight * estimates$copies * cell_counts(response)
  reach <- matrix(0, nrow(model$units), length(model$latent$names))
  reach[unique(response$unit), latent_positions(model, r, "mu")] <-
    rowsum(response$predictors$mu$latent$z * weight, response$unit) * response$scale$unit
  parts <- lapply(which(!model$components$stable), function(k) {
    wave <- model$components$wave[k]
    own <- reach[is.na(wave) | model$units$code == wave, , drop = FALSE]
    root <- covariance_root(crossprod(own) / estimates$people)
    Reduce(`+`, lapply(asplit(root, 2), function(x) covariance(c(x), c(x), view)[[k]]))
  })
  mean_over_sides(c(list(0), parts), model)
}
