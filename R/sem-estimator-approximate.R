# The full likelihood of families that have too many categorical or censored values for quadrature,
# by expectation propagation. It is slower than the pairwise likelihood, and is the default only
# where that would be wrong.

# A family with more such values than this takes too long to be approximated unasked.
most_default_cells <- 40L

# Lenient, since a dependence that is missed biases the estimates. It is not 1, since the pairwise
# test of a whole component has the more power where traits share their causes.
dropout_level <- 0.1

# With fewer large families, the sandwich of a pairwise likelihood is too unsteady.
least_pairwise_families <- 30
# Up to this sum of their cubed sizes, large families take about as long whole as in pairs.
most_quick_cubes <- 1e8

# The entry that says why the pairwise likelihood will not do, or NULL if it will. `cells` counts
# each family's categorical or censored values.
full_likelihood_choice <- function(data, cells) {
  seen <- c(
    if (has_kin(data) && max(cells) <= max_approximated_cells) large_families_seen(data, cells),
    if (anyNA(data$y) && max(cells) <= most_default_cells) dropout_seen(data)
  )
  new_choice(
    seen[1],
    "Each family's values are analysed together, by a close approximation, and not two at a time.",
    "pairwise = TRUE"
  )
}

large_families_seen <- function(data, cells) {
  size <- largest_family(data)
  if (size > largest_pooled_family && effective_families(data) < least_pairwise_families) {
    "The families are large and few."
  } else if (size > max_family_size && sum(cells^3) <= most_quick_cubes) {
    sprintf("The largest family has %d people.", size)
  }
}

dropout_seen <- function(data) {
  family <- data$people$family
  if (values_predict_gaps(data$y, family, family_copies(data)[family])) {
    "People's values, or their relatives', predict which other values are missing."
  }
}

# Whether the lack of a trait goes with any trait of the person, or with their relatives' mean.
values_predict_gaps <- function(y, family, copies) {
  gaps <- is.na(y)
  of_others <- function(x) rowsum(x, family)[family, , drop = FALSE] - x
  predictors <- cbind(y, of_others(replace(y, gaps, 0)) / of_others(1 - gaps))
  weight <- copies * is.finite(predictors)
  predictors[weight == 0] <- 0
  centred <- sweep(predictors, 2, colSums(weight * predictors) / pmax(colSums(weight), 1e-300))
  share <- crossprod(weight, gaps) / colSums(weight)
  variance <- share * (1 - share) * colSums(weight * centred^2)
  z <- (crossprod(weight * centred, gaps) / sqrt(pmax(variance, 0)))[which(variance > 1e-12)]
  any(2 * stats::pnorm(-abs(z)) < dropout_level / length(z))
}

# By default, quadrature is not worth its time where many families are approximated anyway.
with_full_likelihood <- function(data, cells, choice) {
  check_size(
    max(cells), max_approximated_cells, "categorical or censored values in one family",
    "Leave out {.arg pairwise}, or fit fewer traits at a time."
  )
  is_mostly_large <- stats::weighted.mean(cells > most_exact_cells, family_copies(data)) > 0.25
  limit <- if (!is.null(choice) && is_mostly_large) 2 else data$estimator$exact_cells
  with_sample_choices(with_estimator(data, exact_cells = limit, is_approximate = TRUE), choice)
}

is_approximate <- function(data) isTRUE(data$estimator$is_approximate)

approximate_estimator <- list(
  label = "approximate",
  applies = is_approximate,
  impose = function(data, other) {
    limit <- min(data$estimator$exact_cells, other$estimator$exact_cells)
    is_same <- is_approximate(other) && other$estimator$exact_cells == limit
    if (is_same || is_divided(other)) {
      return(other)
    }
    with_estimator(other, exact_cells = limit, is_approximate = TRUE)
  },
  notes = function(data) {
    sprintf(
      "Likelihood: whole families, by expectation propagation where they have over %d %s",
      data$estimator$exact_cells, "categorical or censored values"
    )
  }
)
