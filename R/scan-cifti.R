# The XML of CIFTI files, which lies inside a NIfTI header; see scan-formats.R.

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
    exponent <- as.double(xml2::xml_attr(xml2::xml_child(volume), "MeterExponent", default = "-3"))
    layout$affine <- matrix(xml_numbers(volume), 4, byrow = TRUE) * c(rep(10^(exponent + 3), 3), 1)
  }
  models <- xml2::xml_find_all(map, "BrainModel")
  models <- models[order(as.double(xml2::xml_attr(models, "IndexOffset")))]
  layout$parts <- lapply(models, function(model) {
    vertices <- as.double(xml2::xml_attr(model, "SurfaceNumberOfVertices"))
    in_volume <- xml2::xml_attr(model, "ModelType") == "CIFTI_MODEL_TYPE_VOXELS"
    places <- xml_numbers(model)
    if (in_volume) places <- drop(cumprod(c(1, layout$dim[1:2])) %*% matrix(places, 3))
    name <- as_structure(xml2::xml_attr(model, "BrainStructure"))
    list(name = name, vertices = if (!in_volume) vertices, places = as.integer(places + 1))
  })
  layout
}
