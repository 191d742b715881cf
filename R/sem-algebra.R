# Arithmetic that is recorded on a tape, so that the engine can evaluate and differentiate it. A
# model's covariances, and every quantity that is reported, are written as ordinary R expressions on
# vectors and matrices of the tape's nodes.

# Those of Operation in the engine.
algebra_operations <- c(
  "constant", "parameter", "product", "power", "exp", "log", "normal_cdf", "orthant"
)

zero_node <- 1L
one_node <- 2L

# Each node has an `operation` and a `value`, and sums that operation over the pairs of nodes `left`
# and `right` that are listed for it.
new_tape <- function() {
  list2env(list(
    operation = c(1L, 1L), value = c(0, 1), node = integer(), left = integer(), right = integer()
  ), parent = emptyenv())
}

utils::globalVariables(".Generic")

as_nodes <- function(numbers, tape) {
  attr(numbers, "tape") <- tape
  class(numbers) <- "sem_nodes"
  numbers
}

tape_of <- function(x) attr(x, "tape")

append_nodes <- function(tape, operation, value, node = NULL, left = NULL, right = NULL) {
  before <- length(tape$value)
  tape$operation <- c(tape$operation, rep(match(operation, algebra_operations), length(value)))
  tape$value <- c(tape$value, value)
  tape$node <- c(tape$node, before + node)
  tape$left <- c(tape$left, left)
  tape$right <- c(tape$right, right)
  before + seq_along(value)
}

# `numbers` are the parameters' places in the engine's vector.
parameter_nodes <- function(numbers, tape) {
  as_nodes(append_nodes(tape, "parameter", numbers - 1), tape)
}

constant_nodes <- function(x, tape) {
  if (inherits(x, "sem_nodes")) {
    return(x)
  }
  values <- unique(c(0, 1, x))
  new <- if (length(values) > 2) append_nodes(tape, "constant", values[-(1:2)])
  as_nodes(`attributes<-`(c(zero_node, one_node, new)[match(x, values)], attributes(x)), tape)
}

zero_nodes <- function(rows, columns, tape) as_nodes(matrix(zero_node, rows, columns), tape)

is_zero <- function(x) unclass(x) == zero_node

# For each of `count` results, the sum of the products `left * right` that go `into` it. Products
# with zero are left out and a lone product with one is its other factor, which keeps tapes sparse.
sum_products <- function(left, right, into, count, tape) {
  kept <- left != zero_node & right != zero_node
  left <- left[kept]
  right <- right[kept]
  into <- into[kept]
  result <- rep(zero_node, count)
  is_copy <- tabulate(into, count)[into] == 1 & (left == one_node | right == one_node)
  result[into[is_copy]] <- pmax.int(left, right)[is_copy]
  if (all(is_copy)) {
    return(result)
  }
  new <- unique(into[!is_copy])
  result[new] <- append_nodes(
    tape, "product", numeric(length(new)), match(into[!is_copy], new), left[!is_copy],
    right[!is_copy]
  )
  result
}

apply_operation <- function(operation, x, second = 0) {
  tape <- tape_of(x)
  second <- rep_len(as.vector(constant_nodes(second, tape)), length(x))
  x[] <- append_nodes(tape, operation, numeric(length(x)), seq_along(x), as.vector(x), second)
  x
}

raise <- function(x, exponent) {
  if (inherits(exponent, "sem_nodes")) {
    return(exp(exponent * log(constant_nodes(x, tape_of(exponent)))))
  }
  changes <- which(unclass(x) != one_node & (!is_zero(x) | exponent <= 0))
  x[changes] <- apply_operation("power", x[changes], exponent)
  x
}

#' @export
Ops.sem_nodes <- function(e1, e2) {
  if (missing(e2)) {
    return(e1 * if (.Generic == "-") -1 else 1)
  }
  if (.Generic == "^") {
    return(raise(e1, e2))
  }
  tape <- tape_of(e1) %||% tape_of(e2)
  e1 <- constant_nodes(e1, tape)
  e2 <- constant_nodes(if (.Generic == "/") e2^-1 else e2, tape)
  result <- if (length(e1) >= length(e2)) e1 else e2
  n <- length(result)
  a <- rep_len(as.vector(e1), n)
  b <- rep_len(as.vector(e2), n)
  result[] <- if (.Generic %in% c("*", "/")) {
    sum_products(a, b, seq_len(n), n, tape)
  } else {
    signs <- constant_nodes(c(1, c("+" = 1, "-" = -1)[[.Generic]]), tape)
    sum_products(c(a, b), rep(as.vector(signs), each = n), rep(seq_len(n), 2), n, tape)
  }
  result
}

#' @export
Math.sem_nodes <- function(x, ...) {
  check_no_dots(...)
  switch(.Generic,
    sqrt = x^0.5,
    abs = (x * x)^0.5,
    apply_operation(.Generic, x)
  )
}

#' @export
`[.sem_nodes` <- function(x, ...) as_nodes(NextMethod(), tape_of(x))

#' @export
c.sem_nodes <- function(...) as_nodes(unlist(lapply(list(...), as.vector)), tape_of(..1))

node_diagonal <- function(x) x[cbind(seq_len(nrow(x)), seq_len(nrow(x)))]

# The sum of like-shaped nodes in a list, each times its weight. With a matrix of `weights`, one
# column per part, it is a vector of such sums, row after row.
weighted_sum <- function(parts, weights) {
  tape <- tape_of(parts[[1]])
  sums <- length(weights) / length(parts)
  size <- length(parts[[1]])
  nodes <- sum_products(
    unlist(rep(parts, each = sums), use.names = FALSE),
    rep(as.vector(constant_nodes(weights, tape)), each = size),
    rep(seq_len(size * sums), length(parts)), size * sums, tape
  )
  if (is.matrix(weights)) as_nodes(nodes, tape) else `attributes<-`(nodes, attributes(parts[[1]]))
}

# The matrix product. For a symmetric result, only the lower triangle is worked out.
node_product <- function(a, b, symmetric = FALSE) {
  left <- true_cells(!is_zero(a))
  right <- true_cells(t(!is_zero(b)))
  partners <- tabulate(right[, 2], ncol(a))
  i <- rep(seq_len(nrow(left)), partners[left[, 2]])
  j <- sequence(partners[left[, 2]], (cumsum(partners) - partners + 1L)[left[, 2]])
  kept <- !symmetric | left[i, 1] >= right[j, 1]
  result <- zero_nodes(nrow(a), ncol(b), tape_of(a))
  result[] <- sum_products(
    unclass(a)[left][i[kept]], t(unclass(b))[right][j[kept]],
    (left[i, 1] + nrow(a) * (right[j, 1] - 1L))[kept], length(result), tape_of(a)
  )
  if (symmetric) result[upper.tri(result)] <- t(result)[upper.tri(result)]
  result
}

# The covariance matrix of `weights` times variables that have this `covariance`.
transform_covariance <- function(weights, covariance) {
  node_product(node_product(weights, covariance), t(weights), symmetric = TRUE)
}

# The same where each variable is only multiplied by a factor of its own.
rescale_covariance <- function(factors, covariance) {
  weights <- zero_nodes(length(factors), length(factors), tape_of(covariance))
  weights[cbind(seq_along(factors), seq_along(factors))] <- factors
  transform_covariance(weights, covariance)
}

# (I - paths)^-1, by Kleene's elimination of one variable at a time, which also sums round loops.
total_effects <- function(paths) {
  for (k in seq_len(nrow(paths))) {
    if (all(is_zero(paths[k, ])) || all(is_zero(paths[, k]))) next
    through <- paths[, k, drop = FALSE] / (1 - paths[k, k])
    paths <- paths + node_product(through, paths[k, , drop = FALSE])
  }
  paths + diag(nrow(paths))
}

node_values <- function(x, parameters) {
  values <- sem_formula_cpp(as.list(tape_of(x)), as.vector(x), parameters, FALSE)$values
  `dim<-`(values, dim(x))
}

node_jacobian <- function(x, parameters) {
  sem_formula_cpp(as.list(tape_of(x)), as.vector(x), parameters, TRUE)$jacobian
}
