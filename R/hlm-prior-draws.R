# Independent draws from the prior alone.

# Returns the user's values, with a row per parameter and a column per draw.
draw_from_prior <- function(model, draws) {
  priors <- model$priors
  on_coefficients <- priors$role %in% c("level", "gap", "b")
  improper <- priors$name[on_coefficients & priors$distribution == "flat"]
  coefficients <- parameter_positions(model, c("gap", "b"))
  if (length(improper) > 0 || sum(on_coefficients) != length(coefficients)) {
    abort_heritwin(c(
      "Sampling from the prior needs one proper prior per coefficient.",
      x = if (length(improper) > 0) "The prior of {.field {improper}} is flat.",
      i = "Set one in {.arg prior}, as with {.code c(b = \"normal(0, 1)\")}."
    ))
  }
  drawn <- draw_each_prior(model, draws)
  values <- other_than_coefficients(drawn, model)
  for (r in seq_along(model$responses)) {
    smooth <- group_index(model$responses[[r]]$predictors$mu$smooth_of)
    sds <- values[parameter_positions(model, "sds", r)[smooth], ]
    values[parameter_positions(model, "s", r), ] <- stats::rnorm(length(sds), 0, sds)
    linear <- linear_priors(model, r)
    engine <- solve_exactly(linear$map, drawn[linear$rows, , drop = FALSE] - linear$offset)
    user <- linear_map(model, r)
    values[user$positions, ] <- user$map %*% engine + user$offset
  }
  values
}

# A row per prior, which is NA where that is improper.
draw_each_prior <- function(model, draws) {
  priors <- model$priors
  drawn <- matrix(NA_real_, nrow(priors), draws, dimnames = list(priors$name))
  is_proper <- !is_improper(priors)
  for (i in which(priors$class != "cor" & is_proper)) {
    drawn[i, ] <- draw_one_prior(priors[i, ], draws)
  }
  for (rows in split(which(priors$class == "cor"), priors$owner[priors$class == "cor"])) {
    size <- nrow(correlation_matrix(rows))
    drawn[rows, ] <- replicate(draws, draw_lkj(size, priors$a[rows[1]]))
  }
  thresholds <- which(priors$class == "Intercept" & priors$role != "level" & is_proper)
  sets <- group_index(priors$response[thresholds], priors$group[thresholds])
  for (rows in split(thresholds, sets)) drawn[rows, ] <- apply(drawn[rows, , drop = FALSE], 2, sort)
  with_pooled_shares(drawn, model)
}

# The user's values, with the means' coefficients at 0.
other_than_coefficients <- function(drawn, model) {
  others <- !model$priors$role %in% c("level", "gap", "b")
  values <- matrix(0, nrow(model$parameters), ncol(drawn))
  values[model$priors$position[others], ] <- drawn[others, ]
  values
}

# For sample_prior = "yes": draws of each proper prior and of the shares, under brms's names.
prior_beside_posterior <- function(fit) {
  drawn <- draw_each_prior(fit$model, draw_count(fit))
  fit$draws[] <- t(other_than_coefficients(drawn, fit$model))
  shares <- do.call(rbind, lapply(share_draws(fit, widening = NULL)$draws, c))
  drawn <- rbind(shares, drawn[!is.na(drawn[, 1]), , drop = FALSE])
  by_chain(drawn, paste0("prior_", rownames(drawn)), fit$settings)
}

# By inversion within the parameter's range.
draw_one_prior <- function(prior, draws) {
  law <- prior_law(prior)
  ends <- law$p(prior_range(prior))
  drawn <- law$q(stats::runif(draws, ends[1], ends[2]))
  if (prior$logged) prior$lower * prior$multiplier + inverse_links[[prior$link]](drawn) else drawn
}

# The correlation matrix of a Wishart draw with size - 1 + 2 eta degrees of freedom is LKJ(eta).
# Bartlett's factor is written out because rWishart() refuses eta below 1/2.
draw_lkj <- function(size, eta) {
  factor <- diag(sqrt(stats::rchisq(size, size + 2 * eta - seq_len(size))))
  factor[lower.tri(factor)] <- stats::rnorm(size * (size - 1) / 2)
  correlation <- stats::cov2cor(tcrossprod(factor))
  correlation[upper.tri(correlation)]
}
