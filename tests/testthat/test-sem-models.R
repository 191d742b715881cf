samples <- structure_peer_samples()
openmx <- read_fixture("sem-structures")
limits_of <- function(row) unlist(row[c("lower", "estimate", "upper")], use.names = FALSE)
classic <- function(name) fit_structure(name, samples[[name]], type = "ace", robust = FALSE)

test_that("each structure agrees with OpenMx, with siblings and missing values", {
  for (name in names(structure_truths)) {
    fit <- classic(name)
    expect_within(fit$loglik, openmx[[name]]$loglik, 0.01)
    expect_within(fit$components$A, openmx[[name]]$components$A, 5e-3)
  }
})

test_that("the limits of a path, a definition and two kinds of share agree with OpenMx's", {
  paths <- twin_paths(classic("mediation"))
  expect_within(limits_of(paths[paths$label == "a", ]), openmx$path_limits, 1e-3)
  expect_within(limits_of(paths[paths$label == "indirect", ]), openmx$defined_limits, 1e-3)
  shares <- heritability(classic("common"))
  expect_within(limits_of(shares[shares$effect == "F1", ][1, ]), openmx$factor_limits, 2e-3)
  shares <- genetic_cor(classic("independent"), share = TRUE)
  expect_within(limits_of(shares[1, ]), openmx$share_limits, 2e-3)
  expect_equal(sum(shares$estimate[1:3]), 1)
})

test_that("the traits' order and units change nothing", {
  for (name in c("common", "independent", "mediation")) {
    changed <- transform(samples[[name]], y1 = 1000 * y1 + 1e6, y3 = -y3 / 1000)
    fits <- list(
      fit_structure(name, samples[[name]]),
      fit_structure(name, changed, cbind(y3, y4, y2, y1) ~ age)
    )
    expect_equal(fits[[1]]$loglik, fits[[2]]$loglik)
    shares <- lapply(fits, function(fit) {
      table <- heritability(fit)
      unname(as.matrix(table[order(table$effect), c("estimate", "lower", "upper")]))
    })
    expect_within(shares[[1]], shares[[2]], 1e-3)
  }
})

test_that("every structure takes every type", {
  for (name in names(structure_truths)) {
    fits <- lapply(c("acte", "ade", "ae", "ce"), function(type) {
      fit_structure(name, samples[[name]], type = type)
    })
    expect_true(all(vapply(fits, `[[`, TRUE, "converged")))
    expect_gte(fits[[1]]$loglik, max(fits[[3]]$loglik, fits[[4]]$loglik))
  }
})

test_that("syntax that spells out a named model gives that model", {
  spelt <- function(syntax, name) fit_classic(four_traits, samples[[name]], model = syntax)
  common <- spelt("f =~ NA * y1 + y2 + y3 + y4 \n f ~~ 1 * f", "common")
  expect_equal(logLik(common), logLik(classic("common")))
  expect_equal(spelt("f =~ y1 + y2 + y3 + y4", "common")$loglik, common$loglik)
  blocks <- sprintf("block: %s \n f%s =~ y1 + y2 + y3 + y4", c("A", "C", "E"), 1:3)
  expect_within(spelt(blocks, "independent")$loglik, openmx$independent$loglik, 0.01)
  growth <- "i =~ 1*y1 + 1*y2 + 1*y3 + 1*y4 \n s =~ 0*y1 + 1*y2 + 2*y3 + 3*y4"
  expect_equal(logLik(spelt(growth, "growth")), logLik(classic("growth")))
})

test_that("the direction of causation is found", {
  people <- structured_twins("mediation", 2000)
  fits <- lapply(c("y2 ~ y1", "y1 ~ y2"), function(syntax) {
    fit_sem(cbind(y1, y2) ~ age, people, model = syntax)
  })
  general <- fit_sem(cbind(y1, y2) ~ age, people)
  expect_gt(anova(fits[[1]], general)$p.value[1], 0.01)
  expect_lt(anova(fits[[2]], general)$p.value[1], 1e-4)
  expect_within(twin_paths(fits[[1]])$estimate[1], 0.5, 0.04)
})

test_that("Cholesky paths multiply to the components, also where one is singular", {
  people <- structured_twins("common", 40)
  fit <- fit_sem(four_traits, people, bounded = "matrices")
  expect_lt(min(eigen(fit$components$C)$values), 1e-8)
  expect_message(
    paths <- suppressWarnings(twin_paths(update(fit, bounded = TRUE)), "heritwin_warning"),
    'from the fit with bounded = "matrices"'
  )
  for (name in c("A", "C", "E")) {
    factor <- diag(0, 4)
    factor[lower.tri(factor, TRUE)] <- paths$estimate[paths$component == name]
    expect_within(tcrossprod(factor), fit$components[[name]], 1e-5)
  }
})

test_that("standardised paths add up to each trait's variance, and new variance to the rest", {
  paths <- twin_paths(classic("common"), standardized = TRUE)
  loadings <- paths$estimate[paths$op == "=~"]
  specific <- paths[paths$op == "~~" & paths$lhs != "F1", ]
  expect_equal(loadings^2 + as.vector(tapply(specific$estimate, specific$lhs, sum)), rep(1, 4))
  expect_identical(sign(loadings), c(1, 1, -1, 1))
  new <- subset(twin_paths(classic("simplex"), TRUE), lhs == "new" & component == "all")
  totals <- diag(Reduce(`+`, structure_truths$simplex))
  expect_within(new$estimate, c(1, 0.65 / totals[-1]), 0.08)
})

test_that("growth takes each person's own times", {
  people <- structured_twins("growth")
  people[paste0("t", 1:4)] <- as.list(c(0, 2, 4, 6))
  own <- fit_sem(four_traits, people, model = "growth", times = paste0("t", 1:4))
  expect_equal(own$loglik, fit_structure("growth", people)$loglik)

  withr::local_seed(1)
  people <- sem_families(1000, 1000, diag(c(0.6, 0.2)), 0, e = diag(c(0.4, 0.2)))
  times <- matrix(runif(4 * nrow(people), 0:3, 2:5), ncol = 4, byrow = TRUE)
  waves <- with(people, y1 - 0.3 * age + (y2 - 0.3 * age) * times) + rnorm(length(times), 0, 0.5)
  people[c(paste0("y", 1:4), paste0("t", 1:4))] <- as.data.frame(cbind(waves + times, times))
  people$t2[1] <- NA
  shares <- heritability(update(own, data = people, type = "ae"))
  factors <- shares$effect %in% c("level", "slope")
  expect_within(share_of(shares[factors, ], "h2"), c(0.6, 0.5), 0.06)
})

# Four waves of a level with an h2 of 0.6, and a slope with one of 0.2.
growing_twins <- function(pairs, age = 0) {
  draw <- function(h2) twin_simulate(pairs, pairs, h2 = h2, c2 = 0)$y
  level <- draw(0.6)
  slope <- 0.4 * draw(0.2)
  times <- outer(rep_len(age, 4 * pairs), 0:3, `+`)
  waves <- level + slope * times + 0.6 * replicate(4, draw(0))
  data.frame(twin_simulate(pairs, pairs)[c("fam", "zyg")], y = waves, t = times)
}

test_that("mean growth over co-twins' shared ages changes no share, and loses nobody", {
  withr::local_seed(1)
  people <- growing_twins(500, rep(runif(1000, -1, 1), each = 2))
  people[1:300 * 6, c("y.4", "t.4")] <- NA
  fit <- fit_sem(cbind(y.1, y.2, y.3, y.4) ~ 1, people, model = "growth", times = paste0("t.", 1:4))
  people[3:6] <- people[3:6] + 2 * people[7:10]
  growing <- update(fit, data = people)
  expect_equal(nobs(growing), 2000)
  expect_equal(growing$components, fit$components, tolerance = 1e-4)
})

test_that("growth in ordered waves is that of their liabilities", {
  people <- withr::with_seed(1, growing_twins(2000))
  formula <- cbind(y.1, y.2, y.3, y.4) ~ 1
  uncut <- heritability(fit_sem(formula, people, model = "growth", type = "ae"))
  people[3:6] <- lapply(people[3:6], function(y) ordered(findInterval(y, -1:1)))
  fit <- fit_sem(formula, people, model = "growth", type = "ae")
  expect_within(heritability(fit)$estimate, uncut$estimate, 0.06)
  expect_gt(anova(fit, update(fit, model = NULL))$p.value[1], 0.001)
  halves <- update(fit, data = cbind(people, half = people$fam %% 2), group = "half")
  expect_equal(update(halves, equal = "shares")$loglik, fit$loglik, tolerance = 1e-3)
})

test_that("nested structures are tested, and others are not", {
  people <- samples$common
  common <- classic("common")
  independent <- update(common, model = "independent")
  full <- update(common, model = NULL)
  tests <- anova(common, independent, full)
  expect_identical(tests$against, c("independent", "full", NA))
  expect_equal(tests$chisq[1], 2 * (independent$loglik - common$loglik))
  expect_true(all(is.na(anova(common, update(common, model = "simplex"))$p.value)))
  table <- twin_compare(common)
  own <- table[table$model == "ACE common-pathway", ]
  expect_gt(own$CFI, 0.99)
  expect_lt(own$RMSEA, 0.03)
  expect_lt(table$CFI[table$model == "E"], 0.7)
})

test_that("the derivatives of every structure match finite differences", {
  fits <- c(lapply(names(structure_truths), classic), list(
    fit_sem(cbind(y1, y2) ~ age, samples$sexes, group = "sex"),
    fit_sem(y1 ~ 1, samples$genes, moderator = ~m)
  ))
  for (fit in fits) expect_true_derivatives(fit)
})

test_that("a bad model is refused by its line or its parameters", {
  refuses <- function(model, pattern, ...) {
    expect_refusal(fit_sem(four_traits, samples$common, model = model, ...), pattern)
  }
  refuses("f =~ y1 + y2 \n y3 ~ f * * y4", "y3 ~ f . . y4")
  refuses("f =~ y1 + y2 + y5", "f =~ y1 . y2 . y5.*y5, which is neither")
  refuses("x := a * b", "x := a . b.*no path or covariance")
  refuses("y1 | t1", "y1 . t1.*Thresholds are always free")
  refuses("y1 ~~ 0 * y1", "no variance of a person's own")
  refuses("block: E \n y1 ~~ 0 * y1", "no variance of a person's own")
  refuses("f <~ y1 + y2", "f <~ y1")
  refuses("y1 ~ nchar('a') * y2", "nchar")
  refuses("y1 ~ a * y2 \n b := a * k", "k. is not a label")
  refuses("block: D \n y1 ~ y2", "y1 ~ y2.*is for D", type = "ace")
  refuses("f =~ NA * y1 + y2 + y3 + y4", "not identified.*f =~ y1")
  refuses("independent", "not identified", factors = 3)
  refuses("simplex", "factors", factors = 2)
  refuses("growth", "4 different", times = 1:3)
  refuses("growth", "far from the time 0", times = I(2001:2004))
  refuses("factor", "model")
  refuses_two <- function(model, pattern) {
    expect_refusal(fit_sem(cbind(y1, y2) ~ 1, samples$common, model = model), pattern)
  }
  refuses_two("y1 ~ y2 \n y1 ~~ y2", "not identified.*y1 ~ y2")
  expect_refusal(
    fit_sem(cbind(high = y1 > 0, y2) ~ 1, samples$common, model = "high ~~ 0 * high"),
    "and `y2 ~~ y2 in E` can change"
  )
  refuses_two("simplex", "3 or more traits")
})

test_that("a path and its share have one robust interval, also beside a component at zero", {
  for (seed in c(1, 3)) {
    fit <- fit_sem(exp(0.7 * y) ~ 1, twin_simulate(300, 300, h2 = 0.6, c2 = 0, seed = seed))
    shares <- heritability(fit)[1:3, c("estimate", "lower", "upper")]
    expect_equal(min(shares$estimate), 0)
    expect_within(unlist(twin_paths(fit, TRUE)[names(shares)])^2, unlist(shares), 0.002)
  }
})
