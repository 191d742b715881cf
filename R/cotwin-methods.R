# The co-twin control design's tables and plot.

#' @rdname twin_cotwin
#' @export
tidy.twin_cotwin <- function(x, exponentiate = FALSE, ...) {
  table <- check_method(x, ...)$table
  if (check_flag(exponentiate)) {
    if (x$kind == "continuous") abort_heritwin("{.arg exponentiate} is for odds and hazards.")
    table[c("estimate", "lower", "upper")] <- exp(table[c("estimate", "lower", "upper")])
  }
  table
}

#' @rdname twin_cotwin
#' @export
anova.twin_cotwin <- function(object, ...) {
  object <- check_method(object, ...)
  vctrs::vec_rbind(object$differences, object[["ratio"]])
}

#' @rdname twin_cotwin
#' @export
summary.twin_cotwin <- function(object, ...) {
  object <- check_method(object, ...)
  is_ratio <- object$kind != "continuous"
  model <- cotwin_models()[[object$kind]]
  term <- if (anyDuplicated(object$table$comparison)) "term"
  limits <- c("estimate", "lower", "upper", "p.value")
  effects <- tidy(object, is_ratio)
  effects <- effects[c(term, "comparison", "discordant", if (is_ratio) "informative", limits)]
  names(effects)[names(effects) == "estimate"] <- sub(" ", "_", model$measure)
  title <- paste("Co-twin control: the effect of", object$exposure, "on", object$outcome)
  differences <- paste0("Differences between the ", if (is_ratio) "log ", model$measure, "s")
  new_summary(
    object, !!title := effects, !!differences := object$differences[c(term, "comparison", limits)],
    notes = c(
      ratio_sentences(object[["ratio"]], object$level),
      sprintf(
        "%s, by %s. Intervals are %g%%, and tests two-sided.", object$formula, model$method,
        100 * object$level
      ),
      if (is_ratio) {
        paste(
          "Even without confounding, an odds or hazard ratio within pairs lies further from 1 than",
          "the population's does."
        )
      }
    )
  )
}

#' @rdname twin_cotwin
#' @export
plot.twin_cotwin <- function(x, ...) {
  x <- check_method(x, ...)
  is_ratio <- x$kind != "continuous"
  table <- tidy(x, is_ratio)[c("term", "comparison", "estimate", "lower", "upper", "discordant")]
  size <- ifelse(
    startsWith(table$comparison, "within"), count_of(table$discordant, "discordant pair"),
    count_of(x$table$people, "person", "people")
  )
  table$label <- in_given_order(paste0(table$comparison, "\n", size))
  table$term <- in_given_order(table$term)
  comparisons <- c(cotwin_comparisons, "between families")
  table$comparison <- factor(table$comparison, comparisons)
  measure <- cotwin_models()[[x$kind]]$measure
  fills <- stats::setNames(c("grey70", "#9CCBE6", "#3D94C5", "grey45"), comparisons)
  plot <- ggplot2::ggplot(table, ggplot2::aes(.data$label, .data$estimate)) +
    ggplot2::geom_col(
      ggplot2::aes(fill = .data$comparison),
      position = "identity", width = 0.6, na.rm = TRUE
    ) +
    ggplot2::geom_hline(yintercept = as.double(is_ratio)) +
    ggplot2::geom_errorbar(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper),
      width = 0.15, na.rm = TRUE
    ) +
    ggplot2::scale_fill_manual(values = fills, guide = "none") +
    ggplot2::labs(
      x = NULL, y = sprintf("The %s, with its %g%% interval", measure, 100 * x$level),
      subtitle = paste("Effect of", x$exposure, "on", x$outcome)
    ) +
    plot_theme() +
    list(
      if (is_ratio) ggplot2::scale_y_log10(labels = prettyNum),
      if (nlevels(table$term) > 1) ggplot2::facet_wrap("term", ncol = 1, scales = "free_y")
    )
  standalone_plot(plot)
}
