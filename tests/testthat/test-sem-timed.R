fit_timed <- function(data, formula = Surv(time, status) ~ 1, times = c(60, 80), cause = 2, ...) {
  fit_sem(formula, data, times = times, cause = cause, ...)
}

test_that("with mets's choice of pairs, prt gives mets's figures", {
  prt <- peer_data("prt", "mets")
  peer <- read_fixture("clinical")$prt
  prt <- prt[prt$id %in% prt$id[duplicated(prt$id)], ]
  fit <- twin_sem(Surv(time, status) ~ 1, prt, "id", "zyg", cause = 2, times = 95)
  # Only pairs that were followed to their end, weighted by the chance of that.
  data <- fit$data
  ended <- follow_up_weights(data, data$traits[[1]]$cells, c(end = 1e3))$weights
  data$estimator$follow_up$weights[] <- ended
  expect_identical(sum(ended > 0), 2806L)
  theirs <- with_data(fit, data)
  expect_within(heritability(theirs)$estimate[1:2], peer$shares[c("A", "C"), 1], 0.01)
  found <- summary(theirs)$concordance$estimate
  expect_within(found[1], peer$mz["Marginal", 1], 0.002)
  expect_within(found[c(3, 7)], c(peer$mz[2, 1], peer$dz[2, 1]), 0.01)
  ours <- heritability(fit)[1, ]
  expect_lt(ours$upper - ours$lower, diff(peer$shares["A", 3:4]))
})

test_that("without censoring, each time is the model of a binary trait", {
  people <- transform(timed_families(600), time = age, status = 1 + case)
  fit <- fit_timed(people, Surv(time, factor(status, 0:2)) ~ sex)
  shares <- heritability(fit)
  expect_identical(shares$time, rep(c(60, 80), each = 6))
  plain <- heritability(fit_sem(case & age <= 80 ~ sex, people))
  expect_within(as.matrix(shares[7:12, 4:6] - plain[3:5]), 0, 1e-3)
})

test_that("the weights give the Aalen-Johansen risk of the survival package", {
  skip_if_not_installed("survival")
  people <- transform(timed_families(1000, "registry"), time = ceiling(time), entry = floor(entry))
  spells <- data.frame(entry = people$entry, exit = people$time, event = people$status > 0)
  weights <- stratum_weights(spells, spells, rep(1, nrow(people)), c(40, 70))$weights
  risk <- colMeans(weights * (people$status == 2 & outer(people$time, c(40, 70), `<=`)))
  peer <- survival::survfit(
    survival::Surv(entry, time, factor(status)) ~ 1, people, id = seq_along(time), se.fit = FALSE
  )
  expect_equal(risk, summary(peer, times = c(40, 70))$pstate[, 3])
})

test_that("shares, risks and concordances are recovered however twins are censored", {
  for (censoring in c("together", "apart", "registry")) {
    people <- timed_families(20000, censoring)
    fit <- fit_timed(people, Surv(entry, time, status) ~ 1, times = 80)
    shares <- heritability(fit, level = 0.999)[4:5, ]
    expect_true(all(shares$lower < c(0.7, 0.45) & c(0.7, 0.45) < shares$upper))
    table <- sem_concordance(fit, 0.95)
    expect_within(table$estimate[1], timed_risk(80), 0.015)
    expect_within(table$observed, table$estimate, 0.03)
    expect_true(all(0 < table$lower & table$lower < table$estimate & table$upper < 1))
  }
})

test_that("row order, units of time and the spelling of the status change nothing", {
  people <- timed_families(600, siblings = 1, with_siblings = 0.3)[-(1:3), ]
  fit <- fit_timed(people, type = "ae")
  other <- withr::with_seed(1, people[sample(nrow(people)), ])
  other$word <- c("Censored", "death", "cancer")[other$status + 1]
  monthly <- survival::Surv(12 * time, event = word) ~ 1
  other <- fit_timed(other, monthly, c(960, 720), "cancer", type = "ae")
  expect_equal(heritability(other)[4:6], heritability(fit)[4:6], tolerance = 1e-4)
  expect_identical(heritability(other)$effect[1], "cancer by 720")
  expect_identical(nobs(fit), nrow(people))
})

test_that("a timed fit is tested, grouped, printed and drawn", {
  people <- timed_families(3000)
  fit <- fit_timed(people, Surv(time, status) ~ sex, type = "ae")
  expect_identical(anova(update(fit, . ~ 1), fit)$df[1], 2L)
  expect_lt(anova(fit)$p.value[2], 1e-6)
  by_sex <- heritability(update(fit, . ~ 1, group = "sex", equal = "genes"))
  expect_within(share_of(by_sex, "h2"), 0.72, 0.15)
  expect_output(print(summary(fit)), "with the event \\(2\\), [0-9,]+ competing \\(1\\)")
  withr::local_pdf(NULL)
  for (type in c("shares", "risk", "concordance")) expect_silent(print(plot(fit, type)))
  drawn <- plot(fit, "risk")$data
  expect_within(drawn$estimate, timed_risk(drawn$time), 0.025)
})

test_that("those whose follow-up ends too soon are named, and not used then", {
  people <- timed_families(3000)
  people$young <- people$fam %% 4 == 0
  people$status[people$young & people$time > 70] <- 0
  people$time[people$young] <- pmin(people$time[people$young], 70)
  fit <- fit_timed(people, Surv(time, status) ~ young)
  expect_match(model_title(fit), "375 MZ pairs with young TRUE, at 80", all = FALSE)
  expect_identical(names(which(is.na(coef(fit)))), "event by 80:youngTRUE")
  expect_refusal(fit_timed(people[people$young, ]), "Too few people are followed until 80")
})

test_that("a status or a time that is unclear is refused", {
  people <- timed_families(200)
  expect_refusal(fit_timed(people, cause = NULL), "events .1. and .2., and .cause.")
  expect_refusal(fit_timed(people, cause = "cancer"), "events .1. and .2.")
  expect_refusal(fit_timed(people, Surv(time, 1 + (status > 0)) ~ 1), "none clearly means censored")
  expect_refusal(fit_timed(people, times = 0.1), "event by 0.1 is .no. for everyone")
  expect_refusal(fit_timed(people, Surv(-time, status) ~ 1), "0 or more")
  expect_refusal(fit_timed(people, Surv(time + 1, time, status) ~ 1), "no earlier than the entry")
  expect_refusal(fit_timed(people, model = "simplex"), "cannot be combined")
  expect_refusal(fit_sem(case ~ 1, people, cause = 2), "cause. applies to")
  fit <- fit_timed(people, times = NULL)
  expect_length(fit$data$traits, 3)
  expect_refusal(genetic_cor(fit), "time to an event has none")
  expect_refusal(simulate(fit), "time to an event has none")
  expect_refusal(plot(fit_sem(case ~ 1, people), "risk"), "needs a trait written as")
})

test_that("each time has its own variances, and no path runs between times", {
  fit <- fit_timed(timed_families(1000))
  paths <- twin_paths(fit, standardized = TRUE)
  expect_identical(paths$lhs, rep(c("event by 60", "event by 80"), 3))
  expect_identical(paths$rhs, paths$lhs)
  shares <- heritability(fit)
  shares <- shares[order(match(shares$component, c("h2", "c2", "e2")), na.last = NA), ]
  limits <- c("estimate", "lower", "upper")
  expect_within(as.matrix(paths[limits]), as.matrix(shares[limits]), 1e-3)
  expect_refusal(twin_describe(fit), "censoring.*summary")
})

test_that("a status is not guessed from the alphabet, and an absent cause is named", {
  status <- c("cancer", "dead", "well")
  expect_refusal(read_status(factor(status), "status", "dead"), "none clearly means censored")
  censored <- function(levels) read_status(factor(status, levels), "status", "dead")$labels$censored
  expect_identical(censored(c("well", "cancer", "dead")), "well")
  expect_identical(censored(c("", status)), "")
  expect_refusal(read_status(0:2, "status", 3), '"3", which is not an event.*events "1" and "2"')
  expect_refusal(read_status(0:2, "status", 0), '"0" is taken to mean censored')
})

test_that("the default times are the quartiles of the cases' times, on any scale", {
  people <- twin_simulate(400, 400, follow_up = list(risk = 0.4), seed = 1)
  people$year <- 1990 + people$time / 4
  fit <- fit_sem(Surv(year, status) ~ 1, people, cause = "disease", type = "ae")
  quartiles <- quantile(people$year[people$status == "disease"], 1:3 / 4, names = FALSE)
  expect_within(unique(heritability(fit)$time), quartiles, 0.025)
  expect_match(fit$census$choices$seen, "quartiles", all = FALSE)
})

test_that("frequency weights give the fit of the expanded data, with groups and delayed entry", {
  for (entry in c(0, 40)) {
    people <- twin_simulate(90, 90, follow_up = list(risk = 0.5, entry = entry), seed = 1)
    people$entry <- people$entry %||% 0
    people$cohort <- people$fam %% 2
    people$n <- 1 + people$fam %% 5
    copy <- sequence(people$n)
    expanded <- transform(people[rep(seq_len(nrow(people)), people$n), ], fam = paste(fam, copy))
    fit <- function(...) {
      fit_sem(Surv(entry, time, status) ~ 1, ..., cause = "disease", type = "ae", group = "cohort")
    }
    counted <- fit(people, weights = "n", weight_type = "frequency")
    whole <- fit(expanded)
    expect_equal(logLik(counted), logLik(whole), tolerance = 1e-6)
    expect_equal(heritability(counted), heritability(whole), tolerance = 1e-3)
    expect_identical(model_title(counted), model_title(whole))
  }
})
