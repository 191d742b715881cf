#' @rdname twin_side_by_side
#' @export
plot.twin_side_by_side <- function(x, components = NULL, ...) {
  x <- check_method(x, ...)
  layers <- side_by_side_layers(x, chosen_components(components, x$component))
  methods <- levels(layers$estimates$method)
  ridge <- ggplot2::aes(
    .data$value, ymin = .data$row, ymax = .data$row + .data$height, fill = .data$method
  )
  plot <- ggplot2::ggplot(layers$estimates, ggplot2::aes(colour = .data$method)) +
    ggplot2::geom_vline(xintercept = 0:1, colour = "grey75") +
    list(if (!is.null(layers$curves)) {
      list(
        ggplot2::geom_ribbon(ridge, layers$shading, alpha = 0.25, colour = NA),
        ggplot2::geom_ribbon(ridge, layers$curves, fill = NA, outline.type = "upper"),
        ggplot2::geom_linerange(ridge[-4], layers$peaks, linetype = 2)
      )
    }) +
    list(if (nrow(layers$truth) > 0) {
      ggplot2::geom_vline(ggplot2::aes(xintercept = .data$estimate), layers$truth, linetype = 3)
    }) +
    ggplot2::geom_linerange(
      ggplot2::aes(y = .data$row, xmin = .data$lower, xmax = .data$upper), na.rm = TRUE
    ) +
    ggplot2::geom_point(ggplot2::aes(.data$estimate, .data$row), size = 2, na.rm = TRUE) +
    ggplot2::facet_grid(component ~ effect, scales = "free_x") +
    ggplot2::scale_y_continuous(
      NULL, -seq_along(methods), labels = methods, expand = ggplot2::expansion(add = c(0.5, 0.2))
    ) +
    group_colours(in_given_order(methods), c("colour", "fill")) +
    ggplot2::labs(x = intervals_title(x), caption = side_by_side_caption(x, layers)) +
    plot_theme() +
    ggplot2::theme(legend.position = "none", strip.text.y = ggplot2::element_text(angle = 0))
  standalone_plot(plot)
}

# The `estimates` and the `truth`, and any densities' `curves`, `shading` and `peaks`.
side_by_side_layers <- function(x, components) {
  table <- without_unresolved(tidy(x))
  is_truth <- table$method %in% attr(x, "truth") & !all(table$method %in% attr(x, "truth"))
  fits <- table[!is_truth, ]
  effects <- unique(fits$effect)
  placed <- function(rows) {
    rows$effect <- factor(rows$effect, effects, effect_headings(effects, fits))
    rows$component <- factor(rows$component, components)
    rows$method <- factor(rows$method, unique(fits$method))
    rows$row <- -as.integer(rows$method)
    rows[!is.na(rows$effect) & !is.na(rows$component), ]
  }
  ridges <- density_ridges(attr(x, "densities"), fits[fits$component %in% components, ])
  lapply(c(list(estimates = fits, truth = table[is_truth, ]), ridges), placed)
}

effect_headings <- function(effects, table) {
  ratios <- table[table$component == "Rv", ]
  ratio <- signif(ratios$estimate[match(effects, ratios$effect)], 2)
  ifelse(is.na(ratio), effects, sprintf("%s (Rv %s)", effects, ratio))
}

# Each density of a row of `table`, scaled to fit between two rows of the plot, and cut where its
# tails vanish.
density_ridges <- function(densities, table) {
  keys <- c("method", "effect", "component")
  found <- vctrs::vec_match(table[keys], densities[keys])
  if (all(is.na(found))) {
    return(NULL)
  }
  layer <- function(positions) {
    vctrs::vec_rbind(!!!lapply(which(!is.na(found)), function(i) {
      curve <- densities$density[[found[i]]]
      height <- 0.85 * curve$y / max(curve$y)
      value <- positions(table[i, ], curve$x[do.call(seq, as.list(range(which(height > 0.01))))])
      height <- height[pmax(findInterval(value, curve$x), 1)]
      data.frame(table[rep(i, length(value)), keys], value, height, row.names = NULL)
    }))
  }
  list(
    curves = layer(function(row, grid) grid),
    shading = layer(
      function(row, grid) c(row$lower, grid[grid > row$lower & grid < row$upper], row$upper)
    ),
    peaks = layer(function(row, grid) row$estimate[!is.na(row$estimate)])
  )
}

side_by_side_caption <- function(x, layers) {
  notes <- c(
    if (nrow(layers$truth) > 0) "Dotted: the truth.",
    if (any(is_hidden(layers$estimates))) "An unresolved effect has no point estimate.",
    unconverged_note(x)
  )
  if (length(notes) > 0) paste(notes, collapse = " ")
}
