# How the latent effects of relatives covary.

hlm_structures <- c("zygosity", "ace", "acte", "ade", "ae", "ce", "e")

# A component is a covariance matrix of the latent effects. Its `group` is what ranef() and priors
# call it. A person's total is that of the `stable` ones, which hold on every occasion.
latent_components <- function(structure, groups, has_opposite_sex = FALSE) {
  if (structure == "zygosity") {
    sides <- c("MZ", "DZ", if (has_opposite_sex) "OS")
    group <- c(groups$family, paste0(groups$family, ":", groups$person %||% "row"))
    components <- data.frame(
      source = rep(c("family", "person"), each = length(sides)), zygosity = sides,
      group = rep(group, each = length(sides))
    )
    components$name <- paste0(components$source, "_", components$zygosity)
  } else {
    letters <- strsplit(toupper(structure), "")[[1]]
    components <- data.frame(source = letters, zygosity = NA, group = letters, name = letters)
  }
  components$own <- components$source %in% c("person", "E")
  components$stable <- TRUE
  components$wave <- NA_integer_
  components
}

# Each family's `pattern` and, per pattern and component, the correlations among its members.
family_kernels <- function(structure, components, people) {
  if (structure == "zygosity") {
    return(zygosity_kernels(components, people))
  }
  relatedness <- family_relatedness(people)
  kernels <- lapply(related_kernels(relatedness), source_kernels, components$source)
  note <- paste(
    "There are enough siblings for structure = \"acte\".",
    "Without it, an environment that only twins share is counted in h2."
  )
  list(
    pattern = relatedness$pattern, kernels = kernels,
    note = note[structure != "acte" && has_enough_siblings(relatedness)]
  )
}

# Splits the patterns until their members also agree, place by place, in their `group`.
by_groups <- function(kin, group, people) {
  pattern <- group_index(kin$pattern, family_sequences(as.integer(group), people$family))
  kernels <- kin$kernels[kin$pattern[first_rows(pattern)]]
  replace(kin, c("pattern", "kernels"), list(pattern, kernels))
}

zygosity_kernels <- function(components, people) {
  abort_for_families(
    people$family_id[people$zygosity == "sibling"], "there are siblings, who have no zygosity",
    "Use {.code structure = \"acte\"}, which counts siblings and allows for twins being closer."
  )
  members <- count_members(people$family, people$zygosity)
  sides <- sides_of(people)
  pattern <- family_sequences(as.integer(sides), people$family)
  kernels <- lapply(which(!duplicated(pattern)), function(family) {
    zygosity <- sides[people$family == family]
    unname(Map(components$own, components$zygosity, f = function(own, side) {
      if (own) diag(as.double(zygosity == side), length(zygosity)) else tcrossprod(zygosity == side)
    }))
  })
  mixed <- sum(members[, "MZ"] > 0 & members[, "DZ"] > 0)
  choice <- new_choice(
    sprintf("The data have %s with MZ and DZ members.", count_of(mixed, "family", "families")),
    "Such families were split by zygosity.", "structure = \"ace\""
  )
  list(pattern = pattern, kernels = kernels, choice = choice[mixed > 0, ])
}

source_kernels <- function(matrices, sources) {
  unname(matrices[toupper(sources)])
}

# Whether the residual stands for the person's own effect, as it does with one value per person and
# no standard error.
is_person_level <- function(groups, values, family) {
  is.null(groups$person) && is.null(values$se) && !is.null(family$trial_variance)
}

# Puts the predictors' latent effects in one vector. Returns its `names` and, per element, its
# `coef`, `response`, `dpar` and `size`: a user's SD is that times the engine's. A row of `weights`
# makes a reported effect of the engine's vector, in the user's units, and `effects` describes those
# rows.
latent_vector <- function(responses) {
  parts <- lapply(each_predictor(responses, "latent"), function(at) {
    latent <- at$predictor$latent
    count <- length(latent$names)
    rows <- seq_len(nrow(latent$weights))
    conditions <- if (is.null(latent$conditions)) 1L else count
    list(
      basis = vctrs::data_frame(
        names = join_parts(at$prefix, latent$names), coef = latent$names, response = at$response,
        dpar = at$dpar, size = at$unit / latent$scale
      ),
      weights = `rownames<-`(latent$weights * at$unit, latent_effect_names(latent, at$prefix)),
      effects = vctrs::data_frame(
        response = at$response, dpar = at$dpar, is_contrast = rows > count,
        conditions = lapply(rows, function(row) {
          if (conditions == 1) 1L else if (row <= count) row else c(1L, row - count + 1L)
        })
      )
    )
  })
  bind <- function(field) vctrs::vec_rbind(!!!lapply(parts, `[[`, field))
  c(bind("basis"), list(
    weights = stack_diagonally(lapply(parts, `[[`, "weights")), effects = bind("effects")
  ))
}

latent_effect_names <- function(latent, prefix) {
  labels <- rownames(latent$weights)
  if (nzchar(prefix) && identical(latent$names, "Intercept")) prefix else join_parts(prefix, labels)
}

stack_diagonally <- function(blocks) {
  row <- rep(seq_along(blocks), vapply(blocks, nrow, 0L))
  column <- rep(seq_along(blocks), vapply(blocks, ncol, 0L))
  stacked <- matrix(0, length(row), length(column))
  for (i in seq_along(blocks)) stacked[row == i, column == i] <- blocks[[i]]
  `rownames<-`(stacked, make.unique(unlist(lapply(blocks, rownames)), "_"))
}

# The positions of a predictor's effects in that vector.
latent_positions <- function(model, response, dpar) {
  which(model$latent$response == response & model$latent$dpar == dpar)
}
