# twin_sem() on a synthetic genomic relatedness matrix, beside gaston::lmm.aireml(). Both use REML
# and one thread. It needs the package gaston. The arguments are the numbers of people.
#
#   Rscript inst/bench/matrix.R 1000 3000 10000

library(heritwin)
source("inst/bench/timing.R")
options(mc.cores = 1)
invisible(loadNamespace("gaston"))
RcppParallel::setThreadOptions(1)
set.seed(1)

# Unrelated people's matrix is the identity plus noise, here that of ten markers a person. Drawing
# the markers themselves would take far longer than either fit.
synthetic_study <- function(size) {
  noise <- matrix(rnorm(size^2, sd = sqrt(1 / (20 * size))), size)
  related <- noise + t(noise)
  # The first terms of the root of 1 + x / 2, for a heritability of 0.5.
  z <- rnorm(size)
  once <- drop(related %*% z)
  people <- data.frame(id = paste0("p", seq_len(size)), age = rnorm(size))
  people$y <- people$age + z + once / 4 - drop(related %*% once) / 32
  diag(related) <- diag(related) + 1
  dimnames(related) <- list(people$id, people$id)
  list(people = people, related = related)
}

# A fit remembers its last matrix, so each round has a new one.
one_round <- function(size) {
  study <- synthetic_study(size)
  own <- timed(heritability(
    twin_sem(y ~ age, study$people, person = "id", relatedness = study$related, reml = TRUE)
  ))
  peer <- timed(gaston::lmm.aireml(
    study$people$y, cbind(1, study$people$age), study$related, verbose = FALSE
  ))
  genetic <- peer$value$tau * mean(diag(study$related))
  c(
    own = own$seconds, peer = peer$seconds,
    difference = abs(own$value$estimate[1] - genetic / (genetic + peer$value$sigma2))
  )
}

invisible(replicate(2, one_round(600)))
sizes <- as.integer(commandArgs(trailingOnly = TRUE))
for (size in if (length(sizes) > 0) sizes else c(1000, 3000)) {
  rounds <- replicate(if (size <= 1000) 7 else if (size <= 3000) 2 else 1, one_round(size))
  report(sprintf("%d people: lmm.aireml(), without intervals", size), median(rounds["peer", ]), "s")
  report("  heritwin, from the matrix to the intervals", median(rounds["own", ]), "s")
  report("  times faster", median(rounds["peer", ] / rounds["own", ]))
  report("  largest difference in h2", max(rounds["difference", ]))
}
