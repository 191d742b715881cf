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
#' family.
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
    abort_heritwin(
      "{.arg group} goes with, and only with, a {.arg type} that ends in {.val _grouped}."
    )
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

# Families x draws, for the parameters in `draws`, which come from engine_draws().
family_log_lik <- function(model, draws, samples, cores) {
  count <- length(model$families$pattern)
  check_held(length(draws$ids), 3 * count, "Lower {.arg ndraws}.")
  pairs <- ceiling(check_count(samples, max = max_importance_samples) / 2)
  densities <- run_engine(
    function(job) hlm_integrate_cpp(engine_spec(model), draws, pairs, job),
    "Integrating latent effects", length(draws$ids), cores
  )
  family <- group_index(model$people$family[model$units$person])
  constants <- lapply(model$responses, function(response) {
    values <- response$values
    exact <- rep_len((values$cens %||% 0) == 0, length(values$y))
    by_trial <- family_of(response)$log_constant(values, response$scale) * exact
    group_sums(c(by_trial, numeric(count)), c(family[response$unit[response$cell]], seq_len(count)))
  })
  densities + Reduce(`+`, constants)
}

# The families' numbers, named and ordered by id, so that the columns of different fits line up.
families_by_id <- function(model) {
  ids <- format_id(model$people$family_id[!duplicated(model$people$family)])
  sorted <- order(nchar(ids), ids, method = "radix")
  stats::setNames(sorted, ids[sorted])
}

#' @rdname twin_hlm_checks
#' @export
log_lik.twin_hlm <- function(object, ndraws = NULL, samples = 32,
                             cores = getOption("mc.cores", 2), ...) {
  object <- check_method(object, ...)
  draws <- engine_draws(object, chosen_draws(object, ndraws))
  densities <- family_log_lik(object$model, draws, samples, cores)
  sorted <- families_by_id(object$model)
  `colnames<-`(t(densities[sorted, , drop = FALSE]), names(sorted))
}

#' @rdname twin_hlm_checks
#' @export
loo.twin_hlm <- function(x, ndraws = NULL, samples = 32, cores = getOption("mc.cores", 2),
                         refits = 10, ...) {
  x <- check_method(x, ...)
  check_count(refits, 0)
  if (inherits(ndraws, "twin_hlm")) {
    abort_heritwin("Give {.fn loo} one fit, and compare the results with {.fn loo::loo_compare}.")
  }
  if (is.null(x$sampler)) {
    abort_heritwin("{.fn loo} needs a posterior, and this fit has only its prior.")
  }
  if (length(chosen_draws(x, ndraws)) < 10 * x$settings$chains) {
    abort_heritwin("{.fn loo} needs at least 10 draws per chain, and should have hundreds.")
  }
  result <- withCallingHandlers(importance_loo(x, ndraws, samples, cores), warning = function(w) {
    if (grepl("Pareto k diagnostic", conditionMessage(w))) invokeRestart("muffleWarning")
  })
  result <- with_refitted_families(result, x, refits, samples, cores)
  # loo_compare() warns when the hashes of two responses differ.
  y <- unlist(lapply(x$model$responses, function(response) response$values$y))
  structure(result, yhash = rlang::hash(sort(y)))
}

importance_loo <- function(fit, ndraws, samples, cores) {
  ids <- chosen_draws(fit, ndraws)
  if (length(ids) * length(fit$model$families$pattern) > 3 * numbers_per_block) {
    return(loo_in_blocks(fit, ids, samples, cores))
  }
  densities <- log_lik(fit, ndraws, samples, cores)
  chains <- if (is.null(ndraws)) fit$settings$chains else 1
  chain <- rep(seq_len(chains), each = nrow(densities) / chains)
  relative <- exp(sweep(densities, 2, apply(densities, 2, max)))
  # The posterior package warns when it caps an effective sample size, which does no harm here.
  r_eff <- suppressWarnings(loo::relative_eff(relative, chain, cores = 1))
  loo::loo(densities, r_eff = r_eff, cores = 1)
}

# loo asks for one family after another, so only a block of them is held. The relative efficiency of
# the log posterior stands for each family's, which would take a second pass.
loo_in_blocks <- function(fit, ids, samples, cores, size = numbers_per_block) {
  draws <- engine_draws(fit, ids)
  sorted <- families_by_id(fit$model)
  block <- ceiling(seq_along(sorted) / max(size %/% length(ids), 1))
  held <- list(block = 0)
  wait <- local_wait("Leaving out families", length(sorted))
  one_family <- function(data_i, ...) {
    i <- data_i[1]
    if (i %% 50 == 1) show_wait(wait, i - 1)
    if (held$block != block[i]) {
      families <- sort(sorted[block == block[i]])
      densities <- family_log_lik(only_families(fit$model, families), draws, samples, cores)
      held <<- list(block = block[i], families = families, densities = t(densities))
    }
    held$densities[, match(sorted[i], held$families)]
  }
  mixing <- suppressWarnings(posterior::ess_basic(fit$sampler[, , "lp__"])) / length(ids)
  loo::loo(function(data_i, draws) one_family(data_i),
    data = matrix(seq_along(sorted)), draws = 0, cores = 1,
    r_eff = rep(min(mixing, 1, na.rm = TRUE), length(sorted))
  )
}

#' @rdname twin_hlm_methods
#' @export
logLik.twin_hlm <- function(object, ...) {
  object <- check_method(object, ...)
  draws <- engine_draws(object, seq_len(draw_count(object)))
  draws$values <- matrix(rowMeans(draws$values))
  draws$ids <- 1L
  structure(sum(family_log_lik(object$model, draws, 1000, 1)),
    df = length(draws$values), nobs = stats::nobs(object), class = "logLik"
  )
}
