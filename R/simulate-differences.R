# The features of twin_simulate() that say who differs and why: sex, a moderator and an exposure.
# Each builds a trait from standard normal factors and their paths.

factor_shares <- c(A = "h2", C = "c2", D = "d2", E = "e2")

# A row per person, and a column per factor.
draw_factors <- function(people) {
  do.call(cbind, lapply(factor_shares, function(share) {
    draw_latent(c(lapply(rlang::set_names(factor_shares), `==`, share), mean = 0, sd = 1), people)
  }))
}

# New factors with the correlations `r`, one for each, with those given.
draw_correlated <- function(factors, r, people) {
  sweep(factors, 2, r, `*`) + sweep(draw_factors(people), 2, sqrt(1 - r^2), `*`)
}

paths_of <- function(basis) basis$sd * sqrt(unlist(basis[factor_shares], use.names = FALSE))

# The rows of the truth for a trait with these paths.
truth_of_paths <- function(paths, study) {
  shares <- as.list(stats::setNames(proportions(paths^2), factor_shares))
  simulation_truth(data.frame(shares, sd = sqrt(sum(paths^2))), NULL, study$trial_sd)
}

# `settings` with the `e2` that its other shares leave.
with_unique_share <- function(settings, arg) {
  left <- 1 - sum(settings$h2, settings$c2, settings$d2)
  if (left < -1e-12) abort_heritwin("The shares in {.arg {arg}} must add up to at most 1.")
  c(settings, e2 = max(left, 0))
}

sex_feature <- function(given, basis) {
  women <- basis[1, ]
  men <- with_unique_share(arg = "sex", feature_settings(given, arg = "sex", list(
    h2 = c(women$h2, 0, 1), c2 = c(women$c2, 0, 1), d2 = c(women$d2, 0, 1),
    mean = c(women$mean, -Inf, Inf), sd = c(women$sd, 1e-100, Inf),
    rG = c(1, -1, 1), rC = c(1, -1, 1), opposite = c(0.5, 0, 1)
  )))
  list(values = function(study) {
    is_male <- draw_maleness(study$people, men$opposite)
    factors <- draw_factors(study$people)
    male_factors <- draw_correlated(factors, c(men$rG, men$rC, 1, 1), study$people)
    study$people$sex <- c("F", "M")[1 + is_male]
    study$latent <- t(ifelse(
      is_male, men$mean + male_factors %*% paths_of(men), women$mean + factors %*% paths_of(women)
    ))
    study$truth <- vctrs::vec_rbind(
      F = truth_of_paths(paths_of(women), study), M = truth_of_paths(paths_of(men), study),
      "F-M" = data.frame(effect = "y", component = c("rG", "rC"), value = c(men$rG, men$rC)),
      .names_to = "group"
    )
    study
  })
}

# Twins' sexes are dealt out evenly, so that a small study has every kind of pair.
draw_maleness <- function(people, opposite) {
  is_twin <- people$zyg != "sib"
  set <- group_index(people$fam[is_twin])
  is_dz <- people$zyg[is_twin][!duplicated(set)] == "DZ"
  is_mixed <- is_dz & diff(c(0, floor(cumsum(is_dz) * opposite + 0.5))) > 0
  turn <- ifelse(is_mixed, cumsum(is_mixed), cumsum(!is_mixed))
  is_male <- stats::runif(nrow(people)) < 0.5
  replace(is_male, is_twin, (turn[set] + is_mixed[set] * sequence(tabulate(set))) %% 2 == 0)
}

# The settings of a standard normal variable that has twin shares of its own, and the `others`.
companion_settings <- function(given, h2, c2, others, arg) {
  # Once one share is given, a default for the other could only get in its way.
  if (any(c("h2", "c2") %in% names(given))) h2 <- c2 <- 0
  correlations <- list(rG = c(0, -1, 1), rC = c(0, -1, 1), rE = c(0, -1, 1))
  ranges <- c(others, list(h2 = c(h2, 0, 1), c2 = c(c2, 0, 1)), correlations)
  settings <- with_unique_share(feature_settings(given, ranges, arg), arg)
  settings$paths <- sqrt(c(settings$h2, settings$c2, 0, settings$e2))
  settings$links <- c(settings$rG, settings$rC, 0, settings$rE)
  settings
}

draw_companion <- function(settings, factors, people) {
  drop(draw_correlated(factors, settings$links, people) %*% settings$paths)
}

moderator_feature <- function(given, basis) {
  slopes <- lapply(c(a = 0, c = 0, d = 0, e = 0, mean = 0), c, -Inf, Inf)
  settings <- companion_settings(given, 0, 1, slopes, "moderator")
  change <- basis$sd[1] * unlist(settings[c("a", "c", "d", "e")], use.names = FALSE)
  list(values = function(study) {
    factors <- draw_factors(study$people)
    m <- draw_companion(settings, factors, study$people)
    study$people$m <- m
    study$latent <- t(
      basis$mean + factors %*% paths_of(basis) + m * (settings$mean + factors %*% change)
    )
    study$truth <- vctrs::vec_rbind(!!!lapply(c(-1, 0, 1), function(m) {
      data.frame(m, truth_of_paths(paths_of(basis) + m * change, study))
    }))
    study
  })
}

exposure_feature <- function(given, basis) {
  others <- list(
    effect = c(0, -Inf, Inf), prevalence = c(NA, 1e-6, 1 - 1e-6), reliability = c(1, 0.01, 1)
  )
  settings <- companion_settings(given, 0.5, 0.2, others, "exposure")
  if (!is.na(settings$prevalence) && settings$reliability < 1) {
    abort_heritwin("{.arg exposure} takes {.arg prevalence} or {.arg reliability}, not both.")
  }
  list(values = function(study) {
    factors <- draw_factors(study$people)
    x <- draw_companion(settings, factors, study$people)
    if (!is.na(settings$prevalence)) x <- as.integer(x > -stats::qnorm(settings$prevalence))
    study$people$x <- x
    if (settings$reliability < 1) {
      study$people$x <- x + stats::rnorm(length(x), 0, sqrt(1 / settings$reliability - 1))
    }
    study$latent <- t(basis$mean + factors %*% paths_of(basis) + settings$effect * x)
    study$truth <- exposure_truth(settings, paths_of(basis))
    study
  })
}

# A slope is that of the differences between two people: strangers, DZ twins or MZ twins. To the
# causal effect it adds the covariance of the factors that the two do not share.
exposure_truth <- function(settings, trait_paths) {
  shared <- unname(rbind(0, relation_weights[c("DZ", "MZ"), c("A", "C", "D", "E")]))
  covariance <- drop((1 - shared) %*% (settings$paths * settings$links * trait_paths))
  variance <- drop((1 - shared) %*% settings$paths^2)
  if (!is.na(settings$prevalence)) {
    threshold <- stats::qnorm(settings$prevalence)
    covariance <- covariance * stats::dnorm(threshold)
    variance <- vapply(1 - variance, chance_of_only_first, 0, threshold)
  }
  data.frame(
    effect = "x", component = cotwin_comparisons, value = settings$effect + covariance / variance
  )
}

# That of two standard normal values with the correlation `r`, only the first passes the threshold.
# It is twice Owen's T function.
chance_of_only_first <- function(r, threshold) {
  integrand <- function(x) exp(-threshold^2 * (1 + x^2) / 2) / (1 + x^2)
  stats::integrate(integrand, 0, sqrt((1 - r) / (1 + r)))$value / pi
}
