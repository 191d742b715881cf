# The correlations between traits in a maximum-likelihood model, as quantities.

correlation_names <- c(A = "rG", C = "rC", D = "rD", T = "rT", E = "rE")

# Every two traits, and every two factors that covary, as a matrix of their names.
correlated_pairs <- function(built) {
  table <- built$structure$table
  factors <- shared_factors(table)
  covary <- table$op == "~~" & table$lhs != table$rhs & table$lhs %in% factors &
    table$rhs %in% factors & !is.na(table$tie)
  # Under moderation, factors covary through sources that they share.
  is_source <- table$op == "=~" & nzchar(table$component) & table$rhs %in% factors
  sharing <- lapply(split(table$rhs[is_source], table$lhs[is_source]), unique)
  pairs <- lapply(c(list(colnames(built$data$y)), sharing[lengths(sharing) > 1]), utils::combn, 2)
  unique(rbind(t(do.call(cbind, pairs)), cbind(table$lhs, table$rhs)[covary, , drop = FALSE]))
}

correlation_quantities <- function(built, share = FALSE) {
  pairs <- correlated_pairs(built)
  quantities <- quantities_by_group(built, function(view, group) {
    found <- if (share) {
      covariance_share_quantities(built, view, pairs)
    } else if (is.null(built$model$components)) {
      cross_twin_quantities(built, view, pairs)
    } else {
      parts <- view[built$model$components]
      names(parts) <- correlation_names[names(parts)]
      parts$rP <- total_covariances(built$structure, view)
      limit <- if (built$model$bounded) 1 else Inf
      Map(pair_correlations, parts, parts, names(parts), list(pairs), limit)
    }
    found <- bind_quantities(found)
    found$trait1 <- rep_len(pairs[, 1], nrow(found))
    found$trait2 <- rep_len(pairs[, 2], nrow(found))
    found
  })
  labels <- c("trait1", "trait2", "group", names(built$points$values), "component")
  arrange_quantities(drop_unpaired_correlations(built, quantities), c("trait1", "trait2"), labels)
}

pair_correlations <- function(covariance, variance, name, pairs, limit) {
  variances <- lapply(1:2, function(side) variance[pairs[, c(side, side), drop = FALSE]])
  new_quantities(
    covariance[pairs] / sqrt(variances[[1]] * variances[[2]]), -limit, limit, variances, TRUE,
    component = name
  )
}

# One twin's trait with the co-twin's other trait.
cross_twin_quantities <- function(built, view, pairs) {
  limit <- if (is.null(built$data$errors)) 1 else Inf
  total <- total_covariances(built$structure, view)
  twins <- present_relations(built, c("MZ", "DZ", "OS"))
  across <- lapply(intersect(twins, names(view)), function(zygosity) {
    own <- variance_of_twins(view, built, zygosity)
    pair_correlations(view[[zygosity]], own, paste0("r", zygosity), pairs, limit)
  })
  c(across, list(pair_correlations(total, total, "rP", pairs, limit)))
}

# A share of a covariance has no bounds, and no finite interval where that covariance may be zero.
covariance_share_quantities <- function(built, view, pairs) {
  total <- total_covariances(built$structure, view)[pairs]
  size <- total * ifelse(node_values(total, built$estimates) < 0, -1, 1)
  lapply(built$model$components, function(name) {
    new_quantities(
      view[[name]][pairs] / total,
      divisors = list(size), may_vanish = TRUE, component = share_names[[name]]
    )
  })
}

# Without bounds a component need not be a covariance matrix, and its ratios can then pass 1.
correlation_status <- function(fitted, estimate) {
  status <- rep_len(fitted, length(estimate))
  status[status == "ok" & is.na(estimate)] <- "no variance"
  replace(status, which(status == "ok" & abs(estimate) > 1 + 1e-6), "not a correlation")
}
