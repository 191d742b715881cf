# What a report says about a Bayesian fit; see report_content().
# nolint start: object_name_linter.

#' @export
report_parts.twin_hlm <- function(x) {
  shares <- heritability(x)
  check <- if (!is.null(x$sampler)) predictive_checks(x)
  cautions <- c(unresolved_note(shares), check$misfit)
  problems <- x$convergence$problems
  correlations <- unless_refused(genetic_cor(x))
  list(
    title = paste("Heritability of", toString(x$model$trait)), census = x$census,
    problems = problems, cautions = cautions,
    method = c(
      describe_method(x), describe_priors(x), glossary(c(shares$component, correlations$component))
    ),
    tables = c(
      heritability_tables(
        shares, "Shares of the variance: posterior medians and 95% equal-tailed intervals",
        "Twin correlations and other components"
      ),
      list(
        "Correlations between effects" = correlations,
        Parameters = parameter_cells(parameter_summary(x)), Priors = prior_table(x)
      )
    ),
    figures = list(
      "Posterior distributions of the shares" = report_figure(plot(x), 22)
    ),
    diagnostics = c(
      describe_mixing(x), problems, check$text, cautions,
      if (!is.null(check) && length(c(problems, cautions)) == 0) "These checks show no problem."
    ),
    checks = check$tables, check_figures = check$figures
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
  if (all(model$person_level)) {
    return("Each person has one value, so error of measurement is part of the unique environment.")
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
# as far as the data and the gap is large: these many SDs of the response, or this much skewness.
plain_gap <- 0.2
plain_skewness_gap <- 0.3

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
      compare_shapes(rows$values$y, censor_like(replicates, rows$values)),
      list(figure = report_figure(plot + plot_theme()), note = rows$note)
    )
  })
  gather <- function(part, title) {
    stats::setNames(lapply(checks, `[[`, part), sprintf(title, traits))
  }
  missed <- vapply(checks, function(check) toString(check$missed), "")
  list(
    text = c(sprintf(
      "The predictive check sets the responses beside %s from the posterior. A misfit is called
       plain if the data lie beyond every replicate, and differ from the median one by over %s SD
       or, in skewness, by over %s.", count_of(count, "replicate"), plain_gap, plain_skewness_gap
    ), if_given("It used %s", unique(unlist(lapply(checks, `[[`, "note"))))),
    misfit = sprintf(
      "The %s family plainly misfits the distribution of %s (%s). Another may suit it better.",
      sub("_", " ", fit$model$family), traits, missed
    )[missed != ""],
    tables = gather("table", "Predictive check of %s, with 95%% intervals"),
    figures = gather("figure", "The distribution of %s (dark) and of its replicates (light)")
  )
}

# `replicates` has a row per draw. Returns a `table`, and the statistics that are plainly `missed`.
compare_shapes <- function(y, replicates) {
  observed <- shape_statistics(y)
  predicted <- apply(
    apply(replicates, 1, shape_statistics), 1, stats::quantile, c(0.5, 0.025, 0.975, 0, 1),
    na.rm = TRUE
  )
  is_skewness <- names(observed) == "skewness"
  allowed <- ifelse(is_skewness, plain_skewness_gap, plain_gap * observed[["SD"]])
  is_beyond <- observed < predicted[4, ] | observed > predicted[5, ]
  digits <- ifelse(is_skewness, 2, min(max(2 - floor(log10(observed[["SD"]])), 0), 12))
  list(
    missed = names(which(is_beyond & abs(observed - predicted[1, ]) > allowed)),
    table = data.frame(
      statistic = names(observed), observed = format_fixed(observed, digits),
      predicted = format_interval(predicted[1, ], predicted[2, ], predicted[3, ], digits)
    )
  )
}

shape_statistics <- function(y) {
  percents <- c(2.5, 25, 50, 75, 97.5)
  c(
    SD = stats::sd(y), skewness = mean((y - mean(y))^3) / stats::sd(y)^3,
    stats::setNames(stats::quantile(y, percents / 100), paste0(percents, "% quantile"))
  )
}
# nolint end
