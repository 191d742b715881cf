# A whole study from image files, with TFCE and 1,000 permutations. The images are synthetic. It
# needs about 8 GB in tempdir().
#
#   Rscript inst/bench/scan-images.R          # or add `cifti` for the first study alone

library(heritwin)
source("inst/bench/scan-timing.R")
people <- twin_simulate(300, 300, seed = 1)
set.seed(1)
people$age <- rnorm(600)[people$fam]

# Each image is two stretches of one smooth series: the family's and the person's own.
write_images <- function(folder, geometry) {
  series <- c(stats::filter(rnorm(2e6), rep(0.5, 4), circular = TRUE))
  stretch <- function(start) series[start + seq_len(geometry$size)]
  shared <- sample(1.4e6, 600)
  geometry$template <- heritwin:::map_template(geometry)
  header <- heritwin:::map_header(geometry, "synthetic")
  vapply(seq_len(nrow(people)), function(i) {
    path <- file.path(folder, paste0(i, geometry$extension))
    values <- stretch(shared[people$fam[i]]) + stretch(sample(1.4e6, 1))
    writeBin(c(header, writeBin(values, raw(), 4, geometry$template$endian)), path)
    path
  }, "")
}

nifti_geometry <- function(folder, dim) {
  path <- file.path(folder, "template.nii")
  RNifti::writeNifti(array(0, dim), path, version = 2)
  heritwin:::image_header(path)
}

# Two sheets of 29,698 vertices, and 31,886 voxels.
cifti_geometry <- function(folder) {
  model <- '<BrainModel IndexOffset="%d" IndexCount="%d" ModelType="CIFTI_MODEL_TYPE_%s"
    BrainStructure="CIFTI_STRUCTURE_%s" %s><%s>%s</%6$s></BrainModel>'
  xml <- paste0(
    '<MatrixIndicesMap AppliesToMatrixDimension="1"
    IndicesMapToDataType="CIFTI_INDEX_TYPE_BRAIN_MODELS"><Volume VolumeDimensions="32,32,32">
    <TransformationMatrixVoxelIndicesIJKtoXYZ MeterExponent="-3">', paste(diag(4), collapse = " "),
    "</TransformationMatrixVoxelIndicesIJKtoXYZ></Volume>",
    paste(collapse = "", sprintf(
      model, c(0, 29698), 29698, "SURFACE", c("CORTEX_LEFT", "CORTEX_RIGHT"),
      'SurfaceNumberOfVertices="32400"', "VertexIndices", paste(0:29697, collapse = " ")
    )),
    sprintf(
      model, 59396, 31886, "VOXELS", "BRAIN_STEM", "", "VoxelIndicesIJK",
      paste(t(arrayInd(1:31886, rep(32, 3)) - 1), collapse = " ")
    ),
    "</MatrixIndicesMap>"
  )
  utils::modifyList(nifti_geometry(folder, c(2, 2, 2)), list(
    format = "cifti", extension = ".dscalar.nii", size = 91282, space = list(xml = xml)
  ))
}

write_sheet <- function(folder) {
  corner <- which(1:32400 %% 180 != 0 & 1:32400 <= 32220)
  faces <- rbind(outer(corner, c(0L, 1L, 180L), `+`), outer(corner, c(1L, 181L, 180L), `+`))
  path <- file.path(folder, "lh.sheet")
  freesurferformats::write.fs.surface(path, cbind(0, arrayInd(1:32400, c(180, 180))), faces)
  path
}

run_study <- function(what, make_geometry, has_surfaces) {
  folder <- withr::local_tempdir()
  files <- write_images(folder, make_geometry(folder))
  surface <- if (has_surfaces) rep(write_sheet(folder), 2)
  added <- added_megabytes(run <- timed(twin_scan(
    files, people, "fam", "zyg", ~age, 1000, 1, cluster = "tfce", surface = surface, cores = 1
  )))
  stopifnot(run$value$table$status == "ok")
  report(what, run$seconds, "s")
  report("  memory added", added, "MB")
  report_figure_time("of the map", run$value)
  run$seconds
}

small <- run_study("91,282 traits of 1,200 people, from CIFTI files", cifti_geometry, TRUE)
if (identical(commandArgs(TRUE), "cifti")) quit()
large <- run_study("500,000 voxels", \(folder) nifti_geometry(folder, c(100, 100, 50)), FALSE)
report("  times as long", large / small)
