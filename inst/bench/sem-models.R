# Pathway models, moderation and large models by twin_sem(), beside hand-written OpenMx. Neither
# side's time includes intervals unless it says so. Ours includes all of its starts.
#
#   Rscript inst/bench/sem-models.R [GFF.rda]
#
# With umx's GFF data the pathway models are fitted to those, and otherwise to synthetic data of the
# same size.

library(heritwin)
set.seed(1)
source("inst/bench/timing.R")
source("inst/bench/openmx.R")
source("inst/bench/openmx-structures.R")
source("inst/bench/openmx-means.R")
source("tests/testthat/helper-sem.R")
source("tests/testthat/helper-sem-means.R")
source("tests/testthat/helper-sem-models.R")
options(mc.cores = 1)

race <- function(what, model, call) {
  peer <- timed(openmx_run(model))
  own <- median_seconds(call)
  report(paste0(what, ": OpenMx"), peer$seconds, "s")
  report("  heritwin", own, "s")
  report("  times faster", peer$seconds / own)
  report("  log-likelihood, ours minus OpenMx's", call()$loglik + peer$value$output$minimum / 2)
}

many_traits <- function(count, pairs) {
  sem_families(
    pairs / 2, pairs / 2, exchangeable(0.45, 0.5, count), exchangeable(0.2, 0.4, count),
    e = exchangeable(0.35, 0.2, count)
  )
}

all_of <- function(traits) stats::reformulate("1", str2lang(sprintf("cbind(%s)", toString(traits))))

file <- commandArgs(trailingOnly = TRUE)
if (length(file) == 1) {
  traits <- c("gff", "fc", "qol", "hap", "sat", "AD")
  people <- umx_people(get(load(file)), "zyg_2grp", traits, c("_T1", "_T2"))
} else {
  traits <- paste0("y", 1:6)
  people <- many_traits(6, 3000)
  people[traits][matrix(runif(6 * nrow(people)) < 0.05, ncol = 6)] <- NA
}
spread <- vapply(people[traits], sd, 0, na.rm = TRUE)
pathways <- list(
  list("Common pathway", openmx_common(spread), "common", 1),
  list("Common pathway, three factors", openmx_common(spread, 3), "common", 3),
  list("Independent pathway", openmx_independent(spread), "independent", 1)
)
for (job in pathways) {
  race(job[[1]], openmx_model(people, traits, parts = job[[2]]), function() {
    fit_sem(all_of(traits), people, model = job[[3]], factors = job[[4]])
  })
}

slopes <- c(0.1, -0.05, 0.05)
people <- transform(moderated_twins(1000, slopes = slopes), square = m^2)
race("Moderation, 2,000 pairs", openmx_moderated(people, "y1", "m", c("m", "square")), function() {
  fit_sem(y1 ~ 1, people, moderator = ~m)
})
people <- moderated_twins(1850, "genes", slopes = slopes)
race("Bivariate, 3,700 pairs", openmx_moderated(people, c("m", "y1"), "m", NULL), function() {
  fit_sem(cbind(m, y1) ~ 1, people, moderator = ~m)
})
for (pairs in c(1e4, 1e5)) {
  people <- moderated_twins(pairs / 2, slopes = slopes)
  time <- timed(fit_sem(y1 ~ 1, people, moderator = ~m))$seconds
  report(
    paste("Moderation,", format(pairs, big.mark = ",", scientific = FALSE), "pairs"), time, "s"
  )
}

for (count in c(10, 20, 40)) {
  people <- many_traits(count, 2000)
  fit <- timed(fit_sem(all_of(paste0("y", seq_len(count))), people))
  report(paste(count, "traits of 2,000 pairs: the fit"), fit$seconds, "s")
  report("  print()", timed(utils::capture.output(print(fit$value)))$seconds, "s")
  if (count == 10) report("  genetic_cor()", timed(genetic_cor(fit$value))$seconds, "s")
}

people <- mean_twins(3000)
means <- free_cells(c("level", "slope"), c("one", "male", "pgs"))
growth <- openmx_mean_growth(
  people[names(people) != "sex"], paste0("w", 1:4), paste0("data.a", 1:4), means, c("male", "pgs")
)
growth <- omxSetParameters(growth, c("level_one", "slope_one"), values = c(10, 1))
race("Mean growth with two predictors and own ages, 3,000 pairs", growth, function() {
  eval(mean_calls$ages)
})
