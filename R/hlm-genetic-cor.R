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
                                 interval = "eti", contrast = NULL, share = FALSE, at = NULL, ...) {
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
  pairs <- utils::combn(nrow(weights), 2, simplify = FALSE)
  pairs <- Filter(function(pair) pair[1] <= firsts, pairs)
  covariance <- component_covariances(data)
  between <- function(rows, view) covariance(weights[rows[1], ], weights[rows[2], ], view)
  views <- fit_views(data, at)
  if (is.null(contrast) && length(data$model$sources$factors) > 1) {
    reported <- reported_effects(data$model)
    weights <- reported$weights[!reported$effects$is_contrast, ]
    factors <- utils::combn(firsts + seq_along(data$model$sources$factors), 2, simplify = FALSE)
    pairs <- c(pairs, Filter(function(pair) any(unlist(between(pair, views[[1]])) != 0), factors))
  }
  found <- bind_gathered(lapply(pairs, function(pair) {
    names <- list(trait1 = rownames(weights)[pair[1]], trait2 = rownames(weights)[pair[2]])
    gather_views(views, names, function(view) {
      correlation_draws(share, function(i, j) between(pair[c(i, j)], view))
    })
  }))
  draws <- lapply(found$draws, matrix, nrow(data$draws))
  table <- cbind(
    found$table, summarise_intervals(draws, level, point, interval), summarise_mixing(draws)
  )
  new_result_table(table, "twin_cor", census = data$census)
}

# `covariance` gives the components' draws for the first or second of two effects, with either.
correlation_draws <- function(share, covariance) {
  with_total <- function(parts) c(parts, list(P = Reduce(`+`, parts)))
  cross <- with_total(covariance(1, 2))
  if (share) {
    draws <- lapply(cross[names(cross) != "P"], `/`, cross$P)
    return(stats::setNames(draws, share_names[names(draws)]))
  }
  totals <- Map(`*`, with_total(covariance(1, 1)), with_total(covariance(2, 2)))
  draws <- Map(`/`, cross, lapply(totals, sqrt))
  stats::setNames(draws, paste0("r", sub("A", "G", names(draws))))
}
