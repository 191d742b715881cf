# The designs of the fixed effects, the smooths, the latent effects and the other parameters. Each
# has a row per `kept` row of the data.

# Data-dependent bases such as ns() see every row, as in lm(). Only then are the `kept` rows taken.
linear_design <- function(formula, data, kept, constants) {
  frame <- covariate_frame(formula, data)
  terms <- attr(frame, "terms")
  check_order_free(frame, data)
  frame <- vctrs::vec_slice(structure(frame, terms = NULL), kept)
  x <- design_matrix(frame, terms)
  environment(terms) <- constants
  recipe <- list(
    terms = terms, levels = stats::.getXlevels(terms, frame), contrasts = attr(x, "contrasts")
  )
  list(x = x, frame = frame, recipe = recipe)
}

# The rows have been sorted, and one stands for all that are like it. So a term that counts rows, or
# looks at the one before, would be read wrongly.
check_order_free <- function(frame, data) {
  terms <- attr(frame, "terms")
  calls <- as.list(attr(terms, "predvars"))[-1]
  for (i in which(vapply(calls, is.call, TRUE))) {
    turned <- c(nrow(data), seq_len(nrow(data) - 1))
    columns <- intersect(all.vars(calls[[i]]), names(data))
    values <- lapply(list(seq_len(nrow(data)), turned), function(rows) {
      eval(calls[[i]], vctrs::vec_slice(data[columns], rows), environment(terms))
    })
    expected <- as.vector(vctrs::vec_slice(as.matrix(values[[1]]), turned))
    if (!isTRUE(all.equal(expected, as.vector(as.matrix(values[[2]]))))) {
      abort_heritwin(
        "{.code {names(frame)[i]}} depends on the order of the rows. Compute it as a column."
      )
    }
  }
}

# `sessions` come from session_means().
fixed_design <- function(parts, data, kept, constants, sessions = NULL) {
  linear <- linear_design(parts$fixed, data, kept, constants)
  smooths <- unlist(
    lapply(parts$smooths, build_smooths, data[kept, , drop = FALSE], parts$env), FALSE
  )
  check_size(
    ncol(linear$x) + sum(basis_widths(smooths)), max_coefficients, "coefficients in the formula"
  )
  columns <- smooth_columns(smooths, data[kept, , drop = FALSE], parts$env)
  free <- cbind(linear$x, columns$free, parts$relatives, sessions$x)
  design <- if (ncol(free) > 0) condition_design(free)
  if (is.null(design$constant)) {
    abort_heritwin(c(
      "{.arg formula} has no intercept, so the mean would be mistaken for family variance.",
      i = "Remove the {.code 0 +}, or give each level of a factor its mean, as in {.code 0 + cond}."
    ))
  }
  design$aliased <- setdiff(design$aliased, c(colnames(parts$relatives), colnames(sessions$x)))
  has_sessions <- any(colnames(sessions$x) %in% rownames(design$to_user))
  c(
    list(x = cbind(design$x, unname(columns$penalised))),
    design[c("to_user", "aliased", "constant")],
    list(
      recipe = linear$recipe, smooths = smooths, smooth_of = columns$smooth_of,
      penalised = colnames(columns$penalised), relatives = colnames(parts$relatives),
      sessions = if (has_sessions) sessions[names(sessions) != "x"]
    )
  )
}

# The smooths were built on those of the rows `fitted` that were `kept`.
rebuild_fixed_design <- function(fixed, data, sessions, fitted, kept) {
  env <- environment(fixed$recipe$terms)
  smooths <- lapply(fixed$smooths, function(term) {
    term$inputs <- lapply(term$inputs, term_as_fitted, vctrs::vec_slice(fitted, kept), env)
    term
  })
  columns <- smooth_columns(smooths, data, env)
  # New rows have average relatives.
  absent <- matrix(0, nrow(data), length(fixed$relatives), dimnames = list(NULL, fixed$relatives))
  free <- cbind(rebuild_linear_design(fixed$recipe, data, fitted), columns$free, absent, sessions)
  cbind(free[, rownames(fixed$to_user), drop = FALSE] %*% fixed$to_user, columns$penalised)
}

# Whether the fixed effects can carry the mean of every latent effect.
spans_latent <- function(fixed, z) {
  free <- fixed$x[, seq_along(fixed$constant), drop = FALSE]
  all(apply(z, 2, function(effect) {
    all(effect == 1) || max(abs(call_engine(design_regress_cpp(free, effect))$residuals)) < 1e-5
  }))
}

# The latent effects are sampled, and have their priors, in a basis that does not depend on how the
# formula codes them: the mean level, then contrasts or slopes.
#
# Returns
#   z           the design in that basis, with slopes per SD of their variable
#   to_basis    the formula's design times this is z
#   names       of the basis
#   scale       each basis column's size in the user's units
#   weights     a row per reported effect, of its weights on the basis
#   conditions  for a factor, each row's level
latent_design <- function(formula, data, kept, constants, trait) {
  linear <- linear_design(formula, data, kept, constants)
  x <- linear$x
  if (!ncol(x) %in% seq_len(max_effects)) {
    abort_heritwin(
      "The group terms have {ncol(x)} effects per person. The model takes 1 to {max_effects}."
    )
  }
  design <- condition_design(x)
  if (length(design$aliased) > 0) {
    abort_heritwin("In the group terms, {.field {design$aliased}} {?is/are} constant or redundant.")
  }
  is_factor <- !vapply(linear$frame, is.numeric, TRUE) & !vapply(linear$frame, is_time, TRUE)
  are_conditions <- vctrs::vec_unique_count(x) == ncol(x) && all(vapply(linear$frame, NCOL, 0) == 1)
  basis <- if (ncol(x) == 1 && all(x == 1)) {
    list(
      to_basis = diag(1), names = "Intercept", scale = 1,
      weights = matrix(1, dimnames = list(trait))
    )
  } else if (!is.null(design$constant) && are_conditions) {
    condition_basis(x, linear$frame, by_level = all(is_factor))
  } else {
    slope_basis(x, has_level = !is.null(design$constant))
  }
  c(list(z = unname(x %*% basis$to_basis), recipe = linear$recipe), basis)
}

# Two conditions correlate near 1 within a person, and a flat prior on that correlation would reward
# a family variance of zero. The mean level and the contrasts do not have that fault.
condition_basis <- function(x, frame, by_level) {
  conditions <- vctrs::vec_rank(frame, ties = "dense")
  examples <- match(seq_len(ncol(x)), conditions)
  levels <- do.call(
    paste, c(unname(lapply(frame[examples, , drop = FALSE], as.character)), sep = ":")
  )
  weights <- condition_weights(levels)
  basis <- list(
    to_basis = solve(x[examples, ], condition_coding(ncol(x)), tol = 0),
    names = c("level", rownames(weights)[-seq_along(levels)]), scale = rep(1, ncol(x))
  )
  if (by_level) {
    c(basis, list(weights = weights, conditions = conditions))
  } else {
    c(basis, list(weights = `rownames<-`(basis$to_basis, colnames(x))))
  }
}

# Each condition as the mean level plus the contrasts with the first condition.
condition_coding <- function(count) cbind(1, diag(count)[, -1, drop = FALSE] - 1 / count)

# The effects that are reported for a factor.
condition_weights <- function(levels) {
  weights <- rbind(condition_coding(length(levels)), diag(length(levels))[-1, ])
  `rownames<-`(weights, c(levels, paste(levels[-1], "-", levels[1])))
}

slope_basis <- function(x, has_level) {
  size <- function(column) {
    if (all(column %in% 0:1)) 1 else if (has_level) stats::sd(column) else sqrt(mean(column^2))
  }
  scale <- apply(x, 2, size)
  to_basis <- diag(1 / scale, ncol(x))
  names <- colnames(x)
  if (has_level) {
    level <- if (all(x[, 1] == 1)) diag(ncol(x))[, 1] else qr.solve(x, rep(1, nrow(x)), tol = 1e-12)
    to_basis <- to_basis - outer(level, colMeans(x) / scale)
    part <- abs(level) * scale
    replaced <- which(part > 1e-6 * max(part))[1]
    to_basis <- cbind(level, to_basis[, -replaced])
    names <- c("level", names[-replaced])
    scale <- c(1, scale[-replaced])
  }
  list(
    to_basis = unname(to_basis), names = names, scale = unname(scale),
    weights = matrix(to_basis, ncol(x), dimnames = list(colnames(x)))
  )
}

# The fixed part of a parameter other than the mean. Where the formula gives every combination of
# its variables its own value, those values are the `bases`. Otherwise there is one base, at the
# covariates' means, and there are slopes on the link scale. A parameter that is not `based` is 1 at
# those means.
#
# Returns each kept row's `level`, each level's `base` and `slopes`, the `labels` of the bases, and
# the slopes' `names` and `scale`.
level_design <- function(formula, data, kept, constants, name, based = TRUE) {
  if (!based) formula <- formula_of(term_labels(formula), TRUE, environment(formula))
  linear <- linear_design(formula, data, kept, constants)
  design <- if (ncol(linear$x) > 0) condition_design(linear$x)
  if (is.null(design$constant)) {
    abort_heritwin("The formula for {name} needs an intercept, or a factor that stands for one.")
  }
  x <- linear$x[, rownames(design$to_user), drop = FALSE]
  c(bases_and_slopes(x, linear$frame, based), design["aliased"])
}

bases_and_slopes <- function(x, frame, based) {
  if (ncol(x) == 1) {
    return(separate_levels(rep(1L, nrow(x)), if (based) ""))
  }
  level <- vctrs::vec_rank(frame, ties = "dense")
  examples <- match(seq_len(max(level)), level)
  if (based && length(examples) == ncol(x)) {
    values <- lapply(frame[examples, , drop = FALSE], as.character)
    return(separate_levels(level, do.call(paste, c(unname(values), sep = "_"))))
  }
  basis <- slope_basis(x, has_level = TRUE)
  list(
    level = level, labels = if (based) "", base = rep(1L, length(examples)),
    slopes = unname(x[examples, ] %*% basis$to_basis[, -1]), names = basis$names[-1],
    scale = basis$scale[-1]
  )
}

# With no labels, there is one level, and the parameter is fixed at 1.
separate_levels <- function(level, labels = NULL) {
  list(
    level = level, labels = labels, base = seq_len(max(level)), slopes = matrix(0, max(level), 0),
    names = character(), scale = numeric()
  )
}
