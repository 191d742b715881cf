# The part of a model that concerns some of its families.

# They keep their clusters, which the random streams follow.
only_families <- function(model, families) {
  all <- model$families
  if (length(families) == length(all$pattern)) {
    return(model)
  }
  family <- model$people$family[model$units$person]
  units <- which_among(family, families)
  model$families <- engine_families(
    family[units], all$pattern[families], all$kernels, cluster = all$cluster[families]
  )
  model$units <- vctrs::vec_slice(model$units, units)
  model$responses <- lapply(model$responses, only_units, units)
  model
}

# which(x %in% wanted) for running numbers, which need no hashing.
which_among <- function(x, wanted) which((tabulate(wanted, max(x, 0)) > 0)[x])

only_units <- function(response, units) {
  cells <- which_among(response$unit, units)
  trials <- which_among(response$cell, cells)
  response$predictors <- lapply(response$predictors, only_cells, cells)
  response$values <- lapply(response$values, `[`, trials)
  response$rows <- response$rows[trials]
  response$cell <- match(response$cell[trials], cells)
  response$unit <- match(response$unit[cells], units)
  if (!is.null(response$previous)) response$previous <- match(response$previous[trials], trials)
  response
}

# A predictor keeps only the levels that these cells have.
only_cells <- function(predictor, cells) {
  slice <- function(design, fields, rows) {
    for (field in intersect(fields, names(design))) {
      design[[field]] <- vctrs::vec_slice(design[[field]], rows)
    }
    design
  }
  by_cell <- function(design) slice(design, c("z", "conditions", "index"), cells)
  levels <- sort(unique(predictor$level[cells]))
  predictor <- slice(predictor, c("x", "base", "slopes"), levels)
  predictor$level <- match(predictor$level[cells], levels)
  predictor$latent <- by_cell(predictor$latent)
  predictor$crossed <- lapply(predictor$crossed, by_cell)
  predictor
}
