conditions <- y ~ cond + (0 + cond | fam / subj)

# The contrast's e2 is 0.5. Each condition is one block, unless they are `mixed`.
blocked_study <- function(families, carried, trials = 12, mixed = FALSE) {
  data <- twin_grid(families, trial = seq_len(trials), cond = c("a", "b"))
  if (mixed) data$cond <- sample(data$cond)
  noise <- c(stats::filter(matrix(rnorm(nrow(data)), 2 * trials), carried, "recursive"))
  contrast <- 0.6 * twin_normal(data, 0.5, 0.25) * ((data$cond == "b") - 0.5)
  cbind(data, y = twin_normal(data) + contrast + noise)
}

carried_in <- function(data, formula = conditions, ...) {
  arguments <- list(zyg = "zyg", structure = "ae", robust = TRUE, ...)
  build_hlm_model(parse_hlm_formula(formula), data, arguments)$responses[[1]]$carried
}

test_that("the noise of blocks does not pass for unique environment", {
  expect_remedied("Blocks", 8, function() blocked_study(800, 0.3), conditions, "e2[b - a]", 0.5)
})

test_that("intervals cover the e2 of a contrast between blocks", {
  skip_unless_slow()
  for (design in list(c(600, 0.2, 12), c(300, 0.35, 25))) {
    simulate <- function() blocked_study(design[1], design[2], design[3])
    expect_remedied(toString(design), 200, simulate, conditions, "e2[b - a]", 0.5)
  }
})

test_that("the correlation is found where it is real and matters, and not in a sorted file", {
  withr::local_seed(1)
  expect_within(carried_in(blocked_study(600, 0.3, trials = 5)), 0.3, 0.04)
  expect_null(carried_in(blocked_study(100, 0.1, trials = 60, mixed = TRUE)))
  data <- blocked_study(200, 0)
  expect_null(carried_in(data))
  keys <- list("y", c("cond", "y"), c("fam", "subj", "cond", "y"))
  for (key in keys) expect_null(carried_in(data[vctrs::vec_order(data[key]), ]))
  expect_null(carried_in(data[order(-data$y), ]))
  expect_null(carried_in(data[order(data$cond, round(data$y, 1)), ]))
})

test_that("a known autocorrelation gives the likelihood and the replicates of ar()", {
  data <- withr::with_seed(1, transform(blocked_study(60, 0.4), y = 0.3 + exp(y / 5)))
  data$place <- seq_len(nrow(data))
  for (family in c("lognormal", "shifted_lognormal")) {
    known <- quick_hlm(conditions, data, family = family)
    expect_true(known$model$conjugate)
    expect_right_gradient(known)
    written <- quick_hlm(y ~ cond + ar(place) + (0 + cond | fam / subj), data, family = family)
    written$draws[, , dimnames(known$draws)[[3]]] <- known$draws
    written$draws[, , "ar"] <- known$model$responses[[1]]$carried
    expect_within(log_lik(known, 2), log_lik(written, 2, samples = 4000), 0.1)
    expect_equal(heritability(known), heritability(written))
    expect_equal(
      posterior_predict(known, data, NA, 2, seed = 1),
      posterior_predict(written, data, NA, 2, seed = 1)
    )
  }
  expect_right_gradient(quick_hlm(list(conditions, sigma ~ (1 | fam / subj)), data))
  expect_output(print(known), "correlates 0.[34]")
  expect_warning(carried_in(data, family = "exgaussian"), "cannot\\s+allow")
})
