skip_without_image_readers()
people <- sem_families(10, 10)
y <- image_values()
scan_files <- function(files, ...) quick_scan(files, people, permutations = 19, seed = 1, ...)
areas <- factor(rep(c(NA, "motor", "visual"), c(10, 20, 30)))
regions_of <- function(files, regions, ...) scan_files(files, regions = regions, ...)$regions
annots <- image_fixture(c("lh.areas.annot", "rh.areas.annot"))
meshes <- image_fixture(c("left.surf.gii", "right.surf.gii"))
dlabel <- image_fixture("areas.dlabel.nii")
right <- y[, 60:1] + y[40:1, ]
stacks <- cbind(local_surface_stack(y, "lh.all.mgh"), local_surface_stack(right, "rh.all.mgh"))

local_label <- function(vertices, name, env = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = env), name)
  writeLines(c("#!ascii label", length(vertices), paste(vertices - 1, "0 0 0 0")), path)
  path
}

# A file per person and hemisphere.
local_hemispheres <- function(env = parent.frame()) {
  maps <- `colnames<-`(t(cbind(y, right)), paste0("sub", 101:140))
  prefix <- file.path(withr::local_tempdir(.local_envir = env), "thickness")
  matrix(write_maps(scan_files(stacks), prefix, maps), ncol = 2, byrow = TRUE)
}

test_that("each format of atlas gives its regions by name", {
  for (atlas in c(annots[1], image_fixture("areas.label.gii"), dlabel)) {
    expect_identical(regions_of(stacks[1], atlas), regions_of(y, areas), label = atlas)
  }
  volume <- image_fixture("stack.nii.gz")
  mask <- image_fixture("mask.nii.gz")
  expect_identical(regions_of(volume, list(mask, names = "brain"))$region, c("all", "brain"))
  expect_refusal(regions_of(volume, list(mask, names = c("2" = "a"))), "has the region 1")
})

test_that("an atlas is matched by structure and vertex, with or without a medial wall", {
  both <- image_fixture("both.dscalar.nii")
  labels <- factor(c(as.character(areas[31:60]), as.character(rev(areas)[1:30])), levels(areas))
  expect_identical(regions_of(both, dlabel), regions_of(y, labels))
  by_side <- regions_of(both, rev(annots))
  expect_identical(by_side$region, c("all", "left visual", "right visual"))
  expect_identical(by_side[-1], regions_of(both, list(dlabel, map = "sides"))[-1])
  # The volume lies in no region of a cortical atlas, and takes an atlas of its own.
  mixed <- image_fixture("stack.dscalar.nii")
  expect_identical(regions_of(mixed, dlabel), regions_of(y, areas[c(13:60, rep(1, 12))]))
  found <- regions_of(mixed, c(annots[1], image_fixture("mask.nii.gz")))
  expect_identical(found$size, c(60L, 18L, 30L, sum(c(16:21, 28:33) %% 7 != 0)))
  undo <- scan_files(both, regions = dlabel)$census$choices$undo
  expect_true("regions = list(path, map = 2)" %in% undo)
})

test_that("an atlas of another mesh or side is refused by name", {
  smaller <- local_surface_stack(y[, 1:50], "all.mgh")
  expect_refusal(regions_of(smaller, annots[1]), "lh.areas.annot. is of another mesh.* 60 .* 50")
  expect_refusal(regions_of(stacks[1], annots[2]), "rh.areas.annot. is of a right cortex")
  expect_refusal(regions_of(smaller, dlabel), "areas.dlabel.nii. has several surfaces")
  expect_refusal(regions_of(image_fixture("stack.mgz"), annots[1]), "lh.areas.annot. is of a left")
  expect_refusal(regions_of(stacks[1], list(dlabel, map = 3)), "has no map 3.*areas.*sides")
  expect_refusal(scan_files(smaller, mask = local_label(45:55, "a.label")), "at least 55 vertices")
  cut <- withr::local_tempfile(fileext = ".annot")
  writeBin(readBin(annots[1], "raw", 300), cut)
  expect_refusal(regions_of(stacks[1], cut), "cut short or damaged")
})

test_that("a label or an annotation is a mask", {
  wanted <- scan_files(stacks[1], mask = 1:60 > 10)$table
  expect_identical(scan_files(stacks[1], mask = local_label(60:11, "lh.a.label"))$table, wanted)
  expect_identical(scan_files(stacks[1], mask = annots[1])$table, wanted)
  labels <- c(local_label(1:2, "rh.a.label"), local_label(5, "lh.a.label"))
  expect_identical(scan_files(stacks, mask = labels)$table$trait, c("left 4", "right 0", "right 1"))
  expect_refusal(scan_files(stacks, mask = labels[1]), "a file for each hemisphere")
})

test_that("both hemispheres are one scan, stacked or a file per person", {
  faces <- read_mesh(meshes[1])$faces
  edges <- mesh_edges(list(faces = faces))
  wanted <- scan_files(cbind(y, right), cluster = "tfce", neighbours = rbind(edges, edges + 60))
  files <- local_hemispheres()
  for (given in list(stacks, files, as.data.frame(files))) {
    scan <- scan_files(given, cluster = "tfce", surface = rev(meshes), block_size = 50)
    expect_identical(scan$table[-1], wanted$table[-1])
  }
  expect_identical(scan$table$trait[c(1, 120)], c("left 0", "right 59"))
  expect_length(grepRaw("sub1", serialize(scan, NULL)), 0)
  expect_identical(scan_files(stacks[, 2:1, drop = FALSE])$table$trait[1], "right 0")
  expect_identical(
    regions_of(stacks, annots)$region[-1], paste(rep(c("left", "right"), each = 2), levels(areas))
  )
  paths <- write_maps(scan, file.path(withr::local_tempdir(), "a"), "h2")
  expect_identical(
    basename(paths[c("h2_left", "h2_right")]), paste0("a_hemi-", c("L", "R"), "_h2.mgh")
  )
  expect_equal(unlist(nibabel_maps(stacks[1], paths)), scan$table$h2, tolerance = 1e-6)
})

test_that("a cluster's peak has its vertex, and the cluster its regions", {
  scan <- scan_files(
    stacks, surface = meshes, cluster = "mass", cluster_threshold = 0.5, regions = annots
  )
  clusters <- tidy(scan, "clusters")
  side <- sub("cortex_", "", clusters$structure)
  expect_identical(paste(side, clusters$vertex), clusters$peak)
  expect_equal(clusters$y_mm, clusters$vertex %/% 6 / 2)
  first <- sort(table(scan$atlas[scan$table$cluster %in% 1]), decreasing = TRUE)[1]
  share <- round(100 * first / clusters$size[1])
  expect_match(clusters$regions[1], sprintf("^%s .%d%%", names(first), share))
  expect_output(print(summary(scan)), "z > 0.71")
  tables <- report_content(scan)$tables
  expect_identical(names(tables)[1:2], c("Clusters", "Regions"))
  expect_false("trait" %in% unlist(lapply(tables, names)))
  expect_match(
    tables$Clusters$peak[1], paste(side[1], "cortex vertex", clusters$vertex[1], ".* mm")
  )
})

test_that("hemispheres of different people, or of one side, are refused", {
  files <- local_hemispheres()
  with_right <- function(paths, ...) scan_files(cbind(files[, 1], paths), ...)
  expect_refusal(with_right(files[c(1:5, 7, 6, 8:40), 2]), "L_sub106.mgh.*R_sub107.mgh.* different")
  others <- sub("sub1", "sub2", files[, 2])
  file.copy(files[, 2], others)
  expect_refusal(with_right(others), "L_sub101.mgh.*R_sub201.mgh.* different people")
  expect_refusal(with_right(replace(files[, 2], 9, others[9])), "R_sub209.mgh.* different people")
  fewer <- local_surface_stack(right[-1, ], "rh.fewer.mgh")
  expect_refusal(scan_files(cbind(stacks[1], fewer)), "rh.fewer.mgh. hold 39 images")
  expect_refusal(scan_files(cbind(stacks[1], image_fixture("stack.func.gii"))), "both of the left")
  expect_refusal(scan_files(cbind(right = stacks[1], left = stacks[2])), "column right .*lh.all")
  expect_refusal(scan_files(cbind(image_fixture("stack.mgz"), stacks[2])), "not of one surface")
  expect_refusal(scan_files(c(stacks)), "cbind.left, right")
  expect_refusal(scan_files(c(files)), "hold 80 images.*cbind.left, right")
  random <- withr::with_seed(1, replicate(2, paste0("f", as.hexmode(sample(1e9, 40)), ".mgh")))
  expect_identical(first_stranger(random[, 1], random[, 2], TRUE), NA)
  expect_identical(first_stranger(paste0(1:40, ".mgh"), paste0(41:80, ".mgh"), TRUE), NA)
})

test_that("`map` chooses among a person's maps, by number or name", {
  for (name in c("two.dscalar.nii", "two.func.gii")) {
    header <- image_header(image_fixture(name))
    image <- function(map) read_image(c(header, list(chosen = chosen_map(header, map))))
    expect_equal(rbind(image(1), image("thickness")), y[1:2, ])
    expect_refusal(image("area"), "has no map .area.*myelin.*thickness")
    expect_refusal(image(NULL), "holds 2 images.*map")
  }
  files <- withr::local_tempfile(fileext = rep(".nii.gz", 40))
  for (i in 1:40) RNifti::writeNifti(array(c(right[i, ], y[i, ], 1:60), c(3:5, 3)), files[i])
  expect_identical(scan_files(files, map = 2)$table, scan_files(y)$table)
  expect_refusal(scan_files(stacks[1], map = 2), "one for each person")
  expect_refusal(scan_files(y, map = 2), "go with image files")
})
