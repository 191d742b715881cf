# A small valid call of every export, in each of its main variants. The fuzzer damages these, and
# the tests of forks and of saved results run them as they are.

small_calls <- alist(
  sem = twin_sem(y ~ age + sex, people, "fam", "zyg"),
  sem_multivariate = twin_sem(cbind(y, y2) ~ age, people, "fam", "zyg", type = "ae"),
  sem_ordered = twin_sem(grade ~ age, people, "fam", "zyg"),
  sem_binary = twin_sem(ill ~ sex, people, "fam", "zyg", type = "ae", weights = "w"),
  sem_groups = twin_sem(y ~ age, people, "fam", "zyg", type = "ade", group = "sex"),
  sem_errors = twin_sem(y ~ 1, people, "fam", "zyg", se = "se", bounded = FALSE),
  sem_saturated = twin_sem(y ~ age, people, "fam", "zyg", type = "sat", mother = "mother"),
  sem_mixed = twin_sem(cbind(ill, grade, y3) ~ age, people, "fam", "zyg", type = "ae"),
  sem_censored = twin_sem(pmax(y, -1) | cens(-(y < -1)) ~ age, people, "fam", "zyg"),
  sem_timed = twin_sem(
    Surv(exp(y3), (fam %% 4 > 0) + ill) ~ 1, people, "fam", "zyg", cause = 1, times = 1:2
  ),
  sem_pedigree = twin_sem(
    y ~ sex, families, "fam", "zyg", person = "subj", mother = "mother", father = "father"
  ),
  sem_coefficients = twin_sem(y ~ 1, people, "fam", relatedness = "R"),
  sem_wide = twin_sem_wide("y", "age", data = wide, zyg = "zyg"),
  sem_common = twin_sem(cbind(y2, y3, y4) ~ 1, people, "fam", "zyg", type = "ae", model = "common"),
  sem_syntax = twin_sem(cbind(y, y2) ~ 1, people, "fam", "zyg", model = "y2 ~ b * y \n c := b^2"),
  sem_growth = twin_sem(cbind(y2, y3, y4) ~ 1, people, "fam", "zyg", model = "growth", times = 1:3),
  sem_covariates = twin_sem(list(y ~ age, y2 ~ sex), people, "fam", "zyg", type = "ae"),
  sem_means = twin_sem(
    cbind(y2, y3, y4) ~ 1, people, "fam", "zyg", type = "ae", model = c("growth", "level ~ 1 + sex")
  ),
  sem_shares = twin_sem(y ~ 1, people, "fam", "zyg", group = "sex", equal = "shares"),
  sem_moderated = twin_sem(y ~ 1, people, "fam", "zyg", type = "ae", moderator = ~age),
  sem_score = twin_sem(cbind(pgs, y) ~ 1, scored, "fam", "zyg", model = "y ~ pgs"),
  sem_probands = twin_sem(y ~ 1, patients, "fam", "zyg", prevalence = 0.2, proband = "proband"),
  sem_sibling = twin_sem(y ~ 1, people, "fam", "zyg", type = "ae", model = "y ~ b * sibling.y"),
  sem_parent = twin_sem(
    cbind(x, y) ~ 1, descendants, "fam", "zyg", person = "subj", mother = "mother",
    father = "father", model = "y ~ p * parent.x"
  ),
  bootstrap = twin_bootstrap(twin_sem(y ~ age, people, "fam", "zyg"), replicates = 20, seed = 1),
  pool = twin_pool(
    list(twin_sem(y ~ 1, people, "fam", "zyg"), twin_sem(y ~ 1, again, "fam", "zyg"))
  ),
  paths = twin_paths(twin_sem(cbind(y, y2) ~ 1, people, "fam", "zyg", type = "ae"), TRUE),
  syntax = twin_syntax(
    twin_sem(cbind(y2, y3, y4) ~ 1, people, "fam", "zyg", type = "ae", model = "common")
  ),
  openmx = twin_openmx(twin_sem(y ~ age, people, "fam", "zyg"), tempfile(fileext = ".R")),
  comparison = twin_compare(twin_sem(y ~ age, people, "fam", "zyg")),
  shares = heritability(twin_sem(y ~ 1, people, "fam", "zyg", household = "mother")),
  cor_fit = genetic_cor(twin_sem(cbind(y, y2) ~ 1, people, "fam", "zyg")),
  cor_table = genetic_cor(people, c("y", "y2", "y3"), "fam", "zyg", ~age),
  long = twin_long(wide, c("y", "age"), zyg = "zyg"),
  aggregate = twin_aggregate(trials, "y", "fam", "subj", "cond"),
  hlm_marginal = twin_hlm(
    y ~ cond + age + (0 + cond | fam / subj), trials, "zyg", "shifted_lognormal",
    chains = 2, iter = 60, seed = 1
  ),
  hlm_sampled = twin_hlm(
    y ~ sex + (1 | fam / subj), trials, "zyg", "exgaussian", chains = 2, iter = 40, seed = 1
  ),
  hlm_smooth = twin_hlm(
    y ~ sex + s(age, k = 4) + (1 | fam), people, "zyg", structure = "ace",
    chains = 2, iter = 60, seed = 1
  ),
  hlm_errors = twin_hlm(
    y | se(se) ~ age + (1 | fam), people, "zyg", structure = "ae", chains = 2, iter = 60, seed = 1
  ),
  evidence = twin_compare(twin_hlm(
    y ~ age + (1 | fam), people, "zyg", structure = "acte", chains = 1, iter = 400, seed = 1
  )),
  hlm_counts = twin_hlm(
    hits | trials(n) ~ age + (1 | fam / subj), trials, "zyg", "binomial",
    chains = 2, iter = 40, seed = 1
  ),
  hlm_slopes = twin_hlm(
    list(y ~ time + (1 + time | fam / subj), sigma ~ cond), trials, "zyg", structure = "ace",
    chains = 2, iter = 40, seed = 1
  ),
  hlm_sessions = twin_hlm(
    list(y ~ ar(time) + (1 | fam / subj / cond) + (1 | trial), sigma ~ (1 | fam / subj)), trials,
    "zyg", "lognormal", chains = 2, iter = 40, seed = 1
  ),
  hlm_responses = twin_hlm(
    list(hits | thres(gr = cond) ~ (1 | fam / subj), y | dec(hits > 4) ~ age + (1 | fam / subj)),
    trials, "zyg", structure = "ae", chains = 2, iter = 40, seed = 1
  ),
  hlm_groups = twin_hlm(
    y ~ 1 + (1 | fam / subj), trials, "zyg", group = "sex", moderator = ~age,
    chains = 2, iter = 40, seed = 1
  ),
  hlm_factor = twin_hlm(
    y ~ cond + (0 + cond | fam / subj), trials, "zyg",
    model = c("common", "F1 =~ k * con + k * inc"), chains = 2, iter = 40, seed = 1
  ),
  hlm_prior = twin_hlm(
    y | trunc(lb = 0) ~ 1 + (1 | fam / subj), trials, "zyg", "lognormal",
    sample_prior = "only", chains = 2, iter = 60, seed = 1
  ),
  scan = twin_scan(
    as.matrix(pick(people, c("y", "y2", "y3"))), people, "fam", "zyg", ~age, 9, seed = 1
  ),
  scan_errors = twin_scan(
    pick(people, c("subj", "y")), people, "fam", "zyg",
    se = pick(people, c("subj", "se")), person = "subj", intervals = TRUE
  ),
  scan_with = twin_scan(
    pick(people, c("y", "y2")), people, "fam", "zyg", permutations = 9, seed = 1, with = "y3",
    variance_by = "sex", cluster = "mass", neighbours = cbind(1, 2)
  ),
  scan_images = twin_scan(
    save_images(people), people, "fam", "zyg", permutations = 9, seed = 1, mask = c(1, 1, 1, 0),
    cluster = "tfce", regions = c(1, 2, 2)
  ),
  maps = write_maps(twin_scan(save_images(people), people, "fam", "zyg"), tempfile()),
  describe = twin_describe(people, c("y", "ill"), "fam", "zyg", ~age, group = "sex"),
  cotwin = twin_cotwin(y ~ y2 + age, people, "fam", "zyg"),
  cotwin_score = twin_cotwin(y ~ pgs, scored, "fam", "zyg"),
  cotwin_reliability = twin_cotwin(y ~ y2, people, "fam", "zyg", reliability = 0.9),
  cotwin_binary = twin_cotwin(ill ~ se, people, "fam", "zyg"),
  cotwin_timed = twin_cotwin(Surv(age, ill) ~ y, people, "fam", "zyg"),
  falconer = twin_falconer(people, c("y", "y2", "y3"), "fam", "zyg", ~age),
  classify = twin_classify(
    people, c("y", "y2", "y3"), "fam", "zyg", 5, 3, seed = 1, covariates = ~age, trees = 5,
    tuning = 1
  ),
  classify_leaky = twin_classify(
    people, c("y", "y2"), "fam", "zyg", 5, 3, "han2020", seed = 1, trees = 5, tuning = 0
  ),
  identify = twin_identify(people, c("y", "y2"), "fam", "zyg", permutations = 9, seed = 1),
  identify_retest = twin_identify(
    people, c("y", "y2"), retest = again, person = "subj", permutations = 9, seed = 1
  ),
  reliability = twin_reliability(people, c("y", "y2"), retest = again, person = "subj"),
  factors = twin_factors(people, c("y", "y2", "y3", "y4"), 1),
  agreement = twin_agreement(
    twin_falconer(people, c("y", "y2", "y3"), "fam", "zyg"),
    twin_classify(people, c("y", "y2", "y3"), "fam", "zyg", 3, 0, seed = 1, tuning = 0)
  ),
  domains = twin_domains(
    twin_agreement(
      twin_falconer(people, c("y", "y2", "y3"), "fam", "zyg"),
      twin_classify(people, c("y", "y2", "y3"), "fam", "zyg", 3, 0, seed = 1, tuning = 0)
    ),
    stats::setNames(c("a", "a", "b"), c("y", "y2", "y3")), 20, seed = 1
  ),
  side_by_side = twin_side_by_side(
    ml = twin_sem(y ~ 1, people, "fam", "zyg"), falconer = twin_falconer(people, "y", "fam", "zyg")
  ),
  simulate = twin_simulate(5, 5, trials = 2, conditions = c("a", "b"), seed = 1),
  plan = twin_plan(c(50, 100), trials = 20, Rv = 2),
  plan_solved = twin_plan(target = c(power_a = 0.8), trials = c(10, 40), Rv = 2),
  plan_pilot = twin_plan(pilot = twin_sem(y ~ 1, people, "fam", "zyg")),
  plan_simulated = twin_plan(30, method = "simulation", replicates = 2, seed = 1),
  report = twin_report(twin_sem(y ~ age, people, "fam", "zyg"), tempfile(fileext = ".html")),
  hcp = read_hcp(save_table(hcp_open), save_table(hcp_restricted), measures = "ReadEng"),
  abcd = read_abcd_stroop(save_table(abcd_trials(5)), vapply(abcd_tables(5), save_table, ""))
)

# The synthetic data that those calls name, and the functions that they use.
small_inputs <- function() {
  withr::local_seed(1)
  people <- add_person_columns(twin_simulate(20, 20, siblings = c(0, 0, 0, 1)))
  people[c("y2", "y3", "y4")] <- people$y + stats::rnorm(nrow(people)) +
    stats::rnorm(3 * nrow(people))
  people$se <- stats::runif(nrow(people), 0.1, 0.4)
  people$grade <- cut(people$y, c(-Inf, -0.5, 0.5, Inf), c("low", "mid", "high"), ordered = TRUE)
  people$ill <- people$y2 > 0
  people$w <- 1 + people$fam %% 3
  people$mother <- people$fam + 100
  people$R <- ifelse(people$fam <= 20, 1, 0.5)
  trials <- add_person_columns(twin_simulate(6, 6, trials = 3, conditions = c("con", "inc")))
  trials$y <- 0.2 + exp(trials$y / 5)
  trials$time <- trials$trial
  trials$n <- 8
  trials$hits <- stats::rbinom(nrow(trials), 8, trials$y / (1 + trials$y))
  again <- replace(people, c("y", "y2"), people[c("y", "y2")] + people[c("y4", "y3")] / 2)
  twins <- people[people$zyg != "sib", c("fam", "zyg", "y", "age")]
  twins$twin <- 1:2
  hcp <- heritwin::hcp_synthetic[1:12, ]
  list2env(parent = environment(small_inputs), list(
    people = people, trials = trials, again = again,
    families = twin_simulate(12, 12, pedigree = list(assortment = 0.3), seed = 1),
    scored = twin_simulate(20, 20, score = TRUE, seed = 1),
    patients = twin_simulate(80, 80, prevalence = 0.2, probands = list(chance = 0.7), seed = 1),
    descendants = twin_simulate(12, 12, relatives = list(parent = 0.2), seed = 1),
    wide = stats::reshape(twins, v.names = c("y", "age"), timevar = "twin", idvar = "fam",
      direction = "wide", sep = "_T"
    ),
    hcp_open = data.frame(Subject = hcp$subj, Gender = hcp$sex, ReadEng = 100 + 1:12 / 4),
    hcp_restricted = data.frame(
      Subject = hcp$subj, Age_in_Yrs = hcp$age, Family_ID = hcp$fam, Mother_ID = hcp$mother,
      Father_ID = hcp$father, ZygositySR = ifelse(hcp$zyg == "sib", "NotTwin", "MZ"),
      ZygosityGT = sub("sib", "", hcp$zyg)
    ),
    pick = function(data, names) vctrs::new_data_frame(as.list(data)[names(data) %in% names]),
    # A stack of 2 x 2 x 1 images in FreeSurfer's format, which needs no other package.
    save_images = function(data) {
      values <- t(people[c("y", "y2", "y3", "y4")])[, seq_len(min(NROW(data), nrow(people)))]
      header <- as.integer(c(1, 2, 2, 1, length(values) / 4, 3, integer(65)))
      path <- tempfile(fileext = ".mgh")
      writeBin(c(writeBin(header, raw(), 4, "big"), writeBin(c(values), raw(), 4, "big")), path)
      path
    },
    save_table = function(table) {
      path <- tempfile(fileext = ".csv")
      data.table::fwrite(table, path)
      path
    }
  ))
}

add_person_columns <- function(data) {
  data$age <- round(stats::runif(max(data$subj), 20, 40), 1)[data$subj]
  data$sex <- c("F", "M")[1 + data$fam %% 2]
  data
}

# The chains are too short to converge, and say so.
run_small_call <- function(name, inputs = small_inputs()) {
  suppressMessages(suppressWarnings(eval(small_calls[[name]], inputs), "heritwin_warning"))
}

# The generics for which the package has a method on `x` that does more than refuse, with the
# methods' arguments.
methods_for <- function(x) {
  table <- getNamespaceInfo("heritwin", "S3methods")
  own <- which(table[, 2] %in% setdiff(class(x), "data.frame") & table[, 3] != "refuse_generic")
  own <- own[order(match(table[own, 2], class(x)))]
  arguments <- function(name) names(formals(get(name, asNamespace("heritwin"))))[-1]
  methods <- stats::setNames(lapply(table[own, 3], arguments), table[own, 1])
  called_by_others <- c(
    "[", "names<-", "rbind", "knit_print", "as_draws", "conditional_effects", "emm_basis",
    "recover_data"
  )
  internal <- setdiff(ls(asNamespace("heritwin")), getNamespaceExports("heritwin"))
  methods[!names(methods) %in% c(called_by_others, internal) & !startsWith(names(methods), "dplyr")]
}
