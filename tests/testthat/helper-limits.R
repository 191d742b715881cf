# For each limit in ?twin_limits, calls that pass it. They are named by the limit's constant.

past_limits <- alist(
  max_rows = twin_sem(y ~ 1, tall(6e7), "fam", "zyg"),
  max_rows = twin_simulate(1e6, 1e6, trials = 1e4),
  max_family_size = twin_sem(y ~ 1, transform(people, fam = 1, zyg = "sib"), "fam", "zyg"),
  max_pedigree_size = twin_sem(y ~ 1, half_siblings(3e4), person = "id", mother = "ma"),
  max_rotated_family = twin_sem(
    y ~ 1, half_siblings(21000),
    person = "id", relatedness = data.frame(1, 2:21000, 0.01)
  ),
  max_spectral_family = twin_scan(
    1:6000, half_siblings(6000),
    person = "id", relatedness = data.frame(1, 2:6000, 0.01), type = "ae"
  ),
  max_dense_family = twin_sem(y ~ 1, half_siblings(600), person = "id", mother = "ma", type = "de"),
  max_dense_entries = twin_sem(
    y ~ 1, half_siblings(12000, 25), person = "id", mother = "ma", type = "de"
  ),
  max_design_columns = twin_sem(y ~ factor(subj), people, "fam", "zyg"),
  max_entries = twin_falconer(wide(2e4, 2e4), paste0("t", 1:2e4), "fam", "zyg"),
  max_entries = simulate(twin_sem(y ~ 1, people, "fam", "zyg"), 1e6),
  max_entries = predict(by_site, data.frame(site = factor(rep(1:200, 1e4)))),
  max_permutations = twin_scan(people["y"], people, "fam", "zyg", permutations = 1e9),
  max_cores = twin_scan(people["y"], people, "fam", "zyg", cores = 1e5),
  max_coefficients = twin_hlm(
    y ~ factor(fam %% 950) + s(age, by = factor(fam %% 30)) + (1 | fam), people, "zyg"
  ),
  max_coefficients = twin_hlm(y ~ s(age, k = 1500) + (1 | fam), people, "zyg"),
  max_coefficients = twin_hlm(y ~ s(age, by = factor(fam)) + (1 | fam), people, "zyg"),
  max_crossed_levels = twin_hlm(
    y ~ (1 | fam / subj) + (1 | word),
    transform(twin_simulate(500, 500, trials = 25), word = 1:25000), "zyg"
  ),
  max_bridged_values = twin_compare(suppressWarnings(twin_hlm(
    y ~ (1 | fam / subj) + (1 | word), transform(trials, word = 1:2400), "zyg",
    chains = 1, warmup = 20, iter = 220, control = list(max_treedepth = 2)
  ))),
  max_effects = twin_hlm(y ~ 1 + (0 + factor(trial) | fam / subj), trials, "zyg"),
  max_family_effects = twin_hlm(list(y ~ 1 + (1 | fam / subj), sigma ~ trial), trials, "zyg"),
  max_iterations = twin_hlm(y ~ 1 + (1 | fam), people, "zyg", iter = 1e9),
  max_chains = twin_hlm(y ~ 1 + (1 | fam), people, "zyg", chains = 1e6),
  max_thin = twin_hlm(y ~ 1 + (1 | fam), people, "zyg", thin = 1e6),
  max_tree_depth = twin_hlm(y ~ 1 + (1 | fam), people, "zyg", control = list(max_treedepth = 60)),
  max_held_numbers = twin_hlm(y ~ 1 + (1 | fam), people, "zyg", iter = 1e7),
  max_held_numbers = posterior_predict(prior),
  max_held_numbers = log_lik(prior),
  max_held_numbers = ranef(prior, summary = FALSE),
  max_importance_samples = log_lik(prior, ndraws = 10, samples = 1e9),
  max_sem_traits = twin_sem(traits(y, 41) ~ 1, people, "fam", "zyg"),
  max_trait_levels = twin_sem(ordered(y) ~ 1, people, "fam", "zyg"),
  max_sem_groups = twin_sem(y ~ 1, people, "fam", "zyg", group = "site"),
  max_sem_parameters = twin_sem(traits(y, 40) ~ 1, people, "fam", "zyg", group = "sex"),
  max_syntax_characters = twin_sem(y ~ 1, people, "fam", "zyg", model = strrep("y ~~ y\n", 1e5)),
  max_moderators = twin_sem(y ~ 1, people, "fam", "zyg", moderator = ~site),
  max_moderator_products = twin_sem(
    cbind(y, z = y^2) ~ 1, people, "fam", "zyg", model = "y ~ z; z ~ y", moderator = ~age
  ),
  max_moderator_points = heritability(
    twin_sem(y ~ 1, people, "fam", "zyg", moderator = ~sex), at = list(sex = rep("F", 1e4))
  ),
  max_sem_coefficients = twin_sem(traits(y, 8) ~ factor(fam %% 900), people, "fam", "zyg"),
  max_value_pairs = twin_sem(
    traits(y, 40) > 0 ~ 1, transform(people, fam = subj %/% 20, zyg = "sib"), "fam", "zyg"
  ),
  max_approximated_cells = twin_sem(
    traits(y, 40) > 0 ~ 1, transform(people, fam = subj %/% 20, zyg = "sib"), "fam", "zyg",
    pairwise = FALSE
  ),
  max_weight_sum = twin_sem(
    y ~ 1, cbind(people, w = 1e9), "fam", "zyg", weights = "w", weight_type = "frequency"
  ),
  max_diagram_paths = plot(
    twin_sem(traits(y, 18) ~ 1, people[1:200, ], "fam", "zyg", type = "e"), "paths"
  ),
  max_report_results = twin_report(rep(list(by_site), 101), tempfile(fileext = ".html")),
  max_conditions = twin_aggregate(trials, "y", "fam", "subj", "trial"),
  max_scan_traits = twin_scan(function(j) people["y"], people, "fam", "zyg", traits = 1e9),
  max_scan_covariates = twin_scan(people["y"], people, "fam", "zyg", ~ age:factor(fam %% 220)),
  max_scan_levels = twin_scan(people["y"], people, "fam", "zyg", ~ factor(subj)),
  max_scan_regions = twin_scan(traits(people$y, 2001), people, "fam", "zyg", regions = 1:2001),
  max_table_traits = twin_falconer(wide(100, 2e5), paste0("t", 1:2e5), "fam", "zyg"),
  max_pair_traits = genetic_cor(wide(100, 2e3), paste0("t", 1:2e3), "fam", "zyg"),
  max_factored_traits = twin_factors(wide(100, 2e3), paste0("t", 1:2e3)),
  max_identified_people = twin_identify(tall(1e6), "y", "fam", "zyg"),
  max_classified_pairs = twin_classify(wide(402000, 1), "y", "fam", "zyg"),
  max_ridge_size = twin_classify(wide(4004, 2001), paste0("t", 1:2001), "fam", "zyg"),
  max_resamples = twin_classify(people, "y", "fam", "zyg", iterations = 1e9),
  max_stored_weights = twin_classify(wide(100, 300), paste0("t", 1:300), "fam", "zyg", 1e5),
  max_tuning_splits = twin_classify(people, "y", "fam", "zyg", tuning = 1e9),
  max_penalties = twin_classify(people, "y", "fam", "zyg", alpha = 1:1e4),
  max_planned_families = twin_simulate(1e9),
  max_plan_cells = twin_plan(1:1e4, 1:1e4),
  max_simulated_studies = twin_plan(method = "simulation", replicates = 1e9),
  max_simulated_families = twin_plan(1e7, method = "simulation"),
  max_plot_panels = plot(twin_plan(h2 = 1:30 / 100, c2 = 1:200 / 1000)),
  max_file_bytes = read_hcp(huge_file, huge_file)
)

half_siblings <- function(people, families = 1) {
  data.frame(
    id = seq_len(people), ma = -(seq_len(people) %% families) - 1, y = sin(seq_len(people))
  )
}

# Large inputs that take little memory: their columns are compact sequences, or one shared vector.
oversized_inputs <- function(folder) {
  withr::local_seed(1)
  people <- add_person_columns(twin_simulate(1000, 1000))
  people$age <- people$age + stats::runif(nrow(people))
  people$site <- factor(people$fam %% 200 + 1)
  wide <- function(rows, count) {
    data <- twin_simulate(rows / 4, rows / 4)
    vctrs::new_data_frame(c(data, stats::setNames(rep(list(data$y), count), paste0("t", 1:count))))
  }
  huge_file <- file.path(folder, "sparse.csv")
  connection <- withr::local_connection(file(huge_file, "wb"))
  seek(connection, 6e9, rw = "write")
  writeBin(as.raw(10), connection)
  list2env(parent = environment(oversized_inputs), list(
    people = people, huge_file = huge_file, trials = twin_simulate(10, 10, trials = 120),
    by_site = twin_sem(y ~ site, people, "fam", "zyg"),
    prior = twin_hlm(y ~ 1 + (1 | fam), people, "zyg", sample_prior = "only", iter = 1e5),
    traits = function(y, count) y + matrix(stats::rnorm(count * length(y)), ncol = count),
    tall = function(n) vctrs::new_data_frame(list(fam = 1:n, zyg = 1:n, y = 1:n)),
    wide = wide
  ))
}

# A row per call, with its message and the seconds that it took.
try_past_limits <- function() {
  inputs <- oversized_inputs(tempdir())
  vctrs::vec_rbind(.names_to = "limit", !!!lapply(past_limits, function(call) {
    started <- Sys.time()
    error <- tryCatch(eval(call, inputs), error = identity)
    data.frame(
      seconds = as.double(Sys.time() - started, units = "secs"),
      refused = inherits(error, "heritwin_error"),
      message = if (inherits(error, "error")) gsub("\\s+", " ", conditionMessage(error)) else ""
    )
  }))
}
