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
#' | `shape` | The shape; for the inverse Gaussian, over the median response | `gamma(0.01, 0.01)` |
#' | `ndt` | The shift | flat, from 0 to the smallest response |
#' | `bs` | The diffusion model's boundary separation | `gamma(1, 1)` |
#' | `bias`, `ar` | Its starting point; the autocorrelation | flat |
#' | `b_sigma`, `sd` | Slopes and SDs on log sigma, or another parameter | `student_t(3, 0, 2.5)` |
#'
#' Each is cut to its parameter's range.
#' The widths for slopes' SDs and for `b_sigma` are per SD of their variable. Where the formula for
#' sigma gives each group its own SD, as `sigma ~ cond` does, each has class `sigma`.
#'
#' @section Level and contrasts:
#' For a factor in the group term, the priors are on a person's mean `level` and on the contrasts
#' with the first condition, however the formula codes it. Slopes are likewise centred. This departs
#' from Chen et al. and from brms, whose priors are on the conditions. Two conditions correlate near
#' 1 within a person, and a flat prior on that correlation favours a family variance of zero, at
#' which any correlation fits. That biases twin correlations downward.
#'
#' @section What the priors imply for the shares:
#' Outside `"zygosity"`, every source of variance has the same prior, so no share is favoured:
#' each has a prior mean of 1/3 under `"ace"`. Given a total variance that is
#' small beside the prior's width, as it is once there are data, the shares are close to
#' Dirichlet(1/2, 1/2, 1/2). That leaves room for a share of nearly 0. The example draws them.
#'
#' With several effects, independent priors would all but rule out that a source is absent from
#' every one, and would find genes where there are none. So with *q* effects the prior is multiplied
#' by each source's mean share to the power -(*q* - 1) / 2. The mean shares then have about the
#' prior of one effect's shares. `robust = FALSE`, or your own prior on `sd`, leaves that out.
#'
#' No draw is exactly 0. Where one source is truly absent, its share is therefore a little too high,
#' and the others are too low: see `vignette("methods")`.
#'
#' @section Groups, moderators and models:
#' Every variance of a [model][twin_hlm_models] is the square of an `sd`, in each group and at the
#' moderators' means, and variables that all covary have a `cor` matrix. The mean shares are taken
#' over all groups, and over the variables that have an `sd` in every component.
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
#' A `ratio` shares out a factor's fixed variance, and its prior makes those shares Dirichlet(1/2,
#' 1/2, 1/2). A `link` gives the correlations of variables of which only some covary.
#'
#' @section Setting priors:
#' Give `prior` strings named by class or by parameter, as in
#' `c(b = "normal(0, 1)", b_age = "normal(0, 0.1)", sd = "exponential(2)")`, or the result of
#' `brms::prior()`, whose `class`, `coef`, `group`, `dpar` and `resp` select the parameters.
#' The more specific prior wins. The distributions are `normal`, `student_t`, `cauchy` and
#' `logistic`; for positive parameters also `exponential`, `gamma`, `inv_gamma` and `lognormal`;
#' `beta` for `bias`; and `lkj` for correlations. They take Stan's arguments, and are cut to the
#' parameter's range.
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
