# The strata within which a scan permutes zygosity. Where zygosity is confounded, they also guard p
# and the estimates.

# What the engine takes, with any `weights` of the families, and `choices` and `notes` to record.
# NULL if the scan needs no such test. `sexes` is from scan_sexes().
zygosity_test <- function(sample, data, covariates, sex, sexes, settings) {
  if (is_any_kin(sample)) {
    return(NULL)
  }
  permutes <- score_kind(sample, settings) == score_kinds[["zygosity"]]
  strata <- scan_strata(sample, data, covariates, sexes, settings$blocks)
  if (permutes && length(strata$families) == 0) {
    abort_heritwin(c(
      "No MZ and DZ families are alike, so zygosity cannot be permuted.",
      i = "Permutations need MZ pairs and same-sex DZ pairs with the same relatives, covariates and
           {.arg blocks}. Set {.code permutations = 0}."
    ))
  }
  guard <- zygosity_guard(sample, strata, settings)
  if (!permutes && !strata$confounded && guard$tested == "none") {
    return(NULL)
  }
  c(model_without_genes(sample), list(
    strata = strata[c("families", "sizes", "is_mz")], weights = guard$weights,
    tested = tested_traits[[guard$tested]],
    choices = bind_choices(
      if (permutes) strata_choices(sex, sexes, covariates, settings$blocks), guard$choice
    ),
    notes = c(if (permutes) permutation_note(strata), guard$note)
  ))
}

# The traits that are `tested` within strata, any `weights`, and the `choice` and `note` for those.
zygosity_guard <- function(sample, strata, settings) {
  # Only these models tell A from the rest by the difference between MZ and DZ pairs.
  guards_p <- all(
    settings$robust, settings$type %in% c("ace", "acte"), is.null(settings$with),
    length(strata$families) > 0
  )
  if (!strata$confounded) {
    pairs <- count_relations(sample$related, kinds = "MZ")
    is_small <- guards_p && pairs < min_mz_for_sandwich
    return(if (is_small) few_mz_guard(pairs) else list(tested = "none"))
  }
  # Under AE, no difference between MZ and DZ pairs is taken for genes.
  weights <- if (settings$robust && settings$type != "ae") strata$weights
  list(
    tested = if (guards_p) "all" else "none", weights = weights,
    choice = confounding_choice(strata, guards_p, !is.null(weights)),
    note = if (is.null(weights)) confounding_note(strata, guards_p) else unweighted_note(weights)
  )
}

# The sandwich of fewer pairs misses much of a trait's tails.
min_mz_for_sandwich <- 100L

few_mz_guard <- function(pairs) {
  list(tested = "skewed", choice = new_choice(
    paste0("There are only ", count_of(pairs, "MZ pair"), "."),
    paste(
      "Traits that are not normally distributed therefore get a second test, which permutes",
      "zygosity, and p is the larger of the two p-values."
    ),
    "robust = FALSE"
  ))
}

model_without_genes <- function(sample) {
  free <- free_sets(c("T", "C", if (sample$has_rescans) "S", "E"), c("T", "S"))
  if (!has_enough_siblings(sample$related)) free <- lapply(free, setdiff, 1L)
  families <- scan_families(sample, scan_kernels(sample, c("T", "C", "E")))
  list(families = families, free = free, own = 3L)
}

# A column that nobody named must not stop a scan that does not depend on it.
scan_sexes <- function(data, sex, sample, settings) {
  permutes <- settings$permutations > 0 && is.null(settings$with) && !is_any_kin(sample)
  if (permutes || !is.null(sex)) {
    return(sex_of_rows(data, sex))
  }
  usual_sex_of_rows(data) %||% sex_of_rows(data, FALSE)
}

# The `families` that may trade zygosity, stratum by stratum, with the strata's `sizes`. Where
# those hold enough of each zygosity, all families have `weights` that make the two alike.
scan_strata <- function(sample, data, covariates, sexes, blocks) {
  people <- sample$people
  is_twin <- people$zygosity != "sibling"
  rows <- sample$rows[!duplicated(sample$person)]
  # A covariate can be sex under another name. Pairs who differ in it are no sign of confounding.
  people$opposite_sex <- people$opposite_sex | scan_twins_apart(sample, NULL, TRUE) %||% FALSE
  free <- same_sex_twin_families(people, sexes[rows], !is.null(attr(sexes, "column")))
  if (length(free) == 0) {
    return(list(families = integer(), confounded = FALSE))
  }
  is_mz <- people$zygosity[!duplicated(people$family)][free] == "MZ"
  members <- which(is_twin & people$family %in% free)
  if (isFALSE(blocks)) covariates <- blocks <- NULL
  columns <- strata_columns(data, rows[members], covariates, sexes, blocks)
  people$zygosity[is_twin] <- "DZ"
  scans <- group_sums(is_twin * tabulate(sample$person), people$family)
  make_up <- group_index(family_relatedness(people)$pattern, scans)[free]
  strata <- zygosity_strata(columns, match(people$family[members], free), is_mz, make_up)
  share <- (group_sums(is_mz, strata$stratum) / tabulate(strata$stratum))[strata$stratum]
  mixed <- which(share > 0 & share < 1)
  mixed <- mixed[order(strata$stratum[mixed])]
  weights <- if (min(sum(is_mz[mixed]), sum(!is_mz[mixed])) >= min_correlated_pairs) {
    balanced <- as_effective_counts(other_zygosity_shares(is_mz, strata$stratum, make_up), is_mz)
    replace(rep(1, max(people$family)), free, balanced)
  }
  c(strata["confounded"], list(
    weights = weights,
    within = unique(term_columns(strata$within)),
    families = free[mixed], is_mz = is_mz[mixed], sizes = rle(strata$stratum[mixed])$lengths
  ))
}

# Each zygosity's weights sum to its effective number of pairs. A likelihood then has about its
# nominal information, and each coefficient costs it one degree of freedom, as REML takes it to.
as_effective_counts <- function(weight, is_mz) {
  weight * stats::ave(weight, is_mz) / stats::ave(weight^2, is_mz)
}

# The families whose twins are two or more, and of one zygosity and one sex.
same_sex_twin_families <- function(people, sex, knows_sex) {
  # Twins come first in their families.
  first <- match(people$family, people$family)
  is_twin <- people$zygosity != "sibling"
  unlike <- people$opposite_sex | people$zygosity != people$zygosity[first] |
    knows_sex & sex != sex[first]
  twins <- group_sums(is_twin, people$family)
  which(twins >= 2 & group_sums(is_twin & !unlike %in% FALSE, people$family) == 0)
}

permutation_note <- function(strata) {
  families <- count_of(length(strata$families), "family", "families")
  paste0("Zygosity is permuted among ", toString(c(families, strata_phrase(strata))), ".")
}

sex_column_choice <- function(sexes) {
  column <- attr(sexes, "column")
  if (is.null(column)) {
    return(new_choice(
      "No column is called sex or gender.",
      "Only pairs that are labelled as of opposite sex keep their zygosity in the permutations.",
      "sex = \"<column>\""
    ))
  }
  new_choice(
    sprintf("The column %s gives each person's sex.", column),
    "The permutations swap the labels MZ and DZ only among same-sex pairs of the same sex.",
    "sex = FALSE"
  )
}

strata_choices <- function(sex, sexes, covariates, blocks) {
  bind_choices(
    if (is.null(sex)) sex_column_choice(sexes),
    if (length(all.vars(covariates)) > 0 && !isFALSE(blocks)) {
      new_choice(
        "MZ and DZ pairs may differ in their covariates.",
        "Zygosity is permuted only among families that are alike in them.", "blocks = FALSE"
      )
    }
  )
}

confounding_sentence <- function(strata) {
  paste0("Zygosity is confounded with ", cli::ansi_collapse(strata$within, last = " or "), ".")
}

confounding_choice <- function(strata, guards_p, is_balanced) {
  done <- c(
    if (guards_p) "The test compares MZ and DZ families only within strata that are alike in that.",
    if (is_balanced) "Where it would change a trait's shares, families are weighted to cancel it."
  )
  if (length(done) > 0) {
    new_choice(confounding_sentence(strata), paste(done, collapse = " "), "robust = FALSE")
  }
}

unweighted_note <- function(weights, one = "family", many = "families", before = "") {
  if (any(weights == 0)) {
    paste0(
      before, "No weight was given to ", count_of(sum(weights == 0), one, many),
      " whose covariates match none of the other zygosity."
    )
  }
}

confounding_note <- function(strata, is_guarded) {
  paste(
    if (is_guarded) "The estimates" else paste(confounding_sentence(strata), "Estimates and p"),
    "assume that the variances do not differ between strata."
  )
}

# Those of Tested in the engine.
tested_traits <- c(none = 0L, skewed = 1L, all = 2L)
