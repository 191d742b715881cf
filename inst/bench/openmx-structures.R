# OpenMx scripts for structure among traits, sex limitation and moderation, as a twin researcher
# would write them. They build on openmx.R.

library(OpenMx)

# `k` takes the place of each # in the text.
openmx_algebra <- function(name, text, k = "") {
  mxAlgebraFromString(gsub("#", k, text), name = name)
}

# `make(k)` gives the matrices of one component, whose algebra is `formula`.
openmx_parts <- function(size, formula, make, ...) {
  own <- lapply(c("A", "C", "E"), function(k) c(make(k), openmx_algebra(k, formula, k)))
  c(unlist(own), mxMatrix("Zero", size, size, name = "D"), ...)
}

openmx_specifics <- function(k, spread, labels = NA) {
  mxMatrix(
    "Diag", length(spread), free = TRUE, values = 0.4 * spread, labels = labels,
    name = paste0("s", k)
  )
}

# The factors take their scale from E.
openmx_common <- function(spread, factors = 1) {
  size <- length(spread)
  start <- spread * matrix(0.3 + 0.2 * sin(seq_len(size * factors)^2), size) / sqrt(factors)
  openmx_parts(size, "L %*% (f# * f#) %*% t(L) + s# * s#", function(k) {
    c(
      mxMatrix("Diag", factors, free = k != "E", values = 1, name = paste0("f", k)),
      openmx_specifics(k, spread)
    )
  }, mxMatrix("Full", size, factors, TRUE, start, name = "L"))
}

openmx_independent <- function(spread) {
  openmx_parts(length(spread), "L# %*% t(L#) + s# * s#", function(k) {
    c(
      mxMatrix("Full", length(spread), 1, TRUE, 0.4 * spread, name = paste0("L", k)),
      openmx_specifics(k, spread)
    )
  })
}

openmx_simplex <- function(spread) {
  size <- length(spread)
  below <- row(diag(size)) == col(diag(size)) + 1
  openmx_parts(size, "solve(I - B#) %&% (n# * n#) + s# * s#", function(k) {
    c(
      mxMatrix("Full", size, size, below, 0.6 * below, name = paste0("B", k)),
      mxMatrix("Diag", size, free = TRUE, values = 0.4 * spread, name = paste0("n", k)),
      openmx_specifics(k, rep(mean(spread), size) / 2, paste0("specific", k))
    )
  }, mxMatrix("Iden", size, name = "I"))
}

openmx_growth <- function(spread) {
  size <- length(spread)
  openmx_parts(size, "Z %&% (p# %*% t(p#)) + s# * s#", function(k) {
    start <- mean(spread) * diag(c(0.4, 0.1))
    c(mxMatrix("Lower", 2, 2, TRUE, start, name = paste0("p", k)), openmx_specifics(k, spread))
  }, mxMatrix("Full", size, 2, values = cbind(1, seq_len(size) - 1), name = "Z"))
}

# Regressions among the traits. `labels` is a matrix that names the free ones, with causes in
# columns.
openmx_regressions <- function(spread, labels) {
  size <- length(spread)
  openmx_parts(
    size, "solve(I - R) %&% (s# * s#)", function(k) openmx_specifics(k, spread),
    mxMatrix("Iden", size, name = "I"),
    mxMatrix("Full", size, size, !is.na(labels), 0.1 * !is.na(labels), labels, name = "R")
  )
}

# Pairs whose covariance matrix has the blocks `first`, `second` and `across`.
openmx_pairs <- function(name, wide, traits, covariates, first, second, across) {
  columns <- function(names) as.vector(outer(names, 1:2, paste, sep = "_"))
  design <- rbind(NA, matrix(sprintf("data.%s", columns(covariates)), ncol = 2))
  mxModel(
    name, mxMatrix("Full", nrow(design), 2, values = 1, labels = design, name = "x"),
    openmx_algebra("mean", "t(cvectorize(twin.B %*% x))"), openmx_algebra("across", across),
    openmx_algebra("cov", sprintf("rbind(cbind(%s, across), cbind(t(across), %s))", first, second)),
    mxData(wide, "raw"), mxFitFunctionML(), mxExpectationNormal("cov", "mean", columns(traits))
  )
}

openmx_of_groups <- function(people, traits, covariates, groups, ...) {
  start <- cbind(
    colMeans(people[traits], na.rm = TRUE), matrix(0, length(traits), length(covariates))
  )
  mxModel(
    "twin", ..., groups, mxMatrix("Full", length(traits), ncol(start), TRUE, start, name = "B"),
    mxFitFunctionMultigroup(vapply(groups, function(group) group$name, ""))
  )
}

# Purcell's model. With two traits, the first is the moderator.
openmx_moderated <- function(people, traits, moderator, covariates) {
  size <- length(traits)
  people$definition <- people[[moderator]] - mean(people[[moderator]])
  wide <- openmx_wide(people, traits, c(covariates, "definition"))
  spread <- vapply(people[traits], sd, 0)
  paths <- unlist(lapply(c("A", "C", "E"), function(k) {
    c(
      mxMatrix("Lower", size, size, TRUE, diag(spread / sqrt(3), size), name = paste0("p", k)),
      mxMatrix("Full", size, size, row(diag(size)) == size, 0, name = paste0("b", k))
    )
  }))
  product <- function(k, i, j) {
    own <- sprintf("(twin.p%s + data.definition_%d * twin.b%s)", k, c(i, j), k)
    paste(own[1], "%*% t", own[2])
  }
  within <- function(i) paste(vapply(c("A", "C", "E"), product, "", i, i), collapse = " + ")
  groups <- lapply(c(TRUE, FALSE), function(mz) {
    across <- paste(if (mz) 1 else 0.5, "*", product("A", 1, 2), "+", product("C", 1, 2))
    name <- if (mz) "MZ" else "DZ"
    openmx_pairs(name, wide[wide$mz == mz, -1], traits, covariates, within(1), within(2), across)
  })
  openmx_of_groups(people, traits, covariates, groups, paths)
}

# Sex limitation by correlations. `people` has a 0/1 column `male`, which is also a covariate.
openmx_sexes <- function(people, traits, covariates, equal, type = "ace") {
  size <- length(traits)
  spread <- vapply(people[traits], sd, 0) / sqrt(3)
  wide <- openmx_wide(people, traits, covariates)
  parts <- unlist(lapply(c("A", "C", "E"), function(k) {
    absent <- mxMatrix("Zero", 2 * size, 2 * size, name = k)
    if (grepl(k, toupper(type))) openmx_sex_component(k, spread, equal) else absent
  }))
  block <- function(k, i, j) {
    sprintf("twin.%s[%d:%d, %d:%d]", k, i * size + 1, (i + 1) * size, j * size + 1, (j + 1) * size)
  }
  within <- function(i) paste(vapply(c("A", "C", "E"), block, "", i, i), collapse = " + ")
  kinds <- unname(split(wide, wide[c("mz", "male_1", "male_2")], drop = TRUE))
  groups <- lapply(kinds, function(own) {
    sexes <- c(own$male_1[1], own$male_2[1])
    shared <- vapply(c("A", "C"), block, "", sexes[1], sexes[2])
    across <- paste(if (own$mz[1]) 1 else 0.5, "*", shared[1], "+", shared[2])
    name <- paste0(if (own$mz[1]) "MZ" else "DZ", paste(sexes, collapse = ""))
    openmx_pairs(name, own[-1], traits, covariates, within(sexes[1]), within(sexes[2]), across)
  })
  openmx_of_groups(people, traits, covariates, groups, parts)
}

# One component, among the women's traits and then the men's.
openmx_sex_component <- function(k, spread, equal) {
  size <- length(spread)
  named <- function(prefix) paste0(prefix, k)
  if (equal == "none" && k == "A" || equal %in% c("none", "genes") && k == "E") {
    free <- lower.tri(diag(2 * size), TRUE) & (k == "A" | diag(2) %x% matrix(1, size, size) > 0)
    return(c(
      mxMatrix("Lower", 2 * size, 2 * size, free, diag(rep(spread, 2)), name = named("p")),
      openmx_algebra(k, "p# %*% t(p#)", k)
    ))
  }
  scales <- paste0("scale", if (equal != "shares") k, seq_len(size))
  c(
    mxMatrix("Lower", size, size, TRUE, diag(spread, size), name = named("p")),
    mxMatrix("Diag", size, size, equal != "variances", 1, scales, lbound = 0, name = named("m")),
    mxMatrix("Diag", size, size, equal %in% c("none", "genes"), 1, lbound = 0, name = named("f")),
    openmx_algebra(named("both"), "rbind(f# %*% p#, m# %*% p#)", k),
    openmx_algebra(k, "both# %*% t(both#)", k)
  )
}
