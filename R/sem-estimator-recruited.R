# The likelihood of families that were recruited through a proband: each family's, over its chance
# of being recruited. The setting `recruitment` comes from R/sem-probands.R.

is_recruited <- function(data) !is.null(data$estimator$recruitment)

# With this as their lower limit, cells stand for the chance that any of them passes its upper one.
any_above_limit <- -2L

# The terms of the likelihood. Each has a `family`, a `weight`, and holds all of its members or only
# the rows `first` and `second`. It `is_given` if it is a chance of recruitment.
recruitment_terms <- function(data) {
  recruitment <- data$estimator$recruitment
  family <- data$people$family
  term <- function(family, weight, first = NA_integer_, second = first, is_given = weight < 0) {
    vctrs::data_frame(
      family = family, weight = weight, first = first, second = second, is_given = is_given
    )
  }
  if (recruitment$by_value) {
    # Each proband brings the family in once.
    probands <- which(recruitment$is_proband)
    counts <- tabulate(family[probands])
    terms <- vctrs::vec_rbind(term(seq_along(counts), counts), term(family[probands], -1, probands))
  } else {
    pairs <- recruited_pairs(data)
    whole <- setdiff(seq_along(data$weight), family[pairs$first])
    terms <- vctrs::vec_rbind(
      term(whole, 1), term(family[pairs$first], pairs$weight, pairs$first, pairs$second)
    )
    terms <- vctrs::vec_rbind(terms, term(terms$family, -terms$weight, terms$first, terms$second))
  }
  vctrs::vec_slice(terms, order(terms$family))
}

# The chance that nobody is affected can be integrated for only a few people. A larger family enters
# as its pairs that have an affected member, each of which would have been recruited by itself.
recruited_pairs <- function(data) {
  recruitment <- data$estimator$recruitment
  family <- data$people$family
  is_seen <- !is.na(data$y[, recruitment$trait])
  size <- family_counts(data, is_seen)
  rows <- which(size[family] > most_exact_cells & is_seen & !recruitment$by_value)
  pairs <- matrix(rows[pairs_in_sets(group_index(family[rows]))], ncol = 2)
  is_proband <- recruitment$is_proband
  pairs <- pairs[is_proband[pairs[, 1]] | is_proband[pairs[, 2]], , drop = FALSE]
  list(first = pairs[, 1], second = pairs[, 2], weight = 1 / (size[family[pairs[, 1]]] - 1))
}

# sem_spec(), in which each term is a copy of its family that has only the term's values.
with_recruitment_terms <- function(spec, built) {
  data <- built$data
  recruitment <- data$estimator$recruitment
  terms <- recruitment_terms(data)
  size <- tabulate(data$people$family)[terms$family]
  rows <- members_of(terms$family, data$people$family)
  own <- vctrs::vec_rep_each(terms, size)
  by_person <- names(Filter(nrow, spec[c("y", "x", "errors", "lower", "upper")]))
  spec[by_person] <- lapply(spec[by_person], function(x) x[rows, , drop = FALSE])
  trait <- match(recruitment$trait, colnames(data$y))
  spec$y[which(rows != own$first & rows != own$second), ] <- NA
  spec$y[own$is_given, -trait] <- NA
  if (!recruitment$by_value) {
    threshold <- recruiting_thresholds(built$location, data)[data$people$group[rows]]
    spec$lower[own$is_given, trait] <- any_above_limit
    spec$upper[own$is_given, trait] <- threshold[own$is_given]
  }
  families <- spec$design$families
  spec$design$families <- engine_families(
    rep(seq_along(size), size), families$pattern[terms$family], families$kernels,
    families$weight[terms$family] * terms$weight, terms$family
  )
  spec$design$shape <- spec$design$shape[terms$family]
  spec$design$basis <- spec$design$basis[rows, , drop = FALSE]
  spec
}

# The pairs that have a proband. A concordant pair stands for half a pair for each of its probands,
# which makes the casewise concordance the probandwise one.
proband_pairs <- function(data, trait) {
  recruitment <- data$estimator$recruitment
  pairs <- relative_pairs(data)
  probands <- recruitment$is_proband[pairs$first] + recruitment$is_proband[pairs$second]
  is_concordant <- data$y[pairs$first, trait] == data$y[pairs$second, trait]
  pairs$weight <- pairs$weight * probands / (1 + is_concordant %in% TRUE)
  vctrs::vec_slice(pairs, pairs$weight > 0 & trait == recruitment$trait)
}

# The sample's own correlations mean nothing, so they come from the model that frees them.
observe_recruited <- function(fit, trait, table) {
  recruiting <- fit$data$estimator$recruitment$trait
  table <- with_free_correlations(fit, trait, table)
  if (is_liability(fit$data)[[trait]] && trait == recruiting) {
    # The population has unaffected pairs, though the sample has none.
    found <- describe_pairs(with_traits(fit$data, trait), fit$data$y, function(first, second, ...) {
      list(has_estimate = has_liability_correlation(c(first, 1), c(second, 1)))
    })
    table$is_empty <- !found$has_estimate
    table$observed[table$is_empty] <- NA
  } else {
    # Probands' values vary little, so such pairs tell about a quarter of what others would.
    table$effective <- table$effective / 4
  }
  table
}

recruitment_notes <- function(data) {
  recruitment <- data$estimator$recruitment
  probands <- sum(family_copies(data)[data$people$family[recruitment$is_proband]])
  prevalence <- recruitment$prevalence
  groups <- if (length(prevalence) > 1) paste(" in", levels(data$people$group))
  c(
    paste0(
      "Likelihood: conditional on recruitment through ",
      if (recruitment$is_marked) count_of(probands, "proband") else "any affected member",
      ", by ", recruitment$trait,
      if (length(recruited_pairs(data)$first) > 0) "; pairwise in families of over four"
    ),
    if (!is.null(prevalence)) paste("Prevalence:", toString(paste0(signif(prevalence, 4), groups)))
  )
}

recruited_estimator <- list(
  label = "conditional",
  applies = is_recruited,
  can_restrict = FALSE,
  locate = function(location, structure, data) recruited_location(location, structure, data),
  terms = with_recruitment_terms,
  pairs = proband_pairs,
  counted = c("casewise concordance", "pairwise concordance"),
  observe = observe_recruited,
  impose = function(data, other) {
    settings <- function(x) x$estimator$recruitment[c("trait", "is_marked", "prevalence")]
    if (!identical(settings(data), settings(other))) {
      abort_heritwin("The fits must have the same {.arg prevalence} and {.arg proband}.")
    }
    other
  },
  statistic = "Conditional log-likelihood",
  notes = recruitment_notes,
  entry = "Each family's likelihood was divided by its probability of being recruited."
)

# A family that counts once for each of several probands, or as its pairs, needs the sandwich.
repeated_estimator <- list(
  label = "conditional and composite",
  applies = function(data) {
    is_recruited(data) &&
      (weighted_estimator$applies(data) || any(abs(recruitment_terms(data)$weight) != 1))
  },
  statistic = "Composite conditional log-likelihood"
)
