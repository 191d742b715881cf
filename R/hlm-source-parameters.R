# The parameters of the components, each of which has a prior of its own. Whatever their values,
# every component is a covariance matrix.

# A tape, and the parameters that are its inputs. `families` counts the study's.
new_book <- function(families) {
  list2env(list(tape = new_tape(), parameters = list(), count = 0L, families = families))
}

# Returns the nodes of these parameter_rows(). A parameter `is_steady` if it acts on a person's
# total at the moderators' means. The `pilot` values are those of pilot_estimates().
add_parameters <- function(book, rows, pilot = cbind(0, 0, 0), is_steady = TRUE) {
  count <- nrow(rows)
  if (count == 0) {
    return(as_nodes(integer(), book$tape))
  }
  rows$pilot <- unname(pilot[rep_len(seq_len(nrow(pilot)), count), , drop = FALSE])
  rows$is_steady <- rep_len(is_steady, count)
  book$parameters <- c(book$parameters, list(rows))
  book$count <- book$count + count
  parameter_nodes(book$count - count + seq_len(count), book$tape)
}

input_of <- function(nodes, book) as.integer(book$tape$value[as.vector(nodes)] + 1)

# Adds to the `traits` the `spread` of their response, and their rough `variance` and `sampling`
# variance, all in the engine's units.
describe_effects <- function(traits, rough, model) {
  spread <- vapply(model$responses, function(x) x$scale$spread / x$scale$unit, 0)
  traits$spread <- ifelse(traits$dpar == "mu", spread[traits$response], 1)
  vctrs::vec_cbind(traits, rough)
}

# The SDs of the `described` variables in their `components`. A person's own variance is blurred by
# sampling error, and a shared one by the own as well.
add_sds <- function(book, described, components, groups = 1) {
  rows <- sd_rows(described$label, described, components$name, components$group, 1L)
  rows$width <- 2.5 * described$spread
  noise <- ifelse(
    rep_len(components$own, nrow(rows)), described$sampling + described$variance / 100,
    (described$sampling + described$variance / 2) / 2
  )
  pilot <- pilot_sds(described$variance / 2, noise, book$families / 2 / groups)
  add_parameters(book, rows, pilot, components$stable)
}

# A whole correlation matrix, under the LKJ prior of this `shape`.
add_correlations <- function(book, labels, component, shape = 1) {
  rows <- cor_rows(labels, component$name, component$group, book$count + 2L)
  rows$freedom <- rep(shape, nrow(rows))
  symmetric_nodes(add_parameters(book, rows, is_steady = component$stable), length(labels))
}

symmetric_nodes <- function(upper, size) {
  nodes <- matrix(one_node, size, size)
  nodes[upper.tri(nodes)] <- upper
  nodes[lower.tri(nodes)] <- t(nodes)[lower.tri(nodes)]
  as_nodes(nodes, tape_of(upper))
}

# A correlation matrix that is 0 where it is not `free`. Its parameters are the free entries of a
# triangular factor with a diagonal of 1, whose other entries keep those zeros.
add_links <- function(book, labels, component, free) {
  at <- true_cells(free & lower.tri(free))
  coefs <- sprintf("%s__%s", labels[at[, 2]], labels[at[, 1]])
  links <- add_parameters(book, parameter_rows(
    sprintf("link_%s__%s", component$name, coefs), "link", coefs, component$group,
    role = "path", owner = 1L, freedom = 2, width = sqrt(0.5)
  ))
  factor <- constant_nodes(diag(length(labels)), book$tape)
  factor[at] <- links
  for (cell in asplit(true_cells(!free & lower.tri(free)), 1)) {
    before <- seq_len(cell[2] - 1)
    factor[cell[1], cell[2]] <- -node_dot(factor[cell[1], before], factor[cell[2], before])
  }
  covariance <- node_product(factor, t(factor), symmetric = TRUE)
  list(nodes = rescale_covariance(node_diagonal(covariance)^-0.5, covariance), at = at, own = links)
}

node_dot <- function(x, y) {
  tape <- tape_of(x)
  as_nodes(sum_products(as.vector(x), as.vector(y), rep(1L, length(x)), 1, tape), tape)
}

node_cholesky <- function(x) {
  factor <- zero_nodes(nrow(x), ncol(x), tape_of(x))
  for (j in seq_len(ncol(x))) {
    below <- j:nrow(x)
    rest <- x[below, j] - node_product(factor[below, , drop = FALSE], t(factor[j, , drop = FALSE]))
    factor[below, j] <- rest * rest[1]^-0.5
  }
  factor
}

# Shares out a `total` among parts, of which the last is E. Each other part's SD over that of the
# parts after it has the half-t prior under which the shares are Dirichlet(1/2, ..., 1/2), as those
# of any effect nearly are. Returns the parts' `sds`, and the `ratios`.
add_ratios <- function(book, total, label, components) {
  count <- nrow(components) - 1
  own <- seq_len(count)
  later <- rev(own)
  rows <- parameter_rows(
    sprintf("ratio_%s__%s", components$name[own], label), "ratio", label, components$group[own],
    role = "path", owner = 1L, lower = 0, freedom = later, width = later^-0.5
  )
  ratios <- add_parameters(book, rows, pilot_sds(1 / later, 1, book$families / 4))
  rest <- constant_nodes(sqrt(total), book$tape)
  sds <- NULL
  for (k in own) {
    rest <- rest * (1 + ratios[k] * ratios[k])^-0.5
    sds <- c(sds, rest * ratios[k])
  }
  list(sds = c(sds, rest), ratios = ratios)
}

# What multiplies a trait in one group.
add_scales <- function(book, names, is_steady = FALSE) {
  rows <- parameter_rows(names, "scale", role = "path", owner = 1L, lower = 0)
  add_parameters(book, rows, cbind(1, 0, 0), is_steady)
}

# A source's slope on a moderator, as a part of its SD at the moderators' means. So a source that is
# absent there is absent everywhere, as it is without moderators.
add_slopes <- function(book, names, multiplier, group = "") {
  rows <- parameter_rows(names, "moderation",
    group = group, multiplier = unname(multiplier), role = "path", owner = 1L, width = 0.5
  )
  add_parameters(book, rows, is_steady = FALSE)
}
