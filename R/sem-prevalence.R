# How a known prevalence sets a threshold, or a continuous trait's mean.

# By group, the row of the location's thresholds that affected people pass.
recruiting_thresholds <- function(location, data) {
  recruitment <- data$estimator$recruitment
  table <- location$thresholds
  own <- which(
    table$trait == recruitment$trait & table$level < recruitment$cut &
      table$above >= recruitment$cut
  )
  groups <- levels(data$people$group)
  rows <- own[match(groups, table$group[own])]
  has_probands <- groups %in% data$people$group[recruitment$is_proband]
  if (anyNA(rows) || !all(has_probands)) {
    abort_heritwin(
      "The group {.val {groups[is.na(rows) | !has_probands][1]}} needs both probands and unaffected
       people. Merge it with another."
    )
  }
  rows
}

# sem_location() of a recruited sample. As in with_implied_means(), the values that the prevalence
# decides are `nodes` of the others, which are the location's `own`.
recruited_location <- function(location, structure, data) {
  recruitment <- data$estimator$recruitment
  if (recruitment$by_value) location$log_jacobian <- probandwise_jacobian(location, data)
  # Given the probands, the means' errors go with the variances', so the means are not profiled out.
  location$start <- location$start %||% numeric(ncol(location$to_user))
  if (is.null(recruitment$prevalence)) {
    return(location)
  }
  if (!is.null(location$nodes)) {
    abort_heritwin(c(
      "Means and covariates in {.arg model} cannot be combined with {.arg prevalence}.",
      i = "Give the covariates in {.arg formula}."
    ))
  }
  trait <- match(recruitment$trait, colnames(data$y))
  slots <- location$slots[
    NROW(location$thresholds) + (trait - 1) * ncol(location$x) + seq_len(ncol(location$x))
  ]
  decide <- if (is_liability(data)[[trait]]) with_known_thresholds else with_known_mean
  location <- decide(location, structure, data, slots)
  location$start <- location$start[location$own]
  location$df <- location$df - length(recruitment$prevalence)
  location$is_implied <- logical(nrow(location$effects))
  location$implied <- location$nodes[0]
  location
}

# Each family's exact values count once for each proband, less the proband's own.
probandwise_jacobian <- function(location, data) {
  recruitment <- data$estimator$recruitment
  is_exact <- !is.na(data$y) & finite_limits(data) == 0
  counts <- is_exact * family_counts(data, recruitment$is_proband)[data$people$family]
  counts[, recruitment$trait] <- counts[, recruitment$trait] -
    recruitment$is_proband * is_exact[, recruitment$trait]
  log_jacobian(data, counts, location$scale)
}

# The location, whose values are parameters unless they are `decided`.
with_decided_values <- function(location, structure, decided) {
  count <- ncol(location$to_user)
  location$own <- setdiff(seq_len(count), decided)
  location$nodes <- constant_nodes(numeric(count), structure$tape)
  location$nodes[location$own] <- parameter_nodes(
    structure$size + seq_along(location$own), structure$tape
  )
  location
}

with_known_thresholds <- function(location, structure, data, slots) {
  recruitment <- data$estimator$recruitment
  rows <- recruiting_thresholds(location, data)
  table <- location$thresholds
  location <- with_decided_values(location, structure, location$slots[rows])
  for (group in seq_along(rows)) {
    prevalence <- recruitment$prevalence[group]
    cases <- which(recruitment$is_proband & as.integer(data$people$group) == group)
    shift <- prevalent_shift(case_means(location, data, cases, slots), prevalence)
    location$nodes[location$slots[rows[group]]] <- -shift
    own <- which(table$trait == recruitment$trait & table$group == table$group[rows[group]])
    location$start[location$slots[own]] <-
      population_thresholds(table$start[own], table$start[rows[group]], prevalence)
  }
  location
}

# Starting values: the sample's `thresholds`, moved so that the `recruiting` one has the prevalence
# above it, and the levels on each side of it keep their proportions.
population_thresholds <- function(thresholds, recruiting, prevalence) {
  below <- stats::pnorm(thresholds) / stats::pnorm(recruiting) * (1 - prevalence)
  above <- stats::pnorm(-thresholds) / stats::pnorm(-recruiting) * prevalence
  stats::qnorm(ifelse(thresholds <= recruiting, below, 1 - above))
}

with_known_mean <- function(location, structure, data, slots) {
  recruitment <- data$estimator$recruitment
  trait <- match(recruitment$trait, colnames(data$y))
  constant <- which(slots > 0 & !columns_vary(location$x))[1]
  location <- with_decided_values(location, structure, slots[constant])
  cases <- which(recruitment$is_proband)
  # The engine's values are residuals from least squares, whose fitted values come back here.
  offset <- (data$y[cases, trait] - recruitment$cut) / location$scale[trait] -
    location$y[cases, trait]
  means <- case_means(location, data, cases, slots, round(offset, 10))
  view <- view_covariances(structure, levels(data$people$group))
  spread <- sqrt(total_variances(structure, view)[trait])
  means$nodes <- means$nodes / spread
  shift <- prevalent_shift(means, recruitment$prevalence) * spread
  location$nodes[slots[constant]] <- shift / location$x[1, constant]
  location
}

# The `nodes` of the distinct means of the `cases`, and each one's `share` of them.
case_means <- function(location, data, cases, slots, offset = numeric(length(cases))) {
  x <- cbind(location$x[cases, slots > 0, drop = FALSE], offset)
  kind <- group_index(x)
  values <- c(location$nodes[slots[slots > 0]], constant_nodes(1, tape_of(location$nodes)))
  list(
    nodes = linear_nodes(x[first_rows(kind), , drop = FALSE], values),
    share = proportions(group_sums(data$weight[data$people$family[cases]], kind))
  )
}

# What to add to the cases' standardised `means` so that this share of the population lies above 0.
# The sample's covariates are those of cases, each of whom stands for 1 / risk people. So the mean
# of 1 / risk over the cases is 1 / prevalence, and Newton's method solves the logarithm of that. It
# is convex, and the first guess lies to the left of the root, so a fixed number of steps will do.
prevalent_shift <- function(means, prevalence) {
  average <- function(nodes) linear_nodes(rbind(means$share), nodes)
  shift <- stats::qnorm(prevalence) - average(means$nodes)
  for (step in seq_len(5 * (length(means$nodes) > 1))) {
    z <- means$nodes + shift
    inverse <- apply_operation("normal_cdf", z)^-1
    people <- average(inverse)
    slope <- average(exp(z * z * -0.5) * inverse * inverse) / (people * sqrt(2 * pi))
    shift <- shift + log(people * prevalence) / slope
  }
  shift
}
