# From the user's frame to a model: who is analysed, and each response with its predictors.
#
# A model has
#   family, trait  a name per response
#   people, rows   from twin_sample()
#   units          the people, or their occasions, that each have a vector of latent effects
#   latent         what that vector holds
#   components     the covariance matrices of that vector, and `families`, who shares each
#   sources        those matrices as functions of the parameters; see latent_sources()
#   variation      any groups and moderators; see read_variation()
#   responses      each with its `values` by trial, those trials' `rows` among the model's, each
#                  trial's `cell`, each cell's `unit`, its `scale` and its `predictors`

# `parts` comes from parse_hlm_formula(). `labels` holds twin_hlm()'s arguments.
build_hlm_model <- function(parts, data, labels) {
  parts <- resolve_groups(parts, data, labels$zyg, rough_zygosity(data, labels))
  parts <- with_moderator_constants(parts, labels$moderator, data)
  families <- rep_len(labels$family %||% NA_character_, length(parts$responses))
  input <- read_hlm_input(parts, data, labels, families)
  sample <- input$sample
  variation <- input$variation <- read_variation(input, parts, labels)
  parts$responses <- lapply(parts$responses, with_varying_means, variation$terms, parts$env)
  rows <- lapply(input$used, function(used) vctrs::vec_slice(input$rows, used))
  open <- which(is.na(families))
  defaults <- Map(default_family, parts$responses[open], rows[open], list(parts$env))
  families[open] <- unlist(defaults)
  values <- Map(read_response, parts$responses, rows, hlm_families[families], list(parts$env))
  values <- Map(as_exact_values, values, parts$responses, input$used, families, list(input))
  occasions <- find_occasions(parts, input, values, families)
  for (r in exact_at_waves(parts, occasions, families)) {
    values[[r]]$se <- numeric(length(values[[r]]$y))
    occasions$own[r] <- TRUE
  }
  units <- latent_units(sample, occasions)

  guarded <- isTRUE(labels$robust) && !identical(labels$sample_prior, "only")
  if (guarded) Map(check_no_piles, values, parts$responses, list(variation))
  people <- sample$people
  if (guarded && labels$structure == "zygosity") people$apart <- twins_set_apart(input, parts)
  model <- list(
    family = families, structure = labels$structure,
    trait = vapply(parts$responses, function(part) deparse1(part$response), ""),
    groups = parts$groups, columns = input$columns, constants = input$constants,
    people = people, rows = sample$rows, variation = variation,
    units = units$units, occasions = occasions[c("name", "columns", "waves")],
    person_level = length(values) == 1 &&
      is_person_level(parts$groups, values[[1]], hlm_families[[families]])
  )
  if (model$person_level) check_one_value_allowed(labels, model)
  parsed <- parse_latent_model(labels$model)
  check_wave_order(parts, input$rows, parsed$named)
  context <- c(model, list(
    has_model = !is.null(parsed),
    zyg = labels$zyg, env = parts$env, unit_of_row = units$of_row,
    with_occasions = model$trait[occasions$reached],
    priored = sub("_.*", "", user_priors(labels$prior)$class), guarded = guarded
  ))
  build <- function(r, part) {
    build_response(part, families[r], values[[r]], rows[[r]], input$used[[r]], context)
  }
  model$responses <- Map(build, seq_along(families), parts$responses)
  model$latent <- latent_vector(model$responses)
  model$conjugate <- is_conjugate(model$responses)
  check_family_effects(model)
  model <- add_relatedness(model, occasions, occasion_effects(parts, model, occasions))
  for (response in model$responses) check_identified(response, model, context$has_model)
  model$census <- rlang::inject(with_choices(
    sample$census, !!!lapply(defaults, attr, "choice"), !!!input$choices,
    !!!lapply(values, attr, "choices"), attr(model$families, "choice"),
    opposite_sex_pair_choice(people), occasion_choice(occasions, parts$groups$session),
    !!!predictor_choices(model, parts, labels$zyg)
  ))
  model$census$notes <- c(model$census$notes, input$notes, attr(model$families, "note"))
  if (guarded) with_autocorrelation(model, parts, build) else model
}

# One value per person beside other responses, or one in each condition, has no residual: its unique
# environment is a latent effect, and so can correlate with the others, or vary with a group.
as_exact_values <- function(values, part, used, family, input) {
  person <- input$sample$person[used]
  if (isTRUE(part$once) && anyDuplicated(person)) abort_group_terms()
  if (!family_is(family, "exact") || length(c(values$se, values$count)) > 0) {
    return(values)
  }
  is_alone <- length(input$used) == 1 && is.null(input$variation)
  is_single <- if (anyDuplicated(person)) is_one_per_condition(part, used, input) else !is_alone
  if (is_single) values$se <- numeric(length(values$y))
  values
}

check_one_value_allowed <- function(labels, model) {
  for (arg in names(Filter(length, labels[c("group", "moderator", "model")]))) {
    abort_heritwin(c(
      "{.field {model$trait}} has one value per person, so {.arg {arg}} cannot apply to it here.",
      i = if (arg == "model") "A model needs several conditions or responses.",
      i = if (arg != "model") "Use the gaussian family, on the logarithm if need be."
    ))
  }
}

is_one_per_condition <- function(part, used, input) {
  effects <- part$predictors$mu$person
  rows <- vctrs::vec_slice(input$rows[intersect(all.vars(effects), names(input$rows))], used)
  condition <- group_index(integer(length(used)), rows)
  is_bare(part) && !anyDuplicated(group_index(input$sample$person[used], condition)) &&
    max(condition) == effect_width(effects, rows)
}

is_bare <- function(part) {
  length(c(part$predictors[-1], part$ar, setdiff(names(part$additions), "subset"))) == 0
}

# The same holds for one value per wave. Otherwise what a person's responses share on the day would
# be put down to their family.
exact_at_waves <- function(parts, occasions, families) {
  can_be <- vapply(parts$responses, is_bare, TRUE) & vapply(families, family_is, TRUE, "exact")
  if (sum(occasions$reached) > 1) {
    which(occasions$reached & !occasions$own & unname(can_be))
  }
}

add_relatedness <- function(model, occasions = NULL, varying = NULL) {
  stable <- latent_components(model$structure, model$groups, any(model$people[["apart"]]))
  # With one value per person, the person's own component is the residual.
  components <- rbind(
    stable[!(model$person_level & stable$own), ], occasion_components(stable, occasions)
  )
  components$effects <- Map(components$stable, components$own, f = function(stable, own) {
    if (stable) {
      return(seq_along(model$latent$names))
    }
    if (own) own_occasion_effects(varying, model, occasions) else varying
  })
  if (nrow(components) == 0) {
    # The engine takes at least one component, so E stays as one that reaches no effect.
    components <- transform(stable, stable = FALSE)
    components$effects <- list(integer())
  }
  kin <- family_kernels(model$structure, components, model$people)
  if (nlevels(model$variation$group) > 1) kin <- by_groups(kin, model$variation$group, model$people)
  model$components <- components
  model$families <- structure(
    unit_families(kin, components, model$people, model$units), note = kin$note, choice = kin$choice
  )
  model
}

build_response <- function(part, family, values, rows, used, context) {
  unit <- context$unit_of_row[used]
  covariates <- all.vars(as.expression(covariate_terms(part)))
  columns <- intersect(c(covariates, crossed_columns(part)), names(rows))
  settings <- values[intersect(names(values), c("se", "lb", "ub", "cens", "item", "category"))]
  if (!is.null(values$cens)) {
    settings$ends <- cbind(values$y, values$y2) * (values$cens != 0)
  }
  cell <- group_index(unit, rows[columns], !!!unname(settings))
  previous <- NULL
  if (!is.null(part$ar)) {
    series <- group_index(unit, rows[intersect(part$ar$groups, names(rows))])
    time <- if (is.null(part$ar$time)) context$rows[used] else rows[[part$ar$time]]
    previous <- previous_trials(time, series, part$ar$time)
    if (all(is.na(previous))) abort_heritwin("{.fn ar} needs several trials of one person.")
    cell <- group_index(cell, cell[previous])
  }
  sorted <- order(unit, cell, method = "radix")
  cell <- group_index(cell[sorted])
  response <- list(
    family = family, trait = deparse1(part$response), values = lapply(values, `[`, sorted),
    categories = attr(values, "categories"), rows = used[sorted], cell = cell,
    unit = unit[sorted][!duplicated(cell)],
    previous = if (!is.null(previous)) match(previous[sorted], sorted),
    scale = hlm_families[[family]]$scale_of(values)
  )
  response$carried <- part$ar$carried
  response$anchors <- shift_anchors(response)
  response$predictors <- build_predictors(part, response, vctrs::vec_slice(rows, sorted), context)
  response
}

# The quantiles from which the engine takes the frame of a shift.
shift_anchors <- function(response) {
  if (!family_is(response$family, "shifted")) {
    return(numeric())
  }
  y <- sort(response$values$y, method = "radix")
  anchors <- y[(length(y) * (2 * 1:48 - 1)) %/% 96 + 1]
  family_of(response)$to_engine(if (anchors[1] < anchors[48]) anchors else range(y), response$scale)
}

# Whether the latent effects are integrated out, rather than sampled.
is_conjugate <- function(responses) {
  response <- responses[[1]]
  sigma <- response$predictors$sigma
  values <- response$values
  has_window <- any(is.finite(c(values$lb, values$ub))) &&
    any(is.finite(unlist(cell_bounds(response)[c("lower", "upper")])))
  length(responses) == 1 && family_of(response)$density == "normal" && !has_window &&
    all(values$cens == 0, !estimates_lag(response), length(c(sigma$latent, sigma$crossed)) == 0)
}

cell_counts <- function(response) {
  count <- response$values$count
  if (is.null(count)) tabulate(response$cell) else group_sums(count, response$cell)
}

# Per trial of a response, its person.
person_of_trials <- function(model, response) model$units$person[response$unit[response$cell]]

effect_count <- function(model) nrow(model$units) * length(model$latent$names)
