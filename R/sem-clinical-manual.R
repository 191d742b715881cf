#' Diagnoses, ordered items, floors and times to an event
#'
#' How [twin_sem()] fits traits that are not simply continuous. Covariates, single twins, siblings,
#' missing values, groups and weights work as for any trait. `vignette("clinical")` has examples.
#'
#' @section Binary and ordered traits:
#' A logical, an ordered factor, or a number with two values or with three or four whole ones, is
#' taken as a normal liability of
#' variance 1, cut by thresholds. Its twin correlations are tetrachoric or polychoric, and its
#' coefficients are probit coefficients. `summary()` adds the concordances of a binary trait.
#'
#' Any mix of continuous, censored, binary and ordered traits can stand in `cbind()`, under any
#' `model`. Each trait has thresholds of its own and a liability of variance 1, so a simplex model
#' describes the standardised liabilities. A growth model lets their variance change, and takes the
#' residual variance to be the same at every wave, as a probit mixed model does. In the types
#' `"flex"` and `"sat"`, a mix has its own means and thresholds for each kind of twin, but one set
#' of variances.
#'
#' @section Floors, ceilings and detection limits:
#' `y | cens(column) ~ x` says that some values of `y` are only limits. The column holds `"left"` or
#' -1 where the true value is at most `y`, `"right"`, 1 or `TRUE` where it is at least `y`, and
#' `"none"`, 0 or `FALSE` elsewhere. For several traits write `cbind(a | cens(ca), b)`. Shares,
#' predictions and simulations are those of the uncensored trait, which is taken to be normal.
#'
#' @section The likelihood:
#' A family's likelihood is the normal density of its exact values, times the probability of its
#' categorical and censored values given those. The fit prints which of three forms it used.
#'
#' | Form | For a family with | Intervals and tests |
#' |---|---|---|
#' | Exact | At most four categorical or censored values | Profile likelihood |
#' | Pairwise | More | The same, scaled by the sandwich |
#' | Approximate | More, where people drop out or families are large | Profile likelihood |
#'
#' The pairwise likelihood multiplies those of all pairs of a family's `n` values, each raised to
#' the power `1 / (n - 1)`. Families with exactly four such values are slow to integrate. Where
#' there are more than about 6,000 different ones for binary traits, or 250 for ordered ones with
#' covariates, they count as having more.
#'
#' The approximate likelihood is that of the whole family, by expectation propagation. Its shares
#' are within about 0.01 of the exact ones. `pairwise = FALSE` uses it wherever the exact form is
#' out of reach, and `pairwise = TRUE` takes pairs in every family with more than two such values.
#' `anova()` refits its models as needed, so that they share one likelihood.
#'
#' @section Dropout:
#' The pairwise likelihood is wrong if the values that were seen predict which are missing, as when
#' cases leave a study. The whole family's likelihood is right then, whether it is a person's own
#' answers that count or a relative's. So it is the default where a test finds such a dependence,
#' at the 10% level over all traits, and no family has more than `r most_default_cells` categorical
#' or censored values.
#'
#' Keep the rows of those who left, with `NA` for their later waves. No method can allow for leaving
#' that depends on the missing values themselves.
#'
#' @section Pairwise and weighted likelihoods:
#' These are not the probability of the data, so the sandwich is used whatever `robust` says.
#'
#' * A profile's critical value is multiplied by the quantity's sandwich variance over its model
#'   variance.
#' * A likelihood ratio is referred to the scaled chi-square that has its mean and variance
#'   (Satterthwaite). The `chisq` shown has the same p-value on the usual `df`.
#' * `logLik()` has as its `df` the effective number of parameters, the trace of the sandwich over
#'   the model variance. `AIC()` and `BIC()` then compare models of the same data and weights
#'   that have the same form of likelihood, and no others.
#'
#' @section Time to an event:
#' `Surv(time, status) ~ x`, or `Surv(entry, time, status) ~ x` with delayed entry, fits one binary
#' trait for each of the `times`: whether the event had happened by then. `times` defaults to the
#' quartiles of the cases' times. `cause` names the event, and any other event counts as no.
#' Censoring is 0, `FALSE`, a label such as `"censored"` or `"alive"`, or else a factor's first
#' level, unless only the alphabet put it first. The fit prints how it read the status.
#'
#' A pair enters at a time if both statuses are known by then, weighted by the inverse of the chance
#' of that. The chance is estimated within each zygosity and cell of the categorical covariates, and
#' allows for twins being censored together or apart. Cells of fewer than 50 pairs are pooled.
#' Where a numeric covariate predicts censoring, as the year of birth does in a registry, each cell
#' is also cut into slices of 100 pairs or more by that covariate. People whose value of it leaves
#' no chance of being followed to a time are not used at that time, and nor is a slice that enters
#' after 5% of the events by then, or in which very few are followed. `robust = FALSE` leaves
#' numeric covariates out of the chance.
#'
#' Censoring must not depend on anything outside the formula that predicts the event.
#' A cell whose follow-up ends before a time is not used at that time, and the fit names it. With
#' delayed entry, people without a relative in the data are not used, and risks are for those who
#' were free of events when the first ten pairs had entered.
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
