# Paths that differ from person to person, with a time or a moderator. A variable is then a sum of
# parts, each of which is weighted `by` a personal value or by a product of them.

# People x values, divided by their `spread`. A time that is missing goes with a missing trait.
personal_values <- function(data) {
  values <- data$times %||% data$moderators$values
  if (is.null(values)) {
    return(`attr<-`(matrix(0, nrow(data$y), 0), "spread", numeric()))
  }
  missing <- which(is.na(values))
  values[missing] <- colMeans(values, na.rm = TRUE)[col(values)[missing]]
  spread <- pmax(sqrt(colMeans(values^2)), 1e-300)
  structure(values / rep(spread, each = nrow(values)), spread = spread)
}

# What stands between the factors of a product, in its name.
product_mark <- "\n"

product_name <- function(first, second) {
  vapply(strsplit(paste(first, second, sep = product_mark), product_mark), function(names) {
    paste(sort(names[nzchar(names)], method = "radix"), collapse = product_mark)
  }, "")
}

# A weighted part passes along every path from its variable, and so makes further parts. Adds those
# variables, and the `echoes`: each `row` of the table again, `from` one part `to` another.
with_echoes <- function(structure) {
  table <- structure$table
  variables <- structure$variables
  fresh <- which(nzchar(variables$by))
  while (length(fresh) > 0) {
    paths <- which(is_path(table))
    onward <- true_cells(outer(table$from[paths], whole_variables(variables)[fresh], `==`))
    row <- paths[onward[, 1]]
    from <- fresh[onward[, 2]]
    ends <- vctrs::vec_slice(variables, table$to[row])
    ends$by <- product_name(variables$by[from], ends$by)
    grown <- vctrs::vec_unique(vctrs::vec_rbind(variables, ends))
    check_products(grown)
    echoes <- vctrs::data_frame(row = row, from = from, to = vctrs::vec_match(ends, grown))
    structure$echoes <- vctrs::vec_rbind(structure$echoes, echoes)
    fresh <- seq_len(nrow(grown))[-seq_len(nrow(variables))]
    variables <- grown
  }
  replace(structure, "variables", list(variables))
}

check_products <- function(variables) {
  products <- unique(grep(product_mark, variables$by, value = TRUE))
  check_size(
    length(products), max_moderator_products, "or more products of moderators along the paths",
    "Use fewer moderators or shorter chains of paths. A loop of paths cannot be moderated."
  )
}

# Adds to personal_values() the products that `names` holds.
with_products <- function(values, names) {
  names <- setdiff(names, c("", colnames(values)))
  if (length(names) == 0) {
    return(values)
  }
  multiply <- function(x) {
    products <- lapply(strsplit(names, product_mark), function(own) {
      Reduce(`*`, lapply(own, function(name) x[, name]))
    })
    cbind(x, bind_columns(stats::setNames(products, names)))
  }
  spread <- attr(values, "spread")
  structure(multiply(values), spread = if (!is.null(spread)) multiply(rbind(spread))[1, ])
}

# The structure's personal columns, for rows of the times or centred moderators in their own units.
personal_points <- function(structure, values) {
  own <- seq_len(ncol(values))
  with_own_products(structure, sweep(values, 2, attr(structure$personal, "spread")[own], `/`))
}

# The same for values in the engine's units. Any products among them are worked out afresh.
with_own_products <- function(structure, values) {
  names <- colnames(structure$personal)
  own <- which(!grepl(product_mark, names))
  with_products(`colnames<-`(values[, own, drop = FALSE], names[own]), names)
}

at_point <- function(structure, at) cbind(1, with_own_products(structure, rbind(at)))

# Rows whose cross-products are the mean cross-products of 1 and the personal values.
moment_points <- function(personal) {
  covariance_root(crossprod(cbind(1, personal)) / nrow(personal))
}

# The sum over `points`, each of which weighs the traits' personal parts.
weighted_views <- function(structure, points, groups, names) {
  variables <- structure$variables
  column <- match(variables$by, c("", colnames(structure$personal)))
  weights <- lapply(seq_len(nrow(points)), function(k) {
    lapply(1:2, function(side) {
      value <- points[k, column] * (variables$group == groups[side])
      constant_nodes(t(outer(variables$name, names[[side]], `==`) * value), structure$tape)
    })
  })
  lapply(structure$covariances, function(x) {
    Reduce(`+`, lapply(weights, function(sides) {
      node_product(node_product(sides[[1]], x), t(sides[[2]]), symmetric = groups[1] == groups[2])
    }))
  })
}
