# Traits that form an array in each person: a connectome, or a grid such as time by frequency.
# nolint start: object_name_linter.

# A connectome is an image of nodes x nodes, whose lower triangle is scanned. `file` is the header
# of any file that it came from.
connectome_geometry <- function(count, names, file = NULL) {
  dim <- as.double(c(count, count))
  check_size(count^2, max_scan_traits, "values in a connectome")
  as_text <- list(format = "text", extension = ".csv", size = count^2, space = list(dim = dim))
  geometry <- c(file %||% as_text, list(
    nodes = names %||% as.character(seq_len(count)), elements = which(lower.tri(diag(count)))
  ))
  structure(geometry, class = "connectome_geometry")
}

is_connectome <- function(geometry) inherits(geometry, "connectome_geometry")

# Two columns of node numbers, the lower first.
edge_nodes <- function(geometry) {
  arrayInd(geometry$elements, geometry$space$dim)[, 2:1, drop = FALSE]
}

mirrored_elements <- function(geometry) {
  drop((edge_nodes(geometry) - 1) %*% c(1, length(geometry$nodes))) + 1
}

in_both_triangles <- function(mask, geometry) {
  mask <- matrix(mask != 0, length(geometry$nodes))
  mask | t(mask)
}

#' @export
trait_names.connectome_geometry <- function(geometry) {
  at <- trait_locations(geometry, TRUE)
  paste(at$node1, "-", at$node2)
}

#' @export
trait_locations.connectome_geometry <- function(geometry, traits) {
  ends <- edge_nodes(geometry)[traits, , drop = FALSE]
  list(node1 = geometry$nodes[ends[, 1]], node2 = geometry$nodes[ends[, 2]])
}

# Edges that share a node are neighbours. There are far too many such pairs to list.
#' @export
trait_graph.connectome_geometry <- function(geometry) {
  ends <- edge_nodes(geometry)
  list(hubs = matrix(as.integer(ends), ncol = 2), in_volume = rep(TRUE, nrow(ends)))
}

check_same_nodes <- function(dim, names, path, first) {
  own <- first$space$nodes
  if (dim[1] != first$space$dim[1]) {
    abort_heritwin(
      "{.file {path}} has {count_of(dim[1], 'node')}, but the first connectome has
       {format_count(first$space$dim[1])}."
    )
  }
  if (!is.null(names) && !is.null(own) && !identical(names, own)) {
    node <- which(names != own)[1] # nolint: object_usage_linter.
    abort_heritwin(
      "Node {node} of {.file {path}} is {.val {names[node]}}, but in the first connectome it is
       {.val {own[node]}}. All need the same nodes in the same order."
    )
  }
}

# For each person in `values`, which is people x nodes x nodes, whether the `lower` triangle holds
# the edges, and the `upper`. Both do in a symmetric matrix. Some programs leave one of them empty.
usable_triangles <- function(values, nodes) {
  found <- scan_triangles_cpp(values, nodes)
  is_symmetric <- found$difference <= 1e-4 * pmax(found$lower, found$upper)
  list(
    lower = is_symmetric | found$upper == 0 & found$lower > 0,
    upper = is_symmetric | found$lower == 0 & found$upper > 0
  )
}

symmetry_remedy <- "Average each matrix with its transpose. To scan both directions of each edge,
                    give an array of people x rows x columns in which no one is symmetric."

with_lower_triangle <- function(values, header) {
  usable <- usable_triangles(values, header$nodes)
  if (!usable$lower && !usable$upper) {
    abort_heritwin(c(
      "{.file {header$path}} is not symmetric, as a connectome must be.", i = symmetry_remedy
    ))
  }
  if (usable$lower) values else c(t(matrix(values, header$nodes)))
}

# A grid's `axes` hold the names of its rows, columns and so on.
grid_geometry <- function(dim, names) {
  check_size(prod(dim), max_scan_traits, "values in a grid")
  axes <- lapply(seq_along(dim), function(k) names[[k]] %||% as.character(seq_len(dim[k])))
  titles <- rlang::names2(names %||% axes)
  names(axes) <- make.unique(ifelse(titles == "", paste0("axis", seq_along(dim)), titles), "_")
  geometry <- list(size = prod(dim), space = list(dim = dim), axes = axes)
  structure(geometry, class = "grid_geometry")
}

is_grid <- function(geometry) inherits(geometry, "grid_geometry")

grid_positions <- function(geometry) arrayInd(geometry$elements, geometry$space$dim)

# As numbers, where all of an axis's names are.
axis_values <- function(names) {
  numbers <- suppressWarnings(as.double(names))
  if (anyNA(numbers)) names else numbers
}

#' @export
trait_names.grid_geometry <- function(geometry) {
  at <- grid_positions(geometry)
  labels <- lapply(seq_along(geometry$axes), function(k) {
    paste(names(geometry$axes)[k], geometry$axes[[k]])[at[, k]]
  })
  do.call(paste, c(labels, sep = ", "))
}

#' @export
trait_locations.grid_geometry <- function(geometry, traits) {
  at <- grid_positions(geometry)[traits, , drop = FALSE]
  Map(function(axis, k) axis_values(axis)[at[, k]], geometry$axes, seq_len(ncol(at)))
}

#' @export
trait_graph.grid_geometry <- function(geometry) {
  ends <- matrix(
    match(grid_edges(geometry$elements, geometry$space$dim), geometry$elements), ncol = 2
  )
  list(
    edges = ends[!is.na(ends[, 2]), , drop = FALSE],
    in_volume = rep(TRUE, length(geometry$elements))
  )
}

#' @rdname twin_scan_methods
#' @export
as.array.twin_scan <- function(x, map = "h2", ...) {
  x <- check_method(x, ...)
  geometry <- x$geometry
  if (!is_connectome(geometry) && !is_grid(geometry)) {
    abort_heritwin(c(
      "Only a scan of connectomes or of a grid has the shape of an array.",
      i = "Use {.fn as.data.frame}, or {.fn write_maps} for images."
    ))
  }
  values <- x$table[[check_map(map, x$table)]]
  names <- geometry[["axes"]] %||% rep(list(geometry$nodes), 2)
  array(whole_image(values, geometry, NA), geometry$space$dim, names)
}

#' @rdname twin_scan_methods
#' @export
as.matrix.twin_scan <- function(x, map = "h2", ...) {
  values <- as.array(x, map, ...)
  if (!is.matrix(values)) abort_heritwin("This grid has more than two axes. Use {.fn as.array}.")
  values
}
# nolint end

check_map <- function(map, table) {
  numbers <- names(Filter(is.numeric, table))
  if (is_string(map) && map %in% numbers) map else check_choice(map, numbers, "map")
}

# The traits' values in their places, and `outside` elsewhere.
whole_image <- function(values, geometry, outside) {
  image <- replace(rep(outside, geometry$size), geometry$elements, values)
  if (is_connectome(geometry)) replace(image, mirrored_elements(geometry), values) else image
}
