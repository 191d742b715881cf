# Connectomes beside as many vertices, and the figures of scans that take least time. The data are
# synthetic. It needs about 3 GB of memory.
#
#   Rscript inst/bench/scan-arrays.R

library(heritwin)
source("inst/bench/scan-timing.R")
people <- twin_simulate(300, 300, seed = 1)
set.seed(1)
people$age <- rnorm(600)[people$fam]
traits <- matrix(rnorm(600 * 2000), 600)[people$fam, ] + rnorm(1200 * 2000)
scan_of <- function(y, ...) timed(twin_scan(y, people, "fam", "zyg", ~age, ..., cores = 1))

numbers <- matrix(sample(2000, 400^2, replace = TRUE), 400)
numbers[upper.tri(numbers)] <- t(numbers)[upper.tri(numbers)]
y <- traits[, numbers]
dim(y) <- c(1200, 400, 400)
added <- added_megabytes(edges <- scan_of(y, 1000, 1, cluster = "mass"))
report("400 nodes in 1,200 people, network-based statistic", edges$seconds, "s")
report("  the array", object.size(y)[1] / 2^20, "MB")
report("  memory added", added, "MB")

y <- traits[, numbers[lower.tri(numbers)]]
corner <- which(1:79800 %% 300 != 0 & 1:79800 <= 79500)
mesh <- cbind(corner, corner + rep(c(1, 300, 301), each = length(corner)))
vertices <- scan_of(y, 1000, 1, cluster = "tfce", neighbours = mesh)
report("79,800 vertices with TFCE", vertices$seconds, "s")
report("  the connectomes take, in times as long", edges$seconds / vertices$seconds)

y <- traits[, sample(2000, 91282, replace = TRUE)]
plain <- scan_of(y)
report("A plain scan of 91,282 traits in memory", plain$seconds, "s")
for (type in c("traits", "shares", "qq")) report_figure_time(type, plain$value, type)
y <- y[, seq_len(302^2)]
dim(y) <- c(1200, 302, 302)
grid <- scan_of(y)
report("The same as a grid of 302 x 302", grid$seconds, "s")
report_figure_time("grid", grid$value)
report_figure_time("matrix of 400 nodes", edges$value)
