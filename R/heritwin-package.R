#' @section Threads:
#' Functions with the argument `cores` run on RcppParallel's threads, and their number never changes
#' a result. It is capped by the processor's cores, by [RcppParallel::setThreadOptions()] and by the
#' environment variable `RCPP_PARALLEL_NUM_THREADS`. A forked process, such as a child of
#' `parallel::mclapply()`, uses one thread.
#'
#' @section Decimal marks and accents:
#' Printed results, messages, reports and the names of parameters always have a decimal point,
#' whatever `options(OutDec)` says. In the C locale, which many clusters use, text is taken to be
#' UTF-8, so that names and labels keep their accents.
#'
#' @seealso [twin_data] for what goes in, and [twin_result] for what comes back.
#' @examples
#' people <- twin_simulate(mz = 200, dz = 200, seed = 1) # synthetic
#' heritability(twin_sem(y ~ 1, people, id = "fam", zyg = "zyg"))
#' @keywords internal
#' @useDynLib heritwin, .registration = TRUE
#' @importFrom Rcpp evalCpp
#' @importFrom RcppParallel defaultNumThreads
#' @importFrom rlang %||% .data :=
"_PACKAGE"

#' @examples
#' people <- twin_simulate(mz = 200, dz = 200, seed = 1) # synthetic
#' tidy(twin_sem(y ~ 1, people, id = "fam", zyg = "zyg"))
#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom nlme fixef
#' @export
nlme::fixef

#' @importFrom nlme ranef
#' @export
nlme::ranef

#' @importFrom rstantools posterior_predict
#' @export
rstantools::posterior_predict

#' @importFrom rstantools posterior_epred
#' @export
rstantools::posterior_epred

#' @importFrom rstantools posterior_linpred
#' @export
rstantools::posterior_linpred

#' @importFrom rstantools log_lik
#' @export
rstantools::log_lik

#' @importFrom rstantools prior_summary
#' @export
rstantools::prior_summary

#' @importFrom loo loo
#' @export
loo::loo

#' @importFrom bayesplot pp_check
#' @export
bayesplot::pp_check

the <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) { # nolint: object_name_linter.
  the$loading_process <- Sys.getpid()
}
