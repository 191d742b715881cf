# Twin correlations that no pair of twins stands behind. A model without components has one wherever
# any trait or group has such twins. Another trait or group then takes its value from the few
# siblings, or the few pairs across groups, that are pooled with them.

# Whether each row's `group` lacks twins of a `zygosity` with `trait1` in one and `trait2` in the
# other. Groups that share their correlations can use each other's twins.
lacks_twin_pairs <- function(built, zygosity, group, trait1, trait2 = trait1) {
  pairs <- relative_pairs(built$data)
  pairs <- vctrs::vec_slice(pairs, pairs$relation == zygosity)
  is_pooled <- built$model$equal %in% equal_shares
  first <- !is.na(built$data$y[pairs$first, , drop = FALSE])
  second <- !is.na(built$data$y[pairs$second, , drop = FALSE])
  lacks <- logical(length(group))
  for (name in intersect(group, levels(built$data$people$group))) {
    own <- is_pooled | pairs$group == name
    seen <- crossprod(first[own, , drop = FALSE], second[own, , drop = FALSE])
    rows <- which(group == name)
    lacks[rows] <- (seen + t(seen))[cbind(trait1[rows], trait2[rows])] == 0
  }
  lacks
}

may_lack_twin_pairs <- function(built) {
  is.null(built$model$components) && structure_of(built$model)$is_unrestricted &&
    ncol(built$data$y) * nlevels(built$data$people$group) > 1
}

# Makes such correlations NA, with Falconer's shares of them, as a ratio over no variance is.
blank_unpaired_shares <- function(built, shares) {
  if (!may_lack_twin_pairs(built) || NROW(shares) == 0) {
    return(shares)
  }
  needs <- list(MZ = c("rMZ", "h2", "c2", "e2"), DZ = c("rDZ", "h2", "c2"))
  for (zygosity in names(needs)) {
    blank <- shares$component %in% needs[[zygosity]] &
      lacks_twin_pairs(built, zygosity, shares$group, shares$effect)
    if (!any(blank)) next
    shares$divisors[blank] <- list(as.vector(0 * as_nodes(shares$node[1], built$structure$tape)))
    shares$may_vanish[blank] <- TRUE
  }
  shares
}

# A correlation across traits that is NA would be said to have no variance, so it is left out.
drop_unpaired_correlations <- function(built, correlations) {
  for (zygosity in if (may_lack_twin_pairs(built)) c("MZ", "DZ")) {
    lacks <- lacks_twin_pairs(
      built, zygosity, correlations$group, correlations$trait1, correlations$trait2
    )
    is_kept <- !lacks | correlations$component != paste0("r", zygosity)
    correlations <- vctrs::vec_slice(correlations, is_kept)
  }
  correlations
}
