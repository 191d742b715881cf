# The classifiers beside ranger, and identification in a large sample.
#
#   Rscript inst/bench/classify.R

library(heritwin)
source("inst/bench/timing.R")
traits <- hcp_measures$trait

twins <- hcp_synthetic[hcp_synthetic$zyg != "sib", ]
z <- scale(twins[traits])
first <- seq(1, nrow(twins), by = 2)
x <- abs(z[first, ] - z[first + 1, ])
zyg <- factor(twins$zyg[first])

ranger_split <- function() {
  train <- lapply(
    split(seq_along(zyg), zyg), function(rows) sample(rows, round(0.7 * length(rows)))
  )
  rows <- c(unlist(train), sample(train$DZ, length(train$MZ) - length(train$DZ), replace = TRUE))
  forest <- ranger::ranger(
    x = x[rows, ], y = zyg[rows], num.trees = 100, max.depth = 5, min.node.size = 1,
    probability = TRUE, importance = "impurity", oob.error = FALSE, num.threads = 1
  )
  predict(forest, x[-rows, ], num.threads = 1)
}

classify <- function(...) twin_classify(hcp_synthetic, traits, "fam", "zyg", cores = 1, ...)
# The machine's speed drifts, so they are timed in turn. With one tree, what is left is all but the
# forest: the data's checks, ridge and the univariate slopes.
seconds <- replicate(5, c(
  ours = timed(classify(permutations = 0, tuning = 0))$seconds,
  others = timed(classify(permutations = 0, tuning = 0, trees = 1))$seconds,
  theirs = 10 * timed(replicate(100, ranger_split()))$seconds
))
forests <- seconds["ours", ] - seconds["others", ]
report("1,000 ranger forests with predictions (100 are timed)", median(seconds["theirs", ]), "s")
report("1,000 forests with predictions", median(forests), "s")
report("  times faster", median(seconds["theirs", ] / forests))
report("1,000 splits, all three models", median(seconds["ours", ]), "s")
report("  times faster", median(seconds["theirs", ] / seconds["ours", ]))

report("The default call, with 999 permutations", timed(classify())$seconds, "s")
people <- 50000
values <- matrix(rnorm(people / 2 * 37), ncol = 37)[rep(seq_len(people / 2), each = 2), ]
large <- data.frame(
  fam = rep(seq_len(people / 2), each = 2), zyg = "MZ", values + rnorm(people * 37)
)
memory <- added_megabytes(run <- timed(twin_identify(large, names(large)[-(1:2)], "fam", "zyg")))
report("Co-twin identification among 50,000 people", run$seconds, "s")
report("  added peak memory", memory, "MB")
