# Synthetic studies that break a scan's assumptions.

# Each turns normal traits into others.
scan_shapes <- list(
  normal = identity,
  "log-normal" = exp,
  outliers = function(y) y + 8 * stats::rnorm(length(y)) * (stats::runif(length(y)) < 0.005),
  counts = function(y) array(stats::rpois(length(y), exp(0.7 * y)), dim(y)),
  floored = function(y) pmax(y, 0.3)
)

# Families with no trend in age, so that a transform keeps the traits' means flat.
flat_families <- function(mz, dz, ...) transform(sem_families(mz, dz, ...), age = 0)

shaped_traits <- function(people, traits, shape, seed = 1, ...) {
  withr::with_seed(seed + 1e6, scan_shapes[[shape]](scan_traits(people, traits, seed = seed, ...)))
}

# Each family is at one of two scanners. `noisy` is the share at the noisier, for MZ and DZ pairs.
with_scanners <- function(people, noisy = c(0.35, 0.65), seed = 1) {
  is_dz <- people$zyg[people$member == 1] == "DZ"
  at_noisy <- withr::with_seed(seed + 2e6, stats::runif(length(is_dz))) < noisy[1 + is_dz]
  transform(people, scanner = ifelse(at_noisy, "old", "new")[people$fam])
}

add_noise <- function(y, sd, seed = 1) {
  y + sd * withr::with_seed(seed + 3e6, stats::rnorm(length(y)))
}

quick_scan <- function(y, people, ...) twin_scan(y, people, "fam", "zyg", ..., cores = 1)

rejection_rate <- function(y, people, ...) {
  mean(quick_scan(y, people, ..., na_codes = FALSE)$table$p < 0.05, na.rm = TRUE)
}

# The log-likelihood of one trait with a dense covariance, and its coefficients profiled out.
dense_loglik <- function(y, x, covariance) {
  root <- chol(covariance[!is.na(y), !is.na(y)])
  whitened <- backsolve(root, cbind(y, x)[!is.na(y), ], transpose = TRUE)
  sum(dnorm(lm.fit(whitened[, -1], whitened[, 1])$residuals, log = TRUE) - log(diag(root)))
}

# Rates are printed only in the full runs, whose figures the manual quotes.
show_rates <- function(rates) if (is_slow_run()) print(round(rates, 3))

# Images ------------------------------------------------------------------------------------------

image_fixture <- function(name) testthat::test_path("fixtures", "images", name)

# What tools/fixtures-scan-images.py stores in each stack, as people x traits.
image_values <- function() {
  outer(1:40, 1:60, function(person, place) {
    family <- (person + 1) %/% 2
    ((37 * family + 11 * place)^2 %% 97 + (53 * person + 29 * place)^2 %% 89 - 60) / 4
  })
}

skip_without_image_readers <- function() {
  for (package in c("RNifti", "xml2", "base64enc", "freesurferformats")) {
    testthat::skip_if_not_installed(package)
  }
}

# The values of each of the named `paths` as nibabel reads them, if they have the geometry of
# `image`.
nibabel_maps <- function(image, paths) {
  has_nibabel <- function(python) {
    nzchar(python) && system2(python, c("-c", shQuote("import nibabel")), FALSE, FALSE) == 0
  }
  python <- Find(has_nibabel, Sys.which(c("/usr/bin/python3", "python3")))
  testthat::skip_if(is.null(python), "nibabel is not installed")
  arguments <- c(testthat::test_path("read-map.py"), image, rbind(names(paths), paths))
  lapply(strsplit(system2(python, shQuote(arguments), stdout = TRUE), " "), as.double)
}

# People x vertices, as one MGH file of a surface.
local_surface_stack <- function(values, name, env = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = env), name)
  header <- writeBin(c(1L, ncol(values), 1L, 1L, nrow(values), 3L), raw(), endian = "big")
  writeBin(c(header, raw(260), writeBin(c(t(values)), raw(), 4, "big")), path)
  path
}

# People x edges, as people x nodes x nodes. The edges are in the order of combn().
as_connectomes <- function(edges, nodes) {
  numbers <- matrix(0, length(nodes), length(nodes))
  numbers[lower.tri(numbers)] <- seq_len(ncol(edges))
  values <- cbind(1, edges)[, 1 + numbers + t(numbers)]
  array(values, c(nrow(edges), dim(numbers)), list(NULL, nodes, nodes))
}

# A matrix that turns independent values on a square grid into smooth ones of the same variance.
grid_smoother <- function(side, width = 1) {
  along <- stats::dnorm(outer(seq_len(side), seq_len(side), `-`), sd = width)
  along <- t(along / sqrt(rowSums(along^2)))
  kronecker(along, along)
}

square_edges <- function(side) grid_edges(seq_len(side^2), c(side, side, 1))

# The connected sets of the `chosen` traits, by spreading the lowest number along the edges.
direct_clusters <- function(chosen, edges) {
  label <- ifelse(chosen, seq_along(chosen), NA)
  edges <- edges[chosen[edges[, 1]] & chosen[edges[, 2]], , drop = FALSE]
  while (any(apart <- label[edges[, 1]] != label[edges[, 2]])) {
    ends <- label[edges[which(apart)[1], ]]
    label[label %in% ends] <- min(ends)
  }
  label
}

# The extents are constant between two successive values, so the sum over those is the integral.
direct_tfce <- function(z, edges, power) {
  heights <- c(0, sort(unique(z[z > 0])))
  Reduce(`+`, lapply(seq_along(heights)[-1], function(k) {
    label <- direct_clusters(z >= heights[k], edges)
    extent <- replace(tabulate(label, length(z))[label], is.na(label), 0)
    extent^power * (heights[k]^3 - heights[k - 1]^3) / 3
  }))
}
