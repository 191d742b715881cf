# Table 1 as it is printed and drawn.

zygosity_labels <- function(table) trimws(paste(table$zygosity, table[["group"]] %||% ""))

# The two tables, as text: one for the traits with two values, and one for the rest.
describe_tables <- function(x, digits = 2) {
  table <- x$table
  fixed <- function(values, decimals = digits) {
    ifelse(is.na(values), "", sprintf("%.*f", as.integer(decimals), round(values, decimals) + 0))
  }
  counts <- data.frame(
    trait = table$trait, zygosity = zygosity_labels(table), table[c("people", "pairs")],
    singles = fixed(table$singles, 0)
  )
  # Without siblings, the pairs and the singles say it.
  if (!anyNA(table$singles)) counts$people <- NULL
  correlation <- if (!is.null(table[["correlation"]])) {
    list(correlation = format_interval(table$correlation, table$lower, table$upper, digits))
  }
  # A trait in small units needs more decimals, and one in large units fewer.
  spread <- stats::ave(table$sd, table$trait, FUN = function(sd) max(0, sd, na.rm = TRUE))
  decimals <- pmin(pmax(digits - floor(log10(ifelse(spread > 0, spread, 1)) + 0.5), 0), 15)
  is_binary <- !is.na(table$concordant)
  list(
    scores = vctrs::data_frame(
      counts, mean = fixed(table$mean, decimals), sd = fixed(table$sd, decimals), !!!correlation
    )[!is_binary, ],
    binary = vctrs::data_frame(
      counts, percent = fixed(100 * table$prevalence, max(digits - 1, 0)), both = table$concordant,
      one = table$discordant, !!!correlation
    )[is_binary, ]
  )
}

titled_describe_tables <- function(x) {
  tables <- lapply(describe_tables(x), `rownames<-`, NULL)
  names(tables) <- c("The sample, by zygosity", "Traits with two values, by zygosity")
  Filter(nrow, tables)
}

describe_notes <- function(x) {
  binary <- x$levels[lengths(x$levels) == 2]
  ordinal <- names(x$levels)[lengths(x$levels) > 2]
  is_correlated <- !is.null(x$table[["correlation"]])
  has_empty_cell <- any(x$table[c("concordant", "discordant", "unaffected")] == 0, na.rm = TRUE)
  c(
    if (is_correlated) sprintf("Correlations are observed, with %g%% intervals.", 100 * x$level),
    if (length(binary) > 0) {
      paste0(
        "Percent is the prevalence. Both and one count the pairs with that many affected twins, ",
        "where affected is ",
        cli::ansi_collapse(paste(names(binary), "=", vapply(binary, `[`, "", 2)), trunc = 10),
        ".", if (is_correlated) " Those correlations are tetrachoric."
      )
    },
    if (is_correlated && has_empty_cell) no_estimate_note,
    if (length(ordinal) > 0) {
      paste0(
        "Ordered traits have the mean of their levels' numbers",
        if (is_correlated) ", and polychoric correlations", ": ",
        cli::ansi_collapse(ordinal, trunc = 10), "."
      )
    },
    if ("OS" %in% x$table$zygosity) "OS means twins of opposite sex."
  )
}

#' @rdname twin_describe
#' @export
summary.twin_describe <- function(object, ...) {
  object <- check_method(object, ...)
  new_summary(object, !!!titled_describe_tables(object), notes = describe_notes(object))
}

#' @export
print.twin_describe <- function(x, digits = 2, ...) {
  x <- check_method(x, ...)
  tables <- Filter(nrow, describe_tables(x, check_count(digits, 0, 15)))
  print_result(x, "The sample, by zygosity", tables[[1]], digits, describe_notes(x))
  for (table in tables[-1]) {
    writeLines("")
    print_table(table)
  }
  invisible(x)
}

#' @rdname twin_describe
#' @export
plot.twin_describe <- function(x, ...) {
  x <- check_method(x, ...)
  table <- x$table[!is.na(x$table$correlation), ]
  if (nrow(table) == 0) {
    abort_heritwin("No group has a correlation, which needs four pairs and no empty cell.")
  }
  check_size(length(unique(table$trait)), max_plot_panels, "panels to draw", "Take fewer traits.")
  table$label <- down_the_page(zygosity_labels(table))
  table$trait <- in_given_order(table$trait)
  table$zygosity <- in_given_order(table$zygosity)
  mapping <- ggplot2::aes(.data$correlation, .data$label, colour = .data$zygosity)
  plot <- ggplot2::ggplot(table, mapping) +
    ggplot2::geom_vline(xintercept = 0, colour = plot_colours[["grey"]]) +
    ggplot2::geom_linerange(ggplot2::aes(xmin = .data$lower, xmax = .data$upper), na.rm = TRUE) +
    ggplot2::geom_point() +
    group_colours(table$zygosity) +
    ggplot2::facet_wrap("trait") +
    ggplot2::labs(
      x = sprintf("Observed correlation, with its %g%% interval", 100 * x$level), y = NULL
    ) +
    plot_theme() +
    ggplot2::theme(legend.position = "none")
  standalone_plot(plot)
}
