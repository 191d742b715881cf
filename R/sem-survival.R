# Reads a time to an event, written `Surv(time, status)`.

is_survival_call <- function(x) rlang::is_call(without_parentheses(x), c("Surv", "Event"))

# As sem_response(). The trait is the time itself, and its `cells` are the spells of observation.
timed_response <- function(call, frame, env, cause) {
  parts <- survival_arguments(without_parentheses(call))
  values <- Map(parts, vapply(parts, expression_name, ""), f = function(part, name) {
    x <- rethrow_as_heritwin(eval(part, frame, env), "Cannot evaluate {.code {name}}.")
    if (!is.atomic(x) || NCOL(x) != 1 || length(x) != nrow(frame)) {
      abort_heritwin("{.code {name}} must have one value per row of the data.")
    }
    x
  })
  exit <- check_ages(values$exit, expression_name(parts$exit))
  entry <- if (length(parts) == 2) -Inf else check_ages(values$entry, expression_name(parts$entry))
  refuse_rows(exit < entry, exit, expression_name(parts$exit), "no earlier than the entry")
  status <- read_status(values$status, expression_name(parts$status), cause)
  spells <- vctrs::data_frame(entry = entry, exit = exit, outcome = status$outcome)
  y <- cbind(replace(exit, !stats::complete.cases(spells), NA))
  colnames(y) <- paste(vapply(parts, expression_name, ""), collapse = " or ")
  trait <- new_trait("timed", cells = spells, labels = status$labels)
  list(y = y, traits = stats::setNames(list(trait), colnames(y)), is_declared = TRUE)
}

# The expressions of `exit`, `status` and any `entry`. Surv() itself is not called, because it turns
# the code of a competing event into NA.
survival_arguments <- function(call) {
  usage <- function(time, time2, event, type, cause) NULL
  given <- tryCatch(as.list(match.call(usage, call))[-1], error = function(error) list())
  is_known <- deparse1(given[["type"]]) %in% c("NULL", '"right"', '"counting"', '"mstate"')
  parts <- given[intersect(c("time", "time2", "event", "cause"), names(given))]
  if (!length(parts) %in% 2:3 || !is_known) {
    abort_heritwin(
      "Write a time to an event as {.code Surv(time, status)}, or with delayed entry as
       {.code Surv(entry, time, status)}."
    )
  }
  stats::setNames(parts, utils::tail(c("entry", "exit", "status"), length(parts)))
}

check_ages <- function(x, name) {
  x <- check_numeric(x, name)
  refuse_rows(x < 0, x, name, "0 or more")
  as.double(x)
}

# Each row's `outcome`, and the `labels` of the status that mean each of those.
read_status <- function(status, name, cause) {
  values <- as.character(sort(unique(status), method = "radix"))
  check_cause(cause, name)
  censored <- censoring_labels(status, values, name, cause)
  events <- setdiff(values, censored)
  if (length(events) == 0) abort_heritwin("{.field {name}} has no event: everyone is censored.")
  cause <- as.character(cause %||% if (length(events) == 1) events)
  check_cause_occurs(cause, events, censored, name)
  labels <- list(censored = censored, case = cause, competing = setdiff(events, cause), name = name)
  distinct <- unique(status)
  meaning <- rep(names(labels)[1:3], lengths(labels)[1:3])[match(distinct, unlist(labels[1:3]))]
  outcome <- meaning[match(status, distinct)]
  list(outcome = outcome, labels = labels)
}

check_cause <- function(cause, name) {
  if (!is.null(cause) && (!is.atomic(cause) || length(cause) == 0 || anyNA(cause))) {
    abort_heritwin("{.arg cause} must hold one or more values of {.field {name}}.")
  }
}

check_cause_occurs <- function(cause, events, censored, name) {
  reading <- c(i = if (length(censored) > 0) "{.val {censored}} {?is/are} taken to mean censored.")
  if (length(cause) == 0) {
    abort_heritwin(c(
      "{.field {name}} has the events {.val {events}}, and {.arg cause} must say which is studied.",
      i = "The others then count as competing events.", reading
    ))
  }
  absent <- setdiff(cause, events)
  if (length(absent) > 0) {
    abort_heritwin(c(
      "{.arg cause} has {.val {absent}}, which {?is not an event/are not events} in the data.",
      i = "{.field {name}} has the {cli::qty(events)}event{?s} {.val {events}}.", reading
    ))
  }
}

# A level that factor() put first by the alphabet says nothing of what it means.
has_chosen_first_level <- function(status) {
  levels <- levels(status)
  is_alphabetical <- !is.unsorted(levels) || identical(levels, sort(levels, method = "radix"))
  !is_alphabetical || !levels[1] %in% status
}

# Zero, FALSE, a word that says so, or else a factor's first level, as in the survival package.
censoring_labels <- function(status, values, name, cause) {
  words <- "^(0|false|no|none|no event|event.free|alive|lost.*|emigrat.*|cens.*)$"
  censored <- grep(words, values, ignore.case = TRUE, value = TRUE)
  if (length(censored) == 0 && is.factor(status) && has_chosen_first_level(status)) {
    censored <- setdiff(levels(status)[1], cause)
  }
  # survival::Surv() reads 1 and 2 as censored and dead, but they can also be two events.
  is_shifted <- setequal(values, 1:2) && !1 %in% cause
  is_unclear <- if (is.numeric(status)) is_shifted else length(values) > 1
  if (length(censored) == 0 && is_unclear) {
    abort_heritwin(c(
      "{.field {name}} has the values {.val {values}}, and none clearly means censored.",
      i = "Use 0 or {.val censored} for that, and name the event that is studied in {.arg cause}.
           If nobody is censored, make it a factor with an empty first level."
    ))
  }
  censored
}
