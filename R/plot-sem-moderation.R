# Variances and shares against a moderator.

plot_sem_moderation <- function(fit, moderator, level) {
  names <- moderators_to_plot(fit)
  moderator <- check_choice(moderator %||% names[1], names)
  # A categorical trait's limits take far longer to find.
  count <- if (any(is_liability(fit$data))) 5 else 11
  curves <- quietly_if_unconverged(fit, moderation_curves(fit, moderator, level, count))
  draw_moderation(curves, moderator, names, level)
}

moderators_to_plot <- function(fit) {
  if (is.null(fit$data$moderators)) abort_heritwin("This plot needs a fit with a {.arg moderator}.")
  names(observed_moderators(fit))
}

# `curves` are like those of moderation_curves(), over one of the moderators `names`.
draw_moderation <- function(curves, moderator, names, level) {
  x <- curves[[moderator_names(moderator)]]
  curves <- data.frame(
    x = x, curves[c("estimate", "lower", "upper")], component = in_given_order(curves$component),
    measure = factor(curves$measure, c("variance", "share"), c("Variance", "Share of variance")),
    trait = in_given_order(with_group_title(curves$effect, curves[["group"]]))
  )
  labels <- c(stats::setNames(component_titles[names(share_names)], share_names), total = "Total")
  ggplot2::ggplot(curves, ggplot2::aes(.data$x, .data$estimate, colour = .data$component)) +
    moderation_layers(is_graded(x)) +
    ggplot2::expand_limits(y = 0) +
    ggplot2::facet_wrap(
      if (nlevels(curves$trait) > 1) c("trait", "measure") else "measure", ncol = 2,
      scales = "free_y", labeller = ggplot2::labeller(.multi_line = FALSE)
    ) +
    share_colours(c("colour", "fill"), labels = labels[levels(curves$component)]) +
    ggplot2::labs(
      x = moderator, y = sprintf("Estimate (%s%% interval)", format(100 * level)),
      caption = if (length(names) > 1) "Other moderators are at their median or commonest value."
    ) +
    plot_theme()
}

# A moderator with a few values has a point at each, and any other has curves with bands.
moderation_layers <- function(is_curve) {
  limits <- ggplot2::aes(ymin = .data$lower, ymax = .data$upper, fill = .data$component)
  if (is_curve) {
    return(list(
      ggplot2::geom_ribbon(limits, alpha = 0.18, colour = NA, na.rm = TRUE), ggplot2::geom_line()
    ))
  }
  limits$x <- rlang::quo(factor(.data$x))
  ggplot2::geom_pointrange(
    limits, position = ggplot2::position_dodge(0.4), size = 0.3, na.rm = TRUE
  )
}
