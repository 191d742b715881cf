# Simulators for the error rates of the analyses of many traits, of twin_aggregate() and of plans.

trait_shapes <- list(
  normal = identity,
  lognormal = exp,
  mildly_skewed = function(x) exp(x / 2),
  outliers = function(x) x + 10 * (stats::runif(length(x)) < 0.005),
  counts = function(x) replace(x, TRUE, findInterval(x, stats::qnorm(stats::pgeom(0:60, 1 / 3)))),
  floored = function(x) pmax(x, 0)
)

# Falconer's shares of the trait as it is observed, which its shape changes: by summing over a grid
# of both twins' normal values.
observed_shares <- function(h2, c2, shape) {
  grid <- seq(-8, 8, by = 0.04)
  weight <- proportions(stats::dnorm(grid))
  value <- shape(grid) - sum(weight * shape(grid))
  r <- vapply(c(h2, h2 / 2) + c2, function(r) {
    joint <- proportions(exp(-(outer(grid^2, grid^2, `+`) - 2 * r * grid %o% grid) / (2 - 2 * r^2)))
    sum(joint * value %o% value) / sum(weight * value^2)
  }, 0)
  c(h2 = 2 * (r[1] - r[2]), e2 = 1 - r[1])
}

# A row per study, each of which is one trait.
falconer_studies <- function(studies, mz, dz, h2, c2, shape = identity, ...) {
  data <- trait_twins(mz, dz, rep(h2, studies), c2, shape)
  tidy(twin_falconer(data, x_columns(data), "fam", "zyg", ...))
}

misses <- function(table, truth) table$lower > truth | table$upper < truth

# No genes. The noisier scanner saw 35% of the MZ pairs and 65% of the DZ pairs.
scanner_studies <- function(studies, mz, dz, ...) {
  data <- trait_twins(mz, dz, numeric(studies), 0.5)
  traits <- x_columns(data)
  data$noisy <- stats::runif(mz + dz) < rep(c(0.35, 0.65), c(mz, dz))
  noise <- matrix(stats::rnorm(nrow(data) * studies, 0, 1.5), nrow(data))
  data[traits] <- data[traits] + data$noisy * noise
  tidy(twin_falconer(data, traits, "fam", "zyg", ~noisy, ...))
}

# No genes. DZ pairs are older or more often male, and the SD of ten traits follows. A row each
# for ridge and the forest, and a column per study.
confounded_classifier_p <- function(studies, cause, mz, dz, strength = 1, ...) {
  sapply(seq_len(studies), function(study) {
    data <- trait_twins(mz, dz, numeric(10), 0.3)
    traits <- x_columns(data)
    level <- stats::rnorm(mz + dz, rep(c(-0.4, 0.4), c(mz, dz)) * sqrt(strength))
    if (cause == "sex") level <- sign(level)
    data[[cause]] <- level
    data[traits] <- data[traits] * exp(0.15 * strength * level)
    fit <- quick_classify(
      data, traits, 1, 19,
      seed = NULL, covariates = if (cause == "age") ~age, trees = 10, cores = 1, ...
    )
    glance(fit)$p.value
  })
}

chance_of_success <- function(level) stats::plogis(2 + level)

# Each gives one trial per row of `people`, whose true level is X1 and whose `spread` is normal.
trial_kinds <- list(
  equal = function(people) stats::rnorm(nrow(people), people$X1, 1.5),
  unequal = function(people) stats::rnorm(nrow(people), people$X1, 1.5 * exp(people$spread / 2)),
  skewed = function(people) {
    people$X1 + 1.5 * exp(0.3 * people$X1) * (stats::rexp(nrow(people)) - 1)
  },
  noisier_dz = function(people) {
    stats::rnorm(nrow(people), people$X1, ifelse(people$zyg == "DZ", 2.2, 2))
  },
  binary = function(people) stats::rbinom(nrow(people), 1, chance_of_success(people$X1))
)

# Whether the intervals of h2 and e2 (rows) miss in each study (columns). A failed fit misses.
aggregate_misses <- function(studies, kind, trials, mz, dz, pooled = NULL, ...) {
  truth <- observed_shares(0.5, 0.2, if (kind == "binary") chance_of_success else identity)
  sapply(seq_len(studies), function(study) {
    people <- trait_twins(mz, dz, 0.5, 0.2)
    people$subj <- seq_len(nrow(people))
    people$spread <- stats::rnorm(nrow(people))
    rows <- vctrs::vec_rep(people, trials)
    rows$y <- trial_kinds[[kind]](rows)
    means <- twin_aggregate(rows[c("fam", "subj", "zyg", "y")], "y", "fam", "subj", pooled = pooled)
    tryCatch(
      suppressWarnings({
        fit <- twin_sem(mean_y ~ 1, means, "fam", "zyg", se = "se_y", ...)
        shares <- heritability(fit, cores = 1)
        misses(shares[match(c("h2", "e2"), shares$component), ], truth) %in% c(TRUE, NA)
      }),
      heritwin_error = function(error) c(TRUE, TRUE)
    )
  })
}

# Each has the `exposure` to simulate, and a `noise` to add to the outcome.
cotwin_kinds <- list(
  normal = list(exposure = list(), noise = function(x) 0),
  uneven = list(exposure = list(), noise = function(x) x^2 * stats::rnorm(length(x))),
  skewed = list(
    exposure = list(prevalence = 0.2), noise = function(x) (1 + x) * (stats::rexp(length(x)) - 1)
  )
)

# Whether the three slopes' and the three differences' intervals (rows) miss in each study.
cotwin_misses <- function(studies, kind, mz, dz, ...) {
  kind <- cotwin_kinds[[kind]]
  exposure <- c(kind$exposure, effect = 0.2, rG = 0.6, rC = 0.5)
  sapply(seq_len(studies), function(study) {
    people <- twin_simulate(mz, dz, siblings = 0:1, exposure = exposure)
    people$y <- people$y + kind$noise(people$x)
    truth <- attr(people, "truth")$value
    tryCatch(
      {
        # Where a few MZ pairs all happen to agree, the study is refused, and counts as a miss.
        fit <- twin_cotwin(y ~ x, people, "fam", "zyg", score = FALSE, ...)
        c(misses(tidy(fit), truth), misses(stats::anova(fit), -utils::combn(truth, 2, diff)))
      },
      heritwin_error = function(error) rep(TRUE, 6)
    )
  })
}

# Pairs of one sex correlate `h2` and 0.4, and those of opposite sex `lower` less. Half of the DZ
# pairs are of opposite sex, and men are a half SD higher.
opposite_sex_twins <- function(studies, mz, dz, h2 = 0, lower = 0.2, shape = identity) {
  opposite <- trait_twins(0, dz / 2, rep(h2, studies), 0.4 - lower)
  opposite$fam <- opposite$fam + mz + dz
  opposite$male <- duplicated(opposite$fam)
  same <- trait_twins(mz, dz / 2, rep(h2, studies), 0.4)
  same$male <- same$fam %% 2 == 0
  data <- rbind(same, opposite)
  data[x_columns(data)] <- shape(data[x_columns(data)]) + 0.5 * data$male
  data
}

opposite_sex_studies <- function(studies, mz, dz, h2 = 0, lower = 0.2, shape = identity, ...) {
  data <- opposite_sex_twins(studies, mz, dz, h2, lower, shape)
  tidy(twin_falconer(data, x_columns(data), "fam", "zyg", ~male, ...))
}

# The p-values of twin_domains() after the correction for reliability, with `robust` and without:
# methods x 2 x studies. The first 12 traits are less reliable than the other 18. `h2` is that of
# the two domains' stable parts.
corrected_domain_p <- function(studies, h2 = c(0, 0), mz = 100, dz = 100) {
  domain <- rep(1:2, c(12, 18))
  replicate(studies, {
    reliability <- stats::runif(30, c(0.35, 0.6)[domain], c(0.75, 0.95)[domain])
    data <- trait_twins(mz, dz, h2[domain] * reliability)
    traits <- x_columns(data)
    data$subj <- seq_len(nrow(data))
    retest <- data[1:100, ]
    kept <- rep(reliability, each = 100)
    retest[traits] <- kept * retest[traits] + sqrt(1 - kept^2) * stats::rnorm(3000)
    agreement <- twin_agreement(
      twin_falconer(data, traits, "fam", "zyg"),
      quick_classify(data, traits, 5, seed = NULL, trees = 30, cores = 1),
      twin_reliability(data, traits, retest, "subj")
    )
    vapply(c(default = TRUE, paper = FALSE), function(robust) {
      test <- twin_domains(agreement, stats::setNames(domain, traits), 199, robust = robust)
      stats::setNames(tidy(test)$p.value, tidy(test)$method)
    }, numeric(4))
  })
}
