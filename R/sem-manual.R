#' Pathway and longitudinal models, and model syntax
#'
#' The `model` of [twin_sem()] restricts the covariances of several traits, within each component.
#' Every trait keeps its own mean and slopes, unless lines about the [means][twin_sem_means] say
#' otherwise. Every model takes covariates, siblings, missing values and groups, in any units, and
#' needs no starting values. The types `"u"`, `"flex"` and `"sat"` have no components, so a model
#' with a `block` or a `moderator` needs a type such as `"ace"`.
#'
#' | `model` | Name | Each component, such as A, consists of |
#' |---|---|---|
#' | `NULL` | | Free variances and covariances, as in a Cholesky model |
#' | `"common"` | Common pathway | Its part of the latent traits, plus a variance per trait |
#' | `"independent"` | Independent pathway | Its own factors, plus a variance per trait |
#' | `"simplex"` | Simplex | What the wave before passes on, plus an innovation |
#' | `"growth"` | Latent growth | Its part of a `level` and a `slope`, plus a variance per wave |
#'
#' `factors` sets the number of latent traits or factors. The latent traits of the common pathway
#' model have a variance of 1. In the independent pathway model, the components can differ in their
#' number of factors, as in `factors = c(A = 2, C = 0)`. Its second factor leaves out the first
#' trait, its third leaves out the first two, and so on, which stops the factors from rotating.
#'
#' In the simplex and growth models, list the waves in their order. By default, the growth model's
#' `level` is that of the first wave. Each component of the simplex model also has variance that is
#' specific to a wave, and is of the same size at all waves. E is carried from wave to wave like the
#' other components, which it is not in umx.
#'
#' [heritability()][heritability.twin_sem] gives the shares of the traits and factors,
#' [twin_paths()] gives the paths, and [twin_compare()] gives the fit. The likelihood of a model
#' with paths can have several peaks (local optima), so the search starts from many points. A
#' factor's sign is set so that its loadings are positive on the whole, and alike in all groups.
#'
#' @section Changing a named model:
#' Lines of syntax after the name change that model. For example,
#' `model = c("common", "block: C", "F1 ~~ 0 * F1")` takes the shared environment out of the common
#' factor. [twin_syntax()] prints the lines that a model has.
#'
#' Each term that you add replaces the model's own, and is free unless you give it a value. Fixing a
#' variance at 0 fixes its covariances at 0 too. After `"cholesky"`, lines can name either the
#' covariances or the paths that [twin_paths()] lists, as in `A1 =~ 0 * b`.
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
#' | `a ~~ b` | A covariance, which is split among the components, as every variance is |
#' | `f ~ 1` | A mean; see [twin_sem_means] |
#' | `f ~ sex` | The direct effect of a covariate; see [twin_sem_means] |
#' | `block: A` | The lines that follow belong to A alone |
#' | `1 * a` | A path that is fixed at a value |
#' | `NA * a` | A path that is free, where the default would fix it |
#' | `k * a` | A path with the label `k` |
#' | `c(k, m) * a`, `c(1, NA) * a` | A label or value for each group, in the order of levels |
#' | `data.age1 * a` | A definition variable: each person's own value of a column in `times` |
#' | `indirect := k * m` | A quantity to report, with its interval |
#' | `k == 2 * m`, `k * m > 0` | A constraint, with any arithmetic on each side |
#'
#' The defaults are those of `lavaan::sem()`:
#'
#' * A factor's first loading is 1.
#' * Factors that nothing explains covary with each other. So do the final outcomes, and so do the
#'   predictors that no `~~` line names.
#' * A trait that no line names covaries with every variable that nothing explains.
#'
#' Each component takes its defaults from the lines outside any block, and from the paths in its own
#' block. So `"block: A; g =~ a + b + c"` gives A one factor, and leaves C and E unrestricted.
#'
#' An outcome's residual does not covary with its predictors, so `"y ~ x"` is the
#' direction-of-causation model. That needs traits that differ in their mix of A, C and E, and
#' favours the more reliable trait as the cause.
#'
#' A model that is not identified is refused, with the parameters at fault named.
#'
#' @section Labels and constraints:
#' Terms with the same label are equal, in all groups.
#'
#' A variance outside any block is split among the components, so a label on it can mean two things.
#' If two split variances have the same label, they are equal in each component. If a split variance
#' shares its label with a variance in `block: A`, its A part equals that variance. Everywhere else,
#' a split variance stands for its total over the components: where it is fixed, where a path has
#' its label, and in arithmetic. So `f ~~ 1 * f` says that the parts of `f` add up to 1.
#'
#' Arithmetic may use `sqrt()`, `exp()`, `log()` and `abs()`, and works in the traits' own units.
#'
#' A definition or a constraint applies in each group that has all of its labels. If no group has
#' them all, it applies once, and its `group` is `"all"`. An example is `gap := k - m`, where `k`
#' labels a path in women and `m` labels it in men.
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
#' In [twin_sem()], `group` gives each group its own components. With `group = "sex"`, that is the
#' sex limitation model. `moderator` lets the components vary with something measured, as in a model
#' of gene-environment interaction (GxE). `anova()` and `summary()` test both.
#'
#' @section Groups:
#' Each group has its own mean, or thresholds. Write `age * sex` for its own slopes too.
#'
#' | `equal` | What the groups have in common | Its test against the row above |
#' |---|---|---|
#' | `"none"` | The shared environment | |
#' | `"genes"` | The same genes too, whose effects may differ in size | Same genes? |
#' | `"shares"` | Everything but each trait's scale | Same shares? |
#' | `"variances"` | Everything | Same variance? |
#'
#' For the sexes, `"none"` is the general sex limitation model, in which their genes have a free
#' correlation, `rG`. "Same genes?" tests for qualitative sex differences, and "Same shares?" for
#' quantitative ones. `"shares"` is the scalar sex limitation model. A liability has no scale, so it
#' has no test of "Same variance?".
#'
#' Unless you give a `type`, twins of opposite sex keep their own covariance in the last two models,
#' and "Same shares?" is tested against the first row.
#'
#' `rG` comes from relatives who are in different groups, such as twins of opposite sex. With fewer
#' than 20 such pairs it is fixed at 1. These pairs give only one correlation, so only one component
#' can have a free correlation between the groups. That component is usually A. In a model without A
#' it is D or C, and under `equal = "only genes"` it is C.
#'
#' If the data have no column for `group = "sex"`, labels such as MZFF and DZMM give the sex of
#' same-sex pairs. Opposite-sex pairs need the column, since registries differ in which twin DZFM
#' puts first.
#'
#' @section Groups with several traits:
#' "Same correlations?" tests whether the groups have the same correlations between the traits,
#' within each component. The two tests after it leave those correlations free, so that they ask
#' only about shares and variances. In a model with paths, or with `bounded = "matrices"`, one test
#' covers both shares and correlations.
#'
#' Where the groups share a component, it has the same correlations between the traits in each
#' group, so the order of the traits plays no part (Neale, Røysamb and Jacobson 2006). In a
#' [model][twin_sem_models] with paths, each group has its own correlations.
#'
#' In a model without bounds or without components, relatives in different groups get a free
#' covariance. If they are fewer than 20 pairs, they get the average of the two groups' covariances.
#'
#' @section Moderators:
#' A moderator is what OpenMx calls a definition variable. Each path is a linear function of the
#' columns of `moderator`, which may be factors or splines (Purcell 2002).
#'
#' The model of the mean gains each term of `moderator`, and the square of each numeric one. Where
#' relatives differ on a moderator, it also gains the relative's value, with a separate slope for
#' each kind of relative (van der Sluis, Posthuma and Dolan 2012). Without those terms, a moderator
#' that shares genes or environment with the trait would show moderation where there is none.
#' `predict()` on new data takes the relatives to be average.
#'
#' `anova()` tests all moderation together, and that of each component. Its row "Scale only" tests a
#' simpler model, in which the moderator stretches all paths alike and the shares stay the same.
#' Skew and floors have that effect. So if "Scale only" is not rejected, the moderation may come
#' from the scale of measurement.
#'
#' A floor does more than stretch the paths, and can look like moderation of any of them. So where
#' 1% or more of a trait's values, and at least five, sit at an end of its scale, they are taken as
#' censored. On a scale of whole numbers, a score of 0 then stands for anything below 0.5. Wrap the
#' trait in `as.numeric()` or `I()` to fit it as it is.
#'
#' A moderator can also be a trait, as in `cbind(ses, iq) ~ 1` with `moderator = ~ ses`. That is the
#' bivariate moderation model. The paths that `ses` shares with `iq` are moderated too, and nothing
#' is added to the mean. If the main effect of `ses` is curved, that shows as moderation of the
#' shared paths. Any other traits enter with Cholesky paths, in their order.
#'
#' A liability has variance 1 at the moderators' means. A binary trait cannot show a change of
#' scale, so its E is not moderated. `moderator` cannot be combined with `bounded = FALSE`, or with
#' each person's own `times`.
#'
#' A term such as `I(age - mean(age))` keeps the values that it had in the fit. Some terms sort a
#' column into classes or look it up, as `I(postcode %in% urban)` does. Tables and plots then show
#' the values of the term, here `TRUE` and `FALSE`.
#'
#' @section Moderators in a structure:
#' A moderator can be combined with a [model][twin_sem_models]. Each component of each factor and
#' trait is then written as a path from a source, such as `A_F1` for the genes of the factor `F1`.
#' Every free path is moderated, and fixed paths stay fixed.
#'
#' * If a factor's sources are moderated, its first loading is not. Otherwise a change in the
#'   loadings could not be told from a change in the sources.
#' * Labels, and a factor's fixed variance, refer to the values at the moderators' means. Paths that
#'   are equal have equal slopes too.
#' * Variables that covary must have all their variances and covariances free.
#' * `anova()` also tests the moderation of the paths that the components share.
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
