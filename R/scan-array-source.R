# Arrays of people, and lists with a matrix per person, as a scan's traits. Neither is copied whole.

is_people_array <- function(x) is.array(x) && length(dim(x)) > 2

is_matrix_list <- function(x) is.list(x) && !is.data.frame(x) && length(x) > 0 && is.array(x[[1]])

is_square <- function(shape) length(shape) == 2 && shape[1] == shape[2] && shape[1] > 1

holds_numbers <- function(x) (is.numeric(x) || is.logical(x)) && !inherits(x, "integer64")

# `layers` has `y` and any `se` and `baseline`. `rows` counts those of the data.
array_source <- function(layers, mask, rows) {
  y <- layers$y
  shape <- dim(y)[-1]
  check_array_layers(layers)
  if (dim(y)[1] != rows && shape[length(shape)] == rows) {
    axes <- toString(c(length(shape) + 1, seq_along(shape))) # nolint: object_usage_linter.
    abort_heritwin("{.arg y} has its people last. Put them first by {.code aperm(y, c({axes}))}.")
  }
  triangle <- if (is_square(shape)) array_triangle(layers)
  geometry <- with_mask(mask = mask, if (is.null(triangle)) {
    grid_geometry(shape, dimnames(y)[-1])
  } else {
    connectome_geometry(shape[1], node_names(dimnames(y)[-1]))
  })
  source <- list(geometry = geometry, height = dim(y)[1], ids = dimnames(y)[[1]])
  source$block <- c(layers, source[c("height", "ids")], list(
    stored = if (identical(triangle, "upper")) mirrored_elements(geometry) else geometry$elements,
    columns = seq_along(geometry$elements), names = trait_names(geometry)
  ))
  source$choice <- if (is_square(shape) && is.null(triangle)) {
    new_choice(
      "The people's matrices are square, but not symmetric.",
      "They are scanned as a grid, in which adjacent cells are neighbours.",
      "y = (y + aperm(y, c(1, 3, 2))) / 2"
    )
  }
  source
}

check_array_layers <- function(layers) {
  for (arg in names(layers)) {
    x <- layers[[arg]]
    if (!holds_numbers(x) || length(x) == 0) abort_heritwin("{.arg {arg}} must hold numbers.")
    if (!identical(dim(x), dim(layers$y)) || !are_same_names(dimnames(x), dimnames(layers$y))) {
      abort_unlike_y(arg)
    }
  }
}

# Names that one of the two lacks are no disagreement.
are_same_names <- function(a, b) {
  agree <- function(k) is.null(a[[k]]) || is.null(b[[k]]) || identical(a[[k]], b[[k]])
  all(vapply(seq_len(min(length(a), length(b))), agree, TRUE))
}

node_names <- function(dimnames) {
  if (setequal(dimnames[[1]], dimnames[[2]]) && !identical(dimnames[[1]], dimnames[[2]])) {
    abort_heritwin("{.arg y} has its nodes in one order in the rows and another in the columns.")
  }
  dimnames[[1]] %||% dimnames[[2]]
}

# The triangle that holds everyone's edges, or NULL if most people's matrices have none.
array_triangle <- function(layers) {
  usable <- lapply(layers, usable_triangles, dim(layers$y)[2])
  triangle <- if (sum(usable$y$upper) > sum(usable$y$lower)) "upper" else "lower"
  if (mean(usable$y[[triangle]]) <= 0.5) {
    return(NULL)
  }
  for (arg in names(layers)) abort_asymmetric(which(!usable[[arg]][[triangle]]), arg)
  triangle
}

abort_asymmetric <- function(people, arg) {
  if (length(people) > 0) {
    abort_heritwin(c(
      "{.arg {arg}} holds connectomes, but matrix {people[1]} is not symmetric
       ({length(people)} in all {?is/are} not).",
      i = symmetry_remedy
    ))
  }
}

# Square matrices are connectomes, unless their two axes are named as different things.
list_source <- function(layers, mask) {
  first <- layers$y[[1]]
  for (arg in names(layers)) check_matrix_list(layers[[arg]], layers$y, arg)
  axes <- dimnames(first)
  has_two_kinds <- length(setdiff(names(axes), "")) == 2 && !identical(axes[[1]], axes[[2]])
  geometry <- with_mask(mask = mask, if (is_square(dim(first)) && !has_two_kinds) {
    connectome_geometry(nrow(first), node_names(dimnames(first)))
  } else {
    grid_geometry(dim(first), dimnames(first))
  })
  list(
    geometry = geometry, height = length(layers$y), ids = names(layers$y),
    loaders = Map(list_loader, layers, names(layers), list(geometry))
  )
}

check_matrix_list <- function(x, y, arg) {
  has_same_people <- length(x) == length(y) && are_same_names(list(names(x)), list(names(y)))
  if (!is_matrix_list(x) || !has_same_people) {
    abort_unlike_y(arg)
  }
  is_like_first <- function(own) {
    holds_numbers(own) && length(own) > 0 && identical(dim(own), dim(y[[1]])) &&
      are_same_names(dimnames(own), dimnames(y[[1]]))
  }
  odd <- Position(Negate(is_like_first), x)
  if (!is.na(odd)) {
    abort_heritwin(
      "Matrix {odd} of {.arg {arg}} must hold numbers, with the size and the names of the first."
    )
  }
}

list_loader <- function(matrices, arg, geometry) {
  places <- list(geometry$elements)
  triangle <- rep(1, length(matrices))
  if (is_connectome(geometry)) {
    usable <- vapply(matrices, function(x) unlist(usable_triangles(x, nrow(x))), logical(2))
    abort_asymmetric(which(colSums(usable) == 0), arg)
    places <- c(places, list(mirrored_elements(geometry)))
    triangle <- 2 - usable[1, ]
  }
  function(columns) {
    wanted <- lapply(places, `[`, columns)
    values <- vapply(seq_along(matrices), function(i) {
      as.double(matrices[[i]][wanted[[triangle[i]]]])
    }, numeric(length(columns)))
    dim(values) <- c(length(columns), length(matrices))
    t(values)
  }
}
