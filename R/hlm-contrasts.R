# Weighted sums of a fit's effects.

# Returns the `weights` and `effects` of latent_vector() for the user's contrasts.
contrast_effects <- function(contrast, latent) {
  contrasts <- if (is.list(contrast)) contrast else list(contrast)
  if (length(contrasts) == 0) abort_contrast(latent)
  weights <- lapply(contrasts, contrast_weights, latent)
  labels <- rlang::names2(contrasts)
  labels <- ifelse(nzchar(labels), labels, vapply(weights, contrast_label, ""))
  stacked <- do.call(rbind, weights)
  sums <- stacked %*% latent$weights
  if (any(rowSums(abs(sums)) <= 1e-12 * rowSums(abs(stacked) %*% abs(latent$weights)))) {
    abort_heritwin("The weights of {.arg contrast} cancel, so it has no variance to share out.")
  }
  effects <- lapply(weights, function(own) {
    involved <- vctrs::vec_slice(latent$effects, own != 0)
    # Only a sum of one response's means has trials, and so an Rv.
    has_trials <- all(involved$dpar == "mu" & involved$response == involved$response[1])
    vctrs::data_frame(
      response = involved$response[1], dpar = if (has_trials) "mu" else "",
      conditions = list(unique(unlist(involved$conditions)))
    )
  })
  list(
    weights = `rownames<-`(sums, make.unique(labels, "_")),
    effects = vctrs::vec_rbind(!!!unname(effects))
  )
}

# A weight for each reported effect. Weights without names go to the conditions in their order.
contrast_weights <- function(contrast, latent) {
  effects <- rownames(latent$weights)
  conditions <- effects[!latent$effects$is_contrast]
  if (!is.numeric(contrast) || !is.null(dim(contrast))) abort_contrast(latent)
  if (is.null(names(contrast)) && length(contrast) == length(conditions)) {
    names(contrast) <- conditions
  }
  valid <- rlang::is_dictionaryish(contrast) &&
    all(names(contrast) %in% effects, is.finite(contrast))
  if (!valid || all(contrast == 0)) abort_contrast(latent)
  if (abs(log10(max(abs(contrast)))) > 50) {
    abort_heritwin("The weights of {.arg contrast} are too large or too small. Rescale them.")
  }
  replace(stats::setNames(numeric(length(effects)), effects), names(contrast), contrast)
}

abort_contrast <- function(latent) {
  abort_heritwin(c(
    "{.arg contrast} must be numbers that are named by effect, and are not all zero.",
    i = "An example is {.code c(con = -1, inc = 1)}. For several contrasts, give a list of these.",
    i = "This fit has {.val {rownames(latent$weights)[!latent$effects$is_contrast]}}."
  ))
}

# As in "inc - con" or "0.5 con + 0.5 inc".
contrast_label <- function(weights) {
  weights <- weights[weights != 0]
  weights <- weights[order(weights < 0)]
  names <- ifelse(grepl(" - ", names(weights)), paste0("(", names(weights), ")"), names(weights))
  sizes <- ifelse(abs(weights) == 1, "", paste0(signif(abs(weights), 3), " "))
  sub("^\\+ ", "", paste0(ifelse(weights < 0, "- ", "+ "), sizes, names, collapse = " "))
}
