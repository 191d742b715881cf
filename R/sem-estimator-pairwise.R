# The pairwise likelihood. A family enters whole where that is quick, and otherwise as all pairs of
# its values. Its setting `exact_cells` is the most values of categorical or censored traits that a
# whole family may have.

# The most interval cells whose joint probability the engine can integrate.
most_exact_cells <- 4L

# Four-dimensional integrals are quick while their rectangle_work() is below this. An ordered trait
# with covariates loses little to the pairwise likelihood, and is given less.
most_exact_work <- function(data) {
  if (any(lengths(trait_levels(data)) > 2) && ncol(data$x) > 1) 1200 else 6000
}

# Sets `exact_cells`. Censored traits count whether or not a value was censored, since a choice that
# depended on the values would bias the estimates.
with_likelihood <- function(data, pairwise) {
  if (all(is_exact(data)) || !traits_covary(data) || is_recruited(data)) {
    if (is.null(pairwise)) {
      return(data)
    }
    abort_heritwin(c(
      "{.arg pairwise} applies to binary, ordered and {.fn cens} traits, and not to continuous ones,
       times to an event or probands.",
      i = "Leave it out."
    ))
  }
  cells <- if (!has_only_pairs(data)) family_counts(data, finite_limits(data) > 0)
  is_slow <- is.null(pairwise) &&
    rectangle_work(data, cells == most_exact_cells) > most_exact_work(data)
  limit <- if (all(cells <= most_exact_cells)) Inf else most_exact_cells
  data <- with_estimator(data, exact_cells = if (pairwise %||% is_slow) 2 else limit)
  if (is_divided(data)) with_divided_likelihood(data, cells, pairwise, is_slow) else data
}

# For a sample in which some families have too many `cells` for quadrature.
with_divided_likelihood <- function(data, cells, pairwise, is_slow) {
  choice <- if (is.null(pairwise)) full_likelihood_choice(data, cells)
  if (isFALSE(pairwise) || !is.null(choice)) {
    return(with_full_likelihood(data, cells, choice))
  }
  check_pairwise_size(data)
  with_sample_choices(data, if (is_slow) new_choice(
    "Many families have four categorical or censored values, whose exact likelihood is slow.",
    "A family with more than two such values is analysed two values at a time (pairwise).",
    "pairwise = FALSE"
  ))
}

check_pairwise_size <- function(data) {
  check_size(
    sum(choose(family_counts(data, !is.na(data$y))[!is_whole(data)], 2)), max_value_pairs,
    "pairs of values in the pairwise likelihood",
    "Fit fewer traits at a time, or sum the items of a scale."
  )
  if (largest_family(data) > max_family_size && effective_families(data) < min_sandwich_families) {
    abort_heritwin(c(
      "There are too few families for the pairwise likelihood. Its standard errors come from the
       differences between families, and given their sizes these count as fewer than
       {min_sandwich_families}.",
      i = "Leave out {.arg pairwise}. A family of up to {max_approximated_cells} categorical or
           censored values is then analysed as a whole."
    ))
  }
}

# Whether every family is too small to be divided, which spares most studies the counting.
has_only_pairs <- function(data) largest_family(data) * ncol(data$y) <= 2

# By family.
is_whole <- function(data) {
  coarse <- family_counts(data, !is.na(data$y[, !is_exact(data), drop = FALSE]))
  is_approximate(data) | coarse <= (data$estimator$exact_cells %||% most_exact_cells) |
    family_counts(data, !is.na(data$y)) <= 2
}

is_divided <- function(data) !all(is_exact(data)) && !has_only_pairs(data) && !all(is_whole(data))

# People x traits: the number of finite limits of each value that is an interval, and otherwise 0.
finite_limits <- function(data) {
  limits <- vapply(colnames(data$y), FUN.VALUE = numeric(nrow(data$y)), function(trait) {
    kind_of(data, trait)$finite_limits(data$traits[[trait]], data$y[, trait])
  })
  replace(limits, is.na(data$y), 0)
}

# The cost of integrating over the interval cells of the `chosen` families, in units of one family
# whose cells all have one finite limit. Equal families are integrated once, and a cell with two
# finite limits doubles the cost.
rectangle_work <- function(data, chosen) {
  if (!any(chosen)) {
    return(0)
  }
  rows <- which(chosen[data$people$family])
  family <- group_index(data$people$family[rows])
  person <- group_index(cbind(data$y, data$x)[rows, , drop = FALSE])
  kind <- group_index(data$related$pattern[chosen], family_sequences(person, family))
  two_sided <- family_counts(data, finite_limits(data) == 2)[chosen]
  sum(2^two_sided[!duplicated(kind)])
}

# The pairs of a family with n values have the weight 1 / (n - 1), so that each value counts once
# (Kuk and Nott 2000).
pairwise_division <- function(data) {
  whole <- is_whole(data)
  is_large <- !whole & tabulate(data$people$family) > max_family_size
  cells <- which(t(!is.na(data$y) & !(whole | is_large)[data$people$family]))
  sizes <- rle(data$people$family[(cells - 1L) %/% ncol(data$y) + 1L])$lengths
  size <- rep(sizes, sizes)
  later <- size - sequence(sizes)
  pairs <- vctrs::new_data_frame(list(
    first = rep(cells, later), second = cells[sequence(later, seq_along(cells) + 1L)],
    weight = rep(1 / (size - 1), later)
  ))
  if (any(is_large)) pairs <- vctrs::vec_sort(vctrs::vec_rbind(pairs, close_pairs(data, is_large)))
  c(list(whole = whole), pairs)
}

pairwise_estimator <- list(
  label = "pairwise",
  applies = is_divided,
  division = pairwise_division,
  impose = function(data, other) {
    limit <- min(data$estimator$exact_cells, other$estimator$exact_cells, most_exact_cells)
    divided <- with_estimator(other, exact_cells = limit, is_approximate = FALSE)
    if (identical(is_whole(divided), is_whole(other))) other else divided
  },
  statistic = "Pairwise log-likelihood",
  notes = function(data) {
    whole <- is_whole(data)
    divided <- count_of(sum(family_copies(data)[!whole]), "family", "families")
    paste0(
      "Likelihood: pairwise in ", divided, if (any(whole)) ", and exact in the others",
      if (largest_family(data) > max_family_size) "; in large families, only close relatives pair"
    )
  }
)
