skip_without_image_readers()
people <- sem_families(10, 10)
scan_files <- function(files, ...) quick_scan(files, people, permutations = 19, seed = 1, ...)
meshes <- image_fixture(c("left.surf.gii", "right.surf.gii"))
annots <- image_fixture(c("lh.areas.annot", "rh.areas.annot"))
volume <- scan_files(image_fixture("stack.nii.gz"))

# The pixels of a panel as it is drawn, with a row per row of the picture.
drawn_pixels <- function(plot, panel = 1) {
  grob <- ggplot2::layer_grob(plot)[[panel]]
  raster <- (if (inherits(grob, "gTree")) grob$children[[1]] else grob)$raster
  bytes <- matrix(as.integer(writeBin(as.integer(raster), raw(), endian = "little")), 4)
  matrix(grDevices::rgb(t(bytes[1:3, ]), maxColorValue = 255), nrow(raster), byrow = TRUE)
}

# Only the `chosen` traits, in blue.
plot_only <- function(scan, chosen, ...) {
  scan$table$p_fwe <- ifelse(seq_len(nrow(scan$table)) %in% chosen, 0, 1)
  blue <- ggplot2::scale_fill_gradient(low = "blue", high = "blue", na.value = NA)
  suppressMessages(plot(scan, threshold = TRUE, ...) + blue)
}

# Where its blue pixels are centred, as shares of the width and of the height from the top.
blue_centre <- function(plot, panel = 1) {
  pixels <- drawn_pixels(plot, panel)
  at <- which(array(startsWith(pixels, "#0000"), dim(pixels)), arr.ind = TRUE)
  unname(rev((colMeans(at) - 0.5) / dim(pixels)))
}

test_that("a voxel is drawn at its place in the world, in the slices that are named", {
  corners <- RNifti::voxelToWorld(
    arrayInd(1:60, 3:5), RNifti::readNifti(image_fixture("stack.nii.gz"))
  )
  for (voxel in c(1, 24, 59)) {
    at <- corners[voxel, ]
    plot <- plot_only(volume, voxel, slices = list(z = at[3], x = at[1]))
    expect_identical(
      levels(plot$data$view), sprintf("%s = %g mm", c("z", "x"), round(at[c(3, 1)], 3))
    )
    place <- function(panel) {
      extent <- plot$layers[[1]]$geom_params$pictures[[panel]]$extent
      (blue_centre(plot, panel) - 0.5) * c(2, -2) * extent[c(2, 4)]
    }
    middle <- colMeans(apply(corners, 2, range))
    expect_within(c(place(1), place(2)), (at - middle)[c(1, 2, 2, 3)], 0.3)
  }
  expect_refusal(plot(volume, slices = 40), "z = 40 mm misses the images")
  expect_refusal(plot(volume, slices = list(w = 1)), "must be millimetres")
  expect_refusal(plot(volume, slices = mean), "must be millimetres")
  expect_refusal(plot(volume, "surface"), "needs .surface")
})

test_that("a map is outlined or thresholded by the chosen p-value, on any background", {
  volume$table$p_fwe <- ifelse(1:60 == 29, 0.01, 1)
  volume$table$p <- ifelse(1:60 %in% 28:30, 0.01, 1)
  shown <- function(...) setdiff(plot(volume, ...)$data$unit, 0)
  expect_setequal(shown(), 1:60)
  expect_equal(shown(threshold = TRUE), 29)
  expect_setequal(shown(threshold = TRUE, significance = "p"), 28:30)
  expect_length(shown(threshold = TRUE, alpha = 0.001), 0)
  has_outline <- function(...) "#000000" %in% drawn_pixels(plot(volume, slices = 0.4, ...))
  expect_identical(c(has_outline(), has_outline(significance = FALSE)), c(TRUE, FALSE))
  logged <- plot(volume, map = "p")$data
  expect_equal(logged$value, -log10(volume$table$p[logged$unit]))
  anatomy <- list(image_fixture("stack.mgz"), map = 3)
  expect_equal(shown(background = anatomy), 29)
  expect_gt(length(unique(c(drawn_pixels(plot(volume, background = anatomy))))), 8)
  expect_refusal(plot(volume, significance = "p_cluster"), "must be one of")
  expect_refusal(plot(volume, "qq", threshold = TRUE), "goes with a map")
})

test_that("each hemisphere is seen from its side, the right way round", {
  y <- image_values()
  stacks <- cbind(local_surface_stack(y, "rh.a.mgh"), local_surface_stack(y, "lh.a.mgh"))
  scan <- scan_files(stacks, surface = meshes)
  # Of the tube's front ring, the vertex that looks to the left; first on the right hemisphere.
  plot <- plot_only(scan, c(58, 118))
  expect_identical(
    levels(plot$data$view), c("left lateral", "right lateral", "left medial", "right medial")
  )
  expect_identical(plot$data$unit, c(118L, 0L, 0L, 58L))
  expect_lt(blue_centre(plot)[1], 0.1)
  expect_lt(blue_centre(plot_only(scan, 117))[2], 0.3)
  expect_identical(levels(plot(scan, views = "dorsal")$data$view), c("left dorsal", "right dorsal"))
  ends <- function(...) {
    grDevices::col2rgb(drawn_pixels(plot_only(scan, 0, ...))[100, c(30, 480)])[1, ]
  }
  darkening <- ends(background = image_fixture("lh.depth")) / ends()
  expect_lt(darkening[1], darkening[2] - 0.3)
  expect_refusal(plot(scan, views = "inside"), "must be one of")
})

test_that("a CIFTI plot has its subcortical results, or says that it lacks the cortex", {
  scan <- scan_files(image_fixture("stack.dscalar.nii"))
  plot <- plot(scan, surface = meshes[1])
  expect_setequal(plot$data$unit, 1:60)
  expect_equal(plot$data$value, scan$table$h2[plot$data$unit])
  expect_match(plot(scan)$labels$caption, "cortex is not shown")
})

test_that("regions are drawn on their atlas, as means or as a table's traits", {
  scan <- scan_files(image_fixture("surface.mgh"), surface = meshes[1], regions = annots[1])
  expect_setequal(plot(scan, "regions")$data$value, scan$regions$estimate[-1])
  expect_named(report_content(scan)$figures, c("Estimates", "Regions"))
  table <- image_values()[, 1:4]
  colnames(table) <- c("rh_visual_area", "lh_visual_area", "L_Motor", "brain")
  plot <- plot(scan_files(table), atlas = annots, surface = meshes)
  expect_identical(
    split(plot$data$unit, plot$data$view)[1:2], list("left lateral" = 2:3, "right lateral" = 1L)
  )
  expect_match(plot$labels$caption, "Not in the atlas: 1 trait .brain")
  expect_refusal(plot(scan_files(table), atlas = annots), "needs .surface")
  expect_refusal(plot(scan_files(image_values()), atlas = annots, surface = meshes), "No trait has")
  parcels <- plot(scan_files(image_fixture("stack.pscalar.nii")), surface = meshes[1])
  expect_setequal(parcels$data$unit, 1:60)
  listed <- scan_files(table, regions = c("a", "a", "b", "b"))
  expect_equal(ggplot2::layer_data(plot(listed, "regions"))$xmax, listed$regions$upper[-1])
})

test_that("a connectome is drawn as a matrix, and a grid on its own axes", {
  scan <- scan_files(as_connectomes(image_values()[, 1:6], c("a", "b", "c", "d")), cluster = "mass")
  scan$table[c("p_fwe", "p_fdr", "p_cluster")] <- list(1, 1, ifelse(1:6 == 3, 0.01, 1))
  plot <- plot(scan)
  is_coloured <- drawn_pixels(plot) != "#F0F0F0"
  expect_identical(is_coloured, replace(lower.tri(diag(4)), cbind(1, 4), TRUE))
  expect_identical(ggplot2::layer_scales(plot)$x$labels, c("a", "b", "c", "d"))
  listed <- plot(scan, "traits")$data
  expect_identical(as.character(listed$trait[listed$significance == "In a cluster"]), "a - d")

  axes <- list(NULL, time = 1:10 / 10, frequency = 2^(6:1))
  grid <- plot_only(scan_files(array(image_values(), c(40, 10, 6), axes)), 3)
  expect_within(blue_centre(grid), c(0.25, 1 / 12), 0.01)
  expect_equal(ggplot2::layer_scales(grid)$x$limits, c(0.05, 1.05))
  expect_identical(ggplot2::layer_scales(grid)$y$labels, as.character(2^(1:6)))
  three <- plot(
    scan_files(array(image_values(), c(40, 2, 5, 6), list(NULL, site = c("Fz", "Cz"), NULL, NULL)))
  )
  expect_identical(levels(three$data$view), c("site Fz", "site Cz"))
  expect_setequal(three$data$unit[three$data$view == "site Cz"], 2 * 1:30)
})

test_that("very many traits are drawn as a picture of their points", {
  scan <- quick_scan(image_values()[, rep(1:60, 200)], people)
  scan$table$h2 <- seq(0, 1, length.out = 12000)
  is_point <- drawn_pixels(plot(scan)) != "#FFFFFF"
  expect_true(is_point[450, 1] && is_point[1, 900] && !is_point[1, 1])
})
