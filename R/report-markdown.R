# Text and tables as Markdown that says exactly what they say.

most_report_rows <- 1000L

# The characters that fit across a page of Word, and those at which a cell of words wraps.
page_width <- 104L
wrapped_width <- 26L

column_headings <- c(
  h2 = "h\u00b2", c2 = "c\u00b2", d2 = "d\u00b2", t2 = "t\u00b2", f2 = "f\u00b2",
  e2 = "e\u00b2", H2 = "H\u00b2",
  p_cluster = "p (cluster)", h2_corrected = "Corrected h\u00b2", mean_h2 = "Mean h\u00b2",
  h2_pattern = "Pattern's h\u00b2", x_mm = "x (mm)", y_mm = "y (mm)", z_mm = "z (mm)",
  p.value = "p", p_fdr = "p (FDR)", p_fwe = "p (FWE)", chisq = "Chi-square", std.error = "SE",
  rhat = "R-hat", ess_bulk = "Bulk ESS", ess_tail = "Tail ESS", logLik = "Log-likelihood",
  auc = "AUC", auc_sd = "SD of AUC", trait1 = "Trait 1", trait2 = "Trait 2", mz = "MZ", dz = "DZ",
  sd = "SD", "to change that" = "To change that"
)

# The columns that say what a row is about, even if they hold such numbers as the years of a cohort.
label_columns <- c("result", "effect", "group", "trait", "trait1", "trait2", "zygosity", "relation")

# Every punctuation mark becomes a numeric entity, which no reader of Markdown, YAML or HTML takes
# for markup. A backslash would not do: rmarkdown reads \( as the start of a formula. Letters beyond
# ASCII become entities too, which survive any locale.
markdown_text <- function(x) {
  x <- gsub("[[:space:][:cntrl:]]+", " ", trimws(enc2utf8(as.character(x))))
  marks <- gregexpr("[^0-9A-Za-z ]", x, perl = TRUE)
  regmatches(x, marks) <- lapply(regmatches(x, marks), function(found) {
    sprintf("&#%d;", utf8ToInt(paste(found, collapse = "")))
  })
  x
}

markdown_paragraphs <- function(text) if (length(text) > 0) c(rbind(markdown_text(text), ""))

markdown_heading <- function(text, level) c(paste(strrep("#", level), markdown_text(text)), "")

markdown_warning <- function(lead, text) {
  if (length(text) > 0) c(sprintf("> **%s**", lead), paste(">", markdown_text(text)), "")
}

# A section without any lines `...` has no heading either.
markdown_section <- function(heading, level, ...) {
  lines <- c(...)
  if (length(lines) > 0) c(markdown_heading(heading, level), lines)
}

markdown_tables <- function(tables, level) {
  tables <- Filter(NROW, tables)
  unlist(Map(markdown_table, tables, names(tables), level), use.names = FALSE)
}

markdown_table <- function(table, title, level) {
  table <- journal_table(table)
  shown <- utils::head(table, most_report_rows)
  cells <- unname(Map(c, column_heading(names(shown)), shown))
  number <- "^(unresolved |[-<[]*([0-9][-0-9.,e*]*|Inf)($| \\[| \\(|, |%)|$)"
  is_number <- vapply(shown, function(x) all(grepl(number, x)), TRUE)
  is_number[names(shown) %in% label_columns] <- FALSE
  widths <- 2 + mapply(column_width, cells, is_number)
  blocks <- lapply(column_blocks(widths, is_number), function(columns) {
    rule <- sprintf(ifelse(is_number, "%s:", ":%s"), strrep("-", widths))[columns]
    rows <- do.call(paste, c(lapply(cells[columns], markdown_text), sep = " | "))
    c(paste0("| ", append(rows, paste(rule, collapse = "|"), 1), " |"), "")
  })
  c(
    markdown_heading(title, level), unlist(blocks, use.names = FALSE),
    if (nrow(shown) < nrow(table)) {
      markdown_paragraphs(
        sprintf("The first %s of %s.", format_count(nrow(shown)), count_of(nrow(table), "row"))
      )
    }
  )
}

# Symbols such as rMZ, n and df keep their case.
column_heading <- function(names) {
  is_word <- grepl("^[a-z]{3}[a-z0-9_ ]*$", names)
  words <- sub("^(.)", "\\U\\1", gsub("_", " ", names), perl = TRUE)
  known <- unname(column_headings[names])
  ifelse(is.na(known), ifelse(is_word, words, names), known)
}

# A heading, `cells[1]`, may break between words. A number may not break.
column_width <- function(cells, is_number) {
  longest <- function(text) max(nchar(text, "width"), 3)
  body <- if (is_number) longest(cells[-1]) else min(longest(cells), wrapped_width)
  max(body, longest(strsplit(cells[1], " ")[[1]]) + 1)
}

# A table that is wider than the page continues below, with the columns that name its rows repeated.
column_blocks <- function(widths, is_number) {
  keys <- seq_len(min(max(sum(cumsum(is_number) == 0), 1), 3))
  others <- seq_along(widths)[-keys]
  if (sum(widths) <= page_width || length(others) < 2) {
    return(list(seq_along(widths)))
  }
  room <- page_width - sum(widths[keys])
  for (count in 2:length(others)) {
    blocks <- split(others, ceiling(seq_along(others) * count / length(others)))
    if (all(vapply(blocks, function(block) sum(widths[block]), 0) <= room)) break
  }
  lapply(blocks, function(block) c(keys, block))
}
