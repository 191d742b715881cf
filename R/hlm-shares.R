# From draws of the covariance matrices to draws of heritability and its relatives.

# Returns a function of two rows of weights on the latent vector, which gives draws of their
# covariance under each of the `components`, as a named list.
component_covariances <- function(fit, components = which(fit$model$components$stable)) {
  model <- fit$model
  sources <- lapply(stats::setNames(components, model$components$name[components]), function(k) {
    effects <- model$components$effects[[k]]
    pairs <- which(upper.tri(diag(length(effects))), arr.ind = TRUE)
    draws <- position_draws(fit, which(model$parameters$owner == k))
    sd <- draws[, seq_along(effects), drop = FALSE]
    correlations <- draws[, -seq_along(effects), drop = FALSE]
    entries <- cbind(sd^2, correlations * sd[, pairs[, 1]] * sd[, pairs[, 2]])
    function(left, right) {
      left <- (left / model$latent$size)[effects]
      right <- (right / model$latent$size)[effects]
      cross <- left[pairs[, 1]] * right[pairs[, 2]] + left[pairs[, 2]] * right[pairs[, 1]]
      as.vector(entries %*% c(left * right, cross))
    }
  })
  function(left, right) lapply(sources, function(source) source(left, right))
}

# Returns a function that gives draws of the variance of a trial, per zygosity: its mean over the
# trials of each of some conditions, and then over those.
trial_variances <- function(r, fit, covariance) {
  model <- fit$model
  response <- model$responses[[r]]
  if (length(response$predictors$sigma$labels) == 0) {
    return(function(conditions) NULL)
  }
  others <- response$predictors[-1]
  kind <- group_index(!!!unname(lapply(others, `[[`, "level")))
  p <- sapply(names(others), simplify = FALSE, function(dpar) {
    linked <- linked_levels(fit, r, dpar)[others[[dpar]]$level[!duplicated(kind)], , drop = FALSE]
    # Where people's SDs differ, this is their root mean square.
    level <- latent_positions(model, r, dpar)[1]
    if (!is.na(level) && dpar != "nu") {
      weights <- as.double(seq_along(model$latent$names) == level)
      total <- mean_over_sides(covariance(weights, weights), model)
      linked <- linked + rep(total, each = nrow(linked))
    }
    from_link(linked, response, dpar)
  })
  variances <- family_of(response)$trial_variance(p) / (1 - (p$ar %||% response$carried %||% 0)^2)
  condition <- response$predictors$mu$latent$conditions %||% rep(1L, length(kind))
  zygosity <- sides_of(model$people)[model$units$person[response$unit], drop = TRUE]
  counts <- cell_counts(response)
  mean_variance <- function(wanted, side) {
    used <- condition == wanted
    if (any(used & zygosity == side)) used <- used & zygosity == side
    as.vector(proportions(group_sums(counts * used, kind)) %*% variances)
  }
  function(conditions) {
    sapply(levels(zygosity), simplify = FALSE, function(side) {
      Reduce(`+`, lapply(conditions, mean_variance, side)) / length(conditions)
    })
  }
}

# Returns a `table` of effect and component, and for each row its `draws` as iterations x chains.
# `latent` has the `weights` of the effects, and describes them as latent_vector() does.
share_draws <- function(fit, latent = fit$model$latent, widening = fit$widening) {
  weights <- latent$weights
  effects <- latent$effects
  covariance <- component_covariances(fit)
  trial_variance <- lapply(seq_along(fit$model$responses), trial_variances, fit, covariance)
  shares_of <- if (fit$model$structure == "zygosity") zygosity_shares else structured_shares
  shares <- lapply(seq_len(nrow(weights)), function(i) {
    variance <- covariance(weights[i, ], weights[i, ])
    trial <- if (effects$dpar[i] == "mu") {
      trial_variance[[effects$response[i]]](effects$conditions[[i]])
    }
    if (fit$model$person_level) {
      # The residual is in the response's units, and the weights may not be.
      ratio <- (weights[i, 1] / fit$model$latent$weights[1, 1])^2
      variance <- c(variance, lapply(own_variances(trial, fit$model$structure), `*`, ratio))
      trial <- NULL
    }
    shares_of(stretch_variances(variance, widening[i] %||% 1), trial)
  })
  draws <- unlist(shares, recursive = FALSE)
  table <- data.frame(effect = rep(rownames(weights), lengths(shares)), component = names(draws))
  names(draws) <- sprintf("%s[%s]", table$component, table$effect)
  list(table = table, draws = lapply(draws, matrix, dim(fit$draws)[1]))
}

# The draws of the reported effects, or of the user's contrasts of them.
chosen_shares <- function(fit, contrast) {
  if (is.null(contrast)) {
    return(share_draws(fit))
  }
  latent <- contrast_effects(contrast, fit$model$latent)
  share_draws(fit, latent, if (!is.null(fit$widening)) sandwich_factors(fit, latent, 1))
}

# With one value per person, the residual is the person's own component.
own_variances <- function(trial, structure) {
  if (structure != "zygosity") {
    return(list(E = trial[[1]]))
  }
  stats::setNames(trial, paste0("person_", names(trial)))
}

zygosity_shares <- function(variance, trial) {
  total <- list(
    MZ = variance$family_MZ + variance$person_MZ, DZ = variance$family_DZ + variance$person_DZ
  )
  mz <- variance$family_MZ / total$MZ
  dz <- variance$family_DZ / total$DZ
  # Falconer's shares, which are never clipped to [0, 1].
  shares <- list(h2 = 2 * (mz - dz), c2 = 2 * dz - mz, e2 = 1 - mz, rMZ = mz, rDZ = dz)
  if (!is.null(variance$family_OS)) {
    shares$rOS <- variance$family_OS / (variance$family_OS + variance$person_OS)
  }
  c(shares, variability_ratio(trial[names(total)], total))
}

structured_shares <- function(variance, trial) {
  total <- Reduce(`+`, variance)
  shares <- lapply(variance, `/`, total)
  names(shares) <- share_names[names(shares)]
  r_dz <- implied_correlation(shares, "DZ")
  c(
    shares, if (!is.null(shares$d2)) list(H2 = shares$h2 + shares$d2),
    list(rMZ = 1 - shares$e2, rDZ = r_dz), variability_ratio(trial, list(total))
  )
}

variability_ratio <- function(trial, total) {
  if (is.null(trial)) {
    return(NULL)
  }
  ratios <- Map(function(within, between) sqrt(within / between), trial, total)
  list(Rv = Reduce(`+`, ratios) / length(ratios))
}

#' @rdname heritability
#' @param point String: a Bayesian fit's estimate, `"median"`, `"mean"` or `"mode"`.
#' @param interval String: a Bayesian fit's interval, `"eti"` (equal tails) or `"hdi"` (highest
#'   density). Chen et al. report the mode and the HDI.
#' @param contrast Numbers named by a Bayesian fit's effects, such as `c(con = -1, inc = 1)`, or a
#'   list of such vectors. The table is then that of those weighted sums, under the list's names.
#' @export
heritability.twin_hlm <- function(x, level = 0.95, point = "median", # nolint: object_name_linter.
                                  interval = "eti", contrast = NULL, ...) {
  x <- check_method(x, ...)
  shares <- chosen_shares(x, contrast)
  mark_unresolved(cbind(
    shares$table, summarise_intervals(shares$draws, level, point, interval),
    summarise_mixing(shares$draws), status = share_status(shares, x)
  ))
}
