# Where the parts of a path diagram go. Lengths are in heights of its text, and `w` and `h` are half
# a width and half a height. Variables stand on a grid. Each other part then takes the candidate
# position that is least in the way of what is already there.

source_radius <- 0.85
source_spacing <- 3.7
source_reach <- 5

# `graph` has four data frames:
#   variables  name, is_observed, and the component of a factor that exists in only one
#   paths      from, to, op, component and text, for each one-headed arrow
#   sources    to, component and text, for each small circle that points to a variable
#   links      from, to, component and text, for each two-headed arrow between two variables'
#   sources
# Returns the `nodes`, and the `arrows` with their `curve`s and the boxes of their labels.
lay_out_diagram <- function(graph) {
  nodes <- place_variables(graph)
  ends <- function(rows) {
    vctrs::data_frame(
      from = match(rows$from, nodes$name), to = match(rows$to, nodes$name),
      component = rows$component, text = rows$text
    )
  }
  paths <- ends(graph$paths)
  is_mutual <- paste(paths$from, paths$to) %in% paste(paths$to, paths$from)
  paths <- route_arrows(paths, nodes, is_curved = is_mutual, two_way = FALSE)
  links <- ends(graph$links)
  nodes <- add_sources(nodes, ends(graph$sources), paths$curve, links)
  own <- which(!is.na(nodes$owner))
  stems <- vctrs::data_frame(
    from = own, to = nodes$owner[own], component = nodes$component[own], text = nodes$path[own]
  )
  stems$curve <- Map(arrow_curve, stems$from, stems$to, 0, list(nodes))
  stems[c("two_way", "label_at")] <- list(logical(nrow(stems)), rep(0.32, nrow(stems)))
  links <- route_arrows(link_sources(links, nodes), nodes, is_curved = TRUE, two_way = TRUE)
  list(nodes = nodes, arrows = place_labels(vctrs::vec_rbind(stems, paths, links), nodes))
}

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

place_variables <- function(graph) {
  nodes <- graph$variables
  nodes$text <- nodes$name
  nodes$w <- pmax(text_box(nodes$name)$w * ifelse(nodes$is_observed, 1, 1.1) + 0.6, 1.5)
  sources <- tabulate(match(graph$sources$to, nodes$name), nrow(nodes))
  # A box is wide enough for its sources' arrows to arrive apart, with room for labels between them.
  nodes$w[nodes$is_observed] <- max(nodes$w[nodes$is_observed], 2, sources - 1)
  nodes$h <- ifelse(nodes$is_observed, 1.1, 1.5)
  fans <- source_spacing * sources
  is_linked <- nodes$name %in% c(graph$links$from, graph$links$to)
  room <- pmax(2 * nodes$w + 1, fans + 0.5, is_linked * pmax(fans + 4, 10))
  from <- match(graph$paths$from, nodes$name)
  to <- match(graph$paths$to, nodes$name)
  is_loading <- graph$paths$op == "=~"
  position <- if (any(is_loading) || length(from) == 0) {
    in_rows(from, to, is_loading, room, nodes$w, text_box(graph$paths$text))
  } else {
    in_columns(chain_depths(from, to, nrow(nodes)), max(room, 2 * nodes$w + 8))
  }
  cbind(nodes, position)
}

# Factors stand in rows above what they explain, each row spread over the same width.
in_rows <- function(from, to, is_loading, room, w, labels) {
  label_room <- pmax(2 * labels$w + (labels$h > 1) * 2, 2.8)
  level <- chain_depths(to[is_loading], from[is_loading], length(room))
  # An arrow along a row needs room for its label.
  along <- c(from, to)[level[from] == level[to]]
  room[along] <- pmax(room[along], 2 * w[along] + 3.2 + max(label_room, 0))
  width <- max(
    tapply(room, level, function(own) length(own) * max(own)), sum(label_room[is_loading]), 22
  )
  x <- y <- numeric(length(room))
  for (row in sort(unique(level))) {
    own <- which(level == row)
    below <- vapply(own, function(node) mean(x[to[is_loading & from == node]]), 0)
    x[own] <- (rank(below, ties.method = "first") - 0.5) * width / length(own)
    # The further arrows run sideways, the more height they need to stay apart.
    down <- which(pmax(level[from], level[to]) == row & level[from] != level[to])
    if (row > 0) y[own] <- max(y) + 4.5 + 4 * max(labels$h) + 0.27 * max(
      abs(x[from[down]] - x[to[down]]), 0
    )
  }
  data.frame(x, y)
}

# Without factors, causes stand to the left of their effects.
in_columns <- function(depth, spacing) {
  place <- stats::ave(depth, depth, FUN = function(own) mean(seq_along(own)) - seq_along(own))
  data.frame(x = depth * (spacing + 3), y = 11 * place)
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
  along <- seq(0, 1, length.out = ceiling(12 * Mod(span) * (1 + abs(bend))))
  point <- start + span * complex(real = along, imaginary = 4 * bend * along * (1 - along))
  is_inside <- function(node) {
    offset <- point - centre(node)
    scaled <- cbind(abs(Re(offset)) / nodes$w[node], abs(Im(offset)) / nodes$h[node])
    if (nodes$is_observed[node]) pmax(scaled[, 1], scaled[, 2]) < 1 else rowSums(scaled^2) < 1
  }
  point <- point[!is_inside(from) & !is_inside(to)]
  vctrs::data_frame(x = Re(point), y = Im(point))
}

# Gives each arrow the flattest `curve` that passes through no other node, bulging outwards.
route_arrows <- function(arrows, nodes, is_curved, two_way) {
  arrows[c("two_way", "label_at")] <- list(rep(two_way, nrow(arrows)), rep(0.48, nrow(arrows)))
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
add_sources <- function(nodes, sources, curves, links) {
  nodes[c("owner", "side", "path")] <- list(NA_integer_, NA_integer_, NA_character_)
  points <- vctrs::vec_rbind(data.frame(x = numeric(), y = numeric()), !!!curves)
  middle <- mean(range(nodes$y))
  for (own in split(sources, sources$to)) {
    owner <- nodes[own$to[1], ]
    # Mirrored fans let the links between two variables nest.
    level <- links[nodes$y[links$from] == nodes$y[links$to], ]
    if (own$to[1] %in% setdiff(level$to, level$from)) own <- own[rev(seq_len(nrow(own))), ]
    outwards <- if (owner$y >= middle) 1i else -1i
    sides <- c(outwards, -outwards, -1, 1, (outwards + c(-1, 1)) / sqrt(2))
    fans <- lapply(sides, source_fan, owner, nrow(own))
    clashes <- vapply(fans, function(fan) {
      stems <- transform(fan, x = (fan$x + owner$x) / 2, y = (fan$y + owner$y) / 2)
      1000 * sum(overlaps(fan, nodes, 0.5)) + sum(overlaps(rbind(fan, stems), points, 0.3))
    }, 0)
    best <- which.min(clashes)
    nodes <- vctrs::vec_rbind(nodes, data.frame(
      fans[[best]], text = own$component, is_observed = FALSE, component = own$component,
      owner = own$to, side = as.integer(round(10 * Arg(sides[best]))), path = own$text
    ))
  }
  nodes
}

# `side` is a direction, as a complex number of length 1.
source_fan <- function(side, owner, count) {
  across <- if (Re(side) == 0) 1 else side * 1i
  reach <- source_reach + abs(Re(side)) * (owner$w + 1) + abs(Im(side)) * owner$h
  centre <- side * reach + across * source_spacing * (seq_len(count) - (count + 1) / 2)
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
    text <- paste(correlation_names[own$component], own$text, collapse = "\n")
    replace(own[1, ], c("component", "text"), list("all", text))
  })
  links[c("from", "to")] <- list(from, to)
  vctrs::vec_rbind(links[is_parallel, ], !!!unname(others))
}

# Slides each label along its arrow to where it covers no node or other label, and the fewest
# other arrows. A few sweeps let early labels make way for later ones.
place_labels <- function(arrows, nodes) {
  size <- text_box(arrows$text)
  size$w <- size$w + 0.25
  points <- vctrs::vec_rbind(!!!lapply(arrows$curve, thin_curve, 0.4), .names_to = "arrow")
  along <- seq(0.1, 0.9, by = 0.02)
  candidates <- lapply(seq_len(nrow(arrows)), function(k) {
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
  curve[unique(c(seq(1, nrow(curve), by = round(12 * step)), nrow(curve))), ]
}
