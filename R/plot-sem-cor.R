#' Plot a matrix of genetic correlations
#'
#' Draws the result of [genetic_cor()] as a heat map, with the traits in the order given. Up to 12
#' traits, the cells show their values. Beyond that, a dot marks a `p_fdr` of at most 0.05 or, in a
#' row without a p-value, an interval that excludes zero. A cell is grey if the data leave it open,
#' from -1 to 1.
#'
#' @param x A result of [genetic_cor()].
#' @param components Character vector: the components to draw, each in a panel.
#' @param cluster Logical: whether to put traits that correlate next to each other, and to outline
#'   their [clusters][twin_cor_methods].
#' @param ... Must be empty.
#' @return A ggplot.
#' @examplesIf requireNamespace("OpenMx", quietly = TRUE)
#' data(twinData, package = "OpenMx")
#' people <- twin_long(twinData, c("ht", "wt", "bmi"), sep = "")
#' plot(genetic_cor(people, c("ht", "wt", "bmi"), "fam", "zygosity"), c("rG", "rE"))
#' @export
plot.twin_cor <- function(x, components = x$component[1], cluster = FALSE, ...) {
  check_method(x, ...)
  components <- chosen_components(components, x$component)
  cells <- correlation_cells(x, components, check_flag(cluster))
  few <- nlevels(cells$row) <= most_numbered_traits
  is_tested <- !is.na(cells$p_fdr)
  is_marked <- ifelse(is_tested, cells$p_fdr <= 0.05, cells$lower > 0 | cells$upper < 0)
  caption <- c(
    if (!few && any(is_tested)) "A dot marks an rG whose p (FDR) is at most 0.05.",
    if (!few && !all(is_tested[!is.na(cells$value)])) {
      "Without a p-value, a dot marks an interval that excludes zero."
    },
    if (anyNA(cells$value)) "A grey correlation could be anything from -1 to 1."
  )
  plot <- plot_tiles(cells, "Correlation", numbers = few) +
    ggplot2::geom_point(data = cells[which(!few & is_marked), ], size = 0.2) +
    cluster_outlines(attr(cells, "clusters")) +
    ggplot2::facet_wrap("panel") +
    ggplot2::coord_equal() +
    ggplot2::labs(caption = if (length(caption) > 0) paste(caption, collapse = "\n")) +
    ggplot2::theme(axis.text = ggplot2::element_text(size = min(9, 260 / nlevels(cells$row))))
  standalone_plot(plot)
}

# For plot_tiles(): each pair of traits in both orders, with a `panel` per group and component.
correlation_cells <- function(x, components, cluster = FALSE) {
  cells <- without_open_estimates(as.data.frame(x))[x$component %in% components, ]
  cells <- cells[order(match(cells$component, components)), ]
  traits <- unique(c(cells$trait1, cells$trait2))
  cells <- rbind(cells, replace(cells, c("trait1", "trait2"), cells[c("trait2", "trait1")]))
  clusters <- if (cluster) clustered_traits(cells[cells$component == components[1], ], traits)
  traits <- clusters$trait %||% traits
  tiles <- data.frame(
    row = down_the_page(cells$trait2, traits), column = factor(cells$trait1, traits),
    value = cells$estimate, cells[c("lower", "upper")], p_fdr = cells[["p_fdr"]] %||% NA,
    panel = in_given_order(with_group_title(cells$component, cells[["group"]]))
  )
  structure(tiles, clusters = clusters$cluster)
}

most_numbered_traits <- 12L

# `cluster` is by trait, in the order of the columns. The rows run down the page.
cluster_outlines <- function(cluster) {
  sizes <- tabulate(as.integer(cluster), max(cluster, 0, na.rm = TRUE))
  if (length(sizes) > 0) {
    last <- cumsum(sizes) + 0.5
    top <- length(cluster) + 1
    ggplot2::annotate(
      "rect",
      xmin = last - sizes, xmax = last, ymin = top - last, ymax = top - last + sizes, fill = NA,
      colour = "black"
    )
  }
}

clustered_traits <- function(cells, traits) {
  r <- matrix(NA_real_, length(traits), length(traits), dimnames = list(traits, traits))
  r[cbind(match(cells$trait1, traits), match(cells$trait2, traits))] <- cells$estimate
  trait_clusters(r)
}
