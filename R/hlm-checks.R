#' Check and compare Bayesian twin fits
#'
#' * `pp_check()` plots the data beside data replicated by [posterior_predict()][predict.twin_hlm].
#' * `log_lik()` gives each family's log-likelihood, with its latent effects integrated out, on the
#'   scale of the response itself. Fits of different families can therefore be compared, such as
#'   `lognormal` and `exgaussian`, provided that they have the same rows.
#' * `loo()` estimates how well the model would predict a family that it has not seen. Pass several
#'   results to [loo::loo_compare()].
#'
#' `pp_check()` censors the replicates as the data were. Of a very large study it shows evenly
#' spaced families, and says how many. Its curves keep to the range of the data. For `wiener`, times
#' at the lower boundary are negative, so the plot shows the decisions too.
#'
#' `loo()` is leave-one-out cross-validation by family, approximated by importance sampling. Where
#' the approximation fails for a family (a Pareto k above 0.7), it fits the model again without that
#' family. Otherwise its estimates are those that [loo::loo()] gives for the matrix of `log_lik()`,
#' which it never has to hold.
#'
#' `log_lik()` and `loo()` take all responses together. They treat any crossed effects, such as
#' those of items, as known. That is nearly true for a new family that sees the same items.
#'
#' The integral over the latent effects is exact for gaussian and log-normal trials without a
#' response window. Otherwise it is estimated by importance sampling, from each family's Laplace
#' approximation.
#'
#' @param object,x A fit from [twin_hlm()].
#' @param type String: a plot of [bayesplot::PPC-overview] without its `ppc_` prefix. The default is
#'   `"dens_overlay"`, or `"bars"` for counts and ordered categories.
#' @param group String: the name of one of the model's columns, for the grouped plots. Ids
#'   are shown as running numbers.
#' @param ndraws Whole number: the draws to use, spread over the chains. `NULL` uses all, or for
#'   `pp_check()` a number that suits the plot.
#' @param resp String: which of several responses. `NULL` is the first.
#' @param samples Whole number: the importance samples per family and draw.
#' @param refits Whole number: the most refits that `loo()` makes, starting with the worst family.
#' @inheritParams twin_hlm
#' @param ... For `pp_check()`, arguments of the bayesplot function. Otherwise empty.
#' @return A ggplot, a draws by families matrix whose columns are named by family id, or a
#'   [loo::loo()] result.
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(mz = 40, dz = 40, trials = 10, sd = 0.2, family = "lognormal", seed = 1)
#' skewed <- twin_hlm(y ~ 1 + (1 | fam / subj), trials, zyg = "zyg", family = "lognormal", seed = 1)
#' normal <- update(skewed, family = "gaussian")
#' pp_check(normal)
#' loo::loo_compare(list(lognormal = loo(skewed), gaussian = loo(normal)))
#' @name twin_hlm_checks
NULL

#' @rdname twin_hlm_checks
#' @export
pp_check.twin_hlm <- function(object, type = NULL, ndraws = NULL, group = NULL, seed = NULL,
                              resp = NULL, ...) {
  object <- check_format(object)
  r <- chosen_response(object, resp)
  is_count <- family_of(object$model$responses[[r]])$support %in% c("count", "ordered")
  choices <- grep("^ppc_loo|_data$|_km_", bayesplot::available_ppc(), value = TRUE, invert = TRUE)
  type <- check_choice(
    type %||% if (is_count) "bars" else "dens_overlay", sub("ppc_", "", choices), "type"
  )
  plot <- getExportedValue("bayesplot", paste0("ppc_", type))
  unknown <- setdiff(...names(), names(formals(plot)))
  if (length(unknown) > 0) {
    abort_heritwin("{.fn bayesplot::ppc_{type}} does not take {.arg {unknown}}.")
  }
  if (is.null(group) == "group" %in% names(formals(plot))) {
    abort_heritwin(c(
      "{.arg group} and a {.arg type} that ends in {.val _grouped} each need the other.",
      i = "For example, write {.code type = \"stat_grouped\", group = \"cond\"}."
    ))
  }
  shows_each_draw <- grepl("overlay|hist|dens|freqpoly|boxplot|scatter$|error_binned", type)
  ndraws <- ndraws %||% min(if (shows_each_draw) 10 else 200, draw_count(object))
  most_rows <- if (shows_each_draw) 1e6 else 1e7
  rows <- fitted_rows(object$model, r, NULL, most_rows / length(chosen_draws(object, ndraws)))
  arguments <- list(
    y = rows$values$y * if (is.null(rows$values$dec)) 1 else 2 * rows$values$dec - 1,
    yrep = censor_like(replicate_rows(object, r, rows, ndraws, seed, 1), rows$values)
  )
  is_curve <- grepl("^(dens|ecdf|hist|freqpoly)", type)
  ends <- grDevices::extendrange(arguments$y, f = 0.05)
  # One far replicate would leave the data a corner of the plot, and few points of its grid.
  if (is_curve) arguments$yrep[] <- keep_near(arguments$yrep, ends)
  if (!is.null(group)) arguments$group <- column_to_draw(object, group, "group")[rows$names]
  arguments <- c(arguments, list(...))
  if (is_string(arguments[["x"]])) {
    arguments$x <- column_to_draw(object, arguments[["x"]], "x")[rows$names]
  }
  drawn <- rethrow_as_heritwin(rlang::inject(plot(!!!arguments)), "Cannot draw {.val {type}}.")
  drawn <- without_raw_values(drawn + check_labels(object, r, type, rows$note))
  if (is_curve) drawn$coordinates <- ggplot2::coord_cartesian(ends, expand = FALSE)
  standalone_plot(drawn)
}

keep_near <- function(x, ends) pmin(pmax(x, ends[1] - diff(ends) / 2), ends[2] + diff(ends) / 2)

check_labels <- function(fit, r, type, note) {
  trait <- masked(fit, trait = fit$model$trait[r])$trait
  if (family_is(fit$model$family[r], "signed")) {
    trait <- paste(trait, "(negative at the lower boundary)")
  }
  heights <- c(dens = "Density", ecdf = "Share at or below", hist = "Count", freqpoly = "Count",
    bars = "Count"
  )
  kind <- sub("_.*", "", type)
  axes <- if (kind %in% names(heights)) {
    list(x = trait, y = heights[[kind]])
  } else if (kind %in% c("boxplot", "violin", "intervals", "ribbon")) {
    list(y = trait)
  }
  # bayesplot's theme hides the titles of some axes.
  titles <- lapply(axes, function(title) ggplot2::element_text())
  names(titles) <- sprintf("axis.title.%s", names(axes))
  if (!is.null(axes$y)) titles$axis.title.y <- ggplot2::element_text(angle = 90)
  list(ggplot2::labs(!!!axes, caption = note), do.call(ggplot2::theme, titles))
}

# One deadline, or one floor, applies to every trial. Limits that vary are known only where they
# were met. An interval is shown by its lower end, as the data are.
censor_like <- function(replicates, values) {
  for (side in intersect(c(-1, 1), values$cens)) {
    met <- values$cens == side
    limit <- unique(values$y[met])
    if (length(limit) > 1) limit <- ifelse(met, values$y, side * Inf)
    replicates[] <- side * pmin(side * replicates, side * rep(limit, each = nrow(replicates)))
  }
  for (row in which(values$cens == 2)) {
    inside <- replicates[, row] > values$y[row] & replicates[, row] < values$y2[row]
    replicates[which(inside), row] <- values$y[row]
  }
  replicates
}
