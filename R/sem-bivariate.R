# Bivariate models for every pair of many traits.

# covariate_sample() and its traits, in the form of sem_data().
pair_data <- function(sample, y) {
  people <- sample$people
  if (count_related(people$family) == 0) {
    abort_heritwin("No family has two members, so the model is not identified. Check {.arg id}.")
  }
  people[c("group", "twin")] <- list(factor(""), 1L)
  new_sem_sample(people, sample$related, y, sample$design$x)
}

# The rows of every two traits. The engine fits the continuous pairs all at once, and
# `fit_pair()` takes the names of two traits of which one or both are among the `liabilities`.
fit_trait_pairs <- function(data, model, liabilities, fit_pair, level, cores) {
  pairs <- utils::combn(colnames(data$y), 2)
  has_liability <- pairs[1, ] %in% liabilities | pairs[2, ] %in% liabilities
  table <- vctrs::vec_rbind(
    if (!all(has_liability)) {
      fit_continuous_pairs(data, model, pairs[, !has_liability, drop = FALSE], level, cores)
    },
    !!!lapply(which(has_liability), function(k) {
      liability_pair_rows(pairs[, k], fit_pair, model, level, cores)
    })
  )
  position <- lapply(table[c("trait1", "trait2")], match, colnames(data$y))
  table <- vctrs::vec_slice(table, order(position$trait1, position$trait2))
  failed <- table$status %in% c("not identified", "not converged")
  warn_failed_pairs(unique(paste(table$trait1, "with", table$trait2)[failed]))
  table
}

fit_continuous_pairs <- function(data, model, pairs, level, cores) {
  data <- with_traits(data, pairs)
  columns <- matrix(match(pairs, colnames(data$y)), 2)
  design <- condition_design(data$x)
  location <- list(y = standardise_traits(data$y, design)$y, x = design$x, scale = c(1, 1))
  # One model of two traits serves every pair.
  built <- build_model(with_traits(data, colnames(data$y)[1:2]), model, location = location)
  quantities <- correlation_quantities(built)
  starts <- sem_starts(built$structure, diag(2))
  result <- run_engine(function(job) {
    sem_fit_pairs_cpp(sem_spec(built), starts, columns, quantities, critical_deviance(level), job)
  }, "Fitting pairs of traits", ncol(pairs), cores)

  pair <- rep(seq_len(ncol(pairs)), each = nrow(quantities))
  status <- c("ok", "not identified", "not converged")[result$status]
  intervals <- widen_lost_limits(result$intervals, quantities)
  data.frame(
    trait1 = pairs[1, pair], trait2 = pairs[2, pair],
    component = quantities$component, interval_columns(intervals),
    status = correlation_status(status[pair], intervals[, 1])
  )
}

# One warning for the whole table takes the place of each fit's own.
liability_pair_rows <- function(pair, fit_pair, model, level, cores) {
  fit <- unless_refused(suppressWarnings(fit_pair(pair), "heritwin_warning"))
  rows <- data.frame(
    trait1 = pair[1], trait2 = pair[2],
    component = unname(c(correlation_names[model$components], "rP")),
    estimate = NA_real_, lower = NA_real_, upper = NA_real_,
    status = if (is.null(fit)) "not identified" else "not converged"
  )
  if (isTRUE(fit$converged)) {
    fitted <- c("component", "estimate", "lower", "upper", "status")
    rows[fitted] <- as.list(genetic_cor(fit, level, cores))[fitted]
  }
  rows
}

# The ordered columns among the `traits`, as factors of the levels that occur.
ordered_traits <- function(data, traits) {
  columns <- Filter(is.ordered, as.list(data)[intersect(traits, names(data))])
  Map(function(x, name) as_trait(plain_column(x, name), name), columns, names(columns))
}

# A function that gives twin_sem()'s fit of two traits. The `data` have been recoded already.
pair_fitter <- function(data, covariates, arguments) {
  covariates <- covariates %||% ~1
  function(pair) {
    left <- as.call(c(quote(cbind), lapply(pair, as.name)))
    formula <- stats::as.formula(call("~", left, covariates[[2]]), environment(covariates))
    do.call(twin_sem, c(list(formula, data, na_codes = FALSE), arguments))
  }
}

# The `data` with the traits `y`, which belong to these `rows`.
with_trait_values <- function(data, y, rows) {
  replace_columns(data, lapply(stats::setNames(nm = colnames(y)), function(name) {
    replace(rep(NA_real_, nrow(data)), rows, y[, name])
  }))
}

warn_failed_pairs <- function(failed) {
  if (length(failed) > 0) {
    warn_heritwin(c(
      "{length(failed)} pair{?s} of traits could not be fitted, and {?is/are} NA: {failed}.",
      i = "See the {.field status} column. Look for traits that copy each other or are never seen
           together. {.fn twin_sem} on one such pair says more."
    ))
  }
}
