# Effects of items, sites or raters, which are crossed with people.

# Returns the term's `group`, its `columns`, the `levels` as a data frame, and each cell's `index`.
crossed_levels <- function(columns, rows, first) {
  ids <- vctrs::new_data_frame(sapply(columns, id_column, data = rows, simplify = FALSE))
  ids <- vctrs::vec_slice(ids, first)
  levels <- vctrs::vec_sort(vctrs::vec_unique(ids))
  group <- paste(columns, collapse = ":")
  check_size(nrow(levels), max_crossed_levels, paste("levels of", group))
  list(group = group, columns = columns, levels = levels, index = vctrs::vec_match(ids, levels))
}

check_crossed <- function(terms, response) {
  for (term in terms) {
    if (nrow(term$levels) < 2) {
      abort_heritwin("{.field {term$group}} has one level, so it has no variance. Leave it out.")
    }
    trials <- group_sums(cell_counts(response), term$index)
    if (max(trials) < 2 && !has_known_noise(response$values, response$family)) {
      abort_heritwin(c(
        "Each {.field {term$group}} is seen once, so its variance cannot be told from a trial's.",
        i = "Leave it out, or check that its ids are the same for everyone."
      ))
    }
  }
  keys <- lapply(terms, function(term) list(group_index(term$index), term$names))
  twice <- duplicated(keys) | duplicated(keys, fromLast = TRUE)
  if (any(twice)) abort_alike(vapply(terms[twice], `[[`, "", "group"))
}

abort_alike <- function(groups) {
  abort_heritwin("{.field {groups}} group the rows alike, so they cannot be told apart. Keep one.")
}

# Adds the Householder vectors that the engine's CrossedBlock takes. They span the intercept and the
# covariates that are properties of a level. `level` is each cell's row of the `fixed` design.
with_reflections <- function(term, fixed = NULL, level = NULL) {
  absorbed <- matrix(1, nrow(term$levels))
  if (!is.null(fixed)) {
    pairs <- which(!duplicated(group_index(term$index, level)))
    first <- level[match(seq_len(nrow(term$levels)), term$index)]
    # A few rows rule out most columns.
    is_property <- function(column, cells) {
      all(abs(fixed$x[level[cells], column] - fixed$x[first[term$index[cells]], column]) < 1e-9)
    }
    sampled <- pairs[seq(1, length(pairs), length.out = min(length(pairs), 500))]
    columns <- Filter(
      function(j) is_property(j, sampled) && is_property(j, pairs), seq_along(fixed$constant)
    )
    absorbed <- cbind(absorbed, fixed$x[first, columns, drop = FALSE])
  }
  decomposition <- qr(absorbed)
  if (decomposition$rank == nrow(absorbed) && all(term$z == 1)) {
    abort_heritwin(c(
      "The covariates already give each {.field {term$group}} its own mean, so its variance cannot
       be told from them.",
      i = "Keep either {.code (1 | {term$group})} or those covariates."
    ))
  }
  count <- min(decomposition$rank, nrow(absorbed) - 1, 30)
  vectors <- decomposition$qr[, seq_len(count), drop = FALSE]
  vectors[upper.tri(vectors)] <- 0
  diag(vectors) <- decomposition$qraux[seq_len(count)]
  c(term, list(reflections = unname(sweep(vectors, 2, sqrt(colSums(vectors^2)), `/`))))
}

# Every crossed term, with its predictor's `response`, `dpar`, `prefix` and `unit`, and the `rows`
# of its effects among all crossed effects.
crossed_terms <- function(model) {
  terms <- list()
  end <- 0
  for (at in each_predictor(model$responses, "crossed")) {
    for (term in at$predictor$crossed) {
      rows <- end + seq_len(nrow(term$levels) * length(term$names))
      end <- max(rows)
      terms <- c(terms, list(c(term, at[names(at) != "predictor"], list(rows = rows))))
    }
  }
  terms
}

crossed_count <- function(model) sum(lengths(lapply(crossed_terms(model), `[[`, "rows")))

# Per cell and effect, the row of the crossed effects that it takes.
crossed_rows <- function(term) {
  outer((term$index - 1) * length(term$names), term$rows[seq_along(term$names)], `+`)
}

# Effects x draws, in the engine's units, given the engine's `values` of the parameters.
draw_crossed_from_prior <- function(model, values) {
  terms <- crossed_terms(model)
  do.call(rbind, lapply(seq_along(terms), function(i) {
    own <- model$parameters$owner == -i
    size <- length(terms[[i]]$names)
    apply(values[own, , drop = FALSE], 2, function(x) {
      root <- x[seq_len(size)] * covariance_root(correlation_matrix(x[-seq_len(size)]))
      root %*% matrix(stats::rnorm(length(terms[[i]]$rows)), size)
    })
  }))
}
