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

# Whether the intervals of all shares take about a second or less, by a rough count of operations.
is_quick_to_profile <- function(built, quantities) {
  data <- built$data
  if (!all(is_exact(data))) {
    work <- estimator_of(data)$work(data) + 50 * length(built$estimates)^2
    return(nrow(quantities) * work < 1e8)
  }
  per_family <- !is.null(data$errors) || ncol(built$structure$personal) > 0
  cells <- ncol(data$y) * nrow(data$y) / length(data$weight)
  blocks <- if (per_family) nrow(data$y) else vctrs::vec_unique_count(is.na(data$y))^1.5
  evaluation <- min(blocks, length(data$weight)) * (cells^3 + 300) * 2 + ncol(built$location$x)^3 +
    built$structure$size^2 * if (structure_of(built$model)$is_unrestricted) 5 else 50
  if (has_kin(data)) {
    size <- tabulate(data$people$family)[!duplicated(data$related$pattern)] * ncol(data$y)
    evaluation <- evaluation * is.null(built$kernels$route) +
      if (is.null(built$kernels$route)) sum(size^3) else 300 * length(data$y)
  }
  nrow(quantities) * evaluation < 5e7
}

# The shares, and the twin correlations as observed and as implied.
resemblance <- function(fit, level, always_profile) {
  built <- rebuild_model(fit)
  quantities <- relation_quantities(built)
  is_profiled <- always_profile || is_quick_to_profile(built, quantities)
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
  if (!is.null(fit$data$moderators)) shown <- work_out(share_quantities(at_moderators(built, fit)))
  observed <- observed_correlations(fit)
  list(
    heritability = shown, level = if (is_profiled) level,
    correlations = correlation_comparison(observed, shares),
    note = if (any(observed$is_empty)) no_estimate_note,
    cautions = c(model_cautions(fit, observed), cousins_caution(fit, observed, shares)),
    kind = leading_kind(fit$data)$correlations(fit$data)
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
    show(paste0("Shares of the variance", ending), shares)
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
    "Likelihood-ratio tests.", same_legend(tests), "Those against a mixture are one-sided, and the",
    "intervals above are two-sided:"
  )), tests, digits)
  invisible(x)
}
