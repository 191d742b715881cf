# Which relatives are of opposite sex, as far as a maximum-likelihood model knows.

sets_sexes_apart <- function(options) options$opposite_sex %||% is.null(options$type)

# The sample with the offsets of such twins and siblings, where they and those of one sex are
# enough. Pairs that span two groups have their covariance from the groups' model.
with_sexes_apart <- function(data, is_asked) {
  people <- data$people
  sexes <- sex_source(data)
  if (!any(people$opposite_sex, sexes$unlike > 0)) {
    if (is_asked && is.null(sexes)) abort_unknown_sexes()
    return(data)
  }
  sex <- if (!is.null(sexes)) match(data$frame[[sexes$column]][data$rows], sexes$values)
  pairs <- related_pairs(data$related)
  is_unlike <- pairs$relation == "DZ" & people$opposite_sex[pairs$first]
  if (!is.null(sex)) is_unlike <- is_unlike | (sex[pairs$first] != sex[pairs$second]) %in% TRUE
  copies <- family_copies(data)[people$family[pairs$first]] *
    (.subset(people$group, pairs$first) == .subset(people$group, pairs$second))
  has_enough <- vapply(c(OS = "DZ", "OS sibling" = "sibling"), FUN.VALUE = NA, function(relation) {
    own <- copies * (pairs$relation == relation)
    all(c(sum(own[is_unlike]), sum(own[!is_unlike])) >= c(min_free_pairs, min_correlated_pairs))
  })
  if (!has_enough[["OS"]]) {
    return(data)
  }
  apart <- which(is_unlike & copies > 0 & pairs$relation == "DZ")
  people$is_apart <- seq_len(nrow(people)) %in% c(pairs$first[apart], pairs$second[apart])
  if (has_enough[["OS sibling"]]) people$sex <- sex
  revise_sample(data, people = people, offsets = names(which(has_enough)), sexes = sexes)
}

abort_unknown_sexes <- function() {
  abort_heritwin(c(
    "{.code opposite_sex = TRUE} needs to know who is of which sex.",
    i = "Give the data a column called {.field sex}, or label such twins {.val DZOS}."
  ))
}

# The `column` of the sample that tells people's sex, as from sex_candidate(), or NULL. One that
# `is_named` for sex comes first, and then the labels. Otherwise it is a covariate that behaves
# like sex.
sex_source <- function(data) {
  named <- sex_columns_among(setdiff(names(data$frame), colnames(data$y)))
  is_named <- length(named) > 0
  columns <- if (is_named) named else if (!any(data$people$opposite_sex)) covariate_names(data)
  found <- lapply(columns, sex_candidate, data)
  unlike <- vapply(found, function(x) x$unlike %||% -1, 0)
  if (any(unlike >= if (is_named) 0 else 0.2)) {
    c(found[[which.max(unlike)]], is_named = is_named)
  }
}

# A `column`, its two commonest `values`, and the share of DZ twins who are `unlike` in those. NULL
# unless nearly everyone has one of them, and MZ twins agree.
sex_candidate <- function(column, data) {
  x <- data$frame[[column]]
  if (NCOL(x) > 1 || vctrs::vec_unique_count(utils::head(x, 200)) > 6) {
    return(NULL)
  }
  x <- x[data$rows]
  counts <- vctrs::vec_count(x[!is.na(x)], sort = "count")
  values <- sort(utils::head(counts$key, 2))
  code <- match(x, values)
  people <- data$people
  unlike <- function(zygosity) {
    own <- which(has_zygosity(people$zygosity, zygosity))
    later <- which(diff(people$family[own]) == 0)
    mean(c(FALSE, code[own[later]] != code[own[later + 1]]), na.rm = TRUE)
  }
  if (sum(!is.na(code)) >= 0.9 * sum(counts$count) && unlike("MZ") <= 0.05) {
    list(column = column, values = as.vector(values), unlike = unlike("DZ"))
  }
}

# The `relation` of the people in the rows `first` and `second`, with those set apart by sex.
relations_by_sex <- function(relation, people, first, second) {
  is_apart <- people[["is_apart"]]
  if (is.null(is_apart)) {
    return(relation)
  }
  is_together <- .subset(people$group, first) == .subset(people$group, second)
  relation[relation == "DZ" & is_apart[first] & is_apart[second] & is_together] <- "OS"
  sex <- people[["sex"]]
  is_unlike <- relation == "sibling" & sex[first] != sex[second] & is_together
  replace(relation, which(is_unlike), "OS sibling")
}
