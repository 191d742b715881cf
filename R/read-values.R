# The text that read_delimited() returns, as numbers, codes and ids.

# A column of read_delimited() as numbers, with a decimal point or a decimal comma. A mark that
# could as well separate thousands is trusted only where the file's separator implies it.
parse_numbers <- function(table, name) {
  values <- unique(table[[name]][!is.na(table[[name]])])
  refuse <- function(value, problem) {
    abort_for_column(
      table, name, "{.val {value[1]}}, which {problem}",
      "Save plain numbers without thousands separators or units, and leave gaps empty."
    )
  }
  numbers <- suppressWarnings(as.double(chartr(",\u2212", ".-", values)))
  if (!all(is.finite(numbers))) refuse(values[!is.finite(numbers)], "is not a number")
  marked <- lapply(c(point = ".", comma = ","), grep, values, fixed = TRUE, value = TRUE)
  if (all(lengths(marked) > 0)) refuse(marked$comma, "has a comma where others have a point")
  doubtful <- marked[[if (attr(table, "source")$has_semicolons) "point" else "comma"]]
  if (length(doubtful) > 0 && all(grepl("^-?[1-9][0-9]{0,2}[.,][0-9]{3}$", doubtful))) {
    refuse(doubtful, "could be a decimal or thousands")
  }
  numbers[match(table[[name]], values)]
}

# A column of read_delimited() translated by `codes`, whose names are in lower case.
parse_codes <- function(table, name, codes) {
  values <- for_distinct(table[[name]], function(x) {
    x <- chartr("\u2212", "-", tolower(x))
    # A spreadsheet's number format can write 1 as 1.00 or 1E+00.
    is_formatted <- grepl("^-?[0-9]+([.,]0+|([.,][0-9]+)?e\\+[0-9]+)$", x)
    replace(x, is_formatted, as.character(as.double(chartr(",", ".", x[is_formatted]))))
  })
  unknown <- unique(table[[name]][!is.na(values) & !values %in% names(codes)])
  if (length(unknown) > 0) {
    abort_for_column(table, name, "{.val {unknown}}", "The codes are {.val {names(codes)}}.")
  }
  unname(codes[values])
}

# A spreadsheet shows a long number as 1.23E+11 and saves it so, which merges distinct ids. So do
# its errors, such as #REF!, and the #### of a column that is too narrow.
parse_ids <- function(table, name) {
  ids <- table[[name]]
  errors <- grep("^#(#+|[[:alpha:]/0]+[!?])$", unique(ids), value = TRUE)
  if (length(errors) > 0) {
    abort_for_column(
      table, name, "a spreadsheet's error, {.val {errors[1]}}, in the place of an id",
      "Restore the id from the original file."
    )
  }
  rounded <- grep("^[0-9]([.,][0-9]+)?[eE]\\+[0-9]+$", unique(ids), value = TRUE)
  if (length(rounded) > 0) {
    abort_for_column(
      table, name, "ids that a spreadsheet has rounded, such as {.val {rounded[1]}}",
      "Use the original file, or import the column as text."
    )
  }
  sub("^([0-9]+)[.,]0{1,2}$", "\\1", ids)
}

# `holds` and `remedy` are templates, evaluated in the caller.
abort_for_column <- function(table, name, holds, remedy) {
  source <- attr(table, "source")
  env <- rlang::env(parent.frame(), header = source$headers[[name]], path = source$path)
  message <- paste0("Column {.field {header}} of {.file {path}} holds ", holds, ".")
  abort_heritwin(c(message, i = remedy), env = env)
}
