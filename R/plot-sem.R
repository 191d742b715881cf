#' Plots of a maximum-likelihood twin fit
#'
#' @param x A fit from [twin_sem()].
#' @param type String: what to draw. The default is `"moderation"` for a fit with a moderator,
#'   `"waves"` for a simplex or growth model, and otherwise `"shares"`.
#'
#' * `"shares"`: each share with its profile-likelihood interval. Groups stand side by side.
#' * `"waves"`: the shares against the wave, with a line for each component. The traits are the
#'   waves, in their order. They are spaced by any `times`, or else by the numbers in names such as
#'   `iq5` and `iq12`. Names such as `dep1`, `anx1`, `dep2` and `anx2` give each construct a panel.
#' * `"bars"`: the shares as stacked bars, with a bar for each trait and group. Up to six bars have
#'   room to state the intervals of their larger parts.
#' * `"moderation"`: the variances and the shares over the middle 95% of a moderator's values, with
#'   pointwise intervals. A share can change because the other variances do, so read both.
#' * `"twins"`: twin against co-twin after covariates, by zygosity and `group`, with the observed
#'   correlation. A pair within a group appears in both orders. Categorical traits have their counts
#'   of pairs, unless the fit has other traits too, which are then shown alone.
#' * `"paths"`: the path diagram, with the estimates of [twin_paths()].
#' * `"risk"`, `"concordance"`: for a time to an event, the cumulative risk and the casewise
#'   concordance by zygosity. These and its shares are drawn over time.
#' @param standardized Logical: whether the paths are standardised.
#' @param labels String: what the arrows of a path diagram show. `"intervals"` gives each estimate
#'   its profile-likelihood interval, and `"stars"` marks those whose interval excludes 0. With
#'   either, an arrow is dashed if its interval includes 0. `"estimates"` shows the estimates alone,
#'   and is the quickest. The default is intervals, or stars where intervals would crowd the figure.
#' @param moderator String: the moderator on the x axis. The default is the first.
#' @inheritParams heritability
#' @param ... Must be empty.
#' @section Path diagrams:
#' Boxes are traits, and circles are latent variables. Each small circle is a source of variance 1.
#' Its path is therefore the square root of a variance in [twin_paths()], and the square of a
#' standardised path is a share. A negative variance has no root, and is marked `var`. Two-headed
#' arrows are correlations between sources, and are left out where either source has no variance.
#' A path that the model fixes has no interval and no star.
#'
#' One trait of a classical twin study is drawn in both twins. Any other model is drawn in one
#' person. Each group has a panel, and so has each component where one panel would be crowded.
#'
#' The default model of several traits is drawn with its Cholesky paths. These come from the fit
#' with `bounded = "matrices"`, as the caption says. Wherever several factors load on one trait,
#' their labels stand in a row above it, in the order of the factors, and each is on its own arrow.
#' If the groups share families or parameters, as the sexes do when there are opposite-sex pairs,
#' the diagram has correlated factors instead. Cholesky paths would make such a model's fit depend
#' on the order of the traits.
#'
#' A model that carries two or more constructs through time, such as a cross-lagged model, has a
#' column for each wave and a row for each construct. Names such as `dep1` and `anx2` say which is
#' which. Without such names, list the constructs in the same order at every wave. With three or
#' more constructs, the correlations within a wave are listed below its column.
#'
#' A moderated path has its slopes below it. If the paths are standardised, the slopes are per SD of
#' the moderator. The caption gives any correlation between spouses, or across groups. The text
#' grows with the figure, so save a crowded diagram at a larger size. Three panels above each other
#' need a whole page, as in `ggplot2::ggsave("paths.png", width = 7, height = 9)`.
#' @return A ggplot.
#' @examplesIf requireNamespace("mets", quietly = TRUE)
#' data(twinbmi, package = "mets")
#' fit <- twin_sem(bmi ~ age + gender, twinbmi, id = "tvparnr", zyg = "zyg")
#' plot(fit)
#' plot(fit, type = "twins")
#' plot(fit, type = "paths")
#' plot(update(fit, group = "gender"), type = "bars")
#' plot(update(fit, moderator = ~age))
#' @export
plot.twin_sem <- function(x, type = NULL, level = 0.95, standardized = TRUE, moderator = NULL,
                          labels = NULL, ...) {
  x <- check_method(x, ...)
  plots <- c(leading_kind(x$data)$plots, moderation = "moderation")
  if (plots[["shares"]] == "shares") plots <- c(plots, waves = "waves", bars = "bars")
  type <- type %||% default_plot(x, names(plots))
  if (is_string(type) && type %in% setdiff(names(trait_kinds$timed$plots), names(plots))) {
    abort_heritwin(c(
      "The {.val {type}} plot needs a trait written as {.code Surv(time, status)}.",
      i = "For a diagnosis, {.code summary(fit)$concordance} has the risks and concordances, and
           {.code plot(fit, \"twins\")} draws the counts of pairs."
    ))
  }
  plot <- switch(plots[[check_choice(type, names(plots))]],
    shares = plot_sem_shares(x, level),
    waves = plot_sem_waves(x, level),
    bars = plot_sem_bars(x, level),
    curves = plot_timed(x, type, level),
    moderation = plot_sem_moderation(x, moderator, check_probability(level)),
    scatter = plot_sem_twins(check_has_people(x)),
    counts = plot_sem_counts(x),
    paths = plot_sem_paths(x, check_flag(standardized), labels, check_probability(level))
  )
  standalone_plot(if (x$converged) plot else plot + ggplot2::labs(title = unconverged_banner))
}

default_plot <- function(fit, types) {
  form <- fit$model[["named"]] %||% fit$model$form
  if (!is.null(fit$data$moderators)) {
    "moderation"
  } else if (structure_of(fit$model, form)$is_longitudinal) {
    "waves"
  } else {
    types[1]
  }
}

# The twin pairs that have each trait in both. A pair within a group appears in both orders, and
# one that spans two has the first group's twin first.
twin_pair_values <- function(fit, values) {
  pairs <- relative_pairs(fit$data)
  pairs <- pairs[pairs$relation %in% c("MZ", "DZ", "OS"), ]
  group <- fit$data$people$group
  spans <- setdiff(sort(unique(pairs$group)), levels(group))
  twin <- c(pairs$first, pairs$second)
  other <- c(pairs$second, pairs$first)
  kept <- which(as.integer(group[twin]) <= as.integer(group[other]))
  pairs <- vctrs::vec_rep(vctrs::vec_rep(pairs, 2)[kept, ], ncol(values))
  pairs <- data.frame(
    trait = in_given_order(rep(colnames(values), each = length(kept))),
    zygosity = factor(pairs$relation, union(c("MZ", "DZ"), pairs$relation)),
    group = factor(pairs$group, c(levels(group), spans)), orders = 2 - pairs$group %in% spans,
    twin = as.vector(values[twin[kept], ]), other = as.vector(values[other[kept], ])
  )
  pairs <- pairs[stats::complete.cases(pairs), ]
  if (nrow(pairs) == 0) abort_heritwin("The fit has no complete twin pair to plot.")
  pairs$panel <- pair_panels(pairs)
  # The order of the rows would tell whose values they are.
  `rownames<-`(pairs[order(pairs$twin, pairs$other), ], NULL)
}

pair_panels <- function(pairs) {
  title <- trimws(paste(pairs$zygosity, pairs$group))
  factor(title, unique(title[order(pairs$zygosity, pairs$group)]))
}

spanning_caption <- function(pairs) {
  if (any(pairs$orders == 1)) {
    "Where a pair spans two groups, the first group's twin is on the x axis."
  }
}

plot_sem_twins <- function(fit) {
  residuals <- `colnames<-`(sem_residuals(fit), colnames(fit$data$y))
  residuals <- residuals[, !is_liability(fit$data), drop = FALSE]
  pairs <- twin_pair_values(fit, sweep(residuals, 2, apply(residuals, 2, stats::sd, TRUE), `/`))
  panels <- vctrs::vec_unique(pairs[c("trait", "zygosity", "group", "panel")])
  observed <- observed_correlations(fit)
  panels$r <- observed$observed[match(
    paste(panels$trait, panels$group, panels$zygosity),
    paste(observed$effect, observed$group, observed$relation)
  )]
  ggplot2::ggplot(pairs, ggplot2::aes(.data$twin, .data$other)) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$zygosity),
      size = 0.8, alpha = min(0.7, 12 / sqrt(nrow(pairs) / nrow(panels)))
    ) +
    ggplot2::geom_abline(ggplot2::aes(slope = .data$r, intercept = 0), panels, na.rm = TRUE) +
    ggplot2::geom_text(
      ggplot2::aes(-Inf, Inf, label = sprintf("r = %.2f", .data$r)), panels,
      hjust = -0.2, vjust = 1.6, size = 3.2
    ) +
    list(
      if (ncol(residuals) > 1) ggplot2::facet_grid(trait ~ panel) else ggplot2::facet_wrap("panel")
    ) +
    group_colours(pairs$zygosity) +
    ggplot2::guides(colour = "none") +
    ggplot2::coord_equal() +
    ggplot2::labs(
      x = "Twin (standardised residual)", y = "Co-twin", caption = spanning_caption(pairs)
    ) +
    plot_theme()
}

# A row per panel and two levels of one trait.
pair_counts <- function(pairs, levels) {
  as_level <- function(x) factor(x, seq_along(levels), levels)
  counts <- as.data.frame(table(
    twin = as_level(pairs$twin), other = as_level(pairs$other), panel = droplevels(pairs$panel)
  ))
  counts$pairs <- counts$Freq / pairs$orders[match(counts$panel, pairs$panel)]
  twins <- stats::ave(counts$Freq, counts$twin, counts$panel, FUN = sum)
  counts$share <- counts$Freq / pmax(twins, 1)
  counts
}

plot_sem_counts <- function(fit) {
  pairs <- twin_pair_values(fit, fit$data$y)
  traits <- split(pairs, pairs$trait, drop = TRUE)
  counts <- Map(pair_counts, traits, trait_levels(fit$data)[names(traits)])
  counts <- vctrs::vec_rbind(!!!counts, .names_to = "trait")
  if (length(traits) > 1) counts$panel <- in_given_order(paste0(counts$trait, ": ", counts$panel))
  ggplot2::ggplot(counts, ggplot2::aes(.data$twin, .data$other)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$share), colour = "white", alpha = 0.7) +
    ggplot2::geom_text(ggplot2::aes(label = .data$pairs), size = 3) +
    ggplot2::facet_wrap("panel", scales = "free") +
    ggplot2::scale_fill_gradient(
      low = "white", high = plot_colours[["blue"]], limits = 0:1, breaks = 0:2 / 2
    ) +
    ggplot2::labs(
      x = "Twin", y = "Co-twin", fill = "Share of the column",
      caption = paste(collapse = "\n", c(
        "The numbers count pairs. Either twin could come first, so a pair that differs",
        "counts half on each side of the diagonal.", spanning_caption(pairs)
      ))
    ) +
    plot_theme() +
    ggplot2::theme(aspect.ratio = 1)
}
