# Restricted maximum likelihood (REML).

# Whether a trait's `coefficients`, with its intercept, are many enough to bias its shares. Maximum
# likelihood loses coefficients / families of the variance between families, which moves a twin
# correlation by coefficients / (2 sqrt(families)) standard errors. A quarter of one is allowed, and
# so are the four coefficients of age by sex in any sample.
needs_reml <- function(coefficients, families) coefficients > pmax(4, sqrt(families) / 2)

reml_choice <- function(coefficients, families) {
  new_choice(
    sprintf(
      "There are %s coefficients for %s, which would bias maximum likelihood.",
      format_count(coefficients), count_of(round(families), "family", "families")
    ),
    "The variances are estimated by REML.", "reml = FALSE"
  )
}

# Sets `is_restricted`. By default, the trait that is most in need of REML decides for all.
with_restriction <- function(data, reml) {
  if (!estimator_of(data)$can_restrict) {
    if (isTRUE(reml)) {
      abort_heritwin(c(
        "{.code reml = TRUE} does not apply to families that were recruited through a proband.",
        i = "Leave out {.arg reml}."
      ))
    }
    return(data)
  }
  load <- if (is.null(reml)) coefficient_load(data)
  if (!(reml %||% do.call(needs_reml, load))) {
    return(data)
  }
  data <- with_estimator(data, is_restricted = TRUE)
  with_sample_choices(data, if (is.null(reml)) do.call(reml_choice, load))
}

# That trait's `coefficients` and `families`. Paths of covariates in `model` are not counted, since
# they are estimated like other paths.
coefficient_load <- function(data) {
  counts <- vapply(colnames(data$y), FUN.VALUE = numeric(2), function(trait) {
    others <- lapply(data$designs[-design_number(data, trait)], `[[`, "columns")
    gaps <- is.na(data$y[, trait])
    c(
      ncol(data$x) - length(unlist(others)) - length(data$exogenous$labels),
      sum(data$weight[if (any(gaps)) family_counts(data, !gaps) > 0 else TRUE])
    )
  })
  most <- order(!needs_reml(counts[1, ], counts[2, ]), -counts[1, ] / sqrt(counts[2, ]))[1]
  list(coefficients = counts[[1, most]], families = counts[[2, most]])
}

is_restricted <- function(data) isTRUE(data$estimator$is_restricted)

# Restriction in the engine.
restriction_spec <- function(built) {
  data <- built$data
  location <- built$location
  noise <- vapply(colnames(data$y), function(trait) kind_of(data, trait)$noise(data, trait), 0)
  is_implied <- location$slots > 0 & !location$slots %in% (location$own %||% location$slots)
  implied <- which(is_implied) - NROW(location$thresholds)
  list(noise = noise - 1, implied = implied[implied > 0])
}

# The restricted likelihood depends on the coefficients' units. Their map is triangular.
coefficient_jacobian <- function(location) {
  sizes <- diag(location$to_user[!location$effects$aliased, , drop = FALSE])
  sum(log(abs(sizes[location$own %||% seq_along(sizes)])))
}

# The residuals' own correlations have the bias that REML removes, and would seem to contradict it.
observe_restricted <- function(fit, trait, table) {
  data <- fit$data
  if (is_exact(data)[[trait]] && is.null(data$errors) && largest_family(data) <= max_family_size) {
    free <- with_free_correlations(fit, trait, table)$observed
    table$observed <- ifelse(is.na(free), table$observed, free)
  }
  table
}

restricted_estimator <- list(
  applies = is_restricted,
  restriction = restriction_spec,
  log_jacobian = function(location) location$log_jacobian + coefficient_jacobian(location),
  observe = observe_restricted,
  method = "restricted maximum likelihood (REML)"
)

with_reml <- function(fit, reml) {
  if (is.null(fit) || is_restricted(fit$data) == reml) {
    return(fit)
  }
  with_data(fit, with_estimator(fit$data, is_restricted = reml))
}

# The restricted likelihoods of different means are those of different data, so all that users may
# compare comes from maximum likelihood.
by_maximum_likelihood <- function(fit) {
  full <- with_reml(fit, FALSE)
  if (isTRUE(fit$converged) && !full$converged) full$loglik <- NA_real_
  full
}

reml_fit <- function(fit) {
  if (!is_restricted(fit$data)) {
    abort_heritwin(c("This fit is not by REML.", i = "Fit it with {.code reml = TRUE}."))
  }
  fit
}

# Whether two fits integrate out the same coefficients, in the same units.
have_same_means <- function(a, b) {
  describe <- function(fit) {
    effects <- fit$effects
    is_own <- !effects$aliased & !(effects[["is_implied"]] %||% FALSE)
    list(as.list(effects[is_own, c("trait", "stratum", "term")]), colSums(fit$data$x^2))
  }
  isTRUE(all.equal(describe(a), describe(b), check.attributes = FALSE))
}

has_many_coefficients <- function(data) {
  estimator_of(data)$can_restrict && do.call(needs_reml, coefficient_load(data))
}

# Whether the test of a `small` fit is not simply the ratio of the two fits' own likelihoods.
needs_full_ratio <- function(small, large) {
  if (!isTRUE(small$converged) || !isTRUE(large$converged)) {
    return(FALSE)
  }
  restricted <- is_restricted(small$data) + is_restricted(large$data)
  restricted == 1 ||
    (restricted == 2 || has_many_coefficients(large$data)) && !have_same_means(small, large)
}

# likelihood_ratios(), by maximum likelihood wherever two fits differ in their means. `full` holds
# the same fits by_maximum_likelihood().
comparable_ratios <- function(fits, against, full = lapply(fits, by_maximum_likelihood)) {
  is_full <- unlist(Map(needs_full_ratio, fits, fits[against]), use.names = FALSE)
  tests <- likelihood_ratios(fits, replace(against, is_full, NA))
  if (!any(is_full)) {
    return(tests)
  }
  is_inflated <- function(fit) fit$model$robust && has_many_coefficients(fit$data)
  if (any(vapply(fits[unique(against[is_full])], is_inflated, NA))) {
    for (i in union(which(is_full), against[is_full])) {
      full[[i]]$coefficient_overfit <- coefficient_overfit(fits[[i]], full[[i]])
    }
  }
  tests[is_full, ] <- likelihood_ratios(full, replace(against, !is_full, NA))[is_full, ]
  tests
}

# The deviance that maximum likelihood gains from its variances being too small, for
# small_sample_overfit(). With p coefficients in a regression of n values it is
# -n log(1 - p / n) - p. It is about twice as large where relatives share their covariates.
coefficient_overfit <- function(fit, full) {
  restricted <- with_reml(fit, TRUE)
  if (!restricted$converged || !full$converged) {
    return(NULL)
  }
  built <- rebuild_model(replace(restricted, "data", list(full$data)))
  deviance <- call_engine(sem_evaluate_cpp(sem_spec(built), built$estimates))$deviance
  deviance + 2 * (full$loglik - built$location$log_jacobian)
}
