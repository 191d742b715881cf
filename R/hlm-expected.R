# Draws of what a fit expects, without the noise of trials.

# Returns a function of draw ids that gives cells x draws of the linear predictor ("link"), of a
# "typical" trial, or of the "mean" of the trials.
expectation_source <- function(fit, r, rows, kind, cores) {
  response <- fit$model$responses[[r]]
  family <- family_of(response)
  parameters_at <- parameter_source(fit, r, rows, expectation_needs(response, kind), cores)
  function(ids) {
    p <- parameters_at(ids)
    if (!is.null(rows$set)) {
      p <- c(p, threshold_settings(response, rows$set, threshold_draws(fit, r, ids)))
    }
    if (kind == "mean" && family$mean_needs_sigma) {
      p$mu <- p$mu + p$sigma^2 / (1 - (p$ar %||% response$carried %||% 0)^2) / 2
    }
    if (kind == "link") p$mu else family$typical(p$mu, p)
  }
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
  expected_at <- expectation_source(fit, r, rows, kind, cores)
  for (block in cell_blocks(seq_along(ids), rows, fit)) {
    draws[block, ] <- t(expected_at(ids[block]))[, rows$cell, drop = FALSE]
  }
  if (kind == "mean" && "trials" %in% family_of(response)$additions) {
    if (!is.null(newdata)) rows <- with_trial_settings(rows, fit, r, newdata)
    draws <- draws * rep(rows$values$trials, each = nrow(draws))
  }
  draws
}

cell_blocks <- function(ids, rows, fit) {
  cells <- length(rows$unit)
  if (cells > 0) draw_blocks(ids, 4 * cells * length(fit$model$latent$names))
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

# `draws` is draws x rows, in which a row that lacks a covariate is NA.
interval_table <- function(draws, level) {
  tails <- (1 + c(-1, 1) * check_probability(level)) / 2
  ends <- apply(draws, 2, stats::quantile, tails, names = FALSE, na.rm = TRUE)
  data.frame(estimate = colMeans(draws), lower = ends[1, ], upper = ends[2, ])
}
