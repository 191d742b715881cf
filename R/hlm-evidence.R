#' Evidence for genes in a Bayesian twin fit
#'
#' Fits the ACE, AE, CE and E structures to the formula and data of a fit, and gives each one's
#' marginal likelihood and the Bayes factor for A. A fit with dominance adds ADE, and one with a
#' twin environment keeps that in all four.
#'
#' @section Why `h2 > 0` is no test:
#' Under `"ace"` every draw of `h2` is above 0, with or without genes, because the prior allows
#' nothing else. The share of draws above 0 is therefore always 1, and `brms::hypothesis()` gives an
#' infinite ratio on pure noise. A test must compare the model with one that has no A.
#'
#' @section The Bayes factor for A:
#' A model's marginal likelihood says how well it predicts the data, averaged over its prior. The
#' Bayes factor for A is the mean marginal likelihood of the models with A, divided by that of the
#' models without. Above 3 is commonly called evidence for A, and below 1/3 evidence against. It
#' depends on the prior of the SDs (see [twin_hlm_priors]): the wider that prior is, the more
#' evidence a source of variance needs. So the Bayes factor is also given with the priors of all
#' people's SDs half as wide, and twice as wide.
#'
#' Each source acts on all of a person's effects, and on any sessions, so the evidence is for genes
#' in any of them. Your own priors carry over to each model, except those on SDs and correlations
#' that it lacks. A flat prior counts as a density of 1. That does not affect the Bayes factors, but
#' you can compare `log_evidence` between two formulas only if their coefficients have proper
#' priors.
#'
#' Where the fit found that people's values are not normal, each likelihood is raised to a power
#' below 1, which the summary gives. That keeps outliers from being taken for genes, but it weakens
#' the evidence, so it is better to choose a `family` that suits the data. Pairs of opposite sex
#' that have their own correlation say nothing about A, and are left out.
#'
#' @section Groups, moderators and models:
#' A fit with `group`, `moderator` or `model` keeps them under each structure. A second table then
#' compares the fit with its rivals, which are the other choices of `equal`, the model without
#' moderation, and the model with free covariances. They all have the fit's means and noise, so they
#' differ only in the components of people's effects. A `bayes_factor` above 3 is evidence for the
#' rival, and one below 1/3 is evidence for the fit.
#' `summary(x)$tables` holds that table.
#'
#' @param fit A fit from [twin_hlm()], with at least 200 draws. Each model takes about as long as it
#'   did, or up to three times as long if its latent effects were sampled.
#' @inheritParams twin_hlm
#' @param ... Must be empty.
#' @return A data frame with a row per `model`: its `log_evidence`, the Monte Carlo `error` of that,
#'   its `bayes_factor` against the first, and its `probability` if all were equally likely
#'   beforehand. `summary()` adds the Bayes factor for A under each prior. The fit's seed fixes the
#'   result.
#' @references Meng XL and Wong WH (1996). Simulating ratios of normalizing constants via a simple
#'   identity. *Statistica Sinica* 6, 831-860.
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(mz = 200, dz = 200, trials = 10, seed = 1)
#' twin_compare(twin_hlm(y ~ 1 + (1 | fam / subj), trials, "zyg", seed = 1))
#' @export
twin_compare.twin_hlm <- function(fit, cores = getOption("mc.cores", 2), ...) { # nolint
  fit <- check_method(fit, ...)
  if (is.null(fit$sampler) || draw_count(fit) < 200) {
    abort_heritwin(c(
      "Marginal likelihoods need a fit with 200 draws or more from its posterior.",
      i = "Fit the model with a larger {.arg iter}, and without {.code sample_prior = \"only\"}."
    ))
  }
  cores <- usable_cores(cores)
  structures <- switch(fit$model$structure,
    ade = c("ade", "ace", "ae", "ce", "e"), acte = c("acte", "ate", "cte", "te"),
    c("ace", "ae", "ce", "e")
  )
  tempering <- likelihood_tempering(fit)
  wait <- local_wait("Comparing models", length(structures) + length(rival_arguments(fit)))
  evidence_of <- function(changes) {
    on.exit(show_wait(wait, wait$done + 1))
    variant_evidence(changes, fit, tempering, cores)
  }
  found <- with_optional_seed(fit$settings$seed, lapply(structures, function(structure) {
    evidence_of(list(structure = structure))
  }))
  own <- found[match(fit$model$structure, structures)][[1]]
  rivals <- rival_evidence(fit, own, evidence_of)
  evidence <- vapply(found, `[[`, prior_widths, "log_evidence")
  table <- data.frame(
    model = toupper(structures), log_evidence = evidence[1, ],
    error = vapply(found, `[[`, 0, "error"), bayes_factor = exp(evidence[1, ] - evidence[1, 1]),
    probability = proportions(exp(evidence[1, ] - max(evidence[1, ]))), row.names = NULL
  )
  if (!isTRUE(all(c(table$error, rivals$error) < 0.5))) {
    warn_heritwin(c(
      "Some marginal likelihoods have an error above 0.5, so their Bayes factors are rough.",
      i = "Fit the model again with a larger {.arg iter}."
    ))
  }
  has_genes <- startsWith(structures, "a")
  for_genes <- apply(evidence, 1, function(x) {
    exp(log_mean_exp(x[has_genes])$estimate - log_mean_exp(x[!has_genes])$estimate)
  })
  new_result_table(table, "twin_evidence",
    census = with_choices(fit$census, evidence_choices(fit, tempering)), genes = for_genes,
    rivals = rivals
  )
}

# Values with a kurtosis of K say 2 / (K - 1) as much about variances as normal ones. The sandwich
# alone falls short where one family decides the fit, because the fit then leaves it no residual.
likelihood_tempering <- function(fit) {
  if (is.null(fit$widening)) {
    return(1)
  }
  kurtosis <- apply(person_scores(fit$model), 2, function(x) mean(scale(x[is.finite(x)])^4))
  max(fit$widening^2, (kurtosis - 1) / 2, na.rm = TRUE)
}

prior_widths <- c("as fitted" = 1, "half as wide" = 0.5, "twice as wide" = 2)

# What else the fit's groups could have in common, and its model without moderation or without
# restrictions: the arguments that change, by name.
rival_arguments <- function(fit) {
  arguments <- fit$arguments
  equal <- c(
    "Each group its own" = "none", "Same genes" = "genes", "Same shares" = "shares",
    "Same variances" = "variances"
  )
  # It takes enough relatives in different groups to free their genes.
  is_linked <- any(vapply(fit$model$sources$links, `[[`, 0, "pairs") >= min_free_pairs)
  alike <- if (!is_linked) c("genes", if (endsWith(arguments$equal %||% "", "genes")) "none")
  equal <- equal[!equal %in% c(arguments$equal, alike)]
  c(
    if (!is.null(arguments$group)) lapply(equal, function(x) list(equal = x)),
    if (!is.null(arguments$moderator)) list("No moderation" = list(is_unmoderated = TRUE)),
    if (!is.null(parse_latent_model(arguments$model))) {
      list("Free covariances" = list(model = NULL, factors = 1))
    }
  )
}

# A table of the fit's `own` evidence and its rivals', or NULL if it has none. They have its means
# and its noise. Items that are answered once have no free covariances, and no scale.
rival_evidence <- function(fit, own, evidence_of) {
  found <- with_optional_seed(fit$settings$seed, lapply(rival_arguments(fit), function(changes) {
    unless_refused(evidence_of(changes))
  }))
  found <- c(list("As fitted" = own), Filter(length, found))
  if (length(found) > 1) {
    evidence <- vapply(found, function(x) x$log_evidence[[1]], 0)
    data.frame(
      model = names(found), log_evidence = evidence, error = vapply(found, `[[`, 0, "error"),
      bayes_factor = exp(evidence - evidence[1]), row.names = NULL
    )
  }
}

# The `log_evidence` of the fit's model with `changes` to its arguments, for each of the
# prior_widths.
variant_evidence <- function(changes, fit, tempering, cores) {
  changes$family <- fit$model$family
  arguments <- replace(fit$arguments, names(changes), changes)
  data <- vctrs::vec_slice(fit$data, !seq_len(nrow(fit$data)) %in% opposite_sex_rows(fit$model))
  model <- hlm_model(parse_hlm_formula(arguments$formula), data, arguments, is_variant = TRUE)
  model$tempering <- if (model$conjugate) tempering else 1
  found <- marginal_likelihood(model, fit$settings, cores)
  # With one value per person, sigma is the SD of E.
  priors <- model$priors
  is_residual <- priors$class == "sigma" & model$person_level
  has_units <- priors$role == "sd" | priors$class == "loading" & priors$response > 0
  sds <- which(has_units & priors$owner > 0 | is_residual)
  shifts <- vapply(prior_widths, FUN.VALUE = 0, function(width) {
    ratios <- lapply(sds, function(i) {
      x <- c(found$draws[, , priors$position[i]])
      one_prior_density(priors[i, ], x / width) - log(width) - one_prior_density(priors[i, ], x)
    })
    log_mean_exp(Reduce(`+`, ratios))$estimate
  })
  list(log_evidence = found$log_evidence + shifts, error = found$error)
}

opposite_sex_rows <- function(model) {
  unlist(lapply(model$responses, function(response) {
    model$rows[response$rows[model$people[["apart"]][person_of_trials(model, response)]]]
  }))
}

evidence_choices <- function(fit, tempering) {
  bind_choices(
    new_choice(
      "Values with heavy tails say less about variances than normal ones.",
      sprintf("Each likelihood was raised to the power %.2g.", 1 / tempering), "robust = FALSE"
    )[tempering >= 1.05^2, ],
    new_choice(
      "Pairs with a correlation of their own say nothing about A.",
      "They were left out of the comparison.", "robust = FALSE"
    )[any(fit$model$people[["apart"]]), ]
  )
}

#' @export
summary.twin_evidence <- function(object, ...) {
  object <- check_method(object, ...)
  genes <- attr(object, "genes")
  new_summary(object,
    "Marginal likelihoods of Bayesian twin models" = tidy(object),
    "Bayes factor for A" = data.frame(prior = names(genes), bayes_factor = format_factor(genes)),
    !!!Filter(length, list("Other models with the fit's structure" = attr(object, "rivals"))),
    notes = c(evidence_for_genes(object), evidence_for_rivals(attr(object, "rivals")))
  )
}

format_factor <- function(x) {
  ifelse(x > 1e6, "over 1,000,000", vapply(signif(unname(x), 2), format_count, ""))
}

evidence_for_genes <- function(evidence) {
  genes <- attr(evidence, "genes")
  verdict <- c("is evidence against genes", "leaves genes in doubt", "is evidence for genes")
  sprintf(
    "The Bayes factor for A is %s, which %s. It is %s with the priors of people's SDs half as wide,
     and %s with them twice as wide.",
    format_factor(genes[1]), verdict[findInterval(genes[1], c(1 / 3, 3)) + 1],
    format_factor(genes[2]), format_factor(genes[3])
  )
}

evidence_for_rivals <- function(rivals) {
  if (!is.null(rivals)) {
    factors <- formatC(rivals$bayes_factor[-1], digits = 2, format = "g")
    paste0(
      "Against the model as fitted, the Bayes factor is ",
      toString(sprintf('%s for "%s"', trimws(factors), rivals$model[-1])), "."
    )
  }
}

#' @export
describe_method.twin_evidence <- function(x) { # nolint: object_name_linter.
  evidence_method
}

evidence_method <- "Marginal likelihoods came from bridge sampling. The Bayes factor for A sets the
  mean of those of the models with A against that of the models without."
