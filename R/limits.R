#' Size limits
#'
#' Input past a limit is refused with a `heritwin_error` before the work starts. The limits are set
#' above the sizes of real studies, to stop mistakes such as an id used as a factor. They do not
#' promise that a job fits in memory. For example, a fit at the limit of stored numbers needs 4 GB
#' for those numbers alone.
#'
#' | Where | What | At most |
#' |---|---|---|
#' | Everywhere | Rows of data, given or simulated | `r format_count(max_rows)` |
#' | | People in a family of twins and siblings | `r max_family_size` |
#' | | Columns of a design matrix | `r format_count(max_design_columns)` |
#' | | Entries of a matrix of covariates, traits or simulations | `r format_count(max_entries)` |
#' | | `permutations` | `r format_count(max_permutations)` |
#' | | `cores` | `r format_count(max_cores)` |
#' | [twin_pedigrees] | People in a pedigree | `r format_count(max_pedigree_size)` |
#' | | People in a family, for AE of a matrix or traits | `r format_count(max_rotated_family)` |
#' | | The same, in a scan or `simulate()` | `r format_count(max_spectral_family)` |
#' | | People in a family, for any model | `r format_count(max_dense_family)` |
#' | | Sum of the squared sizes of those families | `r format_count(max_dense_entries)` |
#' | [twin_hlm()] | Coefficients, with those of smooths | `r format_count(max_coefficients)` |
#' | | Latent effects per person | `r max_effects` |
#' | | Levels of a crossed term | `r format_count(max_crossed_levels)` |
#' | | Parameters and crossed effects, for [twin_compare()] | `r format_count(max_bridged_values)` |
#' | | Latent effects per family | `r max_family_effects` |
#' | | `iter`, `warmup` | `r format_count(max_iterations)` |
#' | | `chains` | `r format_count(max_chains)` |
#' | | `thin` | `r format_count(max_thin)` |
#' | | `max_treedepth` | `r max_tree_depth` |
#' | | Numbers stored for a fit or a method's result | `r format_count(max_held_numbers)` |
#' | | `samples` of [log_lik()][twin_hlm_checks] | `r format_count(max_importance_samples)` |
#' | [twin_sem()] | Traits | `r max_sem_traits` |
#' | | Levels of an ordered trait | `r max_trait_levels` |
#' | | Groups | `r max_sem_groups` |
#' | | Columns of `moderator` | `r max_moderators` |
#' | | Products of moderators along the paths of a `model` | `r max_moderator_products` |
#' | | Values of `at` | `r format_count(max_moderator_points)` |
#' | | Variances, covariances and paths | `r format_count(max_sem_parameters)` |
#' | | Characters of model syntax | `r format_count(max_syntax_characters)` |
#' | | Coefficients, over all traits | `r format_count(max_sem_coefficients)` |
#' | | Pairs of values in a pairwise likelihood | `r format_count(max_value_pairs)` |
#' | | Categorical values of a family in the full likelihood | `r max_approximated_cells` |
#' | | Sum of frequency weights | `r format_count(max_weight_sum)` |
#' | | Paths in one panel of a diagram | `r max_diagram_paths` |
#' | [twin_report()] | Results | `r max_report_results` |
#' | [twin_aggregate()] | Conditions | `r max_conditions` |
#' | [twin_scan()] | Traits | `r format_count(max_scan_traits)` |
#' | | Columns of covariates, not counting factors of over 12 levels | `r max_scan_covariates` |
#' | | Levels of those factors, in all | `r format_count(max_scan_levels)` |
#' | | `regions` | `r format_count(max_scan_regions)` |
#' | [genetic_cor()] on a data frame | Traits | `r format_count(max_pair_traits)` |
#' | [twin_factors()] | Traits | `r format_count(max_factored_traits)` |
#' | Other functions that take `traits` | Traits | `r format_count(max_table_traits)` |
#' | [twin_identify()] | People | `r format_count(max_identified_people)` |
#' | [twin_classify()] | Pairs | `r format_count(max_classified_pairs)` |
#' | | Pairs or traits, whichever are fewer | `r format_count(max_ridge_size)` |
#' | | `iterations`, `trees` | `r format_count(max_resamples)` |
#' | | Traits times `iterations` | `r format_count(max_stored_weights)` |
#' | | `tuning` | `r format_count(max_tuning_splits)` |
#' | | Values of `alpha` | `r format_count(max_penalties)` |
#' | [twin_simulate()], [twin_plan()] | `mz`, `dz` | `r format_count(max_planned_families)` |
#' | [twin_plan()] | Designs | `r format_count(max_plan_cells)` |
#' | | Simulated studies, over all designs | `r format_count(max_simulated_studies)` |
#' | | Families in a simulated study | `r format_count(max_simulated_families)` |
#' | | Panels of its plot | `r max_plot_panels` |
#' | [read_hcp()], [read_abcd_stroop()] | Bytes in a file | `r format_count(max_file_bytes)` |
#'
#' A Bayesian fit stores its parameters for every draw and, if its latent effects are sampled, those
#' too. Raise `thin` to store fewer. `posterior_predict()`, `log_lik()` and
#' `ranef(summary = FALSE)` store a value per draw for each row, family or person. Lower their
#' `ndraws`.
#'
#' Long jobs stop at an interrupt. With hundreds of traits or covariates, one step of linear algebra
#' can take seconds, and has to end first.
#'
#' @examples
#' # Synthetic data
#' people <- twin_simulate(mz = 300, dz = 300, seed = 1)
#' try(twin_sem(y ~ factor(subj), people, id = "fam", zyg = "zyg"))
#' @name twin_limits
NULL

max_rows <- 5e7
max_family_size <- 40L
max_pedigree_size <- 20000L
max_rotated_family <- 20000L
max_spectral_family <- 5000L
max_dense_family <- 500L
max_dense_entries <- 5e6
max_design_columns <- 1500L
max_entries <- 2.5e8
max_permutations <- 1e6
max_cores <- 1024L

max_coefficients <- 1200L
max_effects <- 12L
max_crossed_levels <- 20000L
max_bridged_values <- 2000L
max_family_effects <- 200L
max_iterations <- 1e7
max_chains <- 1000L
max_thin <- 10000L
max_tree_depth <- 20L
max_held_numbers <- 5e8
max_importance_samples <- 1e6

max_sem_traits <- 40L
max_trait_levels <- 30L
max_sem_groups <- 30L
max_moderators <- 20L
max_moderator_products <- 40L
max_moderator_points <- 1000L
max_sem_parameters <- 3300L
max_syntax_characters <- 100000L
max_sem_coefficients <- 5000L
max_value_pairs <- 2e7
max_approximated_cells <- 500L
max_weight_sum <- 1e8
max_conditions <- 100L

max_scan_traits <- 2e7
max_scan_covariates <- 200L
max_scan_levels <- 3000L
max_scan_regions <- 2000L
max_table_traits <- 100000L
max_pair_traits <- 1000L
max_factored_traits <- 1000L
max_identified_people <- 500000L

max_classified_pairs <- 200000L
max_ridge_size <- 2000L
max_resamples <- 100000L
max_stored_weights <- 2e7
max_tuning_splits <- 10000L
max_penalties <- 1000L

max_planned_families <- 1e7
max_plan_cells <- 1e6
max_simulated_studies <- 1e6
max_simulated_families <- 1e6
max_diagram_paths <- 150L
max_report_results <- 100L
max_plot_panels <- 100L

max_file_bytes <- 5e9

# `what` names the things counted, in the plural. `remedy` is a cli template.
check_size <- function(size, limit, what, remedy = NULL) {
  if (size > limit) {
    abort_heritwin(c(
      "There are {format_count(size)} {what}, and the limit is {format_count(limit)}.",
      i = remedy, i = "See {.code ?twin_limits}."
    ))
  }
}

# For a matrix that is about to be made.
check_entries <- function(rows, columns, what, remedy = NULL) {
  check_size(as.double(rows) * columns, max_entries, paste("entries in", what), remedy)
}

check_held <- function(draws, width, remedy) {
  what <- paste("numbers to store for", count_of(draws, "draw"))
  check_size(as.double(draws) * width, max_held_numbers, what, remedy)
}
