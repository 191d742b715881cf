#' Heritability and the other variance shares of a fit
#'
#' Returns the same table for every kind of fit.
#'
#' @param x A result of [twin_hlm()], [twin_sem()], [twin_falconer()] or [twin_scan()].
#' @param level Number between 0 and 1: the probability of the intervals.
#' @param ... Must be empty.
#' @return A data frame with one row per effect and component.
#'
#' * `effect` is the trait, condition, contrast or coefficient.
#' * `component` is a share of the variance between people (`h2`, additive genetic; `c2`, shared
#'   environment; `e2`, unique environment), a twin correlation (`rMZ`, `rDZ`), or `Rv`, the ratio
#'   of the SD between trials to the SD between people.
#'   An ADE model has `d2`, dominance, and `H2`, which is `h2` plus `d2`. An ACTE model has `t2`,
#'   the environment that only twins share. [twin_pedigrees] has the rows that parents add.
#' * `estimate`, `lower` and `upper` give its value and interval.
#' * Bayesian fits add the diagnostics `rhat`, `ess_bulk` and `ess_tail`, and a `status`; see
#'   "Intervals" in [twin_hlm()].
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(mz = 100, dz = 100, trials = 10, seed = 1)
#' fit <- twin_hlm(y ~ 1 + (1 | fam / subj), trials, zyg = "zyg", seed = 1)
#' heritability(fit)
#' @export
heritability <- function(x, level = 0.95, ...) {
  UseMethod("heritability")
}

#' @export
heritability.default <- function(x, level = 0.95, ...) {
  if (inherits(check_given(x), "twin_result")) abort_no_method("heritability", x)
  abort_heritwin("{.arg x} must be a model fitted by heritwin, not {.cls {class(x)}}.")
}

share_names <- c(A = "h2", C = "c2", D = "d2", T = "t2", F = "f2", E = "e2")

# The components to show, which by default are the shares.
chosen_components <- function(components, available) {
  components <- components %||% intersect(share_names, available)
  if (!is.atomic(components) || length(components) == 0 || !all(components %in% available)) {
    abort_heritwin("{.arg components} must be among {.val {unique(available)}}.")
  }
  unique(components)
}
