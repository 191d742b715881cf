growth <- y ~ time + (time | fam / subj)
sessions <- y ~ (1 | fam / subj / session)

test_that("genes that act at one wave do not pass for genes of change, unless sigma ~ 1", {
  data <- withr::with_seed(1, growth_study(3000))
  fit <- short_hlm(growth, data, seed = 1)
  expect_within(h2_limits(fit, "time")[["estimate"]], 0, 0.3)
  expect_output(print(summary(fit)), "residuals covary at the same time")
  expect_gt(h2_limits(short_hlm(list(growth, sigma ~ 1), data, seed = 1), "time")[["lower"]], 0.35)
})

test_that("waves are found by their times, and a continuous covariate has none", {
  data <- withr::with_seed(1, growth_study(40))
  components <- function(data) quick_hlm(growth, data)$model$components$name
  expect_true("family_MZ_time3" %in% components(data))
  ages <- transform(data, time = time + fam / 7 + subj / 50)
  expect_equal(components(ages)[-(1:4)], c("family_MZ_time", "family_DZ_time"))
  expect_length(components(transform(data, time = withr::with_seed(1, runif(nrow(data))))), 4)
  trials <- rbind(data, transform(data, y = y + sin(fam * time)), transform(data, y = y + cos(fam)))
  expect_true("person_DZ_time" %in% components(trials))
})

wave_components <- function(formula, data, ...) {
  components <- quick_hlm(formula, data, structure = "ae", ...)$model$components
  stats::setNames(components$effects, components$name)[!components$stable]
}

test_that("waves are found beside other slopes, and beside a person's own sigma", {
  data <- transform(withr::with_seed(1, growth_study(15)),
    square = (time - 1)^2, early = pmin(time, 1), late = pmax(time - 1, 0), stress = sin(7 * y)
  )
  expect_named(wave_components(y ~ (square + time | fam / subj), data), "A_time")
  expect_named(wave_components(y ~ (stress + time | fam / subj), data), "A_time")
  expect_named(wave_components(list(growth, sigma ~ (1 | fam / subj)), data), "A_time")
  pieces <- quick_hlm(y ~ (early + late | fam / subj), data)
  expect_equal(unique(pieces$model$units$label), 0:3)
  expect_equal(predict(pieces, data), predict(pieces))
  both <- rbind(cbind(data, cond = "a"), transform(data, cond = "b", y = y + sin(fam * y)))
  expect_equal(wave_components(y ~ (time + cond | fam / subj), both), list(A_time = 1, E_time = 1))
  expect_equal(
    wave_components(y ~ (time + cond | fam / subj / time), both), list(A_time = c(1, 3), E_time = 1)
  )
  expect_length(wave_components(y ~ time + (cond | fam / subj), both), 0)
})

test_that("each growth response has its waves, and a score that is given once has none", {
  data <- withr::with_seed(1, cbind(growth_study(20), z = growth_study(20)$y))
  second <- z ~ time + (time | fam / subj)
  components <- wave_components(list(growth, second), data)
  expect_named(components, paste0(c("A_time", "E_time"), rep(0:3, each = 2)))
  expect_equal(unique(components), list(c(1, 3)))
  scores <- transform(data[data$time == 0, ], iq = z, y = NA, time = NA)
  stacked <- rbind(cbind(data, iq = NA), scores)
  fit <- quick_hlm(list(iq ~ (1 | fam / subj), growth), stacked, structure = "ae")
  expect_equal(fit$model$components$effects[[3]], 2)
  expect_equal(sum(grepl("^sigma", fit$model$parameters$name)), 8)
  expect_refusal(
    quick_hlm(list(growth, z ~ (age | fam / subj)), transform(data, age = time + 8)), "/ wave"
  )
})

test_that("visits that scatter around a schedule are matched, though some are missed", {
  data <- withr::with_seed(1, {
    data <- growth_study(1000)
    data$age <- 10 + data$time + runif(nrow(data), -0.4, 0.4)
    data[runif(nrow(data)) > 0.1, ]
  })
  fit <- short_hlm(y ~ age + (age | fam / subj), data, structure = "ae", seed = 1)
  expect_lt(h2_limits(fit, "age")[["estimate"]], 0.3)
  expect_equal(pair_in_order(c(0, 1.4, 2, 3), c(0.1, 0.8, 1.6, 3)), 1:4)
  expect_equal(pair_in_order(c(0, 1, 2), c(1.1, 2.1, 3.1)), c(NA, 1, 2))
})

test_that("naming the waves gives the default's model, with one row per wave", {
  data <- transform(withr::with_seed(1, growth_study(30)), wave = time)
  named <- quick_hlm(y ~ time + (time | fam / subj / wave), data)
  expect_equal(unname(named$draws), unname(quick_hlm(growth, data)$draws))
})

test_that("ar() runs within waves, and is refused across them", {
  data <- withr::with_seed(1, growth_study(15))
  across <- y ~ ar(time) + (time | fam / subj)
  expect_refusal(quick_hlm(across, data), "Leave out `ar\\(time\\)`")
  expect_length(wave_components(list(across, sigma ~ 1), data), 0)
  trials <- transform(merge(data, data.frame(trial = 1:3)), y = y + sin(fam * trial * y))
  expect_named(wave_components(y ~ ar(trial) + (time | fam / subj), trials), c("A_time", "E_time"))
  mixed <- transform(trials, load = time, trial = 4 * trial + time)
  expect_length(wave_components(y ~ ar(trial) + (load | fam / subj), mixed), 0)
})

test_that("a model too large for its waves still runs, and warns", {
  data <- withr::with_seed(1, {
    transform(twin_grid(6, time = 1:21, cond = letters[1:4]), y = rnorm(length(time)))
  })
  parts <- parse_hlm_formula(y ~ (time + cond | fam / subj))
  labels <- list(zyg = "zyg", structure = "ae")
  expect_warning(build_hlm_model(parts, data, labels), "genes of change")
})

test_that("a session is no part of the total, whether or not twins share it", {
  data <- withr::with_seed(1, session_study(3000, shared = 0.5))
  table <- heritability(short_hlm(sessions, data, seed = 1))
  expect_within(table$estimate[table$component %in% c("rMZ", "rDZ")], c(0.7, 0.4), 0.08)
  apart <- quick_hlm(sessions, transform(data[data$fam <= 30, ], session = session + 2 * subj))
  expect_named(ranef(apart), c("fam", "fam:subj", "fam:subj:session"))
})

# Each family's log density, from its whole covariance matrix.
dense_session_density <- function(p, data) {
  vapply(split(data, data$fam), FUN.VALUE = 0, function(rows) {
    same <- function(x) outer(x, x, `==`)
    genes <- ifelse(same(rows$subj) | rows$zyg[1] == "MZ", 1, 0.5)
    z <- cbind(1, (rows$cond == "inc") - 0.5)
    spread <- function(name) {
      sd <- p[paste0("sd_", name, c("__level", "__inc - con"))]
      r <- p[[paste0("cor_", name, "__level__inc - con")]]
      z %*% (outer(sd, sd) * matrix(c(1, r, r, 1), 2)) %*% t(z)
    }
    total <- function(suffix) {
      genes * spread(paste0("A", suffix)) + same(rows$subj) * spread(paste0("E", suffix))
    }
    root <- chol(
      total("") + same(rows$session) * total("_session") + diag(p[["sigma"]]^2, nrow(rows))
    )
    residual <- rows$y - p[["b_Intercept"]] - p[["b_condinc"]] * (rows$cond == "inc")
    sum(dnorm(backsolve(root, residual, transpose = TRUE), log = TRUE) - log(diag(root)))
  })
}

test_that("with sessions and gaps, the likelihood is the dense one", {
  data <- withr::with_seed(1, {
    data <- twin_grid(40, trial = 1:2, cond = c("con", "inc"), session = 1:3)
    data$y <- twin_normal(data) + twin_normal(data, by = data$session) + rnorm(nrow(data))
    data[runif(nrow(data)) > 0.2 & normal_per(data$fam, data$subj, data$session) > -1, ]
  })
  formula <- list(y ~ cond + (0 + cond | fam / subj / session), sigma ~ 1)
  # Labels that differ between families leave most of the grid of sessions empty.
  scattered <- transform(data, session = session + 3 * (subj == 2 & fam %% 3 > 0))
  for (labelled in list(data, scattered)) {
    fit <- quick_hlm(formula, labelled, structure = "ae", robust = FALSE)
    expect_right_gradient(fit)
    offsets <- withr::with_seed(1, replicate(3, rnorm(coordinate_count(fit$model), 0, 0.5)))
    probe <- probe_posterior(fit$model, offsets)
    values <- `rownames<-`(to_user_values(probe$values, fit$model), fit$model$parameters$name)
    dense <- colSums(apply(values, 2, dense_session_density, labelled))
    expect_within(diff(probe$log_likelihood), diff(dense), 1e-6)
    expect_within(log_lik(fit)[1, ], dense_session_density(fit$draws[1, 1, ], labelled), 1e-7)
  }
})

test_that("a known person in a new session has only their stable effects", {
  data <- withr::with_seed(1, session_study(30))
  fit <- quick_hlm(sessions, data)
  effects <- lapply(ranef(fit, summary = FALSE), function(table) mean(table$draws[1, ]))
  rows <- transform(data[c(1, 1), ], session = c(1, 9))
  predicted <- predict(fit, rows)
  average <- unname(predict(fit, rows, re_formula = NA))
  expected <- average + c(sum(unlist(effects)), effects$fam + effects$`fam:subj`)
  expect_within(predicted, expected, 1e-6)
})

test_that("sessions that cannot be told apart are named", {
  data <- withr::with_seed(1, session_study(20))
  expect_refusal(quick_hlm(sessions, data[data$session == 1, ]), "Everyone has one session")
  apart <- transform(data[data$trial == 1, ], session = session + 2 * subj)
  expect_refusal(quick_hlm(sessions, apart), "Each session has one trial")
  expect_refusal(
    quick_hlm(y ~ (0 + factor(session) | fam / subj / session), data), "each session its own level"
  )
  expect_refusal(quick_hlm(y ~ (1 | fam / subj / session / trial), data), "families,.*and sessions")
  data$session[1:3] <- NA
  expect_output(print(summary(quick_hlm(sessions, data))), "3  missing session")
})

test_that("ar() recovers the autocorrelation, and its replicates have it", {
  data <- withr::with_seed(1, {
    data <- twin_grid(40, trial = 1:40, block = 1:2)
    noise <- c(apply(matrix(rnorm(nrow(data), 0, 0.2), 40), 2, stats::filter, 0.4, "recursive"))
    cbind(
      data, y = 0.3 + exp(0.2 * twin_normal(data) + noise),
      cond = sample(c("a", "b"), nrow(data), TRUE)
    )
  })
  formula <- y ~ cond + ar(trial, block) + (0 + cond | fam / subj)
  fit <- quick_hlm(formula, data, family = "shifted_lognormal")
  expect_right_gradient(fit)
  expect_within(mean(class_draws(fit, "ar")), 0.4, 0.04)
  lag_one <- function(y) {
    y <- y - ave(y, data$fam, data$subj)
    cor(y[-1], y[-length(y)])
  }
  expect_within(lag_one(simulate(fit, seed = 1)$sim_1), lag_one(data$y), 0.05)
  shuffled <- data[withr::with_seed(1, sample(nrow(data))), ]
  expect_identical(quick_hlm(formula, shuffled, family = "shifted_lognormal")$draws, fit$draws)
  expect_refusal(quick_hlm(y ~ ar(trial) + (1 | fam / subj), data), "ar\\(trial, block\\)")
  expect_refusal(quick_hlm(y ~ ar(trial, p = 2) + (1 | fam / subj), data), "lag of 1")
  expect_refusal(quick_hlm(formula, data, family = "Gamma"), "cannot take `ar")
})

test_that("intervals cover a slope's h2 when some genes act at one wave", {
  skip_unless_slow()
  for (waves in list(0:3, 3)) {
    limits <- withr::with_seed(1, replicate(200, {
      data <- growth_study(600, waves, slope = if (length(waves) == 1) c(0.6, 0.35) else c(0, 0))
      vapply(list(growth, list(growth, sigma ~ 1)), FUN.VALUE = numeric(3), function(formula) {
        h2_limits(short_hlm(formula, data), "time")
      })
    }))
    coverage <- apply(limits, 2, function(x) mean(covers(x, if (length(waves) == 1) 0.5 else 0)))
    cat("Genes at waves", waves, "coverage by default and with sigma ~ 1", coverage, "\n")
    expect_gte(coverage[1], 0.91)
    # A truth of 0 lies at the bound of the twin correlations, where intervals need not be exact.
    if (length(waves) == 1) expect_lte(coverage[1], 0.99)
  }
})

test_that("intervals cover h2 with sessions", {
  skip_unless_slow()
  for (shared in c(0, 0.5)) {
    limits <- withr::with_seed(1, replicate(1000, {
      data <- session_study(600, shared)
      vapply(list(sessions, y ~ (1 | fam / subj)), FUN.VALUE = numeric(3), function(formula) {
        h2_limits(short_hlm(formula, data), "y")
      })
    }))
    coverage <- apply(limits, 2, function(x) mean(covers(x, 0.6)))
    cat("Shared part", shared, "coverage with sessions and without", coverage, "\n")
    expect_within(coverage[1], 0.95, 0.0401)
  }
})
