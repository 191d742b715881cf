# The waves of a growth model, where the formula does not name them. See hlm-occasions.R.
#
# A slope's variable marks waves if people have 3 to 24 values of it, and relatives share those
# values or keep to one schedule.

wave_counts <- 3:24

# More waves than this share their variances.
most_separate_waves <- 12L

find_waves <- function(parts, input, known_noise) {
  slopes <- Map(slope_columns, parts$responses, input$used, list(input$rows))
  found <- lapply(unique(unlist(slopes)), waves_over, slopes, parts, input, known_noise)
  found <- Filter(Negate(is.null), found)
  if (length(found) == 0) {
    return(NULL)
  }
  # Time tells more visits apart than its own square does, or a rating that is made at each visit.
  visits <- vapply(found, function(x) max(group_index(input$sample$person, x$label)), 0L)
  waves <- found[[order(-visits, lengths(lapply(found, `[[`, "columns")))[1]]]
  for (other in found) check_same_waves(waves, other, input$sample)
  check_ar_within_waves(parts, waves, input)
  if (waves_fit_engine(waves, parts, input)) waves
}

# The columns of numbers or times over which people have slopes. `sigma ~ 1` asks for one
# independent residual, and so for no waves.
slope_columns <- function(part, used, rows) {
  effects <- part$predictors$mu$person
  columns <- intersect(all.vars(effects), names(rows))
  sigma <- part$predictors$sigma
  if (length(columns) == 0 || !is.null(sigma) && !varies_at_all(sigma)) {
    return(character())
  }
  frame <- covariate_frame(effects, vctrs::vec_slice(rows[columns], used))
  variables <- as.list(attr(attr(frame, "terms"), "variables"))[-1]
  in_slopes <- all.vars(as.expression(variables[!vapply(frame, is.factor, TRUE)]))
  is_number <- function(x) NCOL(x) == 1 && (is.numeric(x) || is_time(x))
  names(Filter(is_number, rows[intersect(in_slopes, columns)]))
}

# The occasions that the column `name` marks out, or NULL if it is an ordinary covariate.
waves_over <- function(name, slopes, parts, input, known_noise) {
  reached <- vapply(slopes, function(columns) name %in% columns, TRUE)
  at <- sort(unique(unlist(input$used[reached])))
  rows <- vctrs::vec_slice(input$rows[Reduce(intersect, slopes[reached])], at)
  columns <- c(name, names(Filter(function(x) continues_time(x, rows[[name]]), rows)))
  label <- occasion_labels(input$rows, columns)
  person <- input$sample$person
  visit <- group_index(person, label)
  first <- at[!duplicated(visit[at])]
  in_order <- unlist(Map(ar_follows, parts$responses, input$used, list(label), list(input)))
  if (!max(tabulate(person[first])) %in% wave_counts || !all(in_order[reached])) {
    return(NULL)
  }
  waves <- common_waves(label[first], person[first], input$sample$people$family[person[first]])
  if (is.null(waves)) {
    return(NULL)
  }
  repeated <- vapply(input$used, function(x) mean(tabulate(group_index(visit[x])) > 1) > 0.25, TRUE)
  # The rows of responses that have no waves may stand at any of the person's visits.
  source <- match(visit, visit[first])
  source[is.na(source)] <- match(person[is.na(source)], person[first])
  list(
    name = paste(columns, collapse = "_"), columns = columns,
    code = replace(waves$code[source], is.na(source), 1L), label = label[first][source],
    shared = TRUE, reached = reached, own = reached & (repeated | known_noise),
    waves = if (!any(repeated[reached])) waves$labels
  )
}

# Whether `x` rises where `time` stands still, as the next piece of a piecewise slope does.
continues_time <- function(x, time) {
  !is.unsorted(x[order(time, x)]) && any(x != x[match(time, time)])
}

# Per visit, a `code` that relatives have in common, and any `labels` of waves that can each have
# their own variances. NULL if relatives have no waves in common.
common_waves <- function(time, person, family) {
  waves <- scheduled_waves(time)
  is_kept_to <- max(tabulate(person)) == max(waves$code) ||
    max(waves$code) <= most_separate_waves && share_in_common(waves$code, person, family) > 0.9
  if (!is_kept_to) {
    time <- as.double(time)
    gaps <- visit_gaps(time, person)
    usual <- stats::median(gaps$length)
    near <- nearby_times(time, family, usual / 5)
    if (!is_regular(gaps) && share_in_common(near, person, family) < 0.6) {
      return(NULL)
    }
    by_family <- lapply(split(seq_along(time), family), function(own) {
      align_relatives(time[own], person[own], usual)
    })
    waves <- list(code = unsplit(by_family, family))
  }
  if (share_in_common(waves$code, person, family) > 0.1) waves
}

scheduled_waves <- function(time) {
  times <- sort(unique(time))
  code <- match(time, times)
  is_separate <- length(times) <= most_separate_waves && min(tabulate(code)) >= 40
  list(code = code, labels = if (is_separate) as.character(times))
}

# The `length` of each gap between a person's visits, and its `place` among theirs.
visit_gaps <- function(time, person) {
  sorted <- order(person, time)
  within <- diff(person[sorted]) == 0
  list(length = diff(time[sorted])[within], place = sequence(tabulate(person))[-1][within])
}

# Of the gaps between random values, three in ten are under half of the usual. Visits that scatter
# around a schedule, even by nearly half a gap each way, have one in ten.
is_regular <- function(gaps) {
  usual <- stats::ave(gaps$length, gaps$place, FUN = stats::median)
  mean(gaps$length < 0.51 * usual) < 0.18
}

nearby_times <- function(time, family, tolerance) {
  sorted <- order(family, time)
  cumsum(c(TRUE, diff(time[sorted]) > tolerance))[order(sorted)]
}

# Numbers one family's waves. Each person's visits join the waves so far, or start new ones.
align_relatives <- function(time, person, gap) {
  starts <- numeric()
  wave <- integer(length(time))
  for (own in split(order(time), person[order(time)])) {
    by_time <- order(starts)
    wave[own] <- by_time[pair_in_order(time[own] / gap, starts[by_time] / gap)]
    new <- own[is.na(wave[own])]
    wave[new] <- length(starts) + seq_along(new)
    starts <- c(starts, time[new])
  }
  rank(starts, ties.method = "first")[wave]
}

# For each of the sorted `x`, its partner among the sorted `y`, or NA. The pairs keep their order
# and have the least squared distance, but two times nearly 1 apart are better left single. Taking
# the nearest would pair one twin's late visit with the other's early next one.
pair_in_order <- function(x, y) {
  gain <- 0.9 - outer(x, y, `-`)^2
  best <- matrix(0, length(x) + 1, length(y) + 1)
  for (i in seq_along(x)) {
    best[i + 1, -1] <- cummax(pmax(best[i, -1], best[i, seq_along(y)] + gain[i, ]))
  }
  partner <- rep(NA_integer_, length(x))
  j <- length(y)
  for (i in rev(seq_along(x))) {
    if (best[i + 1, j + 1] == best[i, j + 1]) next
    partner[i] <- match(best[i + 1, j + 1], best[i + 1, -1])
    j <- partner[i] - 1L
  }
  partner
}

# A series of ar() ends with its occasion, so values that come and go along it cannot be waves.
ar_follows <- function(part, used, time, input) {
  if (is.null(part$ar)) {
    return(TRUE)
  }
  rows <- vctrs::vec_slice(input$rows, used)
  series <- group_index(input$sample$person[used], rows[intersect(part$ar$groups, names(rows))])
  place <- rows[[part$ar$time]]
  restarts <- anyDuplicated(group_index(series, place)) > 0
  restarts || identical(order(series, place), order(series, time[used], place))
}

# The engine takes a trial and the one before it from one occasion.
check_ar_within_waves <- function(parts, waves, input) {
  for (r in which(!vapply(parts$responses, function(part) is.null(part$ar), TRUE))) {
    used <- input$used[[r]]
    if (!anyDuplicated(group_index(input$sample$person[used], waves$code[used]))) {
      abort_heritwin(c(
        "{.fn ar} cannot run across the waves of {.field {waves$columns}}.",
        i = "The model lets relatives' residuals covary at each wave, so that genes which act at one
             wave are not taken for genes of change. It cannot do that and {.fn ar} at once.",
        i = "Leave out {.code ar({parts$responses[[r]]$ar$time})}.",
        i = "If relatives share nothing at a wave, write {.code list(formula, sigma ~ 1)}."
      ))
    }
  }
}

# Nothing in the data says which of two variables is time, unless one is finer than the other.
check_same_waves <- function(waves, other, sample) {
  count <- function(...) max(group_index(...))
  visits <- count(sample$person, waves$label)
  family <- sample$people$family[sample$person]
  is_coarser <- count(sample$person, other$label) < visits
  is_alike <- count(family, waves$code, other$code) <= 1.1 * count(family, waves$code)
  if (any(other$reached & !waves$reached) || !(is_coarser || is_alike) ||
    count(sample$person, waves$label, other$label) > visits) {
    abort_heritwin(c(
      "Either {.field {waves$columns}} or {.field {other$columns}} could mark the waves.",
      i = "Number the waves in a column, and end each group term with {.code / wave}.",
      i = "If there are none, write {.code list(formula, sigma ~ 1)}."
    ))
  }
}

waves_fit_engine <- function(waves, parts, input) {
  effects <- sum(unlist(Map(parts$responses, input$used, f = function(part, used) {
    lapply(part$predictors, function(x) effect_width(x$person, vctrs::vec_slice(input$rows, used)))
  })))
  family <- input$sample$people$family[latent_units(input$sample, waves)$units$person]
  fits <- max(tabulate(family)) * effects <= max_family_effects
  if (!fits) {
    warn_heritwin(c(
      "Relatives' residuals at one {.field {waves$name}} are taken as independent, so genes that act
       at only one wave may be taken for genes of change.",
      i = "The families are too large to let those residuals covary. A family's people, times its
           waves, times the effects per person, must be at most {max_family_effects}.",
      i = "Use fewer of these, or accept independent residuals with
           {.code list(formula, sigma ~ 1)}."
    ))
  }
  fits
}

effect_width <- function(effects, rows) {
  if (is.null(effects)) {
    return(0L)
  }
  frame <- covariate_frame(effects, rows)
  ncol(stats::model.matrix(attr(frame, "terms"), frame[1, , drop = FALSE]))
}
