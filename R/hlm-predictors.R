# One predictor for each parameter of a response.
#
# Every predictor has a `level` per cell, which is the cell's row in the design of its fixed part:
# fixed_design() for the mean, and level_design() for the others. It may have people's `latent`
# effects and `crossed` terms, each a latent_design() with a row per cell.

# `rows` are the response's, sorted by cell. `context` has the model so far and its `occasions`.
build_predictors <- function(part, response, rows, context) {
  others <- other_parameters(response)
  estimated <- others[names(others) != "sigma" | is.null(response$values$se)]
  for (dpar in names(part$predictors)[-1]) {
    check_parameter_formula(part$predictors[[dpar]], dpar, estimated[[dpar]], response)
  }
  mean <- mean_predictor(part, response, rows, context)
  context$conditions <- noisy_conditions(part, response, rows, context)
  c(
    list(mu = mean),
    sapply(names(others), simplify = FALSE, function(dpar) {
      given <- part$predictors[[dpar]] %||% if (!dpar %in% context$priored) others[[dpar]]$default
      other_predictor(given, dpar, others[[dpar]], response, rows, context)
    })
  )
}

term_labels <- function(formula) labels(stats::terms(formula))

varies_at_all <- function(given) {
  length(term_labels(given$fixed)) + length(given$person) + length(given$crossed) > 0
}

# A formula with no intercept and no covariate holds its parameter at any `value` that it has or, as
# in brms, at a link of 0.
is_held <- function(given) {
  !is.null(given) && length(term_labels(given$fixed)) == 0 &&
    attr(stats::terms(given$fixed), "intercept") == 0
}

check_parameter_formula <- function(given, dpar, parameter, response) {
  is_plain <- !varies_at_all(given) && !is_held(given)
  # `sigma ~ 1` says nothing against a model that has no residual SD.
  if (dpar == "sigma" && is_plain) {
    return(invisible())
  }
  if (is.null(parameter)) {
    what <- sub("sigma", "residual SD", dpar) # nolint: object_usage_linter.
    abort_heritwin("This model of {.field {response$trait}} has no {what}, so
                    {.code {dpar} ~ ...} has nothing to describe.")
  }
  if (!parameter$may_vary && !is_plain) {
    abort_heritwin("In the {response$family} family, {dpar} is one number and takes no formula.")
  }
  if (is_held(given) && !parameter$may_be_held) {
    abort_heritwin(c(
      "{dpar} cannot be held at one value. Give it an intercept.",
      i = if (dpar == "sigma") "For a known SD, write {.code y | se(s)}."
    ))
  }
}

# A held parameter on the engine's link scale.
held_link <- function(given, dpar, parameter, scale) {
  value <- given$value %||% inverse_links[[parameter$link]](0)
  size <- parameter$size(scale)
  ends <- c(parameter$lower, parameter$upper(scale)) * size
  if (value <= ends[1] || value >= ends[2]) {
    abort_heritwin("{dpar} cannot be held at {value}. It lies between {signif(ends, 3)}.")
  }
  held <- links[[parameter$link]](value / size - parameter$lower)
  if (held != 0 && varies_at_all(given)) {
    abort_heritwin("The formula for {dpar} needs an intercept, or a factor that stands for one.")
  }
  held
}

mean_predictor <- function(part, response, rows, context) {
  given <- part$predictors$mu
  first <- which(!duplicated(response$cell))
  effects <- c(given$person, lapply(given$crossed, `[[`, "effects"))
  columns <- all.vars(as.expression(c(given$fixed, given$smooths, effects, part$additions$gr)))
  level <- group_index(
    response$unit, vctrs::vec_slice(rows[intersect(columns, names(rows))], first)
  )
  kept <- first[!duplicated(level)]
  check_apart_from_sets(given$fixed, part$additions$gr, rows, response$values$item)
  random <- random_designs(given, response, rows, context)
  given$relatives <- relatives_columns(
    context$variation, context$units$person[response$unit], random$latent
  )[!duplicated(level), , drop = FALSE]
  build <- function(formula, sessions = NULL) {
    given$fixed <- with_threshold_sets(formula, part$additions$gr, response$categories)
    fixed_design(c(given, context["env"]), rows, kept, context$constants, sessions)
  }
  fixed <- build(given$fixed)
  # A latent effect has a mean of zero, so any other mean would pass for variance between families.
  z <- lapply(
    c(random["latent"], random$crossed), function(x) x$z[!duplicated(level), , drop = FALSE]
  )
  lacking <- effects[!vapply(z, spans_latent, TRUE, fixed = fixed)]
  formula <- if (length(lacking) > 0) with_terms_of(given$fixed, lacking) else given$fixed
  if (length(lacking) > 0) fixed <- build(formula)
  sessions <- session_means(
    given, replace(random$latent, "z", z[1]), response$unit[!duplicated(level)], fixed, context
  )
  if (!is.null(sessions)) fixed <- build(formula, sessions)
  fixed$added <- unique(unlist(lapply(lacking, term_labels)))
  random$crossed <- lapply(random$crossed, with_reflections, fixed, level)
  c(list(level = level, centred = given$centred), fixed, random)
}

with_terms_of <- function(formula, others) {
  labels <- unlist(lapply(c(formula, others), term_labels))
  formula_of(unique(labels), TRUE, environment(formula))
}

random_designs <- function(given, response, rows, context) {
  first <- which(!duplicated(response$cell))
  design <- function(formula) latent_design(formula, rows, first, context$constants, response$trait)
  crossed <- lapply(given$crossed, function(bar) {
    c(design(bar$effects), crossed_levels(bar$groups, rows, first))
  })
  check_crossed(crossed, response)
  list(latent = if (!is.null(given$person)) design(given$person), crossed = crossed)
}

other_predictor <- function(given, dpar, parameter, response, rows, context) {
  first <- which(!duplicated(response$cell))
  one_level <- rep(1L, length(first))
  is_known <- all(dpar == "sigma", !is.null(response$values$se))
  based <- !any(is.null(parameter$prior), is_held(given), is_known)
  if (is.null(given) || !varies_at_all(given)) {
    fixed <- separate_levels(one_level, if (based) "")
  } else {
    effects <- c(given$person, lapply(given$crossed, `[[`, "effects"))
    added <- setdiff(unlist(lapply(effects, term_labels)), term_labels(given$fixed))
    formula <- if (length(added) > 0) with_terms_of(given$fixed, effects) else given$fixed
    fixed <- level_design(formula, rows, first, context$constants, dpar, based)
    fixed$columns <- intersect(all.vars(formula), names(rows))
    fixed$added <- added
  }
  if (is_held(given)) fixed$held <- held_link(given, dpar, parameter, response$scale)
  if (dpar == "sigma" && based) fixed <- choose_sigma(given, fixed, response, context)
  if (all(is.null(given), parameter$is_noise)) {
    fixed <- with_noise_by_condition(fixed, context$conditions)
    fixed <- with_varying_noise(fixed, context$variation, context$units$person[response$unit])
  }
  random <- random_designs(given, response, rows, context)
  random$crossed <- lapply(random$crossed, with_reflections)
  c(fixed, random)
}

# One SD for all would turn a difference in noise into one between the zygosities' person variances.
choose_sigma <- function(given, fixed, response, context) {
  zygosity <- sides_of(context$people)[context$units$person[response$unit], drop = TRUE]
  is_pooled <- !is.null(given) && max(fixed$level) == 1 && length(given$crossed) == 0
  if (context$person_level && !is_pooled) {
    return(person_level_sigma(given, fixed, zygosity, context))
  }
  if (!is.null(given)) {
    return(fixed)
  }
  waves <- context$occasions$waves
  if (is.null(waves) || !response$trait %in% context$with_occasions) {
    return(c(separate_levels(as.integer(zygosity), levels(zygosity)), columns = context$zyg))
  }
  wave <- factor(waves[context$units$code[response$unit]], waves)
  both <- interaction(wave, zygosity, sep = "_", drop = TRUE, lex.order = TRUE)
  columns <- c(context$zyg, context$occasions$columns)
  c(separate_levels(as.integer(both), levels(both)), list(columns = columns))
}

person_level_sigma <- function(given, fixed, zygosity, context) {
  by_zygosity <- context$structure == "zygosity"
  level <- if (by_zygosity) as.integer(zygosity) else rep(1L, length(zygosity))
  is_written <- function(level) identical(group_index(fixed$level), group_index(level))
  if (!is.null(given) && by_zygosity && is_written(zygosity == "MZ")) {
    zygosity <- replace(zygosity, zygosity == "OS", "DZ")[, drop = TRUE]
    level <- as.integer(zygosity)
  }
  if (!is.null(given) && (length(given$crossed) > 0 || !is_written(level))) {
    abort_heritwin(c(
      "With one value per person, sigma is the unique environment, so it cannot vary with
       covariates: each of its values would give another heritability.",
      i = "It can differ only by zygosity, under {.code structure = \"zygosity\"}.",
      i = "To let heritability itself vary, use {.arg group} or {.arg moderator}."
    ))
  }
  c(separate_levels(level, if (by_zygosity) levels(zygosity) else ""), columns = context$zyg)
}

# What was decided about each predictor, as a list of entries of the record.
predictor_choices <- function(model, parts, zyg) {
  lapply(each_predictor(model$responses), function(at) {
    part <- parts$responses[[at$response]]
    terms <- function(field) toString(join_parts(at$prefix, as.character(at$predictor[[field]])))
    bind_choices(
      new_choice(
        "A group term lacks its mean.",
        sprintf("Added to the fixed effects, to carry their mean: %s.", terms("added")),
        "a group term without it"
      )[nzchar(terms("added")), ],
      new_choice(
        "Some covariates repeat others.", sprintf("Dropped as aliased: %s.", terms("aliased")),
        "another order of the terms"
      )[nzchar(terms("aliased")), ],
      session_means_choice(at$predictor$sessions), varying_noise_choice(at, model, zyg),
      condition_noise_choice(at, model, zyg),
      if (at$dpar != "mu" && is.null(part$predictors[[at$dpar]])) parameter_choice(at, part, model)
    )
  })
}

# For a parameter that has no formula.
parameter_choice <- function(at, part, model) {
  trait <- model$trait[at$response]
  if (at$dpar != "sigma") {
    choice <- other_parameters(model$responses[[at$response]])[[at$dpar]]$choice
    if (!is.null(at$predictor$held)) do.call(new_choice, choice)
  } else if (length(at$predictor$labels) > 1 && !model$person_level) {
    new_choice(
      sprintf("The trials of %s could be noisier in one zygosity.", trait),
      "Each zygosity was given its own trial SD.", "list(formula, sigma ~ 1)"
    )
  } else if (length(at$predictor$labels) == 0 && is.null(part$additions$se)) {
    new_choice(
      sprintf("%s has one value per person, or per condition or wave of theirs.", trait),
      "Its noise was counted as unique environment.", paste(trait, "| se(s)")
    )
  }
}

# Lists the predictors that have `field`, each with its `response` (a number), its `dpar`, the
# `prefix` of its effects' names and their `unit`.
each_predictor <- function(responses, field = "level") {
  unlist(recursive = FALSE, lapply(seq_along(responses), function(r) {
    response <- responses[[r]]
    having <- Filter(function(predictor) length(predictor[[field]]) > 0, response$predictors)
    lapply(names(having), function(dpar) {
      list(
        predictor = having[[dpar]], response = r, dpar = dpar,
        prefix = join_parts(if (dpar != "mu") dpar, if (length(responses) > 1) response$trait),
        unit = if (dpar == "mu") response$scale$unit else 1
      )
    })
  }))
}

# Joins the parts of a parameter's name, of which either may be empty.
join_parts <- function(first, second) {
  first <- first %||% ""
  second <- second %||% ""
  paste0(first, ifelse(nzchar(first) & nzchar(second), "_", ""), second, recycle0 = TRUE)
}
