# A liability has no scale of its own, so the model sets one.

# Its variance is 1, at the mean of any moderator. `traits` are the liabilities' numbers. One whose
# residual variance is 1 is only standardised.
with_unit_liabilities <- function(structure, traits) {
  variables <- structure$variables
  factors <- constant_nodes(rep(1, nrow(variables)), structure$tape)
  for (group in unique(variables$group)) {
    view <- view_covariances(structure, group, at = colMeans(structure$personal))
    totals <- total_variances(structure, view)[traits]
    own <- which(variables$group == group & variables$trait %in% traits)
    factors[own] <- (totals^-0.5)[match(variables$trait[own], traits)]
    scales <- as.vector(totals)
    structure$scales <- c(structure$scales, scales[!has_unit_residual(structure, group, traits)])
  }
  rescale_variables(structure, factors)
}

has_unit_residual <- function(structure, group, traits) {
  table <- vctrs::vec_slice(structure$table, structure$table$group == group)
  trait <- structure$variables$trait[table$from]
  is_unit <- table$from == table$to & table$total %in% 1
  traits %in% setdiff(trait[is_unit], trait[table$op == "~*~" & !is.na(table$tie)])
}
