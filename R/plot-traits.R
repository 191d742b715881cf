#' Plots for the analyses of many traits
#'
#' Each analysis has a plot. These four calls give the four figures of Han and Adolphs (2020), with
#' their panels lettered as in that paper.
#'
#' | Figure | Call |
#' |---|---|
#' | 1: correlations and reliability | `plot(reliability, correlations = , observed = )` |
#' | 2: four sets of estimates, and their agreement | `plot(agreement, domains = hcp_measures)` |
#' | 3: the test between domains | `plot(twin_domains(...))` |
#' | 4: as Figure 2, for factor scores | `plot(agreement)` |
#'
#' Traits run down the page, so allow about 7 inches of height for 37 of them. To give a figure a
#' title, add `ggplot2::labs(title = )` to it.
#'
#' @param x A result of one of the analyses of many traits.
#' @param type String: what to show.
#'
#' * [twin_falconer()] has the `"estimates"` of heritability, and the twin `"correlations"`.
#' * [twin_classify()] has four plots. `"weights"` shows each absolute weight, with one SD on either
#'   side. `"accuracy"` shows the accuracy of every split, and `"roc"` the mean ROC curves.
#'   `"tuning"` shows the forest's out-of-bag accuracy at each of its settings.
#' * [twin_agreement()] has the `"estimates"`, the rank `"correlations"` among them, or `"both"`.
#' * [twin_factors()] has the `"loadings"` and the `"scree"` plot. `"scores"` shows the correlations
#'   among the regression and the Bartlett scores.
#' @param domains Data frame or named vector that gives each trait's domain, as in [twin_domains()].
#'   The traits are then coloured by domain.
#' @param correlations A result of [genetic_cor()], whose phenotypic and genetic correlations are
#'   drawn beside the reliabilities, or `NULL`.
#' @param observed Matrix of the traits' raw correlations, from [stats::cor()]. It is drawn in place
#'   of the phenotypic correlations, which come from a model and are adjusted for its covariates.
#' @param ... Must be empty.
#' @return A ggplot.
#' @examples
#' traits <- hcp_measures$trait
#' plot(twin_falconer(hcp_synthetic, traits, "fam", "zyg"), domains = hcp_measures)
#' classifier <- twin_classify(hcp_synthetic, traits, "fam", "zyg", 100, permutations = 0, seed = 1)
#' plot(classifier, "roc")
#' @name plot-traits
NULL

method_titles <- c(
  falconer = "Falconer's heritability", univariate = "Univariate slope", ridge = "Ridge weight",
  forest = "Forest importance", haufe = "Haufe pattern"
)

# A point and a range per trait. `table` has the columns trait, estimate, lower and upper.
plot_by_trait <- function(table, domains, label) {
  table$domain <- if (is.null(domains)) "" else domain_of_traits(domains, table$trait)
  table$trait <- down_the_page(table$trait)
  ggplot2::ggplot(table, ggplot2::aes(.data$estimate, .data$trait, colour = .data$domain)) +
    ggplot2::geom_vline(xintercept = 0, colour = plot_colours[["grey"]]) +
    ggplot2::geom_linerange(ggplot2::aes(xmin = .data$lower, xmax = .data$upper)) +
    ggplot2::geom_point() +
    group_colours(table$domain) +
    ggplot2::scale_x_continuous(
      n.breaks = 4, labels = as.character, guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::labs(x = label, y = NULL) +
    plot_theme() +
    if (is.null(domains)) ggplot2::theme(legend.position = "none")
}

plot_by_method <- function(table, domains, label) {
  # A word to a line, so that five panels fit a page.
  table$method <- in_given_order(sub(" ", "\n", unname(method_titles[table$method])))
  levels(table$method) <- lettered(levels(table$method), sep = "\n")
  plot_by_trait(table, domains, label) +
    ggplot2::facet_wrap("method", nrow = 1, scales = "free_x") +
    ggplot2::theme(
      strip.text = ggplot2::element_text(size = 8), axis.text.x = ggplot2::element_text(size = 7),
      panel.spacing.x = ggplot2::unit(0.7, "lines")
    )
}

matrix_cells <- function(m) {
  data.frame(
    row = down_the_page(rownames(m))[row(m)], column = in_given_order(colnames(m))[col(m)],
    value = as.vector(m)
  )
}

#' @rdname plot-traits
#' @export
plot.twin_falconer <- function(x, type = "estimates", domains = NULL, ...) {
  x <- check_method(x, ...)
  if (check_choice(type, c("estimates", "correlations")) == "estimates" && length(x$groups) == 2) {
    label <- paste("Heritability:", falconer_estimand(x))
    return(standalone_plot(plot_by_trait(as.data.frame(x), domains, label)))
  }
  table <- heritability(x)
  table <- table[table$component %in% c("rMZ", "rDZ"), ]
  table$trait <- table$effect
  table$component <- in_given_order(table$component)
  standalone_plot(
    plot_by_trait(table, domains, "Twin correlation") + ggplot2::facet_wrap("component")
  )
}

#' @rdname plot-traits
#' @export
plot.twin_reliability <- function(x, domains = NULL, correlations = NULL, observed = NULL, ...) {
  check_method(x, ...)
  if (is.null(correlations) && is.null(observed)) {
    return(standalone_plot(plot_by_trait(x$table, domains, "Test-retest correlation")))
  }
  standalone_plot(plot_overview(trait_cells(correlations, observed), x$table, domains))
}

# Matrices of correlations beside the reliabilities, with each trait in one row across the figure.
plot_overview <- function(cells, reliabilities, domains) {
  titles <- levels(cells$panel)
  known <- c(Observed = "Observed", rP = "Phenotypic", rG = "Genetic")
  titles <- ifelse(titles %in% names(known), paste(known[titles], "correlations"), titles)
  levels(cells$panel) <- lettered(titles)
  reliabilities$panel <- lettered("Test-retest", length(titles))
  rows <- rev(union(rev(levels(cells$row)), reliabilities$trait))
  small <- ggplot2::theme(axis.text = ggplot2::element_text(size = 6.5), legend.position = "bottom")
  matrices <- plot_tiles(cells, "Correlation", numbers = FALSE) +
    ggplot2::scale_y_discrete(limits = rows) +
    ggplot2::facet_wrap("panel", nrow = 1)
  reliability <- plot_by_trait(reliabilities, domains, NULL) +
    ggplot2::scale_y_discrete(limits = rows, position = "right") +
    ggplot2::facet_wrap("panel") +
    ggplot2::theme(legend.justification = "left")
  # Without domains the legend is invisible, and still takes its place.
  if (is.null(domains)) {
    reliability <- reliability +
      ggplot2::guides(colour = ggplot2::guide_legend(override.aes = list(colour = NA)))
  }
  two_panels(matrices + small, reliability + small, 0.76, aligned = TRUE)
}

# The observed or else the phenotypic correlations, and then the genetic ones.
trait_cells <- function(correlations, observed) {
  cells <- NULL
  if (!is.null(correlations)) {
    check_result(correlations, "twin_cor", maker = "genetic_cor")
    wanted <- chosen_components(c(if (is.null(observed)) "rP", "rG"), correlations$component)
    cells <- correlation_cells(correlations, wanted)[c("row", "column", "value", "panel")]
  }
  if (is.null(observed)) {
    return(cells)
  }
  traits <- colnames(observed)
  named <- is_text(traits) && !anyDuplicated(traits) && identical(traits, rownames(observed))
  if (!is.matrix(observed) || !is.numeric(observed) || !named) {
    abort_heritwin("{.arg observed} must be a correlation matrix, with the traits' names.")
  }
  diag(observed) <- NA
  own <- stats::na.omit(data.frame(matrix_cells(observed), panel = factor("Observed")))
  vctrs::vec_rbind(own, cells)
}

#' @rdname plot-traits
#' @export
plot.twin_agreement <- function(x, type = "both", domains = NULL, ...) {
  check_method(x, ...)
  type <- check_choice(type, c("both", "estimates", "correlations"))
  label <- c("Estimate with its interval, or absolute weight with its SD", reliability_note(x))
  estimates <- plot_by_method(x$table, domains, paste(label, collapse = "\n")) +
    ggplot2::theme(axis.title.x = ggplot2::element_text(size = 9))
  correlations <- plot_tiles(matrix_cells(x$correlations), NULL) +
    ggplot2::coord_fixed() +
    ggplot2::labs(subtitle = "Rank correlation") +
    ggplot2::theme(legend.position = "none", plot.title.position = "plot")
  small <- ggplot2::theme(
    axis.text.y = ggplot2::element_text(size = 7), plot.subtitle = ggplot2::element_text(hjust = 1)
  )
  last <- ggplot2::labs(subtitle = lettered("Rank correlation", nrow(x$correlations)))
  standalone_plot(switch(type,
    estimates = estimates,
    correlations = correlations + ggplot2::labs(caption = reliability_note(x)),
    both = two_panels(estimates + small, correlations + last + small, 0.69)
  ))
}

#' @rdname plot-traits
#' @export
plot.twin_domains <- function(x, ...) {
  check_method(x, ...)
  titles <- lettered(sprintf("%s: p = %.2g", method_titles[x$table$method], x$table$p.value))
  x$null$panel <- factor(x$null$method, x$table$method, titles)
  x$table$panel <- in_given_order(titles)
  x$table$difference <- x$table$difference - (x$table[["expected"]] %||% 0)
  plot <- ggplot2::ggplot(x$null) +
    ggplot2::geom_rect(ggplot2::aes(
      xmin = .data$value - .data$width / 2, xmax = .data$value + .data$width / 2,
      ymin = 0, ymax = .data$share
    ), fill = plot_colours[["grey"]]) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = abs(.data$difference)), x$table,
      colour = plot_colours[["red"]], linewidth = 0.8
    ) +
    ggplot2::facet_wrap("panel", scales = "free") +
    ggplot2::labs(
      x = paste("Absolute difference of means:", paste(names(x$domains), collapse = " against ")),
      y = "Share of permutations",
      caption = paste(
        c(paste("The line is the observed difference.", reliability_note(x)), expected_note(x)),
        collapse = "\n"
      )
    ) +
    plot_theme() +
    ggplot2::theme(plot.margin = ggplot2::margin(5.5, 12, 5.5, 5.5))
  standalone_plot(plot)
}

#' @rdname plot-traits
#' @export
plot.twin_identify <- function(x, ...) {
  check_method(x, ...)
  rank <- sort(unique(c(1, x$table$rank, x$candidates)))
  curve <- data.frame(rank, found = stats::ecdf(x$table$rank)(rank))
  chance <- data.frame(rank = x$candidates^seq(0, 1, by = 0.01))
  chance$found <- chance$rank / x$candidates
  plot <- ggplot2::ggplot(curve, ggplot2::aes(.data$rank, .data$found)) +
    ggplot2::geom_line(data = chance, colour = plot_colours[["grey"]], linetype = 2) +
    ggplot2::geom_step(colour = plot_colours[["blue"]], linewidth = 0.8) +
    ggplot2::scale_x_log10() +
    ggplot2::labs(
      x = paste("Rank of the", x$target, "among", format_count(x$candidates), "people"),
      y = "Share found at this rank or better", caption = "The dashed line is chance."
    ) +
    plot_theme()
  standalone_plot(plot)
}

#' @rdname plot-traits
#' @export
plot.twin_factors <- function(x, type = "loadings", ...) {
  check_method(x, ...)
  plot <- switch(check_choice(type, c("loadings", "scree", "scores")),
    loadings = {
      cells <- matrix_cells(x$loadings)
      plot_tiles(cells, "Loading", numbers = abs(cells$value) >= 0.3)
    },
    scree = plot_scree(x),
    scores = {
      scores <- cbind(x$scores$regression, x$scores$bartlett)
      plot_tiles(matrix_cells(stats::cor(scores, use = "pairwise.complete.obs")), "Correlation")
    }
  )
  standalone_plot(plot)
}

plot_scree <- function(fit) {
  table <- data.frame(number = seq_along(fit$eigenvalues), eigenvalue = fit$eigenvalues)
  table$kept <- in_given_order(ifelse(table$number <= ncol(fit$loadings), "kept", "not kept"))
  ggplot2::ggplot(table, ggplot2::aes(.data$number, .data$eigenvalue)) +
    ggplot2::geom_hline(yintercept = 1, linetype = 2) +
    ggplot2::geom_line(colour = plot_colours[["grey"]]) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$kept)) +
    group_colours(table$kept) +
    ggplot2::labs(x = "Factor", y = "Eigenvalue") +
    plot_theme()
}
