# Time to an event. The model has one binary trait for each `time`: whether the event had happened
# by then (Scheike, Holst and Hjelmborg 2014). Each keeps the spells as its `cells`.

# Makes the traits the statuses at the times. A status is missing where no term of the likelihood
# uses it.
at_times <- function(data, traits, columns, options) {
  check_timed_options(columns, options)
  timed <- data$traits[[1]]
  spells <- timed$cells
  check_sample_recruitment(cbind(event = spells$outcome == "case"), data)
  times <- check_event_times(columns$times %||% case_quartiles(data, spells))
  is_code <- all(grepl("^([0-9.]+|true|yes)$", timed$labels$case, ignore.case = TRUE))
  event <- paste(timed$labels$case, collapse = " or ")
  names(times) <- paste(if (is_code) "event" else event, "by", as.character(times))
  follow_up <- follow_up_weights(data, spells, times, options$robust)
  onset <- replace(spells$exit, spells$outcome != "case", Inf)
  y <- vapply(names(times), FUN.VALUE = onset, function(trait) {
    used <- which(follow_up$weights[, trait] > 0)
    people <- c(follow_up$units$first[used], follow_up$units$second[used])
    status <- rep(NA_integer_, length(onset))
    status[people] <- 1L + (onset[people] <= times[[trait]])
    check_cases(status, trait, times[trait], follow_up$predictors)
    status
  })
  data <- revise_sample(
    data,
    y = y, estimator = list(follow_up = follow_up),
    traits = lapply(times, function(time) c(timed, list(levels = c("no", "yes"), time = time)))
  )
  data <- with_sample_choices(data, censoring_choice(follow_up$predictors))
  with_sample_choices(data, if (is.null(columns$times)) new_choice(
    paste0("The quartiles of the cases' times are ", toString(times), "."),
    "Events are counted by each of these times.", "times = c(...)"
  ))
}

# Rounded by at most a thousandth of the cases' range, since they name the traits.
case_quartiles <- function(data, spells) {
  is_case <- spells$outcome == "case"
  if (!any(is_case)) abort_heritwin("Nobody who is analysed has the event.")
  times <- spells$exit[is_case]
  quartiles <- counted_quantiles(times, family_copies(data)[data$people$family][is_case], 1:3 / 4)
  unique(round(quartiles, min(ceiling(-log10(diff(range(times)) / 500)), 15)))
}

# quantile() of the values `x`, as if each were repeated by its number of `copies`.
counted_quantiles <- function(x, copies, probabilities) {
  place <- 1 + max(sum(copies) - 1, 0) * probabilities
  below <- ranked_values(x, copies, floor(place))
  below + place %% 1 * (ranked_values(x, copies, floor(place) + 1) - below)
}

check_event_times <- function(times) {
  is_valid <- is.numeric(times) && length(times) %in% seq_len(max_sem_traits)
  if (!is_valid || !all(is.finite(times)) || anyDuplicated(as.character(times))) {
    abort_heritwin(
      "{.arg times} must hold 1 to {max_sem_traits} different numbers: the ages by which the event
       is counted."
    )
  }
  sort(as.double(times))
}

check_cases <- function(values, trait, time, predictors) {
  counts <- tabulate(values, 2)
  if (all(counts == 0)) {
    abort_heritwin(c(
      "Too few people are followed until {time} to tell the risk by then.",
      i = "Choose {.arg times} within the ages at which people were observed.",
      i = if (length(predictors) > 0) {
        "Follow-up depends on {.field {predictors}}, so people with similar values of that must be
         observed from the first events until then."
      }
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

check_timed_options <- function(columns, options) {
  refused <- c(
    model = !is.null(options$model),
    moderator = !is.null(columns$moderator) && length(columns$times) != 1
  )
  if (any(refused)) {
    abort_heritwin(c(
      "{.arg {names(which(refused))}} cannot be combined with a time to an event.",
      i = if (refused[["moderator"]]) "A moderator needs a single value in {.arg times}."
    ))
  }
}

timed_notes <- function(data, traits) {
  timed <- data$traits[[1]]
  copies <- family_copies(data)[data$people$family]
  said <- function(kind) {
    codes <- if (length(timed$labels[[kind]]) > 0) sprintf(" (%s)", toString(timed$labels[[kind]]))
    count <- format_count(sum(copies[timed$cells$outcome == kind]))
    paste0(count, " ", sub("case", "with the event", kind), codes)
  }
  counts <- vapply(c("case", "competing", "censored"), said, "")
  c(
    paste0("By ", timed$labels$name, ": ", toString(counts)), "A competing event counts as no event"
  )
}

# Apart from these, it is a binary trait.
timed_kind <- list(
  unrelated = "a time to an event",
  undescribed = "This fit is to a time to an event, and plain counts would ignore its censoring.",
  recognise = continuous_kind$recognise,
  prepare = at_times,
  # Unequal weights inflate a variance.
  noise = function(data, trait) {
    pairs <- followed_pairs(data, trait)
    copies <- family_copies(data)[data$people$family[pairs$first]]
    liability_noise(data, trait) * sqrt(sum(pairs$weight^2 / copies) * sum(copies)) /
      sum(pairs$weight)
  },
  columns = function(data, effects) {
    list(time = vapply(data$traits[effects], `[[`, 0, "time", USE.NAMES = FALSE))
  },
  plots = c(shares = "curves", risk = "curves", concordance = "curves"),
  notes = timed_notes
)
