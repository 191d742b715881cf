# The tests of what groups have in common. Each asks one question.

# Adds them to `fits`, each of which is tested `against` the one in that position.
with_group_tests <- function(fit, fits, against) {
  if (nlevels(fit$data$people$group) == 1) {
    return(list(fits = fits, against = against))
  }
  steps <- lapply(equality_models(fit), fit_of_model, fit)
  # A step that takes no parameter away asks nothing of these data.
  sizes <- vapply(steps, function(x) x$df %||% NA_real_, 0)
  before <- c(NA, utils::head(sizes, -1))
  if (keeps_own_links(fit)) before[startsWith(names(steps), "Same shares")] <- sizes[1]
  steps <- steps[!(sizes == before) %in% TRUE]
  above <- c(NA, utils::head(names(steps), -1))
  shares <- match("Same shares?", names(steps))
  if (!is.na(shares) && splits_group_tests(fit) && fit$model$bounded) {
    correlations <- fit_of_model(replace(fit$model, "equal", "correlations"), fit)
    steps <- append(steps, list("Same correlations?" = correlations), shares - 1)
    above <- append(above, above[shares], shares - 1)
  }
  if (keeps_own_links(fit)) above[startsWith(names(steps), "Same shares")] <- names(steps)[1]
  list(fits = c(fits, steps), against = c(against, length(fits) + match(above, names(steps))))
}

has_related_traits <- function(data) ncol(data$y) > 1 && traits_covary(data)

# Whether the traits' correlations can be tested apart from their shares.
splits_group_tests <- function(fit) {
  has_related_traits(fit$data) && structure_of(fit$model)$is_unrestricted &&
    isFALSE(fit$model$definite)
}

# Under the default type, twins of opposite sex keep their own covariance in the tests of shares.
keeps_own_links <- function(fit) {
  sets_sexes_apart(fit$arguments) && has_free_covariances(fit$model) && nrow(fit_links(fit)) > 0
}

# They keep it in a fit that asks for equal shares, too.
with_own_links <- function(model, options) {
  is_kept <- model$equal %in% equal_shares && sets_sexes_apart(options) &&
    has_free_covariances(model)
  if (is_kept) replace(model, "own_links", "none") else model
}

own_links_choice <- function(fit) {
  if (!is.null(fit$model$own_links) && length(free_across(fit)) > 0) {
    new_choice(
      sprintf("%d or more pairs of relatives span two groups.", min_free_pairs),
      "They keep their own covariance, since a difference in it would otherwise pass for genes.",
      'type = "ace"'
    )
  }
}

# The four models of sex limitation, as far as they differ here.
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
  steps <- vapply(steps, applicable_equality, "", model$bounded)
  lapply(steps[!duplicated(steps)], function(equal) {
    model$equal <- equal
    model$own_links <- NULL
    if (equal %in% equal_shares) {
      if (splits_group_tests(fit)) model$own_covariances <- TRUE
      if (keeps_own_links(fit)) model$own_links <- steps[[1]]
    }
    model
  })
}

joins_genes <- function(small, large) {
  large$model$equal %in% c("none", "only genes") && small$model$equal == "genes"
}

# One trait's genes can only be less alike across groups than within them, so their test is
# one-sided: a correlation beyond 1 is no evidence against the same genes.
is_beyond_one <- function(small, large) {
  is_one_sided <- joins_genes(small, large) && has_free_covariances(large$model) &&
    !has_related_traits(large$data)
  if (!is_one_sided) {
    return(FALSE)
  }
  built <- rebuild_model(large)
  links <- link_quantities(built)
  links <- links[links$component %in% correlation_names, ]
  NROW(links) > 0 && isTRUE(all(estimate_quantities(built, links)$estimate >= 1))
}
