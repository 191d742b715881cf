# Delimited files, as studies deliver them and as spreadsheets save them again.

missing_value_codes <- c("", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "NULL", ".")

# Reads the columns that `wanted` lists: per name in the result, the headers that can hold it, the
# preferred one first. Headers match in any letter case. The header row is the first to hold one of
# `wanted[[1]]`. Returns text, with NA for blanks, and without the columns that the file lacks.
read_delimited <- function(path, wanted, arg) {
  check_text_file(path, arg)
  header <- find_header(path, wanted[[1]]) %||% abort_no_header(path, wanted[[1]])
  position <- vapply(wanted, function(names) locate_column(names, header$names, path), 0L)
  position <- position[!is.na(position)]
  columns <- sort(unique(position))
  cells <- while_reading(path, read_cells(
    file = path, sep = header$sep, skip = header$line - 1,
    drop = setdiff(seq_along(header$names), columns)
  ))
  # readLines() sees into a compressed file whatever its name, and fread() does not.
  if (length(cells) < length(columns)) abort_no_header(path, wanted[[1]])
  check_row_widths(cells[-seq_along(columns)], header, path)
  table <- lapply(match(position, columns), function(j) {
    text <- tidy_text(cells[[j]][-1], header$names[columns[j]])
    replace(text, text %in% missing_value_codes, NA)
  })
  table <- vctrs::new_data_frame(stats::setNames(table, names(position)))
  headers <- stats::setNames(header$names[position], names(position))
  # Files that were pasted together repeat their header.
  is_row <- Reduce(`|`, lapply(table, Negate(is.na))) & !table[[1]] %in% headers[[1]]
  structure(
    vctrs::vec_slice(table, is_row),
    source = list(
      path = path, has_semicolons = header$sep == ";", headers = headers,
      lines = header$line + which(is_row)
    )
  )
}

# Short rows are allowed, because spreadsheets leave off empty cells at the end.
read_cells <- function(...) {
  data.table::fread(
    ...,
    header = FALSE, colClasses = "character", na.strings = NULL, fill = TRUE, encoding = "UTF-8",
    data.table = FALSE, showProgress = FALSE
  )
}

# By extension, what to do with a file that is not text.
binary_formats <- c(
  parquet = "Download the TSV version, or read it with {.code arrow::read_parquet()} and save it
             with {.code write.csv()}.",
  xls = "Save the sheet as CSV.", xlsx = "Save the sheet as CSV.", zip = "Unpack it first."
)

check_text_file <- function(path, arg) {
  if (!rlang::is_string(path) || !utils::file_test("-f", path)) {
    abort_heritwin(c(
      "{.arg {arg}} must be the path of a file.",
      x = if (is_string(path)) "There is no file {.file {path}}."
    ))
  }
  format <- tolower(sub(".*[.]", "", path))
  if (format %in% names(binary_formats)) {
    abort_heritwin(c(
      "{.file {path}} is a {.val {format}} file, and this reader takes delimited text.",
      i = binary_formats[[format]]
    ))
  }
  if (file.size(path) == 0) abort_heritwin("{.file {path}} is empty.")
  check_size(file.size(path), max_file_bytes, paste("bytes in", path), "Split the file.")
}

# A stray separator would move every later value one column on. `beyond` holds the cells past the
# last header.
check_row_widths <- function(beyond, header, path) {
  long <- which(Reduce(`|`, lapply(beyond, function(x) !x %in% c("", NA)), FALSE))
  if (length(long) > 0) {
    abort_heritwin(c(
      "Line {header$line + long[1] - 1} of {.file {path}} has more values than there are columns.",
      i = "Look for a separator inside a value, such as a decimal comma, and quote that value."
    ))
  }
}

# Readers warn when they give up on part of a file, which must not pass for a complete read.
while_reading <- function(path, code) {
  problem <- NULL
  result <- withCallingHandlers(
    rethrow_as_heritwin(code, "Cannot read {.file {path}}."),
    warning = function(warning) {
      problem <<- conditionMessage(warning)
      invokeRestart("muffleWarning")
    }
  )
  if (!is.null(problem)) abort_heritwin(c("Cannot read all of {.file {path}}.", x = "{problem}"))
  result
}

# The first line that has one of `keys` among several names, or NULL. A title can mention a key too.
find_header <- function(path, keys) {
  lines <- while_reading(path, readLines(path, 50, warn = FALSE))
  lines <- iconv(lines, "UTF-8", "UTF-8", sub = "?")
  lines[!validUTF8(lines)] <- ""
  mentions <- Reduce(`|`, lapply(bare_header(keys), grepl, bare_header(lines), fixed = TRUE))
  for (line in which(mentions & grepl("[,;|\t]", lines))) {
    header <- split_header(lines[line])
    if (sum(nzchar(header$names)) > 1 && any(bare_header(keys) %in% bare_header(header$names))) {
      return(c(header, line = line))
    }
  }
}

# The `sep` that gives the most `names`. Left to itself, fread() can take the space in ", " for it.
split_header <- function(line) {
  separators <- Filter(function(sep) grepl(sep, line, fixed = TRUE), c("\t", ";", ",", "|"))
  splits <- lapply(separators, function(sep) {
    unlist(suppressWarnings(read_cells(text = paste0(line, "\n"), sep = sep)), use.names = FALSE)
  })
  best <- which.max(lengths(splits))
  list(sep = separators[best], names = trimws(splits[[best]], whitespace = "[\\h\\v\\p{Cf}]"))
}

abort_no_header <- function(path, keys) {
  abort_heritwin(c(
    "{.file {path}} has no column {.or {.field {keys}}}.",
    i = "It must be comma-, semicolon- or tab-separated text in UTF-8, with a row of column names.",
    i = "If the column has another name, give that in {.arg columns}."
  ))
}

bare_header <- function(x) gsub("[ ._-]+", "_", tolower(x))

# A spreadsheet may have ZygosityGT as "Zygosity GT".
without_gaps <- function(x) gsub("_", "", bare_header(x), fixed = TRUE)

locate_column <- function(names, headers, path) {
  for (name in names) {
    found <- which(bare_header(headers) == bare_header(name))
    if (length(found) == 0) found <- which(without_gaps(headers) == without_gaps(name))
    if (length(found) > 1) {
      abort_heritwin("{.file {path}} has several columns called {.field {name}}.")
    }
    if (length(found) == 1) {
      return(found)
    }
  }
  NA_integer_
}

# `columns` maps standard headers to those of the user's files.
rename_wanted <- function(wanted, columns) {
  if (is.null(columns)) {
    return(wanted)
  }
  if (!is_text(columns) || !rlang::is_named(columns)) {
    abort_heritwin(
      "{.arg columns} must be a character vector of your headers, named by the standard ones."
    )
  }
  unknown <- setdiff(names(columns), c(names(wanted), unlist(wanted)))
  if (length(unknown) > 0) {
    abort_heritwin("{.arg columns} renames {.field {unknown}}, which this reader does not use.")
  }
  Map(function(headers, role) {
    unname(c(columns[names(columns) %in% c(role, headers)], headers))
  }, wanted, names(wanted))
}

require_columns <- function(found, wanted, where) {
  absent <- wanted[setdiff(names(wanted), found)]
  if (length(absent) > 0) {
    headers <- vapply(absent, paste, "", collapse = " or ") # nolint: object_usage_linter.
    abort_heritwin(c(
      "Cannot find the {cli::qty(length(absent))}column{?s} {.field {headers}} in {.file {where}}.",
      i = "If a column has another name, give that in {.arg columns}."
    ))
  }
}
