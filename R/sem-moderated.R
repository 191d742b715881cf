# Moderated structures (Purcell 2002). Each variance becomes a path from a source of variance 1, and
# each free path is linear in a person's moderators.

# The fields of sem_model() that moderate the structure of `form`, which becomes their `base`.
# Paths imply definite matrices, and so must the models that they are tested against.
moderated_form <- function(data, form, type, bounded) {
  if (isFALSE(bounded) || isTRUE(type %in% names(correlation_types))) {
    abort_heritwin(c(
      "{.arg moderator} changes the paths of components such as A, and this model has no such
       paths, since it has no components or its variances are unbounded.",
      i = "Use a type such as {.val ace}, and leave out {.code bounded = FALSE}."
    ))
  }
  if (is.character(form$times)) {
    abort_heritwin("{.arg moderator} cannot be combined with each person's own {.arg times}.")
  }
  moderators <- data$moderators
  if (all(colnames(data$y) %in% moderators$traits)) {
    abort_heritwin(c(
      "{.field {moderators$traits}} cannot moderate {?itself/themselves}.",
      i = "Add the trait that is moderated, as in {.code cbind(ses, iq) ~ 1}."
    ))
  }
  c(replace(form, "form", "moderated"), list(
    base = form$form, moderators = colnames(moderators$values), causes = moderators$traits,
    binary = binary_traits(data), unmoderated = character(), definite = TRUE
  ))
}

structure_moderated <- function(model) {
  base <- structure_of(model, model$base)
  new_structure(
    paste(c(base$title, "moderation"), collapse = " "),
    function(traits, components) {
      moderated_rows(base$rows(traits, components), traits, components, model, base$written$marks)
    },
    starts = from_unmoderated, submodels = function(traits) moderation_models(model, traits),
    written = base$written, is_moderated = TRUE
  )
}

# One factor stretches all of a trait's paths alike, which leaves its shares as they are.
structure_stretched <- function(model) {
  rows <- function(traits, components) {
    cores <- factor_names(paste0("core_", traits), traits)
    is_moderated <- !traits %in% c(model$causes, model$binary)
    vctrs::vec_rbind(
      model_rows(cores, "=~", traits, value = 1), covariance_rows(cores),
      by_moderators(model_rows(cores[is_moderated], "=~", traits[is_moderated]), model)
    )
  }
  new_structure("scale", rows, starts = from_unmoderated, is_moderated = TRUE)
}

# Nothing that leads to a moderator is moderated. A binary trait has no scale, so there a change in
# all paths alike could not be told from one in the mean, and E stays as it is. For the same reason,
# a factor whose sources vary keeps one loading as it is.
moderated_rows <- function(rows, traits, components, model, marks) {
  rows <- split_variances(rows, list(name = components, own = 1))
  paths <- keep_rows(rows, is_path(rows))
  steady <- with_ancestors(model$causes, paths)
  names <- unique(c(steady, traits, rows$lhs, rows$rhs))
  sources <- vctrs::vec_rbind(!!!lapply(components, function(name) {
    source_rows(keep_rows(rows, rows$op == "~~" & rows$component == name), names, traits, marks)
  }))
  is_loading <- paths$op == "=~"
  is_anchor <- is_loading & !duplicated(paste(paths$lhs, paths$op)) &
    paths$lhs %in% sources$rhs[is_path(sources)] &
    !paths$lhs %in% paths$lhs[is_loading & !paths$value %in% c(0, NA)]
  varying <- vctrs::vec_rbind(keep_rows(paths, !is_anchor), sources)
  end <- path_ends(varying)$to
  is_moderated <- is_path(varying) & is.na(varying$value) & !end %in% steady &
    !varying$component %in% model$unmoderated & !(varying$component == "E" & end %in% model$binary)
  vctrs::vec_rbind(paths, sources, by_moderators(keep_rows(varying, is_moderated), model))
}

with_ancestors <- function(names, paths) {
  ends <- path_ends(paths)
  more <- union(names, ends$from[ends$to %in% names])
  if (length(more) > length(names)) with_ancestors(more, paths) else names
}

# One component's variances and covariances, as Cholesky paths within each set of variables that
# covary, in the order of `names`. A fixed variance stays one, but a factor's fixed total holds only
# at the moderators' means.
source_rows <- function(rows, names, traits, marks) {
  rows <- keep_rows(rows, !rows$value %in% 0 | !is.na(rows$total))
  ends <- cbind(match(rows$lhs, names), match(rows$rhs, names))
  adjacent <- diag(FALSE, length(names))
  adjacent[rbind(ends, ends[, 2:1])] <- TRUE
  sets <- lapply(connected_sets(adjacent), function(set) names[set])
  vctrs::vec_rbind(!!!lapply(sets, function(set) {
    own <- keep_rows(rows, rows$lhs %in% set)
    if (length(set) > 1) check_free_covariances(own, set, marks)
    if (!is.na(own$value[1]) || !is.na(own$total[1]) && all(set %in% traits)) {
      return(own)
    }
    component <- own$component[1]
    is_whole <- setequal(set, names)
    sources <- paste0(component, if (is_whole) seq_along(set) else paste0("_", set))
    paths <- triangular_factors(component, length(set), set, factor_names(sources, names))
    # Each path keeps what was said of the variance that it is a part of.
    variance <- match(paths$rhs, replace(own$lhs, own$lhs != own$rhs, NA))
    inherited <- lapply(.subset(own, c("total", "mark")), `[`, variance)
    inherited$tie <- replace(own$tie[variance], is.na(variance), "")
    vctrs::new_data_frame(replace(as.list(paths), names(inherited), inherited))
  }))
}

check_free_covariances <- function(rows, set, marks) {
  is_named <- rowSums(cbind(marks$label != "", !is.na(marks$value), FALSE))[rows$mark] > 0
  is_held <- is_named %in% TRUE | nzchar(rows$tie) | !is.na(rows$value) |
    !is.na(rows$total) & rows$lhs != rows$rhs
  if (any(is_held) || nrow(rows) < choose(length(set) + 1, 2)) {
    abort_heritwin(c(
      "With a {.arg moderator}, variables that covary must have their variances and covariances all
       free and unlabelled. {.arg model} restricts those of {.field {set}} in {rows$component[1]}.",
      i = "Write what they share as a factor, whose loadings can be fixed or labelled."
    ))
  }
}

by_moderators <- function(rows, model) {
  copies <- vctrs::vec_rep(rows, length(model$moderators))
  copies$by <- rep(model$moderators, each = nrow(rows))
  is_tied <- nzchar(copies$tie)
  copies$tie[is_tied] <- paste(copies$tie, copies$by)[is_tied]
  copies
}

# Outliers give a moderated likelihood many peaks, some below the model without moderation. That
# model is quick to fit, so the search starts from its optimum.
from_unmoderated <- function(built, starts) {
  table <- built$structure$table
  if (!all(is_exact(built$data)) || !any(nzchar(table$by))) {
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
  rows <- structure_of(model)$rows(traits, model$components)
  moderated <- intersect(c(model$components, ""), rows$component[nzchar(rows$by)])
  single <- lapply(moderated, function(name) replace(model, "unmoderated", name))
  names(single) <- sprintf("No moderation of %s", sub("^$", "the common paths", moderated))
  can_stretch <- structure_of(model, model$base)$is_unrestricted && length(single) > 1 &&
    !all(traits %in% c(model$causes, model$binary))
  c(
    list("No moderation" = replace(model, "form", model$base)), single,
    list("Scale only" = replace(model, "form", "stretched"))[can_stretch]
  )
}
