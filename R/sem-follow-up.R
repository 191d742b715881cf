# The chance that two relatives are both followed until their status at a time is known, whose
# inverse weighs them in the likelihood of a timed trait.
#
# Let s <= u be when the two statuses become known. The pair must be under observation at s, and the
# second person must then stay uncensored until u. The first chance is the pairs at risk at s, over
# those expected to be free of events then (Geskus 2011), which allows for delayed entry too. The
# second is a Kaplan-Meier estimate. The product is right both where relatives are censored
# together, as at the end of a study, and where they are censored independently.

# A stratum with fewer pairs is pooled with others of its zygosity.
least_stratum <- 50

# With delayed entry, estimates start once this many of a stratum's pairs have entered.
least_entered <- 10

# A stratum is not used at a time if its follow-up ends sooner with more than this share still free
# of events, because no weight could make up for them.
most_unfollowed <- 0.05

# Returns the `units` of the likelihood, which are pairs and lone people, their `weights` at each of
# the `times`, the strata that are `unfollowed`, and with delayed entry the `start` at which
# everyone is taken to be free of events. If `robust`, censoring may depend on numeric covariates,
# which are named as its `predictors`.
follow_up_weights <- function(data, spells, times, robust = TRUE) {
  is_delayed <- any(spells$entry > 0)
  units <- followed_units(data, is_delayed)
  spells <- vctrs::new_data_frame(list(
    entry = if (is_delayed) spells$entry else rep(-Inf, nrow(spells)), exit = spells$exit,
    event = spells$outcome != "censored"
  ))
  weights <- matrix(0, nrow(units), length(times), dimnames = list(NULL, names(times)))
  start <- -Inf
  unfollowed <- NULL
  predictors <- if (robust) censoring_predictors(data, spells)
  for (rows in split(seq_len(nrow(units)), follow_up_strata(data, units))) {
    own <- vctrs::vec_slice(units, rows)
    found <- if (is.null(predictors)) {
      stratum_follow_up(own, spells, times)
    } else {
      sliced_follow_up(own, spells, times, predictors)
    }
    start <- max(start, found$start)
    weights[rows, ] <- found$weights
    unfollowed <- c(unfollowed, unused_units(data, own, found$is_used, times))
  }
  list(
    units = units, weights = weights * units$share, start = start, unfollowed = unfollowed,
    predictors = unique(colnames(predictors))
  )
}

# Of one stratum: its `start`, the `weights` and whether each unit `is_used`, as units x times, and
# the chance of being `event_free`.
stratum_follow_up <- function(units, spells, times) {
  one <- vctrs::vec_slice(spells, units$first)
  two <- vctrs::vec_slice(spells, units$second)
  entry <- pmax(one$entry, two$entry)
  start <- ranked_values(entry, units$copies, least_entered)
  one$entry <- two$entry <- pmax(entry, start)
  one$copies <- units$copies
  found <- stratum_weights(one, two, units$weight, times)
  is_used <- matrix(found$is_followed, nrow(units), length(times), byrow = TRUE)
  list(
    start = start, weights = replace(found$weights, !is_used, 0), is_used = is_used,
    event_free = found$event_free
  )
}

# As in "312 MZ pairs with country Norway, at 80, 90". They go by the name of their whole stratum,
# since a few pairs' own covariates could identify them.
unused_units <- function(data, units, is_used, times) {
  short <- which(colSums(!is_used) > 0)
  sets <- lapply(short, function(k) which(!is_used[, k]))
  vapply(unique(sets), FUN.VALUE = "", function(rows) {
    at <- times[short[vapply(sets, identical, NA, rows)]]
    count <- format_count(sum(units$copies[rows]))
    paste0(count, " ", stratum_name(data, units), ", at ", toString(at))
  })
}

# A lone person is a pair with themselves. With delayed entry such a person is often alone because a
# relative had the event before entering, and so is left out.
followed_units <- function(data, is_delayed) {
  family <- data$people$family
  size <- tabulate(family)[family]
  alone <- which(size == 1 & !is_delayed)
  units <- vctrs::vec_rbind(relative_pairs(data), vctrs::data_frame(
    first = alone, second = alone, relation = "single", weight = data$weight[family[alone]],
    group = as.character(data$people$group[alone])
  ))
  units$share <- 1 / pmax(size[units$first] - 1, 1)
  units$copies <- family_copies(data)[family[units$first]]
  vctrs::vec_slice(units, order(units$first, units$second))
}

follow_up_strata <- function(data, units) {
  kind <- group_index(data$people$group, data$x[, are_categories(data$x), drop = FALSE])
  first <- kind[units$first]
  second <- kind[units$second]
  stratum <- group_index(units$relation, pmin(first, second), pmax(first, second))
  is_large <- group_sums(units$copies, stratum)[stratum] >= least_stratum
  group_index(units$relation, stratum * is_large)
}

# The values of `x` at these ranks, as if each were repeated by its number of `copies`. A rank past
# the last gives the largest.
ranked_values <- function(x, copies, ranks) {
  sorted <- order(x)
  x[sorted][pmin(findInterval(ranks, cumsum(copies[sorted]), left.open = TRUE) + 1L, length(x))]
}

# As in "MZ pairs with country Norway".
stratum_name <- function(data, units) {
  columns <- data$frame[covariate_names(data)]
  values <- lapply(vctrs::vec_slice(columns, data$rows[c(units$first, units$second)]), unique)
  values <- vapply(values[lengths(values) == 1], as.character, "")
  who <- if (units$relation[1] == "single") "people alone" else paste(units$relation[1], "pairs")
  paste0(who, if (length(values) > 0) " with ", toString(paste(names(values), values)))
}

# The `weights`, as pairs x times, whether the stratum `is_followed` to each time, and its people's
# chance of being `event_free`. `one` and `two` are the members' spells, with a common entry.
stratum_weights <- function(one, two, weight, times) {
  first_exit <- pmin(one$exit, two$exit)
  seen <- which(one$entry < first_exit)
  pairs <- life_table(list(
    entry = one$entry[seen], exit = first_exit[seen], weight = weight[seen],
    event = (one$event & one$exit == first_exit | two$event & two$exit == first_exit)[seen]
  ))
  people <- vctrs::new_data_frame(list(
    entry = rep(one$entry[seen], 2), exit = c(one$exit[seen], two$exit[seen]),
    weight = rep(weight[seen], 2), event = c(one$event[seen], two$event[seen]),
    copies = rep(one$copies[seen], 2)
  ))
  # A pair is known at every time up to its first censoring.
  until <- pmin(replace(one$exit, one$event, Inf), replace(two$exit, two$event, Inf))
  # In the order of their exits, the tables are searched from one end to the other.
  sorted <- seen[order(first_exit[seen])]
  known <- lapply(times, function(time) sorted[until[sorted] >= time & one$entry[sorted] < time])
  pair <- unlist(known, use.names = FALSE)
  column <- rep(seq_along(times), lengths(known))
  time <- unname(times)[column]
  s <- pmin(first_exit[pair], time)
  everyone <- life_table(people)
  chance <- pairs$at_risk(s) / (sum(weight[seen]) * pairs$event_free(s)) *
    stays_uncensored(people, everyone, s, pmin(pmax(one$exit, two$exit)[pair], time))
  weights <- matrix(0, length(until), length(times))
  weights[cbind(pair, column)] <- replace(1 / chance, which(chance <= 0), 0)
  list(
    weights = weights, is_followed = is_followed(pairs, times) & is_followed(everyone, times),
    event_free = everyone$event_free
  )
}

is_followed <- function(table, times) {
  times <= table$last | table$event_free(times) <= most_unfollowed
}

# Functions of time: the weight of the `spells` that are at risk, and Kaplan and Meier's estimates
# of no event and of no censoring before then. At a tie, an event comes before a censoring.
life_table <- function(spells) {
  before <- function(steps, values) {
    function(at) values[findInterval(at, steps, left.open = TRUE) + 1L]
  }
  by_entry <- order(spells$entry)
  entered <- before(spells$entry[by_entry], c(0, cumsum(spells$weight[by_entry])))
  by_exit <- order(spells$exit, !spells$event)
  exit <- spells$exit[by_exit]
  weight <- spells$weight[by_exit]
  gone <- c(0, cumsum(weight))
  # Taking tied spells one at a time gives the same product.
  hazard <- pmin(weight / pmax(entered(exit) - gone[-length(gone)], 1e-300), 1)
  free_of <- function(ends) before(exit, c(1, cumprod(1 - hazard * ends)))
  list(
    at_risk = function(at) entered(at) - before(exit, gone)(at), last = max(exit, -Inf),
    event_free = free_of(spells$event[by_exit]), uncensored = free_of(!spells$event[by_exit])
  )
}

# The chance of no censoring between `from` and `to`. Those who enter later are often censored
# later, so it is estimated among those who had entered by `from`, and at most a twenty-fifth more.
# `everyone` is the life_table() of all the `people`.
stays_uncensored <- function(people, everyone, from, to) {
  chance <- rep(1, length(from))
  edges <- unique(ranked_values(people$entry, people$copies, 1:25 / 25 * sum(people$copies)))
  waiting <- which(to > from)
  cohort <- pmin(findInterval(from[waiting], edges, left.open = TRUE) + 1L, length(edges))
  for (own in unique(cohort)) {
    rows <- waiting[cohort == own]
    has_entered <- people$entry <= edges[own]
    table <- if (all(has_entered)) everyone else life_table(vctrs::vec_slice(people, has_entered))
    start <- table$uncensored(from[rows])
    chance[rows] <- replace(table$uncensored(to[rows]) / start, which(start <= 0), 0)
  }
  chance
}
