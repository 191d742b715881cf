# Which likelihood a sample has. A family enters whole where that is quick, and otherwise as all
# pairs of its values. Such a likelihood, like a weighted one, is not the probability of the data:
# its errors, tests and information criteria all come from a sandwich.

# The most interval cells whose joint probability the engine can integrate.
most_exact_cells <- 4L

# Four-dimensional integrals are quick while their rectangle_work() is below this. An ordered trait
# with covariates loses little to the pairwise likelihood, and is given less.
most_exact_work <- function(data) {
  if (any(lengths(data$levels) > 2) && ncol(data$x) > 1) 1200 else 6000
}

# Sets `exact_cells`: a family enters whole if it has at most this many values of categorical or
# censored traits. Censored traits count whether or not a value was censored, since a choice that
# depended on the values would bias the estimates.
with_likelihood <- function(data, pairwise) {
  if (!is.null(pairwise) && (!has_intervals(data) || is_timed(data))) {
    abort_heritwin("{.arg pairwise} applies to binary, ordered and {.fn cens} traits.")
  }
  if (!has_intervals(data) || is_timed(data)) {
    return(data)
  }
  cells <- if (!has_only_pairs(data)) family_counts(data, interval_limits(data) > 0)
  is_slow <- function() rectangle_work(data, cells == most_exact_cells) > most_exact_work(data)
  limit <- if (all(cells <= most_exact_cells)) Inf else most_exact_cells
  data$exact_cells <- if (pairwise %||% is_slow()) 2 else limit
  values <- if (is_pairwise(data)) family_counts(data, !is.na(data$y))[!is_whole(data)] else 0
  check_size(
    sum(choose(values, 2)), max_value_pairs, "pairs of values in the pairwise likelihood",
    "Fit fewer traits at a time, or sum the items of a scale."
  )
  data
}

family_counts <- function(data, cells) {
  tabulate(rep_len(data$people$family, length(cells))[cells], length(data$weight))
}

# Whether every family is too small to be divided, which spares most studies the counting.
has_only_pairs <- function(data) largest_family(data) * ncol(data$y) <= 2

largest_family <- function(data) max(tabulate(data$people$family, length(data$weight)))

# People x traits: the number of finite limits of each interval cell, and 0 for the others.
interval_limits <- function(data) {
  limits <- array(0, dim(data$y), dimnames(data$y))
  for (trait in names(data$levels)) {
    limits[, trait] <- (data$y[, trait] > 1) + (data$y[, trait] < length(data$levels[[trait]]))
  }
  if (!is.null(data$censoring)) limits[, colnames(data$censoring)] <- abs(data$censoring)
  replace(limits, is.na(data$y), 0)
}

# The cost of integrating over the interval cells of the `chosen` families, in units of one family
# whose cells all have one finite limit. Equal families are integrated once.
rectangle_work <- function(data, chosen) {
  if (!any(chosen)) {
    return(0)
  }
  rows <- which(chosen[data$people$family])
  family <- group_index(data$people$family[rows])
  person <- group_index(cbind(data$y, data$x)[rows, , drop = FALSE])
  kind <- group_index(data$related$pattern[chosen], family_sequences(person, family))
  two_sided <- family_counts(data, interval_limits(data) == 2)[chosen]
  sum(2^two_sided[!duplicated(kind)])
}

# By family.
is_whole <- function(data) {
  if (is_timed(data) || has_only_pairs(data)) {
    return(rep(!is_timed(data), length(data$weight)))
  }
  coarse <- family_counts(data, !is.na(data$y[, is_coarse(data), drop = FALSE]))
  coarse <= (data$exact_cells %||% most_exact_cells) | family_counts(data, !is.na(data$y)) <= 2
}

# Division in the engine. The pairs of a family with n values have the weight 1 / (n - 1), so that
# each value counts once (Kuk and Nott 2000).
likelihood_division <- function(data) {
  if (is_timed(data)) {
    return(followed_division(data))
  }
  whole <- if (has_intervals(data)) is_whole(data) else logical()
  if (all(whole)) {
    return(list(whole = logical(), first = integer(), second = integer(), weight = numeric()))
  }
  cells <- which(t(!is.na(data$y) & !whole[data$people$family]))
  sizes <- rle(data$people$family[(cells - 1L) %/% ncol(data$y) + 1L])$lengths
  size <- rep(sizes, sizes)
  later <- size - sequence(sizes)
  list(
    whole = whole, first = rep(cells, later),
    second = cells[sequence(later, seq_along(cells) + 1L)], weight = rep(1 / (size - 1), later)
  )
}

is_pairwise <- function(data) has_intervals(data) && !all(is_whole(data))

# Equal sampling weights are no weights at all.
is_weighted <- function(data) isTRUE(data$is_sampled) && diff(range(data$weight)) > 1e-12

is_pseudo_likelihood <- function(data) is_weighted(data) || is_pairwise(data)

likelihood_kind <- function(data) {
  if (is_timed(data) || is_weighted(data) && !is_pairwise(data)) {
    return("weighted")
  }
  if (is_pairwise(data)) "pairwise" else "exact"
}

# A categorical trait's distribution is all in the model, which leaves `robust` nothing to do.
uses_sandwich <- function(fit) {
  fit$model$robust && !all(is_categorical(fit$data)) || is_pseudo_likelihood(fit$data)
}

# Sandwich in the engine. A family with a frequency weight stands for that many independent ones.
sandwich_spec <- function(built) {
  data <- built$data
  copies <- if (isTRUE(data$is_sampled)) rep(1, length(data$weight)) else data$weight
  copies <- copies / few_families_factor(data)
  list(copies = if (uses_sandwich(built)) copies else numeric(), floor = least_inflation(data))
}

# The model's own variance is a floor to the sandwich only where it is valid.
least_inflation <- function(data) if (is_pseudo_likelihood(data)) 0 else 1

likelihood_note <- function(data) {
  if (!has_intervals(data) || is_timed(data)) {
    return(NULL)
  }
  divided <- sum(!is_whole(data))
  if (divided == 0) {
    return("Likelihood: exact, over whole families")
  }
  rest <- if (divided < length(data$weight)) ", and exact in the others"
  paste0("Likelihood: pairwise in ", count_of(divided, "family", "families"), rest)
}

# A rough count of operations in one evaluation of a likelihood with interval cells.
interval_work <- function(data) {
  if (is_timed(data)) {
    return(1500 * ncol(data$y) * min(nrow(data$y), 8 * vctrs::vec_unique_count(data$x)^2))
  }
  whole <- is_whole(data)
  cells <- family_counts(data, interval_limits(data) > 0) * whole
  exact <- vapply(1:4, function(size) rectangle_work(data, cells == size), 0)
  pairs <- choose(family_counts(data, !is.na(data$y))[!whole], 2)
  kinds <- vctrs::vec_unique_count(cbind(data$x, data$y[, !is_categorical(data)])) *
    max(lengths(data$levels), 1)
  divided <- min(sum(pairs), max(pairs, 0) * max(data$related$pattern) * kinds^2)
  sum(exact * c(500, 700, 5000, 30000), divided * 1500, (whole & cells == 0) * 500)
}

# Fits that are compared must have one likelihood, which is the most divided of theirs. A timed
# trait's weights depend on the covariates, and are those of the largest model.
on_one_likelihood <- function(fits) {
  limit <- min(vapply(fits, function(fit) fit$data$exact_cells %||% most_exact_cells, 0))
  largest <- fits[[which.max(vapply(fits, `[[`, 0, "df"))]]$data
  lapply(fits, function(fit) {
    data <- fit$data
    if (is_timed(data) && has_same_follow_up(data, largest)) {
      data[c("y", "follow_up")] <- largest[c("y", "follow_up")]
    }
    divided <- replace(data, "exact_cells", limit)
    if (has_intervals(data) && !identical(is_whole(divided), is_whole(data))) data <- divided
    if (identical(data, fit$data)) fit else with_data(fit, data)
  })
}

# The fit's model, fitted to other `data`.
with_data <- function(fit, data) {
  refitted <- unclass(fit_sem_model(data, fit$model))
  fit[names(refitted)] <- refitted
  fit
}

likelihood_line <- function(fit) {
  criteria <- sprintf("AIC %.1f, BIC %.1f", stats::AIC(fit), stats::BIC(fit))
  own <- sprintf("%.2f on %d parameters", fit$loglik, as.integer(fit$df))
  if (is.null(fit[["effective_df"]])) {
    return(paste0("Log-likelihood ", own, "; ", criteria))
  }
  sprintf(
    "%s log-likelihood %s, in effect %.1f; %s, comparable only among such fits",
    c(pairwise = "Pairwise", weighted = "Weighted")[[fit$likelihood]], own,
    fit$effective_df, criteria
  )
}
