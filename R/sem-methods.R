#' Methods for maximum-likelihood twin fits
#'
#' A fit from [twin_sem()] answers R's usual generics.
#'
#' * `print()` gives the shares, and the twin correlations as observed and as the model implies
#'   them. It says where the two contradict each other, and leaves out the intervals of a large
#'   model.
#' * `summary()` opens with who was analysed, and adds the variances, the coefficients, any paths,
#'   the tests of [anova()][anova.twin_sem] and, for a binary trait, the concordances.
#' * `coef()`, `vcov()` and `confint()` cover the regression coefficients and thresholds, with Wald
#'   intervals. In a model with paths, the attribute `kind` of `coef()` says whether each is a total
#'   or a direct effect; see [twin_sem_means]. For the shares, see
#'   [heritability()][heritability.twin_sem].
#' * `logLik()` is the full log-likelihood, and `nobs()` counts people, as `BIC()` then does.
#' * `predict()`, `fitted()`, `residuals()` and `simulate()` give values for the people analysed, in
#'   the order of the data and named by row number. Predictions use the covariates alone. For a
#'   categorical trait they are probabilities, and a residual is the level's number minus its
#'   expected value.
#' * `update()` refits with other arguments. The fit holds the columns that it used. Any other
#'   column comes from the argument `data`, or from the original data frame if that still exists
#'   unchanged.
#' * `predict(type = "factors")` gives factor scores, with a row per person and a column per factor.
#'   A score is the factor's expected value, given the person's own traits, and its `se.fit` is the
#'   factor's SD around that value. Scores vary less than the factors do, so take a factor's
#'   heritability from the model itself. With categorical traits, the scores are a close
#'   approximation.
#' * `tidy()` lists the shares and the coefficients, and `glance()` the fit statistics. A share has
#'   a profile-likelihood interval. Its `std.error` comes from the delta method, and ignores the
#'   share's bounds.
#'
#' @param x,object A fit from [twin_sem()].
#' @param level,conf.level Number between 0 and 1: the probability of the intervals.
#' @param conf.int Logical: whether to give intervals.
#' @param digits Whole number: the decimals to print.
#' @param parm Character or numeric vector: the coefficients wanted. The default is all.
#' @param newdata Data frame of covariates, or `NULL` for the people analysed.
#' @param type String: `"response"`, `"link"` for the mean of a categorical trait's liability, or
#'   `"factors"`.
#' @param se.fit Logical: whether to give a list of the factor scores, `fit`, and their `se.fit`.
#' @param relatives Logical: whether a factor score uses the relatives' traits too. That is more
#'   accurate for one person, and makes relatives' scores more alike than their factors are.
#' @param REML Logical: whether to give the restricted log-likelihood. See [twin_reml].
#' @param nsim Whole number: the samples to simulate.
#' @inheritParams twin_hlm
#' @param formula. Formula: changes to the model, as in `. ~ . + age`, which apply to each of
#'   several formulas. A list of formulas replaces them.
#' @param ... For `update()`, arguments of [twin_sem()]. Otherwise it must be empty.
#' @return What the generic usually returns.
#' @examplesIf requireNamespace("mets", quietly = TRUE)
#' data(twinbmi, package = "mets")
#' fit <- twin_sem(bmi ~ age, twinbmi, id = "tvparnr", zyg = "zyg")
#' tidy(fit)
#' glance(update(fit, . ~ . + gender, type = "ae"))
#' predict(fit, data.frame(age = c(35, 55)))
#' @name twin_sem_methods
NULL

#' @rdname twin_sem_methods
#' @export
coef.twin_sem <- function(object, ...) {
  object <- check_method(object, ...)
  table <- fit_coefficients(object)
  structure(stats::setNames(table$estimate, table$name), kind = table[["kind"]])
}

# The formulas' coefficients, and then the means and covariates' paths of the structure. Their
# `kind` is given where a model's paths make the two differ.
fit_coefficients <- function(fit) {
  effects <- keep_rows(fit$effects, !(fit$effects[["is_implied"]] %||% FALSE))
  # A coefficient can be aliased among the people who have one of several traits.
  effects$estimate[effects[["aliased"]]] <- NA
  table <- bind_quantities(list(effects, fit[["direct"]]))
  is_named <- ncol(fit$data$y) > 1 | table$trait != colnames(fit$data$y)[1]
  table$name <- join_names(ifelse(is_named, table$trait, ""), join_names(table$stratum, table$term))
  if (any(is_regression(fit$parameters) & fit$parameters$component == "")) {
    table$kind <- rep(c("total", "direct"), c(nrow(effects), NROW(fit[["direct"]])))
  }
  table
}

#' @rdname twin_sem_methods
#' @export
vcov.twin_sem <- function(object, ...) {
  object <- check_method(object, ...)
  names <- names(stats::coef(object))
  covariance <- if (object$converged) effect_covariance(object) else NA_real_
  covariance <- matrix(covariance, length(names), length(names), dimnames = list(names, names))
  aliased <- is.na(stats::coef(object))
  covariance[aliased, ] <- covariance[, aliased] <- NA
  covariance
}

#' @rdname twin_sem_methods
#' @export
confint.twin_sem <- function(object, parm, level = 0.95, ...) {
  object <- check_method(object, ...)
  check_probability(level)
  stats::confint.default(object, check_parm(parm, names(stats::coef(object))), level)
}

#' @rdname twin_sem_methods
#' @export
logLik.twin_sem <- function(object, REML = FALSE, ...) { # nolint: object_name_linter.
  object <- check_method(object, ...)
  object <- if (check_flag(REML)) reml_fit(object) else by_maximum_likelihood(object)
  df <- object[["effective_df"]] %||% object$df
  structure(object$loglik, df = df, nobs = stats::nobs(object), class = "logLik")
}

#' @export
formula.twin_sem <- function(x, ...) check_format(x)$data$formula

#' @rdname twin_sem_methods
#' @export
update.twin_sem <- function(object, formula., ...) { # nolint: object_name_linter.
  object <- check_format(object)
  check_not_stand_in(object$data)
  formula <- object$data$formula
  if (!missing(formula.)) {
    formula <- if (is.list(formula.)) formula. else lapply(c(formula), updated_formula, formula.)
  }
  arguments <- c(list(formula = formula), object$arguments)
  if ("model" %in% ...names()) arguments <- settings_for(object, list(...)$model, arguments)
  refit(object, twin_sem, arguments, list(...), object$data$frame, parent.frame())
}

updated_formula <- function(old, changes) {
  if (!rlang::is_formula(changes)) abort_heritwin("{.arg formula.} must be a formula.")
  new <- rethrow_as_heritwin(stats::update(old, changes), "Cannot read {.arg formula.}.")
  environment(new) <- list2env(as.list(environment(old)), parent = environment(changes))
  new
}

coefficient_table <- function(fit) {
  estimate <- stats::coef(fit)
  error <- sqrt(diag(stats::vcov(fit)))
  is_direct <- attr(estimate, "kind") %in% "direct"
  names(estimate)[is_direct] <- paste(names(estimate)[is_direct], "(direct)")
  estimate <- c(estimate)
  # A threshold that a prevalence sets has no test.
  statistic <- unname(estimate / replace(error, error %in% 0, NA))
  data.frame(
    term = as.character(names(estimate)), estimate = unname(estimate), std.error = unname(error),
    statistic = statistic, p.value = 2 * stats::pnorm(-abs(statistic))
  )
}

#' @rdname twin_sem_methods
#' @export
tidy.twin_sem <- function(x, conf.int = TRUE, conf.level = 0.95, ...) { # nolint
  x <- check_method(x, ...)
  check_flag(conf.int)
  shares <- heritability(x, check_probability(conf.level))
  coefficients <- coefficient_table(x)
  limits <- coefficients$estimate +
    outer(coefficients$std.error, stats::qnorm((1 + c(-1, 1) * conf.level) / 2))
  table <- rbind(
    data.frame(
      effect = shares$effect, term = join_names(shares$group %||% "", shares$component),
      estimate = shares$estimate, std.error = share_errors(x), statistic = NA, p.value = NA,
      conf.low = shares$lower, conf.high = shares$upper
    ),
    data.frame(
      effect = fit_coefficients(x)$trait, coefficients, conf.low = limits[, 1],
      conf.high = limits[, 2]
    )
  )
  if (conf.int) table else table[1:6]
}

#' @rdname twin_sem_methods
#' @export
glance.twin_sem <- function(x, ...) {
  x <- check_method(x, ...)
  full <- by_maximum_likelihood(x)
  data.frame(
    type = x$model$type, nobs = stats::nobs(x), families = sum(x$census$families$families),
    df = x$df,
    logLik = full$loglik, AIC = stats::AIC(full), BIC = stats::BIC(full), converged = x$converged
  )
}
