# Shares, correlations, paths and all else that is reported are "quantities": nodes of a model's
# tape, which the engine profiles.

# A table with a row per node. `minimum` and `maximum` are what the model allows. `divisors` is a
# list of nodes like `nodes`: the variances below the line, which the data `may_vanish`. A result is
# multiplied by its `unit`. Any `stand_in` is reported as the estimate. `...` labels the rows.
new_quantities <- function(nodes, minimum = -Inf, maximum = Inf, divisors = list(),
                           may_vanish = FALSE, unit = 1, stand_in = NA, ...) {
  n <- length(nodes)
  below <- matrix(as.integer(unlist(divisors)), n)
  columns <- list(
    ...,
    node = as.vector(nodes), minimum = as.double(minimum), maximum = as.double(maximum),
    may_vanish = may_vanish, unit = unit, stand_in = as.double(stand_in)
  )
  columns <- lapply(columns, function(x) rep_len(x, n))
  vctrs::new_data_frame(c(columns, list(divisors = lapply(seq_len(n), function(i) below[i, ]))))
}

bind_quantities <- function(tables) {
  tables <- tables[lengths(tables) > 0]
  if (length(tables) == 1) tables[[1]] else vctrs::vec_rbind(!!!unname(tables))
}

critical_deviance <- function(level) stats::qchisq(check_probability(level), 1)

# A data frame of the quantities' labels, estimates and profile-likelihood limits. `built` comes
# from rebuild_model().
profile_quantities <- function(built, quantities, level, cores) {
  critical <- critical_deviance(level)
  # The quantities add to the tape, so they come first.
  force(quantities)
  if (is_stand_in(built$data)) {
    return(estimate_quantities(built, quantities))
  }
  intervals <- known_intervals(built, quantities, critical, cores)
  if (!built$converged) {
    intervals[, 2:3] <- NA
    warn_unconverged(toupper(built$model$type))
  } else {
    intervals <- widen_lost_limits(intervals, quantities)
  }
  quantity_table(quantities, intervals)
}

# Each quantity's estimate and limits, which are searched for once in the life of a fit. NULL if
# that would take more than the `most_work`, which counts operations.
known_intervals <- function(built, quantities, critical, cores, most_work = Inf) {
  cores <- usable_cores(cores)
  owner <- sample_owner(built$data)
  key <- c(optimum_key(built), list(built$structure$table))
  entry <- shelved(owner, c(key, critical))
  keys <- paste(
    sem_fingerprint_cpp(as.list(built$structure$tape), quantities), quantities$minimum,
    quantities$maximum, quantities$may_vanish
  )
  is_new <- !keys %in% entry$known$keys & !duplicated(keys)
  if (any(is_new)) {
    wanted <- vctrs::vec_slice(quantities, is_new)
    kept <- remembered(owner, "survey", key, new.env(parent = emptyenv()))
    found <- run_engine(function(job) {
      sem_profile_cpp(
        sem_spec(built), built$estimates, built$converged, as.list(kept$survey), wanted, critical,
        most_work, job
      )
    }, "Finding confidence limits", nrow(wanted), cores)
    if (length(found) == 0) {
      return(NULL)
    }
    kept$survey <- found$survey
    entry$known <- list(
      keys = c(entry$known$keys, keys[is_new]),
      intervals = rbind(entry$known$intervals, found$intervals)
    )
  }
  (entry$known$intervals %||% matrix(0, 0, 3))[match(keys, entry$known$keys), , drop = FALSE]
}

# profile_quantities() without the limits, which costs next to nothing.
estimate_quantities <- function(built, quantities) {
  force(quantities)
  value <- function(nodes) node_values(as_nodes(nodes, built$structure$tape), built$estimates)
  estimate <- value(quantities$node)
  owner <- rep(seq_len(nrow(quantities)), lengths(quantities$divisors))
  estimate[owner[value(as.integer(unlist(quantities$divisors))) < 1e-9]] <- NA
  quantity_table(quantities, cbind(estimate, NA, NA))
}

quantity_fields <- c("node", "minimum", "maximum", "may_vanish", "unit", "stand_in", "divisors")

quantity_table <- function(quantities, intervals) {
  labels <- as.list(quantities)[!names(quantities) %in% quantity_fields]
  table <- c(labels, interval_columns(as_reported(intervals, quantities) * quantities$unit))
  without_empty_group(vctrs::new_data_frame(table))
}

# Within each quantity's range, with limits that hold its estimate, and with exact zeros.
as_reported <- function(intervals, quantities) {
  intervals[which(abs(intervals) <= 1e-8)] <- 0
  stands_in <- !is.na(quantities$stand_in + intervals[, 1])
  if (any(stands_in)) {
    own <- quantities$stand_in[stands_in]
    limits <- intervals[stands_in, 2:3, drop = FALSE]
    intervals[stands_in, ] <- c(own, pmin(limits[, 1], own), pmax(limits[, 2], own))
  }
  pmin(pmax(intervals, quantities$minimum), quantities$maximum)
}

# The rows of `intervals` cycle through the quantities. The end of the range is always a safe limit.
widen_lost_limits <- function(intervals, quantities) {
  lost <- true_cells(is.na(intervals) & !is.na(intervals[, 1]))
  if (nrow(lost) > 0) {
    ranges <- cbind(quantities$minimum, quantities$maximum)
    intervals[lost] <- ranges[cbind((lost[, 1] - 1) %% nrow(ranges) + 1, lost[, 2] - 1)]
    warn_heritwin(c(
      "{nrow(lost)} confidence limit{?s} could not be found, so the interval is shown as
       running to the end of the possible range.",
      i = "That is safe, but may be too wide. The data say little about this model, so consider one
           with fewer components or traits."
    ))
  }
  intervals
}

interval_columns <- function(intervals) {
  intervals <- unname(replace(intervals, is.nan(intervals), NA))
  list2DF(list(estimate = intervals[, 1], lower = intervals[, 2], upper = intervals[, 3]))
}

without_empty_group <- function(table) {
  if (all(table$group == "")) table$group <- NULL
  table
}

# Binds the quantities that make(at) gives for each of the moderators' points, or else once.
quantities_by_point <- function(built, make) {
  points <- built$points
  if (is.null(points)) {
    return(make(NULL))
  }
  bind_quantities(lapply(seq_len(nrow(points$values)), function(k) {
    quantities <- make(points$columns[k, ])
    if (NROW(quantities) > 0) vctrs::vec_cbind(vctrs::vec_slice(points$values, k), quantities)
  }))
}

# The same with make(view, group), for each group's view_covariances().
quantities_by_group <- function(built, make) {
  bind_quantities(lapply(levels(built$data$people$group), function(group) {
    quantities_by_point(built, function(at) {
      quantities <- make(view_covariances(built$structure, group, at), group)
      quantities$group <- rep(group, nrow(quantities))
      quantities
    })
  }))
}

# Sorts quantities by the columns `first`, keeping their order otherwise, and puts `columns` first.
arrange_quantities <- function(quantities, first, columns) {
  block <- group_index(!!!.subset(quantities, first))
  if (is.unsorted(block)) quantities <- vctrs::vec_slice(quantities, order(block))
  quantities[union(columns, names(quantities))]
}
