# Records the peers' fits of scores, probands and relatives' effects: OpenMx's, and those of
# likelihoods that are written out here. It needs the package mvtnorm, and takes a minute.
#
#   Rscript tools/fixtures-designs.R

library(heritwin)
source("inst/bench/openmx.R")
source("inst/bench/openmx-designs.R")
source("tests/testthat/helper-designs.R")
studies <- design_studies()

by_openmx <- function(model) {
  fit <- openmx_run(openmx_run(model))
  c(coef(fit), loglik = -fit$output$minimum / 2)
}

maximise <- function(start, loglik, ...) {
  found <- stats::nlminb(
    start, function(p) -loglik(as.list(p)), ..., control = list(iter.max = 2000, eval.max = 4000)
  )
  stopifnot(found$convergence == 0)
  c(found$par, loglik = -found$objective)
}

twin_covariance <- function(zyg, a, c, e) {
  a * (0.5 + 0.5 * pmax(tcrossprod(zyg == "MZ"), diag(length(zyg)))) + c + diag(e, length(zyg))
}

# A list of the families that are alike in `key`: one `example`, and all their values of `column`.
alike <- function(people, key, column = "y") {
  kind <- tapply(key, people$fam, paste, collapse = " ")
  lapply(split(people, kind[as.character(people$fam)]), function(own) {
    example <- own[own$fam == own$fam[1], ]
    list(example = example, values = matrix(own[[column]], ncol = nrow(example), byrow = TRUE))
  })
}

normal_loglik <- function(sets, mean, covariance) {
  sum(vapply(sets, function(set) {
    seen <- !is.na(set$values[1, ])
    sum(mvtnorm::dmvnorm(
      set$values[, seen, drop = FALSE], rep_len(mean, length(seen))[seen],
      covariance(set$example)[seen, seen, drop = FALSE], log = TRUE
    ))
  }, 0))
}

rated <- alike(studies$rated, paste(studies$rated$zyg, is.na(studies$rated$y)))
sibling <- maximise(c(a = 0.5, c = 0.1, e = 0.3, b = 0, mean = 0), function(p) {
  normal_loglik(rated, p$mean, function(family) {
    size <- nrow(family)
    effects <- solve(diag(size) - p$b * (1 - diag(size)))
    effects %*% twin_covariance(family$zyg, p$a, p$c, p$e) %*% t(effects)
  })
}, lower = c(0, 0, 0.05, -0.5, -1), upper = c(2, 2, 2, 0.2, 1))

# Children of twins at the equilibrium of assortment, with every link through a marriage. Each adult
# has x and the genes of y.
children_covariance <- function(family, p) {
  total <- p$a + p$c + p$e
  own <- matrix(c(total, p$ag, p$ag, p$g), 2)
  genes <- matrix(c(p$a, p$ag, p$ag, p$g), 2)
  alike <- p$r / total * tcrossprod(genes[, 1])
  between <- if (family$zyg[1] == "MZ") genes else (genes + alike) / 2
  twins <- diag(2) %x% own + (1 - diag(2)) %x% (between + diag(c(p$c, 0)))
  choice <- p$r / total * cbind(own[, 1], 0)
  adults <- rbind(diag(4), diag(2) %x% choice)
  adults <- adults %*% twins %*% t(adults) +
    diag(c(0, 0, 1, 1)) %x% (own - choice %*% own %*% t(choice))
  parents <- diag(2)[c(1, 1, 2, 2), c(1, 2, 1, 2)]
  seen <- rbind(diag(4) %x% t(c(1, 0)), parents %x% t(c(p$p, 0.5)))
  rest <- diag(2) %x% (p$cy + diag((p$g - alike[2, 2]) / 2 + p$ey, 2))
  seen %*% adults %*% t(seen) + diag(c(0, 1)) %x% rest
}

assorted <- transform(studies$assorted, value = ifelse(is.na(x), y, x))
assorted <- alike(assorted, assorted$zyg, "value")
assortment <- maximise(
  c(
    a = 0.5, c = 0.2, e = 0.3, ag = 0.2, g = 0.5, cy = 0.2, ey = 0.3, p = 0.2, r = 0.3, x = 0, y = 0
  ),
  function(p) {
    normal_loglik(assorted, rep(c(p$x, p$y), each = 4), function(x) children_covariance(x, p))
  },
  lower = c(0, 0, 0.1, -0.4, 0, 0, 0, -1, -0.6, -1, -1)
)

box <- function(lower, upper, covariance) {
  limits <- pmin(pmax(cbind(lower, upper), -12), 12)
  mvtnorm::pmvnorm(limits[, 1], limits[, 2], sigma = covariance, algorithm = mvtnorm::Miwa())[1]
}

# A binary or ordered `column`, whose highest threshold gives the population its prevalence.
recruited <- function(people, column, is_marked) {
  people$level <- as.integer(factor(people[[column]]))
  is_case <- if (is_marked) people$proband else people$ill
  sets <- alike(people, paste(people$zyg, people$level, people$male, is_case), "level")
  is_ordered <- max(people$level) > 2
  start <- c(a = 0.5, c = 0.2, slope = 0.4, gap = 0.8)[seq_len(3 + is_ordered)]
  maximise(start, lower = c(0, 0, -1, 0.1), upper = c(1, 1, 1.5, 2), function(p) {
    if (p$a + p$c > 0.98) {
      return(-Inf)
    }
    top <- stats::uniroot(function(t) {
      mean(1 / pnorm(p$slope * people$male[is_case] - t)) - 1 / attr(people, "prevalence")
    }, c(0, 4), tol = 1e-12)$root
    cuts <- c(-Inf, top - p$gap, top, Inf)
    sum(vapply(sets, function(set) {
      family <- set$example
      mean <- p$slope * family$male
      covariance <- twin_covariance(family$zyg, p$a, p$c, 1 - p$a - p$c)
      own <- log(box(cuts[family$level] - mean, cuts[family$level + 1] - mean, covariance))
      nrow(set$values) * if (is_marked) {
        sum(own - pnorm(mean[family$proband] - top, log.p = TRUE))
      } else {
        own - log(1 - box(-Inf + mean, top - mean, covariance))
      }
    }, 0))
  })
}

clinic <- alike(studies$clinic, paste(studies$clinic$zyg, studies$clinic$proband))
start <- c(a = 0.5, c = 0.2, e = 0.3, mean = 0)
continuous <- maximise(start, lower = c(0, 0, 0.05, -2), function(p) {
  sum(vapply(clinic, function(set) {
    is_proband <- set$example$proband
    whole <- normal_loglik(list(set), p$mean, function(x) twin_covariance(x$zyg, p$a, p$c, p$e))
    sum(is_proband) * whole -
      sum(dnorm(set$values[, is_proband], p$mean, sqrt(p$a + p$c + p$e), log = TRUE))
  }, 0))
})

peers <- list(
  mr_doc = by_openmx(openmx_mr_doc(studies$one_way, c("pgs_x", "x", "y"))),
  mr_doc2 = by_openmx(openmx_mr_doc(studies$two_way, c("pgs_x", "pgs_y", "x", "y"))),
  children = by_openmx(openmx_children_of_twins(studies$children)),
  sibling = sibling, assortment = assortment, continuous = continuous,
  register = recruited(studies$register, "ill", FALSE),
  ordered = recruited(studies$register, "grade", FALSE),
  clinic = recruited(studies$clinic, "ill", TRUE)
)
print(peers, digits = 6)
saveRDS(peers, "tests/testthat/fixtures/designs.rds")
