# Bias, precision and power of twin designs in closed form, for all designs at once.
#
# The sums and differences of MZ and DZ pairs are four independent sets of values. Each has a
# variance that is linear in A, a second component and E, plus the error of measurement.

# "c2", or "d2" in the designs of an ADE plan.
second_share <- function(designs) if ("d2" %in% names(designs)) "d2" else "c2"

second_component <- function(designs) names(which(share_names == second_share(designs)))

# Column names that were written for C, as they are for the second component.
for_second <- function(names, designs) {
  sub("(^|_)c(2?)$", paste0("\\1", tolower(second_component(designs)), "\\2"), names)
}

# As a multiple of the variance between people.
error_variance <- function(designs) (1 + designs$contrast) * designs$Rv^2 / designs$trials

attenuation <- function(designs) 1 / (1 + error_variance(designs))

# The `size` and `variance` are designs x 4 matrices, and the `loadings` 4 x 3.
pair_sets <- function(designs) {
  second <- designs[[second_share(designs)]]
  shared <- relation_weights[c("MZ", "MZ", "DZ", "DZ"), c("A", second_component(designs), "E")]
  loadings <- unname(1 + c(1, -1) * shared)
  shares <- cbind(designs$h2, second, 1 - designs$h2 - second)
  list(
    size = cbind(designs$mz, designs$mz, designs$dz, designs$dz), loadings = loadings,
    variance = tcrossprod(shares, loadings) + error_variance(designs)
  )
}

expected_results <- function(designs, settings) {
  u <- attenuation(designs)
  measures <- for_second(c("width_h2", "width_c2", "power_a", "power_c"), designs)
  if (settings$type == "ae") measures <- c("width_h2", "power_a")
  measures <- lapply(rlang::set_names(measures), expected_measure, designs, settings)
  bias <- (u - 1) * designs[c("h2", second_share(designs))]
  data.frame(attenuation = u, stats::setNames(bias, paste0("bias_", names(bias))), measures)
}

expected_measure <- function(measure, designs, settings) {
  sets <- pair_sets(designs)
  has_second <- settings$type != "ae"
  covariance <- if (has_second) component_covariance else covariance_without_c
  width <- function(part, share) share_width(designs, sets, covariance, part, share, settings$level)
  switch(measure,
    width_h2 = width(c(1, 0, 0), designs$h2),
    width_c2 = ,
    width_d2 = width(c(0, 1, 0), designs[[second_share(designs)]]),
    power_a = power_of_test(noncentrality(sets, has_second * sets$loadings[, 2]), settings),
    power_c = ,
    power_d = power_of_test(noncentrality(sets, sets$loadings[, 1]), settings)
  )
}

# The asymptotic covariance of two combinations of the components. Four variances estimate three
# parameters, so it is the covariance under any unbiased weights, less the part that the one
# redundant contrast (MZ and DZ totals are equal) explains.
component_covariance <- function(sets, left, right) {
  noise <- 2 * sets$variance^2 / sets$size
  weights <- sets$loadings %*% solve(crossprod(sets$loadings), cbind(left, right))
  redundant <- c(1, 1, -1, -1)
  between <- function(a, b) drop(noise %*% (a * b))
  between(weights[, 1], weights[, 2]) -
    between(weights[, 1], redundant) * between(weights[, 2], redundant) / rowSums(noise)
}

# Fixing C at zero conditions the other estimates on it.
covariance_without_c <- function(sets, left, right) {
  with_c <- function(part) component_covariance(sets, part, c(0, 1, 0))
  component_covariance(sets, left, right) - with_c(left) * with_c(right) / with_c(c(0, 1, 0))
}

# Fieller's interval: the shares s at which part - s * total is within z standard errors of zero.
share_width <- function(designs, sets, covariance, part, share, level) {
  z2 <- stats::qchisq(level, 1)
  total <- c(1, 1, 1)
  # The error variance is itself estimated, from the spread of each person's trials.
  trial_df <- 2 * (designs$mz + designs$dz) * (1 + designs$contrast) * (designs$trials - 1)
  error_noise <- 2 * error_variance(designs)^2 / trial_df
  a <- 1 - z2 * (covariance(sets, total, total) + error_noise)
  b <- share - z2 * covariance(sets, part, total)
  c <- share^2 - z2 * covariance(sets, part, part)
  ifelse(a > 0, 2 * sqrt(pmax(b^2 - a * c, 0)) / a, Inf)
}

# The likelihood-ratio statistic at the expected data, for the model that keeps only E and the
# component with these `loadings`, if any. Fisher scoring is a weighted regression of the variances
# on them.
noncentrality <- function(sets, loadings) {
  fitted <- sets$variance
  open <- seq_len(nrow(fitted))
  for (step in 1:200) {
    own <- lapply(list(sets$size, sets$variance, fitted), function(x) x[open, , drop = FALSE])
    change <- scoring_step(own[[1]], own[[2]], own[[3]], loadings)
    # Short steps keep every variance positive.
    largest <- do.call(pmax, matrix_columns(abs(change / own[[3]]), character(4)))
    fitted[open, ] <- own[[3]] + change * pmin(0.5 / largest, 1)
    open <- open[largest >= 1e-9]
    if (length(open) == 0) break
  }
  excess <- sets$variance / fitted - 1
  pmax(rowSums(sets$size * (excess - log1p(excess))), 0)
}

# From the `fitted` variances to the weighted regression of the true ones on the `loadings`.
scoring_step <- function(size, variance, fitted, loadings) {
  sum_of <- function(x) drop(x %*% rep(1, 4))
  weight <- size / fitted^2
  weight <- weight / sum_of(weight)
  centred <- down_columns(loadings, weight) - drop(weight %*% loadings)
  weighted <- weight * centred
  slope <- sum_of(weighted * variance) / pmax(sum_of(weighted * centred), 1e-300)
  sum_of(weight * variance) + slope * centred - fitted
}

power_of_test <- function(noncentrality, settings) {
  shift <- sqrt(noncentrality)
  if (settings$bounded) {
    return(stats::pnorm(shift + stats::qnorm(settings$alpha)))
  }
  critical <- stats::qnorm(settings$alpha / 2)
  stats::pnorm(critical + shift) + stats::pnorm(critical - shift)
}

# Bisects, in every design at once, for the fewest families or trials that reach the target.
solve_designs <- function(designs, settings) {
  measure <- names(settings$target)
  by_families <- settings$solve == "families"
  mz_share <- designs$mz / (designs$mz + designs$dz)
  resized <- function(size) {
    if (!by_families) {
      return(replace(designs, "trials", list(size)))
    }
    mz <- pmin(pmax(floor(size * mz_share + 0.5), 2), size - 2)
    replace(designs, c("mz", "dz"), list(mz, size - mz))
  }
  suffices <- function(size) {
    value <- expected_measure(measure, resized(size), settings)
    if (startsWith(measure, "power")) value >= settings$target else value <= settings$target
  }
  too_few <- rep(if (by_families) 3 else 1, nrow(designs))
  enough <- rep(max_planned_families, nrow(designs))
  reached <- suffices(enough)
  while (any(enough - too_few > 1)) {
    middle <- ceiling((too_few + enough) / 2)
    met <- suffices(middle)
    enough[met] <- middle[met]
    too_few[!met] <- middle[!met]
  }
  if (!by_families) enough[!reached] <- Inf
  cbind(resized(enough), reached)
}

# f() takes some designs and the `settings`, and gives a row for each.
by_design_blocks <- function(designs, f, settings, label) {
  blocks <- vctrs::vec_chop(designs, in_blocks(nrow(designs), 2000))
  vctrs::vec_rbind(!!!map_waiting(blocks, f, label, settings))
}
