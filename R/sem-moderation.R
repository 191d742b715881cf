# Moderation (Purcell 2002): each path is linear in a person's moderators.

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
    contrasts <- attr(data$x, "contrasts")
    data$x <- structure(cbind(data$x, relatives_moderators(data)), contrasts = contrasts)
  }
  data
}

# The fields of sem_model() for a moderated model. A binary trait has no scale, so there a change
# in all paths alike could not be told from one in the mean, and E stays as it is.
moderated_form <- function(data, form, type, bounded) {
  if (form$form != "cholesky" || !bounded || isTRUE(type %in% names(correlation_types))) {
    abort_heritwin(c(
      "{.arg moderator} acts on the paths of components, such as those of ACE.",
      i = "Leave out {.arg model} and {.code bounded = FALSE}, and choose such a {.arg type}."
    ))
  }
  moderators <- data$moderators
  if (all(colnames(data$y) %in% moderators$traits)) {
    abort_heritwin(c(
      "{.field {moderators$traits}} cannot moderate {?itself/themselves}.",
      i = "Add the trait that is moderated, as in {.code cbind(ses, iq) ~ 1}."
    ))
  }
  list(
    form = "moderated", moderators = colnames(moderators$values), causes = moderators$traits,
    binary = binary_traits(data), unmoderated = character()
  )
}

# Cholesky paths, with the moderators that are traits first. Their own paths are not moderated.
moderated_model <- function(traits, model, components) {
  ordered <- union(model$causes, traits)
  rows <- vctrs::vec_rbind(!!!lapply(components, triangular_factors, length(traits), ordered))
  is_moderated <- rows$op == "=~" & !rows$rhs %in% model$causes &
    !rows$component %in% model$unmoderated & !(rows$component == "E" & rows$rhs %in% model$binary)
  vctrs::vec_rbind(rows, by_moderators(rows[is_moderated, ], model))
}

# One factor stretches all of a trait's paths alike, which leaves its shares as they are.
stretched_model <- function(traits, model, components) {
  cores <- factor_names(paste0("core_", traits), traits)
  is_moderated <- !traits %in% c(model$causes, model$binary)
  vctrs::vec_rbind(
    model_rows(cores, "=~", traits, value = 1), covariance_rows(cores),
    by_moderators(model_rows(cores[is_moderated], "=~", traits[is_moderated]), model)
  )
}

by_moderators <- function(rows, model) {
  copies <- vctrs::vec_rep(rows, length(model$moderators))
  copies$by <- rep(model$moderators, each = nrow(rows))
  copies
}

# Outliers give a moderated likelihood many peaks, some below the model without moderation. That
# model is quick to fit, so the search starts from its optimum.
from_unmoderated <- function(built, starts) {
  table <- built$structure$table
  if (has_intervals(built$data) || !any(nzchar(table$by))) {
    return(starts)
  }
  is_plain <- !nzchar(table$by[parameter_row(table)])
  table <- table[!nzchar(table$by), ]
  table$tie <- match(table$tie, which(is_plain))
  optimum <- search_model(build_model(built$data, built$model, table))
  if (length(optimum$unidentified) == 0) {
    starts$chosen <- cbind(replace(1e-3 * starts$chosen[, 1], is_plain, optimum$parameters))
  }
  starts
}

# The models that anova() tests against a moderated one. All keep its means.
moderation_models <- function(model, traits) {
  is_all_binary <- all(traits %in% c(model$causes, model$binary))
  moderated <- setdiff(model$components, if (is_all_binary) "E")
  single <- lapply(moderated, function(name) replace(model, "unmoderated", name))
  c(
    list("No moderation" = replace(model, "form", "cholesky")),
    stats::setNames(single, sprintf("No moderation of %s", moderated)),
    list("Scale only" = replace(model, "form", "stretched"))[!is_all_binary & length(single) > 1]
  )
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
