# The left side of twin_sem()'s formula: continuous, censored and categorical traits, or a time.

# Returns `y`, a rows x traits matrix, by name the `levels` that categorical traits number, and the
# `censoring` of those that have any. `as_number` marks the traits that are declared continuous.
sem_response <- function(formula, frame, cause = NULL) {
  env <- environment(formula)
  if (is_survival_call(formula[[2]])) {
    return(timed_response(formula[[2]], frame, env, cause))
  }
  whole <- split_censoring(formula[[2]])
  # cbind() itself would turn factors into their codes, and numbers beside text into text.
  calls <- if (rlang::is_call(whole$trait, "cbind")) as.list(whole$trait)[-1] else list(whole$trait)
  parts <- Map(evaluate_part, unname(calls), rlang::names2(calls), list(frame), list(env))
  field <- function(name) lapply(parts, `[[`, name)
  traits <- unlist(field("traits"), recursive = FALSE)
  check_trait_names(names(traits))
  censoring <- do.call(cbind, field("censoring"))
  if (!is.null(whole$censoring)) {
    if (!is.null(censoring)) abort_heritwin("Write {.fn cens} inside {.fn cbind} or after it.")
    censoring <- evaluate_censoring(whole$censoring, traits, frame, env)
  }
  y <- bind_columns(lapply(traits, as.double))
  if (!is.null(censoring)) y[, colnames(censoring)][is.na(censoring)] <- NA
  list(
    y = y, levels = levels_of(traits), censoring = censoring,
    as_number = unlist(field("as_number")) | names(traits) %in% colnames(censoring)
  )
}

# One argument of cbind().
evaluate_part <- function(call, name, frame, env) {
  part <- split_censoring(call)
  if (!nzchar(name)) name <- expression_name(part$trait)
  traits <- evaluate_trait(part$trait, name, frame, env)
  list(
    traits = traits, as_number = rep(rlang::is_call(part$trait, number_wrappers), length(traits)),
    censoring = if (!is.null(part$censoring)) evaluate_censoring(part$censoring, traits, frame, env)
  )
}

levels_of <- function(traits) {
  factors <- Filter(is.factor, traits)
  if (length(factors) > 0) lapply(factors, levels)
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

# The response in the `rows` analysed. The shares of a 0/1 score understate those of the trait
# behind it, so a number that has two values there becomes a binary trait.
analysed_response <- function(response, y, rows, has_errors) {
  y <- y[rows, , drop = FALSE]
  for (name in colnames(y)) check_has_values(y[, name], name)
  numbers <- colnames(y)[!colnames(y) %in% names(response$levels) & !response$as_number]
  binary <- numbers[vapply(numbers, function(name) is_two_valued(y[, name]), TRUE)]
  if (has_errors && length(binary) > 0) {
    abort_heritwin(c(
      "{.arg se} applies to continuous traits only, and {.field {binary}} {?has/have} two values.",
      i = "Leave out {.arg se}, or wrap the trait in {.fn as.numeric}."
    ))
  }
  levels <- as.list(response$levels)
  for (name in binary) {
    values <- sort(unique(y[, name]))
    y[, name] <- match(y[, name], values)
    levels[[name]] <- make.unique(as.character(values))
  }
  if (length(levels) > 1) check_distinct_traits(y[, names(levels)])
  censoring <- response$censoring[rows, , drop = FALSE]
  list(
    y = y, levels = if (length(levels) > 0) levels[intersect(colnames(y), names(levels))],
    censoring = if (!is.null(censoring)) analysed_censoring(censoring, y),
    spells = if (!is.null(response$spells)) vctrs::vec_slice(response$spells, rows)
  )
}

check_has_values <- function(x, name) {
  if (anyNA(x)) x <- x[!is.na(x)]
  if (length(x) == 0) abort_heritwin("{.field {name}} has no value in the rows analysed.")
  check_varies(x, name)
}

# Ranks, with ties averaged, as the normal quantiles rank / (n + 1). NA stays NA.
normal_scores <- function(x) stats::qnorm(rank(x, na.last = "keep") / (sum(!is.na(x)) + 1))
