# Prints the rows of twin_sem() and genetic_cor() in the methods page's table of error rates.
#
#   Rscript tools/error-rates-sem.R

library(heritwin)
options(mc.cores = 1, cli.progress_show_after = Inf)
helpers <- new.env(parent = asNamespace("heritwin"))
invisible(testthat::source_test_helpers("tests/testthat", helpers))

rows <- alist(
  "No genes; log-normal" = gene_studies(400, 300, 300, trait_shapes$lognormal),
  "No genes; outliers" = gene_studies(400, 300, 300, trait_shapes$outliers),
  "No genes; counts" = gene_studies(400, 300, 300, trait_shapes$counts),
  "No genes; floored" = gene_studies(400, 300, 300, trait_shapes$floored),
  "Heritable; log-normal" = h2_miss_studies(400, 300, 300, trait_shapes$lognormal),
  "h2 is 0.25; normal" = !gene_studies(1000, 300, 300, identity, 0.25, 0.2),
  "A noisier scanner" = noisy_scanner_studies(600, 300, 300),
  "Twins closer than siblings" = closer_twin_studies(400, 300, 300),
  "No moderation; shared E" = moderation_studies(1000, null_moderators$environment),
  "No moderation; skewed" = moderation_studies(1000, null_moderators$skewed),
  "rG is 0, and rC 0.8" = rg_miss_studies(200, 300, 300)
)
for (name in names(rows)) {
  errors <- eval(rows[[name]], helpers)
  cat(name, nrow(errors), sprintf("%.1f%%\n", 100 * colMeans(errors)), sep = " | ")
}
