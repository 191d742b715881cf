# What a report says about a Bayesian fit; see report_content().
# nolint start: object_name_linter.

#' @export
report_parts.twin_hlm <- function(x) {
  shares <- heritability(x)
  check <- if (!is.null(x$sampler)) predictive_checks(x)
  cautions <- c(unresolved_note(shares), wide_interval_note(shares), check$misfit)
  problems <- x$convergence$problems
  correlations <- unless_refused(genetic_cor(x))
  evidence <- unless_refused(twin_compare(x))
  list(
    title = paste("Heritability of", toString(x$model$trait)), census = x$census,
    problems = problems, cautions = cautions,
    method = c(
      describe_method(x), describe_priors(x), glossary(c(shares$component, correlations$component)),
      if (!is.null(evidence)) paste(evidence_method, evidence_for_genes(evidence))
    ),
    tables = c(
      heritability_tables(
        shares, "Shares of the variance: posterior medians and 95% equal-tailed intervals",
        "Twin correlations and other components"
      ),
      list("Correlations between effects" = correlations),
      path_cells(if (!is.null(x$arguments$model)) twin_paths(x, TRUE)),
      list(
        "Evidence for each structure" = if (!is.null(evidence)) tidy(evidence),
        "Evidence for other models with the fit's structure" = attr(evidence, "rivals"),
        Parameters = parameter_cells(parameter_summary(x)), Priors = prior_table(x)
      )
    ),
    figures = posterior_figures(x),
    diagnostics = c(
      describe_mixing(x), problems, check$text, cautions,
      if (!is.null(check) && length(c(problems, cautions)) == 0) "These checks show no problem."
    ),
    checks = check$tables, check_figures = check$figures
  )
}

posterior_figures <- function(fit) {
  moderated <- as_moderated_fit(fit)
  names <- as.character(if (!is.null(moderated$data$moderators)) moderators_to_plot(moderated))
  curves <- lapply(names, function(name) report_figure(plot(fit, moderator = name), 22))
  c(
    stats::setNames(curves, sprintf("Variances and shares against %s", names)),
    if (length(names) == 0) {
      list("Posterior distributions of the shares" = report_figure(plot(fit), 22))
    },
    if (!is.null(fit$arguments$model)) diagram_figure(unless_refused(plot(fit, type = "paths")))
  )
}

#' @export
describe_method.twin_hlm <- function(x) {
  model <- x$model
  c(
    paste(c(
      sprintf(
        "A Bayesian hierarchical twin model (Chen, Moraczewski and Taylor, 2025) was fitted, with
         the formula %s.", toString(vapply(x$arguments$formula, deparse1, ""))
      ),
      hlm_model_lines(x)
    ), collapse = " "),
    paste(describe_structure(model), describe_error(model)),
    describe_sampling(x)
  )
}

describe_structure <- function(model) {
  if (model$structure != "zygosity") {
    return(sprintf(
      "People's effects follow the %s model, whose shares stay within 0 to 1.",
      toupper(model$structure)
    ))
  }
  "MZ and DZ twins each have their own variances between and within families. The shares follow from
   the twin correlations by Falconer's formulas, so they can fall outside 0 to 1."
}

describe_error <- function(model) {
  is_exact <- vapply(model$responses, function(x) identical(max(x$values$se, -1), 0), TRUE)
  if (model$person_level || all(is_exact)) {
    return("No value is repeated, so error of measurement is part of the unique environment.")
  }
  "Error of measurement is kept apart from the variance between people, and is no part of the total
   that is shared out."
}

describe_sampling <- function(fit) {
  settings <- fit$settings
  if (is.null(fit$sampler)) {
    return("These are draws from the prior alone. They say nothing about the data.")
  }
  sprintf(
    "The No-U-Turn sampler ran %s of %s%s after a warm-up of %s, with a target acceptance rate of %s
     and a tree depth of at most %s. The seed was %s.",
    count_of(settings$chains, "chain"), count_of(settings$draws, "draw"),
    if (settings$thin > 1) sprintf(", thinned by %s,", settings$thin) else "",
    format_count(settings$warmup), settings$adapt_delta, settings$max_treedepth,
    settings$seed %||% "not set"
  )
}

describe_priors <- function(fit) {
  paste(
    "The table of priors lists them all, each cut to its parameter's range.",
    if ("cor" %in% prior_summary.twin_hlm(fit)$class) {
      "Those of latent SDs and correlations are on a person's mean level and on the contrasts or
       slopes."
    },
    if (length(pooled_sds(fit$model)) > 0) {
      "The prior was multiplied by a negative power of each source's mean share of the effects, so
       that a source could be absent from all of them."
    }
  )
}

# Parameters of a class that share a prior take one row.
prior_table <- function(fit) {
  priors <- prior_summary.twin_hlm(fit)
  sets <- vctrs::vec_split(priors$parameter, priors[c("class", "prior", "source")])
  count <- lengths(sets$val)
  is_whole_class <- count > 1 & !vctrs::vec_duplicate_detect(sets$key$class)
  term <- ifelse(
    is_whole_class, paste("All", count, "of class", sets$key$class), vapply(sets$val, toString, "")
  )
  data.frame(term, sets$key[c("prior", "source")])
}

describe_mixing <- function(fit) {
  found <- fit$convergence
  if (!is.null(found)) {
    sprintf(
      "R-hat was at most %.3f, the shares rest on %s or more effective draws, and %s diverged.",
      found$rhat, format_count(round(found$ess_bulk)), count_of(found$divergent, "transition")
    )
  }
}

# With many trials every model is detectably wrong. So a misfit is plain only if no replicate comes
# as far as the data and the gap is large: these many SDs of the response, or this much of a
# statistic that has no units. The SD is not judged, because a few far replicates decide it, and
# would count against a model that lets some people vary more than others.
plain_gap <- 0.2
plain_shape_gap <- 0.1

spread_statistic <- "spread of people's variability"

most_checked_rows <- 2e4

# A check of each response, gathered as `text`, `misfit`, `tables` and `figures`.
predictive_checks <- function(fit) {
  traits <- fit$model$trait
  count <- min(draw_count(fit), 100)
  checks <- lapply(seq_along(traits), function(r) {
    # As in pp_check(), replicates are censored like the data, and very many rows are sampled.
    rows <- fitted_rows(fit$model, r, NULL, most_checked_rows)
    replicates <- abs_if_signed(replicate_rows(fit, r, rows, count, 1, 1), rows)
    plot <- pp_check(fit, ndraws = min(count, 10), seed = 1, resp = traits[r])
    c(
      compare_shapes(
        rows$values$y, censor_like(replicates, rows$values),
        if (!is.null(family_of(fit$model$responses[[r]])$trial_variance)) rows$unit[rows$cell]
      ),
      list(figure = report_figure(plot + plot_theme()), note = rows$note)
    )
  })
  gather <- function(part, title) {
    stats::setNames(lapply(checks, `[[`, part), sprintf(title, traits))
  }
  missed <- vapply(checks, function(check) toString(setdiff(check$missed, spread_statistic)), "")
  uneven <- vapply(checks, function(check) spread_statistic %in% check$missed, TRUE)
  list(
    text = c(sprintf(
      "The predictive check sets the responses beside %s from the posterior. A misfit is called
       plain if the data lie beyond every replicate, and differ from the median one by over %s SD
       or, in skewness and spread, by over %s.", count_of(count, "replicate"), plain_gap,
      plain_shape_gap
    ), if_given("It used %s", unique(unlist(lapply(checks, `[[`, "note"))))),
    misfit = c(
      sprintf(
        "The %s family plainly misfits the distribution of %s (%s). Another may suit it better.",
        sub("_", " ", fit$model$family), traits, missed
      )[missed != ""],
      sprintf(
        "The model plainly misfits how much people differ in the variability of %s. A formula such
         as sigma ~ (1 | fam / subj) allows for that.", traits
      )[uneven]
    ),
    tables = gather("table", "Predictive check of %s, with 95%% intervals"),
    figures = gather("figure", "The distribution of %s (dark) and of its replicates (light)")
  )
}

# `replicates` has a row per draw. Returns a `table`, and the statistics that are plainly `missed`.
compare_shapes <- function(y, replicates, person = NULL) {
  observed <- shape_statistics(y, person)
  predicted <- apply(
    apply(replicates, 1, shape_statistics, person), 1, stats::quantile, c(0.5, 0.025, 0.975, 0, 1),
    na.rm = TRUE
  )
  has_units <- grepl("^SD|%", names(observed))
  allowed <- replace(ifelse(has_units, plain_gap * stats::sd(y), plain_shape_gap), 1, Inf)
  is_beyond <- observed < predicted[4, ] | observed > predicted[5, ]
  digits <- ifelse(has_units, min(max(2 - floor(log10(stats::sd(y))), 0), 12), 2)
  list(
    missed = names(which(is_beyond & abs(observed - predicted[1, ]) > allowed)),
    table = data.frame(
      statistic = names(observed), observed = format_fixed(observed, digits),
      predicted = format_interval(predicted[1, ], predicted[2, ], predicted[3, ], digits)
    )
  )
}

# The skewness is Bowley's, at the outer quantiles.
shape_statistics <- function(y, person) {
  percents <- c(2.5, 25, 50, 75, 97.5)
  q <- stats::quantile(y, percents / 100, names = FALSE, na.rm = TRUE)
  c(
    SD = stats::sd(y),
    "quantile skewness" = (q[1] + q[5] - 2 * q[3]) / max(q[5] - q[1], .Machine$double.xmin),
    stats::setNames(q, paste0(percents, "% quantile")), spread_of_people(y, person)
  )
}

# The SD, among people with enough trials, of the logarithm of their mean absolute deviation.
spread_of_people <- function(y, person) {
  person <- if (!is.null(person)) group_index(person)
  trials <- tabulate(c(0L, person))
  if (sum(trials >= 10) >= 10) {
    deviation <- group_sums(abs(centred_within(matrix(y), person)[, 1]), person) / trials
    stats::setNames(stats::sd(log(deviation[trials >= 10 & deviation > 0])), spread_statistic)
  }
}
# nolint end
