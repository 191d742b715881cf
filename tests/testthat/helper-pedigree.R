# Synthetic pedigrees, and their likelihood written out directly.

# Each generation's couples are drawn from the one before, relatives included, or marry in. `set`
# numbers MZ twins, and everyone has a row.
random_pedigrees <- function(families, generations = 4, couples = 3, inbreeding = 0.3, seed = 1) {
  withr::local_seed(seed)
  people <- lapply(seq_len(families), function(fam) {
    ma <- pa <- set <- dz <- integer(2 * couples)
    sex <- rep(2:1, couples)
    last <- seq_along(sex)
    for (generation in seq_len(generations - 1)) {
      pick <- function(of, inside) {
        own <- last[sex[last] == of]
        if (inside && length(own) > 0) own[sample.int(length(own), 1)] else 0L
      }
      born <- integer()
      for (couple in seq_len(couples)) {
        inside <- sample(c(TRUE, generation == 1 || stats::runif(1) < inbreeding))
        parents <- c(pick(2, inside[1]), pick(1, inside[2]))
        sex <- c(sex, (2:1)[parents == 0])
        parents[parents == 0] <- length(ma) + seq_len(sum(parents == 0))
        children <- length(sex) + seq_len(sample(2:4, 1))
        sex[children] <- sample(2, length(children), TRUE)
        ma[children] <- parents[1]
        pa[children] <- parents[2]
        set[children] <- dz[children] <- 0L
        kind <- if (sum(ma %in% parents[1]) == length(children)) sample(3, 1) else 3
        if (kind == 1) set[children[1:2]] <- children[1]
        if (kind == 1) sex[children[2]] <- sex[children[1]]
        if (kind == 2) dz[children[1:2]] <- 1L
        born <- c(born, children)
      }
      last <- born
    }
    table <- cbind(fam, id = seq_along(sex), ma, pa, sex, set, dz)
    replace(table, is.na(table), 0L)
  })
  people <- as.data.frame(do.call(rbind, people))
  people$zyg <- ifelse(people$set > 0, "MZ", ifelse(people$dz > 0, "DZ", NA))
  people$age <- stats::rnorm(nrow(people))
  for (trait in c("y", "y2")) {
    people[[trait]] <- unlist(lapply(split(people, people$fam), drop_genes))
  }
  people$y2 <- people$y2 + people$y / 2
  people[names(people) != "dz"]
}

drop_genes <- function(family) {
  genes <- stats::rnorm(nrow(family))
  for (i in which(family$ma > 0)) {
    genes[i] <- genes[i] * sqrt(0.5) + (genes[family$ma[i]] + genes[family$pa[i]]) / 2
    if (family$set[i] > 0) genes[i] <- genes[family$set[i]]
  }
  home <- stats::rnorm(nrow(family))[ifelse(family$ma > 0, match(family$ma, family$ma), family$id)]
  10 + family$age + 0.7 * genes + 0.45 * home + 0.55 * stats::rnorm(nrow(family))
}

# Of one family, by the tabular method.
direct_kernels <- function(family) {
  n <- nrow(family)
  a <- diag(n)
  for (i in which(family$ma > 0)) {
    before <- seq_len(i - 1)
    a[i, before] <- a[before, i] <- (a[family$ma[i], before] + a[family$pa[i], before]) / 2
    a[i, i] <- 1 + a[family$ma[i], family$pa[i]] / 2
    if (family$set[i] > 0) a[i, family$set[i]] <- a[family$set[i], i] <- a[i, i]
  }
  same <- function(x) outer(x, x, `==`) & x > 0 | diag(n) > 0
  home <- same(family$ma) | same(family$pa)
  for (step in 1:5) home <- home %*% home > 0
  list(A = a, C = home + 0, T = same(family$ma * !is.na(family$zyg)) + 0, E = diag(n))
}

direct_pedigree_loglik <- function(fit, people) {
  residuals <- as.matrix(
    people[colnames(fit$data$y)]
  ) - cbind(1, people$age) %*% matrix(coef(fit), 2)
  sum(vapply(split(seq_len(nrow(people)), people$fam), function(rows) {
    kernels <- direct_kernels(people[rows, ])[names(fit$components)]
    r <- c(residuals[rows, ])
    root <- chol(Reduce(`+`, Map(kronecker, fit$components, kernels))[!is.na(r), !is.na(r)])
    z <- backsolve(root, r[!is.na(r)], transpose = TRUE)
    sum(stats::dnorm(z, log = TRUE) - log(diag(root)))
  }, 0))
}

fit_pedigree <- function(formula, data, id = "fam", zyg = "zyg", ...) {
  twin_sem(formula, data, id, zyg, person = "id", mother = "ma", father = "pa", ...)
}

# Twins and their parents from a population that has chosen spouses by their traits for ten
# generations. Nothing here knows the equilibrium: the genes' variance grows as it will.
assorted_population <- function(families, r = 0.4) {
  mate <- function(trait) {
    sides <- split(seq_along(trait), seq_along(trait) %% 2)
    wish <- function(at) {
      order(sqrt(r) * scale(trait[at]) + stats::rnorm(length(at), 0, sqrt(1 - r)))
    }
    lapply(sides, function(at) at[wish(at)])
  }
  genes <- stats::rnorm(2 * families, 0, sqrt(0.5))
  trait <- genes + stats::rnorm(2 * families, 0, sqrt(0.5))
  children <- function(couples, is_mz) {
    own <- matrix(stats::rnorm(2 * families, 0, 0.5), families)
    own[is_mz, 2] <- own[is_mz, 1]
    genes <- own + (genes[couples[[1]]] + genes[couples[[2]]]) / 2
    home <- stats::rnorm(families, 0, sqrt(0.15))
    list(genes = genes, trait = genes + home + stats::rnorm(2 * families, 0, sqrt(0.35)))
  }
  for (generation in 1:10) {
    born <- children(mate(trait), FALSE)
    shuffled <- sample(2 * families)
    genes <- born$genes[shuffled]
    trait <- born$trait[shuffled]
  }
  couples <- mate(trait)
  is_mz <- seq_len(families) %% 2 == 0
  twins <- children(couples, is_mz)
  structure(
    data.frame(
      fam = seq_len(families), id = rep(1:4, each = families), ma = rep(0:1, each = 2 * families),
      pa = rep(c(0, 2), each = 2 * families),
      zyg = c(rep(NA, 2 * families), rep(ifelse(is_mz, "MZ", "DZ"), 2)),
      y = c(trait[unlist(couples)], twins$trait)
    ),
    variances = c(stats::var(c(twins$genes)), stats::var(c(twins$trait)))
  )
}
