# Refuses models that the data cannot identify, or that are too large.

# A model that `has_factors` can do with one answer to each item.
check_identified <- function(response, model, has_factors) {
  mean <- response$predictors$mu
  person <- model$units$person[response$unit]
  if (!has_factors || !has_single_answers(response, model)) check_repeats(response, person, model)
  conditions <- mean$latent$conditions %||% 1L
  for (condition in unique(conditions)) {
    people <- model$people[unique(person[conditions == condition]), ]
    people$family <- group_index(people$family)
    check_relatives(people, model$structure, rownames(mean$latent$weights)[condition])
  }
  # Covariates that vary within families, as items do, take nothing from the variance between them.
  family <- model$people$family[person][!duplicated(mean$level)]
  free <- mean$x[, seq_along(mean$constant), drop = FALSE]
  if (ncol(free) >= max(family) && sum(is_constant_within(free, family)) >= max(family)) {
    abort_heritwin("{.arg formula} has as many coefficients as there are families. Use fewer.")
  }
  if (ncol(free) >= sum(cell_counts(response))) {
    abort_heritwin("{.arg formula} has as many coefficients as there are rows. Use fewer.")
  }
  if (model$person_level) check_twins_differ(model$people, response$values$y, response$trait)
}

# Per column.
is_constant_within <- function(x, group) {
  colSums(abs(x - x[match(group, group), , drop = FALSE]) > 1e-9) == 0
}

# Whether a trial's noise follows from its mean or is given, so that one trial can show what is
# left.
has_known_noise <- function(values, family) {
  any(!is.null(values$se), family_is(family, "noise known"), values$trials > 1)
}

# `people` are those with data on `effect`.
check_relatives <- function(people, structure, effect) {
  if (structure == "zygosity") {
    pairs <- colSums(count_members(people$family, people$zygosity) >= 2)
    lacking <- names(which(pairs[1:2] == 0))
    if (length(lacking) > 0) {
      abort_heritwin("Heritability needs both MZ and DZ pairs, and no family has two {lacking[1]}
                      twins with data on {.field {effect}}.")
    }
    return(invisible())
  }
  sources <- strsplit(structure, "")[[1]]
  relations <- lapply(related_kernels(family_relatedness(people)), function(matrices) {
    do.call(cbind, lapply(source_kernels(matrices, sources), c))
  })
  if (qr(do.call(rbind, relations))$rank < length(sources)) {
    abort_heritwin(c(
      "{.field {effect}} has too few kinds of relatives to tell {toupper(sources)} apart.",
      i = "The data must have MZ pairs, and also DZ pairs {if (structure == 'acte') 'and' else 'or'}
           siblings."
    ))
  }
}

check_twins_differ <- function(people, y, trait) {
  set <- group_index(people$family, people$zygosity)
  later <- duplicated(set)
  same <- tapply((y == y[!later][set])[later], people$zygosity[later], all)
  if (any(same[c("MZ", "DZ")], na.rm = TRUE)) {
    abort_heritwin(c(
      "Every {names(which(same))[1]} twin has exactly their co-twin's {.field {trait}}.",
      i = "Check for duplicated rows, and that it is measured on people, not on families."
    ))
  }
}

# The variance between people must be distinguishable from that between trials.
check_repeats <- function(response, person, model) {
  person_level <- model$person_level
  most_trials <- max(group_sums(cell_counts(response), person))
  for (at in each_predictor(list(response), "latent")) {
    z <- at$predictor$latent$z
    if (ncol(z) > 1 || person_level) check_effects_vary(z, person)
    if (at$dpar != "mu" && most_trials <= ncol(z)) {
      abort_heritwin("Nobody has repeated trials, so {at$dpar} cannot differ between people.")
    }
  }
  if (!person_level && !has_known_noise(response$values, response$family)) {
    z <- response$predictors$mu$latent$z
    if (most_trials <= ncol(z)) abort_single_trials(family_of(response), response$trait, ncol(z))
    check_trials_vary(response, group_index(person, z)[response$cell], model)
  }
}

check_effects_vary <- function(z, person) {
  if (!all(z == 1) && !anyDuplicated(person[!duplicated(group_index(person, z))])) {
    abort_heritwin(c(
      "The effects in the group terms do not vary within any person.",
      i = "They need several rows per person, as in {.code (0 + cond | fam / subj)}."
    ))
  }
}

# `setting` numbers the combinations of person and latent design.
check_trials_vary <- function(response, setting, model) {
  values <- response$values
  repeats <- duplicated(setting)
  if (any(repeats) && all(values$y == values$y[!repeats][setting], values$squares == 0)) {
    abort_heritwin(c(
      "{.field {response$trait}} never varies among a person's trials.",
      i = if (length(model$responses) == 1) {
        "If it was measured once, keep one row per person and use {.code (1 | fam)}."
      } else {
        "Keep each of its measurements on one row, and put NA on the person's other rows. If it was
         measured once per person, its formula can have only covariates that are the same on all of
         a person's rows."
      }
    ))
  }
}

abort_single_trials <- function(family, trait, effects) {
  abort_heritwin(c(
    "Nobody has repeated trials of {.field {trait}}, so the {family$name} family cannot tell trials
     from people.",
    i = if (effects == 1) "For one value per person, {family$for_one_value}.",
    i = if (effects > 1 && family$scale == "logit") {
      "Items can share a factor, as with {.code model = \"common\"}."
    },
    i = if (effects > 1) {
      "With one value per wave or condition, use the gaussian family and no formula for sigma. Make
       the wave or condition a factor, as in {.code (0 + wave | fam / subj)}."
    }
  ))
}

# The work per family is cubic in its effects, or in its observations if sigma splits them further.
check_family_effects <- function(model) {
  effects <- length(model$latent$names)
  check_size(effects, max_effects, "latent effects per person")
  family <- model$people$family[model$units$person]
  size <- tabulate(family) * effects
  if (model$conjugate) {
    response <- model$responses[[1]]
    block <- group_index(response$unit, response$predictors$sigma$level)
    observed <- pmin(tabulate(block), effects)
    size <- pmax(size, group_sums(observed, family[response$unit[!duplicated(block)]]))
  }
  abort_for_families(
    model$people$family_id[size[model$people$family] > max_family_effects],
    paste(
      "people times sessions, effects and residual SDs come to more than the limit of",
      max_family_effects
    ),
    "Use fewer sessions or effects in the group terms, and only factors in the formula for sigma."
  )
}
