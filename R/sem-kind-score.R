# Polygenic scores as traits. A score is all additive genetic variance, and a set of MZ twins has
# one copy of it, without which their covariance matrix would be singular.

# Each set of MZ twins keeps the mean of its values, in one twin. That is the twin whose covariates
# sort first, so that the order of the rows plays no part.
with_one_copy <- function(data, traits, ...) {
  if (!is.null(data$moderators)) {
    abort_heritwin(c(
      "{.field {traits}} is a polygenic score, which cannot be a trait beside a {.arg moderator}.",
      i = "Make the score a covariate, or the moderator itself."
    ))
  }
  pairs <- related_pairs(data$related)
  pairs <- vctrs::vec_sort(pairs[pairs$relation == "MZ", c("first", "second")], direction = "desc")
  genotype <- replace(seq_len(nrow(data$y)), pairs$second, pairs$first)
  sorted <- vctrs::vec_order(vctrs::data_frame(genotype = genotype, x = unname(data$x)))
  y <- data$y
  census <- data$census
  for (trait in traits) {
    census$notes <- c(census$notes, discordant_scores_note(y[, trait], as.matrix(pairs), trait))
    seen <- sorted[!is.na(y[sorted, trait])]
    set <- group_index(genotype[seen])
    means <- group_sums(y[seen, trait], set) / tabulate(set)
    y[, trait] <- replace(rep(NA, nrow(y)), seen[first_rows(set)], means)
  }
  revise_sample(data, y = y, census = census)
}

score_traits <- function(data) names(which(trait_property(data, "is_genotype")))

# A model's `rows`, by component, as its scores change them.
with_score_rows <- function(rows, data, model) {
  scores <- score_traits(data)
  if (length(scores) == 0) {
    return(rows)
  }
  check_score_causes(rows, scores, data)
  covaries <- rows$op == "~~" & (rows$lhs %in% scores | rows$rhs %in% scores)
  if (is.null(model$components)) {
    return(with_shared_by_mz(rows, covaries, any(is_liability(data))))
  }
  if (!"A" %in% model$components) {
    abort_heritwin(
      "The score {.field {scores}} is genetic, so {.arg type} must have A.", unfittable = TRUE
    )
  }
  is_reached <- covaries | is_path(rows) & path_ends(rows)$to %in% scores
  is_absent <- is_reached & !rows$component %in% c("", "A")
  rows$value[is_absent] <- 0
  rows$total[is_absent] <- NA
  # A fixed covariance is all in the one part that is left.
  rows$value[covaries & !is.na(rows$total) & rows$lhs != rows$rhs] <- 0
  rows
}

# Without components, a score covaries with an MZ co-twin's traits as it does with the person's own.
# Where there are liabilities, `var` is only what MZ twins do not share.
with_shared_by_mz <- function(rows, covaries, has_liabilities) {
  is_own <- covaries & grepl("^var(MZ[12]?)?$", rows$component)
  is_tied <- !has_liabilities & (is_own | covaries & rows$component == "MZ")
  rows$tie[is_tied] <- paste("score", row_keys(rows))[is_tied]
  rows$value[is_own & has_liabilities] <- 0
  rows
}

check_score_causes <- function(rows, scores, data) {
  ends <- path_ends(rows)
  is_caused <- is_path(rows) & rows$component == "" & !rows$value %in% 0 & ends$to %in% scores &
    !ends$from %in% c(scores, given_names(data))
  if (any(is_caused)) {
    abort_heritwin(c(
      "{.field {ends$to[is_caused][1]}} is a polygenic score, so {.field {ends$from[is_caused][1]}}
       cannot cause it.",
      i = "Let the score be a predictor, or covary with the rest, as in {.code f ~~ pgs}."
    ))
  }
}

# The model gives a score an rDZ of a half. `observed` is from observed_correlations().
score_caution <- function(data, observed) {
  dz <- observed[observed$effect %in% score_traits(data) & observed$relation %in% "DZ", ]
  scores <- unique(dz$effect[which(abs(dz$observed - 0.5) * sqrt(dz$effective) / 0.75 > 3)])
  if (length(scores) > 0) {
    paste0(
      "For ", toString(scores),
      ", rDZ is far from the 0.5 of a polygenic score. Ancestry, batches ",
      "of genotyping and assortative mating raise it. Add the first two as covariates."
    )
  }
}

# For a score that was fitted as an ordinary trait.
lone_score_advice <- function(data, traits) {
  scores <- Filter(function(trait) is_score(data$y[, trait], data$people), traits)
  if (length(scores) > 0) {
    sprintf(
      "MZ twins share %s, as they do a polygenic score. Fit it beside another trait, in cbind().",
      toString(scores)
    )
  }
}

polygenic_kind <- list(
  is_genotype = TRUE,
  fewest_traits = 2,
  recognise = function(values, people) {
    if (is_score(values, people)) list(trait = new_trait("score"), values = values)
  },
  choice = function(traits) {
    new_choice(
      sprintf("MZ twins share %s, as they do a polygenic score.", toString(traits)),
      "A score has only additive genetic variance, and an MZ pair has one value of it.",
      sprintf("as.numeric(%s) in the formula", traits[1])
    )
  },
  prepare = with_one_copy,
  advice = NULL,
  table_notes = function(data, traits) {
    sprintf("An MZ pair has one value of %s, and so counts as a single twin.", toString(traits))
  },
  sentence = "A polygenic score was taken as wholly additive, and was counted once in each MZ pair."
)
