#' Twin models by maximum likelihood
#'
#' Fits the ACE model and its relatives by full-information maximum likelihood on whole families:
#' twin pairs, single twins, triplets, siblings and half siblings. The arguments follow
#' `mets::twinlm()`.
#'
#' @section Models:
#' Two relatives share additive genetic (A), dominance (D), shared-environment (C) and
#' twin-environment (T) variance in these proportions, and each person adds unique variance (E).
#'
#' | Relation | A | D | C | T |
#' |---|---|---|---|---|
#' | MZ twins | 1 | 1 | 1 | 1 |
#' | DZ twins | 1/2 | 1/4 | 1 | 1 |
#' | Full siblings | 1/2 | 1/4 | 1 | 0 |
#' | Half siblings | 1/4 | 0 | 1, or 0 in different households | 0 |
#'
#' The default type is `"ace"`. With at least 20 pairs of siblings who are not twins, it is
#' `"acte"`. Twins may be more alike than other siblings just because they are twins, and a model
#' without T would take that for genes.
#'
#' Twins alone cannot show C and D at once. Where there is dominance, the `h2` of an ACE model is
#' close to the broad heritability, and not the narrow one.
#'
#' [twin_sem_models] has the pathway and longitudinal models and model syntax, and [twin_sem_groups]
#' has sex limitation and moderation. See [twin_limits] for the most traits, levels and groups.
#'
#' @section Pairs of opposite sex:
#' Twins of opposite sex are often less alike than other DZ twins. That lowers the DZ correlation,
#' and so raises heritability. Unless you give a `type`, 20 or more such pairs therefore get their
#' own correlation, `rOS`, and the shares come from the pairs of the same sex.
#'
#' Such pairs are known from labels such as DZOS, from `group`, or from a covariate that behaves as
#' sex does: it has two values, MZ twins agree on it, and DZ twins often differ. If that covariate
#' shows 20 or more pairs of a brother and a sister who are not twins, they get their own
#' correlation too.
#'
#' @section Saturated models:
#' Three types have no A, C or E. They estimate a covariance for each kind of relative instead.
#'
#' | `type` | Who has their own regression and variance |
#' |---|---|
#' | `"u"` | Everyone has the same |
#' | `"flex"` | Each zygosity |
#' | `"sat"` | The first and the second twin of each zygosity |
#'
#' Siblings, and more distant relatives, have their own covariance if they form at least 20 pairs.
#' With at least 50 siblings, they also have their own regression and variance. Fewer are pooled
#' with the DZ twins. If a trait or a group has no complete pair of a zygosity, it has no estimate
#' of that correlation.
#'
#' If at least 20 pairs live in different households, the model estimates one amount by which living
#' apart changes a covariance. The twin correlations are then those of twins who live together.
#' Where twins live apart but that amount cannot be estimated, these three types are refused.
#'
#' @section Several traits:
#' In a multivariate model, each component has a variance for each trait and a covariance for each
#' pair of traits. The order of the traits plays no part. The cross-twin cross-trait covariances are
#' symmetric: one twin's `x` covaries with the other's `y` as much as the reverse.
#'
#' The variances cannot be negative, and the covariances are free. So a trait's shares hardly depend
#' on which other traits are in the model. A correlation that comes out beyond -1 or 1 is reported
#' as -1 or 1. The Cholesky model bounds each component's whole matrix instead. Once there are a few
#' traits, that makes an absent component look present.
#'
#' @section Robust tests and intervals:
#' If a trait is skewed or has outliers, the usual intervals are too narrow and the usual p-values
#' too small. A robust fit, which is the default, corrects them with the sandwich estimator, which
#' measures uncertainty without assuming a normal distribution. Each likelihood ratio is divided by
#' a scaling factor: the sandwich variance of what is tested, over its variance under the model. The
#' factor is never below 1. Intervals and standard errors widen to match, and the estimates and
#' log-likelihoods do not change. `vignette("methods")` has the error rates.
#'
#' A robust fit also makes these choices, and its summary lists each one:
#'
#' * It corrects its tests for a small sample.
#' * It gives [parents][twin_pedigrees] their own scale.
#' * It allows for covariates that predict both zygosity and a trait's spread, as when a noisier
#'   scanner saw fewer MZ pairs. Where that would move the shares, the families are weighted so that
#'   MZ and DZ pairs are alike in their covariates. That is not done with frequency weights,
#'   probands or times to an event.
#'
#' @section Binary, ordered, censored and timed traits:
#' A trait with two values, or with three or four values that are whole numbers, is fitted by the
#' liability-threshold model. Wrap it in `as.numeric()` or `I()` to fit it as a number. An ordered
#' factor, `y | cens(column)` and `Surv(time, status)` are fitted as liabilities too. See
#' [twin_clinical].
#'
#' @section Polygenic scores, probands and relatives' effects:
#' A polygenic score can be a trait, families can have been recruited through a patient, and a trait
#' can act on a sibling's or a child's. See [twin_designs].
#'
#' @section Weights:
#' A weight multiplies its family's log-likelihood. Sampling weights are first scaled to sum to the
#' effective number of families (Kish's), so their units do not matter. Intervals, tests, AIC and
#' BIC then come from the sandwich estimator, as [twin_clinical] describes.
#'
#' @param formula Formula: the trait, or `cbind()` of several, on the left, and any covariates that
#'   [lm()] takes on the right. In a list of formulas, each trait has its own covariates. See
#'   [twin_sem_means].
#' @param data Data frame with one row per person.
#' @param id String: the column that identifies the family.
#' @param zyg String: the column of zygosity labels, such as `"MZ"`, `"DZ"`, `"DZOS"` and `"sib"`.
#'   [twin_data] has the rules.
#' @param DZ,MZ Character or numeric vectors: the labels that mean DZ and MZ, where the data's own
#'   are not self-evident.
#' @param type String: `"ace"`, `"acte"`, `"ade"`, `"ae"`, `"ce"`, `"de"`, `"e"`, `"u"`, `"flex"` or
#'   `"sat"`. `NULL` chooses between the first two. [twin_pedigrees] has the types that parents
#'   allow, and says where the default is `"ae"`.
#' @param bounded Logical, or `"matrices"`. `TRUE` keeps each variance from being negative, and
#'   `"matrices"` keeps each component's matrix positive semi-definite, as a Cholesky model does.
#'   `FALSE` lets variances be negative, as `umx::umxACEv()` does.
#' @param robust Logical. `FALSE` gives the tests and intervals of OpenMx, which assume normality.
#' @param model Character vector: `"common"`, `"independent"`, `"simplex"`, `"growth"` or
#'   `"cholesky"`, with any lines that change it, or a whole model in lavaan's syntax. `NULL` leaves
#'   the traits' covariances free.
#' @param factors Whole number: the factors of a common or independent pathway model. For the
#'   latter, it can be a vector named by component, as in `c(A = 2, E = 1)`.
#' @param times Numeric vector of the waves' times in a growth model, or character vector of the
#'   columns that hold each person's own times. `NULL` is 0, 1, 2 and so on. Times are counted from
#'   the first wave, unless 0 lies among them or they are wrapped in `I()`. For `Surv()`, these are
#'   the times by which to count events; see [twin_clinical].
#' @param group Character vector: columns, such as sex or cohort, whose values have their own
#'   components.
#' @param equal String: what the groups have in common. `"none"`, `"genes"`, `"shares"`,
#'   `"variances"` or `"only genes"`.
#' @param moderator One-sided formula, such as `~ ses`: what the paths of the components vary with.
#' @param weights String: a column of family weights.
#' @param weight_type String: `"sampling"`, or `"frequency"` if a weight counts identical families.
#' @param se Character vector: for each trait, the column of its known standard errors, such as
#'   those of [twin_aggregate()]. The shares are then of the variance without this error.
#' @param mother,father Strings: columns of parents' ids, which tell half siblings from full ones.
#' @param household String: a column of household ids. Without it, a family is one household.
#' @param twinnum String: the column that numbers twins 1 and 2. Only `type = "sat"` and
#'   [twin_compare()] use twin order, and without this they take it from the order of the rows.
#' @param person String: the column of people's ids. With `mother` and `father` it makes a pedigree,
#'   and `id` and `zyg` become optional. See [twin_pedigrees].
#' @param relatedness String, data frame or matrix: a column with one coefficient of relatedness per
#'   family; a table of two ids and their coefficient; or a matrix named by the people's ids.
#' @param assortment `TRUE` to estimate the spouses' correlation, `FALSE` to fix it at 0, or a
#'   number to fix it there. `NULL` estimates it where 20 or more couples have values.
#' @param na_codes Numbers that stand for a missing value, `FALSE` if every value is data, or a list
#'   of those by column. See [twin_data].
#' @param cause Character or numeric vector: for `Surv(time, status)`, the values of the status that
#'   are the event studied. Other events compete with it.
#' @param pairwise Logical: for categorical and censored traits, whether to use the pairwise
#'   likelihood. `FALSE` uses the full likelihood. `NULL` uses the full likelihood where that is
#'   exact and quick, or where people drop out. See [twin_clinical].
#' @param reml Logical: whether to estimate the variances by restricted maximum likelihood. `NULL`
#'   does so where the coefficients are many. See [twin_reml].
#' @param opposite_sex Logical: whether 20 or more twin pairs of opposite sex get a covariance of
#'   their own. `NULL` does so unless `type` is given. `TRUE` also looks for a column called sex
#'   that is not in the formula.
#' @param prevalence Number between 0 and 1, or a vector named by group: the share of the population
#'   that is affected, where families were recruited through an affected member. See [twin_designs].
#' @param proband String: the column that is `TRUE` for the people through whom families were found.
#'   `NULL` says that every affected person was found.
#' @param ... Must be empty.
#' @return A fit of class `twin_sem`. Its `components` hold the variances in the traits' units, and
#'   `converged` says whether the optimiser reached a maximum.
#' @seealso [heritability.twin_sem()], [genetic_cor()], [twin_compare()], [twin_sem_methods],
#'   [plot.twin_sem()]; [twin_sem_wide()] for one row per family; `vignette("translation")` for
#'   the calls of mets and umx.
#' @examplesIf requireNamespace("mets", quietly = TRUE)
#' data(twinbmi, package = "mets")
#' fit <- twin_sem(bmi ~ age + gender, twinbmi, id = "tvparnr", zyg = "zyg")
#' summary(fit)
#'
#' by_sex <- update(fit, type = "ae", group = "gender")
#' heritability(by_sex)
#'
#' twin_sem(bmi > 30 ~ gender, twinbmi, id = "tvparnr", zyg = "zyg")
#' @export
twin_sem <- function(formula, data, id = NULL, zyg = NULL, DZ = NULL, MZ = NULL, type = NULL,
                     bounded = TRUE, group = NULL, weights = NULL, weight_type = "sampling",
                     se = NULL, mother = NULL, father = NULL, household = NULL, twinnum = NULL,
                     na_codes = NULL, robust = TRUE, model = NULL, factors = 1, times = NULL,
                     equal = "none", moderator = NULL, person = NULL, relatedness = NULL,
                     assortment = NULL, cause = NULL, pairwise = NULL, opposite_sex = NULL,
                     reml = NULL, prevalence = NULL, proband = NULL, ...) {
  check_no_dots(...)
  check_given(formula)
  data_name <- substitute(data)
  options <- sem_options(
    check_data(data), type, bounded, robust, model, factors, equal, group, assortment, pairwise,
    reml, prevalence, opposite_sex
  )
  data <- with_sex_from_labels(data, group, check_column(zyg, data))
  columns <- c(check_kin_columns(data, mother, father, household), list(
    id = check_optional_column(id, data), zyg = check_optional_column(zyg, data), DZ = DZ, MZ = MZ,
    person = check_optional_column(person, data), relatedness = check_quoted(relatedness),
    group = check_group_columns(group, data), weights = check_optional_column(weights, data),
    weight_type = check_choice(weight_type, c("sampling", "frequency")),
    se = check_trait_columns(se, data), twinnum = check_optional_column(twinnum, data),
    proband = check_optional_column(proband, data),
    na_codes = na_codes, moderator = check_moderator(moderator), cause = check_quoted(cause),
    times = if (is.numeric(check_quoted(times))) times else check_trait_columns(times, data)
  ))
  fit <- fit_as_asked(sem_data(formula, data, columns, options), columns, options)
  # A name lets update() find further columns. Anything else could drag the caller's objects along.
  if (is.symbol(data_name)) fit$data_name <- as.character(data_name)
  if (!fit$converged) warn_unconverged(toupper(fit$model$type), from_kinds(fit$data, "advice"))
  fit
}

# The arguments that choose the model, checked.
sem_options <- function(data, type, bounded, robust, model, factors, equal, group, assortment,
                        pairwise, reml, prevalence, opposite_sex) {
  if (!is.null(type)) type <- check_type(type)
  list(
    type = type, bounded = check_bounds(bounded),
    robust = check_flag(robust) && !is_from_covariances(data),
    model = check_quoted(model), factors = factors,
    equal = check_equality(equal, check_quoted(group), type, bounded),
    assortment = check_assortment(assortment),
    pairwise = if (!is.null(pairwise)) check_flag(pairwise),
    reml = if (!is.null(reml)) check_flag(reml), prevalence = check_prevalence(prevalence),
    opposite_sex = if (!is.null(opposite_sex)) check_flag(opposite_sex)
  )
}

# Columns of which there is one per trait.
check_trait_columns <- function(x, data, arg = rlang::caller_arg(x)) {
  for (name in if (is.vector(check_quoted(x, arg)) || is.character(x)) x else list(x)) {
    check_optional_column(name, data, arg)
  }
  if (is.array(x)) c(x) else unlist(x)
}

fit_as_asked <- function(sample, columns, options) {
  form <- chosen_form(sample, columns, options)
  model <- rlang::exec(sem_model, "ace", !!!options[c("bounded", "robust", "equal")], !!!form)
  sample <- with_sample_choices(
    sample, growth_means_choice(form$growth_means, colnames(sample$y), options$model),
    uncorrelated_outcomes_choice(form),
    if (!is.null(form$times)) origin_choice(from_first_wave(columns$times))
  )
  study <- with_relatives_defaults(sample, with_own_links(model, options), options)
  fit <- fit_chosen_type(with_generation_spreads(study$data, options), study$options, study$model)
  if (has_runaway_covariance(fit)) fit <- or_with_definite_matrices(fit, has_maximum = FALSE)
  # This copy of the formula holds nothing of its caller.
  columns["moderator"] <- list(sample$moderators$formula)
  fit$arguments <- c(columns, options)
  fit$census <- with_choices(fit$census, bounds_choice(fit), own_links_choice(fit))
  fit$census$notes <- c(
    fit$census$notes, weight_note(fit), mating_note(fit), few_families_note(fit),
    relatives_notes(fit)
  )
  fit
}

# The first of the default types that the data can identify.
fit_chosen_type <- function(data, options, model) {
  types <- options$type %||% types_for_parents(data, model) %||% default_types(data, model)
  data <- with_mating(data, options$assortment, types[1], structure_of(model))
  for (k in seq_along(types)) {
    typed <- with_type(model, types[k])
    recorded <- with_sample_choices(data, type_choice(types, k))
    check_structure(recorded, typed)
    if (is.null(typed$components)) check_households_allowed_for(recorded, typed)
    fit <- fit_with_offsets(with_offsets(recorded, options, model, types[k]), typed) %||%
      (if (k < length(types)) try_sem_model else fit_sem_model)(balanced(recorded, typed), typed)
    if (!is.null(fit)) {
      return(fit)
    }
  }
}

# NULL where the pairs cannot give their own covariance, as when none is concordant.
fit_with_offsets <- function(data, model) {
  fit <- if (!is.null(data)) try_sem_model(balanced(data, model), model)
  if (isTRUE(fit$converged)) fit
}

# The entry for the `k`th of the default `types`, or NULL for a type that was given.
type_choice <- function(types, k = 1) attr(types, "choices")[[k]]

weight_note <- function(fit) {
  if (is_from_covariances(fit$data$frame)) {
    return("Fitted to covariance matrices, so the intervals and tests assume normal traits.")
  }
  if (fit$data$is_sampled && !is.null(fit$arguments$weights)) {
    sprintf(
      "With sampling weights, these count as %s families.",
      format_count(round(sum(fit$data$weight)))
    )
  }
}

no_variance_note <- function(fit) {
  if (is.null(fit$data$errors) || is.null(fit$model$components)) {
    return(NULL)
  }
  totals <- diag(Reduce(`+`, fit$components[!grepl(":across ", names(fit$components))]))
  sprintf("The known errors explain all of the variance of %s.", names(which(totals <= 0)))
}

warn_unconverged <- function(models, advice = NULL) {
  if (length(models) > 0) {
    warn_heritwin(c(
      "The {models} model{?s} did not converge. Do not report {?its/their} estimates.",
      i = if (length(advice) > 0) "{advice}",
      i = "Look for duplicated rows, for twins with identical values and for traits that are
           combinations of others. With few pairs, fit a smaller model."
    ))
  }
}
