# Assortative mating and cultural transmission in families of two generations, at equilibrium
# (Keller et al. 2009). Spouses' traits correlate r, and a child's gains m times each parent's.
# All that a parent passes on, half of the genes and m times the trait, is their "gift". These add
# kernels to those of random mating, with covariances that follow from r, m and the components.

mating_types <- c("acde", "acdte", "afe", "acfe", "adfe")

check_assortment <- function(assortment) {
  if (!is.null(assortment) && !rlang::is_bool(assortment) &&
        !(is_number(assortment) && abs(assortment) <= 0.99)) {
    abort_heritwin(
      "{.arg assortment} must be `NULL`, `TRUE`, `FALSE`, or a correlation from -0.99 to 0.99."
    )
  }
  assortment
}

is_cultural <- function(type) isTRUE(type %in% grep("f", mating_types, value = TRUE, fixed = TRUE))

asks_for_mating <- function(assortment, type) is_cultural(type) || isTRUE(assortment != 0)

# sem_data() with its `assortment`: NA to estimate it, a number, or NULL for random mating.
with_mating <- function(data, assortment, type, form) {
  spouses <- c(spouses = 0)
  if (has_kin(data)) spouses <- count_relations(data$related, pmax(data$weight, 1), "spouses")
  is_asked <- asks_for_mating(assortment, type)
  is_default <- all(
    is.null(assortment), spouses >= min_free_pairs, !type %in% names(correlation_types)
  )
  if (!is_asked && !is_default) {
    return(data)
  }
  people <- list(family = data$people$family, kin = data$related[["kin"]] %||% data$parents)
  obstacle <- mating_obstacle(data, people$kin, type, form)
  if (!is.null(obstacle)) {
    if (is_asked) abort_heritwin("Assortment and cultural transmission need {obstacle}.")
    data$census$notes <- c(data$census$notes, random_mating_note(obstacle))
    return(data)
  }
  revise_sample(
    data,
    assortment = spouses_correlation(assortment %||% is_default, spouses),
    related = kin_relatedness(people, mating = TRUE)
  )
}

random_mating_note <- function(obstacle) {
  paste0("Spouses are taken as uncorrelated, since assortment needs ", obstacle, ".")
}

spouses_correlation <- function(assortment, spouses) {
  if (isTRUE(assortment) && spouses == 0) {
    abort_heritwin("No two spouses have values, so give {.arg assortment} as a number.")
  }
  if (isTRUE(assortment)) NA_real_ else as.double(assortment)
}

mating_obstacle <- function(data, kin, type, form) {
  is_plain <- ncol(data$y) == 1 && nlevels(data$people$group) == 1 && form == "cholesky"
  if (!is_pedigree(kin)) {
    "a pedigree, not coefficients of relatedness"
  } else if (!is_plain || isTRUE(type %in% names(correlation_types))) {
    "a model with components, of one trait, without groups or a moderator"
  } else if (is.null(two_generations(kin))) {
    "families of two generations, whose parents are not each other's relatives"
  } else if (max(tabulate(data$people$family)) > max_family_size) {
    paste("families of at most", max_family_size, "people")
  } else if (is_cultural(type) && "adoptive or step" %in% kin_pairs(kin)$relation) {
    "children who live with their birth parents"
  }
}

# Twins and siblings as the children of a pedigree.
kin_of_children <- function(people) {
  ties <- lapply(family_ties(people), function(tie) group_index(people$family, tie))
  parents <- c(0L, max(ties$mother), max(ties$mother) + max(ties$father))
  founders <- c(people$family[!duplicated(ties$mother)], people$family[!duplicated(ties$father)])
  alone <- -seq_along(founders)
  pedigree <- vctrs::data_frame(
    family = c(founders, people$family), mother = c(0L * alone, ties$mother),
    father = c(0L * alone, ties$father + parents[2]), genotype = c(alone, ties$genotype),
    birth = c(alone, ties$birth), home = c(alone, ties$household)
  )
  sorted <- order(pedigree$family)
  pedigree <- reorder_pedigree(pedigree, sorted)
  new_kin(order(sorted)[parents[3] + seq_len(nrow(people))], pedigree, "pedigree")
}

# The pedigree without the ancestors who link nobody analysed, if that leaves two generations.
two_generations <- function(kin) {
  pedigree <- attr(kin, "source")
  is_analysed <- seq_len(nrow(pedigree)) %in% kin_nodes(kin)
  couples <- vctrs::vec_unique(pedigree[pedigree$mother > 0, c("mother", "father")])
  repeat {
    children <- tabulate(c(pedigree$mother, pedigree$father), nrow(pedigree))
    is_idle <- c(FALSE, !is_analysed & children == 1 & pedigree$mother == 0)
    cut <- pedigree$mother > 0 & (!is_analysed & children == 0 |
      is_idle[pedigree$mother + 1L] & is_idle[pedigree$father + 1L])
    if (!any(cut)) break
    pedigree$mother[cut] <- pedigree$father[cut] <- 0L
  }
  is_known <- is_analysed | children > 0
  couples <- couples[is_known[couples$mother] & is_known[couples$father], ]
  if (all(pedigree$mother[unlist(couples)] == 0)) structure(pedigree, couples = couples)
}

# Two parents are at `distance` 0 if they are one person, 1 if they are spouses, 2 if they have had
# the same spouse, and so on.
marriage_distances <- function(couples, count) {
  spouses <- vctrs::data_frame(first = unlist(couples), second = unlist(rev(couples)))
  newest <- known <- vctrs::data_frame(first = seq_len(count), second = seq_len(count))
  distance <- integer(count)
  while (nrow(newest) > 0) {
    found <- matching_pairs(newest$second, spouses$first)
    newest <- vctrs::vec_unique(vctrs::data_frame(
      first = newest$first[found$first], second = unname(spouses$second[found$second])
    ))
    newest <- vctrs::vec_slice(newest, !vctrs::vec_in(newest, known))
    distance <- c(distance, rep(max(distance) + 1L, nrow(newest)))
    known <- vctrs::vec_c(known, newest)
  }
  list(pairs = known, distance = distance)
}

# The kernel "mating g d" counts the links between two people that run through g gifts and join
# parents at distance d. "mating 0 1" is called "spouses". F is shared by those of one genotype.
mating_shares <- function(kin, first, second) {
  pedigree <- two_generations(kin)
  marriages <- marriage_distances(attr(pedigree, "couples"), nrow(pedigree))
  first <- kin_nodes(kin)[first]
  second <- kin_nodes(kin)[second]
  is_child <- pedigree$mother > 0
  givers <- cbind(ifelse(is_child, pedigree$mother, seq_along(is_child)), pedigree$father)
  distance <- matrix(ncol = 4, marriages$distance[vctrs::vec_match(
    vctrs::data_frame(
      first = c(givers[first, c(1, 1, 2, 2)]), second = rep(c(givers[second, ]), 2)
    ),
    marriages$pairs
  )])
  is_same <- pedigree$genotype[first] == pedigree$genotype[second]
  distance[is_same, ] <- NA
  gifts <- is_child[first] + is_child[second]
  kinds <- vctrs::vec_unique(vctrs::data_frame(gifts = rep(gifts, 4), distance = c(distance)))
  kinds <- vctrs::vec_sort(vctrs::vec_slice(kinds, !is.na(kinds$distance)))
  shares <- Map(kinds$gifts, kinds$distance, f = function(g, d) {
    (gifts == g) * rowSums(distance == d, na.rm = TRUE)
  })
  names(shares) <- sub(
    "^mating 0 1$", "spouses", sprintf("mating %d %d", kinds$gifts, kinds$distance)
  )
  c(list(F = is_same + 0), shares)
}

# A model without components has a free covariance for spouses, as for any other relatives.
assortment_of <- function(data, model) if (!is.null(model$components)) data$assortment

mating_kernels <- function(names) names[startsWith(names, "mating ") | names == "spouses"]

# The kernels that have no parameter of their own.
is_derived_kernel <- function(names, data, model) {
  startsWith(names, "mating ") | names == "spouses" & is_number(assortment_of(data, model))
}

# Fills in the covariances of the mating kernels and of F. The table's parameters for "spouses" and
# F stand for r and m, in units that suit the starting values of variances.
with_mating_covariances <- function(structure, assortment) {
  if (is.null(assortment)) {
    return(structure)
  }
  given <- structure$covariances
  none <- zero_nodes(1, 1, structure$tape)
  genes <- given[["A"]] %||% none
  ordinary <- Reduce(`+`, given[intersect(c("A", "C", "D", "T", "E"), names(given))])
  r <- if (is.na(assortment)) given[["spouses"]] / (2 * ordinary) else none + assortment
  m <- (given[["F"]] %||% none) / (4 * ordinary)
  # The covariance of a person's genes with their trait, and then the trait's variance.
  with_trait <- genes / (1 - m * (1 + r))
  total <- (ordinary + 2 * (with_trait - genes)) / (1 - 2 * m * m * (1 + r))
  gift <- with_trait / 2 + m * total
  for (name in mating_kernels(names(given))) {
    link <- as.integer(strsplit(sub("spouses", "mating 0 1", name), " ")[[1]][-1])
    structure$covariances[[name]][] <- if (link[2] > 0) {
      Reduce(`*`, c(rep(list(gift / total), link[1]), rep(list(r), link[2])), total)
    } else {
      # A's kernel already has what one parent's genes give under random mating.
      m * if (link[1] == 1) with_trait * (1 + r) / 2 + total else with_trait + m * total
    }
  }
  if ("F" %in% names(given)) structure$covariances$F[] <- total - ordinary
  own <- which(structure$table$component %in% c("F", "spouses"))
  structure$table$node[own] <- unlist(structure$covariances[structure$table$component[own]])
  structure$transmission <- if ("F" %in% names(given)) m
  structure
}

mating_title <- function(data) {
  if (anyNA(data$assortment)) {
    "Mating: assortative, with the spouses' correlation estimated"
  } else if (isTRUE(data$assortment != 0)) {
    paste("Mating: assortative, with the spouses' correlation fixed at", data$assortment)
  }
}

# What twins and their parents leave open.
mating_note <- function(fit) {
  present <- fit$model$components
  has_parents <- has_kin(fit$data) && count_relations(fit$data$related, kinds = "parent-child") > 0
  absent <- c(C = "C", D = "D", F = "cultural transmission (F)")[setdiff(c("C", "D", "F"), present)]
  if (has_parents && "A" %in% present && !is.null(fit$data$assortment)) {
    has_twins <- count_relations(fit$data$related, kinds = "MZ") > 0
    paste0(
      "These data cannot tell C, D and cultural transmission apart", " all at once"[has_twins],
      ". This model takes ", paste(absent, collapse = " and "), " to be absent."
    )
  }
}

check_type <- function(type) {
  if (is_string(type) && setequal(strsplit(tolower(type), "")[[1]], c("a", "c", "d", "f", "e"))) {
    abort_heritwin(c(
      "Twins and their parents cannot tell C, D and F apart all at once.",
      i = "Leave one out: {.val acde}, {.val acfe} or {.val adfe}."
    ))
  }
  check_choice(type, c(component_types, mating_types, names(correlation_types)), "type")
}

# anova()'s fit with uncorrelated spouses.
random_mating_fit <- function(fit) {
  if (anyNA(fit$data$assortment)) {
    list("Random mating" = try_sem_model(revise_sample(fit$data, assortment = 0), fit$model))
  }
}
