# A factor whose paths are all free has an arbitrary sign, and factors of the same kind have an
# arbitrary order. Each is turned to load positively on the whole, and the strongest comes first.

tidy_factors <- function(structure, estimates) {
  if (!anyNA(structure$variables$trait)) {
    return(estimates)
  }
  tidied <- estimates
  factors <- free_factors(structure, unique(structure$variables$group))
  for (factor in factors) {
    if (sum(tidied[factor$loadings]) < 0) tidied[factor$signed] <- -tidied[factor$signed]
  }
  for (alike in split(factors, vapply(factors, `[[`, "", "kind"))) {
    strength <- vapply(alike, function(factor) sum(tidied[factor$loadings]^2), 0)
    tidied <- reorder_factors(tidied, alike, order(-strength))
  }
  if (all(constraint_misses(structure, tidied) < constraint_tolerance)) tidied else estimates
}

reorder_factors <- function(estimates, alike, order) {
  ties <- lapply(alike, `[[`, "all")
  replace(estimates, unlist(ties), estimates[unlist(ties[order])])
}

# Orders and turns each later group's factors to resemble the first group's. Where the groups share
# a factor's variance, its opposite sign would make a correlation of 1 between them -1. Turning it
# then changes the fit, and gives only a start for another search.
aligned_groups <- function(structure, estimates) {
  groups <- unique(structure$variables$group)
  if (length(groups) == 1 || !anyNA(structure$variables$trait)) {
    return(estimates)
  }
  table <- structure$table
  structure$table <- table[!is_repeated_across(table), ]
  first <- free_factors(structure, groups[1])
  for (group in groups[-1]) {
    is_apart <- !any(table$group != table$other & (table$group == group | table$other == group))
    estimates <- aligned_factors(estimates, free_factors(structure, group), first, is_apart)
  }
  estimates
}

# One group's `factors`, like the `first` group's. They can change places only if it `is_apart`.
aligned_factors <- function(estimates, factors, first, is_apart) {
  likeness <- function(factor, name) {
    theirs <- estimates[first[[name]]$loadings]
    if (length(theirs) == length(factor$loadings)) sum(theirs * estimates[factor$loadings]) else 0
  }
  for (alike in if (is_apart) split(factors, vapply(factors, `[[`, "", "kind"))) {
    order <- integer()
    for (name in names(alike)) {
      order <- c(order, which.max(replace(abs(vapply(alike, likeness, 0, name)), order, -1)))
    }
    estimates <- reorder_factors(estimates, alike, order)
  }
  for (name in names(factors)) {
    signed <- factors[[name]]$signed
    if (likeness(factors[[name]], name) < 0) estimates[signed] <- -estimates[signed]
  }
  estimates
}

# By name, the factors that can change sign in all of these `groups` at once.
free_factors <- function(structure, groups) {
  variables <- structure$variables
  own <- which(is.na(variables$trait) & variables$group %in% groups)
  factors <- split(own, in_given_order(variables$name[own]))
  Filter(Negate(is.null), lapply(factors, free_factor, structure$table))
}

# The parameters of a factor that can change sign: its `loadings`, all that are `signed`, and `all`.
# Factors of one `kind` can change places.
free_factor <- function(variables, table) {
  starts <- table$from %in% variables
  ends <- table$to %in% variables
  is_signed <- xor(starts, ends) & !table$value %in% 0
  is_loading <- is_signed & starts & table$op == "=~"
  is_free <- function(rows) !any(table$tie[rows] %in% c(NA, table$tie[!rows]))
  if (!any(is_loading) || !is_free(is_signed)) {
    return(NULL)
  }
  own <- starts | ends
  can_move <- is_free(own) && !any(nzchar(table$label[own])) && all(is_loading[is_signed])
  kind <- c(table$to[is_loading], table$component[own], table$total[own], if (!can_move) variables)
  list(
    loadings = unique(table$tie[is_loading & table$by == ""]),
    signed = unique(table$tie[is_signed]),
    all = if (can_move) unique(table$tie[own]), kind = paste(kind, collapse = " ")
  )
}
