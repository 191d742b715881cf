#' Plot a matrix of genetic correlations
#'
#' Draws the result of [genetic_cor()] as a heat map, with the traits in the order given. Up to 12
#' traits, the cells show their values. Beyond that, a dot marks an interval that excludes zero.
#'
#' @param x A result of [genetic_cor()].
#' @param components Character vector: the components to draw, each in a panel.
#' @param cluster Logical: whether to put traits that correlate next to each other.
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
  few <- nlevels(cells$row) <= 12
  excludes_zero <- cells[which(!few & (cells$lower > 0 | cells$upper < 0)), ]
  plot <- plot_tiles(cells, "Correlation", numbers = few) +
    ggplot2::geom_point(data = excludes_zero, size = 0.2) +
    ggplot2::facet_wrap("panel") +
    ggplot2::coord_equal() +
    ggplot2::labs(caption = if (!few) "Dot: the interval excludes zero") +
    ggplot2::theme(axis.text = ggplot2::element_text(size = min(9, 260 / nlevels(cells$row))))
  standalone_plot(plot)
}

# For plot_tiles(): each pair of traits in both orders, with a `panel` per group and component.
correlation_cells <- function(x, components, cluster = FALSE) {
  cells <- as.data.frame(x)[x$component %in% components, ]
  cells <- cells[order(match(cells$component, components)), ]
  traits <- unique(c(cells$trait1, cells$trait2))
  cells <- rbind(cells, replace(cells, c("trait1", "trait2"), cells[c("trait2", "trait1")]))
  if (cluster) traits <- clustered_traits(cells[cells$component == components[1], ], traits)
  data.frame(
    row = down_the_page(cells$trait2, traits), column = factor(cells$trait1, traits),
    value = cells$estimate, cells[c("lower", "upper")],
    panel = in_given_order(join_names(cells[["group"]] %||% "", cells$component))
  )
}

clustered_traits <- function(cells, traits) {
  r <- diag(length(traits))
  r[cbind(match(cells$trait1, traits), match(cells$trait2, traits))] <- cells$estimate
  traits[trait_tree(r)$order]
}
