#' Write a scan's results as brain maps
#'
#' Writes one file per map, in the format and geometry of the images that were scanned. Values have
#' single precision, and are NaN outside the mask and wherever there is no result. A scan of
#' both hemispheres gives two files per map, such as `thickness_hemi-L_h2.mgh`. A connectome gives a
#' `.pconn.nii` file if it came from those, and otherwise a CSV file.
#'
#' The maps are first written under temporary names and read back. They get their real names only
#' when all are complete. So an interrupt or a full disk leaves no partial map, and changes no older
#' one.
#'
#' @param scan A result of [twin_scan()] on image files or connectomes.
#' @param prefix String: the start of each path, in a folder that exists. `"results/thickness"`
#'   gives `results/thickness_h2.nii.gz` and so on.
#' @param maps Character vector: columns of the scan's table. The default is each one that holds
#'   numbers. Or a matrix or data frame with a row per trait and named columns, such as
#'   `coef(scan)`.
#' @param overwrite Logical: whether to replace files that exist.
#' @param ... Must be empty.
#' @return The paths, invisibly. They are named by map, and for two hemispheres as `h2_left`.
#' @seealso [twin_scan_images]
#' @examplesIf requireNamespace("RNifti", quietly = TRUE)
#' # Synthetic images, stacked in one file
#' people <- twin_simulate(mz = 60, dz = 60, seed = 1)
#' people$age <- runif(120, 20, 40)[people$fam]
#' images <- array(rnorm(4^3 * 240) + rep(people$y, each = 4^3), c(4, 4, 4, 240))
#' folder <- tempfile()
#' dir.create(folder)
#' RNifti::writeNifti(images, file.path(folder, "all.nii.gz"))
#'
#' scan <- twin_scan(file.path(folder, "all.nii.gz"), people, "fam", "zyg", ~age)
#' basename(write_maps(scan, file.path(folder, "thickness")))
#' basename(write_maps(scan, file.path(folder, "effect"), coef(scan, "z")))
#' unlink(folder, recursive = TRUE)
#' @export
write_maps <- function(scan, prefix, maps = NULL, overwrite = FALSE, ...) {
  check_no_dots(...)
  scan <- check_result(scan, "twin_scan")
  files <- map_files(scan$geometry)
  maps <- chosen_maps(scan, maps)
  paths <- map_paths(prefix, names(maps), files, check_flag(overwrite))
  # A link keeps pointing to its map.
  targets <- normalizePath(paths, mustWork = FALSE)
  drafts <- tempfile(".heritwin-", dirname(targets), vapply(files, `[[`, "", "extension"))
  withr::defer(unlink(drafts))
  wait <- local_wait("Writing maps", length(paths))
  for (k in seq_along(paths)) {
    show_wait(wait, k - 1)
    map <- ceiling(k / length(files))
    file <- files[[k - (map - 1) * length(files)]]
    values <- whole_image(maps[[map]], scan$geometry, NaN)[file$offset + seq_len(file$size)]
    write_draft(replace(values, is.na(values), NaN), names(maps)[map], file, drafts[k], paths[k])
  }
  replaced <- file.exists(targets)
  Sys.chmod(drafts[replaced], file.mode(targets[replaced]), use_umask = FALSE)
  failed <- paths[!suspendInterrupts(suppressWarnings(file.rename(drafts, targets)))]
  if (length(failed) > 0) abort_heritwin("Cannot replace {.file {failed}}. Is one open elsewhere?")
  invisible(paths)
}

# The one file of a map, or that of each hemisphere with its `side`, after the `offset` of its
# values.
map_files <- function(geometry) {
  if (is.null(geometry) || is_grid(geometry)) {
    abort_heritwin(c(
      "This scan was not of image files or connectomes, so it has no geometry to write maps in.",
      i = "Use {.fn as.data.frame}, or for a grid {.fn as.array}."
    ))
  }
  files <- hemisphere_files(geometry)
  if (length(files) == 0) {
    return(list(c(geometry, list(offset = 0, side = ""))))
  }
  Map(function(file, part, offset) {
    c(file, list(offset = offset, side = side_words(part$name)))
  }, files, geometry$parts, c(0, files[[1]]$size))
}

# A named list of numeric vectors.
chosen_maps <- function(scan, maps) {
  numbers <- Filter(function(x) is.numeric(x) && !all(is.na(x)), scan$table)
  if (!grepl("c", scan$type)) numbers$c2 <- NULL
  maps <- maps %||% names(numbers)
  if (is_text(maps)) {
    is_exact <- maps %in% names(numbers)
    maps[!is_exact] <- vapply(maps[!is_exact], check_choice, "", names(numbers), "maps")
    maps <- numbers[unique(maps)]
  }
  check_maps(maps, nrow(scan$table))
}

check_maps <- function(maps, traits) {
  if (is.matrix(maps) && !is.null(colnames(maps))) maps <- as.data.frame(maps)
  is_plain <- function(x) (is.numeric(x) || is.logical(x)) && length(x) == traits
  if (!is.data.frame(maps) || length(maps) == 0 || !all(vapply(maps, is_plain, TRUE))) {
    abort_heritwin(
      "{.arg maps} must name columns of the scan's table, or be a table of numbers with column names
       and {count_of(traits, 'row')}."
    )
  }
  lapply(maps, as.double)
}

map_paths <- function(prefix, names, files, overwrite) {
  if (missing(prefix) || !is_string(prefix) || !grepl("[^/\\\\]$", prefix)) {
    abort_heritwin("{.arg prefix} must be the start of a path, such as {.val results/thickness}.")
  }
  if (!dir.exists(dirname(prefix))) abort_heritwin("There is no folder {.file {dirname(prefix)}}.")
  stems <- gsub("^_|_$", "", gsub("[^[:alnum:]]+", "_", names))
  # h2 and H2 are one file where the system ignores case.
  repeated <- duplicated(tolower(stems))
  suffixes <- ifelse(startsWith(names, "H2"), "broad", seq_along(names))
  stems[repeated] <- paste0(stems, "_", suffixes)[repeated]
  sides <- vapply(files, `[[`, "", "side")
  # BIDS's spelling, by which the side is known when a map is read again.
  tags <- sub("^left$", "hemi-L", sub("^right$", "hemi-R", gsub("[^a-z]+", "-", sides)))
  paths <- paste0(
    prefix, "_", tags, ifelse(sides == "", "", "_"), rep(stems, each = length(files)),
    vapply(files, `[[`, "", "extension")
  )
  names(paths) <- paste0(rep(names, each = length(files)), ifelse(sides == "", "", "_"), sides)
  taken <- unname(paths[dir.exists(paths) | file.exists(paths) & !overwrite])
  if (length(taken) > 0) {
    abort_heritwin(c(
      "{.file {taken}} exist{?s/}.",
      i = "Choose another {.arg prefix}, or replace files with {.code overwrite = TRUE}."
    ))
  }
  paths
}

# A full disk can cut a file short without an error, so it is read back.
write_draft <- function(values, name, geometry, draft, path) {
  bytes <- switch(geometry$format,
    gifti = gifti_bytes(values, name, geometry$space$structure),
    text = text_matrix_bytes(values, geometry$nodes)
  )
  is_whole <- tryCatch(suppressWarnings(write_bytes(bytes %||% c(
    map_header(geometry, name), writeBin(values, raw(), 4, geometry$template$endian)
  ), draft)), error = function(error) FALSE)
  if (!is_whole) {
    abort_heritwin(c(
      "Cannot write {.file {path}}. No map was written or changed.",
      i = "Check that the folder may be written to, and that the disk has room."
    ))
  }
}

# Returns whether the file holds them.
write_bytes <- function(bytes, path) {
  write_and_close(bytes, if (endsWith(path, "z")) gzfile(path, "wb") else file(path, "wb"))
  identical(read_whole(path), bytes)
}

# The images' own header with some fields changed, which keeps every detail of their geometry.
change_header <- function(template, values) {
  bytes <- template$bytes
  for (name in names(values)) {
    field <- header_fields[[as.character(length(bytes))]][[name]]
    size <- type_size(field[[2]])
    new <- switch(substr(field[[2]], 1, 1),
      t = c(charToRaw(values[[name]]), raw(size))[seq_len(size)],
      i = writeBin(as.integer(values[[name]]), raw(), size, template$endian),
      f = writeBin(as.double(values[[name]]), raw(), size, template$endian)
    )
    bytes[field[[1]] + seq_along(new)] <- new
  }
  bytes
}

# Once for all maps, and without the text that could name the first person.
map_template <- function(geometry) {
  template <- geometry$template
  if (geometry$format == "mgh") {
    template$bytes <- change_header(template, list(version = 1, frames = 1, type = 3, freedom = 0))
  } else if (!is.null(template)) {
    template$bytes <- change_header(template, list(
      intent_values = c(0, 0, 0), intent = 0, intent_name = "", type = c(16, 32), scale = c(1, 0),
      range = c(0, 0), description = ""
    ))
  }
  template
}

map_header <- function(geometry, name) {
  template <- geometry$template
  if (geometry$format == "mgh") {
    return(template$bytes)
  }
  if (geometry$format == "nifti") {
    dim <- c(3, geometry$space$dim, 1, 1, 1, 1)
    if (header_field(template, "dim", 2)[2] == -1) dim[2] <- -1
    fields <- list(dim = dim, offset = length(template$bytes) + 4)
    return(c(change_header(template, fields), raw(4)))
  }
  is_matrix <- geometry$format == "pconn"
  xml <- charToRaw(enc2utf8(cifti_xml(geometry$space$xml, if (!is_matrix) name)))
  size <- 16 * ceiling((length(xml) + 8) / 16)
  fields <- c(cifti_intents[[geometry$extension]], list(
    dim = c(6, 1, 1, 1, 1, if (is_matrix) geometry$space$dim else c(1, geometry$size), 1),
    offset = 544 + size
  ))
  c(
    change_header(template, fields), as.raw(c(1, 0, 0, 0)),
    writeBin(as.integer(c(size, 32)), raw(), 4, template$endian), xml, raw(size - 8 - length(xml))
  )
}

cifti_intents <- list(
  .dscalar.nii = list(intent = 3006, intent_name = "ConnDenseScalar"),
  .pscalar.nii = list(intent = 3008, intent_name = "ConnParcelScalr"),
  .pconn.nii = list(intent = 3003, intent_name = "ConnParcels")
)

# A connectome has the brain along both dimensions, and so no `name`.
cifti_xml <- function(brain, name) {
  document <- xml2::xml_new_root("CIFTI", Version = "2")
  matrix <- xml2::xml_add_child(document, "Matrix")
  if (!is.null(name)) {
    maps <- xml2::xml_add_child(
      matrix, "MatrixIndicesMap",
      AppliesToMatrixDimension = "0", IndicesMapToDataType = "CIFTI_INDEX_TYPE_SCALARS"
    )
    xml2::xml_add_child(xml2::xml_add_child(maps, "NamedMap"), "MapName", name)
  }
  xml2::xml_add_child(matrix, xml2::read_xml(brain))
  as.character(document)
}

# What a scan keeps of its images' geometry. A path can name a person.
kept_geometry <- function(geometry) {
  if (!is.null(geometry[["format"]])) {
    geometry$template <- map_template(geometry)
    geometry$path <- NULL
  }
  for (k in seq_along(hemisphere_files(geometry))) {
    geometry$parts[[k]]$file <- kept_geometry(geometry$parts[[k]]$file)
  }
  geometry
}
