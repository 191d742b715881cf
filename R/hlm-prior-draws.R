# Independent draws from the prior alone.

# Returns the user's values, with a row per parameter and a column per draw.
draw_from_prior <- function(model, draws) {
  priors <- model$priors
  parameters <- model$parameters
  on_coefficients <- priors$role %in% c("level", "gap", "b")
  improper <- priors$name[on_coefficients & priors$distribution == "flat"]
  if (length(improper) > 0 || sum(on_coefficients) != sum(parameters$role %in% c("gap", "b"))) {
    abort_heritwin(c(
      "Sampling from the prior needs one proper prior per coefficient.",
      x = if (length(improper) > 0) "The prior of {.field {improper}} is flat.",
      i = "Set one in {.arg prior}, as with {.code c(b = \"normal(0, 1)\")}."
    ))
  }
  drawn <- matrix(0, nrow(priors), draws)
  for (i in which(priors$class != "cor")) drawn[i, ] <- draw_one_prior(priors[i, ], draws)
  for (rows in split(which(priors$class == "cor"), priors$owner[priors$class == "cor"])) {
    size <- sum(priors$owner == priors$owner[rows[1]] & priors$role == "sd")
    drawn[rows, ] <- replicate(draws, draw_lkj(size, priors$a[rows[1]]))
  }
  thresholds <- which(priors$class == "Intercept" & priors$role != "level")
  sets <- group_index(priors$response[thresholds], priors$group[thresholds])
  for (rows in split(thresholds, sets)) drawn[rows, ] <- apply(drawn[rows, , drop = FALSE], 2, sort)

  values <- matrix(0, nrow(parameters), draws)
  values[priors$position[!on_coefficients], ] <- drawn[!on_coefficients, ]
  for (r in seq_along(model$responses)) {
    smooth <- group_index(model$responses[[r]]$predictors$mu$smooth_of)
    sds <- values[parameter_positions(model, "sds", r)[smooth], ]
    values[parameter_positions(model, "s", r), ] <- stats::rnorm(length(sds), 0, sds)
    linear <- linear_priors(model, r)
    engine <- solve_exactly(linear$map, drawn[linear$rows, , drop = FALSE] - linear$offset)
    user <- linear_map(model, r)
    values[user$positions, ] <- user$map %*% engine + user$offset
  }
  with_pooled_shares(values, model)
}

# By inversion within the parameter's range.
draw_one_prior <- function(prior, draws) {
  range <- c(prior$lower, prior$upper) * prior$multiplier
  if (prior$logged) {
    linked <- draw_one_prior(transform(prior, lower = -Inf, upper = Inf, logged = FALSE), draws)
    return(range[1] + inverse_links[[prior$link]](linked))
  }
  if (prior$role == "gap") range <- c(-Inf, Inf)
  between <- function(cdf, quantile, ...) {
    ends <- cdf(range, ...)
    quantile(stats::runif(draws, ends[1], ends[2]), ...)
  }
  student <- function(nu, centre, scale) {
    between(
      function(x) stats::pt((x - centre) / scale, nu), function(p) centre + scale * stats::qt(p, nu)
    )
  }
  a <- prior$a
  b <- prior$b
  switch(prior$distribution,
    flat = stats::runif(draws, range[1], range[2]),
    normal = between(stats::pnorm, stats::qnorm, a, b),
    student_t = student(a, b, prior$c),
    cauchy = student(1, a, b),
    logistic = between(stats::plogis, stats::qlogis, a, b),
    exponential = between(stats::pexp, stats::qexp, a),
    gamma = between(stats::pgamma, stats::qgamma, a, b),
    beta = between(stats::pbeta, stats::qbeta, a, b),
    lognormal = between(stats::plnorm, stats::qlnorm, a, b),
    inv_gamma = between(
      function(x) stats::pgamma(1 / x, a, b, lower.tail = FALSE),
      function(p) 1 / stats::qgamma(p, a, b, lower.tail = FALSE)
    )
  )
}

# The correlation matrix of a Wishart draw with size - 1 + 2 eta degrees of freedom is LKJ(eta).
# Bartlett's factor is written out because rWishart() refuses eta below 1/2.
draw_lkj <- function(size, eta) {
  factor <- diag(sqrt(stats::rchisq(size, size + 2 * eta - seq_len(size))))
  factor[lower.tri(factor)] <- stats::rnorm(size * (size - 1) / 2)
  correlation <- stats::cov2cor(tcrossprod(factor))
  correlation[upper.tri(correlation)]
}
