# Runs the sampler, and judges what it returns.

# In the order of the engine's diagnostics.
sampler_variables <- c(
  "lp__", "accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__", "energy__"
)

# Groups and moderators bend the ridge along which A and C trade places, so chains mix more slowly.
sampling_settings <- function(chains, iter, warmup, thin, control, seed, structure, group = NULL,
                              moderator = NULL) {
  if (!is.null(iter)) iter <- check_count(iter, max = max_iterations)
  warmup <- warmup %||% if (is.null(iter)) 300 else iter %/% 2
  warmup <- check_count(warmup, 0, max_iterations)
  thin <- check_count(thin, max = max_thin)
  draws <- if (is.null(c(group, moderator))) 1000L else 1500L
  if (!is.null(iter)) draws <- (iter - warmup) %/% thin
  if (draws < 1) {
    abort_heritwin(
      "{.arg iter} counts the warm-up too, so it must exceed {.arg warmup} + {.arg thin}."
    )
  }
  if (length(control) > 0 && !(is.list(control) && rlang::is_named(control))) {
    abort_heritwin("{.arg control} must be a named list, such as {.code list(adapt_delta = 0.95)}.")
  }
  control <- as.list(control)
  unknown <- setdiff(names(control), c("adapt_delta", "max_treedepth"))
  if (length(unknown) > 0) {
    abort_heritwin(
      "{.arg control} takes {.arg adapt_delta} and {.arg max_treedepth}, not {.arg {unknown}}."
    )
  }
  # Twins tell A from D poorly, which leaves a narrow bent ridge that takes shorter steps.
  usual <- if (structure == "ade") 0.98 else 0.9
  list(
    chains = check_count(chains, max = max_chains), warmup = warmup, draws = draws, thin = thin,
    adapt_delta = check_probability(control$adapt_delta %||% usual, "adapt_delta"),
    max_treedepth = check_count(control$max_treedepth %||% 10, 1, max_tree_depth, "max_treedepth"),
    seed = resolve_seed(seed)
  )
}

# Returns the `draws` and the `sampler`'s diagnostics as iterations x chains x variables. Any
# sampled latent `effects`, and any `crossed` ones, are in the engine's units with a column per
# draw. So are the `offsets` that probe_posterior() takes, if the settings keep them.
run_sampler <- function(model, settings, init, cores) {
  # Summaries make a few copies of the parameters' draws, but none of the latent effects'.
  levels <- sum(vapply(each_predictor(model$responses), FUN.VALUE = 0, function(at) {
    NROW(noise_in_view(at$predictor, only_view)$slopes)
  }))
  shares <- 8 * nrow(model$latent$weights) * nlevels(groups_of(model))
  width <- 5 * (nrow(model$parameters) + shares + levels) + nrow(model$sources$entries) +
    2 * crossed_count(model) + effect_count(model) * !model$conjugate
  check_held(
    as.double(settings$chains) * settings$draws, width, "Lower {.arg iter}, or raise {.arg thin}."
  )
  spec <- engine_spec(model)
  settings <- c(settings, starting_values(init, model, settings))
  settings$keeps_offsets <- isTRUE(settings$keeps_offsets)
  result <- run_engine(
    function(job) hlm_sample_cpp(spec, settings, job), "Sampling",
    settings$chains * (settings$warmup + as.double(settings$draws) * settings$thin), cores
  )
  result <- with_settled_factors(result, model, spec$order)
  parameters <- seq_len(nrow(model$parameters))
  values <- to_user_values(result$values[parameters, , drop = FALSE], model)
  sampled <- list(
    draws = by_chain(values, model$parameters$name, settings),
    sampler = by_chain(result$diagnostics, sampler_variables, settings),
    effects = if (!model$conjugate) result$effects,
    crossed = if (crossed_count(model) > 0) result$values[-parameters, , drop = FALSE]
  )
  c(sampled, result[names(result) %in% c("offsets", "references") & settings$keeps_offsets])
}

by_chain <- function(values, names, settings) {
  array(t(values), c(settings$draws, settings$chains, length(names)), list(NULL, NULL, names))
}

# The posterior at the mode's coordinates plus each column of `offsets`. Without rows for any latent
# coordinates, it has only the values and their `log_prior`.
probe_posterior <- function(model, offsets = matrix(0, coordinate_count(model))) {
  run_engine(
    function(job) hlm_probe_cpp(engine_spec(model), offsets, job), "Finding the mode", 1, 1
  )
}

coordinate_count <- function(model) {
  nrow(model$parameters) + crossed_count(model) + effect_count(model) * !model$conjugate
}

starting_values <- function(init, model, settings) {
  if (is.null(init) || identical(init, "random")) init <- 2
  if (identical(init, "0")) init <- 0
  if (is.numeric(init)) {
    return(list(starts = matrix(0, 0, 0), start_spread = check_number(init, 0, 100)))
  }
  if (is.function(init)) {
    per_chain <- function(chain) {
      if ("chain_id" %in% names(formals(init))) init(chain_id = chain) else init()
    }
    init <- with_optional_seed(settings$seed, rethrow_as_heritwin(
      lapply(seq_len(settings$chains), per_chain), "The {.arg init} function failed."
    ))
  }
  if (!is.list(init) || length(init) != settings$chains || !all(vapply(init, is.list, TRUE))) {
    abort_heritwin(
      "{.arg init} must be {.val random}, a number, a function, or one list per chain."
    )
  }
  list(starts = given_starts(init, model), start_spread = 0)
}

# The engine's values, with a column per chain.
given_starts <- function(init, model) {
  mode <- probe_posterior(model)$values
  parameters <- seq_len(nrow(model$parameters))
  user <- as.vector(to_user_values(mode[parameters, , drop = FALSE], model))
  starts <- mode[, rep(1, length(init)), drop = FALSE]
  starts[parameters, ] <- to_engine_values(
    vapply(init, overlay_init, user, user, model$parameters), model
  )
  inside <- starts[parameters, , drop = FALSE]
  inside <- is.finite(inside) & inside > model$parameters$lower & inside < model$parameters$upper
  outside <- model$parameters$name[rowSums(!inside) > 0]
  if (length(outside) > 0) abort_heritwin("{.arg init} puts {.field {outside}} out of range.")
  starts
}

# `values` are named by parameter or by class. As in brms, class b leaves out the intercept.
overlay_init <- function(values, start, parameters) {
  class <- parameters$class
  class[class == "b" & parameters$coef == "Intercept"] <- "Intercept"
  for (i in seq_along(values)) {
    name <- rlang::names2(values)[i]
    rows <- which(parameters$name == name | class == name)
    value <- values[[i]]
    if (length(rows) == 0 || !is.numeric(value) || !length(value) %in% c(1, length(rows))) {
      abort_heritwin(c(
        "{.arg init} has {.val {name}}, which must name a parameter or class, with its values.",
        i = "The classes are {.val {unique(class)}}."
      ))
    }
    start[rows] <- value
  }
  start
}

# The fit's `convergence`: its worst diagnostics, and any `problems` in words. `draws` are those of
# the rows of its `shares`.
judge_convergence <- function(fit, draws) {
  # A structure can fix a share. Where it fixes all, as "e" does, the parameters stand in for them.
  varies <- vapply(draws, function(x) isTRUE(diff(range(x)) > 1e-10), TRUE)
  shares <- if (fit$model$structure != "e" && any(varies)) {
    plain_table(fit$shares)[varies, ]
  } else {
    summarise_mixing(parameter_draws(fit))
  }
  # Coefficients are many and close to normal, so the cheaper R-hat serves for them.
  is_coefficient <- fit$model$parameters$role %in% c("b", "s", "gap", "slope")
  parameters <- parameter_draws(fit)
  rhat <- c(
    vapply(parameters[is_coefficient], posterior::rhat_basic, 0),
    summarise_mixing(parameters[!is_coefficient])$rhat, shares$rhat
  )
  found <- list(
    rhat = max(rhat), ess_bulk = min(shares$ess_bulk),
    divergent = sum(fit$sampler[, , "divergent__"]),
    at_max_depth = sum(fit$sampler[, , "treedepth__"] >= fit$settings$max_treedepth)
  )
  problems <- convergence_problems(found, draw_count(fit), fit$settings)
  c(found, list(problems = c(separation_problem(fit), problems)))
}

# Where a category has only successes or only zeros, a flat prior leaves its coefficient unbounded.
separation_problem <- function(fit) {
  model <- fit$model
  unlist(lapply(seq_along(model$responses), function(r) {
    if (!family_of(model$responses[[r]])$support %in% c("count", "ordered")) {
      return(NULL)
    }
    free <- parameter_positions(model, "b", r)
    beta <- engine_draws(fit, seq_len(draw_count(fit)))$values[free, , drop = FALSE]
    largest <- apply(abs(model$responses[[r]]$predictors$mu$x), 2, max)[seq_along(free)]
    reach <- apply(beta, 1, function(x) diff(range(x))) * largest
    if (max(reach) > 40) {
      sprintf(
        paste(
          "The data do not bound %s. That happens when everyone in a group has the same outcome.",
          "Give the coefficients a prior, such as `prior = c(b = \"normal(0, 2)\")`."
        ),
        model$parameters$name[free[which.max(reach)]]
      )
    }
  }))
}

convergence_problems <- function(found, draws, settings) {
  c(
    character(),
    if (!isTRUE(found$rhat < 1.01)) {
      finding <- if (settings$chains == 1) "The chain has not settled" else "The chains disagree"
      sprintf("%s (R-hat %.3f). Raise `iter`.", finding, found$rhat)
    },
    if (!isTRUE(found$ess_bulk >= 100 * settings$chains)) {
      sprintf("Some shares rest on only %.0f effective draws. Raise `iter`.", found$ess_bulk)
    },
    if (found$divergent > 0) {
      sprintf(
        "%s of %s transitions diverged. Set `control = list(adapt_delta = %s)`, or firmer priors.",
        format_count(found$divergent), format_count(draws), 1 - (1 - settings$adapt_delta) / 10
      )
    },
    if (found$at_max_depth > draws / 100) {
      sprintf(
        "%s of %s transitions hit the depth limit. Raise `max_treedepth` in `control`.",
        format_count(found$at_max_depth), format_count(draws)
      )
    }
  )
}

warn_if_unconverged <- function(fit) {
  problems <- fit$convergence$problems
  if (length(problems) > 0) {
    bullets <- sprintf("{problems[%d]}", seq_along(problems))
    names(bullets) <- rep("i", length(bullets))
    warn_heritwin(c("The sampler has not converged, so do not rely on these results yet.", bullets))
  }
}
