# From a model's rows to its whole parameter table, and from that to the engine's parameters.

# The rows of model_rows() for every component and group. A row lies within its `group`, unless
# its right side is in an `other`. Rows with the same `tie` share one parameter.
sem_table <- function(data, model, kin) {
  traits <- colnames(data$y)
  components <- keep_rows(kin$components, !is_derived_kernel(kin$components$name, data, model))
  is_within <- !components$kind %in% c("across", "asymmetry", "offset")
  structure <- structure_of(with_liabilities(model, data))
  rows <- structure$rows(traits, components$name[is_within])
  rows <- without_unseen_parts(
    split_variances(rows, keep_rows(components, is_within)), kin$effects$seen
  )
  for (name in components$name[components$kind == "asymmetry"]) {
    between <- covariance_rows(traits, name)
    rows <- vctrs::vec_rbind(rows, between[between$lhs != between$rhs, ])
  }
  rows <- with_score_rows(rows, data, model)
  for (name in components$name[components$kind == "offset"]) {
    rows <- vctrs::vec_rbind(rows, covariance_rows(traits, name))
  }
  table <- without_scarce_offsets(group_table(rows, data, model, kin), data)
  table <- with_group_labels(table, structure$written$marks, levels(data$people$group))
  number_ties(without_unseen_rows(table, data))
}

# A row that is written for one component takes the place of its part of a split row.
split_variances <- function(rows, components) {
  is_split <- rows$op == "~~" & rows$component == ""
  copies <- c(which(!is_split), rep(which(is_split), length(components$name)))
  rows <- lapply(rows, `[`, copies)
  is_part <- is_split[copies]
  rows$component[is_part] <- rep(components$name, each = sum(is_split))
  is_tied <- is_part & nzchar(rows$tie)
  rows$tie[is_tied] <- paste(rows$tie, rows$component)[is_tied]
  is_kept <- !duplicated(row_keys(rows, rows$component))
  # With a fixed total, the last of a covariance's own parts is what the others leave.
  parts <- which(is_kept & is_part & !is.na(rows$total) & rows$lhs != rows$rhs)
  parts <- parts[rows$component[parts] %in% components$name[components$own > 0]]
  rows$value[parts[!duplicated(copies[parts], fromLast = TRUE)]] <- 0
  keep_rows(vctrs::new_data_frame(rows), is_kept)
}

# Parameters are numbered from 1, and a fixed row has NA.
number_ties <- function(table) {
  table <- as.list(table)
  key <- group_index(table$place, table$tie, row_keys(table, table$component) * !nzchar(table$tie))
  free <- is.na(table$value)
  table$tie <- replace(match(key, unique(key[free])), !free, NA)
  vctrs::new_data_frame(table[names(table) != "place"])
}

# The traits, factors and personally weighted parts of traits, in each group. Adds to the `table`
# the variables that each row runs `from` and `to`.
list_variables <- function(table, traits, groups) {
  count <- length(traits) * length(groups)
  rows <- seq_along(table$op)
  # Each group's traits, then where each row starts, and then where it ends.
  ends <- list(
    name = c(rep_len(traits, count), unlist(path_ends(table), use.names = FALSE)),
    group = c(rep(groups, each = length(traits)), table$group, table$other),
    by = c(character(count + length(rows)), table$by)
  )
  number <- group_index(ends$name, ends$group, ends$by)
  variables <- lapply(ends, `[`, first_rows(number))
  variables$trait <- match(variables$name, traits)
  table$from <- number[count + rows]
  table$to <- number[count + length(rows) + rows]
  list(table = table, variables = vctrs::new_data_frame(variables))
}

# The engine works in standardised units. A factor takes its unit from its fixed variance, or else
# from its largest fixed loading. Other variables' are `known`. `spread` is each personal value's.
variable_units <- function(table, variables, known, spread) {
  spread <- c(1, spread)[match(variables$by, c("", names(spread)))]
  unit <- known / spread
  if (!anyNA(unit)) {
    return(unit)
  }
  variance <- ifelse(is.na(table$total), table$value, table$total)
  fixed <- which(table$from == table$to & variance > 0 & is.na(unit[table$from]))
  unit[table$from[fixed]] <- sqrt(variance[fixed])
  markers <- which(table$op == "=~" & table$value != 0)
  markers <- markers[order(abs(table$value[markers]))]
  repeat {
    ready <- markers[is.na(unit[table$from[markers]]) & !is.na(unit[table$to[markers]])]
    if (length(ready) == 0) break
    unit[table$from[ready]] <- unit[table$to[ready]] / abs(table$value[ready])
  }
  replace(unit, is.na(unit), 1)[whole_variables(variables)] / spread
}

# For each variable, the one that it is a personally weighted part of, or else itself.
whole_variables <- function(variables) {
  key <- group_index(variables$name, variables$group)
  wholes <- which(!nzchar(variables$by))
  wholes[match(key, key[wholes])]
}

row_units <- function(table, unit) unit[table$to] * unit[table$from]^ifelse(table$op == "~~", 1, -1)

# The first row of each parameter, whose unit is the parameter's.
parameter_row <- function(table) match(seq_len(max(table$tie, 0, na.rm = TRUE)), table$tie)

# The sets of vertices that are joined, directly or not, in a symmetric `adjacent` matrix.
connected_sets <- function(adjacent) {
  edges <- true_cells(adjacent)
  set <- seq_len(nrow(adjacent))
  while (any(set[edges[, 1]] > set[edges[, 2]])) {
    lower <- edges[set[edges[, 1]] > set[edges[, 2]], , drop = FALSE]
    set[lower[, 1]] <- set[lower[, 2]]
  }
  used <- which(tabulate(edges[, 2], length(set)) > 0)
  lapply(used[set[used] == used], function(first) which(set == first))
}

row_groups <- function(table) {
  ifelse(table$group == table$other, table$group, paste0(table$group, "-", table$other))
}

# Traits that do not covary never meet in a term of the likelihood.
without_unseen_rows <- function(table, data) {
  keep_rows(table, traits_covary(data) | table$op != "~~" | table$lhs == table$rhs)
}
