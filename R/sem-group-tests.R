# The tests of what groups have in common. Each asks one question.

# Adds them to `fits`, each of which is tested `against` the one in that position.
with_group_tests <- function(fit, fits, against) {
  if (nlevels(fit$data$people$group) == 1) {
    return(list(fits = fits, against = against))
  }
  refit <- function(model) if (identical(model, fit$model)) fit else related_fit(fit$data, model)
  steps <- lapply(equality_models(fit), refit)
  steps <- steps[!duplicated(vapply(steps, function(x) x$df %||% NA_real_, 0), incomparables = NA)]
  above <- c(NA, utils::head(names(steps), -1))
  shares <- match("Same shares?", names(steps))
  if (!is.na(shares) && splits_group_tests(fit) && fit$model$bounded) {
    correlations <- list("Same correlations?" = refit(replace(fit$model, "equal", "correlations")))
    steps <- append(steps, correlations, shares - 1)
    above <- append(above, above[shares], shares - 1)
  }
  list(fits = c(fits, steps), against = c(against, length(fits) + match(above, names(steps))))
}

has_related_traits <- function(data) ncol(data$y) > 1 && traits_covary(data)

# Whether the traits' correlations can be tested apart from their shares.
splits_group_tests <- function(fit) {
  has_related_traits(fit$data) && structure_of(fit$model)$is_unrestricted &&
    isFALSE(fit$model$definite)
}

# The four models of sex limitation, each within the one before, as far as they differ here.
equality_models <- function(fit) {
  model <- fit$model
  steps <- c(
    "Each group its own" = "none", "Same genes?" = "genes", "Same shares?" = "shares",
    "Same variance?" = "variances"
  )
  if (model$equal == "only genes") {
    steps[1:2] <- c("only genes", "genes")
    names(steps)[2] <- "Same shared environment?"
  }
  if (has_related_traits(fit$data) && !splits_group_tests(fit)) {
    names(steps)[3] <- "Same shares and correlations?"
  }
  # One trait's genes can only be less alike across groups, which makes their test one-sided.
  if (!has_related_traits(fit$data) && nrow(fit_links(fit)) > 0) model$definite <- TRUE
  steps <- vapply(steps, applicable_equality, "", model$bounded)
  lapply(steps[!duplicated(steps)], function(equal) {
    model$equal <- equal
    if (splits_group_tests(fit) && equal %in% c("shares", "variances")) model$own_covariances <- TRUE
    model
  })
}
