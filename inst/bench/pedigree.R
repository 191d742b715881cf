# twin_sem() on large pedigrees, beside coxme::lmekin(). It needs the packages kinship2 and coxme.
# The pedigrees are real, from kinship2's Minnesota breast cancer study. The trait is synthetic.
#
#   Rscript inst/bench/pedigree.R

library(heritwin)
set.seed(1)
source("inst/bench/timing.R")
source("tests/testthat/helper-pedigree.R")
options(mc.cores = 1)
for (name in c("kinship2", "coxme")) loadNamespace(name)

data(minnbreast, package = "kinship2")
people <- with(minnbreast, data.frame(fam = famid, id, ma = motherid, pa = fatherid))
kinship <- timed(2 * kinship2::kinship(
  with(minnbreast, kinship2::pedigree(id, fatherid, motherid, sex, famid = famid))
))
people <- people[match(rownames(kinship$value), people$id), ]
people$age <- rnorm(nrow(people))
genes <- as.vector(rnorm(nrow(people)) %*% Matrix::chol(kinship$value))
people$y <- people$age + sqrt(0.5) * (genes + rnorm(nrow(people)))

# A fit remembers its last pedigree, so each timing follows a fit to another.
own_seconds <- function(data, type) {
  median(replicate(5, {
    fit_pedigree(y ~ age, data[data$fam == data$fam[1] & data$id < 100, ], type = "ae", zyg = NULL)
    timed(heritability(fit_pedigree(y ~ age, data, zyg = NULL, type = type)))$seconds
  }))
}
peer <- timed(coxme::lmekin(y ~ age + (1 | id), people, varlist = kinship$value, method = "ML"))
own <- own_seconds(people, type = "ae")
report("28,081 people in 426 pedigrees, AE: lmekin(), without intervals", peer$seconds, "s")
report("  its kinship matrix", kinship$seconds, "s")
report("  heritwin, from the ids to the intervals", own, "s")
report("  times faster than lmekin() alone", peer$seconds / own)
fit <- fit_pedigree(y ~ age, people, zyg = NULL, type = "ae")
report("  our log-likelihood less lmekin()'s", fit$loglik - peer$value$loglik)
report("  heritwin, ACE", own_seconds(people, type = "ace"), "s")

colony <- random_pedigrees(1, generations = 8, couples = 220, inbreeding = 0.5)
report(
  sprintf("One inbred pedigree of %d people, ACE", nrow(colony)),
  timed(heritability(fit_pedigree(y ~ age, colony, type = "ace")))$seconds, "s"
)
