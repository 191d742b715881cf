# From twin_sem()'s arguments to the people analysed and their values, sorted by family.

# `columns` holds the arguments that name columns or labels, and `options` those that choose the
# model.
sem_data <- function(formula, data, columns, options) {
  formula <- sem_formula(formula, data, columns)
  data <- recode_columns(
    data, list(formula[[2]], columns$se, columns$times),
    c(formula[[3]], columns$moderator[[2]]), columns$na_codes, columns$group
  )
  values <- sem_values(formula, data, columns)
  sample <- twin_sample(
    data, columns$id, columns$zyg, columns$MZ, columns$DZ,
    mother = columns$mother, father = columns$father, household = columns$household,
    leave_out = values$leave_out, copies = frequency_copies(values$weight, columns),
    person = columns$person, relatedness = columns$relatedness, one_row = TRUE, shares_ids = TRUE
  )
  check_case_control_codes(data, colnames(values$response$y), sample, columns$na_codes)
  kept <- intersect(c(names(values$frame), named_columns(columns)), names(data))
  needs_parents <- asks_for_mating(options$assortment, options$type)
  result <- rlang::exec(
    new_sem_sample,
    people = sem_people(sample, data, values$frame, columns),
    related = family_relatedness(sample$people),
    parents = if (needs_parents && is.null(sample$people[["kin"]])) kin_of_children(sample$people),
    frame = vctrs::new_data_frame(.subset(data, kept), n = nrow(data)), rows = sample$rows,
    !!!analysed_values(values, sample, formula, columns)
  )
  prepared_sample(with_relatives_moderators(result), columns, options)
}

# With what each kind of trait adds, and the likelihood.
prepared_sample <- function(data, columns, options) {
  if (!is.null(data$errors) && any(is_liability(data))) {
    abort_heritwin(c(
      "{.arg se} applies to continuous traits only, and so not to
       {.field {names(which(is_liability(data)))}}.",
      i = "Leave out {.arg se}, or wrap a number that has two values in {.fn as.numeric}."
    ))
  }
  kinds <- vapply(data$traits, `[[`, "", "kind")
  for (kind in unique(kinds)) {
    data <- trait_kinds[[kind]]$prepare(data, names(which(kinds == kind)), columns, options)
  }
  check_kin_sizes(data)
  with_likelihood(data, options$pairwise)
}

# Everyone's values, and the reasons to `leave_out` a row.
sem_values <- function(formula, data, columns) {
  env <- environment(formula)
  covariates <- unique(c(
    used_columns(formula[[3]], data, env), columns$group, moderator_columns(columns$moderator, data)
  ))
  time_columns <- if (is.character(columns$times)) check_columns(columns$times, data, "times")
  used <- c(used_columns(formula[[2]], data, env), covariates, columns$se, columns$weights)
  frame <- model_columns(data, union(used, time_columns), columns$zyg)
  response <- sem_response(formula, frame, columns$cause)
  errors <- known_errors(frame, columns$se, response)
  # A value whose standard error is unknown cannot be weighed.
  y <- if (is.null(errors)) response$y else replace(response$y, is.na(errors), NA)
  lacks_error <- if (!is.null(errors)) all_missing(y)
  times <- individual_times(frame, time_columns, response)
  if (!is.null(times)) y[is.na(times)] <- NA
  weight <- if (!is.null(columns$weights)) check_not_negative(frame, columns$weights)
  leave_out <- c(
    unusable_rows(response$y),
    if (!is.null(errors)) list("missing standard error" = lacks_error),
    if (!is.null(times)) list("missing time" = all_missing(y)),
    missing_values(frame[c(covariates, columns$weights)]),
    if (!is.null(weight)) list("weight of zero" = weight %in% 0)
  )
  response$y <- y
  list(
    frame = frame, response = response, errors = errors, times = times, weight = weight,
    leave_out = leave_out
  )
}

# Those of the people in the `sample`, with their design.
analysed_values <- function(values, sample, formula, columns) {
  rows <- sample$rows
  response <- analysed_response(values$response, sample)
  weight <- family_weights(values$weight[rows], sample$people, columns)
  frame <- vctrs::vec_slice(values$frame, rows)
  moderators <- if (!is.null(columns$moderator)) {
    traits <- trait_columns(formula, colnames(response$y))
    sem_moderators(columns$moderator, frame, weight[sample$people$family], traits)
  }
  times <- values$times[rows, , drop = FALSE]
  c(sem_covariates(formula, frame, columns$group, moderators, times), list(
    y = response$y, traits = response$traits, errors = values$errors[rows, , drop = FALSE],
    census = with_choices(sample$census, response$choices),
    times = times, moderators = moderators, weight = weight,
    is_sampled = !is.null(columns$weights) && columns$weight_type == "sampling"
  ))
}

sem_formula <- function(formula, data, columns) {
  if (!rlang::is_formula(formula, scoped = TRUE, lhs = TRUE)) {
    abort_heritwin("{.arg formula} must be a formula with a trait on its left, such as `y ~ age`.")
  }
  if (has_group_term(formula[[3]])) {
    abort_heritwin(c(
      "{.arg formula} has a random-effect term, which this model does not take.",
      i = "Name the family column in {.arg id}, or use {.fn twin_hlm}."
    ))
  }
  if (rlang::is_call(formula[[2]], "|") && "se" %in% all.names(formula[[2]])) {
    abort_heritwin("Name the column of standard errors in {.arg se}, not in {.arg formula}.")
  }
  if ("." %in% all.vars(formula[[3]])) {
    roles <- named_columns(columns)
    others <- as.data.frame(data)[0, setdiff(names(data), roles), drop = FALSE]
    formula[[3]] <- stats::terms(formula, data = others)[[3]]
  }
  formula
}

sem_covariates <- function(formula, frame, group, moderators, times) {
  side <- with_moderator_means(with_group_means(formula[-2], frame, group), moderators)
  # Without slopes on people's own times, mean growth would pass for variance that co-twins share.
  if (!is.null(times)) {
    times <- times_as_covariates(times)
    frame[names(times)] <- times
    side <- with_terms(side, rlang::syms(names(times)))
  }
  covariates <- covariate_frame(side, frame)
  terms <- attr(covariates, "terms")
  x <- design_matrix(covariates)
  environment(terms) <- formula_constants(call("~", formula, side), frame, environment(side))
  environment(formula) <- environment(terms)
  list(
    formula = formula, terms = terms, x = x, offset = stats::model.offset(covariates),
    xlevels = lapply(Filter(is.factor, as.list(covariates)), levels)
  )
}

# Adds a list of `terms` to a one-sided formula.
with_terms <- function(side, terms) {
  side[[2]] <- Reduce(function(a, b) call("+", a, b), terms, side[[2]])
  side
}

check_not_negative <- function(frame, name) {
  x <- check_numeric(frame[[name]], name)
  refuse_rows(x < 0, x, name, "0 or more")
  x
}

known_errors <- function(frame, se, response) {
  if (is.null(se)) {
    return(NULL)
  }
  if (length(se) != ncol(response$y)) {
    abort_heritwin(
      "{.arg se} must name one column per trait: {ncol(response$y)}, not {length(se)}."
    )
  }
  do.call(cbind, lapply(se, check_not_negative, frame = frame))^2
}

# Each person's time at each wave.
individual_times <- function(frame, times, response) {
  if (is.null(times)) {
    return(NULL)
  }
  if (length(times) != ncol(response$y)) {
    abort_heritwin(
      "{.arg times} must name one column per trait: {ncol(response$y)}, not {length(times)}."
    )
  }
  bind_columns(Map(check_numeric, frame[times], times))
}

# The columns of `times` that vary. At a wave that they missed, a person is taken to be as early or
# late as at their others, which keeps them in the analysis.
times_as_covariates <- function(times) {
  schedule <- colMeans(times, na.rm = TRUE)
  lateness <- rowMeans(sweep(times, 2, schedule), na.rm = TRUE)
  filled <- ifelse(is.na(times), outer(lateness, schedule, `+`), times)
  as.list(as.data.frame(filled))[columns_vary(times)]
}

# What each row stands for in the census. A row that has no weight, or none but 0, is one row.
frequency_copies <- function(weight, columns) {
  if (!is.null(weight) && columns$weight_type == "frequency") {
    replace(weight, weight %in% c(0, NA), 1)
  }
}

# Sampling weights are scaled to sum to Kish's effective number of families, so that their units do
# not set the width of the intervals.
family_weights <- function(weight, people, columns) {
  if (is.null(weight)) {
    return(rep(1, max(people$family)))
  }
  first <- weight[!duplicated(people$family)]
  abort_for_families(
    people$family_id[weight != first[people$family]], "the members have different weights",
    "The likelihood is weighted by family: give all of a family's rows one weight."
  )
  if (columns$weight_type == "frequency") {
    check_size(sum(first), max_weight_sum, "families by the frequency weights")
    return(first)
  }
  first <- first / max(first)
  first * sum(first) / sum(first^2)
}

sem_people <- function(sample, data, frame, columns) {
  vctrs::new_data_frame(c(
    .subset(sample$people, c("family", "zygosity", "opposite_sex")),
    list(
      twin = twin_order(sample, data, columns),
      group = sem_groups(frame, sample$rows, columns$group)
    )
  ))
}

# A twin keeps their place when the co-twin's row is left out. Later multiples count as second.
twin_order <- function(sample, data, columns) {
  is_twin <- !has_zygosity(sample$people$zygosity, "sibling")
  if (is.null(columns$twinnum) && !is.null(sample$people[["kin"]])) {
    return(twin_order_in_kin(sample))
  }
  if (is.null(columns$twinnum)) {
    twin <- rep(2L, nrow(data))
    twin[first_rows(group_index(sample$given$family_id, sample$given$zygosity))] <- 1L
    return(replace(twin[sample$rows], !is_twin, 2L))
  }
  number <- id_column(data, columns$twinnum)[sample$rows]
  numbers <- sort(unique(number[is_twin]), method = "radix")
  if (anyNA(number[is_twin]) || length(numbers) > 8) {
    abort_heritwin(
      "{.field {columns$twinnum}} must number every twin within the family, as 1 or 2."
    )
  }
  repeated <- is_twin & duplicated(
    group_index(sample$people$family, sample$people$zygosity, number, births(sample$people))
  )
  abort_for_families(
    sample$people$family_id[repeated], "two twins have the same number",
    "Keep one row per person, and number the twins 1 and 2."
  )
  1L + (number != numbers[1] | !is_twin)
}
