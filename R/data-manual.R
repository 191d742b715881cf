#' How heritwin reads twin data
#'
#' The data have one row per person or, for [twin_hlm()], one row per trial. This is called long
#' format. Every model reads the data by the same rules, and its `summary()` opens with the families
#' that were analysed and with every row that was left out. Only [twin_sem_wide()] takes a row per
#' family, or covariance matrices.
#'
#' @section Zygosity:
#' | Meaning | Labels recognised, whatever their letter case and surrounding spaces |
#' |---|---|
#' | MZ | MZ, monozygotic, identical, MZF, MZMM and the like |
#' | DZ | DZ, dizygotic, fraternal, NotMZ, DZF, DZMM and the like |
#' | DZ, opposite sex | OS, DOS, DZOS, DZFM, DZMF |
#' | Sibling | sib, sibling, brother, sister, NotTwin |
#' | Half sibling of the others | half sibling, half-sib, half brother |
#' | Unrelated, in the same home | adopted, adoptee, step sibling, foster child |
#'
#' A label may include its code or the twins' sex, as in `"1: monozygotic"`, `"same-sex DZ"` and
#' `"dizygotic, opposite sex"`. Value labels, as the package haven reads them, are recognised too.
#'
#' Other labels, and codes such as 1 and 2, are an error until the argument `MZ` or `DZ` says what
#' they mean. If the column has exactly two labels, naming one is enough: with codes 1 and 2,
#' `MZ = 1` makes 2 mean DZ. That does not hold if the other label stands for another kind of
#' relative, such as `"cousin"` or 0.25.
#'
#' MZ twins of different sexes are an error. The check reads a column called `sex`, `gender`,
#' `female` or `male`, or a column of sexes that the model uses, such as `sex_at_birth`. Where the
#' model uses the sexes, a label that contradicts them is an error too, such as DZOS for two women
#' or MZF for men. Co-twins can differ in gender, so up to two such pairs, or 2% of a large sample,
#' are kept and counted in the summary.
#'
#' @section Families:
#' Single twins, triplets and siblings are all used. Everyone in a family who is labelled MZ is
#' taken to have the same genes, so label the twins' siblings as siblings. Everyone else is a full
#' sibling, unless a label, `mother` or `father` says otherwise. Someone whose parent is unknown (NA
#' or 0) is taken to have the same parent as the rest of the family. [twin_pedigrees] says how to
#' fit parents and any other relatives, and [twin_limits] gives the largest family.
#'
#' Ids may be text, factors, numbers or `integer64`. Text stays text, so `"007"` is not `"7"`.
#' Numbers of 2^53 and more have lost digits, and are an error.
#'
#' These signs of a mistake in the data are errors:
#'
#' * A family consists of one MZ and one DZ twin, or a person has two zygosities.
#' * In data with a row per person, more than 5 families, and more than 5% of all families, have
#'   four or more twins. Their rows have probably been repeated.
#' * Triplets or siblings agree in a whole row, or in a finely measured column, far more often than
#'   the sample's pairs do. A merge has probably doubled them. A doubled single twin is not found,
#'   because it looks like a concordant pair.
#' * Parents are labelled as siblings, and the columns of person and parent ids show it.
#' * A wide table for [twin_long()] or [twin_sem_wide()] has pairs twice, more often than chance can
#'   explain. They were double-entered, or doubled by a merge. If the trait is binary or has few
#'   values, the check may need a family id to see this.
#'
#' @section Families recruited through a patient:
#' The models take the families to be a sample of the population. A categorical or censored trait
#' may leave far fewer families unaffected than chance would, in the whole sample or in one `group`.
#' The families were then probably recruited through an affected member (ascertainment), and that is
#' an error. The check can miss a sample of 30 pairs or fewer, or one with many control pairs, and
#' the estimates are then wrong all the same.
#'
#' [twin_sem()] fits such families if you give it the `prevalence`; see [twin_designs].
#' [twin_cotwin()] compares the twins within them.
#'
#' Ids may be text, factors, numbers or `integer64`. Text stays text, so `"007"` is not `"7"`.
#' Numbers of 2^53 and more have lost digits, and are an error.
#'
#' @section Missing and awkward values:
#' A row with no family id, zygosity, response or covariate is left out and counted. Its co-twin
#' stays. Blank text counts as missing. Collinear covariates are dropped and named, as by `lm()`.
#' If every value of a covariate has a value label, as haven reads them, the covariate is a factor.
#' Wrap it in `as.numeric()` to give it one slope instead.
#'
#' A covariate whose every value has a value label, as haven reads them, is a factor. Wrap it in
#' `as.numeric()` for one slope.
#'
#' @section Codes for missing values:
#' A few values of -99 can remove all of a trait's heritability, so every analysis looks for such
#' codes in its traits, covariates and groups. Codes become NA, and the summary counts them.
#'
#' | `na_codes` | Meaning |
#' |---|---|
#' | `list(iq = -1, income = FALSE)` | A setting by column. An unnamed element covers the others |
#'
#' A bare code is one that has no value label. A value is taken for a code if it is a customary one
#' and stands apart from the data. Customary values include -1, -9, 9, 99, 999, -99, 777, 99.9 and,
#' for times in seconds, -0.099. A value stands apart if the gap between it and all the other values
#' is longer than the tail of their distribution.
#'
#' * A value that occurs once needs a wider gap than one that recurs, or than a negative value among
#'   positive ones.
#' * Beside a scale without gaps, such as 1 to 5 or 0 and 1, a 9 or a -9 is a code however frequent
#'   it is.
#' * The tail of a skewed trait, a floor and the ends of a scale are data.
#' * **A code that lies next to the data is not found**, such as -1 among counts or 99 among ages.
#'   Nor is 0. Name those in `na_codes`. Zeros in images have a rule of their own, in
#'   [twin_scan_images].
#' * A coding of -1, 0 and 1 is data. But if -1 is in under a tenth of the rows, and clearly less
#'   than half as frequent as 1, it could be the code of a binary trait. That is an error until
#'   `na_codes` or a label settles it.
#'
#' Text is searched for codes where the formula converts it, as with `as.numeric()`. Sampling
#' weights are searched for codes of two digits or more, and frequency weights are always data. A
#' `group` may not have a name such as "unknown", "NA" or "Prefer not to say", or a number such as
#' -9.
#'
#' PLINK writes 1 for a control, 2 for a case, and 0 or -9 for the unknown. So in a pedigree, a
#' trait with only those values is refused, and a scan leaves it unfitted. Name its codes in
#' `na_codes`. If it is really a count, set `na_codes` to `FALSE` for it, or wrap it in
#' `as.numeric()`. [twin_hlm()] takes such values as data if they are trials, or if its `family` is
#' one for counts or categories.
#'
#' @section Value labels that mean missing:
#' A code that has any value label is missing. So is any other value whose label says only that it
#' is missing, such as "refused" or "don't know", unless it is a point inside the scale. Labels such
#' as "never refused" and "declined a lot" are answers. Negative codes with a label are also missing
#' where no other value has a label, or where the other values are no and yes.
#' @section Arguments that name columns:
#' `id`, `zyg`, `person`, `mother`, `father`, `household` and `sex` each name one column, in quotes,
#' and mean the same in every function. So do the labels `MZ` and `DZ`.
#'
#' @seealso [twin_result] for what comes back.
#' @examples
#' # Synthetic data
#' people <- twin_simulate(mz = 100, dz = 100, seed = 1)
#' people$zyg <- ifelse(people$zyg == "MZ", 1, 2)
#' people$y[1:3] <- NA
#' summary(twin_sem(y ~ 1, people, id = "fam", zyg = "zyg", MZ = 1))
#' @name twin_data
NULL
