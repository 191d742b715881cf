# The features of twin_simulate() for clinical data: several traits, and traits that are cut,
# censored or timed.

traits_feature <- function(given, basis) {
  correlations <- list(rG = c(0.5, 0, 1), rC = c(0.5, 0, 1), rE = c(0.2, 0, 1))
  ranges <- c(list(count = c(2, 2, max_sem_traits)), correlations)
  settings <- feature_settings(given, ranges, "traits")
  names <- c("y", paste0("y", seq(2, check_count(settings$count, 2, arg = "traits$count"))))
  links <- c(settings$rG, settings$rC, settings$rG, settings$rE)
  list(values = function(study) {
    check_entries(nrow(study$people), length(names), "the simulated traits")
    common <- draw_factors(study$people)
    values <- vapply(names, function(name) {
      basis$mean + drop(draw_correlated(common, sqrt(links), study$people) %*% paths_of(basis))
    }, numeric(nrow(common)))
    values <- matrix(values, ncol = length(names))
    study$latent <- t(values[, 1])
    study$people[names[-1]] <- as.data.frame(values[, -1, drop = FALSE])
    study$traits <- names
    truth <- vctrs::vec_rep(study$truth, length(names))
    truth$effect <- rep(names, each = nrow(study$truth))
    study$truth <- rbind(truth, data.frame(
      effect = "between traits", component = c(names(correlations), "rP"),
      value = c(links[-3], sum(links * proportions(paths_of(basis)^2)))
    ))
    study
  })
}

# These features change people's true values, and each changes them in its own way.
check_observable <- function(study, arg) {
  if (!is.null(study$data$trial) || !is.null(study$data$cond)) {
    abort_heritwin("{.arg {arg}} applies to one value per person, not to trials or conditions.")
  }
  if (!is.null(study$observed_by)) {
    abort_heritwin("{.arg {c(study$observed_by, arg)}} cannot be simulated together.")
  }
  replace(study, "observed_by", arg)
}

are_prevalences <- function(x) {
  is.numeric(x) && length(x) %in% seq_len(max_trait_levels - 1) && isTRUE(all(x > 0 & x < 1)) &&
    !anyDuplicated(x)
}

prevalence_feature <- function(given, basis) {
  if (!all(vapply(if (is.list(given)) given else list(given), are_prevalences, TRUE))) {
    abort_heritwin(
      "{.arg prevalence} must hold different numbers between 0 and 1, or be a named list of such."
    )
  }
  list(observe = function(study) {
    traits <- study$traits %||% "y"
    if (!is.list(given)) given <- lapply(stats::setNames(nm = traits), function(trait) given)
    if (!rlang::is_named(given) || !all(names(given) %in% traits) || anyDuplicated(names(given))) {
      abort_heritwin("The names of {.arg prevalence} must be among {.val {traits}}.")
    }
    study <- check_observable(study, "prevalence")
    study$data[names(given)] <- Map(study$data[names(given)], given, f = function(y, above) {
      passed <- findInterval(y, sort(stats::qnorm(above, basis$mean, basis$sd, lower.tail = FALSE)))
      if (length(above) == 1) passed == 1 else ordered(passed, seq(0, length(above)))
    })
    study
  })
}

limits_feature <- function(given, basis) {
  if (!is.numeric(given) || length(given) != 2 || !isTRUE(given[1] < given[2])) {
    abort_heritwin("{.arg limits} must be a floor and a higher ceiling, as in {.code c(0, Inf)}.")
  }
  list(observe = function(study) {
    study <- check_observable(study, "limits")
    y <- study$data$y
    study$data$y <- pmin(pmax(y, given[1]), given[2])
    study$data$censored <- names(censoring_sides)[2 + sign(y - study$data$y)]
    study
  })
}

# The most liable get the disease, and the more liable the sooner. That makes it a liability model
# with the same shares at every age.
follow_up_feature <- function(given, basis) {
  ranges <- list(risk = c(0.2, 1e-6, 1), censored = c(0.5, 0, 0.95), entry = c(0, 0, 80))
  settings <- feature_settings(given, ranges, "follow_up")
  list(observe = function(study) {
    study <- check_observable(study, "follow_up")
    data <- study$data
    rank <- stats::pnorm(data$y, basis$mean, basis$sd, lower.tail = FALSE) / settings$risk
    is_case <- rank < 1
    age <- stats::qweibull(ifelse(is_case, rank, stats::runif(nrow(data))), 6, 80)
    end <- stats::runif(max(data$fam))[data$fam] * mean(age) / settings$censored
    data$time <- pmin(age, end)
    data$status <- factor(ifelse(age > end, 1, 3 - is_case), 1:3, c("censored", "disease", "death"))
    if (settings$entry > 0) {
      data$entry <- pmax(stats::runif(max(data$fam), -0.5, 1) * settings$entry, 0)[data$fam]
      data <- vctrs::vec_slice(data, data$time > data$entry)
    }
    replace(study, "data", list(data))
  })
}
