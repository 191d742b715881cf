#' Polygenic scores, probands and relatives' effects
#'
#' How [twin_sem()] fits a polygenic score as a trait, families that were recruited through a
#' patient, and the effects of siblings and parents on each other's traits. `vignette("designs")`
#' has a worked example of each.
#'
#' @section A polygenic score as a trait:
#' A score in `cbind()` has only additive genetic variance, and each MZ pair has one value of it. So
#' [genetic_cor()] gives its genetic correlation with the other traits.
#'
#' A trait is taken for a score if its MZ twins correlate about 0.99 or more, and its DZ
#' twins do not. The same holds if only one twin of each MZ pair has a value. MZ twins' values are
#' averaged, and pairs that differ widely are counted in a note. `as.numeric(pgs)` fits it as any
#' other trait.
#'
#' A model without A cannot hold a score, so [anova()][anova.twin_sem] has no test of A.
#'
#' Scores can serve as instruments in a model of the direction of causation (DoC), as in Mendelian
#' randomisation (MR). The two such models are MR-DoC (Minică et al. 2018) and MR-DoC2
#' (Castro-de-Araujo et al. 2023):
#'
#' | Model | Traits | `model` |
#' |---|---|---|
#' | MR-DoC | `cbind(pgs, x, y)` | `"x ~ pgs; y ~ x + pgs; x ~~ y; block: E; x ~~ 0 * y"` |
#' | MR-DoC2 | `cbind(g1, g2, x, y)` | `"x ~ g1 + y; y ~ g2 + x; x ~~ y"` |
#'
#' MR-DoC lets the score act on `y` directly, and assumes that nothing in a person's own environment
#' acts on both `x` and `y`. Error in measuring `x` biases its effect towards 0. MR-DoC2 lets each
#' trait cause the other, and assumes that each score acts directly on its own trait alone.
#'
#' @section Probands:
#' Families that came through a clinic or a register of patients hold no pairs in which nobody is
#' affected. The fit corrects for this ascertainment: each family's likelihood is divided by its
#' chance of being recruited, and the population's `prevalence` sets the threshold. A proband is a
#' person through whom a family was found.
#'
#' | How families were found | Arguments |
#' |---|---|
#' | Every affected person was found, as in a national register | `prevalence` |
#' | Some patients were found, and then their relatives | `prevalence` and `proband` |
#' | By a high or low value of a continuous trait | `proband` |
#' | By every value of a continuous trait above a cut-off | `prevalence`, the share above it |
#'
#' Mark every person who was found independently of their relatives, even if that makes two in one
#' family. Such a family counts once for each, and the intervals allow for that. Do not pick one
#' proband from each pair of a complete register, which would halve the concordant pairs.
#'
#' The higher level of a binary trait is the affected one. For an ordered trait, `prevalence` is the
#' share at or above the lowest level that brought a family in. Of several traits, the first
#' categorical one is taken to have recruited the families, or else the first.
#'
#' With covariates, `prevalence` is that of the whole population. Recruited families say little of
#' a covariate's effect, so prefer to give each group its own prevalence, as in
#' `group = "sex", equal = "shares", prevalence = c(F = 0.01, M = 0.04)`. The intervals take the
#' prevalence as known: try the ends of its range too.
#'
#' A continuous trait shows no sure sign of having been selected. Fitted without these arguments,
#' such a sample gives far too low a heritability.
#'
#' Probands cannot be combined with a moderator, a time to an event, or means in `model`.
#'
#' @section Siblings' effects:
#' `model = "y ~ b * sibling.y"` is the sibling interaction model (Carey 1986). It lets the trait of
#' each twin or sibling act on the trait of each other one in the same home. The path `b` is kept
#' between -0.9 and 0.9. A positive `b` is imitation. A negative `b` is a contrast effect, either
#' between the children or in the eye of the parent who rates them. `y ~ sibling.x` is the effect of
#' a sibling's other trait.
#'
#' A contrast lowers rDZ, as dominance does. The only difference is that a contrast gives MZ twins
#' less variance than DZ twins. So by default the variances have no bounds, and a negative `c2`
#' stands for dominance. The test of `b` then holds whether there is dominance or a shared
#' environment, but it needs thousands of pairs. `type = "ae"` is far more precise, but takes any
#' dominance for a contrast, and any shared environment for imitation.
#'
#' A co-twin who has no row, and a sibling whose row has no value, still have their effects.
#' Siblings whom the data do not list have none. The path acts on the part of the trait that the
#' covariates do not explain.
#'
#' @section Parents' effects, and children of twins:
#' `model = "y ~ p * parent.x"` lets each birth parent's `x` act on a child's `y`. `mother.x` and
#' `father.x` have a path each. The data need a row per person, with `person`, `mother` and
#' `father`; see [twin_pedigrees]. Nobody need have both traits, and a parent without a row still
#' has an effect.
#'
#' The genetic covariance of `x` and `y` is free, so `p` is the effect beyond the genes that a
#' parent passes on. The evidence for it is that a child is more like the parent than like the
#' parent's MZ twin. Some parts of a variance or covariance could not be seen in any two people of
#' the data. If nobody has both traits, their covariance in E is one such part. These are fixed at
#' 0, and a note lists them.
#'
#' If spouses are alike in `x`, shared genes can look like a parent's effect. So where at least 20
#' couples have `x`, their correlation is estimated, as the path `x ~ spouse.x`. Otherwise it is
#' taken as 0, unless `assortment` gives a number. The model links relatives through one marriage,
#' or through the marriages of two siblings. Links through more marriages are far smaller, and are
#' left out.
#'
#' For one trait in two generations, give the parents' values one column and the children's another.
#'
#' @section Reading a model with relatives' effects:
#' [twin_paths()] gives the paths, and [anova()][anova.twin_sem] tests them. The shares of
#' [heritability()] are those of a person's own part, before the relatives' effects, and its `rMZ`
#' and `rDZ` include those effects. Such a model cannot have a moderator, or the effects of both
#' siblings and parents.
#'
#' Some groups divide families, as the sexes do. Such a `group` cannot be combined with a parent's
#' effect. To combine it with a sibling's effect, give a `type`.
#'
#' If the data show signs of such an effect and your model lacks it, the summary names the model to
#' try.
#'
#' @seealso [twin_cotwin()] for a score's effect within families, [twin_bootstrap()], [twin_pool()]
#'   and [twin_simulate()].
#' @examples
#' # Synthetic data throughout
#' people <- twin_simulate(500, 500, score = list(effect = 0.3), seed = 1)
#' genetic_cor(twin_sem(cbind(pgs, y) ~ 1, people, "fam", "zyg"))
#'
#' patients <- twin_simulate(5000, 5000, prevalence = 0.02, probands = TRUE, seed = 1)
#' twin_sem(y ~ 1, patients, "fam", "zyg", prevalence = 0.02)
#'
#' rated <- twin_simulate(1000, 1000, h2 = 0.7, c2 = 0, relatives = list(sibling = -0.2), seed = 1)
#' twin_paths(twin_sem(y ~ 1, rated, "fam", "zyg", type = "ae", model = "y ~ b * sibling.y"))
#' @encoding UTF-8
#' @name twin_designs
NULL
