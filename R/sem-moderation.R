# From `moderator` to its columns, and to what the means gain from it.

check_moderator <- function(moderator) {
  if (is.null(check_quoted(moderator))) {
    return(NULL)
  }
  is_one_sided <- rlang::is_formula(moderator, scoped = TRUE, lhs = FALSE)
  if (!is_one_sided || length(all.vars(moderator)) == 0) {
    abort_heritwin("{.arg moderator} must be a one-sided formula, such as {.code ~ ses}.")
  }
  moderator
}

moderator_columns <- function(moderator, data) {
  if (!is.null(moderator)) used_columns(moderator[[2]], data, environment(moderator), "moderator")
}

# From the rows analysed. Returns
#   formula, recipe   to work the columns out again
#   term_values       of the terms that are calls, whose functions a later session may lack
#   values, centre    the columns, less their means
#   traits            the traits that are moderators themselves
#   mean_terms        the terms that the means gain, and the `mean_columns` that those come from
sem_moderators <- function(moderator, frame, weight, response) {
  for (name in moderator_columns(moderator, frame)) {
    if (vctrs::vec_unique_count(frame[[name]]) < 2) {
      abort_heritwin("The moderator {.field {name}} is the same for everyone who is analysed.")
    }
  }
  covariates <- covariate_frame(stats::update(moderator, ~ . + 1), frame)
  terms <- attr(covariates, "terms")
  x <- design_matrix(covariates)
  kept <- setdiff(rownames(condition_design(x)$to_user), "(Intercept)")
  check_moderator_count(kept)
  environment(moderator) <- formula_constants(moderator, frame, environment(moderator))
  environment(terms) <- environment(moderator)
  centre <- colSums(x[, kept, drop = FALSE] * weight) / sum(weight)
  is_trait <- vapply(str2expression(labels(terms)), function(x) any(all.vars(x) %in% response), NA)
  list(
    formula = moderator, values = sweep(x[, kept, drop = FALSE], 2, centre), centre = centre,
    term_values = as.list(covariates)[setdiff(names(covariates), names(frame))],
    recipe = list(
      terms = terms, levels = lapply(Filter(is.factor, covariates), levels),
      contrasts = attr(x, "contrasts")
    ),
    traits = unique(names(response)[response %in% all.vars(moderator)]),
    mean_terms = moderator_mean_terms(labels(terms)[!is_trait], covariates),
    mean_columns = intersect(kept, colnames(x)[attr(x, "assign") %in% which(!is_trait)])
  )
}

# The columns that the traits are made of, each named by its trait.
trait_columns <- function(formula, traits) {
  side <- formula[[2]]
  calls <- if (rlang::is_call(side, "cbind")) as.list(side)[-1] else list(side)
  columns <- lapply(rep_len(calls, length(traits)), all.vars)
  stats::setNames(unlist(columns), rep(traits, lengths(columns)))
}

check_moderator_count <- function(columns) {
  if (length(columns) == 0) abort_heritwin("{.arg moderator} has no term that varies.")
  check_size(
    length(columns), max_moderators, "columns in `moderator`", "Is an id used as a factor?"
  )
}

# Each term, and the square of each that is a number or a time: a curved main effect would
# otherwise pass for moderation.
moderator_mean_terms <- function(labels, covariates) {
  unlist(lapply(labels, function(label) {
    term <- str2lang(label)
    x <- covariates[[expression_name(term)]]
    number <- if (is_time(x)) call("as.double", term) else term
    if (is_time(x)) x <- as.double(x)
    if (!is.numeric(x) || NCOL(x) > 1 || is_two_valued(x)) {
      return(list(term))
    }
    # Centring keeps the square from being nearly the term itself.
    centre <- round(mean(x), -floor(log10(stats::sd(x))))
    if (centre != 0) number <- call("(", call(if (centre > 0) "-" else "+", number, abs(centre)))
    list(term, call("I", call("^", number, 2)))
  }))
}

with_moderator_means <- function(side, moderators) {
  side <- with_terms(side, moderators$mean_terms)
  if (!is.null(moderators)) {
    constants <- as.list(environment(moderators$formula))
    environment(side) <- list2env(constants, parent = environment(side))
  }
  side
}

# Where relatives differ on a moderator that shares genes or environment with the trait, a person's
# mean depends on theirs too, and differently for each kind of relative. Leaving that out gives
# false moderation (van der Sluis et al. 2012). Returns the columns that `data$x` lacks for it.
relatives_moderators <- function(data) {
  values <- data$moderators$values[, data$moderators$mean_columns, drop = FALSE]
  pairs <- relative_pairs(data)
  columns <- list()
  for (set in split(pairs, pairs$relation)) {
    person <- c(set$first, set$second, seq_len(nrow(values)))
    for (name in colnames(values)) {
      x <- values[, name]
      if (all(x[set$first] == x[set$second])) next
      total <- function(whose) unname(rowsum(c(x[whose], 0 * x), person)[, 1])
      terms <- paste(name, c("of", "with"), set$relation[1], "relative")
      columns[terms] <- list(total(c(set$second, set$first)), total(c(set$first, set$second)))
    }
  }
  if (length(columns) > 0) {
    columns <- bind_columns(columns)
    aliased <- condition_design(cbind(data$x, columns))$aliased
    columns[, !colnames(columns) %in% aliased, drop = FALSE]
  }
}

with_relatives_moderators <- function(data) {
  if (!is.null(data$moderators)) {
    x <- cbind(data$x, relatives_moderators(data))
    terms <- c(attr(data$x, "assign"), integer(ncol(x) - ncol(data$x)))
    data$x <- structure(x, contrasts = attr(data$x, "contrasts"), assign = terms)
  }
  data
}

moderation_note <- function(fit) {
  moderators <- fit$data$moderators
  if (!is.null(moderators)) {
    paste0(
      "Moderators: ", deparse1(moderators$formula[[2]]), ", centred. Variances and implied ",
      "correlations are averages over them"
    )
  }
}
