# Records OpenMx's fits of models with means and covariates.
#
#   Rscript tools/fixtures-sem-means.R

source("inst/bench/openmx.R")
source("inst/bench/openmx-means.R")
source("tests/testthat/helper-sem.R")
source("tests/testthat/helper-sem-means.R")

people <- mean_twins()
people$sex <- NULL

regression <- function(means) {
  traits <- c("x", "y")
  openmx_means(
    people, traits, named_cells(traits, traits, y.x = "b"),
    named_cells(traits, c("one", "male", "pgs"), free_cells(traits, c("one", "male")), means),
    varying_cells(traits, NULL, traits)
  )
}

waves <- paste0("w", 1:3)
changing <- c("s1", "gain", paste0("s", 2:4), paste0("d", 1:4))
models <- list(
  own = openmx_means(
    people, waves, named_cells(waves, waves),
    named_cells(
      waves, c("one", "male", "a1", "a2", "a3"), free_cells(waves, "one"),
      free_cells(waves[1:2], "male"), w1.a1 = "t1", w2.a2 = "t2", w3.a3 = "t3"
    ),
    varying_cells(waves, waves, NULL), c("A", "E")
  ),
  direct = regression(free_cells(c("x", "y"), "pgs")),
  mediated = regression(free_cells("x", "pgs")),
  growth = openmx_mean_growth(
    people, paste0("v", 1:4), 0:3,
    c(free_cells("level", "one"), free_cells("slope", c("one", "male"))), "male"
  ),
  ages = openmx_mean_growth(
    people, paste0("w", 1:4), paste0("data.a", 1:4),
    free_cells(c("level", "slope"), c("one", "male", "pgs")), c("male", "pgs")
  ),
  change = openmx_means(
    people, paste0("d", 1:4),
    named_cells(
      changing, changing, stats::setNames(rep("1", 4), sprintf("d%1$d.s%1$d", 1:4)),
      stats::setNames(rep("kept", 3), sprintf("s%d.s%d", 2:4, 1:3)),
      stats::setNames(rep("1", 3), sprintf("s%d.gain", 2:4))
    ),
    named_cells(changing, "one", free_cells(c("s1", "gain"), "one")),
    varying_cells(changing, c("s1", "gain"), paste0("d", 1:4))
  )
)

results <- lapply(models, function(model) {
  starts <- omxGetParameters(model)
  is_level <- grepl("^(level|s1|w.)_one", names(starts))
  model <- omxSetParameters(model, names(starts), values = replace(starts, is_level, 10))
  fit <- mxOption(mxOption(openmx_run(model), "Calculate Hessian", "Yes"), "Standard Errors", "Yes")
  fit <- mxRun(fit, silent = TRUE)
  list(
    loglik = -fit$output$minimum / 2, df = length(starts), estimates = omxGetParameters(fit),
    errors = fit$output$standardErrors[, 1]
  )
})
saveRDS(results, "tests/testthat/fixtures/sem-means.rds", compress = "xz")
