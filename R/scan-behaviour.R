# The behaviour that a scan fits together with each trait, and what rules one out.

# The column that `with` names, by row of the sample.
scan_behaviour <- function(data, sample, settings) {
  with <- settings$with
  if (is.null(with)) {
    return(numeric())
  }
  if (sample$has_rescans) {
    abort_heritwin("{.arg with} takes one row per person. Average the rescans, or leave them out.")
  }
  values <- check_numeric(plain_column(data[[with]], with), with)[sample$rows]
  check_varies(values[!is.na(values)], with)
  if (if (settings$robust) has_few_values(values) else is_two_valued(values)) {
    abort_heritwin(c(
      "{.field {with}} takes only {if (is_two_valued(values)) 'two' else 'a few whole'} values, and
       {.arg with} needs a continuous trait.",
      i = "{.fn twin_sem} fits it as a liability, with one other trait at a time."
    ))
  }
  check_behaviour_unexplained(values, sample$design$x, with)
  check_behaviour_differs(values, sample$people[sample$person, ], with)
  if (settings$inverse_normal) normal_scores(values) else values
}

# A copy of it may be among the covariates under another name.
check_behaviour_unexplained <- function(values, x, with) {
  known <- !is.na(values)
  centred <- values[known] - mean(values[known])
  residuals <- qr.resid(qr(cbind(1, x[known, , drop = FALSE])), centred)
  if (sum(residuals^2) < 1e-12 * sum(centred^2)) {
    abort_heritwin("The covariates explain all of {.field {with}}, so it cannot be {.arg with}.")
  }
}

# In fewer, the values may be equal by chance.
min_equal_families <- 5L

# Without differences between MZ twins its E is zero, where the likelihood has no maximum.
check_behaviour_differs <- function(values, people, with) {
  is_shared_by <- function(chosen) {
    family <- people$family[chosen]
    distinct <- max(group_index(family, values[chosen]), 0)
    sum(tabulate(family) > 1) >= min_equal_families && distinct == length(unique(family))
  }
  known <- !is.na(values)
  if (is_shared_by(known) || is_shared_by(known & people$zygosity %in% "MZ")) {
    abort_heritwin(c(
      "{.field {with}} is the same within {if (is_shared_by(known)) 'families' else 'MZ pairs'}, and
       {.arg with} needs a trait in which even MZ twins differ.",
      i = "For its effect on each trait, put it in {.arg covariates} and see {.fn coef}."
    ))
  }
}

check_behaviour_is_no_covariate <- function(with, covariates) {
  if (any(with %in% all.vars(covariates))) {
    abort_heritwin(c(
      "{.field {with}} is both {.arg with} and a covariate. Once it is regressed out of the traits,
       they cannot correlate with it.",
      i = "Take it out of {.arg covariates}."
    ))
  }
}
