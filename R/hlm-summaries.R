# Estimates, intervals, densities and diagnostics of draws.

interval_tails <- function(level) (1 + c(-1, 1) * check_probability(level)) / 2

# For each row of `draws`: its mean, its SD, and its quantiles without any NA.
summarise_rows <- function(draws, probabilities, cores = 1) {
  summarise_in_engine(mcmc_summarise_cpp, draws, probabilities, cores = cores)
}

summarise_in_engine <- function(summarise, draws, ..., cores = 1) {
  found <- run_engine(
    function(job) summarise(draws, ..., job), "Summarising draws", nrow(draws), cores
  )
  replace(found, is.nan(found), NA)
}

# From a list of vectors or matrices of one size.
as_rows <- function(draws) {
  matrix(as.double(unlist(draws, use.names = FALSE)), length(draws), byrow = TRUE)
}

# Returns an estimate and an interval for each element of the list `draws`.
summarise_intervals <- function(draws, level, point = "median", interval = "eti") {
  point <- check_choice(point, c("median", "mean", "mode"))
  interval <- check_choice(interval, c("eti", "hdi"))
  found <- summarise_rows(as_rows(draws), c(0.5, interval_tails(level)))
  table <- cbind(found[, if (point == "mean") 1 else 3], found[, 4:5, drop = FALSE])
  # A structure can leave a correlation without the variance to define it.
  is_known <- !vapply(draws, anyNA, TRUE)
  table[!is_known, ] <- NA
  for (i in which(is_known)) {
    if (point == "mode") table[i, 1] <- posterior_mode(draws[[i]])
    if (interval == "hdi") table[i, 2:3] <- shortest_interval(draws[[i]], level)
  }
  data.frame(estimate = table[, 1], lower = table[, 2], upper = table[, 3])
}

# The columns of fixef() and ranef(), for each row of `draws`.
summarise_effects <- function(draws, level, cores = 1) {
  found <- summarise_rows(draws, c(0.5, interval_tails(level)), cores)
  data.frame(estimate = found[, 3], sd = found[, 2], lower = found[, 4], upper = found[, 5])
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

# The posterior package's measures, for a list of iterations x chains matrices. A table can have
# hundreds of rows, on which that package would take seconds.
summarise_mixing <- function(draws) {
  shape <- if (length(draws) > 0) dim(as.matrix(draws[[1]])) else c(0, 1)
  count <- 2 * (shape[1] %/% 2) * shape[2]
  ranks <- seq(1, max(count, 1), 0.5)
  scores <- if (count > 0) stats::qnorm((ranks - 3 / 8) / (count + 1 / 4)) else 0
  found <- summarise_in_engine(mcmc_diagnose_cpp, as_rows(draws), shape[2], scores)
  data.frame(rhat = found[, 1], ess_bulk = found[, 2], ess_tail = found[, 3])
}
