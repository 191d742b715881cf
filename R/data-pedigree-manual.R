#' Pedigrees, parents and other relatives
#'
#' [twin_sem()], [genetic_cor()], [twin_scan()] and the ACE structures of [twin_hlm()] take families
#' of any shape. `vignette("families")` has worked examples.
#'
#' @section Pedigrees:
#' A pedigree says who everyone's birth parents are. Name its columns in `person`, `mother` and
#' `father`. The rows can be in any order. Relatedness then comes from the whole pedigree, and
#' allows for inbreeding and for MZ twins in any generation. People who have no value of the trait
#' still link their relatives.
#'
#' A parent who has no row is a founder: someone whose own parents are unknown. An unknown parent is
#' written as 0, `""` or NA. Each unknown parent is taken to be a different person, except that
#' twins share theirs. A parent of several families has one row, in any of them. A copy of that row
#' in each family is an error.
#'
#' `id` is needed only where people's ids start again in each family, as when every family has a
#' person 1. Otherwise, families are joined if they share a parent who has a row. [twin_scan()] and
#' [twin_hlm()] read the ids as a pedigree if some parents have rows in their children's families,
#' or if `zyg` is left out.
#'
#' `zyg` may be left out where there are no twins. It can hold these values:
#'
#' | `zyg` | Read as |
#' |---|---|
#' | A label, as in [twin_data] | People with the same label and the same mother are twins |
#' | 0, or a word such as `"parent"` | The person is not a twin |
#' | A blank | The person is not a twin |
#' | A blank for a child, where others are labelled `"sib"` | The child is left out |
#' | A number, as in SOLAR's `MZTWIN` | People with the same number are MZ twins |
#'
#' If those numbers start again in each family, they could as well be codes for MZ and DZ. Then name
#' them in `MZ`.
#'
#' It is an error if someone is their own ancestor, if an id is repeated, if a person is both a
#' mother and a father, or if MZ twins have different parents. The error names the people, and also
#' their family if the ids start again in each.
#'
#' The shared environment (C) is shared by the people of one `household`, in which a blank or 0
#' means living alone. Without that column, C is shared by siblings, by their half siblings and by
#' the half siblings of those, and not with parents. So adoptees need `household`.
#'
#' Dominance (D), the shares and the implied correlations refer to the variance of people who are
#' not inbred.
#' of people who are not inbred.
#'
#' @section Coefficients of relatedness:
#' In the place of a pedigree, `relatedness` can be
#'
#' - the name of a column with one coefficient per family, which is usually a pair;
#' - a data frame with two columns of ids and one of coefficients, in which other pairs are 0, or a
#'   whole table from KING or PLINK;
#' - a matrix, dense or sparse, named by the people's ids.
#' The last two need `person`. People who are not in the table or matrix are left out and counted.
#'
#' Some programs give relatedness, which is 1 for MZ twins. Others give kinship, which is half of
#' that. So the coefficients are rescaled, and the summary says how:
#'
#' | What you give | The coefficients are |
#' |---|---|
#' | A matrix, or a table that pairs everyone with themselves | Divided by the mean diagonal |
#' | The same, if many people share the lowest diagonal | Divided by that value |
#' | Pairs in which MZ twins have about 1/2 | Doubled |
#' | Pairs without MZ labels, in a column named for kinship | Doubled |
#'
#' The second row is the case of a matrix made from a pedigree. The names for kinship are `kinship`,
#' `kin`, `phi` and `coancestry`. Without MZ labels, coefficients that go up to about 1/4 could be
#' of either kind. They are an error until their column has one of those names, or a name such as
#' `relatedness` or `PI_HAT`.
#'
#' Missing genotypes give a matrix small negative eigenvalues, which are set to 0. An eigenvalue
#' below -0.1 is an error. In a family of over `r max_family_size` people, that limit is -0.5.
#'
#' C is shared within a `household`, or else within a family of `id`. With neither, the default
#' model is AE. Two people share all of D if their coefficient is above 0.875, and 1/4 of it if
#' their coefficient is above 0.35. That is right for twins and siblings, but not for parents and
#' their children.
#' siblings but not parents.
#'
#' Spouses who resemble each other (assortative mating) make their children more alike genetically.
#' A model of random mating would take that for C. So where at least 20 couples have values,
#' [twin_sem()] estimates their correlation, `rspouses`. It assumes that spouses are chosen for the
#' trait itself, and that this has gone on for long enough that the trait's variance is stable
#' (Keller et al. 2009). You can supply the correlation instead, as in `assortment = 0.3`, even in a
#' study of twins alone.
#'
#' With parents, a model can have one more component than with twins alone. This is the extended
#' twin family design. The types with a twin environment (T) need siblings too.
#'
#' | `type` | Components beside A and E | Assumed absent |
#' |---|---|---|
#' | `"acde"` | C and D | F |
#' | `"acdte"` | C, D and T | F |
#' | `"afe"` | F | C and D |
#' | `"acfe"` | C and F | D |
#' | `"acfte"` | C, F and T | D |
#' | `"adfe"` | D and F | C |
#'
#' F is cultural transmission: a child's trait gains `m` times the trait of each parent. That also
#' makes the child's environment covary with their genes. The share `f2` includes this covariance,
#' and can be negative. Where no variance is at its bound, `"acde"`, `"acfe"` and `"adfe"` fit
#' equally well, so the data cannot choose among them.
#'
#' With 20 pairs each of MZ twins, DZ twins and parents with children, the default is `"acfe"`, or
#' `"acfte"` with siblings. The evidence for genes then comes from the twins. `type = "ace"` has
#' much more power, but takes all of a parent's likeness to a child for genes.
#'
#' Assortative mating and F need one trait, one group, no moderator and families of two generations.
#' Any other fit takes spouses to be uncorrelated, says so, and shows their observed correlation in
#' its table. By default, parents and children then get a correlation of their own in place of F.
#'
#' Parents often vary more or less than their children. So with at least 50 parents and 50 children,
#' a continuous trait has its own scale in each generation, with the same shares in both. If you
#' give a `type`, that is done only if the two variances differ at the 0.001 level. `robust = FALSE`
#' gives both generations one scale.
#' done only if their variances differ at the 0.001 level. `robust = FALSE` gives one scale.
#'
#' | Model | Most people in a family |
#' | Model | People in a family |
#' |---|---|
#' | One continuous trait in a pedigree, with A, C, T and E | `r format_count(max_pedigree_size)` |
#' | AE of complete continuous traits, or of a matrix | `r format_count(max_rotated_family)` |
#' | Any other model, or a categorical trait | `r format_count(max_dense_family)` |
#' | Assortment and [twin_hlm()] | `r max_family_size` |
#' The first two rows need one group, no moderator and no known standard errors. The first also
#' needs bounded variances and no weights. Where the families are so large that only AE can be
#' fitted, it is the default, and the fit says so.
#'
#' The models of the second row have one slow step, whose time grows with the cube of a family's
#' size. Those of the third row repeat such a step throughout the search for the estimates. A
#' relatedness matrix takes 12 bytes of memory for each entry, besides your own copy. [twin_scan()]
#' and `simulate()` need its eigenvectors, which take far longer, so they allow
#' `r format_count(max_spectral_family)` people.
#'
#' A diagnosis in families of over `r max_family_size` people is fitted with the approximate
#' likelihood of [twin_clinical]. Where that would be slow, and there are
#' `r least_pairwise_families` families or more, it is fitted with the pairwise likelihood of close
#' relatives instead. Those are spouses, and people whose relatedness is at least a tenth.
#'
#' Robust intervals rest on the differences between families, so they add nothing in a study of a
#' few large families. [twin_scan()] says what a scan of pedigrees costs, and when it has
#' family-wise p-values.
#' them. [twin_scan()] says what a scan of pedigrees costs, and when it has family-wise p-values.
#'
#' @examples
#' # Synthetic twins with their parents
#' people <- twin_simulate(300, 300, pedigree = list(assortment = 0.3), seed = 1)
#' twin_sem(y ~ sex, people, "fam", "zyg", person = "subj", mother = "mother", father = "father")
#' @name twin_pedigrees
NULL
