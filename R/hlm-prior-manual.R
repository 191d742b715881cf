#' Priors of the Bayesian twin model
#'
#' The default priors of [twin_hlm()] follow the response's scale, so its units never matter.
#' `prior_summary()` lists the priors of a fit.
#'
#' @section Defaults:
#' Let *s* be the SD of the response and *m* its median, or those of its logarithm for the
#' log-normal, gamma and inverse Gaussian families. For binary and count responses, *s* is 1 and *m*
#' is the link of the mean. For ordered ones, and for a drift rate, *s* is 1 and *m* is 0. The
#' diffusion model's unit of time is the median response.
#'
#' | Class | Parameter | Prior |
#' |---|---|---|
#' | `Intercept` | The mean, or a threshold, at average covariates | `student_t(3, m, 2.5 s)` |
#' | `b` | Coefficients | flat |
#' | `sd`, `sigma`, `sds` | SDs of effects, trials and smooths | `student_t(3, 0, 2.5 s)` |
#' | `cor` | Correlations of latent effects | `lkj(1)` |
#' | `beta` | The ex-Gaussian's exponential mean | `student_t(3, 0, 2.5 s)` |
#' | `nu` | Student's degrees of freedom | `gamma(2, 0.1)`, above 2 |
#' | `shape` | The shape | `gamma(0.01, 0.01)` |
#' | `ndt` | The shift | flat, from 0 to the smallest response |
#' | `bs` | The diffusion model's boundary separation | `gamma(1, 1)` |
#' | `bias` | The diffusion model's starting point | flat |
#' | `ar` | The autocorrelation | flat |
#' | `b_sigma`, `sd` | Slopes and SDs on log sigma, or another parameter | `student_t(3, 0, 2.5)` |
#'
#' Each prior is truncated to its parameter's range. The widths of the priors on slopes' SDs and on
#' `b_sigma` are per SD of their variable. For the inverse Gaussian family, the prior of `shape` is
#' on the shape divided by the median response. Where the formula for sigma gives each group its own
#' SD, as `sigma ~ cond` does, each of those SDs has the class `sigma`.
#'
#' @section Level and contrasts:
#' For a factor in the group term, the priors are on a person's mean `level` and on the contrasts
#' with the first condition, however the formula codes the factor. Slopes are likewise centred.
#'
#' This departs from Chen et al. and from brms, whose priors are on the conditions. A person's
#' values in two conditions correlate near 1. A flat prior on that correlation favours a family
#' variance of zero, because any correlation fits there. That biases the twin correlations downward.
#'
#' @section What the priors imply for the shares:
#' In every structure but `"zygosity"`, all sources of variance have the same prior, so no share is
#' favoured. Under `"ace"`, each share has a prior mean of 1/3. Once there are data, the total
#' variance is small beside the prior's width, and the prior of the shares is then close to
#' Dirichlet(1/2, 1/2, 1/2). That leaves room for a share of nearly 0. The example draws these
#' priors.
#'
#' If each of several effects had its own independent prior, it would be very unlikely for a source
#' to be absent from all of them, and the fit would find genes where there are none. So with *q*
#' effects, the prior is multiplied by each source's mean share to the power -(*q* - 1) / 2. The
#' mean shares then have about the same prior as the shares of a single effect. Where there is a
#' `level`, this is done in two steps: first among the levels and among the other effects, and then
#' between those two means. A source that all conditions have in common acts on the level alone, and
#' would otherwise vanish with its share of the contrasts. `robust = FALSE`, or your own prior on
#' `sd`, leaves all of this out.
#'
#' No draw is exactly 0. Where one source is truly absent, its share is therefore too high, and the
#' others are too low: see Structures in [twin_hlm()].
#'
#' @section Groups, moderators and models:
#' Every variance of a [model][twin_hlm_models] is the square of a parameter of class `sd`. Each
#' group has its own, and it holds at the moderators' means. A set of variables that all covary has
#' a correlation matrix of class `cor`. The mean shares of the last section are taken over all
#' groups, and over the variables that have an `sd` in every component.
#'
#' | Class | Parameter | Prior |
#' |---|---|---|
#' | `loading`, `path` | A loading or a regression | `student_t(3, 0, 2.5)`, in units of *s* |
#' | | Its slope per SD of a moderator | `student_t(3, 0, 0.5)`, likewise |
#' | `moderation` | A source's slope, over its SD | `student_t(3, 0, 0.5)` per SD of the moderator |
#' | `scale` | What multiplies an effect or a session in a later group | `lognormal(0, 1)` |
#' | `cor` | A matrix that spans groups, and so holds `rG` | `lkj(0.5)` |
#' | `ratio` | A source's SD over that of the *n* after it | `student_t(n, 0, 1 / sqrt(n))` |
#' | `link` | An entry of a triangular factor whose diagonal is 1 | `student_t(2, 0, 0.71)` |
#'
#' A `ratio` divides a factor's fixed variance among the sources, and its prior gives those shares a
#' Dirichlet(1/2, 1/2, 1/2) distribution. A `link` sets the correlations within a set of variables
#' of which only some covary.
#'
#' @section Setting priors:
#' Give `prior` strings named by class or by parameter, as in
#' `c(b = "normal(0, 1)", b_age = "normal(0, 0.1)", sd = "exponential(2)")`, or the result of
#' `brms::prior()`, whose `class`, `coef`, `group`, `dpar` and `resp` select the parameters.
#' The more specific prior wins. The distributions take Stan's arguments, and are truncated to the
#' parameter's range.
#'
#' | For | Distributions |
#' |---|---|
#' | Any number | `normal`, `student_t`, `cauchy`, `logistic` |
#' | A positive parameter | Those, and `exponential`, `gamma`, `inv_gamma`, `lognormal` |
#' | `bias` | Also `beta` |
#' | Correlations | `lkj` |
#'
#' A table from `brms::get_prior()` can be given as it is, and every prior in it is used. Its
#' `Intercept` for `dpar = sigma` is a prior on the logarithm of each residual SD, and its `sd` for
#' `coef = Intercept` is the prior of the `level`. With `0 + Intercept`, `bf(center = FALSE)` or a
#' prior on `b_Intercept`, the intercept is a coefficient of class `b`, at covariates of zero.
#'
#' `sample_prior = "only"` draws from the prior alone, which needs a proper prior on `b`.
#'
#' @return A data frame with a row per prior: its `parameter`, the `prior`, the `class`, `coef` and
#'   `group` that select it, and whether its `source` is the default or the user.
#' @examples
#' # Synthetic data
#' people <- twin_simulate(mz = 50, dz = 50, seed = 1)
#' prior <- twin_hlm(y ~ 1 + (1 | fam), people,
#'   zyg = "zyg", structure = "ace", sample_prior = "only", seed = 1
#' )
#' prior_summary(prior)
#' heritability(prior, point = "mean")
#' plot(prior)
#' @name twin_hlm_priors
NULL
