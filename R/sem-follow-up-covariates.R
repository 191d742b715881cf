# Censoring that depends on numeric covariates, as it does on the year of birth in a registry with
# one closing date. Some values then leave no chance of being followed to a time, and no weight
# could make up for that, so those people are not used at that time. The others get their chance of
# being followed from people with similar values.

# A covariate with more values than this is no category.
most_stratum_values <- 10
censoring_level <- 0.01
least_slice <- 100
# Where few are followed, the chance of that varies too much within a slice for one weight to serve.
most_slice_weight <- 3

# People x the numeric columns that the formula uses, as they were before it transformed them.
numeric_covariates <- function(data) {
  columns <- vctrs::vec_slice(data$frame[covariate_names(data)], data$rows)
  is_graded <- function(x) {
    !is.factor(x) && is.numeric(unclass(x)) && vctrs::vec_unique_count(x) > most_stratum_values
  }
  columns <- lapply(Filter(is_graded, as.list(columns)), function(x) cbind(unclass(x)))
  x <- matrix(as.double(unlist(columns)), nrow(data$x))
  colnames(x) <- rep(names(columns), vapply(columns, ncol, 0L))
  x[, colSums(!is.finite(x)) == 0, drop = FALSE]
}

are_categories <- function(x) apply(x, 2, vctrs::vec_unique_count) <= most_stratum_values

# Whether each spell was censored, less its cumulative hazard of that: the scores of the log-rank
# test. At a tie, an event comes before a censoring.
censoring_residuals <- function(spells) {
  times <- sort(unique(spells$exit))
  at <- match(spells$exit, times)
  ended <- function(is_counted) group_sums(spells$weight * is_counted, at)
  at_risk <- life_table(spells)$at_risk(times) - ended(spells$event)
  hazard <- c(0, cumsum(ifelse(at_risk > 1e-9, ended(!spells$event) / at_risk, 0)))
  (!spells$event) - hazard[at + !spells$event] + hazard[findInterval(spells$entry, times) + 1L]
}

# People x the numeric covariates that predict censoring, each times its slope, so that higher
# values are censored sooner. NULL if there are none.
censoring_predictors <- function(data, spells) {
  graded <- numeric_covariates(data)
  if (ncol(graded) == 0 || all(spells$event)) {
    return(NULL)
  }
  family <- data$people$family
  spells$weight <- data$weight[family] * (spells$exit > spells$entry)
  residuals <- censoring_residuals(spells)
  x <- cbind(1, data$x[, are_categories(data$x), drop = FALSE], scale(graded))
  fit <- stats::lm.wfit(x, residuals, spells$weight)
  kept <- fit$qr$pivot[seq_len(fit$rank)]
  scores <- rowsum(spells$weight * fit$residuals * x[, kept, drop = FALSE], family)
  influence <- scores %*% chol2inv(fit$qr$qr, fit$rank)
  error <- replace(rep(NA, ncol(x)), kept, sqrt(colSums(influence^2 / family_copies(data))))
  own <- utils::tail(seq_len(ncol(x)), ncol(graded))
  p <- 2 * stats::pnorm(-abs(fit$coefficients / error)[own])
  found <- own[which(p < censoring_level / length(own))]
  if (length(found) > 0) sweep(x[, found, drop = FALSE], 2, fit$coefficients[found], `*`)
}

censoring_choice <- function(predictors) {
  if (length(predictors) > 0) {
    new_choice(
      paste0("Censoring depends on ", toString(predictors), "."),
      "The chance of being followed is estimated among people with similar values.",
      "robust = FALSE"
    )
  }
}

# Whether each of the `units` could have been followed to the `time`. A predictor's edge is its
# highest value in anyone who was. Those at the edge go too: to keep them would be to choose them
# for their outcome.
could_be_followed <- function(units, spells, predictors, time) {
  people <- c(units$first, units$second)
  has_reached <- spells$exit[people] >= time
  is_lost <- !has_reached & !spells$event[people]
  is_beyond <- logical(length(people))
  for (k in seq_len(ncol(predictors) * any(has_reached))) {
    values <- predictors[people, k]
    own <- values >= max(values[has_reached])
    if (any(own & is_lost) && !all(own)) is_beyond <- is_beyond | own
  }
  rowSums(matrix(is_beyond, ncol = 2)) == 0
}

# Numbers sets of `units` that are alike in the sum of the predictors.
censoring_slices <- function(units, predictors) {
  index <- rowSums(predictors[units$first, , drop = FALSE] + predictors[units$second, ])
  size <- sum(units$copies)
  count <- max(min(size %/% least_slice, ceiling(size^(1 / 3))), 1)
  edges <- ranked_values(index, units$copies, seq_len(count - 1) / count * size)
  findInterval(index, edges, left.open = TRUE)
}

# stratum_follow_up(), slice by slice. A slice that enters so late as to miss over `most_unfollowed`
# of the events by a time is not used at that time. Nor is one whose largest weight is more than
# `most_slice_weight` times the whole stratum's.
sliced_follow_up <- function(units, spells, times, predictors) {
  whole <- stratum_follow_up(units, spells, times)
  result <- list(weights = 0 * whole$weights, is_used = whole$is_used & FALSE, start = whole$start)
  for (k in seq_along(times)) {
    kept <- which(could_be_followed(units, spells, predictors, times[k]))
    for (rows in split(kept, censoring_slices(vctrs::vec_slice(units, kept), predictors))) {
      found <- stratum_follow_up(vctrs::vec_slice(units, rows), spells, times[k])
      risks <- 1 - whole$event_free(c(found$start, times[k]))
      is_thin <- max(found$weights) > most_slice_weight * max(whole$weights[, k], 1)
      if (is_thin || risks[1] > most_unfollowed * risks[2]) next
      result$weights[rows, k] <- found$weights
      result$is_used[rows, k] <- found$is_used
    }
  }
  result
}
