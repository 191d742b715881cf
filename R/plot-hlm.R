#' Plots of a Bayesian twin fit
#'
#' @param x A fit from [twin_hlm()].
#' @param components Character vector: the components of [heritability()] to show. The default is
#'   the shares.
#' @param type String. The default is `"moderation"` for a fit with a moderator, and otherwise
#'   `"shares"`.
#'
#' * `"shares"`: a density per component and effect, as in Figure 6 of Chen et al. (2025), with the
#'   interval shaded and the estimate dashed. An unresolved share has no dashed line. Groups share a
#'   panel, in colours of their own. Without groups, an effect's heading gives any `Rv`.
#' * `"moderation"`: the variances and the shares over the middle 95% of a moderator's values, with
#'   pointwise intervals. Contrasts are shown where there are two conditions.
#' * `"paths"`: the [path diagram][plot.twin_sem], with the medians of [twin_paths()].
#' * `"effects"`: [conditional effects][twin_hlm_effects].
#' @param labels String: what the arrows of a path diagram show. `"intervals"` gives each median its
#'   equal-tailed interval, and `"stars"` marks those whose interval excludes 0. With either, an
#'   arrow is dashed if its interval includes 0. `"estimates"` shows the medians alone. The default
#'   is intervals, or stars where intervals would crowd the figure. The prior keeps the path from a
#'   source such as A above 0, so that path has no star: [twin_compare()][twin_compare.twin_hlm]
#'   tests the sources.
#' @inheritParams plot.twin_sem
#' @param effects String: a covariate, or two as in `"age:sex"`. `NULL` is the formula's last term.
#' @param resp String: which of several responses. `NULL` is the first.
#' @inheritParams heritability
#' @return A ggplot.
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(mz = 150, dz = 150, trials = 20, conditions = c("con", "inc"), seed = 1)
#' fit <- twin_hlm(y ~ cond + (0 + cond | fam / subj), trials, zyg = "zyg", seed = 1)
#' plot(fit)
#' plot(fit, components = c("rMZ", "rDZ"), point = "mode", interval = "hdi")
#' @export
plot.twin_hlm <- function(x, components = NULL, level = 0.95, point = "median",
                          interval = "eti", type = NULL, effects = NULL, resp = NULL,
                          standardized = TRUE, moderator = NULL, labels = NULL, ...) {
  x <- check_method(x, ...)
  has_curves <- !is.null(x$model$variation$moderators) && is.null(components)
  type <- check_choice(
    type %||% if (has_curves) "moderation" else "shares",
    c("shares", "moderation", "paths", "effects"), "type"
  )
  takers <- c(
    components = "shares", moderator = "moderation", effects = "effects", resp = "effects",
    labels = "paths"
  )
  given <- mget(names(takers))
  for (arg in names(takers)[lengths(given) > 0 & takers != type]) {
    abort_heritwin("{.arg {arg}} goes with {.code type = \"{takers[[arg]]}\"}.")
  }
  plot <- switch(type,
    shares = plot_posterior(x, components, level, point, interval),
    moderation = plot_latent_moderation(x, moderator, level, point, interval),
    paths = plot_latent_paths(x, check_flag(standardized), labels, level),
    effects = plot_effects(x, effects, resp, level)
  )
  is_unconverged <- length(x$convergence$problems) > 0
  standalone_plot(if (is_unconverged) plot + ggplot2::labs(title = unconverged_banner) else plot)
}

plot_posterior <- function(x, components, level, point, interval) {
  layers <- posterior_layers(x, components, level, point, interval)
  kind <- c(eti = "equal-tailed", hdi = "highest-density")[[tolower(interval)]]
  keys <- layers$curves$key
  colours <- if (layers$is_grouped) function(...) group_colours(keys, ...) else share_colours
  ggplot2::ggplot(layers$curves, ggplot2::aes(.data$value, .data$density, colour = .data$key)) +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = 0, ymax = .data$density, fill = .data$key), layers$shading,
      alpha = 0.25, colour = NA
    ) +
    ggplot2::geom_line() +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$value, yend = 0), layers$peaks,
      linetype = 2, show.legend = FALSE
    ) +
    colours(c("colour", "fill")) +
    ggplot2::facet_grid(component ~ effect, scales = "free_x") +
    ggplot2::scale_x_continuous(
      n.breaks = if (nlevels(layers$curves$effect) > 4) 3, labels = prettyNum,
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::scale_y_continuous(breaks = NULL, expand = ggplot2::expansion(c(0, 0.08))) +
    ggplot2::labs(
      x = NULL, y = "Posterior density",
      caption = paste(collapse = "\n", c(
        sprintf("Dashed: %s. Shaded: %s%% %s interval.", tolower(point), 100 * level, kind),
        strwrap(layers$note, 90)
      ))
    ) +
    plot_theme() +
    ggplot2::theme(strip.text.y = ggplot2::element_text(angle = 0))
}

# The `curves`, their `shading` and their `peaks`, each scaled to a height of 1. Groups, and values
# of the moderators, share a panel, and are then the `key` to its colours.
posterior_layers <- function(fit, components, level, point, interval) {
  shares <- share_draws(fit)
  table <- cbind(shares$table, summarise_intervals(shares$draws, level, point, interval))
  table$status <- share_status(shares, fit)
  table$effect <- masked(fit, effect = table$effect)$effect
  note <- unresolved_note(table)
  whose <- whose_labels(table)
  is_grouped <- nlevels(whose) > 1
  table$effect <- in_given_order(if (is_grouped) table$effect else panel_headings(table))
  components <- chosen_components(components, table$component)
  table$component <- factor(replace(table$component, is.na(table$estimate), NA), components)
  shown <- !is.na(table$component)
  table$key <- if (is_grouped) whose else table$component
  table <- `rownames<-`(table[shown, ], NULL)
  curves <- lapply(shares$draws[shown], draw_density)
  layer <- function(positions) {
    vctrs::vec_rbind(!!!lapply(seq_along(curves), function(i) {
      curve <- curves[[i]]
      value <- positions(table[i, ], curve$x)
      height <- curve$y[pmax(findInterval(value, curve$x), 1)]
      keys <- vctrs::vec_slice(table[c("effect", "component", "key")], i)
      vctrs::data_frame(keys, value = value, density = height / max(curve$y))
    }))
  }
  list(
    note = note, is_grouped = is_grouped,
    curves = layer(function(row, grid) rep_len(grid, max(length(grid), 2))),
    shading = layer(
      function(row, grid) c(row$lower, grid[grid > row$lower & grid < row$upper], row$upper)
    ),
    peaks = layer(function(row, grid) row$estimate)[!is_hidden(table), ]
  )
}

# Each effect with its Rv, and with whether its h2 is unresolved.
panel_headings <- function(table) {
  ratios <- table[table$component == "Rv", ]
  ratio <- signif(ratios$estimate[match(table$effect, ratios$effect)], 2)
  is_open <- table$effect %in% table$effect[is_hidden(table) & table$component == "h2"]
  gap <- if (vctrs::vec_unique_count(table$effect) > 4) "\n" else " "
  paste0(
    table$effect, ifelse(is.na(ratio), "", sprintf("%s(Rv %s)", gap, ratio)),
    ifelse(is_open, "\nunresolved", "")
  )
}

plot_effects <- function(fit, effects, resp, level) {
  if (length(effects) > 1) abort_heritwin("{.arg effects} must be one covariate, or one pair.")
  table <- utils::tail(effect_tables(fit, effects, resp, level), 1)[[1]]
  names <- attr(table, "effects")
  table$effect2__ <- table$effect2__ %||% factor("")
  mapping <- ggplot2::aes(.data$effect1__, .data$estimate__,
    ymin = .data$lower__, ymax = .data$upper__, colour = .data$effect2__, fill = .data$effect2__
  )
  layers <- if (is.factor(table$effect1__)) {
    ggplot2::geom_pointrange(position = ggplot2::position_dodge(0.4))
  } else {
    list(ggplot2::geom_ribbon(alpha = 0.25, colour = NA), ggplot2::geom_line())
  }
  ggplot2::ggplot(plain_table(table), mapping) + layers +
    group_colours(levels(table$effect2__), c("colour", "fill")) +
    ggplot2::labs(
      x = names[1], y = masked(fit, y = attr(table, "response"))$y, colour = names[2],
      fill = names[2],
      caption = sprintf("A typical trial, with its %s%% equal-tailed interval.", 100 * level)
    ) +
    plot_theme() +
    ggplot2::theme(legend.position = if (length(names) == 2) "right" else "none")
}
