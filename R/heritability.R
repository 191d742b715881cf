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
#' * `component` says what the row estimates. It is one of those in the table below, and
#'   [twin_pedigrees] has the rows that parents add.
#' * `estimate`, `lower` and `upper` give its value and interval.
#' * Bayesian fits add the diagnostics `rhat`, `ess_bulk` and `ess_tail`, and a `status`; see
#'   "Intervals" in [twin_hlm()].
#'
#' A share is a proportion of the variance between people.
#'
#' | `component` | Meaning |
#' |---|---|
#' | `h2` | The share of additive genes: the narrow heritability |
#' | `c2` | The share of the shared environment |
#' | `e2` | The share of the unique environment |
#' | `d2` | The share of dominance, in an ADE model |
#' | `H2` | `h2` plus `d2`, in an ADE model: the broad heritability |
#' | `t2` | The share of the environment that only twins share, in an ACTE model |
#' | `rMZ`, `rDZ` | The twin correlations |
#' | `Rv` | The SD between trials divided by the SD between people |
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
