#' Simulate a twin study
#'
#' Draws synthetic twins whose true heritability is known: one value per person, or trials in one or
#' more conditions.
#'
#' With `conditions`, each person has a mean level, and a contrast of each later condition with the
#' first. The contrasts are independent of the level. `h2`, `c2`, `d2`, `mean` and `sd` may then
#' have two values, the first for the level and the second for the contrasts, as in
#' `h2 = c(0.6, 0.3)`. A single value of a share serves for both. With a single `mean`, the
#' contrasts have a mean of 0. With a single `sd`, their SD is 0.3 times the level's.
#'
#' @section Who differs, and why:
#' `sex`, `moderator` and `exposure` each take a named list, as in `sex = list(h2 = 0.3, rG = 0.8)`.
#' Any element may be left out, and its default stands in brackets below. Only one of the three can
#' be used at a time, and none with `conditions`.
#'
#' * `sex` adds the column `sex`, F or M. The other arguments then describe women. Its list holds
#'   men's `h2`, `c2`, `d2`, `mean` and `sd`. It also holds `rG` and `rC`, the correlations between
#'   the sexes' genetic and shared environmental factors (1), and the share of DZ families that are
#'   of `opposite` sex (0.5).
#' * `moderator` adds the column `m`. Its list says how much one unit of `m` changes the `mean`, and
#'   how much it changes the paths `a`, `c`, `d` and `e`, as multiples of `sd` (all 0). At `m = 0`,
#'   the path `a` is `sqrt(h2)`.
#' * `exposure` adds the column `x`. Its list holds the causal `effect` on `y` (0), and either a
#'   `prevalence` at which to cut `x` into 0 and 1, or the `reliability` with which it is measured.
#'
#' `m` and `x` are standard normal. Their lists may also hold their own `h2` and `c2`. By default a
#' family shares its `m`, and `x` has an `h2` of 0.5 and a `c2` of 0.2. To confound them with the
#' trait, give the correlations `rG`, `rC` and `rE` between their factors and the trait's (0).
#'
#' The attribute `"truth"` then holds the shares of each `group` for `sex`, the shares at `m` = -1,
#' 0 and 1 for `moderator`, and the three slopes that [twin_cotwin()] estimates for `exposure`.
#'
#' @section Scores, probands and relatives' effects:
#' Each of these takes a named list, in which anything may be left out. `vignette("designs")` fits
#' them all. Only `probands` can be combined with another of them.
#'
#' * `score` adds the standard normal polygenic score `pgs`. Its list holds the `effect` on `y` of a
#'   person's own score (0.3), and that of the mean score of their `parents` (0). Both add to the
#'   variance that the other arguments describe. The truth holds the slopes of [twin_cotwin()].
#' * `instruments` adds an exposure `x`, and the scores `pgs_x` and `pgs_y`. Its list holds the
#'   `effect` of `x` on `y` (0.3), the `reverse` effect (0), the `strength` of each score's effect
#'   on its own trait (0.3), and the `direct` effect of `pgs_x` on `y` (0). It also takes the shares
#'   and correlations that `exposure` does.
#' * `relatives` makes relatives act on each other. Its element `sibling` is the effect of each
#'   sibling's `y` on a person's `y` (0). Or it gives a children-of-twins study, in which the twins
#'   each have a spouse and two children. The parents then have only `x`, and the children only `y`.
#'   `mother` and `father` are the effects of their `x` on a child's `y`, and `parent` sets both.
#'   The list may then hold the spouses' correlation in `x` (`assortment`, 0), the `h2` and `c2` of
#'   `x`, and its genetic correlation `rG` with `y`.
#' * `probands` keeps only the families that have a proband, and marks the probands in the column
#'   `proband`. So `mz` and `dz` count the families that were screened. Its list holds the `chance`
#'   that an affected person becomes a proband (1). With `prevalence`, the affected are those at the
#'   highest level of `y`. Otherwise they are the share `top` (0.1) with the highest values.
#'
#' @section Clinical data:
#' These make data for [twin_clinical]. The last three exclude each other, and need one value per
#' person.
#'
#' * `traits` adds the columns `y2`, `y3` and so on, with the same shares as `y`. Its list holds the
#'   `count` of traits, including `y` (2), and the correlations `rG` (0.5), `rC` (0.5) and `rE`
#'   (0.2) between each pair of traits.
#' * `prevalence` cuts each trait into categories. One number gives a logical. Several numbers are
#'   the shares above each threshold, and give an ordered factor. A list, as in `list(y = 0.1)`,
#'   cuts only the traits named.
#' * `limits` is a floor and a ceiling for `y`, and adds the column `censored`.
#' * `follow_up` takes `y` as the liability to a disease, and adds `time` and `status` (censored,
#'   disease or death). Events come at about age 75, and the shares are the same at every age. Its
#'   list holds the lifetime `risk` (0.2), the approximate share that is `censored` (0.5), and the
#'   latest age of `entry` (0). A family's members are censored together. People whose time comes
#'   before their entry are not returned.
#'
#' @param score,instruments,relatives,probands Named lists, or `NULL`; see "Scores, probands and
#'   relatives' effects".
#' @param traits,follow_up Named lists, or `NULL`; see "Clinical data".
#' @param prevalence,limits Numeric vectors, or `NULL`; see "Clinical data".
#' @param mz,dz Whole numbers: the MZ and DZ families.
#' @param h2,c2,d2 Numbers from 0 to 1: the additive, shared and dominance shares of the variance
#'   between people.
#' @param trials Whole number: the trials per person and condition. `NULL` gives each person's true
#'   value, on the link scale.
#' @param Rv Number: the SD between trials divided by the SD of people's levels. It applies if the
#'   `family` has a `sigma`.
#' @param conditions Character vector: the names of the conditions, or `NULL`.
#' @param mean,sd Numbers: the mean and the SD between people, on the link scale.
#' @param twins,siblings Whole numbers per family, recycled over the MZ and then the DZ families.
#' @param family String: a family of [twin_hlm()].
#' @param parameters Named list of the other parameters of the `family`, with these defaults: `ndt`
#'   (0), `nu` (5), `beta` (0.8 of the SD between trials), `shape` (10), and the binomial's `size`
#'   (10). `cumulative` takes `thresholds` (-1, 0, 1). `wiener` takes `bs` (1.5), `ndt` (0.3) and
#'   `bias` (0.5), and its data have the decision `dec`.
#' @param sex,moderator,exposure Named lists, or `NULL`; see "Who differs, and why".
#' @param pedigree Named list, or `NULL`. Its element `generations` is 2 by default, which adds the
#'   twins' parents. Each further generation gives everyone in the last one a spouse and two
#'   children, and `generations = 1` hides the parents. `assortment` is the correlation of spouses.
#'   `cultural` is the path from each parent's value to a child's, and its share `f2` is taken out
#'   of `e2`. The result gains `mother`, `father`, `generation` and `sex`; see [twin_pedigrees].
#' @inheritParams twin_hlm
#' @param ... Must be empty.
#' @return A data frame with `fam`, `subj`, `zyg`, the response `y` and, where they apply, `cond`,
#'   `trial` and the binomial's `n`. Its attribute `"truth"` has the true `value` of each row of
#'   [heritability()]. [twin_limits] has the largest sizes.
#' @examples
#' trials <- twin_simulate(
#'   mz = 100, dz = 100, h2 = c(0.5, 0.3), trials = 24, conditions = c("con", "inc"), seed = 1
#' )
#' head(trials)
#' attr(trials, "truth")
#'
#' people <- twin_simulate(sex = list(h2 = 0.3, sd = 1.2, rG = 0.7), seed = 1)
#' attr(people, "truth")
#' @export
twin_simulate <- function(mz = 250, dz = 250, h2 = 0.5, c2 = 0.2, d2 = 0, trials = NULL,
                          Rv = 2, # nolint: object_name_linter.
                          conditions = NULL, mean = 0, sd = 1, twins = 2, siblings = 0,
                          family = "gaussian", parameters = list(), seed = NULL,
                          sex = NULL, moderator = NULL, exposure = NULL, pedigree = NULL,
                          traits = NULL, prevalence = NULL, limits = NULL, follow_up = NULL,
                          score = NULL, instruments = NULL, relatives = NULL, probands = NULL,
                          ...) {
  check_no_dots(...)
  local_wait("Simulating")
  family <- hlm_families[[resolve_family(with_brms_names(rlang::enquo(family)))]]
  if (is.null(trials) && !"exact" %in% family$is) {
    abort_heritwin("The {family$name} family describes trials, so give {.arg trials}.")
  }
  basis <- simulation_basis(h2, c2, d2, mean, sd, check_conditions(conditions))
  features <- chosen_features(mget(names(simulation_features())), basis)
  per_condition <- check_count(trials %||% 1, arg = "trials")
  people <- simulation_people(mz, dz, twins, siblings, as.double(per_condition) * nrow(basis))
  trial_sd <- check_number(Rv, 0) * basis$sd[1]
  settings <- simulation_parameters(family, parameters, trial_sd)
  has_ratio <- !is.null(trials) && !is.null(family$trial_variance)
  study <- list(
    people = people, basis = basis, trial_sd = if (has_ratio) trial_sd,
    truth = simulation_truth(basis, conditions, if (has_ratio) trial_sd)
  )

  with_optional_seed(seed, {
    study <- draw_people(run_step(study, features, "people"), features)
    show_wait(the$wait)
    study$data <- simulation_rows(study$people, conditions, trials)
    study$data$n <- settings$trials
    eta <- rep(condition_coding(nrow(basis)) %*% study$latent, each = per_condition)
    study$data$y <- if (is.null(trials)) eta else draw_trials(family, eta, settings)
    if (!all(is.finite(study$data$y))) {
      abort_heritwin("The responses overflow. {.arg mean} and {.arg sd} are on the link scale.")
    }
    if ("signed" %in% family$is) {
      study$data[c("dec", "y")] <- list(as.integer(study$data$y > 0), abs(study$data$y))
    }
    study <- run_step(study, features, "observe")
    structure(study$data, truth = study$truth)
  })
}

# The arguments of twin_simulate() that add to the plain study. Each has a function of its value and
# the `basis`, which checks the value and returns any of these steps. A step takes the study, a
# list, and returns it. Any step may change the study's `truth`.
#   people   changes `people`, before their values are drawn
#   values   sets `latent`, a row of people's true values, in place of the plain draw
#   observe  changes the finished `data`, as by cutting or censoring `y`
simulation_features <- function() {
  list(
    sex = sex_feature, moderator = moderator_feature, exposure = exposure_feature,
    pedigree = pedigree_feature, traits = traits_feature, score = score_feature,
    instruments = instruments_feature, relatives = relatives_feature,
    prevalence = prevalence_feature, limits = limits_feature, follow_up = follow_up_feature,
    probands = probands_feature
  )
}

chosen_features <- function(arguments, basis) {
  arguments <- Filter(Negate(is.null), arguments)
  features <- Map(
    function(make, value) make(value, basis), simulation_features()[names(arguments)], arguments
  )
  drawing <- c(names(steps_of(features, "values")), if (nrow(basis) > 1) "conditions")
  if (length(drawing) > 1) abort_heritwin("{.arg {drawing}} cannot be simulated together.")
  features
}

steps_of <- function(features, step) Filter(Negate(is.null), lapply(features, `[[`, step))

run_step <- function(study, features, step) {
  Reduce(function(study, run) run(study), steps_of(features, step), study)
}

draw_people <- function(study, features) {
  study <- run_step(study, features, "values")
  if (is.null(study$latent)) {
    effects <- split(study$basis, seq_len(nrow(study$basis)))
    study$latent <- do.call(rbind, lapply(effects, draw_latent, study$people))
  }
  study
}

draw_trials <- function(family, eta, settings) {
  draw <- function(rows) suppressWarnings(family$draw(eta[rows], settings))
  unlist(map_waiting(in_blocks(length(eta), 5e5), draw, "Simulating"))
}

# A feature's list of numbers. `ranges` has, by name, each one's default, minimum and maximum.
feature_settings <- function(given, ranges, arg) {
  if (isTRUE(given)) given <- list()
  known <- names(ranges)
  if (!is.vector(given) || !all(rlang::names2(given) %in% known) || anyDuplicated(names(given))) {
    abort_heritwin("{.arg {arg}} must be a list with any of {.arg {known}}.")
  }
  Map(ranges, known, f = function(range, name) {
    if (!name %in% names(given)) {
      return(range[1])
    }
    check_number(given[[name]], range[2], range[3], paste0(arg, "$", name))
  })
}

check_conditions <- function(conditions) {
  if (is.null(conditions)) {
    return(NULL)
  }
  distinct <- if (is.character(conditions)) unique(conditions[!is.na(conditions)])
  if (!length(conditions) %in% 2:max_effects || !identical(distinct, unname(conditions))) {
    abort_heritwin("{.arg conditions} must be 2 to {max_effects} different names.")
  }
  conditions
}

simulation_rows <- function(people, conditions, trials) {
  layout <- c(
    if (!is.null(trials)) list(trial = seq_len(trials)),
    if (!is.null(conditions)) list(cond = in_given_order(conditions))
  )
  if (length(layout) == 0) {
    return(people)
  }
  layout <- rev(expand.grid(layout))
  cbind(vctrs::vec_rep_each(people, nrow(layout)), vctrs::vec_rep(layout, nrow(people)))
}

# A row for the level, then one per contrast.
simulation_basis <- function(h2, c2, d2, mean, sd, conditions) {
  both <- function(x, min, max, contrast = x, arg = rlang::caller_arg(x)) {
    if (!length(x) %in% seq_len(1 + !is.null(conditions))) {
      abort_heritwin("{.arg {arg}} must be one number or, with {.arg conditions}, two.")
    }
    values <- vapply(x, check_number, 0, min, max, arg)
    if (length(x) == 1) c(values, contrast) else values
  }
  basis <- data.frame(
    h2 = both(h2, 0, 1), c2 = both(c2, 0, 1), d2 = both(d2, 0, 1),
    mean = both(mean, -Inf, Inf, 0), sd = both(sd, 0, Inf, 0.3 * sd)
  )
  if (basis$sd[1] == 0) abort_heritwin("{.arg sd} must be above 0.")
  basis$e2 <- 1 - basis$h2 - basis$c2 - basis$d2
  if (any(basis$e2 < -1e-12)) {
    abort_heritwin("{.arg h2}, {.arg c2} and {.arg d2} must add up to at most 1.")
  }
  basis$e2 <- pmax(basis$e2, 0)
  basis[pmin(seq_len(max(length(conditions), 1)), 2), ]
}

simulation_people <- function(mz, dz, twins, siblings, rows_each) {
  families <- check_count(mz, 0, max_planned_families) + check_count(dz, 0, max_planned_families)
  per_family <- function(x, min, max, arg) {
    if (length(x) == 0) x <- NA
    rep_len(vapply(x, check_count, 0L, min, max, arg), families)
  }
  members <- rbind(per_family(twins, 1, 8, "twins"), per_family(siblings, 0, 30, "siblings"))
  rows <- sum(as.double(members)) * rows_each
  if (rows == 0) abort_heritwin("The study would have 0 rows. Raise {.arg mz} or {.arg dz}.")
  check_size(rows, max_rows, "rows to simulate")
  labels <- rbind(rep(c("MZ", "DZ"), c(mz, dz)), "sib")
  data.frame(
    fam = rep(col(members), members), subj = seq_len(sum(members)), zyg = rep(labels, members)
  )
}

simulated_thresholds <- function(thresholds) {
  if (!is.numeric(thresholds) || !all(is.finite(thresholds), diff(thresholds) > 0)) {
    abort_heritwin("{.arg thresholds} must be numbers in ascending order.")
  }
  list(thresholds = as.list(thresholds), steps = list(1), lowest = 1, disc = 1)
}

# The `p` of a family's draw().
simulation_parameters <- function(family, parameters, trial_sd) {
  if (!is.null(parameters) && !is.vector(parameters)) {
    abort_heritwin("{.arg parameters} must be a named list, such as {.code list(nu = 5)}.")
  }
  name <- setdiff(names(family$parameters), c("sigma", "disc"))
  name <- c(name, c("size", "thresholds")[c("trials", "thres") %in% family$additions])
  unknown <- setdiff(rlang::names2(parameters), name)
  if (length(unknown) > 0) {
    abort_heritwin(
      "{.arg parameters} has {.val {unknown}}, which the {family$name} family does not take."
    )
  }
  value <- unlist(parameters, use.names = FALSE)
  switch(c(name, "none")[1],
    none = list(sigma = trial_sd),
    thresholds = simulated_thresholds(value %||% c(-1, 0, 1)),
    bs = feature_settings(
      as.list(parameters),
      list(bs = c(1.5, 0.01, 100), ndt = c(0.3, 0, 1e6), bias = c(0.5, 0.01, 0.99)),
      "parameters"
    ),
    size = list(trials = check_count(value %||% 10, arg = "size")),
    shape = list(shape = check_number(value %||% 10, 0.001, arg = "shape")),
    ndt = list(sigma = trial_sd, ndt = check_number(value %||% 0, 0, arg = "ndt")),
    nu = {
      nu <- check_number(value %||% 5, 2.01, arg = "nu")
      list(sigma = trial_sd * sqrt((nu - 2) / nu), nu = nu)
    },
    beta = {
      beta <- check_number(value %||% (0.8 * trial_sd), 0, trial_sd, "beta")
      list(sigma = sqrt(trial_sd^2 - beta^2), beta = beta)
    }
  )
}

# What full siblings share comes through the family, and the rest of the genes through the genotype.
draw_latent <- function(basis, people) {
  show_wait(the$wait)
  genotype <- group_index(people$fam, people$subj * (people$zyg != "MZ"))
  shared_by <- function(group, share) {
    show_wait(the$wait)
    stats::rnorm(max(group), 0, sqrt(share))[group]
  }
  siblings <- implied_correlation(basis, "sibling")
  basis$mean + basis$sd * (
    shared_by(people$fam, siblings) +
      shared_by(genotype, implied_correlation(basis, "MZ") - siblings) +
      shared_by(people$subj, basis$e2)
  )
}

simulation_truth <- function(basis, conditions, trial_sd) {
  weights <- if (is.null(conditions)) {
    matrix(1, dimnames = list("y"))
  } else {
    condition_weights(conditions)
  }
  variances <- weights^2 %*% (as.matrix(basis[c("h2", "c2", "d2", "e2")]) * basis$sd^2)
  shares <- data.frame(variances / rowSums(variances))
  shares$rMZ <- 1 - shares$e2
  shares$rDZ <- implied_correlation(shares, "DZ")
  if (all(basis$d2 == 0)) shares$d2 <- NULL else shares$H2 <- shares$h2 + shares$d2
  if (!is.null(trial_sd)) shares$Rv <- trial_sd / sqrt(rowSums(variances))
  data.frame(
    effect = rep(rownames(weights), each = ncol(shares)), component = names(shares),
    value = as.vector(t(shares))
  )
}
