# The formats of brain images. Each reader gives a header:
#   path, format, extension  the last is that of a map in this format
#   size, count              the values in an image, and the images in the file
#   space                    where the values lie. It is cheap to compare; see image_layout()
#   storage                  the values' offset, type, endian and scale, but for GIFTI
#   template                 what a map's header is made from
#   map_names, label_tables  in CIFTI and GIFTI, the images' names and XML nodes of their labels
# The header of a connectome has the names of its nodes in `space`.
# RNifti and freesurferformats load a whole file, so stored values are streamed from here.

image_formats <- c(
  "[.]nii([.]gz)?$" = "nifti", "[.]gii([.]gz)?$" = "gifti",
  "[.](mgh|mgz|mgh[.]gz)$" = "mgh", "[.](csv|tsv|txt)([.]gz)?$" = "text"
)

image_format <- function(path) {
  unname(image_formats[vapply(names(image_formats), grepl, TRUE, path, ignore.case = TRUE)][1])
}

image_header <- function(path) {
  check_file_exists(path)
  format <- image_format(path)
  if (is.na(format)) {
    abort_heritwin(c(
      "{.file {path}} is in no format that can be read.",
      i = "Images end in .nii, .nii.gz, .dscalar.nii, .pscalar.nii, .gii, .mgh or .mgz, and
           connectomes in .pconn.nii, .csv, .tsv or .txt."
    ))
  }
  read <- switch(format,
    nifti = nifti_header, gifti = gifti_header, mgh = mgh_header, text = text_matrix_header
  )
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

is_packed <- function(path) identical(readBin(path, "raw", 2), as.raw(c(31, 139)))

# gzfile() reads plain files too, but slowly.
open_image <- function(path) if (is_packed(path)) gzfile(path, "rb") else file(path, "rb")

# The bytes that are left after the `done` that were read. R compares a compressed file's checksum
# only on reading past its end, and says nothing if damage has hidden that end. So the length is
# compared too, with the one that closes the file. Where gzip streams were joined, that is smaller.
read_to_end <- function(connection, path, done = 0) {
  pieces <- list(raw())
  withCallingHandlers(
    while (length(piece <- readBin(connection, "raw", 2^13)) > 0) {
      pieces[[length(pieces) + 1]] <- piece
    },
    warning = function(warning) abort_damaged(path), error = function(error) abort_damaged(path)
  )
  rest <- unlist(pieces)
  if (inherits(connection, "gzfile")) {
    excess <- (done + length(rest)) %% 2^32 - stated_length(path)
    is_joined <- excess > 0 && length(rest) == 0
    if (excess != 0 && !is_joined) abort_damaged(path)
  }
  rest
}

stated_length <- function(path) {
  connection <- file(path, "rb", raw = TRUE)
  on.exit(close(connection))
  seek(connection, -4, "end")
  sum(as.double(readBin(connection, "raw", 4)) * 256^(0:3))
}

read_whole <- function(path) {
  if (!is_packed(path)) {
    return(readBin(path, "raw", file.size(path)))
  }
  read_to_end(withr::local_connection(gzfile(path, "rb")), path)
}

# The path of a plain file, for readers that would stop short of a checksum.
local_unpacked <- function(path, env = parent.frame()) {
  if (!is_packed(path)) {
    return(path)
  }
  copy <- file.path(withr::local_tempdir(.local_envir = env), sub("[.]gz$", "", basename(path)))
  writeBin(read_whole(path), copy)
  copy
}

read_bytes <- function(connection, count, path) {
  bytes <- from_file(path, readBin(connection, "raw", count))
  if (length(bytes) < count) abort_damaged(path)
  bytes
}

first_bytes <- function(path, count) {
  connection <- open_image(path)
  on.exit(close(connection))
  read_bytes(connection, count, path)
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
  "284" = list(
    version = list(0, "i4"), frames = list(16, "i4"), type = list(20, "i4"),
    freedom = list(24, "i4")
  ),
  "348" = list(
    dim = list(40, "i2"), intent_values = list(56, "f4"), intent = list(68, "i2"),
    type = list(70, "i2"), offset = list(108, "f4"), scale = list(112, "f4"),
    units = list(123, "u1"), range = list(124, "f4"), vertices = list(144, "i4"),
    description = list(148, "t104"), intent_name = list(328, "t16")
  ),
  "540" = list(
    dim = list(16, "i8"), intent_values = list(80, "f8"), intent = list(504, "i4"),
    type = list(12, "i2"), offset = list(168, "i8"), scale = list(176, "f8"),
    units = list(500, "i4"), range = list(192, "f8"), description = list(240, "t104"),
    intent_name = list(508, "t16")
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
