# Jobs that would run for minutes or hours, and the means to interrupt them.

long_jobs <- alist(
  hlm_marginal = twin_hlm(y ~ cond + (0 + cond | fam / subj), trials, "zyg", warmup = 1e7),
  hlm_sampled = twin_hlm(y ~ cond + (1 | fam / subj), trials, "zyg", "student", warmup = 1e7),
  loo = loo(sampled, samples = 1e6),
  sem_traits = replicate(1000, twin_sem(many ~ age, people, "fam", "zyg")$loglik),
  sem_ordered = replicate(1000, twin_sem(grade ~ age + many, people, "fam", "zyg")$loglik),
  sem_matrix = twin_sem(y ~ 1, strangers, person = "id", relatedness = genomic),
  profile_traits = lapply(900:999 / 1000, heritability, x = several),
  profile_ordered = lapply(1:999 / 1000, heritability, x = liability),
  genetic_cor = genetic_cor(people, traits, "fam", "zyg"),
  scan = twin_scan(as.matrix(people[traits]), people, "fam", "zyg", permutations = 1e6),
  classify = twin_classify(people, traits, "fam", "zyg", permutations = 1e6),
  identify = twin_identify(crowd, c("y", "subj"), "fam", "zyg"),
  identify_chance = twin_identify(people, "y", "fam", "zyg", permutations = 1e6),
  plan = twin_plan(method = "simulation", replicates = 1e4, trials = 20, Rv = 2),
  plan_on_workers = twin_plan(c(100, 200), method = "simulation", replicates = 400)
)

long_job_inputs <- function() {
  withr::local_seed(1)
  people <- add_person_columns(twin_simulate(1000, 1000, siblings = 2))
  people$grade <- ordered(findInterval(people$y, -1:1))
  traits <- paste0("trait", 1:200)
  people[traits] <- replace(stats::rnorm(200 * nrow(people)), sample(200 * nrow(people), 5e4), NA)
  people$many <- sapply(1:30, function(i) twin_simulate(1000, 1000, siblings = 2)$y)
  some <- people[people$fam %% 4 == 0, ]
  genomic <- stats::toeplitz(1 / seq_len(5000))
  dimnames(genomic) <- rep(list(seq_len(5000)), 2)
  list2env(parent = environment(long_job_inputs), list(
    people = people, traits = traits, crowd = twin_simulate(5e4, 5e4),
    genomic = genomic, strangers = data.frame(id = seq_len(5000), y = stats::rnorm(5000)),
    trials = twin_simulate(50, 50, trials = 20, conditions = c("con", "inc")),
    sampled = run_small_call("hlm_sampled"),
    several = twin_sem(many[, 1:12] ~ 1, people, "fam", "zyg"),
    liability = twin_sem(grade ~ age, some, "fam", "zyg", pairwise = FALSE)
  ))
}

# Starts `job`, and has another process send this one SIGINT after `wait` seconds. Returns the
# seconds from the signal to the stop, or NA if the job ended first.
interrupt_delay <- function(job, inputs, wait) {
  command <- sprintf("sleep %s; kill -INT %d", wait, Sys.getpid())
  sender <- processx::process$new("sh", c("-c", command))
  due <- Sys.time() + wait
  tryCatch(
    {
      eval(job, inputs)
      sender$kill()
      NA_real_
    },
    interrupt = function(condition) as.double(Sys.time() - due, units = "secs")
  )
}

# Per job, the longest delay, and whether the package's results were the same afterwards.
interrupt_jobs <- function(names, waits) {
  inputs <- long_job_inputs()
  small <- small_inputs()
  results <- function() {
    list(run_small_call("hlm_errors", small)$draws, run_small_call("cor_table", small))
  }
  before <- results()
  vctrs::vec_rbind(!!!lapply(names, function(job) {
    if (endsWith(job, "on_workers")) {
      future::plan("multicore", workers = 2)
      withr::defer(future::plan("sequential"))
    }
    delays <- vapply(waits, function(wait) interrupt_delay(long_jobs[[job]], inputs, wait), 0)
    data.frame(job, delay = max(delays), works = identical(results(), before))
  }))
}

# The aim is a second. This only tells a stop from none, so that a busy machine passes.
expect_jobs_stop <- function(waits) {
  testthat::skip_on_os("windows")
  stopped <- in_new_process(seconds = 600, bquote({
    library(heritwin)
    interrupt_jobs(names(long_jobs), .(waits))
  }))
  report_seconds("From SIGINT to the stop:", stats::setNames(stopped$delay, stopped$job))
  testthat::expect_equal(stopped$job[is.na(stopped$delay) | stopped$delay > 10], character())
  testthat::expect_true(all(stopped$works))
}
