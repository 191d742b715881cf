# Users' columns, of whatever class, as plain R vectors.

check_data <- function(data, arg = rlang::caller_arg(data)) {
  if (!missing(data) && is_covariance_table(data)) {
    abort_heritwin(c(
      "{.arg {arg}} is a covariance or correlation matrix, where raw data are needed.",
      i = "{.fn twin_sem_wide} takes such matrices in {.arg mzData} and {.arg dzData}."
    ))
  }
  if (missing(data) || !is.data.frame(data)) abort_heritwin("{.arg {arg}} must be a data frame.")
  if (nrow(data) == 0) abort_heritwin("{.arg {arg}} has no rows.")
  check_size(nrow(data), max_rows, sprintf("rows in `%s`", arg))
  data
}

# Square and symmetric, or one triangle of that, with or without a column of names.
is_covariance_table <- function(data) {
  is_table <- is.data.frame(data) || is.matrix(data)
  size <- if (is_table) dim(data)
  if (!is_table || size[1] < 2 || !(size[2] - size[1]) %in% 0:1) {
    return(FALSE)
  }
  columns <- Filter(is_plain_numbers, as.list(as.data.frame(data)))
  if (length(columns) != nrow(data)) {
    return(FALSE)
  }
  x <- bind_columns(columns)
  known <- ifelse(is.na(x), t(x), x)
  isTRUE(all(diag(x) > 0, abs(known - t(known)) <= 1e-6 * abs(known)) &&
    all((known^2 < outer(diag(x), diag(x)) & known != round(known))[lower.tri(x)]))
}

# A plain data frame of the named columns, in which every kind of blank is NA.
plain_columns <- function(data, columns) {
  values <- lapply(columns, function(name) plain_column(data[[name]], name))
  vctrs::new_data_frame(stats::setNames(values, columns), n = nrow(data))
}

plain_column <- function(x, name) {
  if (inherits(x, "Surv")) abort_censored(name)
  if (!is.null(attr(x, "as_given"))) attr(x, "as_given") <- NULL
  x <- as_base_type(without_labels(x))
  if (!is.atomic(x) || is.complex(x) || is.raw(x)) {
    abort_heritwin("Column {.field {name}} is {.cls {class(x)}}. It must hold numbers or text.")
  }
  if (is.character(x) && NCOL(x) > 1) {
    abort_heritwin("Column {.field {name}} is a matrix of text. Give each column of it separately.")
  }
  if (is.factor(x)) {
    tidy <- tidy_text(levels(x), name)
    if (!identical(tidy, levels(x))) levels(x) <- tidy
  }
  if (is.character(x)) tidy_text(x, name) else x
}

as_base_type <- function(x) {
  if (inherits(x, "AsIs")) oldClass(x) <- setdiff(oldClass(x), "AsIs")
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (inherits(x, "integer64")) as.double(integer64_as_text(x)) else x
}

is_plain_numbers <- function(x) is.null(attributes(x)) && (is.numeric(x) || is.logical(x))

is_time <- function(x) inherits(x, c("Date", "POSIXct", "difftime"))

abort_censored <- function(name) {
  abort_heritwin(c(
    "{.code {name}} is a censored time to an event, which cannot be used here.",
    i = "Write {.code Surv(time, status)}, on its own, on the left of {.fn twin_sem}'s formula."
  ))
}

# haven's labelled columns keep their codes. Codes that SPSS declares missing become NA.
without_labels <- function(x) {
  if (!inherits(x, "haven_labelled")) {
    return(x)
  }
  codes <- as.vector(unclass(x))
  missing_range <- attr(x, "na_range")
  if (!is.null(missing_range)) codes[codes >= missing_range[1] & codes <= missing_range[2]] <- NA
  replace(codes, codes %in% attr(x, "na_values"), NA)
}

integer64_as_text <- function(x) {
  if (!requireNamespace("bit64", quietly = TRUE)) {
    abort_heritwin("Install the {.pkg bit64} package to use {.cls integer64} columns.")
  }
  as.character(x)
}

tidy_text <- function(x, name) {
  distinct <- unique(as.vector(x))
  if (!all(validEnc(distinct))) {
    abort_heritwin(c(
      "Column {.field {name}} holds text that is not valid in its encoding.",
      i = "Give the file's encoding when you read it, as in {.code fileEncoding = \"latin1\"}."
    ))
  }
  tidy <- gsub("^[\\h\\v]+|[\\h\\v]+$", "", distinct, perl = TRUE)
  tidy[!nzchar(tidy)] <- NA
  if (identical(tidy, distinct)) as.vector(x) else tidy[match(x, distinct)]
}

# Ids as values that are equal exactly when the ids are. Text stays text, so "007" is not "7".
id_column <- function(data, name) as.vector(id_values(data, name))

# The same, but a factor stays one.
id_values <- function(data, name) {
  x <- data[[name]]
  x <- if (inherits(x, "integer64")) integer64_as_text(x) else plain_column(x, name)
  if (NCOL(x) != 1) abort_heritwin("The id column {.field {name}} must not be a matrix.")
  if (is.double(x) && any(abs(unclass(x)) >= 2^53, na.rm = TRUE)) {
    abort_heritwin(c(
      "Column {.field {name}} holds numbers of 2^53 or more, which have lost their last digits.",
      i = "Read the ids as text, as with {.code colClasses = \"character\"}."
    ))
  }
  if (is.factor(x)) x else as.vector(x)
}

format_id <- function(id) if (is.double(id)) sprintf("%.16g", id) else as.character(id)

# A trait, or any other column that must be numbers. NA stays NA.
check_numeric <- function(x, name) {
  if (is.ordered(x) || is.factor(x) && nlevels(x) == 2) {
    abort_heritwin(c(
      "Column {.field {name}} holds categories, such as {.val {levels(x)[1]}}, where numbers are
       needed.",
      i = "{.fn twin_sem} fits a binary or ordered trait as a liability. To take the categories as
           scores, convert them with {.fn as.integer}."
    ))
  }
  if (is.character(x) || is.factor(x)) abort_text_for_numbers(x, name)
  check_magnitude(check_finite(as.double(x), name), name)
}

# Past these sizes, sums of squares overflow or vanish.
check_magnitude <- function(x, name) {
  largest <- max(x, -min(x, 0, na.rm = TRUE), na.rm = TRUE)
  if (largest > 1e140 || largest > 0 && largest < 1e-140) {
    abort_heritwin(c(
      "{.field {name}} is too large or too small to compute with: it reaches {signif(largest, 2)}.",
      i = "Change its units, and set any codes for missing values to NA."
    ))
  }
  x
}

abort_text_for_numbers <- function(x, name, remedy = NULL) {
  values <- distinct_text(x)
  not_numbers <- values[is.na(suppressWarnings(as.double(values)))]
  example <- c(not_numbers, values)[1] # nolint: object_usage_linter.
  abort_heritwin(c(
    "Column {.field {name}} holds text, such as {.val {example}}, where numbers are needed.",
    i = "Read the file with its decimal mark ({.arg dec}) and its missing-value codes
         ({.arg na.strings}), or convert the column to numbers.",
    i = remedy
  ))
}

check_finite <- function(x, name) {
  infinite <- if (is.factor(x)) 0 else sum(is.infinite(x))
  if (infinite > 0) abort_bad_values("{.field {name}} is infinite in {count_of(infinite, 'row')}.")
  x
}

abort_bad_values <- function(message, env = parent.frame()) {
  remedy <- "Correct those values, or set them to NA to leave them out."
  abort_heritwin(c(message, i = remedy), env = env)
}

refuse_rows <- function(bad, values, name, requirement) {
  bad <- which(bad)
  if (length(bad) > 0) {
    abort_bad_values("{.field {name}} must be {requirement}, but is not in
                      {count_of(length(bad), 'row')}, as with {.val {values[bad[1]]}}.")
  }
}

# Judged from the range, which is exact: a mean or an SD has rounding error that depends on the
# processor. Differences in the last few bits are not variation.
varies <- function(x) {
  if (anyNA(x)) x <- x[!is.na(x)]
  length(x) > 0 && max(x) - min(x) > 1e-14 * max(abs(max(x)), abs(min(x)))
}

check_varies <- function(x, name) {
  if (!varies(x)) {
    abort_heritwin(
      "{.field {name}} is constant in the rows analysed, so it has no variance to share out."
    )
  }
  x
}

# A measure that was read as text, or as a factor, would otherwise be fitted as one category per
# value. Numbers in a factor are categories, unless a stray level is what made it a factor.
check_covariate <- function(x, name) {
  if (!is.character(x) && !is.factor(x)) {
    return(check_finite(x, name))
  }
  if (is_misread_measure(x)) {
    abort_text_for_numbers(
      x, name, "If its values are categories, write {.code factor({name})} in the formula."
    )
  }
  x
}

is_misread_measure <- function(x) {
  values <- if (is.character(x) || !is.ordered(x) && nlevels(x) > 5) distinct_text(x)
  if (length(values) <= 5) {
    return(FALSE)
  }
  whole <- grepl("^[-+]?[0-9]+$", values)
  numbers <- whole | grepl("^[-+]?[0-9]*[.,][0-9]+$", values)
  is_mostly_numbers <- sum(numbers) > 5 && mean(numbers) > 0.5
  is_mostly_numbers && if (is.factor(x)) has_stray_level(values) else !all(whole)
}

# A band such as "10+" or a site called "other" is no stray.
has_stray_level <- function(values) {
  text <- values[is.na(suppressWarnings(as.double(values)))]
  stray <- "^(\\W+|\\.[a-z]|#?n[./]?a\\.?|nan|null|#.*!|missing|[-+]?[0-9]*,[0-9]+)$"
  any(grepl(stray, text, ignore.case = TRUE)) ||
    length(values) > 25 && any(says_missing(text))
}

# A factor from the numbers of its `levels`.
coded_factor <- function(codes, levels) {
  `attributes<-`(codes, list(levels = levels, class = "factor"))
}

# As which(arr.ind = TRUE), without the names that take most of its time.
true_cells <- function(x) cbind(row(x)[x], col(x)[x])

# cbind() of a named list, whose names could otherwise be taken for its arguments.
bind_columns <- function(columns) `colnames<-`(do.call(cbind, unname(columns)), names(columns))

# The rows that are `kept`, without a copy if they all are.
keep_rows <- function(x, kept) if (all(kept)) x else vctrs::vec_slice(x, kept)

for_distinct <- function(x, convert) {
  distinct <- unique(x)
  convert(distinct)[match(x, distinct)]
}

# The values that occur, other than NA, as text.
distinct_text <- function(x) {
  values <- as.character(x[first_rows(group_index(if (is.array(x)) c(x) else x))])
  values[!is.na(values)]
}

# Ids as text, for matching two tables.
id_key <- function(name, data) {
  key <- id_column(data, name)
  replace(format_id(key), is.na(key), NA)
}

is_two_valued <- function(x) {
  count <- function(values) sum(is.finite(vctrs::vec_unique(as.vector(values))))
  # The first few values mostly settle it.
  count(x[seq_len(min(length(x), 20))]) <= 2 && count(x) == 2
}

# Keeps facets and axes in the order of the result table.
in_given_order <- function(x) factor(x, unique(x))

# Whether a number is taken for a liability's categories: it has two values, or up to four whole
# ones, as an item scored 0, 1 and 2 has.
has_few_values <- function(x) {
  distinct <- function(values) vctrs::vec_unique(values[is.finite(values)])
  if (length(distinct(x[seq_len(min(length(x), 20))])) > 4) {
    return(FALSE)
  }
  values <- distinct(as.vector(x))
  length(values) == 2 || length(values) %in% 3:4 && all(values == round(values))
}

# A quick look at the first rows, which rules out any measure.
may_be_category <- function(x) {
  NCOL(x) == 1 && vctrs::vec_unique_count(x[seq_len(min(length(x), 200))]) <= 6
}
