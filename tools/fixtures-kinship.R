# Saves kinship2's coefficients and coxme's fit for the tests' synthetic pedigrees.
#
#   Rscript tools/fixtures-kinship.R

source("tests/testthat/helper-pedigree.R")
people <- random_pedigrees(8, generations = 5, couples = 4, seed = 7)
twins <- people[people$set > 0 & people$set != people$id, ]
kinship <- kinship2::kinship(with(people, kinship2::pedigree(
  id, pa, ma, sex,
  famid = fam, relation = cbind(twins$set, twins$id, 1, twins$fam)
)))
people$key <- paste0(people$fam, "/", people$id)
kinship <- kinship[people$key, people$key]
# coxme needs a definite matrix, so MZ twins enter as one genotype.
genotype <- paste0(people$fam, "/", ifelse(people$set > 0, people$set, people$id))
fit <- coxme::lmekin(
  y ~ age + (1 | genotype), cbind(people, genotype),
  varlist = 2 * kinship[unique(genotype), unique(genotype)], method = "ML"
)
saveRDS(version = 2, compress = "xz", file = "tests/testthat/fixtures/kinship.rds", list(
  people = people, loglik = fit$loglik, variances = c(unlist(fit$vcoef), fit$sigma^2),
  kinship = lapply(split(people$key, people$fam), function(keys) as.matrix(kinship[keys, keys])),
  versions = sapply(c("kinship2", "coxme"), function(name) format(utils::packageVersion(name)))
))
