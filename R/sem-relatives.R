# The correlations that a model implies between each kind of relative, and what else a model of
# pedigrees or coefficients needs that one of twins does not.

has_kin <- function(data) !are_sibships(data$related)

# Twins and siblings first, and without those pairs who are no kind in particular.
named_relations <- function(relations) {
  named <- setdiff(relations, c("self", "other", "unrelated"))
  named[order(match(named, c("MZ", "DZ", "OS", "sibling", "OS sibling")))]
}

# The quantities "rsibling" and so on, for the average pair of each of these `relations` within a
# group. `variances` are by component, and `error` is taken out of their total.
kind_quantities <- function(built, variances, relations, error = 0) {
  pairs <- built$kernels$pairs
  total <- weighted_sum(variances, built$structure$components$own) - error
  if (is.null(built$model$components)) relations <- intersect(relations, names(variances))
  is_bounded <- built$model$bounded && is.null(built$data$assortment) && all(error == 0)
  bind_quantities(lapply(relations, function(relation) {
    at <- which(pairs$relation == relation & pairs$group1 == pairs$group2)
    if (length(at) == 0) {
      return(NULL)
    }
    weights <- colSums(
      built$kernels$shared[at, , drop = FALSE] * pairs$count[at]
    ) / sum(pairs$count[at])
    limits <- if (is_bounded && !relation %in% built$data$offsets) range(0, weights) else c(-1, 1)
    new_quantities(
      weighted_sum(variances, weights) / total, limits[1], limits[2], list(total),
      component = paste0("r", relation)
    )
  }))
}

# The relations whose correlations stand among the shares.
reported_relations <- function(built) {
  present_relations(built, c("MZ", "DZ", if (anyNA(built$data$assortment)) "spouses"))
}

kin_share_quantities <- function(built, variances, error) {
  m <- built$structure$transmission
  bind_quantities(list(
    kind_quantities(built, variances, reported_relations(built), error),
    if (!is.null(m)) new_quantities(m, -1, 1, component = "m")
  ))
}

# Without a `type`, a twin environment is fitted wherever the siblings can identify it. C is left
# out where nobody shares it, or where it would keep a large family from being fitted at all.
default_types <- function(data, model, y = data$y) {
  related <- data$related
  chosen <- function(...) structure(...names(), choices = unname(list(...)))
  if (has_kin(data)) {
    pairs <- related$pairs
    is_shared <- any(kin_shares(related$kin, pairs$first, pairs$second, "C")$C > 0)
    can_fit <- has_dense_kernels(related) || !is.null(large_family_route(data, model, y))
    if (!is_shared || !can_fit) {
      seen <- if (is_shared) "The families are too large for C." else "No two people share a home."
      return(chosen(ae = new_choice(seen, "The model has no C.", 'type = "ace"')))
    }
  }
  ace <- new_choice(
    "No type was given, and a twin environment needs both twins and their siblings.",
    "The model is ACE.", 'type = "ade", or another type'
  )
  if (!has_enough_siblings(related, pmax(data$weight, 1))) {
    return(chosen(ace = ace))
  }
  chosen(acte = new_choice(
    sprintf("There are %d or more pairs of siblings who are not twins.", min_free_pairs),
    "The model has a twin environment (T), which would otherwise pass for genes.", 'type = "ace"'
  ), ace = ace)
}

# The sandwich takes its variance from the differences between families, and a study of pedigrees
# may have few. Unequal sizes count for fewer still.
effective_families <- function(data) {
  size <- tabulate(data$people$family)
  copies <- pmax(family_copies(data), 1)
  sum(copies * size)^2 / sum(copies * size^2)
}

min_sandwich_families <- 10

# What widens the sandwich as Student's t does the interval of a mean.
few_families_factor <- function(data) {
  if (!has_kin(data) || max(tabulate(data$people$family)) <= largest_pooled_family) {
    return(1)
  }
  count <- max(effective_families(data), min_sandwich_families)
  count / (count - 1) * stats::qf(0.95, 1, count - 1) / stats::qchisq(0.95, 1)
}

few_families_note <- function(fit) {
  data <- fit$data
  if (has_kin(data) && uses_sandwich(fit) && effective_families(data) < min_sandwich_families) {
    "With so few separate families, the intervals and tests depend on the trait being normal."
  }
}

# Twins are numbered in the order of their rows.
twin_order_in_kin <- function(sample) {
  people <- sample$people
  by_row <- order(sample$rows)
  1L + (duplicated(births(people)[by_row])[order(by_row)] | people$zygosity == "sibling")
}
