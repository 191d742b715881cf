# From twins to the classifiers' features: a row of absolute differences per pair.

pair_features <- function(twins, settings) {
  pairs <- pairs_in_sets(twins$set)
  x <- abs(twins$z[pairs[, 1], , drop = FALSE] - twins$z[pairs[, 2], , drop = FALSE])
  x <- x[, which(column_sds(x) > 1e-7), drop = FALSE]
  notes <- set_aside_note(colnames(twins$z), colnames(x), "the same difference in every pair")
  if (anyNA(x)) {
    notes <- c(notes, sprintf(
      "%s of %s differences were missing, and were filled from other pairs at random.",
      format_count(sum(is.na(x))), format_count(length(x))
    ))
    x <- with_optional_seed(settings$seed, fill_from_other_pairs(x))
  }
  list(x = x, is_mz = twins$is_mz[pairs[, 1]], family = twins$set[pairs[, 1]], notes = notes)
}

fill_from_other_pairs <- function(x) {
  wait <- local_wait("Filling in missing differences") %||% the$wait
  for (j in which(colSums(is.na(x)) > 0)) {
    show_wait(wait)
    gap <- is.na(x[, j])
    x[gap, j] <- draw_like(x[!gap, j], sum(gap))
  }
  x
}

# New values whose ranks are exchangeable with those `seen`: both get places on one uniform scale.
# Plain copies would not do. Where one zygosity has the gaps, its copies carry the other's label,
# and a model that remembers them does worse than chance.
draw_like <- function(seen, count) {
  seen <- sort(seen)
  place <- stats::approx(
    sort(stats::runif(length(seen))), seq_along(seen), stats::runif(count),
    rule = 2, ties = "ordered"
  )$y
  # A value between two steps of a coarse scale would give itself away.
  tied <- vctrs::vec_duplicate_detect(signif(seen, 8))
  coarse <- tied[floor(place)] | tied[ceiling(place)]
  stats::approx(seen, xout = ifelse(coarse, round(place), place))$y
}

# Ridge is unchanged by a rotation, so with more traits than pairs it works in an orthonormal
# `basis` of the pairs' own span, where `x` is `reduced`. The root of x x' gives both.
span_of_pairs <- function(x) {
  wait <- local_wait("Reducing the traits") %||% the$wait
  blocks <- in_blocks(ncol(x), 3e8 / nrow(x)^2)
  products <- 0
  for (block in blocks) {
    show_wait(wait)
    products <- products + tcrossprod(x[, block, drop = FALSE])
  }
  # It warns where some pairs lie in the span of the others.
  root <- suppressWarnings(chol(products, pivot = TRUE))
  kept <- seq_len(attr(root, "rank"))
  pivot <- attr(root, "pivot")
  basis <- map_waiting(blocks, label = "Reducing the traits", function(block) {
    t(backsolve(root, x[pivot[kept], block, drop = FALSE], length(kept), transpose = TRUE))
  })
  list(basis = do.call(rbind, basis), reduced = t(root[kept, order(pivot), drop = FALSE]))
}
