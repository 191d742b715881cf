#' Pathway and longitudinal models, and model syntax
#'
#' The `model` of [twin_sem()] restricts the covariances of several traits, within each component.
#' Every trait keeps its own mean and slopes, unless lines about the [means][twin_sem_means] say
#' otherwise. Every model takes covariates, siblings, missing values and groups, in any units, and
#' needs no starting values. The types `"u"`, `"flex"` and `"sat"` have no components, so a model
#' with a `block` or a `moderator` needs a type such as `"ace"`.
#'
#' | `model` | Each component is |
#' |---|---|
#' | `NULL` | Free, as in a Cholesky model |
#' | `"common"` | Its part of `factors` latent traits of variance 1, plus a variance per trait |
#' | `"independent"` | Its own `factors` factors, plus a variance per trait |
#' | `"simplex"` | Carried from wave to wave with innovations, plus one variance for all waves |
#' | `"growth"` | Its part of a first `level` and a `slope`, plus a variance per wave |
#'
#' List waves in their order. Unlike umx's, the simplex model carries E too. Each further factor of
#' the independent pathway leaves out one more of the first traits, which stops them rotating.
#' Its components can differ in their number of factors, as in `factors = c(A = 2, C = 0)`.
#'
#' [heritability()][heritability.twin_sem] has the shares of the traits and factors, [twin_paths()]
#' the paths, and [twin_compare()] the fit. Models with paths have local optima, so the search
#' starts from many points. A factor's sign is set so that it loads positively on the whole, and
#' alike in all groups.
#'
#' @section Changing a named model:
#' Lines of syntax after the name change that model, as in
#' `model = c("common", "block: C", "F1 ~~ 0 * F1")`. [twin_syntax()] prints the lines that a model
#' has. Each new term takes the place of the model's own, and is free unless it has a value. A
#' variance that is fixed at 0 takes its covariances with it. After `"cholesky"`, lines can name
#' the covariances, or the paths that [twin_paths()] lists, as in `A1 =~ 0 * b`.
#'
#' A line that changes nothing, or that names a factor that the model lacks, is an error. To add a
#' factor, edit the text of [twin_syntax()].
#'
#' @section Syntax:
#' Any other model is written as in lavaan. Put a name such as `log(y)` in backticks.
#'
#' | Line | Means |
#' |---|---|
#' | `f =~ a + b + c` | A factor, whose loadings are common to the components |
#' | `y ~ x` | A regression, which is common to the components |
#' | `a ~~ b` | A covariance, which is split among them, as every variance is |
#' | `f ~ 1`, `f ~ sex` | A mean, and the direct effect of a covariate. See [twin_sem_means] |
#' | `block: A` | The lines that follow belong to A alone |
#' | `1 * a`, `NA * a`, `k * a` | A fixed value, a freed one, and a label |
#' | `c(k, m) * a`, `c(1, NA) * a` | A label or value for each group, in the order of levels |
#' | `data.age1 * a` | A path that is each person's own value of a column in `times` |
#' | `indirect := k * m` | A quantity to report, with its interval |
#' | `k == 2 * m`, `k * m > 0` | A constraint, with any arithmetic on each side |
#'
#' The defaults are those of `lavaan::sem()`. A factor's first loading is 1. Factors that nothing
#' explains covary, and so do final outcomes, and predictors that no `~~` line names. A trait that
#' no line names covaries with all that nothing explains. Each component takes its defaults from the
#' lines outside blocks and from its own block's paths, so `"block: A; g =~ a + b + c"` leaves C and
#' E unrestricted.
#'
#' An outcome's residual does not covary with its predictors, so `"y ~ x"` is the
#' direction-of-causation model. That needs traits that differ in their mix of A, C and E, and
#' favours the more reliable trait as the cause.
#'
#' A model that is not identified is refused, with the parameters at fault named.
#'
#' @section Labels and constraints:
#' Terms with the same label are equal, in all groups. Two split variances are equal in each
#' component, and one in a block equals that component's part. Everywhere else a split variance
#' stands for its total over the components: where it is fixed, where a path has its label, and in
#' arithmetic. Arithmetic may use `sqrt()`, `exp()`, `log()` and `abs()`, and works in the
#' traits' own units.
#'
#' A definition or a constraint applies in each group that has all of its labels. If no group has
#' them all, as in `gap := k - m`, it applies once, and its `group` is `"all"`.
#'
#' Each equality takes away one parameter, and an inequality none. An interval ends where an
#' inequality does. Constraints that contradict each other are an error, and so is an equality that
#' the others imply.
#'
#' @seealso `vignette("multivariate")`
#' @examples
#' # Synthetic data: three noisy measures of one trait
#' people <- twin_simulate(mz = 300, dz = 300, seed = 1)
#' people[c("a", "b", "c")] <- people$y + stats::rnorm(3 * nrow(people))
#' common <- twin_sem(cbind(a, b, c) ~ 1, people, "fam", "zyg", model = "common")
#' twin_paths(common, standardized = TRUE)
#'
#' equal <- update(common, model = c("common", "F1 =~ k * a + k * b + k * c"))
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
#' Without a `type`, twins of opposite sex keep their own covariance in the last two models, and
#' "Same shares?" is tested against the first row.
#'
#' `rG` comes from relatives in different groups, such as twins of opposite sex. With fewer than 20
#' such pairs it is 1. They give one correlation, so only one component's can be free: that of D or
#' C in a model without A, and that of C under `equal = "only genes"`. A liability has no scale,
#' and so no test of one.
#'
#' With several traits, "Same correlations?" tests the correlations between the traits within each
#' component. The two tests after it leave those free, so that they ask about shares and variances
#' alone. In a model with paths, or with `bounded = "matrices"`, one test covers both shares and
#' correlations.
#'
#' A component that the groups share has the same correlations between traits in each, so the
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
#' A floor does more than stretch the paths, and can look like moderation of any of them. So where
#' 1% or more of a trait's values, and at least five, sit at an end of its scale, they are taken as
#' censored. On a scale of whole numbers, a score of 0 then stands for anything below 0.5. Wrap the
#' trait in `as.numeric()` or `I()` to fit it as it is.
#'
#' A moderator that is also a trait, as in `cbind(ses, iq) ~ 1` with `moderator = ~ ses`, gives the
#' bivariate model: the paths that it shares with the trait are moderated too, and the mean gains
#' nothing. A curved main effect then shows as moderation of the shared paths. Other traits enter as
#' Cholesky paths, in their order.
#'
#' A liability has variance 1 at the moderators' means. A binary trait cannot show a change of
#' scale, so its E is not moderated. `moderator` cannot be combined with `bounded = FALSE`, or with
#' each person's own `times`.
#'
#' A term such as `I(age - mean(age))` keeps the values that it had in the fit. Where a term makes
#' classes of a column or looks it up, as `I(postcode %in% urban)` does, tables and plots show the
#' term's own values.
#'
#' @section Moderators in a structure:
#' With a [model][twin_sem_models], each component of each factor and trait is a path from a source,
#' such as `A_F1`, and every free path is moderated. A factor whose sources vary keeps its first
#' loading as it is, since otherwise its scale could not be told from theirs. Fixed paths stay
#' fixed. Labels, and a factor's fixed variance, give the values at the moderators' means, and equal
#' paths have equal slopes. Variables that covary must have all their variances and covariances
#' free. `anova()` also tests the moderation of the paths that the components share.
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
