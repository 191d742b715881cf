# The shares of a maximum-likelihood fit: as points, against the wave, and as stacked bars.

# The shares. A model of relatives' correlations has none unless it has MZ and DZ twins, and then
# these are the correlations.
plotted_shares <- function(fit, level) {
  table <- heritability(fit, level)
  if (nrow(table) == 0) abort_heritwin("The fit has no share or correlation to plot.")
  is_share <- table$component %in% share_names
  table <- table[is_share | !any(is_share), ]
  replace(table, "component", list(in_given_order(table$component)))
}

component_colours <- function(components) {
  if (all(components %in% share_names)) share_colours() else group_colours(components)
}

# plotted_shares(), with the `source` of each in words, and `whose` it is: a group, and any values
# of the moderators.
labelled_shares <- function(fit, level) {
  shares <- quietly_if_unconverged(fit, plotted_shares(fit, check_probability(level)))
  shares <- plain_table(shares)
  shares$whose <- whose_labels(shares)
  shares$effect <- in_given_order(shares$effect)
  shares$source <- shares$component
  levels(shares$source) <- unname(source_titles(levels(shares$component)))
  shares
}

# Per row of a table of shares, its group and any values of the moderators.
whose_labels <- function(shares) {
  keys <- shares[seq_len(match("component", names(shares)))]
  keys$effect <- keys[["group"]] %||% ""
  keys$group <- NULL
  in_given_order(sub("^, ", "", effect_labels(keys)))
}

# A title such as "height (F)", for each of `name` that has a `group`.
with_group_title <- function(name, group) {
  group <- as.character(group %||% "")
  paste0(name, ifelse(nzchar(group), sprintf(" (%s)", group), ""))
}

source_titles <- function(components) {
  titles <- component_titles[names(share_names)[match(components, share_names)]]
  stats::setNames(ifelse(is.na(titles), components, titles), components)
}

share_axis <- function(shares, level) {
  what <- if (all(shares$component %in% share_names)) "Share of variance" else "Correlation"
  sprintf("%s (%s%% interval)", what, format(100 * level))
}

# Lines at 0 and 1, and each estimate with its interval.
share_points <- function(position) {
  limits <- ggplot2::aes(ymin = .data$lower, ymax = .data$upper)
  list(
    ggplot2::geom_hline(yintercept = 0:1, colour = plot_colours[["grey"]]),
    ggplot2::geom_linerange(limits, position = position, na.rm = TRUE),
    ggplot2::geom_point(size = 2.3, position = position, na.rm = TRUE)
  )
}

# Shapes keep the `keys` of a legend apart in grey print.
key_shapes <- function(keys, labels = keys) {
  shapes <- stats::setNames(rep_len(c(16, 17, 15, 18, 1, 2, 0, 5), length(keys)), keys)
  ggplot2::scale_shape_manual(NULL, values = shapes, limits = keys, labels = labels)
}

# Slants the `labels` of an x axis that is one of `panels` across the page, if they could touch.
slanted_if_crowded <- function(labels, panels = 1) {
  if (panels * length(labels) * (max(nchar(labels, "width")) + 2) > 72) {
    ggplot2::theme(axis.text.x = ggplot2::element_text(angle = 45, hjust = 1))
  }
}

# One trait has one panel. Several have a panel for each component.
plot_sem_shares <- function(fit, level) {
  shares <- labelled_shares(fit, level)
  is_one <- nlevels(shares$effect) == 1
  is_grouped <- nlevels(shares$whose) > 1
  shares$x <- if (is_one) shares$source else shares$effect
  if (is_one) levels(shares$x) <- sub(" ", "\n", levels(shares$x))
  shares$panel <- if (is_one) shares$effect else shares$source
  shares$key <- if (is_grouped) shares$whose else shares$component
  keys <- if (is_grouped) {
    list(
      ggplot2::aes(shape = .data$key), group_colours(shares$key), key_shapes(levels(shares$key))
    )
  } else {
    component_colours(shares$component)
  }
  columns <- if (nlevels(shares$x) > 8) 1 else min(nlevels(shares$panel), 4)
  ggplot2::ggplot(shares, ggplot2::aes(.data$x, .data$estimate, colour = .data$key)) +
    share_points(ggplot2::position_dodge(0.5)) +
    keys +
    ggplot2::facet_wrap("panel", ncol = columns) +
    ggplot2::labs(x = NULL, y = share_axis(shares, level)) +
    plot_theme() +
    if (!is_one) slanted_if_crowded(levels(shares$x), columns)
}

# Each trait's `time`, the `label` of that time, and the `panel` of its construct. Names such as
# dep1, anx1, dep2 and anx2 give several constructs. Otherwise the traits are the waves, in order.
trait_waves <- function(fit) {
  traits <- colnames(fit$data$y)
  parts <- numbered_names(traits)
  is_numbered <- !anyNA(parts) && !anyDuplicated(parts) &&
    all(vctrs::vec_duplicate_detect(parts$stem))
  times <- fit$model[["times"]]
  if (is_numbered && is.null(times) && any(parts$stem != parts$stem[1])) {
    # The w of dep_w1 is no part of the construct's name.
    panel <- sub("(.)[._](w|t|wave|time|age)$", "\\1", parts$stem, ignore.case = TRUE)
    if (length(unique(panel)) < length(unique(parts$stem))) panel <- parts$stem
    return(data.frame(time = parts$number, label = format(parts$number), panel = panel))
  }
  if (is.character(times)) times <- colMeans(fit$data$times, na.rm = TRUE)
  is_rising <- is_numbered && !is.unsorted(parts$number, strictly = TRUE)
  times <- times %||% if (is_rising) parts$number else seq_along(traits)
  data.frame(time = as.vector(times), label = traits, panel = "Waves")
}

# Latent factors, such as the level and the slope, follow the waves in a panel of their own.
plot_sem_waves <- function(fit, level) {
  if (ncol(fit$data$y) < 2) {
    abort_heritwin("This plot needs a trait for each wave, as in {.code cbind(y1, y2, y3) ~ 1}.")
  }
  shares <- labelled_shares(fit, level)
  places <- trait_waves(fit)
  step <- diff(range(places$time)) / max(length(unique(places$time)) - 1, 1)
  factors <- setdiff(levels(shares$effect), colnames(fit$data$y))
  places <- vctrs::vec_rbind(places, vctrs::data_frame(
    time = max(places$time) + step * (2 + seq_along(factors)), label = factors,
    panel = "Latent factors"
  ))
  places$panel <- in_given_order(places$panel)
  row <- match(shares$effect, c(colnames(fit$data$y), factors))
  shares[c("time", "panel")] <- places[row, c("time", "panel")]
  ticks <- places[!duplicated(places$time), ]
  spacing <- ggplot2::position_dodge(min(step / 4, diff(sort(ticks$time))))
  keys <- levels(shares$component)
  mapping <- ggplot2::aes(
    .data$time, .data$estimate, colour = .data$component, shape = .data$component
  )
  ggplot2::ggplot(shares, mapping) +
    share_points(spacing) +
    ggplot2::geom_line(data = shares[row <= ncol(fit$data$y), ], position = spacing, na.rm = TRUE) +
    ggplot2::scale_x_continuous(
      breaks = ticks$time, labels = trimws(ticks$label),
      expand = ggplot2::expansion(add = step / 3)
    ) +
    source_legend(keys, "colour") +
    key_shapes(keys, source_titles(keys)) +
    wave_panels(shares) +
    ggplot2::labs(x = "Wave", y = share_axis(shares, level)) +
    plot_theme() +
    slanted_if_crowded(ticks$label, max(nlevels(shares$whose), nlevels(shares$panel) - 1))
}

source_legend <- function(components, aesthetics) {
  if (!all(components %in% share_names)) {
    return(group_colours(in_given_order(components), aesthetics))
  }
  share_colours(aesthetics, labels = source_titles(components))
}

# Groups stand side by side, unless constructs or factors already do.
wave_panels <- function(shares) {
  is_grouped <- nlevels(shares$whose) > 1
  if (nlevels(shares$panel) > 1) {
    panels <- if (is_grouped) whose ~ panel else ~panel
    ggplot2::facet_grid(panels, scales = "free_x", space = "free_x")
  } else if (is_grouped) {
    ggplot2::facet_wrap("whose")
  }
}

# A bar for each trait, or for each group within a trait's panel.
plot_sem_bars <- function(fit, level) {
  shares <- labelled_shares(fit, level)
  if (!all(shares$component %in% share_names)) {
    abort_heritwin(c(
      "This model estimates only correlations between relatives, and so has no shares to stack.",
      i = "{.code plot(fit)} draws those correlations."
    ))
  }
  is_grouped <- nlevels(shares$whose) > 1
  shares$x <- if (is_grouped) shares$whose else shares$effect
  bars <- nlevels(shares$whose) * nlevels(shares$effect)
  caption <- absent_bars_caption(shares)
  shares <- shares[!is.na(shares$estimate), ]
  shares$text <- bar_labels(shares, bars)
  axis <- if (bars <= most_bars[["intervals"]]) share_axis(shares, level) else "Share of variance"
  ggplot2::ggplot(shares, ggplot2::aes(.data$x, .data$estimate, fill = .data$component)) +
    ggplot2::geom_col(
      position = ggplot2::position_stack(reverse = TRUE), width = 0.85, colour = "white",
      alpha = 0.6
    ) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$text),
      position = ggplot2::position_stack(0.5, reverse = TRUE), size = 2.9, lineheight = 0.9
    ) +
    ggplot2::scale_x_discrete(drop = FALSE) +
    source_legend(levels(shares$component), "fill") +
    list(if (is_grouped) ggplot2::facet_wrap("effect", ncol = max(18 %/% nlevels(shares$x), 1))) +
    ggplot2::labs(x = NULL, y = axis, caption = caption) +
    plot_theme() +
    ggplot2::theme(panel.grid.major.x = ggplot2::element_blank()) +
    slanted_if_crowded(levels(shares$x), min(bars, 18) / nlevels(shares$x))
}

absent_bars_caption <- function(shares) {
  absent <- shares[is.na(shares$estimate), ]
  names <- unique(trimws(paste(absent$effect, sub("(.+)", "(\\1)", absent$whose))))
  if (length(names) > 0) {
    sentence <- "No bar is drawn for %s, whose shares cannot be estimated."
    paste(strwrap(sprintf(sentence, toString(names)), 90), collapse = "\n")
  }
}

# The most bars that are wide enough for each kind of label.
most_bars <- c(intervals = 6, estimates = 18)

# Each part of a bar says as much as it has room for.
bar_labels <- function(shares, bars) {
  size <- abs(shares$estimate)
  limits <- format_interval(NA, shares$lower, shares$upper, 2)
  has_limits <- bars <= most_bars[["intervals"]] & size >= 0.12
  text <- paste0(format_fixed(shares$estimate, 2), ifelse(has_limits, paste0("\n", limits), ""))
  ifelse(bars <= most_bars[["estimates"]] & size >= 0.05, text, "")
}
