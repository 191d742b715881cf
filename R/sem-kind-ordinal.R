# Binary and ordered traits, each a liability that thresholds cut into its `levels`.

# The shares of a score with few values understate those of the trait behind it.
recognise_levels <- function(values, people) {
  if (has_few_values(values)) {
    levels <- sort(unique(values))
    list(
      trait = new_trait("ordinal", levels = make.unique(as.character(levels))),
      values = match(values, levels)
    )
  }
}

# Two liabilities that are cut alike in everyone are one, and every term would count twice.
check_distinct_traits <- function(data, traits) {
  codes <- lapply(traits[length(traits) > 1], function(trait) group_index(data$y[, trait]))
  copy <- anyDuplicated(codes)
  if (copy > 0) {
    abort_heritwin(
      "{.field {traits[vctrs::vec_equal(codes, codes[copy])]}} have the same categories in
       everyone. Keep one of them."
    )
  }
}

# A people x (levels - 1) matrix: the residual liability above which each level is passed.
liability_cuts <- function(fit, trait, rows = sem_rows(fit)) {
  table <- trait_thresholds(fit, trait)
  levels <- fit$data$traits[[trait]]$levels
  owners <- threshold_owners(table, rows)
  values <- fit$effects$estimate[fit$effects$trait == trait] * (length(levels) > 2)
  cuts <- vapply(seq_along(levels[-1]), function(level) {
    # A level that never occurs in a person's stratum has no interval of its own there.
    spans <- which(table$level <= level & table$above > level)
    cut <- drop(owners[, spans, drop = FALSE] %*% values[spans])
    outside <- rowSums(owners[, spans, drop = FALSE]) == 0
    cut[outside] <- ifelse(owners %*% (table$level <= level) > 0, Inf, -Inf)[outside]
    replace(cut, rowSums(owners) == 0, NA)
  }, numeric(nrow(owners)))
  matrix(cuts, nrow(owners)) - trait_means(fit, trait, rows)
}

level_probabilities <- function(fit, trait, rows = sem_rows(fit)) {
  below <- stats::pnorm(liability_cuts(fit, trait, rows) / (rows$spread[, trait] %||% 1))
  probabilities <- cbind(below, 1) - cbind(0, below)
  prefix <- if (ncol(fit$data$y) > 1) trait else ""
  `colnames<-`(probabilities, join_names(prefix, fit$data$traits[[trait]]$levels))
}

level_simulator <- function(fit, trait) {
  cuts <- liability_cuts(fit, trait)
  levels <- fit$data$traits[[trait]]$levels
  function(deviations) {
    factor(levels[1 + rowSums(deviations > cuts)], levels, ordered = length(levels) > 2)
  }
}

# Where a cell of a two-by-two table is empty, the likelihood rises all the way to -1 or 1, and a
# search stops anywhere. With any number of levels, some pair must differ, and some pair must lie
# above another in both members.
has_liability_correlation <- function(first, second) {
  low <- pmin(first, second)
  high <- pmax(first, second)
  cells <- vctrs::vec_unique(vctrs::data_frame(low = low, high = high))
  any(low < high) && any(outer(cells$low, cells$low, `<`) & outer(cells$high, cells$high, `<`))
}

observe_liability <- function(fit, trait, table) {
  found <- describe_pairs(with_traits(fit$data, trait), fit$data$y, function(first, second, ...) {
    list(has_estimate = has_liability_correlation(first, second))
  })
  table <- with_free_correlations(fit, trait, table)
  table$is_empty <- !found$has_estimate
  table$observed[table$is_empty] <- NA
  table
}

# A correlation of liabilities is less precise than one of scores, the more so for a rare trait.
liability_noise <- function(data, trait) {
  share <- prop.table(tabulate(data$y[, trait]))
  density <- stats::dnorm(stats::qnorm(pmin(cumsum(c(0, share)), 1)))
  1 / sum(diff(density)^2 / share, na.rm = TRUE)
}

# A line for each set of levels.
level_notes <- function(data, traits) {
  orders <- vapply(trait_levels(data)[traits], paste, "", collapse = " < ")
  owners <- vapply(split(traits, in_given_order(orders)), toString, "")
  whose <- if (ncol(data$y) > 1) paste(" of", owners) else ""
  sprintf("Levels%s, from low to high liability: %s", whose, unique(orders))
}

# A free correlation with a rare level can have its maximum where the matrix is singular.
rare_level_advice <- function(data, traits) {
  rare <- unlist(Map(traits, trait_levels(data)[traits], f = function(trait, levels) {
    sprintf("%s = %s", trait, levels[tabulate(data$y[, trait], length(levels)) < 10])
  }))
  if (length(rare) > 0) cli::format_inline("Fewer than 10 people have {rare}. Merge rare levels.")
}

ordinal_kind <- list(
  is_liability = TRUE,
  is_exact = FALSE,
  recognise = recognise_levels,
  choice = function(traits) {
    new_choice(
      paste(toString(traits), if (length(traits) > 1) "have" else "has", "only a few values."),
      "Such a trait is fitted as a liability with thresholds.",
      sprintf("as.numeric(%s) in the formula", traits[1])
    )
  },
  prepare = function(data, traits, ...) {
    check_sample_recruitment(data$y[, traits, drop = FALSE], data)
    check_distinct_traits(data, traits)
    data
  },
  locate = function(data, traits, model) liability_location(data, traits, model),
  check_optimum = function(...) check_not_explained(...),
  finite_limits = function(trait, values) (values > 1) + (values < length(trait$levels)) + 0,
  # A binary trait's chance of its higher level, or an ordered one's chances.
  expected = function(fit, trait, rows) {
    probabilities <- level_probabilities(fit, trait, rows)
    if (ncol(probabilities) == 2) probabilities[, 2] else probabilities
  },
  expected_score = function(fit, trait, rows) {
    probabilities <- level_probabilities(fit, trait, rows)
    drop(probabilities %*% seq_len(ncol(probabilities)))
  },
  simulator = level_simulator,
  observe = observe_liability,
  noise = liability_noise,
  plots = c(shares = "shares", twins = "counts", paths = "paths"),
  adjective = "liability-threshold",
  correlations = function(data) {
    if (all(lengths(trait_levels(data)) == 2)) "Tetrachoric" else "Polychoric"
  },
  notes = level_notes,
  sentence = "A categorical trait is a standard normal liability with thresholds.",
  advice = rare_level_advice
)
