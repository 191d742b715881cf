# Checks twin_scan()'s error rates on real brain measures, which the package does not ship.
#
#   Rscript tools/check-scan-qtim.R folder [scans]
#
# The folder holds qtim_brain_test.tsv and qtim_participants.tsv from QTIM (Strike et al., OpenNeuro
# ds004169). QTIM's zygosity is not public. Random labels make every discovery a false one.

library(heritwin)
source("inst/bench/timing.R")
arguments <- commandArgs(trailingOnly = TRUE)
read <- function(name) read.delim(file.path(arguments[1], name), na.strings = c("n/a", "NA", ""))
scans <- if (length(arguments) > 1) as.integer(arguments[2]) else 300

brain <- read("qtim_brain_test.tsv")
people <- merge(brain["participant_id"], read("qtim_participants.tsv"))
pairs <- Filter(function(x) nrow(x) == 2 && x$sex[1] == x$sex[2], split(people, people$family_id))
people <- do.call(rbind, pairs)
y <- as.matrix(brain[match(people$participant_id, brain$participant_id), -1])
rownames(y) <- NULL

set.seed(1)
errors <- replicate(scans, {
  people$zyg <- rep(sample(rep_len(c("MZ", "DZ"), length(pairs))), each = 2)
  scan <- function(...) {
    suppressWarnings(tidy(twin_scan(y, people, "family_id", "zyg", ~ age + sex, ..., cores = 1)))
  }
  default <- scan(permutations = 199)
  found <- list(default$p_fdr, scan(robust = FALSE)$p_fdr, default$p_fwe)
  vapply(found, function(p) any(p <= 0.05, na.rm = TRUE), TRUE)
})
report("Same-sex pairs", length(pairs))
report("Scans with an FDR discovery", 100 * mean(errors[1, ]), "%")
report("  with robust = FALSE", 100 * mean(errors[2, ]), "%")
report("Scans with a family-wise discovery", 100 * mean(errors[3, ]), "%")

# Whatever the labels, the reliability should be near the rescans' plain correlation.
again <- read("qtim_brain_retest.tsv")
people <- merge(brain["participant_id"], read("qtim_participants.tsv"))
family <- factor(people$family_id)
people$zyg <- sample(c("MZ", "DZ"), nlevels(family), replace = TRUE)[family]
people$zyg[ave(seq_along(family), family, FUN = seq_along) > 2] <- "sib"
shared <- intersect(names(brain), names(again))
scan <- suppressWarnings(twin_scan(
  rbind(brain[shared], again[shared]), people, "family_id", "zyg",
  person = "participant_id"
))
print(scan)
first <- brain[match(again$participant_id, brain$participant_id), ]
fitted <- scan$table[!is.na(scan$table$reliability), ]
plain <- suppressWarnings(mapply(cor, first[fitted$trait], again[fitted$trait], "pairwise"))
gap <- median(abs(fitted$reliability - plain), na.rm = TRUE)
report("Reliability: median gap to the test-retest correlation", gap)
