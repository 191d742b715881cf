# A person's latent effects, as the traits of a structure that twin_sem() would fit.

# A logistic residual's. With one answer to an item, it stands for the item's unique environment.
logistic_variance <- pi^2 / 3

# With `model`, `group` or `moderator`, the default structure needs components.
chosen_structure <- function(arguments) {
  given <- names(Filter(length, arguments[c("model", "group", "moderator")]))
  if (length(given) == 0) {
    return(arguments$structure %||% "zygosity")
  }
  if (identical(arguments$structure, "zygosity")) {
    abort_heritwin(c(
      "{.arg {given[1]}} acts on components, which {.code structure = \"zygosity\"} lacks.",
      i = "Use {.code structure = \"ace\"}, or another structure with components."
    ))
  }
  arguments$structure %||% "ace"
}

structure_choice <- function(arguments) {
  if (is.null(arguments$structure) && chosen_structure(arguments) == "ace") {
    new_choice(
      "Groups, moderators and models need components such as A, C and E.",
      "People's effects were given the ACE structure, which puts h2 too low if C is absent.",
      'structure = "ae", or another'
    )
  }
}

# NULL for the model that leaves the covariances free.
parse_latent_model <- function(model) {
  if (!is.null(model) && !is_text(model)) check_choice(model, named_structures)
  parsed <- if (!is.null(model)) parse_model(model)
  for (line in parsed$terms[["line"]][parsed$terms[["op"]] == "~1"]) {
    abort_line(line, "is about a mean.", "Here the means are those of {.arg formula}.")
  }
  is_free <- identical(parsed$named, "cholesky") && NROW(c(parsed$terms, parsed$statements)) == 0
  if (!is_free) parsed
}

# A row per trait: its `name`, its `label` and `coef` in parameters' names, its `response` and
# `dpar`, its `weights` on the latent vector, and its `size`: the user's value of the engine's 1.
basis_traits <- function(latent) {
  own <- rownames(latent$weights)[max.col(t(latent$weights != 0), "first")]
  vctrs::data_frame(
    name = make.unique(ifelse(latent$coef == "Intercept", own, latent$names), "_"),
    label = latent$names, coef = latent$coef, response = latent$response, dpar = latent$dpar,
    weights = diag(length(own)), size = latent$size
  )
}

# The reported effects that lines have `named`, and as many others as make up the latent vector.
effect_traits <- function(latent, named = NULL) {
  names <- rownames(latent$weights)
  size <- apply(abs(latent$weights), 1, max)
  weights <- unname(latent$weights / size)
  wanted <- union(match(named, names), which(!latent$effects$is_contrast))
  found <- qr(t(weights[wanted, , drop = FALSE]), tol = 1e-10)
  rows <- sort(wanted[found$pivot[seq_len(found$rank)]])
  lost <- setdiff(named, names[rows])
  if (length(lost) > 0) {
    abort_heritwin(c(
      "{.arg model} names {.field {lost}}, which {?is a sum/are sums} of other effects that it
       names.",
      i = "Name each condition or its contrast, but not both."
    ))
  }
  vctrs::data_frame(
    name = names[rows], label = names[rows], coef = names[rows],
    response = latent$effects$response[rows], dpar = latent$effects$dpar[rows],
    weights = weights[rows, , drop = FALSE], size = unname(size[rows])
  )
}

# Free covariances have their priors on the level and the contrasts. Other models, and equal shares,
# speak of the effects as they are reported.
latent_traits <- function(model, parsed, equal) {
  latent <- model$latent
  if (is.null(parsed) && equal != "shares") {
    return(basis_traits(latent))
  }
  if (!is.null(parsed$named) || is.null(parsed)) {
    return(effect_traits(latent))
  }
  terms <- parsed$terms
  effects <- rownames(latent$weights)
  known <- c(effects, terms[["lhs"]][terms[["op"]] == "=~"])
  for (k in seq_len(nrow(terms))) {
    for (name in setdiff(c(terms$lhs[k], terms$rhs[k]), known)) {
      abort_line(
        terms$line[k], "names {.field {name}}, which is neither an effect nor a factor.",
        "People's effects are {.field {syntax_names(effects)}}. Covariates belong in
         {.arg formula}."
      )
    }
  }
  effect_traits(latent, intersect(effects, c(terms[["lhs"]], terms[["rhs"]])))
}

check_enough_effects <- function(traits, parsed, model) {
  fewest <- structure_of(list(form = parsed$named %||% "cholesky"))$fewest
  if (nrow(traits) < fewest) {
    abort_heritwin(c(
      "The {.val {parsed$named}} model needs {fewest} or more effects, and the group
       {cli::qty(nrow(traits))}term{?/s} of {.field {model$groups$family}} {?has/have} only
       {.field {traits$name}}.",
      i = "Give each task its own, as in {.code (0 + task | fam / subj)}, or list more responses.",
      i = "Numbered tasks, items or waves must be made a {.fn factor}."
    ))
  }
}

# What the code of twin_sem() reads of a sample, for these `people` and the traits `names`.
latent_sample <- function(people, variation, names) {
  count <- nrow(people)
  new_sem_sample(
    vctrs::data_frame(
      family = people$family, zygosity = people$zygosity, opposite_sex = FALSE,
      group = variation$group %||% unnamed_level(count), twin = 1L
    ),
    family_relatedness(people), matrix(0, count, length(names), dimnames = list(NULL, names)),
    cbind("(Intercept)" = rep(1, count), variation$moderators$values),
    moderators = variation$moderators
  )
}

# Whether each person has one answer to each item, so that its noise is no different from the item's
# own unique environment.
has_single_answers <- function(response, model) {
  person <- model$units$person[response$unit]
  family_of(response)$scale == "logit" && !has_known_noise(response$values, response$family) &&
    max(group_sums(cell_counts(response), person)) <= ncol(response$predictors$mu$latent$z)
}

# The traits that are such items.
answered_once <- function(traits, model) {
  is_single <- vapply(model$responses, has_single_answers, NA, model)
  traits$name[is_single[traits$response] & traits$dpar == "mu"]
}

residual_lines <- function(items) {
  if (length(items) > 0) {
    c("block: E", sprintf("%1$s ~~ %2$.17g * %1$s", syntax_names(items), logistic_variance))
  }
}

# Nothing else may depend on an item's residual, which the latent effects lack.
check_items <- function(items, built, latent) {
  table <- built$structure$table
  ends <- path_ends(table)
  is_used <- !table$value %in% 0 & table$lhs != table$rhs
  is_cause <- is_path(table) & ends$from %in% items
  covaries <- table$op == "~~" & table$component == "E" & (table$lhs %in% items |
    table$rhs %in% items)
  at_fault <- c(
    intersect(items, c(table$lhs, table$rhs)[is_used & (is_cause | covaries)]),
    intersect(items, rownames(latent$weights)[latent$effects$is_contrast]),
    if (built$model$equal == "shares") items
  )
  if (length(at_fault) > 0) {
    abort_heritwin(c(
      "Each person answers {.field {at_fault[1]}} once, so it can only be an indicator of factors.",
      i = "It cannot be part of a contrast, covary with anything in E, or affect another variable.",
      i = "Nor can it have a scale of its own in each group, as under {.code equal = \"shares\"}."
    ))
  }
}

# The sem_model() of the `traits`. A variant may lack components that the lines name.
latent_form <- function(sample, model, arguments, items, is_variant) {
  equal <- arguments$equal %||% "none"
  lines <- c(arguments$model, residual_lines(items))
  form <- read_form(sample, lines, arguments$factors %||% 1, NULL, equal)
  for (line in form$written$constraints$line) abort_constraint(line)
  if (!is.null(form[["relatives"]])) {
    abort_heritwin("Only {.fn twin_sem} fits relatives' effects, such as {form$relatives$name[1]}.")
  }
  if (!is.null(sample$moderators) && !isTRUE(arguments$is_unmoderated)) {
    form <- moderated_form(sample, form, model$structure, TRUE)
  }
  form <- rlang::exec(sem_model, model$structure, bounded = "matrices", equal = equal, !!!form)
  if (!is_variant) check_structure(sample, form)
  form
}

abort_constraint <- function(line) {
  abort_line(
    line, "is a constraint that a Bayesian model cannot take.",
    "Paths can be fixed, or made equal by a label, and so can the variances of one group. A
     covariance is free or 0."
  )
}

# As build_model() gives it. `table` is that of an earlier call.
build_latent_structure <- function(sample, form, traits, table = NULL) {
  if (!structure_of(form)$is_moderated) sample <- revise_sample(sample, moderators = NULL)
  kernels <- sem_kernels(sample, form)
  table <- table %||% sem_table(sample, form, kernels)
  check_model_size(table)
  structure <- sem_structure(table, sample, form, kernels, traits$size)
  for (line in structure$constraints$line) abort_constraint(line)
  list(
    data = sample, model = form, kernels = kernels, table = table, structure = structure,
    location = list(scale = traits$size)
  )
}

# In sentences, for the summary and the report.
structure_notes <- function(built, arguments, variation) {
  named <- parse_latent_model(arguments$model)
  title <- if (!is.null(named$named)) structure_of(built$model, named$named)$title %||% "Cholesky"
  c(
    if (!is.null(named)) {
      paste0(
        "Structure among ", toString(colnames(built$data$y)), ": ",
        if (!is.null(title) && nrow(named$terms) > 0) "modified ", title %||% "as written",
        factors_phrase(built$model),
        if (identical(named$named, "growth")) ", with the waves at equal steps of time"
      )
    },
    equality_note(list(arguments = arguments, parameters = built$table, model = built$model)),
    if (!is.null(variation$moderators)) {
      paste0("Moderators: ", deparse1(variation$moderators$formula[[2]]), ", centred")
    },
    if (!is.null(variation)) {
      paste0(
        "Each effect's mean follows ", toString(variation$terms),
        if (length(variation$relatives) > 0) ", and relatives' moderators"
      )
    }
  )
}

item_choice <- function(items) {
  if (length(items) > 0) {
    new_choice(
      sprintf("Each person answers %s once.", count_of(length(items), "item")),
      "An item's logistic residual was counted as its own unique environment.",
      "repeated answers"
    )
  }
}
