# A factor whose paths are all free has an arbitrary sign, and factors of the same kind have an
# arbitrary order. Each is turned to load positively on the whole, and the strongest comes first.

tidy_factors <- function(structure, estimates) {
  if (!anyNA(structure$variables$trait)) {
    return(estimates)
  }
  factors <- Filter(Negate(is.null), lapply(list_factors(structure), free_factor, structure$table))
  for (factor in factors) {
    if (sum(estimates[factor$loadings]) < 0) estimates[factor$signed] <- -estimates[factor$signed]
  }
  for (alike in split(factors, vapply(factors, `[[`, "", "kind"))) {
    strength <- vapply(alike, function(factor) sum(estimates[factor$loadings]^2), 0)
    ties <- lapply(alike, `[[`, "all")
    estimates[unlist(ties)] <- estimates[unlist(ties[order(-strength)])]
  }
  estimates
}

# Each factor's variables: one per group, but together where groups share its parameters.
list_factors <- function(structure) {
  table <- structure$table
  variables <- structure$variables
  factors <- which(is.na(variables$trait))
  is_repeated <- table$tie %in% c(NA, table$tie[duplicated(table$tie)])
  joined <- table$lhs[table$group != table$other & is_repeated]
  is_pooled <- anyDuplicated(table$tie[table$op == "=~"], incomparables = NA) > 0
  group <- ifelse(variables$name %in% joined | is_pooled, "", variables$group)
  split(factors, group_index(variables$name, group)[factors])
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
