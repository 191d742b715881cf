# Draws of the latent effects.

# `ndraws` draws spread evenly over the chains, or all of them.
chosen_draws <- function(fit, ndraws) {
  count <- draw_count(fit)
  round(seq(1, count, length.out = check_count(ndraws %||% count, max = count, arg = "ndraws")))
}

# What glue_hlm.cpp reads as FitDraws.
engine_draws <- function(fit, ids) {
  values <- t(matrix(fit$draws, draw_count(fit))[ids, , drop = FALSE])
  values <- rbind(to_engine_values(values, fit$model), fit$crossed[, ids, drop = FALSE])
  list(values = values, ids = ids, seed = fit$settings$seed)
}

# For some families, returns their `units`, and a function of draw ids that gives those units'
# latent effects in the engine's basis and units. They follow from the fit's seed, so every method
# sees the same ones. A second function gives the part of them that some components contribute.
family_effects <- function(fit, families, cores) {
  model <- fit$model
  size <- length(model$latent$names)
  units <- which(model$people$family[model$units$person] %in% families)
  delayedAssign("spec", engine_spec(only_families(model, families)))
  run <- function(ids, work) {
    check_held(length(ids), 3 * size * length(units), "Lower {.arg ndraws}.")
    run_engine(work, "Drawing latent effects", length(ids), cores)
  }
  list(
    units = units,
    whole = function(ids) {
      if (!is.null(fit$effects)) {
        return(fit$effects[rep((units - 1) * size, each = size) + seq_len(size), ids, drop = FALSE])
      }
      run(ids, function(job) hlm_draw_cpp(spec, engine_draws(fit, ids), is.null(fit$sampler), job))
    },
    part = function(ids, whole, components) {
      run(ids, function(job) hlm_split_cpp(spec, engine_draws(fit, ids), whole, components, job))
    }
  )
}

# Returns a function of draw ids, which gives `draws` of effects, and the row before the `first`
# that belongs to each of `unit`. Where `stable`, they are without those of the occasion.
effect_source <- function(fit, unit, stable, cores) {
  model <- fit$model
  families <- sort(unique(model$people$family[model$units$person[unit[!is.na(unit)]]]))
  if (length(families) == 0) {
    return(function(ids) NULL)
  }
  effects <- family_effects(fit, families, cores)
  position <- match(unit, effects$units) + stable * length(effects$units)
  function(ids) {
    draws <- effects$whole(ids)
    if (any(stable)) draws <- rbind(draws, effects$part(ids, draws, which(model$components$stable)))
    list(draws = draws, first = (position - 1) * length(model$latent$names))
  }
}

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
  ids <- chosen_draws(object, ndraws)
  if (!summary) {
    check_held(
      length(ids), 3 * effect_count(model) * nrow(model$components), "Lower {.arg ndraws}."
    )
  }
  level <- if (summary) level
  reaching <- which(lengths(model$components$effects) > 0)
  groups <- split(reaching, in_given_order(model$components$group[reaching]))
  families <- seq_along(model$families$pattern)
  width <- 2 * length(ids) * effect_count(model) / length(families)
  wait <- local_wait("Drawing latent effects", length(families))
  blocks <- lapply(draw_blocks(families, width), function(block) {
    show_wait(wait, block[1] - 1)
    effects <- family_effects(object, block, cores)
    whole <- effects$whole(ids)
    lapply(groups, function(components) {
      part <- effects$part(ids, whole, components)
      tabulate_effects(part, effects$units, model, model$components[components[1], ], level)
    })
  })
  tables <- sapply(names(groups), simplify = FALSE, function(group) {
    table <- vctrs::vec_rbind(!!!unname(lapply(blocks, `[[`, group)))
    ids <- table[seq_len(match("effect", names(table)) - 1)]
    vctrs::vec_slice(table, vctrs::vec_order(vctrs::data_frame(
      effect = in_given_order(table$effect), ids = ids
    )))
  })
  c(tables, tabulate_crossed(object, ids, level))
}

# An id column may have the name of one of ours.
with_id_names <- function(owners, names) {
  ours <- c("zygosity", "effect", "draws", "estimate", "sd", "lower", "upper")
  stats::setNames(owners, make.unique(c(ours, names), "_")[-seq_along(ours)])
}

tabulate_effects <- function(part, units, model, component, level) {
  person <- model$units$person[units]
  people <- vctrs::vec_slice(model$people, person)
  owners <- people["family_id"]
  names <- model$groups$family
  if (component$source != "family") {
    owners$person <- people$person_id %||% model$rows[person]
    names <- c(names, model$groups$person %||% "row")
  }
  if (!component$stable) owners$occasion <- model$units$label[units]
  owners <- with_id_names(owners, c(names, if (!component$stable) model$occasions$name))
  owners$zygosity <- as.character(people$zygosity)
  kept <- which(!duplicated(owners) & stats::complete.cases(owners))
  weights <- model$latent$weights
  # Effects that differ only in what the occasion does not reach would repeat each other.
  reached <- weights[, component$effects[[1]], drop = FALSE]
  shown <- component$stable | rowSums(reached != 0) > 0
  effect_table(part, weights[shown, , drop = FALSE], kept, vctrs::vec_slice(owners, kept), level)
}

tabulate_crossed <- function(fit, ids, level) {
  terms <- crossed_terms(fit$model)
  tables <- lapply(terms, function(term) {
    weights <- `rownames<-`(term$weights * term$unit, latent_effect_names(term, term$prefix))
    draws <- fit$crossed[term$rows, ids, drop = FALSE]
    owners <- with_id_names(term$levels, term$columns)
    effect_table(draws, weights, seq_len(nrow(owners)), owners, level)
  })
  groups <- in_given_order(vapply(terms, `[[`, "", "group"))
  lapply(split(tables, groups), function(own) vctrs::vec_rbind(!!!own))
}

# `draws` has each member's effects in turn. The table is of the `kept` members, who are `owners`.
effect_table <- function(draws, weights, kept, owners, level) {
  vctrs::vec_rbind(!!!lapply(seq_len(nrow(weights)), function(effect) {
    sums <- matrix(0, length(kept), ncol(draws))
    for (a in which(weights[effect, ] != 0)) {
      sums <- sums + weights[effect, a] * draws[(kept - 1) * ncol(weights) + a, , drop = FALSE]
    }
    values <- if (is.null(level)) list(draws = sums) else summarise_effects(sums, level)
    vctrs::data_frame(owners, effect = rownames(weights)[effect], !!!values)
  }))
}
