simulated <- function(..., replicates = 4, seed = 1) {
  twin_plan(..., method = "simulation", replicates = replicates, seed = seed)
}

local_plan <- function(..., env = parent.frame()) {
  previous <- future::plan(...)
  withr::defer(future::plan(previous), env)
}

test_that("averaging shrinks the shares by the attenuation, and the other estimators do not", {
  plan <- simulated(
    5000, trials = 18, Rv = 3, h2 = 0.5, c2 = 0.3, contrast = TRUE, estimators = plan_estimators,
    sampler = list(chains = 1, iter = 300)
  )
  expect_equal(plan$attenuation, rep(0.5, 4))
  expect_within(plan$rMZ, c(0.4, 0.8, 0.8, 0.8), 0.04)
  expect_within(plan$rDZ, c(0.275, 0.55, 0.55, 0.55), 0.04)
  expected <- twin_plan(5000, trials = 18, Rv = 3, h2 = 0.5, c2 = 0.3, contrast = TRUE)
  expect_equal(plan$width_h2[-1], rep(expected$width_h2, 3), tolerance = 0.15)
  expect_equal(plan$power_a, rep(1, 4))
  expect_equal(plan$failed, integer(4))
})

test_that("results are the same under every plan, and the caller's stream is left alone", {
  withr::local_seed(1)
  stream <- .Random.seed
  run <- function() {
    simulated(
      c(50, 100), trials = 10, Rv = 1, estimators = c("known_errors", "hlm"),
      sampler = list(chains = 1, iter = 200)
    )
  }
  expected <- run()
  expect_identical(.Random.seed, stream)
  local_plan("multisession", workers = 2)
  expect_identical(run(), expected)
  local_plan("cluster", workers = c("localhost", "localhost"))
  expect_identical(run(), expected)
})

test_that("set.seed() fixes a simulation, which reports its progress", {
  withr::local_options(progressr.enable = TRUE)
  steps <- 0
  count <- function(condition) steps <<- steps + (condition$type == "update")
  first <- withr::with_seed(1, withCallingHandlers(simulated(30, seed = NULL), progression = count))
  expect_equal(steps, 4)
  expect_identical(withr::with_seed(1, simulated(30, seed = NULL)), first)
})

test_that("a failed replicate is counted, and the rest are kept", {
  design <- twin_plan(50)[1:7]
  settings <- c(attr(twin_plan(), "settings"), estimators = "means", replicates = 20)
  flaky <- function(design, settings) {
    if (runif(1) < 0.3) stop("out of {memory}") else simulate_study(design, settings)
  }
  fits <- run_replicates(flaky, design, settings, 1, function() NULL)
  row <- summarise_replicates(fits, design)
  expect_true(row$failed > 0 && row$replicates > 0 && is.finite(row$width_h2))
  expect_equal(row$failed + row$replicates, 20)
  expect_warning(count_problems(fits), "out of {memory}", fixed = TRUE, class = "heritwin_warning")

  expect_warning(
    plan <- simulated(50, estimators = c("means", "hlm"), sampler = list(chains = 0)), "chains"
  )
  expect_equal(plan$failed, c(0, 4))
})

# Simulates three designs, of which a worker does not survive the second.
with_deadly_design <- function() {
  study <- function(design, settings) {
    if (design$mz == 60) quit("no") else heritwin:::simulate_study(design, settings)
  }
  environment(study) <- baseenv()
  simulate <- simulate_designs
  environment(simulate) <- list2env(list(simulate_study = study), parent = environment(simulate))
  settings <- simulation_settings(attr(twin_plan(), "settings"), "means", 2, list())
  # Newer versions of future.apply warn that they cancel the other iterations.
  suppressWarnings(simulate(twin_plan(c(50, 60, 70))[plan_inputs], settings, 1))
}

test_that("the death of a worker loses only the design in hand", {
  expected <- simulated(c(50, 60, 70), estimators = "means", replicates = 2)
  local_plan("multisession", workers = 2)
  plan <- with_deadly_design()
  expect_equal(plan$failed, c(0, 2, 0))
  expect_equal(plan$bias_h2[-2], expected$bias_h2[-2])
  expect_match(attr(plan, "problems")$problem, "worker .* died")
  expect_s3_class(future::plan(), "multisession")
})

test_that("the death of a worker in the user's own cluster never costs the later designs", {
  cluster <- parallelly::makeClusterPSOCK(1, rscript_libs = .libPaths())
  withr::defer(try(close(cluster[[1]]$con), silent = TRUE))
  local_plan("cluster", workers = cluster)
  # Newer versions of future start it again themselves.
  outcome <- tryCatch(with_deadly_design()$failed, heritwin_error = conditionMessage)
  if (is.character(outcome)) {
    expect_match(outcome, "could not be started again")
  } else {
    expect_equal(outcome, c(0, 2, 0))
  }
})

test_that("a simulation in which every fit fails is an error", {
  expect_refusal(simulated(50, estimators = "hlm", sampler = list(chains = 0)), "Every fit.*chains")
})
