# People and pairs who are in the data twice. Twins often are alike, and in a table of few columns
# identical, so a repeat is refused only where chance cannot explain it.

# These `rows` of the first hundred ordinary columns, as bare vectors.
comparable_columns <- function(columns, rows = TRUE) {
  is_ordinary <- function(x) is.atomic(x) && is.null(dim(x)) && !is.complex(x) && !is.raw(x)
  lapply(utils::head(Filter(is_ordinary, as.list(columns)), 100), function(x) {
    (if (is.factor(x) || inherits(x, "integer64")) as.character(x) else as.vector(unclass(x)))[rows]
  })
}

# A merge that doubles a twin's row makes triplets. The ordinary pairs show how often two people
# agree, in a whole row or in one finely measured column, and larger sets must not do so far more.
check_no_repeated_people <- function(rows, data) {
  set <- group_index(rows$family_id, rows$zygosity)
  size <- tabulate(set)[set]
  is_sibling <- has_zygosity(rows$zygosity, "sibling")
  in_larger <- size + is_sibling > 2L
  in_pair <- if (any(in_larger)) size == 2L & !is_sibling
  if (sum(in_pair) < 20) {
    return(invisible())
  }
  columns <- comparable_columns(data, rows$row)
  codes <- lapply(columns, group_index)
  is_fine <- vapply(codes, max, 0L) > 20
  keys <- Map(codes[is_fine], columns[is_fine], f = function(code, x) {
    replace(code, if (is.character(x)) x %in% c("", NA) else is.na(x), NA)
  })
  tests <- lapply(keys, repeat_test, set, in_pair, in_larger)
  # A row without any of the values that tell twins apart is no one's copy.
  co_twin <- first_rows(set)[set]
  second <- which(in_pair & co_twin != seq_along(set))
  telling <- vapply(columns, function(x) sum(x[second] == x[co_twin[second]], na.rm = TRUE), 0) <
    0.9 * length(second)
  is_blank <- Reduce(`&`, lapply(columns[telling], is.na), TRUE)
  whole_row <- replace(do.call(group_index, unname(codes)), is_blank, NA)
  tests <- c(tests, list(repeat_test(whole_row, set, in_pair, in_larger, is_fine = FALSE)))
  worst <- tests[[which.min(vapply(tests, `[[`, 0, "p"))]]
  if (worst$p * length(tests) < 0.002) {
    abort_for_families(
      rows$family_id[worst$repeated], "the same person seems to have two rows",
      "Keep one row per person. A merge doubles a row whose key is twice in the other table."
    )
  }
}

# The chance `p` of so many `repeated` rows in the larger sets, if their members agree in `key` up
# to three times as often as pairs do.
repeat_test <- function(key, set, in_pair, in_larger, is_fine = TRUE) {
  repeated <- duplicated(group_index(set, key)) & !is.na(key)
  comparisons <- function(among) sum(choose(tabulate(set[among & !is.na(key)]), 2))
  pairs <- comparisons(in_pair)
  agreeing <- sum(repeated & in_pair)
  if (pairs < 10) {
    return(list(p = 1))
  }
  # Where no pair agrees, the rarity of agreement between strangers says how rare it is.
  if (agreeing == 0 && is_fine) {
    strangers <- tabulate(key[!repeated])
    pairs <- pairs + choose(sum(strangers), 2) / (1 + sum(choose(strangers, 2))) / 5
  }
  larger <- 3 * comparisons(in_larger)
  sets <- length(unique(set[repeated & in_larger]))
  p <- stats::pbinom(sets - 1, sets + agreeing, larger / (larger + pairs), lower.tail = FALSE)
  list(p = p, repeated = repeated & in_larger)
}

# A double-entered table has every pair twice, with the twins swapped. It shows in the `variables`
# analysed, or where those are coarse, beside a family id or among all the twins' variables.
check_entered_once <- function(data, variables, suffixes) {
  every <- Reduce(intersect, lapply(suffixes, stems_of, data))
  shared <- comparable_columns(as.list(data)[!names(data) %in% outer(every, suffixes, paste0)])
  ids <- Filter(function(x) vctrs::vec_unique_count(x) > 20 && anyDuplicated(x) > 0, shared)
  own <- pair_keys(data, variables, suffixes)
  candidates <- c(
    list(own, pair_keys(data, every, suffixes)),
    lapply(ids, function(id) matrix(group_index(c(own), c(id, id)), ncol = 2) + 0 * own)
  )
  if (any(vapply(candidates, is_mirrored, TRUE))) {
    abort_heritwin(c(
      "The data are double-entered: pairs are there twice, with the twins swapped.",
      i = "Keep one row per pair. The models use both twins of a row."
    ))
  }
  check_no_doubled_pairs(data, variables, suffixes, shared)
}

# A rows x 2 matrix of integers that are equal where twins have the same values, and NA for none.
pair_keys <- function(data, variables, suffixes) {
  values <- lapply(utils::head(variables, 20), function(name) {
    unlist(comparable_columns(as.list(data)[paste0(name, suffixes)]), use.names = FALSE)
  })
  values <- Filter(function(x) length(x) == 2 * nrow(data), values)
  key <- do.call(group_index, c(values, list(integer(2 * nrow(data)))))
  matrix(replace(key, Reduce(`&`, lapply(values, is.na), TRUE), NA), ncol = 2)
}

# By chance, a kind of pair is exactly as frequent as its mirror image at most a third of the time.
is_mirrored <- function(keys) {
  keys <- keys[which(keys[, 1] != keys[, 2]), , drop = FALSE]
  if (nrow(keys) < 20) {
    return(FALSE)
  }
  kind <- group_index(pmin(keys[, 1], keys[, 2]), pmax(keys[, 1], keys[, 2]))
  # A table of counts has a row for each combination of a few values.
  counts <- tabulate(kind)
  is_grid <- length(counts) > choose(vctrs::vec_unique_count(c(keys)), 2) / 2 &&
    max(counts) <= 2 * stats::median(counts)
  balanced <- group_sums(sign(keys[, 1] - keys[, 2]), kind) == 0
  !is_grid && stats::pbinom(sum(balanced) - 1, length(balanced), 1 / 3, lower.tail = FALSE) < 1e-6
}

# A merge doubles rows as they are. Each search returns the rows that copy an earlier one, or NULL
# if chance explains them. `shared` holds the columns that are not the twins' own.
check_no_doubled_pairs <- function(data, variables, suffixes, shared) {
  measures <- lapply(utils::head(variables, 20), twin_ranks, data, suffixes)
  measures <- Filter(tells_twins_apart, measures)
  if (length(measures) == 0) {
    return(invisible())
  }
  keys <- pair_keys(data, variables, suffixes)
  pair <- group_index(keys[, 1], keys[, 2])
  row <- do.call(group_index, c(list(pair), unname(comparable_columns(data))))
  copies <- copies_of_every_row(row) %||%
    unlist(lapply(measures, copies_of_rare_values, pair)) %||%
    unlist(lapply(shared, copies_under_one_id, row, measures))
  if (length(copies) > 0) {
    same <- if (duplicated(row)[copies[1]]) row else pair
    rows <- row.names(data)[same == same[copies[1]]] # nolint: object_usage_linter.
    abort_heritwin(c(
      "Pairs seem to be in the data twice: more rows repeat another than chance explains, as row
       {rows[2]} does row {rows[1]}.",
      i = "Keep one row per pair. A merge doubles a row whose key is twice in the other table."
    ))
  }
}

# A rows x 2 matrix of one variable's ranks, or NULL.
twin_ranks <- function(name, data, suffixes) {
  x <- unlist(comparable_columns(as.list(data)[paste0(name, suffixes)]), use.names = FALSE)
  if (length(x) == 2 * nrow(data)) {
    matrix(vctrs::vec_rank(x, ties = "dense", incomplete = "na"), ncol = 2)
  }
}

# Where one twin's value all but fixes the other's, as with age, two matches are no rarer than one.
tells_twins_apart <- function(ranks) {
  ranks <- if (!is.null(ranks)) stats::na.omit(ranks)
  NROW(ranks) >= 20 && all(columns_vary(ranks)) && abs(stats::cor(ranks)[2]) < 0.98
}

# By chance, at most half of the kinds of row are there an even number of times.
copies_of_every_row <- function(row) {
  counts <- tabulate(row)
  times <- which.max(tabulate(counts))
  if (times > 1 && length(counts) >= 25 && mean(counts %% times == 0) > 0.95) which(duplicated(row))
}

# Two values that few others have should not meet twice. Chance is taken as ten times that for
# unrelated twins, and grows with the rows that repeat these values but not the whole `pair`.
copies_of_rare_values <- function(ranks, pair) {
  rows <- which(ranks[, 1] != ranks[, 2])
  kind <- group_index(ranks[rows, 1], ranks[rows, 2])
  others <- function(twin) {
    value <- ranks[rows, twin]
    tabulate(value)[value] - tabulate(kind)[kind] + 0.5
  }
  # In a tail, the co-twin has only the few neighbouring values to take.
  neighbours <- 4 * stats::median(abs(ranks[rows, 1] - ranks[rows, 2]))
  chance <- pmax(others(1) * others(2) / length(rows), pmin(others(1), others(2)) / neighbours)
  is_rare <- chance < 0.02 & tabulate(kind)[kind] < length(rows) / 10
  is_copy <- is_rare & duplicated(pair[rows])
  expected <- sum(chance[is_rare & !duplicated(kind)], is_rare & duplicated(kind) & !is_copy)
  copied <- length(unique(kind[is_copy]))
  if (stats::ppois(copied - 1, 10 * expected, lower.tail = FALSE) < 1e-6) rows[is_copy]
}

# Rows with one `id` could be visits, or the column an age. But then some of them would differ.
copies_under_one_id <- function(id, row, measures) {
  repeated <- which(duplicated(id) & !is.na(id) & !id %in% "")
  is_id <- vctrs::vec_unique_count(id) > max(20, length(id) / 4) &&
    (!is.double(id) || all(id == round(id), na.rm = TRUE))
  if (!is_id || !all(row[repeated] == row[match(id[repeated], id)])) {
    return(NULL)
  }
  kind <- group_index(as.data.frame(do.call(cbind, measures)))
  if (prod(tabulate(kind)[kind[repeated]] / length(kind)) < 1e-6) repeated
}
