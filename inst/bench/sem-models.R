# Moderation, mean growth and large models by twin_sem(), beside hand-written OpenMx where lavaan
# cannot fit them. Neither side's time includes intervals unless it says so. Ours includes all of
# its starts.
#
#   Rscript inst/bench/sem-models.R

library(heritwin)
set.seed(1)
source("inst/bench/timing.R")
source("inst/bench/lavaan.R")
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

all_of <- function(traits, covariate) {
  stats::reformulate(covariate, str2lang(sprintf("cbind(%s)", toString(traits))))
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

people <- many_traits(3, 600)
report("summary() of three traits by sex with a moderator, 600 pairs", unit = "s", timed(
  summary(fit_sem(cbind(y1, y2, y3) ~ 1, people, group = "sex", moderator = ~age))
)$seconds)

for (count in c(10, 20, 40)) {
  traits <- paste0("y", seq_len(count))
  people <- many_traits(count, 2000)
  fit <- timed(fit_sem(all_of(traits, "1"), people))
  report(paste(count, "traits of 2,000 pairs: the fit"), fit$seconds, "s")
  report("  print()", timed(utils::capture.output(print(fit$value)))$seconds, "s")
  people <- with_gaps(people, traits)
  seconds <- timed(fit_sem(all_of(traits, "age"), people))$seconds
  report("  the fit with 10% missing and a covariate", seconds, "s")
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
