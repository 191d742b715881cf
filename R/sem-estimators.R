# The estimators. A sample's `estimator` is a plain list of its `name` and its settings. All else
# that depends on the estimator is looked up here. exact_estimator explains every field.

# A sample has the first that applies to it. Each lists only the fields in which it differs from the
# next in its row.
sem_estimators <- list(
  repeated = c(
    repeated_estimator, recruited_estimator, weighted_estimator, exact_estimator
  ),
  recruited = c(recruited_estimator, exact_estimator),
  followed = c(followed_estimator, weighted_estimator, exact_estimator),
  pairwise = c(pairwise_estimator, weighted_estimator, exact_estimator),
  weighted = c(weighted_estimator, exact_estimator),
  exact = exact_estimator
)

choose_estimator <- function(data) {
  Find(function(name) sem_estimators[[name]]$applies(data), names(sem_estimators))
}

# Any of these may change some fields of any estimator.
estimator_layers <- list(restricted_estimator, approximate_estimator)

estimator_of <- function(data) {
  estimator <- sem_estimators[[data$estimator$name]]
  for (layer in estimator_layers) if (layer$applies(data)) estimator <- c(layer, estimator)
  estimator
}

# The estimator's part of sem_spec().
estimator_spec <- function(built) {
  data <- built$data
  estimator <- estimator_of(data)
  spec <- list(
    division = estimator$division(data),
    most_integrated = min(data$estimator$exact_cells, most_exact_cells)
  )
  spec$restriction <- estimator$restriction(built)
  spec
}

with_estimator <- function(data, ...) {
  data$estimator[...names()] <- list(...)
  revise_sample(data)
}

uses_sandwich <- function(fit) estimator_of(fit$data)$uses_sandwich(fit)
