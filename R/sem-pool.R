#' Pool the fits to imputed data
#'
#' Combines fits of one model to several imputed data sets (multiple imputation) by Rubin's rules.
#' The estimate is the mean of the fits' estimates. Its variance combines each fit's own variance
#' with the spread between the fits.
#'
#' [twin_sem()] uses everyone who has any trait, so missing traits need no imputation. Imputation is
#' for missing covariates, since a person who lacks a covariate is otherwise left out.
#'
#' **Impute with one row per family, and each zygosity by itself.** Imputing people as if they were
#' strangers makes twins too little alike, and imputing both zygosities together pulls rMZ and rDZ
#' towards each other. `vignette("designs")` has the recipe.
#'
#' The fits' standard errors are those of [tidy()][twin_sem_methods]. Correlations are pooled as
#' Fisher's z. Everything else is pooled untransformed, so the shares still add up to 1. Intervals
#' use Student's t
#' with Rubin's degrees of freedom, and stop at a quantity's bounds. Factors are first given the
#' same signs and order in all fits.
#'
#' @param fits List of two or more fits from [twin_sem()], or the result of `with()` on the
#'   imputations of the mice package. There, build the data in the call, as in
#'   `with(imputed, twin_sem(y ~ x, data.frame(y, x, fam, zyg), "fam", "zyg"))`.
#' @param x,object,data A result of `twin_pool()`.
#' @param level,conf.level Number between 0 and 1: the probability of the intervals.
#' @param parm Character or numeric vector: the coefficients wanted. The default is all.
#' @param ... Must be empty.
#' @return A `twin_pool` object. [heritability()], [genetic_cor()], [twin_paths()], `coef()`,
#'   `vcov()`, `confint()` and `tidy()` give what they do for one fit, with any
#'   moderator at its default values. The tables add the
#'   `std.error`, its `df`, and `missing`: the fraction of the information that is missing.
#' @examples
#' # Synthetic twins. Some families' ages are missing, and are drawn from the others' five times.
#' people <- twin_simulate(mz = 200, dz = 200, seed = 1)
#' age <- replace(stats::runif(400, 20, 40), seq(1, 400, 5), NA)
#' fits <- lapply(1:5, function(i) {
#'   drawn <- sample(age[!is.na(age)], 400, replace = TRUE)
#'   people$age <- ifelse(is.na(age), drawn, age)[people$fam]
#'   twin_sem(y ~ age, people, id = "fam", zyg = "zyg")
#' })
#' summary(twin_pool(fits))
#' @export
twin_pool <- function(fits, ...) {
  check_no_dots(...)
  fits <- check_poolable(check_given(fits))
  first <- fits[[1]]
  parts <- lapply(lapply(fits, aligned_fit, first), estimates_with_errors)
  tables <- lapply(rlang::set_names(names(parts[[1]]$tables)), function(name) {
    rubins_rules(lapply(parts, function(part) part$tables[[name]]))
  })
  coefficients <- do.call(rbind, lapply(parts, function(part) part$tables$coefficients$estimate))
  within <- Reduce(`+`, lapply(parts, `[[`, "covariance")) / length(fits)
  between <- crossprod(sweep(coefficients, 2, colMeans(coefficients))) / (length(fits) - 1)
  title <- setdiff(model_title(first), interval_note(uses_sandwich(first)))
  shown <- masked(first, title = title, census = first$census, tables = tables["coefficients"])
  new_result(class = "twin_pool", list(
    census = shown$census, tables = tables, shown_terms = shown$tables$coefficients$term,
    covariance = within + (1 + 1 / length(fits)) * between,
    rarest_level = min(vapply(fits, rarest_level, 0)),
    settings = list(model = shown$title, imputations = length(fits), robust = uses_sandwich(first))
  ))
}

check_poolable <- function(fits) {
  if (inherits(fits, "mira")) fits <- fits$analyses
  is_list <- is.list(fits) && length(fits) > 1 && all(vapply(fits, inherits, NA, "twin_sem"))
  if (!is_list) {
    abort_heritwin("{.arg fits} must be a list of two or more fits from {.fn twin_sem}.")
  }
  fits <- lapply(unname(fits), check_format)
  described <- lapply(fits, describe_for_pooling)
  for (k in seq_along(fits)) {
    differs <- names(which(!unlist(Map(identical, described[[k]], described[[1]]))))
    if (length(differs) > 0) {
      abort_heritwin(c(
        "Fit {k} differs from the first in its {differs[1]}, so they are not fits of one model.",
        i = "Fit the same call to each imputed data set, and give it a {.arg type}."
      ))
    }
  }
  failed <- as.character(which(!vapply(fits, `[[`, NA, "converged")))
  if (length(failed) > 0) {
    abort_heritwin("Fit{?s} {failed} did not converge. Fit a smaller model to all the data sets.")
  }
  fits
}

describe_for_pooling <- function(fit) {
  table <- fit$parameters
  list(
    formula = vapply(c(fit$data$formula), deparse1, ""), type = fit$model$type,
    "kinds of trait" = lapply(fit$data$traits, `[`, c("kind", "levels")),
    groups = levels(fit$data$people$group), bounds = fit$model[c("bounded", "definite")],
    "paths and variances" = list(row_text(table), table$tie, table$value, fit$model$written),
    coefficients = fit$effects[c("trait", "stratum", "term")],
    "number of people" = stats::nobs(fit),
    arguments = fit$arguments[c("robust", "weights", "se", "prevalence", "proband", "assortment")]
  )
}

# The `tables` of one fit, with each row's `estimate`, `std.error` and range, and the `covariance`
# of its coefficients.
estimates_with_errors <- function(fit) {
  built <- with_sandwich(rebuild_model(fit))
  tables <- lapply(reported_quantities(fit, built, standardized = TRUE), function(quantities) {
    table <- estimate_quantities(built, quantities)
    table[c("lower", "upper")] <- quantities[c("minimum", "maximum")] * quantities$unit
    replace(table, "std.error", list(quantity_errors(built, quantities)))
  })
  tables$shares <- with_kind_columns(tables$shares, fit$data)
  covariance <- stats::vcov(fit)
  table <- fit_coefficients(fit)
  tables$coefficients <- vctrs::data_frame(
    effect = table$trait, term = table$name, estimate = table$estimate, lower = -Inf, upper = Inf,
    std.error = sqrt(unname(diag(covariance)))
  )
  list(tables = tables, covariance = covariance)
}

# The first of the `tables`, with the pooled values. Its limits stay each row's range. A row that
# `is_z` has its estimate and error on Fisher's scale.
rubins_rules <- function(tables) {
  table <- tables[[1]]
  column <- function(name) do.call(cbind, lapply(tables, `[[`, name))
  estimates <- column("estimate")
  errors <- column("std.error")
  is_z <- startsWith(table[["component"]] %||% "", "r") & rowSums(abs(estimates) > 0.999) %in% 0
  errors[is_z, ] <- errors[is_z, ] / (1 - estimates[is_z, ]^2)
  estimates[is_z, ] <- atanh(estimates[is_z, ])
  count <- length(tables)
  table$estimate <- rowMeans(estimates)
  between <- (1 + 1 / count) * rowSums((estimates - table$estimate)^2) / (count - 1)
  total <- rowMeans(errors^2) + between
  share <- between / pmax(total, 1e-300)
  table$std.error <- sqrt(total)
  table$df <- (count - 1) / share^2
  table$missing <- share + (1 - share) * 2 / (table$df + 3)
  table$is_z <- is_z
  table
}

# One of a pool's tables, on its own scale and with its intervals.
pooled_table <- function(table, level) {
  margin <- stats::qt((1 + check_probability(level)) / 2, table$df) * table$std.error
  back <- function(x) ifelse(table$is_z, tanh(x), x)
  table$lower <- pmax(back(table$estimate - margin), table$lower, na.rm = TRUE)
  table$upper <- pmin(back(table$estimate + margin), table$upper, na.rm = TRUE)
  table$estimate <- back(table$estimate)
  table$std.error <- table$std.error * ifelse(table$is_z, 1 - table$estimate^2, 1)
  table[names(table) != "is_z"]
}

# nolint start: object_name_linter.
#' @rdname twin_pool
#' @export
heritability.twin_pool <- function(x, level = 0.95, ...) {
  pooled_table(check_method(x, ...)$tables$shares, level)
}

#' @rdname twin_pool
#' @export
genetic_cor.twin_pool <- function(data, level = 0.95, ...) {
  pool <- check_method(data, ...)
  if (is.null(pool$tables$correlations)) {
    abort_heritwin("Genetic correlations need fits of two or more traits.")
  }
  table <- pooled_table(pool$tables$correlations, level)
  table$status <- correlation_status("ok", table$estimate)
  settings <- list(model = pool$settings$model, robust = pool$settings$robust, level = level)
  new_result_table(table, "twin_cor", census = pool$census, settings = settings)
}

#' @rdname twin_pool
#' @export
tidy.twin_pool <- function(x, conf.level = 0.95, ...) {
  tables <- lapply(
    check_method(x, ...)$tables[c("shares", "coefficients")], pooled_table, conf.level
  )
  tables$shares$term <- join_names(tables$shares[["group"]] %||% "", tables$shares$component)
  table <- vctrs::vec_rbind(!!!unname(tables))
  is_tested <- is.na(table$component) & table$std.error > 0
  statistic <- ifelse(is_tested, table$estimate / table$std.error, NA_real_)
  data.frame(
    table[c("effect", "term", "estimate", "std.error")], statistic, df = table$df,
    p.value = 2 * stats::pt(-abs(statistic), table$df), conf.low = table$lower,
    conf.high = table$upper, missing = table$missing
  )
}
# nolint end

pooled_paths <- function(pool, standardized, level) {
  table <- pool$tables[[if (check_flag(standardized)) "standardized" else "paths"]]
  if (is.null(table)) {
    abort_heritwin(c(
      "These fits have no {.arg model} of their own, and so no paths to pool.",
      i = "Use {.fn heritability} and {.fn genetic_cor}."
    ))
  }
  pooled_table(table, level)
}

#' @rdname twin_pool
#' @export
coef.twin_pool <- function(object, ...) {
  table <- check_method(object, ...)$tables$coefficients
  stats::setNames(table$estimate, table$term)
}

#' @rdname twin_pool
#' @export
vcov.twin_pool <- function(object, ...) check_method(object, ...)$covariance

#' @rdname twin_pool
#' @export
confint.twin_pool <- function(object, parm, level = 0.95, ...) {
  limit_matrix(pooled_table(check_method(object, ...)$tables$coefficients, level), parm, level)
}

# The limits of a table's terms, as confint() gives them.
limit_matrix <- function(table, parm, level) {
  limits <- cbind(table$lower, table$upper)
  dimnames(limits) <- list(table$term, paste(format(50 + c(-50, 50) * level, trim = TRUE), "%"))
  limits[check_parm(parm, table$term), , drop = FALSE]
}

#' @rdname twin_pool
#' @export
summary.twin_pool <- function(object, level = 0.95, ...) {
  pool <- check_method(object, ...)
  tables <- lapply(pool$tables, function(table) {
    table <- pooled_table(table, level)
    table[!names(table) %in% c("std.error", "df")]
  })
  titles <- c(
    shares = sprintf("Shares of the variance, pooled over %d fits", pool$settings$imputations),
    correlations = "Correlations between traits", standardized = "Standardised paths",
    coefficients = "Coefficients"
  )
  tables$coefficients <- tables$coefficients[tables$coefficients$term %in% pool$shown_terms, -1]
  shown <- intersect(names(titles), names(tables))
  new_summary(pool, !!!stats::setNames(tables[shown], titles[shown]), notes = c(
    pool$settings$model,
    sprintf(
      "Intervals are %g%%, by Rubin's rules. `missing` is the fraction of missing information.",
      100 * level
    )
  ))
}
