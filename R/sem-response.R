# The left side of twin_sem()'s formula: continuous, censored and categorical traits, or a time.

# The responses of all `formulas` as one, with the number of each trait's `formula`.
joined_response <- function(formulas, frame, cause) {
  if (length(formulas) > 1 && any(vapply(formulas, function(x) is_survival_call(x[[2]]), NA))) {
    abort_censored("Surv()")
  }
  parts <- lapply(formulas, sem_response, frame, cause)
  field <- function(name) do.call(c, lapply(parts, `[[`, name))
  traits <- field("traits")
  check_trait_names(names(traits))
  list(
    y = Reduce(cbind, lapply(parts, `[[`, "y")), traits = traits,
    is_declared = field("is_declared"),
    formula = rep(seq_along(parts), lengths(lapply(parts, `[[`, "traits")))
  )
}

# Returns `y`, a rows x traits matrix, and the description of the `traits`. A number `is_declared`
# if the formula says what kind it is.
sem_response <- function(formula, frame, cause = NULL) {
  env <- environment(formula)
  if (is_survival_call(formula[[2]])) {
    return(timed_response(formula[[2]], frame, env, cause))
  }
  if (!is.null(cause)) {
    abort_heritwin("{.arg cause} applies to a trait written as {.code Surv(time, status)}.")
  }
  whole <- split_censoring(formula[[2]])
  # cbind() itself would turn factors into their codes, and numbers beside text into text.
  calls <- if (rlang::is_call(whole$trait, "cbind")) as.list(whole$trait)[-1] else list(whole$trait)
  parts <- Map(evaluate_part, unname(calls), rlang::names2(calls), list(frame), list(env))
  field <- function(name) lapply(parts, `[[`, name)
  values <- unlist(field("values"), recursive = FALSE)
  check_trait_names(names(values))
  censoring <- do.call(cbind, field("censoring"))
  if (!is.null(whole$censoring)) {
    if (!is.null(censoring)) abort_heritwin("Write {.fn cens} inside {.fn cbind} or after it.")
    censoring <- evaluate_censoring(whole$censoring, values, frame, env)
  }
  y <- bind_columns(lapply(values, as.double))
  if (!is.null(censoring)) y[, colnames(censoring)][is.na(censoring)] <- NA
  traits <- Map(values, names(values), f = function(x, name) {
    if (name %in% colnames(censoring)) {
      return(new_trait("censored", cells = censoring[, name]))
    }
    if (is.factor(x)) new_trait("ordinal", levels = levels(x)) else new_trait()
  })
  list(y = y, traits = traits, is_declared = unlist(field("as_number")) | lengths(traits) > 1)
}

# One argument of cbind().
evaluate_part <- function(call, name, frame, env) {
  part <- split_censoring(call)
  if (!nzchar(name)) name <- expression_name(part$trait)
  values <- evaluate_trait(part$trait, name, frame, env)
  list(
    values = values, as_number = rep(rlang::is_call(part$trait, number_wrappers), length(values)),
    censoring = if (!is.null(part$censoring)) evaluate_censoring(part$censoring, values, frame, env)
  )
}

number_wrappers <- c("as.numeric", "as.double", "I")

expression_name <- function(x) if (is.symbol(x)) as.character(x) else deparse1(x)

check_trait_names <- function(names) {
  if (length(names) == 0 || length(names) > max_sem_traits) {
    abort_heritwin(c(
      "The model takes 1 to {max_sem_traits} traits, not {length(names)}.",
      i = "For more, use {.fn genetic_cor} on the data frame, or {.fn twin_scan}."
    ))
  }
  if (anyDuplicated(names)) {
    abort_heritwin("{.field {unique(names[duplicated(names)])}} must be listed only once.")
  }
}

# A list of traits, since a matrix holds several.
evaluate_trait <- function(call, name, frame, env) {
  if (rlang::is_call(call, c("Surv", "Event", "Hist"))) abort_censored(name)
  inputs <- frame[intersect(all.vars(call), names(frame))]
  values <- rethrow_as_heritwin(eval(call, frame, env), "Cannot evaluate {.code {name}}.")
  if (inherits(values, "Surv")) abort_censored(name)
  if (!is.atomic(values) || NROW(values) != nrow(frame) || length(inputs) == 0) {
    abort_heritwin("The trait {.code {name}} must have one value per row of the data.")
  }
  undefined <- if (anyNA(values)) sum(is.nan(values) & stats::complete.cases(inputs)) else 0
  if (undefined > 0) {
    abort_bad_values("{.code {name}} is undefined in {count_of(undefined, 'row')}.")
  }
  if (NCOL(values) == 1) {
    return(stats::setNames(list(as_trait(values, name)), name))
  }
  names <- colnames(values) %||% paste0(name, seq_len(ncol(values)))
  stats::setNames(lapply(seq_along(names), function(j) as_trait(values[, j], names[j])), names)
}

as_trait <- function(x, name) {
  if (is.logical(x) && !all(is.na(x))) x <- factor(x)
  if (!is.factor(x) && !is.character(x)) {
    return(check_numeric(x, name))
  }
  categories <- if (is.factor(x)) used_levels(x) else sort(unique(x), method = "radix")
  numerals <- grepl("^[-+]?[0-9]*[.,]?[0-9]+$", categories)
  is_binary <- length(categories) <= 2 && (is.factor(x) || sum(numerals) %in% c(0, 2))
  is_categorical <- is.ordered(x) || is_binary
  if (!is_categorical) {
    abort_text_for_numbers(x, name, "If its values are ordered categories, use {.fn ordered}.")
  }
  if (length(categories) > max_trait_levels) {
    abort_heritwin(c(
      "{.field {name}} has {length(categories)} levels, and the limit is {max_trait_levels}.",
      i = "Merge levels, or fit it as a number."
    ))
  }
  codes <- if (is.factor(x)) match(levels(x), categories)[x] else match(x, categories)
  coded_factor(codes, categories)
}

# A level of NA, as addNA() makes, is no category of a trait.
used_levels <- function(x) setdiff(levels(x)[tabulate(x, nlevels(x)) > 0], NA)

# The response of the people in the `sample`, with the `choices` of kinds that their values decided.
analysed_response <- function(response, sample) {
  y <- response$y[sample$rows, , drop = FALSE]
  for (name in colnames(y)) check_has_values(y[, name], name)
  traits <- Map(response$traits, colnames(y), f = function(trait, name) {
    if (!is.null(trait$cells)) trait$cells <- vctrs::vec_slice(trait$cells, sample$rows)
    trait_kinds[[trait$kind]]$settle(trait, y[, name], name)
  })
  open <- colnames(y)[!response$is_declared]
  choices <- NULL
  for (kind in Filter(function(kind) ncol(y) >= kind$fewest_traits, trait_kinds)) {
    found <- lapply(rlang::set_names(open), function(name) kind$recognise(y[, name], sample$people))
    found <- found[lengths(found) > 0]
    if (length(found) == 0) next
    y[, names(found)] <- bind_columns(lapply(found, `[[`, "values"))
    traits[names(found)] <- lapply(found, `[[`, "trait")
    choices <- bind_choices(choices, kind$choice(names(found)))
    open <- setdiff(open, names(found))
  }
  list(y = y, traits = traits, choices = choices)
}

check_has_values <- function(x, name) {
  if (anyNA(x)) x <- x[!is.na(x)]
  if (length(x) == 0) abort_heritwin("{.field {name}} has no value in the rows analysed.")
  check_varies(x, name)
}

# Ranks, with ties averaged, as the normal quantiles rank / (n + 1). NA stays NA.
normal_scores <- function(x) stats::qnorm(rank(x, na.last = "keep") / (sum(!is.na(x)) + 1))
