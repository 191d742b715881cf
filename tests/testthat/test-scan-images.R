skip_without_image_readers()
people <- sem_families(10, 10)
y <- image_values()
expected <- quick_scan(y, people, permutations = 19, seed = 1)$table
scan_files <- function(files, data = people, ...) {
  quick_scan(files, data, permutations = 19, seed = 1, ...)
}
stacks <- image_fixture(c(
  "stack.nii.gz", "double.nii.gz", "scaled.nii", "whole.nii.gz", "stack.mgz", "surface.mgh",
  "stack.func.gii", "stack.dscalar.nii", "stack.pscalar.nii"
))
in_mask <- 1:60 %% 7 != 0

# One file per person, in the format of a stack.
local_images <- function(stack = stacks[1], values = y, env = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = env)
  maps <- `colnames<-`(t(values), paste0("p", seq_len(nrow(values))))
  unname(write_maps(scan_files(stack), file.path(folder, "sub"), maps))
}

test_that("what nibabel wrote gives the scan of its values, stacked or a file per person", {
  for (stack in stacks) {
    expect_identical(scan_files(stack, block_size = 25)$table[-1], expected[-1], label = stack)
  }
  for (stack in stacks[c(1, 5, 7:9)]) {
    expect_identical(scan_files(local_images(stack))$table[-1], expected[-1], label = stack)
  }
  expect_identical(scan_files(stacks[9])$table$trait, paste("area", 1:60))
})

test_that("nibabel reads every map with the images' geometry and the scan's values", {
  folder <- withr::local_tempdir()
  for (stack in stacks) {
    scan <- scan_files(
      stack, covariates = ~age, mask = in_mask, cluster = "mass", neighbours = cbind(1:51, 2:52)
    )
    prefix <- file.path(folder, basename(stack))
    paths <- c(write_maps(scan, prefix), write_maps(scan, prefix, coef(scan)))
    expect_true(all(c("h2", "c2", "e2", "z", "p", "p_fwe", "p_cluster", "age") %in% names(paths)))
    read <- nibabel_maps(stack, paths)
    expect_length(read, length(paths))
    maps <- cbind(scan$table, coef(scan))[names(paths)]
    for (k in seq_along(read)) {
      wanted <- replace(rep(NaN, 60), in_mask, maps[[k]])
      expect_equal(read[[k]], wanted, tolerance = 1e-6, label = basename(paths[k]))
    }
  }
})

test_that("a mask chooses the traits, as a file or a vector", {
  masked <- quick_scan(y[, in_mask], people, permutations = 19, seed = 1)$table
  for (stack in stacks[c(1, 5)]) {
    scan <- scan_files(stack, mask = image_fixture("mask.nii.gz"))
    expect_identical(scan$table[-1], masked[-1])
  }
  expect_identical(scan$table$trait, as.character(which(in_mask)))
  expect_identical(scan_files(stacks[8], mask = in_mask, block_size = 7)$table[-1], masked[-1])
  expect_refusal(scan_files(stacks[1], mask = in_mask[-1]), "one value for each of an image's 60")
  expect_refusal(scan_files(stacks[1], mask = 0 * in_mask), "nothing but zeros")
  expect_refusal(scan_files(y, mask = in_mask), "go with image files")
})

test_that("a mask or an atlas may be an array, but only of the images' shape", {
  scan_volume <- function(...) scan_files(stacks[1], ...)[c("table", "regions")]
  atlas <- rep(0:2, each = 20)
  wanted <- scan_volume(mask = in_mask, regions = atlas[in_mask])
  expect_identical(scan_volume(mask = array(in_mask, 3:5), regions = array(atlas, 3:5)), wanted)
  expect_identical(scan_volume(mask = array(in_mask, c(3:5, 1)), regions = atlas), wanted)
  expect_refusal(scan_volume(mask = array(in_mask, 5:3)), "shape 5 x 4 x 3, but .* 3 x 4 x 5")
  expect_refusal(scan_volume(regions = array(atlas, 5:3)), "regions. has the shape 5 x 4 x 3")
  expect_refusal(scan_files(stacks[8], mask = array(in_mask, 3:5)), "an image has 60")
})

test_that("named paths are matched to people, and errors may be images too", {
  files <- stats::setNames(local_images(), paste0("sub-", 1:40))
  people$subject <- names(files)
  expect_identical(scan_files(rev(files), people, person = "subject")$table, expected)
  fewer <- scan_files(files, people[-(1:2), ])
  expect_identical(fewer$table, scan_files(y[-(1:2), ], people[-(1:2), ])$table)
  expect_output(print(summary(fewer)), "2  in y only")
  expect_length(grepRaw("sub[-_]", serialize(fewer, NULL)), 0)
  se <- 1 + (y %% 2)
  expect_identical(
    scan_files(unname(files), se = local_images(values = se))$table, scan_files(y, se = se)$table
  )
})

test_that("unnamed paths are matched by the ids that they hold, or refused", {
  files <- local_images()
  people <- transform(people, subject = paste0("p", 1:40), number = 1:40, code = 101:140)
  shuffled <- people[withr::with_seed(1, sample(40)), ]
  for (person in c("subject", "number")) {
    expect_equal(scan_files(files, shuffled, person = person)$table$h2, expected$h2)
  }
  fewer <- scan_files(rev(files), people[-(1:2), ], person = "subject")
  expect_identical(fewer$table, scan_files(y[-(1:2), ], people[-(1:2), ])$table)
  expect_refusal(scan_files(files, shuffled), "ids of subject in another order.*person = .subject")
  expect_identical(scan_files(files, transform(people, number = 40:1))$table, expected)
  expect_refusal(scan_files(files, people, person = "code"), "do not hold its ids.*names\\(y\\)")
  expect_refusal(scan_files(files[-7], shuffled, person = "subject"), "No path holds .p7")
  expect_identical(scan_files(stacks[1], people, person = "code")$table, expected)
})

test_that("images of rescans go by their ids, or else by position", {
  visits <- c(1:40, 1:10)
  values <- add_noise(y[visits, ], 2)
  files <- local_images(values = values)
  rows <- transform(people, subject = paste0("s", 101:140))[visits, ]
  reliability <- function(y, data) quick_scan(y, data, person = "subject")$table$reliability
  wanted <- reliability(values, rows)
  expect_equal(reliability(files, rows), wanted, tolerance = 1e-4)
  by_id <- file.path(dirname(files), paste0(rows$subject, "_ses-", rep(1:2, c(40, 10)), ".nii.gz"))
  file.rename(files, by_id)
  expect_equal(reliability(by_id, rows[40:1, ]), wanted, tolerance = 1e-4)
})

test_that("ids are found as whole words at one place, and never guessed", {
  ids_of <- function(paths, key, names_kin = FALSE) {
    path_ids(paths, data.frame(id = key), "id", names_kin)
  }
  numbers <- as.character(1:20)
  expect_identical(ids_of(sprintf("study2/sub%03d/ses-1/T1.nii", 1:20), 20:1), numbers)
  expect_identical(ids_of(paste0(c("a/", "a/b/"), 1:20, ".nii"), 20:1), numbers)
  nested <- paste0("T", rep(1:10, each = 2), c("", "b"))
  expect_identical(ids_of(paste0(nested, "_fa.nii"), rev(nested)), nested)
  expect_refusal(ids_of(sprintf("scan%d_sub%d.nii", 1:20, c(2:20, 1)), 20:1), "Two parts")
  expect_refusal(ids_of(paste0(1:20, ".nii"), c(1:19, "01")), "No path holds")
  expect_null(path_ids(paste0(1:20, ".nii"), data.frame(id = 3:22), NULL, FALSE))
  # In a pedigree, `person` is no sign that the paths hold ids.
  expect_null(ids_of(paste0(letters[1:20], ".nii"), 20:1, names_kin = TRUE))
  expect_null(ids_of(paste0(1:20, ".nii"), 1:20, names_kin = TRUE))
  expect_identical(ids_of(paste0(20:1, ".nii"), 1:20, names_kin = TRUE), rev(numbers))
  expect_refusal(ids_of(paste0(1:20, ".nii"), 20:1, names_kin = TRUE), "could count the rows")
})

# Traits of any number of people, as one stacked file.
local_stack <- function(values, env = parent.frame()) {
  path <- withr::local_tempfile(fileext = ".nii", .local_envir = env)
  RNifti::writeNifti(array(t(values), c(ncol(values), 1, 1, nrow(values))), path)
  path
}

test_that("zeros that fill an image where it has no data are missing, and counted", {
  people <- flat_families(75, 75)
  values <- 3 + 0.3 * scan_traits(people, 6)
  values[, 2] <- -values[, 2]
  values[c(1, 51, 103), 1:3] <- 0
  values[7, 3] <- NaN
  values[9, 4] <- 0
  stack <- local_stack(values)
  without <- function(codes) quick_scan(replace(values, values %in% codes, NA), people)$table
  scan <- quick_scan(stack, people, block_size = 3)
  expect_identical(scan$table, without(0))
  expect_match(toString(scan$census$notes), "took out 10 values of 4 traits")
  expect_match(scan$census$choices$seen, "In 4 traits some zeros", all = FALSE)
  in_full <- function(y) {
    scan <- quick_scan(y, people, NULL, 19, 1, intervals = TRUE, regions = TRUE)
    scan[c("table", "regions", "coefficients")]
  }
  expect_identical(in_full(stack), in_full(replace(values, values %in% 0, NA)))
  kept <- quick_scan(stack, people, na_codes = FALSE)
  expect_identical(kept$table, quick_scan(values, people)$table)
  expect_identical(kept$table$n, 300L - (1:6 == 3))
  by_trait <- quick_scan(stack, people, na_codes = list("1" = FALSE))
  expect_identical(by_trait$table$n[1:2], c(300L, 297L))
  values[20, c(1, 5)] <- -99
  declared <- quick_scan(local_stack(values), people, na_codes = -99)
  expect_identical(declared$table, without(c(0, -99)))
  values[1:200, 6] <- 0
  stack <- local_stack(values[, c(2, 6)])
  expect_warning(scan <- quick_scan(stack, people), "code for missing values")
  expect_identical(scan$table$status, c("ok", "missing code"))
  expect_identical(quick_scan(stack, people, na_codes = 0)$table$n, c(297L, 100L))
})

test_that("zeros that are ordinary values of an image stay", {
  people <- flat_families(75, 75)
  normal <- scan_traits(people, 40)
  values <- cbind(
    round(normal, 1), pmax(normal + 2, 0), pmax(round(3 * normal + 9), 0), floor(exp(normal)),
    exp(normal) * (normal > -1), (normal > -1) + (normal > 2), 0
  )
  stack <- local_stack(values)
  table <- function(y) quick_scan(y, people, robust = FALSE)$table
  expect_identical(table(stack), table(values))
})

test_that("a file that is missing, cut short or in another space is named", {
  files <- local_images()
  with_last <- function(path) scan_files(c(files[-40], path))
  folder <- withr::local_tempdir()
  expect_refusal(with_last(file.path(folder, "absent.nii")), "no file .*absent.nii")
  expect_refusal(with_last(files[1]), "sub_p1.nii.gz. twice")
  expect_refusal(with_last(image_fixture("lh.tube")), "lh.tube. is in no format")
  expect_refusal(with_last(image_fixture("flipped.nii.gz")), "flipped.* another orientation")
  expect_refusal(with_last(stacks[1]), "stack.nii.gz. holds 40 images")
  expect_refusal(with_last(stacks[6]), "surface.mgh. has another shape")
  expect_refusal(scan_files(files[-1]), "sub_p2.nii.gz.* hold 39 images, but .data. has 40 rows")
  expect_refusal(scan_files(stacks[1], people[-1, ]), "stack.nii.gz. hold.* 40 images")
  expect_refusal(scan_files(files, mask = image_fixture("flipped.nii.gz")), "The mask .*flipped")
  expect_refusal(scan_files(stacks[9], mask = stacks[8]), "The mask .*dscalar.* has another")
  expect_refusal(scan_files(image_fixture("tube.surf.gii")), "is a surface")
  expect_refusal(scan_files(stacks[8], surface = character(2)), "one file for each surface")
  for (stack in stacks) {
    cut <- file.path(folder, paste0("cut-", basename(stack)))
    for (share in c(0, 0.02, 0.5, 0.95)) {
      writeBin(readBin(stack, "raw", share * file.size(stack)), cut)
      expect_refusal(scan_files(cut), "cut-.* is cut short or damaged")
    }
  }
  expect_length(list.files(tempdir(), "^scan"), 0)
})

test_that("maps replace no file unless told to, and a failure leaves none behind", {
  scan <- scan_files(stacks[1], covariates = ~age, cluster = "mass")
  folder <- withr::local_tempdir()
  prefix <- file.path(folder, "thickness")
  paths <- write_maps(scan, prefix)
  wanted <- c("h2", "c2", "e2", "statistic", "p", "p_fdr", "p_fwe", "p_cluster")
  expect_identical(intersect(names(paths), wanted), wanted)
  expect_identical(basename(paths[["p_fwe"]]), "thickness_p_fwe.nii.gz")
  expect_equal(c(RNifti::readNifti(paths[["p_cluster"]])), scan$table$p_cluster, tolerance = 1e-6)
  expect_named(write_maps(scan, prefix, coef(scan)), c("(Intercept)", "age"))
  before <- tools::md5sum(list.files(folder, all.files = TRUE, full.names = TRUE, no.. = TRUE))
  expect_refusal(write_maps(scan, prefix), "thickness_h2.nii.gz.* exist")
  # No header can be made from this, so the writing fails.
  scan$geometry$template$endian <- "neither"
  expect_refusal(write_maps(scan, prefix, overwrite = TRUE), "No map was written or changed")
  after <- tools::md5sum(list.files(folder, all.files = TRUE, full.names = TRUE, no.. = TRUE))
  expect_identical(after, before)
  expect_refusal(write_maps(scan, file.path(folder, "absent", "x")), "no folder")
  expect_refusal(write_maps(scan, prefix, "h3"), "must be one of")
  expect_refusal(write_maps(quick_scan(y, people), prefix), "not of image files")
})

test_that("neighbours come from the grid and the mesh, and stay within a structure", {
  tfce <- function(stack, ...) scan_files(stack, cluster = "tfce", ...)$table$tfce
  touching <- function(points, reach) which(as.matrix(dist(points)) < reach, arr.ind = TRUE)
  z <- expected$z
  grid <- touching(arrayInd(1:60, 3:5), 1.1)
  expect_equal(tfce(stacks[1]), direct_tfce(z, grid, 0.5), tolerance = 1e-5)

  faces <- freesurferformats::read.fs.surface(image_fixture("lh.tube"))$faces
  sides <- rbind(faces[, 1:2], faces[, 2:3], faces[, c(1, 3)])
  on_tube <- direct_tfce(z, sides, 1)
  expect_equal(tfce(stacks[6], surface = image_fixture("lh.tube")), on_tube, tolerance = 1e-5)
  expect_equal(tfce(stacks[7], surface = image_fixture("tube.surf.gii")), on_tube, tolerance = 1e-5)
  layer <- touching(expand.grid(1:2, 1:3), 1.1)
  expect_equal(tfce(stacks[8], surface = image_fixture("tube.surf.gii")), c(
    direct_tfce(z[1:48], sides[sides[, 1] > 12 & sides[, 2] > 12, ] - 12, 1),
    direct_tfce(z[49:60], rbind(layer, layer + 6), 0.5)
  ), tolerance = 1e-5)
  expect_refusal(tfce(stacks[7]), "need .surface")
  expect_refusal(tfce(stacks[9]), "Parcels have no neighbours")
})

test_that("clusters and atlases know where they are", {
  scan <- scan_files(stacks[5], cluster = "mass", cluster_threshold = 0.5)
  clusters <- tidy(scan, "clusters")
  voxels <- arrayInd(as.integer(clusters$peak), 3:5)
  peaks <- RNifti::voxelToWorld(voxels, RNifti::readNifti(stacks[1]))
  expect_equal(unname(as.matrix(clusters[c("x_mm", "y_mm", "z_mm")])), peaks, tolerance = 1e-5)
  expect_identical(
    tidy(scan_files(stacks[1], regions = image_fixture("mask.nii.gz")), "regions"),
    tidy(scan_files(y, regions = in_mask + 0), "regions")
  )
})

test_that("the default plot of a behaviour shows where it shares genes", {
  people <- flat_families(800, 800)
  shared <- scan_traits(people, 1, a = 0.9, c = 0)[, 1]
  people$iq <- add_noise(shared, 0.5, seed = 2)
  patch <- 1:120 <= 10
  values <- add_noise(outer(shared, patch), 1)
  path <- withr::local_tempfile(fileext = ".nii")
  RNifti::writeNifti(array(t(values), c(4:6, nrow(people))), path)
  scan <- quick_scan(path, people, with = "iq")
  drawn <- with(plot(scan)$data, value[order(unit)])
  expect_gt(min(drawn[patch]), max(abs(drawn[!patch])))
  expect_equal(sort(plot(scan, "traits")$data$estimate), sort(drawn))
  expect_equal(with(plot(scan, map = "rG")$data, value[order(unit)]), scan$table$rG)
})

test_that("parcels are drawn and reported as named traits", {
  scan <- scan_files(stacks[9])
  expect_equal(sort(ggplot2::layer_data(plot(scan))$x), sort(scan$table$h2))
  expect_refusal(plot(scan, "slices"), "cannot be drawn as slices")
  skip_without_pandoc()
  report <- twin_report(scan, withr::local_tempfile(fileext = ".html"))
  expect_match(readLines(report), "<img", all = FALSE)
})

test_that("workers are sent the images' blocks", {
  skip_on_cran()
  alone <- scan_files(stacks[1], cluster = "tfce", regions = TRUE)
  previous <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(previous))
  spread <- scan_files(stacks[1], cluster = "tfce", regions = TRUE, block_size = 17)
  expect_identical(spread$table, alone$table)
  expect_equal(spread$regions, alone$regions)
})
