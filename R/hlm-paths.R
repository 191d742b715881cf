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
  without_empty_group(summarise_paths(built, path_quantities(built, standardized), level))
}

summarise_paths <- function(built, quantities, level) {
  # Making the quantities adds to the tape, so that comes first.
  nodes <- quantities$node
  draws <- hlm_nodes_cpp(as.list(built$structure$tape), nodes, built$draws)
  draws <- asplit(draws * rep(quantities$unit, each = nrow(draws)), 2)
  labels <- quantities[!names(quantities) %in% quantity_fields]
  vctrs::vec_cbind(labels, summarise_intervals(draws, level))
}

# What arrow_rows() takes. It divides a covariance by its two SDs, so that is the median correlation
# times those.
latent_arrows <- function(built, standardized, level) {
  quantities <- drawn_rows(path_quantities(built, standardized), built)
  rows <- summarise_paths(built, with_correlation_nodes(quantities, built), level)
  variances <- lapply(variances_behind(rows), function(row) {
    replace(rows$estimate[row], is.na(row), 1)
  })
  own <- is_covariance(rows)
  rows$estimate[own] <- rows$estimate[own] * sqrt(variances[[1]] * variances[[2]])
  rows
}

# The rows whose draws are all above 0 by the prior alone: a variance or, with moderators, its root.
is_bounded_path <- function(rows, built) {
  table <- built$structure$table
  sources <- keep_rows(table, from_sources(built) & table$by == "")
  roots <- sources[!duplicated(sources$lhs), c("lhs", "op", "rhs")]
  is_root <- vctrs::vec_in(rows[names(roots)], roots) & !nzchar(rows[["moderator"]] %||% "")
  rows$op == "~~" & rows$lhs == rows$rhs | is_root
}

plot_latent_paths <- function(fit, standardized, labels, level) {
  built <- rebuild_latent_structure(fit)
  components <- built$model$components
  traits <- masked(fit, names = colnames(built$data$y))$names
  paths <- latent_arrows(built, standardized, level)
  paths$is_bounded <- is_bounded_path(paths, built)
  paths <- masked(fit, tables = list(paths))$tables[[1]]
  panels <- diagram_panels(arrow_rows(paths, built, standardized), traits, components)
  # An arrow has a line of text for each moderator too.
  lines <- vctrs::vec_unique_count(paths[["moderator"]] %||% "")
  labels <- fitting_labels(lapply(panels, vctrs::vec_rep, lines), labels)
  if (labels == "stars") paths[paths$is_bounded, c("lower", "upper")] <- NA
  rows <- arrow_rows(paths, built, standardized, labels)
  is_pair <- length(traits) == 1 && structure_of(built$model)$is_unrestricted &&
    is_classical(built$data)
  across <- share_draws(fit)
  # Under a model, what the groups' genes have in common is that of the factors.
  factors <- names(fit$model$sources$factors)
  shown <- if (length(factors) > 0) factors else across$table$effect
  is_link <- across$table$component %in% correlation_names & across$table$effect %in% shown &
    share_status(across, fit) == "ok"
  across <- cbind(across$table[is_link, ], summarise_intervals(across$draws[is_link], 0.95))
  draw_paths(rows, traits, components, if (is_pair) twin_pair_graph else model_graph, c(
    paste(diagram_caption(rows, standardized, if (is_pair) traits), "Posterior medians."),
    limits_caption(rows, labels, level),
    if (labels != "estimates") "The prior keeps a source's own path above 0, so that has no test.",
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
