#' Diagnoses, ordered items, floors and times to an event
#'
#' How [twin_sem()] fits traits that are not simply continuous. Covariates, single twins, siblings,
#' missing values, groups and weights work as for any trait. `vignette("clinical")` has examples.
#'
#' @section Binary and ordered traits:
#' These are fitted by the liability-threshold model: the trait is a normal liability of variance 1,
#' which thresholds cut into categories. That applies to a logical, an ordered factor, a number with
#' two values, and a number with three or four values that are whole. The twin correlations are
#' tetrachoric or polychoric correlations, and the coefficients are probit coefficients. `summary()`
#' adds the concordances of a binary trait.
#'
#' Any mix of continuous, censored, binary and ordered traits can stand in `cbind()`, under any
#' `model`. Each categorical trait has thresholds of its own and a liability of variance 1, so a
#' simplex model describes the standardised liabilities. A growth model lets the liability's
#' variance change, and takes the residual variance to be the same at every wave, as a probit mixed
#' model does. In the types `"flex"` and `"sat"`, a mix of traits has its own means and thresholds
#' for each kind of twin, but one set of variances.
#'
#' @section Floors, ceilings and detection limits:
#' `y | cens(column) ~ x` says that some values of `y` are censored: they are only limits on the
#' true value. For several traits, write `cbind(a | cens(ca), b)`.
#'
#' | The column holds | The true value is |
#' |---|---|
#' | `"left"` or -1 | At most `y`, as at a floor |
#' | `"right"`, 1 or `TRUE` | At least `y`, as at a ceiling |
#' | `"none"`, 0 or `FALSE` | Equal to `y` |
#'
#' Shares, predictions and simulations are those of the uncensored trait, which is taken to be
#' normal.
#'
#' @section The likelihood:
#' A family's likelihood is the normal density of its exact values, times the probability of its
#' categorical and censored values given those. That probability is slow to compute if a family has
#' many such values. A pair of twins with three ordered items, for example, has six. So the
#' likelihood has three forms, and the fit prints which it used.
#'
#' | Form | Used for a family with | Intervals and tests |
#' |---|---|---|
#' | Exact | At most four categorical or censored values | Profile likelihood |
#' | Pairwise | More | Profile likelihood, scaled by the sandwich |
#' | Approximate | More, where people drop out or families are large | Profile likelihood |
#'
#' Families with exactly four such values are already slow. They are treated as having more than
#' four if there are many different ones: over about 6,000 for binary traits, or over 250 for
#' ordered traits with covariates.
#'
#' The pairwise likelihood takes a family's `n` values two at a time. It multiplies the likelihoods
#' of all those pairs, each raised to the power `1 / (n - 1)`. `pairwise = TRUE` uses it in every
#' family with more than two categorical or censored values.
#'
#' The approximate likelihood is that of the whole family, computed by expectation propagation. Its
#' shares are within about 0.01 of the exact ones. `pairwise = FALSE` uses it wherever the exact
#' form is out of reach.
#'
#' `anova()` refits its models as needed, so that they all have the same form of likelihood.
#'
#' @section Dropout:
#' The pairwise likelihood is biased if the values that were seen predict which are missing, as when
#' cases leave a study. The likelihood of the whole family is still right then, whether leaving
#' depends on a person's own answers or on a relative's. So the fit tests for such dropout, at the
#' 10% level over all traits. If it finds it, the whole family's likelihood is the default, provided
#' that no family has more than `r most_default_cells` categorical or censored values.
#'
#' Keep the rows of those who left, with `NA` for their later waves. No method can allow for leaving
#' that depends on the missing values themselves.
#'
#' @section Pairwise and weighted likelihoods:
#' These likelihoods are not the probability of the data, so their usual intervals and tests do not
#' hold. They are corrected by the sandwich estimator, whatever `robust` says.
#'
#' * For a profile-likelihood interval, the critical value is multiplied by a ratio: the quantity's
#'   sandwich variance over its variance under the model.
#' * A likelihood ratio is compared with a scaled chi-square distribution that has the same mean and
#'   variance (Satterthwaite's method). The `chisq` shown is the value that gives the same p-value
#'   on the usual `df`.
#' * The `df` of `logLik()` is the effective number of parameters, which is the trace of the
#'   sandwich variance over the model's variance. `AIC()` and `BIC()` can then compare only models
#'   that have the same data, the same weights and the same form of likelihood.
#'
#' @section Time to an event:
#' `Surv(time, status) ~ x` fits one binary trait for each of the `times`: whether the event had
#' happened by then. With delayed entry, write `Surv(entry, time, status) ~ x`. The default `times`
#' are the quartiles of the cases' times. `cause` names the event. Someone who had another event
#' first (a competing risk) counts as not having had it.
#'
#' A status means censored if it is 0, `FALSE`, or a label such as `"censored"` or `"alive"`.
#' Otherwise a factor's first level means censored, unless it is first only by alphabetical order.
#' The fit prints how it read the status.
#'
#' At each time, the fit uses the pairs in which both twins' statuses are known by then. They stand
#' in for the censored pairs, so each is weighted by the inverse of its chance of being known
#' (inverse probability of censoring weighting). **Censoring must not depend on anything outside the
#' formula that predicts the event.**
#'
#' The chance is estimated within cells, which are the combinations of zygosity and the categorical
#' covariates. It allows for twins being censored together or apart. Cells of fewer than 50 pairs
#' are pooled. A numeric covariate can predict censoring too, as the year of birth does in a
#' registry. Each cell is then cut by that covariate into slices of 100 pairs or more.
#' `robust = FALSE` leaves numeric covariates out of the chance.
#'
#' These are not used at a given time:
#'
#' * a cell whose follow-up ends before that time, which the fit names;
#' * people whose numeric covariate leaves them no chance of being followed to that time;
#' * a slice in which very few are followed to that time;
#' * a slice that enters the study after 5% of the events up to that time have happened.
#'
#' With delayed entry, people without a relative in the data are not used. Risks then refer to those
#' who were free of events when the first ten pairs had entered.
#'
#' [heritability()] gains a `time` column. `summary()` gives the cumulative risk as `prevalence`,
#' and the concordances, with profile limits. [plot()][plot.twin_sem] draws the types `"shares"`,
#' `"risk"` and `"concordance"` over time. `anova()` tests a component at all times at once. The
#' model does not relate one time to another, so it has no `model`, [genetic_cor()] or `simulate()`.
#'
#' @references Scheike, Holst and Hjelmborg (2014). Estimating heritability for cause specific
#'   mortality based on twin studies. *Lifetime Data Analysis* 20, 210-233.
#' @examples
#' # Synthetic data: a diagnosis and a score
#' people <- twin_simulate(500, 500, traits = list(rG = 0.7), prevalence = list(y = 0.2), seed = 1)
#' genetic_cor(twin_sem(cbind(y, y2) ~ 1, people, "fam", "zyg", type = "ae"))
#'
#' # A floor at 0
#' people <- twin_simulate(500, 500, limits = c(0, Inf), seed = 1)
#' twin_sem(y | cens(censored) ~ 1, people, "fam", "zyg")
#'
#' # Age at onset, with death as a competing event
#' people <- twin_simulate(2000, 2000, follow_up = list(risk = 0.3), seed = 1)
#' fit <- twin_sem(
#'   Surv(time, status) ~ 1, people, "fam", "zyg", cause = "disease", times = c(70, 80, 90)
#' )
#' heritability(fit)
#' plot(fit, "concordance")
#' @name twin_clinical
NULL
