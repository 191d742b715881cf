# A timed trait's shares, cumulative risk and concordance over age.

plot_timed <- function(fit, type, level) {
  table <- quietly_if_unconverged(fit, timed_curves(fit, type, check_probability(level)))
  what <- c(
    shares = "Share of liability", risk = "Cumulative risk", concordance = "Casewise concordance"
  )[[type]]
  if (type == "shares" && !all(table$curve %in% share_names)) what <- "Correlation of liabilities"
  has_line <- ncol(fit$data$y) > 1
  spacing <- ggplot2::position_dodge(max(diff(range(table$time)) / 30, 0.1))
  plot <- ggplot2::ggplot(table, ggplot2::aes(.data$time, .data$estimate, colour = .data$curve)) +
    list(if (has_line) ggplot2::geom_line(position = spacing, na.rm = TRUE)) +
    ggplot2::geom_pointrange(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper),
      position = spacing, size = 0.3, na.rm = TRUE
    ) +
    ggplot2::expand_limits(y = 0) +
    ggplot2::labs(x = "Time", y = sprintf("%s\n(%s%% interval)", what, format(100 * level))) +
    plot_theme()
  standalone_plot(plot + timed_layers(table, type))
}

timed_curves <- function(fit, type, level) {
  if (type == "shares") {
    table <- plotted_shares(fit, level)
    return(replace(table, "curve", list(table$component)))
  }
  table <- sem_concordance(fit, level, if (type == "risk") "prevalence" else "casewise concordance")
  if (is.null(table)) abort_heritwin("The fit has no relatives whose {type} can be drawn.")
  replace(table, "curve", list(in_given_order(table$zygosity)))
}

timed_layers <- function(table, type) {
  if (type == "shares") {
    panels <- setdiff(names(table), c("effect", "time", "component", "estimate", "lower", "upper"))
    return(list(component_colours(table$curve), ggplot2::facet_wrap(rev(panels))))
  }
  list(
    ggplot2::geom_point(ggplot2::aes(y = .data$observed), shape = 4, size = 2.5, na.rm = TRUE),
    group_colours(table$curve), if (!is.null(table$group)) ggplot2::facet_wrap("group"),
    ggplot2::labs(caption = paste(
      "Dots are what the model implies at the average covariates.",
      "Crosses are counted in the data, with weights that allow for censoring.", sep = "\n"
    ))
  )
}
