# Draws of what a fit expects, without the noise of trials.

# Cells x draws of the linear predictor ("link"), of a "typical" trial, or of the trials' "mean".
expected_cells <- function(fit, r, rows, kind, draws, cores) {
  response <- fit$model$responses[[r]]
  family <- family_of(response)
  p <- parameter_source(fit, r, rows, expectation_needs(response, kind), cores)(draws)
  if (!is.null(rows$set)) {
    p <- c(p, threshold_settings(response, rows$set, threshold_draws(fit, r, draws$ids)))
  }
  if (kind == "mean" && family$mean_needs_sigma) {
    p$mu <- p$mu + p$sigma^2 / (1 - (p$ar %||% response$carried %||% 0)^2) / 2
  }
  if (kind == "link") p$mu else family$typical(p$mu, p)
}

# Calls use(expected_cells(), cells) on blocks of the cells, in their order_for_blocks().
lapply_expected <- function(fit, r, rows, kind, ids, cores, use) {
  draws <- engine_draws(fit, ids)
  sorted <- order_for_blocks(fit$model, rows$unit)
  lapply_blocks(sorted, length(ids), "Predicting", function(cells) {
    block <- list(
      predictors = lapply(rows$predictors, only_cells, cells), unit = rows$unit[cells],
      stable = rep_len(rows$stable, length(rows$unit))[cells], set = rows$set[cells]
    )
    use(expected_cells(fit, r, block, kind, draws, cores), cells)
  })
}

expectation_needs <- function(response, kind) {
  family <- family_of(response)
  spread <- if (kind == "mean" && family$mean_needs_sigma) c("sigma", "ar")
  c("mu", if (kind != "link") family$typical_needs, intersect(spread, names(response$predictors)))
}

# Draws x rows.
expected_draws <- function(fit, kind, newdata, re_formula, ndraws, cores, resp) {
  r <- chosen_response(fit, resp)
  response <- fit$model$responses[[r]]
  rows <- prediction_rows(fit, r, newdata, re_formula, expectation_needs(response, kind))
  ids <- chosen_draws(fit, ndraws)
  check_held(length(ids), length(rows$cell), "Lower {.arg ndraws}.")
  draws <- matrix(NA_real_, length(ids), length(rows$cell), dimnames = list(NULL, rows$names))
  lapply_expected(fit, r, rows, kind, ids, cores, function(expected, cells) {
    place <- match(rows$cell, cells)
    own <- which(!is.na(place))
    draws[, own] <<- t(expected)[, place[own]]
    NULL
  })
  if (kind == "mean" && "trials" %in% family_of(response)$additions) {
    if (!is.null(newdata)) rows <- with_trial_settings(rows, fit, r, newdata)
    draws <- draws * rep(rows$values$trials, each = nrow(draws))
  }
  draws
}

#' @rdname predict.twin_hlm
#' @export
posterior_epred.twin_hlm <- function(object, newdata = NULL, re_formula = NULL, ndraws = NULL,
                                     cores = getOption("mc.cores", 2), resp = NULL, ...) {
  expected_draws(check_method(object, ...), "mean", newdata, re_formula, ndraws, cores, resp)
}

#' @rdname predict.twin_hlm
#' @export
posterior_linpred.twin_hlm <- function(object, transform = FALSE, newdata = NULL, re_formula = NULL,
                                       ndraws = NULL, cores = getOption("mc.cores", 2), resp = NULL,
                                       ...) {
  object <- check_method(object, ...)
  draws <- expected_draws(object, "link", newdata, re_formula, ndraws, cores, resp)
  link <- family_of(object$model$responses[[chosen_response(object, resp)]])$link
  if (check_flag(transform)) inverse_links[[link]](draws) else draws
}
