# The variance shares and twin correlations of a maximum-likelihood model, as quantities.

# Those of `wanted` of which the data have pairs.
present_relations <- function(built, wanted = c("MZ", "DZ")) {
  intersect(wanted, built$kernels$pairs$relation)
}

# `error` is a variance per group and trait, in the engine's units, to take out of the total.
share_quantities <- function(built, error = NULL) {
  effects <- colnames(built$data$y)
  if (is.null(error)) effects <- c(effects, shared_factors(built$structure$table))
  within <- quantities_by_group(built, function(view, group) {
    variances <- lapply(view, function(x) node_diagonal(x[effects, effects, drop = FALSE]))
    own_error <- error[[match(group, names(error))]] %||% 0
    found <- if (is.null(built$model$components)) {
      falconer_quantities(built, variances)
    } else {
      bind_quantities(list(
        component_quantities(built, variances, own_error),
        if (has_kin(built$data)) kin_share_quantities(built, variances, own_error)
      ))
    }
    found <- bind_quantities(list(found, opposite_sex_quantities(built, variances, own_error)))
    found$effect <- rep_len(effects, nrow(found))
    # An offset belongs to the traits, and not to their factors.
    keep_rows(found, found$component != "rOS" | found$effect %in% colnames(built$data$y))
  })
  across <- if (is.null(error)) link_quantities(built)
  arrange_quantities(
    with_effect_correlations(
      bind_quantities(list(blank_unpaired_shares(built, within), across)), built, error
    ),
    "effect",
    c("effect", "group", names(built$points$values), "component")
  )
}

opposite_sex_quantities <- function(built, variances, error) {
  if ("OS" %in% built$data$offsets) kind_quantities(built, variances, "OS", error)
}

component_quantities <- function(built, variances, error) {
  model <- built$model
  present <- model$components
  relations <- present_relations(built, c("MZ", "DZ")[!has_kin(built$data)])
  weights <- rbind(
    `rownames<-`(diag(length(present)), share_names[present]),
    H2 = if (all(c("A", "D") %in% present)) present %in% c("A", "D"),
    if (length(relations) > 0) {
      `rownames<-`(relation_weights[relations, present, drop = FALSE], paste0("r", relations))
    }
  )
  total <- weighted_sum(variances[present], rep(1, length(present)))
  parts <- weighted_sum(variances[present], weights)
  name <- rep(rownames(weights), each = length(total))
  is_adjusted <- any(error > 0)
  if (is_adjusted) {
    total <- total - error
    parts <- parts - error * (name == "e2")
  }
  # Known errors can account for all of the variance, and a factor may have none.
  may_vanish <- is_adjusted | !is.null(built$data$errors) | seq_along(total) > ncol(built$data$y)
  limits <- vapply(name, share_limits, numeric(2), weights, model, is_adjusted)
  mended <- if (!is_adjusted) mended_variances(built, variances[present])
  stand_in <- if (is.null(mended)) NA else c(tcrossprod(mended, weights) / rowSums(mended))
  new_quantities(
    parts / total, limits[1, ], limits[2, ], list(rep_len(as.vector(total), length(parts))),
    may_vanish,
    # The twin correlations stay those that were fitted.
    stand_in = ifelse(startsWith(name, "r"), NA, stand_in), component = name
  )
}

share_limits <- function(name, weights, model, is_adjusted) {
  if (!model$bounded || name == "f2") {
    return(c(-Inf, Inf))
  }
  limits <- c(min(weights[name, ]), max(weights[name, ]))
  if (is_adjusted) limits <- if (name == "e2") c(-Inf, 1) else c(0, Inf)
  if ("F" %in% model$components) limits[2] <- Inf
  limits
}

# The variance of one twin of a zygosity, in a model without components.
twin_variance <- function(built, variances, zygosity, twin) {
  components <- built$structure$components
  strata <- paste0("var", c("", zygosity, paste0(zygosity, twin)))
  own <- c(strata, if (any(is_liability(built$data))) "MZ")
  weighted_sum(variances, components$name %in% own + 0)
}

# That of both twins, on average, in any model.
variance_of_twins <- function(variances, built, zygosity) {
  components <- built$structure$components
  if (any(components$name %in% c("E", "var"))) {
    return(weighted_sum(variances, components$own))
  }
  (twin_variance(built, variances, zygosity, 1) + twin_variance(built, variances, zygosity, 2)) / 2
}

# The twin correlations, and where there are both, Falconer's shares of them.
falconer_quantities <- function(built, variances) {
  relations <- intersect(present_relations(built), names(variances))
  spread <- lapply(stats::setNames(nm = relations), function(zygosity) {
    lapply(1:2, twin_variance, built = built, variances = variances, zygosity = zygosity)
  })
  r <- Map(function(top, both) top / sqrt(both[[1]] * both[[2]]), variances[relations], spread)
  # Known errors let the correlation of true scores pass 1.
  limit <- if (is.null(built$data$errors) && structure_of(built$model)$is_unrestricted) 1 else Inf
  quantity <- function(nodes, component, reach, centre = 0) {
    divisors <- unlist(spread, recursive = FALSE)
    ends <- centre + c(-1, 1) * reach * limit
    new_quantities(nodes, ends[1], ends[2], divisors, component = component)
  }
  shares <- if (length(r) == 2) {
    list(
      quantity(2 * (r$MZ - r$DZ), "h2", 4), quantity(2 * r$DZ - r$MZ, "c2", 3),
      quantity(1 - r$MZ, "e2", 1, 1)
    )
  }
  if (length(r) == 0) {
    return(kind_quantities(built, variances, named_relations(built$kernels$pairs$relation)))
  }
  bind_quantities(c(shares, Map(quantity, r, paste0("r", relations), 1)))
}

# Between groups: the correlation of the component that is free there, and those of twins.
link_quantities <- function(built) {
  structure <- built$structure
  traits <- colnames(built$data$y)
  bind_quantities(lapply(vctrs::vec_chop(built$kernels$links), function(link) {
    quantities_by_point(built, function(at) {
      within <- lapply(c(link$group, link$other), function(group) {
        lapply(view_covariances(structure, group, at), `[`, cbind(traits, traits))
      })
      across <- lapply(link_covariances(built, link, at), node_diagonal)
      correlation <- function(covariance, variances, name, may_vanish = FALSE) {
        new_quantities(
          covariance / sqrt(variances[[1]] * variances[[2]]), -1, 1, variances, may_vanish,
          effect = traits, group = paste0(link$group, "-", link$other), component = name
        )
      }
      bind_quantities(c(
        lapply(free_between(structure$table, link), function(name) {
          correlation(across[[name]], lapply(within, `[[`, name), correlation_names[[name]], TRUE)
        }),
        lapply(if (length(across) > 0) linked_twins(built, link), function(zygosity) {
          weights <- if (nzchar(link$relation)) 1 else shared_weights(zygosity, names(across))
          totals <- lapply(within, variance_of_twins, built, zygosity)
          correlation(weighted_sum(across, weights), totals, paste0("r", zygosity))
        })
      ))
    })
  }))
}

# What a relation shares of each kernel, which may be that relation's own.
shared_weights <- function(relation, kernels) {
  weights <- relation_weights[relation, ][kernels]
  unname(ifelse(is.na(weights), kernels == relation, weights))
}

free_between <- function(table, link) {
  is_free <- table$group == link$group & table$other == link$other & !is_repeated_across(table)
  intersect(names(correlation_names), table$component[is_free])
}

linked_twins <- function(built, link) {
  pairs <- built$kernels$pairs
  spanning <- pairs$relation[pairs$group1 == link$group & pairs$group2 == link$other]
  intersect(c("MZ", "DZ"), if (nzchar(link$relation)) link$relation else spanning)
}
