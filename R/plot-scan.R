#' Figures of a scan
#'
#' Draws the results of [twin_scan()] where they lie: on a surface, in slices, on an atlas, as a
#' matrix or on a grid. Each figure is a ggplot, so [ggplot2::ggsave()] saves it, and a fill scale
#' such as [ggplot2::scale_fill_viridis_c()] changes its colours.
#'
#' | `type` | Draws |
#' |---|---|
#' | `"surface"` | Each hemisphere, shaded, with slices of any subcortical results below |
#' | `"slices"` | A volume, with left on the left |
#' | `"matrix"` | A connectome, with only the significant edges above the diagonal |
#' | `"grid"` | Any other array, on its own axes |
#' | `"regions"` | The means of `regions` on their atlas, or as a list if they have no place |
#' | `"traits"` | Each trait's `h2` or `rG`, with names and intervals for up to 100 traits |
#' | `"shares"` | The distribution of each share |
#' | `"qq"` | The p-values, against those expected by chance |
#'
#' A scan of a table of regions can be drawn on a brain too, if you give its `atlas`. The names may
#' differ in case and punctuation, and in how they state the side. So `lh_precentral_thickness` and
#' `L_precentral` are both the `precentral` of the left hemisphere's atlas. A scan of `.pscalar.nii`
#' files knows its atlas, and needs only `surface`.
#'
#' @param x A result of [twin_scan()].
#' @param type String: the kind of figure. The default is the first of `"surface"`, `"slices"`,
#'   `"matrix"`, `"grid"` and `"traits"` that applies.
#' @param alpha Number between 0 and 1: the level at which traits count as significant.
#' @param map String: the column to draw in a map. The default is `h2`, or the regions' `estimate`.
#'   After `with` it is `rP_genetic`, the genetic part of the phenotypic correlation: `rP` times
#'   `genetic_share`. That also stands in for `rG` in a plot of more than 100 traits, because `rG`
#'   is often -1 or 1 by chance where a trait is hardly heritable.
#' @param significance String: the p-value that marks a map, or `FALSE` for none. The default is the
#'   first of `"p_cluster"`, `"p_fwe"` and `"p_fdr"` that the scan has.
#' @param threshold Logical: whether to colour only what is significant. Otherwise all is coloured,
#'   and what is significant is outlined.
#' @param background Paths: an anatomical image at any resolution, to lie under slices, and each
#'   surface's depth or curvature, such as `lh.sulc`. On a surface, higher values are darker.
#' @param slices A list of millimetres, such as `list(x = -30, z = c(0, 20))`, or a vector of
#'   heights z. The default is eight axial slices, moved to where most is significant.
#' @param views Character vector: some of `"lateral"`, `"medial"`, `"dorsal"`, `"ventral"`,
#'   `"anterior"` and `"posterior"`. The default is the first two.
#' @param surface Paths of the meshes to draw on, such as inflated ones, in place of the scan's.
#' @param atlas Paths of an atlas whose regions are the scan's traits, as for `regions` in
#'   [twin_scan_images].
#' @param ... Must be empty.
#' @return A ggplot.
#' @examples
#' # Synthetic power at 20 times and 10 frequencies, with one heritable patch
#' people <- twin_simulate(mz = 100, dz = 100, h2 = 0.8, c2 = 0, seed = 1)
#' axes <- list(NULL, time = 1:20 / 20, frequency = 2 * 1:10)
#' power <- array(rnorm(400 * 200), c(400, 20, 10), axes)
#' power[, 6:12, 4:6] <- power[, 6:12, 4:6] + people$y
#' scan <- twin_scan(power, people, "fam", "zyg", cluster = "mass", permutations = 199, seed = 1)
#' plot(scan)
#' plot(scan, map = "z", threshold = TRUE)
#' @export
plot.twin_scan <- function(x, type = NULL, alpha = 0.05, map = NULL, significance = NULL,
                           threshold = !is.null(background), background = NULL, slices = NULL,
                           views = NULL, surface = NULL, atlas = NULL, ...) {
  x <- check_method(x, ...)
  x$table <- with_genetic_part(x$table)
  if (!any(x$table$status == "ok")) {
    abort_heritwin("No trait was fitted, so there is nothing to plot.")
  }
  check_probability(alpha)
  canvas <- map_canvas(x, atlas, surface)
  type <- check_choice(type %||% c(map_views(canvas$geometry), "traits")[1], arg = "type", c(
    "traits", "shares", "qq", "surface", "slices", "matrix", "grid", "regions"
  ))
  marks <- list(significance = significance, threshold = threshold, alpha = alpha)
  look <- list(background = background, slices = slices, views = views)
  if (!any(c("surface", "slices") %in% map_views(canvas$geometry))) check_not_given(look, "a brain")
  if (!type %in% c("traits", "shares", "qq")) {
    return(standalone_plot(plot_scan_map(x, canvas, type, map, marks, look)))
  }
  check_not_given(
    c(
      look, list(map = map, significance = significance, threshold = if (!isFALSE(threshold)) TRUE)
    ),
    "a map, such as a surface or slices"
  )
  standalone_plot(plot_scan_table(x, type, alpha) + plot_theme())
}

check_not_given <- function(arguments, purpose) {
  given <- names(Filter(Negate(is.null), arguments))
  if (length(given) > 0) abort_heritwin("{.arg {given[1]}} goes with {purpose}.")
}

plot_scan_table <- function(scan, type, alpha) {
  table <- scan$table
  table$column <- seq_len(nrow(table))
  table <- vctrs::vec_slice(table, table$status == "ok")
  main <- main_estimate(scan, type)
  switch(type,
    traits = plot_scan_traits(table, main, alpha),
    shares = plot_scan_shares(table, scan_shares(scan)),
    qq = plot_scan_qq(table, main)
  )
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
  table <- vctrs::vec_slice(table, !is.na(table[[main]]))
  if (nrow(table) == 0) abort_heritwin("No trait has an {main}, so there is nothing to plot.")
  names(table)[names(table) == main] <- "estimate"
  names(table) <- sub(paste0("^", main, "_(lower|upper)$"), "\\1", names(table))
  labels <- c(
    p = "Not significant", p_fdr = "FDR", p_cluster = "In a cluster", p_fwe = "Family-wise"
  )
  strength <- rep(1L, nrow(table))
  for (k in 2:4) strength[which(table[[names(labels)[k]]] <= alpha)] <- k
  table$significance <- structure(strength, levels = unname(labels), class = "factor")
  is_named <- main == "estimate" ||
    nrow(table) <= most_named_traits && any(table$trait != table$column)
  plot <- if (is_named) {
    plot_named_traits(table, main)
  } else {
    plot_numbered_traits(vctrs::vec_slice(table, order(strength)), main)
  }
  plot + ggplot2::scale_colour_manual(
    paste("At", alpha),
    values = stats::setNames(plot_colours[c("grey", "blue", "green", "red")], labels),
    aesthetics = if (nrow(table) > most_drawn_points) "fill" else "colour",
    guide = ggplot2::guide_legend(override.aes = list(size = 2))
  )
}

# More would take longer to draw one by one than to scan.
most_drawn_points <- 10000L

plot_numbered_traits <- function(table, main) {
  table <- table[c("column", "estimate", "significance")]
  points <- if (nrow(table) > most_drawn_points) {
    points_as_picture(table, range(table$estimate, estimate_range(main), 0))
  } else {
    ggplot2::geom_point(
      ggplot2::aes(.data$column, .data$estimate, colour = .data$significance),
      size = min(1.8, 30 / sqrt(nrow(table))), shape = 16
    )
  }
  ggplot2::ggplot(table) + points +
    ggplot2::expand_limits(
      x = range(table$column), y = range(estimate_range(main), table$estimate, 0)
    ) +
    ggplot2::labs(x = "Trait (column of y)", y = main)
}

points_as_picture <- function(table, limits) {
  size <- c(900, 450)
  pixel <- function(x, from, to, count) round((x - from) / (to - from + 1e-300) * (count - 1))
  across <- pixel(table$column, min(table$column), max(table$column), size[1])
  down <- pixel(-table$estimate, -limits[2], -limits[1], size[2])
  unit <- replace(integer(prod(size)), 1 + across + size[1] * down, as.integer(table$significance))
  kinds <- data.frame(significance = unique(table$significance))
  picture_layer(
    list(new_picture(unit, size[1], c(range(table$column), limits))),
    ggplot2::aes(unit = as.integer(.data$significance), picture = 1, fill = .data$significance),
    kinds
  )
}

estimate_range <- function(main) {
  switch(main, h2 = , estimate = , h2_pattern = c(0, 1), rG = c(-1, 1))
}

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
  counts <- lapply(table[shares], function(x) tabulate(pmin(pmax(ceiling(40 * x), 1), 40), 40))
  values <- data.frame(
    component = in_given_order(rep(shares, each = 40)), share = (1:40 - 0.5) / 40,
    traits = unlist(counts, use.names = FALSE)
  )
  ggplot2::ggplot(
    values, ggplot2::aes(.data$share, fill = .data$component, weight = .data$traits)
  ) +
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
