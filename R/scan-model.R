# A scan's people and model, and what the engine takes.

# twin_sample() with the `design`, and whether anyone `has_rescans`. `roles` holds the
# arguments that say who is who. It is sorted by ids, so that permutations ignore the rows' order.
# With `by_generation`, it says who `is_parent` where parents need a scale of their own.
scan_sample <- function(data, covariates, roles, visit = NULL, by_generation = FALSE) {
  columns <- covariate_columns(covariates, data)
  named <- intersect(c("id", "mother", "father", "household", "person"), names(roles))
  ids <- rlang::exec(optional_ids, data, !!!roles[named])
  sample <- rlang::exec(
    twin_sample, data, !!!roles,
    leave_out = missing_values(columns), content = if (length(ids) > 0) vctrs::new_data_frame(ids)
  )
  sample$is_parent <- if (by_generation) parent_rows(sample)
  visits <- scan_visits(data, sample, ids[intersect(c("id", "person"), names(ids))], visit)
  classes <- cbind(
    .parent = sample$is_parent,
    if (!is.null(visits)) visit_indicators(visits)
  )
  sample <- as_scan_sample(sample, covariates, vctrs::vec_slice(columns, sample$rows), classes)
  has_visit_means <- is.null(visit) && any(startsWith(sample$design$added, ".visit"))
  sample$census <- with_choices(
    sample$census, if (has_visit_means) visit_choice(visits), generation_choice(sample)
  )
  sample
}

# `columns` are those of the covariates, in the sample's rows. `added` is as in scan_design().
as_scan_sample <- function(sample, covariates, columns, added = NULL) {
  sample$columns <- columns
  sample$design <- scan_design(covariates, columns, sample$people$family[sample$person], added)
  rescanned <- sum(tabulate(sample$person) > 1)
  sample$has_rescans <- rescanned > 0
  sample$census$notes <- c(sample$census$notes, sample$design$notes, if (sample$has_rescans) {
    paste0("Reliability comes from the rescans of ", count_of(rescanned, "person", "people"), ".")
  })
  sample
}

# With rescans, E divides into S, which is stable in a person, and the error of one scan. Each of
# the `shares` is the sum of some components over that of others. The `shifts` are no part of any.
scan_model <- function(type, has_rescans = FALSE, shifts = NULL) {
  named <- strsplit(toupper(type), "")[[1]]
  components <- append(named, if (has_rescans) "S", length(named) - 1)
  parts <- stats::setNames(as.list(named), share_names[named])
  parts$e2 <- intersect(components, c("S", "E"))
  if (type == "ade") parts$H2 <- c("A", "D")
  shares <- lapply(parts, function(part) list(part = part, whole = components))
  if (has_rescans) {
    stable <- setdiff(components, "E")
    shares$reliability <- list(part = stable, whole = components)
    shares$h2_corrected <- list(part = "A", whole = stable)
  }
  list(
    type = type, components = append(components, shifts, length(named) - 1), shifts = shifts,
    shares = shares
  )
}

# A trait whose gaps hide a component that nobody asked for goes without it. `opposite_sex` and
# `sexes` are as in scan_shifts().
choose_scan_model <- function(type, sample, has_errors, opposite_sex = NULL, sexes = NULL) {
  default <- if (is.null(type)) default_scan_type(sample)
  chosen <- check_choice(type %||% default$type, c("ace", "acte", "ade", "ae"), arg = "type")
  shifts <- scan_shifts(sample, is.null(type) && chosen != "ae", opposite_sex, sexes)
  model <- scan_model(chosen, sample$has_rescans, shifts$names)
  model$free <- free_sets(model$components, c(if (is.null(type)) "T", shifts$names, "S"))
  kernels <- if (identical(model$components, c("A", "E")) && is_any_kin(sample) && !has_errors) {
    rotated_kernels(sample)
  } else {
    scan_kernels(sample, setdiff(model$components, c(shifts$names, "S")))
  }
  if (!has_large_families(sample)) check_kinds_of_relative(kernels, chosen)
  model$choice <- bind_choices(default$choice, shifts$choice, attr(kernels, "choice"))
  c(model, with_shifts(kernels, sample, shifts))
}

# Whether the variances are estimated by REML, whether the regions' means are, and the `choice`.
scan_estimator <- function(sample, settings) {
  coefficients <- sample$design$count
  families <- max(sample$people$family)
  reml <- settings$reml %||% needs_reml(coefficients, families)
  choice <- if (is.null(settings$reml) && reml) {
    bind_choices(reml_choice(coefficients, families), if (!is.null(settings$variance_by)) {
      new_choice(
        paste0("Small groups of ", settings$variance_by, " would have uncertain variances."),
        "The variances are pulled towards their mean, as far as chance explains their differences.",
        "reml = FALSE"
      )
    })
  } else if (is.null(settings$reml) && isTRUE(settings$regions)) {
    new_choice(
      "A mean over many traits is so precise that a small bias of maximum likelihood would show.",
      "The regions' estimates and intervals come from restricted maximum likelihood (REML).",
      "reml = FALSE"
    )
  }
  list(reml = reml, restricts_influence = !isFALSE(settings$reml), choice = choice)
}

# The `type`, and the `choice` unless that is plain ACE.
default_scan_type <- function(sample) {
  without_c <- function(seen, undo) {
    done <- "The model has no C, so any shared environment counts as A."
    list(type = "ae", choice = new_choice(seen, done, undo))
  }
  if (has_large_families(sample)) {
    return(without_c(
      "The families are too large for any model but AE.", "type = \"ace\", on smaller families"
    ))
  }
  pairs <- if (is_any_kin(sample)) sample$related$pairs
  homes <- if (!is.null(pairs)) kin_shares(sample$related$kin, pairs$first, pairs$second, "C")$C
  if (!is.null(homes) && !any(homes > 0)) {
    return(without_c("No two people share a home.", "household = \"<column>\""))
  }
  if (!has_enough_siblings(sample$related)) {
    return(list(type = "ace"))
  }
  list(type = "acte", choice = new_choice(
    "There are enough siblings to tell a twin environment from a shared one.",
    "The model has a twin environment, T.", "type = \"ace\""
  ))
}

is_any_kin <- function(sample) !are_sibships(sample$related)

has_large_families <- function(sample) is_any_kin(sample) && !has_dense_kernels(sample$related)

check_kinds_of_relative <- function(kernels, chosen) {
  entries <- lapply(kernels, function(x) vctrs::vec_unique(do.call(cbind, lapply(x, c))))
  if (qr(do.call(rbind, entries))$rank < nchar(chosen)) {
    abort_heritwin(c(
      "There are too few kinds of relatives to identify the {toupper(chosen)} model.",
      i = "AE needs some pairs of relatives. ACE and ADE need MZ pairs as well as DZ pairs or
           siblings, and ACTE needs all three.",
      i = "Check {.arg id} and {.arg zyg}, or choose a smaller {.arg type}."
    ))
  }
}

# The numbers of the components, without each subset of the `optional` ones.
free_sets <- function(components, optional) {
  sets <- list(seq_along(components))
  for (k in which(components %in% optional)) sets <- c(sets, lapply(sets, setdiff, k))
  sets
}

# By pattern of family.
scan_kernels <- function(sample, components) {
  lapply(related_kernels(sample$related), `[`, components)
}

# A and E alone, with the attribute "choice" if a large matrix of coefficients had to be mended.
rotated_kernels <- function(sample) {
  related <- sample$related
  size <- tabulate(related$family)[first_rows(related$pattern)]
  check_size(max(size), max_spectral_family, "people in one family")
  check_entries(sum(size^2), 4, "the families' matrices")
  ids <- split(sample$people$person_id %||% related$family, related$family)
  ids <- ids[first_rows(related$pattern)]
  additive <- Map(additive_kernels(related), ids, f = function(x, own) {
    is_checked <- is_pedigree(related$kin) || nrow(x) <= max_dense_family
    if (is_checked) list(x = x, lowest = 0) else nearest_definite(x, own)
  })
  structure(
    lapply(additive, function(part) list(A = part$x, E = diag(nrow(part$x)))),
    choice = eigenvalues_choice(min(vapply(additive, `[[`, 0, "lowest")))
  )
}

# The engine's members are the rows. Those of one person share all but E.
scan_families <- function(sample, kernels, pattern = sample$related$pattern) {
  family <- sample$people$family[sample$person]
  if (sample$has_rescans) {
    check_size(max(tabulate(family)), max_dense_family, "rows in one family")
    members <- split(sequence(tabulate(sample$people$family))[sample$person], family)
    layout <- group_index(pattern, unname(members))
    kernels <- lapply(which(!duplicated(layout)), function(first) {
      own <- members[[first]]
      shared <- lapply(kernels[[pattern[first]]], function(kernel) kernel[own, own, drop = FALSE])
      c(shared, list(diag(length(own))))
    })
    pattern <- layout
  }
  engine_families(family, pattern, kernels)
}

# Smaller families fall into few patterns, and are pooled.
min_decomposed_family <- 9L

# Under AE, each large family is decomposed here, once for all traits and workers.
scan_eigenbases <- function(families, has_errors) {
  map_waiting(families$kernels, label = "Decomposing relatedness", function(kernels) {
    if (length(kernels) == 2 && !has_errors && nrow(kernels[[1]]) >= min_decomposed_family) {
      matrix_spectrum(kernels[[1]])
    }
  })
}

# Everything that the engine takes but the traits and the test of zygosity.
scan_spec <- function(sample, model, estimator, settings, data) {
  scores <- score_kind(sample, settings)
  families <- scan_families(sample, model$kernels, model$pattern)
  numbers <- function(side) lapply(model$shares, function(x) match(x[[side]], model$components))
  c(
    settings[c("inverse_normal", "robust", "permutations", "seed", "na_codes")],
    sample$design[c("x", "to_user", "levels")], estimator[c("reml", "restricts_influence")],
    list(
      families = families, eigenbases = scan_eigenbases(families, settings$se), free = model$free,
      shifts = list(match(model$shifts, model$components)), weights = numeric(),
      definite = identical(settings$bounded, "matrices"), sets_aside_items = settings$robust,
      parts = numbers("part"), wholes = numbers("whole"),
      critical = if (is.null(settings$level)) 0 else stats::qchisq(settings$level, 1),
      groups = variance_groups(data, sample, settings$variance_by),
      behaviour = scan_behaviour(data, sample, settings), scores = scores
    )
  )
}

# Without bounds, the tests and the search for the best peak would be others.
check_scan_bounds <- function(bounded) {
  if (isFALSE(check_bounds(bounded))) {
    abort_heritwin(c(
      '{.arg bounded} must be `TRUE` or "matrices" here.',
      i = "{.fn twin_sem} fits a model without bounds."
    ))
  }
  bounded
}

check_scan_settings <- function(settings) {
  refuse_if <- function(clash, message) if (clash) abort_heritwin(message)
  refuse_if(
    settings$se && (settings$inverse_normal || !is.null(settings$variance_by)),
    "{.arg se} is in the traits' units, so it cannot go with {.arg inverse_normal} or
     {.arg variance_by}."
  )
  refuse_if(
    !is.null(settings$with) && settings$regions,
    "{.arg regions} summarises heritability, so it cannot go with {.arg with}."
  )
  refuse_if(
    !is.null(settings$cluster) && settings$permutations == 0,
    "{.arg cluster} needs {.arg permutations}, such as 1000."
  )
  settings
}
