# The values of the moderators at which shares and correlations are reported.

# Adds to rebuild_model() the `points`: a data frame of the moderators' `values`, and the matrix of
# their `columns` in the engine's units.
at_moderators <- function(built, fit, at = NULL) {
  moderators <- fit$data$moderators
  if (is.null(moderators)) {
    if (!is.null(at)) abort_heritwin("{.arg at} needs a fit with a {.arg moderator}.")
    return(built)
  }
  shown <- shown_moderators(fit, names(at))
  values <- if (is.null(at)) default_points(shown$values) else chosen_points(at, shown$values)
  columns <- rethrow_as_heritwin(
    moderator_design(fit, values, shown),
    "Cannot apply {.arg moderator} to the values of {.arg at}."
  )
  if (!all(is.finite(columns))) abort_heritwin("{.arg at} has a missing or impossible value.")
  columns <- personal_points(built$structure, columns)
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

# The centred columns of the moderators, for new `values` of what is `shown`.
moderator_design <- function(fit, values, shown = shown_moderators(fit, names(values))) {
  moderators <- fit$data$moderators
  recipe <- moderators$recipe
  attr(recipe$terms, "predvars") <- shown$predvars
  x <- rebuild_linear_design(recipe, columns_as_fitted(values, shown$values), shown$values)
  sweep(x[, names(moderators$centre), drop = FALSE], 2, moderators$centre)
}

observed_moderators <- function(fit) shown_moderators(fit)$values

# What tables and plots run over: the moderators' columns, but a term itself where its columns could
# give someone away, as in I(postcode %in% urban). The user may have `given` those columns. Returns
# everyone's `values`, the `predvars` that make the model's terms of them, and whether any of
# those `is_looked_up` among the fitted rows, and so may have no value elsewhere.
shown_moderators <- function(fit, given = NULL) {
  terms <- fit$data$moderators$recipe$terms
  used <- intersect(all.vars(terms), names(fit$data$frame))
  raw <- vctrs::vec_slice(model_columns(fit$data$frame, used, fit$arguments$zyg), fit$data$rows)
  ids <- unlist(fit$arguments[c("id", "person", "mother", "father", "household")])
  listed <- function(name) as.list(attr(terms, name))[-1]
  parts <- Map(listed("variables"), listed("predvars"), f = function(written, call) {
    term_part(written, call, raw, environment(terms), fit$data$moderators$term_values)
  })
  calls <- lapply(parts, `[[`, "call")
  is_open <- vapply(parts, function(part) {
    all(part$columns %in% given) || !hides_columns(part, raw[part$columns], ids)
  }, NA)
  open <- unlist(lapply(parts[is_open], `[[`, "columns"))
  values <- raw[intersect(used, open)]
  for (k in which(!vapply(parts, function(part) all(part$columns %in% open), NA))) {
    part <- parts[[k]]
    name <- deparse1(mask_constants(part$written, raw[part$columns]))
    name <- utils::tail(make.unique(c(names(raw), names(values), name)), 1)
    values[[name]] <- part$value
    if (part$is_inner) calls[[k]][[2]] <- as.name(name) else calls[[k]] <- as.name(name)
  }
  list(
    values = values, predvars = as.call(c(quote(list), calls)),
    is_looked_up = any(vapply(parts, `[[`, NA, "is_looked_up"))
  )
}

# The part of a term that has one value per person: all of it, or what a basis such as ns() is of.
# Without its function, a term has only the values that it had in the fit.
term_part <- function(written, call, raw, env, term_values) {
  columns <- intersect(all.vars(written), names(raw))
  value <- tryCatch(eval(call, raw, env), error = function(error) NULL)
  is_lost <- is.null(value)
  if (is_lost) {
    value <- term_values[[deparse1(written)]] %||%
      rethrow_as_heritwin(eval(call, raw, env), "Cannot evaluate {.code {deparse1(written)}}.")
    call <- fitted_lookup(call, raw[columns], value, env)
  }
  is_inner <- !is_lost && NCOL(value) > 1 && is_call_on_call(call)
  if (is_inner) value <- eval(call[[2]], raw, env)
  class(value) <- setdiff(oldClass(value), "AsIs")
  list(
    written = if (is_inner) written[[2]] else written, call = call, columns = columns,
    value = if (NCOL(value) == 1 && is.matrix(value)) as.vector(value) else value,
    is_inner = is_inner,
    is_looked_up = is_lost || is.call(call) && is.function(term_as_fitted(call, raw, env)[[1]])
  )
}

is_call_on_call <- function(x) is.call(x) && is.call(x[[2]])

# A term hides its `columns` if it sorts their values into a few classes, or looks each one up.
hides_columns <- function(part, columns, ids) {
  if (!is.call(part$written) || is.matrix(part$value)) {
    return(FALSE)
  }
  is_code <- vapply(columns, function(x) !is_graded(x) && vctrs::vec_unique_count(x) > 5, NA)
  looks_up <- any(
    c("[", "[[", "%in%", "match", "ave") %in% all.names(part$written),
    part$is_looked_up & length(columns) > 1
  )
  if (any(names(columns) %in% ids) || looks_up) {
    return(TRUE)
  }
  merges <- vctrs::vec_unique_count(part$value) < vctrs::vec_unique_count(columns)
  if (is_graded(part$value)) any(is_code) else merges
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

# The `at` of a plot. A numeric `moderator` runs between its 2.5% and 97.5% quantiles, in `count`
# steps.
moderator_steps <- function(fit, moderator, count) {
  shown <- shown_moderators(fit)
  x <- shown$values[[moderator]]
  ends <- if (is_graded(x)) moderator_quantiles(x, c(0.025, 0.975))
  steps <- seq(0, 1, length.out = count)
  values <- if (is_graded(x)) ends[1] + steps * (rev(ends)[1] - ends[1]) else distinct_in_order(x)
  if (shown$is_looked_up && is_graded(x)) {
    values <- unique(sort(x)[pmax(findInterval(values, sort(x)), 1)])
  }
  stats::setNames(list(values), moderator)
}

# What a plot draws: the variances and the shares of each trait, over one `moderator` with the
# others typical.
moderation_curves <- function(fit, moderator, level, count = 11) {
  built <- at_moderators(rebuild_model(fit), fit, moderator_steps(fit, moderator, count))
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
