# A model as glue_hlm.cpp reads it. Nothing here is saved in a fit.

# In the order of the engine's Link.
engine_links <- c("identity", "log", "logit")

engine_spec <- function(model) {
  count <- nrow(model$parameters)
  crossed <- crossed_terms(model)
  width <- count + crossed_count(model)
  coefficients <- parameter_positions(model, c("b", "s"))
  c(
    list(
      responses = lapply(seq_along(model$responses), engine_response, model, crossed, width),
      families = model$families, effects = length(model$latent$names),
      sources = engine_sources(model),
      crossed = lapply(seq_along(crossed), function(i) {
        term <- crossed[[i]]
        c(engine_covariance(model, -i), list(
          first = count + term$rows[1], levels = nrow(term$levels), reflections = term$reflections
        ))
      }),
      parameters = engine_parameters(model), first_coefficient = coefficients[1],
      coefficients = length(coefficients), conjugate = model$conjugate,
      pooled_sds = pooled_sds(model), pools = share_pools(model), tempering = model$tempering %||% 1
    ),
    engine_priors(model, width), coordinate_order(coefficients, count, crossed, width)
  )
}

# The sampler's dense metric costs the square of its size. The coefficients and the crossed effects
# have coordinates that do without it, except for the mean of crossed effects on another parameter.
coordinate_order <- function(coefficients, count, crossed, width) {
  deferred <- if (length(coefficients) > 60) coefficients
  on_others <- any(vapply(crossed, `[[`, "", "dpar") != "mu")
  dense <- setdiff(seq_len(if (on_others && width - count <= 150) width else count), deferred)
  list(order = union(dense, seq_len(width)), dense = length(dense))
}

engine_covariance <- function(model, owner) {
  own <- model$parameters$owner == owner
  shape <- model$priors$a[model$priors$owner == owner & model$priors$class == "cor"]
  list(
    sds = which(own & model$parameters$role == "sd"),
    correlations = which(own & model$parameters$role == "cor"), lkj = c(shape, 1)[1]
  )
}

engine_parameters <- function(model) {
  table <- model$parameters
  constant <- smooth_sd <- numeric(nrow(table))
  for (r in seq_along(model$responses)) {
    mean <- model$responses[[r]]$predictors$mu
    constant[parameter_positions(model, "b", r)] <- mean$constant
    smooth_sd[parameter_positions(model, "s", r)] <-
      parameter_positions(model, "sds", r)[group_index(mean$smooth_of)]
  }
  in_units <- table$dpar == "mu" & table$role != "cor" | table$class == "sigma"
  cbind(
    table$lower, table$upper, match(table$link, engine_links), table$response * in_units, constant,
    smooth_sd, model$pilot
  )
}

engine_response <- function(r, model, crossed, width) {
  response <- model$responses[[r]]
  family <- family_of(response)
  values <- response$values
  first <- !duplicated(response$cell)
  y <- family$to_engine(values$category %||% values$y, response$scale)
  earlier <- if (!is.null(response$previous)) {
    ifelse(is.na(response$previous), seq_along(y), response$previous)
  }
  count <- cell_counts(response)[seq_along(response$unit)]
  unit <- response$scale$unit
  # A standard error of zero is kept a little above it, which moves no result past its 8th digit.
  se <- pmax((values$se[first] %||% unit) / unit, 1e-4)
  squares <- if (is.null(values$squares)) 0 * count else group_sums(values$squares, response$cell)
  has_shift <- length(response$anchors) > 0
  c(cell_bounds(response), list(
    density = family$density, unit = response$unit,
    predictors = engine_predictors(model, r, crossed, width, earlier),
    level = as.integer(response$predictors$sigma$level),
    trial_start = c(which(first), length(y) + 1L), y = y,
    second = if (is.null(earlier)) family$second(values) else y[earlier],
    squares = squares / unit^2,
    count = count, weight = rep_len(se^-2, length(count)), anchors = response$anchors,
    carried = as.double(response$carried * !is.na(response$previous[first])),
    shift = if (has_shift) parameter_positions(model, "base", r, "ndt") else 0L
  ))
}

# Each cell's response window, and what its censoring says of its trials.
cell_bounds <- function(response) {
  family <- family_of(response)
  values <- lapply(response$values, `[`, !duplicated(response$cell))
  bound <- function(x, none) {
    if (length(x) == 0) {
      return(rep(none, length(response$unit)))
    }
    if (family$support == "positive") x[x <= 0] <- NA
    x <- family$to_engine(x, response$scale)
    replace(x, is.na(x), none)
  }
  cens <- values$cens
  list(
    lower = bound(values$lb, -Inf), upper = bound(values$ub, Inf),
    floor = bound(ifelse(cens > 0, values$y, NA), -Inf),
    ceiling = bound(ifelse(cens < 0, values$y, ifelse(cens == 2, values$y2 %||% NA, NA)), Inf)
  )
}

# The family's parameters in order, and then what its density takes beside them: the thresholds of
# each cell's category, or the mean of the trial before. `earlier` is that trial, or else itself.
engine_predictors <- function(model, r, crossed, width, earlier) {
  response <- model$responses[[r]]
  cells <- seq_along(response$unit)
  finish <- function(entries, z = NULL, first_effect = 1L, held = NULL) {
    c(entries, list(
      rows = length(cells), columns = width, z = z %||% matrix(0, 0, 0),
      first_effect = first_effect, held = held %||% 0
    ))
  }
  build <- function(dpar, from = cells) {
    terms <- Filter(function(term) term$response == r && term$dpar == dpar, crossed)
    predictor <- response$predictors[[dpar]]
    finish(
      predictor_entries(model, r, dpar, terms, from), predictor$latent$z[from, , drop = FALSE],
      c(latent_positions(model, r, dpar), 1L)[1], predictor$held
    )
  }
  predictors <- lapply(setdiff(names(response$predictors), "ar"), build)
  if (!is.null(earlier)) {
    first <- !duplicated(response$cell)
    follows <- !is.na(response$previous[first])
    before <- build("mu", response$cell[earlier[first]])
    if (is.null(response$carried)) {
      predictors <- c(predictors, list(build("ar", replace(cells, !follows, NA)), before))
    } else {
      predictors[[1]] <- less_carried(predictors[[1]], before, response$carried * follows)
    }
  }
  if (!is.null(response$categories)) {
    gaps <- gap_sums(threshold_table(response))
    columns <- parameter_positions(model, "gap", r)
    predictors <- c(predictors, unname(lapply(cell_thresholds(response), function(rows) {
      finish(sparse_entries(gaps, columns, rows))
    })))
  }
  predictors
}

# With a known autocorrelation, a trial less that part of the one `before` is independent of it.
less_carried <- function(now, before, carried) {
  before$value <- -carried[before$row] * before$value
  for (field in c("row", "column", "value")) now[[field]] <- c(now[[field]], before[[field]])
  replace(now, "z", list(now$z - carried * before$z))
}

# The predictor's design at the cells `from`, over the engine's values.
predictor_entries <- function(model, r, dpar, crossed, from) {
  predictor <- model$responses[[r]]$predictors[[dpar]]
  level <- predictor$level[from]
  positions <- function(role) parameter_positions(model, role, r, dpar)
  parts <- if (dpar == "mu") {
    list(sparse_entries(predictor$x, positions(c("b", "s")), level))
  } else {
    based <- which(!is.na(level) & length(predictor$labels) > 0)
    list(
      sparse_entries(predictor$slopes, positions("slope"), level),
      list(row = based, column = positions("base")[predictor$base[level[based]]], value = based^0)
    )
  }
  for (term in crossed) {
    columns <- nrow(model$parameters) + crossed_rows(term)[from, , drop = FALSE]
    parts <- c(parts, list(list(row = c(row(columns)), column = columns, value = term$z[from, ])))
  }
  sapply(c("row", "column", "value"), function(x) unlist(lapply(parts, `[[`, x)), simplify = FALSE)
}

# The entries of x[rows, ] that are not zero, with x's columns at `columns`. A row of NA is empty.
sparse_entries <- function(x, columns, rows = seq_len(nrow(x))) {
  by_row <- t(x)
  filled <- which(by_row != 0)
  counts <- tabulate((filled - 1L) %/% ncol(x) + 1L, nrow(x))
  taken <- replace(counts[rows], is.na(rows), 0L)
  entries <- filled[sequence(taken, replace((cumsum(counts) - counts + 1L)[rows], is.na(rows), 1L))]
  list(
    row = rep(seq_along(rows), taken), column = columns[(entries - 1L) %% ncol(x) + 1L],
    value = by_row[entries]
  )
}
