# The tables of a maximum-likelihood report that say how alike relatives are. Each row has the
# `fewest` pairs that it could give away; see without_small_counts().

# `table` is summary()'s. Its observed correlations gain intervals, and keep their values.
twin_correlation_cells <- function(table, fit) {
  if (NROW(table) == 0) {
    return(NULL)
  }
  limits <- vctrs::vec_rbind(!!!lapply(unique(table$effect), function(trait) {
    own <- table[table$effect == trait, ]
    found <- if (is_exact(fit$data)[[trait]]) score_limits else free_limits
    found <- found(fit, trait, own)
    # Weights or selection can give an observed value that is not this interval's estimate.
    found[!(abs(found$estimate - own$observed) < 1e-4) %in% TRUE, ] <- NA
    data.frame(row = which(table$effect == trait), found[c("lower", "upper")])
  }))
  limits <- limits[order(limits$row), ]
  data.frame(
    table[setdiff(names(table), c("observed", "implied", "lower", "upper"))],
    observed = format_interval(table$observed, limits$lower, limits$upper, 2),
    implied = format_interval(table$implied, table$lower, table$upper, 2),
    fewest = fewest_pairs(fit$data, table$effect, table$effect, table[["group"]], table$relation)
  )
}

# The intervals of the correlations of a continuous `trait`, for the `rows` of a table.
score_limits <- function(fit, trait, rows) {
  data <- fit$data
  z <- (sem_residuals(fit) / (data[["spreads"]] %||% 1))[, colnames(data$y) == trait, drop = FALSE]
  z <- z_scores(z)
  pairs <- relative_pairs(data)
  family <- data$people$family[pairs$first]
  copies <- round(family_copies(data))[family]
  correlate <- function(group, relation) {
    own <- which(pairs$group == group & pairs$relation == relation)
    set <- group_index(rep(family[own], copies[own]), sequence(copies[own]))
    both <- cbind(pairs$first, pairs$second)[rep(own, copies[own]), , drop = FALSE]
    pearson_of_pairs(z, rbind(both, both[, 2:1]), c(set, set))
  }
  found <- vctrs::vec_rbind(!!!unname(Map(correlate, rows[["group"]] %||% "", rows$relation)))
  found$normal <- looks_normal(z)
  usable <- is.finite(found$r) & found$pairs >= min_correlated_pairs
  limits <- correlation_interval(found[usable, ], 0.95, fit$model$robust)
  vctrs::vec_slice(limits, match(seq_along(usable), which(usable)))
}

# The same where values are intervals, from the model that frees the correlations.
free_limits <- function(fit, trait, rows) {
  found <- free_correlations(with_traits(fit$data, trait), fit$model$robust, relation_quantities)
  if (is.null(found)) {
    return(interval_columns(matrix(NA_real_, nrow(rows), 3)))
  }
  relation_values(rows, found)
}

# The correlations among the `quantities` of the model without components, if it can be fitted.
free_correlations <- function(data, robust, quantities) {
  free <- related_fit(data, sem_model("u", robust = robust))
  if (isTRUE(free$converged)) {
    built <- rebuild_model(free)
    wanted <- quantities(built)
    wanted <- wanted[!wanted$component %in% c(share_names, "rP"), ]
    if (nrow(wanted) > 0) profile_quantities(built, wanted, 0.95, getOption("mc.cores", 2))
  }
}

# One twin's trait with the co-twin's other trait.
cross_twin_cells <- function(fit) {
  data <- fit$data
  applies <- fit$converged && ncol(data$y) > 1 && traits_covary(data) && !has_kin(data) &&
    is.null(data$moderators)
  table <- if (applies) free_correlations(data, fit$model$robust, correlation_quantities)
  if (!is.null(table)) {
    cells <- journal_table(table)
    keys <- setdiff(names(cells), table$component)
    relation <- substring(table$component, 2)
    fewest <- fewest_pairs(data, table$trait1, table$trait2, table[["group"]], relation)
    cells$fewest <- as.vector(tapply(fewest, vctrs::vec_match(table[keys], cells[keys]), min))
    cells
  }
}

cross_twin_sentence <- paste(
  "A cross-twin cross-trait correlation is that of one twin's trait with the co-twin's other",
  "trait. These come from a model that leaves the twin correlations free. Where the MZ value is",
  "the larger, genes add to the two traits' covariance."
)

# Risks can be small, so each row has the decimals that its interval needs.
concordance_cells <- function(table, fit) {
  if (!is.null(table)) {
    traits <- binary_traits(fit$data)
    by_trait <- if (is.null(table[["effect"]])) as.list(traits) else list(table$effect)
    fewest <- lapply(by_trait, function(trait) {
      fewest_pairs(fit$data, trait, trait, table[["group"]], table$zygosity)
    })
    table$observed <- format_fixed(table$observed, interval_digits(table))
    table$observed[table$observed == "NA"] <- ""
    table <- parameter_cells(table)
    names(table) <- sub("observed", "counted", sub("estimate", "implied", names(table)))
    replace(table, "fewest", list(do.call(pmin, fewest)))
  }
}

# For each row, the smallest cell in the table of one relative's `first` trait against the other's
# `second`. A trait with two values has two rows there, and any other has one.
fewest_pairs <- function(data, first, second, group, relation) {
  rows <- data.frame(first, second, group = group %||% "", relation)
  side <- function(trait, people) {
    is_binary <- trait %in% binary_traits(data)
    y <- data$y[people, trait]
    factor(if (is_binary) y else ifelse(is.na(y), NA, 1), seq_len(1 + is_binary))
  }
  pairs <- lapply(rlang::set_names(unique(first)), estimator_of(data)$pairs, data = data)
  distinct <- vctrs::vec_unique(rows)
  counts <- vapply(vctrs::vec_chop(distinct), function(row) {
    own <- pairs[[row$first]]
    kind <- relations_by_sex(own$relation, data$people, own$first, own$second)
    own <- own[own$group == row$group & kind == row$relation, ]
    copies <- family_copies(data)[data$people$family[own$first]]
    sides <- list(
      side(row$first, c(own$first, own$second)), side(row$second, c(own$second, own$first))
    )
    cells <- tapply(c(copies, copies), sides, sum, default = 0)
    # Each pair was entered in both orders.
    if (row$first == row$second) diag(cells) <- diag(cells) / 2
    min(cells)
  }, 0)
  counts[vctrs::vec_match(rows, distinct)]
}
