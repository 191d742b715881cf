# Plans by simulation: synthetic studies, fitted by the package's own estimators.

plan_estimators <- c("means", "adjusted", "known_errors", "hlm")

plan_components <- function(design) c("h2", second_share(design), "rMZ", "rDZ")

simulation_settings <- function(settings, estimators, replicates, sampler) {
  if (length(estimators) == 0) estimators <- NA
  known <- c("chains", "iter", "warmup", "control", "structure", "prior")
  if (!is.list(sampler) || !all(rlang::names2(sampler) %in% known)) {
    abort_heritwin("{.arg sampler} must be a list with any of {.arg {known}}.")
  }
  chosen <- vapply(estimators, check_choice, "", plan_estimators, "estimators", USE.NAMES = FALSE)
  c(settings, list(
    estimators = unique(chosen), replicates = check_count(replicates), sampler = sampler
  ))
}

simulate_designs <- function(designs, settings, seed) {
  studies <- as.double(nrow(designs)) * settings$replicates
  if (studies > max_simulated_studies || max(designs$mz + designs$dz) > max_simulated_families) {
    abort_heritwin(c(
      "A simulation can have {format_count(max_simulated_studies)} studies of up to
       {format_count(max_simulated_families)} families.",
      i = "Use fewer or smaller designs, or {.code method = \"analytic\"}."
    ))
  }
  seeds <- withr::with_seed(resolve_seed(seed), sample.int(.Machine$integer.max, nrow(designs)))
  is_plain <- length(settings$feature) == 0
  if (!is_plain) check_differences(designs, settings)
  study <- if (is_plain) simulate_study else simulate_differences
  fits <- with_progress_bar({
    progress <- progressr::progressor(studies)
    lapply(seq_len(nrow(designs)), function(i) {
      run_replicates(study, designs[i, ], settings, seeds[i], progress)
    })
  })
  summarise <- if (is_plain) summarise_replicates else summarise_differences
  rows <- lapply(seq_along(fits), function(i) summarise(fits[[i]], designs[i, ]))
  structure(vctrs::vec_rbind(!!!rows), problems = count_problems(vctrs::vec_rbind(!!!fits)))
}

# progressr shows nothing until asked to. At the console, ask, unless the user already has.
with_progress_bar <- function(code) {
  if (interactive() && !progressr::handlers(global = NA)) progressr::with_progress(code) else code
}

# A row per replicate and estimator. Each replicate has its own random stream, so no plan of
# future's changes the result.
run_replicates <- function(study, design, settings, seed, progress) {
  # Before a session's first random number there is no seed to restore, and future's kind of
  # generator would stay on.
  withr::local_preserve_seed()
  kind <- RNGkind()[1]
  withr::defer(RNGkind(kind))
  rows <- tryCatch(
    future.apply::future_lapply(
      seq_len(settings$replicates), run_replicate, study, design, settings, progress,
      future.seed = seed, future.globals = FALSE, future.packages = "heritwin"
    ),
    FutureError = function(error) {
      if (is_users_interrupt(error)) rlang::interrupt()
      restart_workers()
      rep(list(failed_study("A worker of the future plan died.", settings)), settings$replicates)
    }
  )
  vctrs::vec_rbind(!!!rows)
}

# A dead worker would fail every later design too. Setting the plan again starts new workers, unless
# they are a cluster that the user made.
restart_workers <- function() {
  rethrow_as_heritwin(
    {
      previous <- future::plan("sequential")
      future::plan(previous)
      future.apply::future_lapply(seq_len(min(future::nbrOfWorkers(), 1000)), identity)
    },
    c(
      "A worker of the future plan died, and could not be started again.",
      i = "If it ran out of memory, use fewer workers. Then set the plan again."
    )
  )
}

# Newer versions of future give one class of error for an interrupt and for a worker's death. Only
# the second comes from a future that ran elsewhere.
is_users_interrupt <- function(error) {
  inherits(error, "FutureInterruptError") && (!has_workers() || is.null(attr(error, "future")))
}

run_replicate <- function(replicate, study, design, settings, progress) {
  # The fits' own progress bars would bury the one for the whole simulation.
  withr::local_options(cli.progress_show_after = Inf)
  on.exit(progress(), add = TRUE)
  tryCatch(study(design, settings), error = function(error) {
    failed_study(first_line(error), settings)
  })
}

failed_study <- function(problem, settings) {
  data.frame(estimator = settings$estimators, failed = TRUE, problem = problem)
}

first_line <- function(condition) {
  sub("\n.*", "", cli::ansi_strip(rlang::cnd_header(condition)[1]))
}

simulate_study <- function(design, settings) {
  study <- draw_study(design)
  # Drawn in any case, so that a study's results do not depend on which estimators are asked for.
  seed <- resolve_seed(NULL)
  shared <- new.env()
  delayedAssign("on_means", fit_study_sem(study, design, settings), assign.env = shared)
  vctrs::vec_rbind(!!!lapply(settings$estimators, function(estimator) {
    record_fit(estimator, switch(estimator,
      means = sem_outcome(shared$on_means, settings),
      adjusted = sem_outcome(shared$on_means, settings, adjust = study$people$se),
      known_errors = sem_outcome(fit_study_sem(study, design, settings, "se"), settings),
      hlm = hlm_outcome(study, design, settings, seed)
    ))
  }))
}

# The mean and the sum of squares of Gaussian trials are independent, and carry all that they say.
# The effect planned for has an SD of 1 between people.
draw_study <- function(design) {
  cells <- twin_simulate(
    design$mz, design$dz, design$h2, design$c2, design$d2 %||% 0,
    conditions = if (design$contrast) c("a", "b"), sd = c(if (design$contrast) 3, 1)
  )
  has_error <- error_variance(design) > 0
  variance <- 0
  if (has_error) {
    cells$y <- stats::rnorm(nrow(cells), cells$y, design$Rv / sqrt(design$trials))
    cells$count <- design$trials
    cells$squares <- design$Rv^2 * stats::rchisq(nrow(cells), design$trials - 1)
    variance <- mean(cells$squares) / (design$trials - 1) / design$trials
  }
  people <- cells[!duplicated(cells$subj), c("fam", "zyg", "y")]
  if (design$contrast) people$y <- cells$y[cells$cond == "b"] - people$y
  people$se <- sqrt((1 + design$contrast) * variance)
  list(cells = if (has_error) cells, people = people)
}

fit_study_sem <- function(study, design, settings, se = NULL) {
  if (is.null(study$cells)) se <- NULL
  fit <- fit_planned_sem(study$people, settings, list(se = se))
  tests <- stats::anova(fit)
  # A component that the model leaves out is not detected.
  p <- function(dropped) min(tests$p.value[grepl(paste("no", dropped), tests$model)], 1)
  detected <- c(p("A"), p(second_component(design))) < settings$alpha
  list(fit = fit, design = design, detected = detected)
}

# `model` has further arguments of twin_sem().
fit_planned_sem <- function(people, settings, model) {
  model <- c(model, settings[c("type", "bounded")])
  fit <- rlang::exec(twin_sem, y ~ 1, people, "fam", "zyg", !!!model)
  if (!fit$converged) abort_heritwin("The fit did not converge.")
  fit
}

sem_outcome <- function(sem, settings, adjust = NULL) {
  table <- heritability(sem$fit, settings$level, adjust = adjust, cores = 1)
  components <- plan_components(sem$design)
  table <- table[match(components, table$component), c("estimate", "lower", "upper")]
  if (settings$type == "ae") table[components == "c2", ] <- 0
  outcome_values(table, sem$detected, sem$design)
}

hlm_outcome <- function(study, design, settings, seed) {
  arguments <- c(list(zyg = "zyg", seed = seed, cores = 1), settings$sampler)
  if (settings$type != "ace") arguments$structure <- arguments$structure %||% settings$type
  fit <- if (is.null(study$cells)) {
    do.call(twin_hlm, c(list(y ~ 1 + (1 | fam), study$people), arguments))
  } else {
    formula <- if (design$contrast) y ~ cond + (0 + cond | fam / subj) else y ~ 1 + (1 | fam / subj)
    columns <- list(count = "count", squares = "squares")
    do.call(hlm_from_summaries, c(list(formula, study$cells), columns, arguments))
  }
  shares <- share_draws(fit)
  planned <- shares$table$effect == utils::tail(shares$table$effect, 1)
  draws <- shares$draws[planned][match(plan_components(design), shares$table$component[planned])]
  # A share that the structure leaves out is zero.
  draws[lengths(draws) == 0] <- list(0)
  detected <- summarise_intervals(draws[1:2], 1 - settings$alpha)$lower > 0
  outcome_values(summarise_intervals(draws, settings$level), detected, design)
}

outcome_values <- function(table, detected, design) {
  values <- as.matrix(table[c("estimate", "lower", "upper")])
  if (anyNA(values) || anyNA(detected)) abort_heritwin("A share or a test is undefined.")
  names <- outer(plan_components(design), colnames(values), paste, sep = "_")
  tests <- for_second(c("detected_a", "detected_c"), design)
  stats::setNames(c(as.list(values), as.list(detected)), c(names, tests))
}

# Evaluates one estimator's `outcome`, and keeps an error or the first warning as its problem.
record_fit <- function(estimator, outcome) {
  problem <- NA_character_
  values <- tryCatch(
    withCallingHandlers(outcome, warning = function(warning) {
      if (is.na(problem)) problem <<- first_line(warning)
      invokeRestart("muffleWarning")
    }),
    error = function(error) {
      problem <<- first_line(error)
      NULL
    }
  )
  vctrs::new_data_frame(
    c(list(estimator = estimator, failed = is.null(values), problem = problem), values)
  )
}

summarise_replicates <- function(fits, design) {
  shares <- c("h2", second_share(design))
  truth <- c(design, lapply(c(rMZ = "MZ", rDZ = "DZ"), implied_correlation, shares = design))
  rows <- lapply(unname(split(fits, in_given_order(fits$estimator))), function(all) {
    used <- all[!all$failed, ]
    column <- function(...) if (nrow(used) > 0) used[[paste(..., sep = "_")]] else NA_real_
    each <- function(prefix, components, summary) {
      stats::setNames(lapply(components, summary), paste0(prefix, components))
    }
    middle <- function(x) stats::median(column(x, "estimate"))
    data.frame(
      design,
      estimator = all$estimator[1], attenuation = attenuation(design),
      each("bias_", shares, function(x) middle(x) - truth[[x]]),
      each("width_", shares, function(x) {
        stats::median(column(x, "upper") - column(x, "lower"))
      }),
      each("power_", for_second(c("a", "c"), design), function(x) mean(column("detected", x))),
      each("", c("rMZ", "rDZ"), middle),
      each("coverage_", plan_components(design), function(x) {
        mean(column(x, "lower") <= truth[[x]] & truth[[x]] <= column(x, "upper"))
      }),
      count_replicates(all),
      row.names = NULL
    )
  })
  vctrs::vec_rbind(!!!rows)
}

count_replicates <- function(fits) {
  list(
    replicates = sum(!fits$failed), failed = sum(fits$failed),
    warned = sum(!fits$failed & !is.na(fits$problem))
  )
}

count_problems <- function(fits) {
  counts <- vctrs::vec_count(fits[!is.na(fits$problem), c("estimator", "failed", "problem")], "key")
  problems <- data.frame(counts$key, count = counts$count, row.names = NULL)
  if (any(fits$failed)) {
    commonest <- problems$problem[which.max(problems$count * problems$failed)] # nolint
    if (all(fits$failed)) abort_heritwin(c("Every fit failed.", i = "Most often: {commonest}"))
    warn_heritwin(c(
      "{format_count(sum(fits$failed))} of {count_of(nrow(fits), 'fit')} failed. The results
       describe the rest.",
      i = "Most often: {commonest}"
    ))
  }
  problems
}
