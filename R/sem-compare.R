#' Test the twin model's assumptions, and compare ACE with its relatives
#'
#' Fits the usual sequence of models to the people and covariates of one fit:
#'
#' 1. The saturated model comes first. Its `rMZ` and `rDZ` are the observed twin correlations after
#'    covariates.
#' 2. With several traits, the cross-twin cross-trait covariances are made symmetric.
#' 3. Means (with their slopes) and variances are made equal across twin order and across zygosity.
#'    Each step is tested against the one before.
#' 4. ACE and ADE are tested against the saturated model.
#' 5. AE, CE and E are tested against ACE, or against ADE if `fit` has dominance. A fit with a twin
#'    environment adds ACTE and its submodels.
#' 6. Last come the fit's own structure, such as a common pathway, and the tests of its groups. All
#'    the earlier models leave the traits' covariances free.
#'
#' A categorical trait has thresholds in the place of means and variances, and each counts as a
#' parameter even where a level is empty in one kind of twin. Twin order comes from
#' `twinnum` in [twin_sem()], or else from the order of the rows. The tests of components are those
#' of [anova()][anova.twin_sem]. Where [twin_sem()] would refuse the saturated model because of
#' twins who live apart, its correlations here are those of all pairs.
#'
#' @param fit A fit from [twin_sem()] or [twin_sem_wide()]. For one from [twin_hlm()], see
#'   [twin_compare.twin_hlm()].
#' @param ... Must be empty.
#' @return A data frame with one row per model, which prints and knits as a rounded table.
#'
#' * `model`, `parameters`, `logLik`, `AIC` and `BIC` describe the model.
#' * `against`, `chisq`, `df` and `p.value` give its test, with the test's `reference` distribution
#'   and its robust `scaling`.
#' * `CFI` and `RMSEA` are fit indices. CFI's baseline model has no covariance between people or
#'   traits, and RMSEA takes the number of families as the sample size.
#' * The model's twin correlations and shares follow. With several traits or groups, the table has
#'   the correlations of each, and no shares.
#'
#' A model's row is NA if the data cannot identify it, if it is past [twin_limits], or if it does
#' not converge. With children of twins, the data may identify none of the usual models. The table
#' then has the fit itself and its submodels.
#' @examplesIf requireNamespace("mets", quietly = TRUE)
#' data(twinbmi, package = "mets")
#' fit <- twin_sem(bmi ~ age + gender, twinbmi, id = "tvparnr", zyg = "zyg", twinnum = "num")
#' twin_compare(fit)
#' @export
twin_compare <- function(fit, ...) {
  if (missing(fit)) check_no_dots(...)
  check_result(fit, c("twin_sem", "twin_hlm"))
  UseMethod("twin_compare")
}

#' @export
twin_compare.twin_sem <- function(fit, ...) {
  fit <- check_method(fit, ...)
  local_wait("Comparing models")
  local_memory(fit)
  tests <- usual_tests(fit)
  saturated <- tests$fits[[1]]
  census <- fit$census
  if (sum(lengths(tests$fits) > 0) == 1 && !structure_of(fit$model)$is_unrestricted) {
    tests <- own_tests(fit)
    census$notes <- c(census$notes, only_submodels_note)
  }
  tests <- with_group_tests(fit, tests$fits, tests$against)
  fits <- tests$fits
  table <- comparison_table(fits, tests$against)
  estimates <- do.call(vctrs::vec_rbind, unname(lapply(fits, comparison_estimates)))
  estimates <- estimates[order(match(names(estimates), share_names, 0))]
  table[c("CFI", "RMSEA", names(estimates))] <- c(fit_indices(fits, saturated), estimates)
  settings <- list(model = model_title(fit), robust = uses_sandwich(fit))
  structure(table, census = census, settings = settings)
}

only_submodels_note <- paste(
  "These data cannot identify the usual models, which leave all covariances free. So the table has",
  "only this model and its submodels."
)

# The `fits` of the usual sequence, and the position of the one that each is tested `against`.
usual_tests <- function(fit) {
  assumptions <- assumption_models(fit)
  candidates <- candidate_models(fit$model)
  models <- lapply(c(assumptions, candidates$models), replace, "robust", fit$model$robust)
  fits <- lapply(models, fit_of_model, fit)
  against <- c(NA, seq_along(assumptions[-1]), match(candidates$against, names(fits)))
  # No model without people's own times or moderators contains one with them.
  is_personal <- vapply(fits, function(x) any(nzchar(x$parameters$by)), TRUE)
  list(fits = fits, against = replace(against, is_personal, NA))
}

assumption_models <- function(fit) {
  if (any(is_liability(fit$data))) {
    return(list(
      "Saturated" = sem_model("sat"), "Equal thresholds by order" = sem_model("flex"),
      "Equal thresholds by zygosity" = sem_model("u")
    ))
  }
  saturated <- list(Saturated = sem_model("sat", symmetric = FALSE), Symmetric = sem_model("sat"))
  c(if (ncol(fit$data$y) > 1) saturated else list("Saturated" = sem_model("sat")), list(
    "Equal means by order" = sem_model("sat", means = "zygosity"),
    "Equal variances by order" = sem_model("flex"),
    "Equal means by zygosity" = sem_model("flex", means = "none"),
    "Equal variances by zygosity" = sem_model("u")
  ))
}

# The unrestricted `models` of each type, and then the fit's own structure, with the name of the
# model that each is tested `against`.
candidate_models <- function(model) {
  has <- function(component) component %in% model$components
  against <- c(
    ACTE = if (has("T")) "Saturated", ACE = if (has("T")) "ACTE" else "Saturated",
    ADE = "Saturated", ATE = if (has("T")) "ACTE", AE = if (has("D")) "ADE" else "ACE",
    CTE = if (has("T")) "ACTE", CE = "ACE", DE = if (has("D")) "ADE",
    E = if (has("D")) "ADE" else "ACE"
  )
  bounded <- model$bounded || is.null(model$components)
  types <- stats::setNames(tolower(names(against)), names(against))
  equal <- sub("free", "none", model$equal)
  models <- lapply(types, sem_model, bounded, equal = equal, definite = model$definite)
  if (!is.null(model$own_links)) models <- lapply(models, replace, "own_links", model$own_links)
  if (!structure_of(model)$is_unrestricted || model$type %in% mating_types) {
    models[[model_name(model)]] <- model
    # Relatives' effects go beyond what the components can fit.
    unrestricted <- if (is.null(structure_of(model)$relatives)) toupper(model$type) else ""
    against <- c(against, if (unrestricted %in% names(against)) unrestricted else "Saturated")
  }
  list(models = models, against = against)
}

# Each model's misfit to the saturated one, beyond chance, which is taken from its robust scaling
# (Brosseau-Liard and Savalei 2014). CFI's baseline has no covariance between people or traits.
fit_indices <- function(fits, saturated) {
  if (is.null(saturated)) {
    return(data.frame(CFI = rep(NA_real_, length(fits)), RMSEA = NA_real_))
  }
  baseline <- sem_model("sat", form = "uncorrelated", unrelated = TRUE)
  fits <- c(fits, list(related_fit(saturated$data, baseline)))
  tests <- comparable_ratios(fits, c(NA, rep(1L, length(fits) - 1)))
  misfit <- pmax((tests$chisq - tests$df) * tests$scaling, 0)
  own <- seq_len(length(fits) - 1)
  data.frame(
    CFI = 1 - misfit[own] / pmax(misfit[own], misfit[length(fits)], 1e-300),
    RMSEA = sqrt(misfit / pmax(tests$df, 1) / sum(saturated$data$weight))[own]
  )
}

comparison_estimates <- function(fit) {
  if (!isTRUE(fit$converged)) {
    return(vctrs::new_data_frame(n = 1L))
  }
  several <- c(effect = ncol(fit$data$y), group = nlevels(fit$data$people$group)) > 1
  has_shares <- !any(several) && !is.null(fit$model$components)
  wanted <- c("rMZ", "rDZ", "rOS", if (has_shares) share_names)
  built <- rebuild_model(fit)
  shares <- estimate_quantities(built, share_quantities(built))
  shares <- shares[shares$component %in% wanted & shares$effect %in% colnames(fit$data$y), ]
  names <- do.call(paste, unname(shares[c("component", names(which(several)))]))
  vctrs::new_data_frame(stats::setNames(as.list(shares$estimate), names), n = 1L)
}
