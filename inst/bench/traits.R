# The analyses of a table of traits, at large sizes. The data are synthetic, and 3% of the values
# are missing.
#
#   Rscript inst/bench/traits.R

library(heritwin)
source("inst/bench/timing.R")
set.seed(1)

study <- function(pairs, traits) {
  people <- twin_simulate(pairs / 2, pairs / 2, sex = TRUE)
  people$age <- runif(pairs, 20, 40)[people$fam]
  y <- people$y + matrix(rnorm(2 * pairs * traits), ncol = traits)
  data.frame(people, replace(y, runif(length(y)) < 0.03, NA))
}
first <- function(count) paste0("X", seq_len(count))
seconds <- function(what, code) report(what, timed(code)$seconds, "s")

invisible(twin_falconer(study(100, 2), first(2), "fam", "zyg", ~age))
long <- study(50000, 6)
wide <- study(1000, 1000)
for (data in list(long, wide)) {
  traits <- grep("^X", names(data), value = TRUE)
  size <- sprintf("%d traits of %d pairs", length(traits), nrow(data) / 2)
  seconds(paste("twin_falconer(),", size), twin_falconer(data, traits, "fam", "zyg", ~ age + sex))
  seconds(paste("twin_describe(),", size), twin_describe(data, traits, "fam", "zyg", ~age, "sex"))
}
seconds("twin_factors(), 150 traits of 2,000 people", twin_factors(wide, first(150), 1))
