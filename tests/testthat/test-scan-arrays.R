people <- flat_families(40, 40)
nodes <- LETTERS[1:6]
edges <- round(scan_traits(people, 15), 3)
connectomes <- as_connectomes(edges, nodes)
matrices <- lapply(seq_len(nrow(people)), function(i) connectomes[i, , ])
scan_of <- function(y, data = people, ...) {
  quick_scan(y, data, permutations = 19, seed = 1, cluster = "mass", cluster_threshold = 1, ...)
}
expected <- scan_of(connectomes)

local_csvs <- function(matrices, write = utils::write.csv, env = parent.frame()) {
  files <- file.path(withr::local_tempdir(.local_envir = env), paste0(seq_along(matrices), ".csv"))
  Map(write, matrices, files)
  files
}

test_that("a connectome's clusters are those of edges that share a node", {
  ends <- utils::combn(6, 2)
  shares_node <- outer(1:15, 1:15, Vectorize(function(a, b) a < b && any(ends[, a] %in% ends[, b])))
  listed <- scan_of(edges, neighbours = which(shares_node, arr.ind = TRUE))
  expect_identical(expected$table[-(1:3)], listed$table[-1])
  expect_identical(expected$table$trait, paste(nodes[ends[1, ]], "-", nodes[ends[2, ]]))
  first <- expected$table[expected$table$cluster %in% 1, ]
  expect_identical(expected$clusters$nodes[1], length(unique(c(first$node1, first$node2))))
  tfce <- quick_scan(connectomes, people, NULL, 19, 1, cluster = "tfce")$table
  pairs <- which(shares_node, arr.ind = TRUE)
  expect_equal(tfce$tfce, direct_tfce(tfce$z, pairs, 0.5), tolerance = 1e-5)
  h2 <- as.matrix(expected)
  expect_identical(h2[cbind(first$node2, first$node1)], first$h2)
  expect_identical(h2, t(h2))
})

test_that("a list, text files and one triangle give the array's scan", {
  upper <- lapply(matrices, function(x) x * upper.tri(x))
  as_mrtrix <- function(x, file) {
    writeLines(c("# command_history: tck2connectome", apply(x, 1, paste, collapse = " ")), file)
  }
  for (y in list(
    matrices, upper, aperm(simplify2array(upper), c(3, 1, 2)), local_csvs(matrices),
    local_csvs(matrices, utils::write.csv2)
  )) {
    expect_identical(scan_of(y, block_size = 4)$table, expected$table)
  }
  expect_identical(scan_of(local_csvs(upper, as_mrtrix))$table[-(1:3)], expected$table[-(1:3)])
  expect_identical(
    scan_of(`mode<-`(round(1000 * connectomes), "integer"))$table$p_cluster,
    expected$table$p_cluster
  )
  people$subject <- paste0("s", seq_len(nrow(people)))
  by_name <- rev(stats::setNames(matrices, people$subject))
  expect_identical(scan_of(by_name, people)$table, expected$table)
})

test_that("a text matrix is read however its names are laid out", {
  read <- function(...) read_text_matrix(withr::local_tempfile(lines = c(...)))
  values <- matrix(c(NA, 0.5, 2, 0.5, NA, 3, 2, 3, NA), 3)
  named <- function(...) `rownames<-`(values, c(...))
  expect_identical(read(",0.5,2", "0.5,,3", "2,3,"), values)
  expect_identical(read("NaN  0.5 2", " 0.5 NaN 3", "2 3 NaN", ""), values)
  expect_identical(read("a\tb\tc", "NA\t.5\t2", ".5\tNA\t3", "2\t3\tNA"), named("a", "b", "c"))
  expect_identical(read("a,,.5,2,", "b,.5,,3,", "c,2,3,,"), named("a", "b", "c"))
  expect_identical(read(",0,1,2", "0,,.5,2", "1,.5,,3", "2,2,3,", ",,,"), named("0", "1", "2"))
  expect_identical(read("4;7;9", "NA;0,5;2", "0,5;NA;3", "2;3;NA"), named("4", "7", "9"))
  expect_identical(read("0,1,2", "1,0,3", "2,3,0"), matrix(c(0, 1, 2, 1, 0, 3, 2, 3, 0), 3))
  expect_identical(read("sep=;", "Visit 1;;", ";0,5;2", "0,5;;3", "2;3;"), values)
  expect_refusal(read("1,2,3", "2,1,x", "3,4,1"), "has .x. in place of a number")
  expect_refusal(read("1,.2,3", ".2,1,4"), "2 rows and 3 columns")
})

test_that("connectomes that are not symmetric, or not of the same nodes, are refused by name", {
  odd <- matrices
  odd[[7]][2, 5] <- odd[[7]][2, 5] + 0.1
  expect_refusal(scan_of(local_csvs(odd)), "/7.csv. is not symmetric")
  expect_refusal(scan_of(odd), "matrix 7 is not symmetric")
  expect_refusal(scan_of(aperm(simplify2array(odd), c(3, 1, 2))), "matrix 7 is not symmetric")
  odd[[7]] <- matrices[[7]][6:1, 6:1]
  expect_refusal(scan_of(local_csvs(odd)), "Node 1 of .*/7.csv. is .F")
  expect_refusal(scan_of(odd), "Matrix 7 of .y")
  odd[[7]] <- matrices[[7]][-1, -1]
  expect_refusal(scan_of(local_csvs(odd)), "/7.csv. has 5 nodes")
  expect_refusal(scan_of(simplify2array(matrices)), "aperm.y, c.3, 1, 2")
})

test_that("connectomes go to and from nibabel as .pconn.nii, and to CSV", {
  skip_without_image_readers()
  one <- image_fixture("one.pconn.nii")
  header <- image_header(one)
  square <- matrix(image_values()[1, 1:36], 6)
  expect_equal(read_image(header), c(square + t(square)))
  folder <- withr::local_tempdir()
  template <- replace(
    expected, "geometry", list(kept_geometry(image_geometry(list(header), "", NULL)))
  )
  maps <- `colnames<-`(t(edges), paste0("p", seq_len(nrow(edges))))
  files <- unname(write_maps(template, file.path(folder, "sub"), maps))
  scan <- scan_of(files)
  expect_equal(scan$table[-(1:3)], expected$table[-(1:3)], tolerance = 1e-5)
  expect_identical(scan$table$trait[1], "area 1 - area 2")
  expect_refusal(scan_of(c(files[-1], image_fixture("directed.pconn.nii"))), "directed.* not symm")
  expect_refusal(scan_of(image_fixture("dense.dconn.nii")), "dense connectome")

  dimnames(connectomes)[2:3] <- list(c("=1+1", "a,\"b\"", nodes[3:6]))
  csv <- write_maps(scan_of(connectomes), file.path(folder, "a"), "h2")
  written <- utils::read.csv(csv, row.names = 1)
  expect_identical(rownames(written)[1:2], c("'=1+1", "a,\"b\""))
  expect_equal(unname(as.matrix(written)), unname(as.matrix(expected)), tolerance = 1e-6)
  read <- nibabel_maps(one, write_maps(scan, file.path(folder, "a"), "h2"))
  expect_equal(read[[1]], c(as.matrix(scan)), tolerance = 1e-6)
})

test_that("a mask picks edges, and networks of nodes make regions", {
  mask <- matrix(FALSE, 6, 6)
  mask[1, 2:3] <- TRUE
  expect_identical(scan_of(connectomes, mask = mask)$table$h2, expected$table$h2[1:2])
  regions <- scan_of(connectomes, regions = rep(c("b", "a"), c(4, 2)))$regions
  expect_identical(regions$region, c("all", "a - a", "a - b", "b - b"))
  expect_identical(regions$size, c(15L, 1L, 8L, 6L))
})

test_that("any other array is a grid, with its own axes", {
  axes <- list(time = c("0.1", "0.2", "0.3", "0.4", "0.5"), band = c("theta", "alpha", "beta"))
  power <- array(edges, c(nrow(edges), 5, 3), c(list(NULL), axes))
  scan <- scan_of(power)
  touching <- which(as.matrix(stats::dist(arrayInd(1:15, c(5, 3)))) == 1, arr.ind = TRUE)
  expect_identical(scan$table[-(1:3)], scan_of(edges, neighbours = touching)$table[-1])
  expect_identical(
    as.list(scan$table[7, 1:3]), list(trait = "time 0.2, band alpha", time = 0.2, band = "alpha")
  )
  expect_identical(as.array(scan, "p"), array(scan$table$p, c(5, 3), axes))
  times <- range(scan$table$time[scan$table$cluster %in% 1])
  expect_identical(scan$clusters$time_range[1], paste(unique(times), collapse = " to "))
  expect_identical(
    scan_of(lapply(seq_len(nrow(edges)), function(i) power[i, , ]))$table, scan$table
  )
  square <- lapply(seq_len(nrow(edges)), function(i) power[i, 1:3, ])
  expect_identical(scan_of(square)$table$h2, scan$table$h2[c(1:3, 6:8, 11:13)])
  directed <- scan_of(array(edges[, 1:9], c(nrow(edges), 3, 3)))
  expect_identical(nrow(directed$table), 9L)
  expect_match(directed$census$choices$seen, "not symmetric", all = FALSE)
  expect_refusal(write_maps(scan, tempfile()), "as.array")
  expect_refusal(as.matrix(quick_scan(edges, people)), "connectomes or of a grid")
})

test_that("a block of an array is sent to a worker with only its own values", {
  block <- slice_block(array_source(list(y = connectomes), NULL, nrow(people))$block, 3:4)
  sent <- detach_block(block)
  expect_identical(sent$y, c(edges[, 3:4]))
  expect_identical(block_column(sent, 2, 1:5), block_column(block, 2, 1:5))
})

test_that("change is the scan of the difference, in every form", {
  before <- round(scan_traits(people, 15, seed = 2), 3)
  before[3, 2] <- NA
  wanted <- quick_scan(edges - before, people, ~sex, 19, 1)$table
  change <- function(y, baseline, ...) quick_scan(y, people, ~sex, 19, 1, baseline = baseline, ...)
  expect_identical(change(edges, before)$table, wanted)
  expect_identical(change(connectomes, as_connectomes(before, nodes))$table[-(1:3)], wanted[-1])
  loader <- function(x) function(columns) x[, columns, drop = FALSE]
  expect_identical(change(loader(edges), loader(before), traits = 15, block_size = 4)$table, wanted)
  expect_output(print(change(edges, before)), "the change in 15 traits")
  expect_refusal(change(edges, before[, -1]), "baseline. must have the people and traits")
  expect_refusal(change(connectomes, before), "baseline. must have the people and traits")

  people$subject <- paste0("s", seq_len(nrow(people)))
  named <- function(x, rows) `rownames<-`(x, people$subject)[rows, ]
  dropouts <- quick_scan(named(edges, -(1:5)), people, baseline = named(before, 159:1))
  expect_equal(dropouts$table, quick_scan((edges - before)[6:159, ], people[6:159, ])$table)

  # A code in both visits would pass for no change.
  edges[3, 2] <- before[3, 2] <- -999
  expect_warning(coded <- change(edges, before), "code for missing", class = "heritwin_warning")
  expect_identical(coded$table$status[2], "missing code")
  expect_identical(change(edges, before, na_codes = -999)$table, wanted)
})

test_that("zeros that fill either visit's image are missing from the change", {
  later <- 3 + edges / 8
  earlier <- 3 + scan_traits(people, 15, seed = 2) / 8
  stacks <- c(
    local_surface_stack(replace(later, 5, 0), "a.mgh"),
    local_surface_stack(replace(earlier, 200, 0), "b.mgh")
  )
  scan <- quick_scan(stacks[1], people, baseline = stacks[2])
  wanted <- quick_scan(replace(later - earlier, c(5, 200), NA), people)
  expect_equal(scan$table, wanted$table, tolerance = 1e-4)
})

test_that("a pattern's heritability weights the traits by their variance", {
  people <- flat_families(300, 300)
  y <- cbind(
    3 * scan_traits(people, 2, a = 0.6, c = 0.2), scan_traits(people, 4, 0.3, 0.3, seed = 2)
  )
  scan <- quick_scan(y, people, regions = c(1, 1, 1, 1, 2, 3), block_size = 4)
  traits <- scan$table
  expect_true(all(traits$h2 > 0 & traits$c2 > 0))
  expect_within(scan$regions$h2_pattern, c(
    weighted.mean(traits$h2, traits$variance), weighted.mean(traits$h2[1:4], traits$variance[1:4]),
    traits$h2[5:6]
  ), 1e-3)
  expect_within(scan$regions$h2_pattern_upper[3:4], scan$regions$upper[3:4], 1e-3)
  tiny <- quick_scan(1e-60 * y, people, regions = c(1, 1, 1, 1, 2, 3))
  expect_equal(tiny$regions, scan$regions, tolerance = 1e-5)
  # DZ twins who are more alike than MZ twins put the estimate far below zero.
  swapped <- quick_scan(y, transform(people, zyg = rev(zyg), sex = NULL), regions = TRUE)$regions
  expect_identical(swapped$estimate, 0)
  expect_gt(min(swapped$upper, swapped$h2_pattern_upper), 0.03)
})
