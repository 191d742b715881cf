#' Pathway and longitudinal models, and model syntax
#'
#' The `model` of [twin_sem()] restricts the covariances of several traits, within each component.
#' Every trait keeps its own mean and slopes. Every model takes any `type`, covariates, siblings,
#' missing values and groups, in any units, and needs no starting values.
#'
#' | `model` | Each component is |
#' |---|---|
#' | `NULL` | Free, as in a Cholesky model |
#' | `"common"` | Its part of `factors` latent traits of variance 1, plus a variance per trait |
#' | `"independent"` | Its own `factors` factors, plus a variance per trait |
#' | `"simplex"` | Carried from wave to wave with innovations, plus one variance for all waves |
#' | `"growth"` | Its part of a `level` at time 0 and a `slope`, plus a variance per wave |
#'
#' List waves in their order. Unlike umx's, the simplex model carries E too. Each further factor of
#' the independent pathway leaves out one more of the first traits, which stops them rotating.
#'
#' [heritability()][heritability.twin_sem] has the shares of the traits and factors, [twin_paths()]
#' the paths, and [twin_compare()] the fit. Models with paths have local optima, so the search
#' starts from many points. A factor's sign is set so that it loads positively on the whole.
#'
#' @section Syntax:
#' Any other model is written as in lavaan, which must be installed.
#'
#' | Line | Means |
#' |---|---|
#' | `f =~ a + b + c` | A factor, whose loadings are common to the components |
#' | `y ~ x` | A regression, which is common to the components |
#' | `a ~~ b` | A covariance, which is split among them, as every variance is |
#' | `block: A` | The lines that follow belong to A alone |
#' | `1 * a`, `NA * a`, `k * a` | A fixed value, a freed one, and a label. Equal labels are equal |
#' | `indirect := k * m` | A quantity to report, with its interval |
#'
#' As in `lavaan::sem()`, a factor's first loading is 1, and factors and traits that nothing
#' explains covary. A fixed variance is the total over the components. An outcome's residual does
#' not covary with its predictors, so `"y ~ x"` is the direction-of-causation model. That needs
#' traits that differ in their mix of A, C and E, and favours the more reliable trait as the cause.
#'
#' Means and covariates come from the formula. Inequalities, and equalities other than between two
#' labels, are refused. So is a model that is not identified, with the parameters at fault named.
#'
#' @seealso `vignette("multivariate")`
#' @examplesIf requireNamespace("lavaan", quietly = TRUE)
#' # Synthetic data: three noisy measures of one trait
#' people <- twin_simulate(mz = 300, dz = 300, seed = 1)
#' people[c("a", "b", "c")] <- people$y + stats::rnorm(3 * nrow(people))
#' common <- twin_sem(cbind(a, b, c) ~ 1, people, "fam", "zyg", model = "common")
#' twin_paths(common, standardized = TRUE)
#'
#' equal <- update(common, model = "f =~ 1 * a + 1 * b + 1 * c")
#' anova(equal, common)
#' @name twin_sem_models
NULL

#' Sex limitation and moderation
#'
#' In [twin_sem()], `group` gives each group its own components, and `moderator` lets them vary with
#' something measured. `anova()` and `summary()` test both.
#'
#' @section Groups:
#' Each group has its own mean, or thresholds. Write `age * sex` for its own slopes too.
#'
#' | `equal` | The groups share | Tested against the row above as |
#' |---|---|---|
#' | `"none"` | The shared environment, but genes correlate by a free `rG` | |
#' | `"genes"` | The same genes too, whose effects differ in size | Same genes? |
#' | `"shares"` | Everything but each trait's scale | Same shares? |
#' | `"variances"` | Everything | Same variance? |
#'
#' `rG` comes from relatives in different groups, such as twins of opposite sex. With fewer than 20
#' such pairs it is 1. They give one correlation, so only one component's can be free: that of D or
#' C in a model without A, and that of C under `equal = "only genes"`. A liability has no scale,
#' and so no test of one.
#'
#' With several traits, a component that the groups share has the same correlations in each, so the
#' order of the traits plays no part (Neale, Røysamb and Jacobson 2006). In a
#' [model][twin_sem_models] with paths, each group has its own. Without bounds or without
#' components, relatives in different groups get a free covariance, or the average of the two
#' groups' if they are fewer than 20 pairs.
#'
#' If the data have no column for `group = "sex"`, labels such as MZFF and DZMM give the sex of
#' same-sex pairs. Opposite-sex pairs need the column, since registries differ in whom DZFM puts
#' first.
#'
#' @section Moderators:
#' Each path is linear in the columns of `moderator`, which may be factors or splines (Purcell
#' 2002). The mean gains each term, and the square of each number. Where relatives differ on a
#' moderator, the mean also gains the relative's value, with separate slopes for each kind of
#' relative (van der Sluis, Posthuma and Dolan 2012). Without those terms, a moderator that shares
#' genes or environment with the trait shows moderation where there is none. `predict()` on new data
#' takes relatives to be average.
#'
#' `anova()` tests all moderation and each component's. "Scale only" tests whether it is enough to
#' stretch all paths alike, which leaves the shares as they are. Skew and floors do that, so a
#' moderation that passes this test may be an effect of the scale of measurement.
#'
#' A moderator that is also a trait, as in `cbind(ses, iq) ~ 1` with `moderator = ~ ses`, gives the
#' bivariate model: the paths that it shares with the trait are moderated too, and the mean gains
#' nothing. A curved main effect then shows as moderation of the shared paths. Other traits enter as
#' Cholesky paths, in their order.
#'
#' A liability has variance 1 at the moderators' means. A binary trait cannot show a change of
#' scale, so its E is not moderated. `moderator` cannot be combined with `model` or with
#' `bounded = FALSE`.
#'
#' @examplesIf requireNamespace("mets", quietly = TRUE)
#' data(twinbmi, package = "mets")
#' by_sex <- twin_sem(bmi ~ age, twinbmi, id = "tvparnr", zyg = "zyg", group = "gender")
#' anova(by_sex)
#'
#' women <- twinbmi[twinbmi$gender == "female", ]
#' by_age <- twin_sem(bmi ~ 1, women, "tvparnr", "zyg", type = "ae", moderator = ~age)
#' heritability(by_age, at = list(age = c(35, 45, 55)))
#' @name twin_sem_groups
NULL
