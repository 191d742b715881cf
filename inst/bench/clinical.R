# Ordered, binary and timed traits beside mets.
#
#   Rscript inst/bench/clinical.R

library(heritwin)
suppressMessages(library(mets))
source("inst/bench/timing.R")
source("tests/testthat/helper-sem.R")
source("tests/testthat/helper-clinical.R")
options(mc.cores = 1)

beside <- function(what, peer, own) {
  report(what, own, "s")
  report("  the peer", peer, "s")
  report("  times faster", peer / own)
}

data(twinstut, prt)
twinstut$zyg <- factor(sub("os", "dz", twinstut$zyg))
model <- stutter ~ sex + age
beside(
  "twinstut with intervals, beside bptwin()",
  median_seconds(function() summary(bptwin(model, twinstut, "tvparnr", "zyg", "dz")), 3),
  median_seconds(function() heritability(twin_sem(model, twinstut, "tvparnr", "zyg", type = "ace")))
)

ages <- c(70, 80, 85, 90, 95)
beside(
  "prt at five ages with intervals, beside bptwin.time()",
  median_seconds(times = 3, function() {
    bptwin.time(
      cancer ~ 1, prt, "id", zyg = "zyg", DZ = "DZ", type = "ace", breaks = ages,
      cens.formula = Surv(time, status == 0) ~ zyg
    )
  }),
  median_seconds(function() {
    heritability(twin_sem(Surv(time, status) ~ 1, prt, "id", "zyg", cause = 2, times = ages))
  })
)

for (size in 2:5) {
  people <- clinical_families(500, 500, traits = 1, siblings = size - 2, with_siblings = 1)
  seconds <- median_seconds(function() heritability(fit_sem(o1 ~ age, people, type = "ace")), 3)
  report(paste("An ordered trait in 1,000 families of", size, "with intervals"), seconds, "s")
}

for (pairs in c(1e3, 1e4, 1e5)) {
  people <- clinical_families(pairs / 2, pairs / 2, traits = 3)
  fit <- timed(fit_sem(cbind(o1, o2, o3) ~ age, people))
  count <- format(pairs, big.mark = ",", scientific = FALSE)
  report(paste("Three ordered traits and a covariate in", count, "pairs"), fit$seconds, "s")
  report("  print()", timed(utils::capture.output(print(fit$value)))$seconds, "s")
}

people <- clinical_families(2500, 2500, traits = 10)
items <- str2lang(paste0("cbind(", toString(paste0("o", 1:10)), ")"))
for (covariate in c("1", "age")) {
  seconds <- timed(fit_sem(reformulate(covariate, items), people, model = "common"))$seconds
  report(paste("A common pathway on ten ordered items in 5,000 pairs, ~", covariate), seconds, "s")
}
