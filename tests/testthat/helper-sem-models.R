# Synthetic twins for the models beyond plain ACE, and what is true of them.

# The fit that OpenMx and mets give.
fit_classic <- function(formula, data, ..., type = "ace", bounded = "matrices") {
  fit_sem(formula, data, ..., type = type, robust = FALSE, bounded = bounded)
}

four_traits <- cbind(y1, y2, y3, y4) ~ age

# Mediation: y1 acts on y3, partly through y2, and y4 stands apart.
mediation_syntax <- "y2 ~ a * y1 \n y3 ~ b * y2 + direct * y1 \n y1 ~~ 0 * y4 \n indirect := a * b"

mediation_labels <- replace(matrix(NA, 4, 4), c(2, 3, 7), c("first", "direct", "second"))

through_paths <- function(paths, variances) {
  effects <- solve(diag(nrow(paths)) - paths)
  effects %*% diag(variances) %*% t(effects)
}

# By model, the true A, C and E of four traits.
structure_truths <- local({
  shares <- c(a = 0.45, c = 0.25, e = 0.3)
  loadings <- c(0.8, 0.7, -0.6, 0.5)
  own <- list(a = c(0.6, 0.5, 0.4, 0.3), c = c(0.2, -0.4, 0.3, 0.4), e = c(0.3, 0.3, 0.4, 0.5))
  carried <- function(weight) weight * (row(diag(4)) == col(diag(4)) + 1)
  waves <- cbind(1, 0:3)
  list(
    common = lapply(shares, function(s) s * (tcrossprod(loadings) + diag(1.2 - loadings^2))),
    independent = Map(function(l, s) tcrossprod(l) + diag(0.5 * s, 4), own, shares),
    simplex = Map(shares, c(0.8, 0.7, 0.5), f = function(s, weight) {
      s * (through_paths(carried(weight), c(0.8, 0.4, 0.4, 0.4)) + diag(0.25, 4))
    }),
    growth = lapply(shares, function(s) {
      s * (waves %*% matrix(c(0.7, -0.05, -0.05, 0.12), 2) %*% t(waves) + diag(0.35, 4))
    }),
    mediation = lapply(list(a = c(6, 2, 3, 4), c = c(1, 4, 2, 2), e = c(3, 4, 3, 4)), function(v) {
      through_paths(replace(diag(0, 4), c(2, 3, 7), c(0.5, 0.2, 0.4)), v / 10)
    })
  )
})

structured_twins <- function(name, pairs = 300, ...) {
  rlang::exec(sem_families, pairs, pairs, !!!structure_truths[[name]], ...)
}

fit_structure <- function(name, people, formula = four_traits, ...) {
  fit_sem(formula, people, model = if (name == "mediation") mediation_syntax else name, ...)
}

# Standard normal A, C and E for each twin. Genes correlate by `r` across the sexes.
twin_factors_of <- function(people, r = 1) {
  first <- people$member == 1
  across <- ifelse(people$sex[first] == people$sex[!first], 1, r)
  shared <- ifelse(people$zyg[first] == "MZ", 1, 0.5) * across
  one <- stats::rnorm(sum(first))
  two <- shared * one + sqrt(1 - shared^2) * stats::rnorm(sum(first))
  list(
    a = as.vector(rbind(one, two)), c = stats::rnorm(sum(first))[people$fam],
    e = stats::rnorm(nrow(people))
  )
}

# The `variances` of A, C and E in women and in men.
sexed_twins <- function(mz = 400, dz = 800, r = 0.6, women = c(0.65, 0.1, 0.25),
                        men = c(1.4, 0.1, 0.5), seed = 1) {
  people <- sem_families(mz, dz, seed = seed)
  withr::local_seed(seed + 1e6)
  people$male <- as.double(people$sex == "M")
  paths <- sqrt(rbind(women, men))[people$male + 1, ]
  trait <- function() rowSums(paths * do.call(cbind, twin_factors_of(people, r)))
  people$y1 <- 0.3 * people$age + people$male + trait()
  people$y2 <- 0.5 * people$y1 + trait()
  people
}

# The moderator `m` is "shared" by co-twins, or else has some of the trait's "genes" or
# "environment". Each path is `paths` plus `slopes` times m.
moderated_twins <- function(pairs = 300, kind = "shared", paths = sqrt(c(0.5, 0.2, 0.3)),
                            slopes = c(0, 0, 0), effect = function(m) 0.3 * m, shape = identity,
                            seed = 1) {
  people <- sem_families(pairs, pairs, seed = seed)
  withr::local_seed(seed + 1e6)
  own <- twin_factors_of(people)
  other <- twin_factors_of(people)
  people$m <- switch(kind,
    shared = other$c,
    genes = (own$a + other$a + other$c + other$e) / 2,
    environment = (own$e + other$a + other$c + other$e) / 2
  )
  weights <- rep(paths, each = nrow(people)) + outer(people$m, slopes)
  people$y1 <- effect(people$m) + shape(rowSums(weights * do.call(cbind, own)))
  people
}

structure_peer_samples <- function() {
  samples <- sapply(names(structure_truths), structured_twins, simplify = FALSE, siblings = 1)
  samples <- lapply(samples, function(people) {
    people$y2[people$fam %% 7 == people$member] <- NA
    people
  })
  c(samples, list(
    sexes = sexed_twins(), shared = moderated_twins(slopes = c(0.15, -0.1, 0.05)),
    genes = moderated_twins(kind = "genes", slopes = c(0.15, 0, 0.1))
  ))
}

# At a point that is not the optimum.
expect_true_derivatives <- function(fit) {
  built <- rebuild_model(fit)
  spec <- sem_spec(built)
  at <- built$estimates + 0.05 * pseudo_uniform(length(built$estimates))
  exact <- sem_evaluate_cpp(spec, at)
  differences <- sapply(seq_along(at), function(j) {
    value <- function(step) unlist(sem_evaluate_cpp(spec, replace(at, j, at[j] + step))[1:2])
    unname(value(1e-5) - value(-1e-5)) / 2e-5
  })
  testthat::expect_equal(exact$gradient, differences[1, ], tolerance = 1e-5)
  testthat::expect_equal(exact$curvature, differences[-1, ], tolerance = 1e-4)
}
