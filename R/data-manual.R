#' How heritwin reads twin data
#'
#' Data are long: one row per person or, for [twin_hlm()], per trial. Every model reads them by the
#' same rules, and its `summary()` opens with the families analysed and with every row left out.
#' Only [twin_sem_wide()] takes a row per family, or covariance matrices.
#'
#' @section Zygosity:
#' | Meaning | Labels recognised, in any case or padding |
#' |---|---|
#' | MZ | MZ, monozygotic, identical, MZF, MZMM and the like |
#' | DZ | DZ, dizygotic, fraternal, NotMZ, DZF, DZMM and the like |
#' | DZ, opposite sex | OS, DOS, DZOS, DZFM, DZMF |
#' | Sibling | sib, sibling, brother, sister, NotTwin |
#' | Half sibling of the others | half sibling, half-sib, half brother |
#' | Unrelated, in the same home | adopted, adoptee, step sibling, foster child |
#'
#' A label may carry its code or the twins' sex, as in `"1: monozygotic"`, `"same-sex DZ"` and
#' `"dizygotic, opposite sex"`. Other labels, and codes such as 1 and 2, are an error until `MZ` or
#' `DZ` says what they mean. With exactly two labels, naming one settles the other, unless that is
#' another kind of relative, such as `"cousin"` or 0.25. haven's value labels are read too.
#'
#' MZ twins of different sexes are an error, where a column called `sex`, `gender`, `female` or
#' `male` shows them, or one that the model uses, such as `sex_at_birth`. Where the model uses the
#' sexes, so are labels that they contradict, such as DZOS for two women or MZF for men. Co-twins
#' can differ in gender, so up to two pairs, or 2% of a large sample, are kept and counted in the
#' summary.
#'
#' @section Families:
#' Single twins, triplets and siblings are all used. A family's MZ members are taken as one
#' identical set, so label their siblings as siblings. Everyone else is a full sibling, unless a
#' label, `mother` or `father` says otherwise; an unknown parent (NA or 0) is the family's.
#' A family of one MZ and one DZ twin is an error, and so is a person with two zygosities. The
#' largest family, and every other size, is in [twin_limits].
#'
#' Where a row is a person, more than 5 families with four or more twins, if that is also over 5% of
#' them, are taken for repeated rows and refused. So are triplets or siblings who agree in a whole
#' row, or in a finely measured column, far more often than the sample's pairs do: a merge has
#' doubled them. A doubled single twin cannot be told from a concordant pair. Parents' rows that are
#' labelled as siblings are refused where columns of person and parent ids show them.
#' [twin_pedigrees] says how to fit parents and any other relatives.
#'
#' The models take families to be a sample of the population. If a categorical or censored trait
#' leaves far fewer families unaffected than chance would, in the sample or in one `group`, they
#' were probably recruited through an affected member, and that is an error. The check can miss 30
#' pairs or fewer, and a sample with many control pairs, whose estimates are wrong all the same.
#' Given the `prevalence`, [twin_sem()] fits such families; see [twin_designs]. [twin_cotwin()]
#' compares the twins within them.
#'
#' [twin_long()] and [twin_sem_wide()] refuse a wide table that has pairs twice, double-entered or
#' doubled by a merge, where chance cannot explain it. With a binary or coarse trait, that may take
#' a family id.
#'
#' Ids may be text, factors, numbers or `integer64`. Text stays text, so `"007"` is not `"7"`.
#' Numbers of 2^53 and more have lost digits, and are an error.
#'
#' @section Missing and awkward values:
#' A row with no family id, zygosity, response or covariate is left out and counted. Its co-twin
#' stays. Blank text counts as missing. Collinear covariates are dropped and named, as by `lm()`.
#' Infinite values, a constant trait and numbers that arrived as text are errors. Every error has
#' the class `heritwin_error`, and every warning the class `heritwin_warning`.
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
#' | `NULL`, the default | Labelled codes are missing, and a bare code is an error |
#' | `c(-99, 999)` | These are missing too, in every trait and covariate |
#' | `FALSE` | Every value is data, except those that an SPSS file declares missing |
#' | `list(iq = -1, income = FALSE)` | The same, by column. One unnamed element covers the others |
#'
#' A code is a customary value, such as -1, -9, 9, 99, 999, -99, 777, 99.9 or, in seconds, -0.099,
#' that lies beyond all the others by more than the length of their tail. A lone value must lie
#' further out than one that recurs, or than a negative value among positive ones. Beside a scale
#' without gaps, such as 1 to 5 or 0 and 1, a 9 or a -9 is a code however frequent it is. Text is
#' searched where the formula converts it, as with `as.numeric()`. A skewed trait's tail, a floor
#' and the ends of a scale are data. So is a code that adjoins the data, such as -1 among counts or
#' 99 among ages, and so is 0: name those in `na_codes`. Zeros in images have a rule of their own,
#' in [twin_scan_images].
#'
#' Among the names of a `group`, "unknown", "NA", "Prefer not to say" and the like are refused too,
#' and so is a number such as -9. Sampling weights are searched for codes of two digits or more.
#' Frequency weights are always data.
#'
#' In a pedigree, a trait of only 1, 2, and 0 or -9 is refused, or in a scan left unfitted: that is
#' how PLINK writes controls, cases and the unknown. Name its codes, or if it is a count, give
#' it `FALSE` or wrap it in `as.numeric()`. [twin_hlm()] takes it as data in trials, or under a
#' family for counts or categories.
#'
#' A coding of -1, 0, 1 is data, unless -1 is in under a tenth of the rows and clearly less than
#' half as frequent as 1. That could be a binary trait with a code, so it is an error until
#' `na_codes` or a label settles it.
#'
#' A code is labelled if it has any value label. A value whose label says only that it is missing,
#' such as "refused" or "don't know", is missing too, unless it is a point inside the scale. "Never
#' refused" and "declined a lot" are answers. Labelled negative codes are also missing where no
#' other value has a label, or where the others are no and yes.
#'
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
