splits_per_permutation <- 10L

#' Tell MZ from DZ pairs by machine learning
#'
#' Trains three models to tell MZ pairs from DZ pairs by how much co-twins differ in each trait. The
#' first has one slope for each trait by itself, the second is a ridge classifier, and the third is
#' a random forest. Accuracy above chance is evidence
#' that the traits, taken together, are heritable. The weights rank the traits by how much they
#' help. They are not heritabilities.
#'
#' @section Features:
#' A classifier's inputs are called features. Each trait is scaled to an SD of 1 among the twins
#' analysed, and a pair's features are the absolute differences between its twins. MZ is coded +1
#' and DZ -1. MZ twins differ less in a heritable trait, so it tends to get a negative linear
#' weight.
#'
#' Triplets give three pairs. Pairs of opposite sex are left out, because a model would recognise
#' them by sex differences. A missing difference is drawn at random from the distribution of the
#' other pairs' differences, without regard to zygosity, so that a model cannot learn from which
#' values are missing. Traits that do not vary are set aside. The summary counts all of these.
#'
#' @section Protocols:
#' Each model is trained on one part of the sample and tested on the rest, over many random splits.
#'
#' `"holdout"` puts each whole family in either the training part or the test part, and does so for
#' each zygosity separately. Only then does it copy training pairs of the rarer zygosity, until MZ
#' and DZ pairs are equally many. The ridge penalty is chosen within each training part. Where a
#' pair is left out to measure an error (leave-one-out or out-of-bag), all its copies are left out.
#' The accuracy reported is the balanced accuracy: the mean of the accuracies for MZ and for DZ
#' pairs.
#'
#' `"han2020"` repeats the method of Han and Adolphs. It resamples the rarer zygosity with
#' replacement before splitting, and uses the penalty that most splits choose. Copies of one pair
#' then fall in both the training and the test part. A forest that remembers them is far better than
#' chance **when nothing is heritable**, as `vignette("hcp")` measures. Use this protocol only to
#' compare with that paper.
#'
#' @section The p-value:
#' The p-value comes from a permutation test, which shuffles the labels MZ and DZ across families.
#' Its statistic is the mean accuracy over 10 splits, for the true and the shuffled labels alike. It
#' is valid under both protocols.
#'
#' Labels are shuffled only among families that are alike in sex, the `covariates` and the `blocks`.
#' [twin_scan()] describes these strata. Without them, DZ pairs who are older, and for that reason
#' more variable, would look like evidence of genes. Such a difference still raises the accuracy
#' itself, so the summary reports it, with the accuracy that the shuffled labels reach.
#'
#' The paper instead reports the share of splits at or below 50%, given here as `at_chance`. That is
#' not a p-value, since all splits reuse one sample. For the same reason `lower` and `upper`
#' describe how accuracy varies between splits, and are not a confidence interval.
#'
#' @section Limits:
#' Each zygosity needs at least 5 families, and [twin_limits] has the largest sizes. The time of the
#' ridge classifier grows with the cube of the number of pairs or of traits, whichever is smaller.
#' With hundreds of both, start with fewer `permutations`.
#'
#' @inheritParams twin_falconer
#' @param iterations Whole number: the random splits behind the estimates.
#' @param permutations Whole number: the permutations behind the p-value. 0 skips it.
#' @param protocol String: `"holdout"` or `"han2020"`.
#' @inheritParams twin_hlm
#' @param test_share Number from 0.05 to 0.95: the share of the sample held out in each split.
#' @param alpha Numeric vector: the ridge penalties to choose from, on scikit-learn's scale.
#' @param trees,depth Whole numbers: the trees in a forest, and their greatest depth. `depth` can be
#'   `Inf`.
#' @param mtry Whole number: the traits tried at each node. The default is the square root of the
#'   number of traits, rounded down.
#' @param tuning Whole number: the training parts behind the out-of-bag tuning curves. The paper
#'   used 100, and 0 skips them.
#' @param blocks Character vector: further columns, such as a site, within whose values zygosity is
#'   permuted. `FALSE` permutes across all families, whatever their sex and covariates.
#' @param x,object A result of `twin_classify()`.
#' @param haufe Logical: whether to add the ridge classifier's activation patterns, as the method
#'   `"haufe"`. A pattern is a feature's covariance with the standardised score. Unlike a weight,
#'   it is not raised by a trait that only cancels noise in others.
#' @param ... Must be empty.
#' @return A `twin_classify` object.
#'
#' * `glance()` has a row per `method` (`ridge`, `forest`): the mean `accuracy`, its 95% range
#'   (`lower`, `upper`), the mean `auc` and its SD `auc_sd`, `at_chance` and `p.value`.
#' * `tidy()` has a row per `method` (also `univariate`) and `trait`: the mean `weight` and its `sd`
#'   over splits. Linear weights keep their sign. The forest's are Gini importances that sum to 1.
#' * The elements `splits`, `roc`, `tuning` and `penalties` are data frames of each split's
#'   accuracy and AUC, the mean ROC curves, the tuning curves, and how often each penalty won.
#' @seealso [plot.twin_classify()], [twin_agreement()], `vignette("hcp")`
#' @references Han and Adolphs (2020), \doi{10.1371/journal.pone.0235860}.
#' @examples
#' fit <- twin_classify(hcp_synthetic, hcp_measures$trait, "fam", "zyg",
#'   iterations = 100, permutations = 39, seed = 1
#' )
#' glance(fit)
#' head(tidy(fit))
#' @export
twin_classify <- function(data, traits, id, zyg, iterations = 1000, permutations = 999,
                          protocol = "holdout", seed = NULL, covariates = NULL, MZ = NULL,
                          DZ = NULL, sex = NULL, test_share = 0.3,
                          alpha = c(200, 100, 10, 1, 0.1, 0.01, 0.001), trees = 100, depth = 5,
                          mtry = NULL, tuning = 10, cores = getOption("mc.cores", 2),
                          blocks = NULL, na_codes = NULL, ...) {
  check_no_dots(...)
  data <- recode_columns(data, traits, covariates, na_codes)
  settings <- list(
    protocol = check_choice(protocol, c("holdout", "han2020")),
    iterations = check_count(iterations, max = max_resamples),
    permutations = check_count(permutations, 0, max_permutations),
    tuning = check_count(tuning, 0, max_tuning_splits),
    test_share = check_number(test_share, 0.05, 0.95), alpha = check_penalties(alpha),
    trees = check_count(trees, max = max_resamples),
    depth = if (identical(depth, Inf)) .Machine$integer.max else check_count(depth),
    seed = resolve_seed(seed)
  )
  sexes <- sex_of_rows(data, sex)
  twins <- twin_sets(
    data, traits, id, zyg, covariates, MZ, DZ, sexes, TRUE,
    check_pairs = function(pairs) check_classifier_size(pairs, length(traits), settings$iterations)
  )
  check_enough_sets(twins, 5)
  features <- pair_features(twins, settings)
  width <- ncol(features$x)
  settings$mtry <- if (is.null(mtry)) floor(sqrt(width)) else check_count(mtry, max = width)
  strata <- classifier_strata(twins, data, covariates, sexes, blocks)
  study <- c(classifier_study(features, settings), strata["stratum"])
  settings$covariates <- covariates_as_text(covariates)
  twins$census$notes <- c(twins$census$notes, features$notes)
  fit <- list(
    census = twins$census, settings = settings, traits = colnames(study$x),
    pairs = c(MZ = sum(study$is_mz), DZ = sum(!study$is_mz)),
    strata = strata[c("within", "confounded")]
  )
  results <- list(permuted = permute_classifiers(study, cores), tuning = tune_forest(study, cores))
  new_result(c(fit, resample_classifiers(study, cores), results), "twin_classify")
}

classifier_strata <- function(twins, data, covariates, sexes, blocks) {
  is_mz <- twins$is_mz[!duplicated(twins$set)]
  if (isFALSE(check_quoted(blocks))) {
    return(list(stratum = rep(1L, length(is_mz)), within = character(), confounded = FALSE))
  }
  columns <- strata_columns(data, twins$rows, covariates, sexes, blocks)
  zygosity_strata(columns, twins$set, is_mz)
}

check_penalties <- function(alpha) {
  if (!is.numeric(alpha) || length(alpha) == 0 || !all(is.finite(alpha) & alpha >= 1e-6)) {
    abort_heritwin("{.arg alpha} must be finite numbers, each 1e-6 or more.")
  }
  check_size(length(alpha), max_penalties, "values of `alpha`")
  unique(as.double(alpha))
}

check_classifier_size <- function(pairs, traits, iterations) {
  if (pairs > max_classified_pairs || min(pairs, traits) > max_ridge_size) {
    abort_heritwin(c(
      "{count_of(pairs, 'pair')} with {count_of(traits, 'trait')} are too many to classify.",
      i = "There can be at most {format_count(max_classified_pairs)} pairs. The pairs and the traits
           cannot both number more than {format_count(max_ridge_size)}."
    ))
  }
  if (as.double(traits) * iterations > max_stored_weights) {
    abort_heritwin(
      "With {count_of(traits, 'trait')}, {.arg iterations} can be at most
       {format_count(max_stored_weights %/% traits)}."
    )
  }
}

# What the engine takes.
classifier_study <- function(features, settings) {
  x <- features$x
  none <- matrix(0, 0, 0)
  c(
    features[c("x", "is_mz", "family")], settings,
    if (ncol(x) > nrow(x)) span_of_pairs(x) else list(basis = none, reduced = none),
    list(leaky = settings$protocol == "han2020")
  )
}
