# The twins of a table of traits, in sets of co-twins.

# Returns
#   z        standardised traits, a row per twin, with co-twins in adjacent rows
#   y        the same traits as they were given, and `columns` their covariates
#   set      each twin's set of co-twins: 1, 2, ...
#   is_mz    per twin, as is `opposite_sex`, by the label
#   rows     each twin's row in `data`
#   census
#
# `sex` is from sex_of_rows(), or NULL, and with `same_sex` pairs of opposite sex are left out. With
# `one_set_per_family`, sets are independent of each other. `check_pairs` is given the number of
# pairs before the traits are worked on.
twin_sets <- function(data, traits, id, zyg, covariates, MZ, DZ, sex = NULL,
                      one_set_per_family = FALSE, check_pairs = identity,
                      same_sex = !is.null(sex)) {
  check_data(data)
  y <- trait_matrix(data, traits)
  columns <- covariate_columns(covariates, data)
  reasons <- unusable_rows(y, columns)
  sex_column <- if (!is.null(sex)) attr(sex, "column") %||% FALSE
  everyone <- twin_sample(data, id, zyg, MZ, DZ, leave_out = reasons, sex = sex_column)
  unpaired <- unpaired_people(everyone$people, if (same_sex) sex[everyone$rows], one_set_per_family)
  paired <- vctrs::vec_slice(everyone$people[c("family", "zygosity")], !Reduce(`|`, unpaired))
  check_pairs(sum(choose(tabulate(group_index(paired)), 2)))
  unpaired <- lapply(unpaired, function(gone) seq_len(nrow(data)) %in% everyone$rows[gone])
  sample <- twin_sample(
    data, id, zyg, MZ, DZ,
    leave_out = c(reasons, unpaired), content = vctrs::data_frame(.traits = y, columns),
    sex = sex_column
  )
  y <- y[sample$rows, , drop = FALSE]
  columns <- vctrs::vec_slice(columns, sample$rows)
  standard <- adjusted_z_scores(y, covariates, columns)
  sample$census$notes <- c(sample$census$notes, standard$notes)
  list(
    z = standard$z, y = y, columns = columns,
    set = group_index(sample$people$family, sample$people$zygosity),
    is_mz = sample$people$zygosity == "MZ", opposite_sex = sample$people$opposite_sex,
    rows = sample$rows, census = sample$census
  )
}

slice_twins <- function(twins, keep) {
  by_twin <- setdiff(names(twins), "census")
  twins[by_twin] <- lapply(twins[by_twin], vctrs::vec_slice, keep)
  replace(twins, "set", list(group_index(twins$set)))
}

unpaired_people <- function(people, sex, one_set_per_family) {
  set <- group_index(people$family, people$zygosity)
  reasons <- list("not a twin" = people$zygosity == "sibling")
  reasons[["no co-twin"]] <- tabulate(set)[set] == 1
  if (!is.null(sex)) {
    reasons[["opposite-sex pair"]] <- in_opposite_sex_set(set, people$opposite_sex, sex)
  }
  if (one_set_per_family) {
    with_mz <- people$family[people$zygosity == "MZ" & !Reduce(`|`, reasons)]
    reasons[["DZ twin in a family with MZ twins"]] <-
      people$zygosity == "DZ" & people$family %in% with_mz
  }
  reasons
}

# Per person, whether the set has two values of `x` that are known.
varies_in_set <- function(x, set) {
  tabulate(set[!is.na(x) & !duplicated(group_index(set, x))], max(set))[set] > 1
}

in_opposite_sex_set <- function(set, labelled, sex) {
  set %in% set[labelled] | varies_in_set(sex %||% NA, set)
}

count_sets <- function(twins) {
  is_mz <- twins$is_mz[!duplicated(twins$set)]
  c(MZ = sum(is_mz), DZ = sum(!is_mz))
}

check_enough_sets <- function(twins, needed) {
  sets <- count_sets(twins)
  if (min(sets) < needed) {
    abort_heritwin(
      "This analysis needs {needed} or more pairs of each zygosity. The data have {sets[[1]]} MZ
       and {sets[[2]]} DZ."
    )
  }
}

# By pair: the other zygosity's share of its stratum, relative to that among its `make_up`.
other_zygosity_shares <- function(is_mz, stratum, make_up) {
  other_share <- function(group) abs(is_mz - stats::ave(as.double(is_mz), group))
  ifelse(other_share(make_up) > 0, other_share(stratum) / other_share(make_up), 1)
}

# Where covariates predict zygosity, a `weight` per twin under which they do not, and a `note`.
balancing_weights <- function(twins, data, covariates) {
  if (ncol(twins$columns) == 0) {
    return(NULL)
  }
  first <- !duplicated(twins$set)
  is_mz <- twins$is_mz[first]
  columns <- strata_columns(data, twins$rows, covariates, NULL)
  # Pairs of opposite sex are all DZ. That is no imbalance to mend, so they keep their weight.
  two_valued <- Filter(function(x) NCOL(x) == 1 && length(unique(x)) == 2, columns$terms)
  mixed <- Reduce(`|`, lapply(two_valued, varies_in_set, twins$set), twins$opposite_sex)[first]
  strata <- zygosity_strata(columns, twins$set, is_mz, mixed)
  if (!strata$confounded) {
    return(NULL)
  }
  weight <- other_zygosity_shares(is_mz, strata$stratum, mixed)
  if (min(sum(weight[is_mz] > 0), sum(weight[!is_mz] > 0)) < min_correlated_pairs) {
    abort_heritwin(c(
      "The MZ and DZ pairs have next to no values of {.field {strata$within}} in common.",
      i = "Any difference in their correlations could come from that, and not from genes.
           {.code robust = FALSE} compares them anyway."
    ))
  }
  list(
    weight = (weight / stats::ave(weight, is_mz))[twins$set],
    note = paste0(
      "The covariates predict zygosity, so pairs were weighted ", strata_phrase(strata), ".",
      unweighted_note(weight, "pair", "pairs", " ")
    )
  )
}
