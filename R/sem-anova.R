# Likelihood-ratio tests, and the tables that hold them.

# Where the smaller model puts a component on its bound, the statistic is a mixture of chi-squares.
# Half each of df - 1 and df is exact for one variance, and an upper bound for more (Kodde and
# Palm).
likelihood_ratio_p <- function(statistic, df, on_bound) {
  statistic <- pmax(statistic, 0)
  # A scan has a great many tests with one degree of freedom, for which pchisq() is slow.
  tail <- function(df) {
    if (df > 1) {
      return(stats::pchisq(statistic, df, lower.tail = FALSE))
    }
    if (df == 1) 2 * stats::pnorm(-sqrt(statistic)) else 0
  }
  p <- if (on_bound) (tail(df) + tail(df - 1)) / 2 else tail(df)
  replace(p, which(statistic < 1e-8), 1)
}

# `against` gives, for each fit, the position of the larger one that it is tested against, or NA. A
# fit may be NULL.
comparison_table <- function(fits, against) {
  full <- lapply(fits, by_maximum_likelihood)
  value <- function(f) vapply(full, function(fit) if (is.null(fit)) NA_real_ else f(fit), 0)
  usable <- function(f) value(function(fit) if (fit$converged) f(fit) else NA_real_)
  table <- data.frame(
    model = names(fits), parameters = as.integer(value(function(fit) fit$df)),
    logLik = usable(function(fit) fit$loglik), AIC = usable(stats::AIC), BIC = usable(stats::BIC),
    against = names(fits)[against], row.names = NULL
  )
  table <- cbind(table, comparable_ratios(fits, against, full))
  on_bound <- vapply(seq_along(fits), function(i) {
    isTRUE(table$df[i] > 0) && is_on_bound(fits[[i]], fits[[against[i]]])
  }, TRUE)
  table$p.value <- NA_real_
  for (i in which(table$df > 0)) {
    table$p.value[i] <- likelihood_ratio_p(table$chisq[i], table$df[i], on_bound[i])
  }
  table$reference <- ifelse(is.na(table$p.value), NA, ifelse(on_bound, "mixture", "chi-square"))
  warn_unconverged(table$model[is.na(table$logLik) & !is.na(table$parameters)])
  columns <- c(setdiff(names(table), "scaling"), "scaling")
  new_result_table(table[columns], "twin_comparison", census = Find(Negate(is.null), fits)$census)
}

# `chisq` is the likelihood ratio over its robust `scaling`.
likelihood_ratios <- function(fits, against) {
  field <- function(f) vapply(fits, function(fit) if (is.null(fit)) NA_real_ else f(fit), 0)
  loglik <- field(function(fit) if (fit$converged) fit$loglik else NA_real_)
  df <- field(function(fit) fit$df)
  gain <- unname(2 * (loglik[against] - loglik))
  # A model that fits better is not nested, as where the saturated one pools scarce relatives.
  gain <- ifelse(gain < -0.002, NA, ifelse(gain > 1e-7, gain, 0))
  scaling <- rep(NA_real_, length(fits))
  for (larger in unique(against[!is.na(gain)])) {
    tested <- which(against == larger & !is.na(gain))
    scaling[tested] <- vapply(fits[tested], test_scaler(fits[[larger]]), 0)
    balanced <- balanced_ratios(fits[tested], fits[[larger]])
    is_balanced <- !is.na(balanced[, 1])
    gain[tested[is_balanced]] <- balanced[is_balanced, 1]
    scaling[tested[is_balanced]] <- balanced[is_balanced, 2]
  }
  for (k in which(gain > 0)) {
    if (is_beyond_one(fits[[k]], fits[[against[k]]])) gain[k] <- 0
    scaling[k] <- scaling[k] * test_correction(fits[[k]], fits[[against[k]]], gain[k] / scaling[k])
  }
  data.frame(chisq = gain / scaling, df = as.integer(df[against] - df), scaling = scaling)
}

#' Likelihood-ratio tests of twin models
#'
#' Given one fit, `anova()` tests each component other than E, any moderation, and what any groups
#' have in common (see [twin_sem_groups]). Given several fits to the same people, it tests each
#' against the smallest of the others in which it is nested. That includes structures among traits:
#' the common pathway model, for example, is nested in the independent pathway model. Tests are
#' robust if the larger fit is.
#'
#' In a bounded model a variance cannot be negative, so a variance of zero lies on the bound, and
#' the usual chi-square test gives too large a p-value. The test uses an equal mixture of
#' chi-squares with 0 and 1 degrees of freedom instead, which halves the p-value. That is
#' conservative if another component is zero too. A test may drop more at once: two components, or
#' one component of several traits. It then uses the mixture of `df - 1` and `df` degrees of
#' freedom, and the true p-value is at most the one shown.
#'
#' The bound is found by comparing the two models. So it is recognised however you wrote it: by
#' `type`, by `0 *` in syntax, or as the edge of an inequality. The column `reference` says which
#' distribution a test used.
#'
#' If the covariates predict both zygosity and a trait's spread, as when a noisier scanner saw fewer
#' MZ pairs, a robust fit says so. Its components are then tested with weights that make the MZ and
#' the DZ pairs alike in their covariates.
#'
#' Where the largest fit gives twins of opposite sex their own covariance, the other fits are fitted
#' again with that covariance, so that each test asks one question. The exception is a fit that
#' differs in nothing else. It stays as it is, and its test is then the test of that covariance.
#'
#' @param object A fit from [twin_sem()].
#' @param ... Further fits.
#' @return A data frame like that of [twin_compare()]. A model that no other contains has no test.
#' @examplesIf requireNamespace("mets", quietly = TRUE)
#' data(twinbmi, package = "mets")
#' fit <- twin_sem(bmi ~ age + gender, twinbmi, id = "tvparnr", zyg = "zyg")
#' anova(fit)
#' anova(fit, update(fit, . ~ . - age))
#' @export
anova.twin_sem <- function(object, ...) {
  fits <- lapply(list(object, ...), check_format)
  local_wait("Testing")
  local_memory(fits[[1]])
  if (length(fits) == 1) {
    tests <- own_tests(fits[[1]])
    tests <- with_group_tests(fits[[1]], tests$fits, tests$against)
    return(comparison_table(tests$fits, tests$against))
  }
  is_fit <- vapply(fits, inherits, TRUE, "twin_sem")
  if (!all(is_fit)) do.call(check_no_dots, fits[!is_fit])
  fits <- alike_fits(fits)
  for (fit in fits[-1]) check_same_sample(fits[[1]]$data, fit$data)
  names(fits) <- callers_names(fits, as.list(substitute(list(object, ...)))[-1])
  by_size <- order(vapply(fits, `[[`, 0, "df"))
  against <- vapply(fits, function(fit) {
    Find(function(k) is_nested(fit, fits[[k]]), by_size, nomatch = NA_integer_)
  }, 0L)
  comparison_table(fits, against)
}

# A fit goes by its argument's name, or its variable's, or else its model's.
callers_names <- function(fits, written) {
  names <- Map(fits, written, rlang::names2(fits), f = function(fit, code, name) {
    if (is.symbol(code) && !nzchar(name)) name <- as.character(code)
    if (nzchar(name)) name else toString(c(model_name(fit$model), updated_options(code)))
  })
  make.unique(unlist(names, use.names = FALSE), " ")
}

# What a call of update() set, as far as the model's name does not say it.
updated_options <- function(code) {
  given <- if (rlang::is_call(code, "update")) Filter(is.atomic, as.list(code))
  given <- given[names(given) %in% c("equal", "group", "bounded", "factors", "opposite_sex")]
  sprintf("%s = %s", names(given), vapply(given, deparse1, ""))
}

model_name <- function(model, type = toupper(model$type)) {
  paste(c(type, structure_of(model)$title), collapse = " ")
}

# The `fits` of a model and its submodels, and the one that each is tested `against`.
own_tests <- function(fit) {
  model <- fit$model
  models <- structure_of(model)$submodels(colnames(fit$data$y))
  for (dropped in setdiff(model$components, "E")) {
    type <- paste(setdiff(model$components, dropped), collapse = "")
    models[[sprintf("%s (no %s)", type, dropped)]] <- with_type(model, tolower(type))
  }
  smaller <- c(lapply(models, related_fit, data = fit$data), random_mating_fit(fit))
  list(
    fits = c(stats::setNames(list(fit), model_name(model)), smaller),
    against = c(NA, rep(1L, length(smaller)))
  )
}
