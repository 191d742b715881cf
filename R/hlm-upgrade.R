# Fits saved in format 1. They had one response, one row of each design per cell, and one SD for all
# trials unless the formula gave more. Their draws stand as they are.

#' @export
from_format_1.twin_hlm <- function(x) { # nolint: object_name_linter.
  old <- x$model
  model <- old[c(
    "family", "structure", "trait", "groups", "columns", "constants", "people", "rows",
    "person_level"
  )]
  model$units <- vctrs::data_frame(person = seq_len(nrow(old$people)))
  model$responses <- list(upgrade_response(old, x$arguments))
  model$latent <- latent_vector(model$responses)
  model$conjugate <- is_conjugate(model$responses)
  model$priors <- old$priors
  x$model <- model
  x$arguments$robust <- FALSE
  x$arguments$na_codes <- FALSE
  x
}

#' @export
complete_upgrade.twin_hlm <- function(x, format) { # nolint: object_name_linter.
  if (format > 1) {
    x$model$sources <- with_parameters(x$model)$sources
    return(x)
  }
  given <- x$model$priors
  model <- with_parameters(add_relatedness(x$model))
  priors <- default_priors(model, TRUE)
  model$priors <- vctrs::vec_slice(priors, match(given$name, priors$name))
  kept <- c("distribution", "a", "b", "c", "source")
  model$priors[kept] <- given[kept]
  replace(x, "model", list(model))
}

upgrade_response <- function(old, arguments) {
  cells <- seq_along(old$cell_person)
  response <- list(
    family = old$family, trait = old$trait, values = lapply(old$response, as.vector),
    rows = seq_along(old$cell), cell = old$cell, unit = old$cell_person, scale = old$units
  )
  response$anchors <- shift_anchors(response)
  others <- lapply(family_of(response)$parameters, function(parameter) {
    separate_levels(rep(1L, length(cells)), "")
  })
  if (!is.null(others$sigma)) {
    sigma <- old$sigma
    is_base <- seq_along(sigma$names) <= sigma$sds
    columns <- intersect(all.vars(as.expression(arguments$formula[-1]))[-1], old$columns)
    others$sigma <- c(sigma[c("base", "slopes", "scale")], list(
      level = old$cells$level, labels = sub("^sigma_?", "", sigma$names[is_base]),
      names = sigma$names[!is_base],
      columns = if (old$person_level) arguments$zyg else columns
    ))
  }
  mean <- c(old$fixed, list(
    level = cells, centred = TRUE, x = old$cells$x, latent = c(old$latent, old$cells["z"])
  ))
  response$predictors <- c(list(mu = mean), others)
  response
}
