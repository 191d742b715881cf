# Sessions and waves: variance that belongs to one occasion, and is no part of a person's total.
#
# It has the same twin structure as the rest. Otherwise, genes that act at one wave would pass for
# genes of change, and a day that co-twins share would pass for their home.
#
# Occasions are a list of
#   name      what parameters and messages call them
#   columns   those that tell them apart
#   code      per row, a number that relatives have in common on the same occasion
#   label     per row, what ranef() calls it
#   shared    whether relatives share occasions
#   reached   per response, whether it has effects of the occasion
#   own       per response, whether a person's own part can be told from the residual
#   waves     where each code has its own variance, their labels

find_occasions <- function(parts, input, values, families) {
  known_noise <- unlist(Map(has_known_noise, values, families))
  find <- if (is.null(parts$groups$session)) find_waves else find_sessions
  find(parts, input, known_noise)
}

find_sessions <- function(parts, input, known_noise) {
  name <- parts$groups$session
  person <- input$sample$person
  family <- input$sample$people$family[person]
  label <- input$rows[[name]]
  visit <- group_index(person, label)
  if (max(visit) == max(person)) {
    abort_heritwin(c(
      "Everyone has one {.field {name}}, so its variance cannot be told from the person's.",
      i = "Leave {.field {name}} out of the group term."
    ))
  }
  reached <- vapply(parts$responses, FUN.VALUE = TRUE, function(part) {
    length(unlist(lapply(part$predictors, `[[`, "session"))) > 0
  })
  repeated <- vapply(input$used, function(used) anyDuplicated(visit[used]) > 0, TRUE)
  own <- reached & (repeated | known_noise)
  shared <- share_in_common(label, person, family) > 0.1
  if (!any(own) && !shared) {
    abort_heritwin(c(
      "Each {.field {name}} has one trial, so its variance cannot be told from a trial's.",
      i = "Leave {.field {name}} out of the group term.",
      i = "Or, if relatives came at the same waves, give those waves the same labels. What relatives
           share at a wave can then be estimated."
    ))
  }
  waves <- if (!any(own)) scheduled_waves(label)
  code <- rank_within(label, if (shared) family else person)
  list(
    name = name, columns = name, code = if (is.null(waves$labels)) code else waves$code,
    label = label, shared = shared, reached = reached, own = own, waves = waves$labels
  )
}

# The pieces of a piecewise slope add up to the time.
occasion_labels <- function(data, columns) {
  if (length(columns) == 1) data[[columns]] else Reduce(`+`, lapply(data[columns], as.double))
}

rank_within <- function(x, group) {
  rank <- vctrs::vec_rank(vctrs::data_frame(group = group, x = x), ties = "dense")
  sorted <- order(rank)
  rank - rank[sorted][match(group, group[sorted])] + 1L
}

# Of the visits of people who have a relative, the share on which a relative came too.
share_in_common <- function(occasion, person, family) {
  first <- !duplicated(group_index(person, occasion))
  together <- group_index(family, occasion)[first]
  related <- tabulate(family[!duplicated(person)])[family[first]] > 1
  sum(tabulate(together)[together] > 1) / max(sum(related), 1)
}

# The engine's units, which are people or people's occasions, and each row's. Where most people came
# to most occasions all get all, so that families fall into few patterns.
latent_units <- function(sample, occasions) {
  people <- seq_len(nrow(sample$people))
  if (is.null(occasions)) {
    return(list(units = vctrs::data_frame(person = people), of_row = sample$person))
  }
  visits <- vctrs::data_frame(person = sample$person, code = occasions$code)
  units <- vctrs::vec_sort(vctrs::vec_unique(visits))
  codes <- seq_len(max(units$code))
  if (length(people) * length(codes) <= 1.5 * nrow(units)) {
    units <- vctrs::data_frame(
      person = rep(people, each = length(codes)), code = rep(codes, length(people))
    )
  }
  of_row <- vctrs::vec_match(visits, units)
  units$label <- occasions$label[match(seq_len(nrow(units)), of_row)]
  list(units = units, of_row = of_row)
}

# The occasions' counterparts of the stable `components`.
occasion_components <- function(components, occasions) {
  if (is.null(occasions)) {
    return(NULL)
  }
  kept <- which(ifelse(components$own, any(occasions$own), occasions$shared))
  waves <- if (is.null(occasions$waves)) NA_integer_ else seq_along(occasions$waves)
  components <- components[rep(kept, length(waves)), ]
  components$wave <- rep(waves, each = length(kept))
  components$name <- paste0(components$name, "_", occasions$name, occasions$waves[components$wave])
  components$group <- paste0(components$group, ":", occasions$name)
  components$stable <- FALSE
  components
}

# The positions in the latent vector that vary between occasions: a session's own, or the level.
occasion_effects <- function(parts, model, occasions) {
  if (is.null(parts$groups$session)) {
    return(vapply(which(as.logical(occasions$reached)), FUN.VALUE = 0L, function(r) {
      latent_positions(model, r, "mu")[1]
    }))
  }
  unlist(lapply(each_predictor(parts$responses, "session"), function(at) {
    response <- model$responses[[at$response]]
    varying <- varying_in_session(response$predictors[[at$dpar]]$latent$z, response$unit, model)
    if (deparse1(at$predictor$session) == "~1") varying <- NULL
    latent_positions(model, at$response, at$dpar)[union(1L, varying)]
  }))
}

# Those of the `varying` positions in which a person's own part can be told from the residual. With
# no more trials in a session than effects, only the level can.
own_occasion_effects <- function(varying, model, occasions) {
  unlist(lapply(which(occasions$own), function(r) {
    response <- model$responses[[r]]
    means <- intersect(varying, latent_positions(model, r, "mu"))
    is_saturated <- max(group_sums(cell_counts(response), group_index(response$unit))) <=
      length(means) && !has_known_noise(response$values, response$family)
    setdiff(varying[model$latent$response[varying] == r], if (is_saturated) means[-1])
  }))
}

# The columns of `z` that one session can show beside its level, as a slope over sessions is not.
varying_in_session <- function(z, unit, model) {
  within <- qr(zapsmall(z - z[match(unit, unit), , drop = FALSE]))
  sessions <- max(tabulate(model$units$person[unique(unit)]))
  if (sessions > 1 && sessions <= ncol(z) - within$rank) {
    abort_heritwin(c(
      "A person's effects already give each {.field {model$groups$session}} its own level, so its
       variance cannot be told from theirs.",
      i = "Leave {.code / {model$groups$session}} out of the group term."
    ))
  }
  sort(within$pivot[seq_len(within$rank)])
}

# From the kernels among people to those among units.
unit_families <- function(shared, components, people, units) {
  family <- people$family[units$person]
  if (is.null(units$code)) {
    return(engine_families(family, shared$pattern, shared$kernels))
  }
  member <- units$person - match(family, people$family) + 1L
  layout <- vctrs::vec_split(member + max_family_size * units$code, family)$val
  pattern <- group_index(shared$pattern, vctrs::vec_group_id(layout))
  kernels <- lapply(which(!duplicated(pattern)), function(example) {
    own <- which(family == example)
    code <- units$code[own]
    lapply(seq_len(nrow(components)), function(k) {
      counts <- is.na(components$wave[k]) | code == components$wave[k]
      together <- components$stable[k] | outer(code, code, `==`) & counts
      kernel <- shared$kernels[[shared$pattern[example]]][[k]]
      kernel[member[own], member[own], drop = FALSE] * together
    })
  })
  engine_families(family, pattern, kernels)
}

occasion_choice <- function(occasions, session) {
  if (is.null(session) && !is.null(occasions)) {
    new_choice(
      sprintf("People have a slope over %s, which marks waves.", occasions$name),
      sprintf("Relatives' residuals covary at the same %s.", occasions$name),
      "list(formula, sigma ~ 1)"
    )
  } else if (isTRUE(occasions$shared)) {
    new_choice(
      sprintf("Relatives have the same labels of %s.", session),
      sprintf("Their effects of one %s covary.", session), "labels that differ between relatives"
    )
  }
}
