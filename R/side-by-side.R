#' Set the heritabilities of several fits side by side
#'
#' Gathers fits of the same data by different methods into one table and one plot, as in Figures 2B
#' and 6 of Chen et al. (2025). The plot has a panel per share and effect, and a row per method. A
#' Bayesian fit has its posterior density, with the interval shaded and the estimate dashed. An
#' effect's heading gives its `Rv`, from the first fit that has one. An effect that a fit leaves
#' unresolved has no point estimate.
#'
#' Results are matched by the name of their effect. A model of person means has only one effect, so
#' for that method give a list of fits, as in `list(con = fit1, inc = fit2)`. If every method has a
#' single effect, they all take the name of the first.
#'
#' @param ... For `twin_side_by_side()`, one argument per method, named by its label. Each is a fit,
#'   a table from [heritability()], or a list of these that is named by effect. The `"truth"` of
#'   [twin_simulate()] is taken too, and is drawn as a line through every panel. In `format()`,
#'   `plot()` and the other methods of the result, it must be empty.
#' @param level Number between 0 and 1: the probability of the fits' intervals. A table keeps its
#'   own.
#' @param point,interval Strings: the estimate and interval of Bayesian fits; see [heritability()].
#' @param x A result of `twin_side_by_side()`.
#' @param components Character vector: the components to show. The default is the shares.
#' @param digits Whole number: the decimals to print.
#' @return A data frame of class `twin_side_by_side`, with the columns `method`, `effect`,
#'   `component`, `estimate`, `lower`, `upper` and `status`. `format()` gives the table that is
#'   printed, with a column per method, and `plot()` a ggplot.
#' @seealso [twin_compare()] tests nested models. `vignette("abcd-stroop")` has three effects.
#' @examples
#' # Synthetic data
#' trials <- twin_simulate(mz = 200, dz = 200, trials = 10, Rv = 3, seed = 1)
#' people <- twin_aggregate(trials, "y", id = "fam", person = "subj", pooled = TRUE)
#' on_means <- twin_sem(mean_y ~ 1, people, id = "fam", zyg = "zyg")
#' fits <- twin_side_by_side(
#'   "Truth" = attr(trials, "truth"),
#'   "HLM" = twin_hlm(y ~ 1 + (1 | fam / subj), trials, zyg = "zyg", seed = 1),
#'   "SEM on means" = on_means,
#'   "Adjusted SEM" = heritability(on_means, adjust = people$se_y),
#'   "SEM with known errors" = update(on_means, se = "se_y")
#' )
#' fits
#' plot(fits)
#' @export
twin_side_by_side <- function(..., level = 0.95, point = "median", interval = "eti") {
  entries <- rlang::dots_list(..., .named = TRUE)
  if (length(entries) == 0 || anyDuplicated(names(entries))) {
    abort_heritwin(
      "Give one or more fits, each under a name of its own, as in {.code ACE = fit1, AE = fit2}."
    )
  }
  summary <- list(
    level = check_probability(level), point = check_choice(point, c("median", "mean", "mode")),
    interval = check_choice(interval, c("eti", "hdi"))
  )
  table <- vctrs::vec_rbind(
    !!!Map(method_rows, entries, names(entries), list(summary)), .names_to = "method"
  )
  is_named <- any(vapply(entries, rlang::is_bare_list, TRUE))
  if (!is_named && vctrs::vec_unique_count(table[c("method", "effect")]) == length(entries)) {
    table$effect <- table$effect[1]
  }
  new_result_table(
    table[c("method", "effect", "component", "estimate", "lower", "upper", "status")],
    "twin_side_by_side",
    level = level, truth = unique(table$method[table$is_truth]),
    samples = vctrs::vec_unique(table[!table$is_truth, c("method", "analysed", "left_out")]),
    methods = unique(paste0(table$method, ": ", table$description)),
    densities = vctrs::vec_slice(
      table[c("method", "effect", "component", "density")], lengths(table$density) > 0
    ),
    unconverged = unique(table$method[table$unconverged])
  )
}

method_rows <- function(entry, label, summary) {
  if (!rlang::is_bare_list(entry)) {
    return(fit_rows(entry, label, summary))
  }
  parts <- lapply(entry, fit_rows, label, summary)
  single <- vapply(parts, function(part) length(unique(part$effect)) == 1, TRUE)
  if (length(entry) == 0 || !rlang::is_dictionaryish(entry) || !all(single)) {
    abort_heritwin("The list {.arg {label}} must hold fits of one effect each, named by effect.")
  }
  vctrs::vec_rbind(
    !!!lapply(parts, function(part) part[names(part) != "effect"]), .names_to = "effect"
  )
}

fit_rows <- function(fit, label, summary) {
  columns <- c("effect", "component", "estimate", "lower", "upper")
  is_truth <- is.data.frame(fit) && identical(names(fit), c("effect", "component", "value"))
  if (is_truth) {
    fit <- data.frame(fit[1:2], estimate = fit$value, lower = NA_real_, upper = NA_real_)
  }
  table <- entry_estimates(fit, label, summary, columns)
  table$effect <- effect_labels(table)
  if (vctrs::vec_duplicate_any(table[c("effect", "component")])) {
    abort_heritwin("{.arg {label}} has several rows for one effect and component.")
  }
  table <- data.frame(table[columns], status = table[["status"]] %||% "ok", is_truth)
  table[c("effect", "description")] <- describe_entry(fit, table, summary)
  census <- census_of(fit)
  table$analysed <- if (is.null(census)) "Given as a table, at its own level" else format(census)
  table$left_out <- toString(if (NROW(census$left_out) > 0) format_left_out(census$left_out))
  table$density <- list(NULL)
  if (inherits(fit, "twin_hlm")) {
    table$density <- unname(lapply(share_draws(fit)$draws, draw_density))
  }
  table$unconverged <- isFALSE(fit[["converged"]]) || length(fit[["convergence"]]$problems) > 0
  table
}

entry_estimates <- function(fit, label, summary, columns) {
  if (inherits(fit, "twin_hlm")) {
    heritability(fit, summary$level, summary$point, summary$interval)
  } else if (inherits(fit, c("twin_sem", "twin_falconer"))) {
    heritability(fit, summary$level)
  } else if (is.data.frame(fit) && nrow(fit) > 0 && is_estimate_table(fit, columns)) {
    as.data.frame(fit)
  } else {
    abort_heritwin(c(
      "{.arg {label}} must be a fit, a table from {.fn heritability}, or a named list of these.",
      x = "It is {.cls {class(fit)}}."
    ))
  }
}

# The names of the effects and the method in words, both fit for a report.
describe_entry <- function(fit, table, summary) {
  if (!inherits(fit, "twin_result")) {
    return(list(table$effect, if (table$is_truth[1]) "True values." else "Given as a table."))
  }
  fit <- check_format(fit)
  text <- c(describe_method(fit), if (inherits(fit, "twin_hlm")) describe_summary(summary))
  without_ids(list(effect = table$effect, text = paste(text, collapse = " ")), id_sources(fit))
}

describe_summary <- function(summary) {
  kind <- c(eti = "equal-tailed", hdi = "highest-density")[[summary$interval]]
  sprintf("Estimates are posterior %ss, with %s intervals.", summary$point, kind)
}

is_estimate_table <- function(table, columns) {
  all(columns %in% names(table)) && is.numeric(table$estimate)
}

unconverged_note <- function(x) {
  methods <- attr(x, "unconverged")
  if (length(methods) > 0) paste0("Not converged: ", toString(methods), ".")
}

#' @rdname twin_side_by_side
#' @export
format.twin_side_by_side <- function(x, components = NULL, digits = 2, ...) {
  table <- tidy(check_method(x, ...))
  components <- chosen_components(components, table$component)
  table <- table[table$component %in% components, ]
  methods <- factor(table$method, unique(x$method))
  rows <- order(in_given_order(table$effect), match(table$component, components))
  text <- format_estimates(table, check_count(digits, 0, 15))
  spread_cells(table[rows, c("effect", "component")], methods[rows], text[rows])
}

#' @export
print.twin_side_by_side <- function(x, components = NULL, ...) {
  if (nrow(check_format(x)) == 0) {
    return(NextMethod())
  }
  if (!any(x$component %in% share_names)) components <- components %||% x$component
  table <- format(x, components, ...)
  writeLines(c(intervals_title(x), unconverged_note(x), ""))
  print_table(table)
  print_unresolved_note(x)
  invisible(x)
}

#' @export
summary.twin_side_by_side <- function(object, ...) {
  check_method(object, ...)
  new_summary(object,
    Analysed = attr(object, "samples"),
    !!intervals_title(object) := without_unresolved(tidy(object)),
    notes = c(unconverged_note(object), unresolved_note(object))
  )
}

intervals_title <- function(x) sprintf("Estimates and %s%% intervals", 100 * attr(x, "level"))
