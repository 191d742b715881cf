# Synthetic studies for which plain maximum likelihood or a pairwise likelihood goes wrong.

# Twins at `sites` sites, with `components` genetic principal components. Only age has an effect.
covariate_twins <- function(pairs, sites, components, a = 0.6, c = 0, seed = 1, ...) {
  e <- diag(1 - a[1] - c[1], NROW(a))
  people <- sem_families(pairs / 2, pairs / 2, a, c, e = e, seed = seed, ...)
  withr::local_seed(seed + 1e6)
  people$site <- factor(sample(rep_len(seq_len(sites), pairs))[people$fam])
  people$pc <- matrix(stats::rnorm(pairs * components), pairs)[people$fam, , drop = FALSE] +
    (people$zyg != "MZ") * stats::rnorm(nrow(people) * components, sd = 0.3)
  people
}

covers_share <- function(fit, truth, component = "h2") {
  built <- rebuild_model(fit)
  shares <- share_quantities(built)
  shares <- profile_quantities(built, shares[shares$component %in% component, ], 0.95, 1)
  c(estimate = shares$estimate, miss = !rows_cover(shares, truth))
}

# By study: h2, whether its interval misses, and whether the tests of a null covariate reject.
covariate_studies <- function(studies, pairs, sites, components, a = 0.6, c = 0, trait = identity,
                              type = "ae", tests = FALSE, ...) {
  by_study(studies, function(seed) {
    people <- covariate_twins(pairs, sites, components, a, c, seed, ...)
    people$y <- trait(people$y1)
    people$null <- stats::rnorm(pairs)[people$fam]
    fit <- fit_sem(y ~ null + age + site + pc, people, type = type)
    errors <- function(fit) {
      c(
        covers_share(fit, a),
        wald = coefficient_table(fit)$p.value[2] < 0.05,
        if (tests) {
          smaller <- list(ratio = . ~ . - null, sites = . ~ . - site)
          vapply(smaller, function(x) stats::anova(fit, update(fit, x))$p.value[2] < 0.05, NA)
        }
      )
    }
    c(errors(fit), ml = errors(update(fit, reml = FALSE, robust = !tests)))
  })
}

# Waves w1, w2, ... of a liability with h2 0.5, c2 0.2, rG 0.8, rC 0.8 and rE 0.4, cut at these
# `shares` of people. After each wave, people in the top level leave with the chance `leave[2]`, and
# others with `leave[1]`. If `by_cotwin`, it is the co-twin's level that counts.
dropout_twins <- function(pairs, waves = 3, shares = 0.8, leave = c(0.15, 0.5), by_cotwin = FALSE,
                          a = 0.5, seed = 1, rg = 0.8, re = 0.4) {
  people <- sem_families(
    pairs / 2, pairs / 2, exchangeable(a, rg, waves), exchangeable(0.2, rg, waves),
    e = exchangeable(0.8 - a, re, waves), seed = seed
  )
  withr::local_seed(seed + 1e6)
  stays <- rep(TRUE, nrow(people))
  whose <- seq_along(stays) + by_cotwin * (3 - 2 * people$member)
  for (wave in seq_len(waves)) {
    level <- findInterval(people[[paste0("y", wave)]] - 0.3 * people$age, stats::qnorm(shares))
    people[[paste0("w", wave)]] <- ordered(replace(level, !stays, NA), 0:length(shares))
    is_top <- stays & level == length(shares)
    stays <- stays & stats::runif(nrow(people)) > leave[1 + is_top[whose]]
  }
  people
}

fit_waves <- function(people, covariates = "1", ...) {
  waves <- str2lang(sprintf("cbind(%s)", toString(grep("^w[0-9]", names(people), value = TRUE))))
  fit_sem(stats::reformulate(covariates, waves), people, ...)
}

# By study, whether the intervals miss the last wave's top threshold, its h2, and its phenotypic
# correlation with the first wave.
dropout_studies <- function(studies, pairs, waves = 3, shares = 0.8, ...) {
  by_study(studies, function(seed) {
    people <- dropout_twins(pairs, waves, shares, seed = seed, ...)
    cut <- stats::qnorm(max(shares)) * if (length(shares) == 1) -1 else 1
    errors <- function(fit) {
      built <- rebuild_model(fit)
      own <- function(x, wanted) utils::tail(x[x$component == wanted, ], 1)[quantity_fields]
      correlations <- correlation_quantities(built)
      quantities <- vctrs::vec_rbind(
        own(share_quantities(built), "h2"), own(correlations[correlations$trait1 == "w1", ], "rP")
      )
      # A limit that is lost would always cover, so its study counts as a miss.
      covers <- tryCatch(
        rows_cover(profile_quantities(built, quantities, 0.95, 1), c(0.5, 0.68)),
        heritwin_warning = function(warning) c(FALSE, FALSE)
      )
      threshold <- utils::tail(stats::confint(fit), 1)
      c(
        threshold = threshold[1] > cut || threshold[2] < cut,
        stats::setNames(!covers, c("h2", "rP"))
      )
    }
    c(errors(fit_waves(people)), pairwise = errors(fit_waves(people, pairwise = TRUE)))
  })
}

# A registry that closes on one date. The liability to the disease by 70 has h2 0.5, and rises by
# 0.4 with each SD of the year of birth. People also leave at the rate `loss`, times exp(`tilt` *
# birth).
registry_twins <- function(pairs, closing = 70, loss = 0, tilt = 0, seed = 1) {
  people <- sem_families(pairs / 2, pairs / 2, 0.5, 0, e = 0.5, seed = seed)
  withr::local_seed(seed + 1e6)
  people$birth <- stats::runif(pairs, -sqrt(3), sqrt(3))[people$fam]
  onset <- 70 * exp(-0.4 * (people$y1 - 0.3 * people$age + 0.4 * people$birth - 0.7))
  death <- stats::runif(nrow(people), 70, 110)
  lost <- stats::rexp(nrow(people)) / (loss * exp(tilt * people$birth))
  people$time <- pmin(onset, death, closing - 15 * people$birth, lost)
  people$status <- (people$time == onset) + 2 * (people$time == death)
  people
}

fit_registry <- function(people, formula = Surv(time, status) ~ birth, times = 70, ...) {
  fit_sem(formula, people, cause = 1, times = times, type = "ae", ...)
}

registry_studies <- function(studies, pairs, ...) {
  by_study(studies, function(seed) {
    people <- registry_twins(pairs, ..., seed = seed)
    errors <- function(fit) {
      slope <- stats::confint(fit)["birth", ]
      c(
        slope = stats::coef(fit)[["birth"]], slope_miss = slope[[1]] > 0.4 || slope[[2]] < 0.4,
        covers_share(fit, 0.5)
      )
    }
    c(errors(fit_registry(people)), plain = errors(fit_registry(people, robust = FALSE)))
  })
}

# Families of a couple, their `children` with a spouse each, and `each` grandchildren per child. The
# diagnosis has a liability with the heritability `a`.
clans <- function(families, children = 5, each = 7, a = 0.5, seed = 1) {
  withr::local_seed(seed)
  own <- 2 + seq_len(children)
  mother <- c(0, 0, rep(1:0, each = children), rep(own, each))
  father <- c(0, 0, rep(c(2, 0), each = children), rep(own + children, each))
  genes <- matrix(stats::rnorm(length(mother) * families), length(mother))
  for (i in which(mother > 0)) {
    genes[i, ] <- (genes[mother[i], ] + genes[father[i], ]) / 2 + sqrt(0.5) * genes[i, ]
  }
  y <- sqrt(a) * as.vector(genes) + sqrt(1 - a) * stats::rnorm(length(genes))
  data.frame(
    fam = as.vector(col(genes)), id = as.vector(row(genes)), mother, father, y, ill = y > 0.7
  )
}

fit_clans <- function(formula, people, type = "ae", ...) {
  twin_sem(
    formula, people, "fam", person = "id", mother = "mother", father = "father", type = type, ...
  )
}

clan_studies <- function(studies, families, ..., a = 0.5) {
  by_study(studies, function(seed) {
    fit <- fit_clans(ill ~ 1, clans(families, ..., a = a, seed = seed))
    c(covers_share(fit, a), genes = if (a == 0) stats::anova(fit)$p.value[2] < 0.05)
  })
}

# Whether genes are found by the default, and by maximum likelihood.
covariate_findings <- function(studies, pairs, sites, components, a, c, shape = identity) {
  by_study(studies, function(seed) {
    people <- covariate_twins(pairs, sites, components, a, c, seed)
    people$y <- shape(people$y1)
    fit <- fit_sem(y ~ age + site + pc, people)
    c(default = finds_genes(fit)[[1]], old = finds_genes(update(fit, reml = FALSE))[[1]])
  })
}

# The same where people leave for no reason, by the default and as if it never looked for dropout.
dropout_findings <- function(studies, pairs, a) {
  by_study(studies, function(seed) {
    fit <- fit_waves(dropout_twins(pairs, shares = 0.6, leave = c(0.2, 0.2), a = a, seed = seed))
    found <- old <- finds_genes(fit)[[1]]
    if (is_approximate(fit$data)) {
      data <- with_estimator(fit$data, is_approximate = FALSE, exact_cells = most_exact_cells)
      old <- finds_genes(with_data(fit, data))[[1]]
    }
    c(default = found, old = old, is_full = is_approximate(fit$data))
  })
}

# Whether the slope of the year of birth is found, where censoring does not depend on it.
registry_findings <- function(studies, pairs) {
  by_study(studies, function(seed) {
    people <- registry_twins(pairs, closing = 200, loss = 0.012, seed = seed)
    vapply(c(default = TRUE, old = FALSE), FUN.VALUE = NA, function(robust) {
      coefficient_table(fit_registry(people, robust = robust))$p.value[2] < 0.05
    })
  })
}
