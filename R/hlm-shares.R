# From draws of the covariance matrices to draws of heritability and its relatives.

# Returns a function of two rows of weights on the latent vector, which gives draws of their
# covariance in a view under each of the `components`, as a named list.
component_covariances <- function(fit, components = which(fit$model$components$stable)) {
  model <- fit$model
  entries <- keep_rows(model$sources$entries, model$sources$entries$component %in% components)
  draws <- source_draws(fit, entries$node)
  function(left, right, view) {
    left <- view_weights(left, view$group, view$point, model)
    right <- view_weights(right, view$other, view$point, model)
    weight <- left[entries$row] * right[entries$column] +
      left[entries$column] * right[entries$row] * (entries$row != entries$column)
    lapply(stats::setNames(components, model$components$name[components]), function(k) {
      own <- which(entries$component == k & weight != 0)
      as.vector(draws[, own, drop = FALSE] %*% weight[own])
    })
  }
}

# Returns a function that gives draws of the variance of a trial in a view, per zygosity: its mean
# over the trials of each of some conditions, and then over those.
trial_variances <- function(r, fit, covariance, view) {
  model <- fit$model
  response <- model$responses[[r]]
  if (length(response$predictors$sigma$labels) == 0) {
    return(function(...) NULL)
  }
  others <- lapply(response$predictors[-1], noise_in_view, view)
  kind <- group_index(!!!unname(lapply(others, `[[`, "level")))
  p <- sapply(names(others), simplify = FALSE, function(dpar) {
    linked <- linked_levels(fit, r, dpar, others[[dpar]])
    linked <- linked[others[[dpar]]$level[!duplicated(kind)], , drop = FALSE]
    # Where people's SDs differ, this is their root mean square.
    level <- latent_positions(model, r, dpar)[1]
    if (!is.na(level) && dpar != "nu") {
      weights <- as.double(seq_along(model$latent$names) == level)
      total <- mean_over_sides(covariance(weights, weights, view), model)
      linked <- linked + rep(total, each = nrow(linked))
    }
    from_link(linked, response, dpar)
  })
  variances <- family_of(response)$trial_variance(p) / (1 - (p$ar %||% response$carried %||% 0)^2)
  latent <- response$predictors$mu$latent
  condition <- latent$conditions %||% design_settings(latent$z)
  zygosity <- sides_of(model$people)[model$units$person[response$unit], drop = TRUE]
  counts <- cell_counts(response)
  is_seen <- view_cells(model, response, view)
  mean_variance <- function(wanted, side) {
    used <- condition == wanted
    for (narrower in list(is_seen, zygosity == side)) {
      if (any(used & narrower)) used <- used & narrower
    }
    as.vector(proportions(group_sums(counts * used, kind)) %*% variances)
  }
  function(conditions, weights) {
    if (is.null(latent$conditions)) {
      conditions <- settings_of_effect(latent$z, weights[latent_positions(model, r, "mu")])
    }
    sapply(levels(zygosity), simplify = FALSE, function(side) {
      Reduce(`+`, lapply(conditions, mean_variance, side)) / length(conditions)
    })
  }
}

# Returns a `table` of effect, view and component, and for each row its `draws` as iterations x
# chains. `latent` has the `weights` of the effects, and describes them as latent_vector() does.
share_draws <- function(fit, latent = reported_effects(fit$model), widening = fit$widening,
                        views = fit_views(fit)) {
  model <- fit$model
  effects <- latent$effects
  covariance <- component_covariances(fit)
  views <- lapply(views, function(view) {
    view$trials <- lapply(seq_along(model$responses), trial_variances, fit, covariance, view)
    view
  })
  views <- c(views, linking_views(model, views))
  shares_of <- if (model$structure == "zygosity") zygosity_shares else structured_shares
  shares <- bind_gathered(lapply(seq_len(nrow(effects)), function(i) {
    weights <- latent$weights[i, ]
    gather_views(views, list(effect = rownames(latent$weights)[i]), function(view) {
      if (!is.null(view$link)) {
        return(link_correlations(function(view) covariance(weights, weights, view), view))
      }
      variance <- covariance(weights, weights, view)
      trial <- if (effects$dpar[i] == "mu") {
        view$trials[[effects$response[i]]](effects$conditions[[i]], weights)
      }
      if (model$person_level) {
        # The residual is in the response's units, and the weights may not be.
        ratio <- (weights[1] / model$latent$weights[1, 1])^2
        variance <- c(variance, lapply(own_variances(trial, model$structure), `*`, ratio))
        trial <- NULL
      }
      shares_of(stretch_variances(variance, widening[i] %||% 1), trial)
    })
  }))
  names(shares$draws) <- sprintf("%s[%s]", shares$table$component, effect_labels(shares$table))
  list(table = shares$table, draws = lapply(shares$draws, matrix, dim(fit$draws)[1]))
}

# Between two groups: the correlation of the component that is free there, and those of twins.
link_correlations <- function(covariance, view) {
  within <- lapply(c(view$group, view$other), function(group) {
    covariance(replace(view, c("group", "other"), group))
  })
  across <- covariance(view)
  free <- lapply(view$link$free, function(name) {
    across[[name]] / sqrt(within[[1]][[name]] * within[[2]][[name]])
  })
  total <- sqrt(Reduce(`+`, within[[1]]) * Reduce(`+`, within[[2]]))
  shares <- stats::setNames(lapply(across, `/`, total), share_names[names(across)])
  stats::setNames(
    c(free, lapply(view$link$twins, implied_correlation, shares = shares)),
    c(correlation_names[view$link$free], sprintf("r%s", view$link$twins))
  )
}

# The draws of the reported effects, or of the user's contrasts of them.
chosen_shares <- function(fit, contrast, at) {
  views <- fit_views(fit, at)
  if (is.null(contrast)) {
    return(share_draws(fit, views = views))
  }
  latent <- contrast_effects(contrast, fit$model$latent)
  share_draws(fit, latent, if (!is.null(fit$widening)) sandwich_factors(fit, latent, 1), views)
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
#' @param at For a fit with a moderator, a list or data frame of its values, as in
#'   `list(age = c(9, 12, 15))`. `NULL` takes each moderator in turn at its quartiles or levels.
#' @export
heritability.twin_hlm <- function(x, level = 0.95, point = "median", # nolint: object_name_linter.
                                  interval = "eti", contrast = NULL, at = NULL, ...) {
  x <- check_method(x, ...)
  share_table(chosen_shares(x, contrast, at), x, level, point, interval)
}

# `shares` come from share_draws().
share_table <- function(shares, fit, level = 0.95, point = "median", interval = "eti") {
  mark_unresolved(cbind(
    shares$table, summarise_intervals(shares$draws, level, point, interval),
    summarise_mixing(shares$draws), status = share_status(shares, fit)
  ))
}
