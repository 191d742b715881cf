# The components of each `type`, as kernels: matrices that say how much of a component each two
# members of a family share.

# Siblings form a stratum if there are enough of them, and otherwise join the second DZ twins.
sem_strata <- function(data, by) {
  people <- data$people
  # Probands' families cannot show how the means or variances of twins differ.
  if (by == "none" || is_recruited(data)) {
    return(unnamed_level(nrow(people)))
  }
  stratum <- as.character(people$zygosity)
  siblings <- table(people$group[stratum == "sibling"])
  if (min(siblings) < max(50, 5 * ncol(data$x))) stratum[stratum == "sibling"] <- "DZ"
  if (by == "order") stratum <- paste0(stratum, ifelse(stratum == "sibling", "", people$twin))
  factor(stratum, intersect(c("MZ", "MZ1", "MZ2", "DZ", "DZ1", "DZ2", "sibling"), stratum))
}

# Returns
#   families    what the engine takes
#   components  for each kernel, its `name` and `kind`, whether it is `bounded` and `definite`,
#               whether it `spans` groups, and its weight in a person's `own` variance
#   links       the pairs of groups that relatives span, from group_links()
#   effects     from effect_kernels()
#   pairs       from pattern_pairs(), and what they have `shared` of each kernel
sem_kernels <- function(data, model) {
  people <- data$people
  categorical <- any(is_liability(data))
  people$stratum <- sem_strata(data, if (categorical) "none" else model$variances)
  pattern <- refine_patterns(data$related$pattern, people)
  if (!is.null(structure_of(model)$relatives)) {
    pattern <- group_index(pattern, data$everyone$pattern)
  }
  pairs <- pattern_pairs(people, pattern, data$related, data$weight)
  effects <- effect_kernels(data, model, pattern)
  offsets <- offset_kernels(pairs, data, model)
  shared <- if (is.null(model$components)) {
    correlation_kernels(pairs, model)
  } else {
    cbind(bind_columns(as.list(pairs)[c(model$components, mating_kernels(names(pairs)))]), offsets)
  }
  bounded <- if (model$bounded) setdiff(model$components, "F")
  if (categorical && "MZ" %in% colnames(shared)) {
    # A tetrachoric correlation can reach 1. With `var` as only the rest of the variance, that is a
    # bound like any other.
    shared[, "MZ"] <- shared[, "MZ"] + pairs$self
    bounded <- "var"
  }
  links <- group_links(pairs, model)
  shared <- cbind(
    shared * (links$of_pair == ""), across_kernels(pairs, links$of_pair), effects$shared
  )
  kernels <- lapply(split(seq_len(nrow(shared)), pairs$pattern), function(entries) {
    size <- rep(sqrt(length(entries)), 2)
    lapply(seq_len(ncol(shared)), function(k) `dim<-`(shared[entries, k], size))
  })
  components <- describe_components(shared, pairs, bounded, links$table$component, offsets)
  components$definite <- components$bounded & are_definite(components$name, model, categorical)
  list(
    families = engine_families(people$family, pattern, kernels, data$weight),
    components = with_effect_components(components, effects), effects = effects,
    links = links$table, pairs = pairs, shared = shared
  )
}

# A kernel's kind is "shared", unless it is the variance of a "stratum", the "asymmetry" of twins'
# covariances, a free covariance "across" groups, or a relation's "offset".
describe_components <- function(shared, pairs, bounded, across = NULL, offsets = NULL) {
  name <- colnames(shared)
  is_own <- colSums(shared[pairs$self, , drop = FALSE]) > 0
  # Each person has only one of the strata's variances.
  strata <- name %in% stratum_kernels(pairs)
  kind <- replace(rep("shared", length(name)), strata, "stratum")
  kind[name %in% asymmetry_kernels] <- "asymmetry"
  kind[name %in% across] <- "across"
  kind[name %in% colnames(offsets)] <- "offset"
  vctrs::new_data_frame(list(
    name = name, kind = kind, bounded = name %in% bounded,
    spans = unname(colSums(shared[spans_groups(pairs), , drop = FALSE] != 0) > 0),
    own = unname(is_own / ifelse(strata, sum(strata), 1))
  ))
}

stratum_kernels <- function(pairs) paste0("var", levels(pairs$stratum))

asymmetry_kernels <- c(MZ = "asymmetry MZ", DZ = "asymmetry DZ")

# Splits patterns until their members also agree, place by place, in everything that we model.
refine_patterns <- function(pattern, people) {
  kind <- group_index(people$zygosity, people$group, people$stratum)
  for (name in intersect(c("is_apart", "sex"), names(people))) {
    kind <- group_index(kind, people[[name]])
  }
  group_index(pattern, family_sequences(kind, people$family))
}

# One row for each entry of each pattern's covariance matrix, column by column. It has a column for
# each of the related_kernels(), and `count`s each pair of people once.
pattern_pairs <- function(people, pattern, related, weight) {
  example <- first_rows(pattern)
  size <- tabulate(people$family)[example]
  owner <- rep(seq_along(size), size^2)
  entry <- sequence(size^2) - 1L
  first <- first_rows(people$family)[example][owner]
  i <- first + entry %% size[owner]
  j <- first + entry %/% size[owner]
  kernels <- related_kernels(related)[related$pattern[example]]
  shared <- function(name) unlist(lapply(kernels, `[[`, name))
  relation <- unlist(related_relations(related)[related$pattern[example]])
  group <- function(pick) {
    coded_factor(pick(.subset(people$group, i), .subset(people$group, j)), levels(people$group))
  }
  vctrs::new_data_frame(c(lapply(stats::setNames(nm = names(kernels[[1]])), shared), list(
    pattern = owner, self = i == j,
    relation = relations_by_sex(relation, people, i, j),
    stratum = people$stratum[i], order = people$twin[i] - people$twin[j],
    group1 = group(pmin.int), group2 = group(pmax.int),
    count = (i < j) * group_sums(pmax.int(weight, 1), pattern)[owner]
  )))
}

spans_groups <- function(pairs) as.integer(pairs$group1) != as.integer(pairs$group2)

indicators <- function(x, names = levels(x)) {
  matrix(
    outer(as.integer(x), seq_len(nlevels(x)), `==`) + 0, length(x), dimnames = list(NULL, names)
  )
}

# A free variance per stratum and a free covariance per kind of relative. A model that is not
# `symmetric` lets the first twin's trait u and the second's v covary unlike v and u.
correlation_kernels <- function(pairs, model) {
  variances <- indicators(pairs$stratum, stratum_kernels(pairs)) * pairs$self
  if (isTRUE(model$unrelated)) {
    return(variances)
  }
  relation <- pairs$relation
  loading <- as.double(!pairs$self)
  is_within <- pairs$group1 == pairs$group2
  is_scarce <- function(kind) {
    min(tapply(pairs$count * (relation == kind & is_within), pairs$group1, sum)) < min_free_pairs
  }
  distant <- setdiff(relation, c("self", "MZ", "DZ", "sibling"))
  is_pooled <- relation %in% c("unrelated", Filter(is_scarce, distant))
  loading[is_pooled] <- 2 * pairs$A[is_pooled]
  relation[is_pooled] <- "sibling"
  if (is_scarce("sibling") && "DZ" %in% relation) relation[relation == "sibling"] <- "DZ"
  kinds <- intersect(c("MZ", "DZ", distant, "sibling"), relation[loading != 0])
  if (length(kinds) == 0) abort_too_few_relatives(model)
  base <- cbind(variances, `colnames<-`(outer(relation, kinds, `==`) * loading, kinds))
  twins <- if (isFALSE(model$symmetric)) intersect(c("MZ", "DZ"), pairs$relation[is_within])
  asymmetry <- outer(pairs$relation, as.character(twins), `==`) * pairs$order * is_within
  colnames(asymmetry) <- unname(asymmetry_kernels[twins])
  cbind(base, apart = apart_loading(base, pairs), asymmetry)
}

# Living apart shifts every covariance by one free amount, as it does under ACE, where it takes C
# away. NULL if such pairs are too few in a group, or if they are a kind of relative of their own.
apart_loading <- function(base, pairs) {
  apart <- 1 - pairs$C
  is_estimable <- function(group) {
    own <- pairs$group1 == group & pairs$group2 == group
    sum((pairs$count * apart)[own]) >= min_free_pairs &&
      max(abs(qr.resid(qr(base[own, , drop = FALSE]), apart[own]))) > 1e-8
  }
  if (all(vapply(levels(pairs$group1), is_estimable, TRUE))) apart
}

# Falconer's formulas would take the effect of living apart for one of zygosity.
check_households_allowed_for <- function(data, model) {
  kernels <- sem_kernels(data, model)
  twins_apart <- any(kernels$pairs$C < 1 & kernels$pairs$relation %in% c("MZ", "DZ"))
  if (twins_apart && !"apart" %in% kernels$components$name) {
    abort_heritwin(c(
      "Some twins live apart, and the {.val {model$type}} model cannot allow for that: they are
       fewer than {min_free_pairs} pairs, or are the whole of one zygosity.",
      i = "Use {.code type = \"ace\"}. For all pairs' correlations, leave out {.arg household}."
    ))
  }
}
