# Zygosity that is confounded with a covariate. If MZ pairs were more often seen on a quiet scanner,
# they are more alike without any genes, and no covariate in the means mends that.

# Confounding that would move a share by this many standard errors is kept out of the estimates too.
# Less than that is kept out of the tests alone, so that ordinary fits stay unweighted.
notable_bias <- 0.25

# The sample to fit. Its estimator keeps the weights that it had while it was `unbalanced`.
balanced <- function(data, model) {
  is_open <- model$robust && data$estimator$name %in% c("exact", "weighted", "pairwise") &&
    all(family_copies(data) == 1)
  weighted <- if (is_open) with_balancing_weights(data, colnames(data$y), notable_bias)
  if (is.null(weighted)) {
    return(data)
  }
  weighted <- with_estimator(weighted, unbalanced = data[c("weight", "is_sampled")])
  with_sample_choices(weighted, new_choice(
    confounding_seen,
    "The families are weighted to remove that difference, which could pass for genes.",
    "robust = FALSE"
  ))
}

is_balanced_sample <- function(data) !is.null(data$estimator[["unbalanced"]])

confounding_seen <- "MZ and DZ pairs differ in covariates that also predict the trait's variance."

# The data on which a plain fit's components are tested, or NULL if those are its own.
balanced_data <- function(fit) {
  data <- fit$data
  if (all(fit$model$robust, data$weight == 1, is.null(data$moderators), any(is_exact(data)))) {
    with_balancing_weights(data, names(which(is_exact(data))), 0)
  }
}

# Weights that make MZ and DZ pairs alike in their covariates. NULL unless those predict both
# zygosity and the spread of one of the `traits`, by more than this `bias`. A single trait may come
# with each person's `noise`, a variance that is no part of its spread.
with_balancing_weights <- function(data, traits, bias, noise = NULL) {
  if (ncol(data$x) <= nlevels(data$people$group)) {
    return(NULL)
  }
  pairs <- comparable_pairs(data)
  terms <- confounding_terms(data, pairs)
  if (confounding_bias(data, terms, traits, of_one_sex(pairs, data$x, terms), noise) <= bias) {
    return(NULL)
  }
  is_mz <- pairs$relation == "MZ"
  cell <- group_index(pairs$group)
  chance <- zygosity_from_covariates(data$x, terms, pairs, cell)$prediction
  weight <- overlap_weights(is_mz, chance, cell)
  family <- data$people$family[pairs$first]
  weight <- replace(data$weight, family, data$weight[family] * weight / stats::ave(weight, is_mz))
  revise_sample(data, weight = weight, is_sampled = TRUE)
}

# Each pair counts as much as the other zygosity is common among those like it: in a slice of the
# chance of being MZ, and along the slope within slices, since one can straddle two sites.
overlap_weights <- function(is_mz, chance, cell) {
  slice <- group_index(cell, slices_by_rank(chance, cell, max(10, sqrt(length(cell)))))
  within <- centre_within(cbind(is_mz, chance), slice)
  unexplained <- stats::lm.fit(within[, 2, drop = FALSE], within[, 1])$residuals
  pmax(ifelse(is_mz, unexplained, -unexplained), 1e-6)
}

# Where the `smaller` fits drop a component of the `larger`, and its data need balancing, the
# likelihood ratio and its scaling from refits to the balanced data. Other rows are NA.
balanced_ratios <- function(smaller, larger) {
  components <- larger$model$components
  drops <- vapply(smaller, function(fit) !all(components %in% fit$model$components), TRUE)
  result <- matrix(NA_real_, length(smaller), 2)
  balanced <- if (any(drops)) balanced_data(larger)
  refit <- function(fit) {
    if (are_in_step(fit$data, larger$data)) {
      try_sem_model(revise_sample(fit$data, weight = balanced$weight, is_sampled = TRUE), fit$model)
    }
  }
  whole <- if (!is.null(balanced)) refit(larger)
  if (isTRUE(whole$converged)) {
    scaler <- test_scaler(whole)
    for (k in which(drops)) {
      part <- refit(smaller[[k]])
      if (!isTRUE(part$converged)) next
      result[k, ] <- c(max(2 * (whole$loglik - part$loglik), 0), scaler(part))
    }
  }
  result
}

balance_caution <- function(fit) {
  if (!is.null(fit$model$components) && !is.null(balanced_data(fit))) {
    c(balance = paste(
      "Zygosity is confounded with the covariates, and the trait's spread may follow them. To keep",
      "that out of the shares, name the covariate in `group` or `moderator`."
    ))
  }
}

# The tests are balanced only when they are asked for, so this entry joins the record in summary().
balance_choice <- function(cautions) {
  if ("balance" %in% names(cautions)) {
    new_choice(
      confounding_seen, "The tests of components weigh MZ and DZ pairs to be alike.",
      "robust = FALSE"
    )
  }
}
