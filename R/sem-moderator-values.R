# The values of the moderators at which shares and correlations are reported.

# Adds to rebuild_model() the `points`: a data frame of the moderators' `values`, and the matrix of
# their `columns` in the engine's units.
at_moderators <- function(built, fit, at = NULL) {
  moderators <- fit$data$moderators
  if (is.null(moderators)) {
    if (!is.null(at)) abort_heritwin("{.arg at} needs a fit with a {.arg moderator}.")
    return(built)
  }
  observed <- observed_moderators(fit)
  values <- if (is.null(at)) default_points(observed) else chosen_points(at, observed)
  x <- rethrow_as_heritwin(
    rebuild_linear_design(moderators$recipe, columns_as_fitted(values, observed)),
    "Cannot apply {.arg moderator} to the values of {.arg at}."
  )
  columns <- sweep(x[, names(moderators$centre), drop = FALSE], 2, moderators$centre)
  if (!all(is.finite(columns))) abort_heritwin("{.arg at} has a missing or impossible value.")
  columns <- sweep(columns, 2, attr(built$structure$personal, "spread"), `/`)
  names(values) <- moderator_names(names(values))
  built$points <- list(values = values, columns = columns)
  built
}

# A moderator's name can be that of one of a table's own columns.
moderator_names <- function(names) {
  own <- c(
    "effect", "group", "component", "estimate", "lower", "upper", "trait1", "trait2", "status",
    "time", "measure", quantity_fields
  )
  ifelse(names %in% own, paste0("moderator_", names), names)
}

observed_moderators <- function(fit) {
  used <- intersect(all.vars(fit$data$moderators$formula), names(fit$data$frame))
  vctrs::vec_slice(model_columns(fit$data$frame, used, fit$arguments$zyg), fit$data$rows)
}

is_graded <- function(x) !is.character(x) && !is.factor(x) && length(unique(x)) > 5

# Values that occur, so that they are valid whatever the formula does with them.
moderator_quantiles <- function(x, probabilities) {
  vctrs::vec_unique(sort(x)[ceiling(probabilities * length(x))])
}

# unique() would take a duration's units away.
distinct_in_order <- function(x) sort(vctrs::vec_unique(x))

typical_value <- function(x) {
  if (is_graded(x)) moderator_quantiles(x, 0.5) else sort(x)[which.max(tabulate(match(x, sort(x))))]
}

# Each moderator in turn at its quartiles, or at each of a few values, with the others typical.
default_points <- function(observed) {
  vctrs::vec_unique(vctrs::vec_rbind(!!!lapply(names(observed), function(name) {
    x <- observed[[name]]
    values <- if (is_graded(x)) moderator_quantiles(x, 1:3 / 4) else distinct_in_order(x)
    chosen_points(stats::setNames(list(values), name), observed)
  })))
}

check_at <- function(at, moderators) {
  is_list <- is.list(at) && length(at) > 0 && rlang::is_dictionaryish(at)
  if (!is_list || !all(names(at) %in% moderators & vapply(at, is.atomic, TRUE) & lengths(at) > 0)) {
    abort_heritwin(
      "{.arg at} must be a list of values of {.or {.field {moderators}}}, as in
       {.code list({moderators[1]} = c(-1, 0, 1))}."
    )
  }
}

# Every combination of a list's values, or the rows of a data frame.
chosen_points <- function(at, observed) {
  check_at(at, names(observed))
  count <- if (is.data.frame(at)) nrow(at) else prod(lengths(at))
  check_size(count, max_moderator_points, "combinations of values in `at`")
  if (!is.data.frame(at)) at <- expand.grid(at, stringsAsFactors = FALSE, KEEP.OUT.ATTRS = FALSE)
  vctrs::new_data_frame(lapply(stats::setNames(nm = names(observed)), function(name) {
    at[[name]] %||% rep(typical_value(observed[[name]]), count)
  }))
}

# What a plot draws: the variances and the shares of each trait, over one `moderator` with the
# others typical. A numeric one runs between its 2.5% and 97.5% quantiles, in `count` steps.
moderation_curves <- function(fit, moderator, level, count = 11) {
  x <- observed_moderators(fit)[[moderator]]
  ends <- if (is_graded(x)) moderator_quantiles(x, c(0.025, 0.975))
  steps <- seq(0, 1, length.out = count)
  values <- if (is_graded(x)) ends[1] + steps * (rev(ends)[1] - ends[1]) else distinct_in_order(x)
  built <- at_moderators(rebuild_model(fit), fit, stats::setNames(list(values), moderator))
  traits <- setdiff(colnames(fit$data$y), fit$model$causes)
  shares <- share_quantities(built)
  shares <- shares[shares$component %in% share_names & shares$effect %in% traits, ]
  quantities <- vctrs::vec_rbind(
    variance = variance_quantities(built, traits), share = shares, .names_to = "measure"
  )
  profile_quantities(built, quantities, level, getOption("mc.cores", 2))
}

# Each component's variance, under the name of its share, and their total.
variance_quantities <- function(built, traits) {
  quantities_by_group(built, function(view, group) {
    parts <- lapply(view[built$model$components], function(x) x[cbind(traits, traits)])
    names(parts) <- share_names[names(parts)]
    parts$total <- weighted_sum(parts, rep(1, length(parts)))
    unit <- built$location$scale[match(traits, colnames(built$data$y))]^2
    bind_quantities(Map(parts, names(parts), f = function(nodes, name) {
      new_quantities(nodes, 0, unit = unit, effect = traits, component = name)
    }))
  })
}
