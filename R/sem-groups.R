# Groups, such as the sexes: what they have in common, and how relatives in different ones covary.

# What `equal` can be, from the largest model to the smallest. Fits also know "free": there,
# relatives in different groups have a covariance that no component explains, as models without
# components or without bounds need. The tests of groups also fit "correlations".
equalities <- c("none", "only genes", "genes", "shares", "variances")

# Those under which all groups have the same shares.
equal_shares <- c("shares", "variances")

# The `equal` of sem_model() for a type.
applicable_equality <- function(equal, bounded) {
  if (bounded || equal %in% equal_shares) equal else "free"
}

check_equality <- function(equal, group, type, bounded) {
  equal <- check_choice(equal, equalities)
  if (equal != "none" && is.null(group)) {
    abort_heritwin("{.arg equal} needs {.arg group}, since it says what the groups have in common.")
  }
  lacks_bounds <- isFALSE(bounded) || isTRUE(type %in% names(correlation_types))
  if (endsWith(equal, "genes") && lacks_bounds) {
    abort_heritwin(c(
      "{.code equal = \"{equal}\"} needs variances with bounds at zero.",
      i = "Leave out {.code bounded = FALSE}, and use a type such as {.val ace}."
    ))
  }
  equal
}

check_group_lines <- function(marks, equal) {
  differs <- varies_by_group(marks$same) | varies_by_group(marks$value)
  if (equal == "variances" && any(differs)) {
    abort_line(
      marks$line[differs][1], "tells groups apart that {.code equal = \"variances\"} makes alike.",
      "Choose another {.arg equal}, and give one label to each path that the groups share."
    )
  }
}

# The `table` of the pairs of groups that relatives span, and for each of the `pairs` the kernel of
# its free covariance, or "". A link has a `group`, an `other`, its number of related `pairs`, and
# that kernel as its `component`, with the `relation` whose covariance that is. A free covariance
# takes enough pairs.
group_links <- function(pairs, model) {
  component <- character(nrow(pairs))
  spans <- which(spans_groups(pairs))
  if (length(spans) == 0) {
    return(list(table = new_links(), of_pair = component))
  }
  is_free <- model$equal == "free"
  kind <- ifelse(is_free & pairs$relation[spans] == "MZ", "MZ", "DZ")
  links <- new_links(kind, pairs$group1[spans], pairs$group2[spans])
  link <- group_index(links)
  links$pairs <- group_sums((pairs$count * (pairs$A > 0))[spans], link)[link]
  has_none <- !is_free || model$type == "e" || isTRUE(model$unrelated)
  links[links$pairs < min_free_pairs | has_none, c("component", "relation")] <- ""
  component[spans] <- links$component
  list(table = vctrs::vec_sort(vctrs::vec_unique(links)), of_pair = component)
}

new_links <- function(relation = character(), group = NULL, other = NULL) {
  vctrs::new_data_frame(list(
    component = sprintf("across %s", relation), relation = relation, group = as.character(group),
    other = as.character(other), pairs = numeric(length(relation))
  ))
}

across_kernels <- function(pairs, component) {
  if (any(nzchar(component))) {
    names <- setdiff(sort(unique(component)), "")
    `colnames<-`(outer(component, names, `==`) * pmin(2 * pairs$A, 1), names)
  }
}

in_groups <- function(rows, group, other = group) {
  table <- lapply(rows, rep, length(group))
  places <- list(group = group, other = other, place = paste(group, other, sep = "\r"))
  table[names(places)] <- lapply(places, rep, each = nrow(rows))
  vctrs::new_data_frame(table)
}

# One group's `rows` for all groups. Rows tie their parameters only within the same `place`.
group_table <- function(rows, data, model, kernels) {
  groups <- levels(data$people$group)
  traits <- colnames(data$y)
  if (length(groups) == 1) {
    return(in_groups(rows, groups))
  }
  spanning <- kernels$components$name[kernels$components$spans]
  offsets <- intersect(data[["offsets"]], spanning)
  switch(model$equal,
    free = vctrs::vec_rbind(in_groups(rows, groups), free_link_rows(kernels$links, traits)),
    variances = equal_groups(rows, groups, spanning, model, kernels$links),
    shares = vctrs::vec_rbind(
      equal_groups(rows, groups, spanning, model, kernels$links), scale_rows(traits, groups)
    ),
    correlations = joined_rows(rows, groups, spanning, offsets, model$components),
    vctrs::vec_rbind(!!!lapply(joined_groups(groups, kernels$links), function(set) {
      freed <- c(freed_component(model, set, kernels$links, spanning), offsets)
      joined_rows(rows, set, spanning, freed)
    }))
  )
}

free_link_rows <- function(links, traits) {
  links <- links[nzchar(links$component), ]
  between <- covariance_rows(traits)
  across <- in_groups(between, links$group, links$other)
  across$component <- rep(links$component, each = nrow(between))
  across
}

# The sets of groups that relatives join, directly or not.
joined_groups <- function(groups, links) {
  adjacent <- diag(length(groups)) > 0
  ends <- cbind(match(links$group, groups), match(links$other, groups))
  adjacent[rbind(ends, ends[, 2:1])] <- TRUE
  lapply(connected_sets(adjacent), function(set) groups[set])
}

# The component whose correlation across a set of groups is free, if every two have the pairs for
# that. Opposite-sex pairs give one covariance, so there is never more than one.
freed_component <- function(model, set, links, spanning) {
  candidates <- switch(model$equal, none = c("A", "D", "C"), `only genes` = "C")
  enough <- sum(links$pairs[links$group %in% set] >= min_free_pairs) == choose(length(set), 2)
  if (enough) utils::head(intersect(candidates, spanning), 1)
}

# The variances and covariances of `rows`, as covariances between each two groups of a set.
crossing_rows <- function(rows, set) {
  rows <- vctrs::vec_slice(rows, rows$op == "~~")
  mirrored <- vctrs::vec_slice(rows, rows$lhs != rows$rhs)
  mirrored[c("lhs", "rhs")] <- mirrored[c("rhs", "lhs")]
  ends <- which(upper.tri(diag(length(set))), arr.ind = TRUE)
  across <- in_groups(vctrs::vec_rbind(rows, mirrored), set[ends[, 1]], set[ends[, 2]])
  across$total <- rep(NA_real_, nrow(across))
  across
}

# The same with parameters of their own, which a row does not share with its mirror image.
free_crossing_rows <- function(rows, set) {
  across <- crossing_rows(rows, set)
  is_unnamed <- !nzchar(across$tie)
  across$tie[is_unnamed] <- paste(across$lhs, "~~", across$rhs, across$component)[is_unnamed]
  across
}

# The rows between groups that only repeat what the groups share.
is_repeated_across <- function(table) {
  is_within <- table$group == table$other
  !is_within & table$tie %in% c(NA, table$tie[is_within])
}

# For tests that ask one question, a model can keep the free covariance across groups that it has
# under the equality `own_links`. With `own_covariances`, each group also keeps those among its
# traits, in the components that it does not share with another.
equal_groups <- function(rows, groups, spanning, model, links) {
  sets <- joined_groups(groups, links)
  freed <- if (!is.null(model$own_links)) {
    unlist(lapply(sets, freed_component, model = list(equal = model$own_links), links, spanning))
  }
  shared <- setdiff(spanning, freed)
  table <- vctrs::vec_rbind(
    in_groups(rows, groups), crossing_rows(rows[rows$component %in% shared, ], groups)
  )
  is_own <- isTRUE(model$own_covariances) & table$lhs != table$rhs & !table$component %in% shared
  table$place[table$op != "~1" & !is_own] <- ""
  own <- rows[rows$component %in% freed, ]
  vctrs::vec_rbind(table, !!!lapply(sets[length(freed) > 0], free_crossing_rows, rows = own))
}

# What each trait is multiplied by, in each group but the first.
scale_rows <- function(traits, groups) {
  in_groups(model_rows(traits, "~*~", traits, positive = TRUE), groups[-1])
}

# Each group has its own paths. A component that relatives share across groups is one set of
# variances and covariances, which each group scales, so that its correlations are the same in all
# and the order of the traits plays no part (Neale, Roysamb and Jacobson 2006). The `freed` one
# instead has free covariances within and between the groups. Others can be `scaled` too.
joined_rows <- function(rows, set, spanning, freed, scaled = spanning) {
  if (length(set) == 1) {
    return(in_groups(rows, set))
  }
  check_scalable(rows)
  is_shared <- rows$op == "~~" & rows$component %in% setdiff(scaled, freed)
  is_freed <- rows$op == "~~" & rows$component %in% freed
  shared <- vctrs::vec_rbind(
    in_groups(rows[is_shared, ], set),
    crossing_rows(rows[is_shared & rows$component %in% spanning, ], set)
  )
  shared$place <- rep(set[1], nrow(shared))
  scales <- rows[is_shared & rows$lhs == rows$rhs & is.na(rows$value), ]
  scales[c("op", "total", "label", "positive")] <- lapply(
    list("~*~", NA, "", TRUE), rep, nrow(scales)
  )
  scales$tie <- paste0(scales$tie, ifelse(nzchar(scales$tie), " scale", ""))
  # A fixed variance becomes a total, so that its covariances can be bounded along with it.
  is_fixed <- which(is_freed & rows$value > 0)
  rows$total[is_fixed] <- rows$value[is_fixed]
  rows$value[is_fixed] <- NA
  across <- free_crossing_rows(rows[is_freed, ], set)
  vctrs::vec_rbind(in_groups(rows[!is_shared, ], set), shared, in_groups(scales, set), across)
}

check_scalable <- function(rows) {
  is_covariance <- rows$op == "~~" & rows$lhs != rows$rhs
  is_tied <- nzchar(rows$tie) & rows$tie %in% rows$tie[duplicated(rows$tie)]
  is_fixed <- !is.na(rows$total) | !rows$value %in% c(0, NA)
  if (any(is_covariance & (is_tied | is_fixed))) {
    abort_heritwin(c(
      "{.arg model} fixes a covariance, or makes two equal. That is not possible when relatives are
       in different groups, as twins of opposite sex are, and each group has its own variances.",
      i = "Free it, or use {.code equal = \"variances\"}."
    ))
  }
}

# Multiplies a component's variances and covariances by its scales. Their mean square over the
# groups is arbitrary, and so is one of the `scales` to hold at 1.
with_group_scales <- function(nodes, table) {
  scaling <- which(table$op == "~*~" & table$component != "")
  if (length(scaling) == 0) {
    return(list(nodes = nodes))
  }
  for (end in c("from", "to")) {
    row <- scaling[match(
      paste(table[[end]], table$component), paste(table$from, table$component)[scaling]
    )]
    scaled <- which(table$op == "~~" & !is.na(row))
    nodes[scaled] <- nodes[scaled] * nodes[row[scaled]]
  }
  variance <- which(table$op == "~~" & table$from == table$to)
  variance <- variance[match(
    paste(table$from, table$component)[scaling], paste(table$from, table$component)[variance]
  )]
  sets <- split(scaling, table$tie[variance])
  scales <- vapply(sets, function(rows) {
    squares <- lapply(rows, function(row) nodes[row] * nodes[row])
    as.vector(weighted_sum(squares, rep(1 / length(rows), length(rows))))
  }, 0L)
  list(nodes = nodes, scales = unname(scales))
}

# Under `equal = "shares"`, whole traits are scaled.
with_trait_scales <- function(structure) {
  table <- structure$table
  variables <- structure$variables
  scaling <- which(table$op == "~*~" & table$component == "")
  if (length(scaling) == 0) {
    return(structure)
  }
  row <- match(
    paste(variables$trait, variables$group), paste(variables$trait[table$to], table$group)[scaling]
  )
  factors <- replace(table$node[scaling[row]], is.na(row), one_node)
  rescale_variables(structure, as_nodes(factors, structure$tape))
}

# Too few pairs for a free covariance take the average of the two groups'.
with_averaged_links <- function(structure, links) {
  is_source <- !is.na(structure$variables$trait)
  within <- structure$components$kind != "across"
  for (k in which(links$component == "")) {
    first <- which(is_source & structure$variables$group == links$group[k])
    second <- which(is_source & structure$variables$group == links$other[k])
    structure$covariances[within] <- lapply(structure$covariances[within], function(x) {
      x[first, second] <- x[second, first] <- (x[first, first] + x[second, second]) / 2
      x
    })
  }
  structure
}

# A group that lacks MZ pairs, or any other relatives, or else "".
deficient_group <- function(pairs) {
  within <- pairs[pairs$group1 == pairs$group2 & !pairs$self, ]
  kinds <- table(within$group1, factor(within$relation == "MZ", c(FALSE, TRUE)))
  c(rownames(kinds)[rowSums(kinds > 0) < 2], "")[1]
}

equality_note <- function(fit) {
  if (is.null(fit$arguments$group)) {
    return(NULL)
  }
  free <- free_across(fit)
  meaning <- switch(fit$model$equal,
    shares = "equal shares, on each group's own scale",
    variances = "equal variances",
    free = "each with its own variances",
    paste0(
      "each with its own variances",
      if (length(free) > 0) paste(", and a free correlation of", free, "between them"),
      if (length(free) == 0 && nrow(fit_links(fit)) > 0) ", from the same genes and environments"
    )
  )
  paste0("Groups by ", toString(fit$arguments$group), ": ", meaning)
}

# The components whose correlation between some two groups is free.
free_across <- function(fit) {
  unique(unlist(lapply(vctrs::vec_chop(fit_links(fit)), free_between, table = fit$parameters)))
}

fit_links <- function(fit) {
  table <- fit$parameters
  vctrs::vec_unique(table[table$group != table$other, c("group", "other")])
}
