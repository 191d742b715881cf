#' @rdname twin_scan_methods
#' @export
plot.twin_scan <- function(x, type = NULL, alpha = 0.05, map = NULL, ...) {
  x <- check_method(x, ...)
  x$table <- with_genetic_part(x$table)
  table <- x$table
  table$column <- seq_len(nrow(table))
  table <- table[table$status == "ok", ]
  if (nrow(table) == 0) abort_heritwin("No trait was fitted, so there is nothing to plot.")
  type <- type %||% c(map_views(x$geometry), "traits")[1]
  type <- check_choice(type, c("traits", "shares", "qq", "surface", "slices"))
  main <- main_estimate(x, type)
  check_probability(alpha)
  if (type %in% c("surface", "slices")) {
    return(standalone_plot(plot_scan_map(x, type, map %||% main)))
  }
  if (!is.null(map)) abort_heritwin("{.arg map} goes with a surface or slices.")
  plot <- switch(type,
    traits = plot_scan_traits(table, main, alpha),
    shares = plot_scan_shares(table, scan_shares(x)),
    qq = plot_scan_qq(table, main)
  )
  standalone_plot(plot + plot_theme())
}

most_named_traits <- 100L

with_genetic_part <- function(table) {
  if (!is.null(table[["rP"]])) table$rP_genetic <- table$rP * table$genetic_share
  table
}

# Where a trait is hardly heritable, rG is -1 or 1 by chance, and many such hide any real effect.
# The genetic part of rP has the same sign, and is near 0 there.
main_estimate <- function(scan, type) {
  if (is.null(scan$settings$with)) {
    return("h2")
  }
  if (type == "traits" && nrow(scan$table) <= most_named_traits) "rG" else "rP_genetic"
}

# `main` is the column to draw.
plot_scan_traits <- function(table, main, alpha) {
  table <- table[!is.na(table[[main]]), ]
  if (nrow(table) == 0) abort_heritwin("No trait has an {main}, so there is nothing to plot.")
  names(table)[names(table) == main] <- "estimate"
  names(table) <- sub(paste0("^", main, "_(lower|upper)$"), "\\1", names(table))
  labels <- c("Not significant", "FDR", "Family-wise")
  strength <- ifelse((table$p_fwe <= alpha) %in% TRUE, 3, 1 + (table$p_fdr <= alpha))
  table$significance <- factor(labels[strength], labels)
  is_named <- nrow(table) <= most_named_traits && any(table$trait != table$column)
  plot <- if (is_named) {
    plot_named_traits(table, main)
  } else {
    plot_numbered_traits(table[order(strength), ], main)
  }
  plot + ggplot2::scale_colour_manual(
    paste("At", alpha),
    values = stats::setNames(plot_colours[c("grey", "blue", "red")], labels),
    guide = ggplot2::guide_legend(override.aes = list(size = 2))
  )
}

plot_numbered_traits <- function(table, main) {
  table <- table[c("column", "estimate", "significance")]
  ggplot2::ggplot(table, ggplot2::aes(.data$column, .data$estimate)) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$significance),
      size = min(1.8, 30 / sqrt(nrow(table))), shape = 16
    ) +
    ggplot2::expand_limits(y = estimate_range(main) %||% 0) +
    ggplot2::labs(x = "Trait (column of y)", y = main)
}

estimate_range <- function(main) switch(main, h2 = c(0, 1), rG = c(-1, 1))

plot_named_traits <- function(table, main) {
  table$trait <- down_the_page(make.unique(table$trait))
  drawn <- intersect(c("trait", "estimate", "lower", "upper", "significance"), names(table))
  mapping <- ggplot2::aes(.data$estimate, .data$trait, colour = .data$significance)
  ggplot2::ggplot(table[drawn], mapping) +
    list(
      if ("lower" %in% drawn) {
        ggplot2::geom_linerange(
          ggplot2::aes(xmin = .data$lower, xmax = .data$upper),
          show.legend = FALSE
        )
      },
      ggplot2::geom_point(size = 1.8, shape = 16)
    ) +
    ggplot2::scale_x_continuous(limits = estimate_range(main)) +
    ggplot2::labs(
      x = main, y = NULL,
      caption = if (!"lower" %in% drawn) "For intervals, scan with intervals = TRUE"
    )
}

plot_scan_shares <- function(table, shares) {
  values <- data.frame(
    component = in_given_order(rep(shares, each = nrow(table))),
    share = unlist(table[shares], use.names = FALSE)
  )
  ggplot2::ggplot(values, ggplot2::aes(.data$share, fill = .data$component)) +
    ggplot2::geom_histogram(breaks = 0:40 / 40) +
    ggplot2::facet_wrap("component") +
    share_colours("fill") +
    ggplot2::labs(x = "Share of variance", y = "Traits")
}

plot_scan_qq <- function(table, main) {
  points <- data.frame(
    expected = -log10(stats::ppoints(nrow(table))),
    observed = -log10(pmax(sort(table$p), .Machine$double.xmin))
  )
  # Points that would be drawn on top of each other add nothing but time.
  points <- vctrs::vec_unique(round(points, 2))
  ggplot2::ggplot(points, ggplot2::aes(.data$expected, .data$observed)) +
    ggplot2::geom_abline(colour = plot_colours[["grey"]]) +
    ggplot2::geom_point(colour = plot_colours[["blue"]], size = 1) +
    ggplot2::labs(
      x = "Expected -log10 p", y = "Observed -log10 p",
      caption = if (main == "h2") "With no heritability, half of the estimates are 0 and have p = 1"
    )
}
