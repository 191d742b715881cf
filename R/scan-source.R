# Where a scan's traits come from: a matrix, a data frame, an array, a list of matrices, a function
# that loads blocks, or files. `layers` has `y`, and any `se` and `baseline` in the same form.

# `images` has the `mask`, `surface` and `map`. Returns
#   block, functions, loaders or headers    the traits: in place, from the user's functions, from
#                 ours, or in files. The last three are by layer
#   geometry      where the traits lie, or NULL
#   count, names  of the traits. The names may be unknown until the blocks are loaded
#   height, ids   the rows of `y`, and their names or NULL
#   matched       for each row to analyse, its row of `data` and of `y`
#   repeats       whether some value of `person` is there twice
# `names_kin` says that `person` may be there to describe the families.
scan_source <- function(layers, traits, data, person, images, names_kin) {
  y <- layers$y
  layers <- c(layers["y"], Filter(Negate(is.null), layers[-1]))
  if (is.function(y) == is.null(traits)) {
    abort_heritwin(
      "If {.arg y} is a function, {.arg traits} must give the number or the names of the traits.
       Otherwise leave {.arg traits} out."
    )
  }
  has_shape <- is_people_array(y) || is_matrix_list(y)
  unused <- setdiff(names(Filter(Negate(is.null), images)), if (has_shape) "mask")
  if (is_image_paths(y)) {
    source <- image_source(layers, images, data, person, names_kin)
    source$geometry <- with_mask(source$geometry, images$mask)
  } else if (length(unused) > 0) {
    abort_heritwin("{.arg {unused}} can only go with image files, and {.arg y} names none.")
  } else if (is_people_array(y)) {
    source <- array_source(layers, images$mask, nrow(data))
  } else if (has_shape) {
    source <- list_source(layers, images$mask)
  } else {
    if (is.null(person)) check_no_id_among_traits(y, data)
    source <- table_source(layers, traits, person)
  }
  match_source(with_trait_names(source), data, person, names_kin)
}

with_trait_names <- function(source) {
  if (!is.null(source$geometry)) {
    source$names <- source$block$names %||% trait_names(source$geometry)
    source$count <- length(source$names)
  }
  source
}

match_source <- function(source, data, person, names_kin) {
  if (source$height != nrow(data) && source$count == nrow(data) && is.null(source$geometry)) {
    abort_heritwin(c(
      "{.arg y} has a column for each person in {.arg data}, but the people must be its rows.",
      i = "Transpose it, by {.code t(y)}."
    ))
  }
  # Without ids, `person` may still be there for a pedigree or for rescans. path_ids() has checked
  # it against any images.
  repeats <- function(rows) anyDuplicated(id_key(person, data)[rows], incomparables = NA) > 0
  has_other_use <- any(names_kin, !is.null(source$headers), !is.null(person) && repeats(TRUE))
  is_key <- !is.null(source$ids) || !has_other_use
  source$matched <- match_scan_rows(source$ids, source$height, data, if (is_key) person)
  source$repeats <- !is.null(person) && repeats(source$matched$data)
  source
}

table_source <- function(layers, traits, person) {
  for (arg in names(layers)[vapply(layers, is.function, TRUE) != is.function(layers$y)]) {
    abort_heritwin("{.arg y} and {.arg {arg}} must both be functions, or neither.")
  }
  if (!is.function(layers$y)) {
    block <- as_block(layers, person)
    return(c(block[c("ids", "height")], list(block = block, count = length(block$names))))
  }
  count <- if (is.character(traits)) length(traits) else traits
  source <- list(
    functions = layers, person = person, names = if (is.character(traits)) traits,
    count = check_count(count, max = max_scan_traits, arg = "traits")
  )
  c(source, load_block(layers, 1L, person)[c("ids", "height")])
}

# A person's one row of `data` serves each of their rescans.
rows_for_source <- function(data, source) {
  rows <- source$matched$data
  if (length(rows) == nrow(data)) {
    return(data)
  }
  vctrs::vec_slice(vctrs::new_data_frame(as.list(data), nrow(data)), rows)
}

# Adds the `rows` of `y` that the sample analyses, any `rescans` among them as pairs of positions,
# and the count of rows that are `left_out` for belonging to nobody.
with_analysed_rows <- function(source, sample) {
  source$rows <- source$matched$y[sample$rows]
  if (anyNA(source$rows)) {
    abort_heritwin(
      "{count_of(sum(is.na(source$rows)), 'person', 'people')} in {.arg data} lack an id."
    )
  }
  ids <- sample$people$person_id
  if (!is.null(source$ids) && anyDuplicated(ids)) {
    abort_heritwin(c(
      "The id {.val {format_id(ids[anyDuplicated(ids)])}} is in two families of {.arg data}.",
      i = "Rows of {.arg y} can be matched only by ids that are each one person's."
    ))
  }
  later <- which(duplicated(sample$person))
  source$rescans <- cbind(later, match(sample$person[later], sample$person))
  extra <- source$height - sum(!is.na(source$matched$y))
  source$left_out <- if (extra > 0) data.frame(reason = "in y only", rows = as.integer(extra))
  source
}

# A row that a merge has doubled would pass for a rescan without error.
check_rescans_differ <- function(block, rows, rescans) {
  sampled <- unique(round(seq(1, length(block$names), length.out = 20)))
  columns <- lapply(sampled, block_column, block = block, rows = rows)
  is_fine <- function(x) vctrs::vec_unique_count(x) > (length(x) - nrow(rescans)) / 2
  is_copy <- function(x) (x[rescans[, 1]] == x[rescans[, 2]]) %in% TRUE
  same <- lapply(Filter(is_fine, columns), is_copy)
  copies <- sum(Reduce(`&`, same))
  if (copies > 0 && length(same) >= 5 || copies == nrow(rescans) && copies >= 5) {
    abort_heritwin(c(
      "A person's values are repeated exactly in {count_of(copies, 'row')} of {.arg y}.",
      i = "A rescan differs from the first scan. Remove rows that a merge has doubled."
    ))
  }
}

# A matrix as it is, or a data frame as a list of numeric columns.
as_trait_table <- function(x, person, arg) {
  if (inherits(x, "Surv")) abort_censored(arg)
  if (is.data.frame(x)) {
    return(frame_as_trait_table(x, person, arg))
  }
  if (!holds_numbers(x) || length(dim(x)) > 2) {
    abort_heritwin(
      "{.arg {arg}} must give a numeric matrix, a data frame or image files. {.arg y} may also be an
       array or a list of matrices, which {.fn as.matrix} makes of data frames."
    )
  }
  if (!is.matrix(x)) x <- as.matrix(x)
  list(values = x, ids = rownames(x), names = colnames(x), size = dim(x))
}

frame_as_trait_table <- function(x, person, arg) {
  ids <- if (.row_names_info(x) > 0) rownames(x)
  if (any(names(x) %in% person)) ids <- id_key(person, x)
  columns <- as.list(x)[!names(x) %in% person]
  odd <- which(!vapply(columns, is_plain_numbers, TRUE))
  labels <- replace(vector("list", length(columns)), odd, lapply(columns[odd], value_labels))
  columns[odd] <- Map(function(column, name) {
    if (NCOL(column) > 1) abort_heritwin("Column {.field {name}} of {.arg {arg}} is a matrix.")
    column <- plain_column(column, name)
    if (is.character(column) || is.factor(column)) abort_text_for_numbers(column, name)
    as.double(column)
  }, columns[odd], names(columns)[odd])
  list(
    values = columns, labels = labels, ids = ids, names = names(columns),
    size = c(nrow(x), length(columns))
  )
}

# A block has each layer's values, of which it takes the `stored` columns. `columns` are those
# traits' numbers in the scan.
as_block <- function(layers, person, columns = NULL) {
  tables <- Map(as_trait_table, layers, list(person), names(layers))
  if (are_matched_visits(tables$y, tables$baseline)) tables <- aligned_visits(tables)
  y <- tables$y
  if (any(y$size == 0)) abort_heritwin("{.arg y} has no rows or no traits.")
  for (arg in names(tables)[-1]) check_same_table(tables[[arg]], y, arg)
  columns <- columns %||% seq_len(y$size[2])
  c(lapply(tables, `[[`, "values"), list(
    labels = y$labels, ids = y$ids, height = y$size[1], stored = seq_len(y$size[2]),
    columns = columns, names = y$names %||% as.character(columns)
  ))
}

# Whether two visits have ids and the same traits, but other people or another order.
are_matched_visits <- function(y, baseline) {
  has_ids <- function(table) !is.null(table$ids) && !anyDuplicated(table$ids)
  has_ids(y) && has_ids(baseline) && y$size[2] == baseline$size[2] &&
    !identical(y$ids, baseline$ids) && any(y$ids %in% baseline$ids)
}

# Someone who missed a visit has no values in it.
aligned_visits <- function(tables) {
  if (!is.null(tables$se)) check_same_table(tables$se, tables$y, "se")
  ids <- union(tables$y$ids, tables$baseline$ids)
  lapply(tables, function(table) {
    rows <- match(ids, table$ids %||% tables$y$ids)
    values <- table$values
    values <- if (is.list(values)) lapply(values, `[`, rows) else values[rows, , drop = FALSE]
    replace(table, c("values", "ids", "size"), list(values, ids, c(length(ids), table$size[2])))
  })
}

abort_unlike_y <- function(arg) {
  abort_heritwin(c(
    "{.arg {arg}} must have the people and traits of {.arg y}, in the same order.",
    i = if (arg == "baseline") {
      "Matrices and data frames are matched by their ids, if both have them. In any other form, keep
       the people who came to both visits."
    }
  ))
}

check_same_table <- function(other, y, arg) {
  if (is.null(y$ids) && !is.null(other$ids)) {
    abort_heritwin(
      "{.arg {arg}} has row names and {.arg y} has none. Give them to both or neither."
    )
  }
  agree <- function(field) are_same_names(list(y[[field]]), list(other[[field]]))
  if (!agree("size") || !agree("ids") || setequal(y$names, other$names) && !agree("names")) {
    abort_unlike_y(arg)
  }
}

# `loaders` has a function for each layer.
load_block <- function(loaders, columns, person = NULL) {
  layers <- Map(function(loader, arg) {
    rethrow_as_heritwin(
      loader(columns), "{.arg {arg}} failed on columns {min(columns)} to {max(columns)}."
    )
  }, loaders, names(loaders))
  block <- as_block(layers, person, columns)
  if (length(block$stored) != length(columns)) {
    abort_heritwin(
      "{.arg y} returned {length(block$stored)} traits when asked for {length(columns)}."
    )
  }
  block
}
