# Checks of single arguments. Each returns the value that it accepted.

check_no_dots <- function(...) {
  if (...length() == 0) {
    return(invisible())
  }
  given <- ...names() %||% character(...length())
  given[!nzchar(given) | is.na(given)] <- "(unnamed)"
  abort_heritwin(c(
    "{.arg {given}} {?is not an argument/are not arguments} of this function.",
    i = "Check the spelling against the help page, or leave {cli::qty(given)}{?it/them} out."
  ))
}

check_given <- function(x, arg = rlang::caller_arg(x)) {
  if (missing(x)) abort_heritwin("{.arg {arg}} is missing, and has no default.")
  x
}

is_number <- function(x) is.numeric(x) && !is.array(x) && length(x) == 1 && is.finite(x)

# R's string functions fail on text that is not valid in its encoding.
is_text <- function(x) is.character(x) && !is.array(x) && !anyNA(x) && all(validEnc(x))

is_string <- function(x) is_text(x) && length(x) == 1

check_count <- function(x, min = 1, max = .Machine$integer.max, arg = rlang::caller_arg(x)) {
  if (!is_number(x) || x != round(x) || x < min || x > max) {
    abort_heritwin(
      "{.arg {arg}} must be one whole number from {format_count(min)} to {format_count(max)}."
    )
  }
  as.integer(x)
}

check_number <- function(x, min = -Inf, max = Inf, arg = rlang::caller_arg(x)) {
  if (!is_number(x) || x < min || x > max) {
    abort_heritwin("{.arg {arg}} must be one finite number from {min} to {max}.")
  }
  as.double(x)
}

check_probability <- function(x, arg = rlang::caller_arg(x)) {
  if (!is_number(x) || x <= 0 || x > 1 - 1e-15) {
    abort_heritwin("{.arg {arg}} must be one number between 0 and 1, such as 0.95.")
  }
  x
}

check_flag <- function(x, arg = rlang::caller_arg(x)) {
  if (!rlang::is_bool(x)) abort_heritwin("{.arg {arg}} must be `TRUE` or `FALSE`.")
  x
}

# Letter case is ignored, and the choice comes back as `choices` spells it.
check_choice <- function(x, choices, arg = rlang::caller_arg(x)) {
  position <- if (is_string(x)) match(tolower(x), tolower(choices)) else NA
  if (is.na(position)) {
    abort_heritwin(c(
      "{.arg {arg}} must be one of {.val {choices}}.",
      x = if (is_string(x)) "It is {.val {x}}."
    ))
  }
  choices[[position]]
}

# Evaluates an argument that names columns, which users of other packages leave unquoted.
check_quoted <- function(x, arg = rlang::caller_arg(x)) {
  rethrow_as_heritwin(x, "{.arg {arg}} must name a column, in quotes.")
}

# `arg` names one column of `data`.
check_column <- function(x, data, arg = rlang::caller_arg(x)) {
  if (missing(x)) abort_heritwin("{.arg {arg}} is missing: give the name of that column.")
  if (!is_string(check_quoted(x, arg))) {
    abort_heritwin("{.arg {arg}} must be the name of one column, in quotes.")
  }
  if (NCOL(data[[check_columns(x, data, arg)]]) != 1) {
    abort_heritwin("{.arg {arg}} names {.field {x}}, which is a matrix. It must be one column.")
  }
  x
}

check_optional_column <- function(x, data, arg = rlang::caller_arg(x)) {
  if (!is.null(check_quoted(x, arg))) check_column(x, data, arg)
}

# The arguments that tell half siblings and households apart.
check_kin_columns <- function(data, mother, father, household) {
  force(data)
  list(
    mother = check_optional_column(mother, data), father = check_optional_column(father, data),
    household = check_optional_column(household, data)
  )
}

check_columns <- function(x, data, arg = rlang::caller_arg(x)) {
  if (!all(x %in% names(data))) {
    absent <- setdiff(x, names(data)) # nolint: object_usage_linter.
    abort_heritwin(c(
      "{.arg {arg}} names {.field {absent}}, which {?is not a column/are not columns} of the data.",
      i = "The data have {.field {encodeString(names(data))}}."
    ))
  }
  repeated <- if (anyDuplicated(names(data))) intersect(x, names(data)[duplicated(names(data))])
  if (length(repeated) > 0) {
    abort_heritwin("The data have several columns called {.field {repeated}}. Rename or drop one.")
  }
  x
}

# The positions among `names` that confint()'s `parm` picks, which by default are all.
check_parm <- function(parm, names) {
  if (missing(parm)) parm <- names
  positions <- if (is.atomic(parm)) match(parm, if (is.numeric(parm)) seq_along(names) else names)
  if (length(positions) == 0 && length(names) > 0 || anyNA(positions)) {
    abort_heritwin(c(
      "{.arg parm} must be among the coefficients: {.val {names}}.",
      i = "{.fn heritability} gives the intervals of the shares."
    ))
  }
  as.integer(positions)
}
