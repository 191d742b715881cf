# Assortative mating and cultural transmission in families of two generations, at equilibrium
# (Keller et al. 2009). Spouses' traits correlate r, and a child's gains m times each parent's.
# All that a parent passes on, half of the genes and m times the trait, is their "gift". These add
# kernels to those of random mating, with covariances that follow from r, m and the components.

mating_types <- c("acde", "acdte", "afe", "acfe", "acfte", "adfe")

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

# A home that parents share with their children makes them alike without any genes. So where twins
# can show the genes, the default has cultural transmission. These are as from default_types().
types_for_parents <- function(data, model) {
  applies <- has_twins_and_parents(data, model) &&
    is.null(mating_obstacle(data, data$related$kin, "acfe", structure_of(model)))
  if (!applies) {
    return(NULL)
  }
  plain <- default_types(data, model)
  cultural <- new_choice(
    "Parents have values, and so do enough MZ and DZ twins.",
    "The model has cultural transmission (F), which would otherwise pass for genes.", 'type = "ace"'
  )
  choices <- attr(plain, "choices")
  with_parents <- lapply(seq_along(plain), function(k) {
    bind_choices(cultural, if (plain[k] == "acte") choices[[k]])
  })
  structure(c(sub("(t?e)$", "f\\1", plain), plain), choices = c(with_parents, choices))
}

# sem_data() with its `assortment`: NA to estimate it, a number, or NULL for random mating.
with_mating <- function(data, assortment, type, structure) {
  spouses <- c(spouses = 0)
  if (has_kin(data)) spouses <- count_relations(data$related, pmax(data$weight, 1), "spouses")
  is_asked <- asks_for_mating(assortment, type)
  is_default <- all(
    is.null(assortment), spouses >= min_free_pairs, !type %in% names(correlation_types)
  )
  if (!is_asked && !is_default) {
    return(data)
  }
  kin <- data$related[["kin"]] %||% data$parents
  obstacle <- mating_obstacle(data, kin, type, structure)
  if (!is.null(obstacle)) {
    if (is_asked) abort_heritwin("Assortment and cultural transmission need {obstacle}.")
    return(with_sample_choices(data, random_mating_choice(obstacle)))
  }
  pairs <- data$related[["pairs"]] %||% kin_pairs(kin)
  revise_sample(
    with_sample_choices(data, if (is_default) assortment_choice()),
    assortment = spouses_correlation(assortment %||% is_default, spouses),
    related = kin_relatedness(kin, data$people$family, mating = TRUE, pairs)
  )
}

assortment_choice <- function() {
  new_choice(
    sprintf("%d or more couples have values.", min_free_pairs),
    "The spouses' correlation is estimated, since it would otherwise pass for C.",
    "assortment = FALSE"
  )
}

random_mating_choice <- function(obstacle) {
  new_choice(
    paste0("Assortment needs ", obstacle, "."), "Spouses are taken as uncorrelated.",
    "assortment = TRUE, in such a model"
  )
}

spouses_correlation <- function(assortment, spouses) {
  if (isTRUE(assortment) && spouses == 0) {
    abort_heritwin("No two spouses have values, so give {.arg assortment} as a number.")
  }
  if (isTRUE(assortment)) NA_real_ else as.double(assortment)
}

mating_obstacle <- function(data, kin, type, structure) {
  is_plain <- ncol(data$y) == 1 && nlevels(data$people$group) == 1 && structure$is_unrestricted
  if (!is_pedigree(kin)) {
    "a pedigree, not coefficients of relatedness"
  } else if (!is_plain || isTRUE(type %in% names(correlation_types))) {
    "a model with components, of one trait, without groups or a moderator"
  } else if (is.null(two_generations(kin))) {
    "families of two generations, whose parents are not each other's relatives"
  } else if (max(tabulate(data$people$family)) > max_family_size) {
    paste("families of at most", max_family_size, "people")
  } else if (is_cultural(type) && count_relations(data$related, kinds = "adoptive or step") > 0) {
    "children who live with their birth parents"
  }
}

# A model without components has a free covariance for spouses, as for any other relatives.
assortment_of <- function(data, model) if (!is.null(model$components)) data$assortment

mating_kernels <- function(names) names[startsWith(names, "mating ") | names == "spouses"]

# The kernels that have no parameter of their own.
is_derived_kernel <- function(names, data, model) {
  startsWith(names, "mating ") | is_effect_kernel(names) |
    names == "spouses" & is_number(assortment_of(data, model))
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
  absent <- c(C = "C", D = "D", F = "cultural transmission (F)")[setdiff(c("C", "D", "F"), present)]
  has <- function(kind) count_relations(fit$data$related, kinds = kind) > 0
  if (!is.null(fit$data$assortment) && "A" %in% present && has("parent-child")) {
    paste0(
      "These data cannot tell C, D and cultural transmission apart", " all at once"[has("MZ")],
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
