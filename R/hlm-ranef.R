# Tables of the latent effects.

#' Latent effects of families and people
#'
#' Gives each family's and each person's deviation from the fixed effects, on the link scale. Where
#' the fit integrated them out, they are drawn from their exact conditional distribution, once per
#' draw of the parameters.
#'
#' @param object A fit from [twin_hlm()].
#' @param summary Logical: whether to summarise the draws.
#' @param level Number between 0 and 1: the probability of the equal-tailed intervals.
#' @param ndraws Whole number: the draws to use, spread over the chains. `NULL` uses all.
#' @inheritParams twin_hlm
#' @param ... Must be empty.
#' @return A list with a data frame for each group of effects. Under the zygosity structure, the
#'   groups are the family and the person. Otherwise they are `A`, `C` or `D`, and `E`. With one
#'   value per person, the last group is the residual and is left out. Sessions, waves and crossed
#'   terms have data frames of their own.
#'
#' Each data frame has the ids, `zygosity`, `effect`, and the posterior median (`estimate`), `sd`,
#' `lower` and `upper`. Without a person column, `row` is the row of the data. With
#' `summary = FALSE`, the matrix column `draws` replaces the last four.
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(mz = 50, dz = 50, trials = 10, seed = 1)
#' fit <- twin_hlm(y ~ 1 + (1 | fam / subj), trials, zyg = "zyg", seed = 1)
#' head(ranef(fit)$fam)
#' @export
ranef.twin_hlm <- function(object, summary = TRUE, level = 0.95, ndraws = NULL,
                           cores = getOption("mc.cores", 2), ...) {
  object <- check_method(object, ...)
  check_flag(summary)
  check_probability(level)
  model <- object$model
  draws <- engine_draws(object, chosen_draws(object, ndraws))
  if (!summary) {
    check_held(
      length(draws$ids), 3 * effect_count(model) * nrow(model$components), "Lower {.arg ndraws}."
    )
  }
  level <- if (summary) level
  reaching <- which(lengths(model$components$effects) > 0)
  sets <- split(reaching, in_given_order(model$components$group[reaching]))
  listed <- lapply(sets, function(set) listed_effects(model, model$components[set[1], ]))
  sums <- vctrs::vec_rbind(!!!unname(lapply(listed, `[[`, "sums")), .names_to = "set")
  values <- effect_values(object, draws, sums, sets, level, cores)
  tables <- Map(listed, seq_along(sets), f = function(own, set) {
    vctrs::vec_cbind(own$labels, vctrs::vec_slice(values, sums$set == set))
  })
  c(tables, tabulate_crossed(object, draws$ids, level))
}

# The last columns of the tables, for each of the `sums` of effect_sums().
effect_values <- function(fit, draws, sums, sets, level, cores) {
  if (nrow(sums) == 0) {
    return(NULL)
  }
  by_unit <- order_for_blocks(fit$model, sums$unit)
  blocks <- lapply_blocks(by_unit, length(draws$ids), "Drawing latent effects", function(block) {
    found <- effect_sums(fit, vctrs::vec_slice(sums, block), sets, cores)(draws)
    effect_columns(found, level, cores)
  })
  vctrs::vec_slice(vctrs::vec_rbind(!!!blocks), order(by_unit))
}

effect_columns <- function(draws, level, cores = 1) {
  if (is.null(level)) vctrs::data_frame(draws = draws) else summarise_effects(draws, level, cores)
}

# An id column may have the name of one of ours.
with_id_names <- function(owners, names) {
  ours <- c("zygosity", "effect", "draws", "estimate", "sd", "lower", "upper")
  stats::setNames(owners, make.unique(c(ours, names), "_")[-seq_along(ours)])
}

# The `labels` of each row in the table of a component's group, and the `sums` that give it.
listed_effects <- function(model, component) {
  person <- model$units$person
  people <- vctrs::vec_slice(model$people, person)
  owners <- people["family_id"]
  names <- model$groups$family
  if (component$source != "family") {
    owners$person <- people$person_id %||% model$rows[person]
    names <- c(names, model$groups$person %||% "row")
  }
  if (!component$stable) owners$occasion <- model$units$label
  owners <- with_id_names(owners, c(names, if (!component$stable) model$occasions$name))
  owners$zygosity <- as.character(people$zygosity)
  unit <- which(!duplicated(group_index(owners)) & stats::complete.cases(owners))
  unit <- unit[vctrs::vec_order(vctrs::vec_slice(owners, unit))]
  weights <- model$latent$weights
  # Effects that differ only in what the occasion does not reach would repeat each other.
  reached <- weights[, component$effects[[1]], drop = FALSE]
  effect <- rep(which(component$stable | rowSums(reached != 0) > 0), each = length(unit))
  unit <- rep_len(unit, length(effect))
  list(
    labels = vctrs::data_frame(vctrs::vec_slice(owners, unit), effect = rownames(weights)[effect]),
    sums = vctrs::data_frame(unit = unit, weights = unname(weights)[effect, , drop = FALSE])
  )
}

tabulate_crossed <- function(fit, ids, level) {
  terms <- crossed_terms(fit$model)
  tables <- lapply(terms, crossed_table, fit, ids, level)
  groups <- in_given_order(vapply(terms, `[[`, "", "group"))
  lapply(split(tables, groups), function(own) vctrs::vec_rbind(!!!own))
}

crossed_table <- function(term, fit, ids, level) {
  weights <- term$weights * term$unit
  names <- latent_effect_names(term, term$prefix)
  owners <- with_id_names(term$levels, term$columns)
  # The effects of one level are adjacent.
  rows <- matrix(term$rows, ncol(weights))
  vctrs::vec_rbind(!!!lapply(seq_along(names), function(effect) {
    sums <- matrix(0, nrow(owners), length(ids))
    for (a in which(weights[effect, ] != 0)) {
      sums <- sums + weights[effect, a] * fit$crossed[rows[a, ], ids, drop = FALSE]
    }
    vctrs::data_frame(owners, effect = names[effect], effect_columns(sums, level))
  }))
}
