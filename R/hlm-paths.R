# The paths of a Bayesian fit's structure, draw by draw.

# build_latent_structure() for a fit, with the `draws` of its table's parameters as parameters x
# draws, and their medians as its `estimates`.
rebuild_latent_structure <- function(fit) {
  model <- fit$model
  sources <- model$sources
  if (model$structure == "zygosity") {
    abort_heritwin("Paths need a fit with components, as with {.code structure = \"ace\"}.")
  }
  sample <- latent_sample(model$people, model$variation, sources$traits$name)
  built <- build_latent_structure(sample, sources$form, sources$traits, sources$table)
  built$draws <- t(source_draws(fit, sources$ties))
  if (model$person_level) {
    noise <- trial_variances(1, fit, NULL, only_view)(1, 1)[[1]]
    own <- sources$table$tie[sources$table$component == "E"]
    built$draws[own, ] <- noise / sources$traits$size^2
  }
  built$estimates <- apply(built$draws, 1, stats::median)
  built
}

# The table of twin_paths().
latent_paths <- function(built, standardized, level) {
  quantities <- path_quantities(built, standardized)
  draws <- hlm_nodes_cpp(as.list(built$structure$tape), quantities$node, built$draws)
  draws <- asplit(draws * rep(quantities$unit, each = nrow(draws)), 2)
  labels <- quantities[!names(quantities) %in% quantity_fields]
  without_empty_group(vctrs::vec_cbind(labels, summarise_intervals(draws, level)))
}

plot_latent_paths <- function(fit, standardized) {
  built <- rebuild_latent_structure(fit)
  traits <- masked(fit, names = colnames(built$data$y))$names
  paths <- masked(fit, tables = list(latent_paths(built, standardized, 0.95)))$tables[[1]]
  rows <- arrow_rows(paths, built, standardized)
  is_pair <- length(traits) == 1 && structure_of(built$model)$is_unrestricted &&
    is_classical(built$data)
  across <- share_draws(fit)
  # Under a model, what the groups' genes have in common is that of the factors.
  factors <- names(fit$model$sources$factors)
  shown <- if (length(factors) > 0) factors else across$table$effect
  is_link <- across$table$component %in% correlation_names & across$table$effect %in% shown &
    share_status(across, fit) == "ok"
  across <- cbind(across$table[is_link, ], summarise_intervals(across$draws[is_link], 0.95))
  draw_paths(rows, traits, built$model$components, if (is_pair) twin_pair_graph else model_graph, c(
    paste(diagram_caption(rows, standardized, if (is_pair) traits), "Posterior medians."),
    masked(fit, caption = across_groups_caption(across))$caption
  ))
}

# Contrasts have curves only where the effects are few.
plot_latent_moderation <- function(fit, moderator, level, point, interval) {
  moderated <- as_moderated_fit(fit)
  names <- moderators_to_plot(moderated)
  moderator <- check_choice(moderator %||% names[1], names)
  views <- fit_views(fit, moderator_steps(moderated, moderator, 15))
  latent <- reported_effects(fit$model)
  shown <- which(!latent$effects$is_contrast | nrow(latent$effects) <= 3)
  covariance <- component_covariances(fit)
  curves <- bind_gathered(lapply(shown, function(i) {
    gather_views(views, list(effect = rownames(latent$weights)[i]), function(view) {
      parts <- covariance(latent$weights[i, ], latent$weights[i, ], view)
      parts <- stretch_variances(parts, fit$widening[i] %||% 1)
      names(parts) <- share_names[names(parts)]
      total <- Reduce(`+`, parts)
      c(parts, list(total = total), lapply(parts, `/`, total))
    })
  }))
  count <- sum(fit$model$components$stable)
  table <- cbind(curves$table, summarise_intervals(curves$draws, level, point, interval),
    measure = rep(c("variance", "share"), c(count + 1, count))
  )
  table$effect <- masked(fit, effect = table$effect)$effect
  draw_moderation(table, moderator, names, level)
}
