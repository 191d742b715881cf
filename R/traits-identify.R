#' Find a co-twin, or the same person at retest, from a profile of traits
#'
#' Takes one person's profile of traits, called the probe, and ranks everyone in `data` by how close
#' their profile is to it. The result says where in that ranking the right person comes. Each MZ
#' twin is a probe, and the right person is the co-twin. With `retest`, each of its rows is a probe,
#' and the right person is the same person at the first visit.
#'
#' Distance is Euclidean, on traits scaled to an SD of 1 in `data`. Everyone with a measured trait
#' is a candidate, whatever their zygosity. Where values are missing, the distance is taken over the
#' traits that both people have and is then scaled up, as by [stats::dist()]. A candidate must have
#' at least half of the probe's traits. Traits that do not vary are set aside. Ties count against
#' the right person, and a triplet's rank is that of the nearer co-twin.
#'
#' The p-value comes from shuffling identities across everyone. Co-twins share their age and often
#' their sex, and could be matched by those alone. Use `covariates` to prevent that.
#'
#' With 20 retests or more, the mean change of the other people is first subtracted from each
#' retest. Practice or a new scanner then does not count as a difference between a person's visits.
#'
#' Memory grows only in proportion to the size of the table. Past about 20,000 people, the time
#' grows with the square of their number; see [twin_limits].
#'
#' @inheritParams twin_classify
#' @inheritParams twin_reliability
#' @param id,zyg Strings: the family and zygosity columns, to look for co-twins.
#' @param retest Data frame of a second visit, to look for the same person. It needs `person`.
#' @param twins String: whose co-twins to look for, `"MZ"` or `"DZ"`.
#' @param covariates One-sided formula: effects to regress out before looking for co-twins.
#' @param robust Logical: whether to subtract the mean change from the retests.
#' @param x,object A result of `twin_identify()`.
#' @param ... Must be empty.
#' @return A `twin_identify` object.
#'
#' * `glance()` gives the `target`, the numbers of `probes`, `candidates` and `hits`, the
#'   `accuracy`, its mean and greatest value over permutations (`chance`, `chance_max`), the
#'   `median_rank`, the `mean_rank` and the `p.value`.
#' * `tidy()` gives each probe's `row`, in `retest` or else in `data`, and the `rank` of its target.
#' @seealso [plot.twin_identify()]
#' @references Han and Adolphs (2020), \doi{10.1371/journal.pone.0235860}.
#' @examples
#' traits <- hcp_measures$trait
#' twin_identify(hcp_synthetic, traits, id = "fam", zyg = "zyg", seed = 1)
#' retest <- attr(hcp_synthetic, "retest")
#' twin_identify(hcp_synthetic, traits, retest = retest, person = "subj", seed = 1)
#' @export
twin_identify <- function(data, traits, id = NULL, zyg = NULL, covariates = NULL, MZ = NULL,
                          DZ = NULL, twins = "MZ", retest = NULL, person = NULL, permutations = 999,
                          seed = NULL, cores = getOption("mc.cores", 2), na_codes = NULL,
                          robust = TRUE, ...) {
  check_no_dots(...)
  if (nrow(check_data(data)) > max_identified_people) {
    abort_heritwin(
      "{.arg data} has more than {format_count(max_identified_people)} rows, the limit."
    )
  }
  permutations <- check_count(permutations, 0, max_permutations)
  twins <- check_choice(twins, c("MZ", "DZ"))
  check_flag(robust)
  seed <- resolve_seed(seed)
  given <- lengths(list(check_quoted(id), check_quoted(zyg), covariates, MZ, DZ)) > 0
  for_twins <- any(given) || twins != "MZ"
  if (for_twins == (!is.null(check_quoted(person)) || !is.null(retest))) {
    abort_heritwin(c(
      "Say whom to look for, in one of two ways.",
      i = "For co-twins, give {.arg id} and {.arg zyg}, with any {.arg covariates}.",
      i = "For the same person, give only {.arg retest} and {.arg person}."
    ))
  }
  data <- recode_columns(data, traits, covariates, na_codes)
  search <- if (for_twins) {
    cotwin_search(data, traits, id, zyg, twins, covariates, MZ, DZ)
  } else {
    retest_search(data, traits, retest, person, na_codes, robust)
  }
  found <- run_engine(function(job) {
    learn_neighbours_cpp(search$probes, search$probe_group, search$z, search$group, for_twins, job)
  }, "Identifying", nrow(search$probes), cores)
  ranked <- which(found$rank > 0)
  if (length(ranked) == 0) abort_heritwin("No one has a {search$target} to be compared with.")
  ranks <- data.frame(row = search$probe_rows[ranked], rank = found$rank[ranked])
  fit <- list(
    census = note_unranked(search, found$rank), target = search$target,
    settings = list(
      covariates = covariates_as_text(covariates), permutations = permutations, seed = seed
    ),
    traits = colnames(search$z), candidates = nrow(search$z) - for_twins,
    table = vctrs::vec_slice(ranks, order(ranks$row)),
    permuted_hits = with_optional_seed(seed, {
      permuted_hits(search, found$nearest, ranked, for_twins, permutations)
    })
  )
  new_result(fit, "twin_identify")
}

# A search has candidates `z` and `probes`, whose groups match where one is the other's target.
# Both are sorted by content, so that a seed gives one result for every order of the rows.
cotwin_search <- function(data, traits, id, zyg, twins, covariates, MZ, DZ) {
  y <- trait_matrix(data, traits)
  columns <- covariate_columns(covariates, data)
  reasons <- unusable_rows(y, columns)
  sample <- twin_sample(data, id, zyg, MZ, DZ, leave_out = reasons)
  family <- integer(nrow(data))
  family[sample$rows] <- sample$people$family * (sample$people$zygosity == twins)
  rows <- sorted_by_content(y, which(!Reduce(`|`, reasons)))
  standard <- adjusted_z_scores(
    y[rows, , drop = FALSE], covariates, vctrs::vec_slice(columns, rows)
  )
  group <- group_index(family[rows]) * (family[rows] > 0)
  unplaced <- length(setdiff(rows, sample$rows))
  if (unplaced > 0) {
    standard$notes <- c(standard$notes, paste(
      count_of(unplaced, "person", "people"),
      "without a family id or zygosity stayed among the candidates, but cannot be anyone's co-twin."
    ))
  }
  list(
    target = paste(twins, "co-twin"), z = standard$z, group = group, probes = standard$z,
    probe_group = group, probe_rows = rows,
    census = people_census(reasons, c(codes_note(data), standard$notes))
  )
}

retest_search <- function(data, traits, retest, person, na_codes, robust) {
  visits <- match_visits(data, traits, retest, person, na_codes)
  reasons <- unusable_rows(visits$first)
  rows <- sorted_by_content(visits$first, which(!reasons[[1]]))
  first <- visits$first[rows, , drop = FALSE]
  standard <- adjusted_z_scores(first)
  kept <- colnames(standard$z)
  probe_rows <- sorted_by_content(visits$second, which(!Reduce(`|`, visits$reasons)))
  census <- people_census(reasons, c(visits$notes, standard$notes))
  census$left_out <- rbind(census$left_out, people_census(visits$reasons)$left_out)
  probes <- z_scores(visits$second[probe_rows, kept, drop = FALSE], first[, kept, drop = FALSE])
  probe_group <- match(visits$row[probe_rows], rows)
  if (robust && length(probe_rows) >= min_shifted_retests) {
    probes <- probes - others_mean_change(probes - standard$z[probe_group, , drop = FALSE])
    census <- with_choices(census, new_choice(
      "Retests may be higher or lower than first visits on average, as after practice.",
      "The mean change of the other people is subtracted from each retest.", "robust = FALSE"
    ))
  }
  list(
    target = "first visit", z = standard$z, group = seq_along(rows), probes = probes,
    probe_group = probe_group, probe_rows = probe_rows, census = census
  )
}

# The mean change of fewer people would add more noise than it is likely to remove.
min_shifted_retests <- 20L

# A person's own change would move their retest towards their first visit.
others_mean_change <- function(change) {
  of_others <- function(x) down_columns(colSums(x), x) - x
  counts <- of_others(1 * !is.na(change))
  counts[counts + 1 < min_shifted_retests] <- Inf
  of_others(replace(change, is.na(change), 0)) / counts
}

sorted_by_content <- function(y, rows) rows[vctrs::vec_order(y[rows, , drop = FALSE])]

note_unranked <- function(search, rank) {
  unranked <- sum(search$probe_group > 0 & rank == 0)
  if (unranked > 0) {
    search$census$notes <- c(search$census$notes, sprintf(
      "Not ranked: %s whose %s is absent or has under half of their traits.",
      count_of(unranked, "person", "people"), search$target
    ))
  }
  search$census
}

# Shuffling identities leaves each profile's nearest neighbour as it is, so no distance is needed.
permuted_hits <- function(search, nearest, ranked, for_twins, permutations) {
  nearest[nearest == 0] <- NA
  hits <- function(permutation) {
    profile_of <- sample.int(length(search$group))
    group_at <- replace(search$group, profile_of, search$group)
    probes <- if (for_twins) profile_of[ranked] else ranked
    sum(group_at[nearest[probes]] == search$probe_group[ranked], na.rm = TRUE)
  }
  blocks <- in_blocks(permutations, 1e5 / length(search$group))
  unlist(map_waiting(blocks, vapply, "Permuting identities", hits, 0L))
}

#' @rdname twin_identify
#' @export
glance.twin_identify <- function(x, ...) {
  check_method(x, ...)
  rank <- x$table$rank
  chance <- if (length(x$permuted_hits) > 0) x$permuted_hits / length(rank) else NA_real_
  data.frame(
    target = x$target, probes = length(rank), candidates = x$candidates, hits = sum(rank == 1),
    accuracy = mean(rank == 1), chance = mean(chance), chance_max = max(chance),
    median_rank = stats::median(as.double(rank)), mean_rank = mean(rank),
    p.value = permutation_p(sum(rank == 1), x$permuted_hits)
  )
}

#' @rdname twin_identify
#' @export
summary.twin_identify <- function(object, ...) {
  check_method(object, ...)
  title <- paste("Identification of the", object$target)
  new_summary(object, !!title := glance(object)[-1])
}
