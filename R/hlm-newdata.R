# The rows that a prediction is for: those analysed, in the user's order, or new ones.

# Returns
#   predictors   as the response has them, for the parameters `dpars`, by cell
#   unit         per cell, whose latent effects it takes, or NA. If `stable`, only the person's
#   set          per cell, its thresholds
#   cell, names  per row; the cell is NA if the row lacks a covariate
#   values, previous   per row, what drawing a response takes
prediction_rows <- function(fit, r, newdata, re_formula,
                            dpars = names(fit$model$responses[[r]]$predictors)) {
  if (!is.null(re_formula) && !identical(re_formula, NA)) {
    abort_heritwin(
      "{.arg re_formula} must be `NULL`, to use people's own effects, or `NA`, to leave them out."
    )
  }
  if (is.null(newdata)) {
    return(fitted_rows(fit$model, r, re_formula))
  }
  new_prediction_rows(fit, r, check_data(newdata), is.null(re_formula), dpars)
}

# Past `most` rows, evenly spaced families stand for all, and a `note` says so.
fitted_rows <- function(model, r, re_formula, most = Inf) {
  response <- model$responses[[r]]
  units <- seq_len(nrow(model$units))
  note <- NULL
  if (length(response$cell) > most) {
    family <- model$people$family[model$units$person]
    present <- unique(family[response$unit])
    count <- ceiling(length(present) * most / length(response$cell))
    units <- which(family %in% present[round(seq(1, length(present), length.out = count))])
    response <- only_units(response, units)
    note <- sprintf(
      "%s of %s.", format_count(count), count_of(length(present), "family", "families")
    )
  }
  original <- order(model$rows[response$rows])
  predictors <- response$predictors
  unit <- units[response$unit]
  if (!is.null(re_formula)) {
    predictors <- lapply(predictors, function(predictor) replace(predictor, "crossed", list(NULL)))
    unit[] <- NA
  }
  list(
    predictors = predictors, unit = unit, stable = FALSE, note = note,
    set = response$values$item[!duplicated(response$cell)], cell = response$cell[original],
    names = model$rows[response$rows[original]], values = lapply(response$values, `[`, original),
    previous = if (!is.null(response$previous)) match(response$previous[original], original)
  )
}

new_prediction_rows <- function(fit, r, data, with_effects, dpars) {
  model <- fit$model
  response <- model$responses[[r]]
  with_people <- with_effects && model$groups$family %in% names(data)
  predictors <- lapply(response$predictors[dpars], function(predictor) {
    if (!with_people) predictor$latent <- NULL
    named <- Filter(function(term) all(term$columns %in% names(data)), predictor$crossed)
    replace(predictor, "crossed", list(if (with_effects && length(named) > 0) predictor$crossed))
  })
  uses <- lapply(predictors, function(x) {
    designs <- c(list(x, x$latent, x$sessions$design), x$crossed)
    recipes <- lapply(designs, function(design) design$recipe$terms)
    c(recipes, unlist(lapply(x$smooths, `[[`, "inputs")))
  })
  frame <- hlm_newdata(fit, data, as.expression(unlist(uses)))
  complete <- which(!Reduce(`|`, missing_values(frame), logical(nrow(frame))))
  rows <- list(cell = match(seq_len(nrow(data)), complete), names = rownames(data))
  if (length(complete) == 0) {
    return(rows)
  }
  frame <- vctrs::vec_slice(frame, complete)
  data <- vctrs::vec_slice(as.data.frame(data), complete)
  rethrow_as_heritwin(message = "Cannot apply the model to {.arg newdata}.", {
    rows$predictors <- lapply(predictors, rebuild_predictor, fit, response, frame, data)
    if (!is.null(response$categories)) rows$set <- match_sets(fit, r, frame)
  })
  c(rows, if (with_people) match_units(fit, data) else list(unit = NA * complete, stable = FALSE))
}

rebuild_predictor <- function(predictor, fit, response, frame, data) {
  fitted <- vctrs::vec_slice(fitted_columns(fit, names(frame)), response$rows)
  rebuild <- function(design) {
    design$z <- rebuild_linear_design(design$recipe, frame, fitted) %*% design$to_basis
    design$conditions <- NULL
    design
  }
  if (is.null(predictor$x)) {
    predictor <- with_new_levels(predictor, fit, response, data)
  } else {
    sessions <- rebuild_session_columns(predictor$sessions, fit, frame, data, fitted)
    kept <- which(!duplicated(response$cell))[!duplicated(predictor$level)]
    predictor$x <- rebuild_fixed_design(predictor, frame, sessions, fitted, kept)
    predictor$level <- seq_len(nrow(frame))
  }
  if (!is.null(predictor$latent)) predictor$latent <- rebuild(predictor$latent)
  predictor$crossed <- lapply(predictor$crossed, function(term) {
    term$index <- rep(NA, nrow(data))
    if (all(term$columns %in% names(data))) {
      term$index <- match_id_columns(lapply(term$columns, id_column, data = data), term$levels)
    }
    rebuild(term)
  })
  predictor
}

match_id_columns <- function(new, fitted) {
  key <- function(ids) {
    vctrs::data_frame(!!!lapply(unname(as.list(ids)), format_id), .name_repair = "unique_quiet")
  }
  vctrs::vec_match(key(new), key(fitted))
}

# A parameter that follows the moderators can take values of them that were not fitted.
with_new_levels <- function(predictor, fit, response, data) {
  level <- match_levels(predictor, fit, response, data)
  if (!is_moderated_noise(predictor)) {
    return(replace(predictor, "level", list(level)))
  }
  columns <- intersect(all.vars(fit$model$variation$moderators$formula), fit$model$columns)
  values <- moderator_design(as_moderated_fit(fit), columns_as_fitted(data, fit$data[columns]))
  replace(predictor, c("level", "base", "slopes"), list(
    seq_along(level), predictor$base[level], unname(sweep(values, 2, predictor$scale, `/`))
  ))
}

# Each new row's level of a parameter other than the mean.
match_levels <- function(predictor, fit, response, data) {
  level <- predictor$level[response$cell]
  if (max(level) == 1) {
    return(rep(1L, nrow(data)))
  }
  zyg <- fit$arguments$zyg
  columns <- setdiff(predictor$columns, setdiff(zyg, names(data)))
  as_text <- function(frame) vctrs::new_data_frame(lapply(frame, as.character), n = nrow(frame))
  new <- as_text(plain_columns(data, check_columns(columns, data, "formula")))
  fitted <- as_text(vctrs::vec_slice(fitted_columns(fit, columns), response$rows))
  groups <- vctrs::vec_group_loc(fitted)
  group <- vctrs::vec_match(new, groups$key)
  if (anyNA(group)) {
    abort_heritwin("{.arg newdata} has values of {.field {columns}} that were not fitted.")
  }
  # Rows of no stated zygosity take those of the study, in turn.
  for (own in split(seq_along(group), group)) {
    candidates <- groups$loc[[group[own[1]]]]
    group[own] <- level[candidates[round(seq(1, length(candidates), length.out = length(own)))]]
  }
  group
}

match_sets <- function(fit, r, frame) {
  parts <- parse_hlm_formula(fit$arguments$formula)
  categories <- fit$model$responses[[r]]$categories
  if (length(categories) == 1) {
    return(rep(1L, nrow(frame)))
  }
  sets <- evaluate_column(parts$responses[[r]]$additions$gr, frame, parts$env)
  match(as.character(sets), names(categories))
}

fitted_columns <- function(fit, columns) {
  vctrs::vec_slice(model_columns(fit$data, columns, fit$arguments$zyg), fit$model$rows)
}

# The columns of `data` that `expression` uses.
hlm_newdata <- function(fit, data, expression) {
  columns_as_fitted(data, fitted_columns(fit, intersect(all.vars(expression), fit$model$columns)))
}

# A known person on a new occasion has only the stable part of their effects.
match_units <- function(fit, data) {
  model <- fit$model
  person <- match_people(fit, data)
  name <- model$occasions$name
  unit <- rep(NA_integer_, nrow(data))
  columns <- model$occasions$columns %||% name
  if (!is.null(name) && all(columns %in% names(data))) {
    label <- occasion_labels(sapply(columns, id_column, data = data, simplify = FALSE), columns)
    unit <- match_id_columns(list(person, label), model$units[c("person", "label")])
    unit[is.na(model$units$label[unit])] <- NA
  }
  list(
    unit = ifelse(is.na(unit), match(person, model$units$person), unit),
    stable = !is.null(name) & is.na(unit)
  )
}

# Without person ids, only a family's effect can be looked up, by family and zygosity.
match_people <- function(fit, data) {
  model <- fit$model
  people <- model$people
  if (!is.null(model$groups$person)) {
    ours <- people$person_id
    theirs <- id_column(data, check_columns(model$groups$person, data, "formula"))
  } else if (model$person_level && model$structure == "zygosity") {
    ours <- people$zygosity
    labels <- fit$arguments
    check_columns(labels$zyg, data, "zyg")
    both <- list(zyg = c(id_column(data, labels$zyg), id_column(fit$data, labels$zyg)))
    theirs <- read_zygosity(both, "zyg", labels$MZ, labels$DZ)$zygosity[seq_len(nrow(data))]
  } else {
    abort_heritwin(c(
      "This fit has no person ids by which to find the latent effects of {.arg newdata}.",
      i = "Set {.code re_formula = NA} to leave them out, or drop {.arg newdata}."
    ))
  }
  match_id_columns(list(id_column(data, model$groups$family), theirs), list(people$family_id, ours))
}

# Adds what drawing new rows takes beside their parameters.
with_trial_settings <- function(rows, fit, r, newdata) {
  parts <- parse_hlm_formula(fit$arguments$formula)
  part <- parts$responses[[r]]
  additions <- additions_for(part, family_of(fit$model$responses[[r]]))
  additions <- additions[intersect(names(additions), c("se", "trials", "lb", "ub"))]
  frame <- hlm_newdata(fit, newdata, as.expression(additions))
  rows$values <- lapply(additions, evaluate_column, frame, parts$env)
  if (!is.null(fit$model$responses[[r]]$previous)) {
    time <- seq_len(nrow(newdata))
    for (name in part$ar$time) {
      time <- plain_column(newdata[[check_columns(name, newdata, "formula")]], name)
    }
    ids <- intersect(c(unlist(fit$model$groups), part$ar$groups), names(newdata))
    series <- group_index(integer(nrow(newdata)), plain_columns(newdata, ids))
    rows$previous <- previous_trials(time, series, part$ar$time)
  }
  rows
}
