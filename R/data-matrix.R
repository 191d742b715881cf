# Dense matrices of relatedness, such as genomic ones. They can fill gigabytes, so the engine reads
# them in place, under a progress bar.

# The rows and columns `places` of the square matrix that starts after `offset` in `values`. A place
# of 0 is a person who is related to nobody.
square_view <- function(values, stride, places, offset = 0) {
  list(values = values, stride = stride, places = places, offset = offset)
}

# As column_links(), but with only as many links as join the same people. `place` is each person's
# row of the matrix `x`, or NA, and all of its entries come from `gather()`.
dense_links <- function(x, ids, place) {
  if (!is.double(x)) storage.mode(x) <- "double"
  known <- !is.na(place)
  place[!known] <- 0L
  view <- function(places) square_view(x, nrow(x), places)
  found <- run_engine(function(job) {
    matrix_survey_cpp(view(seq_len(nrow(x))), view(place), most_asymmetry, job)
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
    return(lapply(additive_kernels(related), function(x) square_view(x, nrow(x), seq_len(nrow(x)))))
  }
  source <- attr(related$kin, "source")
  families <- split(kin_nodes(related$kin), related$family)[first_rows(related$pattern)]
  lapply(unname(families), function(nodes) {
    square_view(
      attr(source, "values"), source$size[nodes[1]], source$place[nodes], source$offset[nodes[1]]
    )
  })
}

# By pattern, A as a tridiagonal matrix and the reflections that make it so.
family_reductions <- function(related) {
  remembered(related$owner, "reductions", related$key, {
    views <- additive_views(related)
    size <- as.double(lengths(lapply(views, `[[`, "places")))
    steps <- sum(size * (size + 1) * (2 * size + 1) / 6)
    run_engine(function(job) matrix_reduce_cpp(views, job), "Decomposing relatedness", steps, 1)
  })
}

# Each family's rows of `x`, rotated to the eigenvectors of its A. Returns those `values`, the
# `eigenvalues` by row, and the `lowest` of any that were set to 0.
rotate_families <- function(related, x) {
  remembered(related$owner, "rotation", list(related$key, x), {
    reductions <- family_reductions(related)
    rows <- unname(split(seq_len(nrow(x)), related$pattern[related$family]))
    size <- tabulate(related$family)[first_rows(related$pattern)]
    parts <- Map(function(own, size) matrix(x[own, ], size), rows, size)
    parts <- run_engine(function(job) {
      matrix_rotate_cpp(reductions, parts, job)
    }, "Rotating the data", sum(size), 1)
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
