# The rows that each response can use.

# Returns the `sample`, its `rows` of the model's `columns`, and per response the rows `used`.
read_hlm_input <- function(parts, data, labels, families) {
  sides <- lapply(parts$responses, function(part) {
    list(
      right = as.expression(c(covariate_terms(part), variation_terms(labels))),
      left = as.expression(c(part$additions, part$response)),
      ids = c(parts$groups$session, crossed_columns(part), unlist(part$ar, use.names = FALSE))
    )
  })
  needs <- lapply(sides, function(side) {
    columns <- used_columns(c(side$right, side$left), data, parts$env)
    union(columns, setdiff(check_columns(side$ids, data, "formula"), parts$groups[1:2]))
  })
  frame <- model_columns(data, unique(unlist(needs)), labels$zyg)
  for (name in intersect(unlist(lapply(sides, `[[`, "ids")), names(frame))) {
    frame[[name]][is.na(id_column(data, name))] <- NA
  }
  reasons <- Map(
    unusable_trials, parts$responses, families, needs,
    MoreArgs = list(frame = frame, data = data, parts = parts)
  )
  leave_out <- reasons[[1]]
  if (length(reasons) > 1) {
    leave_out <- list("no usable response" = !Reduce(`|`, lapply(reasons, has_no_reason)))
  }
  sample <- twin_sample(data, parts$groups$family, labels$zyg, labels$MZ, labels$DZ,
    person = parts$groups$person %||% labels$person, one_row = is.null(parts$groups$person),
    mother = labels$mother, father = labels$father, household = labels$household,
    leave_out = leave_out,
    content = frame[sorting_columns(frame, sides, data, parts$groups$family, labels$zyg)]
  )
  check_size(max(tabulate(sample$people$family)), max_family_size, "people in one family")
  check_case_control_responses(parts$responses, families, data, sample, labels$na_codes)
  if (length(reasons) > 1) {
    needs <- lapply(needs, setdiff, parts$groups$session)
    reasons <- Map(without_copies, reasons, needs, list(frame), list(sample))
  }
  expressions <- do.call(c, lapply(sides, function(side) c(side$right, side$left)))
  list(
    sample = sample, columns = names(frame), rows = vctrs::vec_slice(frame, sample$rows),
    used = lapply(reasons, function(x) which(has_no_reason(x)[sample$rows])),
    constants = formula_constants(expressions, data, parts$env),
    choices = lapply(reasons, attr, "choices"),
    notes = if (length(reasons) > 1) {
      unlist(Map(response_note, parts$responses, reasons, list(sample)))
    }
  )
}

has_no_reason <- function(reasons) !Reduce(`|`, reasons)

# A pedigree file has a row per person, and a family for counts or categories says what 0 is.
check_case_control_responses <- function(responses, families, data, sample, na_codes) {
  if (anyDuplicated(sample$person) == 0) {
    is_open <- vapply(hlm_families[families], FUN.VALUE = TRUE, function(family) {
      !any(family$support %in% c("count", "ordered")) || "binary" %in% family$is
    })
    traits <- vapply(responses[is_open], function(part) deparse1(part$response), "")
    check_case_control_codes(data, traits, sample, na_codes)
  }
}

# Only the group terms need it before the sample, and a pedigree's labels have rules of their own.
rough_zygosity <- function(data, labels) {
  if (!is.null(labels$zyg)) {
    tryCatch(
      read_zygosity(data, labels$zyg, labels$MZ, labels$DZ)$zygosity,
      heritwin_error = function(error) if (is.null(c(labels$mother, labels$father))) stop(error)
    )
  }
}

crossed_columns <- function(part) {
  bars <- unlist(lapply(part$predictors, `[[`, "crossed"), recursive = FALSE)
  unique(unlist(lapply(bars, `[[`, "groups"), use.names = FALSE))
}

# twin_sample()'s `leave_out` for one response.
unusable_trials <- function(part, family, columns, frame, data, parts) {
  additions <- part$additions
  evaluate <- function(expression) evaluate_column(expression, frame, parts$env)
  # The end of an interval is needed only where there is one.
  reasons <- missing_values(frame[setdiff(columns, all.vars(additions$y2))])
  if (!is.null(additions$subset)) {
    reasons <- c(list("outside the subset" = !evaluate(additions$subset) %in% TRUE), reasons)
  }
  if (!is.null(additions$cens)) check_limits_entered(part, evaluate, reasons$`outside the subset`)
  if (is.name(additions$trials) && as.character(additions$trials) %in% columns) {
    reasons$`no trials` <- evaluate(additions$trials) %in% 0
  }
  if (is.null(parts$groups$person)) {
    return(reasons)
  }
  ids <- lapply(unname(parts$groups[1:2]), id_column, data = data)
  with_stray_responses(reasons, part, family, evaluate, ids)
}

# Adds to the `reasons` the responses of which a few would bend the whole fit. `ids` make a person.
with_stray_responses <- function(reasons, part, family, evaluate, ids) {
  additions <- part$additions
  has_shift <- is.null(additions$lb) && (family_is(family, "shifted") || !is.null(additions$dec))
  has_spread <- !is.null(part$predictors[[hlm_families[[family]]$spread %||% "sigma"]]$person)
  if (!has_shift && !has_spread) {
    return(reasons)
  }
  name <- deparse1(part$response)
  y <- replace(check_numeric(evaluate(part$response), name), !has_no_reason(reasons), NA)
  person <- group_index(!!!ids)
  if (has_shift) reasons$anticipation <- is_anticipation(y, person)
  if (has_spread) {
    exact <- !is_censored(evaluate(additions$cens %||% FALSE))
    reasons$`constant responder` <- is_constant_responder(y, person, exact)
  }
  structure(reasons, choices = bind_choices(
    anticipation_choice(reasons$anticipation, name),
    constant_responder_choice(person[reasons$`constant responder`], name)
  ))
}

is_censored <- function(x) x %in% c(-1, 1, 2, "TRUE", "left", "right", "interval")

# To leave such rows out would cut off one tail, which is the bias that cens() is there to remove.
check_limits_entered <- function(part, evaluate, outside) {
  lacking <- is_censored(evaluate(part$additions$cens)) & is.na(evaluate(part$response))
  count <- sum(lacking & !(outside %||% FALSE))
  if (count > 0) {
    abort_heritwin(c(
      "{.field {deparse1(part$response)}} is missing in {count_of(count, 'censored row')}.",
      i = "Enter the limit there, such as the deadline, as the response.",
      i = "If those rows belong to another response, add {.code subset(x)}."
    ))
  }
}

# One value on every trial puts a person's log SD at minus infinity, and that one outlier would pass
# for unique environment. A few rounded values can tie by chance, and move the log SD little.
is_constant_responder <- function(y, person, exact) {
  known <- !is.na(y)
  first <- y[known][match(person, person[known])]
  count <- function(rows) tabulate(person[known & rows], max(person))
  constant <- count(TRUE) >= 5 & count(y != first | !exact) == 0
  # If nobody varies, the response was measured once, and check_trials_vary() says so.
  known & constant[person] & !all(constant[person[known]])
}

constant_responder_choice <- function(person, name) {
  people <- count_of(length(unique(person)), "person", "people")
  if (length(person) > 0) {
    new_choice(
      sprintf("The data have %s whose %s never varies.", people, name),
      "They were left out, as an SD of 0 has no logarithm.", "sigma ~ 1"
    )
  }
}

# Beside other responses, a score that was measured once is often copied to each of a person's
# trials. Adds those copies to the `reasons`, in the order of the sample so that any order of rows
# gives one fit.
without_copies <- function(reasons, columns, frame, sample) {
  kept <- has_no_reason(reasons)[sample$rows]
  rows <- sample$rows[kept]
  copy <- duplicated(sample$person[kept])
  distinct <- !duplicated(group_index(sample$person[kept], vctrs::vec_slice(frame[columns], rows)))
  if (!any(distinct & copy)) {
    reasons$`copy of a person's one value` <- seq_len(nrow(frame)) %in% rows[copy]
  }
  reasons
}

# Sorting by the factor with the most levels first lets the engine skip its zeros. One that varies
# within families, as items do, would only scatter them.
sorting_columns <- function(frame, sides, data, family, zyg) {
  predictors <- unlist(lapply(sides, function(side) c(all.vars(side$right), side$ids)))
  predictors <- intersect(predictors, names(frame))
  is_id <- predictors %in% unlist(lapply(sides, `[[`, "ids"))
  widths <- unlist(Map(frame[predictors], is_id, f = function(x, is_id) {
    count <- if (is_id || is.factor(x) || is.character(x)) length(unique(x)) else 0L
    if (count <= 5) {
      return(count)
    }
    ids <- id_column(data, family)
    if (mean(x == x[match(ids, ids)], na.rm = TRUE) > 0.5) count else -1L
  }))
  setdiff(union(predictors[order(-as.integer(widths))], names(frame)), zyg)
}

response_note <- function(part, reasons, sample) {
  reasons <- lapply(reasons, `[`, sample$rows)
  name <- deparse1(part$response)
  used <- sum(!Reduce(`|`, reasons))
  if (used == 0) abort_heritwin("No row has {.field {name}} and all of its covariates.")
  left_out <- count_left_out(reasons)
  others <- if (NROW(left_out) > 0) {
    paste0(" Left out of it: ", toString(format_left_out(left_out)), ".")
  }
  paste0(name, " has ", count_of(used, "row"), ".", others)
}
