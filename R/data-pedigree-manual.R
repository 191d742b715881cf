#' Pedigrees, parents and other relatives
#'
#' [twin_sem()], [genetic_cor()], [twin_scan()] and the ACE structures of [twin_hlm()] take families
#' of any shape. `vignette("families")` has worked examples.
#'
#' @section Pedigrees:
#' Name the columns `person`, `mother` and `father`, with the rows in any order. Relatedness then
#' comes from the whole pedigree, with inbreeding, and with MZ twins in any generation. The parents
#' are the birth parents. One without a row is a founder, and 0, `""` and NA are unknown. Each
#' unknown parent is a different person, except that twins share theirs. People without a value
#' still link their relatives.
#'
#' `id` is needed only where people's ids restart in each family. Otherwise families that share a
#' parent who has a row are joined. [twin_scan()] and [twin_hlm()] read ids as a pedigree if some
#' parents have rows in their children's families, or if `zyg` is left out.
#'
#' A parent of several families has one row, in any of them. A copy in each family is an error.
#'
#' `zyg` may be left out where there are no twins. It can hold:
#'
#' | `zyg` | Read as |
#' |---|---|
#' | Labels, as in [twin_data] | Twins are those of one label and one mother |
#' | 0, or a word such as `"parent"` | No twin |
#' | A blank | No twin. If others are labelled `"sib"`, a child with a blank is left out |
#' | A number for each set of MZ twins, as in SOLAR's `MZTWIN` | Those sets |
#'
#' Numbers that restart in each family could as well be codes for MZ and DZ, so name them in `MZ`.
#'
#' A loop, a repeated id, a person who is both a mother and a father, and MZ twins with different
#' parents are errors that name the people, and their family where the ids restart.
#'
#' C is shared by people of one `household`. Without that column it is shared by siblings, half
#' siblings and theirs included, and not with parents. So adoptees need `household`, in which a
#' blank or 0 means living alone. D, the shares and the implied correlations refer to the variance
#' of people who are not inbred.
#'
#' @section Coefficients of relatedness:
#' In the place of a pedigree, `relatedness` can be
#'
#' - the name of a column with one coefficient per family, which is usually a pair;
#' - a data frame with two columns of ids and one of coefficients, in which other pairs are 0, or a
#'   whole table from KING or PLINK;
#' - a matrix, dense or sparse, named by the people's ids.
#'
#' The last two need `person`, and people whom they lack are left out and counted. The summary says
#' how the coefficients were scaled:
#'
#' | Given | Scale |
#' |---|---|
#' | A matrix, or a table that pairs everyone with themselves | Divided by the mean diagonal |
#' | The same from a pedigree, in which many have the lowest value | Divided by that value |
#' | Pairs in which MZ twins have about 1/2 | Kinship, which is doubled |
#' | Pairs without MZ labels, in a column named for kinship | Kinship, which is doubled |
#'
#' Such names are `kinship`, `kin`, `phi` and `coancestry`. Without MZ labels, coefficients that go
#' up to about 1/4 could be either kind, and are an error until their column has such a name, or one
#' such as `relatedness` or `PI_HAT`.
#'
#' Missing genotypes leave a matrix with small negative eigenvalues, which are set to 0. One below
#' -0.1, or -0.5 in a family of over `r max_family_size`, is an error.
#'
#' C is shared within a `household`, or else within a family of `id`. With neither, the default
#' model is AE. D is 1 above a coefficient of 0.875 and 1/4 above 0.35, which suits twins and
#' siblings but not parents.
#'
#' @section Twins and their parents:
#' Spouses who resemble each other make their children more alike genetically, which a model of
#' random mating takes for C. Where 20 couples have values, [twin_sem()] therefore estimates their
#' correlation, `rspouses`. It assumes that spouses are chosen for the trait, and have been for long
#' enough that its variance is stable (Keller et al. 2009). `assortment = 0.3` supplies the
#' correlation instead, also to a study of twins alone.
#'
#' Parents identify one component more than twins do:
#'
#' | `type` | Beside A and E | Assumed absent |
#' |---|---|---|
#' | `"acde"`, `"acdte"` | C and D, and with siblings T | F |
#' | `"afe"`, `"acfe"`, `"acfte"` | F, and C, and with siblings T | D |
#' | `"adfe"` | F and D | C |
#'
#' F is cultural transmission: a child's trait gains `m` times each parent's. Its share `f2`
#' includes the covariance with the genes that this creates, and can be negative. Where no variance
#' is at its bound, `"acde"`, `"acfe"` and `"adfe"` fit equally well, so the data cannot choose
#' among them.
#'
#' With 20 pairs each of MZ twins, DZ twins and parents with children, the default is `"acfe"`, or
#' `"acfte"` with siblings. The evidence for genes then comes from the twins. `type = "ace"` has
#' much more power, but takes all of a parent's likeness to a child for genes.
#'
#' Assortment and F need one trait, one group, no moderator and families of two generations.
#' Elsewhere spouses are taken as uncorrelated, the fit says so, and its table shows their observed
#' correlation. By default, parents and children then get a correlation of their own in place of F.
#'
#' Parents often vary more or less than their children. Where there are 50 of each, a continuous
#' trait has a scale for each generation, with the same shares in both. With a given `type`, that is
#' done only if their variances differ at the 0.001 level. `robust = FALSE` gives one scale.
#'
#' @section Large families:
#' | Model | People in a family |
#' |---|---|
#' | One continuous trait in a pedigree, with A, C, T and E | `r format_count(max_pedigree_size)` |
#' | AE of complete continuous traits, or of a matrix | `r format_count(max_rotated_family)` |
#' | Any other model, or a categorical trait | `r format_count(max_dense_family)` |
#' | Assortment and [twin_hlm()] | `r max_family_size` |
#'
#' The first row needs bounded variances and no weights, and the first two need one group, and no
#' moderator or known errors. The time of the second grows with the cube of a family's size, once,
#' and that of the third at every step. Where only AE can be fitted it is the default, and the fit
#' says so. A matrix takes 12 bytes for each entry, besides your own copy. [twin_scan()] and
#' `simulate()` need its eigenvectors, which take far longer and allow
#' `r format_count(max_spectral_family)` people.
#'
#' A diagnosis in families of over `r max_family_size` people has the approximate likelihood of
#' [twin_clinical]. Where that would be slow and there are `r least_pairwise_families` families or
#' more, it has the pairwise likelihood of close relatives: those related by at least a tenth, and
#' spouses.
#'
#' Robust intervals rest on the differences between families, so a few large ones gain nothing from
#' them. [twin_scan()] says what a scan of pedigrees costs, and when it has family-wise p-values.
#'
#' @examples
#' # Synthetic twins with their parents
#' people <- twin_simulate(300, 300, pedigree = list(assortment = 0.3), seed = 1)
#' twin_sem(y ~ sex, people, "fam", "zyg", person = "subj", mother = "mother", father = "father")
#' @name twin_pedigrees
NULL
