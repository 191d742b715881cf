# The headers of NIfTI and MGH files; see scan-formats.R.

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
  # FreeSurfer keeps a number of vertices that is too large for NIfTI-1 in a field of its own.
  if (dims[2] == -1 && length(template$bytes) == 348) dims[2] <- header_field(template, "vertices")
  if (!dims[1] %in% 1:7 || any(dims[1 + seq_len(dims[1])] < 1)) abort_damaged(path)
  replace(dims[-1], seq_len(7) > dims[1], 1)
}

nifti_header <- function(path) {
  need_packages("RNifti", "NIfTI and CIFTI files")
  connection <- open_image(path)
  on.exit(close(connection))
  start <- read_bytes(connection, 4, path)
  endian <- if (start[1] == 0) "big" else "little"
  length <- readBin(start, "integer", endian = endian)
  if (!length %in% c(348, 540)) abort_damaged(path)
  template <- list(bytes = c(start, read_bytes(connection, length - 4, path)), endian = endian)
  dims <- nifti_dims(template, path)
  header <- list(template = template, storage = nifti_storage(template, path))
  if (!isTRUE(header$storage$offset < 2^30)) abort_damaged(path)
  if (length == 540 && all(dims[1:4] == 1) && dims[6] > 1) {
    return(c(header, cifti_header(path, dims)))
  }
  affine <- if (!is_vertex_list(dims[1:3])) nifti_affine(template, path)
  c(header, list(
    format = "nifti", extension = if (grepl("gz$", path, TRUE)) ".nii.gz" else ".nii",
    size = prod(dims[1:3]), count = prod(dims[4:7]), space = list(dim = dims[1:3], affine = affine)
  ))
}

# In millimetres, which are also what a file without units is taken to have.
nifti_affine <- function(template, path) {
  units <- as.character(header_field(template, "units") %% 8)
  millimetres <- switch(units, "1" = 1e3, "3" = 1e-3, 1)
  affine <- matrix(RNifti::xform(path.expand(path), useQuaternionFirst = FALSE), 4)
  affine * c(rep(millimetres, 3), 1)
}

# The vertices of a surface lie along the first axis. FreeSurfer folds those of its icosahedra into
# the third too, as 27307 x 1 x 6.
is_vertex_list <- function(dim) {
  dim[2] == 1 && (dim[3] == 1 || prod(dim) %in% (10 * 4^(5:8) + 2))
}

mgh_header <- function(path) {
  bytes <- first_bytes(path, 284)
  fields <- readBin(bytes, "integer", 6, endian = "big")
  # FreeSurfer 8 keeps an intent above the version's low byte.
  if (fields[1] %% 256L != 1L || any(fields[2:5] < 1)) abort_damaged(path)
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
