# Inference on clusters of neighbouring traits.

# A TFCE scan has no clusters of its own. Its table lists the connected traits that reach this.
listed_cluster_level <- 0.05

# What the engine takes: the `edges` between traits or the two `hubs` at which each meets others,
# whether each is `in_volume`, and for cluster mass the `height` that z must pass. NULL without
# clusters.
scan_clustering <- function(settings, neighbours, geometry, count) {
  if (is.null(settings$cluster)) {
    if (!is.null(neighbours)) abort_heritwin("{.arg neighbours} needs {.arg cluster}.")
    return(NULL)
  }
  if (is.null(neighbours) && is.null(geometry)) {
    abort_heritwin("{.arg cluster} needs an array, image files or {.arg neighbours}.")
  }
  graph <- if (is.null(neighbours)) {
    trait_graph(geometry)
  } else {
    in_volume <- if (length(geometry[["parts"]]) > 0) is_in_volume(geometry) else logical(count)
    list(edges = check_edges(neighbours, count), in_volume = in_volume)
  }
  c(graph, if (settings$cluster == "mass") list(height = sqrt(settings$cluster_threshold)))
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
    label[chosen] <- side * (scan_label_cpp(clustering, chosen)[chosen] + 1)
  }
  ranked <- unique(label[order(p, -statistic)])
  stats::setNames(
    list(statistic, p, match(label, ranked[!is.na(ranked)])), c(method, "p_cluster", "cluster")
  )
}

# `atlas` has each trait's region, or is NULL.
cluster_table <- function(table, geometry, atlas) {
  members <- which(!is.na(table$cluster))
  cluster <- table$cluster[members]
  ranked <- members[order(cluster, -abs(table$z[members]))]
  peak <- ranked[!duplicated(table$cluster[ranked])]
  by_cluster <- function(x, f, ...) unname(vapply(split(x[members], cluster), f, 0, ...))
  vctrs::new_data_frame(c(
    list(cluster = seq_along(peak), size = tabulate(cluster, length(peak))),
    if (nlevels(atlas) > 0) list(regions = regions_covered(atlas[members], cluster)),
    cluster_extents(geometry, members, cluster),
    list(peak = table$trait[peak], peak_z = table$z[peak]),
    if (is_brain(geometry)) trait_locations(geometry, peak),
    lapply(table[intersect(c("h2", "rG"), names(table))], by_cluster, mean, na.rm = TRUE),
    list(p_cluster = by_cluster(table$p_cluster, min))
  ))
}

# The three regions that hold most of each cluster, with their shares of it.
regions_covered <- function(regions, cluster) {
  unname(vapply(split(as.integer(regions), cluster), function(codes) {
    counts <- tabulate(codes, nlevels(regions))
    most <- utils::head(order(-counts), min(3, sum(counts > 0)))
    toString(sprintf("%s (%.0f%%)", levels(regions)[most], 100 * counts[most] / length(codes)))
  }, ""))
}

# The nodes of a connectome's clusters, or the stretch that a grid's cover of each axis.
cluster_extents <- function(geometry, members, cluster) {
  over_clusters <- function(x, f, type) unname(vapply(split(x, cluster), f, type))
  if (is_connectome(geometry)) {
    ends <- edge_nodes(geometry)
    degrees <- function(own) tabulate(ends[own, ], length(geometry$nodes))
    list(
      nodes = over_clusters(members, function(own) sum(degrees(own) > 0), 0L),
      hub = geometry$nodes[over_clusters(members, function(own) which.max(degrees(own)), 0L)]
    )
  } else if (is_grid(geometry)) {
    at <- grid_positions(geometry)[members, , drop = FALSE]
    stretches <- lapply(seq_len(ncol(at)), function(k) {
      over_clusters(at[, k], function(x) {
        paste(unique(geometry$axes[[k]][range(x)]), collapse = " to ")
      }, "")
    })
    stats::setNames(stretches, paste0(names(geometry$axes), "_range"))
  }
}
