# Connectomes as delimited text: a square matrix, with or without the names of its nodes.

text_matrix_header <- function(path) {
  matrix <- read_text_matrix(path)
  list(
    format = "text", extension = ".csv", size = length(matrix), count = 1,
    space = list(dim = dim(matrix), nodes = rownames(matrix))
  )
}

# Has any names of the nodes as its row names.
read_text_matrix <- function(path) {
  lines <- matrix_lines(path)
  last <- lines[length(lines)]
  sep <- Find(function(sep) grepl(sep, last, fixed = TRUE), c("\t", ";", "|", ",")) %||% " "
  if (sep != " ") lines <- without_titles(lines)
  first <- while_reading(path, read_cells(text = paste0(lines[1], "\n"), sep = sep))
  first <- trimws(unlist(first, use.names = FALSE))
  body <- function(lines) {
    while_reading(path, data.table::fread(
      text = c(lines, ""), sep = sep, dec = ".", header = FALSE, fill = TRUE, skip = 0,
      encoding = "UTF-8", na.strings = missing_value_codes, integer64 = "double",
      data.table = FALSE, showProgress = FALSE, nThread = 1
    ))
  }
  has_header <- is_header_line(first, length(lines))
  columns <- body(lines[seq_along(lines) > has_header])
  leading <- without_empty_end(columns[[1]])
  has_names <- any(is_word(leading)) || is_numbering(leading) && ncol(columns) > length(leading)
  values <- square_values(columns[seq_along(columns) > has_names], sep, path)
  names <- if (has_names) trimws(columns[[1]]) else if (has_header) first
  `rownames<-`(values, names[seq_len(nrow(values))])
}

# The first of the `cells` may be a corner, or the name of the first row.
is_header_line <- function(cells, lines) {
  rest <- without_empty_end(cells)[-1]
  has_corner <- cells[1] == "" || is_word(cells[1])
  any(is_word(rest)) || is_numbering(rest) && (has_corner || lines > length(cells))
}

# A title, or a spreadsheet's "sep=;", fills only the first cell of its line.
without_titles <- function(lines) {
  is_title <- function(line) {
    !grepl("[,;\t|][^,;\t|]", line) && is_word(sub("[,;\t|]*$", "", line))
  }
  lines[seq_along(lines) >= Position(Negate(is_title), lines, nomatch = 1)]
}

without_empty_end <- function(cells) cells[seq_len(max(which(cells != ""), 0))]

# Without comments, as MRtrix writes them, and without empty lines.
matrix_lines <- function(path) {
  bytes <- read_whole(path)
  connection <- withr::local_connection(rawConnection(bytes))
  lines <- readLines(connection, warn = FALSE, encoding = "UTF-8")
  if (length(grepRaw(as.raw(0), bytes, fixed = TRUE)) > 0 || !all(validUTF8(lines))) {
    abort_heritwin("{.file {path}} is not text in UTF-8. Save it as that.")
  }
  lines[1] <- sub("^\ufeff", "", lines[1])
  lines <- lines[!is.na(lines) & !grepl("^\\s*(#|$)", lines, perl = TRUE)]
  if (length(lines) < 2) abort_heritwin("{.file {path}} holds no matrix.")
  lines
}

cell_numbers <- function(text) suppressWarnings(as.double(chartr(",", ".", text)))

is_word <- function(cells) {
  if (!is.character(cells)) {
    return(FALSE)
  }
  is.na(cell_numbers(cells)) & !trimws(cells) %in% c(NA, missing_value_codes)
}

# Nodes may be named by their numbers in an atlas.
is_numbering <- function(cells) {
  numbers <- cell_numbers(cells)
  length(numbers) > 1 && !anyNA(numbers) && all(numbers == round(numbers)) &&
    !is.unsorted(numbers, strictly = TRUE)
}

# Spreadsheets can leave empty rows and columns at the end.
square_values <- function(columns, sep, path) {
  is_text <- !vapply(columns, function(x) is.numeric(x) || all(is.na(x)), TRUE)
  columns[is_text] <- lapply(columns[is_text], function(cells) {
    cells <- as.character(cells)
    # In 1,234 the comma could part the thousands or the decimals.
    odd <- is_word(cells) | sep == "," & grepl(",", cells, fixed = TRUE)
    if (any(odd)) abort_heritwin("{.file {path}} has {.val {cells[odd][1]}} in place of a number.")
    cell_numbers(cells)
  })
  values <- matrix(as.double(unlist(columns, use.names = FALSE)), nrow(columns))
  kept <- seq_len(min(dim(values)))
  if (length(kept) < 2 || !all(is.na(values[-kept, ]), is.na(values[, -kept]))) {
    abort_heritwin(c(
      "{.file {path}} has {count_of(nrow(values), 'row')} and {count_of(ncol(values), 'column')} of
       numbers, but a connectome is square.",
      i = "Above the numbers there may be one line, of the nodes' names.",
      i = "For a table with a row per person, read the file and give the data frame as {.arg y}."
    ))
  }
  values[kept, kept]
}

# A spreadsheet would run a name that starts like a formula.
text_matrix_bytes <- function(values, nodes) {
  nodes <- sub("^([=+@\t\r-])", "'\\1", enc2utf8(nodes))
  nodes <- paste0('"', gsub('"', '""', nodes, fixed = TRUE), '"')
  cells <- rbind(c('""', nodes), cbind(nodes, matrix(sprintf("%.7g", values), length(nodes))))
  charToRaw(paste0(apply(cells, 1, paste, collapse = ","), "\n", collapse = ""))
}
