#' Many covariates: restricted maximum likelihood
#'
#' Maximum likelihood (ML) treats the fitted coefficients as known. Covariates that twins share,
#' such as sites and principal components, then take up some of the twins' resemblance by chance,
#' and the shared variances come out too small. Restricted maximum likelihood (REML) allows for
#' that.
#'
#' @section When it is used:
#' [twin_sem()] uses REML where a trait has more than four coefficients, and more than half the
#' square root of its number of families. That is 7 or more coefficients in 150 families, 13 in 600
#' and 36 in 5,000. The intercept counts, and so does each further level of a factor. With fewer
#' coefficients, the bias of ML is below about a quarter of a standard error, so the fit uses ML, as
#' OpenMx does. `reml = TRUE` always uses REML, and `reml = FALSE` never does.
#'
#' REML works with several traits, groups, moderators, weights, pedigrees and relatedness matrices.
#' Means and covariates that have paths in `model` are estimated as other paths are, and do not
#' count. So put covariates that are only a nuisance in the formula.
#'
#' @section Tests, AIC and BIC:
#' Intervals, and tests of fits that have the same means, use the restricted likelihood. It cannot
#' compare different means, so [anova()][anova.twin_sem] and [twin_compare()] refit those by ML.
#' With many coefficients that test would reject too often, so a robust fit's `scaling` then
#' includes Bartlett's correction.
#'
#' `logLik()`, `AIC()` and `BIC()` always come from ML, so that any two fits to the same people can
#' be compared. `logLik(fit, REML = TRUE)` gives the restricted value, as lme4 and nlme report it.
#'
#' @section Categorical and censored traits:
#' Their correlations have the same bias, but no exact REML. They get the correction of a continuous
#' trait that is as informative as they are, which removes most of it. Their coefficients are still
#' too large where there are fewer than about ten cases for each.
#'
#' @examples
#' # Synthetic data from 30 sites
#' people <- twin_simulate(75, 75, seed = 1)
#' people$site <- factor(people$fam %% 30)
#' fit <- twin_sem(y ~ site, people, "fam", "zyg", type = "ae")
#' heritability(fit)
#' heritability(update(fit, reml = FALSE))
#' @name twin_reml
NULL
