# Random trials from the families that R does not have, and within a response window.

# Michael, Schucany and Haas's method: one of the two roots that give the same chi-square.
draw_inverse_gaussian <- function(mean, shape) {
  spread <- mean * stats::rnorm(length(mean))^2 / (2 * shape)
  ratio <- 1 + spread + sqrt(spread * (spread + 2))
  mean * ifelse(stats::runif(length(mean)) < ratio / (1 + ratio), 1 / ratio, ratio)
}

# Times, negative at the lower boundary. The walk crosses the widest interval that is centred on it,
# again and again, until an end of that interval is a boundary.
draw_wiener <- function(drift, p) {
  size <- length(drift)
  below <- rep_len(p$bs * p$bias, size)
  above <- rep_len(p$bs, size) - below
  time <- rep_len(p$ndt, size)
  going <- which(below > 0 & above > 0)
  while (length(going) > 0) {
    radius <- pmin(below[going], above[going])
    pull <- drift[going] * radius
    time[going] <- time[going] + radius^2 * draw_exit_time(abs(pull))
    step <- ifelse(stats::runif(length(going)) < stats::plogis(2 * pull), radius, -radius)
    below[going] <- below[going] + step
    above[going] <- above[going] - step
    going <- going[which(below[going] > 0 & above[going] > 0)]
  }
  ifelse(below > 0, time, -time)
}

# The time to leave (-1, 1) with this drift is a sum of exponentials. After the first ten, a gamma
# with the same mean and variance stands for the rest.
draw_exit_time <- function(drift) {
  drift <- pmax(drift, 0.01)
  mean <- tanh(drift) / drift
  variance <- (tanh(drift) - drift / cosh(drift)^2) / drift^3
  time <- 0
  for (k in 1:10) {
    size <- 2 / ((pi * (k - 0.5))^2 + drift^2)
    time <- time + size * stats::rexp(length(drift))
    mean <- mean - size
    variance <- variance - size^2
  }
  time + stats::rgamma(length(drift), mean^2 / variance, mean / variance)
}

mean_wiener_time <- function(drift, p) {
  pull <- 2 * drift * p$bs
  pull <- ifelse(pull < 0, -1, 1) * pmax(abs(pull), 1e-6)
  # Mirrored, a negative drift cannot overflow.
  start <- ifelse(pull < 0, 1 - p$bias, p$bias)
  upper <- expm1(-abs(pull) * start) / expm1(-abs(pull))
  p$ndt + 2 * p$bs^2 * (upper - start) / abs(pull)
}

# What falls outside the window is drawn again: by inversion where the family is a transformed
# normal, and otherwise by rejection, twice as often in each round.
draw_in_window <- function(family, eta, p, lb, ub) {
  y <- family$draw(eta, p)
  if (is.null(lb) && is.null(ub)) {
    return(y)
  }
  lower <- rep_len(lb %||% -Inf, length(y))
  upper <- rep_len(ub %||% Inf, length(y))
  pending <- which(y < lower | y > upper)
  y[pending] <- NA
  at <- function(rows) lapply(p, function(x) if (length(x) > 1) x[rows] else x)
  if (family$density == "normal") {
    y[pending] <- invert_in_window(
      family, eta[pending], at(pending), lower[pending], upper[pending]
    )
    return(y)
  }
  for (tries in 2^(0:12)) {
    if (length(pending) == 0) break
    rows <- rep(pending, min(tries, ceiling(2e5 / length(pending))))
    candidates <- family$draw(eta[rows], at(rows))
    inside <- which(candidates >= lower[rows] & candidates <= upper[rows])
    y[rows[inside]] <- candidates[inside]
    pending <- pending[is.na(y[pending])]
  }
  y
}

# On the log scale and in the left tail, where pnorm() keeps its precision.
invert_in_window <- function(family, eta, p, lower, upper) {
  link <- if (family$scale == "log") function(y) log(pmax(y - p$ndt %||% 0, 0)) else identity
  ends <- (cbind(link(lower), link(upper)) - eta) / p$sigma
  side <- ifelse(ends[, 1] > 0, -1, 1)
  low <- stats::pnorm(pmin(side * ends[, 1], side * ends[, 2]), log.p = TRUE)
  high <- stats::pnorm(pmax(side * ends[, 1], side * ends[, 2]), log.p = TRUE)
  log_p <- high + log1p(stats::runif(length(eta)) * expm1(low - high))
  y <- eta + p$sigma * side * stats::qnorm(log_p, log.p = TRUE)
  pmin(pmax(family$typical(y, p), lower), upper)
}

# Each trial's residual carries over to the next. `previous` is a row, or NA at the start of a run.
draw_in_series <- function(family, eta, p, previous) {
  residual <- stats::rnorm(length(eta), 0, p$sigma)
  following <- match(seq_along(previous), previous)
  rows <- which(is.na(previous))
  while (length(rows <- stats::na.omit(following[rows])) > 0) {
    residual[rows] <- residual[rows] + p$ar[1] * residual[previous[rows]]
  }
  family$typical(eta + residual, p)
}
