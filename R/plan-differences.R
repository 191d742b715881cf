# Plans for sex differences and for moderation: the power of anova()'s tests, by simulation.

# Every power that a plan can hold, with its `row` in anova(), its `null` in words, and whether that
# lies `on_bound`.
plan_tests <- data.frame(
  measure = paste0("power_", c(
    "a", "c", "d", "genes", "shares", "variance", "moderation",
    paste0("moderation_", c("a", "c", "d", "e"))
  )),
  row = c(
    NA, NA, NA, "Same genes?", "Same shares?", "Same variance?", "No moderation",
    paste("No moderation of", c("A", "C", "D", "E"))
  ),
  null = c(
    "A = 0", "C = 0", "D = 0", "the same genes in both sexes",
    "the same shares, given the same genes,", "the same variance, given the same shares,",
    "no moderation", paste("no moderation of", c("A", "C", "D", "E"))
  ),
  on_bound = rep(c(TRUE, FALSE), c(4, 7))
)

check_difference_mode <- function(given, settings) {
  feature <- names(settings$feature)
  if (length(feature) > 1) abort_heritwin("Plan for {.arg sex} or {.arg moderator}, not both.")
  if (settings$method == "analytic" || !is.null(settings$target)) {
    abort_heritwin(c(
      "A plan with {.arg {feature}} has no formula, and can only be simulated. So it cannot have the
       analytic {.arg method} or a {.arg target}.",
      i = "Give several values of {.arg mz}, and each is simulated."
    ))
  }
  idle <- intersect(c("estimators", "sampler", "level"), given)
  if (length(idle) > 0) abort_heritwin("{.arg {idle}} {?is/are} not used with {.arg {feature}}.")
}

# A list that cannot be simulated would otherwise fail once in every replicate.
check_differences <- function(designs, settings) {
  for (design in vctrs::vec_chop(vctrs::vec_unique(designs[c("h2", second_share(designs))]))) {
    basis <- simulation_basis(design$h2, design$c2 %||% 0, design$d2 %||% 0, 0, 1, NULL)
    chosen_features(settings$feature, basis)
  }
}

simulate_differences <- function(design, settings) {
  people <- rlang::exec(
    twin_simulate, design$mz, design$dz, design$h2, design$c2, design$d2 %||% 0,
    !!!settings$feature
  )
  people$se <- sqrt(error_variance(design))
  people$y <- stats::rnorm(nrow(people), people$y, people$se)
  model <- switch(names(settings$feature),
    sex = list(group = "sex"),
    moderator = list(moderator = ~m)
  )
  if (error_variance(design) > 0) model$se <- "se"
  record_fit(settings$estimators, {
    tests <- stats::anova(fit_planned_sem(people, settings, model))
    # A test that these pairs cannot make has no degrees of freedom.
    made <- plan_tests[plan_tests$row %in% tests$model[which(tests$df > 0)], ]
    p <- tests$p.value[match(made$row, tests$model)]
    if (anyNA(p)) abort_heritwin("A test is undefined.")
    stats::setNames(as.list(p < settings$alpha), made$measure)
  })
}

summarise_differences <- function(fits, design) {
  used <- fits[!fits$failed, intersect(plan_tests$measure, names(fits)), drop = FALSE]
  vctrs::data_frame(design, !!!lapply(used, mean, na.rm = TRUE), !!!count_replicates(fits))
}

describe_feature <- function(feature) {
  sprintf("Simulated with %s = %s.", names(feature), vapply(feature, deparse1, ""))
}
