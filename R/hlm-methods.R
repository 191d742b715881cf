#' Methods for Bayesian twin fits
#'
#' * `print()` and `summary()` show who was analysed, the heritability table and any problem with
#'   the sampler. `summary()` adds the parameters. Like a [report][twin_report], they leave out
#'   whatever is named after an id, such as the coefficients of `factor(mother)`. `tidy()` has it.
#' * `coef()`, `vcov()` and `confint()` give the posterior medians, covariance and equal-tailed
#'   intervals of the fixed effects. `fixef()` gives their `estimate`, `sd`, `lower` and `upper`.
#' * `tidy()` lists the shares and every parameter under broom's column names, and `glance()` the
#'   fit's size and diagnostics.
#' * `posterior::as_draws()` and its relatives give the draws of every parameter, and of every row
#'   of [heritability()] under names such as `h2[con]`. So does `as.data.frame()`.
#' * `nobs()` counts rows. `update()` refits with the arguments given changed. A fit keeps only its
#'   own columns, so a new covariate needs `data`, unless the data frame still has its old name.
#' * `logLik()` is evaluated at the posterior means with the latent effects integrated out, so
#'   `AIC()` and `BIC()` are approximate. Compare fits with [loo()][twin_hlm_checks].
#'
#' Latent SDs and correlations refer to a person's mean `level` and to the contrasts or slopes; see
#' [twin_hlm_priors].
#'
#' @param x,object A fit from [twin_hlm()].
#' @inheritParams twin_sem_methods
#' @param summary Logical: whether to summarise the draws.
#' @param ... For `update()`, arguments of [twin_hlm()]. Otherwise empty.
#' @return What the generic usually returns.
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(mz = 100, dz = 100, trials = 10, seed = 1)
#' fit <- twin_hlm(y ~ 1 + (1 | fam / subj), trials, zyg = "zyg", seed = 1)
#' summary(fit)
#' draws <- posterior::as_draws_df(fit)
#' mean(draws$`h2[y]` > 0.3)
#' @name twin_hlm_methods
NULL

hlm_heading <- function(fit) {
  settings <- fit$settings
  formulas <- vapply(fit$arguments$formula, deparse1, "")
  c(
    sprintf(
      "Bayesian twin model: %s %s, %s structure", paste(fit$model$family, collapse = " and "),
      if (length(fit$model$family) > 1) "families" else "family", fit$model$structure
    ),
    strwrap(paste("Formula:", paste(formulas, collapse = ", ")), exdent = 2),
    if (is.null(fit$sampler)) {
      sprintf("Draws: %s from the prior alone", format_count(draw_count(fit)))
    } else {
      sprintf(
        "Draws: %s of %s, after a warm-up of %s; R-hat at most %.3f; %s divergent",
        count_of(settings$chains, "chain"), format_count(settings$draws),
        format_count(settings$warmup), fit$convergence$rhat, format_count(fit$convergence$divergent)
      )
    }
  )
}

print_problems <- function(problems) {
  if (length(problems) > 0) {
    writeLines(c("", unconverged_banner, strwrap(problems, indent = 2, exdent = 2)))
  }
}

#' @rdname twin_hlm_methods
#' @export
print.twin_hlm <- function(x, digits = 3, ...) {
  x <- check_method(x, ...)
  shown <- masked(x,
    census = x$census, heading = hlm_heading(x), table = x[["shares"]] %||% heritability(x),
    problems = x$convergence$problems
  )
  print_result(shown, shown$heading, shares_to_print(shown$table), digits)
  print_unresolved_note(shown$table)
  print_problems(shown$problems)
  invisible(x)
}

#' @rdname twin_hlm_methods
#' @export
summary.twin_hlm <- function(object, level = 0.95, ...) {
  object <- check_method(object, ...)
  shown <- masked(object,
    census = object$census, heading = hlm_heading(object), level = level,
    heritability = heritability(object, level), problems = object$convergence$problems,
    tables = list(parameters = parameter_summary(object, level))
  )
  structure(c(shown[names(shown) != "tables"], shown$tables), class = "summary.twin_hlm")
}

parameter_summary <- function(fit, level = 0.95) {
  draws <- parameter_draws(fit)[fit$model$parameters$class != "s"]
  data.frame(term = names(draws), summarise_intervals(draws, level), summarise_mixing(draws))
}

#' @export
print.summary.twin_hlm <- function(x, digits = 3, ...) {
  check_no_dots(...)
  check_count(digits, 0, 15)
  print(x$census)
  writeLines(
    c("", x$heading, "", sprintf("Heritability (median and %s%% interval):", 100 * x$level))
  )
  print_table(shares_to_print(x$heritability), digits)
  print_unresolved_note(x$heritability)
  writeLines(c("", "Parameters:"))
  shown <- x$parameters
  values <- c("estimate", "lower", "upper")
  shown[values] <- lapply(shown[values], formatC, digits = max(digits, 1), format = "g", flag = "#")
  print_table(shown, digits)
  writeLines(strwrap(x$method, exdent = 2))
  print_problems(x$problems)
  invisible(x)
}

#' @rdname twin_hlm_methods
#' @export
tidy.twin_hlm <- function(x, conf.int = TRUE, conf.level = 0.95, ...) { # nolint
  x <- check_method(x, ...)
  check_flag(conf.int)
  shares <- share_draws(x)
  parameters <- parameter_draws(x)
  draws <- unname(c(shares$draws, parameters))
  intervals <- summarise_intervals(draws, check_probability(conf.level))
  table <- data.frame(
    effect = c(shares$table$effect, c("", x$model$trait)[parameter_responses(x$model) + 1]),
    term = c(shares$table$component, names(parameters)), estimate = intervals$estimate,
    std.error = vapply(draws, stats::sd, 0), conf.low = intervals$lower,
    conf.high = intervals$upper, summarise_mixing(draws),
    status = c(share_status(shares, x), rep("ok", length(parameters)))
  )
  labels <- shares$table[!names(shares$table) %in% c("effect", "component")]
  rows <- c(seq_len(nrow(labels)), rep(NA, length(parameters)))
  table <- vctrs::vec_cbind(table[1], vctrs::vec_slice(labels, rows), table[-1])
  table[conf.int | !startsWith(names(table), "conf.")]
}

# Correlations belong to no one response, unless there is only one.
parameter_responses <- function(model) pmax(model$parameters$response, length(model$trait) == 1)

parameter_draws <- function(fit) {
  positions <- stats::setNames(seq_len(dim(fit$draws)[3]), dimnames(fit$draws)[[3]])
  lapply(positions, function(i) matrix(fit$draws[, , i], nrow(fit$draws)))
}

#' @rdname twin_hlm_methods
#' @export
glance.twin_hlm <- function(x, ...) {
  x <- check_method(x, ...)
  found <- x$convergence
  data.frame(
    family = toString(x$model$family), structure = x$model$structure, nobs = stats::nobs(x),
    people = x$census$people, families = sum(x$census$families$families), draws = draw_count(x),
    rhat = found$rhat %||% NA, ess_bulk = found$ess_bulk %||% NA,
    divergent = found$divergent %||% NA,
    converged = if (is.null(found)) NA else length(found$problems) == 0
  )
}

coefficient_draws <- function(fit) {
  model <- fit$model
  draws <- position_draws(fit, parameter_positions(model, c("gap", "b")))
  response <- model$responses[[1]]
  is_plain <- length(model$responses) == 1 && is.null(response$categories)
  if (is_plain) {
    return(`colnames<-`(draws, rownames(response$predictors$mu$to_user)))
  }
  `colnames<-`(draws, sub("^b_", "", colnames(draws)))
}

#' @rdname twin_hlm_methods
#' @export
coef.twin_hlm <- function(object, ...) {
  object <- check_method(object, ...)
  apply(coefficient_draws(object), 2, stats::median)
}

#' @rdname twin_hlm_methods
#' @export
fixef.twin_hlm <- function(object, summary = TRUE, level = 0.95, ...) {
  object <- check_method(object, ...)
  draws <- coefficient_draws(object)
  if (!check_flag(summary)) {
    return(draws)
  }
  data.frame(summarise_effects(t(draws), level), row.names = colnames(draws))
}

#' @rdname twin_hlm_methods
#' @export
vcov.twin_hlm <- function(object, ...) {
  object <- check_method(object, ...)
  stats::cov(coefficient_draws(object))
}

#' @rdname twin_hlm_methods
#' @export
confint.twin_hlm <- function(object, parm, level = 0.95, ...) {
  object <- check_method(object, ...)
  draws <- coefficient_draws(object)
  draws <- draws[, check_parm(parm, colnames(draws)), drop = FALSE]
  tails <- interval_tails(level)
  `colnames<-`(t(apply(draws, 2, stats::quantile, tails)), paste(signif(100 * tails, 4), "%"))
}

#' @rdname twin_hlm_methods
#' @export
update.twin_hlm <- function(object, formula., ...) { # nolint: object_name_linter.
  object <- check_format(object)
  arguments <- object$arguments
  if (!missing(formula.)) {
    given <- with_brms_names(rlang::enquo(formula.))
    if (inherits(given, "brmsformula")) arguments$family <- given$family %||% arguments$family
    if (rlang::is_formula(given, lhs = FALSE)) rlang::f_lhs(given) <- quote(.)
    given <- formula_list(given)
    given[[1]] <- update_hlm_formula(arguments$formula[[1]], given[[1]])
    arguments$formula[seq_along(given)] <- given
  }
  changes <- rlang::enquos(...)
  refit(object, twin_hlm, arguments, lapply(changes, with_brms_names), object$data, parent.frame())
}

#' @export
formula.twin_hlm <- function(x, ...) check_format(x)$arguments$formula[[1]]

# update.formula() would drop the brackets around group terms, so the dots are filled in as they
# stand.
update_hlm_formula <- function(old, new) {
  fill <- function(side) do.call(substitute, list(new[[side]], list(. = old[[side]])))
  env <- list2env(as.list(environment(old)), parent = environment(new))
  rlang::new_formula(fill(2), fill(3), env)
}

#' @rdname twin_hlm_methods
#' @exportS3Method posterior::as_draws
as_draws.twin_hlm <- function(x, ...) { # nolint: object_name_linter.
  x <- check_method(x, ...)
  shares <- share_draws(x)$draws
  names <- c(names(shares), x$model$parameters$name, if (!is.null(x$sampler)) "lp__")
  names <- c(names, dimnames(x[["prior_draws"]])[[3]])
  values <- c(unlist(shares, use.names = FALSE), x$draws, x$sampler[, , "lp__"], x$prior_draws)
  posterior::as_draws_array(
    array(values, c(dim(x$draws)[1:2], length(names)), list(NULL, NULL, names))
  )
}

#' @export
as.data.frame.twin_hlm <- function(x, row.names = NULL, optional = FALSE, ...) { # nolint
  draws <- check_row_names(row.names, as.data.frame(posterior::as_draws_df(x)))
  as.data.frame(draws, row.names, optional, ...)
}
