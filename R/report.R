#' Write a report on one result or several
#'
#' Writes one self-contained HTML or Word file, for co-authors who do not use R. It describes the
#' sample, and the method in enough detail for a paper. It then has the tables as journals print
#' them, the plots and the diagnostics. [format()][format.twin_result] gives its main table as a
#' data frame.
#'
#' * A report on a fit from [twin_sem()] opens with Table 1, which has the counts, means and
#'   prevalences by zygosity. Table 1 also has the ages, if the model uses a numeric column with a
#'   name such as `age`, `age_5` or `interview_age`. The results have the observed and the implied
#'   twin correlations, any concordances, the path diagram and the tests of [twin_compare()].
#' * With several traits, that report adds the cross-twin cross-trait correlations, the genetic
#'   correlations, each component's share of every covariance, and the standardised paths. Cholesky
#'   paths come from the fit with `bounded = "matrices"`, as their title says.
#' * A Bayesian report has every prior, the sampler's checks and a posterior predictive check. It
#'   opens with a warning if an effect is unresolved, or if the model plainly misfits.
#' * A list of results gives a chapter for each. One table of all the fits' shares comes first, and
#'   then one Table 1 for all the fits from [twin_sem()].
#'
#' Inside an R Markdown document, `twin_report(fit)` without a `file` puts the same sections in
#' place. RStudio offers such a document under File, New File, R Markdown, From Template, "Twin
#' study report"; `rmarkdown::draft("report.Rmd", "twin-report", "heritwin")` makes it too.
#'
#' Reports need the \pkg{rmarkdown} package and pandoc, which comes with RStudio.
#'
#' @section Privacy:
#' Twin data are often restricted, so a report holds only summaries. It has no id, no row of the
#' data and no plot of individuals. If your registry also forbids small counts, set `min_count`.
#' [twin_privacy] says what is hidden, and which other results hold no one's data.
#'
#' Names and labels from the data appear as plain text.
#'
#' @param fit The result of any analysis in this package, such as [twin_hlm()], [twin_sem()],
#'   [twin_classify()], [twin_side_by_side()] or [twin_plan()], or a list of results. The list's
#'   names head the chapters.
#' @param file String: the path to write, ending in `.html` or `.docx`.
#' @param title String: the report's title. The default names the analysis.
#' @param overwrite Logical: whether to replace an existing file. It is replaced only once the new
#'   report is complete.
#' @param min_count Whole number: the smallest count that the report may show. With 5, counts from
#'   0 to 4 appear as `<5`. All other counts are then rounded to a multiple of 5, so that no hidden
#'   one can be found by subtraction. The default shows every count exactly.
#' @param ... Must be empty.
#' @return The path, invisibly. Without `file`, the sections for knitr to insert.
#' @examplesIf requireNamespace("rmarkdown", quietly = TRUE) && rmarkdown::pandoc_available()
#' people <- twin_simulate(mz = 200, dz = 200, seed = 1)
#' fit <- twin_sem(y ~ 1, people, id = "fam", zyg = "zyg")
#' twin_report(fit, tempfile(fileext = ".html"), title = "A synthetic trait")
#' twin_report(list(ACE = fit, AE = update(fit, type = "ae")), tempfile(fileext = ".docx"))
#' twin_report(fit, tempfile(fileext = ".html"), min_count = 5)
#' @export
twin_report <- function(fit, file = NULL, title = NULL, overwrite = FALSE, min_count = 1, ...) {
  check_no_dots(...)
  results <- check_reported(check_given(fit))
  check_flag(overwrite)
  check_count(min_count, 1, max_rows)
  if (!is.null(title) && !(is_string(title) && grepl("\\S", title))) {
    abort_heritwin("{.arg title} must be one string, and not a blank one.")
  }
  if (is.null(file) && isTRUE(getOption("knitr.in.progress"))) {
    return(report_in_place(lapply(results, report_content, min_count), title))
  }
  extension <- check_report_file(file, overwrite)
  if (!requireNamespace("rmarkdown", quietly = TRUE) || !rmarkdown::pandoc_available()) {
    abort_heritwin(c(
      "A report needs the {.pkg rmarkdown} package and the program pandoc.",
      i = "Run {.code install.packages(\"rmarkdown\")}. RStudio comes with pandoc."
    ))
  }
  local_wait("Making the report")
  chapters <- lapply(results, report_content, min_count)
  title <- title %||% if (length(chapters) == 1) chapters[[1]]$title else "Twin study report"
  rendered <- render_report(chapters, title, extension, withr::local_tempdir())
  # The file may have appeared while the report was being made.
  check_report_file(file, overwrite)
  put_in_place(rendered, file)
  invisible(file)
}

# Returns a list of results.
check_reported <- function(fit) {
  results <- if (rlang::is_bare_list(fit) && length(fit) > 0) fit else list(fit)
  check_size(length(results), max_report_results, "results to report")
  for (result in results) {
    if (!inherits(result, "twin_result")) {
      abort_heritwin(
        "{.arg fit} must be the result of an analysis by heritwin, or a list of them, not
         {.cls {class(result)}}."
      )
    }
    check_format(result)
  }
  results
}

check_report_file <- function(file, overwrite) {
  if (!is_string(file) || !grepl("\\.(html?|docx)$", tolower(file)) || dir.exists(file)) {
    abort_heritwin(
      "{.arg file} must be the path of a file that ends in {.or {.file {c('.html', '.docx')}}}."
    )
  }
  check_new_file(file, overwrite)
  if (endsWith(tolower(file), "docx")) "docx" else "html"
}

check_new_file <- function(file, overwrite) {
  if (file.exists(file) && !overwrite) {
    abort_heritwin("{.file {file}} exists. Choose another name, or set {.code overwrite = TRUE}.")
  }
  if (!dir.exists(dirname(file))) abort_heritwin("There is no folder {.file {dirname(file)}}.")
}

# A full disk can cut a copy short without an error. So the copy is made beside `file` and checked,
# and only then takes its place, in one step.
put_in_place <- function(source, file) {
  # A link keeps pointing to the report, and the report keeps who may read it.
  target <- normalizePath(file, mustWork = FALSE)
  draft <- withr::local_tempfile(pattern = ".heritwin-", tmpdir = dirname(target))
  if (file.create(draft, showWarnings = FALSE) && file.exists(target)) {
    Sys.chmod(draft, file.mode(target), use_umask = FALSE)
  }
  is_whole <- suppressWarnings(file.append(draft, source)) &&
    rlang::hash_file(draft) == rlang::hash_file(source)
  if (!is_whole || !suppressWarnings(file.rename(draft, target))) {
    abort_heritwin(c(
      "Cannot write {.file {file}}. Any file that was there is unchanged.",
      i = "Close it if it is open, check that the disk has room, or choose another path."
    ))
  }
}

# The source is plain Markdown, so nothing in it is ever run as code.
render_report <- function(chapters, title, extension, folder) {
  source <- file.path(folder, "report.md")
  fields <- sprintf("%s: '%s'", c("title", "date"), markdown_text(c(title, format(Sys.Date()))))
  body <- report_markdown(chapters, function(figure) {
    show_wait(the$wait)
    basename(save_figure(figure, tempfile("plot", folder, ".png")))
  })
  writeLines(c("---", fields, "---", "", body), source)
  style <- system.file("report.css", package = "heritwin")
  format <- if (extension == "docx") {
    rmarkdown::word_document(reference_docx = system.file("report.docx", package = "heritwin"))
  } else {
    rmarkdown::html_vignette(
      css = style, highlight = NULL, mathjax = NULL, toc = length(chapters) > 1, toc_depth = 2
    )
  }
  withr::local_options(rmarkdown.html_vignette.check_title = FALSE)
  rethrow_as_heritwin(
    rmarkdown::render(source, format, paste0("report.", extension), quiet = TRUE),
    "Cannot render the report."
  )
}

report_in_place <- function(chapters, title) {
  body <- report_markdown(chapters, function(figure) {
    the$report_plots <- (the$report_plots %||% 0) + 1
    path <- knitr::fig_path(".png", number = paste0("report-", the$report_plots))
    dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
    save_figure(figure, path)
  })
  heading <- if (!is.null(title)) markdown_heading(title, 1)
  knitr::asis_output(paste(c("", heading, body), collapse = "\n"))
}

save_figure <- function(figure, path) {
  ggplot2::ggsave(
    path, figure$plot, width = figure$width, height = figure$height, dpi = 150, bg = "white"
  )
  path
}
