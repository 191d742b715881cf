# A scan's permutations. They move zygosity within strata or, where that would test nothing, give
# the families' scores random signs.

# Those of Scores in the engine.
score_kinds <- c(none = 0L, zygosity = 1L, tested = 2L)

# Fewer families leave too few sets of signs, and too rough a variance.
min_flipped_families <- 20L

score_kind <- function(sample, settings) {
  if (settings$permutations == 0) {
    return(score_kinds[["none"]])
  }
  if (is.null(settings$with) && !is_any_kin(sample)) {
    return(score_kinds[["zygosity"]])
  }
  if (is.null(settings$with) && settings$type != "ae") {
    abort_heritwin(c(
      "Family-wise p-values of pedigrees need {.code type = \"ae\"}.",
      i = "Zygosity cannot be permuted in a pedigree. The test that takes its place gives each
           family a random sign, and is not valid in a model with a shared environment.",
      i = "Without {.arg permutations}, use {.field p_fdr} or {.code p.adjust(p, \"holm\")}."
    ))
  }
  families <- count_related(sample$people$family)
  if (families < min_flipped_families) {
    abort_heritwin(c(
      "Family-wise p-values here need {min_flipped_families} independent families with relatives,
       but the data have {families}.",
      i = "Set {.code permutations = 0}, and use {.field p_fdr} or {.code p.adjust(p, \"holm\")}."
    ))
  }
  score_kinds[["tested"]]
}

sign_flip_note <- function(spec) {
  if (spec$scores == score_kinds[["tested"]]) {
    "The permutations give each family's score a random sign."
  }
}

# The largest size that each trait's observed z may have, or -1 if it was not fitted. Random
# signs assume symmetric scores. Skew stretches one tail of z, but not of the likelihood ratio.
z_caps <- function(result, spec) {
  cap <- if (spec$scores == score_kinds[["tested"]]) sqrt(result$fits[, "statistic"]) else Inf
  ifelse(is_fitted(result), cap, -1)
}

# Each trait's statistic, and each labelling's largest, with the observed labels first.
permute_scores <- function(spec, scores, caps, cores, clustering = list(), keeps_maps = FALSE) {
  run_engine(
    function(job) scan_permute_cpp(spec, scores, caps, clustering, keeps_maps, job),
    "Permuting", spec$permutations + 1, cores
  )
}

# The share of labellings, the observed one among them, whose largest statistic reaches each one.
family_wise_p <- function(statistic, maxima) {
  # Statistics that differ only by rounding are ties.
  below <- findInterval(statistic - 1e-5 * abs(statistic) - 1e-6, sort(maxima))
  (length(maxima) - below) / length(maxima)
}
