#' Genetic correlations between the effects of a Bayesian fit
#'
#' Correlates each source of variance across the conditions, coefficients, responses and parameters
#' (such as `sigma`) on which people differ, in a Bayesian fit whose `structure` is not
#' `"zygosity"`. `rP` is the correlation of people's true values, free of the noise of trials.
#'
#' @param data A fit from [twin_hlm()].
#' @inheritParams heritability
#' @return The table of [genetic_cor()], with the diagnostics `rhat`, `ess_bulk` and `ess_tail`.
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(trials = 10, conditions = c("con", "inc"), sd = c(1, 1), seed = 1)
#' fit <- twin_hlm(y ~ cond + (0 + cond | fam / subj), trials, "zyg", structure = "ae", seed = 1)
#' genetic_cor(fit)
#' @export
genetic_cor.twin_hlm <- function(data, level = 0.95, point = "median", # nolint: object_name_linter.
                                 interval = "eti", ...) {
  data <- check_method(data, ...)
  latent <- data$model$latent
  if (data$model$structure == "zygosity" || length(latent$names) < 2) {
    abort_heritwin(c(
      "Genetic correlations need two or more effects, each with a genetic part.",
      i = "Fit {.code (0 + cond | fam / subj)} with {.code structure = \"ace\"}, {.val ade} or
           {.val ae}."
    ))
  }
  weights <- latent$weights[!latent$effects$is_contrast, ]
  covariance <- component_covariances(data)
  with_total <- function(i, j) {
    parts <- covariance(weights[i, ], weights[j, ])
    c(parts, list(P = Reduce(`+`, parts)))
  }
  tables <- utils::combn(nrow(weights), 2, simplify = FALSE, function(pair) {
    draws <- Map(
      function(cross, left, right) matrix(cross / sqrt(left * right), nrow(data$draws)),
      with_total(pair[1], pair[2]), with_total(pair[1], pair[1]), with_total(pair[2], pair[2])
    )
    data.frame(
      trait1 = rownames(weights)[pair[1]], trait2 = rownames(weights)[pair[2]],
      component = paste0("r", sub("A", "G", names(draws))),
      summarise_intervals(draws, level, point, interval), summarise_mixing(draws)
    )
  })
  new_result_table(do.call(rbind, tables), "twin_cor", census = data$census)
}
