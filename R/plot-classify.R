#' @rdname plot-traits
#' @export
plot.twin_classify <- function(x, type = "weights", domains = NULL, ...) {
  check_method(x, ...)
  plot <- switch(check_choice(type, c("weights", "accuracy", "roc", "tuning")),
    weights = plot_by_method(absolute_weights(x, TRUE), domains, "Absolute weight, with its SD"),
    accuracy = plot_accuracy(x$splits),
    roc = plot_roc(x),
    tuning = plot_tuning(x$tuning)
  )
  standalone_plot(plot + ggplot2::labs(caption = leak_note(x$settings$protocol)))
}

plot_accuracy <- function(splits) {
  splits$method <- in_given_order(splits$method)
  ggplot2::ggplot(splits, ggplot2::aes(.data$accuracy)) +
    ggplot2::geom_histogram(binwidth = 0.02, center = 0.5, fill = plot_colours[["blue"]]) +
    ggplot2::geom_vline(xintercept = 0.5, linetype = 2) +
    ggplot2::facet_wrap("method", ncol = 1) +
    ggplot2::labs(x = "Accuracy on the test part", y = "Splits") +
    plot_theme()
}

plot_roc <- function(fit) {
  overall <- glance(fit)
  curves <- rbind(data.frame(method = overall$method, fpr = 0, tpr = 0), fit$roc)
  labels <- sprintf("%s, AUC %.2f", overall$method, overall$auc)
  curves$method <- factor(curves$method, overall$method, labels)
  ggplot2::ggplot(curves, ggplot2::aes(.data$fpr, .data$tpr, colour = .data$method)) +
    ggplot2::geom_abline(colour = plot_colours[["grey"]], linetype = 2) +
    ggplot2::geom_path(linewidth = 0.8) +
    group_colours(curves$method) +
    ggplot2::coord_fixed() +
    ggplot2::labs(x = "DZ pairs taken for MZ", y = "MZ pairs recognised") +
    plot_theme()
}

plot_tuning <- function(tuning) {
  if (is.null(tuning)) {
    abort_heritwin("This fit has no tuning curves. Run {.fn twin_classify} with {.arg tuning} > 0.")
  }
  tuning$value <- factor(tuning$value, labels = sub("Inf", "any", sort(unique(tuning$value))))
  titles <- lettered(c("Trees", "Greatest depth"))
  tuning$setting <- factor(tuning$setting, c("trees", "depth"), titles)
  tuning$mtry <- in_given_order(paste("mtry:", tuning$mtry))
  mapping <- ggplot2::aes(.data$value, .data$accuracy, colour = .data$mtry, group = .data$mtry)
  ggplot2::ggplot(tuning, mapping) +
    ggplot2::geom_line() +
    ggplot2::geom_point() +
    group_colours(tuning$mtry) +
    ggplot2::facet_wrap("setting", scales = "free_x") +
    ggplot2::labs(x = NULL, y = "Out-of-bag balanced accuracy") +
    plot_theme()
}
