cotwin_comparisons <- c("population", "within DZ", "within MZ")

#' The effect of an exposure within twin pairs
#'
#' The co-twin control design, also called the discordant twin design. It estimates an exposure's
#' effect on an outcome three times: among everyone, between DZ co-twins, and between MZ co-twins.
#' The DZ estimate is free of confounding by the shared environment, and of half of the confounding
#' by genes. The MZ estimate is free of both.
#'
#' | Outcome | Population | Within pairs | Estimate |
#' |---|---|---|---|
#' | A number | Least squares | The same, on co-twins' differences | Slope |
#' | Two values | Logistic regression | Conditional logistic regression | Log odds ratio |
#' | A time | Cox regression | The same, stratified by pair | Log hazard ratio |
#'
#' If the outcome has two values, the second is the event. A time is written `Surv(time, event)`, or
#' with delayed entry `Surv(entry, exit, event)`.
#'
#' The population includes single twins and siblings. Triplets are one stratum, and count as three
#' pairs. A covariate that co-twins share drops out within pairs. To fit two values by least
#' squares, wrap the outcome in `as.numeric()`. For competing risks, give one cause as the event, as
#' in `status == "cancer"`.
#'
#' @section Polygenic scores:
#' MZ twins have the same polygenic score, so the rows of such an exposure are different.
#'
#' | Row | Compares |
#' |---|---|
#' | `population` | Everyone |
#' | `within DZ` | DZ twins and full siblings with each other |
#' | `between families` | The mean scores of those same families |
#'
#' The effect within families is the direct effect of a person's own genes. The other two rows also
#' include whatever goes with a family's genes: the home that the parents make (genetic nurture),
#' ancestry and assortative mating. `print()` and `anova()` give the ratio of the effect within
#' families to the effect in the population, with Fieller's interval and a test of whether it is 1.
#'
#' An exposure is taken for a score if its MZ twins correlate about 0.99 or more, and its DZ twins
#' do not. With larger errors of genotyping, or without MZ twins, say `score = TRUE`.
#'
#' @section Error in the exposure:
#' Measurement error shrinks every effect. It shrinks those within pairs most, since co-twins' true
#' differences are small. If you give the exposure's `reliability`, each effect is corrected: it is
#' divided by the share of the exposure's variance that is not error in that comparison, after
#' covariates.
#'
#' The correction is exact for a slope. For odds and hazards it is an approximation, known as
#' regression calibration. It takes the reliability as known, and co-twins' errors as unrelated. The
#' intervals come from Fieller's method for a ratio, and the p-values do not change.
#'
#' @section Standard errors and tests:
#' Standard errors are clustered by family, and are never smaller than the model's own. Tests use
#' the t distribution with Satterthwaite's degrees of freedom, which are few if a few families
#' account for most of the variance. The test of a difference between two estimates allows for the
#' families that they have in common.
#'
#' @section Reading the result:
#' If the exposure causes the outcome, its effect is the same in all three comparisons. If shared
#' genes explain the association, the effect halves in DZ pairs and vanishes in MZ pairs. Three
#' things blur that picture.
#'
#' * Error in measuring the exposure shrinks the within-pair effects, unless you give `reliability`.
#' * Confounders that co-twins do not share remain, and can weigh more within pairs.
#' * An odds or hazard ratio within pairs lies further from 1 than the population's even without
#'   confounding, because it holds more of the risk constant. So a smaller ratio within pairs is
#'   evidence of confounding, and a larger one need not be.
#'
#' @param formula Formula: the outcome on the left, and on the right the exposure and any covariates
#'   that [lm()] takes.
#' @inheritParams twin_sem
#' @param exposure String: the variable or term whose effect is wanted. The default is the first
#'   term. Every coefficient that involves it is reported, such as each level of a factor.
#' @inheritParams heritability
#' @param robust Logical. `FALSE` gives the within-pair errors of [lm()], [survival::clogit()] and
#'   [survival::coxph()], and the population's plain clustered ones.
#' @param score Logical: whether MZ twins share the exposure, as they do a polygenic score. `NULL`
#'   decides by the data.
#' @param reliability Number above 0 and up to 1: the share of the exposure's variance that is not
#'   error, such as its retest correlation. `NULL` makes no correction.
#' @param x,object A result of `twin_cotwin()`.
#' @param exponentiate Logical: whether to give odds or hazard ratios, and not their logarithms.
#' @param ... Must be empty.
#' @return A `twin_cotwin` object.
#'
#' * `as.data.frame()` and `tidy()` give a row per `term` and `comparison`, with the `estimate`, its
#'   `std.error`, `df`, `lower` and `upper` limits and `p.value`. They count the `people`, the
#'   `pairs`, and the pairs that are `discordant` for the exposure. A discordant pair is
#'   `informative` if its twins also differ in a binary outcome, or if one has an event while both
#'   are at risk.
#' * `anova()` gives the difference between each two comparisons, with its interval and test.
#' * `plot()` draws the three estimates as bars.
#'
#' A ratio that is infinite, as when the exposed twin is the affected one in every pair, is NA with
#' a warning.
#' @seealso [twin_simulate()], which makes such data.
#' @examples
#' # Synthetic data in which the exposure has no effect, and shares genes with the outcome
#' people <- twin_simulate(500, 500, exposure = list(effect = 0, rG = 0.8), seed = 1)
#' fit <- twin_cotwin(y ~ x, people, id = "fam", zyg = "zyg")
#' summary(fit)
#' plot(fit)
#'
#' twin_cotwin(y > 1 ~ x, people, id = "fam", zyg = "zyg")
#'
#' # A synthetic polygenic score, which also acts through the parents
#' people <- twin_simulate(500, 1000, score = list(effect = 0.2, parents = 0.2), seed = 1)
#' twin_cotwin(y ~ pgs, people, id = "fam", zyg = "zyg")
#' @export
twin_cotwin <- function(formula, data, id, zyg, DZ = NULL, MZ = NULL, exposure = NULL,
                        level = 0.95, robust = TRUE, na_codes = NULL, score = NULL,
                        reliability = NULL, ...) {
  check_no_dots(...)
  fit <- list(level = check_probability(level), robust = check_flag(robust))
  if (!rlang::is_formula(check_given(formula), scoped = TRUE, lhs = TRUE)) {
    abort_heritwin("{.arg formula} must be an outcome and an exposure, such as `y ~ x + age`.")
  }
  check_column(id, check_data(data))
  check_column(zyg, data)
  outcome <- if (!is_time_column(formula[[2]], data)) formula[[2]]
  data <- recode_columns(data, outcome, formula[[3]], na_codes)
  study <- cotwin_study(formula, data, exposure, id = id, zyg = zyg, MZ = MZ, DZ = DZ)
  study <- with_exposure_error(with_shared_exposure(study, score), reliability)
  samples <- comparison_rows(study)
  estimates <- map_waiting(rlang::set_names(names(samples)), label = "Comparing", function(name) {
    estimate_comparison(samples[[name]], name, study, robust)
  })
  counts <- vctrs::vec_rbind(!!!lapply(unname(samples), count_discordant, study))
  fit$table <- cotwin_table(estimates, counts, study$terms, level)
  fit$differences <- cotwin_differences(estimates, study$terms, fit)
  fit$ratio <- if (study$is_score) within_ratio(estimates, study$terms, fit)
  fit[c("kind", "outcome", "exposure")] <- study[c("kind", "outcome", "exposure")]
  fit$formula <- deparse1(formula)
  fit$census <- study$census
  fit$census$notes <- c(fit$census$notes, infinite_note(fit$table))
  columns <- .subset(data, intersect(all.vars(formula), names(data)))
  columns <- Filter(function(x) is.atomic(x) && !is.array(x), columns)
  sources <- list(formulas = list(formula), columns = columns, family = data[[id]], declared = id)
  new_result(without_written_ids(fit, sources), "twin_cotwin")
}

# The `people` analysed, sorted by family, with their `y`, `x`, and the `set` within which they are
# compared. The last columns of `x` are the exposure's `terms`.
cotwin_study <- function(formula, data, exposure, ...) {
  env <- environment(formula)
  covariates <- plain_columns(data, used_columns(formula[[3]], data, env))
  outcome <- read_outcome(formula[[2]], data, env)
  absent <- stats::setNames(list(is.na(outcome$y)), paste("missing", outcome$name))
  sample <- twin_sample(data, ..., leave_out = c(absent, missing_values(covariates)))
  design <- exposure_design(formula[-2], vctrs::vec_slice(covariates, sample$rows), exposure)
  people <- sample$people
  set <- group_index(people$family, people$zygosity)
  set[has_zygosity(people$zygosity, "sibling")] <- NA
  harm <- "confounds the effect within DZ pairs, unless sex is in the formula"
  sample$census$notes <- c(sample$census$notes, dz_sex_note(sample, data, formula, harm))
  outcome <- analysed_outcome(outcome, sample$rows)
  sample$census$notes <- c(sample$census$notes, recruitment_note(outcome, people$family))
  c(outcome, design, list(people = people, set = set, census = sample$census))
}

exposure_columns <- function(study) ncol(study$x) - length(study$terms) + seq_along(study$terms)

# Pairs that were chosen for their outcome are a matched case-control study.
recruitment_note <- function(outcome, family) {
  if (outcome$kind == "binary" && seems_recruited(outcome$y, family)) {
    paste(
      "The pairs seem to be recruited through an affected twin. The comparisons within pairs are",
      "still valid, but the row \"population\" does not describe the general population."
    )
  }
}

# The design `x` without its intercept, with the exposure's columns, or `terms`, last.
exposure_design <- function(side, columns, exposure) {
  frame <- covariate_frame(side, columns)
  terms <- attr(frame, "terms")
  if (!is.null(attr(terms, "offset"))) abort_heritwin("{.arg formula} cannot hold an offset.")
  variables <- lapply(rlang::set_names(labels(terms)), function(term) {
    intersect(all.vars(str2lang(term)), names(columns))
  })
  if (length(variables) == 0) abort_heritwin("{.arg formula} needs an exposure on its right.")
  choices <- c(variables, rlang::set_names(as.list(unique(unlist(variables)))))
  exposure <- check_quoted(exposure) %||% names(variables)[1]
  if (!is_string(exposure) || !exposure %in% names(choices)) {
    abort_heritwin("{.arg exposure} must be one of {.val {unique(names(choices))}}.")
  }
  involved <- which(vapply(variables, function(used) all(choices[[exposure]] %in% used), TRUE))
  attr(terms, "intercept") <- 1L
  x <- design_matrix(frame, terms)
  own <- which(attr(x, "assign") %in% involved)
  others <- setdiff(seq_len(ncol(x))[-1], own)
  list(x = x[, c(others, own), drop = FALSE], terms = colnames(x)[own], exposure = exposure)
}

# By comparison, its rows. A zygosity without pairs has none.
comparison_rows <- function(study) {
  paired <- which(tabulate(study$set)[study$set] > 1)
  within <- if (study$is_score) {
    list("within DZ" = paired)
  } else {
    is_mz <- has_zygosity(study$people$zygosity[paired], "MZ")
    list("within DZ" = paired[!is_mz], "within MZ" = paired[is_mz])
  }
  within <- Filter(length, within)
  if (length(within) == 0) {
    abort_heritwin(paste(
      "No pair of", if (study$is_score) "DZ twins or siblings" else "twins",
      "has both the outcome and the exposure, so none is compared."
    ))
  }
  for (name in names(within)) check_discordant(within[[name]], name, study)
  between <- if (study$is_score) list("between families" = paired)
  c(list(population = seq_along(study$set)), within, between)
}

count_discordant <- function(rows, study) {
  twins <- rows[!is.na(study$set[rows])]
  pairs <- pairs_in_sets(group_index(study$set[twins]))
  first <- twins[pairs[, 1]]
  second <- twins[pairs[, 2]]
  x <- study$x[, exposure_columns(study), drop = FALSE]
  gap <- abs(x[first, , drop = FALSE] - x[second, , drop = FALSE])
  discordant <- rowSums(sweep(gap, 2, 1e-10 * column_sds(x), `>`)) > 0
  tells <- cotwin_models()[[study$kind]]$tells(study$y[first], study$y[second])
  data.frame(
    people = length(rows), pairs = length(first), discordant = sum(discordant),
    informative = sum(discordant & tells)
  )
}

check_discordant <- function(rows, comparison, study) {
  counts <- count_discordant(rows, study)
  zygosity <- sub("within ", "", comparison) # nolint: object_usage_linter.
  remedy <- "Check the exposure. To compare the other zygosity alone, leave these twins out."
  if (counts$discordant == 0) {
    abort_heritwin(c(
      "No {zygosity} pair is discordant for {.field {study$exposure}}: co-twins have the same value
       in {count_of(counts$pairs, 'pair')} of {format_count(counts$pairs)}.",
      i = remedy
    ))
  }
  if (counts$informative == 0) {
    abort_heritwin(c(
      "No {zygosity} pair that is discordant for {.field {study$exposure}} also differs in
       {.field {study$outcome}}.",
      i = remedy
    ))
  }
}

infinite_note <- function(table) {
  lost <- unique(table$comparison[is.na(table$estimate)])
  if (length(lost) > 0) {
    note <- paste0(
      "No finite estimate for: ", toString(lost), ". Either the exposure predicts the outcome ",
      "perfectly there, as when the exposed twin is always the affected one, or one of its terms ",
      "cannot be told apart from the other terms."
    )
    warn_heritwin("{note}")
    note
  }
}
