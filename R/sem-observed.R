# What the data themselves show of twins' resemblance, to stand beside what a model implies.

# Every two relatives, once: their rows `first` and `second`, their `relation`, and their `group`.
relative_pairs <- function(data) {
  pairs <- related_pairs(data$related)
  pairs$relation <- relations_by_sex(pairs$relation, data$people, pairs$first, pairs$second)
  group <- as.integer(data$people$group)
  low <- pmin(group[pairs$first], group[pairs$second])
  high <- pmax(group[pairs$first], group[pairs$second])
  names <- levels(data$people$group)
  spans <- outer(names, names, paste, sep = "-")
  pairs$group <- `diag<-`(spans, names)[cbind(low, high)]
  pairs$weight <- data$weight[data$people$family[pairs$first]]
  pairs
}

# Binds describe(first, second, weight) for the complete pairs of each trait, group and relation.
# With sampling weights, the `pairs` that were seen carry the information of `effective` ones.
describe_pairs <- function(data, values, describe, relations = NULL, pairs = relative_pairs(data)) {
  relations <- relations %||% named_relations(pairs$relation)
  pairs <- vctrs::vec_slice(pairs, pairs$relation %in% relations)
  sets <- vctrs::vec_split(pairs, pairs[c("group", "relation")])
  sets <- sets$val[order(
    match(sets$key$group, levels(data$people$group)), match(sets$key$relation, relations)
  )]
  rows <- lapply(colnames(data$y), function(trait) {
    lapply(sets, function(set) {
      both <- cbind(values[set$first, trait], values[set$second, trait])
      seen <- !is.na(both[, 1] + both[, 2])
      if (any(seen)) {
        effective <- sum(set$weight[seen])
        vctrs::data_frame(
          effect = trait, group = set$group[1], relation = set$relation[1],
          pairs = if (data$is_sampled) sum(seen) else as.integer(round(effective)),
          effective = effective,
          !!!describe(both[seen, 1], both[seen, 2], set$weight[seen])
        )
      }
    })
  })
  vctrs::vec_rbind(!!!unlist(rows, recursive = FALSE))
}

# The intraclass correlation, and the variance with its standard error.
intraclass <- function(first, second, weight) {
  average <- function(x) sum(weight * x) / sum(weight)
  centre <- average(first + second) / 2
  squares <- ((first - centre)^2 + (second - centre)^2) / 2
  variance <- average(squares)
  list(
    observed = average((first - centre) * (second - centre)) / variance, variance = variance,
    variance_error = sqrt(average((squares - variance)^2) / sum(weight))
  )
}

# After covariates. A correlation `is_empty` where the pairs' categories can give none.
observed_correlations <- function(fit) {
  values <- `colnames<-`(sem_residuals(fit) / (fit$data[["spreads"]] %||% 1), colnames(fit$data$y))
  table <- describe_pairs(fit$data, values, function(...) c(intraclass(...), is_empty = FALSE))
  for (trait in unique(table$effect)) {
    own <- table$effect == trait
    table[own, ] <- kind_of(fit$data, trait)$observe(fit, trait, table[own, ])
    table[own, ] <- estimator_of(fit$data)$observe(fit, trait, table[own, ])
  }
  table
}

# Where values are intervals, the correlations come from the model that frees them. It needs any
# trait that the families were recruited by.
with_free_correlations <- function(fit, trait, table) {
  table$observed <- table$variance <- NA_real_
  traits <- c(trait, fit$data$estimator$recruitment$trait)
  free <- related_fit(with_traits(fit$data, traits), sem_model("u"))
  if (isTRUE(free$converged)) {
    built <- rebuild_model(free)
    shares <- estimate_quantities(built, relation_quantities(built))
    table$observed <- relation_values(table, shares)$estimate
  }
  table
}

no_estimate_note <- paste(
  "A correlation of liabilities has no estimate where the table of pairs has an empty cell, as",
  "when no pair is concordant."
)

# The rows of `shares` that hold the correlations of the `pairs`.
relation_values <- function(pairs, shares) {
  key <- function(table, component) paste(table$effect, table[["group"]] %||% "", component)
  shares[match(key(pairs, paste0("r", pairs$relation)), key(shares, shares$component)), ]
}

# The shares, and the correlation of every other kind of relative that the model gives one.
relation_quantities <- function(built) {
  shares <- share_quantities(built)
  relations <- named_relations(built$kernels$pairs$relation)
  relations <- relations[!paste0("r", relations) %in% shares$component]
  others <- if (length(relations) > 0) {
    quantities_by_group(built, function(view, group) {
      traits <- colnames(built$data$y)
      variances <- lapply(view, function(x) node_diagonal(x)[seq_along(traits)])
      found <- kind_quantities(built, variances, relations)
      found$effect <- rep_len(traits, nrow(found))
      found
    })
  }
  bind_quantities(list(shares, with_effect_correlations(others, built)))
}

# Observed and implied correlations side by side. `shares` has the rows of relation_quantities().
correlation_comparison <- function(observed, shares) {
  if (nrow(observed) == 0) {
    return(NULL)
  }
  implied <- relation_values(observed, shares)
  table <- observed[c("effect", "group", "relation", "pairs", "observed")]
  table[c("implied", "lower", "upper")] <- implied[c("estimate", "lower", "upper")]
  without_empty_group(vctrs::vec_slice(table, !is.na(table$observed) | !is.na(table$implied)))
}

# Sentences that say where the data contradict the model. Each takes about three standard errors.
model_cautions <- function(fit, observed) {
  twins <- lapply(c(MZ = "MZ", DZ = "DZ"), function(kind) observed[observed$relation %in% kind, ])
  cautions <- NULL
  if (min(vapply(twins, nrow, 0L)) > 0) {
    mz <- twins$MZ
    dz <- twins$DZ[vctrs::vec_match(mz[c("effect", "group")], twins$DZ[c("effect", "group")]), ]
    cautions <- twin_cautions(fit, mz, dz)
  }
  cautions <- c(cautions, score_caution(fit$data, observed))
  c(cautions, sex_caution(fit$data), balance_caution(fit), indefinite_caution(fit))
}

twin_cautions <- function(fit, mz, dz) {
  noise <- vapply(mz$effect, function(trait) kind_of(fit$data, trait)$noise(fit$data, trait), 0)
  error <- function(pairs) (1 - pairs$observed^2) / sqrt(pairs$effective) * noise
  say <- function(is_so, text) {
    has_enough <- round(pmin(mz$effective, dz$effective)) >= min_free_pairs
    traits <- unique(mz$effect[which(is_so & has_enough)])
    if (length(traits) > 0) {
      paste0("For ", toString(traits), ", ", if (is.function(text)) text(traits) else text)
    }
  }
  has_components <- !is.null(fit$model$components)
  is_modelled <- mz$effect %in% moved_by_siblings(fit)
  marks <- replace(sibling_marks(mz, dz, error), is_modelled | !traits_covary(fit$data), NA)
  is_unexplained <- is.na(marks) & !is_modelled
  c(
    unlist(lapply(unique(stats::na.omit(marks)), function(mark) {
      say(marks == mark, function(traits) sibling_sentence(mark, traits))
    })),
    say(
      dz$observed - mz$observed > 2.5 * sqrt(error(mz)^2 + error(dz)^2),
      "DZ twins are more alike than MZ twins, which genes cannot do. Check the zygosity codes."
    ),
    say(
      is_unexplained & has_components & !"D" %in% fit$model$components &
        mz$observed - 2 * dz$observed > 2.5 * sqrt(error(mz)^2 + 4 * error(dz)^2),
      paste(
        "rMZ is far above twice rDZ, which this model cannot fit. If the cause is dominance, the",
        "h2 shown is close to the broad heritability. To split that into its additive and dominant",
        'parts, try type = "ade".'
      )
    ),
    say(
      is_unexplained & fit$model$variances == "none" &
        abs(mz$variance - dz$variance) > 3 * sqrt(mz$variance_error^2 + dz$variance_error^2),
      paste(
        "MZ and DZ twins differ in variance, though this model takes their variances to be equal.",
        "twin_compare() tests that."
      )
    )
  )
}

# Sex is in the model if something there tells the twins of every opposite-sex pair apart.
sex_caution <- function(data) {
  pairs <- relative_pairs(data)
  unlike <- data$people[["opposite_sex"]]
  pairs <- pairs[which(pairs$relation != "MZ" & unlike[pairs$first] & unlike[pairs$second]), ]
  terms <- cbind(data$x, data$people$group)
  differs <- terms[pairs$first, , drop = FALSE] != terms[pairs$second, , drop = FALSE]
  telling <- terms[c(pairs$first, pairs$second), which(colMeans(differs) > 0.9), drop = FALSE]
  if (nrow(pairs) > 0 && !any(apply(telling, 2, is_two_valued))) {
    paste0(
      "There are ", count_of(nrow(pairs), "opposite-sex pair"), ", and sex is not in the formula. ",
      "A difference between the sexes then ",
      if ("OS" %in% pairs$relation) "passes for C." else "lowers rDZ, and passes for genes."
    )
  }
}

indefinite_caution <- function(fit) {
  names <- if (!fit$model$bounded) indefinite_components(fit)
  if (length(names) > 0) {
    paste0(
      "Not a covariance matrix: ", toString(names),
      ". Its estimates include a negative variance, or covariances that are too large for its ",
      "variances. So its correlations between traits can pass 1, and are not true correlations."
    )
  }
}
