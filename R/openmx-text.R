# The pieces of text of which an OpenMx script is made. Users' text enters it only as a quoted
# string, as deparsed code, or as a name from plain_names().

text_code <- function(x) encodeString(as.character(x), quote = '"')

number_code <- function(x) sprintf("%.8g", x)

vector_code <- function(code) {
  if (length(code) == 1) code else paste0("c(", paste(code, collapse = ", "), ")")
}

# Text, numbers or logical values, as code that gives them back.
values_code <- function(x) vector_code(if (is.character(x)) text_code(x) else as.character(x))

column_code <- function(name) sprintf("rows[[%s]]", text_code(name))

# The lines of a raw string, without the first and last line breaks.
code_lines <- function(text) strsplit(trimws(text, whitespace = "\n"), "\n")[[1]]

# Each of the `entries` is some lines. They become the arguments of a call.
listed_code <- function(entries) {
  entries <- Filter(length, entries)
  ends <- rep(c(",", ""), c(length(entries) - 1, 1))
  lines <- unlist(Map(entries, ends, f = function(entry, end) {
    replace(entry, length(entry), paste0(entry[length(entry)], end))
  }), use.names = FALSE)
  indented(lines)
}

indented <- function(lines) paste0(ifelse(nzchar(lines), "  ", ""), lines)

# The `entries`, with a comment above the first.
with_comment <- function(comment, entries) {
  entries <- Filter(length, entries)
  if (length(entries) > 0) entries[[1]] <- c("", paste("#", comment), entries[[1]])
  entries
}

# A data frame of words and numbers, as the argument `text` of read.table().
table_code <- function(table) {
  columns <- Map(function(name, x) format(c(name, as.character(x))), names(table), table)
  paste0("  ", trimws(do.call(paste, c(unname(columns), sep = "  ")), "right"))
}

# Distinct names that OpenMx allows, of ASCII letters, digits and the `separator`.
plain_names <- function(names, separator = "_", start = "v") {
  names <- gsub("[^A-Za-z0-9]+", "_", iconv(enc2utf8(names), "UTF-8", "ASCII", "_"), perl = TRUE)
  names <- gsub("_", separator, substr(trimws(names, whitespace = "_"), 1, 40))
  is_odd <- make.names(names) != names
  make.unique(paste0(ifelse(is_odd, start, ""), names), sep = separator)
}

# The parts of a name, such as a component and a group, of which any may be empty.
joined_name <- function(...) gsub("_+$|(?<=_)_+", "", paste(..., sep = "_"), perl = TRUE)

# What the script calls the model's `variables`, `components`, `groups` and `personal` values. Each
# is a function of our own names.
script_words <- function(built) {
  data <- built$data
  structure <- built$structure
  lookup <- function(names, words) function(x) c(words, "")[match(x, names, length(words) + 1)]
  variables <- unique(structure$variables$name)
  groups <- setdiff(levels(data$people$group), "")
  personal <- colnames(data$times %||% data$moderators$values)
  columns <- plain_names(c(replace(variables, variables == "", "one"), sprintf("by_%s", personal)))
  list(
    variables = lookup(variables, columns[seq_along(variables)]),
    personal = lookup(personal, columns[-seq_along(variables)]),
    components = function(x) gsub(" ", "", x, fixed = TRUE),
    groups = lookup(groups, plain_names(groups, "", "g")),
    any_group = if (length(groups) > 0) "{group}" else "",
    taken = columns
  )
}

cells_function <- r"--(
# A matrix, from a table of its cells that are not 0. Cells with the same label are equal.
cells <- function(name, type, rows, columns, text) {
  given <- read.table(text = text, header = TRUE, colClasses = c(label = "character"))
  at <- cbind(match(given$row, rows), match(given$column, columns))
  filled <- function(values, blank) {
    x <- matrix(blank, length(rows), length(columns))
    x[at] <- values
    if (type == "Symm") x[at[, 2:1, drop = FALSE]] <- values
    x
  }
  mxMatrix(
    type, length(rows), length(columns), free = filled(given$free, FALSE),
    values = filled(given$value, 0), labels = filled(given$label, NA_character_),
    lbound = filled(given$lbound, NA_real_), dimnames = list(rows, columns), name = name
  )
}
)--"

# A call of the script's cells(). `cells` has a `row`, `column`, `label`, `value`, and whether each
# is `free` and `is_bounded`.
matrix_code <- function(name, type, rows, columns, cells) {
  if (NROW(cells) == 0) {
    return(sprintf('mxMatrix("Zero", %d, %d, name = "%s")', length(rows), length(columns), name))
  }
  table <- list(
    row = cells$row, column = cells$column, label = ifelse(is.na(cells$label), "NA", cells$label),
    free = cells$free, value = number_code(cells$value),
    lbound = ifelse(cells$is_bounded, "0", "NA")
  )
  c(
    sprintf('cells("%s", "%s", %s, %s, "', name, type, values_code(rows), values_code(columns)),
    table_code(table), '")'
  )
}

new_cells <- function(row, column, label, value, free = !is.na(label), is_bounded = FALSE) {
  vctrs::data_frame(
    row = row, column = column, label = label, value = value, free = free, is_bounded = is_bounded
  )
}

algebra_code <- function(name, formula, rows = NULL, columns = rows) {
  if (is.null(rows)) {
    return(sprintf('mxAlgebra(%s, name = "%s")', formula, name))
  }
  c(
    sprintf("mxAlgebra(%s,", formula),
    sprintf(
      '  name = "%s", dimnames = list(%s, %s))', name, values_code(rows), values_code(columns)
    )
  )
}

# The sum of matrices, each times its weight.
sum_code <- function(weights, names) {
  terms <- paste0(ifelse(weights == 1, "", paste(number_code(weights), "%x% ")), names)
  paste(terms[weights != 0], collapse = " + ")
}
