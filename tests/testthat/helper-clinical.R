# Synthetic families whose traits have h2 0.5, c2 0.2, rG 0.6, rC 0.5 and rE 0.3. Each also comes
# cut into two levels (b1, b2, ...) and into four (o1, o2, ...).
clinical_families <- function(mz = 200, dz = 200, traits = 2, ...) {
  people <- sem_families(
    mz, dz, exchangeable(0.5, 0.6, traits), exchangeable(0.2, 0.5, traits),
    e = exchangeable(0.3, 0.3, traits), ...
  )
  with_cut_traits(people, traits)
}

with_cut_traits <- function(people, traits) {
  for (k in seq_len(traits)) {
    y <- people[[paste0("y", k)]]
    people[[paste0("b", k)]] <- y > 0.6
    people[[paste0("o", k)]] <- ordered(findInterval(y, c(-0.6, 0.2, 1)))
  }
  people
}

# The sample on which OpenMx was run for the fixture.
clinical_peer_sample <- function() {
  people <- clinical_families(seed = 21)
  withr::local_seed(21)
  for (trait in c("b1", "b2", "y2")) people[[trait]][stats::runif(nrow(people)) < 0.1] <- NA
  people
}

# The chance that normal values with these `loadings` on one factor lie within their limits.
one_factor_probability <- function(lower, upper, loadings) {
  nodes <- seq(-7, 7, by = 0.05)
  given <- function(limit) stats::pnorm((limit - outer(loadings, nodes)) / sqrt(1 - loadings^2))
  0.05 * sum(exp(colSums(log(given(upper) - given(lower)))) * stats::dnorm(nodes))
}

# The log-likelihood of two standard normal values, each exact (0) or censored (-1 or 1).
censored_pair_loglik <- function(z, side, r) {
  if (all(side != 0)) {
    limits <- list(ifelse(side > 0, z, -Inf), ifelse(side > 0, Inf, z))
    return(log(one_factor_probability(limits[[1]], limits[[2]], rep(sqrt(r), 2))))
  }
  first <- which.min(abs(side))
  rest <- (z[-first] - r * z[first]) / sqrt(1 - r^2)
  stats::dnorm(z[first], log = TRUE) + if (side[-first] == 0) {
    stats::dnorm(rest, log = TRUE) - log(1 - r^2) / 2
  } else {
    stats::pnorm(-side[-first] * rest, log.p = TRUE)
  }
}

# The engine's gradient and curvature, away from the optimum, against central differences.
expect_exact_derivatives <- function(fit, curvature = TRUE) {
  built <- rebuild_model(fit)
  spec <- sem_spec(built)
  own <- sem_starts(built$structure, diag(ncol(fit$data$y)), built$location$start)$chosen[, 1]
  at <- 0.7 * built$estimates + 0.3 * own
  exact <- sem_evaluate_cpp(spec, at)
  differences <- vapply(seq_along(at), function(j) {
    value <- function(step) unlist(sem_evaluate_cpp(spec, replace(at, j, at[j] + step))[1:2])
    unname(value(1e-5) - value(-1e-5)) / 2e-5
  }, numeric(length(at) + 1))
  testthat::expect_equal(exact$gradient, differences[1, ], tolerance = 1e-5)
  if (curvature) testthat::expect_equal(exact$curvature, differences[-1, ], tolerance = 1e-4)
}

# Synthetic twins with h2 0.5 and c2 0.2 at every age, and a lifetime risk of 0.3. About 60% are
# censored: `together` with the co-twin, `apart`, or together at the end of a `registry` that starts
# late for some. `age` and `case` are what would be seen without censoring.
timed_families <- function(pairs = 2000, censoring = "together", a = 0.5, seed = 1, ...) {
  people <- sem_families(pairs / 2, pairs / 2, a, 0.2, e = 0.8 - a, seed = seed, ...)
  withr::local_seed(seed + 1e6)
  rank <- stats::pnorm(0.3 * people$age - people$y1) / 0.3
  people$case <- rank < 1
  people$age <- 100 * sqrt(ifelse(people$case, rank, stats::runif(nrow(people))))
  born <- stats::runif(pairs, -60, 50)[people$fam]
  people$entry <- if (censoring == "registry") pmax(born, 0) else 0
  end <- switch(censoring,
    together = stats::runif(pairs, 0, 110)[people$fam],
    apart = stats::runif(nrow(people), 0, 110),
    registry = born + 65
  )
  people$time <- pmin(people$age, end)
  people$status <- (people$age <= end) * (1 + people$case)
  people[people$time > people$entry, ]
}

timed_risk <- function(time) 0.3 * (time / 100)^2
