# Masks, atlases and other files that accompany brain images. Each is read as pieces, which are
# matched to the images' parts by structure and then by vertex or voxel. A piece has the `values` of
# a whole surface, with its `name` and number of `vertices`, or of a whole volume, with its `dim`
# and `affine`. Named regions are a factor, and whatever a file leaves out is NA.

# Paths, or a list of them with the `map` to take and the `names` of numbered regions.
is_companion <- function(x, geometry) {
  is_few <- length(x) <= 3 && !length(x) %in% c(0, geometry$size, length(geometry$elements))
  is_string(x) || is_text(x) && is_few || is.list(x) && !is.data.frame(x) && length(x) > 0
}

as_companion <- function(x, what) {
  if (!is.list(x)) x <- list(x)
  is_option <- rlang::names2(x) %in% c("map", "names")
  paths <- unlist(x[!is_option])
  if (!is_text(paths) || length(paths) == 0) {
    abort_heritwin("The {what} must be paths of files, or a list of them with a {.arg map}.")
  }
  c(list(paths = paths), x[is_option])
}

# The `values` for a whole image, and any `choice` of a map.
companion_values <- function(x, geometry, what) {
  x <- as_companion(x, what)
  if (length(geometry[["parts"]]) == 0) {
    if (length(x$paths) > 1) abort_heritwin("The {what} of these traits must be one file.")
    header <- image_header(x$paths)
    check_same_space(header, geometry, FALSE, what)
    return(companion_image(header, x, what))
  }
  pieces <- companion_pieces(x, what, geometry)
  own <- match_pieces(pieces, geometry, what)
  if (what == "mask" && anyNA(own) && length(hemisphere_files(geometry)) > 0) {
    abort_heritwin("{.arg mask} needs a file for each hemisphere.")
  }
  for (k in which(!is.na(own))) check_piece(pieces[[own[k]]], geometry$parts[[k]], geometry, what)
  if (what == "atlas") pieces <- with_sides(pieces, own, geometry$parts)
  values <- Map(function(part, piece) {
    piece$values[part$places] %||% rep(NA, length(part$places))
  }, geometry$parts, pieces[own])
  if (any(vapply(values, is.factor, TRUE))) values <- lapply(values, as_regions)
  list(
    values = unlist(values), choice = do.call(bind_choices, lapply(pieces, `[[`, "choice"))
  )
}

as_regions <- function(values) {
  factor(if (is.numeric(values)) replace(values, values %in% c(0, NaN), NA) else values)
}

companion_pieces <- function(x, what, geometry = NULL) {
  by_file <- lapply(seq_along(x$paths), function(k) {
    pieces <- file_pieces(x$paths[[k]], x, what, geometry)
    lapply(pieces, c, list(path = x$paths[[k]], file = k))
  })
  stated <- vapply(by_file, function(pieces) pieces[[1]][["name"]] %||% "", "")
  sides <- given_structures(stated, x$paths)
  for (k in seq_along(by_file)) by_file[[k]][[1]]$name <- sides[k]
  unlist(by_file, recursive = FALSE)
}

file_pieces <- function(path, x, what, geometry) {
  check_file_exists(path)
  is_shading <- what == "background" && is.na(image_format(path))
  if (grepl("[.](label|annot)([.]gz)?$", path, TRUE) || is_shading) {
    return(list(freesurfer_piece(path)))
  }
  header <- image_header(path)
  # With `surface`, a file of the images' own shape is a surface too.
  shapes <- lapply(c(list(geometry), hemisphere_files(geometry)), function(x) x$space$dim)
  layout <- image_layout(header, isTRUE(geometry$is_surface) && list(header$space$dim) %in% shapes)
  if (length(layout[["parts"]]) == 0) {
    abort_heritwin("The {what} {.file {path}} holds parcels, and needs vertices or voxels.")
  }
  image <- companion_image(header, x, what)
  if (header$format == "cifti") {
    return(lapply(layout_pieces(layout, image$values), c, image["choice"]))
  }
  name <- as_structure(header$space$structure %||% "")
  list(c(image, list(
    name = name, vertices = layout$parts[[1]]$vertices, dim = layout$dim, affine = layout$affine
  )))
}

# All structures in the volume make one piece.
layout_pieces <- function(layout, values) {
  whole <- c(layout, list(elements = seq_along(values)))
  at <- trait_places(whole)
  on_surface <- is_surface_part(layout$parts)
  c(
    lapply(which(on_surface), function(k) {
      c(
        layout$parts[[k]][c("name", "vertices")], list(
          values = values[traits_by_place(whole, k, at)]
        )
      )
    }),
    if (!all(on_surface)) {
      in_volume <- traits_by_place(whole, which(!on_surface), at)
      list(c(layout[c("dim", "affine")], list(values = values[in_volume])))
    }
  )
}

companion_image <- function(header, x, what) {
  tables <- header$label_tables
  takes_first <- is.null(x[["map"]]) && length(tables) > 0 && header$count > 1
  header$chosen <- chosen_map(
    header, if (takes_first) 1 else x[["map"]], "Choose one, as in {.code list(path, map = 2)}."
  )
  values <- read_image(header)
  labels <- if (!is.null(x[["names"]])) {
    given_labels(x[["names"]], values, header$path)
  } else if (length(tables) > 0) {
    xml_labels(tables[[min(header$chosen, length(tables))]])
  }
  if (!is.null(labels)) values <- named_regions(replace(values, values == 0, NA), labels)
  list(
    values = values,
    choice = if (takes_first) {
      new_choice(
        sprintf("The %s holds %s.", what, count_of(header$count, "map")), "The first is used.",
        sprintf("%s = list(path, map = 2)", if (what == "atlas") "regions" else what)
      )
    }
  )
}

# The regions' numbers, named. Older GIFTI files call the key an index.
xml_labels <- function(table) {
  labels <- xml2::xml_find_all(table, "Label")
  keys <- xml2::xml_attr(labels, "Key")
  keys[is.na(keys)] <- xml2::xml_attr(labels, "Index")[is.na(keys)]
  stats::setNames(as.double(keys), xml2::xml_text(labels, TRUE))
}

given_labels <- function(names, values, path) {
  keys <- suppressWarnings(as.double(names(names) %||% seq_along(names)))
  if (!is_text(names) || anyNA(keys)) {
    abort_heritwin(
      "An atlas's {.arg names} must be text, in the order of its numbers from 1 or named by them."
    )
  }
  unnamed <- setdiff(values, c(keys, 0, NA, NaN))
  if (length(unnamed) > 0) {
    abort_heritwin("{.file {path}} has the region {unnamed[1]}, which {.arg names} leaves out.")
  }
  stats::setNames(keys, names)
}

# FreeSurfer and Workbench have these names for what lies outside every region.
unlabelled_names <- c("unknown", "???")

# A number that the `labels` lack is its own name.
named_regions <- function(values, labels) {
  labels <- c(labels[!duplicated(labels)], sort(setdiff(values, c(labels, NA, NaN))))
  names <- rlang::names2(labels)
  names[names == ""] <- format_id(unname(labels[names == ""]))
  kept <- !tolower(names) %in% unlabelled_names & labels %in% values
  structure(match(values, labels[kept]), levels = make.unique(names[kept], " "), class = "factor")
}

freesurfer_piece <- function(path) {
  need_packages("freesurferformats", "FreeSurfer's labels, annotations and curvatures")
  plain <- local_unpacked(path)
  if (grepl("[.]label$", plain, TRUE)) {
    vertices <- from_file(path, freesurferformats::read.fs.label.native(plain))
    if (any(vertices < 1)) abort_heritwin("{.file {path}} is a label of voxels, not of vertices.")
    check_size(max(vertices, 0), max_scan_traits, "vertices in a label")
    # A label does not say how many vertices its surface has.
    return(list(name = "", vertices = NA, values = replace(numeric(), vertices, 1)))
  }
  values <- from_file(path, if (grepl("[.]annot$", plain, TRUE)) {
    annotation <- freesurferformats::read.fs.annot(plain)
    table <- annotation$colortable_df
    codes <- annotation$label_codes[order(annotation$vertices)]
    labels <- stats::setNames(table$code, table$struct_name)
    named_regions(replace(codes, !codes %in% labels, NA), labels)
  } else {
    freesurferformats::read.fs.curv(plain)
  })
  list(name = "", vertices = length(values), values = values)
}

# For each part of the images, the number of its piece, or NA. Each file must serve some part.
match_pieces <- function(pieces, geometry, what) {
  names_of <- function(x) vapply(x, `[[`, "", "name")
  wanted <- is_surface_part(geometry$parts)
  given <- which(is_surface_part(pieces))
  own <- rep(setdiff(seq_along(pieces), given)[1], length(wanted))
  own[wanted] <- given[match_structures(names_of(geometry$parts[wanted]), names_of(pieces[given]))]
  files <- vapply(pieces, `[[`, 0L, "file")
  if (sum(wanted) == 1 && names_of(geometry$parts[wanted]) == "" && length(given) > 1) {
    abort_heritwin(c(
      "The {what} {.file {pieces[[given[1]]]$path}} has several surfaces, and the images do not say
       which hemisphere they are of.",
      i = "Name the side of the mesh, as in {.code surface = c(left = path)}."
    ))
  }
  for (piece in pieces[!files %in% files[own]]) {
    abort_heritwin(c(
      "The {what} {.file {piece$path}} is of a {piece_kind(piece)} that the images lack, or that
       another file covers.",
      i = "Give one file for each of the images' surfaces, and one for their volume."
    ))
  }
  own
}

piece_kind <- function(piece) {
  if (is.null(piece$vertices)) "volume" else sub("^$", "surface", structure_words(piece$name))
}

check_piece <- function(piece, part, geometry, what) {
  if (is.null(part$vertices)) {
    if (any(piece$dim != geometry$dim)) abort_other_space(what, piece$path, "shape", geometry)
    if (!is_same_affine(piece$affine, geometry$affine)) {
      abort_other_space(what, piece$path, "orientation or position", geometry)
    }
  } else if (length(piece$values) > part$vertices || isTRUE(piece$vertices != part$vertices)) {
    abort_heritwin(c(
      "The {what} {.file {piece$path}} is of another mesh: it has
       {if (is.na(piece$vertices)) 'at least ' else ''}{format_count(length(piece$values))}
       vertices, and the images have {format_count(part$vertices)}.",
      i = "Resample it to the images' mesh."
    ))
  }
}

# Each hemisphere's atlas has its own "precentral", so where files share names, the side is added.
with_sides <- function(pieces, own, parts) {
  files <- vapply(pieces, `[[`, 0L, "file")
  if (max(files) == 1) {
    return(pieces)
  }
  regions <- lapply(pieces, function(piece) as_regions(piece$values))
  names <- lapply(split(regions, files), function(x) unique(unlist(lapply(x, levels))))
  for (k in which(!is.na(own) & is_surface_part(parts) & anyDuplicated(unlist(names)) > 0)) {
    sided <- regions[[own[k]]]
    levels(sided) <- paste(side_words(parts[[k]]$name), levels(sided), recycle0 = TRUE)
    pieces[[own[k]]]$values <- sided
  }
  pieces
}
