# People's sexes, which find opposite-sex pairs and show MZ labels that cannot be right.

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

sex_factor <- function(data, name) {
  values <- id_values(data, name)
  value_of_row <- group_index(values)
  spelt <- sub("^(m)ale$|^(f)emale$", "\\1\\2", tolower(values[first_rows(value_of_row)]))
  levels <- unique(spelt[!is.na(spelt)])
  coded_factor(match(spelt, levels)[value_of_row], levels)
}

# Co-twins can differ in gender, so a very few MZ pairs of two sexes are only counted, in the note
# that this returns. `sample` is from arrange_sample(), and `sex` is as in sex_of_rows().
check_mz_sexes <- function(sample, data, sex) {
  name <- sex %||% find_sex_column(names(data), sex_column_names)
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
  if (length(unlike) > min(max(2, pairs / 50), pairs / 10)) {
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
