# What a report says about maximum-likelihood fits; see report_content().
# nolint start: object_name_linter.

#' @export
report_parts.twin_sem <- function(x) {
  summary <- sem_summary(x, 0.95)
  shares <- summary$heritability
  shares <- shares[!shares$component %in% c("rMZ", "rDZ"), ]
  correlations <- if (x$converged) unless_refused(genetic_cor(x))
  # The table shows which of these other models did not converge.
  comparison <- if (x$converged) suppressWarnings(
    unless_refused(twin_compare(x)), "heritwin_warning"
  )
  twins <- paste(summary$kind, "correlations after covariates: observed, and implied by the model")
  across <- cross_twin_cells(x)
  covariances <- if (!is.null(correlations)) unless_refused(genetic_cor(x, share = TRUE))
  cholesky <- if (!is.null(covariances) && is.null(summary$paths)) cholesky_paths(x)
  paths <- summary$paths %||% cholesky$paths
  list(
    title = paste("Heritability of", toString(colnames(x$data$y))), census = summary$census,
    description = table_one(x),
    problems = if (!x$converged) "The fit did not converge.", cautions = summary$cautions,
    method = c(
      describe_method(x),
      glossary(c(setdiff(shares$component, correlation_names), correlations$component)),
      across_groups_sentence(shares$component),
      if (!is.null(across)) cross_twin_sentence,
      if (!is.null(covariances)) covariance_share_sentence,
      if (!is.null(paths)) paste(c(syntax_sentence, cholesky$note), collapse = " ")
    ),
    tables = c(
      heritability_tables(
        shares, "Shares of the variance, with 95% intervals", "Other quantities"
      ),
      stats::setNames(list(twin_correlation_cells(summary$correlations, x)), twins),
      list(
        "Cross-twin cross-trait correlations" = across,
        "Correlations between traits" = correlations,
        "Shares of each covariance between traits" = covariances,
        "Concordance, with the values implied at the average covariates" = concordance_cells(
          summary$concordance, x
        )
      ),
      path_cells(paths, cholesky$title),
      rlang::list2(
        !!paste0(coefficients_title(x), ", with 95% Wald intervals") :=
          coefficient_cells(summary$coefficients)
      )
    ),
    figures = report_figures(x),
    diagnostics = c(as_sentences(fit_statistics(x)), describe_tests(comparison, summary$tests)),
    checks = c(
      list("Tests of this model's parts" = test_cells(summary$tests)),
      comparison_cells(comparison, summary$tests$model)
    )
  )
}

# The `paths` of the default model of several traits, which summary() leaves out, with their `title`
# and any `note` on the fit that they come from.
cholesky_paths <- function(fit) {
  paths <- suppressMessages(twin_paths(fit, TRUE), "heritwin_message")
  # The table of twin correlations says what sets these relatives apart.
  paths <- paths[!paths$component %in% fit$data[["offsets"]], ]
  note <- cholesky_note(fit, with_cholesky_paths(fit))
  title <- if ("=~" %in% paths$op) {
    source <- if (!is.null(note)) ', from the fit with bounded = "matrices"'
    paste0("Standardised Cholesky paths", source)
  }
  list(paths = paths, title = title, note = note)
}

covariance_share_sentence <- paste(
  "The shares of a covariance say how much of two traits' covariance each component carries. They",
  "can pass 0 or 1 where components pull in opposite directions, and have no limits where the",
  "covariance itself could be 0."
)

#' @export
report_figures.twin_sem <- function(x) {
  if ("risk" %in% names(leading_kind(x$data)$plots)) {
    types <- c(Shares = "shares", "Cumulative risk" = "risk", Concordance = "concordance")
    curves <- lapply(types, function(type) unless_refused(plot(x, type)))
    # Crosses mark the counted risks and concordances.
    curves <- Filter(length, curves)
    return(Map(report_figure, curves, has_counts = names(curves) != "Shares"))
  }
  panels <- ncol(x$data$y) * nlevels(x$data$people$group)
  moderators <- rlang::set_names(
    as.character(if (!is.null(x$data$moderators)) names(observed_moderators(x)))
  )
  curves <- lapply(moderators, function(name) report_figure(plot(x, moderator = name), 12 * panels))
  c(
    stats::setNames(curves, sprintf("Variances and shares against %s", moderators)),
    if (length(curves) == 0) list("Shares of the variance" = shares_figure(plot(x))),
    diagram_figure(unless_refused(plot(x, "paths")))
  )
}

shares_figure <- function(shares) {
  rows <- max(ggplot2::ggplot_build(shares)$layout$layout$ROW)
  report_figure(shares, height = min(2 + 1.6 * rows, 9))
}

# As wide as the page, unless its text would then be larger than the report's.
diagram_figure <- function(diagram) {
  if (!is.null(diagram)) {
    extent <- attr(diagram, "extent")
    height <- min(7 * extent[2] / max(extent[1], 42) + 0.7, 9)
    list("Path diagram" = report_figure(diagram, height = height))
  }
}

#' @export
describe_method.twin_sem <- function(x) {
  arguments <- x$arguments
  has_people <- !is_from_covariances(x$data$frame)
  lines <- model_title(x)
  c(
    as_sentences(lines[lines != interval_note(uses_sandwich(x))]),
    paste(c(
      if (has_people) estimator_of(x$data)$entry,
      describe_relatives(x),
      describe_moderation(x),
      if (has_people) if_given("Families had the weights in %s.", arguments[["weights"]]),
      if_given(
        "The squared standard errors in %s were kept out of the variance.", arguments[["se"]]
      ),
      describe_inference(x)
    ), collapse = " ")
  )
}

describe_inference <- function(fit) {
  c(
    from_kinds(fit$data, "sentence"),
    "Intervals come from the profile likelihood, and tests from likelihood ratios.",
    if (uses_sandwich(fit)) estimator_of(fit$data)$inference
  )
}

describe_moderation <- function(fit) {
  if (!is.null(fit$data$moderators)) {
    "Each path was linear in the moderators (Purcell, 2002). The means had each moderator, the
     square of a numeric one and, where relatives differed, theirs too (van der Sluis et al.,
     2012)."
  }
}

describe_relatives <- function(fit) {
  shared <- c(
    A = "MZ twins share all additive genetic variance (A), and DZ twins and siblings half.",
    C = "The shared environment (C) is common to the children of a household.",
    D = "MZ twins share all dominance (D), and DZ twins and siblings a quarter.",
    T = "The twin environment (T) is common to co-twins alone.",
    F = "Under cultural transmission (F), a child's trait gains m times each parent's.",
    E = "The unique environment (E) is each person's own."
  )
  if (!is_classical(fit$data)) {
    has_pedigree <- is.null(fit$arguments[["relatedness"]])
    source <- if (has_pedigree) "their pedigree" else "given coefficients"
    shared[c("A", "D")] <- c(
      paste0("Relatives share additive genetic variance (A) according to ", source, "."),
      "Dominance (D) is shared likewise."
    )
  }
  c(
    unname(shared[fit$model$components]),
    if (!is.null(mating_title(fit$data))) {
      "Spouses were taken to choose each other for the trait, at equilibrium (Keller et al., 2009)."
    }
  )
}

coefficient_cells <- function(table) {
  margin <- stats::qnorm(0.975) * table$std.error
  parameter_cells(data.frame(
    table[c("term", "estimate")],
    lower = table$estimate - margin, upper = table$estimate + margin, p.value = table$p.value
  ))
}

# The paths that the components share, and a table with a column per component.
path_cells <- function(paths, title = NULL) {
  if (is.null(paths)) {
    return(NULL)
  }
  keys <- data.frame(
    paths[intersect("group", names(paths))], path = paste(paths$lhs, paths$op, paths$rhs),
    paths[intersect("moderator", names(paths))]
  )
  # A1 and E1 take one row.
  own <- paths$op == "=~" & paths$component != "all" & grepl("^[ACDTE][0-9]+$", paths$lhs)
  keys$path[own] <- sub("^.", "factor ", keys$path[own])
  text <- format_estimates(paths, 2)
  is_common <- paths$component == "all"
  components <- factor(paths$component, unique(paths$component[!is_common]))
  title <- title %||% "Standardised paths and variances by component"
  rlang::list2(
    "Standardised paths and totals" = data.frame(keys, estimate = text)[is_common, ],
    !!title := spread_cells(keys, components, text)
  )
}

test_cells <- function(tests) {
  if (NROW(tests) > 0) {
    tests <- tidy(tests)[!is.na(tests$against) & !tests$df %in% 0, ]
    table <- journal_table(tests[c("model", "against", "chisq", "df", "p.value")])
    table$p.value <- paste0(table$p.value, ifelse(tests[["reference"]] %in% "mixture", "*", ""))
    table
  }
}

# The two tables of a comparison: its tests, and how well each model fits. Questions about groups
# that are `tested` elsewhere are not asked again.
comparison_cells <- function(x, tested = NULL) {
  if (!is.null(x)) {
    x <- x[!is.na(x$parameters), ]
    fit <- intersect(c("model", "parameters", "logLik", "AIC", "BIC", "CFI", "RMSEA"), names(x))
    list(
      "Tests of the assumptions, and of other models" = test_cells(
        x[!x$model %in% grep("[?]$", tested, value = TRUE), ]
      ),
      "Fit of each model" = journal_table(tidy(x)[fit])
    )
  }
}

describe_tests <- function(...) {
  has <- function(column, value) value %in% unlist(lapply(list(...), `[[`, column))
  paste(c(
    "Each model is tested by likelihood ratio against the larger model in the column \"Against\". A
     small p-value says that the smaller model fits worse.",
    if (any(startsWith(as.character(unlist(lapply(list(...), `[[`, "model"))), "Same "))) {
      "In a row such as \"Same shares?\", it says that the groups differ."
    },
    if (has("logLik", NA)) "A blank means that one of the two models could not be fitted.",
    if (has("reference", "mixture")) {
      "A test marked * is one-sided: a variance cannot be negative, so its reference is a mixture of
       chi-squares. The intervals are two-sided."
    }
  ), collapse = " ")
}

#' @export
id_sources.twin_sem <- function(x) {
  columns <- x$data$frame
  list(
    formulas = c(stats::formula(x), x$data$moderators$formula),
    columns = columns, family = replace(rep(NA, nrow(columns)), x$data$rows, x$data$people$family),
    declared = unlist(x$arguments[c("id", "person", "mother", "father", "household")]),
    group = intersect(x$arguments[["group"]], names(columns))
  )
}

across_groups_sentence <- function(components) {
  own <- correlation_names[correlation_names %in% components]
  sprintf(
    "In a row that names two groups, %s is the correlation between their %s effects on one trait.",
    own, sub("environment$", "environmental", tolower(component_titles[names(own)]))
  )
}

syntax_sentence <- "In the tables of paths, =~ is a loading, ~ a regression, ~~ a variance or a
                    covariance, and := a quantity that is worked out from those."

# Any statistic of the user's could be a coefficient, and so give a rare level away.
#' @export
report_parts.twin_bootstrap <- function(x) {
  parts <- NextMethod()
  is_screened <- !parts$tables[[1]]$term %in% x[["variance_terms"]]
  parts$tables[[1]]$fewest <- ifelse(is_screened, rarest_level(x), Inf)
  parts
}

#' @export
report_parts.twin_comparison <- function(x) {
  model <- settings_of(x)$model
  list(
    title = "Comparison of twin models", census = census_of(x),
    method = c(
      if (!is.null(model)) paste("The comparison starts from this fit.", as_sentences(model)),
      describe_tests(x), if (isTRUE(settings_of(x)$robust)) exact_estimator$inference
    ),
    tables = comparison_cells(x)
  )
}

#' @export
report_parts.twin_cor <- function(x) {
  traits <- length(unique(c(x$trait1, x$trait2)))
  components <- rlang::set_names(unique(x$component))
  members <- cluster_members(x)
  list(
    title = "Genetic correlations", census = census_of(x), settings = settings_of(x),
    method = c(describe_method(x), glossary(components), if (NROW(members) > 0) cluster_sentence),
    tables = list(
      "Clusters of genetically correlated traits" = members,
      "Correlations between traits" = with_genetic_p(format(x), x)
    ),
    figures = lapply(components, function(name) {
      report_figure(plot(x, name, cluster = NROW(members) > 0 && name == "rG"), traits + 10)
    })
  )
}

#' @export
describe_method.twin_cor <- function(x) {
  settings <- settings_of(x)
  if (is.null(settings[["type"]])) {
    return(as_sentences(settings$model))
  }
  paste(c(
    sprintf(
      "A bivariate %s model was fitted to each pair of traits by maximum likelihood, with
       profile-likelihood intervals.", toupper(settings$type)
    ),
    if (settings$inverse_normal) normal_scores_sentence,
    describe_covariates(settings, "were fitted with each model"),
    if (settings$robust) exact_estimator$inference,
    if (any(!is.na(x[["p"]]))) genetic_p_sentence
  ), collapse = " ")
}
# nolint end
