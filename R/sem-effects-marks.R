# The marks that a relative's effect leaves in the data, for the summary of a model without it.

# The traits that the model lets a sibling move, directly or not.
moved_by_siblings <- function(fit) {
  table <- fit$parameters[is_path(fit$parameters), ]
  relatives <- structure_of(fit$model)$relatives
  ends <- path_ends(table)
  moved <- relatives$name[relatives$role == "sibling"]
  for (step in seq_along(ends$to)) moved <- union(moved, ends$to[ends$from %in% moved])
  moved
}

# For rows of observed_correlations() with their `error`s: "contrast", "imitation" or NA. A contrast
# takes more from the variance of MZ twins, who are more alike, and imitation adds more to it.
# Dominance changes no variance, and leaves rDZ at a quarter of rMZ or more.
sibling_marks <- function(mz, dz, error) {
  # A correlation that chance has taken far below 0 would claim a small error.
  dz_error <- error(replace(dz, "observed", list(pmax(dz$observed, 0))))
  shortfall <- function(share) {
    (share * mz$observed - dz$observed) / sqrt((share * error(mz))^2 + dz_error^2)
  }
  excess <- (dz$variance - mz$variance) / sqrt(mz$variance_error^2 + dz$variance_error^2)
  is_contrast <- shortfall(1 / 4) > 2.5 | shortfall(1 / 2) > 2.5 & excess > 2 |
    shortfall(1 / 2) > 0 & excess > 3
  marks <- rep(NA_character_, nrow(mz))
  marks[which(shortfall(1 / 2) < 0 & excess < -3)] <- "imitation"
  replace(marks, which(is_contrast & mz$observed > dz$observed), "contrast")
}

sibling_sentence <- function(mark, traits) {
  seen <- c(
    contrast = paste(
      "rDZ is lower, or DZ twins vary more, than genes can explain. That is the mark of a contrast",
      "between the twins, in how they act or are rated, which passes for dominance."
    ),
    imitation = paste(
      "MZ twins vary more than DZ twins. That can be the mark of twins who imitate each other,",
      "which passes for C."
    )
  )
  cause <- syntax_names(paste0("sibling.", traits[1]))
  sprintf('%s Try model = "%s ~ b * %s".', seen[[mark]], syntax_names(traits[1]), cause)
}

# Cousins share no home, but their parents are alike. `shares` has the rows of
# relation_quantities().
cousins_caution <- function(fit, observed, shares) {
  cousins <- observed[startsWith(as.character(observed$relation), "cousins"), ]
  is_modelled <- is.null(fit$model$components) || has_relatives(fit$model, parent_roles)
  if (NROW(cousins) == 0 || is_modelled) {
    return(NULL)
  }
  pairs <- relative_pairs(fit$data)
  # A family's pairs of cousins overlap, and count for about the root of their number.
  overlap <- vapply(cousins$relation, function(relation) {
    counts <- table(fit$data$people$family[pairs$first[pairs$relation == relation]])
    sum(sqrt(counts)) / sum(counts)
  }, 0)
  noise <- vapply(
    cousins$effect, function(trait) kind_of(fit$data, trait)$noise(fit$data, trait), 0
  )
  z <- (cousins$observed - relation_values(cousins, shares)$estimate) *
    sqrt(cousins$effective * overlap) / noise
  traits <- unique(cousins$effect[which(z > 2.5 & cousins$pairs >= min_free_pairs)])
  if (length(traits) > 0) {
    paste0(
      "For ", toString(traits), ", cousins are far more alike than the model implies. That is the ",
      "mark of a parent's effect on the children, or of spouses who are alike. Give the parents' ",
      'values a column x and the children\'s a column y, and try model = "y ~ p * parent.x".'
    )
  }
}
