# The mean heritability of all traits, and of each region of an atlas.

# A factor with a value per trait, which is NA outside every region.
scan_regions <- function(regions, geometry, count) {
  if (isTRUE(regions)) regions <- rep(NA, count)
  if (!is.null(geometry)) regions <- labels_in_mask(regions, geometry)
  if (!mode(regions) %in% c("numeric", "character", "logical") || length(regions) != count) {
    abort_heritwin(
      "{.arg regions} must be {.code TRUE}, an atlas in the images' geometry, or a label for each of
       the {count_of(count, 'trait')}."
    )
  }
  if (is.numeric(regions)) regions[regions %in% c(0, NaN)] <- NA
  regions <- factor(regions)
  check_size(nlevels(regions), max_scan_regions, "regions", "Is the atlas an image of labels?")
  regions
}

# An atlas labels a whole image, of which the mask keeps some.
labels_in_mask <- function(regions, geometry) {
  if (is_string(regions)) regions <- read_companion(regions, geometry, "regions")
  check_array_shape(regions, geometry, "regions")
  if (is.atomic(regions) && length(regions) == geometry$size) {
    return(regions[geometry$elements])
  }
  regions
}

# The traits outside every region make one more, so that the sums add up to that of all traits.
region_codes <- function(regions) {
  codes <- as.integer(regions)
  structure(replace(codes, is.na(codes), nlevels(regions) + 1L), count = nlevels(regions) + 1L)
}

# A block's sums by region, of each family's influence and of its score.
sum_by_region <- function(result, codes, columns) {
  own <- replace(codes[columns], !is_fitted(result), NA)
  lapply(
    list(influence_sums = result$influence, score_sums = result$scores), scan_sum_regions_cpp,
    own, attr(codes, "count")
  )
}

# A mean of estimates that cannot be negative is biased. One step of scoring from each, which is the
# sum of the families' influence, ignores the bounds. The spread of that influence gives the error,
# whatever the correlation of the traits.
region_table <- function(regions, result, table, spec, level, cores) {
  with_all <- function(sums) cbind(rowSums(sums), sums[, -ncol(sums), drop = FALSE])
  fitted <- is_fitted(result)
  h2 <- c(list(table$h2[fitted]), split(table$h2[fitted], regions[fitted]))
  size <- unname(lengths(h2))
  influence <- with_all(result$influence_sums)
  mean_h2 <- unname(vapply(h2, mean, 0))
  estimate <- mean_h2 + colSums(influence) / size
  margin <- stats::qnorm((1 + level) / 2) * sqrt(colSums(scale(influence, scale = FALSE)^2)) / size
  as_share <- function(x) pmin(pmax(x, 0), 1)
  found <- data.frame(
    mean_h2, estimate = as_share(estimate), lower = as_share(estimate - margin),
    upper = as_share(estimate + margin), region_p(with_all(result$score_sums), spec, cores)
  )
  found[size == 0, ] <- NA
  data.frame(region = c("all", levels(regions)), size, found)
}

# A region's statistic is the sum of its traits' z, so it is permuted as one more trait.
region_p <- function(sums, spec, cores) {
  if (spec$permutations == 0) {
    return(list(p = NA_real_, p_fwe = NA_real_))
  }
  floats <- readBin(writeBin(as.vector(sums), raw(), size = 4), "integer", length(sums))
  scores <- list(matrix(floats, nrow(sums)))
  maps <- permute_scores(spec, scores, rep(Inf, ncol(sums)), cores, keeps_maps = TRUE)$maps
  maps <- maps / pmax(sqrt(rowMeans(maps^2)), 1e-300)
  list(
    p = apply(maps, 1, function(z) family_wise_p(z[1], z)),
    p_fwe = family_wise_p(maps[, 1], apply(maps, 2, max))
  )
}
