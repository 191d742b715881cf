# Which relatives are of opposite sex, as far as a maximum-likelihood model knows.

sets_sexes_apart <- function(options) options$opposite_sex %||% is.null(options$type)

# The sample with the offsets of such twins and siblings, where they and those of one sex are
# enough. Pairs that span two groups have their covariance from the groups' model.
with_sexes_apart <- function(data, is_asked) {
  people <- data$people
  pairs <- related_pairs(data$related)
  sexes <- sex_source(data, pairs)
  if (!any(people$opposite_sex, sexes$unlike > 0)) {
    if (is_asked && is.null(sexes)) abort_unknown_sexes()
    return(data)
  }
  is_unlike <- pairs$relation == "DZ" & people$opposite_sex[pairs$first]
  if (!is.null(sexes)) is_unlike <- is_unlike | sexes$differs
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
  if (has_enough[["OS sibling"]]) people$sex <- sexes$code
  sexes[c("code", "differs")] <- NULL
  revise_sample(data, people = people, offsets = names(which(has_enough)), sexes = sexes)
}

abort_unknown_sexes <- function() {
  abort_heritwin(c(
    "{.code opposite_sex = TRUE} needs to know who is of which sex.",
    i = "Give the data a column called {.field sex}, or label such twins {.val DZOS}."
  ))
}

# like_sex() of the `column` of the sample that tells people's sex, or NULL. One that `is_named` for
# sex comes first, and then the labels. Otherwise it is a covariate that behaves like sex.
sex_source <- function(data, pairs) {
  named <- sex_columns_among(setdiff(names(data$frame), colnames(data$y)))
  is_named <- length(named) > 0
  columns <- if (is_named) named else if (!any(data$people$opposite_sex)) covariate_names(data)
  found <- lapply(columns, function(name) {
    like_sex(vctrs::vec_slice(data$frame[[name]], data$rows), pairs)
  })
  unlike <- vapply(found, function(x) x$unlike %||% -1, 0)
  if (any(unlike >= if (is_named) 0 else least_unlike_dz)) {
    c(found[[which.max(unlike)]], column = columns[which.max(unlike)], is_named = is_named)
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
