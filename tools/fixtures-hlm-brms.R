# Writes tests/testthat/fixtures/brms-*.rds: synthetic data sets, each with the
# quantiles of brms's posterior and their Monte Carlo errors.
#
#   Rscript tools/fixtures-hlm-brms.R [case ...]
#
# A case takes minutes. The data are drawn here rather than by twin_simulate(),
# so that nothing in a fixture comes from the package.

source("inst/bench/peer-brms.R")

# A latent value per twin, with rMZ 0.7 and rDZ 0.4.
latent <- function(people, sd) {
  r <- ifelse(people$zyg == "MZ", 0.7, 0.4)
  shared <- rnorm(max(people$fam))[people$fam]
  sd * (sqrt(r) * shared + sqrt(1 - r) * rnorm(nrow(people)))
}

draw_people <- function(families) {
  people <- data.frame(fam = rep(seq_len(families), each = 2), subj = 1:2)
  people$zyg <- ifelse(people$fam %% 2 == 0, "MZ", "DZ")
  people$age <- round(runif(families, -1, 1), 2)[people$fam]
  people$level <- latent(people, 1)
  people$slope <- latent(people, 0.6) + 0.2 * people$level
  people[-(1:4 * 7), ]
}

draw_response <- function(eta, family) {
  n <- length(eta)
  switch(family,
    gaussian = 10 + eta + rnorm(n),
    lognormal = exp(0.2 * eta + rnorm(n, 0, 0.25)),
    shifted_lognormal = 0.3 + exp(-0.5 + 0.2 * eta + rnorm(n, 0, 0.3)),
    student = 10 + eta + rt(n, 5),
    exgaussian = 0.6 + 0.1 * eta + rnorm(n, 0, 0.07) + rexp(n, 1 / 0.15),
    bernoulli = rbinom(n, 1, plogis(0.8 + 1.2 * eta)),
    binomial = rbinom(n, 5, plogis(0.8 + eta)),
    poisson = rpois(n, exp(0.3 + 0.6 * eta)),
    Gamma = rgamma(n, 6, 6 / exp(0.3 * eta)),
    inverse.gaussian = brms::rinv_gaussian(n, exp(0.3 * eta), 8)
  )
}

draw_trials <- function(families, trials, family, slope = FALSE) {
  people <- draw_people(families)
  data <- people[rep(seq_len(nrow(people)), each = trials), ]
  if (slope) {
    data$time <- round(runif(nrow(data), 0, 4), 1)
    code <- data$time / 2
  } else {
    data$cond <- c("con", "inc")
    code <- (data$cond == "inc") - 0.5
  }
  eta <- data$level + (0.5 + data$slope) * code + 0.3 * data$age
  data$y <- signif(draw_response(eta, family), 5)
  if (family == "binomial") data$n <- 5
  data[runif(nrow(data)) > 0.05, setdiff(names(data), c("level", "slope"))]
}

save_fixture <- function(name, data, fit, weights) {
  shares <- lapply(names(weights), function(effect) {
    draws <- brms_shares(fit, weights[[effect]])
    setNames(draws, sprintf("%s[%s]", names(draws), effect))
  })
  others <- grep("^(b_|sds_|sigma|ndt|nu|beta|shape)", posterior::variables(fit), value = TRUE)
  array <- posterior::as_draws_array(fit, variable = others)
  others <- sapply(others, posterior::extract_variable_matrix, x = array, simplify = FALSE)
  rownames(data) <- NULL
  fixture <- list(
    data = data[setdiff(names(data), c("MZ", "DZ", "x"))],
    posterior = summarise_peer(c(unlist(shares, recursive = FALSE), others)),
    divergent = rstan::get_num_divergent(fit$fit),
    brms = as.character(packageVersion("brms"))
  )
  saveRDS(fixture, sprintf("tests/testthat/fixtures/brms-%s.rds", name), compress = "xz")
}

# `sets` is a named list of data sets that share one compiled program.
run <- function(fixed, bars, family, sets, weights, draws = 1500, adapt_delta = 0.9) {
  formula <- as.formula(paste(fixed, "+", bars))
  sets <- lapply(sets, with_brms_columns)
  sample_from <- brms_sampler(formula, sets[[1]], family)
  for (i in seq_along(sets)) {
    fit <- sample_from(sets[[i]],
      chains = 2, warmup = 400, iter = 400 + draws[i], seed = 1,
      control = list(adapt_delta = adapt_delta)
    )
    save_fixture(names(sets)[i], sets[[i]], fit, weights)
  }
}

few_and_many_trials <- function(family) {
  function() {
    sets <- list(draw_trials(100, 6, family), draw_trials(30, 100, family))
    names(sets) <- paste0(family, c("-6", "-100"))
    fixed <- if (family == "binomial") "y | trials(n) ~ cond + age" else "y ~ cond + age"
    run(fixed, two_effect_terms, family, sets, condition_weights, draws = c(1500, 600))
  }
}

cases <- list(
  conditions = function() {
    sets <- list(conditions = draw_trials(100, 12, "shifted_lognormal"))
    run("y ~ cond * age", two_effect_terms, "shifted_lognormal", sets, condition_weights, 2000)
  },
  slopes = function() {
    data <- draw_trials(100, 5, "gaussian", slope = TRUE)
    data$x <- as.vector(scale(data$time))
    weights <- list("(Intercept)" = c(1, -mean(data$time) / sd(data$time)), time = c(0, 1))
    run("y ~ time + age", two_effect_terms, "gaussian", list(slopes = data), weights, 2000)
  },
  smooth = function() {
    data <- draw_trials(100, 4, "lognormal")
    data$y <- signif(data$y * exp(0.2 * sin(3 * data$age)), 5)
    run("y ~ cond + s(age)", one_effect_terms, "lognormal", list(smooth = data), list(y = 1),
      draws = 2000, adapt_delta = 0.98
    )
  },
  errors = function() {
    data <- draw_people(150)
    data$s <- round(runif(nrow(data), 0.3, 1), 2)
    data$y <- signif(data$level + 0.3 * data$age + rnorm(nrow(data), 0, data$s), 5)
    sets <- list(errors = data[setdiff(names(data), c("level", "slope"))])
    run("y | se(s) ~ age", one_effect_terms, "gaussian", sets, list(y = 1), 4000)
  }
)
sampled <- c(
  "bernoulli", "poisson", "exgaussian", "student", "Gamma", "inverse.gaussian", "binomial"
)
cases <- c(cases, sapply(sampled, few_and_many_trials, simplify = FALSE))

wanted <- commandArgs(trailingOnly = TRUE)
for (name in if (length(wanted)) wanted else names(cases)) {
  set.seed(match(name, names(cases)))
  message(name, ": ", round(system.time(cases[[name]]())[["elapsed"]]), " s")
}
