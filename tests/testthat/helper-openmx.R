# Random models, and their scripts from twin_openmx() as OpenMx runs them.

# Synthetic twins and siblings, with traits in unlike units, gaps, and pairs of opposite sex.
openmx_people <- function(pairs = 80, siblings = TRUE) {
  people <- twin_simulate(pairs, 2 * pairs, siblings = c(0, 0, siblings))[c("fam", "zyg")]
  n <- nrow(people)
  genes <- ifelse(people$zyg == "MZ", -people$fam, seq_len(n))
  shared <- function(by) stats::rnorm(n)[match(by, by)]
  source <- function() 0.75 * shared(people$fam) + 0.45 * shared(genes) + 0.5 * stats::rnorm(n)
  people$sex <- ifelse(shared(genes) > 0, "F", "M")
  people$age <- round(30 + 4 * shared(people$fam))
  people$ses <- round(stats::rnorm(n) + shared(people$fam), 1)
  people$cohort <- 1 + people$fam %% 2
  people[c("t1", "t2", "t3")] <- rep(10:12, each = n) + round(stats::runif(3 * n, -0.3, 0.3), 2)
  level <- source()
  slope <- source() / 3
  people$a <- 10 + 2 * (level + source()) + 0.05 * people$age
  people$b <- 11 + 2 * (level + slope + source()) + (people$sex == "M")
  people$c <- 12 + 2 * (level + 2 * slope + source())
  people$tall <- 170 + 8 * (level + source())
  people$ill <- level + source() > 0.3
  people$grade <- cut(level + source(), c(-Inf, -0.6, 0.6, Inf), ordered_result = TRUE)
  people$se <- round(stats::runif(n, 0.3, 1), 2)
  people$w <- 1 + people$fam %% 3
  for (name in c("a", "b", "ill", "t2")) people[[name]][sample(n, n / 30)] <- NA
  people$fam <- paste0("secret", people$fam)
  people[sample(n), ]
}

# A random model takes one choice of each feature.
openmx_features <- list(
  structure = list(
    one = alist(formula = a ~ age + sex),
    two = alist(formula = cbind(a, tall) ~ sex),
    own_covariates = alist(formula = list(a ~ t2, log(tall) ~ sex + offset(age / 100))),
    errors = alist(formula = a ~ 1, se = "se"),
    binary = alist(formula = ill ~ sex),
    ordered = alist(formula = grade ~ 1),
    mixed = alist(formula = cbind(ill, b) ~ 1),
    common = alist(formula = cbind(a, b, tall) ~ 1, model = "common"),
    independent = alist(formula = cbind(a, b, c) ~ 1, model = "independent"),
    simplex = alist(formula = cbind(a, b, c) ~ 1, model = "simplex"),
    growth = alist(formula = cbind(a, b, c) ~ 1, model = "growth"),
    own_times = alist(formula = cbind(a, b, c) ~ 1, model = "growth", times = c("t1", "t2", "t3")),
    means = alist(formula = cbind(a, b, c) ~ 1, model = c("growth", "slope ~ 1 + sex")),
    direct = alist(formula = cbind(a, b) ~ sex, model = "a ~ age; b ~ a + k * age"),
    liability_path = alist(formula = cbind(ill, b) ~ 1, model = "ill ~ k * b + age; k > 0.3"),
    changed = alist(formula = cbind(a, b, c) ~ 1, model = "common; block: A; a ~~ 0 * a"),
    fixed = alist(formula = cbind(a, b) ~ 1, model = "a ~~ 8 * a + 3 * b"),
    constrained = alist(formula = cbind(a, b) ~ 1, model = "b ~ k * a; b ~~ v * b; v == 12 * k")
  ),
  type = list(
    default = NULL, ace = list(type = "ace"), ae = list(type = "ae"), ade = list(type = "ade"),
    u = list(type = "u"), sat = list(type = "sat"), unbounded = list(type = "ace", bounded = FALSE),
    matrices = list(bounded = "matrices")
  ),
  differences = list(
    none = NULL, sexes = list(group = "sex"), cohorts = list(group = "cohort"),
    genes = list(group = "sex", equal = "genes"), shares = list(group = "sex", equal = "shares"),
    variances = list(group = "sex", equal = "variances"), moderator = alist(moderator = ~age),
    own_moderator = alist(moderator = ~ses), both = alist(group = "sex", moderator = ~age)
  ),
  weights = list(
    none = NULL, unweighted = NULL, sampling = list(weights = "w"),
    frequency = list(weights = "w", weight_type = "frequency")
  )
)

openmx_fit <- function(people, ...) {
  twin_sem(data = people, id = "fam", zyg = "zyg", reml = FALSE, robust = FALSE, ...)
}

# The `fit` and `people` of the first model from this seed on that can be fitted, and its `name`.
# Categorical traits have no siblings, whose likelihood OpenMx only approximates. A case that
# `is_quick` has none either, and moderates only a single trait.
random_openmx_case <- function(seed, is_quick = FALSE) {
  withr::local_seed(seed)
  structures <- names(openmx_features$structure)
  structure <- structures[1 + seed %% length(structures)]
  is_categorical <- structure %in% c("binary", "ordered", "mixed", "liability_path")
  people <- openmx_people(siblings = !is_categorical && !is_quick && stats::runif(1) < 0.5)
  repeat {
    cell <- c(structure, vapply(openmx_features[-1], function(x) sample(names(x), 1), ""))
    arguments <- unlist(unname(Map(`[[`, openmx_features, cell)), recursive = FALSE)
    if (is_quick && !is.null(arguments$moderator) && is.call(arguments$formula[[2]])) next
    fit <- tryCatch(
      eval(as.call(c(quote(openmx_fit), quote(people), arguments))),
      heritwin_error = function(error) NULL, heritwin_warning = function(warning) NULL
    )
    if (!is.null(fit)) {
      return(list(fit = fit, people = people, name = paste(cell, collapse = " ")))
    }
  }
}

# The script's `model`, before it is fitted.
openmx_model <- function(fit, people) {
  env <- list2env(list(people = people), parent = globalenv())
  code <- str2expression(twin_openmx(fit))
  suppressPackageStartupMessages(eval(code[-length(code)], env))
  options <- list("Calculate Hessian" = "No", "Standard Errors" = "No", "Number of Threads" = 1)
  for (name in names(options)) env$model <- OpenMx::mxOption(env$model, name, options[[name]])
  env$model
}

# OpenMx's -2 log-likelihood less ours, at our estimates and at its optimum, and the difference in
# the numbers of parameters. It searches from a start that is moved by about this `shift`.
openmx_differences <- function(fit, people, shift = 0) {
  model <- openmx_model(fit, people)
  run <- function(model, ...) OpenMx::mxRun(model, silent = TRUE, suppressWarnings = TRUE, ...)
  start <- OpenMx::omxGetParameters(model)
  moved <- start * (1 + shift * stats::runif(length(start), -1, 1))
  fitted <- run(OpenMx::omxSetParameters(model, names(start), values = moved))
  is_equality <- vapply(model$top$constraints, function(x) rlang::is_call(x$formula, "=="), NA)
  c(
    start = run(model, useOptimizer = FALSE)$output$fit + 2 * fit$loglik,
    optimum = fitted$output$fit + 2 * fit$loglik,
    parameters = length(start) - sum(is_equality) - fit$df
  )
}
