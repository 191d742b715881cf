#' Groups, moderators and factor models of trials
#'
#' In [twin_hlm()], people's latent effects are traits like any others. So `group`, `equal` and
#' `moderator` mean what they do in [twin_sem_groups], and `model` what it does in
#' [twin_sem_models]. Each needs components, and makes `"ace"` the default `structure`. They can be
#' combined, with every family. Where C is absent, that structure puts `h2` too low, and its
#' interval misses too often (see Structures in [twin_hlm()]). So check the evidence for `"ae"`.
#'
#' | Question | Add |
#' |---|---|
#' | Does heritability differ between the sexes? | `group = "sex"` |
#' | Does it change with age? | `moderator = ~ age` |
#' | How heritable is what the tasks share? | `(0 + task \| fam / subj)` and `model = "common"` |
#' | What is new at each wave? | `(0 + wave \| fam / subj)` and `model = "simplex"` |
#' | Is there evidence for any of that? | [twin_compare()][twin_compare.twin_hlm] of the fit |
#'
#' @section Groups and moderators:
#' Both must describe a person, and so be the same on all of their rows. [heritability()],
#' [genetic_cor()][genetic_cor.twin_hlm] and [twin_reliability()][twin_reliability.twin_hlm] have a
#' row for each group, and for each value of `at`. `rG` is the genetic correlation between two
#' groups. `plot()` draws the variances and the shares against a moderator.
#'
#' The model of each effect's mean gains the group, each term of the moderator, and the square of
#' each numeric term. Where relatives differ on the moderator, it also gains the relatives' values.
#'
#' **The noise varies too**, since noisier children would otherwise look less heritable. Each group
#' has its own `sigma` in each zygosity, and the logarithm of `sigma` has a slope on each moderator.
#' The same goes for `beta`, `shape` and `bs`. The effects of sessions or waves have one scale in
#' each group, and one slope on each moderator. A formula for a parameter is fitted as written, so
#' `sigma ~ zyg` makes the noise alike in all groups.
#'
#' Without a `model`, groups and moderators act on a person's mean level and on their contrasts or
#' slopes. Under `equal = "shares"`, they act on the conditions instead. Data with one value per
#' person need the gaussian family, and their noise is part of the unique environment.
#'
#' @section Models:
#' The traits of a named model are the conditions or coefficients of the group terms, over all
#' responses and parameters, as [heritability()] names them. Syntax can also name the contrasts that
#' it lists, in backticks. Effects that no line names covary with each other and with the factors.
#' For the effect of a 0/1 number `x` in each task, write `(0 + task + task:x | fam / subj)`.
#' Each task or condition has its own noise. Waves are taken in the order of their factor's levels,
#' and by `"growth"` at equal steps of time.
#'
#' Factors have rows in [heritability()]. [twin_paths()] lists the paths and whatever `:=` defines,
#' and `plot(fit, type = "paths")` draws them. A model that the effects cannot identify is refused,
#' with the parameters at fault named. Labels can make paths equal, or make variances equal within
#' one group. A covariance is either free or 0. Other constraints, and lines about the means, are
#' refused.
#'
#' A factor fits equally well with either sign, and factors of one kind fit equally well in any
#' order. So each draw's signs and order are set to match the other draws, and nothing switches
#' between draws or chains. The strongest factor comes first, and each loads positively on the
#' whole. If a prior is not centred on 0, it settles its factor's sign instead.
#'
#' @section Questionnaires:
#' `y | thres(gr = item) ~ (0 + item | fam / subj)` with a `model` is an item-response factor model,
#' for up to `r max_effects` items. For items that are answered yes or no, write
#' `y ~ item + (0 + item | fam / subj)`. Each item has its loadings, and its own genes and shared
#' environment. If people answer an item once, its own unique environment is the logistic residual,
#' whose variance is fixed at 3.29. Its shares and standardised paths are then those of its
#' liability. For a longer questionnaire with one factor, use `(1 | fam / subj)` and
#' `disc ~ (1 | item)`.
#'
#' @seealso [twin_hlm_priors] for these models' priors, and `vignette("experiments")`.
#' @examples
#' # Synthetic data
#' fit <- twin_hlm(log(RT) ~ cond + (1 | fam / subj), stroop_synthetic, "zyg",
#'   moderator = ~age, seed = 1
#' )
#' heritability(fit, at = list(age = c(5, 15)))
#' plot(fit)
#' @name twin_hlm_models
NULL
