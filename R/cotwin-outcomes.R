# The outcome of the co-twin control design: a number, two values or a time.

event_remedy <- "If there are several kinds of event, name one, as in
                 {.code Surv(age, status == 2)}."

is_time_column <- function(call, data) {
  is.symbol(call) && inherits(data[[as.character(call)]], "Surv")
}

evaluate_outcome <- function(call, name, data, env) {
  used <- used_columns(call, data, env)
  if (is_time_column(call, data)) {
    return(data[[name]])
  }
  known <- as.list(plain_columns(data, used))
  if ("Surv" %in% all.names(call)) known$Surv <- survival::Surv
  # Given the statuses 0, 1 and 2, Surv() only warns, and takes 1 for censored and 0 for missing.
  withCallingHandlers(
    rethrow_as_heritwin(eval(call, known, env), "Cannot evaluate {.code {name}}."),
    warning = function(warning) {
      abort_heritwin(c(
        "{.code {name}} is undefined in some rows: {conditionMessage(warning)}.",
        i = if (!is.null(known[["Surv"]])) event_remedy
      ))
    }
  )
}

read_outcome <- function(call, data, env) {
  name <- expression_name(call)
  y <- evaluate_outcome(call, name, data, env)
  is_time <- inherits(y, "Surv")
  if (!is.atomic(y) || NROW(y) != nrow(data) || NCOL(y) != 1 && !is_time) {
    abort_heritwin("The outcome {.code {name}} must have one value per row of the data.")
  }
  if (is_time && !attr(y, "type") %in% c("right", "counting")) {
    abort_heritwin(c(
      "{.code {name}} must be censored on the right, and have one kind of event.", i = event_remedy
    ))
  }
  if (is_time) check_finite(unclass(y), name) else y <- as_trait(drop(y), name)
  list(y = y, name = name, as_number = rlang::is_call(call, number_wrappers))
}

# `y` in these rows, its `kind` among cotwin_models(), and the `outcome` in words.
analysed_outcome <- function(outcome, rows) {
  y <- outcome$y[rows]
  name <- outcome$name
  if (inherits(y, "Surv")) {
    if (!any(y[, "status"] == 1)) abort_heritwin("{.code {name}} has no event to analyse.")
    return(list(y = y, kind = "timed", outcome = name))
  }
  if (!varies(as.double(y))) abort_heritwin("{.field {name}} is constant in the rows analysed.")
  if (is_two_valued(as.double(y)) && !outcome$as_number) {
    event <- y[which.max(as.double(y))]
    label <- if (as.character(event) == "TRUE") name else paste(name, "=", event)
    return(list(y = as.double(y == event), kind = "binary", outcome = label))
  }
  if (is.factor(y)) {
    abort_heritwin(c(
      "{.field {name}} has more than two categories.",
      i = "Cut it in two, or wrap it in {.fn as.numeric} to take its levels as scores."
    ))
  }
  list(y = y, kind = "continuous", outcome = name)
}
