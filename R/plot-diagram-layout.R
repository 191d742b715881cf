# Where the parts of a path diagram go. Lengths are in heights of its text, and `w` and `h` are half
# a width and half a height. Variables stand on a grid. Each other part then takes the candidate
# position that is least in the way of what is already there.

source_radius <- 0.85
source_spacing <- 3.7

# The points of a curve in each unit of its length.
curve_density <- 12

# `graph` has four data frames:
#   variables  name, is_observed, and the component of a factor that exists in only one
#   paths      from, to and op, for each one-headed arrow
#   sources    to, for each small circle that points to a variable
#   links      from and to, for each two-headed arrow between two variables' sources
# Each arrow has its component, its text, and whether it is_dashed.
# Returns the `nodes`, the `arrows` with their `curve`s and the boxes of their labels, and the boxes
# of any `notes`.
lay_out_diagram <- function(graph) {
  fan <- fan_size(graph$sources$text)
  grid <- wave_grid(graph$variables$name, graph$paths[graph$paths$op == "~", ])
  is_listed <- are_listed_links(graph$links, graph$variables$name, grid)
  graph$notes <- wave_notes(graph$links[is_listed, ], graph$variables$name, grid)
  graph$links <- graph$links[!is_listed, ]
  is_loading <- graph$paths$op == "=~"
  is_slotted <- is_loading & is.null(grid) & needs_slots(graph$paths[is_loading, ])
  nodes <- place_variables(graph, fan, grid, is_slotted)
  ends <- function(rows) {
    vctrs::data_frame(
      from = match(rows$from, nodes$name), to = match(rows$to, nodes$name),
      rows[c("component", "text", "is_dashed")]
    )
  }
  paths <- ends(graph$paths[!is_slotted, ])
  is_mutual <- paste(paths$from, paths$to) %in% paste(paths$to, paths$from)
  paths <- vctrs::vec_rbind(
    if (any(is_slotted)) route_through_slots(ends(graph$paths[is_slotted, ]), nodes),
    route_arrows(paths, nodes, is_curved = is_mutual, two_way = FALSE)
  )
  links <- ends(graph$links)
  upright <- links[nodes$x[links$from] == nodes$x[links$to], c("from", "to")]
  upright <- route_arrows(vctrs::vec_unique(upright), nodes, is_curved = FALSE, two_way = TRUE)
  # A link's label has several lines, so it counts several times against a source in its way.
  in_the_way <- c(paths$curve, rep(upright$curve, 5))
  nodes <- add_sources(nodes, ends(graph$sources), in_the_way, links, fan)
  links <- link_sources(links, nodes)
  links <- route_arrows(links, nodes, nodes$x[links$from] != nodes$x[links$to], two_way = TRUE)
  arrows <- vctrs::vec_rbind(source_arrows(nodes, fan), paths, links)
  list(nodes = nodes, arrows = place_labels(arrows, nodes), notes = place_notes(graph$notes, nodes))
}

# How far apart a variable's sources stand, and how far from it, if their arrows have this `text`.
fan_size <- function(text) {
  labels <- text_box(text)
  list(spacing = max(2 * labels$w + 1.2, source_spacing), reach = max(3.2 + 3.3 * labels$h, 5))
}

source_arrows <- function(nodes, fan) {
  own <- which(!is.na(nodes$owner))
  arrows <- vctrs::data_frame(
    from = own, to = nodes$owner[own], component = nodes$component[own], text = nodes$path[own],
    is_dashed = nodes$is_dashed[own], two_way = FALSE, slides = TRUE, label_at = 0.32,
    curve = Map(arrow_curve, own, nodes$owner[own], 0, list(nodes))
  )
  is_slotted <- fan$spacing > source_spacing & abs(nodes$side[own]) == side_code(1i) &
    vctrs::vec_duplicate_detect(arrows$to)
  if (any(is_slotted)) {
    arrows[is_slotted, ] <- route_sources_through_slots(arrows[is_slotted, ], nodes)
  }
  arrows
}

# A direction as a whole number, so that directions can be compared.
side_code <- function(side) as.integer(round(10 * Arg(side)))

# Half the width of text in a wide sans-serif font, and half its height.
text_box <- function(text) {
  lines <- strsplit(text, "\n", fixed = TRUE)
  width <- function(x) {
    count <- function(pattern) nchar(gsub(pattern, "", x))
    max(0.62 * nchar(x, "width") + 0.1 * count("[^A-Zmw]") - 0.28 * count("[^-., il]"), 0)
  }
  vctrs::data_frame(w = vapply(lines, width, 0) / 2, h = 0.55 * lengths(lines))
}

# The most arrows in a chain that ends at each of `count` variables. A loop is cut where it turns
# back.
chain_depths <- function(from, to, count) {
  reaches <- diag(count)
  reaches[cbind(from, to)] <- 1
  for (step in seq_len(ceiling(log2(count)))) reaches <- sign(reaches %*% reaches)
  forward <- which(reaches[cbind(to, from)] == 0 | from < to)
  depth <- numeric(count)
  for (step in seq_len(count)) {
    for (k in forward) depth[to[k]] <- max(depth[to[k]], depth[from[k]] + 1)
  }
  depth
}

place_variables <- function(graph, fan, grid, is_slotted) {
  nodes <- graph$variables
  nodes$text <- nodes$name
  nodes$w <- pmax(text_box(nodes$name)$w * ifelse(nodes$is_observed, 1, 1.1) + 0.6, 1.5)
  sources <- tabulate(match(graph$sources$to, nodes$name), nrow(nodes))
  # A box is wide enough for its sources' arrows to arrive apart, with room for labels between them.
  arrivals <- (sources - 1) * fan$spacing / source_spacing
  nodes$w[nodes$is_observed] <- max(nodes$w[nodes$is_observed], 2, arrivals)
  nodes$h <- ifelse(nodes$is_observed, 1.1, 1.5)
  fans <- fan$spacing * sources
  is_linked <- nodes$name %in% c(graph$links$from, graph$links$to)
  room <- pmax(2 * nodes$w + 1, fans + 0.5, is_linked * pmax(fans + 4, 10))
  paths <- data.frame(
    from = match(graph$paths$from, nodes$name), to = match(graph$paths$to, nodes$name),
    is_loading = graph$paths$op == "=~", is_slotted, text = graph$paths$text
  )
  label <- vapply(text_box(c(paths$text, "0.00")), max, 0)
  position <- if (!is.null(grid)) {
    link <- vapply(text_box(c(paste("rG", on_one_line(graph$links$text)), "")), max, 0)
    least <- c(2 * max(nodes$w, link[["w"]]) + 5 * label[["w"]] + 6, 9 + 5 * label[["h"]])
    room[graph$notes$owner] <- pmax(room[graph$notes$owner], 2 * graph$notes$w)
    in_waves(grid, paths[paths$is_loading, ], room, fan$reach + 5.5, least)
  } else if (any(paths$is_loading) || nrow(paths) == 0) {
    in_rows(paths, room, nodes$w)
  } else {
    spacing <- max(room, 2 * nodes$w + 5 + 2.6 * label[["w"]])
    in_columns(chain_depths(paths$from, paths$to, nrow(nodes)), spacing, 2 * fan$reach + 1)
  }
  cbind(nodes, position)
}

# Factors stand in rows above what they explain, each row spread over the same width.
in_rows <- function(paths, room, w) {
  from <- paths$from
  to <- paths$to
  is_loading <- paths$is_loading
  labels <- text_box(paths$text)
  label_room <- pmax(2 * labels$w + (labels$h > 1) * 2, 2.8)
  level <- chain_depths(to[is_loading], from[is_loading], length(room))
  # An arrow along a row needs room for its label.
  along <- c(from, to)[level[from] == level[to]]
  room[along] <- pmax(room[along], 2 * w[along] + 3.2 + max(label_room, 0))
  slotted <- paths[paths$is_slotted, ]
  slots <- vapply(seq_along(room), function(k) sum(slot_widths(slotted$text[slotted$to == k])), 0)
  room <- if (nrow(slotted) > 0) pmax(room, slots + 1.5) else stats::ave(room, level, FUN = max)
  width <- max(tapply(room, level, sum), sum(label_room[is_loading & !paths$is_slotted]), 22)
  clearance <- 4 * max(labels$h, 0)
  if (nrow(slotted) > 0) clearance <- slot_height(slotted$text, max(slots)) + max(labels$h) - 1
  x <- y <- numeric(length(room))
  for (row in sort(unique(level))) {
    own <- which(level == row)
    own <- own[order(vapply(own, function(node) mean(x[to[is_loading & from == node]]), 0))]
    x[own] <- in_a_row(room[own] + (width - sum(room[own])) / length(own))
    # The further arrows run sideways, the more height they need to stay apart.
    down <- which(pmax(level[from], level[to]) == row & level[from] != level[to])
    climb <- max(abs(x[from[down]] - x[to[down]]), 0) * if (nrow(slotted) > 0) 0.16 else 0.27
    if (row > 0) y[own] <- max(y) + 4.5 + clearance + climb
  }
  data.frame(x, y)
}

# Without factors, causes stand to the left of their effects.
in_columns <- function(depth, spacing, height) {
  place <- stats::ave(depth, depth, FUN = function(own) mean(seq_along(own)) - seq_along(own))
  data.frame(x = depth * (spacing + 3), y = height * place)
}

# For each of `boxes`, whether each of `others` overlaps it. A point is a box without a size.
overlaps <- function(boxes, others, margin = 0) {
  apart <- function(axis, size) {
    reach <- outer(boxes[[size]], others[[size]] %||% numeric(nrow(others)), `+`) + margin
    abs(outer(boxes[[axis]], others[[axis]], `-`)) >= reach
  }
  !(apart("x", "w") | apart("y", "h"))
}

# The points of a parabola from the edge of one node to that of another. `bend` is how far it
# bulges to its left, as a share of its length.
arrow_curve <- function(from, to, bend, nodes) {
  centre <- function(node) complex(real = nodes$x[node], imaginary = nodes$y[node])
  # Arrows spread along the near side of a box, and so stay clear of its neighbours.
  port <- function(node, other) {
    towards <- (centre(other) - centre(node)) * nodes$is_observed[node] * (bend == 0)
    within <- function(x, size) pmin(pmax(x, -size), size)
    is_near <- Mod(towards) < 8 || identical(nodes$owner[other], node)
    centre(node) + complex(
      real = within(Re(towards) * if (is_near) 0.35 else 0.06, nodes$w[node] - 0.3),
      imaginary = within(0.15 * Im(towards), nodes$h[node] - 0.05)
    )
  }
  start <- port(from, to)
  span <- port(to, from) - start
  along <- seq(0, 1, length.out = ceiling(curve_density * Mod(span) * (1 + abs(bend))))
  point <- start + span * complex(real = along, imaginary = 4 * bend * along * (1 - along))
  between_nodes(point, from, to, nodes)
}

# Of the points of an arrow, as complex numbers, those that lie in neither of its nodes.
between_nodes <- function(point, from, to, nodes) {
  is_inside <- function(node) {
    offset <- point - complex(real = nodes$x[node], imaginary = nodes$y[node])
    scaled <- cbind(abs(Re(offset)) / nodes$w[node], abs(Im(offset)) / nodes$h[node])
    if (nodes$is_observed[node]) pmax(scaled[, 1], scaled[, 2]) < 1 else rowSums(scaled^2) < 1
  }
  point <- point[!is_inside(from) & !is_inside(to)]
  vctrs::data_frame(x = Re(point), y = Im(point))
}

# Gives each arrow the flattest `curve` that passes through no other node, bulging outwards.
route_arrows <- function(arrows, nodes, is_curved, two_way) {
  arrows <- vctrs::vec_cbind(arrows, two_way = two_way, slides = TRUE, label_at = 0.48)
  # An arrow may cut the corner of the box around a circle.
  solid <- nodes
  solid[c("w", "h")] <- nodes[c("w", "h")] * ifelse(nodes$is_observed, 1, 0.7)
  arrows$curve <- Map(arrows$from, arrows$to, rep_len(
    is_curved, nrow(arrows)
  ), f = function(from, to, is_bent) {
    side <- if (is_bent && !two_way) 1 else outer_side(from, to, nodes)
    best <- list(hits = Inf)
    for (bend in c(if (!is_bent) 0, side * c(0.22, -0.22, 0.3, -0.3, 0.45, -0.45))) {
      curve <- arrow_curve(from, to, bend, nodes)
      hits <- sum(rowSums(overlaps(solid[-c(from, to), ], curve, 0.1)) > 0)
      if (hits < best$hits) best <- list(hits = hits, curve = curve)
      if (hits == 0) break
    }
    best$curve
  })
  arrows
}

# 1 if the diagram's middle lies to the right of the way from one node to another, and else -1. A
# way through the middle passes underneath, since sources prefer the top.
outer_side <- function(from, to, nodes) {
  centre <- complex(real = nodes$x, imaginary = nodes$y)
  middle <- mean(centre) + 0.01i
  if (Im((middle - centre[from]) / (centre[to] - centre[from])) < 0) 1 else -1
}

# Adds a node per source, in a fan on the freest side of its `owner`.
add_sources <- function(nodes, sources, curves, links, size) {
  nodes[c("owner", "side", "path")] <- list(NA_integer_, NA_integer_, NA_character_)
  nodes$is_dashed <- NA
  points <- vctrs::vec_rbind(data.frame(x = numeric(), y = numeric()), !!!curves)
  middle <- mean(range(nodes$y))
  for (own in split(sources, sources$to)) {
    owner <- nodes[own$to[1], ]
    # Mirrored fans let the links between two variables nest.
    level <- links[nodes$y[links$from] == nodes$y[links$to], ]
    if (own$to[1] %in% setdiff(level$to, level$from)) own <- own[rev(seq_len(nrow(own))), ]
    outwards <- if (owner$y >= middle) 1i else -1i
    sides <- c(outwards, -outwards, -1, 1, (outwards + c(-1, 1)) / sqrt(2))
    fans <- lapply(sides, source_fan, owner, nrow(own), size)
    clashes <- vapply(fans, function(fan) {
      stems <- transform(fan, x = (fan$x + owner$x) / 2, y = (fan$y + owner$y) / 2)
      1000 * sum(overlaps(fan, nodes, 0.5)) + sum(overlaps(rbind(fan, stems), points, 0.3))
    }, 0)
    best <- which.min(clashes)
    nodes <- vctrs::vec_rbind(nodes, data.frame(
      fans[[best]], text = own$component, is_observed = FALSE, component = own$component,
      owner = own$to, side = side_code(sides[best]), path = own$text,
      is_dashed = own$is_dashed
    ))
  }
  nodes
}

# `side` is a direction, as a complex number of length 1.
source_fan <- function(side, owner, count, size) {
  across <- if (Re(side) == 0) 1 else side * 1i
  reach <- size$reach + abs(Re(side)) * (owner$w + 1) + abs(Im(side)) * owner$h
  centre <- side * reach + across * size$spacing * (seq_len(count) - (count + 1) / 2)
  data.frame(
    x = owner$x + Re(centre), y = owner$y + Im(centre), w = source_radius, h = source_radius
  )
}

# A link joins two sources that face the same way. Any others between two variables become one
# arrow between those, with a line of its label for each component.
link_sources <- function(links, nodes) {
  source_of <- function(owner) {
    match(paste(owner, links$component), paste(nodes$owner, nodes$component))
  }
  from <- source_of(links$from)
  to <- source_of(links$to)
  is_parallel <- (nodes$side[from] == nodes$side[to] & nodes$y[from] == nodes$y[to]) %in% TRUE
  others <- lapply(split(
    links[!is_parallel, ], paste(links$from, links$to)[!is_parallel]
  ), function(own) {
    text <- named_correlations(own, "\n")
    replace(own[1, ], c("component", "text", "is_dashed"), list("all", text, all(own$is_dashed)))
  })
  links[c("from", "to")] <- list(from, to)
  vctrs::vec_rbind(links[is_parallel, ], !!!unname(others))
}

named_correlations <- function(links, separator) {
  paste(correlation_names[links$component], on_one_line(links$text), collapse = separator)
}

# Slides each label along its arrow to where it covers no node or other label, and the fewest
# other arrows. A few sweeps let early labels make way for later ones.
place_labels <- function(arrows, nodes) {
  size <- text_box(arrows$text)
  size$w <- size$w + 0.25
  points <- vctrs::vec_rbind(!!!lapply(arrows$curve, thin_curve, 0.4), .names_to = "arrow")
  candidates <- lapply(seq_len(nrow(arrows)), function(k) {
    along <- if (arrows$slides[k]) seq(0.1, 0.9, by = 0.02) else arrows$label_at[k]
    curve <- arrows$curve[[k]]
    boxes <- data.frame(curve[ceiling(along * nrow(curve)), ], w = size$w[k], h = size$h[k])
    others <- points[points$arrow != k, ]
    crossed <- function(margin) {
      colSums(rowsum(t(overlaps(boxes, others, margin)) + 0, others$arrow) > 0)
    }
    covers_head <- overlaps(boxes, curve[nrow(curve), ], 0.7)[, 1]
    boxes$cost <- 100 * rowSums(overlaps(boxes, nodes, 0.1)) + crossed(0.1) + 0.3 * crossed(0.7) +
      2 * covers_head + 2 * abs(along - arrows$label_at[k])
    boxes
  })
  labels <- data.frame(x = Inf, y = Inf, size)
  for (k in rep(seq_along(candidates), 4)) {
    near <- function(margin) rowSums(overlaps(candidates[[k]], labels[-k, ], margin))
    best <- which.min(candidates[[k]]$cost + 100 * near(0) + 0.2 * near(0.3))
    labels[k, c("x", "y")] <- candidates[[k]][best, c("x", "y")]
  }
  vctrs::vec_cbind(arrows, labels)
}

# About one point per `step` of length, and both ends.
thin_curve <- function(curve, step) {
  curve[unique(c(seq(1, nrow(curve), by = round(curve_density * step)), nrow(curve))), ]
}
