# Values that are read from the genotype, as a polygenic score is. MZ twins have one such value.

# Fewer pairs of a zygosity cannot show whether its twins agree.
min_score_pairs <- 10L

# The rows of every two co-twins of a `zygosity` among twin_sample()'s `people`.
cotwin_rows <- function(people, zygosity) {
  rows <- which(has_zygosity(people$zygosity, zygosity))
  birth <- if (is_pedigree(people[["kin"]])) births(people)[rows]
  set <- group_index(people$family[rows], birth)
  rows <- rows[order(set)]
  matrix(rows[pairs_in_sets(sort(set))], ncol = 2)
}

# Whether MZ twins agree in `values`, but for errors of genotyping, while DZ twins differ. Often
# only one twin of each MZ pair is genotyped, which shows the same.
is_score <- function(values, people) {
  gaps_of <- function(zygosity) {
    pairs <- cotwin_rows(people, zygosity)
    gaps <- abs(values[pairs[, 1]] - values[pairs[, 2]])
    gaps[!is.na(gaps)]
  }
  # Half the mean squared difference is the variance times one less the twins' correlation.
  unlikeness <- function(gaps) mean(gaps^2) / (2 * stats::var(values, na.rm = TRUE))
  mz <- gaps_of("MZ")
  could_agree <- if (length(mz) == 0) {
    sum(has_zygosity(people$zygosity, "MZ") & !is.na(values)) >= min_free_pairs
  } else {
    length(mz) >= min_score_pairs && isTRUE(unlikeness(mz) < 0.07)
  }
  dz <- if (could_agree) gaps_of("DZ")
  if (length(dz) < min_score_pairs || !isTRUE(unlikeness(dz) > 0.2)) {
    return(FALSE)
  }
  # A few pairs that are labelled MZ are really DZ, so the largest differences count for little.
  # A difference between the sexes widens the gaps of half the DZ pairs, so the smallest count too.
  spreads <- gap_spread(dz, c(0.9, 0.25))
  length(mz) == 0 || spreads[1] > 0 && all(gap_spread(mz, c(0.9, 0.5)) <= score_noise * spreads)
}

# MZ twins' gaps in a score are at most this share of DZ twins', as with a correlation of 0.993.
score_noise <- 0.12

# The SD of normal differences whose sizes have the quantiles of these `gaps`.
gap_spread <- function(gaps, shares) {
  stats::quantile(gaps, shares, names = FALSE) / stats::qnorm((1 + shares) / 2)
}

# Genotyping errors are far smaller than half an SD.
discordant_scores_note <- function(values, pairs, name) {
  gap <- abs(values[pairs[, 1]] - values[pairs[, 2]])
  limit <- max(stats::sd(values, na.rm = TRUE) / 2, 8 * stats::median(gap, na.rm = TRUE))
  count <- sum(gap > limit, na.rm = TRUE)
  if (count > 0) {
    sprintf("%s differs widely in %s. Check their zygosity.", name, count_of(count, "MZ pair"))
  }
}
