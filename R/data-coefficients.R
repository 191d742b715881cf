# Relatedness that is given as numbers: a column, a table of pairs, or a matrix.
#
# It is held as a data frame of people. Each family's matrix lies in the attribute `values` from its
# `offset`, and a person has a `place` among its `size` members. `home` and `birth` are as in a
# pedigree, and `twin` is "MZ", "DZ" or NA.

# twin_sample()'s rows, with the column `kin`. `ids` come from optional_ids().
coefficient_rows <- function(data, ids, columns) {
  if (!is.null(c(columns$mother, columns$father))) {
    abort_heritwin("Give either {.arg relatedness}, or {.arg mother} and {.arg father}.")
  }
  is_column <- is.character(columns$relatedness) && !is.matrix(columns$relatedness)
  if (is_column || !is.null(columns$zyg)) check_column(columns$id, data, "id")
  rows <- vctrs::data_frame(
    row = seq_len(nrow(data)), family_id = ids[["id"]] %||% 0L,
    person = ids[["person"]] %||% seq_len(nrow(data)), coefficient_zygosity(data, columns)
  )
  person <- group_index(if (is_column) rows$family_id else 0L, rows$person)
  if (columns$one_row) {
    advice <- if (!is_column) "A table or matrix of relatedness needs ids that no two people share."
    check_distinct_people(rows$person, person, if (is_column) rows$family_id, advice)
  }
  people <- vctrs::vec_slice(rows, !duplicated(person))
  people$home <- group_or_alone(ids[["id"]][people$row], ids[["household"]][people$row], people$row)
  links <- if (is_column) {
    column_links(data, columns$relatedness, rows, people)
  } else {
    keys <- id_key(check_column(columns$person, data, "person"), data)
    named_links(columns$relatedness, keys, people)
  }
  people$mz_set <- replace(people$family_id, people$zygosity != "MZ", NA)
  people$is_analysed <- seq_len(nrow(people)) %in% person[!any_reason(columns$leave_out)]
  links <- scaled_links(links, people)
  source <- coefficient_source(people, links, !is.null(columns$id))
  source <- with_definite_families(source, links, people)
  choices <- bind_choices(links$choice, attr(source, "choice"))
  attr(source, "choice") <- NULL
  label <- if (is.null(columns$id)) people$person else people$family_id
  lowest <- order(label, method = "radix")
  rows$family_id <- label[lowest][match(source$family, source$family[lowest])][person]
  rows$kin <- new_kin(replace(person, !links$known[person], NA), source, "coefficients")
  structure(rows, choices = choices)
}

# The coefficients say how people are related, so a label is needed only to mark twins.
coefficient_zygosity <- function(data, columns) {
  read <- list(zygosity = factor(NA, zygosity_levels), opposite_sex = FALSE)
  if (!is.null(columns$zyg)) {
    read <- read_zygosity(data, check_column(columns$zyg, data, "zyg"), columns$MZ, columns$DZ)
  }
  read$zygosity[is.na(read$zygosity)] <- "sibling"
  vctrs::data_frame(!!!read[c("zygosity", "opposite_sex")], .size = nrow(data))
}

# Households lie within families. Without either, or with a blank, a person is alone.
group_or_alone <- function(family, household, alone) {
  key <- household %||% family
  if (is.null(key)) -alone else ifelse(is.na(key), -alone, group_index(family %||% 0L, key))
}

# Links are the `first` and `second` person and the `value` of each entry that is not zero. They
# also say whose relatedness is `known`, and the `name` of the coefficients.
column_links <- function(data, name, rows, people) {
  given <- check_numeric(plain_column(data[[check_column(name, data, "relatedness")]], name), name)
  refuse_rows(given < 0 | given > 1, given, name, "from 0 to 1")
  family <- group_index(rows$family_id)
  value <- given[!is.na(given)][match(family, family[!is.na(given)])]
  abort_for_families(
    rows$family_id[which(given != value & !is.na(rows$family_id))], paste(name, "has two values"),
    "A column holds one coefficient per family. For more, give a table of pairs or a matrix."
  )
  known <- !is.na(value + ifelse(is.na(rows$family_id), NA, 0))[people$row]
  family <- replace(family[people$row], !known, NA)
  check_size(max(tabulate(family)), max_family_size, "people in a family with one coefficient")
  pairs <- matching_pairs(family, family)
  pairs <- vctrs::vec_slice(pairs, pairs$first != pairs$second)
  c(pairs, list(value = value[people$row][pairs$first], known = known, name = name))
}

named_links <- function(relatedness, keys, people) {
  check_matrix_size(relatedness, keys)
  if (is.data.frame(relatedness)) relatedness <- pair_columns(relatedness)
  if (inherits(relatedness, "denseMatrix")) relatedness <- as.matrix(relatedness)
  if (is.data.frame(relatedness) && !is_pair_table(relatedness)) {
    relatedness <- as.matrix(relatedness)
  }
  entries <- if (is.data.frame(relatedness)) pair_entries(relatedness)
  ids <- entries$ids %||% matrix_ids(relatedness)
  keys <- keys[people$row]
  person <- match(spelt_out(ids), spelt_out(keys), incomparables = NA)
  if (all(is.na(person))) {
    abort_heritwin(c(
      "No person of the data is in {.arg relatedness}.",
      i = "Their ids look like {.val {keys[1]}} and {.val {ids[1]}}."
    ))
  }
  if (is.matrix(relatedness)) {
    return(dense_links(relatedness, ids, match(seq_along(keys), person)))
  }
  entries <- entries %||% nonzero_entries(relatedness, ids)
  kept <- which(!is.na(person[entries$first] + person[entries$second]))
  list(
    first = person[entries$first[kept]], second = person[entries$second[kept]],
    value = entries$value[kept], known = seq_along(keys) %in% person, name = entries$name
  )
}

# R writes the number 100000 as "1e+05" where it makes a name of it.
spelt_out <- function(ids) {
  short <- grep("^[1-9](\\.[0-9]+)?e\\+[01][0-9]$", ids, perl = TRUE, useBytes = TRUE)
  replace(ids, short, format_id(as.double(ids[short])))
}

# The two ids and the coefficient of a whole table from KING or PLINK. Any other stays as it is.
pair_columns <- function(table) {
  names <- sub("^(x\\.|#)", "", tolower(names(table)))
  wanted <- list(c("iid1", "id1"), c("iid2", "id2"), c("kinship", "pi_hat", "kin", "propibd"))
  found <- vapply(wanted, function(choices) c(stats::na.omit(match(choices, names)), NA)[1], 0L)
  if (anyNA(found)) table else vctrs::new_data_frame(.subset(table, found))
}

is_pair_table <- function(x) is.data.frame(x) && ncol(x) == 3 && !identical(rownames(x), names(x))

# Each pair may be listed in either order or in both, and a person with themselves.
pair_entries <- function(table) {
  name <- names(table)[3]
  table <- stats::setNames(as.list(table), c("first", "second", "relatedness"))
  ends <- c(id_key("first", table), id_key("second", table))
  ids <- unique(ends[!is.na(ends)])
  value <- check_numeric(plain_column(table$relatedness, "relatedness"), "relatedness")
  end <- matrix(match(ends, ids), ncol = 2)
  abort_for_people(
    ids[stats::na.omit(c(end[is.na(value + end[, 1] + end[, 2]), ]))],
    "a pair without a partner or a coefficient", "Complete those pairs, or leave the people out."
  )
  entries <- vctrs::vec_unique(
    vctrs::data_frame(first = c(end), second = c(end[, 2:1]), value = c(value, value))
  )
  entries <- vctrs::vec_slice(entries, !is.na(entries$first))
  abort_for_people(
    ids[entries$first[vctrs::vec_duplicate_detect(entries[1:2])]], "two coefficients as a pair",
    "List each pair once."
  )
  c(entries, list(ids = ids, name = name))
}

matrix_ids <- function(x) {
  ids <- if (is.matrix(x) && is.numeric(x) || inherits(x, "Matrix")) rownames(x) %||% colnames(x)
  if (is.null(ids) || nrow(x) != ncol(x) || !identical(colnames(x) %||% ids, ids)) {
    abort_heritwin(c(
      "{.arg relatedness} must name a column, or be a table of two ids and a coefficient, or a
       square matrix whose row and column names are the people's ids.",
      i = "Of a wider table, give three columns: the two people's own ids, then the coefficient."
    ))
  }
  abort_for_people(ids[duplicated(ids)], "two rows in `relatedness`", "Make its names unique.")
  ids
}

# As a share of the largest entry.
most_asymmetry <- 1e-6

# For a matrix of the package Matrix.
nonzero_entries <- function(x, ids) {
  at <- Matrix::which(x != 0 | is.na(x), arr.ind = TRUE, useNames = FALSE)
  own <- which(Matrix::diag(x) == 0)
  at <- rbind(at, cbind(own, own, deparse.level = 0))
  value <- x[at]
  asymmetry <- abs(value - x[at[, 2:1, drop = FALSE]]) / max(abs(value), 1e-300, na.rm = TRUE)
  abort_irregular_entries(ids[at[which(!is.finite(value) | asymmetry > most_asymmetry), 1]])
  list(first = at[, 1], second = at[, 2], value = value, name = "")
}

abort_irregular_entries <- function(ids) {
  abort_for_people(
    ids, "missing or asymmetric entries in `relatedness`",
    "The matrix must be complete and symmetric."
  )
}

coefficient_source <- function(people, links, has_families) {
  together <- if (has_families) group_or_alone(people$family_id, NULL, people$row) else people$home
  is_link <- links$first < links$second
  family <- linked_groups(
    c(links$first[is_link], seq_along(together)),
    c(links$second[is_link], match(together, together)), nrow(people)
  )
  size <- tabulate(family)
  check_joined_people(max(size))
  source <- vctrs::data_frame(
    family = family, size = size[family], offset = (cumsum(size^2) - size^2)[family],
    place = sequence(size)[order(order(family))], home = people$home,
    twin = ifelse(people$zygosity == "sibling", NA, as.character(people$zygosity))
  )
  source$birth <- ifelse(is.na(source$twin), -people$row, together)
  check_size(sum(size^2), max_rotated_family^2, "entries in the families' relatedness matrices")
  if (!is.null(links$gather)) {
    attr(source, "values") <- links$gather(unname(split(seq_along(family), family)), links$unit)
    return(source)
  }
  values <- numeric(sum(size^2))
  values[entry_of(source, links$first, links$second)] <- links$value
  structure(source, values = values)
}

entry_of <- function(source, first, second) {
  source$offset[first] + source$place[first] + (source$place[second] - 1) * source$size[first]
}

# How much of each component the people `first` and `second` share.
coefficient_shares <- function(source, first, second, components) {
  additive <- attr(source, "values")[entry_of(source, first, second)]
  same <- function(tie) (source[[tie]][first] == source[[tie]][second]) + 0
  lapply(stats::setNames(nm = components), function(name) {
    switch(EXPR = name,
      A = additive, C = same("home"), T = same("birth"), E = (first == second) + 0,
      D = pmax(
        first == second, additive > 0.875,
        pmax(same("birth"), additive > 0.35) * relation_weights["sibling", "D"]
      )
    )
  })
}

# The pairs among `nodes` who are third-degree relatives or closer, or who share a home.
coefficient_pairs <- function(source, nodes) {
  close <- matrix_above_cpp(attr(source, "values"), 0.088) - 1
  by_family <- order(source$family)
  start <- by_family[findInterval(close, source$offset[by_family])]
  entry <- close - source$offset[start]
  member <- function(place) {
    match(by_family[match(source$family[start], source$family[by_family]) + place], nodes)
  }
  pairs <- vctrs::vec_c(
    vctrs::data_frame(
      first = member(entry %% source$size[start]), second = member(entry %/% source$size[start])
    ),
    matching_pairs(source$home[nodes], source$home[nodes])
  )
  pairs <- vctrs::vec_unique(vctrs::vec_slice(pairs, which(pairs$first < pairs$second)))
  shares <- coefficient_shares(source, nodes[pairs$first], nodes[pairs$second], c("A", "T"))
  additive <- signif(shares$A, 3)
  pairs$relation <- if (vctrs::vec_unique_count(additive) <= 10) {
    sprintf("R = %g", additive)
  } else {
    sprintf("R near %g", (additive > 0.088) * 2^pmin(round(log2(abs(additive))), 0))
  }
  twins <- which(shares$T > 0)
  is_mz <- source$twin[nodes] %in% "MZ"
  pairs$relation[twins] <- ifelse(is_mz[pairs$first] & is_mz[pairs$second], "MZ", "DZ")[twins]
  vctrs::vec_slice(pairs, order(-additive))
}
