# Pictures of a brain: its surfaces from several sides, and slices of its volume. `unit_of` has the
# unit of each of the geometry's elements; see plot-scan-pictures.R.

# Along the longer side of a picture: about 300 to the inch, with four across a page.
picture_side <- 520

bare_grey <- 222

# The ways in which a geometry can be drawn, the better first.
map_views <- function(geometry) {
  if (is_connectome(geometry) || is_grid(geometry)) {
    return(if (is_grid(geometry)) "grid" else "matrix")
  }
  if (length(geometry[["parts"]]) == 0) {
    return(character())
  }
  parts <- geometry$parts[unique(trait_places(geometry)$part)]
  c(if (any(has_mesh(parts))) "surface", if (!all(is_surface_part(parts))) "slices")
}

has_mesh <- function(parts) lengths(lapply(parts, `[[`, "mesh")) > 0

# `look` has the `views`, `slices` and `background`. A surface comes with any volume below it.
plot_brain <- function(geometry, unit_of, paint, type, look) {
  backgrounds <- background_pieces(look$background, geometry)
  surfaces <- if (type == "surface") surface_pictures(geometry, unit_of, look$views, backgrounds)
  slices <- if ("slices" %in% map_views(geometry)) {
    slice_pictures(geometry, unit_of, paint, look$slices, backgrounds)
  }
  frame <- common_frame(surfaces %||% slices)
  # A title needs some width.
  frame[1] <- max(frame[1], 0.65 * frame[2])
  slices <- lapply(slices, function(picture, stretch) {
    replace(picture, "extent", list(stretch * picture$extent))
  }, min(frame / common_frame(slices)))
  pictures <- c(surfaces, slices)
  columns <- picture_columns(length(surfaces), length(slices), frame)
  if (type == "slices" && !all(is_in_volume(geometry))) {
    paint$caption <- as_sentences(c(paint$caption, "The cortex is not shown: that needs a surface"))
  }
  plot <- plot_pictures(pictures, paint, columns) +
    ggplot2::scale_x_continuous(limits = c(-1, 1) * frame[1], breaks = NULL) +
    ggplot2::scale_y_continuous(limits = c(-1, 1) * frame[2], breaks = NULL) +
    ggplot2::coord_fixed(expand = FALSE) +
    ggplot2::theme(panel.border = ggplot2::element_blank())
  columns <- min(columns, length(pictures))
  panel_height <- min(6.5 / columns * frame[2] / frame[1], 4)
  structure(plot, inches = 1 + ceiling(length(pictures) / columns) * (panel_height + 0.3))
}

# Hemispheres stay in pairs. Those seen from above or from an end are narrow.
picture_columns <- function(surfaces, slices, frame) {
  if (slices == 0) {
    return(if (frame[1] > frame[2]) 2 else 6)
  }
  if (surfaces == 0 && slices <= 6) 6 else 4
}

# Half of the largest width and height. These pictures are centred on the origin.
common_frame <- function(pictures) {
  extents <- vapply(pictures, `[[`, numeric(4), "extent")
  c(max(extents[2, ], 1e-9), max(extents[4, ], 1e-9))
}

# The `surfaces` by part, and any `volume`, which may have a grid of its own.
background_pieces <- function(background, geometry) {
  if (is.null(background)) {
    return(list())
  }
  pieces <- companion_pieces(as_companion(background, "background"), "background", geometry)
  own <- match_pieces(pieces, geometry, "background")
  on_surface <- is_surface_part(geometry$parts)
  for (k in which(on_surface & !is.na(own))) {
    check_piece(pieces[[own[k]]], geometry$parts[[k]], geometry, "background")
  }
  list(surfaces = pieces[own], volume = pieces[own[!on_surface][1]][[1]])
}

# From 0 to 1, but for the most extreme values.
as_shade <- function(values) {
  values <- as.double(values)
  known <- values[is.finite(values) & values != 0]
  ends <- stats::quantile(known[seq(1, length(known), length.out = 1e4)], c(0.01, 0.99), TRUE)
  shade <- pmin(pmax((values - ends[1]) / (ends[2] - ends[1]), 0), 1)
  replace(shade, is.na(shade), 0.5)
}

# Surfaces ---------------------------------------------------------------------------------------

# The directions, in the world's x, y and z, of the picture's right and of its top.
view_axes <- list(
  left = c(0, -1, 0, 0, 0, 1), right = c(0, 1, 0, 0, 0, 1), dorsal = c(1, 0, 0, 0, 1, 0),
  ventral = c(-1, 0, 0, 0, 1, 0), anterior = c(-1, 0, 0, 0, 0, 1), posterior = c(1, 0, 0, 0, 0, 1)
)

surface_pictures <- function(geometry, unit_of, views, backgrounds) {
  choices <- c("lateral", "medial", names(view_axes)[-(1:2)])
  views <- views %||% choices[1:2]
  views <- unique(vapply(if (length(views) > 0) views else NA, check_choice, "", choices, "views"))
  drawn <- which(has_mesh(geometry$parts))
  drawn <- drawn[order(endsWith(vapply(geometry$parts[drawn], `[[`, "", "name"), "right"))]
  at <- trait_places(geometry)
  pictures <- lapply(views, function(view) {
    # From below or from the front, the left hemisphere is on the right.
    lapply(if (view %in% c("ventral", "anterior")) rev(drawn) else drawn, function(k) {
      units <- unit_of[traits_by_place(geometry, k, at)]
      surface_picture(geometry$parts[[k]], view, units, backgrounds$surfaces[[k]]$values)
    })
  })
  pictures <- unlist(unname(pictures), recursive = FALSE)
  titles <- vapply(pictures, `[[`, "", "title")
  stats::setNames(pictures, titles)[!duplicated(titles)]
}

# The `title` of a view of a part, and the entry of `view_axes` that it is seen `from`.
viewpoint <- function(part, view) {
  side <- side_words(part$name)
  if (diff(range(part$mesh$points[, 3])) == 0) {
    return(list(title = trimws(paste(side, "flat")), from = "dorsal"))
  }
  if (!view %in% c("lateral", "medial")) {
    return(list(title = trimws(paste(side, view)), from = view))
  }
  from <- if (endsWith(part$name, "right") == (view == "lateral")) "right" else "left"
  has_side <- grepl("_(left|right)$", part$name)
  list(title = trimws(paste(side, if (has_side) view else paste("from the", from))), from = from)
}

# Higher values of the `background` are darker, as FreeSurfer's sulci are.
surface_picture <- function(part, view, units, background) {
  seen <- viewpoint(part, view)
  axes <- matrix(view_axes[[seen$from]], 3)
  towards <- axes[c(2, 3, 1), 1] * axes[c(3, 1, 2), 2] - axes[c(3, 1, 2), 1] * axes[c(2, 3, 1), 2]
  points <- part$mesh$points %*% cbind(axes[, 1], -axes[, 2], towards)
  box <- apply(points[, 1:2], 2, range)
  pixel <- max(box[2, ] - box[1, ], 1e-9) / picture_side
  size <- ceiling((box[2, ] - box[1, ]) / pixel) + 8
  points <- (points - rep(c(colMeans(box) - pixel * size / 2, 0), each = nrow(points))) / pixel
  grey <- if (is.null(background)) bare_grey else 240 - 100 * as_shade(background)
  shown <- scan_render_cpp(points, part$mesh$faces, rep_len(grey, nrow(points)), size[1], size[2])
  picture <- new_picture(
    c(0L, units)[shown$vertex + 1L], size[1], c(-1, 1) * rep(pixel * size / 2, each = 2),
    grey = replace(shown$shade, shown$vertex == 0, 255), light = 0.4 + 0.6 * shown$light
  )
  c(picture, seen["title"])
}

# Slices -----------------------------------------------------------------------------------------

default_slices <- 8L

slice_pictures <- function(geometry, unit_of, paint, slices, backgrounds) {
  at <- trait_places(geometry)
  own <- which(at$part %in% which(!is_surface_part(geometry$parts)))
  volume <- geometry[c("dim", "affine")]
  volume$values <- replace(rep(NA_integer_, prod(volume$dim)), at$place[own], unit_of[own])
  points <- voxel_points(volume, at$place[own])
  box <- padded_box(volume, points)
  anatomy <- backgrounds$volume
  if (!is.null(anatomy)) {
    anatomy$values <- as.double(anatomy$values)
    # Beside a cortex the volume is only the brain's centre, which is better seen close up.
    box <- if (length(own) < length(at$part)) box + c(-25, 25) else with_head(box, anatomy)
  }
  is_marked <- (paint$significant %||% logical())[unit_of[own]] %in% TRUE
  slices <- check_slices(slices %||% telling_slices(volume, points[, 3], is_marked), box)
  pixel <- max(box[2, ] - box[1, ]) / picture_side * 1.3
  pictures <- Map(
    slice_picture, slices$axis, slices$at, list(volume), list(anatomy), list(box), pixel
  )
  stats::setNames(pictures, sprintf("%s = %.4g mm", c("x", "y", "z")[slices$axis], slices$at))
}

voxel_points <- function(volume, voxels) {
  cbind(arrayInd(voxels, volume$dim) - 1, 1) %*% t(volume$affine[1:3, ])
}

# The lowest and highest x, y and z, a voxel beyond the `points`.
padded_box <- function(volume, points) {
  apply(points, 2, range) + c(-1, 1) * rep(rowSums(abs(volume$affine[1:3, 1:3])), each = 2)
}

with_head <- function(box, anatomy) {
  sampled <- seq(1, length(anatomy$values), by = if (length(anatomy$values) > 1e5) 13 else 1)
  values <- abs(anatomy$values[sampled])
  bright <- sampled[which(values > 0.1 * max(values, 0, na.rm = TRUE))]
  head <- if (length(bright) > 0) padded_box(anatomy, voxel_points(anatomy, bright))
  apply(rbind(box, head), 2, range)
}

# Axial slices: first through the most marked voxels, but not close together, and then wherever the
# gaps are widest.
telling_slices <- function(volume, heights, is_marked) {
  step <- max(abs(volume$affine[3, 1:3]))
  level <- round((heights - heights[1]) / step)
  levels <- sort(unique(level))
  marked <- tabulate(match(level[is_marked], levels), length(levels))
  gap <- 2 * pmin(seq_along(levels), rev(seq_along(levels))) - 1
  is_near <- logical(length(levels))
  for (slice in seq_len(min(default_slices, length(levels)))) {
    distance <- abs(seq_along(levels) - order(-marked * !is_near, -gap)[1])
    gap <- pmin(gap, distance)
    is_near <- is_near | distance < length(levels) / (1.5 * default_slices)
  }
  heights[1] + step * levels[gap == 0]
}

# A row per slice, with its `axis` and where it is `at`.
check_slices <- function(slices, box) {
  if (is.numeric(slices) && is.null(names(slices))) slices <- list(z = slices)
  if (!is.list(slices) && !is.numeric(slices)) slices <- list()
  at <- unlist(slices, use.names = FALSE)
  axis <- rep(match(rlang::names2(slices), c("x", "y", "z")), lengths(slices))
  if (any(!is.numeric(at), length(at) == 0, length(at) != length(axis), anyNA(c(at, axis)))) {
    abort_heritwin(
      "{.arg slices} must be millimetres, as in {.code list(x = -30, z = c(0, 20))}. Numbers alone
       are heights z."
    )
  }
  check_size(length(at), max_plot_panels, "slices")
  for (k in which(at < box[1, axis] | at > box[2, axis])) {
    abort_heritwin(
      "The slice at {c('x', 'y', 'z')[axis[k]]} = {at[k]} mm misses the images, which run from
       {round(box[1, axis[k]])} to {round(box[2, axis[k]])} mm."
    )
  }
  vctrs::vec_unique(data.frame(axis, at))
}

# Left is on the left, and in a sagittal slice the back of the head.
slice_picture <- function(axis, at, volume, anatomy, box, pixel) {
  axes <- setdiff(1:3, axis)
  size <- ceiling((box[2, axes] - box[1, axes]) / pixel)
  centres <- function(k) mean(box[, axes[k]]) + pixel * (seq_len(size[k]) - (size[k] + 1) / 2)
  sample <- function(image) plane_values(image, axes, centres(1), rev(centres(2)), axis, at)
  unit <- sample(volume)
  grey <- 255 - (255 - bare_grey) * !is.na(unit)
  light <- 1
  if (is.null(anatomy)) {
    light <- 1 - 0.4 * borders(is.na(unit), size[1])
  } else {
    values <- sample(anatomy)
    inside <- which(values != 0)
    if (length(inside) > 0) grey[inside] <- 25 + 215 * as_shade(values[inside])
  }
  extent <- c(-1, 1) * rep(pixel * size / 2, each = 2)
  new_picture(unit, size[1], extent, grey, light, if (axis == 1) c("P", "A") else c("L", "R"))
}

# The nearest voxel's value at each point of a plane, which runs `across` and `down` two `axes`.
plane_values <- function(image, axes, across, down, axis, at) {
  to_voxels <- rethrow_as_heritwin(solve(image$affine), "The images have no valid orientation.")
  voxel <- 1
  for (k in 1:3) {
    start <- to_voxels[k, axis] * at + to_voxels[k, 4] + 0.5
    index <- floor(outer(to_voxels[k, axes[1]] * across + start, to_voxels[k, axes[2]] * down, `+`))
    index[index < 0 | index >= image$dim[k]] <- NA
    voxel <- voxel + index * prod(image$dim[seq_len(k - 1)])
  }
  image$values[c(voxel)]
}
