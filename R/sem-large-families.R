# Families too large for their covariance matrices to be inverted at every step. One trait in a
# pedigree has a sparse likelihood. Otherwise, where A is the only shared component, a rotation
# turns each family into as many independent people.

# "sparse", "rotated", or NULL for the general likelihood. `y` holds the traits.
large_family_route <- function(data, model, y = data$y) {
  size <- largest_family(data)
  if (size <= max_family_size) {
    return(NULL)
  }
  is_plain <- all(
    nlevels(data$people$group) == 1, all(is_exact(data)), !anyNA(y),
    lengths(data[c("errors", "times", "moderators", "assortment")]) == 0
  )
  has_only <- function(names) !is.null(model$components) && all(model$components %in% names)
  if (!is_plain) {
    return(NULL)
  }
  is_sparse <- all(
    is_pedigree(data$related$kin), ncol(y) == 1, model$bounded,
    structure_of(model)$is_unrestricted,
    data$weight == 1, has_only(c("A", "C", "T", "E")), length(model$components) > 1
  )
  if (is_sparse) "sparse" else if (has_only(c("A", "E")) && size <= max_rotated_family) "rotated"
}

# sem_kernels() with a `route`. Its pairs are one average pair of each kind.
large_family_kernels <- function(data, model, location) {
  route <- large_family_route(data, model, location$y)
  if (is.null(route)) {
    return(NULL)
  }
  kernels <- c(sem_kernels(average_pairs(data), model), list(route = route))
  if (route == "rotated") {
    rotation <- rotate_families(data$related, cbind(location$y, location$x))
    kernels$families <- rotated_families(data, rotation$eigenvalues, model$components)
    kernels$choice <- eigenvalues_choice(rotation$lowest)
  }
  kernels
}

# Data that have a family of two for each kind of relative, and a single person.
average_pairs <- function(data) {
  related <- data$related
  pairs <- related$pairs
  kinds <- unique(pairs$relation)
  kind <- match(pairs$relation, kinds)
  means <- remembered(related$owner, "average_pairs", related$key, {
    shares <- kin_shares(related$kin, pairs$first, pairs$second, c("A", "C", "T", "E"))
    lapply(shares, function(x) group_sums(x, kind) / tabulate(kind, length(kinds)))
  })
  pair_of <- function(own, shared) matrix(c(own, shared, shared, own), 2)
  family <- c(rep(seq_along(kinds), each = 2), length(kinds) + 1L)
  people <- vctrs::vec_slice(data$people, rep(1L, length(family)))
  people$family <- family
  list(people = people, weight = rep(1, max(family)), related = new_relatedness(
    family, seq_len(max(family)),
    relations = c(lapply(kinds, pair_of, own = "self"), "self"),
    kernels = c(
      lapply(seq_along(kinds), function(k) lapply(means, function(x) pair_of(1, x[k]))),
      list(lapply(means, function(x) matrix(1)))
    )
  ))
}

# By pattern, the eigenvalues and eigenvectors of A, which only a simulation needs.
family_spectra <- function(related) {
  check_size(max(tabulate(related$family)), max_spectral_family, "people in a family to simulate")
  remembered(related$owner, "spectra", related$key, {
    map_waiting(additive_kernels(related), matrix_spectrum, "Decomposing relatedness")
  })
}

rotated_families <- function(data, eigenvalues, components) {
  family <- data$people$family
  values <- round(eigenvalues, 11)
  distinct <- unique(values)
  kernels <- lapply(distinct, function(value) list(A = matrix(value), E = diag(1))[components])
  engine_families(seq_along(family), match(values, distinct), kernels, data$weight[family], family)
}

# Applies f(spectrum, values) to each family's rows of `x`.
by_spectrum <- function(related, x, f) {
  spectra <- family_spectra(related)
  rows <- split(seq_len(nrow(x)), related$pattern[related$family])
  for (k in seq_along(rows)) {
    x[rows[[k]], ] <- f(spectra[[k]], matrix(x[rows[[k]], ], length(spectra[[k]]$values)))
  }
  x
}

# sem_spec() for the route.
with_large_families <- function(spec, built) {
  data <- built$data
  if (is.null(built$kernels$route)) {
    return(spec)
  }
  if (built$kernels$route == "rotated") {
    values <- rotate_families(data$related, cbind(spec$y, spec$x))$values
    is_trait <- seq_len(ncol(values)) <= ncol(spec$y)
    spec$y[] <- values[, is_trait]
    spec$x[] <- values[, !is_trait]
    return(spec)
  }
  effects <- latent_effects(data$related, setdiff(built$model$components, "E"))
  spec$latent <- c(effects, list(family = data$people$family, y = spec$y, x = spec$x))
  # The average pairs stay, to show whether the model is identified.
  rows <- sum(built$kernels$pairs$self)
  replace(spec, c("y", "x"), list(matrix(0, rows, 1), matrix(0, rows, 0)))
}

# Most of LatentSample in the engine. MZ twins have one genetic effect.
latent_effects <- function(related, components) {
  pedigree <- attr(related$kin, "source")
  nodes <- kin_nodes(related$kin)
  result <- list(mother = integer(), father = integer(), noise = numeric(), effects = NULL)
  for (name in components) {
    tie <- pedigree[[c(A = "genotype", C = "home", T = "birth")[[name]]]]
    effect <- if (name == "A") group_index(tie) else group_index(tie[nodes])
    first <- !duplicated(effect)
    added <- list(mother = 0L, father = 0L, noise = 1)
    if (name == "A") {
      added <- lapply(pedigree[c("mother", "father")], function(x) c(0L, effect)[x[first] + 1L])
      added$noise <- additive_relatedness(pedigree)$segregation[first]
      effect <- effect[nodes]
    }
    result$effects <- cbind(result$effects, length(result$noise) + effect)
    result[1:3] <- Map(c, result[1:3], lapply(added, rep_len, sum(first)))
  }
  result
}

# deviation_sampler() for the route.
large_family_sampler <- function(built) {
  related <- built$data$related
  roots <- lapply(component_matrices(built, built$estimates), covariance_root)
  noise <- function(rows) matrix(stats::rnorm(rows * ncol(built$data$y)), rows)
  draw <- function(name) {
    if (name == "A" && built$kernels$route == "rotated") {
      spread <- function(s, z) s$vectors %*% (sqrt(pmax(s$values, 0)) * z)
      return(by_spectrum(related, noise(length(related$family)), spread))
    }
    if (name == "E") {
      return(noise(length(related$family)))
    }
    latent <- latent_effects(related, name)
    inherit(
      latent, sqrt(latent$noise) * noise(length(latent$noise))
    )[latent$effects, , drop = FALSE]
  }
  function() Reduce(`+`, Map(function(name, root) draw(name) %*% root, names(roots), roots))
}

# Adds to each effect's own `values` the mean of its parents' totals.
inherit <- function(latent, values) {
  depth <- generations(vctrs::new_data_frame(latent[c("mother", "father")]))
  for (born in split(seq_along(depth), depth)[-1]) {
    values[born, ] <- values[born, ] +
      (values[latent$mother[born], ] + values[latent$father[born], ]) / 2
  }
  values
}

# The families with their whole covariance matrices, whatever the route.
dense_families <- function(built) {
  is_dense <- is.null(built$kernels$route)
  (if (is_dense) built$kernels else sem_kernels(built$data, built$model))$families
}

# First cousins are 1/8 related. More distant relatives are many, and tell little.
least_close_relatedness <- 0.1

# The rows `first` and `second` of every two close relatives in the `chosen` families, and of each
# member with themselves.
close_relatives <- function(related, chosen) {
  places <- Map(related_kernels(related), related_relations(related), f = function(kernels, kinds) {
    is_close <- kernels$A >= least_close_relatedness | (kinds != "other" & kinds != "unrelated")
    true_cells(is_close & upper.tri(kinds, diag = TRUE))
  })[related$pattern[chosen]]
  before <- rep(first_rows(related$family)[chosen] - 1L, vapply(places, nrow, 0L))
  places <- do.call(rbind, places)
  list(first = before + places[, 1], second = before + places[, 2])
}

# Their pairs of values, as in pairwise_division(). No value counts more than once in its pairs, and
# for the rest it enters alone.
close_pairs <- function(data, chosen) {
  traits <- ncol(data$y)
  people <- close_relatives(data$related, chosen)
  cells <- function(rows, trait) as.vector(outer(trait, (rows - 1L) * traits, `+`))
  first <- cells(people$first, rep(seq_len(traits), traits))
  second <- cells(people$second, rep(seq_len(traits), each = traits))
  is_seen <- t(!is.na(data$y) & chosen[data$people$family])
  is_pair <- first < second & is_seen[first] & is_seen[second]
  first <- first[is_pair]
  second <- second[is_pair]
  partners <- tabulate(c(first, second), length(is_seen))
  weight <- 1 / pmax(partners[first], partners[second])
  rest <- is_seen - group_sums(c(weight, weight, 0 * is_seen), c(first, second, seq_along(is_seen)))
  alone <- which(rest > 1e-9)
  vctrs::data_frame(
    first = c(first, alone), second = c(second, 0L * alone), weight = c(weight, rest[alone])
  )
}
