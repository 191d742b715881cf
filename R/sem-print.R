# Printed fits and their summaries.

model_title <- function(fit) {
  model <- fit$model
  name <- c(u = "Twin-correlation", flex = "Zygosity-specific", sat = "Saturated")[model$type]
  c(
    paste0(
      if (is.na(name)) model_name(model) else model_name(model, name),
      sprintf(" %s", from_kinds(fit$data, "adjective")), " model by ",
      estimator_of(fit$data)$method, factors_phrase(model),
      if (!is.null(model$components) && !model$bounded) ", with unbounded variances",
      if (!is.null(fit$data$errors)) ", with known errors"
    ),
    paste("Formula:", vapply(c(fit$data$formula), deparse1, "")),
    if (!is.null(model$syntax)) paste("Model:", gsub("\\s*\n\\s*", "; ", trimws(model$syntax))),
    if (!is.null(model$components)) mating_title(fit$data),
    if (!is.null(model$times)) paste("Times:", toString(model$times)),
    equality_note(fit), moderation_note(fit),
    from_kinds(fit$data, "notes"), estimator_of(fit$data)$notes(fit$data),
    interval_note(uses_sandwich(fit))
  )
}

interval_note <- function(robust) {
  paste("Intervals and tests: profile likelihood", if (robust) "with robust (sandwich) scaling")
}

fit_statistics <- function(fit) {
  full <- by_maximum_likelihood(fit)
  effective <- full[["effective_df"]]
  likelihood <- paste0(
    sprintf("%s %.2f on %d parameters", estimator_of(fit$data)$statistic, full$loglik, fit$df),
    sprintf(", in effect %.1f", effective),
    sprintf("; AIC %.1f, BIC %.1f", stats::AIC(full), stats::BIC(full)),
    if (is_restricted(fit$data)) ", all by maximum likelihood",
    if (!is.null(effective)) ", comparable only among such fits"
  )
  c(likelihood, no_variance_note(fit), if (!fit$converged) unconverged_banner)
}

coefficients_title <- function(fit) {
  has_totals <- "total" %in% fit_coefficients(fit)[["kind"]]
  paste0("Coefficients", if (has_totals) ", as total effects unless they are marked direct")
}

# The printed fit says that it has not converged, so no further warning is needed.
quietly_if_unconverged <- function(fit, code) if (fit$converged) code else suppressWarnings(code)

# A print has intervals if they take no more operations than these, or about half a second.
most_printed_work <- 1.2e9
# Merely to list more pairs of values than these would take too long.
most_printed_pairs <- 3e5

# Whether the limits of these tables of `quantities` are known, or were quick to find.
are_quick_to_profile <- function(built, quantities, level) {
  data <- built$data
  cells <- if (is_divided(data)) family_counts(data, !is.na(data$y))
  if (sum(choose(as.double(cells), 2)) > most_printed_pairs || is_stand_in(data)) {
    return(FALSE)
  }
  quantities <- bind_quantities(lapply(quantities, `[`, quantity_fields))
  cores <- getOption("mc.cores", 2)
  !is.null(known_intervals(built, quantities, critical_deviance(level), cores, most_printed_work))
}

# The shares, and the twin correlations as observed and as implied.
resemblance <- function(fit, level, always_profile) {
  built <- rebuild_model(fit)
  quantities <- relation_quantities(built)
  at_points <- if (!is.null(fit$data$moderators)) share_quantities(at_moderators(built, fit))
  is_profiled <- always_profile || are_quick_to_profile(built, list(quantities, at_points), level)
  work_out <- function(quantities) {
    if (!is_profiled) {
      return(estimate_quantities(built, quantities))
    }
    cores <- getOption("mc.cores", 2)
    quietly_if_unconverged(fit, profile_quantities(built, quantities, level, cores))
  }
  shares <- work_out(quantities)
  distant <- setdiff(named_relations(built$kernels$pairs$relation), c("MZ", "DZ"))
  shown <- shares[!shares$component %in% paste0("r", distant), ]
  if (!is.null(at_points)) shown <- work_out(at_points)
  observed <- observed_correlations(fit)
  list(
    heritability = shown, level = if (is_profiled) level,
    correlations = correlation_comparison(observed, shares),
    note = if (any(observed$is_empty)) no_estimate_note,
    cautions = c(model_cautions(fit, observed), cousins_caution(fit, observed, shares)),
    kind = leading_kind(fit$data)$correlations(fit$data),
    is_falconer = is.null(fit$model$components)
  )
}

print_resemblance <- function(x, digits) {
  limits <- if (is.null(x$level)) c("lower", "upper")
  show <- function(title, table) {
    writeLines(strwrap(title, getOption("width")))
    print_table(table[setdiff(names(table), limits)], digits)
    writeLines("")
  }
  intervals <- sprintf(", with %s%% intervals:", format(100 * x$level))
  shares <- x$heritability[!x$heritability$component %in% c("rMZ", "rDZ"), ]
  if (nrow(shares) > 0) {
    ending <- c(intervals, " (heritability() adds intervals):")[1]
    method <- if (isTRUE(x[["is_falconer"]])) " by Falconer's formulas, which can pass 0 or 1"
    show(paste0("Shares of the variance", method, ending), shares)
  }
  if (!is.null(x$correlations)) {
    title <- paste(x$kind, "correlations after covariates, as observed and as the model implies")
    show(paste0(title, c(intervals, ":")[1]), x$correlations)
  }
  writeLines(strwrap(c(x[["note"]], x$cautions), getOption("width"), exdent = 2))
}

#' @rdname twin_sem_methods
#' @export
print.twin_sem <- function(x, digits = 3, ...) {
  fit <- check_method(x, ...)
  check_count(digits, 0, 15)
  shown <- masked(
    fit,
    title = model_title(fit), census = fit$census, resemblance = resemblance(fit, 0.95, FALSE)
  )
  print_result(shown["census"], shown$title, NULL, digits, fit_statistics(fit))
  print_resemblance(shown$resemblance, digits)
  invisible(x)
}

#' @rdname twin_sem_methods
#' @export
summary.twin_sem <- function(object, level = 0.95, ...) {
  fit <- check_method(object, ...)
  summary <- sem_summary(fit, check_probability(level))
  structure(summary_without_ids(summary, fit), class = "summary.twin_sem")
}

# With every name as it is. A report looks the traits up by those, and hides ids afterwards.
sem_summary <- function(fit, level) {
  local_wait("Summarising")
  local_memory(fit)
  summary <- c(resemblance(fit, level, TRUE), list(
    census = fit$census, model = c(model_title(fit), fit_statistics(fit)),
    variances = if (!all(is_liability(fit$data))) do.call(cbind, lapply(fit$components, diag)),
    coefficients = coefficient_table(fit), coefficients_title = coefficients_title(fit),
    converged = fit$converged
  ))
  summary$census <- with_choices(summary$census, balance_choice(summary$cautions))
  if (fit$converged) {
    summary$tests <- stats::anova(fit)
    if (length(binary_traits(fit$data)) > 0) summary$concordance <- sem_concordance(fit, level)
    if (!structure_of(fit$model)$is_unrestricted) summary$paths <- twin_paths(fit, TRUE, level)
  }
  summary
}

summary_without_ids <- function(summary, fit) {
  others <- summary[names(summary) != "coefficients"]
  shown <- masked(fit, others = others, tables = summary["coefficients"])
  summary[names(others)] <- shown$others
  summary$coefficients <- shown$tables$coefficients %||% summary$coefficients[0, ]
  summary$model <- c(summary$model, shown$method)
  summary
}

#' @export
print.summary.twin_sem <- function(x, digits = 3, ...) {
  check_no_dots(...)
  check_count(digits, 0, 15)
  print(x$census)
  writeLines(c("", strwrap(x$model, getOption("width"), exdent = 2), ""))
  print_resemblance(x, digits)
  section <- function(title, table, digits) {
    if (NROW(table) > 0) {
      writeLines(strwrap(title, getOption("width")))
      print_table(table, digits)
      writeLines("")
    }
  }
  if (length(c(x[["note"]], x$cautions)) > 0) writeLines("")
  concordance <- x$concordance
  if (!is.null(concordance$time)) concordance$time <- format(concordance$time)
  if (!is.null(concordance)) names(concordance) <- sub("estimate", "implied", names(concordance))
  section(
    "Concordance for the higher level, as counted and as implied at the average covariates:",
    concordance, digits + 1
  )
  section("Standardised paths:", x$paths, digits)
  if (!is.null(x$variances)) {
    writeLines("Variances:")
    colnames(x$variances) <- sub(":across (.*)", ":\\1 (covariance)", colnames(x$variances))
    print(x$variances, digits = digits + 1)
    writeLines("")
  }
  if (nrow(x$coefficients) > 0) {
    writeLines(paste0(x[["coefficients_title"]] %||% "Coefficients", ":"))
    coefficients <- as.matrix(x$coefficients[-1])
    rownames(coefficients) <- x$coefficients$term
    stats::printCoefmat(coefficients, digits + 1, signif.stars = FALSE, has.Pvalue = TRUE)
    writeLines("")
  }
  columns <- intersect(c("model", "chisq", "df", "p.value", "reference"), names(x$tests))
  tests <- x$tests[!is.na(x$tests$against), columns]
  section(paste(collapse = " ", c(
    "Likelihood-ratio tests.", same_legend(tests), "A test whose reference is a mixture of",
    "chi-squares is one-sided, whereas the intervals above are two-sided:"
  )), tests, digits)
  invisible(x)
}
