#' Genetic and environmental correlations between traits
#'
#' Splits the correlation of each two traits into the correlations of their components. Give it a
#' [twin_sem()] fit of several traits, a [Bayesian fit][genetic_cor.twin_hlm], or a
#' [data frame][genetic_cor.data.frame] to fit every pair of traits in turn.
#'
#' For a fit from [twin_sem()] the intervals are profile-likelihood intervals. Where a trait's
#' component is estimated at zero its correlation does not exist: the estimate is NA, the
#' interval is the whole range, and the `status` is `"no variance"` in place of `"ok"`. By default
#' the covariances are free, and a correlation or a limit beyond -1 or 1 is reported at that end.
#' With `bounded = FALSE` a ratio can pass 1, and its status is then `"not a correlation"`. One that
#' the children of twins cannot show is NA, and `"not identified"`.
#'
#' @param data A fit, or a data frame.
#' @param share Logical: whether to give, in the place of the correlations, each component's share
#'   of the traits' covariance (`h2`, `c2`, `e2`). Where components pull opposite ways, shares lie
#'   outside 0 to 1. Where the covariance itself may be zero, their limits are infinite. It is
#'   refused for a data frame.
#' @inheritParams heritability.twin_sem
#' @inheritParams twin_hlm
#' @param ... Passed to the method, which refuses what it does not know.
#' @return A data frame of class `twin_cor` with one row per pair of traits and component: `trait1`,
#'   `trait2`, `component`, `estimate`, `lower` and `upper`, and `group` if the fit has groups. The
#'   components are `rG` (additive genetic), `rC` (shared environment), `rD` (dominance), `rT` (twin
#'   environment), `rE` (unique environment) and `rP` (phenotypic), as far as the model has them.
#'   The types `"u"`, `"flex"` and `"sat"` give `rMZ` and `rDZ` instead. These are the observed
#'   cross-twin cross-trait correlations, of one twin's trait with the co-twin's other trait.
#' @examplesIf requireNamespace("OpenMx", quietly = TRUE)
#' data(twinData, package = "OpenMx")
#' people <- twin_long(twinData, c("ht", "wt"), sep = "")
#' fit <- twin_sem(cbind(ht, wt) ~ age, people, id = "fam", zyg = "zygosity", type = "ae")
#' genetic_cor(fit)
#' @export
genetic_cor <- function(data, ...) {
  check_given(data)
  UseMethod("genetic_cor", data)
}

#' @export
genetic_cor.default <- function(data, ...) {
  if (inherits(data, "twin_result")) abort_no_method("genetic_cor", data)
  abort_heritwin(
    "{.arg data} must be a data frame or a model fitted by heritwin, not {.cls {class(data)}}."
  )
}

#' @rdname genetic_cor
#' @export
genetic_cor.twin_sem <- function(data, level = 0.95, cores = getOption("mc.cores", 2),
                                 share = FALSE, at = NULL, ...) {
  fit <- check_method(data, ...)
  check_traits_covary(fit$data, "Genetic correlations need")
  if (ncol(fit$data$y) < 2) {
    abort_heritwin(c(
      "Genetic correlations need two or more traits.",
      i = "Fit them with a formula like {.code cbind(ht, wt) ~ age}."
    ))
  }
  if (check_flag(share) && is.null(fit$model$components)) {
    abort_heritwin("{.arg share} needs a model with components, such as ACE.")
  }
  built <- at_moderators(rebuild_model(fit), fit, at)
  table <- profile_quantities(built, correlation_quantities(built, share), level, cores)
  fitted <- if (fit$converged) "ok" else "not converged"
  table$status <- correlation_status(fitted, table$estimate * !share)
  if (has_relatives(fit$model, parent_roles)) table <- without_unseen_correlations(table)
  settings <- list(model = model_title(fit), robust = uses_sandwich(fit), level = level)
  new_result_table(table, "twin_cor", census = fit$census, settings = settings)
}
