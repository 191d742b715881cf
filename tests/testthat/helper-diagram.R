# What a path diagram draws, read from its layers.

layers_of <- function(plot, geom) {
  found <- which(vapply(plot$layers, function(layer) inherits(layer$geom, geom), TRUE))
  lapply(found, function(k) plot$layers[[k]]$data)
}

# Each arrow's label, with the nodes at its two ends.
drawn_arrows <- function(plot) {
  text <- layers_of(plot, "GeomScaledText")
  lines <- layers_of(plot, "GeomPath")[[1]]
  node_at <- function(point) {
    nodes <- text[[2]][text[[2]]$panel == point$panel, ]
    nodes$text[which.min(pmax(abs(nodes$x - point$x) - nodes$w, abs(nodes$y - point$y) - nodes$h))]
  }
  end <- function(last) {
    vapply(vctrs::vec_chop(lines[!duplicated(lines$shape, fromLast = last), ]), node_at, "")
  }
  data.frame(
    text[[1]][c("panel", "text")], from = end(FALSE), to = end(TRUE),
    is_dashed = lines$type[!duplicated(lines$shape)] != "solid"
  )
}

overlapping_texts <- function(plot) {
  boxes <- do.call(rbind, layers_of(plot, "GeomScaledText"))
  meets <- function(at, size) abs(outer(at, at, `-`)) < outer(size, size, `+`)
  same <- outer(boxes$panel, boxes$panel, `==`)
  sum(meets(boxes$x, boxes$w) & meets(boxes$y, boxes$h) & same & upper.tri(same))
}
