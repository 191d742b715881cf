# twin_scan() beside OpenMx and a moment estimator, on synthetic data.
#
#   Rscript inst/bench/scan.R

library(heritwin)
source("inst/bench/timing.R")
source("inst/bench/openmx.R")
for (helper in c("sem", "pedigree")) source(sprintf("tests/testthat/helper-%s.R", helper))

# CPU seconds per trait.
trait_seconds <- function(y, people, covariates = ~age, ...) {
  timed(twin_scan(y, people, "fam", "zyg", covariates, ..., cores = 1))$seconds / ncol(y)
}
report_micro <- function(what, seconds) report(what, 1e6 * seconds, "microseconds")

# The two are timed in turn, so that a busy machine slows both.
beside_openmx <- function(traits, rounds, ...) {
  model <- openmx_model(people, traits, "age")
  round <- function(i) c(timed(openmx_run(model))$seconds, trait_seconds(...))
  seconds <- vapply(0:rounds, round, numeric(2))[, -1]
  report(sprintf("OpenMx, one ACE fit of %d trait(s)", length(traits)), median(seconds[1, ]), "s")
  report_micro("twin_scan(), per trait, with its robust test", median(seconds[2, ]))
  report("  times faster", median(seconds[1, ] / seconds[2, ]))
  invisible(median(seconds[2, ]))
}

# The least that a scan could do: Falconer's h2 from least-squares residuals, for all traits at
# once. It has no test or bounds, and needs complete pairs in adjacent rows.
moment_h2 <- function(y, people) {
  basis <- qr.Q(qr(cbind(1, people$age)))
  residuals <- y - basis %*% crossprod(basis, y)
  correlation <- function(zygosity) {
    first <- residuals[people$zyg == zygosity & people$member == 1, ]
    second <- residuals[people$zyg == zygosity & people$member == 2, ]
    2 * colSums(first * second) / colSums(first^2 + second^2)
  }
  2 * (correlation("MZ") - correlation("DZ"))
}

# Without a column of sexes, the default model is OpenMx's.
people <- sem_families(450, 450)
names(people)[names(people) == "sex"] <- "unused"
y <- scan_traits(people, 1001, r = 0.2)
people[c("y1", "iq")] <- y[, c(1, 1001)]
y <- y[, rep(1:1000, 60)]
plain <- beside_openmx("y1", 7, y, people)
report_micro("  R's sum() of the same values", median_seconds(function() sum(y), 3) / ncol(y))

some <- y[, 1:20000]
few <- y[, 1:3000]
# Each is timed in turn with a plain scan.
report_in_plain_scans <- function(what, values, ...) {
  round <- function(i) c(trait_seconds(values, people, ...), trait_seconds(y, people))
  seconds <- vapply(1:3, round, numeric(2))
  report_micro(what, median(seconds[1, ]))
  report("    in plain scans", median(seconds[1, ] / seconds[2, ]))
}
# In blocks that stay in the cache, which is its fastest.
blocks <- lapply(split(seq_len(ncol(some)), gl(ncol(some) / 100, 100)), function(j) some[, j])
seconds <- replicate(3, c(
  timed(lapply(blocks, moment_h2, people))$seconds / ncol(some), trait_seconds(y, people)
))
report_micro("  a vectorised moment estimator in R, without a test", median(seconds[1, ]))
report("    in plain scans", median(seconds[1, ] / seconds[2, ]))
report_in_plain_scans("  with REML", y, reml = TRUE)
report_in_plain_scans("  with pairs of opposite sex", y, sex = "unused")
report_in_plain_scans("  with intervals", some, intervals = TRUE)
report_in_plain_scans("  with normal scores", few, inverse_normal = TRUE)
report_in_plain_scans(
  "  with known errors", few, se = array(runif(length(few), 0.2, 0.5), dim(few))
)
report_in_plain_scans("  with 5% missing at random", replace(y, runif(length(y)) < 0.05, NA))
beside_openmx(c("y1", "iq"), 3, few, people, with = "iq")

# Siblings and pairs of opposite sex give the default model six components.
mixed <- sem_families(450, 450, siblings = 1, with_siblings = 0.3)
own <- scan_traits(mixed, 501, r = 0.2)
mixed$iq <- own[, 501]
report_micro(
  "  with siblings and pairs of opposite sex too", trait_seconds(own[, -501], mixed, with = "iq")
)

grid <- heritwin:::grid_edges(1:20000, c(25, 25, 32))
permuted <- function(...) trait_seconds(some, people, permutations = 1000, ...) / plain
report("1,000 permutations, in plain scans", permuted())
report("  with TFCE", permuted(cluster = "tfce", neighbours = grid))

people <- transform(sem_families(2500, 2500), sex = NULL)
y <- scan_traits(people, 200)[, rep(1:200, 10)]
for (sites in c(20, 200, 1000)) {
  people$site <- factor(people$fam %% sites)
  at_sites <- function(reml) trait_seconds(y, people, ~ age + site, reml = reml)
  report_micro(paste("10,000 people at", sites, "sites"), at_sites(FALSE))
  report_micro("  with REML", at_sites(TRUE))
}

pedigrees <- random_pedigrees(400, couples = 6)
y <- pedigrees$y + matrix(rnorm(nrow(pedigrees) * 210), ncol = 210)
seconds <- vapply(c(10, 210), function(count) {
  count * trait_seconds(
    y[, 1:count], pedigrees, type = "ae", person = "id", mother = "ma", father = "pa"
  )
}, 0)
report(sprintf("%d people in 400 pedigrees, AE: ten traits", nrow(pedigrees)), seconds[1], "s")
report_micro("  each further trait", diff(seconds) / 200)

people <- transform(sem_families(300, 300), sex = NULL)
y <- scan_traits(people, 1000)[, rep(1:1000, 100)]
run <- function(cores) twin_scan(y, people, "fam", "zyg", ~age, cores = cores)
report("100,000 traits of 1,200 people: memory beyond the input", added_megabytes(run(2)), "MB")
# Runs this short are noisy, so the two are timed in turn.
seconds <- replicate(7, vapply(1:2, function(cores) system.time(run(cores))[["elapsed"]], 0))
report("  one thread", median(seconds[1, ]), "s")
report("  two threads, times faster", median(seconds[1, ] / seconds[2, ]))
