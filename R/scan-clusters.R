# Inference on clusters of neighbouring traits.

# A TFCE scan has no clusters of its own. Its table lists the connected traits that reach this.
listed_cluster_level <- 0.05

# What the engine takes: the `edges` between traits, whether each is `in_volume`, and for cluster
# mass the `height` that z must pass. NULL without clusters.
scan_clustering <- function(settings, neighbours, geometry, count) {
  if (is.null(settings$cluster)) {
    if (!is.null(neighbours)) abort_heritwin("{.arg neighbours} needs {.arg cluster}.")
    return(NULL)
  }
  if (is.null(neighbours) && is.null(geometry)) {
    abort_heritwin("{.arg cluster} needs image files or {.arg neighbours}.")
  }
  c(
    list(
      edges = if (is.null(neighbours)) image_edges(geometry) else check_edges(neighbours, count),
      in_volume = if (is.null(geometry)) logical(count) else is_in_volume(geometry)
    ),
    if (settings$cluster == "mass") list(height = sqrt(settings$cluster_threshold))
  )
}

check_edges <- function(neighbours, count) {
  edges <- if (is.data.frame(neighbours)) as.matrix(neighbours) else neighbours
  is_table <- is.matrix(edges) && is.numeric(edges) && ncol(edges) == 2
  if (!is_table || !all(edges %in% seq_len(count))) {
    abort_heritwin(
      "{.arg neighbours} must have a row per pair of neighbours, and two columns of trait numbers
       from 1 to {format_count(count)}."
    )
  }
  matrix(as.integer(edges), ncol = 2)
}

# Clusters on a surface and in a volume have different scales. So each is ranked among its own kind,
# and a labelling's best rank of either kind stands for it.
cluster_p <- function(statistic, in_volume, maxima) {
  own <- ifelse(
    in_volume, family_wise_p(statistic, maxima[, 2]), family_wise_p(statistic, maxima[, 1])
  )
  best <- pmin(family_wise_p(maxima[, 1], maxima[, 1]), family_wise_p(maxima[, 2], maxima[, 2]))
  findInterval(own, sort(best)) / length(best)
}

# The table's further columns. Clusters are numbered from the most significant.
cluster_columns <- function(result, clustering, method) {
  fitted <- is_fitted(result)
  statistic <- replace(result$observed[, 2], !fitted, NA)
  p <- cluster_p(statistic, clustering$in_volume, result$maxima[, 2:3])
  is_listed <- fitted & if (method == "mass") statistic > 0 else p <= listed_cluster_level
  label <- rep(NA_integer_, length(p))
  for (side in c(-1, 1)) {
    chosen <- is_listed & sign(result$observed[, 1]) == side
    label[chosen] <- side * (scan_label_cpp(clustering$edges, chosen)[chosen] + 1)
  }
  ranked <- unique(label[order(p, -statistic)])
  stats::setNames(
    list(statistic, p, match(label, ranked[!is.na(ranked)])), c(method, "p_cluster", "cluster")
  )
}

cluster_table <- function(table, geometry) {
  members <- which(!is.na(table$cluster))
  cluster <- table$cluster[members]
  ranked <- members[order(cluster, -abs(table$z[members]))]
  peak <- ranked[!duplicated(table$cluster[ranked])]
  by_cluster <- function(x, f, ...) unname(vapply(split(x[members], cluster), f, 0, ...))
  vctrs::new_data_frame(c(
    list(cluster = seq_along(peak), size = tabulate(cluster, length(peak))),
    list(peak = table$trait[peak], peak_z = table$z[peak]),
    if (!is.null(geometry)) trait_locations(geometry, peak),
    lapply(table[intersect(c("h2", "rG"), names(table))], by_cluster, mean, na.rm = TRUE),
    list(p_cluster = by_cluster(table$p_cluster, min))
  ))
}
