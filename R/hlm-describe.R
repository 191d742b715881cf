# What reports and plans need to know of a Bayesian fit.

# The model as fitted, in sentences.
hlm_model_lines <- function(fit) {
  model <- fit$model
  occasions <- model$occasions$name
  is_shared <- !all(model$components$own | model$components$stable)
  c(
    unlist(lapply(seq_along(model$responses), response_lines, model)),
    if (length(model$responses) > 1) "People's effects on all the responses were correlated.",
    sprintf("%s.", model$sources$notes),
    if (!is.null(occasions)) {
      sprintf(
        "Each %s had effects of its own%s, which are no part of a person's total.", occasions,
        if (is_shared) ", shared in part by relatives" else ""
      )
    }
  )
}

response_lines <- function(r, model) {
  response <- model$responses[[r]]
  family <- family_of(response)
  values <- response$values
  sigma <- model$parameters$name[parameter_positions(model, c("base", "slope"), r, "sigma")]
  varying <- names(Filter(function(x) !is.null(x$latent), response$predictors[-1]))
  crossed <- Filter(function(term) term$response == r, crossed_terms(model))
  c(
    sprintf(
      "%s had the %s family, with effects on the %s.", response$trait, sub("_", " ", family$name),
      family$effects_on
    ),
    if (length(sigma) > 0) sprintf("The residual SD had the parameters %s.", toString(sigma)),
    sprintf("People also differed in %s, on its link scale.", varying),
    vapply(crossed, FUN.VALUE = "", function(term) {
      sprintf(
        "The %s levels of %s had crossed effects on %s.", format_count(nrow(term$levels)),
        term$group, sub("^mu$", "the mean", term$dpar)
      )
    }),
    if (!is.null(response$previous)) "Each residual depended on that of the person's trial before.",
    if (!is.null(c(values$lb, values$ub))) "The distribution was truncated to the response window.",
    if (!is.null(values$cens)) sprintf("Censored: %s.", count_of(sum(values$cens != 0), "trial"))
  )
}

hlm_trial_count <- function(fit) sum(cell_counts(fit$model$responses[[1]]))

hlm_condition_count <- function(fit) {
  max(fit$model$responses[[1]]$predictors$mu$latent$conditions, 1)
}
