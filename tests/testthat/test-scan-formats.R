skip_without_image_readers()
people <- sem_families(10, 10)
y <- image_values()
scan_files <- function(files, ...) quick_scan(files, people, permutations = 19, seed = 1, ...)
peaks <- function(files, ...) {
  tidy(scan_files(files, cluster = "mass", cluster_threshold = 0.5, ...), "clusters")
}
values_of <- function(path) read_image(image_header(path))

local_file <- function(bytes, name, env = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = env), name)
  writeBin(bytes, path)
  path
}

fixture_bytes <- function(name) readBin(image_fixture(name), "raw", 1e6)

flip <- function(bytes, at) replace(bytes, at, xor(bytes[at], as.raw(4)))

packed <- function(bytes) {
  path <- withr::local_tempfile()
  write_and_close(bytes, gzfile(path, "wb"))
  readBin(path, "raw", 1e6)
}

test_that("a flipped bit in any compressed file is refused by name", {
  files <- list(
    "a.nii.gz" = fixture_bytes("stack.nii.gz"), "a.mgz" = fixture_bytes("stack.mgz"),
    "a.dscalar.nii.gz" = packed(fixture_bytes("stack.dscalar.nii")),
    "a.func.gii.gz" = packed(fixture_bytes("stack.func.gii"))
  )
  for (name in names(files)) {
    bytes <- files[[name]]
    # The mask ends before the files do.
    first_half <- function(bytes) quick_scan(local_file(bytes, name), people, mask = 1:60 <= 30)
    expect_identical(first_half(bytes)$table, quick_scan(y[, 1:30], people)$table)
    for (at in c(round(length(bytes) * 3:9 / 10), length(bytes) - c(12, 6))) {
      expect_refusal(first_half(flip(bytes, at)), paste0(name, ". is cut short or damaged"))
    }
    # An interrupted download can leave a file of the right size that ends in zeros.
    expect_refusal(first_half(replace(bytes, length(bytes) - 0:299, as.raw(0))), name)
  }
})

test_that("masks, surfaces and the arrays inside a GIFTI file have their checksums compared", {
  damaged <- function(bytes, name, env = parent.frame()) {
    local_file(flip(bytes, length(bytes) - 6), name, env)
  }
  mask <- damaged(fixture_bytes("mask.nii.gz"), "mask.nii.gz")
  expect_refusal(scan_files(image_fixture("stack.nii.gz"), mask = mask), "mask.nii.gz. is cut")
  mesh <- damaged(packed(fixture_bytes("lh.tube")), "lh.tube.gz")
  expect_refusal(scan_files(image_fixture("surface.mgh"), surface = mesh), "tube.gz. is cut")
  bytes <- fixture_bytes("stack.func.gii")
  for (at in grepRaw("<Data>", bytes) + c(40, 80, 120, 160)) {
    other <- charToRaw(if (bytes[at] == charToRaw("B")) "C" else "B")
    expect_refusal(scan_files(local_file(replace(bytes, at, other), "a.gii")), "a.gii. is cut")
  }
})

test_that("gzip streams that were joined are one file", {
  bytes <- fixture_bytes("scaled.nii")
  joined <- local_file(c(packed(bytes[1:1000]), packed(bytes[-(1:1000)])), "a.nii.gz")
  expect_identical(scan_files(joined)$table, scan_files(y)$table)
})

test_that("an MGH file may keep an intent in its version, which its maps do not inherit", {
  for (intent in 1:2) {
    path <- local_file(replace(fixture_bytes("surface.mgh"), 3, as.raw(intent)), "a.mgh")
    scan <- scan_files(path)
    expect_identical(scan$table, scan_files(y)$table)
    expect_identical(readBin(write_maps(scan, path, "h2"), "integer", endian = "big"), 1L)
  }
})

test_that("FreeSurfer's surfaces in NIfTI are surfaces, and their maps keep that form", {
  for (name in c("folded.nii.gz", "long.nii.gz")) {
    header <- image_header(image_fixture(name))
    expect_equal(read_image(header), (seq_len(header$size) - 1) %% 251)
    expect_identical(image_layout(header)$parts[[1]]$vertices, header$size)
    bytes <- read_whole(header$path)
    dims <- bytes[41:56]
    bytes[c(41, 49)] <- as.raw(c(4, 40))
    images <- rbind(t(4 * y + 60), matrix(0, header$size - 60, 40))
    stack <- local_file(c(bytes[1:352], as.raw(images)), "a.nii")
    in_mask <- seq_len(header$size) <= 60
    expect_refusal(peaks(stack, mask = in_mask), "Clusters on a surface need .surface")
    scan <- scan_files(stack, mask = in_mask)
    map <- write_maps(scan, stack, "h2")
    expect_identical(readBin(map, "raw", 56)[41:56], dims)
    expect_equal(values_of(map)[1:60], scan_files(y)$table$h2, tolerance = 1e-5)
  }
})

test_that("GIFTI's unsigned bytes and padded text give their values", {
  expect_equal(values_of(image_fixture("bytes.func.gii")), 196:255)
  expect_equal(values_of(image_fixture("text.shape.gii")), y[1, ])
  text <- gsub("\n", "   \t", rawToChar(fixture_bytes("text.shape.gii")))
  expect_equal(values_of(local_file(charToRaw(text), "a.gii")), y[1, ])
})

test_that("left and right hemispheres are never scanned as one", {
  as_files <- function(stack, prefix) {
    maps <- `colnames<-`(t(y), paste0("p", 1:40))
    unname(write_maps(scan_files(image_fixture(stack)), file.path(folder, prefix), maps))
  }
  folder <- withr::local_tempdir()
  left <- as_files("stack.func.gii", "sub")
  right <- image_fixture("text.shape.gii")
  expect_refusal(scan_files(c(left[-40], right)), "text.shape.gii.* another set of brain struct")
  unnamed <- image_fixture("bytes.func.gii")
  expect_refusal(scan_files(c(unnamed, left[2:39], right)), "shape.gii. is of the right cortex")
  mixed <- c(as_files("surface.mgh", "lh.sub")[-40], as_files("surface.mgh", "rh.sub")[40])
  expect_refusal(scan_files(mixed), "rh.sub_p40.mgh. is of the right cortex")
})

test_that("surfaces go with their own side", {
  meshes <- image_fixture(c("left.surf.gii", "right.surf.gii"))
  both <- image_fixture("both.dscalar.nii")
  found <- peaks(both, surface = rev(meshes))
  expect_identical(found, peaks(both, surface = meshes))
  expect_setequal(found$structure, c("cortex_left", "cortex_right"))
  expect_identical(found$x_mm < 0, found$structure == "cortex_left")
  expect_refusal(peaks(both, surface = meshes[c(1, 1)]), "left.surf.gii.* one of the right cortex")
  expect_refusal(
    peaks(image_fixture("stack.func.gii"), surface = meshes[2]), "right.surf.gii. is of the right"
  )
})

test_that("places are in millimetres, whatever the file's units", {
  expect_equal(
    peaks(image_fixture("metres.nii.gz")), peaks(image_fixture("stack.nii.gz")), tolerance = 1e-6
  )
  bytes <- fixture_bytes("stack.dscalar.nii")
  bytes[grepRaw('MeterExponent="-3', bytes) + 16] <- charToRaw("2")
  in_volume <- function(path) peaks(path, mask = 1:60 > 48)[c("x_mm", "y_mm", "z_mm")]
  millimetres <- in_volume(image_fixture("stack.dscalar.nii"))
  expect_gt(nrow(millimetres), 0)
  expect_equal(in_volume(local_file(bytes, "a.dscalar.nii")), 10 * millimetres)
})
