# Records OpenMx's fits of changed, constrained and moderated structures. It takes a minute or two.
#
#   Rscript tools/fixtures-sem-submodels.R

library(OpenMx)
source("inst/bench/openmx.R")
source("inst/bench/openmx-structures.R")
source("tests/testthat/helper-sem.R")
source("tests/testthat/helper-sem-models.R")
source("tests/testthat/helper-sem-submodels.R")

# By default OpenMx lets a constraint miss by 0.05.
mxOption(key = "Feasibility tolerance", value = 1e-7)
run <- function(model) openmx_run(openmx_run(model))
result <- function(model) {
  fit <- run(model)
  list(loglik = -fit$output$minimum / 2, df = length(omxGetParameters(fit)))
}
traits <- paste0("y", 1:4)
spread <- rep(1, 4)

changed <- openmx_model(submodel_sample("changed"), traits, "age", parts = openmx_common(spread))
changed$fC$free[] <- FALSE
changed$fC$values[] <- 0

# Both sexes have the same sources. Each has its own paths from those to y2, and only those.
openmx_sex_component <- function(k, spread, equal) {
  own <- function(sex) {
    labels <- paste0(k, c("first", sex))
    mxMatrix("Diag", 2, 2, TRUE, 0.5, labels, lbound = 0, name = paste0(sex, k))
  }
  c(
    own("women"), own("men"),
    mxMatrix("Full", 2, 2, c(FALSE, TRUE, FALSE, FALSE), c(1, 0.3, 0, 1), c(NA, "b", NA, NA),
      name = paste0("B", k)
    ),
    openmx_algebra(paste0("both", k), "rbind(B# %*% women#, B# %*% men#)", k),
    openmx_algebra(k, "both# %*% t(both#)", k)
  )
}
groups <- openmx_sexes(submodel_sample("groups"), c("y1", "y2"), "male", "genes")

constrained <- function(constraint) {
  parts <- openmx_regressions(spread, mediation_labels)
  model <- openmx_model(submodel_sample("equality"), traits, "age", parts = parts)
  mxModel(model, mxConstraintFromString(constraint, "constraint"))
}
equality <- constrained("first * second == direct")
equality_limits <- mxRun(
  mxModel(run(equality), mxCI("second")), intervals = TRUE, silent = TRUE
)$output$confidenceIntervals[1, ]

factor_parts <- function(k, count) {
  free <- lower.tri(matrix(0, 6, count), TRUE)
  c(
    mxMatrix("Full", 6, count, free, 0.4 * free, name = paste0("L", k)),
    openmx_specifics(k, rep(1, 6)), openmx_algebra(k, "L# %*% t(L#) + s# * s#", k)
  )
}
absent <- lapply(c("C", "D"), function(k) mxMatrix("Zero", 6, 6, name = k))
by_component <- openmx_model(
  submodel_sample("by_component"), paste0("y", 1:6), "age",
  parts = c(factor_parts("A", 2), factor_parts("E", 1), absent)
)

# The first loading is 1 for everyone. Co-twins have the same moderator.
people <- transform(submodel_sample("moderated"), square = m^2, centred = m - mean(m))
wide <- openmx_wide(people, traits[1:3], c("m", "square", "centred"))
linear <- function(name, type, rows, free, values) {
  columns <- if (type == "Diag") rows else 1
  c(
    mxMatrix(type, rows, columns, free, values, name = name),
    mxMatrix(type, rows, columns, free, 0, name = paste0("slope", name))
  )
}
at <- function(name) sprintf("(twin.%s + data.centred_1 * twin.slope%s)", name, name)
component <- function(k) {
  sprintf("(%s %%&%% %s^2 + %s^2)", at("L"), at(paste0("f", k)), at(paste0("s", k)))
}
pairs <- lapply(c(TRUE, FALSE), function(mz) {
  within <- paste(component("A"), "+", component("E"))
  openmx_pairs(
    if (mz) "MZ" else "DZ", wide[wide$mz == mz, -1], traits[1:3], c("m", "square"), within, within,
    paste(if (mz) 1 else 0.5, "*", component("A"))
  )
})
moderated <- openmx_of_groups(
  people, traits[1:3], c("m", "square"), pairs,
  linear("L", "Full", 3, c(FALSE, TRUE, TRUE), c(1, 0.8, -0.7)),
  linear("fA", "Full", 1, TRUE, 0.5), linear("fE", "Full", 1, TRUE, 0.5),
  linear("sA", "Diag", 3, TRUE, 0.5), linear("sE", "Diag", 3, TRUE, 0.5)
)

models <- list(
  changed = changed, groups = groups, equality = equality,
  inequality = constrained("first + second < 0.92"), by_component = by_component,
  moderated = moderated, binding = constrained("first + second < 0.7")
)
results <- c(lapply(models, result), list(equality_limits = equality_limits))
saveRDS(results, "tests/testthat/fixtures/sem-submodels.rds", version = 2)
