# The mean heritability of all traits and of each region of an atlas, and that of their pattern.

# Returns the `atlas`, a factor that is NA for traits outside every region, any `choice`, and for a
# connectome the `networks` of its nodes.
scan_regions <- function(regions, geometry, count) {
  found <- list(values = if (isTRUE(regions)) rep(NA, count) else regions)
  if (!is.null(geometry)) found <- labels_in_mask(found$values, geometry)
  labels <- found$values
  if (!mode(labels) %in% c("numeric", "character", "logical") || length(labels) != count) {
    abort_heritwin(
      "{.arg regions} must be {.code TRUE}, an atlas in the images' geometry, or a label for each of
       the {count_of(count, 'trait')}{if (is_connectome(geometry)) ' or each node' else ''}."
    )
  }
  atlas <- as_regions(labels)
  check_size(nlevels(atlas), max_scan_regions, "regions", "Is the atlas an image of labels?")
  list(atlas = unname(atlas), choice = found$choice, networks = found$networks)
}

# An atlas labels a whole image, of which the mask keeps some.
labels_in_mask <- function(regions, geometry) {
  is_by_node <- is_connectome(geometry) && is.atomic(regions) &&
    length(regions) == length(geometry$nodes) && length(regions) != length(geometry$elements)
  if (is_by_node) {
    return(network_pairs(regions, geometry))
  }
  found <- list(values = regions)
  if (is_companion(regions, geometry)) found <- companion_values(regions, geometry, "atlas")
  check_array_shape(found$values, geometry, "regions")
  if (is.atomic(found$values) && length(found$values) == geometry$size) {
    found$values <- found$values[geometry$elements]
  }
  found
}

# The edges within a network are a region, and so are those between each two.
network_pairs <- function(labels, geometry) {
  if (setequal(names(labels), geometry$nodes)) labels <- labels[geometry$nodes]
  networks <- unname(as_regions(labels))
  ends <- matrix(as.integer(networks)[edge_nodes(geometry)], ncol = 2)
  first <- pmin(ends[, 1], ends[, 2])
  second <- pmax(ends[, 1], ends[, 2])
  names <- paste(levels(networks)[first], "-", levels(networks)[second])
  list(
    values = factor(names, unique(names[order(first, second, na.last = NA)])), networks = networks
  )
}

# The traits outside every region make one more, so that the sums add up to that of all traits.
region_codes <- function(regions) {
  codes <- as.integer(regions)
  structure(replace(codes, is.na(codes), nlevels(regions) + 1L), count = nlevels(regions) + 1L)
}

# A block's sums by region: of each family's score, of its influence on the heritabilities, and of
# that on the additive variances and, in the rows below, on the total ones. The engine gives those
# two in the same way, as shares of each trait's total, which is the sum of the `whole` components.
sum_by_region <- function(result, codes, columns, whole) {
  own <- replace(codes[columns], !is_fitted(result), NA)
  total <- rowSums(result$moments[, whole, drop = FALSE], na.rm = TRUE)
  sums <- function(floats, weights) {
    scan_sum_regions_cpp(floats, own, rep_len(weights, length(own)), attr(codes, "count"))
  }
  additive <- seq_len(nrow(result$influence) / 2)
  by_h2 <- sums(result$influence, result$moments[, 1] / total)
  list(
    score_sums = sums(result$scores, 1), pattern_sums = sums(result$influence, total),
    influence_sums = sums(result$influence, 1)[additive, , drop = FALSE] -
      by_h2[-additive, , drop = FALSE]
  )
}

# A mean of estimates that cannot be negative is biased. One step of scoring from each, which is the
# sum of the families' influence, ignores the bounds. The spread of that influence gives the error,
# whatever the correlation of the traits.
region_table <- function(regions, result, table, spec, level, cores) {
  with_all <- function(sums) cbind(rowSums(sums), sums[, -ncol(sums), drop = FALSE])
  fitted <- is_fitted(result)
  totals <- function(x) unname(c(sum(x[fitted]), vapply(split(x[fitted], regions[fitted]), sum, 0)))
  size <- as.integer(totals(fitted))
  mean_h2 <- totals(table$h2) / size
  influence <- sweep(with_all(result$influence_sums), 2, size, `/`)
  found <- data.frame(
    mean_h2, share_interval(mean_h2 + colSums(influence), influence, level),
    pattern_columns(
      totals(table$h2 * table$variance), totals(table$variance), with_all(result$pattern_sums),
      level
    ),
    region_p(with_all(result$score_sums), spec, cores)
  )
  found[size == 0, ] <- NA
  data.frame(region = c("all", levels(regions)), size, found)
}

# `influence` has a row per family and a column per estimate.
share_interval <- function(estimate, influence, level) {
  margin <- stats::qnorm((1 + level) / 2) * sqrt(colSums(scale(influence, scale = FALSE)^2))
  as_share <- function(x) pmin(pmax(x, 0), 1)
  # Around an estimate far past a bound, the interval would shrink to that bound.
  estimate <- as_share(estimate)
  list(
    estimate = estimate, lower = as_share(estimate - margin), upper = as_share(estimate + margin)
  )
}

# The trace of A over the trace of the total (Ge et al. 2016), each after its step of scoring.
pattern_columns <- function(additive, total, sums, level) {
  rows <- seq_len(nrow(sums) / 2)
  on_additive <- sums[rows, , drop = FALSE]
  on_total <- sums[-rows, , drop = FALSE]
  total <- total + colSums(on_total)
  h2 <- (additive + colSums(on_additive)) / total
  influence <- sweep(on_additive - sweep(on_total, 2, h2, `*`), 2, total, `/`)
  stats::setNames(
    share_interval(h2, influence, level), paste0("h2_pattern", c("", "_lower", "_upper"))
  )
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
