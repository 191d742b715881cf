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
    confounding_seen, "The families are weighted so that MZ and DZ pairs are alike in those.",
    "robust = FALSE"
  ))
}

is_balanced_sample <- function(data) !is.null(data$estimator[["unbalanced"]])

confounding_seen <- "The covariates predict both zygosity and the trait's spread."

# The data on which a plain fit's components are tested, or NULL if those are its own.
balanced_data <- function(fit) {
  data <- fit$data
  if (all(fit$model$robust, data$weight == 1, is.null(data$moderators), any(is_exact(data)))) {
    with_balancing_weights(data, names(which(is_exact(data))), 0)
  }
}

# Weights that make MZ and DZ pairs alike in their covariates. NULL unless those predict both
# zygosity and the spread of one of the `traits`, by more than this `bias`.
with_balancing_weights <- function(data, traits, bias) {
  x <- own_covariates(data)
  pairs <- if (ncol(x) > nlevels(data$people$group)) comparable_pairs(data)
  if (is.null(pairs) || confounding_bias(data, x, traits, without_unlike_sex(pairs, x)) <= bias) {
    return(NULL)
  }
  is_mz <- pairs$relation == "MZ"
  cell <- group_index(pairs$group)
  weight <- overlap_weights(is_mz, zygosity_from_covariates(x, pairs, cell)$prediction, cell)
  family <- data$people$family[pairs$first]
  weight <- replace(data$weight, family, data$weight[family] * weight / stats::ave(weight, is_mz))
  revise_sample(data, weight = weight, is_sampled = TRUE)
}

# About how many standard errors the confounding moves a share by: the z of the spread on the chance
# of being MZ, times the correlation of that chance with zygosity. It is 0 without a sign of both.
confounding_bias <- function(data, x, traits, pairs) {
  is_mz <- pairs$relation == "MZ"
  if (min(sum(is_mz), sum(!is_mz)) < min_free_pairs) {
    return(0)
  }
  cell <- group_index(pairs$group)
  zygosity <- zygosity_from_covariates(x, pairs, cell)
  if (!predicts_zygosity(zygosity, is_mz, cell)) {
    return(0)
  }
  before <- sum(centre_within(cbind(as.double(is_mz)), cell)^2) / (length(cell) - max(cell))
  after <- zygosity$residual / (length(cell) - zygosity$parameters)
  spread_on_chance(data, traits, pairs, zygosity$prediction) * sqrt(1 - after / before)
}

# Each pair counts as much as the other zygosity is common among those like it: in a slice of the
# chance of being MZ, and along the slope within slices, since one can straddle two sites.
overlap_weights <- function(is_mz, chance, cell) {
  slice <- group_index(cell, slices_by_rank(chance, cell, max(10, sqrt(length(cell)))))
  within <- centre_within(cbind(is_mz, chance), slice)
  unexplained <- stats::lm.fit(within[, 2, drop = FALSE], within[, 1])$residuals
  pmax(ifelse(is_mz, unexplained, -unexplained), 1e-6)
}

# A factor of many levels enters by its first twin's level, which is far quicker than by columns.
zygosity_from_covariates <- function(x, pairs, cell) {
  terms <- split(seq_len(ncol(x)), attr(x, "assign") %||% seq_len(ncol(x)))
  first <- x[pairs$first, , drop = FALSE]
  is_factor <- function(own) {
    length(own) > most_plain_levels && all(rowSums(first[, own] != 0) == rowSums(first[, own])) &&
      all(rowSums(first[, own]) <= 1)
  }
  factors <- Filter(is_factor, terms)
  categories <- lapply(factors, function(own) group_index(drop(first[, own] %*% seq_along(own))))
  rest <- setdiff(seq_len(ncol(x)), unlist(factors))
  twins <- list(first[, rest, drop = FALSE], x[pairs$second, rest, drop = FALSE])
  means <- (twins[[1]] + twins[[2]]) / 2
  is_graded <- !apply(first[, rest, drop = FALSE], 2, is_two_valued)
  # The twins' own squares, since any heritable covariate gives MZ pairs a larger squared mean.
  squares <- centre_within(means, cell)^2 + (twins[[1]] - twins[[2]])^2 / 4
  squares <- squares[, is_graded, drop = FALSE]
  predict_zygosity(pairs$relation == "MZ", cell, cbind(means, squares), unname(categories))
}

# One twin pair per family, in the groups that have both kinds.
comparable_pairs <- function(data) {
  pairs <- relative_pairs(data)
  pairs <- vctrs::vec_slice(pairs, pairs$relation %in% c("MZ", "DZ"))
  pairs <- vctrs::vec_slice(pairs, !duplicated(data$people$family[pairs$first]))
  has <- function(relation) pairs$group %in% pairs$group[pairs$relation == relation]
  vctrs::vec_slice(pairs, has("MZ") & has("DZ"))
}

# Pairs of opposite sex are all DZ, which is no sign of confounding. They differ in a two-valued
# covariate in which MZ twins never do.
without_unlike_sex <- function(pairs, x) {
  differs <- x[pairs$first, , drop = FALSE] != x[pairs$second, , drop = FALSE]
  is_sex <- colSums(differs) > 0 & colSums(differs[pairs$relation == "MZ", , drop = FALSE]) == 0
  is_sex[is_sex] <- apply(x[, is_sex, drop = FALSE], 2, is_two_valued)
  vctrs::vec_slice(pairs, rowSums(differs[, is_sex, drop = FALSE]) == 0)
}

# The columns of relatives_moderators() are by zygosity, and so predict it without confounding it.
own_covariates <- function(data) {
  if (is.null(data$moderators)) {
    return(data$x)
  }
  data$x[, !endsWith(colnames(data$x), " relative"), drop = FALSE]
}

# Lenient: confounding that is missed costs false positives, and needless weights cost little.
spread_level <- 0.5

# How the size of a pair's sum or difference goes with its chance of being MZ, within zygosity: the
# largest z, or 0 if none is notable.
spread_on_chance <- function(data, traits, pairs, chance) {
  residuals <- location_of(data)$y[, match(traits, colnames(data$y)), drop = FALSE]
  first <- residuals[pairs$first, , drop = FALSE]
  second <- residuals[pairs$second, , drop = FALSE]
  cell <- group_index(pairs$group, pairs$relation)
  sizes <- abs(cbind(first + second, first - second))
  for (k in which(is_liability(data)[traits])) {
    sizes[, c(k, ncol(first) + k)] <- relative_discordance(first[, k], second[, k], chance, cell)
  }
  z <- apply(sizes, 2, function(size) {
    seen <- !is.na(size)
    centred <- centre_within(cbind(size, chance)[seen, , drop = FALSE], group_index(cell[seen]))
    products <- centred[, 1] * centred[, 2]
    sum(products) / sqrt(sum(products^2))
  })
  z <- max(abs(z), 0, na.rm = TRUE)
  z * (z > stats::qnorm(1 - spread_level / 2 / ncol(residuals)))
}

# A liability has no spread of its own, and its scores spread with its mean. Noise shows only in how
# far twins differ, beside the variance among pairs with a like `chance`.
relative_discordance <- function(first, second, chance, cell) {
  slice <- group_index(cell, slices_by_rank(chance, cell, length(cell) / 10))
  average <- function(x) stats::ave(x, slice, FUN = function(own) mean(own, na.rm = TRUE))
  centre <- average((first + second) / 2)
  variance <- average(((first - centre)^2 + (second - centre)^2) / 2)
  (first - second)^2 / pmax(variance, 1e-12)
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
