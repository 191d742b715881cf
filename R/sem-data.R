# From twin_sem()'s arguments to the people analysed and their values, sorted by family.

# `columns` holds the arguments that name columns or labels, and `options` those that choose the
# model.
sem_data <- function(formula, data, columns, options) {
  formulas <- sem_formulas(formula, data, columns)
  columns$exogenous <- exogenous_columns(options$model, options$factors, formulas, data)
  data <- recode_columns(
    data, c(lapply(formulas, `[[`, 2), list(columns$se, columns$times)),
    c(lapply(formulas, `[[`, 3), columns$moderator[[2]], rlang::syms(columns$exogenous)),
    columns$na_codes, columns$group, if (columns$weight_type == "sampling") columns$weights
  )
  values <- sem_values(formulas, data, columns)
  sample <- twin_sample(
    data, columns$id, columns$zyg, columns$MZ, columns$DZ,
    mother = columns$mother, father = columns$father, household = columns$household,
    leave_out = values$leave_out, copies = frequency_copies(values$weight, columns),
    person = columns$person, relatedness = columns$relatedness, one_row = TRUE, shares_ids = TRUE
  )
  check_case_control_codes(data, colnames(values$response$y), sample, columns$na_codes)
  sex <- if (isTRUE(options$opposite_sex)) find_sex_column(names(data))
  kept <- intersect(c(names(values$frame), named_columns(columns), sex), names(data))
  needs_parents <- asks_for_mating(options$assortment, options$type)
  result <- rlang::exec(
    new_sem_sample,
    people = sem_people(sample, data, values$frame, columns),
    related = sample$related,
    parents = if (needs_parents && is.null(sample$people[["kin"]])) kin_of_children(sample$people),
    everyone = if (mentions_relatives(options$model)) whole_families(sample),
    frame = vctrs::new_data_frame(.subset(data, kept), n = nrow(data)), rows = sample$rows,
    estimator = list(corrects_tests = options$robust),
    !!!analysed_values(values, sample, formulas, columns)
  )
  result <- with_recruitment(with_relatives_moderators(result), columns, options)
  prepared_sample(result, columns, options)
}

# With what each kind of trait adds, and the likelihood.
prepared_sample <- function(data, columns, options) {
  if (!is.null(data$errors) && any(is_liability(data))) {
    abort_heritwin(c(
      "{.arg se} applies to continuous traits only, and so not to
       {.field {names(which(is_liability(data)))}}.",
      i = "Leave out {.arg se}, or wrap a number that has few values in {.fn as.numeric}."
    ))
  }
  kinds <- vapply(data$traits, `[[`, "", "kind")
  for (kind in unique(kinds)) {
    data <- trait_kinds[[kind]]$prepare(data, names(which(kinds == kind)), columns, options)
  }
  with_restriction(with_likelihood(data, options$pairwise), options$reml)
}

# Everyone's values, and the reasons to `leave_out` a row. A covariate that only some formulas have
# costs, where it is missing, only the values of their traits.
sem_values <- function(formulas, data, columns) {
  used <- function(side) {
    lapply(formulas, function(formula) used_columns(formula[[side]], data, environment(formula)))
  }
  own <- used(3)
  shared <- unique(c(
    Reduce(intersect, own), columns$group, moderator_columns(columns$moderator, data),
    columns$exogenous, columns$weights
  ))
  time_columns <- if (is.character(columns$times)) check_columns(columns$times, data, "times")
  names <- unique(c(unlist(used(2)), unlist(own), shared, columns$se, time_columns))
  frame <- model_columns(data, names, columns$zyg)
  response <- joined_response(formulas, frame, columns$cause)
  errors <- known_errors(frame, columns$se, response)
  times <- individual_times(frame, time_columns, response)
  weight <- if (!is.null(columns$weights)) check_not_negative(frame, columns$weights)
  gaps <- lapply(own, function(names) has_gaps(frame, setdiff(names, shared)))
  found <- without_values(response$y, list(
    "standard error" = is.na(errors), time = is.na(times),
    covariate = if (any(unlist(gaps))) unlist(lapply(gaps[response$formula], rep_len, nrow(frame)))
  ))
  lacking <- Filter(anyNA, .subset(frame, shared))
  check_no_wave_covariates(lacking[names(lacking) %in% unlist(own)], response$y)
  leave_out <- c(
    unusable_rows(response$y), found$leave_out, missing_values(lacking),
    if (!is.null(weight)) list("weight of zero" = weight %in% 0)
  )
  response$y <- found$y
  list(
    frame = frame, response = response, errors = errors, times = times, weight = weight,
    leave_out = leave_out, lost = found$lost
  )
}

# A covariate that was recorded with one wave, such as the age then, is missing in everyone who
# missed that wave. Shared by all traits, it would leave only the people who stayed.
check_no_wave_covariates <- function(covariates, y) {
  for (name in if (ncol(y) > 1) names(covariates)) {
    is_lacking <- !stats::complete.cases(covariates[[name]])
    is_lost <- is_lacking & !all_missing(y)
    gaps <- function(rows) colMeans(is.na(y[rows, , drop = FALSE]))
    wave <- names(which(gaps(is_lost) > 0.95 & gaps(!is_lacking) < 0.5))
    if (sum(is_lost) >= max(10, nrow(y) / 20) && length(wave) > 0) {
      abort_heritwin(c(
        "{.field {name}} is missing where {.field {wave[1]}} is. As a covariate of every trait, it
         would leave out {count_of(sum(is_lost), 'person', 'people')} who have other traits, and
         keep only those who did not drop out.",
        i = "Give each trait its own covariates, in a list of formulas such as
             {.code list(y1 ~ age1, y2 ~ age2)}. See {.code ?twin_sem_means}.",
        i = "If you do want only the complete rows, take the others out of the data."
      ))
    }
  }
}

# Takes out of `y` the values that lack something. Each of the `gaps` is empty, or marks such cells.
without_values <- function(y, gaps) {
  leave_out <- lost <- list()
  for (name in names(Filter(length, gaps))) {
    lost[[name]] <- gaps[[name]] & !is.na(y)
    y[gaps[[name]]] <- NA
    leave_out[[paste("missing", name)]] <- all_missing(y)
  }
  list(y = y, leave_out = leave_out, lost = lost)
}

# `lost` comes from without_values(), and these `rows` are analysed all the same.
lost_values_note <- function(lost, rows) {
  counts <- vapply(lost, function(cells) sum(cells[rows, ]), 0)
  vapply(names(which(counts > 0)), USE.NAMES = FALSE, FUN.VALUE = "", function(name) {
    sprintf("Single values left out for a missing %s: %s.", name, format_count(counts[[name]]))
  })
}

# Those of the people in the `sample`, with their designs.
analysed_values <- function(values, sample, formulas, columns) {
  rows <- sample$rows
  response <- analysed_response(values$response, sample)
  weight <- family_weights(values$weight[rows], sample$people, columns)
  frame <- vctrs::vec_slice(values$frame, rows)
  own_formulas <- stats::setNames(values$response$formula, colnames(response$y))
  moderators <- if (!is.null(columns$moderator)) {
    traits <- unlist(unname(Map(trait_columns, formulas, split(names(own_formulas), own_formulas))))
    sem_moderators(columns$moderator, frame, weight[sample$people$family], traits)
  }
  if (!is.null(moderators) && is.null(values$errors)) {
    response <- with_piles_censored(response, values$response$is_declared, moderators, sample)
  }
  formulas <- lapply(formulas, kept_formula, frame, columns$group, moderators)
  sides <- lapply(own_formulas, function(k) attr(formulas[[k]], "side"))
  formulas <- lapply(formulas, `attr<-`, "side", NULL)
  census <- with_choices(sample$census, response$choices)
  census$notes <- c(census$notes, lost_values_note(values$lost, rows))
  times <- from_first_wave(values$times[rows, , drop = FALSE], columns$times)
  census <- with_choices(census, origin_choice(times))
  own_times <- if (!is.null(times)) Map(`[`, colnames(times), columns_vary(times)) else list(NULL)
  group <- group_term(frame, columns$group)
  implied <- Map(with_implied_terms, sides, list(columns$exogenous), own_times, list(group))
  c(sem_designs(implied, frame), list(
    exogenous = exogenous_values(
      columns$exogenous, frame, sides, sem_groups(values$frame, rows, columns$group)
    ),
    formula = if (length(formulas) > 1) formulas else formulas[[1]], y = response$y,
    traits = response$traits, errors = values$errors[rows, , drop = FALSE], census = census,
    times = times, moderators = moderators, weight = weight,
    is_sampled = !is.null(columns$weights) && columns$weight_type == "sampling"
  ))
}

# The formula with only its constants for an environment. Its `side` has all that its means need,
# and is evaluated where the user wrote it.
kept_formula <- function(formula, frame, group, moderators) {
  side <- with_moderator_means(with_group_means(formula[-2], frame, group), moderators)
  environment(formula) <- formula_constants(call("~", formula, side), frame, environment(side))
  structure(formula, side = structure(side, constants = environment(formula)))
}

check_not_negative <- function(frame, name) {
  x <- check_numeric(frame[[name]], name)
  refuse_rows(x < 0, x, name, "0 or more")
  x
}

known_errors <- function(frame, se, response) {
  if (!is.null(se)) {
    check_one_per_trait(se, response)
    do.call(cbind, lapply(se, check_not_negative, frame = frame))^2
  }
}

check_one_per_trait <- function(columns, response, arg = rlang::caller_arg(columns)) {
  if (length(columns) != ncol(response$y)) {
    abort_heritwin(
      "{.arg {arg}} must name one column per trait. The model has {ncol(response$y)} trait{?s}, and
       {.arg {arg}} names {length(columns)} column{?s}."
    )
  }
}

# Each person's time at each wave.
individual_times <- function(frame, times, response) {
  if (!is.null(times)) {
    check_one_per_trait(times, response)
    bind_columns(Map(check_numeric, frame[times], times))
  }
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
