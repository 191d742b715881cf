# Predictions and replicated data. Results follow the order of the user's rows.

chosen_response <- function(fit, resp) {
  if (is.null(resp)) 1L else match(check_choice(resp, fit$model$trait, "resp"), fit$model$trait)
}

# Returns a function of engine_draws(), which gives the parameters `dpars` as cells x draws: the
# mean on its link scale, and the others in the user's units. `rows` come from prediction_rows().
parameter_source <- function(fit, r, rows, dpars, cores) {
  model <- fit$model
  response <- model$responses[[r]]
  effects_at <- sapply(dpars, latent_source, fit, r, rows, cores, simplify = FALSE)
  crossed <- Filter(function(term) term$response == r, crossed_terms(model))
  # The cells of a block have few of a factor's levels.
  x <- rows$predictors$mu$x
  used <- which(colSums(x != 0) > 0 | is.na(colSums(x)))
  x <- x[, used, drop = FALSE]
  coefficients <- parameter_positions(model, c("b", "s"), r)[used]
  function(draws) {
    ids <- draws$ids
    sapply(dpars, simplify = FALSE, function(dpar) {
      predictor <- rows$predictors[[dpar]]
      linked <- if (dpar == "mu") {
        x %*% draws$values[coefficients, , drop = FALSE]
      } else {
        linked_levels(fit, r, dpar, predictor, ids)
      }
      if (!identical(predictor$level, seq_len(nrow(linked)))) {
        linked <- linked[predictor$level, , drop = FALSE]
      }
      if (!is.null(effects_at[[dpar]])) linked <- linked + effects_at[[dpar]](draws)
      terms <- Filter(function(term) term$dpar == dpar, crossed)
      for (i in seq_along(predictor$crossed)) {
        term <- utils::modifyList(terms[[i]], predictor$crossed[[i]][c("index", "z")])
        linked <- add_effects(linked, term$z, crossed_rows(term), fit$crossed, ids)
      }
      if (dpar != "mu") {
        return(from_link(linked, response, dpar))
      }
      origin <- response$scale$offset + first_thresholds(fit, r, rows$set, ids)
      response$scale$unit * linked + origin
    })
  }
}

# effect_sums() for what people's effects add to a parameter, or NULL if they add nothing. A cell
# that is `stable` goes without those of the occasion.
latent_source <- function(dpar, fit, r, rows, cores) {
  model <- fit$model
  positions <- latent_positions(model, r, dpar)
  is_known <- !is.na(rows$unit)
  if (length(positions) > 0 && any(is_known)) {
    weights <- matrix(0, length(is_known), length(model$latent$names))
    weights[, positions] <- rows$predictors[[dpar]]$latent$z * is_known
    sums <- vctrs::data_frame(
      unit = replace(rows$unit, !is_known, rows$unit[is_known][1]), weights = weights,
      set = as.integer(rows$stable & is_known)
    )
    effect_sums(fit, sums, list(which(model$components$stable)), cores)
  }
}

# `positions` are each cell's rows of `effects`, or NA where it has none.
add_effects <- function(linked, z, positions, effects, ids) {
  known <- which(!is.na(positions[, 1]))
  for (a in seq_len(ncol(positions))) {
    own <- effects[positions[known, a], ids, drop = FALSE]
    linked[known, ] <- linked[known, ] + z[known, a] * own
  }
  linked
}

threshold_draws <- function(fit, r, ids) {
  table <- fit$model$parameters
  positions <- which(table$class == "Intercept" & table$response == r)
  t(position_draws(fit, positions)[ids, , drop = FALSE])
}

# What takes the intercept of each cell's threshold `set` out of the engine's mean.
first_thresholds <- function(fit, r, set, ids) {
  if (is.null(set)) {
    return(0)
  }
  first <- match(set, threshold_table(fit$model$responses[[r]])$set)
  unname(threshold_draws(fit, r, ids)[first, , drop = FALSE])
}

#' Predictions and replicated data from a Bayesian twin fit
#'
#' * `predict()` and `fitted()` give the posterior mean of a typical trial, which is the linear
#'   predictor put back on the response's scale. It takes no account of a response window. A typical
#'   trial is the median for the log-normal families, the probability for the binary ones, and
#'   otherwise the mean. For `cumulative` that is the mean of the categories' numbers, and for
#'   `wiener` the mean time.
#' * `residuals()` gives the response minus that prediction. A binomial response is taken as a
#'   proportion.
#' * `posterior_linpred()` draws the linear predictor. `posterior_epred()` draws the mean of a
#'   trial, which for the log-normal families lies above the typical one, and for the binomial is a
#'   count. It too takes no account of a window.
#' * `posterior_predict()` draws new trials of the same people, within any response window.
#'   `simulate()` does the same in the layout of [stats::simulate()].
#'
#' @param object A fit from [twin_hlm()].
#' @param newdata Data frame, or `NULL` for the rows analysed. If it has the id columns, people
#'   whom the fit knows get their latent effects. In `predict()`, others get none. Nor does a new
#'   item or a new session have an effect of its own.
#' @param type String: `"response"`, or `"link"` for the linear predictor.
#' @param re_formula `NULL` to use the latent and crossed effects, or `NA` to leave them out.
#' @param ndraws,nsim Whole numbers: the draws to use, spread over the chains. `NULL` uses all.
#' @param resp String: which of several responses. `NULL` is the first.
#' @param interval String: `"credible"` (or `"confidence"`) adds the interval of the prediction.
#'   `"prediction"` gives the mean and the interval of a new trial.
#' @param level Number between 0 and 1: the probability of that equal-tailed interval.
#' @param transform Logical: whether to undo the family's link.
#' @param negative_rt Logical: for `wiener`, whether times at the lower boundary are negative.
#' @inheritParams twin_hlm
#' @param ... Must be empty.
#' @return A vector or, with an `interval`, a data frame of `estimate`, `lower` and `upper`. The
#'   `posterior_` functions give a draws by rows matrix, and `simulate()` a data frame with a column
#'   per draw. Rows are in the order of the data, and are named by their position in it, or by the
#'   row names of `newdata`.
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(mz = 50, dz = 50, trials = 10, conditions = c("con", "inc"), seed = 1)
#' fit <- twin_hlm(y ~ cond + (1 | fam / subj), trials, zyg = "zyg", seed = 1)
#' predict(fit, data.frame(cond = c("con", "inc")))
#' dim(posterior_predict(fit, ndraws = 20))
#' @export
predict.twin_hlm <- function(object, newdata = NULL, type = "response", re_formula = NULL,
                             ndraws = NULL, cores = getOption("mc.cores", 2), resp = NULL,
                             interval = "none", level = 0.95, seed = NULL, ...) {
  object <- check_method(object, ...)
  kind <- c(response = "typical", link = "link")[[check_choice(type, c("response", "link"))]]
  interval <- check_choice(interval, c("none", "credible", "confidence", "prediction"))
  check_probability(level)
  if (interval == "prediction") {
    if (kind == "link") {
      abort_heritwin(c(
        "A prediction interval is on the response's scale, so it cannot be of the link.",
        i = "Set {.code type = \"response\"}, or {.code interval = \"credible\"}."
      ))
    }
    draws <- posterior_predict(object, newdata, re_formula, ndraws, seed, cores, resp)
    tables <- lapply_blocks(seq_len(ncol(draws)), nrow(draws), "Predicting", function(block) {
      interval_table(t(draws[, block, drop = FALSE]), level, cores)
    })
    return(named_intervals(tables, seq_len(ncol(draws)), colnames(draws)))
  }
  r <- chosen_response(object, resp)
  needs <- expectation_needs(object$model$responses[[r]], kind)
  rows <- prediction_rows(object, r, newdata, re_formula, needs)
  found <- lapply_expected(
    object, r, rows, kind, chosen_draws(object, ndraws), cores, function(draws, cells) {
      if (interval == "none") rowMeans(draws) else interval_table(draws, level, cores)
    }
  )
  place <- match(rows$cell, order_for_blocks(object$model, rows$unit))
  if (interval != "none") {
    return(named_intervals(found, place, rows$names))
  }
  stats::setNames(as.double(unlist(found))[place], rows$names)
}

# `draws` has a row for each prediction.
interval_table <- function(draws, level, cores) {
  found <- summarise_rows(draws, interval_tails(level), cores)
  data.frame(estimate = found[, 1], lower = found[, 3], upper = found[, 4])
}

# The rows at `place` among those of the `tables`. A row that lacks a covariate has none, and is NA.
named_intervals <- function(tables, place, names) {
  none <- data.frame(estimate = double(), lower = double(), upper = double())
  `rownames<-`(vctrs::vec_slice(vctrs::vec_rbind(none, !!!tables), place), as.character(names))
}

#' @rdname predict.twin_hlm
#' @export
fitted.twin_hlm <- function(object, ...) stats::predict(object, ...)

#' @rdname predict.twin_hlm
#' @export
residuals.twin_hlm <- function(object, re_formula = NULL, ndraws = NULL, resp = NULL, ...) {
  object <- check_method(object, ...)
  values <- fitted_rows(object$model, chosen_response(object, resp), NA)$values
  values$y / values$trials %||% 1 -
    stats::predict(object, re_formula = re_formula, ndraws = ndraws, resp = resp)
}

#' @rdname predict.twin_hlm
#' @export
posterior_predict.twin_hlm <- function(object, newdata = NULL, re_formula = NULL, ndraws = NULL,
                                       seed = NULL, cores = getOption("mc.cores", 2), resp = NULL,
                                       negative_rt = FALSE, ...) {
  object <- check_method(object, ...)
  r <- chosen_response(object, resp)
  rows <- prediction_rows(object, r, newdata, re_formula)
  if (is.null(re_formula) && anyNA(rows$unit) || anyNA(rows$cell)) {
    abort_heritwin(c(
      "Each row of {.arg newdata} needs its covariates, and a person whom the fit knows.",
      i = "Set {.code re_formula = NA} for trials of an average person."
    ))
  }
  if (!is.null(newdata)) rows <- with_trial_settings(rows, object, r, newdata)
  replicates <- replicate_rows(object, r, rows, ndraws, seed, cores)
  if (check_flag(negative_rt)) replicates else abs_if_signed(replicates, rows)
}

abs_if_signed <- function(replicates, rows) {
  if (is.null(rows$predictors$bs)) replicates else abs(replicates)
}

# Draws x rows.
replicate_rows <- function(fit, r, rows, ndraws, seed, cores) {
  response <- fit$model$responses[[r]]
  family <- family_of(response)
  values <- rows$values
  ids <- chosen_draws(fit, ndraws)
  check_held(length(ids), length(rows$cell), "Lower {.arg ndraws}.")
  parameters_at <- parameter_source(fit, r, rows, names(response$predictors), cores)
  draw_one <- function(p, id) {
    p$sigma <- values$se %||% p$sigma
    p$trials <- values$trials
    if (!is.null(rows$set)) {
      p <- c(p, threshold_settings(response, rows$set[rows$cell], threshold_draws(fit, r, id)))
    }
    if (!is.null(rows$previous)) {
      p$ar <- p$ar %||% response$carried
      return(draw_in_series(family, p$mu, p, rows$previous))
    }
    draw_in_window(family, p$mu, p, values$lb, values$ub)
  }
  replicates <- matrix(0, length(ids), length(rows$cell), dimnames = list(NULL, rows$names))
  draw_block <- function(block) {
    p <- parameters_at(engine_draws(fit, ids[block]))
    drawn <- vapply(seq_along(block), FUN.VALUE = numeric(length(rows$cell)), function(i) {
      draw_one(lapply(p, function(x) x[, i][rows$cell]), ids[block[i]])
    })
    replicates[block, ] <<- t(drawn)
    NULL
  }
  with_optional_seed(
    seed, lapply_blocks(seq_along(ids), length(rows$cell), "Drawing trials", draw_block)
  )
  if (anyNA(replicates)) {
    warn_heritwin("{count_of(sum(is.na(replicates)), 'value')} came out NA, because the draw puts
                   almost no response within the window. Firmer priors would prevent it.")
  }
  replicates
}

#' @rdname predict.twin_hlm
#' @export
simulate.twin_hlm <- function(object, nsim = 1, seed = NULL, # nolint: object_name_linter.
                              resp = NULL, negative_rt = FALSE, ...) {
  object <- check_method(object, ...)
  replicates <- posterior_predict(object,
    ndraws = check_count(nsim, max = draw_count(object)), seed = seed, resp = resp,
    negative_rt = negative_rt
  )
  stats::setNames(data.frame(t(replicates)), paste0("sim_", seq_len(nsim)))
}
