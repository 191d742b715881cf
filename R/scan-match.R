# Which row of a scan's traits is whose.

# The rows of `data`, in order and repeated where `y` alone has rescans, with their rows in `y`.
match_scan_rows <- function(ids, height, data, person) {
  if (is.null(ids) && !is.null(person)) {
    abort_heritwin("{.arg person} is given, but {.arg y} has no row names to match it with.")
  }
  keys <- if (!is.null(ids)) person_keys(ids, data, person)
  if (length(keys) == 0) {
    if (height != nrow(data)) {
      abort_heritwin(c(
        "{.arg y} has {count_of(height, 'row')}, but {.arg data} has {format_count(nrow(data))}.",
        i = "It needs a row per person and a column per trait."
      ))
    }
    return(list(data = seq_len(height), y = seq_len(height)))
  }
  matches <- Map(match_ids, keys, names(keys), list(ids), !is.null(person))
  if (length(unique(matches)) > 1) {
    abort_heritwin(c(
      "The row names of {.arg y} match {.field {names(keys)}} in different orders.",
      i = "Name the column of person ids in {.arg person}."
    ))
  }
  # Subsetting a data frame to align it leaves such row names, and following them would undo that.
  if (is.null(person) && setequal(ids, seq_len(height)) && is.unsorted(matches[[1]]$y, TRUE)) {
    abort_heritwin(c(
      "The row names of {.arg y} are 1 to {height}, in another order than the rows of {.arg data}.",
      i = "If the rows are already aligned, remove the row names. If they are ids, name their column
           of {.arg data} in {.arg person}."
    ))
  }
  c(matches[[1]], list(choice = key_choice(names(keys)[1], person)))
}

key_choice <- function(key, person) {
  if (!is.null(person)) {
    return(NULL)
  }
  place <- if (key == "row names") "the row names of the data" else paste("the column", key)
  new_choice(
    sprintf("The traits' rows are named by the ids in %s.", place),
    "People are matched by those ids, and not by position.", "person = \"<column>\""
  )
}

# An id among the traits would be scanned as one, with the rows matched by position.
check_no_id_among_traits <- function(y, data) {
  shared <- if (is.data.frame(y)) intersect(names(y), names(data))
  ids <- names(possible_keys(vctrs::new_data_frame(as.list(data)[shared], nrow(data))))
  if (length(ids) > 0 && !identical(as.list(y)[ids], as.list(data)[ids])) {
    abort_heritwin(c(
      "{.field {ids[1]}} is in both {.arg y} and {.arg data}, with different values in some rows.",
      i = "If it identifies people, name it in {.arg person}."
    ))
  }
}

# The columns that could be person ids: text or whole numbers, none of them repeated.
possible_keys <- function(data) {
  keys <- lapply(stats::setNames(nm = names(data)), function(name) {
    key <- tryCatch(id_column(data, name), heritwin_error = function(error) NULL)
    known <- key[!is.na(key)]
    is_whole <- !is.double(known) || all(known == round(known))
    if (length(known) > nrow(data) / 2 && is_whole && !anyDuplicated(known)) id_key(name, data)
  })
  Filter(Negate(is.null), keys)
}

# Whatever in `data` best matches `ids`. It is empty if `data` has no ids at all.
person_keys <- function(ids, data, person) {
  if (!is.null(person)) {
    return(lapply(stats::setNames(nm = person), id_key, data))
  }
  keys <- possible_keys(data)
  count_shared <- function(keys) vapply(keys, function(key) sum(trimws(ids) %in% key), 0)
  # Automatic row names count only if they match and no column does.
  numbered <- setequal(ids, rownames(data)) && all(count_shared(keys) <= length(ids) / 2)
  if (numbered || .row_names_info(data) > 0 && any(ids %in% rownames(data))) {
    keys[["row names"]] <- rownames(data)
  }
  shared <- count_shared(keys)
  if (length(keys) > 0 && max(shared) == 0) {
    abort_heritwin(c(
      "The row names of {.arg y}, such as {.val {ids[1]}}, do not match {.field {names(keys)}}.",
      i = "Name the column of person ids in {.arg person}.",
      i = "If the rows are already in the same order, remove the row names."
    ))
  }
  keys[shared == max(shared, 0)]
}

# Numbers that overlap may do so by chance, unless the user `has_named` their column.
match_ids <- function(key, name, ids, has_named) {
  ids <- trimws(ids)
  # R writes the number 100000 as 1e+05 in row names.
  scientific <- grepl("^[0-9.]+e[+][0-9]+$", ids) & !ids %in% key
  ids[scientific] <- format_id(as.double(ids[scientific]))
  if (anyNA(ids)) abort_heritwin("{.arg y} lacks an id in {count_of(sum(is.na(ids)), 'row')}.")
  rows_in <- function(x) tabulate(match(x, x), length(x))[match(key, x, incomparables = NA)]
  in_y <- rows_in(ids)
  in_data <- rows_in(key)
  problems <- list(
    "are in `data` only" = setdiff(key, c(ids, NA)),
    "occur twice in `y`" = if (!has_named) ids[duplicated(ids)],
    "have unequal numbers of rows in the two" = unique(key[which(in_data > 1 & in_data != in_y)]),
    "are in `y` only" = if (!has_named && all(grepl("^[0-9]+$", ids))) setdiff(ids, key)
  )
  for (problem in names(problems)[lengths(problems) > 0]) {
    abort_heritwin(c(
      "The rows of {.arg y} do not match {.field {name}}.",
      x = "{count_of(length(problems[[problem]]), 'id')} {problem}: {.val {problems[[problem]]}}.",
      i = "Give everyone in {.arg data} a row of {.arg y}, and name their column in {.arg person}.
           Further rows of a person are then rescans."
    ))
  }
  rows <- rep(seq_along(key), pmax(in_y / in_data, 1, na.rm = TRUE))
  # A person's first row goes with their first, and so on.
  visits <- function(id) {
    group <- group_index(id)
    vctrs::data_frame(id = id, visit = sequence(tabulate(group))[order(order(group))])
  }
  list(data = rows, y = vctrs::vec_match(visits(key[rows]), visits(ids)))
}
