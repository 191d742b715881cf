# The inputs of a plan, from a pilot fit.

# `given` names the arguments that the user set, which the pilot leaves alone.
inputs_from_pilot <- function(pilot, effect, inputs, given) {
  table <- pilot_table(pilot, second_share(inputs))
  effects <- unique(table$effect)
  if (is.null(effect) && length(effects) == 1) effect <- effects
  effect <- check_choice(effect, effects)
  estimates <- as.list(stats::setNames(table$estimate, table$component)[table$effect == effect])
  found <- c(
    pilot_shares(estimates, c("h2", second_share(inputs)), given),
    if (!"mz" %in% given) pilot_families(pilot),
    pilot_error(pilot, match(effect, effects), estimates$Rv, given)
  )
  differs <- is.logical(inputs$contrast) && any(inputs$contrast != found$contrast, na.rm = TRUE)
  if (!"Rv" %in% given && "contrast" %in% given && differs) {
    abort_heritwin("{.val {effect}} has its own {.arg Rv}. Choose a contrast with {.arg effect}.")
  }
  utils::modifyList(inputs, found[setdiff(names(found), given)])
}

pilot_table <- function(pilot, second) {
  table <- heritability(check_result(pilot, c("twin_hlm", "twin_sem")))
  has_other <- setdiff(c("c2", "d2"), second) %in% table$component
  has_views <- match("component", names(table)) > 2
  if (has_views || has_other || !is.null(pilot$data[["levels"]])) {
    abort_heritwin(
      "A plan is for the {if (second == 'c2') 'ACE' else 'ADE'} model of a continuous trait in one
       group. Fit that model to the {.arg pilot} data, or give {.arg h2} and {.arg {second}}."
    )
  }
  table
}

# A share below zero is dropped and the other takes the MZ correlation, much as a bounded fit would.
# A plan is for twins alone, whose shared environment includes the twin environment.
pilot_shares <- function(estimates, names, given) {
  found <- c(estimates$h2 %||% 0, sum(estimates$c2, estimates$t2, estimates$f2, estimates$d2))
  names(found) <- names
  if (anyNA(found)) abort_heritwin("{.arg pilot} has no estimate of this effect's shares.")
  shares <- proportions(pmax(found, 1e-12)) * min(max(sum(found), 0), 0.99)
  if (any(abs(shares - found)[setdiff(names, given)] > 1e-6)) {
    inform_heritwin(sprintf(
      "The pilot's h2 and %s, %.2f and %.2f, are out of range, and were taken as %.2f and %.2f.",
      names[2], found[1], found[2], shares[1], shares[2]
    ))
  }
  as.list(round(shares, 6))
}

pilot_families <- function(pilot) {
  people <- if (inherits(pilot, "twin_hlm")) pilot$model$people else pilot$data$people
  # Pairs with a correlation of their own say nothing of the shares.
  people <- keep_rows(people, !(people[["is_apart"]] %||% people[["apart"]] %||% FALSE))
  pairs <- function(zygosity) max(count_related(people$family[people$zygosity == zygosity]), 1)
  list(mz = pairs("MZ"), dz = pairs("DZ"))
}

# `position` is the effect's among the pilot's: each condition, and then each contrast.
pilot_error <- function(pilot, position, ratio, given) {
  is_hlm <- inherits(pilot, "twin_hlm")
  model <- pilot$model
  without_error <- if (is_hlm) model$person_level else is.null(pilot$data$errors)
  if (without_error) check_no_added_error(given)
  conditions <- if (is_hlm) hlm_condition_count(pilot) else 1
  is_slope <- is_hlm && conditions == 1 && nrow(model$latent$weights) > 1
  if (is.null(ratio) || is_slope) {
    if (without_error || "Rv" %in% given) {
      return(list())
    }
    abort_heritwin(
      "{.arg pilot} has no {.arg Rv} for a condition or a contrast. Give {.arg Rv} and
       {.arg trials}."
    )
  }
  list(
    Rv = ratio, contrast = position > conditions,
    trials = max(round(hlm_trial_count(pilot) / pilot$census$people / conditions), 2)
  )
}

# The shares of person means are already lowered by their error, which a plan would count again.
check_no_added_error <- function(given) {
  if ("Rv" %in% given && !all(c("h2", "c2") %in% given)) {
    abort_heritwin(c(
      "The shares of {.arg pilot} are already lowered by measurement error, which that fit did not
       separate out. With {.arg Rv}, the plan would count the error twice.",
      i = "Refit the pilot with standard errors or to the trials, or give {.arg h2} and {.arg c2}."
    ))
  }
}
