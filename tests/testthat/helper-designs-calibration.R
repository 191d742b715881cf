# Simulators of the error rates of scores, probands, relatives' effects, the bootstrap and pooling.
# Each gives a row per study, and a column per interval that may miss or test that may reject.

path_misses <- function(fit, truth) {
  vapply(names(truth), function(label) !rows_cover(labelled_path(fit, label), truth[[label]]), NA)
}

share_misses <- function(x, truth = c(h2 = 0.5, c2 = 0.2)) {
  table <- heritability(x)
  stats::setNames(!rows_cover(table[match(names(truth), table$component), ], truth), names(truth))
}

cotwin_score_studies <- function(studies) {
  by_study(studies, function(seed) {
    people <- twin_simulate(300, 600, siblings = 0:1, score = list(effect = 0.2, parents = 0.2))
    fit <- twin_cotwin(y ~ pgs, people, "fam", "zyg")
    rows <- rbind(tidy(fit)[c("lower", "upper")], fit$ratio[c("lower", "upper")])
    truth <- attr(people, "truth")
    stats::setNames(!rows_cover(rows, truth$value), truth$component)
  })
}

reliability_studies <- function(studies) {
  by_study(studies, function(seed) {
    people <- twin_simulate(300, 300, exposure = list(effect = 0.3, reliability = 0.8))
    misses <- function(...) !rows_cover(tidy(twin_cotwin(y ~ x, people, "fam", "zyg", ...)), 0.3)
    c(stats::setNames(misses(reliability = 0.8), cotwin_comparisons), uncorrected = misses()[3])
  })
}

score_studies <- function(studies) {
  by_study(studies, function(seed) {
    one <- twin_simulate(1000, 1000, instruments = list(direct = 0.1, rG = 0.3, rC = 0.3))
    two <- twin_simulate(1000, 1000, instruments = list(reverse = 0.2, rG = 0.3, rE = 0.2))
    scored <- twin_simulate(1000, 1000, score = TRUE)
    c(
      path_misses(
        fit_twins(cbind(pgs_x, x, y) ~ 1, one, model = mr_doc), c(cause = 0.3, direct = 0.1)
      ),
      both_ways = path_misses(
        fit_twins(cbind(pgs_x, pgs_y, x, y) ~ 1, two, model = mr_doc2),
        c(cause = 0.3, reverse = 0.2)
      ),
      rG = !rows_cover(genetic_cor(fit_twins(cbind(pgs, y) ~ 1, scored))[1, ], 0.3 / sqrt(0.59))
    )
  })
}

proband_studies <- function(studies, formula, families, chance = 1, ...) {
  by_study(studies, function(seed) {
    people <- recruited_study(families, chance, ...)
    fit <- fit_twins(
      formula, people,
      type = "ace", prevalence = attr(people, "prevalence"), proband = if (chance < 1) "proband"
    )
    # Given the probands' values, e2 reaches 0 only as the variance grows without end. An interval
    # that runs there comes with a warning, and is judged as it is shown.
    suppressWarnings(share_misses(fit), "heritwin_warning")
  })
}

rejects_effect <- function(fit) {
  smaller <- fit_sem_model(fit$data, relatives_submodels(fit$model)[[1]])
  comparison_table(list(a = fit, b = smaller), c(NA, 1L))$p.value[2] < 0.05
}

# Studies in which no relative has an effect.
null_twins <- list(
  ace = function() twin_simulate(1000, 1000),
  dominance = function() twin_simulate(1000, 1000, 0.3, 0, 0.35),
  skew = function() transform(twin_simulate(1000, 1000), y = exp(y / 2)),
  assortment = function() {
    twin_simulate(1000, 1000, 0.6, 0, pedigree = list(generations = 1, assortment = 0.4))
  }
)

# With `others`, also the test that assumes AE, and the mark in the usual model's summary.
null_sibling_studies <- function(studies, kind, others = FALSE) {
  by_study(studies, function(seed) {
    people <- null_twins[[kind]]()
    fit <- fit_twins(y ~ 1, people, model = "y ~ b * sibling.y")
    if (!others) {
      return(c(default = rejects_effect(fit)))
    }
    usual <- fit_twins(y ~ 1, people)
    c(
      default = rejects_effect(fit), ae = rejects_effect(update(fit, type = "ae")),
      marked = any(grepl("sibling.y", model_cautions(usual, observed_correlations(usual))))
    )
  })
}

sibling_studies <- function(studies, ...) {
  by_study(studies, function(seed) {
    people <- twin_simulate(1000, 1000, 0.7, 0, relatives = list(sibling = -0.2))
    fit <- fit_twins(y ~ 1, people, model = "y ~ b * sibling.y", ...)
    c(path_misses(fit, c(b = -0.2)), share_misses(fit, c(h2 = 0.7)))
  })
}

children_studies <- function(studies, parent = 0, assortment = 0, shape = identity, ...) {
  by_study(studies, function(seed) {
    relatives <- list(parent = parent, rG = 0.7, assortment = assortment)
    people <- twin_simulate(400, 400, relatives = relatives, ...)
    people$y <- shape(people$y)
    fit <- fit_children(people)
    if (parent != 0) {
      return(path_misses(fit, c(p = parent, assortment = assortment)))
    }
    c(default = rejects_effect(fit))
  })
}

bootstrap_studies <- function(studies, shape = identity) {
  truth <- observed_shares(0.4, 0.3, shape)[["h2"]]
  by_study(studies, function(seed) {
    people <- transform(twin_simulate(300, 300, 0.4, 0.3), y = shape(y))
    found <- twin_bootstrap(fit_twins(y ~ 1, people), replicates = 400, seed = seed, cores = 1)
    c(h2 = !rows_cover(tidy(found)[1, ], truth))
  })
}

# A quarter of the values of x are missing, and are imputed as the vignette does it.
imputation_studies <- function(studies) {
  measures <- c("x_T1", "x_T2", "y_T1", "y_T2")
  by_study(studies, function(seed) {
    people <- twin_simulate(300, 300, exposure = list(effect = 0.4))
    people$x[stats::runif(1200) < stats::plogis(people$y - 1.3)] <- NA
    first <- !duplicated(people$fam)
    wide <- stats::setNames(cbind(people[first, c("x", "y")], people[!first, c("x", "y")]),
      measures[c(1, 3, 2, 4)]
    )
    imputed <- lapply(
      split(wide, people$zyg[first]), mice::mice, m = 5, method = "norm", printFlag = FALSE
    )
    pool <- twin_pool(lapply(1:5, function(i) {
      split(wide, people$zyg[first]) <- lapply(imputed, mice::complete, i)
      fit_twins(y ~ x, replace(people, "x", list(c(rbind(wide$x_T1, wide$x_T2)))))
    }))
    limits <- confint(pool, "x")
    c(share_misses(pool), slope = limits[1] > 0.4 || limits[2] < 0.4)
  })
}

design_error_rates <- alist(
  "A score within families" = cotwin_score_studies(studies),
  "An exposure's reliability" = reliability_studies(studies),
  "MR-DoC, MR-DoC2 and rG" = score_studies(studies),
  "A register" = proband_studies(studies, ill ~ 1, 6000),
  "A register; sex and siblings" = proband_studies(studies, ill ~ male, 3000, 1, 0:1, 0.4),
  "A register; ordered" = proband_studies(studies, grade ~ 1, 6000, cuts = c(1, 1.8)),
  "A register; families of five" = proband_studies(studies, ill ~ 1, 2000, siblings = c(0, 3)),
  "A clinic" = proband_studies(studies, ill ~ 1, 15000, 0.3),
  "A clinic; sex and siblings" = proband_studies(studies, ill ~ male, 6000, 0.3, 0:1, 0.4),
  "Probands; continuous" = proband_studies(studies, y ~ 1, 15000, 0.3),
  "A cut-off; continuous" = proband_studies(studies, y ~ male, 6000, slope = 0.4),
  "A contrast" = sibling_studies(studies),
  "A contrast; AE" = sibling_studies(studies, type = "ae"),
  "No sibling effect" = null_sibling_studies(studies, "ace"),
  "No sibling effect; dominance" = null_sibling_studies(studies, "dominance", others = TRUE),
  "No sibling effect; skew" = null_sibling_studies(studies, "skew"),
  "No sibling effect; assortment" = null_sibling_studies(studies, "assortment"),
  "A parent's effect" = children_studies(studies, 0.2, 0.3),
  "No parent effect; dominance" = children_studies(studies, h2 = 0.4, c2 = 0, d2 = 0.3),
  "No parent effect; skew" = children_studies(studies, shape = function(y) exp(y / 2)),
  "No parent effect; assortment" = children_studies(studies, assortment = 0.4),
  "The bootstrap" = bootstrap_studies(studies),
  "The bootstrap; skew" = bootstrap_studies(studies, function(y) exp(y / 2)),
  "Imputation" = imputation_studies(studies)
)
