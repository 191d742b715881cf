# twin_sem() and genetic_cor() beside mets and OpenMx. Our times include the intervals.
#
#   Rscript inst/bench/sem.R

library(heritwin)
set.seed(1)
library(splines)
suppressMessages(library(mets))
source("inst/bench/timing.R")
source("inst/bench/openmx.R")
source("tests/testthat/helper-sem.R")
options(mc.cores = 1)

compare <- function(what, peer, own) {
  report(paste0(what, ": the peer"), peer, "s")
  report("  heritwin", own, "s")
  report("  times faster", peer / own)
}

data(twinbmi)
model <- bmi ~ zyg + ns(age, 3) * gender
compare(
  "twinbmi, twinlm(missing = TRUE)",
  median_seconds(function() {
    summary(twinlm(model, twinbmi, "tvparnr", "zyg", "DZ", missing = TRUE))
  }),
  median_seconds(function() heritability(twin_sem(model, twinbmi, "tvparnr", "zyg")))
)

# Synthetic, and of the size of the Human Connectome Project.
people <- sem_families(
  149, 250, exchangeable(0.35, 0.3, 37), 0,
  e = exchangeable(0.65, 0.1, 37), siblings = 2
)
traits <- paste0("y", 1:37)
people[traits][matrix(runif(37 * nrow(people)) < 0.005, ncol = 37)] <- NA
people$male <- as.double(people$sex == "M")
bivariate <- function(j) openmx_run(openmx_model(people, traits[j + 0:1], c("age", "male"), "ae"))
compare(
  "666 genetic correlations against 10 OpenMx fits", timed(lapply(1:10, bivariate))$seconds,
  median_seconds(function() genetic_cor(people, traits, "fam", "zyg", ~ age + male), 3)
)

for (pairs in c(1e5, 5e5)) {
  people <- sem_families(pairs / 2, pairs / 2)
  added <- added_megabytes(time <- timed(heritability(fit_sem(y1 ~ age + sex, people))))
  report(paste(format(2 * pairs, big.mark = ",", scientific = FALSE), "people"), time$seconds, "s")
  report("  memory beyond the input", added, "MB")
}
