# The fixed effects as fitted values over a grid: for plot(), brms and emmeans.

# The columns that a typical trial depends on, in the rows of the response.
typical_columns <- function(fit, r) {
  response <- fit$model$responses[[r]]
  others <- response$predictors[family_of(response)$typical_needs]
  names <- c(all.vars(effect_formula(fit, r)), unlist(lapply(others, `[[`, "columns")))
  vctrs::vec_slice(fitted_columns(fit, intersect(names, fit$model$columns)), response$rows)
}

# The mean's terms, with each smooth as the interaction of its inputs.
effect_formula <- function(fit, r) {
  mean <- fit$model$responses[[r]]$predictors$mu
  smooths <- vapply(mean$smooths, FUN.VALUE = "", function(smooth) {
    paste0("`", all.vars(as.expression(smooth$inputs)), "`", collapse = "*")
  })
  formula_of(unique(c(labels(mean$recipe$terms), smooths)), TRUE, fit$model$constants)
}

# A list of one or two column names each. By default it has every term that is not made of ids.
chosen_effects <- function(fit, r, effects, columns) {
  sources <- id_sources(fit)
  is_measure <- vapply(columns, function(x) is.numeric(x) || is_time(x), TRUE) &
    !names(columns) %in% c(sources$declared, factor_columns(fit$model, r))
  is_id <- names(columns) %in% possible_ids(sources) & !is_measure
  usable <- names(columns)[!is_id & vapply(columns, NCOL, 0L) == 1]
  is_usable <- function(names) length(names) %in% 1:2 && all(names %in% usable)
  if (is.null(effects)) {
    terms <- lapply(term_labels(effect_formula(fit, r)), function(x) all.vars(str2lang(x)))
    effects <- Filter(is_usable, unique(lapply(terms, intersect, names(columns))))
  } else {
    effects <- if (is_text(effects)) strsplit(effects, " *: *")
  }
  if (length(effects) == 0 || !all(vapply(effects, is_usable, TRUE))) {
    abort_heritwin(c(
      "{.arg effects} must name a covariate of the model, or two as in {.val age:sex}.",
      i = if (length(usable) > 0) "It has {.field {usable}}." else "It has none to show."
    ))
  }
  # A curve needs its numbers along the axis.
  effects <- lapply(effects, function(names) names[order(!is_measure[names])])
  stats::setNames(effects, vapply(effects, paste, "", collapse = ":"))
}

factor_columns <- function(model, r) {
  levels <- model$responses[[r]]$predictors$mu$recipe$levels
  terms <- grep("^(as[.])?(factor|ordered|character)[(]", names(levels), value = TRUE)
  all.vars(as.expression(lapply(terms, str2lang)))
}

# The values that a column takes along the axis (`role` 1), between curves (2), or held still (3).
grid_values <- function(x, role, is_factor) {
  if (NCOL(x) > 1) {
    return(t(colMeans(x)))
  }
  is_few <- role < 3 & vctrs::vec_unique_count(x) <= 3
  if (any(is_factor, is_few, !is.numeric(x) & !is_time(x))) {
    return(utils::head(vctrs::vec_sort(vctrs::vec_unique(x)), c(Inf, Inf, 1)[role]))
  }
  at <- function(shares) stats::quantile(as.double(x), shares, names = FALSE)
  values <- switch(role,
    seq(at(0.01), at(0.99), length.out = 50), unique(at(c(0.16, 0.5, 0.84))), mean(as.double(x))
  )
  if (is.numeric(x)) values else vctrs::vec_restore(values, x)
}

curve_labels <- function(x) if (is.numeric(x)) format(x, digits = 3) else as.character(x)

# Per effect, the grid with the columns that brms gives it.
effect_tables <- function(fit, effects, resp, level, ndraws = NULL) {
  r <- chosen_response(fit, resp)
  columns <- typical_columns(fit, r)
  lapply(chosen_effects(fit, r, effects, columns), function(effect) {
    values <- Map(
      grid_values, columns, match(names(columns), effect, 3),
      names(columns) %in% factor_columns(fit$model, r)
    )
    grid <- vctrs::vec_expand_grid(!!!values)
    draws <- expected_draws(fit, "typical", grid, NA, ndraws, 1, resp)
    table <- cbind(grid[effect], cond__ = factor(1), summarise_effects(t(draws), level))
    names(table)[-seq_len(length(effect) + 1)] <- c("estimate__", "se__", "lower__", "upper__")
    table$effect1__ <- grid[[effect[1]]]
    if (!is.numeric(table$effect1__) && !is_time(table$effect1__)) {
      table$effect1__ <- in_given_order(as.character(table$effect1__))
    }
    for (name in effect[-1]) table$effect2__ <- in_given_order(curve_labels(grid[[name]]))
    structure(table,
      effects = effect, response = fit$model$trait[r], surface = FALSE, categorical = FALSE,
      ordinal = FALSE, points = data.frame()
    )
  })
}

#' Conditional effects and marginal means of a Bayesian twin fit
#'
#' `plot(fit, type = "effects")` draws a typical trial of an average person, as
#' [predict()][predict.twin_hlm] gives it, against a covariate or two. The other covariates are held
#' at their mean or their first level. `brms::conditional_effects()` gives the same numbers, and its
#' own plots of them. `emmeans::emmeans()` gives marginal means and their contrasts, on the scale of
#' the effects. To summarise them it needs the \pkg{coda} package.
#'
#' @param x,object A fit from [twin_hlm()].
#' @param effects Character vector of covariates, or of pairs such as `"age:sex"`. `NULL` takes each
#'   term of the formula, and `plot()` draws the last.
#' @param prob Number between 0 and 1: the probability of the equal-tailed intervals.
#' @param ndraws Whole number: the draws to use, spread over the chains. `NULL` uses all.
#' @inheritParams predict.twin_hlm
#' @param data,trms,xlev,grid What emmeans passes.
#' @param ... For emmeans, its own arguments. Otherwise empty.
#' @return A list with a data frame per effect, of class `brms_conditional_effects`, or what emmeans
#'   asks of a model.
#' @examples
#' # Synthetic data
#' fit <- twin_hlm(RT ~ cond * age + (1 | fam / subj), stroop_synthetic, "zyg", seed = 1)
#' plot(fit, type = "effects", effects = "age:cond")
#' @name twin_hlm_effects
NULL

# nolint start: object_name_linter.
#' @rdname twin_hlm_effects
#' @exportS3Method brms::conditional_effects
conditional_effects.twin_hlm <- function(x, effects = NULL, prob = 0.95, resp = NULL, ndraws = NULL,
                                         ...) {
  tables <- effect_tables(check_method(x, ...), effects, resp, prob, ndraws)
  structure(tables, class = "brms_conditional_effects")
}

#' @rdname twin_hlm_effects
#' @exportS3Method emmeans::recover_data
recover_data.twin_hlm <- function(object, data = NULL, resp = NULL, ...) {
  object <- check_format(object)
  r <- chosen_response(object, resp)
  formula <- effect_formula(object, r)
  emmeans::recover_data(call("twin_hlm"), stats::terms(formula), NULL,
    data = data %||% typical_columns(object, r),
    params = setdiff(all.vars(formula), object$model$columns)
  )
}

# The draws at the points of the grid stand for the coefficients.
#' @rdname twin_hlm_effects
#' @exportS3Method emmeans::emm_basis
emm_basis.twin_hlm <- function(object, trms, xlev, grid, resp = NULL, ...) {
  object <- check_format(object)
  draws <- unname(expected_draws(object, "link", grid, NA, NULL, 1, resp))
  family <- family_of(object$model$responses[[chosen_response(object, resp)]])
  can_be_undone <- family$scale != "identity" && length(family$typical_needs) == 0
  list(
    X = diag(ncol(draws)), bhat = colMeans(draws), nbasis = matrix(NA), V = stats::cov(draws),
    dffun = function(k, dfargs) Inf, dfargs = list(), post.beta = draws,
    misc = if (can_be_undone) list(tran = family$scale, inv.lbl = "response") else list()
  )
}
# nolint end
