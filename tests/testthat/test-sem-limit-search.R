# The rise in deviance with a bivariate fit's rG held at `r`, by R's own optimiser on the roots of
# the variances. It starts from the estimate, and from next to no genetic variance in either trait.
rise_at_correlation <- function(fit, r) {
  built <- rebuild_model(fit)
  spec <- sem_spec(built)
  rows <- built$structure$table[parameter_row(built$structure$table), ]
  is_variance <- rows$lhs == rows$rhs
  genetic <- which(rows$component == "A" & is_variance)
  held <- which(rows$component == "A" & !is_variance)
  evaluate <- function(roots) {
    parameters <- replace(ifelse(is_variance, roots^2, roots), held, r * prod(roots[genetic]))
    sem_evaluate_cpp(spec, parameters)
  }
  gradient <- function(roots) {
    slopes <- evaluate(roots)$gradient
    own <- replace(slopes * ifelse(is_variance, 2 * roots, 1), held, 0)
    replace(own, genetic, own[genetic] + slopes[held] * r * rev(roots[genetic]))
  }
  start <- ifelse(is_variance, sqrt(abs(built$estimates)) + 0.02, built$estimates)
  lowest <- vapply(c(0, genetic), function(small) {
    stats::nlminb(
      replace(start, small, 0.01), function(roots) evaluate(roots)$deviance, gradient,
      lower = ifelse(is_variance, 0, -Inf), control = list(rel.tol = 1e-12)
    )$objective
  }, 0)
  min(lowest) - sem_evaluate_cpp(spec, built$estimates)$deviance
}

weak_genes <- function(seed, missing) {
  genes <- tcrossprod(sqrt(c(0.5, 0.1))) + diag(1e-3, 2)
  unique <- diag(c(0.3, 0.7))
  people <- sem_families(300, 300, genes, diag(0.2, 2), e = unique, siblings = 1, seed = seed)
  people[withr::with_seed(seed, stats::runif(nrow(people)) < missing), "y2"] <- NA
  people[withr::with_seed(-seed, stats::runif(nrow(people)) < missing), "y1"] <- NA
  fit_sem(cbind(y1, y2) ~ age + sex, people, type = "ace", robust = FALSE)
}

test_that("a correlation's limits hold where its variance may vanish, and beyond 1", {
  critical <- stats::qchisq(0.95, 1)
  # Missing values make the likelihood costly, and the search then runs on a surrogate.
  found <- do.call(rbind, Map(1:12, c(0, 0.15), f = function(seed, missing) {
    fit <- weak_genes(seed, missing)
    rg <- as.data.frame(genetic_cor(fit))[1, c("estimate", "lower", "upper")]
    if (is.na(rg$estimate)) {
      return(NULL)
    }
    for (limit in c(rg$lower, rg$upper)) {
      rise <- rise_at_correlation(fit, limit)
      if (abs(limit) < 1) expect_within(rise, critical, 5e-3)
      if (abs(limit) == 1 && rg$lower < rg$upper) expect_lt(rise, critical)
    }
    cbind(rg, may_vanish = share_of(heritability(fit), "h2", "lower")[2] == 0)
  }))
  expect_true(any(found$estimate == 1 & found$lower > 0 & found$lower < 1))
  expect_true(any(found$estimate < 1 & found$may_vanish & found$lower > 0))
})

test_that("the surrogate's limits are the same for any threads, and whatever else is asked", {
  shares <- heritability(weak_genes(1, 0.15), cores = 1)
  expect_identical(heritability(weak_genes(1, 0.15), cores = 2), shares)
  built <- rebuild_model(weak_genes(1, 0.15))
  alone <- profile_quantities(built, share_quantities(built)[4, ], 0.95, 1)
  expect_identical(alone$upper, shares$upper[4])
})
