#' Exact twin models for many thousands of traits
#'
#' Fits a model of [twin_sem()] to every column of a people x traits matrix, such as the vertices of
#' a brain surface, and tests each for additive genetic variance.
#'
#' @section Tests:
#' `p` tests one trait. It comes from the robust likelihood ratio against the model without A, and
#' allows for the bound at zero as [anova()][anova.twin_sem] does. `p_fdr` controls the false
#' discovery rate among the traits that were fitted, by Benjamini and Hochberg's method.
#'
#' `p_fwe` controls the family-wise error, which is the chance of any false positive in the whole
#' scan. It comes from permutations that shuffle the labels MZ and DZ. Their statistic, `z`, is the
#' score test of A, which needs no refit. A trait's `p_fwe` is the share of permutations in which
#' the largest `z` of any trait reaches its own. The data count as one permutation.
#'
#' Labels are shuffled only within strata. A stratum holds families that have the same kinds of
#' relatives, the same sex and the same `blocks`, and that have either the same covariates or about
#' the same chance of being MZ. Opposite-sex pairs, pairs of unknown sex and families without a twin
#' pair keep their labels.
#'
#' The permutations assume that zygosity is irrelevant, so they test for genetic effects of any
#' kind. Under AE or ADE, `p` counts any resemblance within families as A. `p_fwe` never does.
#'
#' With fewer than 100 MZ pairs, the robust statistic can still be too large for a trait that is not
#' normal, by the Jarque-Bera test at the 1% level. In an ACE or ACTE scan, such a trait's `p` is
#' the larger of two p-values: that of the robust statistic and that of `z`.
#'
#' @section Covariates that predict zygosity:
#' Suppose that a noisier scanner saw fewer MZ pairs. DZ pairs then look less alike, which would be
#' taken for genes. So where the strata predict zygosity, an ACE or ACTE scan takes `p` from `z`
#' too, and its summary says so.
#'
#' Every model but AE can then also weight the twin families, each by the other zygosity's share of
#' its stratum. A trait's shares and intervals use those weights if they would move its `h2` by half
#' a standard error, and the column `weighted` says so. Regions always use them. `loglik` and
#' `coef()` never do.
#'
#' @section Pairs of opposite sex:
#' A brother and a sister can be less alike than two sisters for reasons that are not genes. So if
#' `type` is not given and 20 or more pairs are of opposite sex, they get their own covariance, and
#' the table gains their correlation, `rOS`. They are found as in [twin_falconer()]. Genes are then
#' judged by the pairs of one sex, which costs power where the sexes are in fact alike. Other
#' brothers and sisters get a covariance of their own too, if they make 20 such pairs.
#'
#' @section Many covariates:
#' With many coefficients, as with many sites, maximum likelihood understates what families share.
#' The scan then uses restricted maximum likelihood (REML), by the rule in [twin_reml], and `loglik`
#' is the restricted log-likelihood. Under REML, the variances of the groups in `variance_by` are
#' also shrunk towards their mean, as far as chance explains their differences.
#'
#' A region's mean heritability is so precise that even a few coefficients would bias it. So it
#' always comes from REML, unless `reml = FALSE`.
#'
#' @section Genetic correlations with a behaviour:
#' `with` fits each trait together with one column of `data`, as `twin_sem(cbind(trait, with) ~ )`
#' would. The shares and `loglik` are then those of that bivariate model, and all p-values are
#' two-sided tests of the genetic covariance. The table gains three columns:
#'
#' * `rG` is the genetic correlation. It is NA where either trait has no genetic variance.
#' * `rP` is the phenotypic correlation.
#' * `genetic_share` is the part of `rP` that is genetic.
#'
#' Only the variances are bounded at 0. An `rG` or a limit beyond -1 or 1 is reported as -1 or 1.
#' Where a variance is estimated at 0, the robust test is repeated with the variances allowed to be
#' negative, and the larger `p` is given. Otherwise it would find too many correlations.
#'
#' Zygosity cannot be shuffled here, because it matters for heritable traits even if they share no
#' genes. Instead, each permutation gives a random sign to each family's contribution to `z`, which
#' is called its score. Skewed scores can overstate `z`, so its size is capped at the square root of
#' the likelihood-ratio statistic.
#'
#' @section Pedigrees:
#' `person`, `mother` and `father`, or `relatedness`, describe any family; see [twin_pedigrees].
#' Spouses are taken as uncorrelated. `type = "ae"` is the fastest, because each pedigree's matrix
#' is decomposed once for all traits, and again only where a trait has missing values in it. With
#' thousands of people in one matrix, each such trait takes seconds or minutes. [twin_sem()] fits
#' one of them sooner.
#'
#' Other models, rescans and `se` invert each pedigree's covariance matrix at every step. That is
#' far slower, and allows `r format_count(max_dense_family)` people in a family.
#'
#' Parents may resemble their children for reasons that are not genes, and may differ from them in
#' spread. So with 20 pairs each of MZ twins, of DZ twins and of a parent and child, the default
#' type gives parents their own covariances. Each generation then also has its own mean, and is
#' rescaled to the same SD, unless you give `se`, `variance_by` or `robust = FALSE`. The evidence
#' for genes then comes from the twins alone. If parents in fact pass on nothing but genes, that has
#' far less power than `type = "ace"`.
#'
#' Zygosity cannot be permuted in a pedigree. Under AE, the permutations instead give the families'
#' scores random signs, which needs at least 20 families. That tests for any resemblance of
#' relatives, including a shared environment. Under other models the scores can be skewed in a way
#' that makes random signs invalid, so `permutations` is refused.
#'
#' @section Rescans:
#' If `person` is named and someone has several rows, those are rescans. The extra rows may be in
#' `y` alone, where its ids say whose they are. They may also be in `data`, and their covariates can
#' then differ.
#'
#' The table gains `reliability`, the correlation between one person's scans, and `h2_corrected`,
#' the heritability without the scans' error. `h2` is still the heritability of a single scan, and
#' `e2` includes the error. Each visit has its own mean, so that a shift between visits does not
#' count as error. `coef()` leaves those means out.
#'
#' @section Change:
#' With `baseline`, each trait is its value in `y` minus its value in `baseline`, and `data` has one
#' row per person. If both are matrices or data frames with ids, they are matched by those ids.
#' Someone who lacks either value is missing for that trait. The time between the visits can be a
#' covariate, and any `se` is that of the change. A difference holds the measurement errors of both
#' visits, and they count in `e2`.
#'
#' @section Matching rows:
#' If `y` has no row names, its rows are those of `data`, in order. If it has row names, they are
#' matched to the `person` column. Without `person`, they are matched to whichever column of `data`
#' holds the same ids, or to its row names.
#'
#' * People who are in `y` and not in `data` are left out and counted. If their ids are numbers, you
#'   must name `person` for that.
#' * People who are in `data` and not in `y` are an error.
#' * Row names that match nothing are an error, if `data` has a column that could be person ids.
#'   Remove the row names to match by position.
#'
#' @section Large scans:
#' A matrix is read where it is, without a copy. To use several processes or machines, first name
#' them in `future::plan()`. Blocks of columns then go to those workers through future.apply, each
#' runs on `cores` threads, and progressr reports their progress. If `y` is a function, each worker
#' loads its own blocks, and no process holds the whole matrix. The results do not depend on the
#' plan, the block size or the threads. See `vignette("scan")`.
#'
#' @param y Numeric matrix or data frame, with a row per person and a column per trait. Or a
#'   function that takes a vector of column numbers and returns those columns. Or the paths of image
#'   files; see [twin_scan_images]. Or connectomes or other arrays; see [twin_scan_arrays]. Missing
#'   values may differ by trait.
#' @param covariates One-sided formula, such as `~ age + sex`, or `NULL`. There is always an
#'   intercept. A factor of more than 12 levels, such as a site, costs little and has no
#'   coefficients in `coef()`, unless it is in an interaction. See [twin_limits].
#' @param permutations Whole number: the permutations for `p_fwe`.
#' @inheritParams twin_sem
#' @inheritParams twin_hlm
#' @param type String: `"ace"`, `"acte"`, `"ade"` or `"ae"`. The default is `"acte"` if there are
#'   enough siblings to estimate a twin environment, `"ae"` if the pedigrees are too large for any
#'   other, and otherwise `"ace"`.
#' @param robust Logical: whether tests and intervals allow for traits that are not normal, and
#'   whether the whole fit allows for covariates that predict zygosity. With `FALSE`, traits of
#'   three or four whole values are fitted as numbers.
#' @param blocks Character vector: further columns, such as a site, within whose values zygosity is
#'   permuted. With `FALSE` the strata ignore the covariates.
#' @param na_codes Numbers that stand for a missing value, `FALSE` if every value is data, or a list
#'   of those by trait or covariate. See [twin_data], and [twin_scan_images] for zeros in images.
#' @param se The known standard errors of `y`, as a matrix, data frame, function or files like it,
#'   or `NULL`. They are fitted exactly, as in [twin_sem()]. A value without one is missing.
#' @inheritParams genetic_cor.data.frame
#' @param intervals Logical: whether to add profile-likelihood intervals, which take far longer than
#'   the estimates.
#' @inheritParams heritability
#' @param person String: the column of person ids that match the row names of `y`, a column of the
#'   same name if `y` is a data frame, or the ids in the paths of images.
#' @inheritParams twin_falconer
#' @param traits Whole number or character vector: if `y` is a function, the number of traits, or
#'   their names.
#' @param block_size Whole number: the columns in a block. The default holds about 40 MB.
#' @param cores Whole number: the threads on each machine or worker.
#' @param with String: a continuous column of `data`, whose genetic correlation with each trait is
#'   wanted. It cannot be a covariate, or the same within MZ pairs, as age is.
#' @param variance_by String: a column, such as a site, whose groups differ in variance. Before each
#'   fit, the groups' residuals are rescaled to the same SD. The column is added to the covariates,
#'   if it is not among them.
#' @param mask Paths of images or FreeSurfer labels, or a logical vector or array of an image's
#'   shape: only its values other than 0 are scanned.
#' @param surface Character vector: the mesh file of each surface in the images. Each goes with
#'   the hemisphere that it or its name states, and otherwise they go in the images' order.
#' @param cluster String: `"tfce"` or `"mass"`, for inference on clusters, which needs
#'   `permutations`; see [twin_scan_images].
#' @param cluster_threshold Number: what the square of `z` must pass to count in a cluster's mass.
#' @param neighbours Matrix or data frame: two columns of trait numbers, with a row per pair of
#'   neighbours.
#' @param regions `TRUE` gives the mean heritability of all traits. To get that of each region too,
#'   give an atlas, as paths or as an array, or a vector with a label per trait. 0 and NA are no
#'   region.
#' @param map Whole number or string: the map to scan, if each person's file holds several.
#' @param baseline The same traits at an earlier visit, in the form and order of `y`, if the change
#'   since then is to be scanned.
#' @param visit String: the column that tells a person's rescans apart. The default is one with a
#'   name such as visit, session or wave, and otherwise the order of the person's rows. `FALSE`
#'   gives all visits one mean.
#' @param bounded With `with`: `TRUE` to keep only the variances from being negative, or
#'   `"matrices"` to keep each component positive semi-definite, which biases the shares.
#' @return An object of class `twin_scan`. `as.data.frame()` gives a row per trait:
#'
#' * `trait` names the trait, and `n` counts its values.
#' * `h2`, `c2` and `e2`, with any `d2` or `t2`, are its shares of the total `variance`. A component
#'   that the model lacks is 0. `intervals` adds `h2_lower`, `h2_upper` and so on.
#' * `loglik`, the likelihood-ratio `statistic`, `p`, `p_fdr` and `p_fwe` give its test.
#'   Permutations add `z`.
#' * `status` is `"ok"`, or says why the rest of the row is NA. Only traits that are `"ok"` take
#'   part in the corrections for multiple tests.
#'
#' | `status` | Meaning |
#' |---|---|
#' | `"empty"` | The trait has no values |
#' | `"constant"` | It does not vary, or the covariates or known errors explain all of it |
#' | `"infinite"` | It has an infinite value |
#' | `"invalid se"` | One of its standard errors is not valid |
#' | `"not identified"` | Its data cannot identify the model |
#' | `"not converged"` | Its fit did not converge |
#' | `"missing code"` | It seems to hold a code that `na_codes` does not name |
#' | `"binary"` | It has two values, and needs the liability model of [twin_sem()] |
#' | `"ordinal"` | It has three or four whole values, and needs that model too |
#' @seealso [twin_scan_methods], [plot.twin_scan()], [twin_scan_images], [twin_scan_arrays],
#'   [write_maps()]
#' @examples
#' # Synthetic data: the first 20 of 200 traits are heritable.
#' people <- data.frame(fam = rep(1:400, each = 2), zyg = rep(c("MZ", "DZ"), each = 400))
#' noise <- function(rows) matrix(rnorm(max(rows) * 200), ncol = 200)[rows, ]
#' genes <- noise(people$fam) + noise(ifelse(people$zyg == "MZ", people$fam, 1:800))
#' y <- noise(1:800) + sweep(genes, 2, 1:200 <= 20, `*`)
#'
#' scan <- twin_scan(y, people, id = "fam", zyg = "zyg", permutations = 199, seed = 1)
#' scan
#' head(as.data.frame(scan))
#' @export
twin_scan <- function(y, data, id = NULL, zyg = NULL, covariates = NULL, permutations = 0,
                      seed = NULL, type = NULL, se = NULL, inverse_normal = FALSE,
                      intervals = FALSE, level = 0.95, person = NULL, sex = NULL, MZ = NULL,
                      DZ = NULL, mother = NULL, father = NULL, household = NULL, traits = NULL,
                      block_size = NULL, cores = getOption("mc.cores", 2), robust = TRUE,
                      blocks = NULL, na_codes = NULL, relatedness = NULL, with = NULL,
                      variance_by = NULL, mask = NULL, surface = NULL, cluster = NULL,
                      cluster_threshold = 2.71, neighbours = NULL, regions = NULL, map = NULL,
                      baseline = NULL, reml = NULL, opposite_sex = NULL, visit = NULL,
                      bounded = TRUE, ...) {
  check_no_dots(...)
  check_given(y)
  roles <- c(check_kin_columns(check_data(data), mother, father, household), list(
    id = check_optional_column(id, data), zyg = check_optional_column(zyg, data), MZ = MZ, DZ = DZ,
    person = check_optional_column(person, data), relatedness = check_quoted(relatedness)
  ))
  check_count(cores, max = max_cores)
  check_probability(level)
  covariates <- with_variance_group(covariates, variance_by, data)
  settings <- check_scan_settings(list(
    covariates = covariates_as_text(covariates), robust = check_flag(robust),
    inverse_normal = check_flag(inverse_normal), se = !is.null(se), na_codes = na_codes,
    level = if (check_flag(intervals)) level, variance_by = variance_by,
    blocks = check_quoted(blocks), permutations = check_count(permutations, 0, max_permutations),
    seed = if (permutations > 0) resolve_seed(seed), with = check_optional_column(with, data),
    cluster = if (!is.null(cluster)) check_choice(cluster, c("tfce", "mass")),
    cluster_threshold = check_number(cluster_threshold, 0, 1e6),
    regions = !is.null(regions) && !isFALSE(regions), map = map, baseline = !is.null(baseline),
    neighbours = !is.null(neighbours), reml = if (!is.null(reml)) check_flag(reml),
    opposite_sex = if (!is.null(opposite_sex)) check_flag(opposite_sex),
    visit = check_quoted(visit), bounded = check_scan_bounds(bounded)
  ))
  check_behaviour_is_no_covariate(with, covariates)
  names_kin <- !is.null(mother %||% father %||% relatedness)
  source <- scan_source(
    list(y = y, se = se, baseline = baseline), traits, data, person,
    list(mask = mask, surface = surface, map = map), names_kin
  )
  data <- recode_columns(rows_for_source(data, source), with, covariates, na_codes)
  roles$sex <- if (isFALSE(check_quoted(sex))) FALSE else check_optional_column(sex, data)
  sample <- scan_sample(
    data, covariates, c(roles, list(one_row = !source$repeats)), visit,
    by_generation = robust && is.null(type %||% se %||% variance_by)
  )
  check_case_control_codes(data, with, sample, na_codes)
  source <- with_analysed_rows(source, sample)
  sexes <- scan_sexes(data, sex, sample, settings)
  model <- choose_scan_model(type, sample, settings$se, opposite_sex, sexes)
  settings$type <- model$type
  estimator <- scan_estimator(sample, settings)
  spec <- scan_spec(sample, model, estimator, settings, data)
  spec$zygosity <- zygosity_test(sample, data, covariates, sex, sexes, settings)
  spec$weights <- as.double(spec$zygosity$weights)
  maps <- list(
    clustering = scan_clustering(settings, neighbours, source$geometry, source$count),
    regions = if (settings$regions) scan_regions(regions, source$geometry, source$count),
    level = level
  )
  sample$census <- with_choices(
    sample$census, source$choice, source$matched$choice, maps$regions$choice, model$choice,
    estimator$choice, if (!is.null(with) && isTRUE(bounded)) free_covariances_choice()
  )
  run_scan(spec, source, sample, model, settings, maps, block_size, cores)
}

# `maps` has the `clustering`, the `regions`, and the `level` of the regions' intervals.
run_scan <- function(spec, source, sample, model, settings, maps, block_size, cores) {
  atlas <- maps$regions$atlas
  spec$keeps_scores <- !is.null(maps$clustering)
  spec$wants_influence <- settings$regions
  spec$customary_codes <- customary_codes(settings$na_codes, is_brain(source$geometry))
  spec$may_be_plink <- is_pedigree(sample$people[["kin"]]) && is.null(source$geometry)
  if (settings$regions) {
    check_entries(nlevels(atlas), settings$permutations, "the regions' permutations")
    spec$regions <- region_codes(atlas)
  }
  result <- scan_blocks(spec, source, block_size, cores)
  if (spec$keeps_scores) {
    permuted <- permute_scores(spec, result$scores, z_caps(result, spec), cores, maps$clustering)
    result <- c(result[names(result) != "scores"], permuted)
  }
  if (spec$reml) {
    # The restricted likelihood depends on the units of the covariates, and the user's are wanted.
    traits <- 1 + !is.null(settings$with)
    result$fits[, "loglik"] <- result$fits[, "loglik"] + traits * sample$design$log_scale
  }
  settings[c("stratified", "balanced", "rescans", "signs", "restricted")] <- list(
    identical(spec$zygosity$tested, tested_traits[["all"]]), length(spec$weights) > 0,
    sample$has_rescans, spec$scores == score_kinds[["tested"]], spec$reml
  )
  table <- with_locations(scan_table(result, model, settings, maps$clustering), source$geometry)
  warn_unfitted(table)
  census <- with_choices(sample$census, spec$zygosity$choices, zero_filling_choice(result))
  census$left_out <- rbind(census$left_out, source$left_out)
  census$notes <- c(
    census$notes, spec$zygosity$notes, sign_flip_note(spec), scan_codes_note(result)
  )
  new_result(list(
    census = census, type = model$type, level = settings$level, settings = settings, table = table,
    maxima = result$maxima[-1, 1]^2, coefficients = scan_coefficients(result, sample$design),
    geometry = kept_geometry(source$geometry),
    clusters = if (spec$keeps_scores) cluster_table(table, source$geometry, atlas),
    regions = if (settings$regions) region_table(atlas, result, table, spec, maps$level, cores),
    atlas = atlas, networks = maps$regions$networks
  ), "twin_scan")
}
