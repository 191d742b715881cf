# Maps as pictures inside a ggplot. Polygons or tiles for a whole brain would take far longer to
# draw than to scan. So each pixel holds the number of a unit, which is a trait or a region, and the
# plot's data hold each unit's value. The fill scale colours those, and users can replace it.

# `unit`, `grey` and `light` run along the rows from the top. A pixel without a unit is 0, and shows
# its `grey`. Each colour is multiplied by `light`. `extent` has the left, right, lower and upper
# edge.
new_picture <- function(unit, width, extent, grey = 255, light = 1, corners = NULL) {
  unit[is.na(unit)] <- 0L
  list(
    unit = as.integer(unit), width = width, extent = extent, grey = as.raw(round(grey)),
    light = as.raw(round(255 * light)), corners = corners
  )
}

# The pixels that differ from the one to their right or below them.
borders <- function(x, width) {
  count <- length(x)
  x != c(x[-1], x[count]) | x != c(x[-seq_len(width)], x[count - width + seq_len(width)])
}

# `paint` has each unit's `values`, any that are `significant`, whether to `threshold` by that in
# place of an outline, whether the units are `regions` with borders, and the `legend` and `caption`.
mark_picture <- function(picture, paint) {
  darken <- function(light, pixels, level) replace(rep_len(light, length(pixels)), pixels, level)
  if (paint$regions) {
    picture$light <- darken(picture$light, borders(picture$unit, picture$width), as.raw(150))
  }
  if (is.null(paint$significant)) {
    return(picture)
  }
  is_marked <- c(FALSE, paint$significant)[picture$unit + 1L]
  if (paint$threshold) {
    picture$unit <- picture$unit * is_marked
  } else if (any(is_marked)) {
    shapes <- if (paint$regions) picture$unit * is_marked else is_marked
    edge <- which(borders(shapes, picture$width))
    thick <- pmin(c(edge, edge + 1L, edge + picture$width), length(is_marked))
    picture$light <- darken(picture$light, tabulate(thick, length(is_marked)) > 0, as.raw(0))
  }
  picture
}

# A panel for each of the named `pictures`.
plot_pictures <- function(pictures, paint, columns = 1) {
  pictures <- lapply(pictures, mark_picture, paint)
  # Unit 0 keeps a panel that shows no other.
  units <- lapply(pictures, function(picture) {
    shown <- which(tabulate(picture$unit, length(paint$values)) > 0)
    if (length(shown) > 0) shown else 0L
  })
  panel <- rep(seq_along(units), lengths(units))
  unit <- unlist(units, use.names = FALSE)
  data <- data.frame(
    view = in_given_order(names(pictures))[panel], unit, value = c(NA, paint$values)[unit + 1]
  )
  # Few distinct values are coloured much sooner.
  ggplot2::ggplot(data, ggplot2::aes(fill = signif(.data$value, 3))) +
    picture_layer(pictures, ggplot2::aes(unit = .data$unit, picture = as.integer(.data$view))) +
    map_colours(paint$legend, paint$values) +
    (if (any(nzchar(names(pictures)))) ggplot2::facet_wrap("view", ncol = columns)) +
    ggplot2::labs(x = NULL, y = NULL, caption = paint$caption) +
    plot_theme() +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(), strip.background = ggplot2::element_blank(),
      strip.clip = "off",
      legend.key.width = ggplot2::unit(1.8, "lines"),
      legend.key.height = ggplot2::unit(0.7, "lines"),
      legend.title = ggplot2::element_text(vjust = 1)
    )
}

# Light to dark, so that shading and black outlines show on it.
map_colours <- function(legend, values) {
  is_signed <- any(values < 0, na.rm = TRUE)
  largest <- signif(max(abs(values[is.finite(values)]), 0), 3)
  colours <- grDevices::hcl.colors(11, if (is_signed) "RdBu" else "YlOrRd", rev = TRUE)
  ggplot2::scale_fill_gradientn(
    legend,
    colours = colours, limits = c(-is_signed, 1) * if (largest > 0) largest else 1,
    na.value = "transparent"
  )
}

picture_layer <- function(pictures, mapping, data = NULL) {
  geom <- ggplot2::ggproto(
    "GeomPicture", ggplot2::Geom,
    required_aes = c("unit", "picture"), default_aes = ggplot2::aes(fill = "grey50", alpha = NA),
    draw_key = ggplot2::draw_key_rect, draw_panel = draw_picture
  )
  ggplot2::layer(geom, "identity", data, mapping, "identity", list(pictures = unname(pictures)))
}

draw_picture <- function(data, panel_params, coord, pictures) {
  picture <- pictures[[data$picture[1]]]
  box <- coord$transform(data.frame(x = picture$extent[1:2], y = picture$extent[3:4]), panel_params)
  image <- grid::rasterGrob(
    picture_pixels(picture, data$unit, data$fill), mean(box$x), mean(box$y), diff(box$x),
    diff(box$y),
    interpolate = length(picture$light) > 1
  )
  if (is.null(picture$corners)) {
    return(image)
  }
  grid::grobTree(image, grid::textGrob(
    picture$corners, box$x, box$y[2],
    hjust = c(-0.3, 1.3), vjust = 1.3, gp = grid::gpar(fontsize = 8, col = "grey40")
  ))
}

# R's native raster has a byte each of red, green, blue and opacity in one integer.
picture_pixels <- function(picture, units, fills) {
  palette <- unique(fills)
  colours <- grDevices::col2rgb(palette, alpha = TRUE)
  entry <- match(fills, palette)
  entry[colours["alpha", entry] == 0] <- 0L
  entry <- replace(integer(max(picture$unit, units) + 1), units + 1, entry)[picture$unit + 1L]
  painted <- which(entry > 0)
  entry <- entry[painted]
  light <- as.integer(picture$light)
  grey <- (as.integer(picture$grey) * light) %/% 255L
  pixels <- rep_len(65793L * grey - 16777216L, length(picture$unit))
  light <- if (length(light) > 1) light[painted] else light
  channel <- function(k) (colours[k, ][entry] * light) %/% 255L
  pixels[painted] <- channel(1) + 256L * channel(2) + 65536L * channel(3) - 16777216L
  structure(
    pixels,
    dim = c(length(pixels) / picture$width, picture$width), class = "nativeRaster", channels = 4L
  )
}
