# Where a scan's traits lie, and which are neighbours. A geometry has the `size` of a whole image
# and the `elements` of it that are scanned. This file has the generics, and as their defaults the
# methods for brain images. scan-arrays.R has those for connectomes and grids.

trait_names <- function(geometry) UseMethod("trait_names")

# What the engine takes to find clusters; see scan_clustering().
trait_graph <- function(geometry) UseMethod("trait_graph")

# Columns that say where some traits are.
trait_locations <- function(geometry, traits) UseMethod("trait_locations")

is_brain <- function(geometry) !is.null(geometry[["parts"]])

# An image's values are those of its `parts`, in order. Each part has a `name`, the number of its
# `vertices` unless it is in the volume, and its values' `places` among the vertices or the voxels.
# The volume has `dim` and `affine`. Parcels have `names` and no parts.
image_layout <- function(header, is_surface = FALSE) {
  if (header$format == "cifti") {
    layout <- from_file(header$path, cifti_layout(header$space$xml))
    places <- length(layout$names) + sum(lengths(lapply(layout$parts, `[[`, "places")))
    if (places != header$size) abort_damaged(header$path)
    return(layout)
  }
  if (is_connectome_file(header)) {
    return(header$space["dim"])
  }
  part <- list(name = "", places = seq_len(header$size))
  if (is_surface || is_vertex_list(header$space$dim)) {
    return(list(parts = list(c(part, list(vertices = header$size)))))
  }
  c(header$space[c("dim", "affine")], list(parts = list(part)))
}

# `what` says what the other file is to the scan. Surface data carry no meaningful orientation.
check_same_space <- function(header, first, is_surface, what = "image") {
  if (identical(header$space, first$space)) {
    return(invisible())
  }
  if (is_connectome_file(header) && is_connectome_file(first)) {
    return(check_same_nodes(header$space$dim, header$space$nodes, header$path, first))
  }
  layouts <- lapply(list(header, first), image_layout, is_surface)
  agree <- function(f) isTRUE(all.equal(f(layouts[[1]]), f(layouts[[2]]), tolerance = 0))
  sides <- c(header$space$structure, first$space$structure)
  problem <- if (header$size != first$size || !agree(function(x) x$dim)) {
    "shape"
  } else if (!agree(function(x) x[c("parts", "names")]) || length(unique(sides)) > 1) {
    "set of brain structures"
  } else if (!is_same_affine(layouts[[1]]$affine, layouts[[2]]$affine)) {
    "orientation or position"
  }
  if (!is.null(problem)) abort_other_space(what, header$path, problem, first)
}

abort_other_space <- function(what, path, problem, first) {
  images <- if (is.null(first[["path"]])) "the images" else "{.file {first$path}}"
  abort_heritwin(c(
    paste0("The {what} {.file {path}} has another {problem} than ", images, "."),
    i = "Resample all images, the mask and any atlas to one space."
  ))
}

is_same_affine <- function(a, b) isTRUE(max(abs(a - b), 0) < 1e-3)

file_fields <- c("path", "format", "extension", "size", "space", "template")

# From the header of the first file, or of each hemisphere's. The `file_fields` that maps are
# written from belong to the whole, or to each hemisphere's part as its `file`.
image_geometry <- function(firsts, structures, surface) {
  files <- lapply(unname(firsts), function(header) header[intersect(file_fields, names(header))])
  first <- files[[1]]
  is_surface <- !is.null(surface)
  geometry <- if (length(files) == 2) {
    hemispheres_geometry(files, structures, is_surface)
  } else if (is_connectome_file(first)) {
    connectome_geometry(first$space$dim[1], first$space$nodes, first)
  } else {
    c(first, list(is_surface = is_surface), image_layout(first, is_surface))
  }
  if (length(files) == 1 && !has_own_layout(first)) geometry$parts[[1]]$name <- structures
  if (is_surface) geometry$parts <- with_meshes(geometry[["parts"]], surface)
  geometry
}

hemispheres_geometry <- function(files, structures, is_surface) {
  parts <- Map(function(file, structure) {
    if (has_own_layout(file) || !is_surface && !is_vertex_list(file$space$dim)) {
      abort_heritwin(
        "Two columns of files are for the surfaces of two hemispheres, and {.file {file$path}} is
         not of one surface."
      )
    }
    list(name = structure, places = seq_len(file$size), vertices = file$size, file = file)
  }, files, structures)
  sizes <- vapply(files, `[[`, 0, "size")
  list(
    size = sum(sizes), space = list(dim = c(sizes[1], 2)), is_surface = is_surface, parts = parts
  )
}

hemisphere_files <- function(geometry) Filter(length, lapply(geometry[["parts"]], `[[`, "file"))

# Of the `elements` that a geometry has, or else of all.
with_mask <- function(geometry, mask) {
  if (is_companion(mask, geometry)) {
    mask <- is_inside(companion_values(mask, geometry, "mask")$values)
  }
  check_array_shape(mask, geometry, "mask")
  if (!is.null(mask) && !(holds_numbers(mask) && length(mask) == geometry$size)) {
    abort_heritwin(
      "{.arg mask} must be an image file, or a logical vector with one value for each of an image's
       {format_count(geometry$size)}."
    )
  }
  elements <- geometry[["elements"]] %||% seq_len(geometry$size)
  if (!is.null(mask) && is_connectome(geometry)) mask <- in_both_triangles(mask, geometry)
  geometry$elements <- if (is.null(mask)) elements else elements[which(mask[elements] != 0)]
  if (length(geometry$elements) == 0) abort_heritwin("{.arg mask} holds nothing but zeros.")
  geometry
}

is_inside <- function(values) if (is.factor(values)) !is.na(values) else values != 0

# An array with its axes in another order has the right length, and every value in the wrong place.
check_array_shape <- function(x, geometry, arg) {
  long_axes <- function(dim) as.double(dim[dim != 1])
  shape <- geometry$space$dim %||% geometry$size
  if (length(long_axes(dim(x))) > 1 && !identical(long_axes(dim(x)), long_axes(shape))) {
    abort_heritwin(
      "{.arg {arg}} has the shape {paste(dim(x), collapse = ' x ')}, but an image has
       {paste(format_id(shape), collapse = ' x ')}."
    )
  }
}

is_surface_part <- function(parts) !vapply(parts, function(part) is.null(part$vertices), TRUE)

# Each trait's `part`, and its `place` there.
trait_places <- function(geometry) {
  places <- lapply(geometry$parts, `[[`, "places")
  list(
    part = rep(seq_along(places), lengths(places))[geometry$elements],
    place = unlist(places)[geometry$elements]
  )
}

is_in_volume <- function(geometry) {
  trait_places(geometry)$part %in% which(!is_surface_part(geometry$parts))
}

# For each vertex or voxel, its trait in this part, or NA.
traits_by_place <- function(geometry, part, at = trait_places(geometry)) {
  own <- which(at$part %in% part)
  count <- geometry$parts[[part[1]]]$vertices %||% prod(geometry$dim)
  replace(rep(NA_integer_, count), at$place[own], own)
}

#' @export
trait_names.default <- function(geometry) {
  if (length(hemisphere_files(geometry)) == 0) {
    return(geometry[["names"]][geometry$elements] %||% as.character(geometry$elements))
  }
  at <- trait_places(geometry)
  paste(side_words(vapply(geometry$parts, `[[`, "", "name"))[at$part], at$place - 1L)
}

# No edge joins two structures.
#' @export
trait_graph.default <- function(geometry) {
  if (length(geometry$parts) == 0) {
    abort_heritwin("Parcels have no neighbours of their own. Give {.arg neighbours}.")
  }
  at <- trait_places(geometry)
  edges <- lapply(unique(at$part), function(k) {
    part <- geometry$parts[[k]]
    ends <- if (is.null(part$vertices)) {
      grid_edges(at$place[at$part == k], geometry$dim)
    } else {
      mesh_edges(part$mesh %||% abort_heritwin("Clusters on a surface need {.arg surface}."))
    }
    ends <- matrix(traits_by_place(geometry, k, at)[c(ends)], ncol = 2)
    ends[!is.na(ends[, 1] + ends[, 2]), , drop = FALSE]
  })
  list(edges = do.call(rbind, edges), in_volume = is_in_volume(geometry))
}

# Voxels that share a face.
grid_edges <- function(voxels, dim) {
  position <- arrayInd(voxels, dim)
  do.call(rbind, lapply(seq_along(dim), function(axis) {
    inner <- voxels[position[, axis] < dim[axis]]
    cbind(inner, inner + as.integer(prod(dim[seq_len(axis - 1)])))
  }))
}

mesh_edges <- function(mesh) {
  from <- c(mesh$faces)
  to <- c(mesh$faces[, c(2, 3, 1)])
  vctrs::vec_unique(cbind(pmin(from, to), pmax(from, to)))
}

# Any structure and vertex, and millimetres wherever they are known. Vertices count from 0, as they
# do in FreeSurfer and Workbench.
#' @export
trait_locations.default <- function(geometry, traits) {
  if (length(geometry$parts) == 0) {
    return(NULL)
  }
  at <- lapply(trait_places(geometry), `[`, traits)
  points <- matrix(NA_real_, length(traits), 3)
  for (k in unique(at$part)) {
    part <- geometry$parts[[k]]
    own <- at$part == k
    if (is.null(part$vertices)) {
      voxels <- arrayInd(at$place[own], geometry$dim) - 1
      points[own, ] <- cbind(voxels, 1) %*% t(geometry$affine[1:3, ])
    } else if (!is.null(part$mesh)) {
      points[own, ] <- part$mesh$points[at$place[own], ]
    }
  }
  structures <- vapply(geometry$parts, `[[`, "", "name")
  on_surface <- is_surface_part(geometry$parts)
  c(
    if (any(structures != "")) list(structure = structures[at$part]),
    if (any(on_surface)) list(vertex = replace(at$place - 1L, !on_surface[at$part], NA)),
    matrix_columns(points, c("x_mm", "y_mm", "z_mm"))
  )
}
