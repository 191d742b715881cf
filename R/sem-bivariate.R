# Bivariate models for every pair of many traits.

# covariate_sample() and its traits, in the form of sem_data().
pair_data <- function(sample, y) {
  people <- sample$people
  if (count_related(people$family) == 0) {
    abort_heritwin("No family has two members, so the model is not identified. Check {.arg id}.")
  }
  people[c("group", "twin")] <- list(factor(""), 1L)
  x <- `colnames<-`(sample$design$x, rownames(sample$design$to_user))
  new_sem_sample(people, sample$related, y, x)
}

# The `data` with what twin_sem() would decide for any two of its traits, given these `options`.
# `columns` are those of the `covariates`.
with_pair_defaults <- function(data, covariates, columns, model, options) {
  data <- revise_sample(
    data, frame = columns, rows = seq_len(nrow(columns)), designs = list(list(terms = covariates))
  )
  data <- with_offsets(data, options, model, model$type) %||% data
  with_restriction(revise_sample(data, frame = NULL, rows = NULL, designs = NULL), options$reml)
}

# The rows of every two traits, with the attribute "choice" if some were balanced. The engine fits
# the continuous pairs all at once. `fit_pair()` takes the names of two traits that need a model of
# their own, as the `special` ones do: liabilities and polygenic scores.
fit_trait_pairs <- function(data, model, special, fit_pair, level, cores) {
  pairs <- utils::combn(colnames(data$y), 2)
  has_any <- function(traits) pairs[1, ] %in% traits | pairs[2, ] %in% traits
  is_own <- has_any(c(special, traits_with_own_models(data)))
  balance <- balance_of_traits(data, model, unique(c(pairs[, !is_own])))
  together <- function(sample, chosen) {
    own <- pairs[, chosen, drop = FALSE]
    if (any(chosen)) fit_continuous_pairs(sample, model, own, level, cores)
  }
  singly <- function(k) own_pair_rows(pairs[, k], fit_pair, model, level, cores)
  table <- vctrs::vec_rbind(
    together(data, !is_own & !has_any(balance$traits)),
    together(balance$data, !is_own & has_any(balance$traits)),
    !!!map_waiting(which(is_own), singly, "Fitting pairs of traits")
  )
  position <- lapply(table[c("trait1", "trait2")], match, colnames(data$y))
  table <- vctrs::vec_slice(table, order(position$trait1, position$trait2))
  failed <- table$status %in% c("not identified", "not converged")
  warn_failed_pairs(unique(paste(table$trait1, "with", table$trait2)[failed]))
  structure(table, choice = balance$choice)
}

# Parents have a scale for each trait, and gaps can leave too few pairs of opposite sex.
traits_with_own_models <- function(data) {
  if ("parent-child" %in% data$offsets) {
    return(colnames(data$y))
  }
  if ("OS" %in% data$offsets) {
    apart <- data$people$is_apart
    seen <- rowsum(1 * !is.na(data$y[apart, ]), data$people$family[apart])
    colnames(data$y)[colSums(seen > 1) < min_free_pairs]
  }
}

# Those of the `traits` whose pairs twin_sem() would balance, the balanced `data`, and the `choice`.
# The weights are the same for all traits.
balance_of_traits <- function(data, model, traits) {
  as_pair <- function(trait) {
    y <- `colnames<-`(data$y[, c(trait, trait)], c("first", "second"))
    revise_sample(data, y = y, traits = plain_traits(colnames(y)), census = NULL)
  }
  found <- map_waiting(traits, label = "Checking the traits", function(trait) {
    sample <- balanced(as_pair(trait), model)
    if (sample$is_sampled) c(sample[c("weight", "census")], trait = trait)
  })
  found <- Filter(Negate(is.null), found)
  if (length(found) > 0) {
    list(
      traits = vapply(found, `[[`, "", "trait"), choice = found[[1]]$census$choices,
      data = revise_sample(data, weight = found[[1]]$weight, is_sampled = TRUE)
    )
  }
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
own_pair_rows <- function(pair, fit_pair, model, level, cores) {
  fit <- unless_refused(suppressWarnings(fit_pair(pair), "heritwin_warning"))
  rows <- data.frame(
    trait1 = pair[1], trait2 = pair[2],
    component = unname(c(correlation_names[model$components], "rP")),
    estimate = NA_real_, lower = NA_real_, upper = NA_real_,
    status = if (is.null(fit)) "not identified" else "not converged"
  )
  if (isTRUE(fit$converged)) {
    fitted <- c("component", "estimate", "lower", "upper", "status")
    found <- plain_table(genetic_cor(fit, level, cores))
    found <- found[found$component %in% rows$component, fitted]
    rows$status <- "not identified"
    rows[match(found$component, rows$component), fitted] <- found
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
