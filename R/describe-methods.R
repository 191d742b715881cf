# Table 1 as it is printed and drawn.

zygosity_labels <- function(table) trimws(paste(table$zygosity, table[["group"]] %||% ""))

fixed_text <- function(values, decimals) {
  ifelse(is.na(values), "", sprintf("%.*f", as.integer(decimals), round(values, decimals) + 0))
}

# A trait in small units needs more decimals, and one in large units fewer.
means_text <- function(table, digits) {
  spread <- stats::ave(table$sd, table$trait, FUN = function(sd) max(0, sd, na.rm = TRUE))
  decimals <- pmin(pmax(digits - floor(log10(ifelse(spread > 0, spread, 1)) + 0.5), 0), 15)
  lapply(table[c("mean", "sd")], fixed_text, decimals)
}

# The tables that have rows, as text and under their titles.
titled_describe_tables <- function(x, digits = 2) {
  table <- x$table
  counts <- data.frame(
    trait = table$trait, zygosity = zygosity_labels(table), people = fixed_text(table$people, 0),
    pairs = table$pairs, singles = fixed_text(table$singles, 0)
  )
  # Without siblings, the pairs and the singles say it.
  if (!anyNA(table$singles)) counts$people <- NULL
  correlation <- if (!is.null(table[["correlation"]])) {
    list(correlation = format_interval(table$correlation, table$lower, table$upper, digits))
  }
  concordance <- if (shows_concordance(x)) list(concordance = fixed_text(table$concordance, digits))
  is_binary <- !is.na(table$concordant)
  unlike <- x[["by_group"]]
  tables <- list(
    "The sample, by zygosity" =
      vctrs::data_frame(counts, !!!means_text(table, digits), !!!correlation)[!is_binary, ],
    "Traits with two values, by zygosity" = vctrs::data_frame(
      counts, percent = fixed_text(100 * table$prevalence, max(digits - 1, 0)),
      both = table$concordant, one = table$discordant, !!!concordance, !!!correlation
    )[is_binary, ],
    "Twins whose co-twin is in another group" = if (!is.null(unlike)) {
      vctrs::data_frame(
        trait = unlike$trait, zygosity = zygosity_labels(unlike), unlike[c("twin", "people")],
        !!!means_text(unlike, digits)
      )
    }
  )
  lapply(Filter(NROW, tables), `rownames<-`, NULL)
}

# The report of a fit has its concordances beside its correlations, and not in Table 1.
shows_concordance <- function(x) {
  !is.null(x$table[["correlation"]]) && !all(is.na(x$table$concordance))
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
        "A twin is affected if ",
        cli::ansi_collapse(paste(names(binary), "=", vapply(binary, `[`, "", 2)), trunc = 10),
        ". Percent is the share of people who are affected, or the prevalence. The column ",
        "\"both\" counts the pairs in which both twins are affected, and \"one\" those in which ",
        "only one is.",
        if (shows_concordance(x)) {
          " The concordance is casewise: the chance that an affected twin's co-twin is affected."
        },
        if (is_correlated) " The correlations of such traits are tetrachoric."
      )
    },
    if (is_correlated && has_empty_cell) no_estimate_note,
    if (length(ordinal) > 0) {
      paste0(
        "The levels of the ordered traits (", cli::ansi_collapse(ordinal, trunc = 10),
        ") are numbered from 1, and the mean and SD are those of the numbers.",
        if (is_correlated) " Their correlations are polychoric."
      )
    },
    if (any(startsWith(x$table$zygosity, "OS"))) "OS means that the two are of opposite sex."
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
  tables <- titled_describe_tables(x, check_count(digits, 0, 15))
  print_result(x, "The sample, by zygosity", tables[[1]], digits, describe_notes(x))
  for (title in names(tables)[-1]) {
    writeLines(c("", paste0(title, ":")))
    print_table(tables[[title]])
  }
  invisible(x)
}

#' @rdname twin_describe
#' @export
plot.twin_describe <- function(x, ...) {
  x <- check_method(x, ...)
  table <- x$table[!is.na(x$table$correlation), ]
  if (nrow(table) == 0) {
    abort_heritwin(c(
      "No group has a correlation to draw.",
      i = "A correlation needs four pairs. For a trait with two values, it also needs a pair with
           both twins affected, a pair with one, and a pair with neither."
    ))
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
