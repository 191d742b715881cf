# GIFTI files; see scan-formats.R. The package gifti misreads unsigned bytes and padded text, so the
# arrays are decoded here.

gifti_types <- c(
  UINT8 = "u1", INT8 = "i1", UINT16 = "u2", INT16 = "i2", UINT32 = "u4", INT32 = "i4",
  UINT64 = "u8", INT64 = "i8", FLOAT32 = "f4", FLOAT64 = "f8"
)

# The `document`, its `arrays` still encoded, and the `intent`, `rows` and `columns` of each.
open_gifti <- function(path) {
  need_packages(c("xml2", "base64enc"), "GIFTI files")
  document <- from_file(path, xml2::read_xml(read_whole(path), options = "NONET"))
  arrays <- xml2::xml_find_all(document, "/GIFTI/DataArray")
  number <- function(node, name) suppressWarnings(as.double(xml2::xml_attr(node, name)))
  rows <- number(arrays, "Dim0")
  columns <- ifelse(number(arrays, "Dimensionality") == 1, 1, number(arrays, "Dim1"))
  is_whole <- length(arrays) > 0 && length(arrays) == number(document, "NumberOfDataArrays")
  if (!isTRUE(all(is_whole, rows >= 1, columns >= 1))) abort_damaged(path)
  list(
    path = path, document = document, arrays = arrays, rows = rows, columns = columns,
    intent = sub("^NIFTI_INTENT_", "", xml2::xml_attr(arrays, "Intent"))
  )
}

gifti_metadata <- function(nodes, name) {
  xml2::xml_text(xml2::xml_find_first(nodes, sprintf("MetaData/MD[Name='%s']/Value", name)), TRUE)
}

# Workbench names it for the file, and FreeSurfer for each array. NULL if neither does.
gifti_structure <- function(file) {
  named <- unlist(lapply(
    file[c("document", "arrays")], gifti_metadata, "AnatomicalStructurePrimary"
  ))
  named <- setdiff(named, c(NA, "", "Invalid"))
  if (length(named) > 1) {
    abort_heritwin(c(
      "{.file {file$path}} mixes the brain structures {.val {named}}.",
      i = "Give each hemisphere files of its own."
    ))
  }
  if (length(named) > 0) named
}

gifti_array <- function(file, k) {
  array <- file$arrays[[k]]
  values <- from_file(file$path, gifti_values(array, file$rows[k] * file$columns[k], file$path))
  if (length(values) != file$rows[k] * file$columns[k]) abort_damaged(file$path)
  by_column <- identical(xml2::xml_attr(array, "ArrayIndexingOrder"), "ColumnMajorOrder")
  matrix(values, file$rows[k], byrow = !by_column)
}

gifti_values <- function(array, count, path) {
  about <- as.list(xml2::xml_attrs(array))
  if (about$Encoding == "ASCII") {
    return(xml_numbers(xml2::xml_child(array, "Data")))
  }
  type <- stored_type(gifti_types, sub("^NIFTI_TYPE_", "", about$DataType), path)
  decoded <- function() base64enc::base64decode(xml2::xml_text(xml2::xml_child(array, "Data")))
  bytes <- switch(about$Encoding,
    Base64Binary = decoded(),
    # This compares the array's checksum.
    GZipBase64Binary = memDecompress(decoded(), "gzip"),
    ExternalFileBinary = external_bytes(about, count * type_size(type), path),
    abort_damaged(path)
  )
  endian <- switch(sub("^GIFTI_ENDIAN_", "", about$Endian),
    LittleEndian = , LITTLE = "little", BigEndian = , BIG = "big", abort_damaged(path)
  )
  decode_values(bytes, type, endian)
}

# The format keeps them in the same folder.
external_bytes <- function(about, count, path) {
  beside <- file.path(dirname(path), basename(about$ExternalFileName))
  check_file_exists(beside)
  connection <- withr::local_connection(file(beside, "rb", raw = TRUE))
  seek(connection, sum(as.double(about$ExternalFileOffset), na.rm = TRUE))
  read_bytes(connection, count, beside)
}

gifti_header <- function(path) {
  file <- open_gifti(path)
  if (any(file$intent %in% c("POINTSET", "TRIANGLE"))) {
    abort_heritwin("{.file {path}} is a surface, not a map of values. Give it as {.arg surface}.")
  }
  if ("NODE_INDEX" %in% file$intent) {
    abort_heritwin("{.file {path}} lists only some vertices. Save it with a value for each.")
  }
  if (any(file$rows != file$rows[1])) abort_damaged(path)
  list(
    format = "gifti", size = file$rows[1], count = sum(file$columns),
    extension = if (grepl("[.]shape[.]gii", basename(path), TRUE)) ".shape.gii" else ".func.gii",
    space = list(dim = c(file$rows[1], 1, 1), structure = gifti_structure(file)),
    map_names = rep(gifti_metadata(file$arrays, "Name"), file$columns),
    label_tables = xml2::xml_find_all(file$document, "/GIFTI/LabelTable[Label]")
  )
}

# One image after another.
read_gifti <- function(path) {
  file <- open_gifti(path)
  unlist(lapply(seq_along(file$arrays), gifti_array, file = file))
}

gifti_mesh <- function(path) {
  file <- open_gifti(path)
  arrays <- match(c("POINTSET", "TRIANGLE"), file$intent)
  if (anyNA(arrays)) abort_heritwin("{.file {path}} is no surface: it lacks points or triangles.")
  list(
    vertices = gifti_array(file, arrays[1]), faces = gifti_array(file, arrays[2]) + 1,
    structure = gifti_structure(file)
  )
}

# Workbench looks for the structure in the file's metadata, and for the name in the array's.
gifti_bytes <- function(values, name, structure) {
  need_packages(c("xml2", "base64enc"), "GIFTI maps")
  about <- c(Name = name, AnatomicalStructurePrimary = structure)
  add_metadata <- function(node) {
    metadata <- xml2::xml_add_child(node, "MetaData")
    for (key in names(about)) {
      entry <- xml2::xml_add_child(metadata, "MD")
      xml2::xml_add_child(entry, "Name", key)
      xml2::xml_add_child(entry, "Value", about[[key]])
    }
  }
  document <- xml2::xml_new_root("GIFTI", Version = "1.0", NumberOfDataArrays = "1")
  add_metadata(document)
  array <- xml2::xml_add_child(
    document, "DataArray",
    Intent = "NIFTI_INTENT_SHAPE", DataType = "NIFTI_TYPE_FLOAT32",
    ArrayIndexingOrder = "RowMajorOrder", Dimensionality = "1", Dim0 = format_id(length(values)),
    Encoding = "GZipBase64Binary", Endian = "LittleEndian", ExternalFileName = "",
    ExternalFileOffset = "0"
  )
  add_metadata(array)
  packed <- memCompress(writeBin(values, raw(), 4, "little"), "gzip")
  xml2::xml_add_child(array, "Data", base64enc::base64encode(packed))
  charToRaw(enc2utf8(as.character(document)))
}
