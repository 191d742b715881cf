# Image files as a scan's traits. Files hold a person's traits together, and the scan needs a
# trait's people. So they are read once, and dealt into temporary files of one block each.

#' Brain images in a scan
#'
#' [twin_scan()] reads image files, finds clusters in them, and [write_maps()] writes the results
#' back. `vignette("scan")` goes through a whole study.
#'
#' @section Files:
#' `y` is one path per row of `data`, in the same order, or one file that stacks an image per row.
#' `se` may be files too, in the order of `y`.
#'
#' | Format | Ends in | Needs the packages |
#' |---|---|---|
#' | NIfTI-1 and NIfTI-2 | `.nii`, `.nii.gz` | RNifti |
#' | CIFTI-2 | `.dscalar.nii`, `.pscalar.nii` | RNifti, xml2 |
#' | GIFTI | `.gii` | xml2, base64enc |
#' | FreeSurfer | `.mgh`, `.mgz` | |
#' | A `surface` | `.surf.gii`, or FreeSurfer's own | As for GIFTI, or freesurferformats |
#'
#' All images, the `mask` and any atlas must have one shape and orientation. A file that differs, is
#' missing or cut short, or fails its checksum is an error before anything is fitted. So is a mix of
#' left and right hemispheres. A trait is named by its parcel, or else by its position among an
#' image's values, from 1, with the first axis running fastest.
#'
#' The images need not fit in memory, except for a stacked GIFTI file. They are copied to
#' [tempdir()], at 8 bytes for each person and trait in the mask. Workers of a future plan are sent
#' their blocks, and need no access to the files.
#'
#' @section Whose image is whose:
#' | `y` | Is matched to `data` |
#' |---|---|
#' | Paths with names | By the names, as by the row names of a matrix |
#' | Other paths, with `person` | By the ids in them, such as `sub-007` or 7 in `sub-007_fa.nii` |
#' | Other paths, without `person` | By position, unless they hold a column's ids in another order |
#' | One stacked file | By position |
#'
#' Ids must lie at one place in the paths, counted from the start or from the end. Paths that lack
#' them, or can be read in two ways, are an error: name them, as in `names(y) <- data$subject`.
#' Where `person` describes a pedigree or rescans, paths that hold no ids go by position. A person's
#' several paths go with their rows in order.
#'
#' @section Missing values:
#' NaN is a missing value. Imaging programs also write 0 where they have no data, as outside a
#' person's field of view, and a few such zeros can remove all of a trait's heritability. So a
#' trait's zeros are missing, and the summary counts them, if all of these hold:
#'
#' * the mean of its other values is at least 4 of their SDs from 0;
#' * fewer of those lie nearer to 0 than to their mean than there are zeros;
#' * they take at least 8 distinct values, and none lies far on the other side of 0.
#'
#' If most of its values are such zeros, the trait has the status `"missing code"` instead. Any
#' other zero is a value, as in a contrast, a count or a measure with a floor. `na_codes = 0` makes
#' every zero missing, in the covariates too, and `na_codes = FALSE` none.
#'
#' @section Clusters:
#' Voxels are neighbours if they share a face, and vertices if they share an edge of `surface`. In
#' CIFTI files, clusters stay within a structure. `neighbours` replaces all of that, and also serves
#' a matrix or parcels.
#'
#' * `cluster = "mass"` sums the square of `z` over connected traits where that square is above
#'   `cluster_threshold`, and `z` is positive.
#' * `cluster = "tfce"` needs no threshold. For each trait it integrates \eqn{e^E h^2} over the
#'   heights \eqn{h} from 0 to its `z`, where \eqn{e} counts the traits of its cluster at that
#'   height. \eqn{E} is 0.5 in a volume, and otherwise 1.
#'
#' `p_cluster` is the share of permutations in which some cluster reaches a trait's value, and
#' controls the family-wise error. It says that a cluster holds a heritable trait, not that each of
#' its traits is heritable. Surfaces and volumes are each ranked against their own kind, and then
#' corrected together. With `with`, negative `z` forms clusters too.
#'
#' The scan's table gains `mass` or `tfce`, `p_cluster` and the number of each trait's `cluster`.
#' `tidy(scan, "clusters")` gives each cluster's `size`, its `peak` with its place, its mean `h2`
#' and its smallest `p_cluster`. Under TFCE it lists connected traits with `p_cluster` up to 0.05.
#'
#' @section Regions:
#' With `regions`, `tidy(scan, "regions")` has a row for `"all"` traits and one for each region.
#' `mean_h2` is the plain mean of the map, which is too high where many estimates are 0, and too
#' low where `c2` is. `estimate` is the mean without that bias: it lets each trait's variances pass
#' their bounds. `lower` and `upper` allow for any correlation between traits. With permutations,
#' `p` tests the region's mean `z`, and `p_fwe` corrects for the number of regions.
#'
#' @examplesIf requireNamespace("RNifti", quietly = TRUE)
#' # Synthetic images, with one heritable corner
#' people <- twin_simulate(mz = 60, dz = 60, h2 = 0.8, c2 = 0, seed = 1)
#' files <- tempfile(fileext = rep(".nii", nrow(people)))
#' for (i in seq_along(files)) {
#'   image <- array(rnorm(6^3), c(6, 6, 6))
#'   image[1:3, 1:3, 1:3] <- image[1:3, 1:3, 1:3] + 2 * people$y[i]
#'   RNifti::writeNifti(image, files[i])
#' }
#' scan <- twin_scan(files, people, "fam", "zyg", cluster = "tfce", permutations = 199, seed = 1)
#' tidy(scan, "clusters")
#' plot(scan)
#' unlink(files)
#' @name twin_scan_images
NULL

is_image_paths <- function(x) is.character(x) && is.null(dim(x))

# Checks every header. Returns the `geometry`, the `headers` of `y` and `se`, `height` and `ids`.
# Paths without `ids` must hold as many images as there are `rows`.
image_source <- function(y, se, mask, surface, ids, rows) {
  if (!is.null(se) && !(is_image_paths(se) && length(se) == length(y))) {
    abort_heritwin("{.arg se} must be as many image files as {.arg y}, in the same order.")
  }
  first <- image_header(y[[1]])
  is_surface <- !is.null(surface)
  headers <- lapply(Filter(Negate(is.null), list(y = y, se = se)), function(paths) {
    lapply(unname(check_paths(paths, "se")), slim_header, first, is_surface, length(paths) == 1)
  })
  structures <- vapply(unlist(headers, recursive = FALSE), `[[`, "", "structure")
  geometry <- image_geometry(first, common_structure(unname(structures), c(y, se)), mask, surface)
  height <- vapply(headers, function(files) sum(vapply(files, `[[`, 0, "count")), 0)
  if (is.null(ids) && any(height != rows)) {
    paths <- if (height[[1]] != rows) y else se # nolint: object_usage_linter.
    abort_heritwin(c(
      "The files {.file {unname(paths)}} hold {count_of(height[height != rows][1], 'image')}, but
       {.arg data} has {count_of(rows, 'row')}.",
      i = "Give an image per row, in the same order. Or name the paths by the people's ids, or give
           the column of the ids that they hold as {.arg person}."
    ))
  }
  list(geometry = geometry, headers = headers, height = height[[1]], ids = ids)
}

check_paths <- function(paths, arg) {
  if (length(paths) == 0 || !is_text(paths)) {
    abort_heritwin("{.arg {arg}} must be paths of image files, none of them NA.")
  }
  twice <- unname(paths[duplicated(normalizePath(paths, mustWork = FALSE))])
  if (length(twice) > 0) abort_heritwin("{.arg {arg}} names {.file {twice}} twice.")
  paths
}

slim_header <- function(path, first, is_surface, is_stack) {
  header <- image_header(path)
  check_same_space(header, first, is_surface)
  if (!is_stack && header$count != 1) {
    abort_heritwin(c(
      "{.file {path}} holds {header$count} images.",
      i = "Give files of one image each, or one file that stacks them all."
    ))
  }
  header$count <- as.double(header$count)
  has_side <- header$format != "cifti" && (is_surface || is_vertex_list(header$space$dim))
  header$structure <- if (has_side) file_structure(header) else ""
  header[c("path", "format", "size", "count", "storage", "structure")]
}

# A function that gives the file's next values. The file is open for as long as `env` is.
local_values <- function(header, env = parent.frame()) {
  if (header$format == "gifti") {
    values <- read_gifti(header$path)
    done <- 0
    return(function(count) values[(done <<- done + count) - count + seq_len(count)])
  }
  connection <- withr::local_connection(open_image(header$path), .local_envir = env)
  read_bytes(connection, header$storage$offset, header$path)
  left <- header$size * header$count
  stored <- header$storage$offset + left * type_size(header$storage$type)
  function(count) {
    values <- read_values(connection, header, count)
    left <<- left - count
    if (left == 0 && inherits(connection, "gzfile")) read_to_end(connection, header$path, stored)
    values
  }
}

read_image <- function(header) local_values(header)(header$size)

# Deals the images' `elements` into the files of `blocks`, each as traits x people. Returns a
# function that loads a block.
stage_images <- function(headers, elements, blocks, folder) {
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  files <- file.path(folder, seq_along(blocks))
  height <- sum(vapply(headers, `[[`, 0, "count"))
  add <- function(k, values) {
    suppressWarnings(try(write_and_close(as.double(values), file(files[k], "ab")), silent = TRUE))
  }
  by_trait <- headers[[1]]$format == "cifti" && headers[[1]]$count > 1
  (if (by_trait) deal_traits else deal_people)(headers, elements, blocks, add)
  if (!isTRUE(all(file.size(files) == 8 * height * lengths(blocks)))) {
    abort_heritwin(c(
      "The images could not be copied to {.file {tempdir()}}, which needs room for
       {format_count(ceiling(8e-6 * height * length(elements)))} MB.",
      i = "Use a {.arg mask}, or start R with TMPDIR set to a larger disk."
    ))
  }
  starts <- vapply(blocks, `[`, 0, 1)
  function(columns) {
    values <- readBin(files[match(columns[1], starts)], "double", height * length(columns))
    dim(values) <- c(length(columns), height)
    t(values)
  }
}

deal_people <- function(headers, elements, blocks, add) {
  first <- headers[[1]]
  stack <- if (first$count > 1) local_values(first)
  people <- seq_len(max(length(headers), first$count))
  read <- function(i) {
    values <- if (is.null(stack)) read_image(headers[[i]]) else stack(first$size)
    as.double(if (length(elements) < first$size) values[elements] else values)
  }
  bar <- cli::cli_progress_bar("Reading images", total = length(people))
  for (batch in split(people, (people - 1) %/% ceiling(block_entries / length(elements)))) {
    values <- vapply(batch, read, numeric(length(elements)))
    dim(values) <- c(length(elements), length(batch))
    for (k in seq_along(blocks)) add(k, values[blocks[[k]], ])
    cli::cli_progress_update(length(batch), id = bar)
  }
}

# A CIFTI file holds all of its images' values of one trait together.
deal_traits <- function(headers, elements, blocks, add) {
  header <- headers[[1]]
  next_values <- local_values(header)
  done <- 0
  for (k in seq_along(blocks)) {
    wanted <- elements[blocks[[k]]]
    pieces <- list()
    # The last block reads on to the file's checksum.
    last <- if (k == length(blocks)) header$size else max(wanted)
    while (done < last) {
      width <- min(last - done, ceiling(block_entries / header$count))
      values <- matrix(next_values(width * header$count), header$count)
      pieces <- c(pieces, list(values[, (done + seq_len(width)) %in% wanted, drop = FALSE]))
      done <- done + width
    }
    add(k, t(do.call(cbind, pieces)))
  }
}
