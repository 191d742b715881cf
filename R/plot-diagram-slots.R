# Where several factors load on one trait, as in a Cholesky model, their arrows cross, and a label
# among the crossings could belong to any of them. So each arrow passes down through a slot of its
# own above the trait, and has its label there. The slots are in the order of the factors.

# Whether a diagram with these `loadings` has one row of factors, of which some share a trait.
needs_slots <- function(loadings) {
  anyDuplicated(loadings$to) > 0 && !any(loadings$from %in% loadings$to)
}

slot_widths <- function(text) 2 * text_box(text)$w + 0.9

# The height from the traits' centres to that of the slots, for rows of slots up to `widest`.
slot_height <- function(text, widest) 2.6 + 0.1 * widest + max(text_box(text)$h)

route_through_slots <- function(loadings, nodes) {
  widths <- slot_widths(loadings$text)
  height <- slot_height(loadings$text, max(rowsum(widths, loadings$to)))
  offset <- port <- numeric(nrow(loadings))
  for (own in split(seq_along(widths), loadings$to)) {
    own <- own[order(nodes$x[loadings$from[own]])]
    offset[own] <- in_a_row(widths[own])
    port[own] <- in_a_row(rep(1.8 / length(own), length(own)))
  }
  centre <- complex(real = nodes$x, imaginary = nodes$y)
  slot <- centre[loadings$to] + offset + height * 1i
  end <- centre[loadings$to] + port * nodes$w[loadings$to] * nodes$is_observed[loadings$to]
  end <- end + 0.9i * nodes$h[loadings$to]
  half <- (max(text_box(loadings$text)$h) + 0.45) * 1i
  start <- centre[loadings$from]
  top <- slot + half
  points <- lapply(seq_along(slot), function(k) {
    c(bezier(start[k], (start[k] + top[k]) / 2, top[k] + 2.2i, top[k]), slot[k] - half, end[k])
  })
  with_fixed_labels(loadings, points, slot, nodes)
}

# Sources that stand above or below their variable have their slots right beside them, since wide
# labels have no room where the arrows draw together.
route_sources_through_slots <- function(arrows, nodes) {
  centre <- complex(real = nodes$x, imaginary = nodes$y)
  span <- centre[arrows$to] - centre[arrows$from]
  onwards <- 1i * sign(Im(span))
  half <- max(text_box(arrows$text)$h) + 0.45
  slot <- centre[arrows$from] + onwards * (source_radius + half)
  end <- centre[arrows$to] - 0.3 * Re(span) * nodes$is_observed[arrows$to]
  with_fixed_labels(arrows, Map(c, centre[arrows$from], slot + onwards * half, end), slot, nodes)
}

# Gives each arrow the `curve` along its `points`, and its label the place of its `slot`.
with_fixed_labels <- function(arrows, points, slot, nodes) {
  points <- lapply(points, evenly_spaced)
  arrows$curve <- Map(between_nodes, points, arrows$from, arrows$to, list(nodes))
  arrows$label_at <- mapply(arrows$curve, slot, FUN = function(curve, own) {
    (which.min(Mod(complex(real = curve$x, imaginary = curve$y) - own)) - 0.5) / nrow(curve)
  })
  replace(arrows, c("two_way", "slides"), FALSE)
}

# Points of a cubic curve, as complex numbers.
bezier <- function(start, first, second, end) {
  t <- seq(0, 1, length.out = 40)
  (1 - t)^3 * start + 3 * (1 - t)^2 * t * first + 3 * (1 - t) * t^2 * second + t^3 * end
}

evenly_spaced <- function(points) {
  travelled <- cumsum(c(0, Mod(diff(points))))
  steps <- seq(0, max(travelled), length.out = ceiling(curve_density * max(travelled)))
  along <- function(x) stats::approx(travelled, x, steps)$y
  complex(real = along(Re(points)), imaginary = along(Im(points)))
}
