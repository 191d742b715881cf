# The features of twin_simulate() for polygenic scores, relatives' effects and probands.

any_number <- function(default) c(default, -Inf, Inf)

# Each person's standard normal `score`, and the mean score of their `parents`.
draw_score <- function(people) {
  genotype <- group_index(people$fam, ifelse(people$zyg == "MZ", 0L, people$subj))
  parents <- stats::rnorm(max(people$fam), 0, sqrt(0.5))[people$fam]
  list(score = parents + stats::rnorm(max(genotype), 0, sqrt(0.5))[genotype], parents = parents)
}

score_feature <- function(given, basis) {
  ranges <- list(effect = any_number(0.3), parents = any_number(0))
  settings <- feature_settings(given, ranges, "score")
  list(values = function(study) {
    drawn <- draw_score(study$people)
    study$people$pgs <- drawn$score
    study$latent <- t(
      draw_latent(basis, study$people) + settings$effect * drawn$score +
        settings$parents * drawn$parents
    )
    population <- settings$effect + settings$parents / 2
    study$truth <- data.frame(
      effect = "pgs",
      component = c("population", "within DZ", "between families", "within DZ / population"),
      value = c(
        population, settings$effect, settings$effect + settings$parents * between_share(study),
        settings$effect / population
      )
    )
    study
  })
}

# The regression of the parents' mean score on their children's, over the children of the families
# that have more than one genotype.
between_share <- function(study) {
  size <- tabulate(study$people$fam)
  clones <- tabulate(study$people$fam[study$people$zyg == "MZ"], length(size))
  variance <- (1 + (clones^2 + size - clones) / size^2) / 2
  weight <- size * (size > pmax(clones, 1))
  sum(weight) / 2 / sum(weight * variance)
}

instruments_feature <- function(given, basis) {
  others <- list(
    effect = any_number(0.3), reverse = any_number(0), strength = any_number(0.3),
    direct = any_number(0)
  )
  settings <- companion_settings(given, 0.5, 0.2, others, "instruments")
  loop <- settings$effect * settings$reverse
  if (abs(loop) >= 1) {
    abort_heritwin("{.arg effect} times {.arg reverse} must lie between -1 and 1.")
  }
  list(values = function(study) {
    people <- study$people
    factors <- draw_factors(people)
    people[c("pgs_x", "pgs_y")] <- list(draw_score(people)$score, draw_score(people)$score)
    own_x <- draw_companion(settings, factors, people) + settings$strength * people$pgs_x
    own_y <- drop(factors %*% paths_of(basis)) + settings$strength * people$pgs_y +
      settings$direct * people$pgs_x
    people$x <- (own_x + settings$reverse * own_y) / (1 - loop)
    study$people <- people
    study$latent <- t(basis$mean + own_y + settings$effect * people$x)
    study$truth <- data.frame(
      effect = c("y", "x", "y"), component = c("x", "y", "pgs_x"),
      value = c(settings$effect, settings$reverse, settings$direct)
    )
    study
  })
}

relatives_feature <- function(given, basis) {
  if (!any(c("parent", "mother", "father") %in% names(given))) {
    return(sibling_feature(feature_settings(given, list(sibling = c(0, -0.9, 0.9)), "relatives")))
  }
  others <- list(
    parent = any_number(0), mother = any_number(NA), father = any_number(NA),
    assortment = c(0, -0.9, 0.9)
  )
  if (any(c("rC", "rE") %in% names(given))) {
    abort_heritwin("Of the correlations, {.arg relatives} takes only {.arg rG}.")
  }
  settings <- companion_settings(given, 0.5, 0.2, others, "relatives")
  paths <- unlist(settings[c("mother", "father")])
  paths[is.na(paths)] <- settings$parent
  list(
    values = function(study) with_children(study, basis, settings, paths),
    observe = function(study) {
      study$data$y[study$data$generation == 2] <- NA
      study
    }
  )
}

# Each person's value is their own part, plus the path times the sum of their siblings' values.
sibling_feature <- function(settings) {
  path <- settings$sibling
  list(values = function(study) {
    family <- study$people$fam
    loop <- path * (tabulate(family) - 1)
    if (any(loop >= 1)) {
      abort_heritwin(c(
        "With so many siblings, a {.arg sibling} effect of {path} never settles: they would raise
         each other's values without end.",
        i = "The effect times a person's number of siblings must be below 1."
      ))
    }
    own <- draw_latent(study$basis, study$people) - study$basis$mean
    total <- (group_sums(own, family) / (1 - loop))[family]
    study$latent <- t(study$basis$mean + (own + path * total) / (1 + path))
    study$truth <- with_paths_truth(study$truth, c(sibling.y = path))
    study
  })
}

# The shares stay those of a person's own part, and the twin correlations do not.
with_paths_truth <- function(truth, paths) {
  rbind(
    truth[!truth$component %in% c("rMZ", "rDZ"), ],
    data.frame(effect = "y", component = names(paths), value = unname(paths))
  )
}

# The twins and their siblings become parents. The genes of y are partly those of x, which spouses
# choose each other for, and partly others.
with_children <- function(study, basis, settings, paths) {
  pedigree <- simulation_pedigree(study$people, 3)
  of_x <- list(h2 = settings$h2, c2 = settings$c2, d2 = 0, e2 = settings$e2)
  x <- draw_pedigree(pedigree, of_x, mating_equilibrium(settings$assortment, 0, of_x))
  shared <- if (settings$h2 > 0) settings$rG * sqrt(basis$h2 / settings$h2) else 0
  of_y <- replace(basis, "h2", basis$h2 - shared^2 * settings$h2)
  y <- shared * attr(x, "genes") + sqrt(1 - shared^2 * settings$h2) * draw_rest(pedigree, of_y)
  y <- basis$mean + basis$sd * y + paths[["mother"]] * c(0, x)[pedigree$mother + 1L] +
    paths[["father"]] * c(0, x)[pedigree$father + 1L]
  shown <- which(pedigree$generation > 1)
  shown <- shown[order(pedigree$fam[shown])]
  study$people <- listed_pedigree(pedigree, shown)
  study$people$x <- replace(x[shown], pedigree$generation[shown] == 3, NA)
  study$latent <- t(y[shown])
  study$truth <- with_paths_truth(study$truth, stats::setNames(paths, c("mother.x", "father.x")))
  study
}

# A standardised trait under random mating, whose shares are in these proportions.
draw_rest <- function(pedigree, shares) {
  shares <- unlist(shares[factor_shares])
  shares <- as.list(shares / max(sum(shares), 1e-300))
  as.vector(draw_pedigree(pedigree, shares, mating_equilibrium(0, 0, shares)))
}

probands_feature <- function(given, basis) {
  ranges <- list(chance = c(1, 1e-6, 1), top = c(0.1, 1e-6, 1 - 1e-6))
  settings <- feature_settings(given, ranges, "probands")
  list(observe = function(study) {
    if (!identical(study$observed_by, "prevalence")) study <- check_observable(study, "probands")
    data <- study$data
    is_affected <- if (is.numeric(data$y)) {
      data$y > stats::qnorm(settings$top, basis$mean, basis$sd, lower.tail = FALSE)
    } else {
      as.integer(data$y) == max(nlevels(data$y), 1)
    }
    data$proband <- is_affected %in% TRUE & stats::runif(nrow(data)) < settings$chance
    if (!any(data$proband)) abort_heritwin("Nobody is a proband. Raise {.arg mz} and {.arg dz}.")
    replace(study, "data", list(vctrs::vec_slice(data, data$fam %in% data$fam[data$proband])))
  })
}
