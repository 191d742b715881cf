# From a smaller model's moments, thresholds and coefficients to those of a larger one.

# The smaller model's directions among the larger's moments. NULL if that takes matching people
# across the fits, and their rows are in different orders.
shared_directions <- function(large, small, with_location) {
  in_step <- identical(unname(large$data$y), unname(small$data$y))
  moments <- moment_map(large, small, in_step)
  location <- if (with_location) location_map(large, small, in_step) else matrix(0, 0, 0)
  if (!is.null(moments) && !is.null(location)) {
    product(block_diagonal(moments, location), model_directions(small, with_location))
  }
}

# The same for their thresholds and coefficients.
location_map <- function(large, small, in_step) {
  from <- small$location
  to <- large$location
  keys <- c("term", "stratum")
  if (identical(to$effects[keys], from$effects[keys]) && identical(to$slots, from$slots)) {
    return(diag(1, length(to$slots)))
  }
  if (in_step) {
    owner <- sample_owner(large$data)
    remembered(owner, "location_map", list(to, from), regress_locations(to, from))
  }
}

regress_locations <- function(to, from) {
  maps <- lapply(seq_len(ncol(to$y)), function(trait) {
    wide <- location_design(to, trait)
    narrow <- location_design(from, trait)
    products <- product(t(wide$x), cbind(wide$x, narrow$x))
    map <- regress_products(products, ncol(wide$x)) * from$scale[trait] / to$scale[trait]
    list(rows = wide$slots, columns = narrow$slots, map = map)
  })
  map <- matrix(0, length(to$slots), length(from$slots))
  for (part in maps) map[part$rows, part$columns] <- part$map
  map
}

# How the finite limits of one trait's cells move with the free ones of its `slots`.
location_design <- function(location, trait) {
  seen <- which(!is.na(location$y[, trait]))
  slots <- NROW(location$thresholds) + (trait - 1) * ncol(location$x) + seq_len(ncol(location$x))
  is_free <- location$slots[slots] > 0
  limits <- c(location$lower[seen, trait], location$upper[seen, trait])
  thresholds <- factor(limits[limits > 0])
  rows <- if (length(thresholds) > 0) c(seen, seen)[limits > 0] else seen
  list(
    x = cbind(
      if (length(thresholds) > 0) indicators(thresholds), -location$x[rows, is_free, drop = FALSE]
    ),
    slots = c(as.integer(levels(thresholds)), slots[is_free])
  )
}

# The matrix that takes the smaller model's moments to the larger's, with the attribute `is_exact`.
# Moments of the same name need no more, and others are regressed on each other. That needs the
# fits' people to be `in_step`, and otherwise gives NULL.
moment_map <- function(large, small, in_step) {
  moments <- lapply(list(large, small), function(built) list_moments(built$structure))
  described <- Map(describe_moments, list(large, small), moments)
  position <- vctrs::vec_match(described[[2]]$name, described[[1]]$name)
  map <- if (!anyNA(position)) {
    structure(diag(1, nrow(described[[1]]))[, position, drop = FALSE], is_exact = TRUE)
  } else if (in_step) {
    regress_moments(large, small, moments)
  }
  if (!is.null(map)) map * outer(1 / described[[1]]$unit, described[[2]]$unit)
}

describe_moments <- function(built, moments) {
  variables <- built$structure$variables
  ends <- lapply(moments[c("first", "second")], function(k) variables[k, c("trait", "group", "by")])
  scale <- built$location$scale
  vctrs::data_frame(
    name = vctrs::data_frame(component = moments$component, !!!ends),
    unit = scale[ends$first$trait] * scale[ends$second$trait]
  )
}

regress_moments <- function(large, small, moments) {
  people <- seq_len(nrow(large$data$y))
  design <- join_designs(
    engine_design(large, moments[[1]], dense_families(large), people),
    engine_design(small, moments[[2]], dense_families(small), people)
  )
  # One family of each shape, with no value missing, shows all that there is to see.
  is_example <- !duplicated(design$shape)[large$data$people$family]
  y <- matrix(ifelse(is_example, 0, NA), length(people), ncol(large$data$y))
  overlap <- call_engine(sem_overlap_cpp(design, y))
  own <- seq_along(moments[[1]]$nodes)
  map <- regress_products(overlap[own, , drop = FALSE], length(own))
  missed <- diag(overlap)[-own] - colSums(map * overlap[own, -own, drop = FALSE])
  structure(map, is_exact = all(missed <= 1e-8 * diag(overlap)[-own]))
}

# One design with the kernels, sources and moments of two.
join_designs <- function(a, b) {
  pattern <- group_index(a$families$pattern, b$families$pattern)
  first <- !duplicated(pattern)
  families <- a$families
  families$kernels <- Map(
    c, a$families$kernels[a$families$pattern[first]], b$families$kernels[b$families$pattern[first]]
  )
  families$pattern <- pattern
  blank <- function(design) 0L * design$numbers[[1]]
  numbers <- c(
    lapply(a$numbers, block_diagonal, blank(b)),
    lapply(b$numbers, function(x) block_diagonal(blank(a), x + sign(x) * a$count))
  )
  list(
    families = families, shape = group_index(a$shape, b$shape), basis = cbind(a$basis, b$basis),
    entries = rbind(a$entries, sweep(b$entries, 2, c(0, nrow(a$entries), ncol(a$basis)), `+`)),
    numbers = numbers, count = a$count + b$count
  )
}
