# Simulators for the error rates of twin_sem() and genetic_cor(). Each gives a row per study.

by_study <- function(studies, one) {
  do.call(rbind, lapply(seq_len(studies), function(seed) withr::with_seed(seed + 2e6, one(seed))))
}

rows_cover <- function(rows, truth) (rows$lower <= truth & truth <= rows$upper) %in% TRUE

# Whether the smaller model is rejected, with robust scaling and without.
rejections <- function(fit, smaller) {
  smaller <- fit_sem_model(fit$data, smaller)
  test <- comparison_table(list(a = fit, b = smaller), c(NA, 1L))[2, ]
  ratio <- 2 * (fit$loglik - smaller$loglik)
  classical <- likelihood_ratio_p(ratio, test$df, test$reference == "mixture")
  c(default = test$p.value, classical = classical) < 0.05
}

finds_genes <- function(fit) rejections(fit, with_type(fit$model, sub("a", "", fit$model$type)))

shaped_twins <- function(mz, dz, a, c, shape, seed) {
  people <- sem_families(mz, dz, a, c, e = 1 - a - c, seed = seed)
  people$y1 <- shape(people$y1 - 0.3 * people$age)
  people
}

gene_studies <- function(studies, mz, dz, shape, a = 0, c = 0.4) {
  by_study(studies, function(seed) {
    finds_genes(fit_sem(y1 ~ 1, shaped_twins(mz, dz, a, c, shape, seed)))
  })
}

h2_miss_studies <- function(studies, mz, dz, shape, a = 0.5, c = 0.2) {
  truth <- observed_shares(a, c, shape)[["h2"]]
  by_study(studies, function(seed) {
    fit <- fit_sem(y1 ~ 1, shaped_twins(mz, dz, a, c, shape, seed))
    fits <- list(default = fit, classical = replace(fit, "model", list(sem_model("ace"))))
    vapply(fits, function(x) !rows_cover(heritability(x, cores = 1)[1, ], truth), TRUE)
  })
}

# No genes. Twins correlate 0.4, and siblings 0.3.
closer_twin_studies <- function(studies, mz, dz, with_siblings = 1) {
  by_study(studies, function(seed) {
    people <- sem_families(
      mz, dz, 0, 0.3, e = 0.6, siblings = 1, with_siblings = with_siblings, seed = seed
    )
    birth <- 2 * people$fam - (people$zyg == "sib")
    people$y1 <- people$y1 + stats::rnorm(max(birth), 0, sqrt(0.1))[birth]
    c(finds_genes(fit_sem(y1 ~ age, people))[1], finds_genes(fit_classic(y1 ~ age, people))[2])
  })
}

# No genes. The noisier scanner saw 35% of the MZ pairs and 65% of the DZ pairs.
noisy_scanner_studies <- function(studies, mz, dz, noise = 1.5) {
  by_study(studies, function(seed) {
    people <- sem_families(mz, dz, 0, 0.5, e = 0.5, seed = seed)
    people$noisy <- (stats::runif(mz + dz) < rep(c(0.35, 0.65), c(mz, dz)))[people$fam]
    people$y1 <- people$y1 + people$noisy * stats::rnorm(nrow(people), 0, noise)
    formula <- y1 ~ age + sex + noisy
    c(finds_genes(fit_sem(formula, people))[1], finds_genes(fit_classic(formula, people))[2])
  })
}

# Genes that do not correlate, and a shared environment that does.
rg_miss_studies <- function(studies, mz, dz, a = 0.4) {
  by_study(studies, function(seed) {
    people <- sem_families(
      mz, dz, diag(a, 2), exchangeable(0.2, 0.8), e = diag(0.8 - a, 2), seed = seed
    )
    misses <- function(...) {
      !rows_cover(genetic_cor(people, c("y1", "y2"), "fam", "zyg", ~age, cores = 1, ...)[1, ], 0)
    }
    c(default = misses(), classical = misses(type = "ae", robust = FALSE))
  })
}

null_moderators <- list(
  shared = list(), genes = list(kind = "genes"), environment = list(kind = "environment"),
  curved = list(effect = function(m) 0.3 * m + 0.2 * m^2),
  skewed = list(shape = function(x) exp(0.7 * x))
)

moderation_studies <- function(studies, setting, pairs = 300) {
  by_study(studies, function(seed) {
    fit <- fit_sem(
      y1 ~ 1, rlang::exec(moderated_twins, pairs, !!!setting, seed = seed), moderator = ~m
    )
    rejections(fit, moderation_models(fit$model, "y1")[["No moderation"]])
  })
}

# Whether the search is as good as one from the truth, and whether each trait's h2 is covered.
structure_studies <- function(studies, name, pairs = 400) {
  truth <- fit_structure(name, structured_twins(name, 1e5, seed = 0))$parameters
  parts <- lapply(structure_truths[[name]], diag)
  by_study(studies, function(seed) {
    fit <- fit_structure(name, structured_twins(name, pairs, seed = seed))
    built <- rebuild_model(replace(fit, "parameters", list(truth)))
    start <- cbind(built$estimates)
    starts <- list(chosen = start, scattered = start[, 0], generic = drop(start) + 0.01)
    best <- run_engine(function(job) sem_fit_cpp(sem_spec(built), starts, job), "Fitting", 1, 1)
    shares <- share_quantities(built <- rebuild_model(fit))
    shares <- profile_quantities(built, shares[shares$component == "h2", ][1:4, ], 0.95, 1)
    from_truth <- built$location$log_jacobian - best$deviance / 2
    c(
      optimum = fit$converged && fit$loglik > from_truth - 1e-3,
      rows_cover(shares, parts$a / Reduce(`+`, parts))
    )
  })
}
