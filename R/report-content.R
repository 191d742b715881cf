# What a report says about a result. report_parts() returns a list with any of
#   title
#   problems, cautions       paragraphs for the top: why the results fail, and what limits them
#   census, samples          who was analysed; `samples` is a data frame, for several fits
#   description              a table_one()
#   rests_on                 counts that the main results give away, whatever else is hidden
#   method, diagnostics      paragraphs of plain text
#   settings                 a list of the arguments that shaped the result
#   tables, checks           data frames named by title, for results and for diagnostics. A column
#                            `fewest` is not shown, and holds the least count that a row gives away
#   figures, check_figures   report_figure()s named by caption, likewise
# None may hold an id or a row of the data. A new kind of result needs no method: its report comes
# from its summary(), its plot() and its `settings`. A method can amend that through NextMethod().

report_content <- function(x, min_count = 1) {
  current <- check_format(x)
  if (min_count > 1 && inherits(current, "twin_describe")) {
    current <- without_small_cells(current, min_count)
  }
  content <- report_parts(current)
  content$analysed <- describe_census(content$census)
  if (identical(x[["format"]] %||% attr(x, "format"), 1L)) {
    content <- replace_text(
      content, no_covariates, "This saved result does not name its covariates."
    )
  }
  if (min_count > 1) content <- without_small_counts(content, current, min_count)
  content$tables <- lapply(Filter(NROW, content$tables), function(x) x[names(x) != "fewest"])
  content$checks <- Filter(NROW, content$checks)
  without_ids(content, id_sources(current))
}

report_parts <- function(x) UseMethod("report_parts")

#' @export
report_parts.default <- function(x) {
  summary <- summary(x)
  list(
    title = names(summary$tables)[1], census = summary$census,
    method = c(describe_method(x), summary$notes), settings = settings_of(x),
    tables = summary$tables, figures = report_figures(x)
  )
}

# Paragraphs from which a reader can write a methods section.
describe_method <- function(x) UseMethod("describe_method")

#' @export
describe_method.default <- function(x) NULL

report_figures <- function(x) UseMethod("report_figures")

#' @export
report_figures.default <- function(x) {
  drawing <- unless_refused(plot(x))
  if (!is.null(drawing)) list(Results = report_figure(drawing))
}

# `rows` counts the lines of text down the figure's side. Sizes are in inches. A figure `has_counts`
# if people can be counted from it.
report_figure <- function(plot, rows = 0, width = 7, height = NULL, has_counts = FALSE) {
  height <- height %||% min(max(3.5, 1.5 + 0.15 * rows), 20)
  list(plot = plot, width = width, height = height, has_counts = has_counts)
}

# Printed lines as one paragraph.
as_sentences <- function(lines) {
  if (length(lines) > 0) paste0(sub("[.]? *$", "", lines), ".", collapse = " ")
}

if_given <- function(sentence, values) if (length(values) > 0) sprintf(sentence, toString(values))

settings_of <- function(x) if (is.data.frame(x)) attr(x, "settings") else x[["settings"]]

# Lines of prose among the settings belong to the method's paragraphs.
settings_table <- function(settings) {
  is_short <- function(value) is.atomic(value) && length(value) %in% 1:10
  shown <- Filter(is_short, settings[names(settings) != "model"])
  text <- vapply(shown, function(value) {
    toString(trimws(paste(names(value), vapply(value, format, "", scientific = FALSE))))
  }, "")
  data.frame(argument = names(text), value = unname(text))
}

# The meaning of the symbols among `components`.
glossary <- function(components) {
  meanings <- c(
    h2 = "the additive genetic share of the variance between people",
    c2 = "the shared environment's share", d2 = "the share of dominance",
    f2 = "the share of cultural transmission from parents, with its covariance with genes",
    t2 = "the share of an environment that co-twins have in common and siblings do not",
    e2 = "the unique environment's share", H2 = "the whole genetic share",
    rMZ = "the MZ twin correlation", rDZ = "the DZ twin correlation",
    rOS = "the correlation of twins of opposite sex",
    Rv = "the SD between trials over the SD between people",
    rG = "the correlation of two traits' additive genetic parts",
    rC = "that of their shared environments", rD = "that of their dominance parts",
    rT = "that of their twin environments", rE = "that of their unique environments",
    rP = "that of their whole values"
  )
  used <- intersect(names(meanings), components)
  if (length(used) > 0) {
    paste0(paste(column_heading(used), "is", meanings[used], collapse = "; "), ".")
  }
}

normal_scores_sentence <-
  "Each trait was first replaced by its normal scores (the inverse-normal transform)."

no_covariates <- "There were no covariates."

describe_covariates <- function(settings, how) {
  if (length(settings) > 0) {
    covariates <- sub("^~ *", "", settings$covariates %||% "1")
    if (covariates == "1") no_covariates else sprintf("The covariates (%s) %s.", covariates, how)
  }
}

# One table of the shares, and one of the other components, from a table of heritability().
heritability_tables <- function(table, title, other_title) {
  shares <- intersect(c(share_names, "H2"), table$component)
  parts <- list(shares, setdiff(table$component, shares))
  names(parts) <- c(title, other_title)
  lapply(Filter(length, parts), journal_table, table = table)
}

#' @export
report_parts.twin_side_by_side <- function(x) {
  shares <- intersect(share_names, x$component)
  parts <- list(shares, setdiff(x$component, shares))
  names(parts) <- c(intervals_title(x), "Other components")
  parts <- Filter(length, parts)
  rows <- 2 * length(parts[[1]]) * length(unique(x$method))
  list(
    title = "Heritability by several methods", samples = attr(x, "samples"),
    method = c(attr(x, "methods"), glossary(x$component)),
    tables = lapply(parts, format, x = x),
    figures = list("Estimates by method" = report_figure(plot(x, parts[[1]]), rows + 6, 8)),
    problems = unconverged_note(x), cautions = unresolved_note(x)
  )
}

#' @export
report_parts.twin_plan <- function(x) {
  plan <- as.data.frame(x)
  inputs <- intersect(c(plan_inputs, "estimator"), names(plan))
  varying <- Filter(function(name) length(unique(plan[[name]])) > 1, inputs)
  part <- function(pattern) {
    columns <- grep(pattern, names(plan), value = TRUE)
    design <- lapply(plan[union(c("mz", "dz"), varying)], format_design)
    if (length(columns) > 0) data.frame(design, plan[columns])
  }
  list(
    title = "Plan for a twin study", method = describe_plan_method(x),
    settings = c(lapply(plan[setdiff(inputs, varying)], unique), settings_of(x)),
    tables = list(
      "Precision and power" = part("^(width_|power_|reached)"), Bias = part("^(attenuation|bias_)")
    ),
    figures = report_figures(x),
    checks = list(
      Replicates = part("^(coverage_.2|replicates|failed|warned)"), Problems = attr(x, "problems")
    )
  )
}

format_design <- function(x) {
  if (is.numeric(x)) vapply(signif(x, 7), format_count, "") else as.character(x)
}

describe_plan_method <- function(plan) {
  is_analytic <- settings_of(plan)$method == "analytic"
  c(
    paste("Results come from", if (is_analytic) "the expected information." else "simulation."),
    summary(plan)$notes,
    "MZ and DZ count families, and trials are per person and condition. The attenuation is the
     factor by which averaging trials shrinks the genetic and the shared environment's shares.",
    glossary(c("h2", "c2", "Rv"))
  )
}
