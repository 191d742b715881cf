# Time to an event, written `Surv(time, status)`. The model has one binary trait for each of the
# `times`: whether the event had happened by then (Scheike, Holst and Hjelmborg 2014).

is_timed <- function(data) !is.null(data$follow_up)

is_survival_call <- function(x) rlang::is_call(without_parentheses(x), c("Surv", "Event"))

# As sem_response(), with each row's `spells`. Until at_times(), the trait is the time itself.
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
  list(y = y, as_number = TRUE, spells = structure(spells, labels = status$labels))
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

# Makes the traits of sem_data() the statuses at the `times`. A status is missing where no term of
# the likelihood uses it.
at_times <- function(data, times) {
  spells <- data$spells
  labels <- attr(spells, "labels")
  times <- check_event_times(times, spells)
  is_code <- all(grepl("^([0-9.]+|true|yes)$", labels$case, ignore.case = TRUE))
  event <- paste(labels$case, collapse = " or ")
  names(times) <- paste(if (is_code) "event" else event, "by", as.character(times))
  follow_up <- follow_up_weights(data, spells, times)
  onset <- replace(spells$exit, spells$outcome != "case", Inf)
  data$y <- vapply(names(times), FUN.VALUE = onset, function(trait) {
    used <- which(follow_up$weights[, trait] > 0)
    people <- c(follow_up$units$first[used], follow_up$units$second[used])
    status <- rep(NA_integer_, length(onset))
    status[people] <- 1L + (onset[people] <= times[[trait]])
    check_cases(status, trait, times[trait])
    status
  })
  data$levels <- lapply(times, function(time) c("no", "yes"))
  data$follow_up <- c(follow_up, list(times = times, labels = labels))
  data
}

# By default, the quartiles of the cases' times.
check_event_times <- function(times, spells) {
  if (is.null(times)) {
    cases <- spells$exit[spells$outcome == "case"]
    if (length(cases) == 0) abort_heritwin("Nobody who is analysed has the event.")
    times <- unique(signif(stats::quantile(cases, 1:3 / 4, names = FALSE), 2))
  }
  is_valid <- is.numeric(times) && length(times) %in% seq_len(max_sem_traits)
  if (!is_valid || !all(is.finite(times)) || anyDuplicated(as.character(times))) {
    abort_heritwin(
      "{.arg times} must hold 1 to {max_sem_traits} different numbers: the ages by which the event
       is counted."
    )
  }
  sort(as.double(times))
}

check_cases <- function(values, trait, time) {
  counts <- tabulate(values, 2)
  if (all(counts == 0)) {
    abort_heritwin(c(
      "Too few are followed until {time} to tell the risk by then.",
      i = "Choose {.arg times} within the ages at which people were observed."
    ))
  }
  if (any(counts == 0)) {
    abort_heritwin(c(
      "{.field {trait}} is {.val {if (2 %in% values) 'yes' else 'no'}} for everyone whose status is
       known.",
      i = "Choose {.arg times} within the ages at which the event occurs."
    ))
  }
}

check_timed_options <- function(data, options, columns) {
  if (!is.null(columns$cause) && is.null(data$spells)) {
    abort_heritwin("{.arg cause} applies to a trait written as {.code Surv(time, status)}.")
  }
  refused <- c(
    model = !is.null(options$model), se = !is.null(columns$se),
    moderator = !is.null(columns$moderator) && length(columns$times) != 1
  )
  if (!is.null(data$spells) && any(refused)) {
    abort_heritwin(c(
      "{.arg {names(which(refused))}} cannot be combined with a time to an event.",
      i = if (refused[["moderator"]]) "A moderator needs a single value in {.arg times}."
    ))
  }
}

check_untimed <- function(data, what) {
  if (is_timed(data)) {
    abort_heritwin(c(
      "{what} a model of how the traits covary, and a time to an event has none.",
      i = "The liability at each time has its own shares. See {.fn heritability}."
    ))
  }
}

# The liabilities at different times never meet in a term of the likelihood.
without_unseen_rows <- function(table, data) {
  if (is_timed(data)) vctrs::vec_slice(table, table$op != "~~" | table$lhs == table$rhs) else table
}

has_same_follow_up <- function(data, other) {
  identical(data$spells, other$spells) && identical(data$people$family, other$people$family) &&
    identical(data$follow_up$times, other$follow_up$times)
}

# Puts a `time` column after the `effect` of a timed trait's table.
with_time_column <- function(table, data) {
  if (!is_timed(data)) {
    return(table)
  }
  vctrs::vec_cbind(table[1], time = unname(data$follow_up$times[table$effect]), table[-1])
}

timed_notes <- function(data) {
  labels <- data$follow_up$labels
  counts <- table(factor(data$spells$outcome, c("case", "competing", "censored")))
  said <- function(kind) {
    codes <- if (length(labels[[kind]]) > 0) sprintf(" (%s)", toString(labels[[kind]]))
    paste0(format_count(counts[[kind]]), " ", sub("case", "with the event", kind), codes)
  }
  c(
    paste0("By ", labels$name, ": ", toString(vapply(names(counts), said, ""))),
    "A competing event counts as no event",
    paste(
      "Likelihood: pairs whose status is known, weighted by the inverse chance of being followed",
      "that long, as estimated by zygosity and the categorical covariates"
    ),
    entry_note(data$follow_up$start, data), unfollowed_note(data$follow_up$unfollowed)
  )
}

entry_note <- function(start, data) {
  if (is.finite(start)) {
    alone <- sum(tabulate(data$people$family) == 1)
    paste0(
      "Delayed entry: risks are for those free of any event at ", signif(start, 3),
      if (alone > 0) paste("; people not used for want of a relative:", format_count(alone))
    )
  }
}

unfollowed_note <- function(strata) {
  if (length(strata) > 6) strata <- c(strata[1:5], paste(length(strata) - 5, "more such sets"))
  if (length(strata) > 0) {
    paste("Not used where their follow-up ends too soon:", paste(strata, collapse = "; "))
  }
}
