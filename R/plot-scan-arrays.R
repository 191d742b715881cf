# Pictures of a connectome and of a grid; see plot-scan-pictures.R.

most_named_nodes <- 70L

# Each edge is there twice, so one triangle can show only the significant ones.
plot_connectome <- function(geometry, unit_of, paint, networks) {
  count <- length(geometry$nodes)
  shown <- if (is.null(networks)) seq_len(count) else order(networks)
  units <- matrix(whole_image(unit_of, geometry, 0L), count)[shown, shown]
  if (!is.null(paint$significant) && !paint$threshold) {
    units[lower.tri(units) & !c(FALSE, paint$significant)[units + 1L] %in% TRUE] <- 0L
    paint$caption <- sub("^Outlined", "Above the diagonal: only", paint$caption)
    paint$significant <- NULL
  }
  paint$regions <- FALSE
  picture <- new_picture(units, count, 0.5 + c(0, count, -count - 1, -1), grey = 240)
  ticks <- node_ticks(geometry$nodes[shown], networks[shown])
  size <- min(9, 380 / length(ticks$at))
  plot <- plot_pictures(stats::setNames(list(picture), ""), paint) +
    ggplot2::geom_vline(xintercept = ticks$borders, linewidth = 0.2) +
    ggplot2::geom_hline(yintercept = -ticks$borders, linewidth = 0.2) +
    ggplot2::scale_x_continuous(
      limits = picture$extent[1:2], breaks = ticks$at, labels = ticks$labels
    ) +
    ggplot2::scale_y_continuous(
      limits = picture$extent[3:4], breaks = -ticks$at, labels = ticks$labels
    ) +
    ggplot2::coord_fixed(expand = FALSE) +
    ggplot2::labs(x = ticks$title, y = ticks$title) +
    ggplot2::theme(
      axis.text.x = ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5, size = size),
      axis.text.y = ggplot2::element_text(size = size)
    )
  structure(plot, inches = 7)
}

# The networks' names, or the nodes' if they are few, or else their numbers.
node_ticks <- function(nodes, networks) {
  if (!is.null(networks)) {
    sizes <- tabulate(networks, nlevels(networks))
    ends <- cumsum(sizes) + 0.5
    return(list(at = ends - sizes / 2, labels = levels(networks), borders = ends))
  }
  if (length(nodes) <= most_named_nodes) {
    return(list(at = seq_along(nodes), labels = nodes, borders = numeric()))
  }
  at <- pmax(pretty(seq_along(nodes)), 1)
  list(at = at, labels = at, borders = numeric(), title = "Node")
}

# The first two axes of numbers run across and up. Any others make panels.
plot_grid <- function(geometry, unit_of, paint) {
  is_named <- vapply(lapply(geometry$axes, axis_values), is.character, TRUE)
  axes <- c(geometry$axes, list("", ""))[c(order(is_named), length(is_named) + 1)]
  drawn <- lapply(axes[1:2], grid_axis)
  units <- aperm(array(whole_image(unit_of, geometry, 0L), geometry$space$dim), order(is_named))
  others <- axes[-c(1, 2, length(axes))]
  titles <- do.call(paste, c(expand.grid(Map(paste, names(others), others)), sep = ", "))
  check_size(length(titles), max_plot_panels, "panels", "Draw a part of {.code as.array(scan)}.")
  panels <- max(length(titles), 1)
  dim(units) <- c(lengths(axes[1:2]), panels)
  columns <- ceiling(sqrt(panels))
  # Cells of several pixels leave room for an outline.
  pixels <- lapply(drawn, function(axis) {
    rep(axis$order, each = ceiling(picture_side * 1.5 / columns / length(axis$order)))
  })
  pictures <- lapply(seq_len(panels), function(k) {
    own <- units[pixels[[1]], rev(pixels[[2]]), k]
    new_picture(own, length(pixels[[1]]), c(drawn[[1]]$limits, drawn[[2]]$limits), bare_grey)
  })
  plot <- plot_pictures(stats::setNames(pictures, if (panels > 1) titles else ""), paint, columns) +
    do.call(ggplot2::scale_x_continuous, drawn[[1]][names(drawn[[1]]) != "order"]) +
    do.call(ggplot2::scale_y_continuous, drawn[[2]][names(drawn[[2]]) != "order"]) +
    ggplot2::coord_cartesian(expand = FALSE) +
    ggplot2::labs(x = names(axes)[1], y = names(axes)[2])
  structure(plot, inches = 3 + 1.5 * ceiling(panels / columns))
}

# Evenly spaced numbers are their own scale. Other cells are drawn at one size, and labelled.
grid_axis <- function(names) {
  values <- axis_values(names)
  count <- length(names)
  order <- if (is.numeric(values)) order(values) else seq_len(count)
  steps <- if (is.numeric(values)) diff(values[order]) else NA
  if (count > 1 && isTRUE(all(abs(steps / mean(steps) - 1) < 0.05))) {
    return(list(order = order, limits = range(values) + c(-0.5, 0.5) * mean(steps)))
  }
  at <- seq(1, count, by = ceiling(count / if (is.numeric(values)) 8 else 20))
  labels <- if (is.numeric(values)) key_text(signif(values, 3)) else names
  list(order = order, limits = c(0.5, count + 0.5), breaks = at, labels = labels[order][at])
}
