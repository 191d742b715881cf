# From `prevalence` and `proband` to a sample's `recruitment`, a list of
#   trait        the one that brought the families in
#   is_proband   by person. Unless that `is_marked` in the data, it holds for all who are affected
#   by_value     whether the likelihood is given each proband's value, or else that some member is
#                affected
#   prevalence   by group, or NULL where it plays no part
#   cut          the lowest affected level, or the value that affected people pass

check_prevalence <- function(prevalence) {
  is_valid <- is.numeric(prevalence) && length(prevalence) > 0 &&
    isTRUE(all(prevalence > 0 & prevalence < 1))
  if (!is.null(prevalence) && !is_valid) {
    abort_heritwin(c(
      "{.arg prevalence} must be above 0 and below 1.",
      i = "It is the share of the population that is affected, as 0.02 is for 2%."
    ))
  }
  c(prevalence)
}

with_recruitment <- function(data, columns, options) {
  if (is.null(options$prevalence) && is.null(columns$proband)) {
    return(data)
  }
  check_recruitment_allowed(data, options)
  is_categorical <- is_liability(data)
  trait <- names(is_categorical)[which.max(is_categorical)]
  marked <- if (!is.null(columns$proband)) marked_probands(data, columns$proband, trait, columns$id)
  find <- if (is_categorical[[trait]]) categorical_recruitment else continuous_recruitment
  found <- find(data, trait, marked, prevalence_by_group(options$prevalence, data), columns$id)
  data$census$notes <- c(data$census$notes, found$note)
  recruitment <- c(list(trait = trait, is_marked = !is.null(marked)), found[names(found) != "note"])
  with_sample_choices(
    with_estimator(data, recruitment = recruitment), recruitment_choices(recruitment, data, options)
  )
}

check_recruitment_allowed <- function(data, options) {
  obstacles <- c(
    "a time to an event" = !traits_covary(data),
    "a moderator, or each person's own times" = !is.null(data$moderators %||% data$times),
    "covariance matrices" = is_from_covariances(data$frame),
    "`pairwise`" = !is.null(options$pairwise)
  )
  if (any(obstacles)) {
    abort_heritwin(
      "{.arg prevalence} and {.arg proband} cannot be combined with {names(which(obstacles))[1]}."
    )
  }
  check_size(largest_family(data), max_family_size, "people in one family with a proband")
}

prevalence_by_group <- function(prevalence, data) {
  groups <- levels(data$people$group)
  if (length(prevalence) < 2 && (is.null(names(prevalence)) || length(groups) == 1)) {
    return(rep(unname(prevalence), length(groups)))
  }
  if (length(groups) == 1) {
    abort_heritwin(c(
      "Several values of {.arg prevalence} need a {.arg group}.",
      i = 'For one heritability in both sexes, add {.code group = "sex", equal = "shares"}.'
    ))
  }
  if (!all(groups %in% names(prevalence)) || anyDuplicated(names(prevalence))) {
    abort_heritwin("{.arg prevalence} must name each group once: {.val {groups}}.")
  }
  unname(prevalence[groups])
}

marked_probands <- function(data, column, trait, id) {
  marks <- plain_column(data$frame[[column]], column)[data$rows]
  if (!(is.logical(marks) || is.numeric(marks)) || !all(marks %in% c(0, 1, NA))) {
    abort_heritwin(
      "{.field {column}} must be `TRUE` or 1 for a proband, and `FALSE` or 0 for a relative."
    )
  }
  is_proband <- marks %in% 1 & !is.na(data$y[, trait])
  abort_without_proband(
    data, is_proband, id,
    sprintf("no proband is marked, or the proband lacks %s or a covariate", trait)
  )
  is_proband
}

abort_without_proband <- function(data, is_proband, id, problem, hint = NULL) {
  lacking <- first_rows(data$people$family)[family_counts(data, is_proband) == 0]
  if (length(lacking) > 0) {
    ids <- if (!is.null(id)) format_id(id_column(data$frame, id)[data$rows[lacking]]) # nolint
    abort_heritwin(c(
      "In {count_of(length(lacking), 'family', 'families')}, {problem}.",
      x = if (length(ids) > 0) "{cli::qty(length(ids))}That is famil{?y/ies} {.val {ids}}.",
      i = "Every family must have been recruited through a proband. Leave out those that were not.",
      i = hint
    ))
  }
}

# The affected levels are the higher ones, from the lowest that brought a family in.
categorical_recruitment <- function(data, trait, marked, prevalence, id) {
  if (is.null(prevalence)) {
    abort_heritwin(
      "Probands' families cannot show how common {.field {trait}} is. Give {.arg prevalence}."
    )
  }
  y <- data$y[, trait]
  lowest <- data$traits[[trait]]$levels[1]
  order_hint <- "The higher level is the affected one. If it is the other, reorder the levels."
  if (any(y[marked] == 1)) {
    abort_heritwin(c(
      "{count_of(sum(y[marked] == 1), 'proband')} of {sum(marked)} {cli::qty(sum(y[marked] == 1))}
       ha{?s/ve} {.val {lowest}}, the lowest level of {.field {trait}}, which is unaffected.",
      i = order_hint
    ))
  }
  problem <- sprintf(
    "nobody is affected, and so there is no proband: all have %s = %s", trait, lowest
  )
  abort_without_proband(data, y > 1 & !is.na(y), id, problem, order_hint)
  cut <- if (is.null(marked)) min(family_maxima(data, y)) else min(y[marked])
  list(
    is_proband = marked %||% (y >= cut & !is.na(y)), by_value = !is.null(marked),
    prevalence = prevalence, cut = cut
  )
}

family_maxima <- function(data, y) {
  sorted <- order(data$people$family, -y)
  y[sorted][first_rows(data$people$family)]
}

# A marked proband's value is taken as given, however it was chosen. Otherwise everyone above a
# cut-off is a proband, and the lowest value that brought a family in shows where that is.
continuous_recruitment <- function(data, trait, marked, prevalence, id) {
  if (!is.null(marked)) {
    note <- if (!is.null(prevalence)) {
      "The likelihood takes each proband's value as given, so the prevalence plays no part."
    }
    return(list(is_proband = marked, by_value = TRUE, note = note))
  }
  if (nlevels(data$people$group) > 1 || !is_exact(data)[[trait]] || !has_intercepts(data)) {
    abort_heritwin(c(
      "The cut-off that made people probands cannot be worked out for a continuous trait that has
       groups, censoring or no intercept.",
      i = "Mark the probands in a column, and name it in {.arg proband}."
    ))
  }
  y <- data$y[, trait]
  abort_without_proband(data, !is.na(y), id, paste("nobody has", trait))
  maxima <- family_maxima(data, y)
  check_cut_off(maxima, y, trait)
  cut <- (min(maxima) + max(y[which(y < min(maxima))], min(y, na.rm = TRUE))) / 2
  list(is_proband = y >= cut & !is.na(y), by_value = TRUE, prevalence = prevalence, cut = cut)
}

# Families' highest values are densest just above a cut-off, and thin out towards their lowest if
# there is none. Gaps between neighbours are about exponential, so two sums of them have an F ratio.
check_cut_off <- function(maxima, y, trait) {
  count <- max(length(maxima) %/% 10, 1)
  steps <- diff(sort(maxima)[pmin(1 + count * 0:2, length(maxima))])
  resolution <- min(diff(sort(unique(y))))
  if ((steps[1] - resolution) / (steps[2] + resolution) > stats::qf(0.9999, 2 * count, 2 * count)) {
    abort_heritwin(c(
      "The families' highest values of {.field {trait}} show no cut-off, so some families seem to
       have no proband.",
      i = "Mark the probands in a column, and name it in {.arg proband}.",
      i = "If the low values are the affected ones, reverse the trait's sign."
    ))
  }
}

recruitment_choices <- function(recruitment, data, options) {
  trait <- recruitment$trait
  levels <- data$traits[[trait]]$levels
  bind_choices(
    if (ncol(data$y) > 1) {
      new_choice(
        "There are several traits.", sprintf("The families are taken as recruited by %s.", trait),
        "put another trait first in cbind(), where a categorical one goes before the others"
      )
    },
    if (!is.null(recruitment$cut) && length(levels) != 2) {
      cut <- if (is.null(levels)) signif(recruitment$cut, 4) else levels[recruitment$cut]
      new_choice(
        sprintf("Every family has a proband whose %s is %s or more.", trait, cut),
        "Those values are taken as affected, and the prevalence is theirs.",
        "leave out the families whose proband is below the cut-off"
      )
    },
    if (length(recruitment$prevalence) > length(options$prevalence)) {
      new_choice(
        "There is one prevalence, and several groups.", "Each group has that prevalence.",
        "prevalence = c(F = 0.01, M = 0.04), with the groups' names"
      )
    }
  )
}
