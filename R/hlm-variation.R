# Groups and moderators: what people's components vary with. The means and the trials' noise vary
# with them too, or else their differences would pass for those of the components.

# The arguments, checked.
variation_arguments <- function(data, group, equal, moderator) {
  list(
    group = check_group_columns(group, data), equal = check_equality(equal, group, NULL, TRUE),
    moderator = check_moderator(moderator)
  )
}

# What the rows need beside the formula's columns, as expressions.
variation_terms <- function(arguments) c(rlang::syms(arguments$group), arguments$moderator[[2]])

# The means take the moderator's terms, and so need its constants.
with_moderator_constants <- function(parts, moderator, data) {
  moderator_columns(moderator, data)
  if (!is.null(moderator) && !identical(environment(moderator), parts$env)) {
    constants <- formula_constants(moderator, data, environment(moderator))
    parts$env <- list2env(as.list(constants), parent = parts$env)
  }
  parts
}

# NULL, or
#   columns      those of `group`
#   group        each person's
#   moderators   from sem_moderators(), with a row per person
#   relatives    the columns of relatives_moderators()
#   terms        what the means gain
#   rows         a row of the data for each person
read_variation <- function(input, parts, arguments) {
  if (length(variation_terms(arguments)) == 0) {
    return(NULL)
  }
  first <- first_rows(input$sample$person)
  check_personal(arguments, input, parts, first)
  frame <- vctrs::vec_slice(input$rows, first)
  variation <- list(
    columns = arguments$group, group = sem_groups(frame, seq_along(first), arguments$group),
    rows = input$sample$rows[first]
  )
  if (!is.null(arguments$moderator)) {
    variation$moderators <- sem_moderators(arguments$moderator, frame, 1 + 0 * first, character())
    check_varies_in_groups(variation)
    sample <- latent_sample(input$sample$people, variation, "y")
    variation$relatives <- relatives_moderators(sample)
  }
  # A column of two numbers is a factor as it stands.
  codes <- lapply(frame[arguments$group], function(x) if (is_two_valued(x)) factor(x) else x)
  terms <- c(group_term(codes, arguments$group), variation$moderators$mean_terms)
  c(variation, list(terms = term_labels(with_terms(~1, terms))))
}

check_personal <- function(arguments, input, parts, first) {
  responses <- unlist(lapply(parts$responses, function(part) all.vars(part$response)))
  terms <- list(
    group = rlang::syms(arguments$group),
    moderator = if (!is.null(arguments$moderator)) formula_variables(arguments$moderator)
  )
  for (arg in names(terms)) {
    for (term in terms[[arg]]) {
      if (any(all.vars(term) %in% responses)) {
        abort_heritwin("{.arg {arg}} has {.field {deparse1(term)}}, which is a response.")
      }
      values <- input$rows[intersect(all.vars(term), names(input$rows))]
      code <- group_index(integer(nrow(values)), values)
      varying <- unique(input$sample$person[code != code[first][input$sample$person]])
      if (length(varying) > 0) abort_varies_within(arg, deparse1(term), length(varying))
    }
  }
}

abort_varies_within <- function(arg, term, count) {
  abort_heritwin(c(
    "{.arg {arg}} has {.field {term}}, which varies within {count_of(count, 'person', 'people')}.",
    i = "It must be the same on all of a person's rows. Give each person their mean or their first
         value.",
    i = "What varies within people can have effects of its own, as in
         {.code (1 + time | fam / subj)}."
  ))
}

check_varies_in_groups <- function(variation) {
  for (group in levels(variation$group)) {
    values <- variation$moderators$values[variation$group == group, , drop = FALSE]
    idle <- condition_design(cbind("(Intercept)" = 1, values))$aliased
    if (length(idle) > 0) {
      abort_heritwin(c(
        "The moderator {.field {idle}} does not vary freely within the group {.val {group}}.",
        i = "Use it as a {.arg group} or as a {.arg moderator}, but not as both."
      ))
    }
  }
}

# A floor squeezes the variance wherever the mean is low, and so turns a moderator's main effect
# into moderation. A value without noise cannot be censored here.
check_no_piles <- function(values, part, variation) {
  is_exact <- identical(max(values$se, -1), 0)
  if (!is.null(variation$moderators) && is_exact && any(piled_sides(values$y) != 0)) {
    abort_heritwin(c(
      "{.field {deparse1(part$response)}} piles up at its lowest or highest value.",
      i = "Such a floor or ceiling squeezes the variance at one end of the moderator, and that would
           be mistaken for moderation.",
      i = "Use {.fn twin_sem}, which takes those values as censored. To take them as exact, set
           {.code robust = FALSE}."
    ))
  }
}

groups_of <- function(model) model$variation$group %||% unnamed_level(nrow(model$people))

# Each of a person's effects gets the terms. Thresholds already hold the means of their sets.
with_varying_means <- function(part, terms, env) {
  if (length(terms) == 0) {
    return(part)
  }
  given <- part$predictors$mu
  effects <- term_labels(given$person)
  is_set <- effects %in% vapply(c(part$additions$gr), deparse1, "")
  effects[is_set] <- sprintf("factor(%s)", effects[is_set])
  products <- outer(effects, terms, paste, sep = ":")
  labels <- c(term_labels(given$fixed), effects[!is_set], terms, products)
  has_intercept <- attr(stats::terms(given$fixed), "intercept") == 1
  part$predictors$mu$fixed <- formula_of(unique(labels), has_intercept, env)
  part
}

# The relatives' moderators, for each of the latent effects in `design`. Its rows are of `person`.
relatives_columns <- function(variation, person, design) {
  if (length(variation$relatives) > 0) {
    do.call(cbind, lapply(seq_along(design$names), function(a) {
      columns <- variation$relatives[person, , drop = FALSE] * design$z[, a]
      `colnames<-`(columns, paste0(colnames(columns), if (a > 1) paste0(":", design$names[a])))
    }))
  }
}

# Each of the bases of `fixed` for each group, with a slope on each moderator. `person` is by cell.
with_varying_noise <- function(fixed, variation, person) {
  if (is.null(variation) || length(fixed$labels) == 0) {
    return(fixed)
  }
  both <- vctrs::data_frame(base = fixed$base[fixed$level], group = variation$group[person])
  base <- vctrs::vec_rank(both, ties = "dense")
  examples <- both[match(seq_len(max(base)), base), ]
  values <- personal_values(list(y = cbind(variation$rows), moderators = variation$moderators))
  level <- group_index(base, group_index(integer(nrow(values)), values)[person])
  first <- first_rows(level)
  list(
    level = level, labels = join_parts(fixed$labels[examples$base], as.character(examples$group)),
    base = base[first], slopes = unname(values[person[first], , drop = FALSE]),
    names = as.character(colnames(values)), scale = unname(attr(values, "spread")),
    columns = c(fixed$columns, variation$columns), follows_variation = TRUE,
    follows_conditions = fixed$follows_conditions
  )
}

is_moderated_noise <- function(predictor) {
  isTRUE(predictor$follows_variation) && length(predictor$names) > 0
}

varying_noise_choice <- function(at, model, zyg) {
  if (isTRUE(at$predictor$follows_variation)) {
    variation <- model$variation
    names <- toString(c(variation$columns, all.vars(variation$moderators$formula)))
    new_choice(
      sprintf("The noise of %s could vary with %s.", model$trait[at$response], names),
      sprintf("So %s was allowed to.", at$dpar), noise_undo(at$dpar, zyg)
    )
  }
}

# What the functions that find a maximum-likelihood fit's moderators read of it.
as_moderated_fit <- function(fit) {
  variation <- fit$model$variation
  ids <- list(id = fit$model$groups$family, person = fit$model$groups$person)
  list(
    data = list(moderators = variation$moderators, frame = fit$data, rows = variation$rows),
    arguments = utils::modifyList(fit$arguments, Filter(length, ids))
  )
}
