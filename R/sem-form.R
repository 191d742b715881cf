# From the arguments `model`, `factors` and `times` to a structure among the traits.

# From twin_sem()'s arguments to the fields of sem_model() that describe the structure among traits.
read_form <- function(data, model, factors, times, equal) {
  traits <- colnames(data$y)
  model <- model %||% "cholesky"
  if (!is_text(model)) check_choice(model, named_structures)
  parsed <- parse_model(model)
  form <- list(form = parsed$named %||% "syntax", times = check_times(times, traits))
  structure <- structure_of(form)
  check_settings(structure$settings, factors, times, parsed$terms)
  check_enough_traits(length(traits), structure$fewest, form$form)
  form$growth_means <- growth_means(data, parsed$terms, structure$settings)
  form$factors <- check_factors(factors, max(length(traits) - 1, 1))
  if (nrow(parsed$terms) + nrow(parsed$statements) == 0) {
    return(form)
  }
  form$named <- parsed$named
  if (structure$is_unrestricted) form$named <- paths_or_covariances(parsed, traits)
  form <- read_syntax(parsed, with_liabilities(form, data), data)
  check_group_lines(form$written$marks, equal)
  # One trait's free variance is the default model, which alone can have spouses who correlate.
  is_default <- identical(form$rows, variance_rows(traits, mark = 1L))
  form$form <- if (is_default && length(traits) == 1) "cholesky" else "syntax"
  c(form, syntax = paste(model, collapse = "\n"))
}

check_enough_traits <- function(count, fewest, name) {
  if (count < fewest) {
    abort_heritwin("The {.val {name}} model needs {fewest} or more traits in {.fn cbind}.")
  }
}

# Lines change the unrestricted model either as its Cholesky paths or as its covariances.
paths_or_covariances <- function(parsed, traits) {
  terms <- parsed$terms
  if (!"=~" %in% terms$op) {
    return(parsed$named)
  }
  for (line in terms$line[terms$op == "~~" & terms$lhs %in% traits]) {
    abort_line(
      line, "names a covariance, and other lines name Cholesky paths.",
      "Change the model by one or the other. The path for E would be written {.code E1 =~ 0 * y}."
    )
  }
  "triangular"
}

# Lines can take each person's own times too.
check_settings <- function(settings, factors, times, terms) {
  is_one <- identical(factors, 1) || identical(factors, 1L)
  if (!is_one && !"factors" %in% settings) {
    abort_heritwin("{.arg factors} applies to the {.val common} and {.val independent} models.")
  }
  if (!is.null(names(factors)) && !"by component" %in% settings) {
    abort_heritwin("{.arg factors} can differ by component only in the {.val independent} model.")
  }
  if (!is.null(times) && !"times" %in% settings && !uses_times(terms, times)) {
    abort_heritwin("{.arg times} applies to {.code model = \"growth\"}.")
  }
}

uses_times <- function(terms, times) any(paste0("data.", times) %in% unlist(terms$modifiers))

# What update() keeps of the old model's `factors` and `times`: those that the new `model` takes.
settings_for <- function(fit, model, arguments) {
  parsed <- if (is_text(model)) parse_model(model)
  settings <- structure_of(list(form = parsed$named %||% "cholesky"))$settings
  wanted <- if (is.null(names(arguments$factors))) "factors" else "by component"
  if (!wanted %in% settings) arguments$factors <- 1
  keeps_times <- "times" %in% settings || uses_times(parsed$terms, arguments$times)
  if (!is.null(fit$model$times) && !keeps_times) arguments$times <- NULL
  arguments
}

check_factors <- function(factors, most) {
  if (is.null(names(factors))) {
    return(check_count(factors, max = most))
  }
  names <- toupper(names(factors))
  if (!all(names %in% names(correlation_names)) || anyDuplicated(names)) {
    abort_heritwin("{.arg factors} must name each component once, as in {.code c(A = 2, E = 1)}.")
  }
  stats::setNames(vapply(factors, check_count, 0L, 0, most, "factors"), names)
}

factors_phrase <- function(model) {
  if (!is.null(names(model$factors))) {
    paste(", with factors by component:", toString(paste(names(model$factors), model$factors)))
  } else if (isTRUE(model$factors > 1)) {
    paste(", with", model$factors, "factors")
  }
}

check_times <- function(times, traits) {
  is_valid <- is_text(times) || is.numeric(times) && all(is.finite(times))
  if (!is.null(times) && (!is_valid || length(times) != length(traits) || anyDuplicated(times))) {
    abort_heritwin(
      "{.arg times} must hold {length(traits)} different numbers or column names, one per wave."
    )
  }
  as.vector(times)
}

# The level is the trait at time 0. Far from the waves, it cannot be told from the slope.
check_time_origin <- function(times) {
  span <- range(times, na.rm = TRUE)
  if (min(abs(span)) > 20 * diff(span)) {
    abort_heritwin(c(
      "{.arg times} runs from {signif(span[1], 5)} to {signif(span[2], 5)}, far from the time 0 at
       which the level is estimated.",
      i = "Leave out {.fn I}, or subtract the time at which you want the level."
    ))
  }
}

# The structure among the traits. A timed trait has used up `times`.
chosen_form <- function(sample, columns, options) {
  times <- if (traits_covary(sample)) from_first_wave(columns$times)
  form <- read_form(sample, options$model, options$factors, times, options$equal)
  if (!is.null(times)) check_time_origin(sample$times %||% times)
  if (is.null(sample$moderators)) {
    return(form)
  }
  moderated_form(sample, form, options$type, options$bounded)
}
