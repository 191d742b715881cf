#' The bootstrap of a twin model
#'
#' Draws families with replacement, fits the model again to each such sample, and gives percentile
#' intervals for any function of the fit.
#'
#' MZ families, DZ families and the others are each drawn from their own kind, within each group, so
#' every sample has the study's design. Kinds with fewer than 20 families are pooled. The fit to one
#' sample is called a replicate. It starts from the original estimates, and its factors keep their
#' signs and order. Replicates that fail are counted and left out.
#'
#' @section When to prefer the profile intervals:
#' The bootstrap is not valid for a variance at its bound of zero, such as that of an absent C, nor
#' for what depends on it. The result says where that happens in over 2.5% of the replicates. Then
#' report the intervals of [heritability()], or bootstrap a fit with `bounded = FALSE`.
#'
#' @section Speed:
#' A replicate copies no data, and only gives the families new weights. The replicates are spread
#' over the `cores`, or after `future::plan("multisession")` over its workers. The result is the
#' same either way.
#'
#' A `statistic` that needs only the estimates, from `coef()`, [heritability()], [genetic_cor()] or
#' [twin_paths()], takes a few milliseconds a replicate. One that needs the data again, as for an
#' interval, a test or `update()`, gets a whole new fit. In that fit, each family's weight is the
#' number of times that it was drawn.
#'
#' @param fit A fit from [twin_sem()].
#' @param statistic Function that takes a fit and returns named numbers. `NULL` gives the shares,
#'   the correlations between traits, the paths of any `model`, and the coefficients.
#' @param replicates Whole number: the samples to draw.
#' @inheritParams twin_hlm
#' @inheritParams heritability
#' @param x,object A result of `twin_bootstrap()`.
#' @param parm Character or numeric vector: the terms wanted. The default is all.
#' @param ... Must be empty.
#' @return A `twin_bootstrap` object. `as.data.frame()` and `tidy()` give a row per `term`, with the
#'   fit's own `estimate`, the `lower` and `upper` limits, the `std.error`, and the number of
#'   `replicates` in which the term had a value. The element `draws` is the replicates x terms
#'   matrix, and `failed` counts its empty rows. `plot()` draws a histogram per term.
#' @examples
#' # Synthetic data
#' people <- twin_simulate(mz = 500, dz = 500, seed = 1)
#' fit <- twin_sem(y ~ 1, people, id = "fam", zyg = "zyg")
#' twin_bootstrap(fit, seed = 1)
#'
#' genes_over_home <- function(fit) {
#'   shares <- heritability(fit)$estimate
#'   c(difference = shares[1] - shares[2])
#' }
#' twin_bootstrap(fit, genes_over_home, replicates = 100, seed = 1)
#' @export
twin_bootstrap <- function(fit, statistic = NULL, replicates = 1000, seed = NULL, level = 0.95,
                           cores = getOption("mc.cores", 2), ...) {
  check_no_dots(...)
  fit <- check_has_people(check_result(fit, "twin_sem"))
  if (!fit$converged) abort_heritwin("{.arg fit} did not converge. Fit a smaller model first.")
  if (!is.null(statistic) && !is.function(statistic)) {
    abort_heritwin("{.arg statistic} must be a function that takes a fit, or `NULL`.")
  }
  check_probability(level)
  check_count(replicates, 2, max_resamples)
  check_count(cores, max = max_cores)
  seed <- resolve_seed(seed)
  plan <- withr::with_seed(seed, bootstrap_plan(fit, statistic, seed))
  check_held(replicates, length(plan$estimate), "Use fewer replicates or a shorter statistic.")
  found <- run_bootstrap(plan, replicates, cores)
  bootstrap_result(plan, found, level)
}

# What every replicate needs. The model `is_reweighted` in the engine, or else fitted afresh.
bootstrap_plan <- function(fit, statistic, seed) {
  plan <- list(
    fit = fit, statistic = statistic, seed = seed, kind = family_kinds(fit$data),
    copies = family_copies(fit$data),
    is_reweighted = !identical(rebuild_model(fit)$kernels$route, "sparse")
  )
  plan$estimate <- first_statistic(statistic %||% usual_statistic, fit)
  if (!is.null(statistic) && plan$is_reweighted) {
    # A statistic that gives the same without the data needs only each replicate's estimates.
    values <- lapply(list(fit, stand_in(fit)), function(own) {
      try(withr::with_seed(seed, suppressMessages(suppressWarnings(statistic(own)))), silent = TRUE)
    })
    plan$is_reweighted <- isTRUE(all.equal(values[[1]], values[[2]], tolerance = 1e-7))
  }
  plan
}

first_statistic <- function(statistic, fit) {
  values <- rethrow_as_heritwin(statistic(fit), "{.arg statistic} fails on {.arg fit} itself.")
  if (!(is.numeric(values) || is.logical(values)) || length(values) == 0) {
    abort_heritwin(c(
      "{.arg statistic} must return numbers, and gave {.cls {class(values)}}.",
      i = "Of a table, return one column, as in {.code heritability(fit)$estimate}."
    ))
  }
  if (all(is.na(values))) abort_heritwin("{.arg statistic} gives only {.code NA} on {.arg fit}.")
  names <- rlang::names2(c(values))
  names[!nzchar(names)] <- paste("statistic", which(!nzchar(names)))
  stats::setNames(as.double(values), make.unique(names, " "))
}

# Families with MZ twins, with DZ twins, with both or with neither, by the groups of their members.
family_kinds <- function(data) {
  copies <- family_copies(data)
  if (sum(copies) < min_free_pairs) {
    abort_heritwin(c(
      "The bootstrap needs {min_free_pairs} or more separate families, not {round(sum(copies))}.",
      i = "Report the intervals of {.fn heritability}."
    ))
  }
  people <- data$people
  pairs <- related_pairs(data$related)
  has <- function(relation) {
    seq_along(copies) %in% people$family[pairs$first[pairs$relation == relation]]
  }
  twins <- group_index(has("MZ"), has("DZ"))
  groups <- if (nlevels(people$group) > 1) rowsum(indicators(people$group), people$family) > 0
  kind <- group_index(twins, groups)
  # A scarce kind is pooled over groups, then with the other scarce ones, then with the largest.
  largest <- rep(which.max(group_sums(copies, kind)), length(kind))
  for (coarser in list(-twins, 0L * twins, largest)) {
    own <- group_index(kind)
    is_scarce <- group_sums(copies, own)[own] < min_free_pairs
    kind[is_scarce] <- coarser[is_scarce]
  }
  group_index(kind)
}

# The parts of all replicates, which are run in batches, bound together.
run_bootstrap <- function(plan, replicates, cores) {
  numbers <- seq_len(replicates)
  is_quick <- is.null(plan$statistic) && plan$is_reweighted
  parts <- if (has_workers()) {
    batches <- split(numbers, numbers %% min(4 * future::nbrOfWorkers(), 100))
    on_workers(batches, plan)
  } else if (is_quick) {
    list(run_batch(numbers, plan, cores))
  } else {
    batches <- split(numbers, (numbers - 1) %/% max(if (plan$is_reweighted) 20 else 1, 4 * cores))
    bar <- cli::cli_progress_bar("Bootstrapping", total = replicates)
    lapply(batches, function(batch) {
      on.exit(cli::cli_progress_update(length(batch), id = bar))
      run_batch(batch, plan, cores)
    })
  }
  found <- vctrs::vec_rbind(!!!unname(parts))
  vctrs::vec_slice(found, order(found$number))
}

on_workers <- function(batches, plan) {
  # What the statistic refers to, which future would not look for inside a list.
  needs <- future::getGlobalsAndPackages(quote(statistic), list2env(plan["statistic"]))
  with_progress_bar({
    tick <- progressr::progressor(length(batches))
    rethrow_as_heritwin(message = "A worker of the future plan failed, or was killed.", {
      future.apply::future_lapply(
        batches, run_ticking_batch, plan, tick,
        future.seed = NULL, future.globals = as.list(needs$globals),
        future.packages = union("heritwin", needs$packages)
      )
    })
  })
}

run_ticking_batch <- function(numbers, plan, tick) {
  on.exit(tick())
  run_batch(numbers, plan, cores = 1)
}

bootstrap_result <- function(plan, found, level) {
  draws <- `colnames<-`(found$values, names(plan$estimate))
  is_failed <- !is.na(found$problem)
  if (sum(!is_failed) < 2) {
    abort_heritwin(c(
      "Nearly every replicate failed.",
      x = "{found$problem[is_failed][1]}",
      i = if (not_converged %in% found$problem) {
        "A replicate lacks about a third of the families, and the rest may be too few for this
         model. Fit a smaller one, or report the intervals of {.fn heritability}."
      }
    ))
  }
  notes <- c(failures_note(found$problem), bound_note(found$at_bound[!is_failed, , drop = FALSE]))
  if (mean(is_failed) > 0.05) warn_heritwin(c("{notes[1]}", i = "The intervals may be too short."))
  fit <- plan$fit
  table <- bootstrap_table(plan$estimate, draws, level)
  coefficients <- fit_coefficients(replace(fit, "direct", list(NULL)))$name
  shown <- masked(
    fit,
    title = setdiff(model_title(fit), interval_note(uses_sandwich(fit))), census = fit$census,
    tables = list(table = table)
  )
  new_result(class = "twin_bootstrap", list(
    census = shown$census, table = table, shown_terms = shown$tables$table$term, draws = draws,
    failed = sum(is_failed), notes = notes, rarest_level = rarest_level(fit),
    variance_terms = if (is.null(plan$statistic)) setdiff(table$term, coefficients),
    settings = list(model = shown$title, replicates = nrow(draws), level = level, seed = plan$seed)
  ))
}

bootstrap_table <- function(estimate, draws, level) {
  limits <- apply(draws, 2, stats::quantile, (1 + c(-1, 1) * level) / 2, TRUE, FALSE, 6)
  data.frame(
    term = names(estimate), estimate, lower = limits[1, ], upper = limits[2, ],
    std.error = apply(draws, 2, stats::sd, na.rm = TRUE),
    replicates = as.integer(colSums(!is.na(draws))), row.names = NULL
  )
}

# `problems` is NA for the replicates that had none.
failures_note <- function(problems) {
  counts <- sort(table(problems), decreasing = TRUE)
  if (length(counts) > 0) {
    sprintf(
      "Of %s, %s failed and %s left out. The commonest cause: %s",
      count_of(length(problems), "replicate"), format_count(sum(counts)),
      if (sum(counts) == 1) "is" else "are", names(counts)[1]
    )
  }
}

# `at_bound` is a replicates x components matrix.
bound_note <- function(at_bound) {
  shares <- colMeans(at_bound)
  shares <- shares[shares > 0.025]
  if (length(shares) > 0) {
    paste0(
      "A variance is at its bound of zero in ",
      toString(sprintf("%.0f%% of the replicates for %s", 100 * shares, names(shares))),
      ". The bootstrap is not valid there, so report the profile intervals of heritability(), ",
      "genetic_cor() or twin_paths()."
    )
  }
}

#' @rdname twin_bootstrap
#' @export
summary.twin_bootstrap <- function(object, ...) {
  object <- check_method(object, ...)
  settings <- object$settings
  title <- sprintf(
    "Bootstrap over families, with %g%% percentile intervals from %s", 100 * settings$level,
    count_of(settings$replicates, "replicate")
  )
  table <- object$table[object$table$term %in% object$shown_terms, ]
  new_summary(object, !!title := table, notes = c(settings$model, object$notes))
}

#' @rdname twin_bootstrap
#' @export
confint.twin_bootstrap <- function(object, parm, level = 0.95, ...) {
  object <- check_method(object, ...)
  estimate <- stats::setNames(object$table$estimate, object$table$term)
  limit_matrix(bootstrap_table(estimate, object$draws, check_probability(level)), parm, level)
}

#' @rdname twin_bootstrap
#' @export
plot.twin_bootstrap <- function(x, ...) {
  x <- check_method(x, ...)
  table <- x$table[x$table$term %in% x$shown_terms & x$table$replicates > 0, ]
  check_size(nrow(table), max_plot_panels, "terms to draw", "Give {.arg statistic} fewer.")
  table$term <- in_given_order(table$term)
  values <- x$draws[, levels(table$term), drop = FALSE]
  draws <- data.frame(term = table$term[col(values)], value = c(values))[is.finite(values), ]
  line <- function(column, type) {
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data[[column]]), table, linetype = type, na.rm = TRUE
    )
  }
  standalone_plot(
    ggplot2::ggplot(draws, ggplot2::aes(.data$value)) +
      ggplot2::geom_histogram(bins = 30, fill = "#9CCBE6") +
      line("estimate", "solid") + line("lower", "dashed") + line("upper", "dashed") +
      ggplot2::facet_wrap("term", scales = "free") +
      ggplot2::labs(
        x = sprintf("The estimate, and its %g%% interval", 100 * x$settings$level), y = "Replicates"
      ) +
      plot_theme()
  )
}
