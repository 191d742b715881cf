# The prior that lets a source of variance be absent from all of a person's effects at once. The
# engine's mean_shares.h has its formula.

# A user's priors on the SDs stand as they are.
may_pool_shares <- function(model) {
  pooled <- pooled_sds(replace(model, "pools_shares", TRUE))
  sources <- model$priors$source[match(unlist(pooled), model$priors$position)]
  length(pooled) > 1 && length(pooled[[1]]) > 1 && all(sources == "default")
}

# Per component, the positions of the SDs whose shares are pooled.
pooled_sds <- function(model) {
  pooled <- if (isTRUE(model$pools_shares)) model$sources$pooled
  lapply(pooled, function(inputs) source_positions(model)[inputs])
}

pooling_choice <- function(model) {
  if (model$pools_shares) {
    effects <- length(model$latent$names)
    new_choice(
      if (effects > 1) sprintf("Each person has %d effects.", effects) else "The fit has groups.",
      "The prior was adjusted so that a source of variance, such as C, can be absent from all.",
      "robust = FALSE"
    )
  }
}

# The bias that comes of bounding each component grows with the effects that covary freely.
many_effects <- 5L

many_effects_note <- function(model, arguments) {
  count <- length(model$latent$names)
  is_free <- is.null(parse_latent_model(arguments$model))
  if (model$structure %in% c("ace", "acte", "ade") && count >= many_effects && is_free) {
    sprintf(paste(
      "With %d effects that covary freely, this structure can put h2 far too low if %s is absent.",
      "Check h2 against the default structure, which has no bounds. See Structures in ?twin_hlm."
    ), count, if (model$structure == "ade") "D" else "C")
  }
}

# The `weights` of each pool's mean over those SDs' effects, and its power. A mean of n shares takes
# the power (n - 1) / 2. A source that all conditions have in common is in the level alone, and must
# not vanish with its share of the contrasts. So levels have one pool, the other effects a second,
# and those two a third.
share_pools <- function(model) {
  kinds <- group_index(model$parameters$coef[unlist(pooled_sds(model)[1])] == "level")
  members <- outer(unique(kinds), kinds, `==`)
  weights <- members / rowSums(members)
  list(
    weights = rbind(weights, colMeans(weights)),
    powers = (c(rowSums(members), nrow(members)) - 1) / 2
  )
}

# The factor's logarithm. `squares` has a matrix per component, of variances as effects x draws.
mean_shares_factor <- function(squares, pools) {
  totals <- Reduce(`+`, squares)
  logs <- lapply(squares, function(own) log(pools$weights %*% (own / totals)))
  -colSums(pools$powers * Reduce(`+`, logs))
}

# Turns `values`, a row per independent prior, into draws from the pooled one. Each draw is its own
# Metropolis chain, whose steps mostly scale one component as a whole.
with_pooled_shares <- function(values, model, sweeps = 120) {
  positions <- lapply(pooled_sds(model), match, model$priors$position)
  if (length(positions) == 0) {
    return(values)
  }
  width <- model$priors$c[positions[[1]]]
  squares <- lapply(positions, function(rows) (values[rows, , drop = FALSE] / width)^2)
  # That of the logarithms of half-t variables with 3 degrees of freedom.
  log_density <- function(x) colSums(log(x) / 2 - 2 * log1p(x / 3))
  size <- length(width)
  pools <- share_pools(model)
  factor <- mean_shares_factor(squares, pools)
  for (k in rep(seq_along(squares), sweeps)) {
    step <- rep(stats::rnorm(ncol(values), 0, 2), each = size) +
      stats::rnorm(size * ncol(values), 0, 2 / sqrt(size))
    moved <- replace(squares, k, list(squares[[k]] * exp(step)))
    moved_factor <- mean_shares_factor(moved, pools)
    gain <- moved_factor - factor + log_density(moved[[k]]) - log_density(squares[[k]])
    taken <- which(log(stats::runif(ncol(values))) < gain)
    squares[[k]][, taken] <- moved[[k]][, taken]
    factor[taken] <- moved_factor[taken]
  }
  values[unlist(positions), ] <- sqrt(do.call(rbind, squares)) * width
  values
}

# The logarithm of what makes the pooled prior integrate to 1, which is the mean under that prior of
# the factor's inverse.
pooled_shares_constant <- function(model, count = 2000) {
  rows <- lapply(pooled_sds(model), match, model$priors$position)
  if (length(rows) == 0) {
    return(log_mean_exp(0))
  }
  drawn <- matrix(0, nrow(model$priors), count)
  for (i in unlist(rows)) drawn[i, ] <- draw_one_prior(model$priors[i, ], count)
  drawn <- with_pooled_shares(drawn, model)
  squares <- lapply(rows, function(own) drawn[own, ]^2)
  log_mean_exp(-mean_shares_factor(squares, share_pools(model)))
}
