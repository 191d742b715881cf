#' Plot the trade between families and trials
#'
#' A plan with a `target` is drawn as the designs that just reach it, with families against trials.
#' Any other plan is drawn as one result against the number of families, with a line for each
#' number of trials. Other inputs that vary get colours or panels.
#'
#' @param x A result of [twin_plan()].
#' @param measure String: the column to draw, such as `"power_a"` or `"bias_h2"`. The default is the
#'   trade-off for a plan with a target, and otherwise `"width_h2"`, or else the first power.
#' @param ... Must be empty.
#' @return A ggplot.
#' @examples
#' plan <- twin_plan(mz = c(100, 200, 500, 1000), trials = c(20, 100), Rv = c(3, 10))
#' plot(plan)
#' plot(plan, "power_a")
#' @export
plot.twin_plan <- function(x, measure = NULL, ...) {
  check_method(x, ...)
  settings <- attr(x, "settings")
  plan <- as.data.frame(x)
  check_columns(plan_inputs, plan, "x")
  plan$families <- plan$mz + plan$dz
  if (is.null(measure) && !is.null(settings$target)) {
    return(standalone_plot(plot_trade(plan, settings)))
  }
  results <- grep("^(attenuation|bias_|width_|power_|coverage_|r[MD]Z)", names(plan), value = TRUE)
  if (length(results) == 0) abort_heritwin("Every fit of this plan failed, so it has no result.")
  measure <- measure %||% grep("^(width|power)_", results, value = TRUE)[1]
  measure <- check_choice(measure, results)
  across <- if (length(unique(plan$families)) == 1) "trials" else "families"
  inputs <- c(setdiff("trials", across), "Rv", "h2", "c2", "d2", "contrast", "estimator")
  label <- if (measure %in% names(plan_measures)) plan_measures[[measure]] else measure
  label <- sub("^power_.*", "Power", label)
  plot <- plot_designs(plan, across, measure, c(inputs, fixed_group(plan)))
  standalone_plot(plot + ggplot2::labs(y = label, subtitle = test_subtitle(settings, measure)))
}

test_subtitle <- function(settings, measure) {
  if (startsWith(measure, "power")) {
    paste(strwrap(describe_power(settings, measure), 80), collapse = "\n")
  }
}

# Where MZ and DZ families are crossed, a line holds the number of MZ families fixed.
fixed_group <- function(plan) {
  if (vctrs::vec_unique_count(plan[c("mz", "dz")]) > length(unique(plan$mz))) "mz"
}

plot_trade <- function(plan, settings) {
  target <- settings$target
  if (!any(plan$reached)) abort_heritwin("No design reaches the target, so there is none to draw.")
  inputs <- c("Rv", "h2", "c2", "d2", "contrast", if (settings$solve == "trials") fixed_group(plan))
  plot_designs(plan[plan$reached, ], "families", "trials", inputs) +
    ggplot2::scale_y_log10(labels = format_count) +
    ggplot2::labs(
      y = "Trials per condition", title = paste0(plan_measures[[names(target)]], ": ", target),
      subtitle = test_subtitle(settings, names(target)),
      caption = if (!all(plan$reached)) {
        paste("Out of reach:", count_of(sum(!plan$reached), "design"))
      }
    )
}

# The first of `inputs` that varies is coloured, and the others make panels.
plot_designs <- function(plan, x, y, inputs) {
  varying <- Filter(function(name) length(unique(plan[[name]])) > 1, inputs)
  describe <- function(names) {
    parts <- lapply(names, function(name) {
      values <- plan[[name]]
      switch(name,
        estimator = values,
        contrast = ifelse(values, "contrast", "condition"),
        paste(name, signif(values, 4))
      )
    })
    in_given_order(if (length(parts) > 0) do.call(paste, c(parts, sep = ", ")) else "")
  }
  plan$line <- describe(utils::head(varying, 1))
  plan$panel <- describe(varying[-1])
  check_size(nlevels(plan$panel), max_plot_panels, "panels to draw", "Plot some of the rows.")
  # A trait without error has infinitely many trials, which are drawn at the edge.
  shown <- plan[!is.na(plan[[y]]) & (y == "trials" | is.finite(plan[[y]])), ]
  if (nrow(shown) == 0) abort_heritwin("No design has a finite {.field {y}} to draw.")
  on_line <- vctrs::vec_duplicate_detect(shown[c("line", "panel")])
  ggplot2::ggplot(shown, ggplot2::aes(.data[[x]], .data[[y]], colour = .data$line)) +
    ggplot2::geom_line(data = shown[on_line, ]) +
    ggplot2::geom_point() +
    group_colours(shown$line) +
    ggplot2::scale_x_log10(labels = format_count) +
    ggplot2::labs(
      x = c(families = "Families (MZ and DZ)", trials = "Trials per condition")[[x]],
      caption = if (nrow(shown) < nrow(plan)) {
        paste("Not finite, and not drawn:", count_of(nrow(plan) - nrow(shown), "design"))
      }
    ) +
    plot_theme() +
    ggplot2::theme(panel.spacing.x = ggplot2::unit(1.2, "lines")) +
    list(
      if (length(varying) > 1) ggplot2::facet_wrap("panel"),
      if (length(varying) == 0) ggplot2::theme(legend.position = "none")
    )
}
