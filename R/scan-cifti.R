# The XML of CIFTI files, which lies inside a NIfTI header; see scan-formats.R.

# Only the map of the brain is kept. The rest of the XML can name people.
cifti_header <- function(path, dims) {
  need_packages("xml2", "CIFTI files")
  bytes <- RNifti::extension(path.expand(path), 32, "raw")
  document <- xml2::read_xml(bytes[bytes != 0], options = "NONET")
  maps <- lapply(0:1, function(dimension) {
    xml2::xml_find_first(document, sprintf(
      "//MatrixIndicesMap[contains(@AppliesToMatrixDimension, '%d')]", dimension
    ))
  })
  kinds <- sub("CIFTI_INDEX_TYPE_", "", vapply(maps, xml2::xml_attr, "", "IndicesMapToDataType"))
  if (!kinds[2] %in% c("BRAIN_MODELS", "PARCELS")) {
    abort_heritwin("{.file {path}} holds neither grayordinates nor parcels.")
  }
  if (identical(kinds[1], kinds[2])) {
    return(pconn_header(path, dims, maps, kinds[1]))
  }
  named <- xml2::xml_find_all(maps[[1]], "NamedMap")
  list(
    format = "cifti", extension = if (kinds[2] == "PARCELS") ".pscalar.nii" else ".dscalar.nii",
    size = dims[6], count = dims[5], space = list(xml = as.character(maps[[2]])),
    map_names = xml2::xml_text(xml2::xml_find_first(named, "MapName")),
    label_tables = xml2::xml_find_all(named, "LabelTable")
  )
}

parcel_names <- function(map) xml2::xml_attr(xml2::xml_find_all(map, "Parcel"), "Name")

pconn_header <- function(path, dims, maps, kind) {
  if (kind != "PARCELS") {
    abort_heritwin(c(
      "{.file {path}} is a dense connectome, which has an edge for every two grayordinates.",
      i = "Reduce it to parcels, as a .pconn.nii file."
    ))
  }
  nodes <- parcel_names(maps[[2]])
  if (!identical(parcel_names(maps[[1]]), nodes)) {
    abort_heritwin("{.file {path}} is no connectome: its rows and columns are other parcels.")
  }
  if (any(dims[5:6] != length(nodes))) abort_damaged(path)
  xml2::xml_set_attr(maps[[2]], "AppliesToMatrixDimension", "0,1")
  list(
    format = "pconn", extension = ".pconn.nii", size = prod(dims[5:6]), count = dims[7],
    space = list(dim = dims[5:6], nodes = nodes, xml = as.character(maps[[2]]))
  )
}

xml_numbers <- function(node) scan(text = xml2::xml_text(node), quiet = TRUE)

# The `dim` and `affine` of the volume, or an empty list.
cifti_volume <- function(map) {
  volume <- xml2::xml_find_first(map, "Volume")
  if (inherits(volume, "xml_missing")) {
    return(list())
  }
  exponent <- as.double(xml2::xml_attr(xml2::xml_child(volume), "MeterExponent", default = "-3"))
  list(
    dim = as.double(strsplit(xml2::xml_attr(volume, "VolumeDimensions"), ",")[[1]]),
    affine = matrix(xml_numbers(volume), 4, byrow = TRUE) * c(rep(10^(exponent + 3), 3), 1)
  )
}

voxel_offsets <- function(indices, dim) drop(cumprod(c(1, dim[1:2])) %*% matrix(indices, 3))

cifti_layout <- function(xml) {
  map <- xml2::read_xml(xml, options = "NONET")
  parcels <- parcel_names(map)
  if (length(parcels) > 0) {
    return(list(parts = list(), names = parcels))
  }
  layout <- cifti_volume(map)
  models <- xml2::xml_find_all(map, "BrainModel")
  models <- models[order(as.double(xml2::xml_attr(models, "IndexOffset")))]
  layout$parts <- lapply(models, function(model) {
    vertices <- as.double(xml2::xml_attr(model, "SurfaceNumberOfVertices"))
    in_volume <- xml2::xml_attr(model, "ModelType") == "CIFTI_MODEL_TYPE_VOXELS"
    places <- xml_numbers(model)
    if (in_volume) places <- voxel_offsets(places, layout$dim)
    name <- as_structure(xml2::xml_attr(model, "BrainStructure"))
    list(name = name, vertices = if (!in_volume) vertices, places = as.integer(places + 1))
  })
  layout
}

# The atlas that a file of parcels holds of them, as the pieces of scan-atlas.R.
parcel_pieces <- function(xml) {
  map <- xml2::read_xml(xml, options = "NONET")
  parcels <- xml2::xml_find_all(map, "Parcel")
  names <- parcel_names(map)
  labelled <- function(query, count, as_offsets = identity) {
    offsets <- lapply(parcels, function(parcel) {
      as_offsets(xml_numbers(xml2::xml_find_all(parcel, query)))
    })
    values <- replace(rep(NA, count), unlist(offsets) + 1, rep(names, lengths(offsets)))
    factor(values, unique(names))
  }
  pieces <- lapply(xml2::xml_find_all(map, "Surface"), function(surface) {
    structure <- xml2::xml_attr(surface, "BrainStructure")
    count <- as.double(xml2::xml_attr(surface, "SurfaceNumberOfVertices"))
    query <- sprintf("Vertices[@BrainStructure='%s']", gsub("\\W", "", structure))
    list(name = as_structure(structure), vertices = count, values = labelled(query, count))
  })
  volume <- cifti_volume(map)
  if (length(volume) > 0) {
    volume$values <- labelled(
      "VoxelIndicesIJK", prod(volume$dim), function(indices) voxel_offsets(indices, volume$dim)
    )
  }
  c(pieces, if (length(volume) > 0) list(volume))
}
