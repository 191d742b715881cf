# The replicates of twin_bootstrap(). A replicate's families depend only on the seed and its number.

# A row per replicate: its `number`, any `problem`, the statistic's `values`, and whether each
# bounded component is `at_bound`.
run_batch <- function(numbers, plan, cores) {
  built <- rebuild_model(plan$fit)
  run <- if (plan$is_reweighted) reweighted_batch else refitted_batch
  found <- run(numbers, plan, built, cores)
  found$values[!is.na(found$problem), ] <- NA
  vctrs::data_frame(
    number = numbers, problem = found$problem, values = found$values,
    at_bound = components_at_bound(built, found$parameters)
  )
}

not_converged <- "The search did not converge."

reweighted_batch <- function(numbers, plan, built, cores) {
  optima <- run_engine(function(job) {
    sem_bootstrap_cpp(sem_spec(built), built$estimates, plan, numbers, job)
  }, "Bootstrapping", length(numbers), cores)
  if (anyNA(built$structure$variables$trait)) {
    optima$parameters[] <- apply(optima$parameters, 2, function(estimates) {
      aligned_with(built$structure, estimates, built$estimates)
    })
  }
  optima$values <- if (is.null(built$location$start)) {
    optima$coefficients[value_slots(built$location), , drop = FALSE]
  } else {
    values_at(location_nodes(built$location, built$structure), optima$parameters)
  }
  problem <- ifelse(optima$converged, NA_character_, not_converged)
  if (is.null(plan$statistic)) {
    values <- usual_values(plan$fit, built, optima$parameters, optima$values)
    return(list(problem = problem, values = values, parameters = optima$parameters))
  }
  empty <- stand_in(plan$fit)
  found <- apply_statistic(plan, numbers, function(k) {
    if (!optima$converged[k]) abort_heritwin(not_converged)
    built$estimates <- optima$parameters[, k]
    parts <- estimated_parts(built, optima$values[, k], optima$deviance[k])
    replace(empty, names(parts), parts)
  })
  c(found, list(parameters = optima$parameters))
}

refitted_batch <- function(numbers, plan, built, cores) {
  parameters <- matrix(NA_real_, built$structure$size, length(numbers))
  found <- apply_statistic(plan, numbers, function(k) {
    fit <- refit_drawn(plan$fit, sem_resample_cpp(plan, numbers[k]))
    if (!fit$converged) abort_heritwin(not_converged)
    if (identical(fit$parameters$tie, plan$fit$parameters$tie)) {
      structure <- built$structure
      structure$table$estimate <- fit$parameters$estimate
      parameters[, k] <<- engine_estimates(structure)
    }
    fit
  })
  c(found, list(parameters = parameters))
}

# The `problem` and the `values` of the fits that `fit_of` makes. A statistic that draws random
# numbers has the same ones under any plan.
apply_statistic <- function(plan, numbers, fit_of) {
  statistic <- plan$statistic %||% usual_statistic
  size <- length(plan$estimate)
  seeds <- withr::with_seed(plan$seed, sample.int(.Machine$integer.max, max(numbers), TRUE))
  results <- lapply(seq_along(numbers), function(k) {
    tryCatch(error = conditionMessage, withr::with_seed(seeds[numbers[k]], {
      values <- suppressMessages(suppressWarnings(as.double(statistic(fit_of(k)))))
      if (length(values) == size) values else "The statistic has another length than for the fit."
    }))
  })
  is_problem <- vapply(results, is.character, NA)
  problem <- rep(NA_character_, length(numbers))
  problem[is_problem] <- sub("\n.*", "", cli::ansi_strip(unlist(results[is_problem])))
  results[is_problem] <- list(rep(NA_real_, size))
  list(problem = problem, values = do.call(rbind, results))
}

# The fit, as one that can report its estimates and nothing that needs the data.
stand_in <- function(fit) {
  fit$data$estimator$is_stand_in <- TRUE
  fit
}

is_stand_in <- function(data) isTRUE(data$estimator$is_stand_in)

check_not_stand_in <- function(data) {
  if (is_stand_in(data)) abort_heritwin("This replicate has estimates, and no data of its own.")
}

drawn_column <- "times drawn"

# The same call, with each family weighted by its `counts`. What the defaults chose stays chosen.
refit_drawn <- function(fit, counts) {
  data <- fit$data
  frame <- columns_as_given(data$frame)
  weight <- counts * data$weight / family_copies(data)
  frame[[drawn_column]] <- replace(numeric(nrow(frame)), data$rows, weight[data$people$family])
  arguments <- c(list(formula = data$formula, data = frame), fit$arguments)
  arguments$weights <- drawn_column
  arguments$weight_type <- if (data$is_sampled) "sampling" else "frequency"
  refitted <- do.call(twin_sem, arguments)
  if (!identical(refitted$model, fit$model)) {
    own <- unclass(fit_sem_model(refitted$data, fit$model))
    refitted[names(own)] <- own
  }
  refitted$drawn <- replace(numeric(nrow(frame)), data$rows, counts[data$people$family])
  aligned_fit(refitted, fit)
}

# Nodes x the columns of `parameters`.
values_at <- function(nodes, parameters) {
  values <- sem_formula_cpp(as.list(tape_of(nodes)), as.vector(nodes), parameters, FALSE)$values
  matrix(values, ncol = ncol(parameters))
}

# The statistic that twin_bootstrap() takes by default.
usual_statistic <- function(fit) {
  built <- rebuild_model(fit)
  tables <- lapply(usual_quantities(fit, built), estimate_quantities, built = built)
  coefficients <- fit_coefficients(replace(fit, "direct", list(NULL)))
  stats::setNames(
    c(unlist(lapply(tables, `[[`, "estimate")), coefficients$estimate),
    c(unlist(lapply(tables, term_names)), coefficients$name)
  )
}

usual_quantities <- function(fit, built) {
  lapply(reported_quantities(fit, built), function(table) {
    keep_rows(table, !is_constant_node(table$node, built))
  })
}

# A row's name is its component, label or path, after whatever else tells it from the others.
term_names <- function(table) {
  name <- table$component
  if (!is.null(table[["op"]])) {
    text <- trimws(paste(table$lhs, sub("~1", "~ 1", table$op, fixed = TRUE), table$rhs))
    name <- ifelse(nzchar(table$label), table$label, text)
    name <- ifelse(table$component == "all", name, paste(name, "in", table$component))
  }
  own <- c("component", "lhs", "op", "rhs", "label", "estimate", "lower", "upper")
  others <- table[!names(table) %in% own]
  is_telling <- vapply(others, vctrs::vec_unique_count, 0L) > 1 | startsWith(names(others), "trait")
  labels <- lapply(others[is_telling], function(x) if (is.double(x)) signif(x, 4) else x)
  Reduce(join_names, lapply(labels, as.character), name, right = TRUE)
}

# Replicates x the terms of usual_statistic(), from the engine's `parameters` and `values`.
usual_values <- function(fit, built, parameters, values) {
  quantities <- bind_quantities(lapply(usual_quantities(fit, built), `[`, quantity_fields))
  nodes <- c(quantities$node, unlist(quantities$divisors))
  found <- values_at(as_nodes(nodes, built$structure$tape), parameters)
  own <- seq_len(nrow(quantities))
  vanishes <- which(found[-own, , drop = FALSE] < 1e-9, arr.ind = TRUE)
  estimates <- pmin(pmax(found[own, , drop = FALSE], quantities$minimum), quantities$maximum)
  estimates[cbind(rep(own, lengths(quantities$divisors))[vanishes[, 1]], vanishes[, 2])] <- NA
  location <- built$location
  effects <- location$effects$estimate + location$to_user %*% values
  effects[location$effects$aliased, ] <- NA
  is_listed <- !(location$is_implied %||% logical(nrow(effects)))
  estimates <- estimates * (abs(estimates) > 1e-8) * quantities$unit
  t(rbind(estimates, effects[is_listed, , drop = FALSE]))
}

# Replicates x bounded components. A matrix is at its bound where it is singular.
components_at_bound <- function(built, parameters) {
  structure <- built$structure
  names <- structure$components$name[structure$components$bounded]
  at_bound <- matrix(FALSE, ncol(parameters), length(names), dimnames = list(NULL, names))
  known <- which(is.finite(colSums(parameters)))
  for (set in bounded_sets(structure$table, structure$components)) {
    least <- if (length(set) == 1) {
      parameters[set, known]
    } else {
      vapply(
        known, function(k) min(eigen(array(parameters[set, k], dim(set)), TRUE, TRUE)$values), 0
      )
    }
    name <- intersect(structure$table$component[match(set[1], structure$table$tie)], names)
    at_bound[known[least < 1e-6], name] <- TRUE
  }
  at_bound
}
