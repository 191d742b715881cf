traits <- if (is_slow_run()) 4000 else 500
studies <- if (is_slow_run()) 400 else 20
# The first design is that of the methods page, and the quick run has only the second.
designs_of <- function(...) if (is_slow_run()) list(...) else list(...)[2]

table_of <- function(y, people, ...) quick_scan(y, people, ..., na_codes = FALSE)$table

# f() with the default, and with the `classical` arguments.
both_ways <- function(f, classical) rbind(default = f(), classical = do.call(f, classical))

# The same for many studies, which `simulate()` makes and f() judges.
both_ways_by_study <- function(simulate, f, classical) {
  found <- lapply(seq_len(studies), function(study) {
    y <- simulate()
    both_ways(function(...) f(y, ...), classical)
  })
  do.call(cbind, found)
}

region_misses <- function(people, covariates, truth) {
  function(y, ...) is_missed(quick_scan(y, people, covariates, regions = TRUE, ...)$regions, truth)
}

test_that("less alike twins of opposite sex do not make traits heritable", {
  withr::local_seed(1)
  for (design in designs_of(c(300, 300, 300, 0.4, 0.2), c(120, 80, 200, 0.6, 0.35))) {
    people <- study_pairs(design[1], design[2], design[3])
    y <- study_traits(people, traits, design[4], design[4], design[5])
    rejects <- function(...) table_of(y, people, ~sex, ...)$p < 0.05
    expect_kept(both_ways(rejects, list(type = "ace")), "opposite sex")
    expect_within(mean(table_of(y, people)$rOS), design[5], 0.01)
    y <- study_traits(people, traits, 0.45, 0.325)
    expect_power_kept(both_ways(rejects, list(type = "ace")), "opposite sex", cost = 0.15)

    simulate <- function() study_traits(people, 20, design[4], design[4], design[5], 0.2)
    errors <- both_ways_by_study(simulate, region_misses(people, NULL, 0), list(type = "ace"))
    expect_kept(errors, "opposite sex, a region")
  }
})

test_that("less alike brothers and sisters make no twin environment", {
  withr::local_seed(12)
  people <- flat_families(250, 300, siblings = 2, with_siblings = 0.6)
  shared <- function(unit) matrix(stats::rnorm(max(unit) * traits / 4), max(unit))[unit, ]
  y <- 0.55 * shared(people$fam) + 0.5 * shared(group_index(people$fam, people$sex)) +
    0.7 * shared(seq_along(people$fam))
  errors <- both_ways(function(...) {
    with(table_of(y, people, intervals = TRUE, ...), t2_lower > 0 | h2_lower > 0)
  }, list(type = "acte"))
  expect_kept(errors, "brothers and sisters")
})

test_that("a likeness that pairs of opposite sex lack is no genetic correlation", {
  withr::local_seed(2)
  people <- study_pairs(150, 100, 250)
  errors <- both_ways_by_study(
    function() study_traits(people, 2, 0.6, 0.6, 0.2, overlap = 0.6),
    function(y, ...) table_of(y[, 2], cbind(people, iq = y[, 1]), with = "iq", ...)$p < 0.05,
    list(type = "ace")
  )
  expect_kept(errors, "opposite sex, with a behaviour")
})

test_that("genetic_cor() of a data frame has the same defaults", {
  withr::local_seed(11)
  row_of <- function(component, covariates) {
    function(y, ...) {
      data <- study_frame(people, y)
      table <- genetic_cor(data, c("y1", "y2"), "fam", "zyg", covariates, ..., cores = 1)
      as.data.frame(table)[table$component == component, ]
    }
  }
  people <- study_pairs(150, 100, 250)
  genetic <- row_of("rG", ~sex)
  errors <- both_ways_by_study(
    function() study_traits(people, 2, 0.6, 0.6, 0.2, overlap = 0.6),
    function(y, ...) with(genetic(y, ...), c(p < 0.05, lower > 0)), list(type = "ace")
  )
  expect_kept(errors[, c(TRUE, FALSE)], "genetic_cor(), opposite sex")
  expect_kept(errors["default", c(FALSE, TRUE), drop = FALSE], "its interval")

  # The noise is common to both traits, as that of motion is.
  people <- with_noisy_scanner(study_pairs(300, 300), c(0.25, 0.75))
  genetic <- row_of("rG", ~is_noisy)
  errors <- both_ways_by_study(
    function() study_traits(people, 2, 0.6, 0.6) + people$is_noisy * stats::rnorm(nrow(people)),
    function(y, ...) with(genetic(y, ...), c(p < 0.05, lower > 0)), list(robust = FALSE)
  )
  expect_kept(errors[, c(TRUE, FALSE)], "genetic_cor(), scanner")
  expect_kept(errors["default", c(FALSE, TRUE), drop = FALSE], "its interval")

  people <- with_sites(study_pairs(80, 80), 20)
  phenotypic <- row_of("rP", ~site)
  errors <- both_ways_by_study(
    function() study_traits(people, 2, 0.6, 0.3, overlap = 0.4),
    function(y, ...) is_missed(phenotypic(y, ...), 0.4), list(reml = FALSE)
  )
  expect_kept(`rownames<-`(errors, c("default", "ML")), "genetic_cor(), sites", 0.08)
})

test_that("many covariates bias neither the shares, nor the regions, nor the coefficients", {
  withr::local_seed(3)
  for (design in designs_of(c(75, 75, 20, 20), c(80, 120, 50, 6))) {
    people <- with_sites(study_pairs(design[1], design[2]), design[3], design[4])
    y <- study_traits(people, traits, 0.6, 0.3)
    scans <- lapply(list(default = NULL, classical = FALSE), function(reml) {
      quick_scan(y, people, ~ site + pc, intervals = TRUE, reml = reml)
    })
    by_scan <- function(f) t(vapply(scans, f, logical(traits)))
    expect_kept(by_scan(function(x) is_missed(x$table, 0.6, "h2_")), "covariates", 0.08)
    significant <- by_scan(function(x) abs(coef(x, "z")[, "pc1"]) > 1.96)
    expect_kept(`rownames<-`(significant, c("default", "ML")), "a null covariate")

    rejects <- function(...) table_of(y, people, ~ site + pc, ...)$p < 0.05
    y <- study_traits(people, traits, 0.4, 0.4)
    expect_kept(rbind(default = rejects()), "covariates, no genes")
    y <- study_traits(people, traits, 0.7, 0.45)
    expect_power_kept(both_ways(rejects, list(reml = FALSE)), "covariates")
  }
  # Of the two designs, only the last moves h2 under maximum likelihood where c2 may be negative.
  simulate <- function() study_traits(people, 25, 0.6, 0.3, overlap = 0.1)
  misses <- region_misses(people, ~ site + pc, 0.6)
  errors <- both_ways_by_study(simulate, misses, list(reml = FALSE))
  expect_kept(errors, "covariates, a region", 0.08)
})

test_that("many covariates do not lower Falconer's correlations", {
  withr::local_seed(10)
  for (design in designs_of(c(75, 75, 20, 20), c(80, 120, 50, 6))) {
    people <- with_sites(study_pairs(design[1], design[2]), design[3], design[4])
    data <- study_frame(people, study_traits(people, traits, 0.6, 0.3))
    truth <- c(h2 = 0.6, c2 = 0, e2 = 0.4, rMZ = 0.6, rDZ = 0.3)
    for (method in c("intraclass", "pearson")) {
      errors <- both_ways(function(...) {
        names <- paste0("y", seq_len(traits))
        fit <- twin_falconer(data, names, "fam", "zyg", ~ site + pc, method = method, ...)
        is_missed(heritability(fit), truth)
      }, list(reml = FALSE))
      own <- function(name) rep(names(truth), traits) == name
      expect_kept(errors[, own("rMZ")], paste("rMZ,", method), 0.08)
      expect_kept(errors["default", own("h2"), drop = FALSE], paste("h2,", method), 0.08)
    }
  }
})

test_that("many small sites can each have a variance", {
  withr::local_seed(4)
  for (design in designs_of(c(100, 100, 20), c(120, 130, 50))) {
    people <- with_sites(study_pairs(design[1], design[2]), design[3])
    for (spread in c(0, 0.4)) {
      scales <- exp(spread * stats::rnorm(design[3]))[people$site]
      y <- study_traits(people, traits, 0.6, 0.3) * scales
      errors <- both_ways(function(...) {
        is_missed(table_of(y, people, variance_by = "site", intervals = TRUE, ...), 0.6, "h2_")
      }, list(reml = FALSE))
      expect_kept(errors, paste("small sites, spread", spread), 0.08)
    }
  }
})

test_that("a noisier scanner that saw more DZ pairs moves no interval", {
  withr::local_seed(5)
  for (design in designs_of(c(300, 300, 0.35, 0.65), c(400, 250, 0.25, 0.55))) {
    people <- with_noisy_scanner(study_pairs(design[1], design[2]), design[3:4])
    noisy <- function(y, sd = 1) y + sd * people$is_noisy * stats::rnorm(length(y))
    excludes_0 <- function(...) table_of(y, people, ~is_noisy, intervals = TRUE, ...)$h2_lower > 0
    y <- noisy(study_traits(people, traits, 0.6, 0.6))
    expect_kept(both_ways(excludes_0, list(robust = FALSE)), "scanner")
    y <- noisy(study_traits(people, traits, 0.6, 0.6), 0.35)
    expect_kept(rbind(default = excludes_0()), "scanner, little noise")
    y <- study_traits(people, traits, 0.5, 0.35)
    expect_power_kept(both_ways(excludes_0, list(robust = FALSE)), "scanner")

    simulate <- function() noisy(study_traits(people, 20, 0.6, 0.6, overlap = 0.2))
    misses <- region_misses(people, ~is_noisy, 0)
    errors <- both_ways_by_study(simulate, misses, list(robust = FALSE))
    expect_kept(errors, "scanner, a region")
  }
})

test_that("a behaviour does not give a trait a component that it lacks", {
  withr::local_seed(6)
  people <- study_pairs(200, 200)
  tables <- lapply(seq_len(studies), function(study) {
    y <- study_traits(people, 5, 0.5, 0.25, overlap = 0.3)
    lapply(list(default = TRUE, classical = "matrices"), function(bounded) {
      people$iq <- y[, 1]
      table_of(y[, -1], people, with = "iq", intervals = TRUE, bounded = bounded)
    })
  })
  free <- vctrs::vec_rbind(!!!lapply(tables, `[[`, "default"))
  definite <- vctrs::vec_rbind(!!!lapply(tables, `[[`, "classical"))
  # An absent variance is estimated at 0 half of the time, as it is for one trait.
  expect_kept(rbind(default = free$c2, classical = definite$c2) > 1e-6, "c2 above 0", 0.52)
  expect_kept(rbind(default = is_missed(free, 0.3, "rG_")), "rG", 0.08)
  expect_kept(rbind(default = is_missed(free, 0.5, "h2_")), "h2 beside a behaviour", 0.08)
  expect_lte(max(abs(free[c("rG", "rG_lower", "rG_upper")]), na.rm = TRUE), 1)
})

test_that("rescans that are higher than first scans keep their reliability", {
  withr::local_seed(7)
  for (design in designs_of(c(300, 300, 300, 0.5), c(100, 150, 120, -0.8))) {
    people <- study_pairs(design[1], design[2])
    people$subject <- seq_len(nrow(people))
    rows <- c(people$subject, sample(nrow(people), design[3]))
    y <- sqrt(0.8) * study_traits(people, traits / 4, 0.7, 0.4)[rows, ]
    y <- y + sqrt(0.2) * stats::rnorm(length(y)) + design[4] * duplicated(rows)
    errors <- both_ways(function(...) {
      table <- table_of(y, people[rows, ], person = "subject", intervals = TRUE, ...)
      is_missed(table, 0.8, "reliability_")
    }, list(visit = FALSE))
    expect_kept(errors, "rescans", 0.08)

    visits <- split(study_frame(people[rows, ], y), duplicated(rows))
    names <- paste0("y", seq_len(ncol(y)))
    retest <- twin_reliability(visits[[1]], names, visits[[2]], "subject")$table
    expect_kept(rbind(default = is_missed(retest, 0.8)), "retest", 0.08)
    found <- function(shift, ...) {
      visits[[2]][names] <- visits[[2]][names] + shift
      twin_identify(
        visits[[1]], names[1:12], retest = visits[[2]], person = "subject", permutations = 0, ...
      )$table$rank == 1
    }
    expect_identical(found(0), found(3))
    expect_gt(mean(found(0)), mean(found(0, robust = FALSE)))
    unshifted <- both_ways(function(...) found(-design[4], ...), list(robust = FALSE))
    expect_power_kept(unshifted, "identification")
  }
})

test_that("few MZ pairs beside many DZ pairs keep the error rate", {
  withr::local_seed(8)
  for (design in designs_of(c(25, 75, 0.7), c(18, 60, 0.6))) {
    people <- study_pairs(design[1], design[2])
    people$age <- stats::runif(nrow(people) / 2)[people$fam]
    rejects <- function(...) table_of(y, people, ~ age + sex, ...)$p < 0.05
    for (shape in if (is_slow_run()) names(scan_shapes) else c("normal", "floored")) {
      y <- scan_shapes[[shape]](study_traits(people, traits, design[3], design[3]))
      y <- y[, !apply(y, 2, has_few_values)]
      errors <- rbind(default = rejects(), plain = rejects(robust = FALSE))
      expect_kept(errors[, !is.na(colSums(errors))], paste("few MZ,", shape))
      falconer <- study_falconer(y, people, ~ age + sex)
      expect_kept(rbind(default = is_missed(falconer, 0)), "Falconer")
    }
    y <- study_traits(people, traits, 0.8, 0.55)
    expect_power_kept(both_ways(rejects, list(robust = FALSE)), "few MZ")
  }
})

# Each couple has a pair of twins. `home` is what all four share.
twins_with_parents <- function(mz, dz, traits, h2, home, parents_sd) {
  count <- mz + dz
  draw <- function(variance) sqrt(variance) * matrix(stats::rnorm(count * traits), count)
  genes <- list(draw(h2), draw(h2))
  child <- function() (genes[[1]] + genes[[2]]) / 2 + draw(h2 / 2)
  genes[3:4] <- list(child(), child())
  genes[[4]][seq_len(mz), ] <- genes[[3]][seq_len(mz), ]
  shared <- draw(home)
  sds <- c(parents_sd, parents_sd, 1, 1)
  y <- Map(function(own, sd) sd * (own + shared + draw(1 - h2 - home)), genes, sds)
  fam <- rep(seq_len(count), 4)
  is_twin <- seq_along(fam) > 2 * count
  list(y = do.call(rbind, y), people = data.frame(
    fam, id = seq_along(fam), ma = fam * is_twin, pa = (count + fam) * is_twin,
    zyg = ifelse(is_twin, ifelse(fam <= mz, "MZ", "DZ"), NA)
  ))
}

test_that("neither the parents' scale nor their home passes for anything else", {
  withr::local_seed(9)
  fit <- function(...) {
    table_of(study$y, study$people, person = "id", mother = "ma", father = "pa", ...)
  }
  rejects <- function(...) fit(...)$p < 0.05
  for (design in designs_of(c(300, 300, 0.7), c(200, 250, 0.6))) {
    study <- twins_with_parents(design[1], design[2], traits / 2, 0.5, 0, design[3])
    h2_misses <- function(...) is_missed(fit(intervals = TRUE, ...), 0.5, "h2_")
    expect_kept(both_ways(h2_misses, list(type = "ace")), "parents' SD", 0.08)
    study <- twins_with_parents(design[1], design[2], traits / 2, 0, 0.3, 1)
    expect_kept(both_ways(rejects, list(type = "ace")), "parents' home")
    study <- twins_with_parents(design[1], design[2], traits / 2, 0.25, 0, 1)
    show_rates(rowMeans(!both_ways(rejects, list(type = "ace"))))
  }
})
