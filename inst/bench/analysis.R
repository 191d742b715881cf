# Whole analyses on one core: a fit and all that a user asks of it, in seconds and in lavaan fits.
# The studies are synthetic, with 2,500 families, a quarter of which have a sibling. A report is
# timed on a new fit, and then again, when only its rendering is left to do.
#
#   Rscript inst/bench/analysis.R

library(heritwin)
set.seed(1)
source("inst/bench/timing.R")
source("inst/bench/lavaan.R")
source("tests/testthat/helper-sem.R")
options(mc.cores = 1)

yardstick <- median_seconds(lavaan_five_traits(with_gaps(five_trait_families(3000), five_traits)))
report("The yardstick, one lavaan fit", yardstick, "s")

people <- five_trait_families(2500, siblings = 1, with_siblings = 0.25)
people <- with_gaps(transform(people, ill1 = y1 > 1, ill2 = y2 > 1.1), five_traits)
fits <- alist(
  "Five traits" = fit_sem(cbind(y1, y2, y3, y4, y5) ~ age + sex, people),
  "Their common pathway" = fit_sem(cbind(y1, y2, y3, y4, y5) ~ age + sex, people, model = "common"),
  "Three traits by sex" = fit_sem(cbind(y1, y2, y3) ~ age, people, group = "sex"),
  "Two diagnoses" = fit_sem(cbind(ill1, ill2) ~ age + sex, people)
)
methods <- alist(
  print = capture.output(print(fit)), summary = summary(fit), plot = plot(fit),
  heritability = heritability(fit), genetic_cor = genetic_cor(fit), twin_paths = twin_paths(fit),
  twin_compare = twin_compare(fit)
)

# This loads what the methods need.
fit <- fit_sem(cbind(y1, y2) ~ 1, people[people$fam %% 10 == 0, ], type = "ae")
for (method in methods) suppressMessages(eval(method))
report_seconds <- function(fit) {
  timed(suppressMessages(twin_report(fit, file = tempfile(fileext = ".html"))))$seconds
}
invisible(report_seconds(fit))

for (name in names(fits)) {
  seconds <- c(
    fit = timed(fit <- eval(fits[[name]]))$seconds,
    vapply(methods, function(method) timed(suppressMessages(eval(method)))$seconds, 0)
  )
  report(name, sum(seconds), sprintf("s, %.1f yardsticks", sum(seconds) / yardstick))
  cat(" ", toString(sprintf("%s %.2f", names(seconds), seconds)), "\n")
  fit <- eval(fits[[name]])
  report("  the report of a new fit", report_seconds(fit), "s")
  report("  the same report again", report_seconds(fit), "s")
}
