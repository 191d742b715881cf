# The formats of brain images. Each reader gives a header:
#   path, format, extension  the last is that of a map in this format
#   size, count              the values in an image, and the images in the file
#   space                    where the values lie. It is cheap to compare; see image_layout()
#   storage                  the values' offset, type, endian and scale, but for GIFTI
#   template                 what a map's header is made from
# RNifti, gifti and freesurferformats load a whole file, so stored values are streamed from here.

image_formats <- c(
  "[.](dscalar|pscalar|dlabel|plabel|dtseries|ptseries)[.]nii$" = "cifti",
  "[.]nii([.]gz)?$" = "nifti", "[.]gii$" = "gifti", "[.](mgh|mgz|mgh[.]gz)$" = "mgh"
)

image_header <- function(path) {
  check_file_exists(path)
  format <- image_formats[vapply(names(image_formats), grepl, TRUE, path, ignore.case = TRUE)][1]
  if (is.na(format)) {
    abort_heritwin(c(
      "{.file {path}} is in no format that can be read.",
      i = "Images end in .nii, .nii.gz, .dscalar.nii, .pscalar.nii, .gii, .mgh or .mgz."
    ))
  }
  read <- switch(format, cifti = , nifti = nifti_header, gifti = gifti_header, mgh = mgh_header)
  header <- from_file(path, read(path))
  if (!isTRUE(header$size >= 1 && header$count >= 1)) abort_damaged(path)
  check_size(header$size, max_scan_traits, "values in an image")
  c(list(path = path), header)
}

check_file_exists <- function(path) {
  if (!utils::file_test("-f", path)) abort_heritwin("There is no file {.file {path}}.")
}

from_file <- function(path, code) {
  rethrow_as_heritwin(suppressWarnings(code), "{.file {path}} is cut short or damaged.")
}

abort_damaged <- function(path) abort_heritwin("{.file {path}} is cut short or damaged.")

need_packages <- function(packages, purpose) {
  absent <- packages[!vapply(packages, requireNamespace, TRUE, quietly = TRUE)]
  if (length(absent) > 0) {
    abort_heritwin("{purpose} need more packages. Install {.pkg {absent}}.")
  }
}

# gzfile() reads plain files too, but slowly.
open_image <- function(path) {
  is_packed <- identical(readBin(path, "raw", 2), as.raw(c(31, 139)))
  if (is_packed) gzfile(path, "rb") else file(path, "rb")
}

read_bytes <- function(connection, count, path) {
  bytes <- from_file(path, readBin(connection, "raw", count))
  if (length(bytes) < count) abort_damaged(path)
  bytes
}

first_bytes <- function(path, count) {
  read_bytes(withr::local_connection(open_image(path)), count, path)
}

write_and_close <- function(values, connection) {
  writeBin(values, withr::local_connection(connection))
}

stored_type <- function(types, code, path) {
  type <- types[as.character(code)]
  if (is.na(type)) abort_heritwin("{.file {path}} holds values that are not plain real numbers.")
  unname(type)
}

# The offset and type of some fields, by the length of an MGH or NIfTI header. "t" is text.
header_fields <- list(
  "284" = list(frames = list(16, "i4"), type = list(20, "i4"), freedom = list(24, "i4")),
  "348" = list(
    dim = list(40, "i2"), intent_values = list(56, "f4"), intent = list(68, "i2"),
    type = list(70, "i2"), offset = list(108, "f4"), scale = list(112, "f4"),
    range = list(124, "f4"), description = list(148, "t104"), intent_name = list(328, "t16")
  ),
  "540" = list(
    dim = list(16, "i8"), intent_values = list(80, "f8"), intent = list(504, "i4"),
    type = list(12, "i2"), offset = list(168, "i8"), scale = list(176, "f8"),
    range = list(192, "f8"), description = list(240, "t104"), intent_name = list(508, "t16")
  )
)

header_field <- function(template, name, count = 1) {
  field <- header_fields[[as.character(length(template$bytes))]][[name]]
  bytes <- template$bytes[field[[1]] + seq_len(count * type_size(field[[2]]))]
  as.double(decode_values(bytes, field[[2]], template$endian))
}

# A type is a letter and a number of bytes.
type_size <- function(type) as.integer(substring(type, 2))

decode_values <- function(bytes, type, endian) {
  size <- type_size(type)
  if (startsWith(type, "f")) {
    readBin(bytes, "double", length(bytes) / size, size, endian = endian)
  } else if (size < 4) {
    readBin(bytes, "integer", length(bytes) / size, size, startsWith(type, "i"), endian)
  } else {
    wide_integers(bytes, size, startsWith(type, "i"), endian)
  }
}

# The next `count` values.
read_values <- function(connection, header, count) {
  storage <- header$storage
  bytes <- read_bytes(connection, count * type_size(storage$type), header$path)
  values <- decode_values(bytes, storage$type, storage$endian)
  if (all(storage$scale == 1:0)) values else values * storage$scale[1] + storage$scale[2]
}

# R's own integers are signed, have 32 bits, and keep one value for NA.
wide_integers <- function(bytes, size, signed, endian) {
  digits <- matrix(readBin(bytes, "integer", length(bytes) / 2, 2, FALSE, endian), size / 2)
  if (endian == "big") digits <- digits[rev(seq_len(size / 2)), , drop = FALSE]
  negative <- signed & digits[size / 2, ] >= 32768
  digits[, negative] <- digits[, negative] - 65535
  drop(65536^(seq_len(size / 2) - 1) %*% digits) - negative
}

# NIfTI, and CIFTI inside it ---------------------------------------------------------------------

nifti_types <- c(
  "2" = "u1", "4" = "i2", "8" = "i4", "16" = "f4", "64" = "f8", "256" = "i1", "512" = "u2",
  "768" = "u4", "1024" = "i8", "1280" = "u8"
)

# RNifti::niftiHeader() leaves the fields of a big-endian file unswapped, so they are taken here.
nifti_storage <- function(template, path) {
  scale <- header_field(template, "scale", 2)
  list(
    offset = max(header_field(template, "offset"), length(template$bytes) + 4),
    type = stored_type(nifti_types, header_field(template, "type"), path), endian = template$endian,
    scale = if (all(is.finite(scale)) && scale[1] != 0) scale else 1:0
  )
}

nifti_dims <- function(template, path) {
  dims <- header_field(template, "dim", 8)
  if (!dims[1] %in% 1:7 || any(dims[1 + seq_len(dims[1])] < 1)) abort_damaged(path)
  replace(dims[-1], seq_len(7) > dims[1], 1)
}

nifti_header <- function(path) {
  need_packages("RNifti", "NIfTI and CIFTI files")
  start <- first_bytes(path, 4)
  endian <- if (start[1] == 0) "big" else "little"
  length <- readBin(start, "integer", endian = endian)
  if (!length %in% c(348, 540)) abort_damaged(path)
  template <- list(bytes = first_bytes(path, length), endian = endian)
  dims <- nifti_dims(template, path)
  header <- list(template = template, storage = nifti_storage(template, path))
  if (!isTRUE(header$storage$offset < 2^30)) abort_damaged(path)
  if (length == 540 && all(dims[1:4] == 1) && dims[6] > 1) {
    return(c(header, cifti_header(path, dims)))
  }
  affine <- matrix(RNifti::xform(path.expand(path), useQuaternionFirst = FALSE), 4)
  c(header, list(
    format = "nifti", extension = if (grepl("gz$", path, TRUE)) ".nii.gz" else ".nii",
    size = prod(dims[1:3]), count = prod(dims[4:7]), space = list(dim = dims[1:3], affine = affine)
  ))
}

# Only the map of the brain is kept. The rest of the XML can name people.
cifti_header <- function(path, dims) {
  need_packages("xml2", "CIFTI files")
  bytes <- RNifti::extension(path.expand(path), 32, "raw")
  document <- xml2::read_xml(bytes[bytes != 0], options = "NONET")
  map <- xml2::xml_find_first(document, "//MatrixIndicesMap[@AppliesToMatrixDimension='1']")
  kind <- sub("CIFTI_INDEX_TYPE_", "", xml2::xml_attr(map, "IndicesMapToDataType"))
  extension <- unname(c(BRAIN_MODELS = ".dscalar.nii", PARCELS = ".pscalar.nii")[kind])
  if (is.na(extension)) abort_heritwin("{.file {path}} holds neither grayordinates nor parcels.")
  list(
    format = "cifti", extension = extension, size = dims[6], count = dims[5],
    space = list(xml = as.character(map))
  )
}

xml_numbers <- function(node) scan(text = xml2::xml_text(node), quiet = TRUE)

cifti_layout <- function(xml) {
  map <- xml2::read_xml(xml, options = "NONET")
  parcels <- xml2::xml_attr(xml2::xml_find_all(map, "Parcel"), "Name")
  if (length(parcels) > 0) {
    return(list(parts = list(), names = parcels))
  }
  volume <- xml2::xml_find_first(map, "Volume")
  layout <- list()
  if (!inherits(volume, "xml_missing")) {
    layout$dim <- as.double(strsplit(xml2::xml_attr(volume, "VolumeDimensions"), ",")[[1]])
    layout$affine <- matrix(xml_numbers(volume), 4, byrow = TRUE)
  }
  models <- xml2::xml_find_all(map, "BrainModel")
  models <- models[order(as.double(xml2::xml_attr(models, "IndexOffset")))]
  layout$parts <- lapply(models, function(model) {
    vertices <- as.double(xml2::xml_attr(model, "SurfaceNumberOfVertices"))
    in_volume <- xml2::xml_attr(model, "ModelType") == "CIFTI_MODEL_TYPE_VOXELS"
    places <- xml_numbers(model)
    if (in_volume) places <- drop(cumprod(c(1, layout$dim[1:2])) %*% matrix(places, 3))
    name <- tolower(sub("^CIFTI_STRUCTURE_", "", xml2::xml_attr(model, "BrainStructure")))
    list(name = name, vertices = if (!in_volume) vertices, places = as.integer(places + 1))
  })
  layout
}

# MGH and GIFTI ----------------------------------------------------------------------------------

mgh_header <- function(path) {
  bytes <- first_bytes(path, 284)
  fields <- readBin(bytes, "integer", 6, endian = "big")
  if (!identical(fields[1], 1L) || any(fields[2:5] < 1)) abort_damaged(path)
  dims <- as.double(fields[2:4])
  # Voxel sizes, direction cosines and the centre, or FreeSurfer's default for them.
  frame <- readBin(bytes[-(1:30)], "double", 15, 4, endian = "big")
  if (readBin(bytes[29:30], "integer", 1, 2, endian = "big") <= 0) {
    frame <- c(1, 1, 1, -1, 0, 0, 0, 0, -1, 0, 1, 0, 0, 0, 0)
  }
  axes <- matrix(frame[4:12], 3) %*% diag(frame[1:3])
  affine <- rbind(cbind(axes, frame[13:15] - axes %*% dims / 2), c(0, 0, 0, 1))
  types <- c("0" = "u1", "1" = "i4", "3" = "f4", "4" = "i2", "10" = "u2")
  list(
    format = "mgh", extension = if (grepl("z$", path, TRUE)) ".mgz" else ".mgh",
    size = prod(dims), count = fields[5], space = list(dim = dims, affine = affine),
    storage = list(
      offset = 284, endian = "big", type = stored_type(types, fields[6], path), scale = 1:0
    ),
    template = list(bytes = bytes, endian = "big")
  )
}

# The file's `values`, with a column per image, and the brain's `structure` if it names one.
read_gifti <- function(path) {
  need_packages("gifti", "GIFTI files")
  file <- from_file(path, gifti::readgii(path))
  if (any(file$data_info$Intent %in% c("NIFTI_INTENT_POINTSET", "NIFTI_INTENT_TRIANGLE"))) {
    abort_heritwin("{.file {path}} is a surface, not a map of values. Give it as {.arg surface}.")
  }
  if (length(unique(vapply(file$data, NROW, 0))) != 1) abort_damaged(path)
  structure <- file$file_meta[names(file$file_meta) == "AnatomicalStructurePrimary"]
  list(values = unname(do.call(cbind, file$data)), structure = unname(structure))
}

gifti_header <- function(path) {
  file <- read_gifti(path)
  list(
    format = "gifti", size = nrow(file$values), count = ncol(file$values),
    extension = if (grepl("[.]shape[.]gii$", path, TRUE)) ".shape.gii" else ".func.gii",
    space = list(dim = c(nrow(file$values), 1, 1), structure = file$structure)
  )
}
