# Covariance matrices with their sample sizes, in the place of twins' own values.
#
# The normal likelihood depends on the data only through their covariance matrix. So each matrix
# becomes a few made-up pairs that have exactly that matrix, weighted to count as the whole sample.

# The column of those weights, which also marks such data.
covariance_weights <- ".pairs"

is_from_covariances <- function(frame) covariance_weights %in% names(frame)

# `frames` are mzData and dzData, and `sizes` their numbers of pairs, named by the argument.
covariance_frames <- function(frames, sizes) {
  Map(frames, names(frames), sizes, names(sizes), f = function(given, arg, size, size_arg) {
    x <- read_covariances(given, arg)
    if (is.null(size)) {
      abort_heritwin("{.arg {arg}} is a covariance matrix, so give its pairs in {.arg {size_arg}}.")
    }
    size <- check_count(size, ncol(x) + 1, max_weight_sum / 2, size_arg)
    count <- 60 + 2 * ncol(x)
    points <- matrix(withr::with_seed(1, stats::rnorm(count * ncol(x))), count)
    points <- qr.Q(qr(scale(points, scale = FALSE))) * sqrt(count * (size - 1) / size)
    frame <- as.data.frame(points %*% chol(x))
    frame[[covariance_weights]] <- size / count
    frame
  })
}

# A matrix or a data frame, whole or as one triangle, with or without a column of names.
read_covariances <- function(given, arg) {
  columns <- if (is.matrix(given) || is.data.frame(given)) as.list(as.data.frame(given))
  x <- bind_columns(Filter(is_plain_numbers, c(columns, list()))) %||% matrix(0, 0, 1)
  names <- if (is.matrix(given)) colnames(given) %||% rownames(given) else colnames(x)
  if (nrow(x) != ncol(x) || length(unique(names)) != nrow(x)) {
    abort_heritwin(
      "With {.arg numObsMZ} and {.arg numObsDZ}, {.arg {arg}} must be a square matrix whose columns
       are named as the twins' variables."
    )
  }
  check_size(nrow(x), 2 * max_sem_traits, "rows in a covariance matrix")
  x <- matrix(ifelse(is.na(x), t(x), x), nrow(x), dimnames = list(names, names))
  is_valid <- all(is.finite(x), diag(x) > 0) && isSymmetric(stats::cov2cor(x), tol = 1e-6) &&
    min(eigen(stats::cov2cor(x), TRUE, TRUE)$values) > 1e-10
  if (!is_valid) {
    abort_heritwin(c(
      "{.arg {arg}} is not a complete, symmetric and positive definite matrix.",
      i = "Check it for a typing error. Leave the other half of a triangle as NA."
    ))
  }
  x
}

# Such data have no means, no tails and no people.
covariance_options <- function(options, covariates) {
  given <- c(
    if (length(covariates) > 0) "selCovs",
    intersect(names(options), c("weights", "group", "moderator", "se", "relatedness"))
  )
  if (length(given) > 0) {
    abort_heritwin("{.arg {given}} need{?s/} raw data, not covariance matrices.")
  }
  replace(
    options, c("weights", "weight_type", "na_codes"), list(covariance_weights, "frequency", FALSE)
  )
}

check_has_people <- function(fit) {
  if (isTRUE(fit$data$estimator$is_stand_in)) {
    abort_heritwin("This replicate holds no one's values.")
  }
  if (is_from_covariances(fit$data$frame)) {
    abort_heritwin("This model was fitted to covariance matrices, which hold no one's values.")
  }
  fit
}
