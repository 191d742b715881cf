# The likelihood of a time to an event: pairs whose status is known, each weighted by the inverse
# chance of being followed that long. Its setting `follow_up` comes from follow_up_weights().

followed_division <- function(data) {
  units <- data$estimator$follow_up$units
  weights <- t(data$estimator$follow_up$weights[, colnames(data$y), drop = FALSE])
  used <- which(weights > 0)
  unit <- .col(dim(weights))[used]
  first <- used + ((units$first - seq_along(units$first)) * nrow(weights))[unit]
  gap <- ((units$second - units$first) * nrow(weights))[unit]
  list(
    whole = logical(length(data$weight)), first = first, second = (first + gap) * (gap != 0),
    weight = weights[used]
  )
}

followed_pairs <- function(data, trait) {
  pairs <- data$estimator$follow_up$units
  pairs$weight <- pairs$weight * data$estimator$follow_up$weights[, trait]
  vctrs::vec_slice(pairs, pairs$weight > 0)
}

entry_note <- function(start, data) {
  if (is.finite(start)) {
    alone <- sum(family_copies(data)[tabulate(data$people$family) == 1])
    paste0(
      "Delayed entry: risks are for those free of any event at ", signif(start, 3),
      if (alone > 0) paste("; people not used for want of a relative:", format_count(alone))
    )
  }
}

unfollowed_note <- function(strata, fault) {
  if (length(strata) > 6) strata <- c(strata[1:5], paste(length(strata) - 5, "more such sets"))
  if (length(strata) > 0) {
    paste0("Not used where their follow-up ", fault, ": ", paste(strata, collapse = "; "))
  }
}

followed_estimator <- list(
  applies = function(data) !is.null(data$estimator$follow_up),
  division = followed_division,
  pairs = followed_pairs,
  # The weights depend on the covariates, and are those of the largest model.
  impose = function(data, other) {
    is_same <- identical(data$traits, other$traits) &&
      identical(data$people$family, other$people$family)
    if (is_same && ncol(data$x) >= ncol(other$x)) {
      other <- revise_sample(other, y = data$y, estimator = data$estimator)
    }
    other
  },
  notes = function(data) {
    follow_up <- data$estimator$follow_up
    can_be_late <- is.finite(follow_up$start) && length(follow_up$predictors) > 0
    fault <- paste0(if (can_be_late) "starts too late or ", "ends too soon")
    c(
      paste0(
        "Likelihood: pairs whose status is known, weighted by the inverse chance of being ",
        "followed that long, as estimated by ", toString(c("zygosity", follow_up$predictors)),
        " and the categorical covariates"
      ),
      entry_note(follow_up$start, data), unfollowed_note(follow_up$unfollowed, fault)
    )
  },
  entry = NULL
)
