# The model's parameters, and their values in the user's units and in the engine's.

# A row per parameter, in the engine's order.
#
#   name, class, coef, group, dpar   as in brms
#   role        to the engine: a threshold's "gap", a coefficient "b", a penalised one "s" and its
#               "sds", an "sd" or "cor" of effects, any other "path" of their structure, or another
#               parameter's "base" or "slope"
#   response    whose it is
#   owner       minus the crossed term, or above 0 for people's effects. Each matrix has its own
#   freedom, width   of the default t prior, in the engine's units, if the parameter brings its own
#   multiplier  the user's value over the engine's, but for the linear_map() of "gap" and "b"
#   lower, upper, link   in the engine's units
parameter_table <- function(model) {
  means <- Filter(function(at) at$dpar == "mu", each_predictor(model$responses))
  others <- Filter(function(at) at$dpar != "mu", each_predictor(model$responses))
  table <- vctrs::vec_rbind(
    !!!lapply(means, mean_parameters, model), latent_parameters(model),
    !!!lapply(others, other_parameter_rows, model)
  )
  rank <- ifelse(table$class == "sigma", "sigma", table$role)
  table <- vctrs::vec_slice(table, order(match(rank, parameter_ranks)))
  table$name <- make.unique(table$name, "_")
  table
}

parameter_ranks <- c("gap", "b", "s", "sds", "sd", "sigma", "cor", "path", "slope", "base")

parameter_rows <- function(name, class, coef = "", group = "", multiplier = 1, role = class,
                           response = 0L, dpar = "mu", owner = 0L, lower = -Inf, upper = Inf,
                           link = "identity", freedom = 3, width = NA_real_) {
  vctrs::new_data_frame(lapply(mget(names(formals(parameter_rows))), rep_len, length(name)))
}

mean_parameters <- function(at, model) {
  mean <- at$predictor
  response <- model$responses[[at$response]]
  rows <- function(class, labels, ...) {
    name <- join_parts(class, join_parts(at$prefix, labels))
    parameter_rows(name, class, response = at$response, ...)
  }
  sets <- length(response$categories)
  coefs <- sub("^\\(Intercept\\)$", "Intercept", rownames(mean$to_user))
  coefs <- coefs[seq_along(coefs) > sets]
  smooths <- unique(mean$smooth_of)
  vctrs::vec_rbind(
    if (sets > 0) {
      table <- threshold_table(response)
      thresholds <- rows("b", threshold_labels(response),
        coef = as.character(table$position), group = names(response$categories)[table$set],
        role = rep(c("gap", "b"), c(nrow(table) - sets, sets)),
        lower = rep(c(0, -Inf), c(nrow(table) - sets, sets))
      )
      replace(thresholds, "class", "Intercept")
    },
    rows("b", coefs, coef = coefs), rows("s", as.character(mean$penalised), multiplier = at$unit),
    rows("sds", smooths, coef = smooths, multiplier = at$unit, lower = 0)
  )
}

latent_parameters <- function(model) {
  crossed <- crossed_terms(model)
  vctrs::vec_rbind(
    model$sources$parameters[names(model$sources$parameters) %in% names(formals(parameter_rows))],
    !!!lapply(seq_along(crossed), function(i) {
      term <- crossed[[i]]
      labels <- join_parts(term$prefix, term$names)
      effects <- list(
        coef = term$names, response = term$response, dpar = term$dpar, size = term$unit / term$scale
      )
      vctrs::vec_rbind(
        sd_rows(labels, effects, term$group, term$group, -i),
        cor_rows(labels, term$group, term$group, -i)
      )
    })
  )
}

sd_rows <- function(labels, effects, name, group, owner) {
  parameter_rows(sprintf("sd_%s__%s", name, labels), "sd", effects$coef, group, effects$size,
    response = effects$response, dpar = effects$dpar, owner = owner, lower = 0
  )
}

# The `freedom` of a correlation is the shape of its LKJ prior.
cor_rows <- function(labels, name, group, owner) {
  pairs <- true_cells(upper.tri(diag(length(labels))))
  coefs <- sprintf("%s__%s", labels[pairs[, 1]], labels[pairs[, 2]])
  parameter_rows(sprintf("cor_%s__%s", name, coefs), "cor", coefs, group,
    owner = owner, lower = -1, upper = 1, freedom = 1
  )
}

other_parameter_rows <- function(at, model) {
  response <- model$responses[[at$response]]
  parameter <- other_parameters(response)[[at$dpar]]
  predictor <- at$predictor
  labels <- as.character(predictor$labels)
  # Only a parameter that is the same for every trial is bounded by the fastest of them.
  is_constant <- length(c(predictor$base, predictor$latent, predictor$crossed)) == 1
  upper <- if (is_constant || parameter$link != "log") parameter$upper(response$scale) else Inf
  vctrs::vec_rbind(
    parameter_rows(join_parts(at$prefix, labels), at$dpar, labels, "",
      parameter$size(response$scale), "base", at$response, at$dpar,
      lower = parameter$lower, upper = upper, link = parameter$link
    ),
    parameter_rows(sprintf("b_%s_%s", at$prefix, predictor$names), paste0("b_", at$dpar),
      predictor$names, "", 1 / predictor$scale, "slope", at$response, at$dpar
    )
  )
}

parameter_positions <- function(model, role, response = NULL, dpar = NULL) {
  table <- model$parameters
  which(
    table$role %in% role & table$response == (response %||% table$response) &
      table$dpar == (dpar %||% table$dpar)
  )
}

# A response's thresholds and free coefficients, at `positions`, are `map` times the engine's plus
# `offset`.
linear_map <- function(model, r) {
  response <- model$responses[[r]]
  to_user <- response$predictors$mu$to_user
  constant <- as.vector(to_user %*% response$predictors$mu$constant)
  # The intercept alone carries a large offset, with no rounding spilt on the slopes.
  if (rownames(to_user)[1] == "(Intercept)") constant <- as.double(seq_along(constant) == 1)
  map <- unname(to_user) * response$scale$unit
  if (!is.null(response$categories)) {
    table <- threshold_table(response)
    gaps <- gap_sums(table)
    slopes <- map[-seq_along(response$categories), , drop = FALSE]
    map <- rbind(
      cbind(gaps, -map[table$set, , drop = FALSE]),
      cbind(matrix(0, nrow(slopes), ncol(gaps)), slopes)
    )
    constant <- numeric(nrow(map))
  }
  list(
    positions = parameter_positions(model, c("gap", "b"), r), map = map,
    offset = constant * response$scale$offset
  )
}

# Most rows of a linear_map() only scale one coefficient. These are the others.
mixing_rows <- function(map) which(rowSums(map != 0) > 1 | diag(map) == 0)

# Both take and return a matrix with a row per parameter and a column per draw.
to_user_values <- function(values, model) {
  for (r in seq_along(model$responses)) {
    linear <- linear_map(model, r)
    own <- values[linear$positions, , drop = FALSE]
    mixed <- mixing_rows(linear$map)
    user <- diag(linear$map) * own
    user[mixed, ] <- linear$map[mixed, , drop = FALSE] %*% own
    values[linear$positions, ] <- user + linear$offset
  }
  values * model$parameters$multiplier
}

to_engine_values <- function(values, model) {
  for (r in seq_along(model$responses)) {
    linear <- linear_map(model, r)
    user <- values[linear$positions, , drop = FALSE] - linear$offset
    mixed <- mixing_rows(linear$map)
    own <- user / diag(linear$map)
    if (length(mixed) > 0) {
      own[mixed, ] <- 0
      rest <- user[mixed, , drop = FALSE] - linear$map[mixed, , drop = FALSE] %*% own
      invert <- if (is.null(model$responses[[r]]$categories)) backsolve else solve_exactly
      own[mixed, ] <- invert(linear$map[mixed, mixed, drop = FALSE], rest)
    }
    values[linear$positions, ] <- own
  }
  values / model$parameters$multiplier
}

# Columns in very different units are no sign of a singular matrix.
solve_exactly <- function(a, b) solve(a, b, tol = 0)

# A fit's draws of some parameters, as draws x parameters.
position_draws <- function(fit, positions) {
  names <- list(NULL, fit$model$parameters$name[positions])
  matrix(fit$draws[, , positions, drop = FALSE], draw_count(fit), dimnames = names)
}

draw_count <- function(fit) prod(dim(fit$draws)[1:2])

# A parameter other than the mean, without latent or crossed effects, on its link scale, as levels x
# draws. from_link() takes that to the user's units.
linked_levels <- function(fit, r, dpar, predictor, ids = seq_len(draw_count(fit))) {
  response <- fit$model$responses[[r]]
  parameter <- other_parameters(response)[[dpar]]
  draws <- function(role) {
    t(position_draws(fit, parameter_positions(fit$model, role, r, dpar))[ids, , drop = FALSE])
  }
  linked <- predictor$slopes %*% (draws("slope") * predictor$scale)
  if (length(predictor$labels) == 0) {
    return(linked + predictor$held %||% 0)
  }
  bases <- draws("base") / parameter$size(response$scale)
  bases <- links[[parameter$link]](bases - if (parameter$link == "log") parameter$lower else 0)
  linked + unname(bases[predictor$base, , drop = FALSE])
}

from_link <- function(linked, response, dpar) {
  parameter <- other_parameters(response)[[dpar]]
  lowest <- if (parameter$link == "log") parameter$lower else 0
  (lowest + inverse_links[[parameter$link]](linked)) * parameter$size(response$scale)
}
