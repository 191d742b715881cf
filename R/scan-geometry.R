# Where the traits of a scan of images lie, and which are neighbours.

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
  layouts <- lapply(list(header, first), image_layout, is_surface)
  agree <- function(f) isTRUE(all.equal(f(layouts[[1]]), f(layouts[[2]]), tolerance = 0))
  sides <- c(header$space$structure, first$space$structure)
  problem <- if (header$size != first$size || !agree(function(x) x$dim)) {
    "shape"
  } else if (!agree(function(x) x[c("parts", "names")]) || length(unique(sides)) > 1) {
    "set of brain structures"
  } else if (!isTRUE(max(abs(layouts[[1]]$affine - layouts[[2]]$affine), 0) < 1e-3)) {
    "orientation or position"
  }
  if (!is.null(problem)) {
    abort_heritwin(c(
      "The {what} {.file {header$path}} has another {problem} than {.file {first$path}}.",
      i = "Resample all images, the mask and any atlas to one space."
    ))
  }
}

# The header of the first image, with its layout, its parts' `mesh`es, and the `elements` of an
# image that are scanned.
image_geometry <- function(first, structure, mask, surface) {
  geometry <- c(first, list(is_surface = !is.null(surface)), image_layout(first, !is.null(surface)))
  if (first$format != "cifti") geometry$parts[[1]]$name <- structure
  if (!is.null(surface)) geometry$parts <- with_meshes(geometry$parts, surface)
  if (is_string(mask)) mask <- read_companion(mask, geometry, "mask")
  check_array_shape(mask, geometry, "mask")
  if (!is.null(mask) && !((is.logical(mask) || is.numeric(mask)) && length(mask) == first$size)) {
    abort_heritwin(
      "{.arg mask} must be an image file, or a logical vector with one value for each of an image's
       {format_count(first$size)}."
    )
  }
  geometry$elements <- if (is.null(mask)) seq_len(first$size) else which(as.vector(mask) != 0)
  if (length(geometry$elements) == 0) abort_heritwin("{.arg mask} holds nothing but zeros.")
  geometry
}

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

# The values of a mask or an atlas.
read_companion <- function(path, geometry, what) {
  header <- image_header(path)
  check_same_space(header, geometry, geometry$is_surface, what)
  if (header$count != 1) abort_heritwin("The {what} {.file {path}} must hold only one image.")
  read_image(header)
}

is_surface_part <- function(parts) !vapply(parts, function(part) is.null(part$vertices), TRUE)

with_meshes <- function(parts, surface) {
  wanted <- which(is_surface_part(parts))
  if (!is_text(surface) || length(surface) != length(wanted)) {
    abort_heritwin(
      "{.arg surface} must name one file for each surface in the images. They have
       {length(wanted)}."
    )
  }
  meshes <- lapply(surface, read_mesh)
  given <- vapply(meshes, `[[`, "", "structure")
  # One mesh that is given for both sides says nothing by its name.
  by_name <- replace(side_in_path(surface), vctrs::vec_duplicate_detect(surface), "")
  for (sides in list(side_in_name(rlang::names2(surface)), by_name)) {
    given[given == ""] <- sides[given == ""]
  }
  structures <- vapply(parts[wanted], `[[`, "", "name")
  own <- match_structures(structures, given)
  if (anyNA(own)) {
    spare <- setdiff(seq_along(surface), own)[1] # nolint: object_usage_linter.
    abort_heritwin(
      "The surface {.file {surface[[spare]]}} is of the {structure_words(given[spare])}, but the
       images need one of the {structure_words(structures[is.na(own)][1])}."
    )
  }
  parts[wanted] <- Map(with_mesh, parts[wanted], meshes[own], given[own], surface[own])
  parts
}

with_mesh <- function(part, mesh, structure, path) {
  if (nrow(mesh$points) != part$vertices) {
    abort_heritwin(
      "The surface {.file {path}} has {count_of(nrow(mesh$points), 'vertex', 'vertices')}, but the
       images have {format_count(part$vertices)}."
    )
  }
  if (part$name == "") part$name <- structure
  part$mesh <- mesh[c("points", "faces")]
  part
}

read_mesh <- function(path) {
  check_file_exists(path)
  if (grepl("[.]gii([.]gz)?$", path, TRUE)) {
    mesh <- gifti_mesh(path)
  } else {
    need_packages("freesurferformats", "FreeSurfer's surfaces")
    plain <- local_unpacked(path)
    mesh <- from_file(path, freesurferformats::read.fs.surface(plain))
  }
  is_whole <- NCOL(mesh$faces) == 3 && NCOL(mesh$vertices) == 3 && all(is.finite(mesh$vertices))
  if (!is_whole || !all(mesh$faces %in% seq_len(nrow(mesh$vertices)))) abort_damaged(path)
  list(
    points = unname(mesh$vertices), faces = matrix(as.integer(mesh$faces), ncol = 3),
    structure = as_structure(mesh[["structure"]] %||% "")
  )
}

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

# Two columns of traits. No edge joins two structures.
image_edges <- function(geometry) {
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
  do.call(rbind, edges)
}

# Voxels that share a face.
grid_edges <- function(voxels, dim) {
  position <- arrayInd(voxels, dim)
  do.call(rbind, lapply(1:3, function(axis) {
    inner <- voxels[position[, axis] < dim[axis]]
    cbind(inner, inner + as.integer(prod(dim[seq_len(axis - 1)])))
  }))
}

mesh_edges <- function(mesh) {
  from <- c(mesh$faces)
  to <- c(mesh$faces[, c(2, 3, 1)])
  vctrs::vec_unique(cbind(pmin(from, to), pmax(from, to)))
}

# Columns that say where some traits are: any structure, and millimetres wherever they are known.
trait_locations <- function(geometry, traits) {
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
  c(
    if (geometry$format == "cifti") list(structure = structures[at$part]),
    matrix_columns(points, c("x_mm", "y_mm", "z_mm"))
  )
}
