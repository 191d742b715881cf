# People's sexes, which find opposite-sex pairs and show labels that cannot be right.

# Each row's sex in lower case, or NA: from the column named, or else from one called sex or gender.
# The attribute "column" says which, if any.
sex_of_rows <- function(data, sex) {
  sex <- check_quoted(sex) %||% find_sex_column(names(check_data(data)))
  if (isFALSE(sex) || is.null(sex)) {
    return(rep(NA_character_, nrow(data)))
  }
  codes <- sex_factor(data, check_column(sex, data))
  if (nlevels(codes) > 2) {
    abort_heritwin(c(
      "Opposite-sex pairs are found from {.field {sex}}, which has the values
       {.val {levels(codes)}}.",
      i = "Recode it to two values and NA, or set {.code sex = FALSE}."
    ))
  }
  structure(as.character(codes), column = sex)
}

find_sex_column <- function(names, usual = c("sex", "gender")) {
  names <- names[validEnc(names)]
  found <- names[match(usual, tolower(names), 0)]
  if (length(found) > 0) found[1]
}

# An indicator serves to check zygosity too.
sex_column_names <- c("sex", "gender", "female", "male", "is_female", "is_male")

# Those of the model's `columns` that hold people's own sex, as sex_at_birth and demo_sex_v2 do. Any
# other word could make it something else, as in had_sex or teacher_gender.
sex_columns_among <- function(columns) {
  columns <- grep("sex|gender|male|gesl|geschl", columns, TRUE, value = TRUE, useBytes = TRUE)
  if (length(columns) == 0) {
    return(NULL)
  }
  words <- gsub("[^a-z]", "", tolower(columns[validEnc(columns)]))
  pattern <- sprintf("^(%1$s)*(sex[eo]?|gender|(fe)?male|geslacht|geschlecht)(%1$s)*$", sex_fillers)
  columns[validEnc(columns)][grepl(pattern, words)]
}

sex_fillers <- paste0(
  "at|birth|assigned|natal|bio(logical)?|genetic|self|reported|demo(graphics?)?|child|twin|",
  "participant|subj(ect)?|is|cat|code|coded|recoded|num|bin|binary|dummy|factor|cent(e?red)|[cfv]"
)

sex_factor <- function(data, name) {
  values <- id_values(data, name)
  value_of_row <- group_index(values)
  spelt <- sub("^(m)ale$|^(f)emale$", "\\1\\2", tolower(values[first_rows(value_of_row)]))
  levels <- unique(spelt[!is.na(spelt)])
  coded_factor(match(spelt, levels)[value_of_row], levels)
}

# Refuses zygosity labels that the sexes contradict. Co-twins can differ in gender, so a very few
# pairs are only counted, in the notes that this returns. `sample` is from arrange_sample(), `data`
# from recode_columns(), and `sex` is as in sex_of_rows().
check_sexes <- function(sample, data, sex, zyg) {
  if (isFALSE(sex)) {
    return(NULL)
  }
  used <- attr(data, "sex_columns")
  usual <- sex %||% find_sex_column(names(data), sex_column_names)
  checked <- c(usual, setdiff(used, c(usual, if (!is.null(usual)) "gender")))
  unlist(c(
    lapply(checked, check_mz_sexes, sample, data), lapply(used, check_sex_labels, sample, data, zyg)
  ))
}

are_very_few <- function(count, pairs) count <= min(max(2, pairs / 50), pairs / 10)

# "f", "m", "opposite" or NA.
sex_of_labels <- function(labels) {
  kind <- recognise_zygosity(labels)
  bare <- bare_labels(labels)
  says <- function(letter, words) {
    pattern <- sprintf("z(ss)?%1$s+(ss)?$|^%1$s+[md]z|%2$s", letter, words)
    kind %in% c("MZ", "DZ") & grepl(pattern, bare)
  }
  sex <- replace(rep(NA_character_, length(labels)), says("m", "male|men|boy"), "m")
  sex[says("f", "female|women|girl")] <- "f"
  replace(sex, kind %in% "opposite_sex", "opposite")
}

# sex_of_labels() by row, or NULL if no label says. Stacked wide data have it as a column.
labelled_sexes <- function(data, zyg) {
  column <- if (is_string(zyg)) .subset2(data, zyg)
  labels <- names(value_labels(column)) %||% if (!is.numeric(column)) unique(column)
  labels <- setdiff(as.character(labels), c("MZ", "DZ", "sib", "sibling", NA))
  if (length(labels) == 0 || !all(validEnc(labels)) || all(is.na(sex_of_labels(labels)))) {
    stacked <- .subset2(data, ".labelled_sex")
    return(if (!all(is.na(stacked))) stacked)
  }
  for_distinct(zygosity_text(data, zyg), sex_of_labels)
}

# Labels such as DZOS and MZF, against the column `name` that the model uses.
check_sex_labels <- function(name, sample, data, zyg) {
  labelled <- labelled_sexes(data, zyg)
  if (is.null(labelled) || NCOL(data[[name]]) > 1) {
    return(NULL)
  }
  people <- sample$people
  twins <- which(!has_zygosity(people$zygosity, "sibling"))
  rows <- sample$rows[first_rows(sample$person)[twins]]
  born <- if (!are_sibships(sample$related)) births(people)[twins]
  set <- group_index(people$family[twins], people$zygosity[twins], born)
  wrong <- contradicted_sets(labelled[rows], as.character(sex_factor(data, name))[rows], set)
  if (!are_very_few(length(wrong), max(set, 0))) {
    abort_for_families(
      sort(people$family_id[twins][set %in% wrong], method = "radix"),
      paste("the zygosity labels and the sexes in", name, "disagree"),
      "Correct the labels, or give each twin their own sex. A wide table needs a column per twin."
    )
  }
  if (length(wrong) > 0) {
    paste0(count_of(length(wrong), "pair"), " whose label disagrees with ", name, ", kept as is.")
  }
}

# The sets of co-twins whose `sex` is not as `labelled`.
contradicted_sets <- function(labelled, sex, set) {
  is_opposite <- labelled %in% "opposite"
  # Any value but the two most frequent is a code for unknown, or for a mixed pair.
  sexes <- utils::head(names(sort(table(sex[!is_opposite]), decreasing = TRUE)), 2)
  code <- match(sex, sexes, 3L)
  count <- function(is_counted) tabulate(set[is_counted], max(set, 0))
  alike <- lapply(seq_along(sexes), function(k) {
    which(count(is_opposite & code == k) > 1 & count(code != k) == 0)
  })
  # Codes such as 1 and 2 are read in the way that agrees best.
  readings <- if (setequal(sexes, c("f", "m"))) list(sexes) else list(c("f", "m"), c("m", "f"))
  others <- lapply(readings, function(reading) {
    unique(set[which(!is_opposite & labelled != reading[code])])
  })
  union(unlist(alike), others[[which.min(lengths(others))]])
}

check_mz_sexes <- function(name, sample, data) {
  people <- sample$people
  mz <- which(has_zygosity(people$zygosity, "MZ"))
  rows <- sample$rows[if (nrow(people) < length(sample$rows)) first_rows(sample$person)[mz] else mz]
  values <- if (is_string(name)) .subset2(data, name)
  if (!is.atomic(values) || !changes_within(.subset(values, rows), people$family[mz])) {
    return(NULL)
  }
  set <- group_index(people$family[mz], if (!are_sibships(sample$related)) births(people)[mz])
  # A column that the model does not use must not stop it by its type.
  codes <- tryCatch(
    unclass(sex_factor(lapply(.subset(data, name), vctrs::vec_slice, rows), name)),
    heritwin_error = function(error) NA_integer_
  )
  # Any value but the two most frequent is a code for unknown, or says nothing of zygosity.
  sexes <- order(tabulate(codes), decreasing = TRUE)[1:2]
  members <- lapply(sexes, function(k) tabulate(set[which(codes == k)], max(set)))
  unlike <- which(members[[1]] > 0 & members[[2]] > 0)
  if (length(unlike) == 0) {
    return(NULL)
  }
  pairs <- sum(members[[1]] + members[[2]] > 1)
  if (!are_very_few(length(unlike), pairs)) {
    abort_for_families(
      sort(people$family_id[mz][set %in% unlike], method = "radix"),
      paste("MZ twins have different sexes in", name),
      "Twins of opposite sex are DZ. Correct the zygosity or the sex, or set either to NA."
    )
  }
  paste0(count_of(length(unlike), "MZ pair"), " of different sexes in ", name, ", kept as MZ.")
}

# Whether any two neighbours in a `family` differ, or may. It spares most samples the whole check.
changes_within <- function(x, family) {
  later <- seq_along(x)[-1]
  later <- later[family[later] == family[later - 1L]]
  !identical(x[later], x[later - 1L])
}
