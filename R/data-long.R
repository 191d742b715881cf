#' From one row per family to one row per person
#'
#' Stacks the columns of a wide twin table, such as `bmi_T1` and `bmi_T2`, into the long layout that
#' the models take.
#'
#' @param data Data frame with one row per family.
#' @param variables Character vector: the names, without their suffixes, of the variables to stack.
#'   The default is every name that has a column for each twin.
#' @param sep String between a name and its member's suffix: `"_T"` for `bmi_T1`, `""` for `bmi1`.
#' @param twins Vector: the twins' suffixes.
#' @param siblings Vector: the suffixes of siblings, such as `c("b", "s")`, or `NULL`.
#' @param zyg String: the zygosity column, in which siblings are labelled `"sib"`. It is needed only
#'   with `siblings`. They get that label in any other column of zygosity labels too.
#' @param id String: the family column. If there is none of that name, it numbers the rows.
#' @param ... Must be empty.
#' @return A data frame with the family id, `member` (the suffix), the stacked variables, and every
#'   other column repeated for each member. A repeated column whose name is taken gets the ending
#'   `_family`. A sibling without any value is taken not to exist. Value labels are kept.
#' @seealso [twin_data] for the tables that are refused.
#' @examples
#' wide <- data.frame(
#'   zyg = c("MZ", "DZ"), bmi_T1 = c(21, 25), bmi_T2 = c(22, 29), bmi_Ts = c(NA, 24)
#' )
#' twin_long(wide, siblings = "s", zyg = "zyg")
#' @export
twin_long <- function(data, variables = NULL, sep = "_T", twins = 1:2, siblings = NULL, zyg = NULL,
                      id = "fam", ...) {
  check_no_dots(...)
  check_data(data)
  if (!is_string(sep)) abort_heritwin("{.arg sep} must be one string, such as {.val _T}.")
  if (!is_string(check_quoted(id))) abort_heritwin("{.arg id} must be one string.")
  check_suffixes(twins, siblings)
  if (length(siblings) > 0 || !is.null(check_quoted(zyg))) check_column(zyg, data)
  variables <- wide_variables(data, variables, paste0(sep, twins))
  check_entered_once(data, variables, paste0(sep, twins[1:2]))
  if (length(siblings) > 0) zyg <- union(zyg, zygosity_columns(data))
  stack_family_members(data, variables, sep, twins, siblings, zyg, id)
}

# Siblings are labelled as such in each of the columns `zyg` that the family shares.
stack_family_members <- function(data, variables, sep, twins, siblings, zyg, id) {
  members <- c(as.character(twins), as.character(siblings))
  for (suffix in sprintf("%s%s", sep, siblings)) {
    if (!any(variables %in% stems_of(suffix, data))) {
      abort_heritwin("None of {.field {variables}} has a column ending in {.val {suffix}}.")
    }
  }
  stacked <- lapply(stats::setNames(nm = variables), function(name) {
    stack_members(data, paste0(name, sep, members))
  })
  row <- rep(seq_len(nrow(data)), length(members))
  member <- factor(rep(members, each = nrow(data)), members)
  is_sibling <- member %in% siblings

  shared <- as.list(data)[!names(data) %in% outer(variables, paste0(sep, members), paste0)]
  shared[[id]] <- shared[[id]] %||% seq_len(nrow(data))
  shared <- lapply(shared, vctrs::vec_slice, row)
  for (name in if (any(is_sibling)) intersect(zyg, names(shared))) {
    shared[[name]] <- replace(zygosity_text(data, name)[row], is_sibling, "sib")
  }
  taken <- names(shared) %in% c("member", variables)
  names(shared)[taken] <- paste0(names(shared)[taken], "_family")
  is_id <- names(shared) %in% id
  long <- vctrs::new_data_frame(c(shared[is_id], list(member = member), shared[!is_id], stacked))
  exists <- !is_sibling | !Reduce(`&`, lapply(stacked, function(x) is.na(unclass(x))))
  vctrs::vec_slice(long, which(exists)[order(row[exists])])
}

check_suffixes <- function(twins, siblings) {
  are_vectors <- is.atomic(twins) && is.atomic(siblings %||% "")
  members <- if (are_vectors) c(as.character(twins), as.character(siblings))
  if (!is_text(members) || length(twins) < 2 || anyDuplicated(members)) {
    abort_heritwin(
      "{.arg twins} and {.arg siblings} must be distinct suffixes, with two for twins."
    )
  }
  check_size(length(members), max_family_size, "suffixes")
  members
}

zygosity_text <- function(data, zyg) value_captions(data[[zyg]], id_column(data, zyg))

stems_of <- function(suffix, data) {
  found <- Filter(is_string, names(data)[endsWith(names(data), suffix) & names(data) != suffix])
  substr(found, 1, nchar(found) - nchar(suffix))
}

wide_variables <- function(data, variables, twins) {
  variables <- check_quoted(variables) %||% Reduce(intersect, lapply(twins, stems_of, data))
  if (!is_text(variables) || length(variables) == 0) {
    abort_heritwin(c(
      "No variable has a column ending in each of {.val {twins}}.",
      i = "{.arg sep} is the text between a name and the twin's suffix. For {.field bmi1} and
           {.field bmi2}, give {.code sep = \"\"}.",
      i = "The data have {.field {names(data)}}."
    ))
  }
  check_columns(as.vector(outer(variables, twins, paste0)), data, "variables")
  unique(variables)
}

stack_members <- function(data, names) {
  stack_columns(lapply(names, function(name) data[[name]] %||% rep(NA, nrow(data))), names)
}

# One column from several, with their value labels. A wholly blank one takes the others' type.
stack_columns <- function(given, names) {
  columns <- Map(given, names, f = function(x, name) {
    x <- plain_column(x, name)
    if (NCOL(x) > 1) abort_heritwin("Column {.field {name}} is a matrix. It must be one column.")
    if (all(is.na(x))) rep(NA, length(x)) else x
  })
  is_ordered <- vapply(columns, is.ordered, TRUE)
  if (any(is_ordered)) {
    levels <- merged_levels(lapply(columns[is_ordered], levels), unique(names))
    columns[is_ordered] <- lapply(columns[is_ordered], ordered, levels)
  }
  is_text <- vapply(columns, is.character, TRUE)
  if (any(is_text) && any(vapply(columns, is.numeric, TRUE))) {
    abort_text_for_numbers(columns[is_text][[1]], names[is_text][1])
  }
  stacked <- tryCatch(do.call(vctrs::vec_c, unname(columns)), vctrs_error = function(error) {
    types <- vapply(columns, function(x) class(x)[1], "") # nolint: object_usage_linter.
    abort_heritwin("Columns {.field {names}} must be of one type, but are {.cls {unique(types)}}.")
  })
  with_value_labels(stacked, unlist(lapply(unname(given), value_labels)))
}

# The one order of all the levels that agrees with each set. Where the sets leave it open, numbers
# and single letters still have an order of their own.
merged_levels <- function(sets, names) {
  if (length(unique(sets)) == 1) {
    return(sets[[1]])
  }
  all_levels <- unique(unlist(sets))
  numbers <- suppressWarnings(as.double(all_levels))
  own_order <- if (!anyNA(numbers)) numbers else if (all(nchar(all_levels) == 1)) all_levels
  natural <- all_levels[order(own_order %||% integer(), method = "radix")]
  agrees <- function(set) identical(set, intersect(natural, set))
  if (all(vapply(sets, agrees, TRUE))) {
    return(natural)
  }
  merged <- character()
  while (length(unlist(sets)) > 0) {
    first <- setdiff(unlist(sets), unlist(lapply(sets, `[`, -1)))
    if (length(first) != 1) {
      abort_heritwin(c(
        "The levels of {.field {names}} do not settle one order of {.val {all_levels}}.",
        i = "Give them all the same levels, as in {.code ordered(x, levels)}."
      ))
    }
    merged <- c(merged, first)
    sets <- lapply(sets, setdiff, first)
  }
  merged
}
