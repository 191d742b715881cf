most_factor_steps <- 1000L

#' Latent factors of many traits, and their scores
#'
#' Extracts factors by iterated principal axes, and rotates them by promax (power 4) with Kaiser's
#' normalisation. The scores are traits like any other, for [twin_falconer()], [twin_classify()] and
#' the rest.
#'
#' Factors are ordered by the variance that they explain, and signed so that their loadings sum to
#' a positive number. The analysis ignores who is related to whom. The loadings are still
#' consistent: they approach the true ones as the sample grows.
#'
#' It is an error to ask for more factors than the traits can identify, which would give negative
#' degrees of freedom. The default never does so. It is also an error if no common variance is left
#' for a factor. A Heywood case (a trait with no unique variance left), or no convergence in 1,000
#' iterations, gives a warning, which the result records and prints.
#'
#' With missing values, each correlation uses the people who have both traits, and a person's
#' scores use the traits that they have. Scores are `NA` for anyone who lacks more than half of the
#' traits. Traits that do not vary are set aside. See [twin_limits].
#'
#' @inheritParams twin_falconer
#' @param factors Whole number: the factors to extract. The default is the number of eigenvalues of
#'   the correlation matrix that exceed 1.
#' @param x,object A result of `twin_factors()`.
#' @param newdata Data frame with the same traits, such as a retest. It is scaled by the means
#'   and SDs of the original data. The default is those data.
#' @param method String: `"regression"` or `"bartlett"` scores.
#' @param ... Must be empty.
#' @return A `twin_factors` object, with the pattern matrix `loadings`, the factors' correlations
#'   `phi`, `uniqueness`, the traits' `correlations` and their `eigenvalues`.
#'
#' * `predict()` gives a data frame of scores, row for row with the data. Regression scores are
#'   named `F1`, `F2`, ..., and Bartlett's `F1_bartlett`, ...
#' * `tidy()` gives a row per `trait` and `factor`, with its `loading`.
#' * `glance()` gives the numbers of `traits` and `factors`, and two shares of the total variance.
#'   `eigen_share` is the share in the largest eigenvalues, one for each factor. `common_share` is
#'   the share that the common factors explain.
#' @seealso [plot.twin_factors()]
#' @examples
#' factors <- twin_factors(hcp_synthetic, hcp_measures$trait)
#' glance(factors)
#' scores <- predict(factors)
#' twin_falconer(cbind(hcp_synthetic, scores), names(scores), "fam", "zyg")
#' @export
twin_factors <- function(data, traits, factors = NULL, na_codes = NULL, ...) {
  check_no_dots(...)
  local_wait("Finding factors")
  data <- recode_columns(data, traits, NULL, na_codes)
  if (!is.null(factors)) check_count(factors)
  y <- trait_matrix(data, traits)
  if (ncol(y) > max_factored_traits) {
    abort_heritwin("{.arg traits} names more than {format_count(max_factored_traits)}, the limit.")
  }
  standard <- adjusted_z_scores(y)
  z <- standard$z
  if (ncol(z) < 3) abort_heritwin("Factor analysis needs three or more {.arg traits} that vary.")
  correlations <- trait_correlations(z)
  eigenvalues <- correlations$eigenvalues
  axes <- principal_axes(correlations$r, factor_count(factors, eigenvalues))
  y <- y[, colnames(z), drop = FALSE]
  notes <- c(codes_note(data), standard$notes, correlations$note, axes$notes)
  fit <- c(
    list(
      census = people_census(unusable_rows(y), notes), na_codes = na_codes,
      centre = colMeans(y, na.rm = TRUE), scale = column_sds(y), correlations = correlations$r,
      eigenvalues = eigenvalues
    ),
    promax_factors(axes$loadings)
  )
  fit$scores <- lapply(rlang::set_names(c("regression", "bartlett")), factor_scores, fit, z)
  unscored <- sum(is.na(fit$scores$regression[[1]]))
  if (unscored > 0) {
    note <- paste("No scores for", count_of(unscored, "row"), "with over half the traits missing.")
    fit$census$notes <- c(fit$census$notes, note)
  }
  new_result(fit, "twin_factors")
}

# Each on the people who have both traits. cor() cannot be interrupted, so it gets them in blocks.
pairwise_correlations <- function(z) {
  r <- matrix(0, ncol(z), ncol(z), dimnames = rep(list(colnames(z)), 2))
  use <- if (anyNA(z)) "pairwise.complete.obs" else "everything"
  for (block in in_blocks(ncol(z), 5e7 / length(z))) {
    show_wait(the$wait)
    earlier <- seq_len(block[1] - 1)
    own <- z[, block, drop = FALSE]
    r[block, block] <- suppressWarnings(stats::cor(own, use = use))
    if (length(earlier) == 0) next
    r[earlier, block] <- suppressWarnings(stats::cor(z[, earlier, drop = FALSE], own, use = use))
    r[block, earlier] <- t(r[earlier, block])
  }
  r
}

# The correlations `r`, their `eigenvalues`, and a `note` if they had to be mended.
trait_correlations <- function(z) {
  r <- pairwise_correlations(z)
  if (anyNA(r)) {
    pair <- colnames(z)[sort(which(is.na(r), arr.ind = TRUE)[1, ])] # nolint: object_usage_linter.
    abort_heritwin("Too few people have both {.field {pair}} to correlate them. Leave one out.")
  }
  eigenvalues <- matrix_eigenvalues(r)
  smallest <- min(eigenvalues)
  if (smallest > 1e-8) {
    return(list(r = r, eigenvalues = eigenvalues))
  }
  spectrum <- matrix_spectrum(r)
  if (smallest > -1e-8) {
    trait <- colnames(z)[which.max(abs(spectrum$vectors[, ncol(r)]))] # nolint: object_usage_linter.
    abort_heritwin(c(
      "{.field {trait}} is an exact combination of other traits.",
      i = "Leave out totals and copies, and use fewer traits than people."
    ))
  }
  smoothed <- spectrum$vectors %*% (pmax(spectrum$values, 1e-3) * t(spectrum$vectors))
  r[] <- stats::cov2cor(smoothed)
  list(r = r, eigenvalues = matrix_eigenvalues(r), note = paste(
    "Because of missing values, the correlations come from different people and were inconsistent",
    "with each other. Their matrix was smoothed, by raising its negative eigenvalues."
  ))
}

# With negative degrees of freedom, many sets of loadings fit equally well.
factor_count <- function(factors, eigenvalues) {
  traits <- length(eigenvalues)
  most <- sum((traits - seq_len(traits))^2 >= traits + seq_len(traits))
  if (is.null(factors)) {
    wanted <- max(sum(eigenvalues > 1), 1)
    note <- sprintf(
      "%d eigenvalues exceed 1, but so few traits can identify only %s.", wanted,
      count_of(most, "factor")
    )
    return(structure(min(wanted, most), note = if (wanted > most) note))
  }
  if (check_count(factors) > most) {
    abort_heritwin(c(
      "{traits} traits cannot identify {factors} factors: the degrees of freedom are negative.",
      i = "Set {.arg factors} to at most {most}, or add traits."
    ))
  }
  factors
}

# The communalities start as the squared multiple correlations. Each step puts them on the diagonal,
# and takes new ones from the leading eigenvectors. Returns the `loadings`, and whether they
# `converged`.
iterate_axes <- function(r, factors) {
  common <- `diag<-`(r, 1 - 1 / diag(chol2inv(chol(r))))
  for (step in seq_len(most_factor_steps)) {
    show_wait(the$wait)
    spectrum <- matrix_spectrum(common)
    variances <- spectrum$values[seq_len(factors)]
    if (min(variances) < 1e-6) abort_too_many_factors(r, factors)
    axes <- spectrum$vectors[, seq_len(factors), drop = FALSE]
    loadings <- axes * down_columns(sqrt(variances), axes)
    change <- abs(sum(variances) - sum(diag(common)))
    if (change <= 1e-6) break
    diag(common) <- rowSums(loadings^2)
  }
  list(loadings = `rownames<-`(loadings, rownames(r)), converged = change <= 1e-6)
}

# Returns the `loadings`, and `notes` for the census.
principal_axes <- function(r, factors) {
  axes <- iterate_axes(r, factors)
  loadings <- axes$loadings
  exhausted <- rownames(r)[rowSums(loadings^2) > 0.995]
  problems <- c(
    if (length(exhausted) > 0) {
      paste0("The factors leave no unique variance in ", toString(exhausted), " (a Heywood case).")
    },
    if (!axes$converged) {
      sprintf("The loadings had not converged after %d iterations.", most_factor_steps)
    }
  )
  for (problem in problems) warn_heritwin(c("{problem}", i = "Try fewer {.arg factors}."))
  list(loadings = loadings, notes = c(attr(factors, "note"), problems))
}

# Each positive eigenvalue of the correlations, less what no other trait predicts, can be a factor.
abort_too_many_factors <- function(r, factors) {
  common <- matrix_eigenvalues(r - diag(1 / diag(solve(r))))
  most <- min(sum(common > 1e-6), factors - 1)
  abort_heritwin(c(
    "The traits do not support {factors} factor{?s}: no common variance is left for the last.",
    i = if (most > 0) "Set {.arg factors} to at most {most}." else "Choose traits that correlate."
  ))
}

# Kaiser's rotation, with the steps and the stopping rule of stats::varimax(), which cannot show its
# progress. It rotates loadings whose rows have a length of 1.
varimax_rotation <- function(loadings) {
  rotation <- diag(ncol(loadings))
  criterion <- 0
  for (step in seq_len(most_factor_steps)) {
    show_wait(the$wait)
    turned <- loadings %*% rotation
    squares <- turned^2
    slope <- svd(crossprod(loadings, turned * (squares - down_columns(colMeans(squares), turned))))
    rotation <- tcrossprod(slope$u, slope$v)
    if (sum(slope$d) < criterion * (1 + 1e-5)) break
    criterion <- sum(slope$d)
  }
  rotation
}

# Hendrickson and White's oblique rotation, towards the fourth powers of the varimax loadings. It is
# scaled to give the factors a variance of 1.
promax_rotation <- function(loadings) {
  orthogonal <- varimax_rotation(loadings)
  simple <- loadings %*% orthogonal
  oblique <- qr.solve(simple, sign(simple) * simple^4)
  orthogonal %*% oblique * down_columns(sqrt(rowSums(solve(oblique)^2)), oblique)
}

promax_factors <- function(loadings) {
  communality <- rowSums(loadings^2)
  phi <- diag(ncol(loadings))
  if (ncol(loadings) > 1) {
    rotation <- promax_rotation(loadings / sqrt(pmax(communality, 1e-12)))
    loadings <- loadings %*% rotation
    phi <- tcrossprod(solve(rotation))
  }
  sorted <- order(-diag(phi %*% crossprod(loadings)))
  arrange <- diag(ifelse(colSums(loadings) < 0, -1, 1), ncol(loadings))[, sorted, drop = FALSE]
  colnames(arrange) <- paste0("F", seq_along(sorted))
  list(
    loadings = loadings %*% arrange, phi = t(arrange) %*% phi %*% arrange,
    uniqueness = 1 - communality
  )
}

# People with the same gaps are scored together.
factor_scores <- function(method, fit, z) {
  scores <- matrix(NA_real_, nrow(z), ncol(fit$loadings))
  colnames(scores) <- paste0(colnames(fit$loadings), if (method == "bartlett") "_bartlett")
  score <- if (method == "regression") regression_scorer(fit) else bartlett_scorer(fit)
  is_gap <- is.na(z)
  scored <- which(rowMeans(is_gap) <= 0.5)
  alike <- unname(split(scored, vctrs::vec_group_id(is_gap)[scored]))
  found <- map_waiting(alike, label = "Scoring", function(rows) {
    seen <- !is.na(z[rows[1], ])
    score(z[rows, seen, drop = FALSE], seen)
  })
  if (length(scored) > 0) scores[unlist(alike), ] <- do.call(rbind, found)
  as.data.frame(scores)
}

# A scorer takes the values `z` of the traits that are `seen`. Filling the others with their
# expected values gives the scores of those seen alone, and needs no large matrix to be solved.
regression_scorer <- function(fit) {
  precision <- chol2inv(chol(fit$correlations))
  weights <- precision %*% fit$loadings %*% fit$phi
  function(z, seen) {
    scores <- z %*% weights[seen, , drop = FALSE]
    if (all(seen)) {
      return(scores)
    }
    links <- tcrossprod(precision[!seen, seen, drop = FALSE], z)
    expected <- -solve(precision[!seen, !seen, drop = FALSE], links)
    scores + crossprod(expected, weights[!seen, , drop = FALSE])
  }
}

bartlett_scorer <- function(fit) {
  function(z, seen) {
    loadings <- fit$loadings[seen, , drop = FALSE]
    precise <- loadings / pmax(fit$uniqueness[seen], 0.005)
    t(qr.coef(qr(crossprod(precise, loadings)), t(z %*% precise)))
  }
}

#' @rdname twin_factors
#' @export
predict.twin_factors <- function(object, newdata = NULL, method = "regression", ...) {
  check_method(object, ...)
  method <- check_choice(method, names(object$scores))
  if (is.null(newdata)) {
    return(object$scores[[method]])
  }
  newdata <- recode_columns(check_data(newdata), names(object$centre), NULL, object[["na_codes"]])
  y <- trait_matrix(newdata, names(object$centre), "object")
  factor_scores(method, object, sweep(sweep(y, 2, object$centre), 2, object$scale, `/`))
}

#' @rdname twin_factors
#' @export
tidy.twin_factors <- function(x, ...) {
  check_method(x, ...)
  data.frame(
    trait = rownames(x$loadings), factor = rep(colnames(x$loadings), each = nrow(x$loadings)),
    loading = as.vector(x$loadings)
  )
}

#' @rdname twin_factors
#' @export
glance.twin_factors <- function(x, ...) {
  check_method(x, ...)
  size <- dim(x$loadings)
  data.frame(
    traits = size[1], factors = size[2],
    eigen_share = sum(x$eigenvalues[seq_len(size[2])]) / size[1],
    common_share = mean(1 - x$uniqueness)
  )
}

#' @rdname twin_factors
#' @export
summary.twin_factors <- function(object, ...) {
  check_method(object, ...)
  new_summary(
    object, "Principal axes, rotated by promax" = glance(object),
    Loadings = named_rows(cbind(object$loadings, uniqueness = object$uniqueness), "trait"),
    "Correlations of factors" = named_rows(object$phi, "factor")
  )
}

#' @export
print.twin_factors <- function(x, digits = 3, ...) {
  check_method(x, ...)
  strongest <- apply(x$loadings, 2, function(loading) {
    top <- utils::head(loading[order(-abs(loading))], 3)
    toString(sprintf("%s %.*f", names(top), check_count(digits, 0, 15), top))
  })
  table <- data.frame(factor = names(strongest), largest_loadings = format(strongest))
  shares <- sprintf(
    "The leading eigenvalues hold %.1f%% of the variance, and the common factors %.1f%%.",
    100 * glance(x)$eigen_share, 100 * glance(x)$common_share
  )
  title <- paste(count_of(ncol(x$loadings), "factor"), "by principal axes and promax")
  print_result(x, title, table, digits, shares)
}
