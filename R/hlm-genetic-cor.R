#' Genetic correlations between the effects of a Bayesian fit
#'
#' Correlates each source of variance across the conditions, coefficients, responses and parameters
#' (such as `sigma`) on which people differ, in a Bayesian fit whose `structure` is not
#' `"zygosity"`. `rP` is the correlation of people's true values, free of the noise of trials.
#'
#' @param data A fit from [twin_hlm()].
#' @param contrast Numbers named by the fit's effects, such as `c(con = -1, inc = 1)`, or a list of
#'   such vectors. Each weighted sum is then correlated with the others, and with each effect.
#' @param share Logical: whether to give each source's share of the covariance instead. Those can
#'   lie outside 0 to 1, and mean little where `rP` may be 0.
#' @inheritParams heritability
#' @return The table of [genetic_cor()], with the diagnostics `rhat`, `ess_bulk` and `ess_tail`.
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(trials = 10, conditions = c("con", "inc"), sd = c(1, 1), seed = 1)
#' fit <- twin_hlm(y ~ cond + (0 + cond | fam / subj), trials, "zyg", structure = "ae", seed = 1)
#' genetic_cor(fit)
#' @export
genetic_cor.twin_hlm <- function(data, level = 0.95, point = "median", # nolint: object_name_linter.
                                 interval = "eti", contrast = NULL, share = FALSE, ...) {
  data <- check_method(data, ...)
  latent <- data$model$latent
  if (data$model$structure == "zygosity" || length(latent$names) < 2) {
    abort_heritwin(c(
      "Genetic correlations need two or more effects, each with a genetic part.",
      i = "Fit {.code (0 + cond | fam / subj)} with {.code structure = \"ace\"}, {.val ade} or
           {.val ae}."
    ))
  }
  check_flag(share)
  weights <- latent$weights[!latent$effects$is_contrast, ]
  firsts <- nrow(weights)
  if (!is.null(contrast)) {
    sums <- contrast_effects(contrast, latent)$weights
    is_new <- !vctrs::vec_in(unname(weights), unname(sums))
    weights <- rbind(sums, weights[is_new, , drop = FALSE])
    firsts <- nrow(sums)
  }
  covariance <- component_covariances(data)
  with_total <- function(i, j) {
    parts <- covariance(weights[i, ], weights[j, ])
    c(parts, list(P = Reduce(`+`, parts)))
  }
  pairs <- utils::combn(nrow(weights), 2, simplify = FALSE)
  tables <- lapply(Filter(function(pair) pair[1] <= firsts, pairs), function(pair) {
    cross <- with_total(pair[1], pair[2])
    if (share) {
      draws <- lapply(cross[names(cross) != "P"], `/`, cross$P)
      component <- unname(share_names[names(draws)])
    } else {
      totals <- Map(`*`, with_total(pair[1], pair[1]), with_total(pair[2], pair[2]))
      draws <- Map(`/`, cross, lapply(totals, sqrt))
      component <- paste0("r", sub("A", "G", names(draws)))
    }
    draws <- lapply(draws, matrix, nrow(data$draws))
    data.frame(
      trait1 = rownames(weights)[pair[1]], trait2 = rownames(weights)[pair[2]], component,
      summarise_intervals(draws, level, point, interval), summarise_mixing(draws)
    )
  })
  new_result_table(do.call(rbind, tables), "twin_cor", census = data$census)
}
