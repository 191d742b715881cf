# The look that all plots share. The colours stay apart under colour blindness.

plot_colours <- c(
  blue = "#0072B2", red = "#D55E00", green = "#009E73", purple = "#CC79A7", grey = "grey55"
)

plot_theme <- function() {
  ggplot2::theme_bw() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      strip.background = ggplot2::element_rect(fill = "grey95", colour = NA),
      legend.position = "bottom",
      legend.title = ggplot2::element_text(margin = ggplot2::margin(r = 8))
    )
}

down_the_page <- function(x, order = unique(x)) factor(x, rev(order))

# Colours by group, with the package's own palette for as long as it lasts.
group_colours <- function(groups, aesthetics = "colour") {
  groups <- levels(factor(groups))
  count <- length(groups)
  values <- if (count <= length(plot_colours)) plot_colours else grDevices::hcl.colors(count)
  ggplot2::scale_colour_manual(
    NULL,
    values = unname(values), limits = groups, aesthetics = aesthetics
  )
}

# Each share has one colour in every plot. Other components are grey. `labels` adds a legend.
share_colours <- function(aesthetics = "colour", other = "grey30", labels = NULL) {
  colours <- stats::setNames(plot_colours[c("blue", "green", "purple", "red")], share_names[-(4:5)])
  colours[c("t2", "f2")] <- c("#E69F00", "#56B4E9")
  colours[setdiff(names(labels), names(colours))] <- other
  ggplot2::scale_colour_manual(
    NULL,
    values = colours, na.value = other, labels = labels %||% ggplot2::waiver(),
    guide = if (is.null(labels)) "none" else "legend", aesthetics = aesthetics
  )
}

# `cells` has the columns row and column, both factors, and value.
plot_tiles <- function(cells, legend, numbers = nrow(cells) <= 100) {
  cells$label <- ifelse(numbers & !is.na(cells$value), sprintf("%.2f", cells$value), "")
  cells$value <- pmax(pmin(cells$value, 1), -1)
  ggplot2::ggplot(cells, ggplot2::aes(.data$column, .data$row)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$value)) +
    ggplot2::geom_text(ggplot2::aes(label = .data$label), size = 2.8) +
    ggplot2::scale_fill_gradient2(
      legend,
      low = plot_colours[["blue"]], high = plot_colours[["red"]], limits = c(-1, 1),
      na.value = "grey80"
    ) +
    ggplot2::labs(x = NULL, y = NULL) +
    plot_theme() +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(), legend.key.width = ggplot2::unit(1.6, "lines"),
      axis.text.x = ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5)
    )
}

# Two plots in one ggplot, the left one taking `share` of the width. Plots that both have strips
# and a legend can have their panels `aligned`.
two_panels <- function(left, right, share, aligned = FALSE) {
  # Laying a plot out needs a device, and would otherwise open a window or write Rplots.pdf.
  if (grDevices::dev.cur() == 1) withr::local_pdf(NULL)
  left <- ggplot2::ggplotGrob(left)
  right <- ggplot2::ggplotGrob(right)
  if (aligned) left$heights <- right$heights <- grid::unit.pmax(left$heights, right$heights)
  ggplot2::ggplot() +
    ggplot2::annotation_custom(left, 0, share) +
    ggplot2::annotation_custom(right, share, 1) +
    ggplot2::coord_cartesian(c(0, 1), c(0, 1), expand = FALSE) +
    ggplot2::theme_void() +
    ggplot2::theme(plot.title = ggplot2::element_text(hjust = 0.01, margin = ggplot2::margin(5)))
}

# Titles of panels, as "(A) ...", "(B) ..." and so on, after any earlier panels.
lettered <- function(titles, before = 0, sep = " ") {
  paste0("(", LETTERS[before + seq_along(titles)], ")", sep, titles)
}

# Every plot method returns through this, so that a saved plot holds its layers' data and no more.
# A ggplot refers to the frames of the functions that made it, and through them to the whole fit.
# The copy refers to none, so its mappings and label functions can use no local variable.
standalone_plot <- function(plot) {
  force(plot)
  callers <- as.list(sys.frames())
  home_of_frame <- function(env) {
    if (!is.environment(env) || inherits(env, "ggproto")) {
      return(NULL)
    }
    home <- environmentName(topenv(env, NULL))
    if (home %in% c("heritwin", "bayesplot")) {
      home
    } else if (any(vapply(callers, identical, TRUE, env))) {
      "base"
    }
  }
  unserialize(serialize(plot, NULL, xdr = FALSE, refhook = home_of_frame), asNamespace)
}

# A density, histogram, box or violin holds every value that it summarises. This leaves only the
# summary. The axes must be untransformed.
without_raw_values <- function(plot) {
  summaries <- c("StatDensity", "StatBin", "StatBoxplot", "StatYdensity")
  summarises <- vapply(plot$layers, function(layer) inherits(layer$stat, summaries), TRUE)
  if (!any(summarises)) {
    return(plot)
  }
  # With these scales, the built layers keep the keys of the legend in place of its colours.
  keys <- c("colour", "fill", "alpha", "size", "linewidth")
  built <- suppressMessages(ggplot2::ggplot_build(plot + ggplot2::scale_discrete_identity(keys)))
  for (i in which(summarises)) {
    layer <- plot$layers[[i]]
    mapped <- names(c(layer$mapping, if (layer$inherit.aes) plot$mapping))
    drawn <- built$data[[i]]
    drawn <- drawn[setdiff(names(drawn), setdiff(c(keys, "linetype", "shape", "weight"), mapped))]
    plot$layers[[i]] <- layer_as_drawn(layer, drawn, built$layout)
  }
  plot$layers <- Filter(function(layer) !inherits(layer$geom, "GeomBlank"), plot$layers)
  own_data <- vapply(plot$layers, function(layer) is.data.frame(layer$data), TRUE)
  if (all(own_data)) plot$data <- ggplot2::waiver()
  # In recent ggplot2, a plot's layout refers to the data that the plot was started with.
  plot$layout <- ggplot2::ggplot()$layout
  plot
}

layer_as_drawn <- function(layer, drawn, layout) {
  panels <- layout$layout[match(drawn$PANEL, layout$layout$PANEL), ]
  drawn$PANEL <- NULL
  axis <- layout$panel_scales_x[[1]]
  if (axis$is_discrete()) drawn$x <- in_given_order(axis$get_limits())[round(as.double(drawn$x))]
  if (!is.null(drawn$xmin)) drawn$width <- as.double(drawn$xmax - drawn$xmin)
  drawn[c("xmin", "xmax")] <- NULL
  # A facet's variable may be called "group" too.
  columns <- stats::setNames(paste0(".", names(drawn)), names(drawn))
  names(drawn) <- columns
  mapping <- ggplot2::aes(!!!rlang::syms(columns))
  ggplot2::layer(
    layer$geom, "identity", cbind(drawn, panels[layout$facet$vars()]), mapping, "identity",
    c(layer$aes_params, layer$geom_params),
    inherit.aes = FALSE, check.aes = FALSE, check.param = FALSE, show.legend = layer$show.legend
  )
}
