# Dense matrices of relatedness, such as genomic ones. They can fill gigabytes, so the engine reads
# them in place, under a progress bar.

# The rows and columns `places` of the square matrix that starts after `offset` in `values`. A place
# of 0 is a person who is related to nobody.
square_view <- function(values, stride, places, offset = 0) {
  list(values = values, stride = stride, places = places, offset = offset)
}

whole_view <- function(x) square_view(x, nrow(x), seq_len(nrow(x)))

# A genomic matrix joins everyone to its first person, so one column shows that it is too large,
# before anything is converted or read whole. `keys` are the ids in the data.
check_matrix_size <- function(x, keys) {
  if (NROW(x) > max_rotated_family && NROW(x) == NCOL(x)) {
    used <- which(spelt_out(rownames(x) %||% colnames(x)) %in% spelt_out(keys))
    first <- if (length(used) > 0) x[, used[1], drop = TRUE]
    check_joined_people(sum(first[used] != 0, na.rm = TRUE))
  }
}

check_joined_people <- function(count) {
  check_size(count, max_rotated_family, "people whom `relatedness` joins into one family")
}

# As column_links(), but with only as many links as join the same people. `place` is each person's
# row of the matrix `x`, or NA, and all of its entries come from `gather()`.
dense_links <- function(x, ids, place) {
  if (!is.double(x)) storage.mode(x) <- "double"
  known <- !is.na(place)
  place[!known] <- 0L
  view <- function(places) square_view(x, nrow(x), places)
  found <- run_engine(function(job) {
    matrix_survey_cpp(whole_view(x), view(place), most_asymmetry, job)
  }, "Checking the matrix", nrow(x) + length(place), 1)
  abort_irregular_entries(ids[found$irregular + 1])
  first <- c(which(known), found$sets + 1L)
  second <- c(which(known), seq_along(place))
  is_link <- c(rep(TRUE, sum(known)), found$sets + 1L < seq_along(place))
  first <- first[is_link]
  second <- second[is_link]
  gather <- function(families, unit) {
    views <- lapply(families, function(members) view(place[members]))
    run_engine(function(job) matrix_gather_cpp(views, unit, job), "Copying", length(place), 1)
  }
  list(
    first = first, second = second, value = x[cbind(place[first], place[second])], known = known,
    name = "", gather = gather
  )
}

# By pattern, a square_view() of A.
additive_views <- function(related) {
  if (is_pedigree(related$kin)) {
    return(lapply(additive_kernels(related), whole_view))
  }
  source <- attr(related$kin, "source")
  families <- split(kin_nodes(related$kin), related$family)[first_rows(related$pattern)]
  lapply(unname(families), function(nodes) {
    square_view(
      attr(source, "values"), source$size[nodes[1]], source$place[nodes], source$offset[nodes[1]]
    )
  })
}

# Each of the `views` as a tridiagonal matrix and the reflections that make it so.
reduce_views <- function(views) {
  size <- as.double(lengths(lapply(views, `[[`, "places")))
  steps <- sum(size * (size + 1) * (2 * size + 1) / 6)
  run_engine(function(job) matrix_reduce_cpp(views, job), "Decomposing the matrix", steps, 1)
}

# For each of the `reductions`, its `eigenvalues`, and its matrix of `values` rotated to its
# eigenvectors.
rotate_values <- function(reductions, values) {
  steps <- sum(vapply(values, nrow, 0L))
  rotate <- function(job) matrix_rotate_cpp(reductions, values, job)
  run_engine(rotate, "Rotating the data", steps, 1)
}

# By pattern, the reduction of A.
family_reductions <- function(related) {
  remembered(related$owner, "reductions", related$key, reduce_views(additive_views(related)))
}

# Each family's rows of `x`, rotated to the eigenvectors of its A. Returns those `values`, the
# `eigenvalues` by row, and the `lowest` of any that were set to 0.
rotate_families <- function(related, x) {
  remembered(related$owner, "rotation", list(related$key, x), {
    reductions <- family_reductions(related)
    rows <- unname(split(seq_len(nrow(x)), related$pattern[related$family]))
    size <- tabulate(related$family)[first_rows(related$pattern)]
    parts <- Map(function(own, size) matrix(x[own, ], size), rows, size)
    parts <- rotate_values(reductions, parts)
    result <- list(values = x, eigenvalues = numeric(nrow(x)), lowest = 0)
    for (k in seq_along(rows)) {
      eigenvalues <- parts[[k]]$eigenvalues
      if (min(eigenvalues) < -negligible_eigenvalue) {
        result$lowest <- min(result$lowest, check_lowest_eigenvalue(min(eigenvalues)))
        eigenvalues <- pmax(eigenvalues, 0)
      }
      result$values[rows[[k]], ] <- parts[[k]]$values
      result$eigenvalues[rows[[k]]] <- eigenvalues
    }
    result
  })
}

# Without the eigenvectors, nobody can be named.
check_lowest_eigenvalue <- function(lowest) {
  if (lowest < lowest_mended_eigenvalue) {
    abort_heritwin(c(
      "{.arg relatedness} has coefficients that no people can have together: it has an eigenvalue of
       {signif(lowest, 2)}.",
      i = "That happens when two people are both identical to a third, but unrelated to each other.
           Look for a pair that is missing or wrong."
    ))
  }
  lowest
}
