# A scan of images, drawn as slices or on its surfaces.

# The ways in which these images can be drawn, the better first.
map_views <- function(geometry) {
  if (length(geometry$parts) == 0) {
    return(character())
  }
  parts <- geometry$parts[unique(trait_places(geometry)$part)]
  c(
    if (any(lengths(lapply(parts, `[[`, "mesh")) > 0)) "surface",
    if (!all(is_surface_part(parts))) "slices"
  )
}

plot_scan_map <- function(scan, type, map) {
  if (!type %in% map_views(scan$geometry)) {
    abort_heritwin(c(
      "This scan cannot be drawn as {type}.",
      i = "Slices need image files of a volume, and a surface needs {.arg surface} in the scan."
    ))
  }
  map <- check_choice(map, names(Filter(is.numeric, scan$table)))
  values <- scan$table[[map]]
  if (is_p_value(map)) values <- -log10(pmax(values, .Machine$double.xmin))
  draw <- if (type == "slices") plot_slices else plot_surface
  draw(scan$geometry, values) + map_colours(map, values) + ggplot2::coord_fixed() +
    ggplot2::labs(x = NULL, y = NULL) + plot_theme() +
    ggplot2::theme(
      axis.text = ggplot2::element_blank(), axis.ticks = ggplot2::element_blank(),
      panel.grid = ggplot2::element_blank(), legend.key.width = ggplot2::unit(2, "lines")
    )
}

map_colours <- function(map, values) {
  name <- if (is_p_value(map)) paste("-log10", map) else map
  aesthetics <- c("fill", "colour")
  if (any(values < 0, na.rm = TRUE)) {
    return(ggplot2::scale_fill_gradient2(
      name, low = plot_colours[["blue"]], high = plot_colours[["red"]], na.value = "grey75",
      aesthetics = aesthetics
    ))
  }
  ggplot2::scale_fill_viridis_c(name, na.value = "grey75", aesthetics = aesthetics)
}

most_slices <- 12L

# Each axis of the grid stands for the world's that is nearest to it.
plot_slices <- function(geometry, values) {
  own <- which(is_in_volume(geometry))
  position <- arrayInd(trait_places(geometry)$place[own], geometry$dim) - 1
  axes <- integer()
  for (world in 3:1) {
    axes <- c(setdiff(order(-abs(geometry$affine[world, 1:3])), axes)[1], axes)
  }
  along <- function(world) {
    step <- geometry$affine[world, axes[world]]
    tilt <- sum(geometry$affine[world, axes[-world]] * (geometry$dim[axes[-world]] - 1) / 2)
    position[, axes[world]] * step + geometry$affine[world, 4] + tilt
  }
  voxels <- data.frame(x = along(1), y = along(2), z = along(3), value = values[own])
  heights <- sort(unique(voxels$z))
  heights <- heights[unique(ceiling(stats::ppoints(most_slices, 0.5) * length(heights)))]
  voxels <- voxels[voxels$z %in% heights, ]
  voxels$slice <- factor(voxels$z, heights, make.unique(sprintf("z = %.4g mm", heights)))
  size <- abs(geometry$affine[cbind(1:2, axes[1:2])])
  ggplot2::ggplot(voxels, ggplot2::aes(.data$x, .data$y, fill = .data$value)) +
    ggplot2::geom_tile(width = size[1], height = size[2]) +
    ggplot2::facet_wrap("slice", ncol = 6) +
    ggplot2::labs(caption = "Seen from above: left is on the left")
}

plot_surface <- function(geometry, values) {
  views <- lapply(which(lengths(lapply(geometry$parts, `[[`, "mesh")) > 0), function(k) {
    part <- geometry$parts[[k]]
    by_vertex <- values[traits_by_place(geometry, k)]
    lapply(c(-1, 1), surface_view, part$mesh, by_vertex, chartr("_", " ", part$name))
  })
  corners <- do.call(rbind, unlist(views, recursive = FALSE))
  corners$view <- in_given_order(corners$view)
  ggplot2::ggplot(corners, ggplot2::aes(.data$x, .data$y, group = .data$face)) +
    # The outline closes the gaps that antialiasing leaves between faces.
    ggplot2::geom_polygon(ggplot2::aes(fill = .data$value, colour = .data$value), linewidth = 0.1) +
    ggplot2::facet_wrap("view", ncol = 2)
}

# The corners of the faces that look to the left (`side` -1) or the right, the farthest first.
surface_view <- function(side, mesh, values, name) {
  points <- scale(mesh$points, scale = FALSE)
  at <- function(axis) matrix(points[mesh$faces, axis], ncol = 3)
  depth <- side * rowMeans(at(1))
  x <- side * at(2)
  y <- at(3)
  area <- (x[, 2] - x[, 1]) * (y[, 3] - y[, 1]) - (x[, 3] - x[, 1]) * (y[, 2] - y[, 1])
  # The enclosed volume is negative if the faces are wound inwards. A flat sheet has none.
  shown <- which(area * sum(area * depth) >= 0)
  shown <- shown[order(depth[shown])]
  value <- rowMeans(matrix(values[mesh$faces[shown, ]], ncol = 3), na.rm = TRUE)
  view <- trimws(paste(name, if (side < 0) "from the left" else "from the right"))
  data.frame(
    view = rep(view, 3 * length(shown)), face = rep(seq_along(shown), each = 3),
    x = c(t(x[shown, ])), y = c(t(y[shown, ])), value = rep(value, each = 3)
  )
}
