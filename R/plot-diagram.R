# Draws laid-out path diagrams. Text grows and shrinks with the panel, like everything else in it,
# so labels that do not overlap at one size overlap at none.

largest_diagram_text <- 13

# `panels` is a list of lay_out_diagram()s, named by title.
draw_diagram <- function(panels) {
  gather <- function(part) {
    table <- vctrs::vec_rbind(!!!unname(lapply(panels, `[[`, part)), .names_to = "panel")
    table$panel <- factor(table$panel, seq_along(panels), names(panels))
    table$component <- unname(share_names[table[["component"]]])[seq_len(nrow(table))]
    table
  }
  nodes <- gather("nodes")
  arrows <- gather("arrows")
  lines <- shapes(arrows, lapply(arrows$curve, thin_curve, 0.4))
  lines$type <- ifelse(arrows$is_dashed, "42", "solid")[lines$shape]
  outlines <- shapes(nodes, lapply(vctrs::vec_chop(nodes), node_outline))
  heads <- shapes(arrows, lapply(arrows$curve, arrow_head))
  both <- arrows[arrows$two_way, ]
  tails <- shapes(
    both, lapply(both$curve, function(x) arrow_head(x[rev(seq_len(nrow(x))), ])), nrow(arrows)
  )
  labels <- arrows[c("panel", "text", "x", "y", "w", "h")]
  notes <- gather("notes")[names(labels)]
  boxes <- rbind(labels, notes)
  across <- range(lines$x, outlines$x, boxes$x - boxes$w, boxes$x + boxes$w)
  extent <- c(diff(across), diff(range(lines$y, outlines$y, notes$y - notes$h))) + 3
  columns <- diagram_columns(length(panels), extent)
  plot <- ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_path(outline_mapping(linetype = .data$type), lines, linewidth = 0.35) +
    ggplot2::scale_linetype_identity() +
    ggplot2::geom_polygon(
      ggplot2::aes(group = .data$shape, fill = .data$component), rbind(heads, tails)
    ) +
    ggplot2::geom_polygon(outline_mapping(), outlines, fill = "white", linewidth = 0.45) +
    ggplot2::geom_tile(
      ggplot2::aes(width = 2 * .data$w, height = 2 * .data$h), boxes, fill = "white"
    ) +
    scaled_text(labels) +
    scaled_text(nodes[names(labels)]) +
    list(if (nrow(notes) > 0) scaled_text(notes)) +
    list(if (any(nzchar(names(panels)))) ggplot2::facet_wrap("panel", ncol = columns)) +
    share_colours(c("colour", "fill"), other = "grey15") +
    ggplot2::coord_equal(clip = "off") +
    ggplot2::theme_void() +
    ggplot2::theme(
      strip.text = ggplot2::element_text(
        size = 10, face = "bold", margin = ggplot2::margin(4, 0, 2, 0)
      ),
      plot.caption = ggplot2::element_text(hjust = 0.5),
      plot.margin = ggplot2::margin(4, 4, 4, 4)
    )
  # A report gives the figure this shape.
  structure(plot, extent = extent * c(columns, ceiling(length(panels) / columns)))
}

outline_mapping <- function(...) ggplot2::aes(group = .data$shape, colour = .data$component, ...)

# The number of columns of panels with which the text is largest on a square page.
diagram_columns <- function(count, extent) {
  which.min(pmax(seq_len(count) * extent[1], ceiling(count / seq_len(count)) * extent[2]))
}

# One table of the `points` of each row of `owners`, with shapes numbered after `before`.
shapes <- function(owners, points, before = 0) {
  shape <- rep(seq_along(points), vapply(points, nrow, 0L))
  vctrs::vec_cbind(
    owners[shape, c("panel", "component")], shape = shape + before,
    vctrs::vec_rbind(data.frame(x = numeric(), y = numeric()), !!!points)
  )
}

node_outline <- function(node) {
  angle <- seq(0, 2 * pi, length.out = 61)[-1]
  unit <- if (node$is_observed) c(-1 - 1i, 1 - 1i, 1 + 1i, -1 + 1i) else exp(1i * angle)
  data.frame(x = node$x + node$w * Re(unit), y = node$y + node$h * Im(unit))
}

arrow_head <- function(curve) {
  point <- complex(real = curve$x, imaginary = curve$y)
  tip <- point[length(point)]
  back <- point[max(length(point) - 6, 1)] - tip
  corners <- tip + c(0, 0.7 + 0.22i, 0.7 - 0.22i) * back / Mod(back)
  data.frame(x = Re(corners), y = Im(corners))
}

# A layer of text that is one unit of the axes high.
scaled_text <- function(data) {
  ggplot2::layer(scaled_text_geom(), "identity", data, ggplot2::aes(label = .data$text), "identity")
}

scaled_text_geom <- function() {
  ggplot2::ggproto(
    "GeomScaledText", ggplot2::Geom,
    required_aes = c("x", "y", "label"), draw_panel = draw_scaled_text
  )
}

draw_scaled_text <- function(data, panel_params, coord) {
  placed <- list(data = coord$transform(data, panel_params), units = diff(panel_params$x.range))
  # The panel has no size until it is drawn.
  grid::delayGrob(sized_text(data, units), c(placed, sized_text = sized_text))
}

sized_text <- function(data, units) {
  points <- grid::convertWidth(grid::unit(1 / units, "npc"), "pt", valueOnly = TRUE)
  style <- grid::gpar(fontsize = max(min(points, largest_diagram_text), 1), lineheight = 0.9)
  grid::textGrob(data$label, data$x, data$y, gp = style)
}
