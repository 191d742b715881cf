# Simulators for the defaults that guard against many traits, sexes, sites, parents and floors. Each
# gives a row per study, with the default's error and that of the call that undoes it.

# The rows of heritability() for these components alone, which spares the other intervals.
some_shares <- function(fit, components, effects = colnames(fit$data$y)) {
  built <- rebuild_model(fit)
  shares <- share_quantities(built)
  shares <- shares[shares$component %in% components & shares$effect %in% effects, ]
  suppressWarnings(profile_quantities(built, shares, 0.95, 1), "heritwin_warning")
}

both_ways <- function(fit, measure, ...) {
  cbind(default = measure(fit), classical = measure(update(fit, ...)))
}

all_traits <- function(count, covariates = "age") {
  stats::reformulate(covariates, sprintf("cbind(%s)", toString(paste0("y", seq_len(count)))))
}

# Traits with no C, whose genes and environments correlate.
absent_component_twins <- function(count, mz, dz, h2, seed) {
  sem_families(
    mz, dz, exchangeable(h2, 0.4, count), 0, e = exchangeable(1 - h2, 0.2, count), seed = seed
  )
}

many_trait_studies <- function(studies, count, mz, dz, h2 = 0.5) {
  by_study(studies, function(seed) {
    fit <- fit_sem(all_traits(count), absent_component_twins(count, mz, dz, h2, seed))
    misses <- function(x) !rows_cover(some_shares(x, "h2", "y1"), h2)
    both_ways(fit, misses, bounded = "matrices")
  })
}

# Whether the first trait's interval of h2 lies above 0, where no trait has genes.
geneless_trait_studies <- function(studies, count, mz, dz) {
  by_study(studies, function(seed) {
    people <- sem_families(
      mz, dz, 0, exchangeable(0.3, 0.4, count), e = exchangeable(0.7, 0.2, count), seed = seed
    )
    finds <- function(x) some_shares(x, "h2", "y1")$lower > 1e-6
    both_ways(fit_sem(all_traits(count), people), finds, bounded = "matrices")
  })
}

growth_twins <- function(mz, dz, times, seed) {
  people <- sem_families(mz, dz, diag(c(0.5, 0.05)), 0, e = diag(c(0.5, 0.05)), seed = seed)
  growth <- cbind(people$y1, people$y2) - 0.3 * people$age
  waves <- growth %*% rbind(1, times - times[1])
  people[paste0("y", seq_along(times))] <- waves + stats::rnorm(length(waves), sd = 0.6)
  people
}

growth_studies <- function(studies, mz, dz, times) {
  by_study(studies, function(seed) {
    people <- growth_twins(mz, dz, times, seed)
    fit <- fit_sem(all_traits(length(times), "1"), people, model = "growth", times = times)
    misses <- function(x) !rows_cover(some_shares(x, "h2", c("level", "slope")), 0.5)
    both_ways(fit, misses, bounded = "matrices", times = I(times))
  })
}

# Whether the true ACE model is rejected against the saturated one.
true_model_studies <- function(studies, count, mz, dz, shape = identity) {
  by_study(studies, function(seed) {
    people <- absent_component_twins(count, mz, dz, 0.5, seed)
    traits <- paste0("y", seq_len(count))
    people[traits] <- lapply(people[traits] - 0.3 * people$age, shape)
    rejects <- function(fit) {
      saturated <- replace(assumption_models(fit)$Saturated, "robust", fit$model$robust)
      fits <- list(a = fit_sem_model(fit$data, saturated), b = fit)
      comparison_table(fits, c(NA, 1L))$p.value[2] < 0.05
    }
    both_ways(fit_sem(all_traits(count), people), rejects, bounded = "matrices", robust = FALSE)
  })
}

# Twins of one sex share `c` of their variance, and those of opposite sex `across`.
sexed_pairs <- function(mz, dz, c, across, a = 0, seed) {
  people <- sem_families(mz, dz, a, across, e = 1 - a - c, seed = seed)
  set <- 2 * people$fam - (people$sex == "F")
  people$y1 <- people$y1 + 0.4 * (people$sex == "F") +
    stats::rnorm(max(set), 0, sqrt(c - across))[set]
  people
}

test_p <- function(fit, pattern) {
  tests <- stats::anova(fit)
  tests$p.value[grep(pattern, tests$model)]
}

unlike_twin_studies <- function(studies, mz, dz, across, a = 0, c = 0.4, shape = identity) {
  by_study(studies, function(seed) {
    people <- sexed_pairs(mz, dz, c, across, a, seed)
    people$y1 <- shape(people$y1)
    both_ways(fit_sem(y1 ~ age + sex, people), function(x) finds_genes(x)[1], type = "ace")
  })
}

# A test that is blank counts as an error.
sex_group_studies <- function(studies, mz, dz, across) {
  by_study(studies, function(seed) {
    fit <- fit_sem(y1 ~ age, sexed_pairs(mz, dz, 0.4, across, seed = seed), group = "sex")
    errs <- function(x) !(test_p(x, "no A|Same shares") >= 0.05) %in% TRUE
    both_ways(fit, errs, type = "ace", bounded = "matrices")
  })
}

# Two traits whose shares are the same in both cohorts, and whose E correlate in only one.
unlike_correlation_studies <- function(studies, mz, dz, re) {
  by_study(studies, function(seed) {
    people <- do.call(rbind, lapply(1:2, function(k) {
      e <- exchangeable(0.4, c(0, re)[k])
      own <- sem_families(mz, dz, exchangeable(0.4, 0.5), diag(0.2, 2), 0, e, seed = seed + k * 1e4)
      transform(own, fam = paste(k, own$fam), cohort = k)
    }))
    fit <- fit_sem(all_traits(2), people, group = "cohort")
    both_ways(fit, function(x) test_p(x, "Same shares") < 0.05, bounded = "matrices")
  })
}

# Whether the interval of h2 misses. The noisier site saw the share `seen` of MZ and of DZ pairs.
site_studies <- function(studies, mz, dz, noise, seen = c(0.35, 0.65)) {
  by_study(studies, function(seed) {
    people <- sem_families(mz, dz, 0, 0.5, e = 0.5, seed = seed)
    people$noisy <- (stats::runif(mz + dz) < rep(seen, c(mz, dz)))[people$fam]
    people$y1 <- people$y1 + people$noisy * stats::rnorm(nrow(people), 0, noise)
    misses <- function(x) some_shares(x, "h2")$lower > 1e-6
    both_ways(fit_sem(y1 ~ age + noisy, people), misses, robust = FALSE)
  })
}

fit_with_parents <- function(formula, people, ...) {
  fit_sem(formula, people, person = "subj", mother = "mother", father = "father", ...)
}

# Parents and children share `home` of the variance, and the parents' SD is `ratio` times theirs.
homely_families <- function(mz, dz, h2, home, ratio, seed) {
  people <- twin_simulate(mz, dz, h2 / (1 - home), 0, pedigree = list(), seed = seed)
  people$y <- sqrt(1 - home) * people$y + stats::rnorm(mz + dz, 0, sqrt(home))[people$fam]
  people$y <- people$y * ifelse(people$generation == 1, ratio, 1)
  people$z <- people$y + stats::rnorm(nrow(people))
  people
}

parent_studies <- function(studies, mz, dz, h2, home = 0, ratio = 1, formula = y ~ 1, ...) {
  by_study(studies, function(seed) {
    fit <- fit_with_parents(formula, homely_families(mz, dz, h2, home, ratio, seed), ...)
    misses <- function(x) !rows_cover(some_shares(x, c("h2", "e2"), "y"), c(h2, 1 - h2 - home))
    both_ways(fit, misses, type = "ace", robust = FALSE)
  })
}

# The moderator moves only the mean, and a floor holds the share `floored` of the scores. A fit that
# does not converge counts as an error.
floor_studies <- function(studies, mz, dz, floored) {
  by_study(studies, function(seed) {
    people <- sem_families(mz, dz, seed = seed)
    people$y1 <- people$y1 + 0.2 * people$age
    people$y1 <- pmax(people$y1, stats::quantile(people$y1, floored))
    errs <- function(x) {
      !x$converged || rejections(x, moderation_models(x$model, "y1")[["No moderation"]])[[1]]
    }
    suppressWarnings(classes = "heritwin_warning", {
      both_ways(fit_sem(y1 ~ 1, people, moderator = ~age), errs, as.numeric(.) ~ .)
    })
  })
}

item_studies <- function(studies, mz, dz, cuts) {
  by_study(studies, function(seed) {
    people <- shaped_twins(mz, dz, 0.6, 0, function(x) findInterval(x, cuts), seed)
    misses <- function(x) !rows_cover(some_shares(x, "h2"), 0.6)
    both_ways(fit_sem(y1 ~ 1, people), misses, as.numeric(.) ~ .)
  })
}
