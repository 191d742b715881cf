# Relatives' effects in the lines of a model, as in y ~ sibling.y and y ~ parent.x. Such a name is a
# variable without variance of its own, which stands for a relative's trait. R/sem-effects-kernels.R
# and R/sem-effects-moments.R work out what its paths imply.

parent_roles <- c("parent", "mother", "father")
relative_prefix <- "(sibling|parent|mother|father|spouse)[.]"

mentions_relatives <- function(model) is_text(model) && any(grepl(relative_prefix, model))

# The relatives' traits that these `terms` regress on, each with its `name`, `role` and `trait`, or
# NULL. A name that is the data's or the model's own is not one.
named_relatives <- function(terms, data) {
  is_relative <- terms$op == "~" & grepl(paste0("^", relative_prefix), terms$rhs) &
    !terms$rhs %in% c(colnames(data$y), given_names(data), terms$lhs)
  if (!any(is_relative)) {
    return(NULL)
  }
  terms <- terms[is_relative, ]
  found <- relative_table(terms$rhs)
  problems <- list(
    "names a relative's {.field {found$trait[k]}}, which is not a trait of {.arg formula}." =
      !found$trait %in% colnames(data$y),
    "is an effect of a relative's whole trait, and so must stand above the first block." =
      nzchar(paste0(terms$component, terms$by)),
    "is the spouses' correlation, which has one trait on both sides." =
      found$role == "spouse" & found$trait != terms$lhs
  )
  for (problem in names(problems)) {
    for (k in which(problems[[problem]])) abort_line(terms$line[k], problem)
  }
  vctrs::vec_unique(found)
}

relative_table <- function(names) {
  vctrs::data_frame(
    name = names, role = sub("[.].*", "", names), trait = sub("^[a-z]+[.]", "", names)
  )
}

has_relatives <- function(model, roles) any(structure_of(model)$relatives$role %in% roles)

# The smaller model that anova() tests, by name: one without the relatives' paths.
relatives_submodels <- function(model) {
  relatives <- model$relatives[model$relatives$role != "spouse", ]
  is_free <- model$rows$rhs %in% relatives$name & is.na(model$rows$value)
  if (!any(is_free)) {
    return(NULL)
  }
  name <- sprintf("No %s effect", if ("sibling" %in% relatives$role) "sibling" else "parent")
  model$rows$value[is_free] <- 0
  model$written$marks$value[stats::na.omit(model$rows$mark[is_free]), ] <- NA
  stats::setNames(list(model), name)
}

# The `data`, `model` and `options` of twin_sem(), with the defaults that relatives' effects need.
with_relatives_defaults <- function(data, model, options) {
  study <- list(data = data, model = model, options = options)
  if (is.null(model[["relatives"]])) {
    return(study)
  }
  check_relatives_allowed(data, model, options)
  if (has_relatives(model, "sibling")) with_sibling_defaults(study) else with_parent_defaults(study)
}

check_relatives_allowed <- function(data, model, options) {
  has_siblings <- "sibling" %in% model$relatives$role
  obstacles <- c(
    "a moderator, or each person's own times" = !is.null(data$moderators %||% data$times),
    "coefficients of relatedness, which do not say who is whose relative" =
      is.null(data[["everyone"]]),
    "a type that has no components, or has F" =
      isTRUE(options$type %in% names(correlation_types)) || is_cultural(options$type),
    "regressions inside a block" = any(model$rows$op == "~" & nzchar(model$rows$component)),
    "each other in this way: a sibling's effect beside that of a parent or a spouse" =
      has_siblings && any(model$relatives$role != "sibling"),
    "groups that divide a family, as sex does, if the effect is a parent's" =
      !has_siblings && divides_families(data),
    "assortment for several traits" = sum(model$relatives$role == "spouse") > 1
  )
  if (any(obstacles)) {
    abort_heritwin("Relatives' effects cannot be combined with {names(which(obstacles))[1]}.")
  }
  check_size(largest_family(data), max_family_size, "people in one family with relatives' effects")
}

divides_families <- function(data) changes_within(data$people$group, data$people$family)

# Dominance lowers rDZ as a contrast does, and C raises it as imitation does. Only the variances
# tell them apart, so by default the components may fit any twin correlations.
with_sibling_defaults <- function(study) {
  data <- study$data
  if (sum(count_relations(data$related, kinds = c("MZ", "DZ", "sibling"))) == 0) {
    abort_heritwin(
      "A sibling's effect needs twins or siblings with values, and the data have none."
    )
  }
  is_default <- is.null(study$options$type) && study$model$bounded
  if (divides_families(data) && (is_default || study$model$equal == "free")) {
    abort_heritwin(c(
      "Members of one family are in different groups, as twins of opposite sex are. A sibling's
       effect then needs a {.arg type} with bounds, which keep its variances from being negative.",
      i = 'Give {.code type = "ade"} if rDZ is below half of rMZ, and otherwise {.val ace}.'
    ))
  }
  if (is_default) {
    study$model <- with_type(replace(study$model, "bounded", FALSE), study$model$type)
    study$data <- with_sample_choices(data, new_choice(
      "A sibling's effect changes rDZ as dominance or a shared environment would.",
      paste(
        "The variances have no bounds, so that only unequal variances count as evidence for it.",
        "A negative c2 stands for dominance."
      ),
      'type = "ae", "ace" or "ade", which is more precise if it is true'
    ))
  }
  study
}

# Spouses' likeness is a path of this model, in the place of with_mating().
with_parent_defaults <- function(study) {
  data <- study$data
  if (count_relations(data$related, kinds = "parent-child") == 0) {
    abort_heritwin(c(
      "A parent's effect needs parents and their children with values, and the data have none.",
      i = "Give each generation its own rows, and name {.arg person}, {.arg mother} and
           {.arg father}."
    ))
  }
  if (!has_relatives(study$model, "spouse")) study <- with_spouses_row(study)
  if (is.null(study$options$type)) {
    study$options$type <- "ace"
    study$data <- with_sample_choices(study$data, new_choice(
      "The model has a parent's effect.", "The type is ACE.", 'type = "ade", or another type'
    ))
  }
  study$options$assortment <- FALSE
  study
}

with_spouses_row <- function(study) {
  data <- study$data
  pairs <- vctrs::vec_slice(data$related$pairs, data$related$pairs$relation == "spouses")
  causes <- unique(study$model$relatives$trait)
  has_both <- !is.na(data$y[pairs$first, causes, drop = FALSE] + data$y[pairs$second, causes])
  couples <- colSums(has_both * pmax(data$weight, 1)[data$people$family[pairs$first]])
  trait <- causes[which.max(couples)]
  given <- study$options$assortment
  if (is.null(given)) {
    study$data <- with_sample_choices(data, spouses_choice(trait, max(couples) >= min_free_pairs))
  }
  value <- spouses_correlation(given %||% (max(couples) >= min_free_pairs), max(couples))
  if (!value %in% 0) {
    name <- paste0("spouse.", trait)
    row <- model_rows(trait, "~", name, value = value, label = "assortment", tie = "")
    study$model$rows <- vctrs::vec_rbind(study$model$rows, row)
    study$model$relatives <- vctrs::vec_rbind(study$model$relatives, relative_table(name))
  }
  study
}

spouses_choice <- function(trait, is_estimated) {
  if (is_estimated) {
    return(new_choice(
      sprintf("%d or more couples have %s.", min_free_pairs, trait),
      "The spouses' correlation is estimated, since it would otherwise pass for a parent's effect.",
      "assortment = FALSE"
    ))
  }
  new_choice(
    sprintf("Fewer than %d couples have %s.", min_free_pairs, trait),
    "Spouses are taken as uncorrelated. If they are alike, genes pass for a parent's effect.",
    "assortment = 0.3, or whatever other studies have found"
  )
}

# Where one generation has a trait and the next has another, nobody shows some parts of their
# variances and covariances. Those `rows` are 0. `seen` is from seen_entries().
is_unseen_part <- function(rows, seen) {
  is_unseen <- logical(nrow(rows))
  for (name in names(seen)) {
    traits <- rownames(seen[[name]])
    own <- which(rows$op == "~~" & rows$component == name)
    own <- own[rows$lhs[own] %in% traits & rows$rhs[own] %in% traits]
    is_unseen[own] <- !seen[[name]][cbind(rows$lhs[own], rows$rhs[own])]
  }
  is_unseen & is.na(rows$total)
}

without_unseen_parts <- function(rows, seen) {
  if (!is.null(seen)) rows$value[is_unseen_part(rows, seen) & is.na(rows$value)] <- 0
  rows
}

# A correlation that was fixed at 0 in that way is no estimate.
without_unseen_correlations <- function(table) {
  is_unseen <- table$lower %in% 0 & table$upper %in% 0 & table$component != "rG"
  table[is_unseen, c("estimate", "lower", "upper", "status")] <- list(NA, -1, 1, "not identified")
  table
}

relatives_notes <- function(fit) {
  if (is.null(structure_of(fit$model)$relatives)) {
    return(NULL)
  }
  table <- fit$parameters
  is_unseen <- is_unseen_part(table, rebuild_model(fit)$kernels$effects$seen) & table$value %in% 0
  unseen <- toString(unique(row_text(table)[is_unseen]))
  c(
    "The shares are those of a person's own part, before the relatives' effects.",
    if (any(is_unseen)) paste0("These data cannot show, and the model takes as 0: ", unseen, ".")
  )
}

# `lost` are the rows of the table that can change together.
check_relatives_identified <- function(lost, model) {
  lost <- lost[lost$rhs %in% structure_of(model)$relatives$name, ]
  if (nrow(lost) == 0) {
    return(invisible())
  }
  abort_heritwin(unfittable = TRUE, c(
    "The design cannot identify {.code {unique(row_text(lost))}}: other variances and paths can
     change with it, and fit the same.",
    i = if (has_relatives(model, "sibling")) {
      "A sibling's effect shows in the variances of MZ and DZ twins. It needs both kinds of pair,
       and A in {.arg type}."
    } else {
      "A parent's effect is told from genes by the children of twins. It needs the twins' trait, and
       their children's, in MZ and DZ families."
    }
  ))
}
