# nolint start: object_name_linter.

#' Genetic correlations among many traits
#'
#' Fits a bivariate model to every pair of traits, by maximum likelihood on whole families.
#' Each fit is the one that [twin_sem()] gives for those two traits, so it uses everyone
#' who has either. Each pair is fitted separately, so the estimates need not form a positive
#' definite matrix. In a pedigree, spouses are taken as uncorrelated.
#'
#' An ordered factor, a trait with two values, and a trait with three or four whole values are
#' fitted as liabilities. `inverse_normal` does not change them. A pair that includes one takes far
#' longer than a pair of continuous traits.
#'
#' A polygenic score is fitted as [twin_designs] says, and its pairs have no `p`.
#'
#' Each `rG` of two continuous traits has a `p`, from the two-sided likelihood-ratio test that their
#' genetic covariance is 0. `p_fdr` is its Benjamini-Hochberg adjustment over all of those pairs.
#' The other rows have only their intervals. Where a variance is estimated at 0, that test would
#' find too many correlations. So with `robust = TRUE`, it is repeated with the variances allowed to
#' be negative, and the larger `p` is given. An interval can then just exclude 0 although `p` is a
#' little above 0.05, and you should trust `p`.
#'
#' Han and Adolphs (2020) used SOLAR's model, which is `type = "ae"`, `robust = FALSE`,
#' `reml = FALSE` and `bounded = "matrices"`, with `inverse_normal = TRUE` and
#' `covariates = ~ sex * (age + I(age^2))`. That model takes any shared environment for genes.
#'
#' @param traits Character vector: two or more numeric, binary or ordered columns. See
#'   [twin_limits].
#' @param type String: a type of [twin_sem()] that has components, or `NULL` for its default.
#' @param covariates One-sided formula, such as `~ age + sex`, or `NULL`.
#' @param inverse_normal Logical: whether to replace each trait, before covariates are fitted, by
#'   the normal quantile of rank / (n + 1).
#' @param bounded `TRUE` to keep only the variances from being negative, or `"matrices"` to keep
#'   each component of two traits positive semi-definite, which biases their shares.
#' @param reml Logical or `NULL`: whether to use restricted maximum likelihood. By default, it is
#'   used where the coefficients are many.
#' @param opposite_sex Logical or `NULL`: whether pairs of opposite sex have their own covariance.
#'   By default they do, if they are 20 or more and `type` is not given.
#' @inheritParams twin_sem
#' @inheritParams genetic_cor
#' @param ... Must be empty.
#' @return The table of [genetic_cor()], with `p`, `p_fdr` and a `status` that is `"ok"` or says why
#'   the row is NA: `"no variance"`, `"not identified"` or `"not converged"`. `summary()` says who
#'   was analysed, and [plot()][plot.twin_cor] draws the matrix. [twin_cor_methods] give it as a
#'   matrix, and its clusters of traits.
#' @examplesIf requireNamespace("OpenMx", quietly = TRUE)
#' data(twinData, package = "OpenMx")
#' people <- twin_long(twinData, c("ht", "wt", "bmi"), sep = "")
#' result <- genetic_cor(people, c("ht", "wt", "bmi"), "fam", "zygosity", covariates = ~age)
#' summary(result)
#' @export
genetic_cor.data.frame <- function(data, traits, id = NULL, zyg = NULL, covariates = NULL,
                                   MZ = NULL, DZ = NULL,
                                   mother = NULL, father = NULL, household = NULL,
                                   inverse_normal = FALSE, level = 0.95,
                                   cores = getOption("mc.cores", 2), type = NULL, robust = TRUE,
                                   na_codes = NULL, person = NULL, relatedness = NULL,
                                   bounded = TRUE, reml = NULL, opposite_sex = NULL, ...) {
  check_no_dots(...)
  data <- recode_columns(data, traits, covariates, na_codes)
  if (!is.null(type)) check_choice(type, setdiff(component_types, "e"))
  options <- list(
    type = type, robust = check_flag(robust), bounded = check_scan_bounds(bounded),
    reml = if (!is.null(reml)) check_flag(reml),
    opposite_sex = if (!is.null(opposite_sex)) check_flag(opposite_sex)
  )
  check_kin_columns(check_data(data), mother, father, household)
  check_flag(inverse_normal)
  check_probability(level)
  ordered <- ordered_traits(data, if (!missing(traits) && is_text(traits)) traits)
  y <- trait_matrix(replace_columns(data, lapply(ordered, as.integer)), traits)
  if (!ncol(y) %in% 2:max_pair_traits) {
    abort_heritwin("{.arg traits} must name 2 to {format_count(max_pair_traits)} columns.")
  }
  roles <- list(
    id = check_quoted(id), zyg = check_quoted(zyg), MZ = MZ, DZ = DZ, mother = mother,
    father = father, household = household, person = check_quoted(person),
    relatedness = check_quoted(relatedness)
  )
  sample <- rlang::exec(
    covariate_sample, data, covariates, unusable_rows(y), !!!roles, one_row = TRUE,
    shares_ids = TRUE
  )
  check_case_control_codes(data, traits, sample, na_codes)
  y <- y[sample$rows, , drop = FALSE]
  for (name in traits) check_varies(y[!is.na(y[, name]), name], name)
  is_liability <- traits %in% names(ordered) | apply(y, 2, has_few_values)
  check_recruitment(y[, is_liability, drop = FALSE], sample$people$family)
  if (inverse_normal) {
    y[, !is_liability] <- apply(y[, !is_liability, drop = FALSE], 2, normal_scores)
    data <- with_trait_values(data, y[, !is_liability, drop = FALSE], sample$rows)
  }
  sample$columns <- vctrs::vec_slice(covariate_columns(covariates, data), sample$rows)
  paired <- pair_data(sample, y)
  types <- type %||% default_types(paired, sem_model("ace"))
  type <- tolower(types[1])
  model <- sem_model(type, bounded, robust)
  paired <- with_pair_defaults(paired, covariates, sample$columns, model, options)
  fit_pair <- pair_fitter(data, covariates, c(roles, options))
  is_scored <- !is_liability & apply(y, 2, is_score, sample$people)
  table <- fit_trait_pairs(paired, model, traits[is_liability | is_scored], fit_pair, level, cores)
  has_spouses <- count_relations(sample$related, kinds = "spouses") >= min_free_pairs
  sample$census <- with_choices(
    sample$census, type_choice(types), pair_liability_choice(traits[is_liability]),
    if (any(is_scored)) polygenic_kind$choice(traits[is_scored]),
    if (has_spouses) random_mating_choice("a model of one trait"),
    if (isTRUE(bounded)) free_covariances_choice(), paired$census$choices, attr(table, "choice")
  )
  continuous <- y[, !is_liability & !is_scored, drop = FALSE]
  p <- genetic_p_values(continuous, sample, data, covariates, model$type, options, cores)
  table <- with_genetic_tests(table, p)
  new_result_table(table, "twin_cor", census = sample$census, settings = list(
    type = type, covariates = covariates_as_text(covariates),
    inverse_normal = inverse_normal, robust = robust, level = level
  ))
}
# nolint end

pair_liability_choice <- function(traits) {
  if (length(traits) > 0) {
    new_choice(
      sprintf("These traits are ordered, or take only a few values: %s.", toString(traits)),
      "They are fitted as liabilities, with thresholds.",
      sprintf("twin_sem(), with as.numeric(%s) in the formula", traits[1])
    )
  }
}
