# Samples that were recruited through an affected member, whose likeness a model would misread.

# `y` has a column for each categorical trait. `family` (1, 2, ...) and any `group` are by row, and
# `weight` by family. A clinic's group may stand beside a population's, so each is judged too.
check_recruitment <- function(y, family, weight = rep(1, max(family)), group = NULL) {
  groups <- if (ncol(y) > 0 && nlevels(group) > 1) split(seq_along(family), group, drop = TRUE)
  for (j in seq_len(ncol(y))) {
    if (seems_recruited(y[, j], family, weight, ncol(y))) abort_recruited(colnames(y)[j])
    for (k in seq_along(groups)) {
      rows <- groups[[k]]
      if (seems_recruited(y[rows, j], family[rows], weight, ncol(y) * length(groups))) {
        abort_recruited(colnames(y)[j], names(groups)[k])
      }
    }
  }
}

check_sample_recruitment <- function(y, data) {
  if (is.null(data$estimator$recruitment)) {
    check_recruitment(y, data$people$family, data$weight, data$people$group)
  }
}

# A continuous trait `y` shows it as a cut-off that a twin of every pair passes. Of the `pairs` of
# relatives, only twins are asked, since others can differ by their age alone.
check_no_cut_off <- function(y, pairs, trait) {
  high <- pmax.int(y[pairs$first], y[pairs$second])
  low <- pmin.int(y[pairs$first], y[pairs$second])
  is_asked <- (pairs$relation == "MZ" | pairs$relation == "DZ") & !is.na(high)
  high <- keep_rows(high, is_asked)
  low <- keep_rows(low, is_asked)
  is_cut <- function(unaffected) {
    unaffected > length(low) / 5 && chance_of_so_few(0, unaffected, length(low)) < 1e-5
  }
  # Co-twins who are each other's opposites seem to be cut off on both sides.
  if (is_cut(sum(low < min(high, Inf))) != is_cut(sum(high > max(low, -Inf)))) {
    abort_recruited(trait)
  }
}

# Either side of any threshold may be the affected one. This is one of several `looks` at the data.
seems_recruited <- function(y, family, weight = rep(1, max(family)), looks = 1) {
  size <- tabulate(family[!is.na(y)], length(weight))
  thresholds <- sort(unique(y))[-1]
  lacks <- function(affected) {
    lacks_unaffected(affected, size, weight) ||
      lacks_unaffected_pairs(affected[size == 2], weight[size == 2], looks * length(thresholds))
  }
  any(vapply(thresholds, FUN.VALUE = TRUE, function(threshold) {
    above <- tabulate(family[which(y >= threshold)], length(weight))
    lacks(above) || lacks(size - above)
  }))
}

# Pairs allow an exact test, which finds a small sample, and one with some unaffected pairs. To have
# none at all is the mark of recruitment, and needs less evidence.
lacks_unaffected_pairs <- function(affected, weight, looks) {
  pairs <- sum(weight)
  found <- sum(weight[affected == 0])
  share <- 1 - sum(weight * affected) / (2 * pairs)
  if (!isTRUE(share > 0.1) || found >= pairs * share^2 / 2) {
    return(FALSE)
  }
  counts <- round(c(found, 2 * pairs * share, pairs) * min(1, 1e5 / pairs))
  chance_of_so_few(counts[1], counts[2], counts[3]) * looks < if (found == 0) 0.01 else 1e-4
}

# Of at most `found` unaffected pairs, if `unaffected` people were dealt into `pairs` at random.
chance_of_so_few <- function(found, unaffected, pairs) {
  both <- 0:(unaffected %/% 2)
  one <- unaffected - 2 * both
  ways <- lchoose(pairs, both) + lchoose(pairs - both, one) + one * log(2)
  sum(exp(ways - lchoose(2 * pairs, unaffected))[both <= found])
}

# Relatives are alike, so families without a case are at least as frequent as if they were not.
lacks_unaffected <- function(affected, size, weight) {
  weight <- weight * (size > 1)
  share <- 1 - sum(weight * affected) / sum(weight * size)
  if (!isTRUE(share > 0.1)) {
    return(FALSE)
  }
  found <- sum(weight[affected == 0])
  expected <- sum(weight * (share^(0:max(size)))[size + 1L])
  found < expected / 10 &&
    stats::pbinom(floor(found), ceiling(sum(weight)), expected / sum(weight)) < 0.001
}

abort_recruited <- function(trait, group = NULL) {
  where <- if (is.null(group)) "" else paste(" of the group", group) # nolint: object_usage_linter.
  abort_heritwin(c(
    "The families{where} seem to be recruited through an affected member: too few are unaffected in
     {.field {trait}}. Taken as a population sample, they would hide the relatives' likeness.",
    i = "Give {.fn twin_sem} the population's {.arg prevalence}. If only some of the affected were
         found, mark those in {.arg proband} too. See {.code ?twin_designs}.",
    i = "If you have all the unaffected pairs or their number, add them, as with {.arg weights} in
         {.fn twin_sem}. {.fn twin_cotwin} compares twins within such pairs."
  ))
}
