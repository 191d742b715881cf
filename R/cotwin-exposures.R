# Exposures of the co-twin control design that MZ twins share, or that are measured with error.

# Adds whether the exposure `is_score`. If so, a set is a family's full siblings, twins or not,
# where they have more than one genotype.
with_shared_exposure <- function(study, score) {
  people <- study$people
  x <- study$x[, exposure_columns(study), drop = FALSE]
  study$is_score <- if (is.null(score)) is_score(x[, 1], people) else check_flag(score)
  if (!study$is_score) {
    return(study)
  }
  is_full <- (people[["unshared"]] %||% numeric(nrow(people))) %in% 0
  is_clone <- has_zygosity(people$zygosity, "MZ")
  varied <- people$family[is_full & !is_clone]
  study$set <- replace(people$family, !is_full | !people$family %in% varied, NA)
  study$census$notes <- c(
    study$census$notes, discordant_scores_note(x[, 1], cotwin_rows(people, "MZ"), study$exposure),
    if (is_two_valued(x[, 1])) cut_score_note
  )
  study$census <- with_choices(study$census, if (is.null(score)) new_choice(
    sprintf("MZ twins share %s, as they do a polygenic score.", study$exposure),
    "The row \"within DZ\" compares full siblings too, and MZ twins are not compared.",
    "score = FALSE"
  ))
  study
}

cut_score_note <- paste(
  "If this exposure is a score that was cut into classes, the effect within families is smaller",
  "than the population's even without confounding. That is because siblings in different classes",
  "are closer in score than strangers are. Take the ratio from the whole score."
)

# Each person's exposure as its distance from the family's mean, and then that mean.
with_family_means <- function(x, study, rows) {
  own <- exposure_columns(study)
  within <- centre_within(x[, own, drop = FALSE], group_index(study$set[rows]))
  cbind(x[, -own, drop = FALSE], within, x[, own, drop = FALSE] - within)
}

within_ratio <- function(estimates, terms, fit) {
  ratio <- ratio_of(estimates[["within DZ"]], estimates$population)
  ratio$df <- rep_len(ratio$df, length(terms))
  stack_by_term(list("within DZ / population" = ratio_inference(ratio, fit$level, 1)), terms)
}

ratio_sentences <- function(ratio, level) {
  sprintf(
    "Within families, %s has %.2f times the population's effect (%g%% interval %.2f to %.2f).",
    ratio$term, ratio$estimate, 100 * level, ratio$lower, ratio$upper
  )
}

with_exposure_error <- function(study, reliability) {
  if (is.null(reliability)) {
    return(study)
  }
  if (!is_number(reliability) || reliability <= 0 || reliability > 1) {
    abort_heritwin("{.arg reliability} must be one number above 0 and up to 1.")
  }
  if (study$is_score) {
    abort_heritwin(c(
      "{.arg reliability} corrects for errors of measurement that co-twins do not share. But MZ
       twins have the same value of {.field {study$exposure}}, and so the same error.",
      i = "The error in a polygenic score shrinks its effects within and between families alike, so
           their ratio needs no correction. Leave {.arg reliability} out."
    ))
  }
  if (length(study$terms) > 1 || is_two_valued(study$x[, ncol(study$x)])) {
    abort_heritwin(c(
      "{.arg reliability} needs an exposure that is one continuous term.",
      i = "Errors in categories, products and powers do not shrink an effect by one factor."
    ))
  }
  study$census$notes <- c(study$census$notes, sprintf(
    "The effects are corrected for a reliability of %g in %s.", reliability, study$exposure
  ))
  replace(study, "reliability", reliability)
}

# The share of the exposure's variance that is not error, within these sets and after the other
# columns of the `design`. It is an estimate like those of estimate_comparison().
true_share <- function(design, set, rows, comparison, study) {
  last <- ncol(design$x)
  rest <- qr.resid(qr(design$x[, -last, drop = FALSE]), design$x[, last]) * design$spread[last]
  freedom <- 1 - 1 / tabulate(set)[set]
  x <- study$x[, ncol(study$x)]
  squares <- (x - mean(x))^2
  variance <- sum(rest^2) / max(sum(freedom) - last + 1, 1)
  error <- (1 - study$reliability) * stats::var(x) / variance
  if (error >= 1) abort_all_error(comparison, 1 - variance / stats::var(x), study)
  # Each family's influence on the logarithms of the two variances.
  on_all <- family_totals(proportions(squares) - 1 / length(x), seq_along(x), study)
  on_own <- family_totals(proportions(rest^2) - proportions(freedom), rows, study)
  list(estimate = 1 - error, df = Inf, influence = error * (on_own - on_all))
}

abort_all_error <- function(comparison, least, study) {
  abort_heritwin(c(
    "With a {.arg reliability} of {study$reliability}, error would explain all the differences in
     {.field {study$exposure}} ({comparison}).",
    i = "These data need a reliability above {ceiling(100 * least) / 100}. A measure is at least as
         reliable as its MZ twins are alike."
  ))
}
