# A mean for each session. A session's effects have a mean of zero, so a practice effect would pass
# for variance between sessions. Part of that would then be taken off the variance between families.

# A session that fewer people came to takes the average.
fewest_in_session <- 10L

# The latent `design` has a row for each of `unit`, as the `fixed` one has. Returns NULL, or
#   name, labels  of the sessions
#   by_order      whether those are a person's first, second and so on, where labels are not common
#   of_unit       each unit's session among them
#   effects       the latent effects that have such means, of the `design`
#   x             the columns to add
session_means <- function(given, design, unit, fixed, context) {
  if (is.null(given$session) || !context$guarded) {
    return(NULL)
  }
  means <- common_sessions(context$units, unique(unit))
  if (length(means$labels) < 2) {
    return(NULL)
  }
  means$name <- context$groups$session
  means$design <- design[c("recipe", "to_basis", "names")]
  varying <- if (deparse1(given$session) != "~1") which(!is_constant_within(design$z, unit))
  columns <- function(effects) {
    session_columns(c(means, list(effects = effects)), means$of_unit[unit], design$z)
  }
  person <- group_index(context$units$person[unit])
  free <- centred_within(fixed$x[, seq_along(fixed$constant), drop = FALSE], person)
  # A covariate that follows the sessions, as time does, is the user's own account of their means.
  is_open <- function(effect) {
    explained <- qr.fitted(qr(centred_within(columns(effect), person)), free)
    all(colSums(explained^2) <= colSums(free^2) / 2 + 1e-9)
  }
  means$effects <- Filter(is_open, union(1L, varying))
  if (length(means$effects) > 0) c(means, list(x = columns(means$effects)))
}

centred_within <- function(x, group) x - (rowsum(x, group) / tabulate(group))[group, , drop = FALSE]

# Labels such as dates belong to a few families each, whose own means they would take up.
common_sessions <- function(units, seen) {
  label <- units$label[seen]
  person <- units$person[seen]
  by_order <- vctrs::vec_unique_count(label) > 2 * max(tabulate(person))
  if (by_order) label <- rank_within(label, person)
  counts <- vctrs::vec_count(label, sort = "key")
  labels <- counts$key[counts$count >= fewest_in_session]
  of_unit <- replace(rep(NA_integer_, nrow(units)), seen, match(label, labels))
  list(labels = labels, by_order = by_order, of_unit = of_unit)
}

# Each session against the first. They are centred, so the other coefficients are those of the
# average session, and so is a row whose `session` is NA.
session_columns <- function(means, session, z) {
  coding <- condition_coding(length(means$labels))[session, -1, drop = FALSE]
  coding[is.na(coding)] <- 0
  do.call(cbind, lapply(means$effects, function(effect) {
    suffix <- if (effect > 1) paste0(":", means$design$names[effect])
    `colnames<-`(coding * z[, effect], paste0(means$name, means$labels[-1], suffix))
  }))
}

# The same columns for new rows. `frame` holds their covariates, and `fitted` those of the fit.
rebuild_session_columns <- function(means, fit, frame, data, fitted) {
  if (is.null(means)) {
    return(NULL)
  }
  session <- rep(NA_integer_, nrow(data))
  if (!means$by_order && means$name %in% names(data)) {
    session <- match_id_columns(list(id_column(data, means$name)), list(means$labels))
  } else if (all(unlist(fit$model$groups) %in% names(data))) {
    found <- match_units(fit, data)
    session <- replace(means$of_unit[found$unit], found$stable, NA)
  }
  z <- rebuild_linear_design(means$design$recipe, frame, fitted) %*% means$design$to_basis
  session_columns(means, session, z)
}

session_means_choice <- function(means) {
  if (!is.null(means)) {
    new_choice(
      sprintf("No covariate follows %s, as an effect of practice would.", means$name),
      sprintf(
        "Each %s%s was given its own mean.", means$name,
        if (means$by_order) ", counted from a person's first," else ""
      ),
      "robust = FALSE"
    )
  }
}
