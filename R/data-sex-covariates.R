# Covariates that behave as sex does, whatever their name: nearly everyone has one of two values,
# and MZ twins agree. Every model finds its pairs of opposite sex by this one rule.

# Unless it is named for sex, a covariate must differ in this share of DZ pairs to be taken for it.
least_unlike_dz <- 0.2

# Each person's place among the two most frequent `values` of `x`, as a `code`, or NULL if other
# values are not rare. A few people of another sex or gender must not hide everyone's.
two_main_codes <- function(x) {
  if (!may_be_category(x)) {
    return(NULL)
  }
  group <- group_index(x)
  values <- x[first_rows(group)]
  counts <- tabulate(group, length(values)) * !is.na(values)
  main <- utils::head(order(-counts, values), 2)
  main <- main[order(values[main], na.last = NA)]
  if (sum(counts[main]) >= 0.9 * sum(counts)) {
    list(values = as.vector(values[main]), code = match(seq_along(values), main)[group])
  }
}

# two_main_codes() of a covariate that behaves like sex, or else NULL. Adds whether each of the
# `pairs` of rows `differs`, and the share of the DZ pairs that are so `unlike`.
like_sex <- function(x, pairs) {
  found <- two_main_codes(x)
  if (is.null(found)) {
    return(NULL)
  }
  differs <- found$code[pairs$first] != found$code[pairs$second]
  share <- function(relation) mean(c(FALSE, differs[pairs$relation == relation]), na.rm = TRUE)
  if (share("MZ") <= 0.05) c(found, list(differs = differs & !is.na(differs), unlike = share("DZ")))
}
