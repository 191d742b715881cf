# Image files as a scan's traits: their headers, checked against each other before any is read.

is_image_paths <- function(x) {
  if (is.data.frame(x)) {
    is_paths <- function(column) is_text(column) && !is.na(image_format(column[1]))
    return(length(x) %in% 1:2 && all(vapply(x, is_paths, TRUE)))
  }
  is.character(x) && (is.null(dim(x)) || is.matrix(x) && !is.na(image_format(x[1])))
}

# A list with the paths of each hemisphere, or with one set of paths.
path_columns <- function(x, arg) {
  if (!is_image_paths(x) || NCOL(x) > 2) {
    abort_heritwin(
      "{.arg {arg}} must be paths of image files, in one column or one per hemisphere."
    )
  }
  x <- as.matrix(x)
  check_paths(c(x), arg)
  columns <- lapply(seq_len(ncol(x)), function(k) stats::setNames(x[, k], rownames(x)))
  stats::setNames(columns, colnames(x))
}

first_few <- function(x) c(utils::head(x, 3), if (length(x) > 3) "...")

check_paths <- function(paths, arg) {
  if (length(paths) == 0 || !is_text(paths)) {
    abort_heritwin("{.arg {arg}} must be paths of image files, none of them NA.")
  }
  twice <- unname(paths[duplicated(normalizePath(paths, mustWork = FALSE))])
  if (length(twice) > 0) abort_heritwin("{.arg {arg}} names {.file {first_few(twice)}} twice.")
  paths
}

# `layers` has `y` and any `se` and `baseline`, and `images` the `mask`, `surface` and `map`.
# Returns the `geometry`, `height`, `ids`, any `choice`, and the `headers` by layer, column and
# file.
image_source <- function(layers, images, data, person, names_kin) {
  paths <- Map(path_columns, layers, names(layers))
  for (arg in names(paths)) {
    if (!identical(unname(lengths(paths[[arg]])), unname(lengths(paths$y)))) {
      abort_heritwin("{.arg {arg}} must be as many image files as {.arg y}, in the same order.")
    }
  }
  columns <- unlist(unname(paths), recursive = FALSE)
  for (column in columns[-1]) check_same_people(columns[[1]], column)
  ids <- path_ids(paths$y[[1]], data, person, names_kin)
  firsts <- lapply(paths$y, function(column) image_header(column[[1]]))
  is_surface <- !is.null(images$surface)
  headers <- Map(function(layer, arg) {
    Map(column_headers, layer, firsts, is_surface, list(images$map), arg == "se")
  }, paths, names(paths))
  height <- checked_height(unlist(unname(headers), recursive = FALSE), if (is.null(ids)) nrow(data))
  sides <- column_structures(headers, names(paths$y))
  list(
    geometry = image_geometry(firsts, sides$structures, images$surface), headers = headers,
    height = height, ids = ids, choice = sides$choice
  )
}

# All that reading needs of each file, with the number of `people` in it and any `chosen` map.
column_headers <- function(paths, first, is_surface, map, is_error) {
  is_stack <- length(paths) == 1
  if (is_stack && !is.null(map)) {
    abort_heritwin(c(
      "{.arg map} chooses among one person's maps, but {.file {paths}} has one for each person.",
      i = "To choose a map of an atlas, give {.code regions = list(path, map = 2)}."
    ))
  }
  map_waiting(unname(paths), label = "Checking the files", function(path) {
    header <- header_like(first, path, is_surface)
    if (!is_stack) header$chosen <- chosen_map(header, if (!is_error || header$count > 1) map)
    header$people <- if (is_stack) as.double(header$count) else 1
    has_side <- !has_own_layout(header) && (is_surface || is_vertex_list(header$space$dim))
    header$structure <- if (has_side) file_structure(header) else ""
    header$nodes <- if (is_connectome_file(header)) header$space$dim[1]
    header[setdiff(names(header), c("space", "template", "label_tables"))]
  })
}

# Text has no header but the whole file, so it is compared with the first when it is read.
header_like <- function(first, path, is_surface) {
  if (first$format == "text" && identical(image_format(path), "text")) {
    check_file_exists(path)
    return(replace(first, c("path", "first"), list(path, first)))
  }
  header <- image_header(path)
  check_same_space(header, first, is_surface)
  header
}

is_connectome_file <- function(header) header$format %in% c("pconn", "text")

has_own_layout <- function(header) header$format == "cifti" || is_connectome_file(header)

# The number of the image that `map` names in a file.
chosen_map <- function(header, map, remedy = "Choose one with {.arg map}, by its number or name.") {
  names <- setdiff(header$map_names, c(NA, "")) # nolint: object_usage_linter.
  offered <- c(i = if (length(names) > 0) "Its maps are called {.val {names}}.")
  if (is.null(map) && header$count > 1) {
    abort_heritwin(c(
      "{.file {header$path}} holds {header$count} images.", i = remedy, offered,
      i = "Stacks of both hemispheres go side by side, as in {.code cbind(left, right)}."
    ))
  }
  map <- map %||% 1
  chosen <- if (is_string(map)) which(header$map_names == map) else check_count(map)
  if (length(chosen) != 1 || chosen > header$count) {
    abort_heritwin(c(
      "{.file {header$path}} has {if (length(chosen) > 1) 'more than one' else 'no'} map
       {.val {map}}. It holds {count_of(header$count, 'map')}.", offered
    ))
  }
  chosen
}

# The images in each of the `columns` of headers. Without ids, that must be the number of `rows`.
checked_height <- function(columns, rows) {
  heights <- vapply(columns, function(files) sum(vapply(files, `[[`, 0, "people")), 0)
  paths <- lapply(columns, vapply, `[[`, "", "path") # nolint: object_usage_linter.
  odd <- which(heights != (rows %||% heights[1]))[1]
  if (!is.na(odd)) {
    abort_heritwin(c(
      "The files {.file {first_few(paths[[odd]])}} hold {count_of(heights[odd], 'image')}, but
       {.arg data} has
       {count_of(rows %||% heights[1], 'row')}.",
      i = "Give an image per row, in the same order. Or name the paths by the people's ids, or give
           the column of the ids that they hold as {.arg person}.",
      i = if (heights[odd] %in% (2 * rows)) "For both hemispheres, give {.code cbind(left, right)}."
    ))
  }
  for (k in which(lengths(columns) == 1)[-1]) {
    check_same_stacks(columns[[1]][[1]], columns[[k]][[1]])
  }
  heights[[1]]
}
