# The prior as a distribution, with all of its constants. The engine has it only up to those.

# The distribution function `p`, the quantiles `q` and the log density `d` of one row of the priors,
# before it is cut to its range.
prior_law <- function(prior) {
  a <- prior$a
  b <- prior$b
  of_stats <- function(name, ...) {
    from <- function(kind) getExportedValue("stats", paste0(kind, name))
    list(
      p = function(x) from("p")(x, ...), q = function(p) from("q")(p, ...),
      d = function(x) from("d")(x, ..., log = TRUE)
    )
  }
  student <- function(nu, centre, scale) {
    list(
      p = function(x) stats::pt((x - centre) / scale, nu),
      q = function(p) centre + scale * stats::qt(p, nu),
      d = function(x) stats::dt((x - centre) / scale, nu, log = TRUE) - log(scale)
    )
  }
  switch(prior$distribution,
    flat = of_stats("unif", prior$lower * prior$multiplier, prior$upper * prior$multiplier),
    normal = of_stats("norm", a, b),
    student_t = student(a, b, prior$c),
    cauchy = student(1, a, b),
    logistic = of_stats("logis", a, b),
    exponential = of_stats("exp", a),
    gamma = of_stats("gamma", a, b),
    beta = of_stats("beta", a, b),
    lognormal = of_stats("lnorm", a, b),
    inv_gamma = list(
      p = function(x) stats::pgamma(1 / x, a, b, lower.tail = FALSE),
      q = function(p) 1 / stats::qgamma(p, a, b, lower.tail = FALSE),
      d = function(x) stats::dgamma(1 / x, a, b, log = TRUE) - 2 * log(x)
    )
  )
}

# The range of the quantity that has the distribution.
prior_range <- function(prior) {
  if (prior$logged || prior$role == "gap") {
    return(c(-Inf, Inf))
  }
  c(prior$lower, prior$upper) * prior$multiplier
}

is_improper <- function(priors) priors$distribution == "flat" & !is.finite(priors$upper)

# An improper prior has a density of 1.
one_prior_density <- function(prior, x) {
  if (is_improper(prior)) {
    return(0 * x)
  }
  law <- prior_law(prior)
  mass <- log(diff(law$p(prior_range(prior))))
  if (!prior$logged) {
    return(law$d(x) - mass)
  }
  x <- x - prior$lower * prior$multiplier
  law$d(links[[prior$link]](x)) - log(x) - if (prior$link == "logit") log1p(-x) else 0
}

# The log density of the user's parameters and the engine's crossed effects, at one column of the
# engine's `values`. Pooled shares need the constant of pooled_shares_constant() too.
log_prior_density <- function(model, values) {
  priors <- model$priors
  user <- to_user_values(values[seq_len(nrow(model$parameters)), , drop = FALSE], model)[, 1]
  quantities <- user[priors$position]
  smooths <- 0
  for (r in seq_along(model$responses)) {
    linear <- linear_priors(model, r)
    quantities[linear$rows] <- linear$map %*% values[linear$positions, ] + linear$offset
    smooth <- group_index(model$responses[[r]]$predictors$mu$smooth_of)
    sds <- user[parameter_positions(model, "sds", r)[smooth]]
    smooths <- smooths + sum(stats::dnorm(user[parameter_positions(model, "s", r)], 0, sds, TRUE))
  }
  is_cor <- priors$class == "cor"
  each <- vapply(which(!is_cor), function(i) one_prior_density(priors[i, ], quantities[i]), 0)
  matrices <- vapply(split(which(is_cor), priors$owner[is_cor]), FUN.VALUE = 0, function(rows) {
    lkj_density(correlation_matrix(quantities[rows]), priors$a[rows[1]])
  })
  # Thresholds are in order, which leaves one of each set's permutations.
  sets <- unlist(lapply(model$responses, function(response) lengths(response$categories) - 1))
  squares <- lapply(pooled_sds(model), function(rows) matrix(user[rows]^2))
  sum(
    each, matrices, smooths, lfactorial(as.double(sets)), crossed_density(model, values[, 1]),
    if (length(squares) > 0) mean_shares_factor(squares, share_pools(model))
  )
}

correlation_matrix <- function(upper) {
  half <- diag((1 + sqrt(1 + 8 * length(upper))) / 2) / 2
  half[upper.tri(half)] <- upper
  half + t(half)
}

# The constant is that of Lewandowski, Kurowicka and Joe's partial correlations, which are betas.
lkj_density <- function(correlation, eta) {
  count <- seq_len(nrow(correlation) - 1)
  shape <- eta + (count - 1) / 2
  (eta - 1) * c(determinant(correlation)$modulus) -
    sum(count * ((2 * shape - 1) * log(2) + lbeta(shape, shape)))
}

crossed_density <- function(model, values) {
  terms <- crossed_terms(model)
  sum(vapply(seq_along(terms), FUN.VALUE = 0, function(i) {
    own <- engine_covariance(model, -i)
    root <- chol(correlation_matrix(values[own$correlations]) * tcrossprod(values[own$sds]))
    effects <- matrix(values[nrow(model$parameters) + terms[[i]]$rows], nrow(root))
    sum(stats::dnorm(backsolve(root, effects, transpose = TRUE), log = TRUE) - log(diag(root)))
  }))
}
