# An analytic plan beside one fit by mets.
#
#   Rscript inst/bench/plan.R

library(heritwin)
source("inst/bench/timing.R")
data(twinbmi, package = "mets")

sizes <- seq(100, 1000, by = 100)
plan <- median_seconds(function() twin_plan(sizes, trials = sizes / 2, Rv = 1:10), times = 21)
solved <- median_seconds(function() {
  twin_plan(trials = sizes / 2, Rv = 1:10, h2 = 1:10 / 15, target = c(power_a = 0.8))
})
mets <- median_seconds(function() {
  mets::twinlm(bmi ~ age + gender, twinbmi, id = "tvparnr", zyg = "zyg", DZ = "DZ")
}, times = 3)
report("A plan of 1,000 designs", plan, "s")
report("The families needed in 1,000 designs", solved, "s")
large <- timed(twin_plan(1:100 * 50, trials = 2:101, Rv = 1:10))
report("A plan of 100,000 designs", large$seconds, "s")
report("One mets::twinlm fit of twinbmi", mets, "s")
report("mets / plan", mets / plan, "x")
