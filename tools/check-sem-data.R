# Checks twin_sem() and twin_scan() on public data that the package does not ship.
#
#   Rscript tools/check-sem-data.R folder [qtim] [umx]
#
# The folder holds GFF.rda and iqdat.rda from umx, and qtim_brain_test.tsv and qtim_participants.tsv
# from QTIM (Strike et al., OpenNeuro ds004169).

library(heritwin)
source("inst/bench/timing.R")
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], name)
wanted <- if (length(arguments) > 1) arguments[-1] else c("qtim", "umx")

if ("qtim" %in% wanted) {
  read <- function(name) read.delim(path(name), na.strings = c("n/a", "NA", ""))
  brain <- read("qtim_brain_test.tsv")
  people <- merge(brain["participant_id"], read("qtim_participants.tsv"))
  # QTIM's zygosity is not public. Random labels make the true heritability zero.
  set.seed(1)
  family <- factor(people$family_id)
  people$zyg <- sample(c("MZ", "DZ"), nlevels(family), replace = TRUE)[family]
  people$zyg[ave(seq_along(family), family, FUN = seq_along) > 2] <- "sib"
  scan <- twin_scan(
    brain, people, "family_id", "zyg", ~ age + sex,
    person = "participant_id", permutations = 199
  )
  print(scan)
  gaps <- vapply(split(scan$table, scan$table$trait), function(row) {
    people$trait <- brain[match(people$participant_id, brain$participant_id), row$trait]
    fit <- tryCatch(
      suppressWarnings(twin_sem(trait ~ age + sex, people, "family_id", "zyg")),
      heritwin_error = function(error) NULL
    )
    stopifnot(isTRUE(fit$converged) == (row$status == "ok"))
    if (row$status != "ok") {
      return(c(0, 0))
    }
    shares <- unlist(fit$components) / sum(unlist(fit$components))
    c(max(abs(shares - unlist(row[c("h2", "c2", "e2")]))), abs(fit$loglik - row$loglik))
  }, numeric(2))
  report("QTIM, scan against twin_sem(): largest gap in a share", max(gaps[1, ]))
  report("  in a log-likelihood", max(gaps[2, ]))
}

if ("umx" %in% wanted) {
  source("inst/bench/openmx.R")
  compare <- function(what, people, traits, covariates) {
    peer <- openmx_result(openmx_run(openmx_model(people, traits, covariates)))
    formula <- reformulate(c("1", covariates), str2lang(sprintf("cbind(%s)", toString(traits))))
    fit <- twin_sem(formula, people, "fam", "zyg", type = "ace")
    shares <- heritability(fit)
    shares <- shares$estimate[shares$component %in% c("h2", "c2", "e2")]
    report(paste0(what, ": log-likelihood minus OpenMx's"), fit$loglik - peer$loglik)
    report("  largest gap in a share", max(abs(shares - peer$shares[c("A", "C", "E"), ])))
  }
  ages <- paste0("IQ_age", 1:4)
  iq <- umx_people(get(load(path("iqdat.rda"))), "zygosity", ages, c("_T1", "_T2"))
  iq[ages][iq[ages] == -1] <- NA
  compare("iqdat, four ages", iq, ages, character())
  scales <- c("gff", "hap")
  members <- c("_T1", "_T2", "_Tb", "_Ts")
  gff <- umx_people(get(load(path("GFF.rda"))), "zyg_2grp", c(scales, "age"), members)
  compare("GFF with siblings, one scale", gff, scales[1], "age")
  compare("GFF with siblings, two scales", gff, scales, "age")

  source("inst/bench/openmx-structures.R")
  spread <- vapply(iq[ages], sd, 0, na.rm = TRUE)
  for (model in c("simplex", "growth")) {
    parts <- get(paste0("openmx_", model))(spread)
    peer <- openmx_result(openmx_run(openmx_model(iq, ages, parts = parts)))
    fit <- twin_sem(
      cbind(IQ_age1, IQ_age2, IQ_age3, IQ_age4) ~ 1, iq, "fam", "zyg",
      type = "ace", bounded = "matrices", model = model
    )
    report(paste0("iqdat, ", model, ": log-likelihood minus OpenMx's"), fit$loglik - peer$loglik)
  }

  # OpenMx stops at a local optimum of three common factors, so it starts from ours.
  scales <- c("gff", "fc", "qol", "hap", "sat", "AD")
  gff <- umx_people(get(load(path("GFF.rda"))), "zyg_2grp", scales, members[1:2])
  fit <- twin_sem(
    cbind(gff, fc, qol, hap, sat, AD) ~ 1, gff, "fam", "zyg",
    type = "ace", model = "common", factors = 3
  )
  paths <- split(twin_paths(fit), ~component)
  model <- openmx_model(gff, scales, parts = openmx_common(rep(1, 6), 3))
  model$L$values[] <- paths$all$estimate
  model$fE$free[] <- diag(3) > 0
  for (k in c("A", "C", "E")) {
    model[[paste0("f", k)]]$values <- diag(sqrt(paths[[k]]$estimate[1:3]))
    model[[paste0("s", k)]]$values <- diag(sqrt(paths[[k]]$estimate[4:9]))
  }
  peer <- openmx_result(openmx_run(model))
  report("GFF, three factors: log-likelihood minus OpenMx's", fit$loglik - peer$loglik)
}
