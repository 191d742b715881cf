# The order of a report's sections, as lines of Markdown.

# `chapters` is a list of report_content()s. `link_to(figure)` saves a figure, and returns its path.
report_markdown <- function(chapters, link_to) {
  body <- if (length(chapters) == 1) {
    chapter_markdown(chapters[[1]], 2, link_to)
  } else {
    titles <- rlang::names2(chapters)
    titles[titles == ""] <- vapply(chapters[titles == ""], `[[`, "", "title")
    titles <- paste0(seq_along(titles), ". ", titles)
    parts <- share_sample(chapters)
    c(
      overview_markdown(chapters, titles), sample_markdown(parts$shared, 2),
      unlist(use.names = FALSE, Map(parts$chapters, titles, f = function(content, title) {
        c(markdown_heading(title, 2), chapter_markdown(content, 3, link_to))
      }))
    )
  }
  min_count <- chapters[[1]][["min_count"]]
  if (!is.null(min_count)) body <- c(markdown_paragraphs(rounding_sentence(min_count)), body)
  versions <- sprintf("heritwin %s in R %s", utils::packageVersion("heritwin"), getRversion())
  c(body, markdown_paragraphs(paste0("Made with ", versions, ".")))
}

# The shares of every fit in one table.
overview_markdown <- function(chapters, titles) {
  shares <- Map(function(content, title) {
    table <- if (length(content$tables) > 0) content$tables[[1]]
    if ("effect" %in% names(table) && any(names(table) %in% share_names)) {
      doubts <- c(content$problems, content$cautions)
      data.frame(result = paste0(title, if (length(doubts) > 0) " *"), table)
    }
  }, chapters, titles)
  if (sum(lengths(shares) > 0) < 2) {
    return(NULL)
  }
  table <- vctrs::vec_rbind(!!!unname(shares))
  c(
    markdown_table(table[order(match(names(table), c(share_names, "H2"), 0))], "Overview", 2),
    markdown_paragraphs(paste(
      "Estimates and 95% intervals.",
      if (any(endsWith(table$result, "*"))) "A result marked * has warnings at its chapter's start."
    ))
  )
}

chapter_markdown <- function(content, level, link_to) {
  section <- function(heading, ...) markdown_section(heading, level, ...)
  tables <- function(tables) markdown_tables(tables, level + 1)
  figures <- function(figures) {
    links <- vapply(figures, link_to, "")
    sprintf("![%s](<%s>)\n", markdown_text(names(figures)), links)
  }
  c(
    markdown_warning("Do not rely on these results.", content$problems),
    markdown_warning("Read with care.", content$cautions),
    sample_markdown(content, level),
    section(
      "Method", markdown_paragraphs(content$method),
      tables(list(
        "Choices made by default" = choice_cells(content$census),
        Settings = settings_table(content$settings)
      ))
    ),
    section(
      "Results", tables(utils::head(content$tables, 1)), figures(content$figures),
      tables(content$tables[-1])
    ),
    section(
      "Diagnostics", markdown_paragraphs(content$diagnostics), tables(content$checks),
      figures(content$check_figures)
    )
  )
}
