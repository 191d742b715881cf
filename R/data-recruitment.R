# Samples that were recruited through an affected member, whose likeness a model would misread.

# `y` has a column for each categorical trait. `family` (1, 2, ...) is by row, and `weight` by
# family.
check_recruitment <- function(y, family, weight = rep(1, max(family))) {
  for (j in seq_len(ncol(y))) {
    if (seems_recruited(y[, j], family, weight)) abort_recruited(colnames(y)[j])
  }
}

# Either side of any threshold may be the affected one.
seems_recruited <- function(y, family, weight = rep(1, max(family))) {
  size <- tabulate(family[!is.na(y)], length(weight))
  any(vapply(sort(unique(y))[-1], FUN.VALUE = TRUE, function(threshold) {
    above <- tabulate(family[which(y >= threshold)], length(weight))
    lacks_unaffected(above, size, weight) || lacks_unaffected(size - above, size, weight)
  }))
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

abort_recruited <- function(trait) {
  abort_heritwin(c(
    "The families seem to be recruited through an affected member: next to none is unaffected in
     {.field {trait}}. Taken as a population sample, they would hide the relatives' likeness.",
    i = "A model of such data needs the population's {.code prevalence}, and this version of
         heritwin has no argument for it.",
    i = "If you have the unaffected pairs or their number, add them, as with {.arg weights} in
         {.fn twin_sem}. {.fn twin_cotwin} compares twins within such pairs."
  ))
}
