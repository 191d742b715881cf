# Rough moment estimates, from which the engine starts and by which it scales its coordinates. They
# affect speed, never the posterior.

# A row per parameter: its `start` and, for an SD, the `noise` and `resolution` of its transform.
# `moments` has each response's pilot_moments().
pilot_estimates <- function(model, moments) {
  table <- model$parameters
  pilot <- matrix(0, nrow(table), 3, dimnames = list(NULL, c("start", "noise", "resolution")))
  for (r in seq_along(moments)) pilot <- pilot_response(pilot, model, r, moments[[r]])
  pilot[source_positions(model), ] <- model$sources$parameters$pilot
  crossed <- crossed_terms(model)
  for (i in seq_along(crossed)) {
    pilot[table$role == "sd" & table$owner == -i, ] <-
      pilot_crossed(crossed[[i]], model, moments[[crossed[[i]]$response]])
  }
  pilot
}

# The rows for SDs whose `variance` is blurred by `noise`, and rests on `count` values.
pilot_sds <- function(variance, noise, count) {
  cbind(sqrt(variance), noise, pmin(sqrt(2 / count), 0.7))
}

pilot_response <- function(pilot, model, r, moments) {
  response <- model$responses[[r]]
  rows <- function(role, dpar = NULL) parameter_positions(model, role, r, dpar)
  pilot[rows("b"), 1] <- moments$beta
  if (length(rows("gap")) > 0) {
    gaps <- diff(c(0, rough_thresholds(response)))
    pilot[rows("gap"), 1] <- gaps[threshold_table(response)$gap > 0]
  }
  if (length(rows("sds")) > 0) pilot[rows("sds"), ] <- pilot_smooths(response, moments)
  for (dpar in unique(model$parameters$dpar[rows("base")])) {
    start <- other_parameters(response)[[dpar]]$start(moments$trial, response$scale)
    pilot[rows("base", dpar), 1] <- start
    if (dpar != "sigma") next
    sigma <- response$predictors$sigma
    count <- group_sums(cell_counts(response), sigma$base[sigma$level])
    pilot[rows("base", dpar), ] <- pilot_sds(start^2, start^2 / 20, count / 2)
  }
  pilot
}

# The response as if it were normal, in the rows of the mean's design.
pilot_moments <- function(response, model) {
  family <- family_of(response)
  values <- response$values
  mean <- response$predictors$mu
  linear <- family$linearise(family$to_engine(values$y, response$scale), response)
  if (!is.null(values$se)) linear$weight <- pmax(values$se / response$scale$unit, 1e-4)^-2
  row <- mean$level[response$cell]
  trials <- values$count %||% 1
  sums <- rowsum(cbind(trials * linear$y, trials, trials * (linear$weight %||% 1)), row)
  average <- unname(sums[, 1] / sums[, 2])
  squares <- sum(trials * (linear$y - average[row])^2, values$squares / response$scale$unit^2)

  free <- mean$x[, seq_along(mean$constant), drop = FALSE]
  root <- sqrt(sums[, 2])
  beta <- call_engine(design_regress_cpp(free * root, average * root))$coefficients
  fitted <- as.vector(free %*% beta)
  cells <- which(!duplicated(mean$level))
  rows <- list(
    z = mean$latent$z[cells, , drop = FALSE], count = sums[, 2], precision = sums[, 3],
    person = group_index(model$units$person[response$unit[cells]]), residual = average - fitted
  )
  known <- if (model$person_level) mean(rows$residual^2) / 2 else if (!is.null(linear$weight)) 1
  variances <- pilot_variances(rows, squares, known)
  if (variances$trial < 1e-18) {
    abort_heritwin("The covariates and group terms predict {.field {response$trait}} exactly.")
  }
  c(variances, list(
    beta = beta, residual = linear$y - fitted[row], precision = mean(linear$weight %||% 1),
    trials = sum(rows$count) / max(rows$person),
    people = unique(model$units$person[response$unit[cells]])
  ))
}

# Each person's rough effects, in units of the SD that the model expects of them.
person_scores <- function(model) {
  response <- model$responses[[1]]
  z <- response$predictors$mu$latent$z
  setting <- design_settings(z)
  person <- model$units$person[response$unit]
  settings <- tabulate(person[!duplicated(group_index(person, setting))])
  # Whoever lacks a condition has no level or contrast. If most do, each condition is judged alone.
  is_sparse <- max(setting) > 1 && mean(settings[settings > 0] == max(setting)) < 0.5
  if (is_sparse) response$predictors$mu$latent$z <- diag(ncol(z))[setting, ]
  moments <- pilot_moments(response, model)
  scores <- moments$scores
  scores[if (is_sparse) scores == 0 else settings[moments$people] < max(setting)] <- NA
  if (is.null(model$variation)) {
    return(scores)
  }
  x <- cbind(indicators(model$variation$group), model$variation$moderators$values)
  x <- x[moments$people, , drop = FALSE]
  apply(scores, 2, function(score) {
    seen <- !is.na(score)
    size <- qr.fitted(qr(x[seen, , drop = FALSE]), abs(score[seen]))
    replace(score, seen, score[seen] / pmax(size / mean(size), 0.5))
  })
}

# The variance of a `trial` and, per latent effect, its `sampling` and `latent` variances.
pilot_variances <- function(rows, squares, trial) {
  information <- rowsum(rows$precision * rows$z^2, rows$person)
  estimates <- rowsum(rows$precision * rows$z * rows$residual, rows$person) /
    pmax(information, 1e-12)
  leftover <- rows$residual - rowSums(rows$z * estimates[rows$person, , drop = FALSE])
  freedom <- max(sum(rows$count) - length(estimates), 1)
  trial <- trial %||% if (sum(rows$count - 1) > freedom / 4) {
    squares / sum(rows$count - 1)
  } else {
    sum(squares, rows$precision * leftover^2) / freedom
  }
  sampling <- trial / apply(information, 2, function(x) stats::median(x[x > 0]))
  # People with little information have wild estimates, which the cap tames.
  observed <- apply(estimates^2, 2, function(x) mean(pmin(x, 9 * stats::quantile(x, 0.9))))
  latent <- pmax(observed - sampling, observed / 10, sampling / 20)
  expected <- sweep(trial / information, 2, latent, `+`)
  list(trial = trial, sampling = sampling, latent = latent, scores = estimates / sqrt(expected))
}

pilot_smooths <- function(response, moments) {
  mean <- response$predictors$mu
  smooth <- group_index(mean$smooth_of)
  columns <- mean$x[, -seq_along(mean$constant), drop = FALSE]
  size <- group_sums(colMeans(columns^2), smooth) / tabulate(smooth)
  noise <- (moments$sampling[1] + moments$latent[1]) / (size * nrow(moments$scores))
  pilot_sds(variance = 10 * noise, noise = noise, count = tabulate(smooth))
}

# People are taken to differ by about a fifth in any parameter but the mean.
rough_variance <- 0.04

# A row per latent effect: its `variance`, its `sampling` variance, and everyone's `scores`.
rough_effects <- function(model, moments) {
  vctrs::vec_rbind(!!!lapply(each_predictor(model$responses, "latent"), function(at) {
    own <- moments[[at$response]]
    scores <- matrix(0, ncol(at$predictor$latent$z), nrow(model$people))
    if (at$dpar != "mu") {
      sampling <- 1 / (own$trials * colMeans(at$predictor$latent$z^2))
      return(vctrs::data_frame(variance = rough_variance, sampling = sampling, scores = scores))
    }
    scores[, own$people] <- t(own$scores)
    vctrs::data_frame(
      variance = unname(own$latent), sampling = unname(own$sampling), scores = scores
    )
  }))
}

# The same for the effects that are a structure's `traits`.
rough_traits <- function(model, traits) {
  to_basis <- solve(traits$weights)
  for (at in each_predictor(model$responses, "latent")) {
    own <- latent_positions(model, at$response, at$dpar)
    model$responses[[at$response]]$predictors[[at$dpar]]$latent$z <-
      at$predictor$latent$z %*% to_basis[own, own, drop = FALSE]
  }
  rough_effects(model, lapply(model$responses, pilot_moments, model))
}

# Standardised starts for the rows of a structure's `table` that are paths. Factors with the same
# indicators take their principal components in turn. `scores` are traits x people.
rough_paths <- function(table, variables, scores) {
  correlation <- stats::cov2cor(tcrossprod(scores) + diag(nrow(scores)))
  starts <- ifelse(table$op == "=~", 0.7, 0.3) * (table$by == "")
  trait <- variables$trait[table$to]
  loadings <- which(table$op == "=~" & table$by == "" & !is.na(trait) & !table$value %in% 0)
  sets <- split(loadings, group_index(table$from, table$component)[loadings])
  for (k in seq_along(sets)) {
    rows <- sets[[k]]
    holds <- function(earlier) {
      all(table$to[rows] %in% table$to[earlier]) &&
        table$component[earlier[1]] == table$component[rows[1]]
    }
    spectrum <- eigen(correlation[trait[rows], trait[rows], drop = FALSE], symmetric = TRUE)
    turn <- min(1 + sum(vapply(sets[seq_len(k - 1)], holds, NA)), length(rows))
    own <- spectrum$vectors[, turn] * sqrt(spectrum$values[turn])
    marker <- c(which(!is.na(table$value[rows])), 1)[1]
    direction <- sign(own[marker] + 1e-9) * sign(c(stats::na.omit(table$value[rows]), 1)[1])
    starts[rows] <- own * direction * if (nzchar(table$component[rows[1]])) 0.5 else 0.8
  }
  starts
}

pilot_crossed <- function(term, model, moments) {
  response <- model$responses[[term$response]]
  z <- term$z[response$cell, , drop = FALSE]
  index <- term$index[response$cell]
  information <- pmax(rowsum(z^2, index), 1e-12)
  noise <- 1 / apply(information, 2, function(x) stats::median(x[x > 1e-12]))
  count <- nrow(term$levels)
  if (term$dpar != "mu") {
    return(pilot_sds(variance = rep(rough_variance, ncol(z)), noise = noise, count = count))
  }
  # Where each person has one level, as with sites, people's differences blur the levels' too.
  person <- person_of_trials(model, response)
  nested <- all(index == index[match(person, person)])
  noise <- noise * (moments$trial / moments$precision + nested * moments$latent[1] * moments$trials)
  estimates <- rowsum(z * moments$residual, index) / information
  observed <- apply(estimates^2, 2, function(x) mean(pmin(x, 9 * stats::quantile(x, 0.9))))
  pilot_sds(variance = pmax(observed - noise, noise / 2), noise = noise, count = count)
}
