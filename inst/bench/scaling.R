# What ten times the size costs, for every main function. A ratio of 10 is linear.
#
#   Rscript inst/bench/scaling.R [pattern]

library(heritwin)
source("inst/bench/timing.R")
options(mc.cores = 1)
set.seed(1)
traits <- paste0("X", 1:37)

# Half of the pairs are MZ.
study <- function(pairs, traits = NULL, sites = 2, ...) {
  draw <- function(...) twin_simulate(pairs / 2, pairs / 2, ...)
  people <- draw(...)
  people$age <- runif(pairs, 20, 60)[people$fam]
  people$site <- factor(sample(rep_len(seq_len(sites), pairs)))[people$fam]
  for (name in traits) people[[name]] <- people$y / 2 + draw()$y
  people
}

sem <- function(formula, data, ...) heritability(twin_sem(formula, data, "fam", "zyg", ...))

# Short chains, whose warnings say so.
hlm <- function(data, ...) {
  suppressWarnings(
    twin_hlm(y ~ age + (1 | fam / subj), data, "zyg", chains = 1, iter = 600, seed = 1, ...)
  )
}

voxels <- function(pairs, count, ...) {
  list(people = study(pairs, ...), y = matrix(rnorm(2 * pairs * count), ncol = count))
}

scan <- function(x, covariates = ~age) twin_scan(x$y, x$people, "fam", "zyg", covariates)

# `make` gives the input for a `size`, and `run` is timed on it.
job <- function(size, unit, make, run) list(size = size, unit = unit, make = make, run = run)

jobs <- list(
  "twin_sem(), with intervals" = job(5000, "pairs", study, \(x) sem(y ~ age, x)),
  "twin_sem(), binary" = job(1000, "pairs", study, \(x) sem(y > 1 ~ age, x)),
  "twin_sem(), three traits" = job(
    5000, "pairs", \(n) study(n, traits[1:2]), \(x) sem(cbind(y, X1, X2) ~ age, x)
  ),
  "twin_sem(), by sex" = job(
    5000, "pairs", \(n) study(n, sex = TRUE), \(x) sem(y ~ age, x, group = "sex")
  ),
  "twin_sem(), moderated" = job(
    1000, "pairs", \(n) study(n, moderator = list(a = 0.1)), \(x) sem(y ~ 1, x, moderator = ~m)
  ),
  "twin_sem(), a factor" = job(50, "sites", \(n) study(5000, sites = n), \(x) sem(y ~ site, x)),
  "twin_compare()" = job(
    5000, "pairs", \(n) twin_sem(y ~ age, study(n), "fam", "zyg"), twin_compare
  ),
  "twin_describe()" = job(
    5000, "pairs", \(n) study(n, sex = TRUE),
    \(x) twin_describe(x, "y", "fam", "zyg", ~age, group = "sex")
  ),
  "twin_cotwin()" = job(
    5000, "pairs", \(n) study(n, exposure = TRUE), \(x) twin_cotwin(y ~ x + age, x, "fam", "zyg")
  ),
  "twin_cotwin(), timed" = job(
    5000, "pairs", \(n) study(n, exposure = TRUE),
    \(x) twin_cotwin(Surv(exp(y), y < 0) ~ x + age, x, "fam", "zyg")
  ),
  "twin_hlm(), gaussian" = job(500, "pairs", \(n) study(n, trials = 24), hlm),
  "twin_hlm(), bernoulli" = job(
    200, "pairs", \(n) study(n, trials = 24, family = "bernoulli"),
    \(x) hlm(x, family = "bernoulli")
  ),
  "ranef() of twin_hlm()" = job(500, "pairs", \(n) hlm(study(n, trials = 4)), ranef),
  "predict() of twin_hlm(), five rows" = job(
    500, "pairs", \(n) hlm(study(n, trials = 4)), \(x) predict(x, x$data[1:5, ])
  ),
  "twin_aggregate()" = job(
    500, "pairs", \(n) study(n, trials = 24, conditions = c("a", "b")),
    \(x) twin_aggregate(x, "y", "fam", "subj", "cond")
  ),
  "twin_scan(), by traits" = job(5000, "traits", \(n) voxels(250, n), scan),
  "twin_scan(), by pairs" = job(500, "pairs", \(n) voxels(n, 2000), scan),
  "twin_scan(), a factor" = job(
    20, "sites", \(n) voxels(2000, 1000, sites = n), \(x) scan(x, ~ age + site)
  ),
  "genetic_cor(), ten traits" = job(
    500, "pairs", \(n) study(n, traits), \(x) genetic_cor(x, traits[1:10], "fam", "zyg", ~age)
  ),
  "twin_falconer()" = job(
    600, "pairs", \(n) study(n, traits), \(x) twin_falconer(x, traits, "fam", "zyg", ~age)
  ),
  "twin_classify(), a tenth of the default" = job(
    240, "pairs", \(n) study(n, traits),
    \(x) twin_classify(x, traits, "fam", "zyg", 100, 99, tuning = 1)
  ),
  "twin_identify()" = job(
    600, "pairs", \(n) study(n, traits), \(x) twin_identify(x, traits, "fam", "zyg")
  ),
  "twin_reliability()" = job(
    600, "pairs", \(n) study(n, traits), \(x) twin_reliability(x, traits, x, "subj")
  ),
  "twin_factors()" = job(600, "pairs", \(n) study(n, traits), \(x) twin_factors(x, traits, 1)),
  "twin_simulate()" = job(500, "pairs", identity, \(n) twin_simulate(n / 2, n / 2, trials = 48)),
  "twin_plan()" = job(1000, "designs", \(n) 100 + seq_len(n), twin_plan)
)

# Short calls are repeated, to rise above the clock's resolution.
seconds_per_call <- function(run, input) {
  force(input)
  first <- timed(run(input))$seconds
  times <- floor(0.5 / max(first, 0.01))
  if (times == 0) first else timed(for (i in seq_len(times)) run(input))$seconds / times
}

cat("| Job | Size | Seconds | At ten times | Ratio |\n|---|---|--:|--:|--:|\n")
for (name in grep(c(commandArgs(TRUE), "")[1], names(jobs), value = TRUE)) {
  with(jobs[[name]], {
    usual <- make(size)
    large <- make(10 * size)
    # The first call loads what it needs.
    run(usual)
    # The machine's speed drifts, so the two sizes are timed in turn.
    seconds <- replicate(3, c(seconds_per_call(run, usual), seconds_per_call(run, large)))
    cat(sprintf(
      "| %s | %s %s | %.2g | %.2g | %.1f |\n", sub("(\\w+\\(\\))", "`\\1`", name),
      format(size, big.mark = ","), unit, median(seconds[1, ]), median(seconds[2, ]),
      median(seconds[2, ] / seconds[1, ])
    ))
  })
}
