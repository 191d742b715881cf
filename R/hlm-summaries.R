# Estimates, intervals, densities and diagnostics of draws.

# `draws` is a list of vectors or matrices. Returns an estimate and an interval for each.
summarise_intervals <- function(draws, level, point = "median", interval = "eti") {
  check_probability(level)
  centre <- switch(check_choice(point, c("median", "mean", "mode")),
    median = stats::median,
    mean = mean,
    mode = posterior_mode
  )
  limits <- switch(check_choice(interval, c("eti", "hdi")),
    eti = function(x) stats::quantile(x, (1 + c(-level, level)) / 2, names = FALSE),
    hdi = function(x) shortest_interval(x, level)
  )
  # A structure can leave a correlation without the variance to define it.
  found <- vapply(draws, FUN.VALUE = numeric(3), USE.NAMES = FALSE, function(x) {
    if (anyNA(x)) rep(NA_real_, 3) else c(centre(x), limits(x))
  })
  data.frame(estimate = found[1, ], lower = found[2, ], upper = found[3, ])
}

# The columns of fixef() and ranef(), for each row of `draws`.
summarise_effects <- function(draws, level) {
  found <- hlm_summarise_cpp(draws, (1 + c(-1, 0, 1) * check_probability(level)) / 2)
  data.frame(estimate = found[, 3], sd = found[, 1], lower = found[, 2], upper = found[, 4])
}

# The density within the range of the draws, with the mass that smoothing pushes past either end
# reflected back, so that a share piled up at its bound peaks there.
draw_density <- function(x) {
  x <- as.vector(x)
  if (stats::IQR(x) <= 1e-10 * abs(stats::median(x))) {
    return(list(x = stats::median(x), y = 1))
  }
  bandwidth <- stats::bw.nrd0(x)
  fence <- stats::quantile(x, c(0.25, 0.75), names = FALSE) + c(-6, 6) * stats::IQR(x)
  mirrored <- c(x, 2 * min(x) - x, 2 * max(x) - x)
  curve <- stats::density(
    mirrored, bandwidth, from = max(min(x), fence[1]), to = min(max(x), fence[2])
  )
  list(x = curve$x, y = 3 * curve$y)
}

posterior_mode <- function(x) {
  curve <- draw_density(x)
  curve$x[which.max(curve$y)]
}

shortest_interval <- function(x, level) {
  x <- sort(x)
  span <- min(ceiling(level * length(x)), length(x) - 1)
  first <- which.min(utils::tail(x, length(x) - span) - utils::head(x, length(x) - span))
  x[first + c(0, span)]
}

summarise_mixing <- function(draws) {
  measure <- function(statistic) suppressWarnings(vapply(draws, statistic, 0, USE.NAMES = FALSE))
  data.frame(
    rhat = measure(posterior::rhat), ess_bulk = measure(posterior::ess_bulk),
    ess_tail = measure(posterior::ess_tail)
  )
}
