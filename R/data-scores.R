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
  length(mz) == 0 || stats::quantile(mz, 0.9)[[1]] < 0.2 * stats::quantile(dz, 0.9)[[1]]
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
