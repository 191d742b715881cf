plan_inputs <- c("mz", "dz", "trials", "Rv", "h2", "c2", "contrast")

#' Plan a twin study: how many families, and how many trials?
#'
#' For every combination of the values given, works out how much averaging trials would bias
#' heritability, how wide its interval will be, and the power to detect genetic (A) and shared
#' environmental (C) variance, or dominance (D). It can instead find the families or trials that
#' reach a target.
#'
#' @section The analytic plan:
#' The default plan is worked out by formula. It takes each family to be one pair of twins of the
#' same sex, and the trials to be normally distributed. Leave pairs of opposite sex out of `dz`,
#' since a default fit gives them their own correlation. The results hold for large samples, so
#' simulate a study of fewer than about 500 families.
#'
#' **Bias.** A person's mean of `T` trials has an error variance of `Rv^2 / T` times the true
#' variance between people. A contrast between two conditions has twice that. Analysing the means as
#' they are multiplies `h2`, `c2` and the twin correlations by the `attenuation`. That is
#' `1 / (1 + Rv^2 / T)` for a mean, and `1 / (1 + 2 Rv^2 / T)` for a contrast. For example, with
#' `Rv = 4` and 16 trials, the means show half of the true heritability.
#'
#' **Width.** The widths of the intervals are those of an analysis that allows for the error, such
#' as `twin_sem(se = )` or [twin_hlm()], with unbounded variances. Bounds and priors make intervals
#' narrower than this. The widths come from the expected information, by Fieller's method for a
#' ratio. They are infinite where the study cannot show that people differ at all.
#'
#' **Power.** Power is that of the likelihood-ratio test of a default [twin_sem()] fit, and comes
#' from the test's non-centrality parameter. The test is one-sided, or two-sided with
#' `bounded = FALSE`. The printed plan names it.
#'
#' | `type` | To detect | The test is of |
#' |---|---|---|
#' | `"ace"` | A | ACE against CE |
#' | `"ace"` | C | ACE against AE |
#' | `"ade"` | A | ADE against DE |
#' | `"ade"` | D | ADE against AE |
#' | `"ae"` | A | AE against E |
#'
#' The last test takes far fewer families, but counts any shared environment as genes.
#'
#' @section Simulation:
#' `method = "simulation"` draws synthetic studies and fits them with the package's own estimators:
#'
#' | Estimator | Fit |
#' |---|---|
#' | `"means"` | [twin_sem()] on person means |
#' | `"adjusted"` | The same, with `heritability(adjust = )` |
#' | `"known_errors"` | `twin_sem(se = )` |
#' | `"hlm"` | [twin_hlm()], which detects a share when its interval lies above zero |
#'
#' The simulation draws only the mean and the sum of squares of a person's trials. That is exact,
#' and more `trials` take no extra time. Standard errors use the SD pooled over people.
#'
#' To spread the simulated studies over several processes, first call
#' `future::plan("multisession")`, or plan a cluster whose workers have heritwin. They run through
#' \pkg{future.apply}, and the result does not change. \pkg{progressr} can show their progress.
#'
#' A fit that fails is counted, and the rest are kept. If a worker dies, the studies of the current
#' design count as failed, and the workers are started again for the other designs. It is an error
#' if they cannot be started, or if every fit fails.
#'
#' @section Sex differences and moderation:
#' With `sex` or `moderator`, the plan is simulated, and gives the power of each test that `anova()`
#' makes of that model with its `type` given. `h2` and `c2` are then those of women, or those at the
#' moderator's mean. Any error of measurement is known to the fit. A power from 200 `replicates` has
#' a standard error of up to 0.035.
#'
#' | With | Column | Null hypothesis |
#' |---|---|---|
#' | `sex` | `power_genes` | The same genes act in both sexes |
#' | | `power_shares` | Given the same genes, the sexes have the same shares |
#' | | `power_variance` | Given the same shares too, they have the same variance |
#' | `moderator` | `power_moderation` | No path changes with the moderator |
#' | | `power_moderation_a`, `_c`, `_e` | That path does not change |
#'
#' `power_genes` needs pairs of opposite sex.
#'
#' @param mz,dz Vectors of whole numbers: the MZ and DZ families. Without `dz`, each study has as
#'   many DZ as MZ families.
#' @param trials Vector of whole numbers: the trials per person and condition, 2 or more.
#' @param Rv Numeric vector: the SD between trials divided by the effect's SD between people. For a
#'   contrast it is often several times that of a condition. Leave out both `trials` and `Rv` for a
#'   trait that is measured without error.
#' @param h2,c2,d2 Numeric vectors: the true shares, whose sum must be below 1. `d2` needs
#'   `type = "ade"`.
#' @param contrast Logical vector: whether the effect is the difference between two conditions.
#' @param pilot A fit from [twin_hlm()] or [twin_sem()]. Its estimates and its size stand in for any
#'   of the arguments above that are not given. Shares outside 0 to 1 are moved inside, with a
#'   message. A pilot's estimates are uncertain, so try values on both sides of them.
#' @param effect String: which `effect` of the pilot to plan for, where it has several.
#' @param target Named number to solve for: a `power_a`, `power_c` or `power_d` to reach, or a
#'   `width_h2`, `width_c2` or `width_d2` not to exceed.
#' @param solve String: `"families"`, which keeps the ratio of `mz` to `dz`, or `"trials"`.
#' @inheritParams heritability
#' @param alpha Number between 0 and 1: the significance level of the tests.
#' @param bounded Logical: whether variances are kept from being negative; see [twin_sem()].
#' @param method String: `"analytic"` or `"simulation"`. A target is always solved analytically, and
#'   simulation then checks the designs found.
#' @param estimators Character vector: the estimators to simulate.
#' @param replicates Whole number: the simulated studies per design.
#' @param sampler Named list of `chains`, `iter`, `warmup`, `control`, `structure` or `prior`, for
#'   the `"hlm"` estimator.
#' @param type String: the model that will be fitted, `"ace"`, `"ade"` or `"ae"`. With the last
#'   two, `c2` is 0.
#' @param sex,moderator Named lists of the differences to detect, as in [twin_simulate()].
#' @inheritParams twin_hlm
#' @param ... Must be empty.
#' @return A data frame of class `twin_plan` with a row per design: its inputs, the `attenuation`,
#'   the bias of averaging (`bias_h2`, `bias_c2`), `width_h2`, `width_c2`, `power_a` and `power_c`.
#'   An AE plan has no results for C, and an ADE plan has those for D instead.
#'
#' With a `target`, `reached` is `FALSE` where no design reaches it. That row shows the largest
#' design that was tried: the most families that [twin_limits] allows, or infinitely many trials.
#'
#' A simulation has a row per design and `estimator`. Biases and widths are then that estimator's
#' medians. It adds the median `rMZ` and `rDZ`, the intervals' `coverage_h2`, `coverage_c2`,
#' `coverage_rMZ` and `coverage_rDZ`, and the counts of `replicates` used, of those that `failed`,
#' and of those used that `warned`. The attribute `"problems"` counts each message.
#' @seealso [plot.twin_plan()], `vignette("planning")`
#' @references Chen, Moraczewski and Taylor (2025), \doi{10.3389/fgene.2025.1522729}.
#' @examples
#' twin_plan(mz = c(250, 1000), trials = c(24, 200), Rv = 5, h2 = 0.4, c2 = 0.1, contrast = TRUE)
#'
#' # The families needed for 80% power to detect A
#' plan <- twin_plan(
#'   trials = c(25, 50, 100, 200, 400), Rv = c(2, 5), contrast = TRUE, target = c(power_a = 0.8)
#' )
#' plot(plan)
#'
#' # These few replicates only show the layout. A real plan needs the default of 200.
#' twin_plan(trials = 20, Rv = 3, method = "simulation", replicates = 3, seed = 1)
#' twin_plan(500, moderator = list(a = 0.15), replicates = 2, seed = 1)
#' @export
twin_plan <- function(mz = 250, dz = NULL, trials = NULL, Rv = NULL, # nolint: object_name_linter.
                      h2 = 0.5, c2 = 0.2, contrast = FALSE, pilot = NULL, effect = NULL,
                      target = NULL, solve = "families", level = 0.95, alpha = 0.05,
                      bounded = TRUE, method = "analytic", estimators = c("means", "known_errors"),
                      replicates = 200, sampler = list(), seed = NULL, type = "ace", sex = NULL,
                      moderator = NULL, d2 = 0.2, ...) {
  check_no_dots(...)
  given <- names(match.call())
  feature <- Filter(Negate(is.null), list(sex = sex, moderator = moderator))
  if (length(feature) > 0 && !"method" %in% given) method <- "simulation"
  settings <- list(
    level = check_probability(level), alpha = check_probability(alpha),
    bounded = check_flag(bounded), method = check_choice(method, c("analytic", "simulation")),
    target = check_target(target), solve = check_choice(solve, c("families", "trials")),
    type = check_choice(type, c("ace", "ade", "ae")), feature = feature
  )
  check_plan_mode(given, settings)
  if (settings$type != "ace" && !"c2" %in% given) c2 <- 0
  inputs <- list(mz = mz, dz = dz, trials = trials, Rv = Rv, h2 = h2, c2 = c2, contrast = contrast)
  if (settings$type == "ade") inputs$d2 <- d2 %||% NA
  if (!is.null(pilot)) inputs <- inputs_from_pilot(pilot, effect, inputs, given)
  designs <- plan_grid(inputs, settings)
  if (!is.null(target)) {
    designs <- vctrs::vec_unique(by_design_blocks(designs, solve_designs, settings, "Solving"))
  }
  plan <- if (settings$method == "analytic") {
    cbind(designs, by_design_blocks(designs, expected_results, settings, "Planning"))
  } else {
    if (length(feature) > 0) estimators <- "known_errors"
    simulate_designs(designs, simulation_settings(settings, estimators, replicates, sampler), seed)
  }
  if (settings$type == "ae") plan[grep("_c2?$", names(plan))] <- NULL
  new_result_table(plan, "twin_plan", settings = settings)
}

plan_measures <- c(
  width_h2 = "Width of the interval for h2", width_c2 = "Width of the interval for c2",
  width_d2 = "Width of the interval for d2", power_a = "Power to detect A",
  power_c = "Power to detect C", power_d = "Power to detect D"
)

check_target <- function(target) {
  if (is.null(target)) {
    return(NULL)
  }
  target <- unlist(target)
  valid <- is_number(target) && isTRUE(names(target) %in% names(plan_measures)) && target > 0
  if (!valid || (startsWith(names(target), "power") && target >= 1)) {
    abort_heritwin(c(
      "{.arg target} must be one power or width, as in {.code c(power_a = 0.8)}.",
      i = "Its name must be {.or {.val {names(plan_measures)}}}."
    ))
  }
  target
}

# An argument that the chosen mode would ignore is a mistake worth stopping for.
check_plan_mode <- function(given, settings) {
  needs <- c(
    effect = if (!"pilot" %in% given) "`pilot`",
    solve = if (is.null(settings$target)) "`target`",
    d2 = if (settings$type != "ade") '`type = "ade"`',
    trials = if (settings$solve == "trials") '`solve = "families"`',
    if (settings$method == "analytic") {
      stats::setNames(rep('`method = "simulation"`', 3), c("estimators", "replicates", "sampler"))
    }
  )
  idle <- intersect(names(needs), given)
  if (length(idle) > 0) abort_heritwin("{.arg {idle[1]}} is used only with {needs[[idle[1]]]}.")
  aimed_at <- sub("^.*_(.)2?$", "\\1", names(settings$target))
  if (length(aimed_at) > 0 && aimed_at != "h" && !grepl(aimed_at, settings$type)) {
    abort_heritwin(
      "An {toupper(settings$type)} model has no {toupper(aimed_at)}, so it cannot be the
       {.arg target}."
    )
  }
  if (length(settings$feature) > 0) check_difference_mode(given, settings)
}

plan_grid <- function(inputs, settings) {
  if (settings$solve == "trials") {
    if (is.null(inputs$Rv)) abort_heritwin("Solving for trials needs {.arg Rv}.")
    inputs$trials <- Inf
  }
  if (is.null(inputs$Rv) != is.null(inputs$trials)) {
    abort_heritwin("Give both {.arg trials} and {.arg Rv}, or neither for a trait without error.")
  }
  if (!is.logical(inputs$contrast) || length(inputs$contrast) == 0 || anyNA(inputs$contrast)) {
    abort_heritwin("{.arg contrast} must be `TRUE`, `FALSE` or both.")
  }
  values <- list(
    mz = plan_values(inputs$mz, "mz", 1, max_planned_families, whole = TRUE),
    dz = plan_values(inputs$dz %||% 1, "dz", 1, max_planned_families, whole = TRUE),
    trials = plan_values(inputs$trials %||% Inf, "trials", 2, Inf, whole = TRUE),
    Rv = plan_values(inputs$Rv %||% 0, "Rv", 0, 1000),
    h2 = plan_values(inputs$h2, "h2", 0, 1), c2 = plan_values(inputs$c2, "c2", 0, 1),
    contrast = unique(inputs$contrast)
  )
  if (!is.null(inputs$d2)) values$d2 <- plan_values(inputs$d2, "d2", 0, 1)
  check_size(prod(lengths(values)), max_plan_cells, "designs in the grid")
  check_planned_shares(values, settings$type)
  grid <- expand.grid(values, KEEP.OUT.ATTRS = FALSE)
  if (is.null(inputs$dz)) grid$dz <- grid$mz
  grid
}

check_planned_shares <- function(values, type) {
  if (type != "ace" && max(values$c2) > 0) {
    abort_heritwin(
      "An {toupper(type)} model is for a trait without shared environment. Set {.arg c2} to 0."
    )
  }
  second <- second_share(values)
  if (max(values$h2) + max(values[[second]]) > 1 - 1e-6) {
    abort_heritwin("{.arg h2} and {.arg {second}} must add up to less than 1 in every combination.")
  }
}

plan_values <- function(x, arg, min, max, whole = FALSE) {
  valid <- is.numeric(x) && length(x) > 0 && !anyNA(x) && all(x >= min & x <= max)
  if (!valid || (whole && any(x != round(x)))) {
    kind <- if (whole) "whole numbers" else "numbers" # nolint: object_usage_linter.
    abort_heritwin(
      "{.arg {arg}} must be {kind} from {min} to {format_count(max)}."
    )
  }
  unique(as.double(x))
}

#' @export
print.twin_plan <- function(x, digits = 3, ...) {
  check_method(x, ...)
  shown <- utils::head(x, 200)
  print_table(shown, digits)
  if (nrow(shown) < nrow(x)) writeLines(paste("...", count_of(nrow(x), "row"), "in all"))
  writeLines(c("", strwrap(plan_notes(x), getOption("width"), exdent = 2)))
  invisible(x)
}

#' @export
summary.twin_plan <- function(object, ...) {
  object <- check_method(object, ...)
  new_summary(object, Designs = tidy(object), notes = plan_notes(object))
}

# What the powers and widths are of.
plan_notes <- function(plan) {
  settings <- attr(plan, "settings")
  simulated <- settings$method == "simulation"
  confidence <- 1 - settings$alpha
  powers <- grep("^power_", names(plan), value = TRUE)
  c(
    vapply(powers, describe_power, "", settings = settings, USE.NAMES = FALSE),
    describe_feature(settings[["feature"]]),
    if ("hlm" %in% plan[["estimator"]]) {
      sprintf("For hlm, power is how often the %g%% interval is above 0.", 100 * confidence)
    },
    if ("width_h2" %in% names(plan)) {
      sprintf(
        "Widths are of two-sided %g%% intervals%s.", 100 * settings$level,
        if (simulated) "" else " with unbounded variances"
      )
    }
  )
}

describe_power <- function(settings, measure) {
  test <- plan_tests[match(measure, plan_tests$measure), ]
  sprintf(
    "%s: %slikelihood-ratio test of %s in %s, alpha = %g.", measure,
    if (!test$on_bound) "" else if (settings$bounded) "one-sided " else "two-sided ", test$null,
    toupper(settings[["type"]] %||% "ace"), settings$alpha
  )
}
